"""Which page of a PDF some words stand on."""

import json
from bisect import bisect_right
from collections.abc import Sequence
from itertools import accumulate

from index_store.generation.snapshot import Snapshot


class PageStarts:
    def __init__(self, text: str, starts: Sequence[int]) -> None:
        """`starts` are offsets into the text, since a paragraph that crosses a page stays one line."""
        self.text, self.starts = text, starts
        self._lines = [0, *accumulate(len(line) + 1 for line in text.split("\n"))]

    def offset(self, line: int, *narrowing: str) -> int:
        """Each text is looked for from where the one before it was found."""
        offset = self._lines[min(line, len(self._lines)) - 1]
        for words in narrowing:
            offset = max(offset, self.text.find(words, offset))
        return offset

    def at(self, offset: int) -> int:
        return max(1, bisect_right(self.starts, offset))


def pages_of(snapshot: Snapshot, path: str) -> PageStarts | None:
    sql = "SELECT text, pages FROM notes JOIN note_texts USING (id) WHERE path = ? AND pages NOTNULL"
    return next((PageStarts(text, json.loads(starts)) for text, starts in snapshot.rows(sql, [path])), None)


def page_link(path: str, page: int | None) -> str | None:
    """As Obsidian opens it."""
    return f"{path}#page={page}" if page else None
