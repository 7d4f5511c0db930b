"""Finding entities by what people call them."""

import sqlite3
from collections.abc import Iterable

from index_store.disk.sql import IN_LIST, json_list
from ontology_packs.names import fold


def entity_of_note(connection: sqlite3.Connection, path: str) -> tuple[str, str] | None:
    """The type and id of the entity that a note belongs to."""
    sql = "SELECT entity_type, entity_id FROM _members WHERE path = ?"
    found: tuple[str, str] | None = connection.execute(sql, [path]).fetchone()
    return found


def entities_named(connection: sqlite3.Connection, type_name: str, name: str) -> list[str]:
    """The ids of the entities with this id, name, alias or file name, in any letter case."""
    sql = """SELECT entity_id FROM note_names n CROSS JOIN entity_notes e ON e.path = n.path
             WHERE name = ? AND entity_type = ? AND role = 'primary' ORDER BY entity_id"""
    return [entity_id for (entity_id,) in connection.execute(sql, [fold(name), type_name])]


def attachments_of(connection: sqlite3.Connection, type_name: str, ids: Iterable[str]) -> dict[str, dict[str, str]]:
    """By entity, the paths of its attachments, each with how much of it is read."""
    sql = f"""SELECT entity_id, path, attachment FROM _attached CROSS JOIN notes USING (path)
              WHERE entity_type = ? AND entity_id {IN_LIST} ORDER BY entity_id, path"""
    found: dict[str, dict[str, str]] = {}
    for entity_id, path, state in connection.execute(sql, [type_name, json_list(ids)]):
        found.setdefault(entity_id, {})[path] = state
    return found


def unread_cause(attachments: dict[str, str]) -> str | None:
    """Why an entity's attachments may leave a field undecided."""
    phrases = {"unreadable": "could not be read", "partly": "was read only in part", "pending": "is yet to be read"}
    return "; ".join(f"{path} {phrases[state]}" for path, state in attachments.items() if state != "whole") or None
