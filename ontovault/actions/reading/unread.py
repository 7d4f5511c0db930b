"""Which entities an agent has yet to read, and their text."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from extractors.llm.claims import AGENT, METHOD, not_found_reason
from index_store.generation.snapshot import Snapshot
from index_store.reads.references import attachments_of
from index_store.stores.cache import Cache
from ontology_packs.catalog import EntityType
from ontology_packs.confidence import State
from ontology_packs.fields import Field
from pipelines.stages.llm.entity_text import EntityText
from recall.query.answering.match_counts import count_matches
from recall.query.plan import Plan, make_plan
from recall.request import parse_request

_OF_ENTITY = "entity_type = {type} AND entity_id = e.id"
_FILES = f"""SELECT path FROM _members WHERE {_OF_ENTITY}
             UNION SELECT path FROM _attached WHERE {_OF_ENTITY}"""


class Unread(NamedTuple):
    fields: dict[str, list[Field]]  # by entity, in the order of the ids
    notes: list[str]  # on those that are left out


def unread_entities(
    snapshot: Snapshot, owner: EntityType, fields: Sequence[Field], filters: Mapping[str, Any] | None, *, whole: bool
) -> Unread:
    request = parse_request({"schema": owner.schema, "filters": filters or {}, "confidenceMinimum": "INFERRED"})
    plan = make_plan(snapshot, request)
    files = _FILES.format(type=plan.compiler.bind(owner.name))
    is_pending = f"EXISTS (SELECT 1 FROM notes WHERE path IN ({files}) AND attachment = 'pending')"
    has_text = f"EXISTS (SELECT 1 FROM chunks WHERE path IN ({files}))"
    tests = ", ".join(_is_unread(plan, owner, field, whole=whole) for field in fields)
    sql = f"SELECT e.id, {is_pending}, {has_text}, {tests} FROM {plan.row.table} WHERE {plan.truth} ORDER BY e.id"
    rows = [row for row in plan.rows(sql) if any(row[3:])]
    by_entity = {
        entity_id: [field for field, is_unread in zip(fields, flags, strict=True) if is_unread]
        for entity_id, pending, text, *flags in rows
        if text and not pending
    }
    notes = []
    if pending := sum(row[1] for row in rows):
        notes.append(f"{pending:,} more have files that the index has yet to read. Call again shortly.")
    if without_text := len(rows) - len(by_entity) - pending:
        notes.append(f"{without_text:,} have no text that could be read, and stay undecided.")
    if undecided := count_matches(plan).undecided.count:
        notes.append(f"{undecided:,} are left out, since the filters could not be decided for them.")
    return Unread(by_entity, notes)


def text_of(snapshot: Snapshot, cache: Cache, owner: EntityType, entity_id: str) -> EntityText:
    sql = """SELECT path FROM _members WHERE entity_type = ? AND entity_id = ?
             ORDER BY role != 'primary', path"""
    paths = [path for (path,) in snapshot.rows(sql, [owner.name, entity_id])]
    paths += attachments_of(snapshot.connection, owner.name, [entity_id]).get(entity_id, {})
    staged = {file.path: file for file in cache.members(paths) if file.member[1:] == (owner.name, entity_id)}
    return EntityText(
        cache, [staged[path] for path in dict.fromkeys(paths) if path in staged and staged[path].text_hash]
    )


def _is_unread(plan: Plan, owner: EntityType, field: Field, *, whole: bool) -> str:
    """SQL for a field that has no value, and of which no agent has spoken. A "no" is no value to a whole reading."""
    bind = plan.compiler.bind
    own = f"{_OF_ENTITY.format(type=bind(owner.name))} AND field_name = {bind(field.name)} AND method = {bind(METHOD)}"
    is_empty = f"{plan.row.state(field)} <= {State.MISSING.value}"
    if whole and field.cast == "boolean":
        is_empty += f" OR ({plan.row.state(field)} = {State.INFERRED.value} AND NOT {plan.row.value(field)})"
    reason = bind(not_found_reason(AGENT, 1.0 if whole else None))
    was_read = f"EXISTS (SELECT 1 FROM _passed_over WHERE {own} AND instr(reason, {reason}) = 1)"
    was_quoted = f"EXISTS (SELECT 1 FROM field_evidence WHERE {own} AND rule = {bind(AGENT)} AND quote != '')"
    return f"(({is_empty}) AND NOT {was_read} AND NOT {was_quoted})"
