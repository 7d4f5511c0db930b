"""A view's result as CSV, or as a workbook with a sheet for each of a note's tables."""

from typing import Any

from ontology_packs.errors import BadUserInput
from ontovault.actions.exports.table import ExportTable, to_csv
from ontovault.actions.exports.workbook import to_xlsx
from vault_views import ViewResult, ViewTable, cell_text, flat_table, remarks


def view_csv(result: ViewResult) -> bytes:
    tables = _tables(result)
    if len(tables) > 1:
        raise BadUserInput(f"The note has {len(tables)} tables. CSV holds one, and --xlsx one or more.")
    return to_csv(tables[0])


def view_xlsx(result: ViewResult) -> bytes:
    sheets = _tables(result)
    if said := all_remarks(result):
        sheets.append(ExportTable(["Remarks"], [[remark] for remark in said], "About"))
    return to_xlsx(*sheets)


def all_remarks(result: ViewResult) -> list[str]:
    """What there is to say beside the rows: which queries failed, and what each table may lack."""
    said = [f"Line {block.line} was not run. {block.error}" for block in result.blocks if block.error]
    for table in (*result.blocks, result):
        said += remarks(table)
    return said


def scalar_rows(rows: list[list[Any]]) -> list[list[Any]]:
    """The rows, with each list or object in them as text."""
    return [[cell_text(cell) if isinstance(cell, list | dict) else cell for cell in row] for row in rows]


def _tables(result: ViewResult) -> list[ExportTable]:
    """The result's one table, or for a note one for each of its queries that ran."""
    sheets: dict[str, ViewTable] = {"Results": result}
    if result.markdown is not None:
        sheets = {f"Line {block.line}": block for block in result.blocks if block.kind != "inline" and not block.error}
    if not sheets:
        raise BadUserInput("The note has 0 tables, so there is nothing to export.")
    flat = {name: flat_table(sheet) for name, sheet in sheets.items()}
    return [ExportTable(columns, scalar_rows(rows), name) for name, (columns, rows) in flat.items()]
