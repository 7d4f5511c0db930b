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
_MAX_DEPTH = 12
_LABELLED = re.compile(r"[^\W\d][^:]{0,40}:(?: |$)")


class _Gutter(NamedTuple):
    """White space that runs down through some rows."""

    left: float
    right: float
    first: int
    end: int


def in_reading_order(pieces: list[Line], ruling: DrawnLines, *, is_exact: bool) -> list[Line]:
    return _ordered(rows_of(pieces, ruling, is_exact=is_exact), ruling, 0)


def _ordered(rows: list[Row], ruling: DrawnLines, depth: int) -> list[Line]:
    gutters = sorted(_gutters(rows), key=lambda gutter: gutter.first - gutter.end) if depth < _MAX_DEPTH else []
    lines: list[Line] = []
    chosen: list[tuple[_Gutter, list[Row], list[Row]]] = []
    for gutter in gutters:
        if gutter.end - gutter.first > 1 and all(
            gutter.end <= other.first or other.end <= gutter.first for other, *_ in chosen
        ):
            band = rows[gutter.first : gutter.end]
            left = [[line for line in row if line.left < gutter.left] for row in band]
            right = [row[len(before) :] for row, before in zip(band, left, strict=True)]
            if _are_read_apart(left, right, gutter, ruling):
                chosen.append((gutter, left, right))
    done = 0
    for gutter, *sides in sorted(chosen, key=lambda found: found[0].first):
        lines += with_tables(rows[done : gutter.first], ruling)
        for side in sides:
            lines += _ordered(by_baseline([line for row in side for line in row]), ruling, depth + 1)
        done = gutter.end
    return lines + with_tables(rows[done:], ruling)


def _gutters(rows: list[Row]) -> Iterator[_Gutter]:
    reaching: list[_Gutter] = []
    for at, row in enumerate(rows):
        pairs = list(itertools.pairwise(row))
        if at and not pairs:  # columns need not share their baselines
            above, line = rows[at - 1], row[0]
            is_level = line.bottom - above[0].bottom < line.size or (_is_wide(line) and _is_wide(above[0]))
            pairs = [(above[-1], line), (line, above[0])] if is_level else []
        for before, after in pairs:
            if after.left - before.right > GUTTER * after.size:
                reaching = [gutter for gutter in reaching if gutter.end > at]
                if not any(before.right <= gutter.left and gutter.right <= after.left for gutter in reaching):
                    reaching.append(_grown(rows, _Gutter(before.right, after.left, at, at + 1), after.size))
                    yield reaching[-1]


def _grown(rows: list[Row], gutter: _Gutter, size: float) -> _Gutter:
    left, right, first, end = gutter
    while end < len(rows) and _are_near(rows[end - 1], rows[end]) and (free := _free(rows[end], left, right, size)):
        left, right = free
        end += 1
    while first and _are_near(rows[first - 1], rows[first]) and (free := _free(rows[first - 1], left, right, size)):
        left, right = free
        first -= 1
    return _Gutter(left, right, first, end)


def _are_near(above: Row, below: Row) -> bool:
    return below[0].bottom - above[0].bottom < _APART * below[0].size


def _free(row: Row, left: float, right: float, size: float) -> tuple[float, float] | None:
    """The wider part of a gutter that each of the row's lines leaves."""
    for line in row:
        if line.left >= right:
            break
        if line.right > left:
            if line.left - left > right - line.right:
                right = line.left
            else:
                left = line.right
    return (left, right) if right - left > GUTTER * size else None


def _are_read_apart(left: list[Row], right: list[Row], gutter: _Gutter, ruling: DrawnLines) -> bool:
    """Whether the sides of a gutter are columns of prose or blocks of a form, and not the cells of one table."""
    before, after = [row for row in left if row], [row for row in right if row]
    if len(before) < 2 or not after:
        return False
    ends, starts = [row[-1] for row in before], [row[0] for row in after]
    top, bottom = max(ends[0].bottom, starts[0].bottom), min(ends[-1].bottom, starts[-1].bottom)
    if top > bottom + 2 * starts[0].size or _most([line.text[-1] == ":" for line in ends]):
        return False
    if _most([bool(_LABELLED.match(line.text)) for line in starts]) and len(starts) > 1:
        return True
    if ruling.rules_across((gutter.left + gutter.right) / 2, top, bottom):
        return False
    if _is_prose(ends) and (_is_prose(starts) or (len(starts) < 3 < len(ends) and _is_wide(starts[0]))):
        return True
    in_step = sum(
        abs(a[-1].bottom - b[0].bottom) < 0.1 * b[0].size for a, b in zip(left, right, strict=True) if a and b
    )
    has_own_pairs = _most([len(row) > 1 for row in after])
    is_boxed = _most([any(gutter.left < x < line.left + 1 for x in ruling.walls_beside(line)) for line in starts])
    if has_own_pairs and is_boxed and ruling.rules_across(starts[0].left, top, bottom):
        return in_step < len(after) - 1 or _most([len(row) > 1 for row in before])
    return (
        len(after) > 1
        and has_own_pairs
        and in_step < min(len(before), len(after)) / 2
        and not _are_centred(ends, starts)
    )


def _are_centred(ends: list[Line], starts: list[Line]) -> bool:
    """As a table's cells are beside a cell of two lines: each midway between two of them."""
    middles = [(above.bottom + below.bottom) / 2 for above, below in itertools.pairwise(ends)]
    places = middles + [line.bottom for line in ends]
    return _most([any(abs(line.bottom - place) < 0.1 * line.size for place in places) for line in starts])


def _is_prose(lines: list[Line]) -> bool:
    wrapped = [
        _is_wide(above) and (runs_on(below) or above.text[-1] in ",-") for above, below in itertools.pairwise(lines)
    ]
    return sum(wrapped) >= max(len(lines) / 5, 1) and sum(map(_is_wide, lines)) >= len(lines) / 2


def _is_wide(line: Line) -> bool:
    return line.right - line.left > NARROWEST_COLUMN * line.size


def _most(answers: list[bool]) -> bool:
    return sum(answers) > len(answers) / 2
