"""The rows that an entity yields, as a pure function over a batch."""

from collections.abc import Iterator, Sequence
from itertools import count
from typing import Any, NamedTuple

import msgspec

from extractors.conformance import violations
from extractors.evidence import Extraction
from extractors.resolution import PlacedEvidence, Resolved, Target, agreement_key, resolve
from index_store.disk.sql import json_list
from index_store.reads.findings import SLOW_METHOD_KINDS
from index_store.reads.references import unread_cause
from index_store.schema import tables
from index_store.schema.entity_tables import IDENTITY_STATE, state_column, unresolved_column
from index_store.schema.tables import FindingRow, Rows
from index_store.stewardship.decisions import Recorded
from index_store.stewardship.quotes import Quoted
from index_store.stewardship.seen_text import SeenPassage
from index_store.vault.listing import is_attachment
from ontology_packs.amendments import AMENDMENT
from ontology_packs.catalog import EntityType, catalog_from_document
from ontology_packs.confidence import STEWARD, State, Value
from ontology_packs.fields import Field
from ontology_packs.formula_text import FORMULA, is_worked_out
from ontology_packs.names import link_target, name_key
from pipelines.publish.history.values import EntityState, Served
from pipelines.publish.resolving.amending import Amended, Amending, pass_over_old_values
from pipelines.publish.resolving.rulings import Grounds, Ruling, rule, values_of
from pipelines.publish.resolving.worked_out import Workings
from pipelines.stages.reading.encoding import encode


class Entity(msgspec.Struct, array_like=True, gc=False):
    """All that publishing has looked up for one entity."""

    id: str
    files: dict[str, Extraction]  # by path, the primary one first
    attached: dict[str, str]  # each attachment, with how much of it is read
    targets: list[tuple[str, str, str, Target]]  # where each field's text in each file, or in a decision, leads
    decisions: dict[str, list[Recorded]]  # by field
    quotes: dict[str, Quoted | None]  # of those decisions
    passages: list[SeenPassage]  # of its text, if one of them depends on that
    content: str  # the hashes of its files
    is_pending: bool
    amending: Amending | None = None  # if it amends, or is amended


class Setting(NamedTuple):
    packs: str
    indexed_at: str
    confidences: dict[str, State]
    guessing: frozenset[str]
    of_prose: dict[str, list[str]]  # by type, the fields that some method reads from prose
    day: str  # for which the values are to hold


class EntityRows(msgspec.Struct, array_like=True):
    tables: dict[str, list[Any]]
    own: list[tuple[list[str], list[Any]]]  # rows of the type's table, by the columns that have a value
    states: dict[str, EntityState]


def entity_rows(setting: Setting, batch: tuple[str, bytes]) -> bytes:
    """From a type's name and its encoded entities, to encoded `EntityRows`."""
    entity_type = catalog_from_document(setting.packs).types[batch[0]]
    rows, own, states = Rows(), dict[tuple[str, ...], list[Any]](), {}
    for entity in msgspec.msgpack.decode(batch[1], type=list[Entity]):
        changes_on: dict[str, str] = {}  # by field, the first day on which its value may be another, or `days.NEVER`
        rulings: dict[str, Ruling] = {}
        amended = _amended(setting, entity_type, entity, changes_on)
        fields = _resolved(setting, entity_type, entity, amended, rulings, rows)
        workings = _apply_formulas(setting, entity_type, entity, fields, rulings, changes_on)
        rows.add(*workings.rows(entity.id))
        _add_decisions(rows, entity_type, entity, rulings)
        rows.add(*_findings(entity_type, entity, amended, workings))
        rows.add(*[tables.DatedRow(entity_type.name, entity.id, name, day) for name, day in changes_on.items()])
        row = _own_row(setting, entity_type, entity, fields)
        own.setdefault(tuple(row), []).append(tuple(row.values()))
        _add_values(rows, entity_type, entity, fields)
        _add_unused(rows, entity_type, entity)
        states[entity.id] = _state(setting, entity_type, entity, workings)
    return encode((rows, list(own.items()), states))


def fields_of(setting: Setting, entity_type: EntityType, entity: Entity) -> dict[str, Resolved]:
    """An entity's fields as `entity_rows` has them, without any rows."""
    rulings: dict[str, Ruling] = {}
    fields = _resolved(setting, entity_type, entity, _amended(setting, entity_type, entity, {}), rulings, Rows())
    return _apply_formulas(setting, entity_type, entity, fields, rulings, {}).fields


def _amended(setting: Setting, entity_type: EntityType, entity: Entity, changes_on: dict[str, str]) -> Amended | None:
    return Amended(entity_type, entity.id, entity.amending, setting.day, changes_on) if entity.amending else None


def _resolved(
    setting: Setting,
    entity_type: EntityType,
    entity: Entity,
    amended: Amended | None,
    rulings: dict[str, Ruling],
    rows: Rows,
) -> dict[str, Resolved]:
    targets, key = {entry[:3]: entry[3] for entry in entity.targets}, (entity_type.name, entity.id)

    def follow(field: Field, text: str, path: str) -> Target:
        return targets[field.name, text, path]

    for extraction in entity.files.values():
        pass_over_old_values(entity_type, extraction)
    evidence = [(path, found.evidence) for path, found in entity.files.items()]
    fields = resolve(entity_type, entity.id, evidence, follow, setting.confidences)
    rows.add(*{tables.ReferenceRow(*key, name_key(link_target(text) or text)) for _, text, _ in targets})
    if amended:
        amended.prepare(fields, entity.decisions, setting.confidences)
    if entity.decisions:
        _apply_decisions(setting, entity_type, entity, fields, amended, rulings)
    if "unreadable" in entity.attached.values():  # it may well amend what the others say
        for name, resolved in fields.items():
            if resolved.state == State.INFERRED and entity_type.fields[name] is not entity_type.id_field:
                resolved.state = State.AMBIGUOUS
    if amended:
        amended.apply(fields, next(iter(entity.files)), rows)
    return fields


def _findings(
    entity_type: EntityType, entity: Entity, amended: Amended | None, workings: Workings
) -> Iterator[FindingRow]:
    key = (entity_type.name, entity.id)
    notes = [path for at, path in enumerate(entity.files) if not (at and path in entity.attached)]
    stated = {name: resolved for name, resolved in workings.fields.items() if resolved.method != FORMULA}
    for found in violations(entity_type, entity.id, notes, amended.own_part(stated) if amended else stated):
        outcome = workings.outcomes.get(found.field or "")
        if not (outcome and outcome.state.confidence):  # a formula meets a requirement
            yield FindingRow(*found, *key)
    for name, outcome in workings.outcomes.items():
        if outcome.failure and not outcome.lacking:
            message = f"The formula of {name} fails: {outcome.failure}. Mend it or its inputs, or state the value."
            yield FindingRow("formula_failed", notes[0], 1, name, message, *key)


def _grounds(setting: Setting, entity: Entity) -> Grounds:
    is_whole = all(state in ("whole", "partly") for state in entity.attached.values())
    gone = {text for _, text, path, target in entity.targets if not (path or target.is_id)}
    confidences = setting.confidences | {FORMULA: State.INFERRED}
    return Grounds(entity.quotes, is_whole, gone, setting.guessing, confidences, entity.passages)


def _apply_decisions(
    setting: Setting,
    entity_type: EntityType,
    entity: Entity,
    fields: dict[str, Resolved],
    amended: Amended | None,
    rulings: dict[str, Ruling],
) -> None:
    grounds = _grounds(setting, entity)
    for name, recorded in entity.decisions.items():
        field = entity_type.fields[name]
        passed_on = amended.evidence(name) if amended else []
        evidence = [*(fields[name].evidence if name in fields else ()), *passed_on]
        # Until its formula has run, a value that nothing gives is not known to be gone.
        own = grounds._replace(is_whole=False) if is_worked_out(field.spec) and not passed_on else grounds
        rulings[name] = rule(field, evidence, recorded, own)
        fields[name] = rulings[name].resolved


def _apply_formulas(
    setting: Setting,
    entity_type: EntityType,
    entity: Entity,
    fields: dict[str, Resolved],
    rulings: dict[str, Ruling],
    changes_on: dict[str, str],
) -> Workings:
    def rejudge(name: str, worked_out: list[PlacedEvidence]) -> list[Value | None]:
        """A decision that confirmed a formula's value lapses with it. A formula's new value lapses nothing."""
        field, recorded, before = entity_type.fields[name], entity.decisions[name], rulings[name].resolved
        if fields[name] is not before:  # an amendment has replaced it
            return []
        decided = {agreement_key(value) for entry in recorded for value in values_of(field, entry.decision)}
        evidence = [placed for placed in (*before.evidence, *before.rejected) if placed.item.method != STEWARD]
        evidence += [placed for placed in worked_out if agreement_key(placed.value) in decided]
        ruling = rule(field, evidence, recorded, _grounds(setting, entity))
        resolved = ruling.resolved
        if resolved.method == FORMULA:
            fields[name] = Resolved(State.MISSING, STEWARD, [], [], resolved.rejected)
        elif ruling.standings != rulings[name].standings:
            fields[name] = resolved
        else:
            before.rejected = resolved.rejected
        rulings[name] = ruling
        return [placed.value for placed in resolved.rejected]

    unread = setting.of_prose[entity_type.name] if unread_cause(entity.attached) else []
    workings = Workings(entity_type, entity.files, fields, changes_on, unread, setting.day)
    workings.fill(entity.decisions, rejudge)
    return workings


def _add_decisions(rows: Rows, entity_type: EntityType, entity: Entity, rulings: dict[str, Ruling]) -> None:
    positions = count()
    for name, recorded in entity.decisions.items():
        ruling = rulings[name]
        for entry in recorded:
            row = tables.DecisionRow(
                entity_type=entity_type.name,
                entity_id=entity.id,
                position=next(positions),
                field_name=name,
                id=entry.decision.id,
                path=entry.path,
                line=entry.line,
                standing=ruling.standings[entry.decision.id],
                record=msgspec.json.encode(entry.decision).decode(),
                placement=entry.placement,
            )
            rows.add(row)
        if ruling.lapse:
            message = f"The decision on {name} has lapsed: {ruling.lapse}. Decide it again, or undo it."
            rows.add(
                FindingRow("stale_decision", next(iter(entity.files)), 1, name, message, entity_type.name, entity.id)
            )


def _own_row(setting: Setting, entity_type: EntityType, entity: Entity, fields: dict[str, Resolved]) -> dict[str, Any]:
    """Only the columns that have a value."""
    row: dict[str, Any] = {}
    if entity.attached and unread_cause(entity.attached):  # so what prose could fill is not known to be missing
        row = {state_column(entity_type.fields[name]): int(State.UNREAD) for name in setting.of_prose[entity_type.name]}
    for name, resolved in sorted(fields.items()):
        field = entity_type.fields[name]
        if resolved.state:
            row[state_column(field)] = int(resolved.state)
        if resolved.candidates:
            first = resolved.candidates[0]
            row[field.column] = json_list(_values(resolved)) if field.spec.is_list else first.value
            if field.spec.to:
                row[unresolved_column(field)] = first.unresolved
    identity = fields.get(entity_type.id_field.name) if entity_type.id_field else None
    # An entity without a usable id goes by its note's path, of which there is no doubt.
    row[IDENTITY_STATE] = (identity.state if identity and identity.candidates else State.EXTRACTED).value
    row |= {"id": entity.id, "vault_note_path": next(iter(entity.files))}
    return row | {"last_ingested_at": setting.indexed_at, "ingest_version": entity_type.version}


def _values(resolved: Resolved) -> Sequence[Any]:
    return [candidate.value for candidate in resolved.candidates]


def _add_values(rows: Rows, entity_type: EntityType, entity: Entity, fields: dict[str, Resolved]) -> None:
    type_name, entity_id, confidences, evidence = entity_type.name, entity.id, [], list[tables.EvidenceRow]()
    for name, resolved in fields.items():
        if confidence := resolved.state.confidence:
            confidences.append(tables.ConfidenceRow(type_name, entity_id, name, confidence, resolved.method))
        if resolved.state == State.AMBIGUOUS or entity_type.fields[name].spec.is_list:
            for position, candidate in enumerate(resolved.candidates):
                rows.add(tables.ValueRow(type_name, entity_id, name, position, candidate.value, candidate.unresolved))
        for is_rejected, placed in enumerate((resolved.evidence, resolved.rejected)):
            for found in placed:
                e = found.item
                said = (
                    found.value,
                    found.path,
                    e.line,
                    e.quote,
                    e.words,
                    e.method,
                    e.rule,
                    e.problem,
                    e.page,
                    e.is_ocr,
                )
                evidence.append(
                    tables.EvidenceRow(type_name, entity_id, len(evidence) + 1, name, *said, is_rejected, e.score)
                )
    rows.add(*confidences)
    rows.add(*evidence)


def _add_unused(rows: Rows, entity_type: EntityType, entity: Entity) -> None:
    """What the methods passed over, and what a slow one failed on. A quick method's problems are its note's."""
    positions = count()
    for path, extraction in entity.files.items():
        for m in extraction.passed_over:
            said = (m.value, path, m.line, m.quote, m.words, m.page, m.method, m.reason, m.score, m.teaching)
            rows.add(tables.PassedOverRow(entity_type.name, entity.id, next(positions), m.field, *said))
        for problem in extraction.problems:
            if problem.kind in SLOW_METHOD_KINDS:
                rows.add(
                    FindingRow(problem.kind, path, problem.line, None, problem.message, entity_type.name, entity.id)
                )


def _state(setting: Setting, entity_type: EntityType, entity: Entity, workings: Workings) -> EntityState:
    """For the history."""
    fields = workings.fields
    served = {}
    for name, resolved in fields.items():
        if confidence := resolved.state.confidence:
            source, method = (resolved.candidates or resolved.evidence)[0], resolved.method
            value = _values(resolved) or None if entity_type.fields[name].spec.is_list else source.value
            is_slow = method in setting.guessing or (source.path in entity.attached and method != STEWARD)
            is_slow = is_slow or (method == AMENDMENT and is_attachment(source.path))
            served[name] = Served(value, confidence, method, source.path, is_slow, workings.sources_of(name))
    for found in served.values():
        found.is_slow |= any(served[name].is_slow for name in found.sources if name in served)
    decisions = {name: f"{entries[-1].decision.at} {len(entries)}" for name, entries in entity.decisions.items()}
    return EntityState(served, decisions, entity.content, entity_type.version, entity.is_pending)
