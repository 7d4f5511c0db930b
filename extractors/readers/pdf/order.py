"""The order in which a page is read: down each column or block, and across a table's rows."""

import itertools
import re
from collections.abc import Iterator
from typing import NamedTuple

from extractors.readers.pdf.lines import Line
from extractors.readers.pdf.rows import GUTTER, DrawnLines, Row, by_baseline, rows_of, runs_on
from extractors.readers.pdf.tables import with_tables

NARROWEST_COLUMN = 11  # times the size of the type
_APART = 4  # times the size of the type, between two parts of a page
_IN_STEP = 0.1  # times the size of the type, between baselines that are the same
_LINES_PER_WRAP = 5  # in prose, at least one line in so many ends within a sentence
_FEW_LINES = 3
_MAX_DEPTH = 12
_LABELLED = re.compile(r"[^\W\d][^:]{0,40}:(?: |$)")


class _Gutter(NamedTuple):
    """White space that runs down through some rows."""

    left: float
    right: float
    first: int
    end: int


class _Split(NamedTuple):
    """Rows that are read as two sides of a gutter, first the left and then the right."""

    gutter: _Gutter
    left: list[Row]
    right: list[Row]


def in_reading_order(pieces: list[Line], drawn: DrawnLines, *, is_exact: bool) -> list[Line]:
    return _ordered(rows_of(pieces, drawn, is_exact=is_exact), drawn, 0)


def _ordered(rows: list[Row], drawn: DrawnLines, depth: int) -> list[Line]:
    """The rows' lines in reading order. Each side of a split is ordered in the same way, one `depth` further."""
    splits = _splits(rows, drawn) if depth < _MAX_DEPTH else []
    lines: list[Line] = []
    done = 0
    for gutter, left, right in splits:
        lines += with_tables(rows[done : gutter.first], drawn)
        for side in (left, right):
            side_rows = by_baseline([line for row in side for line in row])
            lines += _ordered(side_rows, drawn, depth + 1)
        done = gutter.end
    return lines + with_tables(rows[done:], drawn)


def _splits(rows: list[Row], drawn: DrawnLines) -> list[_Split]:
    """Where the rows divide into columns or blocks, from top to bottom. Of gutters that share rows, the longer wins."""
    splits: list[_Split] = []
    for gutter in sorted(_gutters(rows), key=lambda gutter: gutter.end - gutter.first, reverse=True):
        band = rows[gutter.first : gutter.end]
        is_taken = any(split.gutter.first < gutter.end and gutter.first < split.gutter.end for split in splits)
        if len(band) < 2 or is_taken:
            continue
        left = [[line for line in row if line.left < gutter.left] for row in band]
        right = [row[len(before) :] for row, before in zip(band, left, strict=True)]
        if _are_read_apart(left, right, gutter, drawn):
            splits.append(_Split(gutter, left, right))
    return sorted(splits, key=lambda split: split.gutter.first)


def _gutters(rows: list[Row]) -> Iterator[_Gutter]:
    """Each wide gap between two lines, grown up and down as far as it stays white."""
    reaching: list[_Gutter] = []
    for at, row in enumerate(rows):
        pairs = list(itertools.pairwise(row))
        if at and not pairs:  # columns need not share their baselines
            above = rows[at - 1]
            line = row[0]
            is_level = line.bottom - above[0].bottom < line.size or (_is_wide(line) and _is_wide(above[0]))
            pairs = [(above[-1], line), (line, above[0])] if is_level else []
        for before, after in pairs:
            if after.left - before.right > GUTTER * after.size:
                reaching = [gutter for gutter in reaching if gutter.end > at]
                if not any(before.right <= gutter.left and gutter.right <= after.left for gutter in reaching):
                    reaching.append(_grown(rows, _Gutter(before.right, after.left, at, at + 1), after.size))
                    yield reaching[-1]


def _grown(rows: list[Row], gutter: _Gutter, size: float) -> _Gutter:
    """The gutter, taken down and then up through every near row that leaves enough of it free."""
    left, right, first, end = gutter
    while end < len(rows) and _are_near(rows[end - 1], rows[end]):
        free = _free(rows[end], left, right, size)
        if not free:
            break
        left, right = free
        end += 1
    while first > 0 and _are_near(rows[first - 1], rows[first]):
        free = _free(rows[first - 1], left, right, size)
        if not free:
            break
        left, right = free
        first -= 1
    return _Gutter(left, right, first, end)


def _are_near(above: Row, below: Row) -> bool:
    return below[0].bottom - above[0].bottom < _APART * below[0].size


def _free(row: Row, left: float, right: float, size: float) -> tuple[float, float] | None:
    """What a row leaves of a gutter, or None if that is too narrow. A line in the gutter leaves its wider side."""
    for line in row:
        if line.left >= right:
            break
        if line.right > left:
            if line.left - left > right - line.right:
                right = line.left
            else:
                left = line.right
    return (left, right) if right - left > GUTTER * size else None


def _are_read_apart(left: list[Row], right: list[Row], gutter: _Gutter, drawn: DrawnLines) -> bool:
    """Whether the sides of a gutter are columns of prose or blocks of a form, and not the cells of one table."""
    before = [row for row in left if row]
    after = [row for row in right if row]
    if len(before) < 2 or not after:
        return False
    ends = [row[-1] for row in before]  # the lines that border on the gutter
    starts = [row[0] for row in after]
    top = max(ends[0].bottom, starts[0].bottom)
    bottom = min(ends[-1].bottom, starts[-1].bottom)
    is_one_below_the_other = top > bottom + 2 * starts[0].size
    if is_one_below_the_other or _most([line.text[-1] == ":" for line in ends]):
        return False
    if _most([bool(_LABELLED.match(line.text)) for line in starts]) and len(starts) > 1:
        return True
    if drawn.rules_across((gutter.left + gutter.right) / 2, top, bottom):
        return False
    is_short_last_column = len(starts) < _FEW_LINES < len(ends) and _is_wide(starts[0])
    if _is_prose(ends) and (_is_prose(starts) or is_short_last_column):
        return True

    # What is left is a block with labels and values of its own, or more cells of the same rows.
    if not _most([len(row) > 1 for row in after]):
        return False
    in_step = _rows_in_step(left, right)
    is_boxed = _most([_has_wall_before(line, gutter, drawn) for line in starts])
    if is_boxed and drawn.rules_across(starts[0].left, top, bottom):
        return in_step < len(after) - 1 or _most([len(row) > 1 for row in before])
    return len(after) > 1 and in_step < min(len(before), len(after)) / 2 and not _are_centred(ends, starts)


def _rows_in_step(left: list[Row], right: list[Row]) -> int:
    """How many rows have the same baseline on both sides."""
    return sum(
        abs(before[-1].bottom - after[0].bottom) < _IN_STEP * after[0].size
        for before, after in zip(left, right, strict=True)
        if before and after
    )


def _has_wall_before(line: Line, gutter: _Gutter, drawn: DrawnLines) -> bool:
    return any(gutter.left < x < line.left + 1 for x in drawn.walls_beside(line))


def _are_centred(ends: list[Line], starts: list[Line]) -> bool:
    """Whether most `starts` are level with one of the `ends` or midway between two, as a table's cells are."""
    middles = [(above.bottom + below.bottom) / 2 for above, below in itertools.pairwise(ends)]
    places = middles + [line.bottom for line in ends]
    return _most([any(abs(line.bottom - place) < _IN_STEP * line.size for place in places) for line in starts])


def _is_prose(lines: list[Line]) -> bool:
    """Whether the lines are a column of running text: mostly wide, with sentences that wrap."""
    wrapped = [
        _is_wide(above) and (runs_on(below) or above.text[-1] in ",-") for above, below in itertools.pairwise(lines)
    ]
    return sum(wrapped) >= max(len(lines) / _LINES_PER_WRAP, 1) and sum(map(_is_wide, lines)) >= len(lines) / 2


def _is_wide(line: Line) -> bool:
    return line.right - line.left > NARROWEST_COLUMN * line.size


def _most(answers: list[bool]) -> bool:
    return sum(answers) > len(answers) / 2
