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
# Keys of the table `meta`.
CARRIED = "carried_decisions"
FILES_STARTED = "files_started_at"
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
    """Opens the history, which a writer also creates or migrates. A writer holds the indexing lock.

    A reader changes nothing on disk. For a reader, a history that has not begun is an empty one.
    """
    if writing or locations.history.exists():
        with closing(connect(locations.history)) as connection:
            version = _format_version(connection, locations)
            if writing:
                _migrate(connection, version)
            elif version == 1:  # it had no history of files
                connection.executescript(f"CREATE TEMP TABLE {_FILE_CHANGES}")
            if writing or version:  # otherwise a first run was killed before it made the tables
                yield connection
                return
    with closing(sqlite3.connect(":memory:")) as empty:
        empty.executescript(_FORMAT_1 + _FORMAT_2)
        yield empty


def _format_version(connection: sqlite3.Connection, locations: Locations) -> int:
    """The history's format, or 0 if it has no tables yet. It refuses one that is newer or damaged."""
    try:
        version: int = connection.execute("PRAGMA user_version").fetchone()[0]
        if version > FORMAT_VERSION:
            raise IndexUnavailable(f"{locations.history} is from a newer release. Upgrade ontovault.")
        if version:
            connection.execute("SELECT count(*) FROM meta")  # damage may show only when a table is read
    except sqlite3.Error as error:
        if not is_damage(error):
            raise
        raise IndexUnavailable(
            f"{locations.history} is damaged. Restore it, or move it away to start a new history."
        ) from error
    return version


def _migrate(connection: sqlite3.Connection, version: int) -> None:
    if version < 1:
        connection.executescript(f"PRAGMA page_size = 16384; PRAGMA journal_mode = WAL; {_FORMAT_1}")
    if version < 2:
        connection.executescript(_FORMAT_2)
