"""A result as Markdown, or as one flat table."""

from collections.abc import Iterator
from itertools import groupby
from typing import Any

from vault_views.result import Summary, ViewTable
from vault_views.table import TASK_COLUMNS

_NAMED_FAILURES = 5


def cell_text(cell: Any) -> str:
    """A cell as plain text."""
    if isinstance(cell, list):
        return ", ".join(map(cell_text, cell))
    if isinstance(cell, dict):
        return ", ".join(f"{key}: {cell_text(item)}" for key, item in cell.items())
    if isinstance(cell, bool):
        return "true" if cell else "false"
    return "-" if cell is None else str(cell)


def flat_table(result: ViewTable) -> tuple[list[str], list[list[Any]]]:
    """The columns and rows, with a base's group as the first column."""
    if result.grouped_by is None:
        return result.columns, result.rows
    keys = (group.key for group in result.groups for _ in range(group.count))
    return [result.grouped_by, *result.columns], [[key, *row] for key, row in zip(keys, result.rows, strict=False)]


def remarks(result: ViewTable) -> Iterator[str]:
    """The summaries, and what the rows leave out."""

    def said(summaries: list[Summary]) -> str:
        return "; ".join(f"{one.name} of {one.column}: {cell_text(one.value)}" for one in summaries)

    yield from (f"{cell_text(group.key)}: {said(group.summaries)}" for group in result.groups if group.summaries)
    if result.summaries:
        yield said(result.summaries)
    if result.truncated:
        yield f"The first {len(result.rows):,} of {result.total_rows:,} rows are shown."
    if count := result.dropped.count:
        named = [f"{row.row} ({row.error})" for row in result.dropped.rows[:_NAMED_FAILURES]]
        if count > _NAMED_FAILURES:
            named.append("…")
        yield f"{count:,} {'row' if count == 1 else 'rows'} failed and left out: {'; '.join(named)}"
    yield from result.notes


def as_markdown(result: ViewTable) -> str:
    """A result as a table or a list, with its remarks. Its cells have to be in the style `markdown`."""
    if result.kind == "inline":
        return " ".join([_on_one_line(result.rows[0][0]), *remarks(result)])
    columns, rows = flat_table(result)
    if not rows:
        lines = ["No results."]
    elif result.kind == "task":
        lines = list(_tasks(rows))
    elif result.kind in ("list", "calendar"):
        lines = ["- " + ": ".join(map(_on_one_line, row)) for row in rows]
    else:
        rule = ["---"] * len(columns)
        lines = [_table_line(row) for row in (columns, rule, *rows)]
    return "\n\n".join(["\n".join(lines), *remarks(result)])


def _on_one_line(cell: Any) -> str:
    return cell_text(cell).replace("\n", "<br>")


def _table_line(row: list[Any]) -> str:
    cells = [_on_one_line(cell).replace("|", "\\|") for cell in row]
    return f"| {' | '.join(cells)} |"


def _tasks(rows: list[list[Any]]) -> Iterator[str]:
    """The lines of a task list. A row has the keys of its groups, and then the `TASK_COLUMNS`."""
    for keys, members in groupby(rows, lambda row: row[: -len(TASK_COLUMNS)]):
        indent = ""
        if keys:
            yield f"- {' > '.join(map(_on_one_line, keys))}"
            indent = "    "
        for *_, status, text in members:
            yield f"{indent}- [{status}] {_on_one_line(text)}"
