"""Where a name stands in a text, however it is spelled there."""

import re
import string
import unicodedata
from collections.abc import Iterable, Iterator
from itertools import accumulate

from ontology_packs.party_names import name_key_of, plain_words

_NOT_A_LETTER = bytes(code for code in range(128) if chr(code) not in string.ascii_lowercase + string.digits)
_WITHOUT_SPACES = re.compile("[\u0e00-\u0eff\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af]")  # scripts with no word ends
_WORD = re.compile(r"[^\W_]+")
_MOST_WORDS = 20  # in a name


def mentions_any(text: str, keys: Iterable[str]) -> bool:
    """Whether whole words of the text spell one of these keys, or its possessive."""
    letters = _ascii_letters(text)  # which rule out most texts, far quicker than their words do
    possible = [key.replace(" ", "") for key in keys if key and _ascii_letters(key) in letters]
    if not possible:
        return False
    words = plain_words(text)
    joined = "".join(words)
    edges = {0, *accumulate(map(len, words))}
    for key in possible:
        for start in _starts(key, joined):
            end = start + len(key)
            is_possessive = joined[end : end + 1] == "s" and end + 1 in edges
            if (start in edges and (end in edges or is_possessive)) or _WITHOUT_SPACES.search(key):
                return True
    return False


def spelling_in(text: str, key: str) -> tuple[int, int] | None:
    """The first run of a short text's words that has this key, with its legal suffix."""
    words = list(_WORD.finditer(text))
    for at, first in enumerate(words):
        ends = [last.end() for last in words[at : at + _MOST_WORDS]]
        if fitting := [end for end in ends if name_key_of(text[first.start() : end]) == key]:
            return first.start(), fitting[-1]
    return None


def _ascii_letters(text: str) -> bytes:
    """Only the text's ASCII letters and digits, in lower case."""
    plain = unicodedata.normalize("NFKC", text.replace("™", "")).casefold().replace("&", "and")
    return plain.encode("ascii", "ignore").translate(None, _NOT_A_LETTER)


def _starts(key: str, text: str) -> Iterator[int]:
    start = text.find(key)
    while start >= 0:
        yield start
        start = text.find(key, start + 1)
