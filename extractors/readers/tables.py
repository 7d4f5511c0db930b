"""A table with merged cells, laid out so that each cell stands in its row and under its headings."""

from collections.abc import Iterator
from typing import NamedTuple

from extractors.readers.composing import Paragraph, table_text

MAX_SPAN = 63  # columns, as in Word


class TableCell(NamedTuple):
    text: str
    columns: int = 1
    rows: int = 1
    continues: bool = False  # the cell above it, which is how Word spans rows


class _Slot(NamedTuple):
    """One place in the grid, with the text of the cell that covers it."""

    text: str
    is_from_left: bool = False
    rows_below: int = 0


def table_paragraphs(rows: list[list[TableCell]], marked_headers: int) -> Iterator[Paragraph]:
    """`marked_headers` counts the rows at the top that the file itself calls headings."""
    grid = [row for row in _grid(rows) if any(slot.text for slot in row)]
    while len(grid) > 1 and len(grid[0]) > 1 and all(slot.is_from_left for slot in grid[0][1:]):  # a caption
        yield Paragraph(grid.pop(0)[0].text)
        marked_headers = max(0, marked_headers - 1)
    if not grid:
        return
    headers = 2 if _has_two_tiers(grid) else min(marked_headers, len(grid) - 1)
    lines = [["" if slot.is_from_left else slot.text for slot in row] for row in grid[headers:]]
    if headers:
        lines.insert(0, [_heading(grid[:headers], column) for column in range(max(map(len, grid)))])
    yield Paragraph(table_text(lines, bool(headers)))


def _grid(rows: list[list[TableCell]]) -> Iterator[list[_Slot]]:
    above: list[_Slot] = []
    for cells in rows:
        row: list[_Slot] = []
        for cell in cells:
            _carry_down(above, row)
            text = cell.text
            if cell.continues and len(row) < len(above):
                text = text or above[len(row)].text
            row += [_Slot(text, column > 0, cell.rows - 1) for column in range(max(1, min(cell.columns, MAX_SPAN)))]
        _carry_down(above, row)
        yield row
        above = row


def _carry_down(above: list[_Slot], row: list[_Slot]) -> None:
    while len(row) < len(above) and (slot := above[len(row)]).rows_below > 0:
        row.append(slot._replace(rows_below=slot.rows_below - 1))


def _has_two_tiers(grid: list[list[_Slot]]) -> bool:
    """Whether a heading spans columns that the next row names one by one."""
    if len(grid) < 3 or not any(slot.is_from_left for slot in grid[0]):
        return False
    corner, below = grid[0][0], grid[1][0]
    has_figures = any(letter.isdigit() for slot in grid[1] for letter in slot.text)
    return below.text in ("", corner.text) or (not has_figures and grid[0][1].is_from_left)


def _heading(tiers: list[list[_Slot]], column: int) -> str:
    return " ".join(dict.fromkeys(tier[column].text for tier in tiers if column < len(tier))).strip()
