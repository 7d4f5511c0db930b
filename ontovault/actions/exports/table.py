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
    """A cell is text, a number, a boolean, a list, None or `Typed`."""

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
    csv.writer(text, lineterminator="\n").writerows(map(_csv_cell, row) for row in [table.columns, *table.rows])
    return text.getvalue().encode()


def _csv_cell(cell: Any) -> str:
    text, value = as_text(cell), cell.value if isinstance(cell, Typed) else cell
    would_run = not isinstance(value, int | float) and text.lstrip().startswith(FORMULA_SIGNS)
    return f"'{text}" if would_run else text
