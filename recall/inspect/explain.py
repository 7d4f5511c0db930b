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

_PAST_CHANGES = 200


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
    owner, entity_id = find_entity(snapshot, entity_id)
    wanted = [owner.field(field_name, "field")] if field_name else list(owner.fields.values())
    entity = [owner.name, entity_id]
    evidence = evidence_of(snapshot, owner, entity_id)
    columns = "".join(f", e.{quoted(field.column)}, e.{quoted(state_column(field))}" for field in wanted)
    [(run_id, generation, indexed_at, *cells)] = snapshot.rows(
        f"""SELECT g.run_id, g.generation, g.indexed_at {columns} FROM {quoted(owner.table)} e
            JOIN generations g ON g.indexed_at = e.last_ingested_at WHERE e.id = ?""",
        [entity_id],
    )
    notes = "SELECT path FROM _members WHERE entity_type = ? AND entity_id = ?"
    paths = [path for (path,) in snapshot.rows(f"{notes} ORDER BY role != 'primary', path", entity)]
    attached = attachments_of(snapshot.connection, owner.name, [entity_id]).get(entity_id, {})
    decisions, passed_over = decisions_of(snapshot, owner, entity_id), passed_over_of(snapshot, owner, entity_id)
    past = changes(
        snapshot, None, _PAST_CHANGES, entity_type=owner.name, entity_id=entity_id, field=field_name and wanted[0].name
    ).changes
    workings = {name: working for (_, name), working in workings_of(snapshot, owner.name, [entity_id]).items()}
    outdated = outdated_causes(snapshot, owner.name, [entity_id])
    for _, name in outdated:
        evidence[name] = [item for item in evidence.get(name, []) if item.method != FORMULA]
    chain = amendments_of(snapshot, owner, entity_id)
    known = {*workings, *evidence, *decisions, *passed_over, *(step.field for step in chain)}
    fields = {}
    for field, value, state in zip(wanted, cells[::2], cells[1::2], strict=True):
        if field_name or field.name in known:
            found = fields[field.name] = _explain_field(
                snapshot, field, value, State(state), evidence.get(field.name, []), attached
            )
            found.decisions, found.passed_over = decisions.get(field.name), passed_over.get(field.name)
            if not found.evidence and state == State.MISSING:
                found.why = _why_missing(found.passed_over, model_score(snapshot, owner, field))
            if owner.amendments:
                _add_amendments(snapshot, owner, entity_id, field, found, chain)
            found.history = [change for change in past if change.field == field.name] or None
            if working := workings.get(field.name):
                found.formula = working.formula
                found.inputs = _inputs(snapshot, owner, entity_id, working, workings, evidence)
                found.why = _why_worked_out(working, found)
            if cause := outdated.get((entity_id, field.name)):
                found.why = f"It is undecided, since {cause}."
            found.why = _with_decisions(found.why, found.decisions or [], State(state))
    return Explanation(
        entity_id=entity_id,
        entity_type=owner.name,
        path=paths[0],
        paths=paths,
        attachments=attached or None,
        run=Run(run_id=run_id, generation=generation, indexed_at=indexed_at),
        fields=fields,
        missing=[field.name for field in wanted if field.name not in evidence],
    )


def evidence_of(snapshot: Snapshot, owner: EntityType, entity_id: str) -> dict[str, list[Evidence]]:
    """By field, with the strongest method first."""
    rows = snapshot.rows(
        f"""SELECT field_name, method, value, words, rule, problem, is_rejected, score, {SOURCE_COLUMNS}
            FROM field_evidence WHERE entity_type = ? AND entity_id = ? ORDER BY position""",
        [owner.name, entity_id],
    )
    by_field, ranks = defaultdict(list), method_ranks(snapshot)
    for name, method, cell, words, rule, problem, is_rejected, score, *source in sorted(
        rows, key=lambda row: (row[6], ranks[row[1]])
    ):
        value, place = from_cell(owner.fields[name], cell), source_from(*source)
        by_field[name].append(
            Evidence(
                value=value,
                words=words,
                method=method,
                rule=rule,
                problem=problem,
                rejected=bool(is_rejected) or None,
                score=score,
                guessed=method in snapshot.publication.guessing or None,
                **place,
            )
        )
    return dict(by_field)


def passed_over_of(snapshot: Snapshot, owner: EntityType, entity_id: str) -> dict[str, list[PassedOver]]:
    """By field: what rules passed over, then a model's guesses, the best first."""
    sql = """SELECT field_name, words, method, reason, value, score, path, line, quote, page FROM _passed_over
              WHERE entity_type = ? AND entity_id = ? AND teaching ISNULL ORDER BY score DESC NULLS FIRST, position"""
    by_field = defaultdict(list)
    for name, words, method, reason, cell, score, *source in snapshot.rows(sql, [owner.name, entity_id]):
        value, place = from_cell(owner.fields[name], cell), source_from(*source)
        by_field[name].append(PassedOver(words=words, method=method, reason=reason, value=value, score=score, **place))
    return dict(by_field)


def suggestions_of(snapshot: Snapshot, owner: EntityType, entity_id: str, field: Field) -> list[Evidence]:
    """A model's guesses that gave no value, as candidates for a steward."""
    guesses = passed_over_of(snapshot, owner, entity_id).get(field.name, [])
    return [Evidence(rule="suggestion", guessed=True, **dict(guess)) for guess in guesses if guess.value is not None]


def decisions_of(snapshot: Snapshot, owner: EntityType, entity_id: str) -> dict[str, list[DecisionView]]:
    sql = (
        "SELECT field_name, standing, record FROM _decisions WHERE entity_type = ? AND entity_id = ? ORDER BY position"
    )
    by_field = defaultdict(list)
    for name, standing, record in snapshot.rows(sql, [owner.name, entity_id]):
        if (view := DecisionView(standing=standing, **json.loads(record))).action != "undo":
            by_field[name].append(view)
    return dict(by_field)


def subject_of(snapshot: Snapshot, name: str | None, schema: str | None, field: str | None) -> dict[str, str | None]:
    """The type, entity and field as the history has them. An entity that is gone still has its past."""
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
    """By id, by the path of one of its notes, or by a name. `Type:name` chooses among types."""
    type_name, _, rest = name.partition(":")
    only = snapshot.catalog.named(type_name) if rest else None
    name = (rest if only else name).strip()
    if of_note := entity_of_note(snapshot.connection, name):
        return snapshot.catalog.types[of_note[0]], of_note[1]
    found = [
        (owner, entity_id)
        for owner in ([only] if only else snapshot.catalog)
        for entity_id in entities_named(snapshot.connection, owner.name, name)
    ]
    for path in notes_linked(snapshot, link_target(name) or name):
        if (of_note := entity_of_note(snapshot.connection, path)) and (not only or only.name == of_note[0]):
            found.append((snapshot.catalog.types[of_note[0]], of_note[1]))
        sql = "SELECT entity_type, entity_id FROM _attached WHERE path = ? AND entity_type = coalesce(?, entity_type)"
        found += [(snapshot.catalog.types[row[0]], row[1]) for row in snapshot.rows(sql, [path, only and only.name])]
    found = list(dict.fromkeys([entity for entity in found if entity[1].casefold() == name.casefold()] or found))
    if len(found) == 1:
        return found[0]
    if found:
        choices = ", ".join(f"{owner.name}:{entity_id}" for owner, entity_id in found[:10])
        raise SeveralEntities(f"{shorten(name)!r} names several entities. Choose one: {choices}.")
    sql = "SELECT * FROM (SELECT entity_id FROM entity_notes WHERE role = 'primary' LIMIT 2000) ORDER BY 1"
    hint = suggestion(name, (entity_id for (entity_id,) in snapshot.rows(sql))).partition(" Valid:")[0]
    raise BadUserInput(f"No entity has the id or name {shorten(name)!r}. {hint}")


def _explain_field(
    snapshot: Snapshot, field: Field, value: Any, state: State, evidence: list[Evidence], attached: dict[str, str]
) -> FieldExplanation:
    kept = [item for item in evidence if not item.rejected]
    return FieldExplanation(
        value=from_column(field, value) if state.confidence else None,
        confidence=state.confidence,
        extraction_method=kept[0].method if kept else None,
        why=_why(snapshot, field, state, kept, unread_cause(attached))
        if kept or not evidence
        else "Nothing else states it.",
        evidence=evidence,
    )


def _inputs(
    snapshot: Snapshot,
    owner: EntityType,
    entity_id: str,
    working: Working,
    workings: dict[str, Working],
    evidence: dict[str, list[Evidence]],
) -> list[Input]:
    """However far back, each once."""
    names, inputs = list(working.inputs), []
    for name in names:
        field = owner.fields[name]
        columns = f"{quoted(field.column)}, {quoted(state_column(field))}"
        [(cell, state)] = snapshot.rows(f"SELECT {columns} FROM {quoted(owner.table)} WHERE id = ?", [entity_id])
        kept = [item for item in evidence.get(name, []) if not item.rejected and item.method != FORMULA]
        found = Input(
            field=name,
            value=from_column(field, cell),
            confidence=State(state).confidence,
            evidence=[item for item in kept if item.method == kept[0].method],
        )
        if name in workings:
            found.formula = workings[name].formula
            names += [further for further in workings[name].inputs if further not in names]
        inputs.append(found)
    return inputs


def _why_worked_out(working: Working, found: FieldExplanation) -> str:
    if not found.confidence:
        return f"It is undecided, since {working.cause}."
    what = "It is worked out" if found.value is not None else "That there is none is worked out"
    source = f"from {', '.join(working.inputs)}" if working.inputs else "by its formula"
    return f"{what} {source}, and {working.cause}." if working.cause else f"{what} {source}."


def _add_amendments(
    snapshot: Snapshot, owner: EntityType, entity_id: str, field: Field, found: FieldExplanation, chain: list[Amendment]
) -> None:
    own = [step for step in chain if step.field == field.name]
    found.amendments = own or None
    if found.extraction_method == AMENDMENT:  # it may only have said again what the entity states itself
        sql = "SELECT extraction_method FROM field_confidence WHERE (entity_type, entity_id, field_name) = (?, ?, ?)"
        found.extraction_method = snapshot.one(sql, [owner.name, entity_id, field.name]) or AMENDMENT
        if found.extraction_method != AMENDMENT:
            found.why = f"It is {snapshot.publication.methods[found.extraction_method]}, and no amendment changes it."
    why = why_amended(snapshot, owner, entity_id, field.name)
    found.why = with_chain(why or found.why, own, is_amended=not why and found.extraction_method == AMENDMENT)


def _why_missing(passed_over: list[PassedOver] | None, model: StoredScore | None) -> str:
    why = "No note states it."
    if passed_over and not passed_over[0].words:
        why = f"It was {passed_over[0].reason}."
    elif passed_over:
        why = f"{passed_over[0].words!r} was passed over ({passed_over[0].reason})."
    return f"{why} Its model: {model.status}" if model and not model.serves else why


def _with_decisions(why: str, decisions: list[DecisionView], state: State) -> str:
    active = [decision for decision in decisions if decision.standing == "active"]
    if settling := next((decision for decision in active if decision.action != "reject"), None):
        what = "that the text states none" if state == State.ABSENT else "it"
        return f"{settling.by} decided {what} on {settling.at[:10]}."
    if rejected := [str(decision.value) for decision in active]:
        return f"{why} A steward rejected {', '.join(rejected)}."
    return f"{why} An earlier decision has lapsed." if decisions and decisions[-1].standing == "lapsed" else why


def _why(snapshot: Snapshot, field: Field, state: State, evidence: list[Evidence], unread: str | None) -> str:
    if not evidence:
        return f"Nothing that was read states it, but {unread}." if state == State.UNREAD else "No note states it."
    deciding = [item for item in evidence if item.method == evidence[0].method]
    source = snapshot.publication.methods[evidence[0].method]
    if state == State.INVALID:
        return f"The declared value is invalid ({deciding[0].problem}), and prose never stands in for one."
    agree = field.spec.is_list or len({str(item.value).casefold() for item in deciding}) == 1
    if state == State.AMBIGUOUS and unread and agree and not any(item.problem for item in deciding):
        return f"It is {source}, but {unread}, and may say otherwise."
    if state == State.AMBIGUOUS:
        cause = "an invalid value stands beside it" if any(item.problem for item in deciding) else "the values disagree"
        return f"It is {source} more than once, and {cause}. The first candidate is shown."
    if deciding[0].guessed and not deciding[0].quote:
        return f'It is {source}, which found no passage that says yes. So "no" means not found in what was read.'
    together = "the values add up" if field.spec.is_list else "they agree"
    why = f"It is {source} once." if len(deciding) == 1 else f"It is {source} {len(deciding)} times, and {together}."
    if any(item.value not in [decided.value for decided in deciding] for item in evidence):
        why += " A weaker source says otherwise, which changes nothing."
    return why
