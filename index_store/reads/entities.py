"""Lookups about single entities: their files, names and values."""

from collections.abc import Iterable
from typing import Any, NamedTuple

from index_store.disk.sql import IN_LIST, json_list, quoted
from index_store.generation.snapshot import Snapshot
from index_store.schema.entity_tables import state_column
from ontology_packs.catalog import EntityType
from ontology_packs.confidence import State
from ontology_packs.fields import Field


class StoredValue(NamedTuple):
    """One field of one entity, as its table holds it."""

    state: State
    value: Any


def entity_ids(snapshot: Snapshot, type_name: str) -> list[str]:
    sql = "SELECT DISTINCT entity_id FROM entity_notes WHERE entity_type = ?"
    return [entity_id for (entity_id,) in snapshot.rows(sql, [type_name])]


def is_path_id(snapshot: Snapshot, type_name: str, value: Any) -> bool:
    """Whether the value is the id of an entity that is known by its file's path."""
    sql = "SELECT 1 FROM entity_notes WHERE path = ? AND entity_id = path AND entity_type = ?"
    return bool(snapshot.one(sql, [value, type_name]))


def member_paths(snapshot: Snapshot, type_name: str, entity_id: str) -> list[str]:
    """The paths of the files that make up an entity, the primary one first."""
    sql = "SELECT path FROM _members WHERE entity_type = ? AND entity_id = ? ORDER BY role != 'primary', path"
    return [path for (path,) in snapshot.rows(sql, [type_name, entity_id])]


def member_and_attached_paths(snapshot: Snapshot, type_name: str, entity_id: str) -> list[str]:
    """The paths of an entity's own files and of its attachments, the primary one first."""
    of_entity = "entity_type = ?1 AND entity_id = ?2"
    sql = f"""SELECT path, role != 'primary' FROM _members WHERE {of_entity}
              UNION SELECT path, 1 FROM _attached WHERE {of_entity} AND path != ?2 ORDER BY 2, 1"""
    return [path for path, _ in snapshot.rows(sql, [type_name, entity_id])]


def notes_with_id(snapshot: Snapshot, type_name: str | None, entity_id: str | None) -> dict[str, bool]:
    """The paths of the notes that give this id, each with whether its id is only inferred."""
    sql = "SELECT path, inferred FROM entity_notes WHERE entity_type = ? AND entity_id = ?"
    return {path: bool(is_inferred) for path, is_inferred in snapshot.rows(sql, [type_name, entity_id])}


def entity_names(snapshot: Snapshot, owner: EntityType, ids: Iterable[str]) -> dict[str, str]:
    """By id, each entity's declared name, or else its note's title."""
    choices = []
    for name in owner.name_fields:
        field = owner.fields[name]
        if not field.spec.is_list:
            is_declared = f"e.{quoted(state_column(field))} = {State.EXTRACTED.value}"
            choices.append(f"CASE WHEN {is_declared} THEN e.{quoted(field.column)} END")
    choices.append("n.title")
    sql = f"""SELECT e.id, coalesce({", ".join(choices)}, '') FROM {quoted(owner.table)} e
              CROSS JOIN notes n ON n.path = e.vault_note_path WHERE e.id {IN_LIST}"""
    return dict(snapshot.rows(sql, [json_list(ids)]))


def stored_value(snapshot: Snapshot, owner: EntityType, entity_id: str, field: Field) -> StoredValue | None:
    """A field's state and value, at any confidence. None if there is no such entity."""
    sql = f"SELECT {quoted(state_column(field))}, {quoted(field.column)} FROM {quoted(owner.table)} WHERE id = ?"
    for state, value in snapshot.rows(sql, [entity_id]):
        return StoredValue(State(state), value)
    return None


def amended_values(snapshot: Snapshot, type_name: str, entity_id: str) -> list[tuple[str, Any]]:
    """Each change that amendments made to an entity, in order: the field's name and its new value."""
    sql = "SELECT field_name, after FROM _amended WHERE entity_type = ? AND entity_id = ? ORDER BY position"
    return snapshot.rows(sql, [type_name, entity_id])


def file_hash(snapshot: Snapshot, path: str) -> str | None:
    """The hash of a file's content, as it was indexed."""
    found: str | None = snapshot.one("SELECT hash FROM files WHERE path = ?", [path])
    return found


def is_yet_to_be_read(snapshot: Snapshot, path: str) -> bool:
    """Whether the file is an attachment that the index has listed, but not read."""
    return bool(snapshot.one("SELECT attachment = 'pending' FROM notes WHERE path = ?", [path]))
