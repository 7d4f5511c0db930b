"""A file's text as it was indexed, with the words of each value marked."""

import re
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate, pairwise
from typing import NamedTuple, Protocol

from index_store.generation.snapshot import Snapshot
from index_store.reads.browsing import file_text
from ontology_packs.confidence import DECLARED
from ontology_packs.errors import shorten
from ontology_packs.quoting import quote_span
from ontovault.workbench.lettering import locate
from ontovault.workbench.rendering import words_in
from ontovault.workbench.visit import NotFound

_WINDOW = 150_000  # characters on one page of the workbench
_WINDOW_LINES = 2500
_REACH = 4000  # how far past the start of its line a value's words may stand
_SENTENCE = 150  # characters kept on either side of selected words
_SENTENCE_END = re.compile(r"(?<=[.;!?])\s|\n")


class Cited(Protocol):
    path: str
    line: int
    page: int | None
    quote: str
    words: str
    method: str


class Mark(NamedTuple):
    start: int
    end: int
    label: str
    is_focus: bool


class Piece(NamedTuple):
    text: str
    label: str  # empty for what is not marked
    is_focus: bool


class MarkedLine(NamedTuple):
    number: int
    pieces: list[Piece]
    kind: str  # properties, heading or body
    starts_page: int | None


@dataclass
class MarkedText:
    path: str
    hash: str
    text: str
    page_starts: list[int]
    unread: str | None  # why the text is not all here

    @classmethod
    def of(cls, snapshot: Snapshot, path: str) -> "MarkedText":
        if found := file_text(snapshot, path):
            return cls(path, *found)
        raise NotFound(f"No indexed file has the path {shorten(path)!r}. It may have been moved: search for it.")

    @cached_property
    def _lines(self) -> list[str]:
        return self.text.removesuffix("\n").split("\n")

    @cached_property
    def _starts(self) -> list[int]:
        return [0, *accumulate(len(line) + 1 for line in self._lines)]

    @property
    def line_count(self) -> int:
        return len(self._lines)

    def page_at(self, offset: int) -> int:
        return max(1, bisect_right(self.page_starts, offset))

    def page_of_line(self, line: int) -> int:
        return self.page_at(self._starts[min(line, self.line_count) - 1])

    def line_of_page(self, page: int) -> int:
        return min(self.line_count, bisect_right(self._starts, self.page_starts[page - 1]))

    def marks(self, cited: Iterable[tuple[str, bool, Cited]]) -> list[Mark]:
        spans = ((self._span(item), label, is_focus) for label, is_focus, item in cited if item.path == self.path)
        return [Mark(*span, label, is_focus) for span, label, is_focus in spans if span]

    def _span(self, item: Cited) -> tuple[int, int] | None:
        if not (item.quote and 0 < item.line <= self.line_count):
            return None
        start = self._starts[item.line - 1]
        near = self.text[start : self._starts[item.line] + len(item.quote) + _REACH]
        first, last = quote_span(near, item.quote) or (0, len(self._lines[item.line - 1]))
        if inner := words_in(near[first:last], item.words, last=item.method == DECLARED):
            first, last = first + inner[0], first + inner[1]
        return start + first, start + last

    def sentences_around(self, words: str, before: str, line: int | None, page: int | None) -> str | None:
        """For words selected from this line on, or on this page. Alone they might stand in many places."""
        if page and page <= len(self.page_starts):
            start, end = self.page_starts[page - 1], [*self.page_starts, len(self.text)][page]
        else:
            line = min(line or 1, self.line_count)
            start, end = self._starts[line - 1], self._starts[line] + 2 * len(words)
        if not (found := locate(self.text[start : min(end, start + _WINDOW)], words, before)):
            return None
        first, last = start + found.start, start + found.stop
        leading = _SENTENCE_END.split(self.text[max(0, first - _SENTENCE) : first])[-1]
        trailing = _SENTENCE_END.split(self.text[last : last + _SENTENCE])[0]
        if len(leading) == _SENTENCE:
            leading = leading.partition(" ")[2]
        if len(trailing) == _SENTENCE:
            trailing = trailing.rpartition(" ")[0]
        return leading + self.text[first:last] + trailing

    def window(self, line: int) -> range:
        """The numbers of the lines to show with this one: all of them, unless the file is very long."""
        if len(self.text) <= _WINDOW and self.line_count <= _WINDOW_LINES:
            return range(1, self.line_count + 1)
        line = min(line, self.line_count)
        at = self._starts[line - 1]
        first = max(1, line - _WINDOW_LINES // 2, bisect_right(self._starts, at - _WINDOW // 2))
        last = min(self.line_count, line + _WINDOW_LINES // 2, bisect_right(self._starts, at + _WINDOW // 2))
        return range(first, last + 1)

    def lines(self, numbers: range, marks: Sequence[Mark]) -> list[MarkedLine]:
        by_line = defaultdict(list)
        for mark in marks:
            for number in range(bisect_right(self._starts, mark.start), bisect_right(self._starts, mark.end - 1) + 1):
                by_line[number].append(mark)
        pages = {self.line_of_page(page): page for page in range(1, len(self.page_starts) + 1)}
        fences = [at for at, text in enumerate(self._lines[:500], 1) if text.rstrip() == "---"]
        properties_end = fences[1] if fences[:1] == [1] and fences[1:] else 0
        found = []
        for number in numbers:
            text = self._lines[number - 1]
            is_heading = text.startswith("#") and text.lstrip("#").startswith(" ")
            kind = "properties" if number <= properties_end else "heading" if is_heading else "body"
            found.append(
                MarkedLine(number, _pieces(text, self._starts[number - 1], by_line[number]), kind, pages.get(number))
            )
        return found


def _pieces(text: str, start: int, marks: list[Mark]) -> list[Piece]:
    """Marks may overlap, so the line is cut wherever one starts or ends."""
    cuts = {0, len(text)} | {min(len(text), max(0, at - start)) for mark in marks for at in (mark.start, mark.end)}
    pieces = []
    for first, last in pairwise(sorted(cuts)):
        over = [mark for mark in marks if mark.start <= start + first < mark.end]
        label = ", ".join(dict.fromkeys(mark.label for mark in over))
        pieces.append(Piece(text[first:last], label, any(mark.is_focus for mark in over)))
    return pieces
