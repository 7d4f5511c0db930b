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
_TOKEN = re.compile(rf"{_ESCAPE}|\[(?:\\.|[^\]\\])*+\]|\{{\d+,?\d*\}}|\(\?(?:<[=!]|<\w+>|[:=!])?|.", re.DOTALL)
_IN_CLASS = re.compile(rf"(?<=\\[dwDW])-|-(?=\\[dwDW])|{_ESCAPE}|\[", re.DOTALL)  # `[\w-.]` holds no range
_REFERENCE = re.compile(r"\$(\d\d?|<\w+>|[$&`'])")
_ASCII_CLASSES = {"d": "0-9", "w": "A-Za-z0-9_", "D": r"\x00-/:-\U0010ffff", "W": r"\x00-/:-@\[-\^`{-\U0010ffff"}


@dataclass(frozen=True)
class Regex:
    source: str
    flags: str = ""

    def test(self, text: str) -> bool:
        return next(self._matches(self._subject(text)), None) is not None

    def groups(self, text: str) -> tuple[str, ...] | None:
        """Of the first match."""
        return next((found.groups("") for found in self._matches(self._subject(text))), None)

    def replace(self, text: str, replacement: str) -> str:
        text, parts, position, length = self._subject(text), [], 0, 0
        for found in self._matches(text):
            parts += [text[position : found.start()], _expanded(found, replacement)]
            position, length = found.end(), length + len(parts[-1])
            if length > 100_000 and parts[-1]:
                allow(length, 0)
            if "g" not in self.flags:
                break
        return characters(joined("", [*parts, text[position:]]))

    def split(self, text: str) -> list[str]:
        if not text:
            return [] if self.test(text) else [text]
        text, parts, position = self._subject(text), [], 0
        for found in self._matches(text):
            if found.end() > position and found.start() < len(text):
                parts += [text[position : found.start()], *found.groups("")]
                position = found.end()
                allow(len(parts), 0)
                spend(sum(map(len, found.groups(""))))
        return [characters(part) for part in (*parts, text[position:])]

    def _subject(self, text: str) -> str:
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
        if token == "(?":  # the engine's own extensions, such as recursion, stay out of reach
            raise Failure(f"{shorten(self.source)!r} is not a valid regular expression: unknown group")
        if token[0] == "[" and len(token) > 1:
            inside = _IN_CLASS.sub(lambda found: self._escape(found[0]), token[1:-1])
            return {"": "(?!)", "^": r"[\s\S]"}.get(inside, f"[{inside}]")
        if token[0] == "\\" and len(token) > 1:
            if token[1] in _ASCII_CLASSES:
                return f"[{self._escape(token)}]"
            return f"(?a:{token})" if token[1] in "bB" else self._escape(token)
        if token in "^$" and "m" not in self.flags:
            return r"\A" if token == "^" else r"\Z"
        return r"[\s\S]" if token == "." and "s" in self.flags else r"\{" if token == "{" else token

    def _escape(self, token: str) -> str:
        if token in "[-":
            return f"\\{token}"
        letter, is_long = token[1], len(token) > 2
        if token.startswith("\\u{"):
            return rf"\U{token[3:-1]:0>8}"
        if letter == "k" and is_long:
            return f"(?P={token[3:-1]})"
        if letter in "pP" and "u" not in self.flags:
            return re.escape(token[1:])
        is_plain_letter = letter.isalpha() and letter not in "bfnrstvS" and not is_long
        return _ASCII_CLASSES.get(letter) or (letter if is_plain_letter else token)


cached_regex = lru_cache(maxsize=256)(Regex)


def _expanded(found: Any, replacement: str) -> str:
    def referred(reference: re.Match[str]) -> str:
        name, text, groups = reference[1], found.string, len(found.groups())
        if name.isdigit():
            name, rest = (name, "") if int(name) <= groups else (name[0], name[1:])
            part = (found[int(name)] or "") + rest if 0 < int(name) <= groups else reference[0]
        elif name[0] == "<":
            part = found.groupdict().get(name[1:-1]) or ""
        else:
            spans = {"&": slice(*found.span()), "`": slice(found.start()), "'": slice(found.end(), None)}
            part = text[spans[name]] if name in spans else name
        spend(len(part))
        return part

    return _REFERENCE.sub(referred, replacement) if "$" in replacement else replacement
