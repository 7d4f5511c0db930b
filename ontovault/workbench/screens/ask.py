"""Ask: a table of a type or of notes, with the undecided beside it."""

from collections.abc import Iterator
from contextlib import suppress
from typing import Any, NamedTuple

from starlette.responses import Response

from index_store.entity_tables import state_column, value_fields
from index_store.sql import IN_LIST, json_list, quoted
from ontology_packs.catalog import Catalog, EntityType
from ontology_packs.confidence import State
from ontology_packs.errors import BadUserInput, StaleCursor
from ontology_packs.fields import Field
from ontology_packs.names import fold_key
from ontovault.workbench.desk import Desk, Filled
from ontovault.workbench.names import referred, titles_of
from ontovault.workbench.question import CONFIDENCES, MODES, OPERATORS, TOTALS, Question, condition_of, parts_of
from ontovault.workbench.visit import Visit, download, redirect
from ontovault.workbench.wording import labels
from recall import Description, Hit, Result
from recall.query.cursors import cursor_at
from recall.query.plan import make_plan
from recall.query.shorthand import with_conditions
from recall.request import MAX_KEYS, MAX_LIMIT, parse_request

PAGE_ROWS = 50
SHOWN_GROUPS = 100
_USUAL_COLUMNS = 7
_USUAL_PROPERTIES = 5
_WORKBOOK = "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet"


class Column(NamedTuple):
    name: str
    label: str
    kind: str  # a key of `OPERATORS`
    is_number: bool
    field: Field | None = None
    choices: tuple[str, ...] = ()

    @property
    def hint(self) -> str:
        """What to type to compare with it."""
        if self.kind == "datetime":
            return "2025-03-04, or today+90d"
        return "" if not self.field else "name or id" if self.field.spec.to else self.field.unit or ""


def ask(visit: Visit) -> Response:
    desk, query = visit.desk, visit.query
    question, types = Question.of(query), [filled for filled in desk.types() if filled.total]
    if not query and types:
        return redirect(question.url(schema=types[0].owner.schema, confidence=types[0].usual_confidence))
    owner = desk.catalog.type_for_schema(question.schema) if question.schema else None
    filled = next((filled for filled in desk.types() if owner and filled.owner.name == owner.name), None)
    described = None if owner else desk.description()
    offered = list(_fields(owner)) if owner else _properties(described)
    filterable = {column.name: column for column in [*offered, *(_through(desk.catalog, owner) if owner else ())]}
    context: dict[str, Any] = {"question": question, "owner": owner, "types": types, "offered": offered}
    context |= {"filterable": filterable, "chips": [_chip(text, filterable) for text in question.filter]}
    context |= {"OPERATORS": OPERATORS, "TOTALS": TOTALS, "MODES": MODES, "CONFIDENCES": CONFIDENCES}
    context["places"] = described
    context["columns"] = []
    try:
        if "op" in query:  # from the form, and on to the address that holds just the question
            is_adding = query.get("field") and (query.get("value", "").strip() or "null" in query["op"])
            added = [condition_of(query["field"], query["op"], query.get("value", ""))] if is_adding else []
            return redirect(question.url(filter=[*question.filter, *added]))
        columns = context["columns"] = _columns(question, owner, offered, filled)
        context |= _answer(desk, question, owner, columns, visit.number("page") or 1)
    except BadUserInput as error:
        return visit.page("ask.html", 400, problem=str(error), result=None, **context)
    return visit.page("ask.html", problem=None, **context)


def export(visit: Visit) -> Response:
    from ontovault.exports.answer import answer_csv, answer_xlsx
    from ontovault.exports.gathering import gather

    question, is_workbook = Question.of(visit.query), visit.request.url.path.endswith(".xlsx")
    request, columns = question.request() | ({"limit": MAX_LIMIT} if question.q else {}), question.column
    if "groups" in visit.query:
        request, columns = request | {"aggregate": question.aggregate(visit.query.getlist("number"))}, ()
    gathered = gather(visit.desk.memory, request, conditions=question.filter, fields=columns, for_workbook=is_workbook)
    name = gathered.owner.name if gathered.owner else "notes"
    if is_workbook:
        return download(answer_xlsx(gathered), f"{name}.xlsx", _WORKBOOK)
    return download(answer_csv(gathered), f"{name}.csv", "text/csv")


def _answer(
    desk: Desk, question: Question, owner: EntityType | None, columns: list[Column], page: int
) -> dict[str, Any]:
    numbers = [column.name for column in columns if column.is_number]
    if question.total == "sum":  # percentages do not add up
        numbers = [c.name for c in columns if c.is_number and not (c.field and c.field.unit == "%")]
    numbers, has_totals = numbers[:MAX_KEYS], bool(question.total or question.group) and not question.q
    request = question.request() | ({"aggregate": question.aggregate(numbers)} if has_totals else {})
    result = _page(desk, question, request, page)
    named = referred((c.field, hit.fields.get(c.name)) for c in columns if c.field for hit in result.hits)
    if owner:
        named += [(owner.name, entity.entity_id) for entity in result.undecided.entities]
        keys = ((owner.fields.get(name), key) for group in result.groups or () for name, key in group.key.items())
        named += referred((field, key) for field, key in keys if field)
    rows = _entity_cells(desk, owner, columns, result.hits) if owner else _note_cells(columns, result.hits)
    commands = [question.command(desk.locations), *[question.command(desk.locations, numbers)] * has_totals]
    return {
        "result": result,
        "rows": list(zip(result.hits, rows, strict=True)),
        "titles": titles_of(desk, named),
        "page": page,
        "first": (page - 1) * PAGE_ROWS + 1,
        "numbers": numbers,
        "states": {state for cells in rows for _, state in cells} - {"MISSING"},
        "SHOWN_GROUPS": SHOWN_GROUPS,
        "commands": commands,
        "uncounted": sum(value is None and state == "INFERRED" for cells in rows for value, state in cells),
    }


def _page(desk: Desk, question: Question, request: dict[str, Any], page: int) -> Result:
    """A page has a number, since a cursor in a bookmark would not outlive the next publication."""
    memory, offset = desk.memory, (page - 1) * PAGE_ROWS
    options: dict[str, Any] = {"conditions": question.filter, "with_notes": not question.schema}
    if question.q:
        result = memory.query(request | {"limit": min(MAX_LIMIT, offset + PAGE_ROWS)}, **options)
        result.hits = result.hits[offset:]
        return result

    def attempt() -> Result:
        cursor = None
        if offset:
            with memory.snapshot() as snapshot:
                asked = parse_request(request)
                asked = with_conditions(asked, question.filter, snapshot) if question.filter else asked
                cursor = cursor_at(asked, make_plan(snapshot, asked), offset)
        return memory.query(request | {"limit": PAGE_ROWS, "cursor": cursor}, **options)

    with suppress(StaleCursor):
        return attempt()
    return attempt()


def _entity_cells(desk: Desk, owner: EntityType, columns: list[Column], hits: list[Hit]) -> list[list[tuple[Any, str]]]:
    """Each with its state, so that an empty cell says why it is empty."""
    selected = "".join(f", {quoted(state_column(column.field))}" for column in columns if column.field)
    with desk.memory.snapshot() as snapshot:
        sql = f"SELECT id {selected} FROM {quoted(owner.table)} WHERE id {IN_LIST}"
        states = {row[0]: row[1:] for row in snapshot.rows(sql, [json_list(hit.entity_id for hit in hits)])}
    return [
        [
            (hit.fields.get(column.name), State(state).name)
            for column, state in zip(columns, states.get(hit.entity_id, [0] * len(columns)), strict=True)
        ]
        for hit in hits
    ]


def _note_cells(columns: list[Column], hits: list[Hit]) -> list[list[tuple[Any, str]]]:
    def leaves(properties: dict[str, Any], above: str = "") -> Iterator[tuple[str, Any]]:
        for key, value in properties.items():
            yield fold_key(above + key), value
            if isinstance(value, dict):
                yield from leaves(value, f"{above}{key}.")

    by_key = [dict(leaves(hit.properties or {})) for hit in hits]
    return [[(values.get(fold_key(column.name)), "") for column in columns] for values in by_key]


def _columns(
    question: Question, owner: EntityType | None, offered: list[Column], filled: Filled | None
) -> list[Column]:
    by_name = {column.name: column for column in offered if not (owner and column.field is owner.id_field)}
    if question.column and owner:
        chosen = [owner.field(name, "column").name for name in question.column]
        return [by_name[name] for name in chosen if name in by_name]
    if question.column:
        return [by_name.get(name) or Column(name, name, "any", False) for name in question.column]
    named = [parts[0].partition(".")[0] for parts in map(parts_of, question.filter) if parts] + [question.order[0]]
    if owner and filled:
        own_name = owner.name_fields if not filled.usual_confidence else ()  # the first column has it
        stated = {
            field.name: filled.total - filled.fields.get(field.name, {}).get("MISSING", 0)
            for field in value_fields(owner)
            if field.name not in own_name
        }
        usual = sorted(filter(stated.get, stated), key=lambda name: -stated[name])[:_USUAL_COLUMNS]
    else:
        usual = list(by_name)[:_USUAL_PROPERTIES]
    return [column for name, column in by_name.items() if name in usual or name in named]


def _fields(owner: EntityType) -> Iterator[Column]:
    for name, field in owner.fields.items():
        choices = ("true", "false") if field.cast == "boolean" else field.spec.values or ()
        kind = "choice" if choices or field.spec.to else "number" if field.keeps_currency else field.cast
        yield Column(name, labels(owner)[name], kind, kind == "number", field, choices)


def _through(catalog: Catalog, owner: EntityType) -> Iterator[Column]:
    for name, field in owner.fields.items():
        for column in _fields(catalog.target_of(field)) if field.spec.to else ():
            yield column._replace(name=f"{name}.{column.name}", label=f"{labels(owner)[name]} › {column.label}")


def _properties(described: Description | None) -> list[Column]:
    details = (described and described.property_details) or {}
    return [
        Column(name, name, found.type if found.type in ("number", "datetime") else "any", found.type == "number")
        for name, found in details.items()
    ]


def _chip(condition: str, columns: dict[str, Column]) -> tuple[str, str]:
    if not ((parts := parts_of(condition)) and (column := columns.get(parts[0]))):
        return condition, condition
    operator = (OPERATORS["any"] | OPERATORS[column.kind])[parts[1]]
    return condition, f"{column.label} {operator} {parts[2]}".strip()
