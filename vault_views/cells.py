"""A table's values, written out for a program, a spreadsheet or a note."""

import math
from collections.abc import Mapping
from datetime import datetime
from typing import Any, Literal

from ontology_packs.expressions.durations import Duration
from ontology_packs.expressions.javascript import characters, number_text
from ontology_packs.expressions.limits import MAX_DEPTH, Failure, spend
from ontology_packs.expressions.links import Link
from ontology_packs.names import note_name
from vault_views.files import File, Vault
from vault_views.result import Dropped, DroppedRow, RowGroup, Summary, ViewTable
from vault_views.sizes import CELL_BYTES
from vault_views.table import ComputedView, FileName

Style = Literal["json", "plain", "markdown"]

_NAMED_ROWS = 20  # of those that were dropped
_MAX_CELL_DEPTH = MAX_DEPTH // 3
_EXACT_INTEGERS = 2**53  # up to which a float holds every whole number


def written(table: ComputedView, vault: Vault, style: Style, limit: int | None) -> ViewTable:
    """The table with its first `limit` rows, and each value spelt in the style."""
    writer = _Writer(table, vault, style)

    def cell(value: Any) -> Any:
        try:
            return writer.cell(value, 0)
        except (ArithmeticError, ValueError):
            return cell(Failure("a number or a date is out of range"))

    def summaries(found: list[tuple[str, str, Any]]) -> list[Summary]:
        return [Summary(column=column, name=name, value=cell(value)) for column, name, value in found]

    dropped = [DroppedRow(row=well_formed(row), error=well_formed(error)) for row, error in table.dropped[:_NAMED_ROWS]]
    return ViewTable(
        kind=table.kind,
        name=table.name,
        columns=table.columns,
        rows=[list(map(cell, row)) for row in table.rows[:limit]],
        total_rows=len(table.rows),
        truncated=limit is not None and len(table.rows) > limit,
        grouped_by=table.grouped_by,
        groups=[RowGroup(key=cell(key), count=size, summaries=summaries(own)) for key, size, own in table.groups],
        summaries=summaries(table.summaries),
        dropped=Dropped(count=len(table.dropped), rows=dropped),
        notes=list(map(well_formed, table.notes)),
    )


def well_formed(text: str) -> str:
    """The text without half characters, which arise where a slice cuts an emoji in two."""
    return characters(text, "replace")


class _Writer:
    def __init__(self, table: ComputedView, vault: Vault, style: Style) -> None:
        self._table = table
        self._vault = vault
        self._style = style

    def cell(self, value: Any, depth: int) -> Any:
        """A value of either language as plain JSON."""
        spend(len(value) if isinstance(value, str) else CELL_BYTES)
        if value is None or isinstance(value, bool):
            return value
        if isinstance(value, str):
            return well_formed(str(value))
        if isinstance(value, FileName):
            return self._link(Link(value.path, None, value.text)) if self._style == "markdown" else value.text
        if isinstance(value, int | float):
            return self._number(value)
        if isinstance(value, File):
            return well_formed(self._link(Link(value.path)))
        if isinstance(value, Link):
            return well_formed(self._link(value))
        if isinstance(value, Failure):
            return {"error": well_formed(str(value))}
        if depth > _MAX_CELL_DEPTH:
            return {"error": "a value is nested too deeply"}
        if isinstance(value, list):
            return [self.cell(item, depth + 1) for item in value]
        if isinstance(value, Mapping):
            return {well_formed(key): self.cell(item, depth + 1) for key, item in value.items()}
        if self._style == "plain" and isinstance(value, datetime):
            return value.replace(tzinfo=None).isoformat(" ", "seconds").removesuffix(" 00:00:00")
        if self._style == "json" and isinstance(value, datetime | Duration):
            return well_formed(self._table.datum(value))
        return well_formed(self._table.text(value))

    def _number(self, number: float) -> float | str | None:
        if not math.isfinite(number):  # JSON has no such number
            return None if self._style == "json" else number_text(number)
        return int(number) if number == int(number) and abs(number) < _EXACT_INTEGERS else number

    def _link(self, link: Link) -> str:
        path = link.path
        if link.source:  # Dataview's links have none, since they are resolved already
            path = self._vault.resolve(link.path, link.source) or path
        target = path if link.subpath is None else f"{path}#{link.subpath}"
        if self._style == "json":
            return f"[[{target}]]"
        name = link.display or " > ".join(filter(None, (note_name(path), link.subpath)))
        if self._style == "plain":
            return name
        return f"![[{target}|{name}]]" if link.embed else f"[[{target}|{name}]]"
