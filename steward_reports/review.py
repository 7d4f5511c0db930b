"""What needs a person, each with its candidates and their quotes."""

import json
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import Any, NamedTuple

from index_store.disk.sql import quoted
from index_store.generation.snapshot import Snapshot
from index_store.reads.references import attachments_of, unread_cause
from index_store.reads.review_queue import QUEUE, REASONS, Reason
from index_store.reads.worked_out import outdated_causes, workings_of
from index_store.schema.entity_tables import state_column
from ontology_packs.catalog import EntityType
from ontology_packs.confidence import STEWARD, State, Value
from ontology_packs.errors import BadUserInput
from ontology_packs.fields import Field
from ontology_packs.names import digest
from ontology_packs.party_names import legal_form_of, name_key_of
from recall.inspect.amendments import why_amended
from recall.inspect.explain import DecisionView, Evidence, decisions_of, evidence_of, suggestions_of
from recall.query import predicate as p
from recall.query.compiler import SqlRow
from recall.query.grammars.shorthand import with_conditions
from recall.query.plan import Plan
from recall.request import Request
from recall.result import Answer
from steward_reports.name_pairs import NamePair, open_pairs, shown_pair
from steward_reports.paging import check_page, page_of
from steward_reports.scores import fields_named
from steward_reports.shown import files_versions
from steward_reports.spot_check import spot_check

_REASON_OF_STATE: dict[int, Reason] = {
    State.AMBIGUOUS: "conflict",
    State.INFERRED: "inferred",
    State.INVALID: "invalid",
}
_MESSAGES: dict[Reason, str] = {
    "conflict": "Its candidates disagree.",
    "inferred": "It is only inferred.",
    "missing": "No value was found.",
}


class ReviewItem(Answer):
    entity_id: str
    entity_type: str
    path: str
    field: str
    field_type: str
    reason: Reason
    message: str
    candidates: list[Evidence]  # one for each value, the strongest first
    decision: DecisionView | None = None  # the last one on this field
    basis: str  # a decision that passes it is refused if the candidates or the decisions have changed


class Review(Answer):
    total: int
    counts: dict[str, int]  # by reason
    items: list[ReviewItem]
    next_offset: int | None = None
    alike_names: list[NamePair] | None = None  # at most `limit` pairs. They are no items, since no entity owns them
    alike_names_total: int | None = None


class _FieldKey(NamedTuple):
    """One field of one entity."""

    entity_type: str
    entity_id: str
    field: str


_Queue = dict[_FieldKey, Reason]  # why each field needs a person
_FieldNames = set[tuple[str, str]]  # each a type's name and a field's


def review(snapshot: Snapshot, plan: Plan, field: str | None, limit: int | None, offset: int) -> Review:
    """A page of what needs a person. With conditions, just what keeps that question from a complete answer."""
    check_page(limit, offset)
    whole_queue = {_FieldKey(*key): REASONS[rank] for *key, rank in snapshot.rows(QUEUE)}
    queue = _within_plan(plan, whole_queue)
    names = {(owner.name, found.name) for owner, found in fields_named(snapshot, plan.request.schema, field or None)}
    if field:
        if not plan.conditions:
            queue = _doubted_formulas(snapshot, names) | queue
        queue = _among_fields(snapshot, queue, names, plan.compiler.minimum)
    elif plan.conditions:
        queue = _with_inputs_for_formulas(snapshot, queue, plan.compiler.minimum)
    # The whole queue knows the more telling reason, such as a decision that has lapsed.
    queue = {key: whole_queue.get(key, reason) for key, reason in queue.items()}
    page = _page(snapshot, _most_pressing_first(snapshot, queue), limit, offset)
    if pairs := open_pairs(snapshot, plan, names):
        page.alike_names = [shown_pair(pair) for pair in pairs[:limit]]
        page.alike_names_total = len(pairs)
    return page


def _within_plan(plan: Plan, whole_queue: _Queue) -> _Queue:
    """The fields that leave the plan's conditions undecided, or without conditions the queue of its type."""
    if plan.conditions:
        if plan.owner is None:
            raise BadUserInput("A filter of the review needs a schema, since only an entity's fields can be decided.")
        return dict(_blocking(plan, plan.row, plan.predicate, f"{plan.truth} IS NULL"))
    if plan.owner:
        return {key: reason for key, reason in whole_queue.items() if key.entity_type == plan.owner.name}
    return whole_queue


def _most_pressing_first(snapshot: Snapshot, queue: _Queue) -> list[tuple[_FieldKey, Reason]]:
    """The queue by reason. What is only inferred or missing comes last, and there first what teaches a model most."""
    sql = "SELECT entity_type, entity_id, field_name, teaching FROM _passed_over WHERE teaching NOTNULL"
    teaching = {_FieldKey(*key): worth for *key, worth in snapshot.rows(sql)}
    last_rank = REASONS.index("inferred")

    def position(entry: tuple[_FieldKey, Reason]) -> tuple[Any, ...]:
        key, reason = entry
        rank = REASONS.index(reason)
        return min(rank, last_rank), -teaching.get(key, -1), rank, key

    return sorted(queue.items(), key=position)


def review_sample(
    snapshot: Snapshot, schema: str | None, field: str | None, size: int, limit: int | None, offset: int
) -> Review:
    """A spot check, in the order in which it is to be answered."""
    check_page(limit, offset)
    has_value = "SELECT 1 FROM field_confidence WHERE entity_type = ? AND entity_id = ? AND field_name = ?"
    entries: list[tuple[_FieldKey, Reason]] = []
    for item in spot_check(snapshot, schema, field, size):
        entries.append((_FieldKey(*item), "inferred" if snapshot.one(has_value, item) else "missing"))
    return _page(snapshot, entries, limit, offset)


def _page(snapshot: Snapshot, entries: list[tuple[_FieldKey, Reason]], limit: int | None, offset: int) -> Review:
    page, next_offset = page_of(entries, limit, offset)
    return Review(
        total=len(entries),
        counts=Counter(reason for _, reason in entries),
        items=[_item(snapshot, key, reason) for key, reason in page],
        next_offset=next_offset,
    )


def only_schema_for(snapshot: Snapshot, conditions: Sequence[str]) -> str | None:
    """The schema of the type that has all the fields which the conditions name, if just one has."""
    fitting = []
    for owner in snapshot.catalog:
        with suppress(BadUserInput):
            with_conditions(Request(schema=owner.schema), conditions, snapshot)
            fitting.append(owner.schema)
    return fitting[0] if len(fitting) == 1 else None


def basis_of(evidence: list[Evidence], decision_ids: list[str]) -> str:
    """A hash of a field's candidates and decisions, which tells whether they have changed since they were shown.

    It leaves out a model's guesses, which change with each answer that the model is taught.
    """
    values = set()
    for item in evidence:
        if item.method != STEWARD and not item.guessed:
            invalid_words = item.words if item.value is None else ""
            values.add(f"{item.value!r} {invalid_words}")
    return digest(*sorted(values), "", *sorted(decision_ids))


def _blocking(plan: Plan, row: SqlRow, predicate: p.Node, among: str) -> Iterator[tuple[_FieldKey, Reason]]:
    """The fields that leave a part of the predicate unknown, in the rows that the SQL condition `among` chooses."""
    assert row.owner
    for leaf in p.leaves(predicate):
        if isinstance(leaf, p.OnField):
            yield from _blocking_field(plan, row, leaf.field, leaf, among)
        elif isinstance(leaf, p.IdTrusted) and row.owner.id_field:
            yield from _blocking_field(plan, row, row.owner.id_field, leaf, among)


def _blocking_field(
    plan: Plan, row: SqlRow, field: Field, leaf: p.OnField | p.IdTrusted, among: str
) -> Iterator[tuple[_FieldKey, Reason]]:
    """The field in each row for which its condition is unknown. Past a sound reference, the fields of its target."""
    assert row.owner
    compiler = plan.compiler
    tests = p.leaves(leaf.condition) if isinstance(leaf, p.OnField) else ()
    hops = [test for test in tests if isinstance(test, p.Through)]
    items_sql = f"(SELECT json_group_array(value) FROM {compiler.field_values(row, field, 'v')})"
    sql = f"""SELECT {row.id}, {row.state(field)}, {row.value(field)}, {items_sql} FROM {row.table}
              WHERE {among} AND {compiler.truth(leaf, row)} IS NULL"""
    referred_to: set[Any] = set()
    for entity_id, state, value, items in plan.rows(sql):
        key = _FieldKey(row.owner.name, entity_id, field.name)
        may_lack_name = field.spec.type == "name" and state < State.EXTRACTED
        if state < compiler.minimum or may_lack_name:
            yield key, _REASON_OF_STATE.get(state, "missing")
        elif field.spec.to:
            targets = json.loads(items) or [value]
            referred_to.update(targets)
            is_followed = hops and all(_exists(plan.snapshot, hops[0].target, target) for target in targets)
            if not is_followed:
                yield key, "unresolved"
    for hop in hops:
        with_trusted_id = p.All((hop.predicate, p.IdTrusted(hop.label)))
        yield from _blocking(plan, SqlRow("e", hop.target), with_trusted_id, f"e.id {compiler.in_list(referred_to)}")


def _doubted_formulas(snapshot: Snapshot, names: _FieldNames) -> _Queue:
    """Each of these fields that a formula works out from an input that is in doubt."""
    sql = "SELECT entity_id FROM _worked_out WHERE entity_type = ? AND field_name = ? AND cause NOTNULL"
    queue: _Queue = {}
    for type_name, name in names:
        for (entity_id,) in snapshot.rows(sql, [type_name, name]):
            queue[_FieldKey(type_name, entity_id, name)] = "missing"
    return queue


def _among_fields(snapshot: Snapshot, queue: _Queue, names: _FieldNames, minimum: State) -> _Queue:
    """The part of a queue that concerns these fields: the inputs that they wait for, and they as others' inputs."""

    def only_named(entries: _Queue) -> _Queue:
        return {key: reason for key, reason in entries.items() if (key.entity_type, key.field) in names}

    with_their_inputs = _with_inputs_for_formulas(snapshot, only_named(queue), minimum)
    as_inputs = only_named(_with_inputs_for_formulas(snapshot, queue, minimum))
    return with_their_inputs | as_inputs


def _with_inputs_for_formulas(snapshot: Snapshot, queue: _Queue, minimum: State) -> _Queue:
    """The queue with each formula's field replaced by the inputs that keep it undecided.

    A value that was published for another day is left out, since it needs a run and no person.
    """
    queue = dict(queue)
    for owner in snapshot.catalog:
        ids = {key.entity_id for key in queue if key.entity_type == owner.name}
        for entity_id, name in outdated_causes(snapshot, owner.name, ids):
            queue.pop(_FieldKey(owner.name, entity_id, name), None)
        workings = {_FieldKey(owner.name, *key): found for key, found in workings_of(snapshot, owner.name, ids).items()}
        worked_out = [key for key in workings if key in queue and queue[key] != "lapsed"]
        for key in worked_out:
            del queue[key]
            for name in workings[key].doubted:
                state = _state_of(snapshot, owner, key.entity_id, name)
                if state < minimum:
                    queue.setdefault(key._replace(field=name), _REASON_OF_STATE.get(state, "missing"))
    return queue


def _state_of(snapshot: Snapshot, owner: EntityType, entity_id: str, name: str) -> int:
    sql = f"SELECT {quoted(state_column(owner.fields[name]))} FROM {quoted(owner.table)} WHERE id = ?"
    return int(snapshot.one(sql, [entity_id]))


def _exists(snapshot: Snapshot, owner: EntityType, entity_id: str) -> bool:
    return bool(snapshot.one(f"SELECT 1 FROM {quoted(owner.table)} WHERE id = ?", [entity_id]))


def candidates_among(
    evidence: list[Evidence], suggested: list[Evidence], decisions: list[DecisionView], field: Field
) -> list[Evidence]:
    """A field's candidates: the first evidence or suggestion for each value that nobody has rejected."""
    rejections = [decision for decision in decisions if decision.action == "reject" and decision.standing == "active"]
    rejected_values = [decision.value for decision in rejections]
    rejected_values += [item.value for item in evidence if item.rejected]
    offered = evidence + [item for item in suggested if item.value not in rejected_values]
    candidates: dict[str, Evidence] = {}
    for item in offered:
        if not item.rejected:
            key = item.words if item.value is None else _spelling_key(item.value, field)
            candidates.setdefault(key, item)
    return list(candidates.values())


def proposed_among(candidates: list[Evidence], *, is_list: bool) -> list[Evidence]:
    """The candidates that Accept records unless the steward picks others. None of them is invalid."""
    valid = [candidate for candidate in candidates if candidate.value is not None and not candidate.problem]
    served = [candidate for candidate in valid if candidate.rule != "suggestion"]
    return served if is_list and served else valid[:1]


def _spelling_key(value: Value, field: Field) -> str:
    """What two spellings of one value share. In a list, names with different legal forms stay apart."""
    if field.spec.type != "name":
        return str(value).casefold()
    return f"{name_key_of(str(value))} {legal_form_of(str(value))}" if field.spec.is_list else name_key_of(str(value))


def _item(snapshot: Snapshot, key: _FieldKey, reason: Reason) -> ReviewItem:
    owner = snapshot.catalog.types[key.entity_type]
    field = owner.fields[key.field]
    entity_id = key.entity_id
    evidence = evidence_of(snapshot, owner, entity_id).get(field.name, [])
    decisions = decisions_of(snapshot, owner, entity_id).get(field.name, [])
    candidates = candidates_among(evidence, suggestions_of(snapshot, owner, entity_id, field), decisions, field)
    basis = basis_of(evidence, [decision.id for decision in decisions if decision.standing != "undone"])
    files_version = files_versions(snapshot, owner.name, [entity_id])[entity_id]
    return ReviewItem(
        entity_id=entity_id,
        entity_type=owner.name,
        path=snapshot.one(f"SELECT vault_note_path FROM {quoted(owner.table)} WHERE id = ?", [entity_id]),
        field=field.name,
        field_type=field.type_label,
        reason=reason,
        message=_message(snapshot, key, reason, len(candidates)),
        candidates=candidates,
        decision=decisions[-1] if decisions else None,
        basis=f"{basis}.{files_version}",
    )


def _message(snapshot: Snapshot, key: _FieldKey, reason: Reason, candidate_count: int) -> str:
    """Why a field needs a person, in words."""
    owner = snapshot.catalog.types[key.entity_type]
    spec = owner.fields[key.field].spec
    finding = """SELECT message FROM findings WHERE entity_type = ? AND entity_id = ? AND field_name = ?
                 AND kind NOT IN ('conflict', 'missing_required') ORDER BY kind != 'stale_decision', rowid"""
    message = _MESSAGES.get(reason) or snapshot.one(finding, key) or "It leads to no entity."
    if reason == "inferred" and spec.type == "name" and spec.is_list:
        message = "It is only inferred, and may lack a name."
    if reason != "lapsed":
        message = why_amended(snapshot, owner, key.entity_id, key.field) or message
    if reason in ("conflict", "missing"):
        attached = attachments_of(snapshot.connection, owner.name, [key.entity_id])
        if unread := unread_cause(attached.get(key.entity_id, {})):
            undecided = f"It is undecided, since {unread}."
            return f"{message} {undecided}" if candidate_count > 1 else undecided
    return message
