"""Finding entities by what people call them."""

import sqlite3

from ontology_packs.names import fold


def entity_of_note(connection: sqlite3.Connection, path: str) -> tuple[str, str] | None:
    """The type and id of the entity that a note belongs to."""
    sql = "SELECT entity_type, entity_id FROM entity_notes WHERE path = ? AND role != 'mention'"
    found: tuple[str, str] | None = connection.execute(sql, [path]).fetchone()
    return found


def entities_named(connection: sqlite3.Connection, type_name: str, name: str) -> list[str]:
    """The ids of the entities with this id, name, alias or file name, in any letter case."""
    sql = """SELECT entity_id FROM note_names n CROSS JOIN entity_notes e ON e.path = n.path
             WHERE name = ? AND entity_type = ? AND role = 'primary' ORDER BY entity_id"""
    return [entity_id for (entity_id,) in connection.execute(sql, [fold(name), type_name])]
