"""The spans of running text that may be a name, and those that are a passage."""

import re
from itertools import pairwise
from math import ceil

import numpy as np

from extractors.learned.tokens import (
    APART,
    GRAMMAR,
    INITIAL,
    JOINER,
    LOWER,
    LOWER_SUFFIX,
    NAME_WORD,
    NUMBER,
    SAME_LINE,
    SUFFIX,
    TITLE_GRAMMAR,
    UPPER,
    Mask,
    Tokens,
    hashed,
    shaped,
)

_LONGEST_NAME = 10  # tokens
_LONGEST_PHRASE = 4
_SHORT_TEXT = 600  # tokens. In a longer one, phrases in lower case are too many to try
_PASSAGE = range(8, 120)  # tokens
_SET_APART = re.compile(r"(?:: +|\| +|^ *[-+] +)([^\s|:][^\n|:]{0,80}?)[. ]*(?=\||$)", re.MULTILINE)

_Runs = set[tuple[int, int]]  # the first and the last token of each


def names(tokens: Tokens) -> list[tuple[int, int, str]]:
    """The offsets and the text of each span that may be a name."""
    finder = _NameFinder(tokens)
    runs = finder.whole() | finder.trimmed() | finder.with_suffix()
    if len(tokens) <= _SHORT_TEXT:
        runs |= finder.phrases()
    starts = tokens.starts.tolist()
    ends = (tokens.ends + finder.takes_dot()).tolist()
    places = {(starts[first], ends[last]) for first, last in runs}
    places |= {found.span(1) for found in _SET_APART.finditer(tokens.text)}
    return [(start, end, " ".join(tokens.text[start:end].split())) for start, end in places]


def _after(mask: Mask, distance: int = 1) -> Mask:
    """The tokens that stand so far after one of the mask."""
    return np.roll(mask, distance)


def _before(mask: Mask, distance: int = 1) -> Mask:
    return np.roll(mask, -distance)


class _NameFinder:
    """Masks of the tokens that may open a name, stand inside one, or close one, and the runs that these allow."""

    def __init__(self, tokens: Tokens) -> None:
        self._tokens = tokens
        shapes = tokens.shapes
        self._word = word = shaped(shapes, NAME_WORD)
        self._suffix = suffix = shaped(shapes, SUFFIX)
        self._capitals = shaped(shapes, UPPER)  # in which nothing shows where a name starts or ends
        shortened = shaped(shapes, INITIAL, SUFFIX) | (word & (tokens.ends - tokens.starts <= 3))
        self._dot = shaped(shapes, ".") & _after(shortened)
        name_follows = _before(suffix | (shortened & self._capitals)) | _before(tokens.words == hashed("&"), 2)
        self._comma = shaped(shapes, ",") & name_follows
        follows_word = _after(word) & (tokens.spacing == SAME_LINE)
        number = shaped(shapes, NUMBER) & follows_word
        self._joined = word & follows_word & ((shapes == np.roll(shapes, 1)) | suffix)
        self._opens = word & ~self._joined
        self._closes = (word & ~_before(self._joined)) | number | suffix
        self._inside = word | self._dot | self._comma | number | shaped(shapes, JOINER)

    def whole(self) -> _Runs:
        return self._runs(self._opens, self._closes, self._inside, _LONGEST_NAME)

    def trimmed(self) -> _Runs:
        """A heading or a title may touch a name, so a word may be left off at either end."""
        second = _after(self._opens) & self._joined & ~self._suffix
        last_but_one = self._word & _before(self._closes & self._joined)
        late = self._runs(second, self._closes, self._word | self._comma | self._dot, 5)
        return late | self._runs(self._opens, self._capitals | last_but_one, self._word, 3)

    def with_suffix(self) -> _Runs:
        """A suffix vouches for an odder name: `e-shop, Inc.`, `21 Grams LLC`, `At Home Ltd`, `Acme (UK) Ltd`."""
        shapes, word, suffix = self._tokens.shapes, self._word, self._suffix
        in_lower_case = self._runs(shaped(shapes, LOWER) & _before(self._comma), suffix, suffix | self._comma, 3)
        bracket = shaped(shapes, "(") & _before(word) & _before(shaped(shapes, ")"), 2) & _before(word, 3)
        odd = shaped(shapes, TITLE_GRAMMAR, NUMBER)
        opens = self._opens | self._capitals | (odd & ~_after(word | odd))
        inside = self._inside | odd | shaped(shapes, "/", "!", "+") | bracket | _after(bracket, 2)
        return in_lower_case | self._runs(opens, suffix, inside, _LONGEST_NAME)

    def phrases(self) -> _Runs:
        shapes = self._tokens.shapes
        plain = shaped(shapes, NAME_WORD, LOWER_SUFFIX, LOWER, NUMBER)
        return self._runs(plain, plain, plain | shaped(shapes, JOINER, "/"), _LONGEST_PHRASE)

    def takes_dot(self) -> Mask:
        """The tokens whose full stop belongs to them, as in `Inc.`"""
        tokens = self._tokens
        return _before(self._dot) & shaped(tokens.shapes, INITIAL, SUFFIX) & (tokens.ends - tokens.starts <= 5)

    def _runs(self, opens: Mask, closes: Mask, inside: Mask, longest: int) -> _Runs:
        """Each run of up to `longest` tokens that opens, stays inside and closes. All grow a token at a time."""
        first = np.flatnonzero(opens)
        extends_run = np.append(inside & (self._tokens.spacing != APART), False)
        runs: _Runs = set()
        for extra in range(longest):
            closed = first[closes[first + extra]]
            runs.update(zip(closed.tolist(), (closed + extra).tolist(), strict=True))
            first = first[extends_run[first + extra + 1]]
        return runs


def passages(tokens: Tokens) -> list[tuple[int, int]]:
    """The offsets of sentences. A very short one, such as a heading, goes with the next, and a very long one is cut."""
    shapes = tokens.shapes
    opens_no_sentence = shaped(shapes, LOWER, GRAMMAR, LOWER_SUFFIX, ",", ")", '"') | _after(shaped(shapes, INITIAL), 2)
    stopped = _after(shaped(shapes, ".", "!", "?")) & ~opens_no_sentence
    listed = (tokens.spacing != SAME_LINE) & shaped(shapes, "-", "+", "#", "|")
    apart = (tokens.spacing == APART) & ~shaped(shapes, LOWER, GRAMMAR, JOINER, "(")
    cuts = [0]
    for cut in [*np.flatnonzero(stopped | listed | apart).tolist(), len(tokens)]:
        if (length := cut - cuts[-1]) >= _PASSAGE.start or (length and cut == len(tokens)):
            pieces = ceil(length / _PASSAGE.stop)
            cuts += [cuts[-1] + length * piece // pieces for piece in range(1, pieces + 1)]
    return [(int(tokens.starts[first]), int(tokens.ends[after - 1])) for first, after in pairwise(cuts)]
