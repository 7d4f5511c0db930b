"""Which page of a PDF some words stand on."""

import json
from bisect import bisect_right
from collections.abc import Sequence
from itertools import accumulate

from index_store.generation.snapshot import Snapshot


class PageStarts:
    """A PDF's text, and where in it each page starts."""

    def __init__(self, text: str, starts: Sequence[int]) -> None:
        """`starts` are offsets into the text, since a paragraph that crosses a page stays one line."""
        self.text = text
        self.starts = starts
        self._lines = [0, *accumulate(len(line) + 1 for line in text.split("\n"))]

    def offset(self, line: int, *narrowing: str) -> int:
        """The offset of a line, or of words from that line on. Each text is looked for from the one before it."""
        offset = self._lines[min(line, len(self._lines)) - 1]
        for words in narrowing:
            offset = max(offset, self.text.find(words, offset))
        return offset

    def at(self, offset: int) -> int:
        """The number of the page that an offset is on."""
        return max(1, bisect_right(self.starts, offset))


def pages_of(snapshot: Snapshot, path: str) -> PageStarts | None:
    """The pages of an indexed file, or None if it has none."""
    sql = "SELECT text, pages FROM notes JOIN note_texts USING (id) WHERE path = ? AND pages NOTNULL"
    return next((PageStarts(text, json.loads(starts)) for text, starts in snapshot.rows(sql, [path])), None)


def page_link(path: str, page: int | None) -> str | None:
    """The link by which Obsidian opens that page. None without a page."""
    return f"{path}#page={page}" if page else None
