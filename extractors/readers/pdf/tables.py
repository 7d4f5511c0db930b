"""Rows whose gaps line up, as tables: each cell whole, and in the column of its heading."""

import re
from bisect import bisect_left, insort
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise

from extractors.readers.pdf.lines import Line
from extractors.readers.pdf.rows import DrawnLines, Row, runs_on, whole

# These are by the size of the type.
_NEXT_ROW = 3.6
_NEXT_LINE = 1.45
_ALIGNED = 0.2
_MAX_COLUMNS = 60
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


_TableRow = dict[int, _Cell]  # by their first columns


def with_tables(rows: list[Row], ruling: DrawnLines) -> list[Line]:
    """A line for each row. Those of a table have their cells."""
    lines: list[Line] = []
    at = 0
    while at < len(rows):
        if len(rows[at]) == 1:
            lines.append(rows[at][0])
            at += 1
            continue
        band = rows[at : _end_of_table(rows, at, ruling)]
        lines += _table(band, ruling) if _is_table(band) else map(whole, band)
        at += len(band)
    return lines


def _end_of_table(rows: list[Row], start: int, ruling: DrawnLines) -> int:
    full = rows[start]  # the last row with several cells
    end = start + 1
    for at in range(start + 1, len(rows)):
        row, line = rows[at], rows[at][0]
        drop = (line.bottom - rows[at - 1][0].bottom) / line.size
        is_walled = len(ruling.walls_beside(line)) > 2
        if drop > _NEXT_ROW or (
            len(row) > 1 and drop > _NEXT_LINE and _crossings(row, full) and at - start > 1 and not is_walled
        ):
            break
        if len(row) > 1:
            full = row
            end = at + 1
        elif is_walled or (
            drop < _NEXT_LINE
            and end == at
            and not _crossings(row, full)
            and (runs_on(line) or line.left > full[0].right)
        ):
            end = at + 1
        elif _crossings(row, full) or at > end:
            break
    return end


def _crossings(row: Row, other: Row) -> int:
    """How many of the other row's gaps this one's lines lie across."""
    return sum(
        line.left < before.right and after.left < line.right for before, after in pairwise(other) for line in row
    )


def _is_table(band: list[Row]) -> bool:
    """Sentences have gaps too, where they are stretched to the margin or have a blank filled in."""
    full = [row for row in band if len(row) > 1]
    if len(full) < 2:
        return len(band) > 1 and len(full[0]) == 2 and full[0][0].text.endswith(":")
    if all(runs_on(row[-1]) and row[-1].text.endswith(".") and " " in row[0].text for row in full):
        return False
    if sum(runs_on(row[0]) or runs_on(row[-1]) for row in full) < len(full) / 2:
        return not all(_crossings(above, below) and _crossings(below, above) for above, below in pairwise(full))
    return any(
        abs(one.left - other.left) < _ALIGNED * one.size
        for above, below in pairwise(full)
        for one in above[1:]
        for other in below[1:]
    )


def _table(band: list[Row], ruling: DrawnLines) -> Iterator[Line]:
    cells = [_cells(row, ruling) for row in band if not all(_TYPED_RULE.fullmatch(line.text) for line in row)]
    width = _give_columns(cells)
    if not 1 < width <= _MAX_COLUMNS:
        yield from map(whole, band)
        return
    rows: list[_TableRow] = []
    for row in cells:
        if not (rows and _continues(rows[-1], row, ruling)):
            rows.append({})
        for cell in row:
            if (held := rows[-1].setdefault(cell.first, cell)) is not cell:
                held.lines += cell.lines
    _spread_tall_cells(rows, ruling)
    _join_headings(rows)
    if width == 2 and all(0 in own and own[0].lines[-1].text.endswith(":") for own in rows):  # labels need no table
        for own in rows:
            yield whole([line for column in sorted(own) for line in own[column].lines])._replace(stands_alone=True)
        return
    for at, own in enumerate(rows):
        texts = {column: whole(own[column].lines) for column in sorted(own)}
        words = tuple(texts[column].text if column in texts else "" for column in range(width))
        yield whole(list(texts.values()))._replace(cells=words, opens_table=not at)


def _cells(row: Row, ruling: DrawnLines) -> list[_Cell]:
    walls = ruling.walls_beside(row[0])
    cells = []
    for at, line in enumerate(row):
        after = bisect_left(walls, line.right - 1)
        if 0 < after < len(walls):
            left, right = walls[after - 1], walls[after]
            is_alone = (not at or row[at - 1].right < left + 1) and (line is row[-1] or right < row[at + 1].left + 1)
            if is_alone and left < line.left + 1 and (len(row) > 1 or len(walls) > 2):
                cells.append(_Cell([line], left + 1, right - 1, is_walled=True))
                continue
        cells.append(_Cell([line], line.left, line.right, is_walled=False))
    return cells


def _give_columns(rows: list[list[_Cell]]) -> int:
    """The rows with the most cells set the columns. A cell that lies over several spans them."""
    columns: list[list[float]] = []
    for row in sorted(rows, key=len, reverse=True):
        is_full = len(row) == len(columns)
        for at, cell in enumerate(row):
            met = [column for column in columns if column[0] < cell.right and cell.left < column[1]]
            if not met and is_full:  # a heading on the left of its figures on the right
                met = [columns[at]]
            if not met:
                insort(columns, [cell.left, cell.right])
                is_full = False
            elif len(met) == 1:
                met[0][:] = min(met[0][0], cell.left), max(met[0][1], cell.right)
        if len(columns) > _MAX_COLUMNS:
            return len(columns)
    for row in rows:
        for cell in row:
            spanned = [at for at, (left, right) in enumerate(columns) if left <= cell.right and cell.left <= right]
            cell.first, cell.last = spanned[0], spanned[-1]
    return len(columns)


def _continues(above: _TableRow, row: list[_Cell], ruling: DrawnLines) -> bool:
    """Whether these are further lines of the cells above."""
    lowest = max(cell.lines[-1].bottom for cell in above.values())
    stacked = [(above[cell.first].lines[-1], cell.lines[0]) for cell in row if cell.first in above]
    if any(ruling.rules_across(cell.left + 0.5, lowest, _top(cell)) for cell in row):
        return False
    if any(_FIGURE.fullmatch(upper.text) and _FIGURE.fullmatch(lower.text) for upper, lower in stacked):
        return False
    line = row[0].lines[0]
    drop = (line.bottom - lowest) / line.size
    if not stacked and drop < 0.8:  # centred beside a cell of several lines
        return True
    if drop > _NEXT_LINE * 1.2:
        return False
    is_partial = len(row) < len(above)
    if (
        all(cell.is_walled for cell in row)
        and is_partial
        and not any(_FIGURE.fullmatch(cell.lines[0].text) for cell in row)
    ):
        return True
    if drop > _NEXT_LINE or len(stacked) < len(row):
        return False
    if all(runs_on(lower) and not _FIGURE.fullmatch(upper.text) for upper, lower in stacked):
        return is_partial or not any(runs_on(cell.lines[0]) for cell in above.values())
    return row[0].first > 0 and len(row) == 1 and not _FIGURE.fullmatch(line.text)


def _top(cell: _Cell) -> float:
    return cell.lines[0].bottom - cell.lines[0].size / 2


def _spread_tall_cells(rows: list[_TableRow], ruling: DrawnLines) -> None:
    """A walled cell stands in each row that no rule parts it from, where a rule does part the rows."""
    for one, other in [*pairwise(rows), *pairwise(reversed(rows))]:
        tall = [cell for column, cell in one.items() if cell.is_walled and column not in other]
        if tall:
            top, bottom = sorted(_top(next(reversed(row.values()))) for row in (one, other))
            if any(ruling.rules_across(cell.left + 0.5, top, bottom) for cell in other.values()):
                for cell in tall:
                    is_free = not any(held.first <= cell.first <= held.last for held in other.values())
                    if is_free and not ruling.rules_across(cell.left + 0.5, top, bottom):
                        other[cell.first] = cell


def _join_headings(rows: list[_TableRow]) -> None:
    """A heading over several columns goes before the heading of each."""
    if len(rows) < 3 or all(cell.first == cell.last for cell in rows[0].values()):
        return
    upper, lower = rows[:2]
    if any(
        _FIGURE.fullmatch(line.text) and len(line.text) != 4
        for row in rows[:2]
        for cell in row.values()
        for line in cell.lines
    ):
        return
    if not all(cell.first in lower and cell.last in lower for cell in upper.values() if cell.first < cell.last):
        return
    for cell in upper.values():
        for column in range(cell.first, cell.last + 1):
            below = lower[column].lines if column in lower and lower[column] is not cell else []
            lower[column] = _Cell(cell.lines + below, cell.left, cell.right, cell.is_walled)
    del rows[0]
