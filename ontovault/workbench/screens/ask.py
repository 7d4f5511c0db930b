"""Ask: a table of a type or of notes, with the undecided beside it."""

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
from ontovault.workbench.names import referred, titles_of
from ontovault.workbench.page_request import PageRequest, download, redirect
from ontovault.workbench.question import CONFIDENCES, MODES, OPERATORS, TOTALS, Question, condition_of
from ontovault.workbench.rendering import entity_url, url
from ontovault.workbench.shared_state import SharedState
from ontovault.workbench.value_counts import value_counts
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
    """One cell of the table."""

    value: Any
    state: str  # of a field, so that an empty cell says why it is empty
    source: str | None  # the address of the line behind it


def ask(request: PageRequest) -> Response:
    shared = request.shared
    query = request.query
    question = Question.of(query)
    types = shared.types_in_use()
    with shared.memory.snapshot() as snapshot:
        publication = snapshot.publication
    documents = sum(publication.attachments.values())
    if not query and types:
        return redirect(question.url(schema=types[0].owner.schema, confidence=types[0].usual_confidence))
    if not query and documents and not publication.notes:
        return redirect("/documents")
    columns = Columns(shared, question)
    context: dict[str, Any] = {
        "question": question,
        "owner": columns.owner,
        "types": types,
        "documents": documents,
        "offered": columns.offered,
        "filterable": columns.filterable,
        "groupings": columns.groupings(),
        "places": columns.described,
        "chips": [(condition, advice.in_words(shared, condition, columns)) for condition in question.filter],
        "unfinished": None,  # the field of a new filter that lacks its value
    }
    context |= {"OPERATORS": OPERATORS, "TOTALS": TOTALS, "MODES": MODES, "CONFIDENCES": CONFIDENCES}
    try:
        if "op" in query:  # from the form, and on to the address that holds just the question
            if address := _with_new_filter(request, question, columns):
                return redirect(address)
            context["unfinished"] = query["field"]
        context |= _answer_context(shared, question, columns, request.number("page") or 1)
    except BadUserInput as error:
        return request.page("ask.html", 400, problem=advice.problem_in_words(str(error), columns), **context)
    return request.page("ask.html", problem=None, **context)


def values(request: PageRequest) -> Response:
    """A field's commonest values, for the filter to offer."""
    question = Question.of(request.query)
    column = Columns(request.shared, question).named(request.query.get("field", ""))
    known = value_counts(request.shared, question.schema, column.name) if column else {}
    commonest = list(islice(known, _OFFERED_VALUES))
    field = column.field if column else None
    titles = titles_of(request.shared, referred([(field, commonest)] if field else []))
    offered = [(value, named(value, field, titles), known[value]) for value in commonest]
    return request.page("ask_values.html", values=offered, more=len(known) - len(offered))


def export(request: PageRequest) -> Response:
    """A download of what the screen shows, with every page of it."""
    from ontovault.actions.exports import answer
    from ontovault.actions.exports.gathering import gather

    question = Question.of(request.query)
    part = request.query.get("part")
    columns = Columns(request.shared, question)
    is_workbook = request.http.url.path.endswith(".xlsx")
    gathered = gather(
        request.shared.memory,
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


def _with_new_filter(request: PageRequest, question: Question, columns: Columns) -> str | None:
    """The address of the question with the form's filter, or None if that still lacks its value."""
    name = request.query.get("field")
    operator = request.query["op"]
    typed = request.query.get("value", "").strip()
    if not name:
        return question.url()
    column = columns.named(name)
    given = [typed] if typed else []
    if operator == "in":
        known = value_counts(request.shared, question.schema, column.name) if column else {}
        given = [*request.query.getlist("pick"), *listed_values(typed, known)]
    if not given and "null" not in operator:
        return None
    chosen = list(question.column)
    if chosen and column in columns.offered and name not in chosen:
        chosen.append(name)
    return question.url(filter=[*question.filter, condition_of(name, operator, *given)], column=chosen)


def _answer_context(shared: SharedState, question: Question, columns: Columns, page: int) -> dict[str, Any]:
    """What the template needs to show one page of the answer."""
    owner = columns.owner
    shown = columns.shown()
    numbers = columns.totalled()
    asked = question.request()
    commands = [question.command(shared.locations)]
    if question.has_totals:
        asked["aggregate"] = question.aggregate(numbers)
        commands.append(question.command(shared.locations, numbers))
    result = _result_page(shared, question, asked, page)
    rows = _entity_cells(shared, owner, shown, result.hits) if owner else _note_cells(shared, shown, result.hits)
    cells = [cell for row in rows for cell in row]
    first_page = parse_request(asked | {"limit": PAGE_ROWS})
    return {
        "columns": shown,
        "result": result,
        "rows": list(zip(result.hits, rows, strict=True)),
        "titles": titles_of(shared, _named_entities(result, columns, shown)),
        "page": page,
        "first": (page - 1) * PAGE_ROWS + 1,
        "numbers": numbers,
        "states": {cell.state for cell in cells} - {"MISSING"},
        "SHOWN_GROUPS": SHOWN_GROUPS,
        "commands": commands,
        "uncounted": sum(1 for cell in cells if cell.value is None and cell.state == "INFERRED"),
        "inferred_change": changed_by_inferred(shared.memory, first_page, question.filter, result),
        "inferring_types": [] if owner else list(advice.types_that_infer(shared, question)),
        # The suggestions say what these notes would, with a link.
        "remarks": [note for note in result.source_notes if not note.startswith(NO_SUCH_VALUE)],
        "suggestions": advice.suggestions(shared, question, columns),
    }


def _named_entities(result: Result, columns: Columns, shown: list[AskColumn]) -> list[tuple[str, Any]]:
    """The entities whose titles the page shows: the undecided, and those that a cell or a group's key refers to."""
    if columns.owner is None:
        return []
    values = []
    for column in shown:
        if column.field:
            values += [(column.field, hit.fields.get(column.name)) for hit in result.hits]
    for group in result.groups or ():
        for name, key in group.key.items():
            grouped_by = columns.filterable.get(name)
            if grouped_by and grouped_by.field:
                values.append((grouped_by.field, key))
    undecided = [(columns.owner.name, entity.entity_id) for entity in result.undecided.entities]
    return [*referred(values), *undecided]


def _result_page(shared: SharedState, question: Question, asked: dict[str, Any], page: int) -> Result:
    """One page of the answer. It is given by number, since a bookmarked cursor would not outlive a publication."""
    memory = shared.memory
    offset = (page - 1) * PAGE_ROWS
    options: dict[str, Any] = {"conditions": question.filter, "with_evidence": bool(question.schema)}
    if question.q:
        result = memory.query(asked | {"limit": min(MAX_LIMIT, offset + PAGE_ROWS)}, **options)
        result.hits = result.hits[offset:]
        return result

    def attempt() -> Result:
        cursor = _cursor_at(shared, asked, question.filter, offset) if offset else None
        return memory.query(asked | {"limit": PAGE_ROWS, "cursor": cursor}, **options)

    try:
        return attempt()
    except StaleCursor:  # a publication came between the cursor and the query
        return attempt()


def _cursor_at(shared: SharedState, asked: dict[str, Any], conditions: tuple[str, ...], offset: int) -> str | None:
    parsed = parse_request(asked)
    with shared.memory.snapshot() as snapshot:
        if conditions:
            parsed = with_conditions(parsed, conditions, snapshot)
        return cursor_at(parsed, make_plan(snapshot, parsed), offset)


def _entity_cells(
    shared: SharedState, owner: EntityType, columns: list[AskColumn], hits: list[Hit]
) -> list[list[ShownValue]]:
    """A row of cells for each hit of a type."""
    fields = [column.field for column in columns if column.field]
    cited_paths = {source.path for hit in hits for source in (hit.evidence or {}).values()}
    with shared.memory.snapshot() as snapshot:
        states_by_id = field_states(snapshot, owner, fields, (hit.entity_id for hit in hits))
        indexed = indexed_among(snapshot, cited_paths)

    def cell(hit: Hit, name: str, state: int) -> ShownValue:
        source = (hit.evidence or {}).get(name)
        place: dict[str, Any] = {}
        if source and source.path in indexed:  # a typed decision stands in no note
            place = {"path": source.path, "line": source.line, "page": source.page}
        address = entity_url(owner.name, hit.entity_id, field=name, **place)
        return ShownValue(hit.fields.get(name), State(state).name, address)

    rows = []
    for hit in hits:
        states = states_by_id.get(hit.entity_id, [State.MISSING.value] * len(columns))  # it may have gone meanwhile
        rows.append([cell(hit, column.name, state) for column, state in zip(columns, states, strict=True)])
    return rows


def _note_cells(shared: SharedState, columns: list[AskColumn], hits: list[Hit]) -> list[list[ShownValue]]:
    """A row of cells for each hit that is a note."""
    with shared.memory.snapshot() as snapshot:
        stated = stated_in(snapshot, [hit.path for hit in hits], [column.name for column in columns])

    def cell(path: str, name: str) -> ShownValue:
        found = stated[path].get(name)
        if found is None:
            return ShownValue(None, "", None)
        return ShownValue(found.value, "", url("/note", path=path, line=found.line or None))

    return [[cell(hit.path, column.name) for column in columns] for hit in hits]
