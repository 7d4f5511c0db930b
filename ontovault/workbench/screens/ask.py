"""Ask: a table of a type or of notes, with the undecided beside it."""

from contextlib import suppress
from itertools import islice
from typing import Any, NamedTuple

from starlette.responses import Response

from index_store.reads.browsing import field_states, indexed_among
from ontology_packs.catalog import EntityType
from ontology_packs.confidence import State
from ontology_packs.errors import BadUserInput, StaleCursor
from ontovault.actions.exports.inferred import changed_by_inferred
from ontovault.actions.exports.properties import stated_in
from ontovault.workbench import advice
from ontovault.workbench.columns import AskColumn, Columns
from ontovault.workbench.desk import Desk
from ontovault.workbench.names import referred, titles_of
from ontovault.workbench.own_values import own_values
from ontovault.workbench.question import CONFIDENCES, MODES, OPERATORS, TOTALS, Question, condition_of
from ontovault.workbench.rendering import entity_url, url
from ontovault.workbench.visit import Visit, download, redirect
from ontovault.workbench.wording import named
from recall import Hit, Result
from recall.query.cursors import cursor_at
from recall.query.grammars.shorthand import with_conditions
from recall.query.known_values import NO_SUCH_VALUE, listed_values
from recall.query.plan import make_plan
from recall.request import MAX_LIMIT, parse_request

PAGE_ROWS = 50
SHOWN_GROUPS = 100
_OFFERED_VALUES = 300


class ShownValue(NamedTuple):
    value: Any
    state: str  # of a field, so that an empty cell says why it is empty
    source: str | None  # the address of the line behind it


def ask(visit: Visit) -> Response:
    desk, query = visit.desk, visit.query
    question, types = Question.of(query), [filled for filled in desk.types() if filled.total]
    with desk.memory.snapshot() as snapshot:
        publication = snapshot.publication
    documents = sum(publication.attachments.values())
    if not query and types:
        return redirect(question.url(schema=types[0].owner.schema, confidence=types[0].usual_confidence))
    if not query and documents and not publication.notes:
        return redirect("/documents")
    columns = Columns(desk, question)
    context: dict[str, Any] = {
        "question": question,
        "owner": columns.owner,
        "types": types,
        "documents": documents,
        "offered": columns.offered,
        "filterable": columns.filterable,
        "groupings": columns.groupings(),
        "places": columns.described,
        "chips": [(condition, advice.in_words(desk, condition, columns)) for condition in question.filter],
        "unfinished": None,
    }
    context |= {"OPERATORS": OPERATORS, "TOTALS": TOTALS, "MODES": MODES, "CONFIDENCES": CONFIDENCES}
    try:
        if "op" in query:  # from the form, and on to the address that holds just the question
            if address := _with_new_filter(visit, question, columns):
                return redirect(address)
            context["unfinished"] = query["field"]
        context |= _answer(desk, question, columns, visit.number("page") or 1)
    except BadUserInput as error:
        return visit.page("ask.html", 400, problem=advice.problem_in_words(str(error), columns), **context)
    return visit.page("ask.html", problem=None, **context)


def values(visit: Visit) -> Response:
    """A field's commonest values, for the filter to offer."""
    question = Question.of(visit.query)
    column = Columns(visit.desk, question).named(visit.query.get("field", ""))
    known = own_values(visit.desk, question.schema, column.name) if column else {}
    commonest = list(islice(known, _OFFERED_VALUES))
    field = column.field if column else None
    titles = titles_of(visit.desk, referred([(field, commonest)] if field else []))
    offered = [(value, named(value, field, titles), known[value]) for value in commonest]
    return visit.page("ask_values.html", values=offered, more=len(known) - len(offered))


def export(visit: Visit) -> Response:
    """What the screen shows, with every page of it."""
    from ontovault.actions.exports import answer
    from ontovault.actions.exports.gathering import gather

    question, part = Question.of(visit.query), visit.query.get("part")
    columns = Columns(visit.desk, question)
    is_workbook = visit.request.url.path.endswith(".xlsx")
    gathered = gather(
        visit.desk.memory,
        question.request() | ({"limit": MAX_LIMIT} if question.q else {}),
        conditions=question.filter,
        fields=[column.name for column in columns.shown()],
        totals=question.aggregate(columns.totalled()) if question.has_totals else None,
        for_workbook=is_workbook or part == "undecided",
    )
    name = gathered.owner.name if gathered.owner else "notes"
    if is_workbook:
        return download(answer.answer_xlsx(gathered), f"{name}.xlsx")
    if part == "undecided":
        return download(answer.undecided_csv(gathered), f"{name} undecided.csv")
    if part == "totals":
        return download(answer.totals_csv(gathered), f"{name} totals.csv")
    return download(answer.standalone_csv(gathered), f"{name}.csv")


def _with_new_filter(visit: Visit, question: Question, columns: Columns) -> str | None:
    """The address of the question with the form's filter, or None if that still lacks its value."""
    name, operator, typed = visit.query.get("field"), visit.query["op"], visit.query.get("value", "").strip()
    if not name:
        return question.url()
    column = columns.named(name)
    given = [typed] if typed else []
    if operator == "in":
        known = own_values(visit.desk, question.schema, column.name) if column else {}
        given = [*visit.query.getlist("pick"), *listed_values(typed, known)]
    if not given and "null" not in operator:
        return None
    chosen = list(question.column)
    if chosen and column in columns.offered and name not in chosen:
        chosen.append(name)
    return question.url(filter=[*question.filter, condition_of(name, operator, *given)], column=chosen)


def _answer(desk: Desk, question: Question, columns: Columns, page: int) -> dict[str, Any]:
    owner, shown, numbers = columns.owner, columns.shown(), columns.totalled()
    request = question.request() | ({"aggregate": question.aggregate(numbers)} if question.has_totals else {})
    result = _page(desk, question, request, page)
    entities = referred((c.field, hit.fields.get(c.name)) for c in shown if c.field for hit in result.hits)
    if owner:
        entities += [(owner.name, entity.entity_id) for entity in result.undecided.entities]
        keys = ((columns.filterable.get(name), key) for group in result.groups or () for name, key in group.key.items())
        entities += referred((column.field, key) for column, key in keys if column and column.field)
    rows = _entity_cells(desk, owner, shown, result.hits) if owner else _note_cells(desk, shown, result.hits)
    commands = [question.command(desk.locations)]
    if question.has_totals:
        commands.append(question.command(desk.locations, numbers))
    uncounted = sum(cell.value is None and cell.state == "INFERRED" for cells in rows for cell in cells)
    first_page = request | {"limit": PAGE_ROWS}
    return {
        "columns": shown,
        "result": result,
        "rows": list(zip(result.hits, rows, strict=True)),
        "titles": titles_of(desk, entities),
        "page": page,
        "first": (page - 1) * PAGE_ROWS + 1,
        "numbers": numbers,
        "states": {cell.state for cells in rows for cell in cells} - {"MISSING"},
        "SHOWN_GROUPS": SHOWN_GROUPS,
        "commands": commands,
        "uncounted": uncounted,
        "inferred_change": changed_by_inferred(desk.memory, parse_request(first_page), question.filter, result),
        "inferring_types": [] if owner else list(advice.types_that_infer(desk, question)),
        "remarks": [note for note in result.source_notes if not note.startswith(NO_SUCH_VALUE)],  # shown as links:
        "suggestions": advice.suggestions(desk, question, columns),
    }


def _page(desk: Desk, question: Question, request: dict[str, Any], page: int) -> Result:
    """A page has a number, since a cursor in a bookmark would not outlive the next publication."""
    memory, offset = desk.memory, (page - 1) * PAGE_ROWS
    options: dict[str, Any] = {"conditions": question.filter, "with_evidence": bool(question.schema)}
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


def _entity_cells(desk: Desk, owner: EntityType, columns: list[AskColumn], hits: list[Hit]) -> list[list[ShownValue]]:
    fields = [column.field for column in columns if column.field]
    with desk.memory.snapshot() as snapshot:
        states = field_states(snapshot, owner, fields, (hit.entity_id for hit in hits))
        indexed = indexed_among(snapshot, {source.path for hit in hits for source in (hit.evidence or {}).values()})

    def cell(hit: Hit, name: str, state: int) -> ShownValue:
        source = (hit.evidence or {}).get(name)
        place: dict[str, Any] = {}
        if source and source.path in indexed:  # a typed decision stands in no note
            place = {"path": source.path, "line": source.line, "page": source.page}
        return ShownValue(
            hit.fields.get(name), State(state).name, entity_url(owner.name, hit.entity_id, field=name, **place)
        )

    return [
        [
            cell(hit, column.name, state)
            for column, state in zip(columns, states.get(hit.entity_id, [0] * len(columns)), strict=True)
        ]
        for hit in hits
    ]


def _note_cells(desk: Desk, columns: list[AskColumn], hits: list[Hit]) -> list[list[ShownValue]]:
    with desk.memory.snapshot() as snapshot:
        stated = stated_in(snapshot, [hit.path for hit in hits], [column.name for column in columns])

    def cell(path: str, name: str) -> ShownValue:
        found = stated[path].get(name)
        return (
            ShownValue(found.value, "", url("/note", path=path, line=found.line or None))
            if found
            else ShownValue(None, "", None)
        )

    return [[cell(hit.path, column.name) for column in columns] for hit in hits]
