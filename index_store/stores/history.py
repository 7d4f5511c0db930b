"""`history.db`: the values and the files that changed. It cannot be derived again."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from typing import Any, Literal, NamedTuple

import msgspec

from index_store.disk.locations import Locations
from index_store.disk.sql import connect, is_damage
from index_store.stewardship.decisions import Decision
from ontology_packs.errors import IndexUnavailable

FORMAT_VERSION = 2
CARRIED = "carried_decisions"
_FORMAT_1 = """
BEGIN;
CREATE TABLE meta (key TEXT PRIMARY KEY, value TEXT NOT NULL) WITHOUT ROWID;
CREATE TABLE latest (entity_type TEXT, entity_id TEXT, state BLOB NOT NULL, UNIQUE (entity_id, entity_type));
CREATE TABLE changes (
    at TEXT NOT NULL, entity_type TEXT NOT NULL, entity_id TEXT NOT NULL, field TEXT NOT NULL, before TEXT, after TEXT,
    confidence_before TEXT, confidence TEXT, path TEXT, method TEXT, cause TEXT NOT NULL
);
CREATE INDEX "changes by time" ON changes (at);
CREATE INDEX "changes by entity" ON changes (entity_id);
CREATE TABLE renames (at TEXT NOT NULL, old_path TEXT NOT NULL, new_path TEXT NOT NULL);
PRAGMA user_version = 1;
COMMIT;
"""
_FILE_CHANGES = "file_changes (at TEXT NOT NULL, action TEXT NOT NULL, path TEXT NOT NULL, old_path TEXT)"
_FORMAT_2 = f"""
BEGIN;
CREATE TABLE latest_files (path TEXT PRIMARY KEY, hash TEXT, size INTEGER, modified_ns INTEGER) WITHOUT ROWID;
CREATE TABLE {_FILE_CHANGES};
CREATE INDEX "file changes by time" ON file_changes (at);
PRAGMA user_version = 2;
COMMIT;
"""
FILES_STARTED = "files_started_at"
FileAction = Literal["added", "edited", "renamed", "deleted"]


class FileChangeRow(NamedTuple):
    at: str
    action: FileAction
    path: str
    old_path: str | None = None


class ChangeRow(NamedTuple):
    at: str
    entity_type: str
    entity_id: str
    field: str
    before: Any  # as JSON
    after: Any
    confidence_before: str | None  # None where there was no value
    confidence: str | None
    path: str | None
    method: str | None
    cause: str


def carried_decisions(history: sqlite3.Connection) -> list[Decision]:
    """Decisions of an earlier release whose files were renamed, each with a fingerprint of its file."""
    row = history.execute("SELECT value FROM meta WHERE key = ?", [CARRIED]).fetchone()
    return msgspec.json.decode(row[0], type=list[Decision]) if row else []


@contextmanager
def open_history(locations: Locations, *, writing: bool = False) -> Iterator[sqlite3.Connection]:
    """For a reader, a history that has not begun is an empty one. A writer holds the indexing lock."""
    on_disk = writing or locations.history.exists()
    with closing(connect(locations.history) if on_disk else sqlite3.connect(":memory:")) as connection:
        try:
            version = connection.execute("PRAGMA user_version").fetchone()[0]
            if version > FORMAT_VERSION:
                raise IndexUnavailable(f"{locations.history} is from a newer release. Upgrade ontovault.")
            if version:
                connection.execute("SELECT count(*) FROM meta")
        except sqlite3.Error as error:
            if not is_damage(error):
                raise
            raise IndexUnavailable(
                f"{locations.history} is damaged. Restore it, or move it away to start a new history."
            ) from error
        if not version and on_disk and not writing:  # a first run was killed here
            with closing(sqlite3.connect(":memory:")) as empty:
                empty.executescript(_FORMAT_1 + _FORMAT_2)
                yield empty
            return
        if not version:
            connection.executescript(f"PRAGMA page_size = 16384; PRAGMA journal_mode = WAL; {_FORMAT_1}")
        if version < 2:  # a reader changes nothing, and finds no file in a history that had none
            connection.executescript(_FORMAT_2 if writing else f"CREATE TEMP TABLE {_FILE_CHANGES}")
        yield connection
