"""Whether a hyphen at a line's end breaks a word or belongs to it. The document's own words are the dictionary."""

import re
from collections.abc import Iterable
from functools import cached_property

_HEAD = re.compile(r"[\w-]*\w(?=-$)")
_TAIL = re.compile(r"\w+(?:-\w+)*")
_UNSPACED_SCRIPT = re.compile(r"[\u3000-\u30ff\u4e00-\u9fff\uff00-\uffef]")
_PUNCTUATION = "\"'“”‘’()[],.;:!?"
_KEEPS_HYPHEN = re.compile(
    r"non|self|third|half|cross|well|anti|quasi|then|one|two|three|four|five|twelve"
    r"|(?:twen|thir|for|fif|six|seven|eigh|nine)ty"
)
_ENDS_COMPOUND = re.compile(r"free|based|party|term|up|out|off|in|day|month|year|owned|related|current|how")
_LONGEST_HEAD = 40  # characters
_SHORT_PART = 3  # letters, which may spell a word by chance


class Hyphens:
    def __init__(self, lines: Iterable[str]) -> None:
        self._lines = lines

    @cached_property
    def _words(self) -> set[str]:
        words: set[str] = set()
        is_broken = False
        for line in self._lines:
            first = 1 if is_broken else 0  # the rest of a broken word is no word
            words.update(line.split()[first:])
            is_broken = line[-1] == "-"
        return {word.strip(_PUNCTUATION).lower() for word in words}

    def ending(self, line: str, following: str) -> str:
        """`line` as it stands before the next one: with a space, with its hyphen, or without."""
        if line[-1] != "-":
            is_unspaced = line[-1] > "\u3000" and _UNSPACED_SCRIPT.match(following)
            return line if is_unspaced else line + " "
        head = _HEAD.search(line[-_LONGEST_HEAD:])
        tail = _TAIL.match(following)
        if not head or (tail and tail[0] in ("and", "or")):  # "pre- and post-closing"
            return line + " "
        return line[:-1] if tail and self._is_one_word(head[0], tail[0]) else line

    def _is_one_word(self, head: str, tail: str) -> bool:
        """Whether the parts before and after a hyphen make one word without it."""
        if not (head[-1].isalpha() and tail[0].isalpha()):
            return False
        if tail[0].isupper() and not (head + tail).isupper():
            return False
        head = head.lower()
        tail = tail.lower()
        if f"{head}-{tail}" in self._words:
            return False
        if head + tail in self._words:
            return True
        if "-" in head + tail or len(head) < 2 or _KEEPS_HYPHEN.fullmatch(head) or _ENDS_COMPOUND.fullmatch(tail):
            return False
        is_compound = len(head) > _SHORT_PART and len(tail) > _SHORT_PART and tail in self._words
        return not is_compound
