"""From a request to the decision that is recorded, or to a message that says what is wrong with it."""

import os
from collections import defaultdict
from collections.abc import Callable, Collection, Mapping
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from functools import cache, cached_property, partial
from typing import Any, cast

from extractors.machine_readable import listed_value
from extractors.note import Property
from extractors.resolution import agreement_key
from index_store.generation.snapshot import Snapshot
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
from ontovault.actions.decisions.staleness import StaleDecision, is_as_exported, rests_on_files
from ontovault.actions.exports.marks import had_files
from pipelines.publish.references import References
from pipelines.publish.resolving.rulings import live
from recall.inspect.explain import Evidence, decisions_of, evidence_of, find_entity, suggestions_of
from steward_reports.review import basis_of
from steward_reports.shown import files_versions

__all__ = ["Checker", "StaleDecision"]

MAX_QUOTE_LENGTH = 20_000


class Checker:
    def __init__(self, snapshot: Snapshot, log: DecisionLog, by: str) -> None:
        self._snapshot, self._by = snapshot, by
        self._references = References(snapshot.connection, LinkResolver(snapshot.connection))
        self._known = {entry.decision.id: entry.decision for entry in log.recorded}
        self._fingerprint = cache(Documents(snapshot.connection).fingerprint)
        self._all_files_versions = cache(self._files_versions_of_type)
        # The files may be ahead of the index, and the index knows which document each is about, so both give the past.
        self._by_field: defaultdict[tuple[str, str, str], list[Decision]] = defaultdict(list)
        for decision in self._known.values():
            self._by_field[decision.entity_type, decision.entity_id, decision.field].append(decision)
        self._undoing = {decision.undoes: decision for decision in self._known.values()}
        self._clock = datetime.now(UTC)

    def check(self, request: DecisionRequest) -> Decision:
        snapshot, action = self._snapshot, _action_of(request)
        owner, entity_id = find_entity(snapshot, request.entity_id)
        field = owner.field_for_key(request.field) or owner.field(request.field, "field")
        evidence = evidence_of(snapshot, owner, entity_id).get(field.name, [])
        paths = self._paths(owner, entity_id)
        content = snapshot.one("SELECT hash FROM files WHERE path = ?", [paths[0]])
        is_path_id = entity_id == paths[0]
        if is_path_id and snapshot.one("SELECT attachment FROM notes WHERE path = ?", [entity_id]) == "pending":
            raise BadUserInput(f"{entity_id} is yet to be read. Run `ontovault index`, and decide then.")
        published = decisions_of(snapshot, owner, entity_id)
        standings = {view.id: view.standing for view in published.pop(field.name, [])}
        past = self._past(owner, entity_id, field, standings, content)
        has_candidates = any(not item.guessed for item in evidence)
        needs_files = rests_on_files(request, is_path_id=is_path_id, has_candidates=has_candidates)
        if is_path_id and not needs_files and (was_shown := _was_shown(request)):
            needs_files = self._has_moved(owner, entity_id, was_shown)  # the next holder may have the same candidates
        if request.basis is not None:
            of_field, _, of_files = request.basis.partition(".")
            is_same = of_field == basis_of(evidence, [decision.id for decision in live(past)])
            if needs_files and of_files:
                is_same = is_same and of_files == files_versions(snapshot, owner.name, [entity_id])[entity_id]
            if not is_same:
                raise StaleDecision(f"{field.name} of {entity_id} has changed since it was shown. Look at it again.")
        evidence += suggestions_of(snapshot, owner, entity_id, field)
        found = [item for item in evidence if item.method != STEWARD]
        firm = [item for item in found if not item.guessed]
        decision = Decision(
            format_version=FORMAT_VERSION,
            id=os.urandom(10).hex(),
            at=self._time_after(past),
            by=self._by,
            entity_type=owner.name,
            entity_id=entity_id,
            field=field.name,
            action=action,
            unit=field.unit,
            quote=(request.quote or "").strip() or None,
            why=(request.why or "").strip() or None,
            candidates=_candidates_in_sight(field, firm),
            invalid=list(dict.fromkeys(item.words for item in firm if item.value is None)),
            path=paths[0],
            hash=content,
        )
        if decision.quote and (
            len(decision.quote) > MAX_QUOTE_LENGTH or not find_quote(snapshot.connection, paths, decision.quote)
        ):
            raise BadUserInput(
                f"The quote {shorten(decision.quote)!r} does not stand in {' or '.join(paths[:3])}. "
                f"Copy at most {MAX_QUOTE_LENGTH:,} characters exactly; only white space may differ."
            )
        if action == "undo":
            if not (in_force := live(past)):
                raise BadUserInput(f"{field.name} of {entity_id} has no decision to undo.")
            decision.undoes = in_force[-1].id
        elif action == "reject":
            decision.value = self._candidate(field, request.reject, evidence, paths[0])
        elif action == "value":
            texts = _texts(field, request.value, found)
            values = [self._coerced(field, text, paths[0]) for text in texts]
            if stated_length(field, values[0], texts[0]):
                decision.stated = texts[0]
            decision.value = values if field.spec.is_list else values[0]
            if not (decision.quote or decision.candidates):  # a model may guess otherwise later, but its words stay
                decision.quote = next((item.quote for item in found if item.value == values[0] and item.quote), None)
        if field is owner.id_field and action != "undo" and (action, decision.value) != ("value", entity_id):
            raise BadUserInput(f"An id can only be confirmed, here as {entity_id}. To change it, edit the note.")
        # A sheet that is read a second time says what is decided already.
        is_repeat = any(standings.get(made.id) == "active" and _says_the_same(made, decision) for made in past)
        if (
            isinstance(request, ExportedRequest)
            and not is_repeat
            and not is_as_exported(snapshot, request, owner, entity_id, field.name, needs_files=needs_files)
        ):
            raise StaleDecision(
                f"{field.name} of {entity_id}, or the text behind it, has changed since the sheet was exported. "
                "Export it again. Or look at the entity, and decide with `ontovault decide`."
            )
        if action != "undo":
            self._record_grounds(decision, field, paths)
            if is_path_id:
                on_other_fields = [
                    view.id for views in published.values() for view in views if view.standing == "active"
                ]
                decision.continues = _last_links(
                    [*_continued(decision, past, standings), *self._on_same_file(decision, on_other_fields)]
                )
        self._by_field[owner.name, entity_id, field.name].append(decision)
        return decision

    def _on_same_file(self, decision: Decision, ids: list[str]) -> list[Decision]:
        """Those of its entity's decisions that were made on its own file, and not on one that it has taken in."""
        made = (self._known[name] for name in ids if name in self._known)
        return [
            other
            for other in made
            if other.entity_id == other.path and is_attachment(other.path) == is_attachment(decision.path)
        ]

    def _has_moved(self, owner: EntityType, entity_id: str, was_shown: Callable[[str], bool]) -> bool:
        """Whether the files that were shown under this path are another entity's by now."""
        if was_shown(files_versions(self._snapshot, owner.name, [entity_id])[entity_id]):
            return False
        return any(map(was_shown, self._all_files_versions(owner.name)))

    def _files_versions_of_type(self, type_name: str) -> list[str]:
        ids = self._snapshot.rows("SELECT DISTINCT entity_id FROM entity_notes WHERE entity_type = ?", [type_name])
        return list(files_versions(self._snapshot, type_name, [entity_id for (entity_id,) in ids]).values())

    def _record_grounds(self, decision: Decision, field: Field, paths: list[str]) -> None:
        """Adds what it takes to know its documents again, and to tell when they gain text."""
        if decision.entity_id == decision.path:
            decision.document = self._fingerprint(decision.entity_type, decision.path)
        if field.spec.to:
            values = decision.value if isinstance(decision.value, list) else [decision.value]
            sql = "SELECT path FROM entity_notes WHERE path = ? AND entity_id = path AND entity_type = ?"
            named = (self._snapshot.one(sql, [value, field.spec.to]) for value in (*values, *decision.candidates))
            decision.targets = {path: self._fingerprint(field.spec.to, path) for path in named if path}
        if is_worked_out(field.spec):
            sql = "SELECT field_name, after FROM _amended WHERE entity_type = ? AND entity_id = ? ORDER BY position"
            changes = self._snapshot.rows(sql, [decision.entity_type, decision.entity_id])
            decision.amended = [change_mark(name, after) for name, after in changes]
        if decision.action == "none" and not field.spec.prose:
            decision.seen = as_seen(passages_of(self._snapshot.connection, paths))
        elif decision.action == "value" and not field.spec.prose:
            decision.seen = as_seen(passages_of(self._snapshot.connection, filter(is_attachment, paths)))

    @cached_property
    def _published(self) -> set[str]:
        return {name for (name,) in self._snapshot.rows("SELECT id FROM _decisions")}

    def _past(
        self, owner: EntityType, entity_id: str, field: Field, published: Collection[str], content: str | None
    ) -> list[Decision]:
        """The field's decisions, without those on another document that once had the entity's path."""
        own = {
            made.id: made
            for made in self._by_field[owner.name, entity_id, field.name]
            if made.entity_id != made.path or (made.hash == content and made.id not in self._published)
        }
        own |= {name: self._known[name] for name in published if name in self._known}
        own |= {undo.id: undo for name in list(own) if (undo := self._undoing.get(name))}
        return sorted(own.values(), key=lambda decision: (decision.at, decision.id))

    def _time_after(self, past: list[Decision]) -> str:
        """The latest decision wins, so this one must be it, even if another steward's clock runs ahead."""
        self._clock += timedelta(microseconds=1)
        at = self._clock
        if past:
            with suppress(ValueError, TypeError, OverflowError):
                at = max(at, datetime.fromisoformat(past[-1].at) + timedelta(microseconds=1))
        return at.astimezone(UTC).isoformat(timespec="microseconds").replace("+00:00", "Z")

    def _paths(self, owner: EntityType, entity_id: str) -> list[str]:
        own = "entity_type = ?1 AND entity_id = ?2"
        sql = f"""SELECT path, role != 'primary' FROM _members WHERE {own}
                  UNION SELECT path, 1 FROM _attached WHERE {own} AND path != ?2 ORDER BY 2, 1"""
        return [path for path, _ in self._snapshot.rows(sql, [owner.name, entity_id])]

    def _coerced(self, field: Field, text: str, path: str) -> Value:
        try:
            value = field.coerce(text)
        except InvalidValue as cause:
            raise BadUserInput(f"{field.name} is {field.type_label}, and {shorten(text)!r} is not: {cause}.") from None
        if not field.spec.to:
            return value
        if not (target := self._references.follow(field, str(value), path)).is_id:
            raise BadUserInput(
                f"{shorten(text)!r} names no single {field.spec.to}. Give its id, or a link to its note."
            )
        return target.value

    def _candidate(self, field: Field, given: Any, evidence: list[Evidence], path: str) -> Value:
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
        shown = ", ".join(
            dict.fromkeys(item.words if item.value is None else as_typed(item.value) for item in evidence)
        )
        raise BadUserInput(
            f"{shorten(text)!r} is no candidate for {field.name}. It has {shorten(shown, 300) or 'none'}."
        )


def _candidates_in_sight(field: Field, evidence: list[Evidence]) -> list[Value]:
    """Each value once, and again for each amendment that gives it, so that a further amendment is known to be new."""
    valid = [item for item in evidence if item.value is not None]
    own = _distinct(field, [item.value for item in valid if item.method != AMENDMENT])
    return [*own, *(item.value for item in valid if item.method == AMENDMENT)]


def _distinct(field: Field, values: list[Any]) -> list[Any]:
    """Each once. A name is one candidate however it is spelled, except for its legal forms in a list."""
    if field.spec.type != "name":
        return list(dict.fromkeys(values))
    firsts: dict[tuple[str, str], str] = {}
    for name in values:
        firsts.setdefault((name_key_of(name), legal_form_of(name) if field.spec.is_list else ""), name)
    return list(firsts.values())


def _says_the_same(first: Decision, second: Decision) -> bool:
    return (first.action, first.value) == (second.action, second.value)


def _was_shown(request: DecisionRequest) -> Callable[[str], bool] | None:
    """Tells whether a version of an entity's files is the one that the steward saw, if the request records that."""
    if isinstance(request, ExportedRequest):
        return partial(had_files, request.held)
    of_files = (request.basis or "").partition(".")[2]
    return (lambda version: version == of_files) if of_files else None


def _continued(decision: Decision, past: list[Decision], standings: Mapping[str, str]) -> list[Decision]:
    """The field's earlier decisions that are about its document. A lapsed one may not be, unless it is confirmed."""
    return [made for made in live(past) if standings.get(made.id) != "lapsed" or _says_the_same(made, decision)]


def _last_links(known: list[Decision]) -> list[str]:
    """The ids of those that none of the others continues."""
    chained = {name for made in known for name in made.continues}
    return [made.id for made in known if made.id not in chained]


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


def _texts(field: Field, given: Any, found: list[Evidence]) -> list[str]:
    """A candidate is one item, whatever commas it has."""
    if isinstance(given, str) and field.spec.is_list and all(item.value != given.strip() for item in found):
        given = listed_value(Property(field.name, given, 1, "frontmatter"), field)
    items = given if isinstance(given, list) else [given]
    texts = [as_typed(item).strip() for item in items if isinstance(item, Value)]
    if len(texts) < len(items) or not (texts and all(texts)):
        raise BadUserInput(f"{field.name} needs a plain value. If the text states none, decide that instead.")
    if len(texts) > 1 and not field.spec.is_list:
        raise BadUserInput(f"{field.name} takes one value, not a list.")
    return texts
