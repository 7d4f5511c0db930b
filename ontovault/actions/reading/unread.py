"""Which entities an agent has yet to read, and their text."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from extractors.llm.claims import AGENT, METHOD, not_found_reason
from index_store.generation.snapshot import Snapshot
from index_store.reads.compiled import CompiledSql
from index_store.reads.entities import member_paths
from index_store.reads.references import attachments_of
from index_store.reads.unread_fields import ReadingTraces, entities_with_unread_fields
from index_store.stores.cache import Cache
from ontology_packs.catalog import EntityType
from ontology_packs.fields import Field
from pipelines.stages.llm.entity_text import EntityText
from recall.query.answering.match_counts import count_matches
from recall.query.plan import make_plan
from recall.request import parse_request


class Unread(NamedTuple):
    """What an agent has yet to read."""

    fields: dict[str, list[Field]]  # by entity, in the order of the ids
    notes: list[str]  # on the entities that are left out


def unread_entities(
    snapshot: Snapshot, owner: EntityType, fields: Sequence[Field], filters: Mapping[str, Any] | None, *, whole: bool
) -> Unread:
    """For each entity that matches the filters, those of the fields that are empty and that no agent has answered.

    To a `whole` reading, a "no" or a "not found" is an answer only if it was given for all of the text.
    """
    request = parse_request({"schema": owner.schema, "filters": filters or {}, "confidenceMinimum": "INFERRED"})
    plan = make_plan(snapshot, request)
    condition = CompiledSql(plan.truth, plan.compiler.bind, plan.rows)
    traces = ReadingTraces(METHOD, AGENT, not_found_reason(AGENT, 1.0 if whole else None))
    readable = {}
    pending = 0
    without_text = 0
    for entity in entities_with_unread_fields(owner, fields, condition, traces, no_is_empty=whole):
        if entity.has_pending_files:
            pending += 1
        elif entity.has_text:
            readable[entity.entity_id] = entity.fields
        else:
            without_text += 1
    notes = []
    if pending:
        notes.append(f"{pending:,} more have files that the index has yet to read. Call again shortly.")
    if without_text:
        notes.append(f"{without_text:,} have no text that could be read, and stay undecided.")
    if undecided := count_matches(plan).undecided.count:
        notes.append(f"{undecided:,} are left out, since the filters could not be decided for them.")
    return Unread(readable, notes)


def text_of(snapshot: Snapshot, cache: Cache, owner: EntityType, entity_id: str) -> EntityText:
    """The text of an entity's notes and attachments, as far as they have been read."""
    paths = member_paths(snapshot, owner.name, entity_id)
    paths += attachments_of(snapshot.connection, owner.name, [entity_id]).get(entity_id, {})
    read_files = {}
    for file in cache.members(paths):
        if (file.type_name, file.entity_id) == (owner.name, entity_id) and file.text_hash:
            read_files[file.path] = file
    return EntityText(cache, [read_files[path] for path in dict.fromkeys(paths) if path in read_files])
