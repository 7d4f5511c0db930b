"""Review: one item at a time. The address holds the queue, what was skipped, and what can be undone."""

import json
from dataclasses import dataclass, replace
from typing import Any

from starlette.datastructures import QueryParams
from starlette.responses import Response

from ontology_packs.catalog import EntityType
from ontology_packs.errors import BadUserInput
from ontology_packs.fields import Field, as_typed
from ontology_packs.names import digest
from ontology_packs.validation import validated
from ontovault.actions.decisions.request import DecisionRequest
from ontovault.workbench import deciding
from ontovault.workbench.desk import BRIEF_SECONDS, Desk
from ontovault.workbench.names import Titles, referred, titles_of
from ontovault.workbench.rendering import entity_url, url
from ontovault.workbench.screens.entity import explained, state_of
from ontovault.workbench.source import MarkedText
from ontovault.workbench.source_pane import pane_of
from ontovault.workbench.visit import Visit, number_in, redirect
from recall import Explanation, Review, ReviewItem
from recall.inspect.explain import Evidence, suggestions_of
from recall.query.answering.accuracy import USUAL_SAMPLE
from steward_reports.review import candidates_among, proposed_among

_UNDOABLE = 20


@dataclass(frozen=True)
class ReviewSession:
    """Each attribute is a key of the address."""

    schema: str
    field: str
    filter: list[str]
    confidence: str
    sample: str  # `open` for the spot checks' open items in place of the queue
    skipped: str  # marks of items, joined by dots
    made: str  # ids of decisions, likewise
    item: str  # an entity to show ahead of the queue
    of: str  # and its field
    back: str  # `entity` if the item was opened from its entity's page

    @classmethod
    def from_query(cls, query: QueryParams) -> "ReviewSession":
        texts = {key: query.get(key, "") for key in cls.__annotations__ if key != "filter"}
        return cls(filter=query.getlist("filter"), **texts)

    def url(self, **changes: Any) -> str:
        return url("/review", **vars(self) | changes)

    @property
    def onward(self) -> "ReviewSession":
        return replace(self, item="", of="", back="")


def review(visit: Visit) -> Response:
    if "only" in visit.query:  # from the menu of fields
        schema, _, field = visit.query["only"].rpartition(":")
        return redirect(url("/review", schema=schema, field=field))
    if visit.query.get("field") and visit.desk.awaits_packs():  # it may be the field that was just added
        return visit.page("loading.html")
    sitting = ReviewSession.from_query(visit.query)
    type_name, _, entity_id = sitting.item.partition(":")
    if (type_name, entity_id, sitting.of) in deciding.unpublished(visit.desk):  # Back, to what was just decided
        visit.desk.publish()
    return _page(visit, sitting)


def decide(visit: Visit) -> Response:
    desk, form, sitting = visit.desk, visit.form, ReviewSession.from_query(visit.query)
    here = replace(sitting, item=form.get("entity", ""), of=form.get("field", ""))
    if form.get("action") == "draw":
        return _draw(visit, sitting)
    try:
        if form.get("action") == "undo":
            deciding.undo(desk, here.item, here.of, form.get("decision", ""), visit.steward)
            return redirect(url("/entity", id=here.item, field=here.of) if sitting.back else here.url())
        decision = deciding.decide(desk, _request(desk, form), visit.steward)
    except BadUserInput as error:
        is_stale = error.code == "STALE_DECISION"
        return _page(visit, here, 409 if is_stale else 400, str(error))
    made = ".".join([*filter(None, sitting.made.split(".")), decision.id][-_UNDOABLE:])
    if sitting.back:
        desk.publish()
        return redirect(entity_url(decision.entity_type, decision.entity_id, field=decision.field))
    if decision.action == "reject" and form.get("others") and desk.publish(BRIEF_SECONDS):
        [field] = desk.memory.explain(here.item, here.of).fields.values()
        if field.confidence != "EXTRACTED":  # the other candidates still need an answer
            return redirect(here.url(made=made))
    return redirect(sitting.onward.url(made=made))


def _draw(visit: Visit, sitting: ReviewSession) -> Response:
    size = number_in(visit.form, "size") or USUAL_SAMPLE
    if not visit.desk.memory.review(sitting.schema or None, sitting.field or None, sample=size, limit=0).total:
        raise BadUserInput("There is nothing to spot-check, since no value here is inferred.")
    visit.desk.publish(BRIEF_SECONDS)
    return redirect(url("/review", schema=sitting.schema, field=sitting.field, sample="open"))


def _request(desk: Desk, form: QueryParams) -> DecisionRequest:
    if not (form.get("basis") and form.get("text")):
        raise BadUserInput("The form does not say what was shown. Reload the page.")
    asked: dict[str, Any] = {"entityId": form.get("entity", ""), "field": form.get("field", "")}
    asked |= {"basis": f"{form['basis']}.{form['text']}", "why": form.get("why")}
    match form.get("action"):
        case "none":
            asked["none"] = True
        case "value":
            lines = [line for text in form.getlist("value") for line in text.splitlines() if line.strip()]
            asked |= {"value": lines if len(lines) > 1 else "".join(lines), "quote": _quote(desk, form)}
        case "yes" | "no" as answer:
            value = as_typed(answer == "yes")
            picked = _chosen(form) if form.get("candidate") else []
            shown_quote = next((quote for candidate, quote in picked if candidate == value), None)
            asked |= {"value": value, "quote": _quote(desk, form) or shown_quote}
        case "accept":
            values, quotes = zip(*_chosen(form), strict=True)
            selected = None if form.get("value") else _quote(desk, form)  # a passage that bears out a choice
            asked |= {"value": list(values), "quote": selected or quotes[0]}
        case "reject":
            if len(chosen := _chosen(form)) > 1:
                raise BadUserInput("Tick only the candidate to reject. To keep some, tick those and accept.")
            asked["reject"] = chosen[0][0]
    return validated(DecisionRequest, asked)


def _quote(desk: Desk, form: QueryParams) -> str | None:
    if not (words := form.get("quote")):
        return None
    with desk.memory.snapshot() as snapshot:
        source = MarkedText.of(snapshot, form.get("path", ""))
    line, page = (number_in(form, key) for key in ("line", "page"))
    return source.sentences_around(words, form.get("before", ""), line, page) or words


def _chosen(form: QueryParams) -> list[tuple[Any, Any]]:
    try:
        chosen = [(value, quote) for value, quote in map(json.loads, form.getlist("candidate"))]
    except (ValueError, TypeError, RecursionError):
        chosen = []
    if not chosen:
        raise BadUserInput("Choose a candidate first, or type a value.")
    return chosen


def _page(visit: Visit, sitting: ReviewSession, status: int = 200, problem: str | None = None) -> Response:
    desk, skipped = visit.desk, set(filter(None, sitting.skipped.split(".")))
    unpublished = deciding.unpublished(desk)  # before the queue is read, or an item could slip between the two
    with desk.memory.snapshot() as snapshot:
        publication = snapshot.publication
    methods = publication.methods
    queue = _queue(desk, sitting, len(skipped) + len(unpublished) + 2)
    undecided = [item for item in queue.items if (item.entity_type, item.entity_id, item.field) not in unpublished]
    ahead = [item for item in undecided if _mark(item.entity_type, item.entity_id, item.field) not in skipped]
    made = [desk.made[name] for name in sitting.made.split(".") if name in desk.made]
    context: dict[str, Any] = {"sitting": sitting, "problem": problem, "is_stale": status == 409}
    context |= {"left": queue.total - (len(queue.items) - len(undecided)), "skipped": len(undecided) - len(ahead)}
    context["is_reading"] = bool(
        publication.pending.keys() - set(publication.costly)
    )  # so more items may come at any moment
    context |= {"last": made[-1] if made else None, "catalog": desk.catalog}
    context["alike_names"] = queue.alike_names_total
    context["usual_sample"] = USUAL_SAMPLE
    context["types"] = [filled.owner for filled in desk.types() if filled.total]
    named = [(decision.entity_type, decision.entity_id) for decision in made[-1:]]
    if not (sitting.item or ahead):
        if unpublished:  # this page leads to the answer, which must have the last decision
            desk.publish()
        return visit.page("review_done.html", status, titles=titles_of(desk, named), **context)
    entity_id, name = (sitting.item, sitting.of) if sitting.item else (_id_of(ahead[0]), ahead[0].field)
    entity = explained(desk, entity_id, name)
    if len(entity.fields) != 1 or not name:
        raise BadUserInput("The address names no field to decide.")
    [(name, explanation)] = entity.fields.items()
    key, owner = (entity.entity_type, entity.entity_id, name), desk.catalog.types[entity.entity_type]
    item = next((item for item in queue.items if (item.entity_type, item.entity_id, item.field) == key), None)
    candidates = item.candidates if item else _candidates(desk, owner, entity, name)
    named += [key[:2], *referred((owner.fields[name], candidate.value) for candidate in candidates)]
    titles = titles_of(desk, named)
    picked = _picked(visit.form if status == 400 else None, owner.fields[name], candidates, titles)
    place = next(((found.path, found.line, found.page) for found in (*picked, *candidates)), ())
    return visit.page(
        "review.html",
        status,
        entity=entity,
        owner=owner,
        field=owner.fields[name],
        explanation=explanation,
        state=state_of(explanation),
        item=item,
        candidates=[(candidate, _posted(candidate)) for candidate in candidates],
        picked=picked,
        basis=item.basis.partition(".")[0] if item else deciding.basis(explanation),
        text=deciding.text_version(desk, entity),
        pane=pane_of(desk, entity, name, *place),
        titles=titles,
        methods=methods,
        skip_url=sitting.onward.url(skipped=".".join([*sorted(skipped), _mark(*key)])),
        next_picture=_next_picture(desk, [other for other in ahead if other is not item]),
        typed=visit.form if status == 400 else {},
        **context,
    )


def _queue(desk: Desk, sitting: ReviewSession, limit: int) -> Review:
    if sitting.sample:
        return desk.memory.review(sitting.schema or None, sitting.field or None, limit=limit, sample=0)
    asked: dict[str, Any] = {"conditions": sitting.filter, "confidence_minimum": sitting.confidence or "EXTRACTED"}
    return desk.memory.review(sitting.schema or None, sitting.field or None, limit=limit, **asked)


def _candidates(desk: Desk, owner: EntityType, entity: Explanation, name: str) -> list[Evidence]:
    """Of a field that is not in the queue. A steward's "not stated" is no candidate."""
    with desk.memory.snapshot() as snapshot:
        suggested = suggestions_of(snapshot, owner, entity.entity_id, owner.fields[name])
    found = [item for item in entity.fields[name].evidence if item.value is not None or item.problem]
    return candidates_among(found, suggested, entity.fields[name].decisions or [], owner.fields[name])


def _picked(refused: QueryParams | None, field: Field, candidates: list[Evidence], titles: Titles) -> list[Evidence]:
    """The candidates that the page opens with. A form that was refused keeps its own."""
    if refused and refused.get("basis"):
        return [candidate for candidate in candidates if _posted(candidate) in refused.getlist("candidate")]
    if field.spec.to:  # one that leads to no entity is no answer to offer
        candidates = [candidate for candidate in candidates if (field.spec.to, candidate.value) in titles]
    return proposed_among(candidates, is_list=field.spec.is_list)


def _posted(candidate: Evidence) -> str:
    """The value itself and not its number, so that what is recorded is what was seen.

    A model's guess takes its quote along, since the model may have guessed anew by the time it is accepted.
    """
    quote = candidate.quote if candidate.guessed else None
    return json.dumps([candidate.words if candidate.value is None else as_typed(candidate.value), quote])


def _next_picture(desk: Desk, items: list[ReviewItem]) -> str | None:
    """For the browser to fetch while the steward reads this item."""
    first = next((candidate for item in items[:1] for candidate in item.candidates), None)
    return pane_of(desk, None, None, first.path, first.line, first.page).picture_url if first and first.page else None


def _id_of(item: ReviewItem) -> str:
    return f"{item.entity_type}:{item.entity_id}"


def _mark(*key: str) -> str:
    return digest(*key)[:8]
