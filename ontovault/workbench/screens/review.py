"""Review: one item at a time. The address holds the queue, what was skipped, and what can be undone."""

import json
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

from starlette.datastructures import QueryParams
from starlette.responses import Response

from ontology_packs.catalog import EntityType
from ontology_packs.errors import BadUserInput
from ontology_packs.fields import Field, as_typed
from ontology_packs.names import digest
from ontology_packs.validation import validated
from ontovault.actions.decisions.request import DecisionRequest
from ontovault.workbench import deciding
from ontovault.workbench.names import Titles, referred, titles_of
from ontovault.workbench.page_request import PageRequest, number_in, redirect
from ontovault.workbench.rendering import entity_url, url
from ontovault.workbench.screens.entity import explained, state_of
from ontovault.workbench.shared_state import BRIEF_SECONDS, FieldKey, SharedState
from ontovault.workbench.source import MarkedText
from ontovault.workbench.source_pane import pane_of
from recall import Explanation, Review, ReviewItem
from recall.inspect.explain import Evidence, suggestions_of
from recall.query.answering.accuracy import USUAL_SAMPLE
from steward_reports.review import candidates_among, proposed_among

_UNDOABLE = 20  # decisions, whose ids the address keeps
_ITEMS_AHEAD = 2  # the one to show, and the next, whose picture is fetched early
_SKIP_MARK_LENGTH = 8
_REFUSED = 400
_STALE = 409


@dataclass(frozen=True)
class ReviewSession:
    """Where a steward is in a review. Each attribute is a key of the address."""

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
        """The session without the item that is shown ahead of the queue."""
        return replace(self, item="", of="", back="")

    @property
    def skip_marks(self) -> set[str]:
        return {mark for mark in self.skipped.split(".") if mark}

    @property
    def decision_ids(self) -> list[str]:
        return [decision_id for decision_id in self.made.split(".") if decision_id]


class _Queue(NamedTuple):
    """The head of the review queue, as one session sees it."""

    review: Review
    ahead: list[ReviewItem]  # neither decided nor skipped
    left: int  # in the whole queue, with the skipped
    skipped: int
    has_unpublished: bool  # decisions, whose items the index still has


class _Ticked(NamedTuple):
    """A candidate as the form sends it back."""

    value: Any
    quote: Any


def review(request: PageRequest) -> Response:
    if "only" in request.query:  # from the menu of fields
        schema, _, field = request.query["only"].rpartition(":")
        return redirect(url("/review", schema=schema, field=field))
    if request.query.get("field") and request.shared.awaits_packs():  # it may be the field that was just added
        return request.page("loading.html")
    session = ReviewSession.from_query(request.query)
    type_name, _, entity_id = session.item.partition(":")
    if (type_name, entity_id, session.of) in deciding.unpublished(request.shared):  # Back, to what was just decided
        request.shared.publish()
    return _page(request, session)


def decide(request: PageRequest) -> Response:
    """Takes the review's form: a decision, an undo, or the draw of a spot check."""
    shared = request.shared
    form = request.form
    session = ReviewSession.from_query(request.query)
    at_this_item = replace(session, item=form.get("entity", ""), of=form.get("field", ""))
    if form.get("action") == "draw":
        return _draw(request, session)
    try:
        if form.get("action") == "undo":
            return _undo(request, at_this_item)
        decision = deciding.decide(shared, _decision_request(shared, form), request.steward)
    except BadUserInput as error:
        status = _STALE if error.code == "STALE_DECISION" else _REFUSED
        return _page(request, at_this_item, status, str(error))
    if session.back:
        shared.publish()
        return redirect(entity_url(decision.entity_type, decision.entity_id, field=decision.field))
    made = ".".join([*session.decision_ids, decision.id][-_UNDOABLE:])
    if decision.action == "reject" and form.get("others") and shared.publish(BRIEF_SECONDS):
        [field] = shared.memory.explain(at_this_item.item, at_this_item.of).fields.values()
        if field.confidence != "EXTRACTED":  # the other candidates still need an answer
            return redirect(at_this_item.url(made=made))
    return redirect(session.onward.url(made=made))


def _undo(request: PageRequest, session: ReviewSession) -> Response:
    deciding.undo(request.shared, session.item, session.of, request.form.get("decision", ""), request.steward)
    if session.back:
        return redirect(url("/entity", id=session.item, field=session.of))
    return redirect(session.url())


def _draw(request: PageRequest, session: ReviewSession) -> Response:
    size = number_in(request.form, "size") or USUAL_SAMPLE
    drawn = request.shared.memory.review(session.schema or None, session.field or None, sample=size, limit=0)
    if not drawn.total:
        raise BadUserInput("There is nothing to spot-check, since no value here is inferred.")
    request.shared.publish(BRIEF_SECONDS)
    return redirect(url("/review", schema=session.schema, field=session.field, sample="open"))


def _decision_request(shared: SharedState, form: QueryParams) -> DecisionRequest:
    """The decision that the pressed button asks for."""
    if not (form.get("basis") and form.get("text")):
        raise BadUserInput("The form does not say what was shown. Reload the page.")
    asked: dict[str, Any] = {
        "entityId": form.get("entity", ""),
        "field": form.get("field", ""),
        "basis": f"{form['basis']}.{form['text']}",
        "why": form.get("why"),
    }
    match form.get("action"):
        case "none":
            asked["none"] = True
        case "value":
            lines = [line for text in form.getlist("value") for line in text.splitlines() if line.strip()]
            asked["value"] = lines if len(lines) > 1 else "".join(lines)
            asked["quote"] = _selected_quote(shared, form)
        case "yes" | "no" as answer:
            asked["value"] = as_typed(answer == "yes")
            ticked = _ticked(form) if form.get("candidate") else []
            shown_quote = next((candidate.quote for candidate in ticked if candidate.value == asked["value"]), None)
            asked["quote"] = _selected_quote(shared, form) or shown_quote
        case "accept":
            ticked = _ticked(form)
            selected = None if form.get("value") else _selected_quote(shared, form)  # a passage that bears it out
            asked["value"] = [candidate.value for candidate in ticked]
            asked["quote"] = selected or ticked[0].quote
        case "reject":
            ticked = _ticked(form)
            if len(ticked) > 1:
                raise BadUserInput("Tick only the candidate to reject. To keep some, tick those and accept.")
            asked["reject"] = ticked[0].value
    return validated(DecisionRequest, asked)


def _selected_quote(shared: SharedState, form: QueryParams) -> str | None:
    """The sentences around the words that were selected in the source, if any were."""
    words = form.get("quote")
    if not words:
        return None
    with shared.memory.snapshot() as snapshot:
        source = MarkedText.of(snapshot, form.get("path", ""))
    line = number_in(form, "line")
    page = number_in(form, "page")
    return source.sentences_around(words, form.get("before", ""), line, page) or words


def _ticked(form: QueryParams) -> list[_Ticked]:
    """The candidates that were ticked, of which there must be one at least."""
    try:
        ticked = [_Ticked(*json.loads(posted)) for posted in form.getlist("candidate")]
    except (ValueError, TypeError, RecursionError):
        ticked = []
    if not ticked:
        raise BadUserInput("Choose a candidate first, or type a value.")
    return ticked


def _page(request: PageRequest, session: ReviewSession, status: int = 200, problem: str | None = None) -> Response:
    """The page of the session's next item, or that which says that none is left."""
    shared = request.shared
    with shared.memory.snapshot() as snapshot:
        publication = snapshot.publication
    queue = _queue(shared, session)
    made = [shared.decisions[decision_id] for decision_id in session.decision_ids if decision_id in shared.decisions]
    last = made[-1] if made else None
    context: dict[str, Any] = {
        "session": session,
        "problem": problem,
        "is_stale": status == _STALE,
        "left": queue.left,
        "skipped": queue.skipped,
        "is_reading": bool(publication.pending.keys() - set(publication.costly)),  # so more items may come
        "last": last,
        "catalog": shared.catalog,
        "methods": publication.methods,
        "alike_names": queue.review.alike_names_total,
        "usual_sample": USUAL_SAMPLE,
        "types": [coverage.owner for coverage in shared.types_in_use()],
        "titles": titles_of(shared, [(last.entity_type, last.entity_id)] if last else []),
    }
    if not (session.item or queue.ahead):
        if queue.has_unpublished:  # this page leads to the answer, which must have the last decision
            shared.publish()
        return request.page("review_done.html", status, **context)
    of_item = _item_context(shared, session, queue, request.form if status == _REFUSED else None)
    of_item["titles"] |= context["titles"]
    return request.page("review.html", status, **context | of_item)


def _queue(shared: SharedState, session: ReviewSession) -> _Queue:
    unpublished = deciding.unpublished(shared)  # before the queue is read, or an item could slip between the two
    skip_marks = session.skip_marks
    asked: dict[str, Any] = {"conditions": session.filter, "confidence_minimum": session.confidence or "EXTRACTED"}
    if session.sample:
        asked = {"sample": 0}  # the open items, with no new draw
    limit = len(skip_marks) + len(unpublished) + _ITEMS_AHEAD
    review = shared.memory.review(session.schema or None, session.field or None, limit=limit, **asked)
    undecided = [item for item in review.items if _key_of(item) not in unpublished]
    ahead = [item for item in undecided if _skip_mark(_key_of(item)) not in skip_marks]
    just_decided = len(review.items) - len(undecided)
    return _Queue(review, ahead, review.total - just_decided, len(undecided) - len(ahead), bool(unpublished))


def _item_context(
    shared: SharedState, session: ReviewSession, queue: _Queue, refused_form: QueryParams | None
) -> dict[str, Any]:
    """What the template needs to show one field for deciding: that which the address names, or the queue's next."""
    if session.item:
        entity_id = session.item
        name = session.of
    else:
        first = queue.ahead[0]
        entity_id = f"{first.entity_type}:{first.entity_id}"
        name = first.field
    entity = explained(shared, entity_id, name)
    if len(entity.fields) != 1 or not name:
        raise BadUserInput("The address names no field to decide.")
    [(name, explanation)] = entity.fields.items()
    owner = shared.catalog.types[entity.entity_type]
    field = owner.fields[name]
    key = (entity.entity_type, entity.entity_id, name)
    item = next((item for item in queue.review.items if _key_of(item) == key), None)
    candidates = item.candidates if item else _candidates(shared, owner, entity, name)
    referred_to = referred((field, candidate.value) for candidate in candidates)
    titles = titles_of(shared, [(entity.entity_type, entity.entity_id), *referred_to])
    picked = _picked(refused_form, field, candidates, titles)
    if to_show := picked or candidates:
        pane = pane_of(shared, entity, name, to_show[0].path, to_show[0].line, to_show[0].page)
    else:
        pane = pane_of(shared, entity, name)
    return {
        "entity": entity,
        "owner": owner,
        "field": field,
        "explanation": explanation,
        "state": state_of(explanation),
        "item": item,
        "candidates": [(candidate, _posted(candidate)) for candidate in candidates],
        "picked": picked,
        "basis": item.basis.partition(".")[0] if item else deciding.basis(explanation),
        "text": deciding.text_version(shared, entity),
        "pane": pane,
        "titles": titles,
        "skip_url": session.onward.url(skipped=".".join([*sorted(session.skip_marks), _skip_mark(key)])),
        "next_picture": _next_picture(shared, [other for other in queue.ahead if other is not item]),
        "typed": refused_form or {},
    }


def _candidates(shared: SharedState, owner: EntityType, entity: Explanation, name: str) -> list[Evidence]:
    """The candidates of a field that is not in the queue. A steward's "not stated" is none."""
    with shared.memory.snapshot() as snapshot:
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
    """What the form sends for a candidate: its value and not its number, so that what is recorded is what was seen.

    A model's guess takes its quote along, since the model may have guessed anew by the time it is accepted.
    """
    quote = candidate.quote if candidate.guessed else None
    return json.dumps([candidate.words if candidate.value is None else as_typed(candidate.value), quote])


def _next_picture(shared: SharedState, items: list[ReviewItem]) -> str | None:
    """The address of the next item's picture, for the browser to fetch while the steward reads this one."""
    if not (items and items[0].candidates):
        return None
    candidate = items[0].candidates[0]
    if not candidate.page:
        return None
    return pane_of(shared, None, None, candidate.path, candidate.line, candidate.page).picture_url


def _key_of(item: ReviewItem) -> FieldKey:
    return item.entity_type, item.entity_id, item.field


def _skip_mark(key: FieldKey) -> str:
    """A short digest by which the address remembers a skipped item."""
    return digest(*key)[:_SKIP_MARK_LENGTH]
