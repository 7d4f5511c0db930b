"""Rows whose gaps line up, as tables: each cell whole, and in the column of its heading."""

import re
from bisect import bisect_left, insort
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise

from extractors.readers.pdf.lines import Line
from extractors.readers.pdf.rows import DrawnLines, Row, runs_on, whole

# Distances, as multiples of the size of the type.
_NEXT_ROW = 3.6  # the most between the baselines of two rows
_NEXT_LINE = 1.45  # the same within a cell
_NEXT_WALLED_LINE = 1.2 * _NEXT_LINE
_HALF_LINE = 0.8
_ALIGNED = 0.2

_MAX_COLUMNS = 60
_INSET = 0.5  # points from a cell's left edge, where a rule over it is looked for
_YEAR_DIGITS = 4
_TYPED_RULE = re.compile(r"[-= ]{3,}")
_FIGURE = re.compile(r"[^\w\s]{0,2} ?\d[\d\W]*")


@dataclass(slots=True)
class _Cell:
    lines: list[Line]
    left: float  # of its walls, if it has them
    right: float
    is_walled: bool
    first: int = 0  # column
    last: int = 0


@dataclass(order=True, slots=True)
class _Column:
    left: float
    right: float


_TableRow = dict[int, _Cell]  # by their first columns


def with_tables(rows: list[Row], drawn: DrawnLines) -> list[Line]:
    """A line for each row. Those of a table have their cells."""
    lines: list[Line] = []
    at = 0
    while at < len(rows):
        if len(rows[at]) == 1:
            lines.append(rows[at][0])
            at += 1
            continue
        band = rows[at : _end_of_table(rows, at, drawn)]
        lines += _table_lines(band, drawn) if _is_table(band) else map(whole, band)
        at += len(band)
    return lines


def _end_of_table(rows: list[Row], start: int, drawn: DrawnLines) -> int:
    """The index after the last row that may be of one table with the row at `start`."""
    full = rows[start]  # the last row with several cells
    end = start + 1
    for at in range(start + 1, len(rows)):
        row = rows[at]
        line = row[0]
        drop = (line.bottom - rows[at - 1][0].bottom) / line.size
        if drop > _NEXT_ROW:
            break
        is_walled = len(drawn.walls_beside(line)) > 2
        crosses = _crosses_a_gap(row, full)
        if len(row) > 1:
            if drop > _NEXT_LINE and crosses and at - start > 1 and not is_walled:
                break
            full = row
            end = at + 1
            continue
        is_next_line = drop < _NEXT_LINE and end == at and not crosses
        if is_walled or (is_next_line and (runs_on(line) or line.left > full[0].right)):
            end = at + 1
        elif crosses or at > end:
            break
    return end


def _crosses_a_gap(row: Row, other: Row) -> bool:
    """Whether a line of this row lies across a gap of the other."""
    return any(
        line.left < before.right and after.left < line.right for before, after in pairwise(other) for line in row
    )


def _is_table(band: list[Row]) -> bool:
    """Whether rows with gaps are a table. Sentences have gaps too, where they are justified or have a filled blank."""
    full = [row for row in band if len(row) > 1]
    if len(full) < 2:
        return len(band) > 1 and len(full[0]) == 2 and full[0][0].text.endswith(":")
    if all(runs_on(row[-1]) and row[-1].text.endswith(".") and " " in row[0].text for row in full):
        return False
    if sum(runs_on(row[0]) or runs_on(row[-1]) for row in full) < len(full) / 2:
        return not all(_crosses_a_gap(above, below) and _crosses_a_gap(below, above) for above, below in pairwise(full))
    return any(
        abs(one.left - other.left) < _ALIGNED * one.size
        for above, below in pairwise(full)
        for one in above[1:]
        for other in below[1:]
    )


def _table_lines(band: list[Row], drawn: DrawnLines) -> Iterator[Line]:
    """A line with its cells for each row of a table. Labels beside their values give plain lines."""
    cells = [_cells(row, drawn) for row in band if not _is_typed_rule(row)]
    width = _assign_columns(cells)
    if not 1 < width <= _MAX_COLUMNS:
        yield from map(whole, band)
        return
    rows = _table_rows(cells, drawn)
    _spread_tall_cells(rows, drawn)
    _join_headings(rows)
    if width == 2 and all(map(_starts_with_label, rows)):
        for row in rows:
            lines = [line for column in sorted(row) for line in row[column].lines]
            yield whole(lines)._replace(stands_alone=True)
        return
    for at, row in enumerate(rows):
        by_column = {column: whole(row[column].lines) for column in sorted(row)}
        texts = tuple(by_column[column].text if column in by_column else "" for column in range(width))
        yield whole(list(by_column.values()))._replace(cells=texts, opens_table=at == 0)


def _is_typed_rule(row: Row) -> bool:
    return all(_TYPED_RULE.fullmatch(line.text) for line in row)


def _starts_with_label(row: _TableRow) -> bool:
    return 0 in row and row[0].lines[-1].text.endswith(":")


def _is_figure(line: Line) -> bool:
    return _FIGURE.fullmatch(line.text) is not None


def _cells(row: Row, drawn: DrawnLines) -> list[_Cell]:
    """A cell for each line of a row. It reaches to the walls around the line, if no other line stands between them."""
    walls = drawn.walls_beside(row[0])
    may_be_walled = len(row) > 1 or len(walls) > 2  # unlike a frame around a paragraph
    cells = []
    for at, line in enumerate(row):
        after = bisect_left(walls, line.right - 1)
        if may_be_walled and 0 < after < len(walls):
            left = walls[after - 1]
            right = walls[after]
            is_first_inside = at == 0 or row[at - 1].right < left + 1
            is_last_inside = line is row[-1] or right < row[at + 1].left + 1
            if is_first_inside and is_last_inside and left < line.left + 1:
                cells.append(_Cell([line], left + 1, right - 1, is_walled=True))
                continue
        cells.append(_Cell([line], line.left, line.right, is_walled=False))
    return cells


def _assign_columns(rows: list[list[_Cell]]) -> int:
    """Sets each cell's first and last column, unless there are too many, and returns the number of columns."""
    columns = _columns(rows)
    if len(columns) > _MAX_COLUMNS:
        return len(columns)
    for row in rows:
        for cell in row:
            spanned = [
                at for at, column in enumerate(columns) if column.left <= cell.right and cell.left <= column.right
            ]
            cell.first = spanned[0]
            cell.last = spanned[-1]
    return len(columns)


def _columns(rows: list[list[_Cell]]) -> list[_Column]:
    """The columns from left to right. The rows with the most cells set them, and a cell over several widens none."""
    columns: list[_Column] = []
    for row in sorted(rows, key=len, reverse=True):
        is_full = len(row) == len(columns)
        for at, cell in enumerate(row):
            met = [column for column in columns if column.left < cell.right and cell.left < column.right]
            if not met and is_full:  # a heading on the left of its figures on the right
                met = [columns[at]]
            if not met:
                insort(columns, _Column(cell.left, cell.right))
                is_full = False
            elif len(met) == 1:
                met[0].left = min(met[0].left, cell.left)
                met[0].right = max(met[0].right, cell.right)
        if len(columns) > _MAX_COLUMNS:
            break
    return columns


def _table_rows(printed_rows: list[list[_Cell]], drawn: DrawnLines) -> list[_TableRow]:
    """The table's own rows, in which a cell may have several printed lines."""
    rows: list[_TableRow] = []
    for printed in printed_rows:
        if not (rows and _continues(rows[-1], printed, drawn)):
            rows.append({})
        row = rows[-1]
        for cell in printed:
            if cell.first in row:
                row[cell.first].lines += cell.lines
            else:
                row[cell.first] = cell
    return rows


def _continues(above: _TableRow, row: list[_Cell], drawn: DrawnLines) -> bool:
    """Whether a printed row holds further lines of the cells above it."""
    lowest = max(cell.lines[-1].bottom for cell in above.values())
    stacked = [(above[cell.first].lines[-1], cell.lines[0]) for cell in row if cell.first in above]
    if any(_is_ruled(cell, lowest, _top(cell), drawn) for cell in row):
        return False
    if any(_is_figure(upper) and _is_figure(lower) for upper, lower in stacked):
        return False
    line = row[0].lines[0]
    drop = (line.bottom - lowest) / line.size
    if not stacked and drop < _HALF_LINE:  # centred beside a cell of several lines
        return True
    if drop > _NEXT_WALLED_LINE:
        return False
    is_partial = len(row) < len(above)
    if is_partial and all(cell.is_walled and not _is_figure(cell.lines[0]) for cell in row):
        return True
    if drop > _NEXT_LINE or len(stacked) < len(row):
        return False
    if all(runs_on(lower) and not _is_figure(upper) for upper, lower in stacked):
        return is_partial or not any(runs_on(cell.lines[0]) for cell in above.values())
    return row[0].first > 0 and len(row) == 1 and not _is_figure(line)


def _top(cell: _Cell) -> float:
    return cell.lines[0].bottom - cell.lines[0].size / 2


def _is_ruled(cell: _Cell, top: float, bottom: float, drawn: DrawnLines) -> bool:
    """Whether a rule crosses the cell's column between these heights."""
    return bool(drawn.rules_across(cell.left + _INSET, top, bottom))


def _spread_tall_cells(rows: list[_TableRow], drawn: DrawnLines) -> None:
    """Repeats a walled cell in the next row, up or down, if the rule between the rows stops short of the cell."""
    for row, neighbour in [*pairwise(rows), *pairwise(reversed(rows))]:
        tall = [cell for column, cell in row.items() if cell.is_walled and column not in neighbour]
        if not tall:
            continue
        last_cells = [list(row.values())[-1], list(neighbour.values())[-1]]
        top, bottom = sorted(map(_top, last_cells))
        if not any(_is_ruled(cell, top, bottom, drawn) for cell in neighbour.values()):
            continue
        for cell in tall:
            is_free = not any(other.first <= cell.first <= other.last for other in neighbour.values())
            if is_free and not _is_ruled(cell, top, bottom, drawn):
                neighbour[cell.first] = cell


def _join_headings(rows: list[_TableRow]) -> None:
    """Makes one row of two rows of headings: a heading over several columns goes before the heading of each."""
    if len(rows) < 3 or all(cell.first == cell.last for cell in rows[0].values()):
        return
    upper, lower = rows[:2]
    lines = [line for cell in [*upper.values(), *lower.values()] for line in cell.lines]
    if any(_is_figure(line) and len(line.text) != _YEAR_DIGITS for line in lines):
        return
    if not all(cell.first in lower and cell.last in lower for cell in upper.values() if cell.first < cell.last):
        return
    for cell in upper.values():
        for column in range(cell.first, cell.last + 1):
            below = lower[column].lines if column in lower and lower[column] is not cell else []
            lower[column] = _Cell(cell.lines + below, cell.left, cell.right, cell.is_walled)
    del rows[0]
