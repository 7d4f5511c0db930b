"""A plain table, and its CSV."""

import csv
import io
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import Any

from ontology_packs.fields import Field
from ontovault.printable import harmless

FORMULA_SIGNS = ("=", "+", "-", "@")


@dataclass(frozen=True)
class Typed:
    """A cell whose field says how a workbook shows it: as a percentage, money, a length of time or a date."""

    value: Any
    field: Field
    doubtful: bool = False  # tinted in a workbook


@dataclass(frozen=True)
class ExportTable:
    """A table to write. A cell is text, a number, a boolean, a list, None or `Typed`."""

    columns: Sequence[str]
    rows: Sequence[Sequence[Any]]
    name: str = "Results"
    hidden: Collection[str] = ()  # columns that a workbook does not show


def as_text(value: Any) -> str:
    if isinstance(value, Typed):
        value = value.value
    if isinstance(value, list):
        value = "; ".join(map(str, value))
    if isinstance(value, bool):
        return str(value).lower()
    return "" if value is None else harmless(str(value))


def to_csv(table: ExportTable) -> bytes:
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    for row in [table.columns, *table.rows]:
        writer.writerow(map(_csv_cell, row))
    return text.getvalue().encode()


def _csv_cell(cell: Any) -> str:
    """A cell's text, after an apostrophe if a spreadsheet would run it as a formula."""
    value = cell.value if isinstance(cell, Typed) else cell
    text = as_text(value)
    would_run = not isinstance(value, int | float) and text.lstrip().startswith(FORMULA_SIGNS)
    return f"'{text}" if would_run else text
