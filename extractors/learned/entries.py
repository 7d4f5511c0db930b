"""A form's entries: what may have been filled in as one text. That is a cell, a part of one, or a stack of cells."""

import re
from collections.abc import Iterator
from itertools import groupby, islice
from typing import NamedTuple

from extractors.learned.layout import Layout, is_prose
from extractors.learned.tokens import Tokens
from extractors.note import MAX_QUOTE

_FIRST_CELLS = 300  # between these and the last, a long form has only the rows of its tables
_LAST_CELLS = 60
_LONGEST_PART = 14  # words
_MOST_LINES = 6
_CELLS_AHEAD = 24  # in which the one below is looked for
_WIDEST_LEADING = 1.6  # the space between two lines of one entry, in heights of a line
_LABEL_ENDS = (":", "#")
_SIGNS_AROUND = ":;,|=*#-–— "


class _Word(NamedTuple):
    start: int
    end: int
    text: str
    is_attached: bool  # no space stands before it, as in `No:123`


class _Cell(NamedTuple):
    words: list[_Word]
    page: int
    row: int
    left: int
    right: int
    top: int
    bottom: int


def entries(tokens: Tokens, layout: Layout) -> list[tuple[int, int, str]]:
    """Offsets and texts. The text of an entry over several lines leaves out the columns beside it."""
    cells = list(_cells(tokens, layout))
    found = set()
    for number, cell in enumerate(cells):
        if _FIRST_CELLS <= number < len(cells) - _LAST_CELLS:
            continue
        if is_prose([word.text for word in cell.words]):
            continue
        for words in (*_parts(cell.words), *_with_next_cell(cells, number), *_with_cells_below(cells, number)):
            text = "".join(word.text if word.is_attached else f" {word.text}" for word in words).strip(_SIGNS_AROUND)
            is_quotable = 0 < words[-1].end - words[0].start <= MAX_QUOTE
            if is_quotable and _has_letter_or_digit(text):
                found.add((words[0].start, words[-1].end, text))
    return sorted(found)


def _cells(tokens: Tokens, layout: Layout) -> Iterator[_Cell]:
    starts = tokens.starts[layout.token].tolist()
    ends = tokens.ends[layout.token].tolist()
    for _, members in groupby(range(len(starts)), layout.cell.tolist().__getitem__):
        places = list(members)
        words: list[_Word] = []
        for at in places:
            text = tokens.text[starts[at] : ends[at]]
            is_attached = bool(words) and words[-1].end == starts[at]
            if is_attached and not words[-1].text.endswith(_LABEL_ENDS) and text != "(":
                words[-1] = words[-1]._replace(end=ends[at], text=words[-1].text + text)
            else:
                words.append(_Word(starts[at], ends[at], text, is_attached))
        first, last = places[0], places[-1]
        box = (layout.left[first], layout.right[last], layout.top[first], layout.bottom[first])
        yield _Cell(words, int(layout.page[first]), int(layout.row[first]), *map(int, box))


def _has_letter_or_digit(text: str) -> bool:
    return any(map(str.isalnum, text))


def _openings(words: list[_Word]) -> list[int]:
    """Where an entry is likely to start: with the cell, or after a label."""
    return [0, *(at for at in range(1, len(words)) if words[at - 1].text.endswith(_LABEL_ENDS))]


def _closings(words: list[_Word]) -> list[int]:
    """Where an entry is likely to end: with the cell, or before a bracket or the next label."""
    labels = [at for at, word in enumerate(words) if word.text.endswith(_LABEL_ENDS)]
    brackets = [at for at, word in enumerate(words) if word.text.startswith("(")]
    before_labels = [at - length for at in labels for length in (0, 1)]
    return sorted({len(words), *(at for at in (*brackets, *before_labels) if at > 0)})


def _parts(words: list[_Word]) -> Iterator[list[_Word]]:
    """The runs with a likely start or a likely end, and each word with a digit, which may be an id."""
    runs = {(at, at + 1) for at, word in enumerate(words) if re.search(r"\d", word.text)}
    for first in _openings(words):
        runs |= {(first, after) for after in range(first + 1, min(first + _LONGEST_PART, len(words)) + 1)}
    for after in _closings(words):
        runs |= {(first, after) for first in range(max(after - _LONGEST_PART, 0), after)}
    for first, after in runs:
        if _has_letter_or_digit(words[first].text) and _has_letter_or_digit(words[after - 1].text):
            yield words[first:after]
    yield words


def _with_next_cell(cells: list[_Cell], number: int) -> Iterator[list[_Word]]:
    """A gap within an entry may be as wide as one between two."""
    cell = cells[number]
    for beside in cells[number + 1 : number + 2]:
        if beside.row == cell.row and beside.left - cell.right < 2 * (cell.bottom - cell.top):
            yield cell.words[_openings(cell.words)[-1] :] + beside.words


def _with_cells_below(cells: list[_Cell], number: int) -> Iterator[list[_Word]]:
    words = cells[number].words
    if not any(re.search(r"[^\W\d]{2}", word.text) for word in words):  # a column of figures is no text
        return
    between: list[_Word] = []
    for below in islice(_cells_below(cells, number), _MOST_LINES - 1):
        for first in {0, _openings(words)[-1]}:
            for after in _closings(below.words):
                yield words[first:] + between + below.words[:after]
        between = between + below.words


def _cells_below(cells: list[_Cell], number: int) -> Iterator[_Cell]:
    """Each stands right under the one before."""
    above = cells[number]
    skipped = 0
    for at in range(number + 1, len(cells)):
        cell = cells[at]
        if cell.page != above.page or skipped > _CELLS_AHEAD:
            return
        is_near = cell.top - above.bottom <= _WIDEST_LEADING * (above.bottom - above.top)
        if is_near and cell.row > above.row and cell.left < above.right and cell.right > above.left:
            yield cell
            above = cell
            skipped = 0
        else:
            skipped += 1
