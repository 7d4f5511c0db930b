"""From a request to the decision that is recorded, or to a message that says what is wrong with it."""

import os
from collections import defaultdict
from collections.abc import Callable, Collection
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from functools import cache, cached_property, partial
from typing import Any, cast

from extractors.machine_readable import listed_value
from extractors.note import Property
from extractors.resolution import agreement_key
from index_store.generation.snapshot import Snapshot
from index_store.reads.decisions import published_decision_ids
from index_store.reads.entities import (
    amended_values,
    entity_ids,
    file_hash,
    is_path_id,
    is_yet_to_be_read,
    member_and_attached_paths,
)
from index_store.reads.links import LinkResolver
from index_store.stewardship.decisions import FORMAT_VERSION, Action, Decision, DecisionLog
from index_store.stewardship.documents import Documents
from index_store.stewardship.quotes import find_quote
from index_store.stewardship.seen_text import as_seen, passages_of
from index_store.vault.listing import is_attachment
from ontology_packs.amendments import AMENDMENT, change_mark
from ontology_packs.catalog import EntityType
from ontology_packs.confidence import STEWARD, Value
from ontology_packs.errors import BadUserInput, InvalidValue, shorten
from ontology_packs.fields import Field, as_typed
from ontology_packs.formula_text import is_worked_out
from ontology_packs.party_names import legal_form_of, name_key_of
from ontology_packs.stated_lengths import stated_length
from ontovault.actions.decisions.request import DecisionRequest, ExportedRequest
from ontovault.actions.decisions.staleness import StaleDecision, is_as_exported
from ontovault.actions.exports.marks import had_files
from pipelines.publish.references import References
from pipelines.publish.resolving.rulings import live
from recall.inspect.explain import Evidence, decisions_of, evidence_of, find_entity, suggestions_of
from steward_reports.review import basis_of
from steward_reports.shown import files_versions

MAX_QUOTE_LENGTH = 20_000
_ID_BYTES = 10
_NAMED_PATHS = 3  # in a message
_LISTED_CHARACTERS = 300  # of candidates, in a message


@dataclass
class _Subject:
    """The field that a request is about, with what the index and the decisions' files say of it."""

    owner: EntityType
    entity_id: str
    field: Field
    paths: list[str]  # of the entity's files, the primary one first
    hash: str | None  # of the primary file
    evidence: list[Evidence]
    past: list[Decision]  # on this field, the oldest first
    standings: dict[str, str]  # of those that are published, by id
    active_on_other_fields: list[str]  # ids of decisions

    @property
    def is_path_id(self) -> bool:
        """Whether the entity is known only by its file's path, which another document may take over."""
        return self.entity_id == self.paths[0]


class Checker:
    """Turns requests into decisions, against one snapshot. A later request sees the decisions of the earlier ones."""

    def __init__(self, snapshot: Snapshot, log: DecisionLog, by: str) -> None:
        self._snapshot = snapshot
        self._by = by
        self._references = References(snapshot.connection, LinkResolver(snapshot.connection))
        self._recorded = {entry.decision.id: entry.decision for entry in log.recorded}
        self._fingerprint = cache(Documents(snapshot.connection).fingerprint)
        self._all_files_versions = cache(self._files_versions_of_type)
        # The files may be ahead of the index, and the index knows which document each is about, so both give the past.
        self._by_field: defaultdict[tuple[str, str, str], list[Decision]] = defaultdict(list)
        for decision in self._recorded.values():
            self._by_field[decision.entity_type, decision.entity_id, decision.field].append(decision)
        self._undo_of = {decision.undoes: decision for decision in self._recorded.values()}
        self._clock = datetime.now(UTC)

    def check(self, request: DecisionRequest) -> Decision:
        """The decision to record. Raises `StaleDecision` if the field has changed, and `BadUserInput` for the rest."""
        action = _action_of(request)
        subject = self._subject_of(request)
        needs_files = self._needs_same_files(request, subject)
        if request.basis is not None:
            self._require_as_shown(request.basis, subject, needs_files=needs_files)
        decision = self._decision_for(request, action, subject)
        if isinstance(request, ExportedRequest) and not _is_decided_already(decision, subject):
            self._require_as_exported(request, subject, needs_files=needs_files)
        if action != "undo":
            self._record_grounds(decision, subject.field, subject.paths)
            if subject.is_path_id:
                decision.continues = self._continued_ids(decision, subject)
        self._by_field[decision.entity_type, decision.entity_id, decision.field].append(decision)
        return decision

    def _subject_of(self, request: DecisionRequest) -> _Subject:
        snapshot = self._snapshot
        owner, entity_id = find_entity(snapshot, request.entity_id)
        field = owner.field_for_key(request.field) or owner.field(request.field, "field")
        paths = member_and_attached_paths(snapshot, owner.name, entity_id)
        if entity_id == paths[0] and is_yet_to_be_read(snapshot, entity_id):
            raise BadUserInput(f"{entity_id} is yet to be read. Run `ontovault index`, and decide then.")
        primary_hash = file_hash(snapshot, paths[0])
        published = decisions_of(snapshot, owner, entity_id)
        standings = {view.id: view.standing for view in published.pop(field.name, [])}
        on_other_fields = [view for views in published.values() for view in views]
        return _Subject(
            owner=owner,
            entity_id=entity_id,
            field=field,
            paths=paths,
            hash=primary_hash,
            evidence=evidence_of(snapshot, owner, entity_id).get(field.name, []),
            past=self._past(owner, entity_id, field, standings, primary_hash),
            standings=standings,
            active_on_other_fields=[view.id for view in on_other_fields if view.standing == "active"],
        )

    def _past(
        self, owner: EntityType, entity_id: str, field: Field, published_ids: Collection[str], primary_hash: str | None
    ) -> list[Decision]:
        """The field's decisions in order, without those on another document that once had the entity's path."""
        past = {}
        for made in self._by_field[owner.name, entity_id, field.name]:
            is_by_path = made.entity_id == made.path
            if not is_by_path or (made.hash == primary_hash and made.id not in self._published_ids):
                past[made.id] = made
        for decision_id in published_ids:
            if decision_id in self._recorded:
                past[decision_id] = self._recorded[decision_id]
        for decision_id in list(past):
            if undo := self._undo_of.get(decision_id):
                past[undo.id] = undo
        return sorted(past.values(), key=lambda decision: (decision.at, decision.id))

    @cached_property
    def _published_ids(self) -> set[str]:
        return published_decision_ids(self._snapshot)

    def _needs_same_files(self, request: DecisionRequest, subject: _Subject) -> bool:
        """Whether the request holds only if the entity's files are still those that the steward saw."""
        if request.none:  # which is said of one text
            return True
        if not subject.is_path_id:
            return False
        if all(item.guessed for item in subject.evidence):  # only candidates show that it is the same document
            return True
        return self._has_moved(request, subject)  # the path's next holder may have the same candidates

    def _has_moved(self, request: DecisionRequest, subject: _Subject) -> bool:
        """Whether the files that were shown under this path are another entity's by now."""
        was_shown = _test_of_shown_files(request)
        if was_shown is None or was_shown(self._files_version(subject)):
            return False
        return any(map(was_shown, self._all_files_versions(subject.owner.name)))

    def _files_version(self, subject: _Subject) -> str:
        return files_versions(self._snapshot, subject.owner.name, [subject.entity_id])[subject.entity_id]

    def _files_versions_of_type(self, type_name: str) -> list[str]:
        return list(files_versions(self._snapshot, type_name, entity_ids(self._snapshot, type_name)).values())

    def _require_as_shown(self, basis: str, subject: _Subject, *, needs_files: bool) -> None:
        """Refuses a field that has changed since a review item showed it."""
        field_version, _, files_version = basis.partition(".")
        in_force = [decision.id for decision in live(subject.past)]
        is_same = field_version == basis_of(subject.evidence, in_force)
        if is_same and needs_files and files_version:
            is_same = files_version == self._files_version(subject)
        if not is_same:
            raise StaleDecision(
                f"{subject.field.name} of {subject.entity_id} has changed since it was shown. Look at it again."
            )

    def _require_as_exported(self, request: ExportedRequest, subject: _Subject, *, needs_files: bool) -> None:
        """Refuses a field that has changed since its row was exported."""
        name = subject.field.name
        if not is_as_exported(self._snapshot, request, subject.owner, subject.entity_id, name, needs_files=needs_files):
            raise StaleDecision(
                f"{name} of {subject.entity_id}, or the text behind it, has changed since the sheet was exported. "
                "Export it again. Or look at the entity, and decide with `ontovault decide`."
            )

    def _decision_for(self, request: DecisionRequest, action: Action, subject: _Subject) -> Decision:
        """The decision that a request asks for, with its value coerced and its quote checked."""
        field = subject.field
        evidence = [*subject.evidence, *suggestions_of(self._snapshot, subject.owner, subject.entity_id, field)]
        extracted = [item for item in evidence if item.method != STEWARD]
        unguessed = [item for item in extracted if not item.guessed]
        decision = Decision(
            format_version=FORMAT_VERSION,
            id=os.urandom(_ID_BYTES).hex(),
            at=self._time_after(subject.past),
            by=self._by,
            entity_type=subject.owner.name,
            entity_id=subject.entity_id,
            field=field.name,
            action=action,
            unit=field.unit,
            quote=(request.quote or "").strip() or None,
            why=(request.why or "").strip() or None,
            candidates=_candidates_in_sight(field, unguessed),
            invalid=list(dict.fromkeys(item.words for item in unguessed if item.value is None)),
            path=subject.paths[0],
            hash=subject.hash,
        )
        if decision.quote:
            self._require_quote(decision.quote, subject.paths)
        if action == "undo":
            decision.undoes = _last_in_force(subject).id
            return decision
        if action == "reject":
            decision.value = self._candidate(field, request.reject, evidence, decision.path)
        elif action == "value":
            self._set_value(decision, field, request.value, extracted)
        confirms_id = action == "value" and decision.value == subject.entity_id
        if field is subject.owner.id_field and not confirms_id:
            raise BadUserInput(
                f"An id can only be confirmed, here as {subject.entity_id}. To change it, edit the note."
            )
        return decision

    def _time_after(self, past: list[Decision]) -> str:
        """The time for a new decision. The latest wins, so it is after the past even if another clock runs ahead."""
        self._clock += timedelta(microseconds=1)
        at = self._clock
        if past:
            with suppress(ValueError, TypeError, OverflowError):
                at = max(at, datetime.fromisoformat(past[-1].at) + timedelta(microseconds=1))
        return at.astimezone(UTC).isoformat(timespec="microseconds").replace("+00:00", "Z")

    def _require_quote(self, quote: str, paths: list[str]) -> None:
        if len(quote) > MAX_QUOTE_LENGTH or not find_quote(self._snapshot.connection, paths, quote):
            raise BadUserInput(
                f"The quote {shorten(quote)!r} does not stand in {' or '.join(paths[:_NAMED_PATHS])}. "
                f"Copy at most {MAX_QUOTE_LENGTH:,} characters exactly; only white space may differ."
            )

    def _set_value(self, decision: Decision, field: Field, given: Any, extracted: list[Evidence]) -> None:
        texts = _typed_texts(field, given, extracted)
        values = [self._coerced(field, text, decision.path) for text in texts]
        if stated_length(field, values[0], texts[0]):
            decision.stated = texts[0]
        decision.value = values if field.spec.is_list else values[0]
        if not (decision.quote or decision.candidates):  # a model may guess otherwise later, but its words stay
            quotes = (item.quote for item in extracted if item.value == values[0] and item.quote)
            decision.quote = next(quotes, None)

    def _coerced(self, field: Field, text: str, path: str) -> Value:
        """The value that a typed text gives the field. A reference becomes its target's id."""
        try:
            value = field.coerce(text)
        except InvalidValue as cause:
            raise BadUserInput(f"{field.name} is {field.type_label}, and {shorten(text)!r} is not: {cause}.") from None
        if not field.spec.to:
            return value
        target = self._references.follow(field, str(value), path)
        if not target.is_id:
            raise BadUserInput(
                f"{shorten(text)!r} names no single {field.spec.to}. Give its id, or a link to its note."
            )
        return target.value

    def _candidate(self, field: Field, given: Any, evidence: list[Evidence], path: str) -> Value:
        """The candidate that a rejection names: its value, or its words if it is invalid."""
        text = as_typed(given).strip() if isinstance(given, Value) else ""
        for item in evidence:
            if item.problem and item.words.casefold() == text.casefold():
                return item.words
        value: Value | None = text
        with suppress(BadUserInput):
            value = self._coerced(field, text, path)
        for compared_as in (None, field):  # its very spelling first, since one list may hold two namesakes
            key = agreement_key(value, compared_as)
            for item in evidence:
                if item.value is not None and agreement_key(item.value, compared_as) == key:
                    return cast(Value, item.value)
        candidates = dict.fromkeys(item.words if item.value is None else as_typed(item.value) for item in evidence)
        listed = shorten(", ".join(candidates), _LISTED_CHARACTERS) or "none"
        raise BadUserInput(f"{shorten(text)!r} is no candidate for {field.name}. It has {listed}.")

    def _record_grounds(self, decision: Decision, field: Field, paths: list[str]) -> None:
        """Adds to a decision what it takes to know its documents again, and to tell when they gain text."""
        snapshot = self._snapshot
        if decision.entity_id == decision.path:
            decision.document = self._fingerprint(decision.entity_type, decision.path)
        if target_type := field.spec.to:
            values = decision.value if isinstance(decision.value, list) else [decision.value]
            named = [
                str(value) for value in (*values, *decision.candidates) if is_path_id(snapshot, target_type, value)
            ]
            decision.targets = {path: self._fingerprint(target_type, path) for path in named}
        if is_worked_out(field.spec):
            changes = amended_values(snapshot, decision.entity_type, decision.entity_id)
            decision.amended = [change_mark(name, after) for name, after in changes]
        if decision.action == "none" and not field.spec.prose:
            decision.seen = as_seen(passages_of(snapshot.connection, paths))
        elif decision.action == "value" and not field.spec.prose:
            decision.seen = as_seen(passages_of(snapshot.connection, filter(is_attachment, paths)))

    def _continued_ids(self, decision: Decision, subject: _Subject) -> list[str]:
        """The ids of the latest earlier decisions on the same document, by which they follow it together."""
        earlier = []
        for made in live(subject.past):
            # A lapsed decision may be about another document, unless this one confirms it.
            if subject.standings.get(made.id) != "lapsed" or _says_the_same(made, decision):
                earlier.append(made)
        for decision_id in subject.active_on_other_fields:
            other = self._recorded.get(decision_id)
            if other and _is_on_own_file(other, decision.path):
                earlier.append(other)
        continued_already = {decision_id for made in earlier for decision_id in made.continues}
        return [made.id for made in earlier if made.id not in continued_already]


def _is_on_own_file(decision: Decision, primary_path: str) -> bool:
    """Whether a decision was made on its entity's own file, and not on one that the entity has taken in since."""
    return decision.entity_id == decision.path and is_attachment(decision.path) == is_attachment(primary_path)


def _is_decided_already(decision: Decision, subject: _Subject) -> bool:
    """Whether an active decision says the same, as when a sheet is read a second time."""
    active = (made for made in subject.past if subject.standings.get(made.id) == "active")
    return any(_says_the_same(made, decision) for made in active)


def _last_in_force(subject: _Subject) -> Decision:
    in_force = live(subject.past)
    if not in_force:
        raise BadUserInput(f"{subject.field.name} of {subject.entity_id} has no decision to undo.")
    return in_force[-1]


def _candidates_in_sight(field: Field, evidence: list[Evidence]) -> list[Value]:
    """The candidates to record with a decision.

    Each value is there once, and again for each amendment that gives it, so that a further amendment is known to be
    new.
    """
    valid = [item for item in evidence if item.value is not None]
    own = _distinct(field, [item.value for item in valid if item.method != AMENDMENT])
    return [*own, *(item.value for item in valid if item.method == AMENDMENT)]


def _distinct(field: Field, values: list[Any]) -> list[Any]:
    """The values without repeats. A name is one value however it is spelled, except for its legal forms in a list."""
    if field.spec.type != "name":
        return list(dict.fromkeys(values))
    first_spellings: dict[tuple[str, str], str] = {}
    for name in values:
        legal_form = legal_form_of(name) if field.spec.is_list else ""
        first_spellings.setdefault((name_key_of(name), legal_form), name)
    return list(first_spellings.values())


def _says_the_same(first: Decision, second: Decision) -> bool:
    return (first.action, first.value) == (second.action, second.value)


def _test_of_shown_files(request: DecisionRequest) -> Callable[[str], bool] | None:
    """A function that tells whether the steward saw this version of some files. None if the request does not say."""
    if isinstance(request, ExportedRequest):
        return partial(had_files, request.held)
    _, _, shown_version = (request.basis or "").partition(".")
    if not shown_version:
        return None
    return lambda version: version == shown_version


def _action_of(request: DecisionRequest) -> Action:
    asked: dict[Action, bool] = {
        "value": request.value is not None,
        "reject": request.reject is not None,
        "none": request.none,
        "undo": request.undo,
    }
    if sum(asked.values()) != 1:
        raise BadUserInput("A decision takes exactly one of a value, reject, none and undo.")
    return next(action for action, is_asked in asked.items() if is_asked)


def _typed_texts(field: Field, given: Any, extracted: list[Evidence]) -> list[str]:
    """The given value as a note would have it: one text, or one for each item of a list."""
    if isinstance(given, str) and field.spec.is_list:
        is_candidate = any(item.value == given.strip() for item in extracted)
        if not is_candidate:  # which is one item, whatever commas it has
            given = listed_value(Property(field.name, given, 1, "frontmatter"), field)
    items = given if isinstance(given, list) else [given]
    texts = [as_typed(item).strip() for item in items if isinstance(item, Value)]
    if not texts or len(texts) < len(items) or "" in texts:
        raise BadUserInput(f"{field.name} needs a plain value. If the text states none, decide that instead.")
    if len(texts) > 1 and not field.spec.is_list:
        raise BadUserInput(f"{field.name} takes one value, not a list.")
    return texts
