"""A recall's answer as CSV, or as a workbook for someone who has only that."""

import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from datetime import date
from typing import Any, NamedTuple

from ontology_packs.confidence import State
from ontology_packs.fields import Field
from ontology_packs.format import FieldSpec
from ontovault.actions.exports.about import about_table, completeness
from ontovault.actions.exports.gathering import Gathered, values_of
from ontovault.actions.exports.marks import MARK_COLUMN, mark_of
from ontovault.actions.exports.table import ExportTable, Typed, as_text, to_csv
from ontovault.actions.exports.wording import NONE_WORD, why_undecided
from ontovault.actions.exports.workbook import to_xlsx
from recall import Hit, Result
from recall.result import Group, Source

ROW_COLUMNS = ("entityId", "entityName", "path", "confidence")
EVIDENCE_COLUMNS = ("entityId", "entityName", "field", "shown", "confidence", "quote", "file", "page", "line")
UNDECIDED_COLUMNS = ("entityId", "entityName", "field", "reason", "explanation", "candidates", "value", "quote", "why")
REMARK_COLUMN = "# About this answer"  # `decide --from` passes over a header with #

_PLAIN_NUMBER = re.compile(r"-?(?:0|[1-9]\d{0,8})(?:\.\d{0,5}[1-9])?")  # that reads back as it was typed
_DAY = Field("date", FieldSpec.model_construct(type="date"))


class _Column(NamedTuple):
    name: str
    cells: list[Any]


def answer_csv(gathered: Gathered) -> bytes:
    return to_csv(_table_of(_main_columns(gathered, for_csv=True)))


def standalone_csv(gathered: Gathered) -> bytes:
    """The CSV of a download, which has no terminal beside it: with each row's name, and a word on what is missing."""
    columns = _main_columns(gathered, for_csv=True)
    columns.insert(1, _entity_name_column(gathered))
    return to_csv(_with_remark(gathered, _table_of(columns)))


def totals_csv(gathered: Gathered) -> bytes:
    return to_csv(_with_remark(gathered, _totals_table(gathered)))


def undecided_csv(gathered: Gathered) -> bytes:
    """The undecided entities as CSV. The answer must have been gathered `for_workbook`."""
    return to_csv(_undecided_table(gathered))


def answer_xlsx(gathered: Gathered) -> bytes:
    """A workbook of the hits, totals, evidence, undecided and question. It must have been gathered `for_workbook`."""
    sheets = [_table_of(_main_columns(gathered, for_csv=False))]
    if gathered.totals is not None:
        sheets.append(_totals_table(gathered))
    if rows := list(_evidence_rows(gathered)):
        sheets.append(ExportTable(EVIDENCE_COLUMNS, rows, "Evidence"))
    return to_xlsx(*sheets, _undecided_table(gathered), about_table(gathered))


def group_table(result: Result) -> ExportTable:
    """A row for each group: its key, its count and its figures."""
    groups = result.groups or []
    return _table_of([*_key_columns(groups), _count_column(groups), *_figure_columns(groups, {})])


def _table_of(columns: list[_Column], name: str = "Results") -> ExportTable:
    rows = list(zip(*(column.cells for column in columns), strict=True))
    return ExportTable([column.name for column in columns], rows, name, hidden=[MARK_COLUMN])


def _with_remark(gathered: Gathered, table: ExportTable) -> ExportTable:
    """The table with a column that says what the answer may lack. It is in every row, so that no filter loses it."""
    remark = completeness(gathered)
    if not remark:
        return table
    at = len(table.columns)
    if MARK_COLUMN in table.columns:  # which stays last
        at -= 1
    blank_row = [None] * len(table.columns)
    rows = [[*row[:at], remark, *row[at:]] for row in table.rows or [blank_row]]
    return ExportTable([*table.columns[:at], REMARK_COLUMN, *table.columns[at:]], rows)


def _main_columns(gathered: Gathered, *, for_csv: bool) -> list[_Column]:
    """The columns of the answer itself, which is groups, ids or hits."""
    result = gathered.result
    if result.groups is not None:
        return _csv_group_columns(gathered, result.groups) if for_csv else _sheet_group_columns(gathered, result.groups)
    if result.entity_ids is not None:
        return [_Column("entityId", result.entity_ids)]
    values = [values_of(hit) for hit in result.hits]
    names = gathered.chosen
    if names is None:
        names = list(dict.fromkeys(name for of_hit in values for name in of_hit))
    columns = _csv_columns(gathered, values, names) if for_csv else _sheet_columns(gathered, values, names)
    if names:
        columns.append(_mark_column(gathered, values, names, for_csv=for_csv))
    return columns


# The hits. In these functions `values` has each hit's values by name, and `names` says which of them to show.


def _csv_columns(gathered: Gathered, values: list[dict[str, Any]], names: list[str]) -> list[_Column]:
    """The hits' columns in CSV. Their names and order are released, so a new one goes last."""
    result = gathered.result
    value_columns = [_Column(name, [of_hit.get(name) for of_hit in values]) for name in names]
    columns = [_id_column(result), *_path_and_confidence(result, names), *_score_and_snippet(result), *value_columns]
    for name in names:
        columns += _confidence_beside(result, name)
    columns += _snippet_paths(result)
    for column in value_columns:
        columns += _names_beside(gathered, column, _fields_of(gathered).get(column.name))
    return columns


def _sheet_columns(gathered: Gathered, values: list[dict[str, Any]], names: list[str]) -> list[_Column]:
    """The hits' columns in a workbook, where cells are typed and all that is about a field stands beside it."""
    result = gathered.result
    columns = [_id_column(result), _entity_name_column(gathered)]
    if gathered.owner:
        columns += _path_and_confidence(result, names)
    columns += _score_and_snippet(result)
    for name in names:
        plain = _Column(name, [of_hit.get(name) for of_hit in values])
        field = _fields_of(gathered).get(name)
        if field is None:
            columns.append(_Column(name, _typed_by_content(plain.cells)))
            continue
        cells = [_typed_cell(hit, of_hit, field) for hit, of_hit in zip(result.hits, values, strict=True)]
        columns.append(_Column(name, cells))
        columns += _names_beside(gathered, plain, field)
        if any(cell.doubtful for cell in cells):
            columns += _confidence_beside(result, name)
    return columns + _snippet_paths(result)


def _mark_column(gathered: Gathered, values: list[dict[str, Any]], names: list[str], *, for_csv: bool) -> _Column:
    """Each row's mark, by which `decide --from` knows the cells that were not edited."""
    not_stated = None if for_csv else NONE_WORD
    marks = []
    for hit, of_hit in zip(gathered.result.hits, values, strict=True):
        cells = {name: not_stated if of_hit[name] is None else of_hit[name] for name in names if name in of_hit}
        marks.append(_mark(gathered, hit.entity_id, cells, for_csv=for_csv))
    return _Column(MARK_COLUMN, marks)


def _mark(gathered: Gathered, entity_id: str, cells: dict[str, Any], *, for_csv: bool) -> str:
    type_name = gathered.owner.name if gathered.owner else None
    return mark_of(type_name, entity_id, cells, gathered.versions.get(entity_id), for_csv=for_csv)


def _id_column(result: Result) -> _Column:
    return _Column("entityId", [hit.entity_id for hit in result.hits])


def _entity_name_column(gathered: Gathered) -> _Column:
    return _Column("entityName", [_entity_name(gathered, hit.entity_id) or hit.title for hit in gathered.result.hits])


def _path_and_confidence(result: Result, names: list[str]) -> list[_Column]:
    return [
        _Column("path", [hit.path for hit in result.hits]),
        _Column("confidence", [_weakest_confidence(hit, names) for hit in result.hits]),
    ]


def _weakest_confidence(hit: Hit, names: Sequence[str]) -> str | None:
    """The lowest confidence of a hit and of its values that are shown."""
    if hit.confidence is None:
        return None
    levels = [level for name, level in (hit.field_confidence or {}).items() if name in names]
    return min([hit.confidence, *levels], key=lambda level: State[level])


def _score_and_snippet(result: Result) -> list[_Column]:
    """The columns that only a search has."""
    if result.query_type == "structured_predicate":
        return []
    return [
        _Column("score", [hit.score for hit in result.hits]),
        _Column("snippet", [hit.snippet for hit in result.hits]),
    ]


def _snippet_paths(result: Result) -> list[_Column]:
    """A column of the file that each snippet is from, if any is from another file than its hit's."""
    if not any(hit.snippet_path for hit in result.hits):
        return []
    return [_Column("snippetPath", [hit.snippet_path or hit.path for hit in result.hits])]


def _confidence_beside(result: Result, name: str) -> list[_Column]:
    """A column of one field's confidence, if the request allows more than one level."""
    levels = [(hit.field_confidence or {}).get(name) for hit in result.hits]
    if result.confidence_minimum == "EXTRACTED" or not any(levels):
        return []
    return [_Column(f"{name}.confidence", levels)]


def _names_beside(gathered: Gathered, column: _Column, field: Field | None) -> list[_Column]:
    """A column of the names of the entities that a column refers to, if its field is a reference."""
    if field is None or not field.spec.to:
        return []
    cells: list[Any] = []
    for cell in column.cells:
        if cell:
            ids = cell if isinstance(cell, list) else [cell]
            cells.append([gathered.names.get((field.spec.to, entity_id), entity_id) for entity_id in ids])
        else:
            cells.append(None)
    return [_Column(f"{column.name}.name", cells)]


def _fields_of(gathered: Gathered) -> Mapping[str, Field]:
    return gathered.owner.fields if gathered.owner else {}


def _entity_name(gathered: Gathered, entity_id: str) -> str | None:
    return gathered.names.get((gathered.owner.name, entity_id)) if gathered.owner else None


def _typed_cell(hit: Hit, values: dict[str, Any], field: Field) -> Typed:
    value = values.get(field.name)
    if value is None and field.name in values:  # a steward found that the text states none
        value = NONE_WORD
    confidence = (hit.field_confidence or {}).get(field.name, "EXTRACTED")
    return Typed(value, field, doubtful=confidence != "EXTRACTED")


def _typed_by_content(cells: list[Any]) -> list[Any]:
    """A property's cells as numbers or dates, if all of them plainly are. No pack gives a property a type."""
    texts = [as_text(cell) for cell in cells]
    if all(_PLAIN_NUMBER.fullmatch(text) for text in texts if text):
        return [float(text) if text else None for text in texts]
    with suppress(ValueError):
        if all(date.fromisoformat(text).isoformat() == text for text in texts if text):
            return [Typed(text or None, _DAY) for text in texts]
    return cells


# The groups


def _csv_group_columns(gathered: Gathered, groups: list[Group]) -> list[_Column]:
    keys = _key_columns(groups)
    columns = [*keys, _count_column(groups), *_figure_columns(groups, {})]
    for key in keys:
        columns += _names_beside(gathered, key, gathered.key_fields.get(key.name))
    return columns


def _sheet_group_columns(gathered: Gathered, groups: list[Group]) -> list[_Column]:
    return [
        *_typed_key_columns(gathered, groups),
        _count_column(groups),
        *_figure_columns(groups, _fields_of(gathered)),
    ]


def _totals_table(gathered: Gathered) -> ExportTable:
    """The totals that stand beside the hits. No header is a field's name, so `decide --from` takes nothing from it."""
    groups = gathered.totals or []
    columns = [_Column(f"by {key.name}", key.cells) for key in _typed_key_columns(gathered, groups)]
    columns.append(_count_column(groups, "number of matches"))
    columns += _figure_columns(groups, _fields_of(gathered))
    return _table_of(columns, "Totals")


def _key_columns(groups: list[Group]) -> list[_Column]:
    if not groups:
        return []
    return [_Column(name, [group.key[name] for group in groups]) for name in groups[0].key]


def _typed_key_columns(gathered: Gathered, groups: list[Group]) -> list[_Column]:
    columns = []
    for key in _key_columns(groups):
        field = gathered.key_fields.get(key.name)
        columns.append(_typed_column(key, field))
        columns += _names_beside(gathered, key, field)
    return columns


def _count_column(groups: list[Group], name: str = "count") -> _Column:
    return _Column(name, [group.count for group in groups])


def _figure_columns(groups: list[Group], fields: Mapping[str, Field]) -> list[_Column]:
    """Two columns for each figure: its value, and how many it left out. A figure of one of `fields` is typed by it."""
    if not groups:
        return []
    columns = []
    for at, figure in enumerate(groups[0].figures):
        values = _Column(f"{figure.op} {figure.field or ''}".strip(), [group.figures[at].value for group in groups])
        field = None if figure.op == "count" else fields.get(figure.field or "")
        columns.append(_typed_column(values, field))
        columns.append(_Column("left out", [group.figures[at].left_out for group in groups]))
    return columns


def _typed_column(column: _Column, field: Field | None) -> _Column:
    if field is None:
        return column
    return _Column(column.name, [Typed(cell, field) for cell in column.cells])


# The sheets Evidence and Undecided


def _evidence_rows(gathered: Gathered) -> Iterator[list[Any]]:
    """A row of `EVIDENCE_COLUMNS` for each value that is shown."""
    fields = _fields_of(gathered)
    for hit in gathered.result.hits:
        entity_name = _entity_name(gathered, hit.entity_id)
        for name in hit.fields:
            is_shown = gathered.chosen is None or name in gathered.chosen
            if name in fields and is_shown:
                value = _typed_cell(hit, hit.fields, fields[name])
                confidence = (hit.field_confidence or {}).get(name)
                source = (hit.evidence or {}).get(name)
                yield [hit.entity_id, entity_name, name, value, confidence, *_source_cells(source)]


def _source_cells(source: Source | None) -> list[Any]:
    """The quote, file, page and line."""
    if source is None:
        return [None, None, None, None]
    line = None if source.page else source.line  # a PDF's lines are not the reader's
    return [source.quote, source.path, source.page, line]


def _undecided_table(gathered: Gathered) -> ExportTable:
    """The sheet Undecided. Its columns `value`, `quote` and `why` are left for a steward to fill in."""
    columns = [*UNDECIDED_COLUMNS, MARK_COLUMN]
    rows = []
    for entity in gathered.result.undecided.entities:
        candidates = gathered.candidates.get((entity.entity_id, entity.field), [])
        quotes = dict.fromkeys(f"“{item.quote}” ({_place(item)})" for item in candidates)
        cells = {
            "entityId": entity.entity_id,
            "entityName": _entity_name(gathered, entity.entity_id),
            "field": entity.field,
            "reason": entity.reason,
            "explanation": why_undecided(entity),
            "candidates": "\n".join(quotes) or None,
            MARK_COLUMN: _mark(gathered, entity.entity_id, {}, for_csv=False),
        }
        rows.append([cells.get(column) for column in columns])
    return ExportTable(columns, rows, "Undecided", hidden=[MARK_COLUMN])


def _place(source: Source) -> str:
    return f"{source.path}, page {source.page}" if source.page else f"{source.path}, line {source.line}"
