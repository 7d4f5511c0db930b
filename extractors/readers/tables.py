"""A table with merged cells, laid out so that each cell stands in its row and under its headings."""

from collections.abc import Iterator
from typing import NamedTuple

from extractors.readers.composing import Paragraph, table_text

MAX_SPAN = 63  # columns, as in Word


class TableCell(NamedTuple):
    text: str
    columns: int = 1
    rows: int = 1
    continues: bool = False  # it is more of the cell above it, which is how Word spans rows


class _Slot(NamedTuple):
    """One place in the grid, with the text of the cell that covers it."""

    text: str
    is_from_left: bool = False  # its cell starts in an earlier column
    rows_below: int = 0  # that its cell covers too


def table_paragraphs(rows: list[list[TableCell]], marked_headers: int) -> Iterator[Paragraph]:
    """A table's captions, and then the table in Markdown.

    `marked_headers` counts the rows at the top that the file itself calls headings.
    """
    grid = [row for row in _grid(rows) if any(slot.text for slot in row)]
    while len(grid) > 1 and _is_caption(grid[0]):
        caption = grid.pop(0)
        yield Paragraph(caption[0].text)
        marked_headers = max(0, marked_headers - 1)
    if not grid:
        return
    headers = 2 if _has_two_tiers(grid) else min(marked_headers, len(grid) - 1)
    lines = [["" if slot.is_from_left else slot.text for slot in row] for row in grid[headers:]]
    if headers:
        width = max(map(len, grid))
        lines.insert(0, [_heading(grid[:headers], column) for column in range(width)])
    yield Paragraph(table_text(lines, bool(headers)))


def _is_caption(row: list[_Slot]) -> bool:
    """Whether the row is one cell over several columns."""
    return len(row) > 1 and all(slot.is_from_left for slot in row[1:])


def _grid(rows: list[list[TableCell]]) -> Iterator[list[_Slot]]:
    """Each row with a slot for every column, so that a merged cell is in all the slots that it covers."""
    above: list[_Slot] = []
    for cells in rows:
        row: list[_Slot] = []
        for cell in cells:
            _carry_down(above, row)
            text = cell.text
            if cell.continues and len(row) < len(above):
                text = text or above[len(row)].text
            span = max(1, min(cell.columns, MAX_SPAN))
            row += [_Slot(text, is_from_left=column > 0, rows_below=cell.rows - 1) for column in range(span)]
        _carry_down(above, row)
        yield row
        above = row


def _carry_down(above: list[_Slot], row: list[_Slot]) -> None:
    """Adds to a growing row the next slots, for as long as cells from above reach into them."""
    while len(row) < len(above) and above[len(row)].rows_below > 0:
        slot = above[len(row)]
        row.append(slot._replace(rows_below=slot.rows_below - 1))


def _has_two_tiers(grid: list[list[_Slot]]) -> bool:
    """Whether a heading spans columns that the next row names one by one."""
    if len(grid) < 3 or not any(slot.is_from_left for slot in grid[0]):
        return False
    upper, lower = grid[:2]
    shares_corner = lower[0].text in ("", upper[0].text)
    has_figures = any(letter.isdigit() for slot in lower for letter in slot.text)
    return shares_corner or (not has_figures and upper[1].is_from_left)


def _heading(tiers: list[list[_Slot]], column: int) -> str:
    """A column's headings from the top down, each once."""
    texts = [tier[column].text for tier in tiers if column < len(tier)]
    return " ".join(dict.fromkeys(texts)).strip()
