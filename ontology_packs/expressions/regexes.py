"""JavaScript's regular expressions, run with a time limit."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import Any

from ontology_packs.errors import shorten
from ontology_packs.expressions.javascript import characters, joined, units
from ontology_packs.expressions.limits import REGEX_SECONDS, Failure, OverLimit, allow, spend

_ESCAPE = r"\\(?:u\{[0-9a-fA-F]{1,6}\}|u[0-9a-fA-F]{4}|x[0-9a-fA-F]{2}|[pP]\{[\w=]+\}|k<\w+>|.)"
_CLASS = r"\[(?:\\.|[^\]\\])*+\]"
_COUNTED_REPEAT = r"\{\d+,?\d*\}"
_GROUP_START = r"\(\?(?:<[=!]|<\w+>|[:=!])?"
_TOKEN = re.compile(f"{_ESCAPE}|{_CLASS}|{_COUNTED_REPEAT}|{_GROUP_START}|.", re.DOTALL)
_IN_CLASS = re.compile(rf"(?<=\\[dwDW])-|-(?=\\[dwDW])|{_ESCAPE}|\[", re.DOTALL)  # `[\w-.]` holds no range
_REFERENCE = re.compile(r"\$(\d\d?|<\w+>|[$&`'])")  # in a replacement
_ANY_CHARACTER = r"[\s\S]"
_NO_CHARACTER = "(?!)"
_SAME_IN_PYTHON = "bfnrstvS"  # after a backslash
_LONG_RESULT = 100_000  # characters, from which a replacement's length is checked as it grows
_ASCII_CLASSES = {"d": "0-9", "w": "A-Za-z0-9_", "D": r"\x00-/:-\U0010ffff", "W": r"\x00-/:-@\[-\^`{-\U0010ffff"}


@dataclass(frozen=True)
class Regex:
    source: str
    flags: str = ""

    def test(self, text: str) -> bool:
        return next(self._matches(self._subject(text)), None) is not None

    def groups(self, text: str) -> tuple[str, ...] | None:
        """The groups of the first match, or None if there is no match."""
        return next((found.groups("") for found in self._matches(self._subject(text))), None)

    def replace(self, text: str, replacement: str) -> str:
        """The text with the first match replaced, or with the flag `g` every match."""
        text = self._subject(text)
        parts = []
        position = 0
        length = 0
        for found in self._matches(text):
            expanded = _expanded(found, replacement)
            parts += [text[position : found.start()], expanded]
            position = found.end()
            length += len(expanded)
            if length > _LONG_RESULT and expanded:
                allow(length, 0)
            if "g" not in self.flags:
                break
        return characters(joined("", [*parts, text[position:]]))

    def split(self, text: str) -> list[str]:
        """The parts of the text between the matches, with each match's groups among them."""
        if not text:
            return [] if self.test(text) else [text]
        text = self._subject(text)
        parts = []
        position = 0
        for found in self._matches(text):
            if found.end() > position and found.start() < len(text):
                parts += [text[position : found.start()], *found.groups("")]
                position = found.end()
                allow(len(parts), 0)
                spend(sum(map(len, found.groups(""))))
        return [characters(part) for part in (*parts, text[position:])]

    def _subject(self, text: str) -> str:
        """The text as the regex sees it. Without the flag `u`, an emoji is two units."""
        return text if "u" in self.flags else units(text)

    def _matches(self, text: str) -> Iterator[Any]:
        try:
            for found in self._compiled.finditer(text, timeout=REGEX_SECONDS):
                spend()
                yield found
        except (TimeoutError, MemoryError):
            raise OverLimit(f"The regular expression {shorten(self.source)!r} takes too long. Simplify it.") from None

    @cached_property
    def _compiled(self) -> Any:
        from ontology_packs.regexes import MAX_REGEX_LENGTH, BadRegex, compile_regex

        try:
            source = self._subject(self.source[: MAX_REGEX_LENGTH + 1])
            return compile_regex("".join(map(self._translated, _TOKEN.findall(source))), ignore_case="i" in self.flags)
        except BadRegex as error:
            raise Failure(f"{shorten(self.source)!r} is not a valid regular expression: {error}") from None

    def _translated(self, token: str) -> str:
        """One token of a JavaScript regex, as Python must spell it to mean the same."""
        if token == "(?":  # the engine's own extensions, such as recursion, stay out of reach
            raise Failure(f"{shorten(self.source)!r} is not a valid regular expression: unknown group")
        if token == "[]":
            return _NO_CHARACTER
        if token == "[^]" or (token == "." and "s" in self.flags):
            return _ANY_CHARACTER
        if token[0] == "[" and len(token) > 1:
            inside = _IN_CLASS.sub(lambda found: self._escape(found[0]), token[1:-1])
            return f"[{inside}]"
        if token[0] == "\\" and len(token) > 1:
            if token[1] in _ASCII_CLASSES:
                return f"[{self._escape(token)}]"
            return f"(?a:{token})" if token[1] in "bB" else self._escape(token)
        if token in ("^", "$") and "m" not in self.flags:
            return r"\A" if token == "^" else r"\Z"
        return r"\{" if token == "{" else token

    def _escape(self, token: str) -> str:
        """An escape, or a sign that needs one in a character class, as Python spells it within such a class."""
        if token in ("[", "-"):
            return f"\\{token}"
        letter = token[1]
        has_argument = len(token) > 2
        if token.startswith("\\u{"):
            return rf"\U{token[3:-1]:0>8}"
        if letter == "k" and has_argument:
            return f"(?P={token[3:-1]})"
        if letter in "pP" and "u" not in self.flags:
            return re.escape(token[1:])
        if letter in _ASCII_CLASSES:
            return _ASCII_CLASSES[letter]
        is_plain_letter = letter.isalpha() and letter not in _SAME_IN_PYTHON and not has_argument
        return letter if is_plain_letter else token


cached_regex = lru_cache(maxsize=256)(Regex)


def _expanded(found: Any, replacement: str) -> str:
    """The replacement for a match, with each reference such as `$1` filled in."""

    def filled_in(reference: re.Match[str]) -> str:
        part = _referred_to(found, reference[1])
        spend(len(part))
        return part

    return _REFERENCE.sub(filled_in, replacement) if "$" in replacement else replacement


def _referred_to(found: Any, name: str) -> str:
    """What `$` and this name stand for: a group, the match, the text before or after it, or a dollar sign."""
    if name.isdigit():
        return _numbered_group(found, name)
    if name[0] == "<":
        return found.groupdict().get(name[1:-1]) or ""
    text: str = found.string
    if name == "&":
        return text[found.start() : found.end()]
    if name == "`":
        return text[: found.start()]
    if name == "'":
        return text[found.end() :]
    return name


def _numbered_group(found: Any, digits: str) -> str:
    """What `$12` stands for: group 12, or else group 1 and a 2, or else itself."""
    count = len(found.groups())
    used = len(digits) if int(digits) <= count else 1
    number = int(digits[:used])
    if not 0 < number <= count:
        return f"${digits}"
    return (found[number] or "") + digits[used:]
