"""Lists and lookups for a person who browses an index."""

import json
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from index_store.disk.sql import IN_LIST, json_list, quoted
from index_store.generation.snapshot import Snapshot
from index_store.schema.entity_tables import state_column
from ontology_packs.catalog import EntityType
from ontology_packs.fields import Field


class FileText(NamedTuple):
    hash: str
    text: str
    page_starts: list[int]
    unread: str | None  # why the text is not all here


def file_text(snapshot: Snapshot, path: str) -> FileText | None:
    """The text of a note or an attachment, as it was indexed. None if no file has this path."""
    sql = """SELECT coalesce(hash, ''), text, pages, attachment
             FROM notes JOIN files USING (path) JOIN note_texts USING (id) WHERE path = ?"""
    for file_hash, text, pages, attachment in snapshot.rows(sql, [path]):
        is_whole = attachment in (None, "whole")
        unread = None if is_whole else _why_unread(snapshot, path)
        return FileText(file_hash, text, json.loads(pages or "[]"), unread)
    return None


def _why_unread(snapshot: Snapshot, path: str) -> str:
    sql = "SELECT group_concat(message, ' ') FROM findings WHERE entity_id IS NULL AND path = ?"
    return snapshot.one(sql, [path]) or "It is yet to be read."


def indexed_among(snapshot: Snapshot, paths: Iterable[str]) -> set[str]:
    """Those of the paths that the index has as a note or an attachment."""
    return {path for (path,) in snapshot.rows(f"SELECT path FROM notes WHERE path {IN_LIST}", [json_list(paths)])}


def listed_attachments(snapshot: Snapshot, limit: int, offset: int) -> list[tuple[str, str]]:
    """One page of the attachments: each path, with how much of the file is read."""
    sql = "SELECT path, attachment FROM notes WHERE attachment NOTNULL ORDER BY path LIMIT ? OFFSET ?"
    return snapshot.rows(sql, [limit, offset])


def most_linked_notes(snapshot: Snapshot, limit: int) -> list[str]:
    sql = """SELECT n.path FROM notes n LEFT JOIN (SELECT target_path, count(*) AS uses FROM links GROUP BY 1)
             ON target_path = n.path WHERE n.attachment ISNULL AND NOT n.is_template
             ORDER BY uses DESC, 1 LIMIT ?"""
    return [path for (path,) in snapshot.rows(sql, [limit])]


def owner_of_attachment(snapshot: Snapshot, path: str) -> tuple[str, str] | None:
    """The type and id of the first entity that an attachment belongs to."""
    sql = "SELECT entity_type, entity_id FROM _attached WHERE path = ? ORDER BY 1, 2"
    return next(iter(snapshot.rows(sql, [path])), None)


def entity_titles(snapshot: Snapshot, owner: EntityType, ids: Iterable[str]) -> dict[str, str]:
    """By id, the title of each entity's primary note."""
    sql = f"""SELECT e.id, n.title FROM {quoted(owner.table)} e CROSS JOIN notes n ON n.path = e.vault_note_path
              WHERE e.id {IN_LIST}"""
    return dict(snapshot.rows(sql, [json_list(ids)]))


def field_states(
    snapshot: Snapshot, owner: EntityType, fields: Sequence[Field], ids: Iterable[str]
) -> dict[str, list[int]]:
    """By entity, the `State` of each field."""
    columns = "".join(f", {quoted(state_column(field))}" for field in fields)
    sql = f"SELECT id {columns} FROM {quoted(owner.table)} WHERE id {IN_LIST}"
    return {entity_id: states for entity_id, *states in snapshot.rows(sql, [json_list(ids)])}


def is_decisions_file(snapshot: Snapshot, type_name: str, entity_id: str, path: str) -> bool:
    """Whether the file at this path holds a decision on the entity."""
    sql = "SELECT 1 FROM _decisions WHERE entity_type = ? AND entity_id = ? AND path = ?"
    return bool(snapshot.one(sql, [type_name, entity_id, path]))


def latest_name_answers(snapshot: Snapshot, limit: int) -> list[tuple[str, str, int]]:
    """The newest answers on pairs of names: the two names, and whether a steward called them the same."""
    return snapshot.rows("SELECT first, second, is_same FROM _name_answers ORDER BY position DESC LIMIT ?", [limit])
