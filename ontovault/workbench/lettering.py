"""Finding words in a text by their letters and digits alone, since a reader mends a page's hyphens and spaces."""

import unicodedata
from bisect import bisect_right
from collections.abc import Sequence
from difflib import SequenceMatcher
from itertools import accumulate

_CONTEXT = 60  # letters on either side, which tell one mention of some words from another
_LONGEST_COMPARED = 2000  # letters of the words, where only a stretch of them is looked for
# A stretch counts if it is half of the words, but within these bounds.
_SHORTEST_STRETCH = 6
_SURE_STRETCH = 20


def locate(parts: Sequence[str], words: str, before: str, after: str = "", *, in_part: bool = False) -> range | None:
    """The positions of the parts of a text that hold the words, or None. The parts may be words or characters.

    Of several mentions, the one with most of `before` and `after` around it wins. With `in_part`, the longest stretch
    of the words will do, as when they run over the end of a page or around something that the reader left out.
    """
    wanted = _letters(words)
    if not wanted:
        return None
    letters_of_parts = [_letters(part) for part in parts]
    text = "".join(letters_of_parts)
    found = _best_mention(text, wanted, _letters(before)[-_CONTEXT:], _letters(after)[:_CONTEXT])
    if found is None and in_part:
        found = _longest_stretch(text, wanted)
    if found is None:
        return None
    ends = list(accumulate(map(len, letters_of_parts)))
    return range(bisect_right(ends, found.start), bisect_right(ends, found.stop - 1) + 1)


def _best_mention(text: str, wanted: str, before: str, after: str) -> range | None:
    starts = [at for at in range(len(text)) if text.startswith(wanted, at)]
    if not starts:
        return None
    start = max(starts, key=lambda at: _likeness(text, at, len(wanted), before, after))
    return range(start, start + len(wanted))


def _longest_stretch(text: str, wanted: str) -> range | None:
    start, _, size = SequenceMatcher(None, text, wanted[:_LONGEST_COMPARED], autojunk=False).find_longest_match()
    enough = min(_SURE_STRETCH, max(_SHORTEST_STRETCH, len(wanted) // 2))
    return range(start, start + size) if size >= enough else None


def _letters(text: str) -> str:
    return "".join(filter(str.isalnum, unicodedata.normalize("NFKD", text).casefold()))


def _likeness(text: str, start: int, length: int, before: str, after: str) -> int:
    """How many letters around a mention are those that should stand before and after it."""
    leading = zip(reversed(text[max(0, start - _CONTEXT) : start]), reversed(before), strict=False)
    trailing = zip(text[start + length : start + length + _CONTEXT], after, strict=False)
    return sum(ours == theirs for ours, theirs in (*leading, *trailing))
