"""A type's id format. Ids ignore case, and are stored in upper case."""

from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from regex import Pattern

MAX_ID_LENGTH = 128
REGEX_SECONDS = 1.0
_CHARACTERS_PER_SECOND = 1e6  # a long text gets so much more time
_DASHES = str.maketrans("‐‑‒–−", "-----")
# A number joined to an id makes it another id, as in `AB-2025-001`. A date or a word such as `1st` does not.
_STARTS = r"(?<![^\W_])(?!(?<=\d[-._/])\d)"
_NO_DATE = r"(?!\d{4}-\d\d-\d\d(?!\d))"
_JOINED_NUMBER = rf"[-._/]{_NO_DATE}(?:0\d|\d++(?![^\W_]))"
_ENDS = rf"(?![^\W_])(?!{_JOINED_NUMBER})"


@dataclass(frozen=True)
class IdFormat:
    source: str

    @cached_property
    def _pattern(self) -> "Pattern[str]":
        from ontology_packs.regexes import compile_regex

        return compile_regex(f"{_STARTS}(?:{self.source}){_ENDS}", ignore_case=True)

    def whole(self, text: str) -> str | None:
        """The id, if the text is one and nothing else."""
        found = self.leading(text)
        return found if found and len(found) == len(text) else None

    def leading(self, text: str) -> str | None:
        """The id that `text` starts with, as in the file name `AB-12-kickoff`."""
        found = self._pattern.match(text[:MAX_ID_LENGTH].translate(_DASHES), timeout=REGEX_SECONDS)
        return found[0].upper() if found else None

    def mentions(self, text: str) -> dict[str, int]:
        """Each id in `text`, with the offset where it first stands."""
        offsets: dict[str, int] = {}
        seconds = REGEX_SECONDS + len(text) / _CHARACTERS_PER_SECOND
        for found in self._pattern.finditer(text.translate(_DASHES), timeout=seconds):
            offsets.setdefault(found[0].upper(), found.start())
        return offsets
