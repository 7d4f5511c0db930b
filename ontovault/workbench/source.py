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
from ontovault.workbench.page_request import NotFound
from ontovault.workbench.rendering import words_in

_WINDOW = 150_000  # characters on one page of the workbench
_WINDOW_LINES = 2500
_REACH = 4000  # how far past the start of its line a value's words may stand
_SENTENCE = 150  # characters kept on either side of selected words
_FRONTMATTER_LINES = 500  # within which its end is looked for
_VERSION_LENGTH = 12
_SENTENCE_END = re.compile(r"(?<=[.;!?])\s|\n")


class Cited(Protocol):
    """Evidence, or a mention that was passed over: anything that quotes a file."""

    path: str
    line: int
    page: int | None
    quote: str
    words: str
    method: str


class Mark(NamedTuple):
    """A stretch of the text to highlight, with its field's label."""

    start: int
    end: int
    label: str
    is_focus: bool


class Piece(NamedTuple):
    """A stretch of one line, all of which is highlighted alike."""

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
    """An indexed file's text, in which places are found by offset, line or page."""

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

    @property
    def version(self) -> str:
        """A short hash, with which the address of a page's picture changes whenever the file does."""
        return self.hash[:_VERSION_LENGTH]

    @cached_property
    def _lines(self) -> list[str]:
        return self.text.removesuffix("\n").split("\n")

    @cached_property
    def _line_starts(self) -> list[int]:
        return [0, *accumulate(len(line) + 1 for line in self._lines)]

    @property
    def line_count(self) -> int:
        return len(self._lines)

    def page_at(self, offset: int) -> int:
        return max(1, bisect_right(self.page_starts, offset))

    def page_of_line(self, line: int) -> int:
        return self.page_at(self._line_starts[min(line, self.line_count) - 1])

    def line_of_page(self, page: int) -> int:
        return min(self.line_count, self._line_at(self.page_starts[page - 1]))

    def marks(self, cited: Iterable[tuple[str, bool, Cited]]) -> list[Mark]:
        """The marks of those items that quote this file. Each comes with its label, and whether it is in focus."""
        marks = []
        for label, is_focus, item in cited:
            if item.path == self.path and (span := self._span(item)):
                marks.append(Mark(*span, label, is_focus))
        return marks

    def _span(self, item: Cited) -> tuple[int, int] | None:
        """The offsets of an item's words, or failing that of its quote or its line."""
        if not (item.quote and 0 < item.line <= self.line_count):
            return None
        start = self._line_starts[item.line - 1]
        near = self.text[start : self._line_starts[item.line] + len(item.quote) + _REACH]
        first, last = quote_span(near, item.quote) or (0, len(self._lines[item.line - 1]))
        words = words_in(near[first:last], item.words, last=item.method == DECLARED)
        if words is None:
            return start + first, start + last
        words_start, words_end = words
        return start + first + words_start, start + first + words_end

    def sentences_around(self, words: str, before: str, line: int | None, page: int | None) -> str | None:
        """The sentences that hold some words, which were selected from this line on or on this page.

        They make a better quote, since the words alone might stand in many places. None if they are not found.
        """
        if page and page <= len(self.page_starts):
            start = self.page_starts[page - 1]
            end = self.page_starts[page] if page < len(self.page_starts) else len(self.text)
        else:
            line = min(line or 1, self.line_count)
            start = self._line_starts[line - 1]
            end = self._line_starts[line] + 2 * len(words)  # the selection may run on, over more white space
        found = locate(self.text[start : min(end, start + _WINDOW)], words, before)
        if not found:
            return None
        first = start + found.start
        last = start + found.stop
        leading = _SENTENCE_END.split(self.text[max(0, first - _SENTENCE) : first])[-1]
        trailing = _SENTENCE_END.split(self.text[last : last + _SENTENCE])[0]
        if len(leading) == _SENTENCE:  # no end was found, so it may be cut in mid-word
            leading = leading.partition(" ")[2]
        if len(trailing) == _SENTENCE:
            trailing = trailing.rpartition(" ")[0]
        return leading + self.text[first:last] + trailing

    def window(self, line: int) -> range:
        """The numbers of the lines to show with this one: all of them, unless the file is very long."""
        if len(self.text) <= _WINDOW and self.line_count <= _WINDOW_LINES:
            return range(1, self.line_count + 1)
        line = min(line, self.line_count)
        at = self._line_starts[line - 1]
        first = max(1, line - _WINDOW_LINES // 2, self._line_at(at - _WINDOW // 2))
        last = min(self.line_count, line + _WINDOW_LINES // 2, self._line_at(at + _WINDOW // 2))
        return range(first, last + 1)

    def lines(self, numbers: range, marks: Sequence[Mark]) -> list[MarkedLine]:
        """The lines with these numbers, each cut into pieces by the marks."""
        marks_by_line = defaultdict(list)
        for mark in marks:
            for number in range(self._line_at(mark.start), self._line_at(mark.end - 1) + 1):
                marks_by_line[number].append(mark)
        page_by_first_line = {self.line_of_page(page): page for page in range(1, len(self.page_starts) + 1)}
        lines = []
        for number in numbers:
            pieces = _pieces(self._lines[number - 1], self._line_starts[number - 1], marks_by_line[number])
            lines.append(MarkedLine(number, pieces, self._kind_of_line(number), page_by_first_line.get(number)))
        return lines

    def _line_at(self, offset: int) -> int:
        return bisect_right(self._line_starts, offset)

    def _kind_of_line(self, number: int) -> str:
        if number <= self._frontmatter_end:
            return "properties"
        text = self._lines[number - 1]
        is_heading = text.startswith("#") and text.lstrip("#").startswith(" ")
        return "heading" if is_heading else "body"

    @cached_property
    def _frontmatter_end(self) -> int:
        """The number of the frontmatter's last line, or 0 if there is none."""
        fences = [number for number, text in enumerate(self._lines[:_FRONTMATTER_LINES], 1) if text.rstrip() == "---"]
        return fences[1] if len(fences) > 1 and fences[0] == 1 else 0


def _pieces(text: str, start: int, marks: list[Mark]) -> list[Piece]:
    """A line that starts at this offset, cut wherever a mark starts or ends, since marks may overlap."""
    cuts = {0, len(text)}
    for mark in marks:
        cuts.update(at for at in (mark.start - start, mark.end - start) if 0 < at < len(text))
    pieces = []
    for first, last in pairwise(sorted(cuts)):
        over = [mark for mark in marks if mark.start <= start + first < mark.end]
        label = ", ".join(dict.fromkeys(mark.label for mark in over))
        pieces.append(Piece(text[first:last], label, any(mark.is_focus for mark in over)))
    return pieces
