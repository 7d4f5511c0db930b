"""Values and tables for a terminal."""

import shutil
import sys
from collections.abc import Sequence
from typing import Any

from ontology_packs.errors import shorten
from ontovault.printable import harmless

_MAX_CELL = 120
_PIPE_WIDTH = 400
_MANY_ROWS = 100
_DECIMALS = 4
_GROUPED_FROM = 10_000  # a smaller number may be a year, which takes no comma
_GAP = "  "  # between columns


def cell(value: Any) -> str:
    """A value as the terminal shows it."""
    if isinstance(value, list):
        items = [cell(item) for item in value]
        separator = "; " if any("," in item for item in items) else ", "
        return separator.join(items)
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, int | float):
        rounded = round(value, _DECIMALS) or value  # a tiny number is not shown as 0
        return f"{rounded:,}" if abs(value) >= _GROUPED_FROM else str(rounded)
    return "–" if value is None else str(value)


def _on_one_line(value: Any) -> str:
    return harmless(shorten(" ".join(cell(value).split()), _MAX_CELL))


def show_table(headers: Sequence[str], rows: Sequence[Sequence[Any]]) -> None:
    is_number = [any(type(row[at]) in (int, float) for row in rows) for at in range(len(headers))]
    texts = [[_on_one_line(value) for value in row] for row in (headers, *rows)]
    if len(rows) > _MANY_ROWS and (lines := _unwrapped(texts, is_number)):
        return print("\n".join(lines))

    from rich import box
    from rich.console import Console
    from rich.table import Table
    from rich.text import Text

    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)
    for header, to_right in zip(texts[0], is_number, strict=True):
        table.add_column(Text(header), justify="right" if to_right else "left", overflow="fold")
    for row in texts[1:]:
        table.add_row(*map(Text, row))
    return Console(width=None if sys.stdout.isatty() else _PIPE_WIDTH).print(table)


def _unwrapped(texts: list[list[str]], is_number: list[bool]) -> list[str] | None:
    """The lines that Rich would draw, which takes it seconds for a long table. None if a cell has to wrap."""
    from rich.cells import cell_len

    widths = [max(map(cell_len, column)) for column in zip(*texts, strict=True)]
    total = sum(widths) + len(_GAP) * (len(widths) - 1)
    if total > (shutil.get_terminal_size().columns if sys.stdout.isatty() else _PIPE_WIDTH):
        return None

    def padded(text: str, width: int, to_right: bool) -> str:
        space = " " * (width - cell_len(text))
        return space + text if to_right else text + space

    header, *lines = (_GAP.join(map(padded, row, widths, is_number)) for row in texts)
    return [header, "─" * total, *lines]
