"""An entity or a note beside its source, and the pictures of a PDF's pages."""

from collections.abc import Iterator
from itertools import zip_longest
from typing import NamedTuple

from starlette.responses import Response

from index_store.reads.browsing import owner_of_attachment
from index_store.reads.references import entity_of_note
from ontology_packs.catalog import EntityType
from ontology_packs.errors import BadUserInput
from ontovault.workbench.desk import Desk
from ontovault.workbench.names import referred, titles_of
from ontovault.workbench.pictures import boxes_of, follows
from ontovault.workbench.question import Question, condition_of
from ontovault.workbench.rendering import entity_url
from ontovault.workbench.source import MarkedText
from ontovault.workbench.source_pane import Pane, asked_pane
from ontovault.workbench.visit import NotFound, Visit, redirect
from ontovault.workbench.wording import labels
from recall import Explanation, Result
from recall.inspect.amendments import amendments_of, changes_made_by
from recall.inspect.explain import FieldExplanation

DAGSTER = "http://127.0.0.1:3000"  # where `ontovault ui` listens unless told otherwise
_LISTED_REFERRERS = 12
_CONTEXT = 200


class Referrers(NamedTuple):
    owner: EntityType
    label: str
    result: Result
    url: str


def explained(desk: Desk, entity_id: str, field: str | None = None) -> Explanation:
    try:
        return desk.memory.explain(entity_id, field)
    except BadUserInput as error:
        raise NotFound(str(error)) from None


def state_of(field: FieldExplanation) -> str:
    if field.confidence:
        return "ABSENT" if field.value is None else field.confidence
    return "INVALID" if any(item.problem and not item.rejected for item in field.evidence) else "MISSING"


def entity(visit: Visit) -> Response:
    desk = visit.desk
    found = explained(desk, visit.query.get("id", ""))
    owner = desk.catalog.types[found.entity_type]
    values = [(owner.fields[name], item.value) for name, field in found.fields.items() for item in field.evidence]
    changes = desk.memory.changes(found.entity_id, schema=owner.schema, limit=50)
    with desk.memory.snapshot() as snapshot:
        methods = snapshot.publication.methods
        steps = [*amendments_of(snapshot, owner, found.entity_id), *changes_made_by(snapshot, owner, found.entity_id)]
    tied = [(owner.name, entity_id) for step in steps for entity_id in (step.entity_id, step.amendment_id)]
    return visit.page(
        "entity.html",
        entity=found,
        owner=owner,
        states={name: state_of(field) for name, field in found.fields.items()},
        focus=visit.query.get("field"),
        pane=asked_pane(visit, found, visit.query.get("field")),
        note=desk.memory.read_note(found.path, end_line=1),
        titles=titles_of(desk, [(owner.name, found.entity_id), *referred(values), *tied]),
        amendments=sorted(steps, key=lambda step: (step.day is None, step.day or "", step.amendment_id)),
        refers_to={
            name: field.value for name, field in found.fields.items() if owner.fields[name].spec.to and field.value
        },
        referrers=list(_referrers(desk, owner, found.entity_id)),
        changes=changes,
        catalog=desk.catalog,
        methods=methods,
        dagster=found.run.run_id and f"{DAGSTER}/runs/{found.run.run_id}",
    )


def note(visit: Visit) -> Response:
    pane = asked_pane(visit, None)
    path = pane.source.path
    with visit.desk.memory.snapshot() as snapshot:
        owners = entity_of_note(snapshot.connection, path) or owner_of_attachment(snapshot, path)
    if owners:
        return redirect(entity_url(*owners, path=path, line=pane.line, page=pane.page))
    return visit.page("note.html", pane=pane, note=visit.desk.memory.read_note(path, end_line=1))


def source(visit: Visit) -> Response:
    """The pane alone, for a page to swap in."""
    return visit.page("source.html", pane=_pane(visit))


def _pane(visit: Visit) -> Pane:
    found = explained(visit.desk, visit.query["id"]) if visit.query.get("id") else None
    return asked_pane(visit, found, visit.query.get("field"))


def picture(visit: Visit) -> Response:
    with visit.desk.memory.snapshot() as snapshot:
        source, page = MarkedText.of(snapshot, visit.query.get("path", "")), visit.number("page") or 1
    if page > len(source.page_starts):
        raise NotFound(f"{source.path} has no page {page}.")
    drawn = visit.desk.pictures.of(source.path, source.hash, page)
    is_pinned = visit.query.get("v") == source.hash[:12]
    return Response(
        drawn.png, media_type="image/png", headers={"Cache-Control": "private, max-age=600"} if is_pinned else None
    )


def picture_marks(visit: Visit) -> Response:
    """What lies over a picture: the highlights, and unseen words that can be selected."""
    pane = _pane(visit)
    source = pane.source
    if not pane.page:
        raise NotFound(f"{source.path} has no pages.")
    drawn, marks = visit.desk.pictures.of(source.path, source.hash, pane.page), []
    for mark in dict.fromkeys(pane.marks):
        if source.page_at(mark.start) <= pane.page <= source.page_at(mark.end - 1):
            before, after = source.text[max(0, mark.start - _CONTEXT) : mark.start], source.text[mark.end :][:_CONTEXT]
            line = source.text.count("\n", 0, mark.start) + 1
            marks.append((mark, line, boxes_of(drawn, before, source.text[mark.start : mark.end], after)))
    words = [
        word._replace(right=following.left) if following and follows(word, following) else word
        for word, following in zip_longest(drawn.words, drawn.words[1:])
    ]
    return visit.page("page_marks.html", picture=drawn, marks=marks, words=words)


def _referrers(desk: Desk, owner: EntityType, entity_id: str) -> Iterator[Referrers]:
    for other, total, counts in desk.types():
        stated = (name for name, states in counts.items() if states.get("MISSING", 0) < total)
        for name in (name for name in stated if other.fields[name].spec.to == owner.name):
            request = {"schema": other.schema, "filters": {name: {"eq": entity_id}}, "confidenceMinimum": "AMBIGUOUS"}
            result = desk.memory.query(request | {"limit": _LISTED_REFERRERS, "undecidedLimit": 0})
            if result.hits:
                question = Question(other.schema, filter=(condition_of(name, "=", entity_id),), confidence="AMBIGUOUS")
                yield Referrers(other, labels(other)[name], result, question.url())
