"""The notes' own properties, whatever the packs declare."""

import json
from collections.abc import Iterable
from typing import Any

from index_store.disk.sql import IN_LIST, json_list
from index_store.generation.snapshot import Snapshot
from index_store.reads.compiled import CompiledSql
from index_store.schema.property_keys import path_fold

NOTE_ALIAS = "n"
PROPERTY_ALIAS = "k"


def has_property(snapshot: Snapshot, keys: tuple[str, ...]) -> bool:
    """Whether any note has this property. A nested one has several keys."""
    return bool(snapshot.one("SELECT 1 FROM properties WHERE key_fold = ? LIMIT 1", [path_fold(keys)]))


def filled_properties(snapshot: Snapshot, paths: Iterable[str]) -> list[str]:
    """The names of the properties that hold a value in any of these notes, the commonest first."""
    sql = f"""SELECT max(key) FROM properties WHERE value IS NOT NULL AND path {IN_LIST}
              GROUP BY key_fold ORDER BY count(DISTINCT path) DESC, 1"""
    return [name for (name,) in snapshot.rows(sql, [json_list(paths)])]


def properties_by_note(snapshot: Snapshot, paths: Iterable[str]) -> dict[str, Any]:
    """By path, all of a note's properties as one nested document."""
    sql = f"SELECT path, properties FROM notes JOIN note_texts USING (id) WHERE path {IN_LIST}"
    return {path: json.loads(document) for path, document in snapshot.rows(sql, [json_list(paths)])}


def property_places(property_rows: CompiledSql, paths: Iterable[str]) -> list[tuple[str, str, int]]:
    """For each of these notes that has a property: its path, the key as it spells it, and the line.

    `property_rows` is what follows FROM to select that property's rows as `PROPERTY_ALIAS`, for the note `NOTE_ALIAS`.
    """
    key = f"SELECT {PROPERTY_ALIAS}.key FROM {property_rows.text}"
    line = f"SELECT {PROPERTY_ALIAS}.line FROM {property_rows.text}"
    wanted = f"SELECT value FROM json_each({property_rows.bind(json_list(paths))})"
    sql = f"SELECT {NOTE_ALIAS}.path, ({key}), ({line}) FROM notes {NOTE_ALIAS} WHERE {NOTE_ALIAS}.path IN ({wanted})"
    return [(path, key, line) for path, key, line in property_rows.rows(sql) if key is not None]
