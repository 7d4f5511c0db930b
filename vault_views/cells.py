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
from vault_views.table import ComputedView, FileName

Style = Literal["json", "plain", "markdown"]

_NAMED_ROWS = 20


def written(table: ComputedView, vault: Vault, style: Style, limit: int | None) -> ViewTable:
    def cell(value: Any) -> Any:
        try:
            return _Writer(table, vault, style).cell(value, 0)
        except (ArithmeticError, ValueError):
            return cell(Failure("a number or a date is out of range"))

    def summaries(found: list[tuple[str, str, Any]]) -> list[Summary]:
        return [Summary(column=column, name=name, value=cell(value)) for column, name, value in found]

    dropped = [DroppedRow(row=_whole(row), error=_whole(error)) for row, error in table.dropped[:_NAMED_ROWS]]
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
        notes=list(map(_whole, table.notes)),
    )


def _whole(text: str) -> str:
    """A slice may have cut an emoji in two."""
    return characters(text, "replace")


class _Writer:
    def __init__(self, table: ComputedView, vault: Vault, style: Style) -> None:
        self._table, self._vault, self._style = table, vault, style

    def cell(self, value: Any, depth: int) -> Any:
        spend(len(value) if isinstance(value, str) else 16)
        if value is None or isinstance(value, bool):
            return value
        if isinstance(value, str):
            return _whole(str(value))
        if isinstance(value, FileName):
            return self._link(Link(value.path, None, value.text)) if self._style == "markdown" else value.text
        if isinstance(value, int | float):
            if not math.isfinite(value):  # JSON has no such number
                return None if self._style == "json" else number_text(value)
            return int(value) if value == int(value) and abs(value) < 2**53 else value
        if isinstance(value, Link | File):
            return _whole(self._link(value if isinstance(value, Link) else Link(value.path)))
        if isinstance(value, Failure) or depth > MAX_DEPTH // 3:
            return {"error": _whole(str(value)) if isinstance(value, Failure) else "a value is nested too deeply"}
        if isinstance(value, list):
            return [self.cell(item, depth + 1) for item in value]
        if isinstance(value, Mapping):
            return {_whole(key): self.cell(item, depth + 1) for key, item in value.items()}
        if self._style == "plain" and isinstance(value, datetime):
            return value.isoformat(" ")[:19].removesuffix(" 00:00:00")
        is_datum = self._style == "json" and isinstance(value, datetime | Duration)
        return _whole(self._table.datum(value) if is_datum else self._table.text(value))

    def _link(self, link: Link) -> str:
        """Dataview's links are resolved already, where Dataview resolves them."""
        path = (link.source and self._vault.resolve(link.path, link.source)) or link.path
        target = path if link.subpath is None else f"{path}#{link.subpath}"
        if self._style == "json":
            return f"[[{target}]]"
        name = link.display or " > ".join(filter(None, (note_name(path), link.subpath)))
        return name if self._style == "plain" else f"{'!' * link.embed}[[{target}|{name}]]"
