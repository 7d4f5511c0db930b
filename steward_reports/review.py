"""What needs a person, each with its candidates and their quotes."""

import json
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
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
from steward_reports.scores import fields_named
from steward_reports.shown import files_versions
from steward_reports.spot_check import spot_check

_OF_STATE: dict[int, Reason] = {State.AMBIGUOUS: "conflict", State.INFERRED: "inferred", State.INVALID: "invalid"}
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


class _QueuedField(NamedTuple):
    entity_type: str
    entity_id: str
    field: str
    rank: int


_Entries = dict[tuple[str, str, str], _QueuedField]


def review(snapshot: Snapshot, plan: Plan, field: str | None, limit: int | None, offset: int) -> Review:
    """With conditions, just what keeps that question from a complete answer."""
    _check_page(limit, offset)
    queued = entries = {row[:3]: _QueuedField(*row) for row in snapshot.rows(QUEUE)}
    if plan.conditions:
        if plan.owner is None:
            raise BadUserInput("A filter of the review needs a schema, since only an entity's fields can be decided.")
        blocking = _blocking(plan, plan.row, plan.predicate, f"{plan.truth} IS NULL")
        entries = {entry[:3]: entry for entry in blocking}
    elif plan.owner:
        entries = {key: entry for key, entry in entries.items() if entry.entity_type == plan.owner.name}
    names = {
        (owner.name, name) for owner in ([plan.owner] if plan.owner else snapshot.catalog) for name in owner.fields
    }
    if field:
        names = {(owner.name, found.name) for owner, found in fields_named(snapshot, plan.request.schema, field)}
        if not plan.conditions:
            entries = {entry[:3]: entry for entry in _doubted_formulas(snapshot, names)} | entries
        entries = _among_fields(snapshot, entries, names, plan.compiler.minimum)
    elif plan.conditions:
        entries = _to_inputs(snapshot, entries.values(), plan.compiler.minimum)
    entries = {key: queued.get(key, entry) for key, entry in entries.items()}
    # What is only inferred or missing comes last, and within that first what would teach a model most.
    sql = "SELECT entity_type, entity_id, field_name, teaching FROM _passed_over WHERE teaching NOTNULL"
    teaching, last = {row[:3]: row[3] for row in snapshot.rows(sql)}, REASONS.index("inferred")
    ordered = sorted(entries.values(), key=lambda e: (min(e.rank, last), -teaching.get(e[:3], -1), e.rank, e))
    page = _page(snapshot, ordered, limit, offset)
    if pairs := open_pairs(snapshot, plan, names):
        page.alike_names = [shown_pair(pair) for pair in pairs[:limit]]
        page.alike_names_total = len(pairs)
    return page


def review_sample(
    snapshot: Snapshot, schema: str | None, field: str | None, size: int, limit: int | None, offset: int
) -> Review:
    """A spot check, in the order in which it is to be answered."""
    _check_page(limit, offset)
    entries = []
    for item in spot_check(snapshot, schema, field, size):
        sql = "SELECT 1 FROM field_confidence WHERE entity_type = ? AND entity_id = ? AND field_name = ?"
        entries.append(_QueuedField(*item, REASONS.index("inferred" if snapshot.one(sql, item) else "missing")))
    return _page(snapshot, entries, limit, offset)


def _check_page(limit: int | None, offset: int) -> None:
    if min(limit or 0, offset) < 0:
        raise BadUserInput("limit and offset cannot be negative.")


def _page(snapshot: Snapshot, ordered: list[_QueuedField], limit: int | None, offset: int) -> Review:
    page = ordered[offset:][:limit]
    return Review(
        total=len(ordered),
        counts=Counter(REASONS[entry.rank] for entry in ordered),
        items=[_item(snapshot, entry) for entry in page],
        next_offset=offset + len(page) if offset + len(page) < len(ordered) else None,
    )


def only_schema_for(snapshot: Snapshot, conditions: Sequence[str]) -> str | None:
    """The one type that has all the fields named."""
    fitting = []
    for owner in snapshot.catalog:
        with suppress(BadUserInput):
            with_conditions(Request(schema=owner.schema), conditions, snapshot)
            fitting.append(owner.schema)
    return fitting[0] if len(fitting) == 1 else None


def basis_of(evidence: list[Evidence], decision_ids: list[str]) -> str:
    """Without a model's guesses, which change with each answer that it is taught."""
    values = sorted(
        {
            f"{item.value!r} {item.words * (item.value is None)}"
            for item in evidence
            if item.method != STEWARD and not item.guessed
        }
    )
    return digest(*values, "", *sorted(decision_ids))


def _blocking(plan: Plan, row: SqlRow, predicate: p.Node, among: str) -> Iterator[_QueuedField]:
    """Each field whose own condition is unknown for these rows. Through a reference, that of the entity referred to."""
    owner, compiler = row.owner, plan.compiler
    assert owner
    for leaf in p.leaves(predicate):
        field = leaf.field if isinstance(leaf, p.OnField) else owner.id_field if isinstance(leaf, p.IdTrusted) else None
        if field is None:
            continue
        unknown_here = f"{among} AND {compiler.truth(leaf, row)} IS NULL"
        hops = (
            [test for test in p.leaves(leaf.condition) if isinstance(test, p.Through)]
            if isinstance(leaf, p.OnField)
            else []
        )
        referred: set[Any] = set()
        listed = f"(SELECT json_group_array(value) FROM {compiler.field_values(row, field, 'v')})"
        sql = f"SELECT {row.id}, {row.state(field)}, {row.value(field)}, {listed} FROM {row.table} WHERE {unknown_here}"
        for entity_id, state, value, values in plan.rows(sql):
            if state < compiler.minimum:
                yield _QueuedField(owner.name, entity_id, field.name, REASONS.index(_OF_STATE.get(state, "missing")))
                continue
            if field.spec.type == "name" and state < State.EXTRACTED:  # its list may lack the name
                yield _QueuedField(owner.name, entity_id, field.name, REASONS.index(_OF_STATE[state]))
                continue
            targets = json.loads(values) or [value]
            referred.update(targets)
            if field.spec.to and not (
                hops and all(_exists(plan.snapshot, hops[0].target, target) for target in targets)
            ):
                yield _QueuedField(owner.name, entity_id, field.name, REASONS.index("unresolved"))
        for hop in hops:
            trusted = p.All((hop.predicate, p.IdTrusted(hop.label)))
            yield from _blocking(plan, SqlRow("e", hop.target), trusted, f"e.id {compiler.in_list(referred)}")


def _doubted_formulas(snapshot: Snapshot, names: set[tuple[str, str]]) -> Iterator[_QueuedField]:
    sql = "SELECT entity_id FROM _worked_out WHERE entity_type = ? AND field_name = ? AND cause NOTNULL"
    for type_name, name in names:
        for (entity_id,) in snapshot.rows(sql, [type_name, name]):
            yield _QueuedField(type_name, entity_id, name, REASONS.index("missing"))


def _among_fields(snapshot: Snapshot, entries: _Entries, names: set[tuple[str, str]], minimum: State) -> _Entries:
    """The entries of these fields, and those of the inputs that they wait for."""

    def named(among: _Entries) -> _Entries:
        return {key: entry for key, entry in among.items() if (entry.entity_type, entry.field) in names}

    of_named = _to_inputs(snapshot, named(entries).values(), minimum)
    return of_named | named(_to_inputs(snapshot, entries.values(), minimum))


def _to_inputs(snapshot: Snapshot, entries: Iterable[_QueuedField], minimum: State) -> _Entries:
    """In place of a formula's field, the inputs that keep it undecided. A value of another day needs no person."""
    found = {entry[:3]: entry for entry in entries}
    for owner in snapshot.catalog:
        ids = {entity_id for type_name, entity_id, _ in found if type_name == owner.name}
        for key in outdated_causes(snapshot, owner.name, ids):
            found.pop((owner.name, *key), None)
        workings = workings_of(snapshot, owner.name, ids)
        for key in [key for key in workings if (owner.name, *key) in found]:
            entry = found[owner.name, *key]
            if REASONS[entry.rank] == "lapsed":
                continue
            del found[entry[:3]]
            for name in workings[key].doubted:
                state = _state_of(snapshot, owner, entry.entity_id, name)
                doubted = entry._replace(field=name, rank=REASONS.index(_OF_STATE.get(state, "missing")))
                if state < minimum:
                    found.setdefault(doubted[:3], doubted)
    return found


def _state_of(snapshot: Snapshot, owner: EntityType, entity_id: str, name: str) -> int:
    sql = f"SELECT {quoted(state_column(owner.fields[name]))} FROM {quoted(owner.table)} WHERE id = ?"
    return int(snapshot.one(sql, [entity_id]))


def _exists(snapshot: Snapshot, owner: EntityType, entity_id: str) -> bool:
    return bool(snapshot.one(f"SELECT 1 FROM {quoted(owner.table)} WHERE id = ?", [entity_id]))


def candidates_among(
    evidence: list[Evidence], suggested: list[Evidence], decisions: list[DecisionView], field: Field
) -> list[Evidence]:
    """One for each value that nobody has rejected."""
    candidates: dict[str, Evidence] = {}
    rejected = [item.value for item in evidence if item.rejected] + [
        d.value for d in decisions if (d.action, d.standing) == ("reject", "active")
    ]
    for item in (*evidence, *suggested):
        if not (item.rejected or (item in suggested and item.value in rejected)):
            candidates.setdefault(item.words if item.value is None else _spelling_key(item.value, field), item)
    return list(candidates.values())


def proposed_among(candidates: list[Evidence], *, is_list: bool) -> list[Evidence]:
    """The candidates that Accept records unless the steward picks others. None of them is invalid."""
    valid = [candidate for candidate in candidates if candidate.value is not None and not candidate.problem]
    served = [candidate for candidate in valid if candidate.rule != "suggestion"]
    return served if is_list and served else valid[:1]


def _spelling_key(value: Value, field: Field) -> str:
    if field.spec.type != "name":
        return str(value).casefold()
    return f"{name_key_of(str(value))} {legal_form_of(str(value))}" if field.spec.is_list else name_key_of(str(value))


def _item(snapshot: Snapshot, entry: _QueuedField) -> ReviewItem:
    owner, reason = snapshot.catalog.types[entry.entity_type], REASONS[entry.rank]
    field: Field = owner.fields[entry.field]
    evidence = evidence_of(snapshot, owner, entry.entity_id).get(field.name, [])
    decisions = decisions_of(snapshot, owner, entry.entity_id).get(field.name, [])
    candidates = candidates_among(evidence, suggestions_of(snapshot, owner, entry.entity_id, field), decisions, field)
    sql = """SELECT message FROM findings WHERE entity_type = ? AND entity_id = ? AND field_name = ?
             AND kind NOT IN ('conflict', 'missing_required') ORDER BY kind != 'stale_decision', rowid"""
    message = _MESSAGES.get(reason) or snapshot.one(sql, entry[:3]) or "It leads to no entity."
    if reason == "inferred" and field.spec.type == "name" and field.spec.is_list:
        message = "It is only inferred, and may lack a name."
    if reason != "lapsed":
        message = why_amended(snapshot, owner, entry.entity_id, field.name) or message
    unread = unread_cause(attachments_of(snapshot.connection, owner.name, [entry.entity_id]).get(entry.entity_id, {}))
    if unread and reason in ("conflict", "missing"):
        message = f"{message * (len(candidates) > 1)} It is undecided, since {unread}.".strip()
    basis = basis_of(evidence, [decision.id for decision in decisions if decision.standing != "undone"])
    files = files_versions(snapshot, owner.name, [entry.entity_id])[entry.entity_id]
    return ReviewItem(
        entity_id=entry.entity_id,
        entity_type=owner.name,
        path=snapshot.one(f"SELECT vault_note_path FROM {quoted(owner.table)} WHERE id = ?", [entry.entity_id]),
        field=field.name,
        field_type=field.type_label,
        reason=reason,
        message=message,
        candidates=candidates,
        decision=decisions[-1] if decisions else None,
        basis=f"{basis}.{files}",
    )
