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


class FollowedReference(NamedTuple):
    """A reference's text, and where it leads."""

    field: str
    text: str
    path: str  # of the file that gives it. Empty for a decision
    target: Target


class LookedUpEntity(msgspec.Struct, array_like=True, gc=False):
    """All that publishing has looked up for one entity."""

    id: str
    files: dict[str, Extraction]  # by path, the primary one first
    attached: dict[str, str]  # each attachment, with how much of it is read
    targets: list[FollowedReference]
    decisions: dict[str, list[Recorded]]  # by field
    quotes: dict[str, Quoted | None]  # of those decisions
    passages: list[SeenPassage]  # of its text, if one of them depends on that
    content: str  # the hashes of its files
    is_pending: bool
    amending: Amending | None = None  # if it amends, or is amended

    @property
    def primary_path(self) -> str:
        return next(iter(self.files))


class Setting(NamedTuple):
    """What all entities of a generation are resolved under."""

    packs: str  # the catalog's document
    indexed_at: str
    confidences: dict[str, State]
    guessing: frozenset[str]
    of_prose: dict[str, list[str]]  # by type, the fields that some method reads from prose
    day: str  # for which the values are to hold


class EntityRows(msgspec.Struct, array_like=True):
    """What a worker makes of a batch of entities."""

    tables: dict[str, list[Any]]
    own: list[tuple[list[str], list[Any]]]  # rows of the type's table, by the columns that have a value
    states: dict[str, EntityState]


def entity_rows(setting: Setting, batch: tuple[str, bytes]) -> bytes:
    """From a type's name and its encoded entities, to encoded `EntityRows`."""
    type_name, encoded = batch
    entity_type = catalog_from_document(setting.packs).types[type_name]
    rows = Rows()
    own: dict[tuple[str, ...], list[Any]] = {}
    states = {}
    for entity in msgspec.msgpack.decode(encoded, type=list[LookedUpEntity]):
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


def fields_of(setting: Setting, entity_type: EntityType, entity: LookedUpEntity) -> dict[str, Resolved]:
    """An entity's fields as `entity_rows` has them, without any rows."""
    rulings: dict[str, Ruling] = {}
    amended = _amended(setting, entity_type, entity, {})
    fields = _resolved(setting, entity_type, entity, amended, rulings, Rows())
    return _apply_formulas(setting, entity_type, entity, fields, rulings, {}).fields


def _amended(
    setting: Setting, entity_type: EntityType, entity: LookedUpEntity, changes_on: dict[str, str]
) -> Amended | None:
    return Amended(entity_type, entity.id, entity.amending, setting.day, changes_on) if entity.amending else None


def _resolved(
    setting: Setting,
    entity_type: EntityType,
    entity: LookedUpEntity,
    amended: Amended | None,
    rulings: dict[str, Ruling],
    rows: Rows,
) -> dict[str, Resolved]:
    """Each field's value, from its evidence, then its decisions, then the amendments. It fills in `rulings`."""
    targets = {(name, text, path): target for name, text, path, target in entity.targets}

    def follow(field: Field, text: str, path: str) -> Target:
        return targets[field.name, text, path]

    for extraction in entity.files.values():
        pass_over_old_values(entity_type, extraction)
    evidence = [(path, found.evidence) for path, found in entity.files.items()]
    fields = resolve(entity_type, entity.id, evidence, follow, setting.confidences)
    referred_names = {name_key(link_target(reference.text) or reference.text) for reference in entity.targets}
    rows.add(*[tables.ReferenceRow(entity_type.name, entity.id, name) for name in referred_names])
    if amended:
        amended.prepare(fields, entity.decisions, setting.confidences)
    if entity.decisions:
        _apply_decisions(setting, entity_type, entity, fields, amended, rulings)
    if "unreadable" in entity.attached.values():  # it may well amend what the others say
        for name, resolved in fields.items():
            if resolved.state == State.INFERRED and entity_type.fields[name] is not entity_type.id_field:
                resolved.state = State.AMBIGUOUS
    if amended:
        amended.apply(fields, entity.primary_path, rows)
    return fields


def _findings(
    entity_type: EntityType, entity: LookedUpEntity, amended: Amended | None, workings: Workings
) -> Iterator[FindingRow]:
    """Where the entity does not conform to its type, and which of its formulas fail."""
    key = (entity_type.name, entity.id)
    notes = [path for path in entity.files if path == entity.primary_path or path not in entity.attached]
    stated = {name: resolved for name, resolved in workings.fields.items() if resolved.method != FORMULA}
    if amended:
        stated = amended.own_part(stated)
    for found in violations(entity_type, entity.id, notes, stated):
        outcome = workings.outcomes.get(found.field or "")
        if not (outcome and outcome.state.confidence):  # a formula meets a requirement
            yield FindingRow(*found, *key)
    for name, outcome in workings.outcomes.items():
        if outcome.failure and not outcome.lacking:
            message = f"The formula of {name} fails: {outcome.failure}. Mend it or its inputs, or state the value."
            yield FindingRow("formula_failed", notes[0], 1, name, message, *key)


def _grounds(setting: Setting, entity: LookedUpEntity) -> Grounds:
    """What is known of the entity today, by which its decisions hold or lapse."""
    is_whole = all(state in ("whole", "partly") for state in entity.attached.values())
    decided_references = [reference for reference in entity.targets if not reference.path]
    gone = {reference.text for reference in decided_references if not reference.target.is_id}
    confidences = setting.confidences | {FORMULA: State.INFERRED}
    return Grounds(entity.quotes, is_whole, gone, setting.guessing, confidences, entity.passages)


def _apply_decisions(
    setting: Setting,
    entity_type: EntityType,
    entity: LookedUpEntity,
    fields: dict[str, Resolved],
    amended: Amended | None,
    rulings: dict[str, Ruling],
) -> None:
    """Replaces each decided field by what its decisions leave of it, and notes their ruling."""
    grounds = _grounds(setting, entity)
    for name, recorded in entity.decisions.items():
        field = entity_type.fields[name]
        passed_on = amended.evidence(name) if amended else []
        stated = fields[name].evidence if name in fields else []
        evidence = [*stated, *passed_on]
        # Until its formula has run, a value that nothing gives is not known to be gone.
        own = grounds._replace(is_whole=False) if is_worked_out(field.spec) and not passed_on else grounds
        rulings[name] = rule(field, evidence, recorded, own)
        fields[name] = rulings[name].resolved


def _apply_formulas(
    setting: Setting,
    entity_type: EntityType,
    entity: LookedUpEntity,
    fields: dict[str, Resolved],
    rulings: dict[str, Ruling],
    changes_on: dict[str, str],
) -> Workings:
    """Works out the formulas into `fields`, and returns how each came about."""

    def rejudge(name: str, worked_out: list[PlacedEvidence]) -> list[Value | None]:
        """Rules on a field's decisions again, now that its formula has run, and returns the rejected values.

        A decision that confirmed a formula's value lapses with it. A formula's new value lapses nothing.
        """
        field = entity_type.fields[name]
        recorded = entity.decisions[name]
        before = rulings[name].resolved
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


def _add_decisions(rows: Rows, entity_type: EntityType, entity: LookedUpEntity, rulings: dict[str, Ruling]) -> None:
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
            rows.add(FindingRow("stale_decision", entity.primary_path, 1, name, message, entity_type.name, entity.id))


def _own_row(
    setting: Setting, entity_type: EntityType, entity: LookedUpEntity, fields: dict[str, Resolved]
) -> dict[str, Any]:
    """The entity's row in its type's table, with only the columns that have a value."""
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
    row[IDENTITY_STATE] = int(identity.state if identity and identity.candidates else State.EXTRACTED)
    row["id"] = entity.id
    row["vault_note_path"] = entity.primary_path
    row["last_ingested_at"] = setting.indexed_at
    row["ingest_version"] = entity_type.version
    return row


def _values(resolved: Resolved) -> Sequence[Any]:
    return [candidate.value for candidate in resolved.candidates]


def _add_values(rows: Rows, entity_type: EntityType, entity: LookedUpEntity, fields: dict[str, Resolved]) -> None:
    """Adds each field's confidence and evidence, and its candidates where one column cannot hold them."""
    type_name = entity_type.name
    confidences = []
    evidence: list[tables.EvidenceRow] = []
    for name, resolved in fields.items():
        if confidence := resolved.state.confidence:
            confidences.append(tables.ConfidenceRow(type_name, entity.id, name, confidence, resolved.method))
        if resolved.state == State.AMBIGUOUS or entity_type.fields[name].spec.is_list:
            for position, candidate in enumerate(resolved.candidates):
                rows.add(tables.ValueRow(type_name, entity.id, name, position, candidate.value, candidate.unresolved))
        for found in resolved.evidence:
            evidence.append(_evidence_row(type_name, entity.id, len(evidence) + 1, name, found, is_rejected=False))
        for found in resolved.rejected:
            evidence.append(_evidence_row(type_name, entity.id, len(evidence) + 1, name, found, is_rejected=True))
    rows.add(*confidences)
    rows.add(*evidence)


def _evidence_row(
    type_name: str, entity_id: str, position: int, field_name: str, found: PlacedEvidence, *, is_rejected: bool
) -> tables.EvidenceRow:
    item = found.item
    return tables.EvidenceRow(
        type_name,
        entity_id,
        position,
        field_name,
        found.value,
        found.path,
        item.line,
        item.quote,
        item.words,
        item.method,
        item.rule,
        item.problem,
        item.page,
        item.is_ocr,
        int(is_rejected),
        item.score,
    )


def _add_unused(rows: Rows, entity_type: EntityType, entity: LookedUpEntity) -> None:
    """Adds what the methods passed over, and what a slow one failed on. A quick method's problems are its note's."""
    positions = count()
    for path, extraction in entity.files.items():
        for mention in extraction.passed_over:
            row = tables.PassedOverRow(
                entity_type=entity_type.name,
                entity_id=entity.id,
                position=next(positions),
                field_name=mention.field,
                value=mention.value,
                path=path,
                line=mention.line,
                quote=mention.quote,
                words=mention.words,
                page=mention.page,
                method=mention.method,
                reason=mention.reason,
                score=mention.score,
                teaching=mention.teaching,
            )
            rows.add(row)
        for problem in extraction.problems:
            if problem.kind in SLOW_METHOD_KINDS:
                rows.add(
                    FindingRow(problem.kind, path, problem.line, None, problem.message, entity_type.name, entity.id)
                )


def _state(setting: Setting, entity_type: EntityType, entity: LookedUpEntity, workings: Workings) -> EntityState:
    """What the history keeps of the entity, to compare the next generation with."""
    served = {}
    for name, resolved in workings.fields.items():
        confidence = resolved.state.confidence
        if not confidence:
            continue
        source = (resolved.candidates or resolved.evidence)[0]
        value = (_values(resolved) or None) if entity_type.fields[name].spec.is_list else source.value
        is_slow = _comes_from_slow_work(setting, entity, resolved.method, source.path)
        served[name] = Served(value, confidence, resolved.method, source.path, is_slow, workings.sources_of(name))
    for found in served.values():
        if found.sources and any(served[name].is_slow for name in found.sources if name in served):
            found.is_slow = True
    decisions = {name: f"{entries[-1].decision.at} {len(entries)}" for name, entries in entity.decisions.items()}
    return EntityState(served, decisions, entity.content, entity_type.version, entity.is_pending)


def _comes_from_slow_work(setting: Setting, entity: LookedUpEntity, method: str, path: str) -> bool:
    """Whether a value was guessed by a model, or read from an attachment."""
    if method in setting.guessing:
        return True
    if method == AMENDMENT and is_attachment(path):
        return True
    return path in entity.attached and method != STEWARD
