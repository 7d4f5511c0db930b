"""Where a form's tokens stand: on which page, in which row, and in which cell of that row.

A row is what stands at one height, and a cell is a part of it between wide gaps. A PDF gives each word's box. In any
other text, a word's line and column stand for one.
"""

import re
import zlib
from typing import NamedTuple

import numpy as np

from extractors.learned.tokens import GRAMMAR, JOINER, Ints, Mask, Tokens, shaped
from extractors.note import PAGE_UNITS, Note

_LONGEST_FORM = 40_000  # tokens
_WORD = re.compile(r"[^\s|]+")
_NARROWEST_TEXT = 40  # columns
_WIDE_GAP_ON_PAGE = 1.8  # in widths of a letter
_WIDE_GAP_IN_TEXT = 2.5
_SAME_HEIGHT = 0.55  # of a word's height
_RUNNING_CELL = 8  # words
_SHORTEST_SENTENCE = 4
_MOST_GRAMMAR = 0.2  # of the tokens
_MOST_PROSE = 0.6  # of the words
_MOST_SMALL_PRINT = 12_000  # words
_CELLS_IN_ROW = 1.5  # on average, on a page that is set in columns
_FULL_PAGE = 60  # words. A first page with fewer may be the cover of anything


class Layout(NamedTuple):
    """An element for each token that has a place, by page, then by row, then from left to right."""

    token: Ints  # its number in the order of the text
    page: Ints
    row: Ints  # rows, cells and words are numbered through the document
    cell: Ints
    word: Ints  # tokens with no space between them are one word
    left: Ints
    right: Ints
    top: Ints
    bottom: Ints

    def opens_cell(self) -> Mask:
        return np.diff(self.cell, prepend=-1) > 0

    def packed(self) -> bytes:
        return zlib.compress(np.array(self, np.int32).tobytes(), 1)

    @classmethod
    def unpacked(cls, packed: bytes) -> "Layout":
        numbers = np.frombuffer(zlib.decompress(packed) if packed else b"", np.int32)
        return cls(*numbers.astype(np.int64).reshape(len(cls._fields), -1))


class _Words(NamedTuple):
    """The columns of `Note.boxes`."""

    start: Ints
    end: Ints
    page: Ints
    left: Ints
    top: Ints
    right: Ints
    bottom: Ints


def form_layout(note: Note, tokens: Tokens) -> Layout | None:
    """None for running prose, in which a word's place says nothing."""
    if not 0 < len(tokens) <= _LONGEST_FORM:
        return None
    # Prose that was pasted or justified has wide gaps too, but its words of grammar give it away.
    if not note.boxes and shaped(tokens.shapes, GRAMMAR, JOINER).mean() > _MOST_GRAMMAR:
        return None
    words = _boxed_words(note) if note.boxes else _typed_words(tokens.text)
    if not len(words.start):
        return None
    row = _rows_by_height(words) if note.boxes else np.unique(words.top, return_inverse=True)[1]
    order = np.lexsort((words.left, row))
    cell = np.empty_like(row)
    wide_gap = _WIDE_GAP_ON_PAGE if note.boxes else _WIDE_GAP_IN_TEXT
    cell[order] = _cell_openings(_Words(*(column[order] for column in words)), row[order], wide_gap).cumsum() - 1
    if not _is_form(tokens.text, words, row, cell):
        return None
    layout = _of_tokens(tokens, words, row, cell, np.argsort(order))
    return layout if len(layout.token) else None


def _boxed_words(note: Note) -> _Words:
    return _Words(*np.frombuffer(note.boxes, np.int32).astype(np.int64).reshape(-1, len(_Words._fields)).T)


def _typed_words(text: str) -> _Words:
    """The whole text is one page. A tab, or the bar of a table, is a wide gap."""
    places = []
    offset = 0
    lines = text.split("\n")
    for number, line in enumerate(lines):
        as_shown = line.replace("|", "   ").replace("\t", "  \t").expandtabs()
        for word, shown in zip(_WORD.finditer(line), _WORD.finditer(as_shown), strict=True):
            places.append((offset + word.start(), offset + word.end(), number, *shown.span()))
        offset += len(line) + 1
    start, end, line_number, left, right = np.array(places, np.int64).reshape(-1, 5).T
    column_width = max(PAGE_UNITS // right.max(initial=_NARROWEST_TEXT), 1)
    line_height = max(PAGE_UNITS // len(lines), 1)
    top = line_number * line_height
    return _Words(start, end, np.ones_like(start), left * column_width, top, right * column_width, top + line_height)


def _rows_by_height(words: _Words) -> Ints:
    """From the top down, a word joins the row whose words stand, on average, at its own height."""
    middles = (words.top + words.bottom) / 2
    rows = np.empty(len(middles), np.int64)
    row = -1
    for page in np.unique(words.page):
        on_page = np.flatnonzero(words.page == page)
        reach = _SAME_HEIGHT * np.median((words.bottom - words.top)[on_page])
        total = count = 0
        for word in on_page[np.argsort(middles[on_page], kind="stable")].tolist():
            if not count or middles[word] - total / count > reach:
                row += 1
                total = count = 0
            total += middles[word]
            count += 1
            rows[word] = row
    return rows


def _cell_openings(words: _Words, row: Ints, wide_gap: float) -> Mask:
    """For words in reading order, whether each is the first of its cell."""
    width = words.right - words.left
    letters = words.end - words.start
    letter_width = (width[1:] + width[:-1]) / np.maximum(letters[1:] + letters[:-1], 1)
    gap = words.left[1:] - words.right[:-1]
    return np.append(True, (row[1:] != row[:-1]) | (gap > wide_gap * letter_width))


def is_prose(cell: list[str]) -> bool:
    """Whether a cell's words fill a line or end a sentence, and a third of them or more start in lower case."""
    is_running = len(cell) >= _RUNNING_CELL or (len(cell) >= _SHORTEST_SENTENCE and cell[-1].endswith((".", "?", "!")))
    return is_running and 3 * sum(word[:1].islower() for word in cell) >= len(cell)


def _is_form(text: str, words: _Words, row: Ints, cell: Ints) -> bool:
    """Whether prose is the lesser part of it, or at least of a first page that only some small print follows."""
    cells: list[list[str]] = [[] for _ in range(cell.max() + 1)]
    for number, start, end in zip(cell.tolist(), words.start.tolist(), words.end.tolist(), strict=True):
        cells[number].append(text[start:end])
    in_prose = np.array(list(map(is_prose, cells)))[cell]
    on_first = words.page == words.page.min()
    has_columns = len(np.unique(cell[on_first])) >= _CELLS_IN_ROW * len(np.unique(row[on_first]))
    opens_as_form = on_first.sum() >= _FULL_PAGE and has_columns and in_prose[on_first].mean() < _MOST_PROSE
    return bool(in_prose.mean() < _MOST_PROSE or (opens_as_form and in_prose.sum() <= _MOST_SMALL_PRINT))


def _of_tokens(tokens: Tokens, words: _Words, row: Ints, cell: Ints, rank: Ints) -> Layout:
    """Each token takes its share of its word's box. Signs that a reader added, such as a table's bars, have none."""
    word = np.searchsorted(words.start, tokens.starts, "right") - 1
    token = np.flatnonzero((word >= 0) & (tokens.starts < words.end[word]))
    token = token[np.argsort(rank[word[token]], kind="stable")]
    word = word[token]
    letter_width = ((words.right - words.left) / np.maximum(words.end - words.start, 1))[word]
    left, right = (
        words.left[word] + (letter_width * (offsets[token] - words.start[word])).astype(np.int64)
        for offsets in (tokens.starts, tokens.ends)
    )
    page = words.page[word]
    return Layout(token, page, row[word], cell[word], rank[word], left, right, words.top[word], words.bottom[word])
