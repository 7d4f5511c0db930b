"""An entity or a note beside its source, and the pictures of a PDF's pages."""

from collections.abc import Iterator
from itertools import zip_longest
from typing import NamedTuple

from starlette.responses import Response

from index_store.reads.browsing import owner_of_attachment
from index_store.reads.references import entity_of_note
from ontology_packs.catalog import EntityType
from ontology_packs.errors import BadUserInput
from ontovault.workbench.names import referred, titles_of
from ontovault.workbench.page_request import NotFound, PageRequest, redirect
from ontovault.workbench.pictures import boxes_of, follows
from ontovault.workbench.question import Question, condition_of
from ontovault.workbench.rendering import entity_url
from ontovault.workbench.shared_state import SharedState
from ontovault.workbench.source import MarkedText
from ontovault.workbench.source_pane import Pane, asked_pane
from ontovault.workbench.wording import labels
from recall import Explanation, Result
from recall.inspect.amendments import amendments_of, changes_made_by
from recall.inspect.explain import FieldExplanation

DAGSTER = "http://127.0.0.1:3000"  # where `ontovault ui` listens unless told otherwise
_LISTED_REFERRERS = 12
_LISTED_CHANGES = 50
_CONTEXT = 200  # characters around a mark, by which its words are found on the picture


class Referrers(NamedTuple):
    """The entities of one type that refer to an entity by one field."""

    owner: EntityType
    label: str
    result: Result
    url: str


def explained(shared: SharedState, entity_id: str, field: str | None = None) -> Explanation:
    try:
        return shared.memory.explain(entity_id, field)
    except BadUserInput as error:
        raise NotFound(str(error)) from None


def state_of(field: FieldExplanation) -> str:
    """The name of a field's state, as `STATES` has it."""
    if field.confidence:
        return "ABSENT" if field.value is None else field.confidence
    return "INVALID" if any(item.problem and not item.rejected for item in field.evidence) else "MISSING"


def entity(request: PageRequest) -> Response:
    shared = request.shared
    found = explained(shared, request.query.get("id", ""))
    owner = shared.catalog.types[found.entity_type]
    values = [(owner.fields[name], item.value) for name, field in found.fields.items() for item in field.evidence]
    changes = shared.memory.changes(found.entity_id, schema=owner.schema, limit=_LISTED_CHANGES)
    with shared.memory.snapshot() as snapshot:
        methods = snapshot.publication.methods
        steps = [*amendments_of(snapshot, owner, found.entity_id), *changes_made_by(snapshot, owner, found.entity_id)]
    references = {name: field.value for name, field in found.fields.items() if owner.fields[name].spec.to}
    in_amendments = [(owner.name, entity_id) for step in steps for entity_id in (step.entity_id, step.amendment_id)]
    return request.page(
        "entity.html",
        entity=found,
        owner=owner,
        states={name: state_of(field) for name, field in found.fields.items()},
        focus=request.query.get("field"),
        pane=asked_pane(request, found, request.query.get("field")),
        note=shared.memory.read_note(found.path, end_line=1),
        titles=titles_of(shared, [(owner.name, found.entity_id), *referred(values), *in_amendments]),
        amendments=sorted(steps, key=lambda step: (step.day is None, step.day or "", step.amendment_id)),
        refers_to={name: value for name, value in references.items() if value},
        referrers=list(_referrers(shared, owner, found.entity_id)),
        changes=changes,
        catalog=shared.catalog,
        methods=methods,
        dagster=found.run.run_id and f"{DAGSTER}/runs/{found.run.run_id}",
    )


def note(request: PageRequest) -> Response:
    """The page of a file. One that belongs to an entity leads on to that entity's page."""
    pane = asked_pane(request, None)
    path = pane.source.path
    with request.shared.memory.snapshot() as snapshot:
        owners = entity_of_note(snapshot.connection, path) or owner_of_attachment(snapshot, path)
    if owners:
        return redirect(entity_url(*owners, path=path, line=pane.line, page=pane.page))
    return request.page("note.html", pane=pane, note=request.shared.memory.read_note(path, end_line=1))


def source(request: PageRequest) -> Response:
    """The pane alone, for a page to swap in."""
    return request.page("source.html", pane=_pane(request))


def _pane(request: PageRequest) -> Pane:
    found = explained(request.shared, request.query["id"]) if request.query.get("id") else None
    return asked_pane(request, found, request.query.get("field"))


def picture(request: PageRequest) -> Response:
    """One page of a PDF as a PNG."""
    with request.shared.memory.snapshot() as snapshot:
        source = MarkedText.of(snapshot, request.query.get("path", ""))
    page = request.number("page") or 1
    if page > len(source.page_starts):
        raise NotFound(f"{source.path} has no page {page}.")
    drawn = request.shared.pictures.of(source.path, source.hash, page)
    response = Response(drawn.png, media_type="image/png")
    if request.query.get("v") == source.version:
        response.headers["Cache-Control"] = "private, max-age=600"
    return response


def picture_marks(request: PageRequest) -> Response:
    """What lies over a picture: the highlights, and unseen words that can be selected."""
    pane = _pane(request)
    source = pane.source
    if not pane.page:
        raise NotFound(f"{source.path} has no pages.")
    drawn = request.shared.pictures.of(source.path, source.hash, pane.page)
    marks = []
    for mark in dict.fromkeys(pane.marks):
        if source.page_at(mark.start) <= pane.page <= source.page_at(mark.end - 1):
            before = source.text[max(0, mark.start - _CONTEXT) : mark.start]
            after = source.text[mark.end : mark.end + _CONTEXT]
            line = source.text.count("\n", 0, mark.start) + 1
            marks.append((mark, line, boxes_of(drawn, before, source.text[mark.start : mark.end], after)))
    words = []
    for word, following in zip_longest(drawn.words, drawn.words[1:]):
        if following and follows(word, following):  # so that a selection has no gaps
            word = word._replace(right=following.left)
        words.append(word)
    return request.page("page_marks.html", picture=drawn, marks=marks, words=words)


def _referrers(shared: SharedState, owner: EntityType, entity_id: str) -> Iterator[Referrers]:
    """The entities that refer to this one, by their type and field."""
    for coverage in shared.type_coverages():
        other = coverage.owner
        for name, counts in coverage.fields.items():
            is_ever_stated = counts.get("MISSING", 0) < coverage.total
            if other.fields[name].spec.to != owner.name or not is_ever_stated:
                continue
            asked = {"schema": other.schema, "filters": {name: {"eq": entity_id}}, "confidenceMinimum": "AMBIGUOUS"}
            result = shared.memory.query(asked | {"limit": _LISTED_REFERRERS, "undecidedLimit": 0})
            if result.hits:
                question = Question(other.schema, filter=(condition_of(name, "=", entity_id),), confidence="AMBIGUOUS")
                yield Referrers(other, labels(other)[name], result, question.url())
