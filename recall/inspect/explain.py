"""From a value back to the lines, rules and run behind it."""

import json
from collections import defaultdict
from typing import Any

from index_store.accuracy.scores import StoredScore, model_score
from index_store.disk.sql import quoted
from index_store.generation.snapshot import Snapshot
from index_store.reads.links import LinkResolver
from index_store.reads.references import attachments_of, entities_named, entity_of_note, unread_cause
from index_store.reads.worked_out import Working, outdated_causes, workings_of
from index_store.schema.entity_tables import state_column
from ontology_packs.amendments import AMENDMENT
from ontology_packs.catalog import EntityType
from ontology_packs.confidence import Confidence, State
from ontology_packs.errors import BadUserInput, shorten, suggestion, unknown
from ontology_packs.fields import Field
from ontology_packs.formula_text import FORMULA
from ontology_packs.names import link_target
from recall.inspect.amendments import Amendment, amendments_of, why_amended, with_chain
from recall.inspect.changes import Change, changes
from recall.query.answering.hits import SOURCE_COLUMNS, from_cell, from_column, method_ranks, source_from
from recall.result import Answer, Source

_DATE_LENGTH = 10  # at the start of a time
_PAST_CHANGES = 200
_MOST_CHOICES = 10  # entities that an error offers
_MOST_COMPARED_IDS = 2000  # among which a suggestion is looked for


class SeveralEntities(BadUserInput):
    pass


class Evidence(Source):
    value: Any
    words: str  # the part of the quote that gave the value
    method: str
    rule: str
    problem: str | None = None
    rejected: bool | None = None  # by a steward
    score: float | None = None  # of a model, from 0 to 1
    guessed: bool | None = None  # by a model, which may guess otherwise next time


class PassedOver(Source):
    """Words that were tied to the field and gave it no value."""

    words: str
    method: str
    reason: str
    value: Any = None  # that a model guessed, with its score
    score: float | None = None


class DecisionView(Answer):
    id: str
    action: str  # value, reject or none
    value: Any = None
    by: str
    at: str
    why: str | None = None
    quote: str | None = None
    standing: str  # active, lapsed, replaced or undone


class Input(Answer):
    """A field that a formula used."""

    field: str
    value: Any
    confidence: Confidence | None
    formula: str | None = None  # if it is worked out too. Its own inputs follow
    evidence: list[Evidence]  # of the method that decides it


class FieldExplanation(Answer):
    value: Any
    confidence: Confidence | None
    extraction_method: str | None
    why: str
    evidence: list[Evidence]
    passed_over: list[PassedOver] | None = None
    decisions: list[DecisionView] | None = None  # oldest first
    amendments: list[Amendment] | None = None  # in the order of their days
    history: list[Change] | None = None
    formula: str | None = None
    inputs: list[Input] | None = None


class Run(Answer):
    """The run that last published an entity."""

    run_id: str | None
    generation: int
    indexed_at: str


class Explanation(Answer):
    entity_id: str
    entity_type: str
    path: str
    paths: list[str]  # of all its notes, the primary one first
    attachments: dict[str, str] | None = None  # each with how much of it is read
    run: Run
    fields: dict[str, FieldExplanation]
    missing: list[str]


def explain(snapshot: Snapshot, entity_id: str, field_name: str | None) -> Explanation:
    """The explanation of one field of an entity, or of each field about which anything is known."""
    owner, entity_id = find_entity(snapshot, entity_id)
    only = owner.field(field_name, "field") if field_name else None
    wanted = [only] if only else list(owner.fields.values())
    record = _EntityRecord(snapshot, owner, entity_id, only)
    paths = _paths_of(snapshot, owner, entity_id)
    return Explanation(
        entity_id=entity_id,
        entity_type=owner.name,
        path=paths[0],
        paths=paths,
        attachments=record.attachments or None,
        run=_last_run(snapshot, owner, entity_id),
        fields={field.name: record.explain(field) for field in wanted if only or record.knows_of(field)},
        missing=[field.name for field in wanted if field.name not in record.evidence],
    )


def _paths_of(snapshot: Snapshot, owner: EntityType, entity_id: str) -> list[str]:
    sql = "SELECT path FROM _members WHERE entity_type = ? AND entity_id = ? ORDER BY role != 'primary', path"
    return [path for (path,) in snapshot.rows(sql, [owner.name, entity_id])]


def _last_run(snapshot: Snapshot, owner: EntityType, entity_id: str) -> Run:
    sql = f"""SELECT g.run_id, g.generation, g.indexed_at FROM {quoted(owner.table)} e
              JOIN generations g ON g.indexed_at = e.last_ingested_at WHERE e.id = ?"""
    [(run_id, generation, indexed_at)] = snapshot.rows(sql, [entity_id])
    return Run(run_id=run_id, generation=generation, indexed_at=indexed_at)


class _EntityRecord:
    """All that the index holds on one entity, by field name."""

    def __init__(self, snapshot: Snapshot, owner: EntityType, entity_id: str, only: Field | None) -> None:
        """With `only`, the history is of that field alone."""
        self._snapshot = snapshot
        self._owner = owner
        self._entity_id = entity_id
        self.evidence = evidence_of(snapshot, owner, entity_id)
        self.attachments = attachments_of(snapshot.connection, owner.name, [entity_id]).get(entity_id, {})
        self._decisions = decisions_of(snapshot, owner, entity_id)
        self._passed_over = passed_over_of(snapshot, owner, entity_id)
        self._amendments = amendments_of(snapshot, owner, entity_id)
        about = {"entity_type": owner.name, "entity_id": entity_id, "field": only.name if only else None}
        self._history = changes(snapshot, None, _PAST_CHANGES, 0, **about).changes
        workings = workings_of(snapshot, owner.name, [entity_id])
        self._workings = {name: working for (_, name), working in workings.items()}
        outdated = outdated_causes(snapshot, owner.name, [entity_id])
        self._outdated = {name: cause for (_, name), cause in outdated.items()}
        for name in self._outdated:  # what a formula gave on another day is no evidence today
            self.evidence[name] = [item for item in self.evidence.get(name, []) if item.method != FORMULA]

    def knows_of(self, field: Field) -> bool:
        by_name = (self._workings, self.evidence, self._decisions, self._passed_over)
        is_amended = any(step.field == field.name for step in self._amendments)
        return is_amended or any(field.name in known for known in by_name)

    def explain(self, field: Field) -> FieldExplanation:
        """Its `why` starts from the evidence. Amendments, a formula, the day and decisions each overrule the last."""
        value, state = self._stored(field)
        evidence = self.evidence.get(field.name, [])
        kept = [item for item in evidence if not item.rejected]
        found = FieldExplanation(
            value=value if state.confidence else None,
            confidence=state.confidence,
            extraction_method=kept[0].method if kept else None,
            why=self._why_by_evidence(field, state, kept),
            evidence=evidence,
            passed_over=self._passed_over.get(field.name),
            decisions=self._decisions.get(field.name),
            history=[change for change in self._history if change.field == field.name] or None,
        )
        if self._owner.amendments:
            self._add_amendments(field, found)
        if working := self._workings.get(field.name):
            found.formula = working.formula
            found.inputs = self._inputs(working)
            found.why = _why_worked_out(working, found)
        if cause := self._outdated.get(field.name):
            found.why = f"It is undecided, since {cause}."
        found.why = _with_decisions(found.why, found.decisions or [], state)
        return found

    def _stored(self, field: Field) -> tuple[Any, State]:
        columns = f"{quoted(field.column)}, {quoted(state_column(field))}"
        sql = f"SELECT {columns} FROM {quoted(self._owner.table)} WHERE id = ?"
        [(cell, state)] = self._snapshot.rows(sql, [self._entity_id])
        return from_column(field, cell), State(state)

    def _why_by_evidence(self, field: Field, state: State, kept: list[Evidence]) -> str:
        unread = unread_cause(self.attachments)
        if kept:
            return _why_stated(self._snapshot, field, state, kept, unread)
        if self.evidence.get(field.name):  # a steward has rejected all of it
            return "Nothing else states it."
        if state == State.MISSING:
            return _why_missing(self._passed_over.get(field.name), model_score(self._snapshot, self._owner, field))
        return f"Nothing that was read states it, but {unread}." if state == State.UNREAD else "No note states it."

    def _add_amendments(self, field: Field, found: FieldExplanation) -> None:
        snapshot = self._snapshot
        own = [step for step in self._amendments if step.field == field.name]
        found.amendments = own or None
        if found.extraction_method == AMENDMENT:  # it may only have said again what the entity states itself
            sql = (
                "SELECT extraction_method FROM field_confidence WHERE (entity_type, entity_id, field_name) = (?, ?, ?)"
            )
            method = snapshot.one(sql, [self._owner.name, self._entity_id, field.name]) or AMENDMENT
            found.extraction_method = method
            if method != AMENDMENT:
                found.why = f"It is {snapshot.publication.methods[method]}, and no amendment changes it."
        doubt = why_amended(snapshot, self._owner, self._entity_id, field.name)
        is_amended = not doubt and found.extraction_method == AMENDMENT
        found.why = with_chain(doubt or found.why, own, is_amended=is_amended)

    def _inputs(self, working: Working) -> list[Input]:
        """The fields that a formula used, and those that they used in turn, each once."""
        names = list(working.inputs)
        inputs = []
        for name in names:  # which grows on the way
            value, state = self._stored(self._owner.fields[name])
            kept = [item for item in self.evidence.get(name, []) if not item.rejected and item.method != FORMULA]
            deciding = [item for item in kept if item.method == kept[0].method]
            found = Input(field=name, value=value, confidence=state.confidence, evidence=deciding)
            if own_working := self._workings.get(name):
                found.formula = own_working.formula
                names += [further for further in own_working.inputs if further not in names]
            inputs.append(found)
        return inputs


def evidence_of(snapshot: Snapshot, owner: EntityType, entity_id: str) -> dict[str, list[Evidence]]:
    """An entity's evidence by field, with the strongest method first and what was rejected last."""
    sql = f"""SELECT field_name, method, value, words, rule, problem, is_rejected, score, {SOURCE_COLUMNS}
              FROM field_evidence WHERE entity_type = ? AND entity_id = ? ORDER BY position"""
    rows = snapshot.rows(sql, [owner.name, entity_id])
    by_field = defaultdict(list)
    for name, method, cell, words, rule, problem, is_rejected, score, *source in rows:
        by_field[name].append(
            Evidence(
                value=from_cell(owner.fields[name], cell),
                words=words,
                method=method,
                rule=rule,
                problem=problem,
                rejected=bool(is_rejected) or None,
                score=score,
                guessed=method in snapshot.publication.guessing or None,
                **source_from(*source),
            )
        )
    ranks = method_ranks(snapshot)
    for evidence in by_field.values():
        evidence.sort(key=lambda item: (bool(item.rejected), ranks[item.method]))
    return dict(by_field)


def passed_over_of(snapshot: Snapshot, owner: EntityType, entity_id: str) -> dict[str, list[PassedOver]]:
    """The words that gave an entity no value, by field: those of rules, then a model's best guesses."""
    sql = """SELECT field_name, words, method, reason, value, score, path, line, quote, page FROM _passed_over
              WHERE entity_type = ? AND entity_id = ? AND teaching ISNULL ORDER BY score DESC NULLS FIRST, position"""
    by_field = defaultdict(list)
    for name, words, method, reason, cell, score, *source in snapshot.rows(sql, [owner.name, entity_id]):
        value = from_cell(owner.fields[name], cell)
        place = source_from(*source)
        by_field[name].append(PassedOver(words=words, method=method, reason=reason, value=value, score=score, **place))
    return dict(by_field)


def suggestions_of(snapshot: Snapshot, owner: EntityType, entity_id: str, field: Field) -> list[Evidence]:
    """A model's guesses that gave no value, as candidates for a steward."""
    guesses = passed_over_of(snapshot, owner, entity_id).get(field.name, [])
    return [Evidence(rule="suggestion", guessed=True, **dict(guess)) for guess in guesses if guess.value is not None]


def decisions_of(snapshot: Snapshot, owner: EntityType, entity_id: str) -> dict[str, list[DecisionView]]:
    """The decisions on an entity by field, oldest first. An undo shows only in the standing of another."""
    sql = (
        "SELECT field_name, standing, record FROM _decisions WHERE entity_type = ? AND entity_id = ? ORDER BY position"
    )
    by_field = defaultdict(list)
    for name, standing, record in snapshot.rows(sql, [owner.name, entity_id]):
        view = DecisionView(standing=standing, **json.loads(record))
        if view.action != "undo":
            by_field[name].append(view)
    return dict(by_field)


def subject_of(snapshot: Snapshot, name: str | None, schema: str | None, field: str | None) -> dict[str, str | None]:
    """The `entity_type`, `entity_id` and `field` under which the history keeps what these names mean.

    An entity or a field that is gone still has its past.
    """
    owner = snapshot.catalog.type_for_schema(schema) if schema else None
    if name:
        try:
            owner, name = find_entity(snapshot, f"{owner.name}:{name}" if owner else name)
        except BadUserInput:
            if not changes(snapshot, None, 1, entity_id=name).total:
                raise
    if field:
        owners = [owner] if owner else list(snapshot.catalog)
        found = next((known for each in owners if (known := each.field_for_key(field))), None)
        if not (found or changes(snapshot, None, 1, field=field).total):
            raise unknown("field", "field", field, (known for each in owners for known in each.fields))
        field = found.name if found else field
    return {"entity_type": owner.name if owner else None, "entity_id": name or None, "field": field}


def notes_linked(snapshot: Snapshot, target: str) -> list[str]:
    """The notes that a link or a path could mean, with either kind of slash."""
    paths = LinkResolver(snapshot.connection).meanings(target.replace("\\", "/"))
    return [path for path in paths if snapshot.one("SELECT 1 FROM notes WHERE path = ?", [path])]


def find_entity(snapshot: Snapshot, name: str) -> tuple[EntityType, str]:
    """The type and id of the entity with this id, path or name. `Type:name` chooses among types.

    Raises `SeveralEntities` if the name is not clear, and `BadUserInput` if it means none.
    """
    type_name, _, rest = name.partition(":")
    only = snapshot.catalog.named(type_name) if rest else None
    name = (rest if only else name).strip()
    if of_note := entity_of_note(snapshot.connection, name):
        type_name, entity_id = of_note
        return snapshot.catalog.types[type_name], entity_id
    found = _entities_meant(snapshot, name, only)
    if len(found) == 1:
        type_name, entity_id = found[0]
        return snapshot.catalog.types[type_name], entity_id
    if found:
        choices = ", ".join(f"{type_name}:{entity_id}" for type_name, entity_id in found[:_MOST_CHOICES])
        raise SeveralEntities(f"{shorten(name)!r} names several entities. Choose one: {choices}.")
    sql = f"SELECT entity_id FROM entity_notes WHERE role = 'primary' LIMIT {_MOST_COMPARED_IDS}"
    ids = sorted(entity_id for (entity_id,) in snapshot.rows(sql))
    hint, _, _ = suggestion(name, ids).partition(" Valid:")
    raise BadUserInput(f"No entity has the id or name {shorten(name)!r}. {hint}")


def _entities_meant(snapshot: Snapshot, name: str, only: EntityType | None) -> list[tuple[str, str]]:
    """The type's name and the id of each entity that has this name, or a file of this name. An id beats both."""
    owners = [only] if only else list(snapshot.catalog)
    found = []
    for owner in owners:
        found += [(owner.name, entity_id) for entity_id in entities_named(snapshot.connection, owner.name, name)]
    for path in notes_linked(snapshot, link_target(name) or name):
        if of_note := entity_of_note(snapshot.connection, path):
            found.append(of_note)
        found += snapshot.rows("SELECT entity_type, entity_id FROM _attached WHERE path = ?", [path])
    found = [(type_name, entity_id) for type_name, entity_id in found if not only or type_name == only.name]
    by_id = [(type_name, entity_id) for type_name, entity_id in found if entity_id.casefold() == name.casefold()]
    return list(dict.fromkeys(by_id or found))


def _why_worked_out(working: Working, found: FieldExplanation) -> str:
    if not found.confidence:
        return f"It is undecided, since {working.cause}."
    what = "It is worked out" if found.value is not None else "That there is none is worked out"
    source = f"from {', '.join(working.inputs)}" if working.inputs else "by its formula"
    return f"{what} {source}, and {working.cause}." if working.cause else f"{what} {source}."


def _why_missing(passed_over: list[PassedOver] | None, model: StoredScore | None) -> str:
    """Why a field has no evidence: what was passed over, and why its model gives nothing."""
    why = "No note states it."
    if passed_over and not passed_over[0].words:
        why = f"It was {passed_over[0].reason}."
    elif passed_over:
        why = f"{passed_over[0].words!r} was passed over ({passed_over[0].reason})."
    return f"{why} Its model: {model.status}" if model and not model.serves else why


def _with_decisions(why: str, decisions: list[DecisionView], state: State) -> str:
    """The explanation with what stewards have decided. A decided value or none replaces it."""
    active = [decision for decision in decisions if decision.standing == "active"]
    if settling := next((decision for decision in active if decision.action != "reject"), None):
        what = "that the text states none" if state == State.ABSENT else "it"
        return f"{settling.by} decided {what} on {settling.at[:_DATE_LENGTH]}."
    if active:
        return f"{why} A steward rejected {', '.join(str(decision.value) for decision in active)}."
    if decisions and decisions[-1].standing == "lapsed":
        return f"{why} An earlier decision has lapsed."
    return why


def _why_stated(snapshot: Snapshot, field: Field, state: State, evidence: list[Evidence], unread: str | None) -> str:
    """Why a field with evidence has its value and state. `unread` says which of its files were not read."""
    deciding = [item for item in evidence if item.method == evidence[0].method]
    source = snapshot.publication.methods[evidence[0].method]
    if state == State.INVALID:
        return f"The declared value is invalid ({deciding[0].problem}), and prose never stands in for one."
    if state == State.AMBIGUOUS:
        agree = field.spec.is_list or len({str(item.value).casefold() for item in deciding}) == 1
        has_invalid = any(item.problem for item in deciding)
        if unread and agree and not has_invalid:
            return f"It is {source}, but {unread}, and may say otherwise."
        cause = "an invalid value stands beside it" if has_invalid else "the values disagree"
        return f"It is {source} more than once, and {cause}. The first candidate is shown."
    if deciding[0].guessed and not deciding[0].quote:
        return f'It is {source}, which found no passage that says yes. So "no" means not found in what was read.'
    together = "the values add up" if field.spec.is_list else "they agree"
    why = f"It is {source} once." if len(deciding) == 1 else f"It is {source} {len(deciding)} times, and {together}."
    deciding_values = [item.value for item in deciding]
    if any(item.value not in deciding_values for item in evidence):
        why += " A weaker source says otherwise, which changes nothing."
    return why
