"""What a decision records of its document's text, and how much of that another text has.

Stored fingerprints depend on how words and phrases are cut here, so that never changes within a format.
"""

import re
import unicodedata
from collections.abc import Collection, Sequence
from functools import cached_property
from typing import Literal, NamedTuple

import msgspec

from ontology_packs.names import digest

PHRASE_LENGTH = 3  # words
_MAX_WORD_LENGTH = 40  # a longer run of letters is data
_MAX_PHRASE_CHARACTERS = PHRASE_LENGTH * _MAX_WORD_LENGTH
_UNSPACED = "\u0e00-\u0eff\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af"  # scripts in which each character counts as a word
_WORD = re.compile(rf"[{_UNSPACED}]|[^\W_{_UNSPACED}]+")

# What the text was set against: look-alikes that showed its form, only unlike documents, or no other at all.
Company = Literal["form", "others", "alone"]


class Fingerprint(msgspec.Struct, rename="camel", omit_defaults=True, kw_only=True, frozen=True):
    """A document at the moment of a decision. Its own text is what no look-alike had."""

    path: str
    hash: str | None = None  # of its bytes
    letters: str | None = None  # the digest of its words. None where only the path and the bytes are known
    length: int = 0  # of those words together
    company: Company = "alone"
    phrases: tuple[str, ...] = ()  # a sample of its own
    names: tuple[str, ...] = ()  # its first own words that have a capital or a digit: parties, dates and amounts
    clues: tuple[str, ...] = ()  # its rarest own words
    is_sampled: bool = False  # it had more own phrases than these
    is_common: bool = False  # too many files had its clues to search by them
    is_blank: bool = False  # it had no text of its own, so `phrases` are its form's
    twins: tuple[str, ...] = ()  # the paths of other files with the same text

    @property
    def key(self) -> str:
        return digest(msgspec.json.encode(self))


class Text:
    """A file's words, whatever its line ends, punctuation and letter case."""

    def __init__(self, text: str, *, is_attachment: bool) -> None:
        text = unicodedata.normalize("NFKC", text)
        # A note's lines may be moved about. An attachment's are only where its reader broke them.
        lines = [text] if is_attachment else text.split("\n")
        self._written = [_WORD.findall(line) for line in lines]
        self._lines = [[word.casefold() for word in line] for line in self._written]

    @cached_property
    def letters(self) -> str:
        """All its words, joined without spaces."""
        return "".join(map("".join, self._lines))

    @cached_property
    def words(self) -> set[str]:
        return {word for line in self._lines for word in line if len(word) <= _MAX_WORD_LENGTH}

    @cached_property
    def phrases(self) -> set[str]:
        """Each run of three words, and each shorter line."""
        found = set()
        for line in filter(None, self._lines):
            for start in range(max(1, len(line) - PHRASE_LENGTH + 1)):
                phrase = " ".join(line[start : start + PHRASE_LENGTH])
                found.add(phrase[:_MAX_PHRASE_CHARACTERS])
        return found

    @property
    def names(self) -> list[str]:
        """The words with a capital or a digit, in their order."""
        marked = (word for line in self._written for word in line if word[0].isupper() or not word.isalpha())
        return list(dict.fromkeys(word.casefold() for word in marked))


class Likeness(NamedTuple):
    """How much of a fingerprint a text has. The shares are from 0 to 1."""

    phrases: float
    names: float
    clues: float
    is_whole: bool  # the fingerprinted words all stand at its start or its end
    is_same: bool  # and it has no others


def likeness(fingerprint: Fingerprint, text: Text) -> Likeness:
    length = fingerprint.length
    start = text.letters[:length]
    end = text.letters[len(text.letters) - length :]
    is_whole = digest(start) == fingerprint.letters or digest(end) == fingerprint.letters
    return Likeness(
        phrases=share(fingerprint.phrases, text.phrases),
        names=share(fingerprint.names, text.words),
        clues=share(fingerprint.clues, text.words) if fingerprint.clues else 0.0,
        is_whole=is_whole,
        is_same=is_whole and len(text.letters) == length,
    )


def share(wanted: Collection[str], present: Collection[str]) -> float:
    """How many of the wanted are present, from 0 to 1. It is 1 if none is wanted."""
    return sum(item in present for item in wanted) / len(wanted) if wanted else 1.0


def clue_query(clues: Sequence[str]) -> str:
    """A query for the keyword index that takes the clues in pairs: `("a" AND "b") OR ("c" AND "d")`."""
    terms = [f'"{clue}"' for clue in clues]  # a clue is letters and digits, so it needs no escaping
    pairs = [" AND ".join(terms[start : start + 2]) for start in range(0, len(terms), 2)]
    return " OR ".join(f"({pair})" for pair in pairs)
