"""A recall's answer as CSV, or as a workbook for someone who has only that."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from datetime import date
from typing import Any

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


def answer_csv(gathered: Gathered) -> bytes:
    return to_csv(_main_table(gathered, for_csv=True))


def standalone_csv(gathered: Gathered) -> bytes:
    """For a download, which has no terminal beside it: with each row's name, and a word on what is missing."""
    table, hits = _main_table(gathered, for_csv=True), gathered.result.hits
    columns: Columns = [(name, [row[at] for row in table.rows]) for at, name in enumerate(table.columns)]
    columns.insert(1, ("entityName", [_name(gathered, hit.entity_id) or hit.title for hit in hits]))
    return to_csv(_with_remark(gathered, _by_columns(columns)))


def totals_csv(gathered: Gathered) -> bytes:
    return to_csv(_with_remark(gathered, _totals_table(gathered)))


def undecided_csv(gathered: Gathered) -> bytes:
    """Of an answer that was gathered `for_workbook`."""
    return to_csv(_undecided_table(gathered))


def _with_remark(gathered: Gathered, table: ExportTable) -> ExportTable:
    """It stands in every row, so that no sort or filter loses it, and before the marks, which stay last."""
    if not (remark := completeness(gathered)):
        return table
    at = len(table.columns) - (MARK_COLUMN in table.columns)
    rows = table.rows or [[None] * len(table.columns)]
    columns = [*table.columns[:at], REMARK_COLUMN, *table.columns[at:]]
    return ExportTable(columns, [[*row[:at], remark, *row[at:]] for row in rows])


def answer_xlsx(gathered: Gathered) -> bytes:
    """Of an answer that was gathered `for_workbook`."""
    sheets = [_main_table(gathered, for_csv=False)]
    if gathered.totals is not None:
        sheets.append(_totals_table(gathered))
    if rows := list(_evidence_rows(gathered)):
        sheets.append(ExportTable(EVIDENCE_COLUMNS, rows, "Evidence"))
    return to_xlsx(*sheets, _undecided_table(gathered), about_table(gathered))


def group_table(result: Result) -> ExportTable:
    return _plain_groups(result.groups or [])


def _plain_groups(groups: list[Group]) -> ExportTable:
    columns = [*(groups[0].key if groups else ()), "count"]
    rows: list[list[Any]] = [[*group.key.values(), group.count] for group in groups]
    for at, figure in enumerate(groups[0].figures if groups else ()):
        columns += [f"{figure.op} {figure.field or ''}".strip(), "left out"]
        for row, group in zip(rows, groups, strict=True):
            row += [group.figures[at].value, group.figures[at].left_out]
    return ExportTable(columns, rows)


def _main_table(gathered: Gathered, *, for_csv: bool) -> ExportTable:
    result = gathered.result
    if result.groups is not None:
        return _csv_groups(gathered) if for_csv else _typed_groups(gathered, result.groups)
    if result.entity_ids is not None:
        return ExportTable(["entityId"], [[entity_id] for entity_id in result.entity_ids])
    values = [values_of(hit) for hit in result.hits]
    names = list(dict.fromkeys(name for own in values for name in own)) if gathered.chosen is None else gathered.chosen
    columns = _csv_columns(gathered, values, names) if for_csv else _sheet_columns(gathered, values, names)
    if names:
        blank = None if for_csv else NONE_WORD
        shown = ({name: blank if own[name] is None else own[name] for name in names if name in own} for own in values)
        pairs = zip(result.hits, shown, strict=True)
        columns.append((MARK_COLUMN, [_mark(gathered, hit.entity_id, own, for_csv=for_csv) for hit, own in pairs]))
    return _by_columns(columns)


def _mark(gathered: Gathered, entity_id: str, cells: dict[str, Any], *, for_csv: bool) -> str:
    type_name = gathered.owner.name if gathered.owner else None
    return mark_of(type_name, entity_id, cells, gathered.versions.get(entity_id), for_csv=for_csv)


Columns = list[tuple[str, list[Any]]]


def _by_columns(columns: Columns) -> ExportTable:
    rows = list(zip(*(cells for _, cells in columns), strict=True))
    return ExportTable([name for name, _ in columns], rows, hidden=[MARK_COLUMN])


def _csv_columns(gathered: Gathered, values: list[dict[str, Any]], names: list[str]) -> Columns:
    """Their names and order are released, so a new one goes last."""
    result, hits = gathered.result, gathered.result.hits
    columns: Columns = [("entityId", [hit.entity_id for hit in hits]), ("path", [hit.path for hit in hits])]
    columns += [("confidence", [_weakest(hit, names) for hit in hits]), *_ranking(result)]
    columns += [(name, [own.get(name) for own in values]) for name in names]
    columns += [*(column for name in names for column in _confidence(result, name)), *_cited(hits)]
    for name in names:
        columns += _names_beside(gathered, name, _field(gathered, name), [own.get(name) for own in values])
    return columns


def _sheet_columns(gathered: Gathered, values: list[dict[str, Any]], names: list[str]) -> Columns:
    result, hits = gathered.result, gathered.result.hits
    columns: Columns = [("entityId", [hit.entity_id for hit in hits])]
    columns += [("entityName", [_name(gathered, hit.entity_id) or hit.title for hit in hits])]
    if gathered.owner:
        columns += [("path", [hit.path for hit in hits]), ("confidence", [_weakest(hit, names) for hit in hits])]
    columns += _ranking(result)
    for name in names:
        plain = [own.get(name) for own in values]
        if field := _field(gathered, name):
            cells = [_typed(hit, own, field) for hit, own in zip(hits, values, strict=True)]
            columns += [(name, cells), *_names_beside(gathered, name, field, plain)]
            columns += _confidence(result, name) if any(cell.doubtful for cell in cells) else []
        else:
            columns.append((name, _naturally_typed(plain)))
    return [*columns, *_cited(hits)]


def _weakest(hit: Hit, names: Sequence[str]) -> str | None:
    """A row is as weak as its weakest value."""
    levels = [level for name, level in (hit.field_confidence or {}).items() if name in names]
    return hit.confidence and min([hit.confidence, *levels], key=lambda level: State[level])


def _ranking(result: Result) -> Columns:
    keys = ("score", "snippet") if result.query_type != "structured_predicate" else ()
    return [(key, [getattr(hit, key) for hit in result.hits]) for key in keys]


def _confidence(result: Result, name: str) -> Columns:
    """Where values may differ in their confidence, each has a column that says."""
    levels = [(hit.field_confidence or {}).get(name) for hit in result.hits]
    return [(f"{name}.confidence", levels)] if any(levels) and result.confidence_minimum != "EXTRACTED" else []


def _cited(hits: list[Hit]) -> Columns:
    paths = [hit.snippet_path or hit.path for hit in hits]
    return [("snippetPath", paths)] if any(hit.snippet_path for hit in hits) else []


def _field(gathered: Gathered, name: str | None) -> Field | None:
    return gathered.owner.fields.get(name or "") if gathered.owner else None


def _name(gathered: Gathered, entity_id: str) -> str | None:
    return gathered.names.get((gathered.owner.name, entity_id)) if gathered.owner else None


def _typed(hit: Hit, values: dict[str, Any], field: Field) -> Typed:
    value = NONE_WORD if values.get(field.name, "") is None else values.get(field.name)
    return Typed(value, field, (hit.field_confidence or {}).get(field.name, "EXTRACTED") != "EXTRACTED")


def _names_beside(gathered: Gathered, name: str, field: Field | None, cells: list[Any]) -> Columns:
    if not (field and (target := field.spec.to)):
        return []
    listed = [cell if isinstance(cell, list) else [cell] * bool(cell) for cell in cells]
    return [(f"{name}.name", [[gathered.names.get((target, one), one) for one in ids] or None for ids in listed])]


def _naturally_typed(cells: list[Any]) -> list[Any]:
    """No pack types a property, so it is a number or a date only if all its values plainly are."""
    texts = [as_text(cell) for cell in cells]
    if all(_PLAIN_NUMBER.fullmatch(text) for text in texts if text):
        return [float(text) if text else None for text in texts]
    with suppress(ValueError):
        if all(date.fromisoformat(text).isoformat() == text for text in texts if text):
            return [Typed(text or None, _DAY) for text in texts]
    return cells


def _csv_groups(gathered: Gathered) -> ExportTable:
    table = group_table(gathered.result)
    columns: Columns = [(name, [row[at] for row in table.rows]) for at, name in enumerate(table.columns)]
    for name, cells in list(columns):
        columns += _names_beside(gathered, name, gathered.key_fields.get(name), cells)
    return _by_columns(columns)


def _totals_table(gathered: Gathered) -> ExportTable:
    """No header is a field's name, so `decide --from` takes nothing from it."""
    table = _typed_groups(gathered, gathered.totals or [])
    keys = len(table.columns) - 1 - list(reversed(table.columns)).index("count")
    columns = [*(f"by {name}" for name in table.columns[:keys]), "number of matches", *table.columns[keys + 1 :]]
    return ExportTable(columns, table.rows, "Totals")


def _typed_groups(gathered: Gathered, groups: list[Group]) -> ExportTable:
    table = _plain_groups(groups)
    keys = list(groups[0].key) if groups else []
    sources = [*keys, None]
    for figure in groups[0].figures if groups else ():
        sources += [None if figure.op == "count" else figure.field, None]
    columns: Columns = []
    for at, (column, source) in enumerate(zip(table.columns, sources, strict=True)):
        cells = [row[at] for row in table.rows]
        field = gathered.key_fields.get(column) if at < len(keys) else _field(gathered, source)
        columns.append((column, [Typed(cell, field) for cell in cells] if field else cells))
        columns += _names_beside(gathered, column, field, cells) if at < len(keys) else []
    return _by_columns(columns)


def _evidence_rows(gathered: Gathered) -> Iterator[list[Any]]:
    for hit in gathered.result.hits:
        for name in hit.fields:
            if (field := _field(gathered, name)) and (gathered.chosen is None or name in gathered.chosen):
                source = (hit.evidence or {}).get(name)
                line = source.line if source and not source.page else None  # a PDF's lines are not the reader's
                place = [source.quote, source.path, source.page, line] if source else [None] * 4
                row = [hit.entity_id, _name(gathered, hit.entity_id), name, _typed(hit, hit.fields, field)]
                yield [*row, (hit.field_confidence or {}).get(name), *place]


def _undecided_table(gathered: Gathered) -> ExportTable:
    """Its last three visible columns are left for a steward to fill in."""
    rows = []
    for entity in gathered.result.undecided.entities:
        found = gathered.candidates.get((entity.entity_id, entity.field), [])
        quotes = "\n".join(dict.fromkeys(f"“{item.quote}” ({_place(item)})" for item in found)) or None
        row = [entity.entity_id, _name(gathered, entity.entity_id), entity.field, entity.reason, why_undecided(entity)]
        rows.append([*row, quotes, None, None, None, _mark(gathered, entity.entity_id, {}, for_csv=False)])
    return ExportTable([*UNDECIDED_COLUMNS, MARK_COLUMN], rows, "Undecided", hidden=[MARK_COLUMN])


def _place(source: Source) -> str:
    return f"{source.path}, page {source.page}" if source.page else f"{source.path}, line {source.line}"
