"""The empty fields for which a model has yet to read an entity's text."""

from collections.abc import Sequence
from typing import NamedTuple

from index_store.disk.sql import quoted
from index_store.reads.compiled import CompiledSql
from index_store.schema.entity_tables import state_column
from ontology_packs.catalog import EntityType
from ontology_packs.confidence import State
from ontology_packs.fields import Field


class ReadingTraces(NamedTuple):
    """What a reader leaves in the index, by which a field is known to have been read."""

    method: str
    rule: str  # of its evidence
    not_found: str  # how its reason starts, where it found nothing


class UnreadEntity(NamedTuple):
    entity_id: str
    fields: list[Field]
    has_pending_files: bool  # which the index itself has yet to read
    has_text: bool


def entities_with_unread_fields(
    owner: EntityType, fields: Sequence[Field], condition: CompiledSql, traces: ReadingTraces, *, no_is_empty: bool
) -> list[UnreadEntity]:
    """The entities that meet the condition, and have an empty field that the reader has not answered, by id.

    The condition calls the type's table `e`. With `no_is_empty`, an inferred "no" counts as empty.
    """
    bind = condition.bind
    of_entity = f"entity_type = {bind(owner.name)} AND entity_id = e.id"

    def is_unread(field: Field) -> str:
        state = f"e.{quoted(state_column(field))}"
        is_empty = f"{state} <= {State.MISSING.value}"
        if no_is_empty and field.cast == "boolean":
            is_empty += f" OR ({state} = {State.INFERRED.value} AND NOT e.{quoted(field.column)})"
        of_field = f"{of_entity} AND field_name = {bind(field.name)} AND method = {bind(traces.method)}"
        not_found = f"SELECT 1 FROM _passed_over WHERE {of_field} AND instr(reason, {bind(traces.not_found)}) = 1"
        found = f"SELECT 1 FROM field_evidence WHERE {of_field} AND rule = {bind(traces.rule)} AND quote != ''"
        return f"(({is_empty}) AND NOT EXISTS ({not_found}) AND NOT EXISTS ({found}))"

    files = f"SELECT path FROM _members WHERE {of_entity} UNION SELECT path FROM _attached WHERE {of_entity}"
    sql = f"""SELECT e.id,
                     EXISTS (SELECT 1 FROM notes WHERE path IN ({files}) AND attachment = 'pending'),
                     EXISTS (SELECT 1 FROM chunks WHERE path IN ({files})),
                     {", ".join(map(is_unread, fields))}
              FROM {quoted(owner.table)} e WHERE {condition.text} ORDER BY e.id"""
    entities = []
    for entity_id, has_pending_files, has_text, *flags in condition.rows(sql):
        unread = [field for field, flag in zip(fields, flags, strict=True) if flag]
        if unread:
            entities.append(UnreadEntity(entity_id, unread, bool(has_pending_files), bool(has_text)))
    return entities
