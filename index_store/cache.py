"""What the stages have worked out so far. Losing this file loses only time."""

import json
import sqlite3
import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing, contextmanager
from typing import Any, NamedTuple

from index_store.files import remove_database
from index_store.locations import Locations
from index_store.locks import Lock, locked
from index_store.sql import IN_LIST, connect, json_list, storage_errors, transaction

_FORMAT_VERSION = 4  # a cache of any other format is discarded
_TABLES = f"""
BEGIN;
CREATE TABLE results (
    stage TEXT, version TEXT, input TEXT, is_final INTEGER NOT NULL, result BLOB NOT NULL,
    UNIQUE (stage, version, input)
);
CREATE INDEX "results to try again" ON results (stage, input) WHERE NOT is_final;
CREATE TABLE files (
    path TEXT PRIMARY KEY, signature TEXT NOT NULL, stamp TEXT, hash TEXT, skipped TEXT, rules TEXT, membership BLOB,
    type_name TEXT, entity_id TEXT, input TEXT, attaches TEXT, is_attachment INTEGER NOT NULL, parsed TEXT,
    revision INTEGER NOT NULL,  -- of the row's last change
    content_revision INTEGER NOT NULL,  -- of its last change that was more than a new stamp
    slow_revision INTEGER NOT NULL  -- of the last change to a slow method's result, which affects only its entities
) WITHOUT ROWID;
CREATE INDEX "files by revision" ON files (revision);
CREATE INDEX attachments ON files (path) WHERE is_attachment;
CREATE TABLE attached (
    path TEXT, type_name TEXT, entity_id TEXT, type_version TEXT, PRIMARY KEY (path, type_name, entity_id)
) WITHOUT ROWID;
-- An attachment is staged once, and extracted for each entity that it belongs to.
CREATE VIEW attached_files AS SELECT path, signature, stamp, hash, skipped, rules, membership, a.type_name, a.entity_id,
    parsed || type_version AS input, attaches, is_attachment, parsed FROM attached a CROSS JOIN files USING (path);
-- A slow method's input depends on the entity's other files too, so it is noted for each file.
CREATE TABLE slow_inputs (
    path TEXT, type_name TEXT, entity_id TEXT, stage TEXT, signature TEXT, input TEXT,
    PRIMARY KEY (path, stage, type_name, entity_id)
) WITHOUT ROWID;
CREATE VIEW slow_results AS SELECT path, s.type_name, s.entity_id, r.* FROM slow_inputs s
    CROSS JOIN files USING (path, signature) CROSS JOIN results r ON r.stage = s.stage AND r.input = s.input;
CREATE TABLE state (key TEXT PRIMARY KEY, value TEXT NOT NULL) WITHOUT ROWID;
PRAGMA user_version = {_FORMAT_VERSION};
COMMIT;
"""


class StageKey(NamedTuple):
    """With an input's hash, this is the key of every result."""

    name: str
    version: str


class StagedFile(NamedTuple):
    path: str
    signature: str = ""  # changes with all that publishing takes from the file
    stamp: str | None = None  # its size and times
    hash: str | None = None  # of its bytes: the parser's input
    skipped: str | None = None  # the reason
    rules: str | None = None  # the version of the code and packs that gave the membership
    membership: bytes | None = None
    type_name: str | None = None
    entity_id: str | None = None
    input: str | None = None  # the hash of the parsed note and its type: an extractor's input
    attaches: str | None = None  # the targets of a note's links that attach a file, as JSON
    is_attachment: bool = False
    parsed: str | None = None  # the hash of an attachment's text, once it is read

    @property
    def member(self) -> tuple[str, str | None, str | None]:
        return self.path, self.type_name, self.entity_id


class Attached(NamedTuple):
    path: str
    type_name: str
    entity_id: str
    type_version: str


_COLUMNS = ", ".join(StagedFile._fields)


class Result(NamedTuple):
    input: str
    is_final: bool  # else it is to be tried again
    encoded: bytes


class Cache:
    def __init__(self, connection: sqlite3.Connection) -> None:
        self._connection = connection

    def rows(self, sql: str, parameters: Any = ()) -> list[Any]:
        return self._connection.execute(sql, parameters).fetchall()

    def state(self, key: str) -> Any:
        return next((json.loads(text) for (text,) in self.rows("SELECT value FROM state WHERE key = ?", [key])), None)

    def set_state(self, key: str, value: Any) -> None:
        self.rows("INSERT OR REPLACE INTO state VALUES (?, ?)", [key, json.dumps(value)])

    @property
    def revision(self) -> int:
        """Each change to a file's row raises it, so that a stage looks only at what came after its last run."""
        return int(self.state("revision") or 0)

    def files(self, paths: Iterable[str]) -> list[StagedFile]:
        return self._files(f"files WHERE path {IN_LIST}", json_list(paths))

    def attachments(self) -> list[StagedFile]:
        return self._files("files WHERE is_attachment")

    def members(self, paths: Iterable[str]) -> list[StagedFile]:
        """Each of these files once for every entity that it belongs to."""
        listed = json_list(paths)
        notes = self._files(f"files WHERE path {IN_LIST} AND input NOTNULL", listed)
        return sorted(notes + self._files(f"attached_files WHERE path {IN_LIST}", listed), key=lambda file: file.path)

    def notes_by_entity(self, type_names: Iterable[str]) -> dict[tuple[str, str], list[Any]]:
        sql = f"SELECT type_name, entity_id, path, membership, attaches FROM files WHERE type_name {IN_LIST}"
        found: dict[tuple[str, str], list[Any]] = {}
        for row in self.rows(sql, [json_list(type_names)]):
            found.setdefault(row[:2], []).append(row[2:])
        return found

    def attach(self, owners: set[Attached]) -> None:
        """Replaces all that says which entity an attachment belongs to."""
        if changed := {row[0] for row in owners ^ set(self.rows("SELECT * FROM attached"))}:
            with transaction(self._connection):
                for table in ("attached", "slow_inputs"):
                    self.rows(f"DELETE FROM {table} WHERE path {IN_LIST}", [json_list(changed)])
                rows = [row for row in owners if row.path in changed]
                self._connection.executemany("INSERT INTO attached VALUES (?, ?, ?, ?)", rows)
                self._touch(f"path {IN_LIST}", json_list(changed))

    def results(self, stage: StageKey, inputs: Iterable[str | None]) -> dict[str, bytes]:
        sql = f"SELECT input, result FROM results WHERE stage = ? AND version = ? AND input {IN_LIST}"
        return dict(self.rows(sql, [*stage, json_list(inputs)]))

    def slow_results(self, stage: StageKey, paths: Iterable[str]) -> dict[tuple[Any, ...], bytes]:
        """By `StagedFile.member`."""
        sql = "SELECT path, type_name, entity_id, result FROM slow_results WHERE stage = ? AND version = ?"
        return {row[:3]: row[3] for row in self.rows(f"{sql} AND path {IN_LIST}", [*stage, json_list(paths)])}

    def save(
        self, stage: StageKey, results: Iterable[Result], files: Sequence[StagedFile] = (), touched: Sequence[str] = ()
    ) -> None:
        """`touched` are the files that these results change what is published of."""
        with transaction(self._connection):
            self._save(stage, results)
            if touched:
                self._touch(f"path {IN_LIST}", json_list(touched))
            if files:
                now, marks = self._next_revision(), ", ".join("?" * len(StagedFile._fields))
                before = "FROM files WHERE path = ?1 AND signature = ?2"
                kept = (
                    f"coalesce((SELECT content_revision {before}), {now}), coalesce((SELECT slow_revision {before}), 0)"
                )
                sql = f"INSERT OR REPLACE INTO files VALUES ({marks}, {now}, {kept})"
                self._connection.executemany(sql, files)

    def save_slow(self, stage: StageKey, file: StagedFile, result: Result) -> None:
        """Slow work holds no lock on the notes, so its result counts only while the file is as it was read."""
        with transaction(self._connection):
            self._save(stage, [result])
            row = (*file.member, stage.name, file.signature, result.input)
            self.rows("INSERT OR REPLACE INTO slow_inputs VALUES (?, ?, ?, ?, ?, ?)", row)
            self._touch("path = ?", file.path, "slow_revision")

    def forget_slow(self, stage: StageKey, members: Sequence[tuple[str, ...]]) -> None:
        sql = "DELETE FROM slow_inputs WHERE path = ? AND type_name = ? AND entity_id = ? AND stage = ?"
        with transaction(self._connection):
            self._connection.executemany(sql, [(*member, stage.name) for member in members])
            self._touch(f"path {IN_LIST}", json_list(member[0] for member in members), "slow_revision")

    def forget_unfinished(self, stage: StageKey) -> None:
        unfinished = "FROM results WHERE stage = ?1 AND NOT is_final"
        due = f"input IN (SELECT input {unfinished})"
        with transaction(self._connection):
            self._touch(f"{due} OR path IN (SELECT path FROM attached_files WHERE {due})", stage.name)
            self.rows(f"DELETE {unfinished}", [stage.name])

    def has_unfinished(self, stage: StageKey) -> bool:
        return bool(self.rows("SELECT 1 FROM results WHERE stage = ? AND NOT is_final LIMIT 1", [stage.name]))

    def remove_files(self, paths: Iterable[str]) -> None:
        listed = [json_list(paths)]
        with transaction(self._connection):
            for table in ("files", "attached", "slow_inputs"):
                self.rows(f"DELETE FROM {table} WHERE path {IN_LIST}", listed)

    def has_result(self, stage: StageKey, input_hash: str) -> bool:
        return bool(
            self.rows("SELECT 1 FROM results WHERE stage = ? AND version = ? AND input = ?", [*stage, input_hash])
        )

    def keep_only(self, stage: StageKey, inputs: Iterable[str]) -> None:
        sql = f"DELETE FROM results WHERE stage = ? AND NOT (version = ? AND input {IN_LIST})"
        self.rows(sql, [*stage, json_list(inputs)])

    def prune(self, stages: Iterable[StageKey]) -> None:
        """For stages with a result for each file: forgets those that no file needs, once they have grown by a tenth."""
        ratio = "SELECT (SELECT count(*) FROM results) / (1.0 + (SELECT count(*) FROM files))"
        if self.rows(ratio)[0][0] > 1.1 * (self.state("results per file") or 0):
            needed = """SELECT input FROM slow_inputs UNION ALL SELECT hash FROM files UNION ALL SELECT input FROM files
                        UNION ALL SELECT input FROM attached_files"""
            versions = json.dumps(dict(stages))
            self.rows(
                f"""DELETE FROM results WHERE rowid IN (SELECT r.rowid FROM json_each(?) s CROSS JOIN results r
                    ON stage = s.key WHERE version != s.value
                    OR input NOT IN (SELECT * FROM ({needed}) WHERE input NOTNULL))""",
                [versions],
            )
            self.set_state("results per file", self.rows(ratio)[0][0])

    def _files(self, source: str, *parameters: str) -> list[StagedFile]:
        return list(map(StagedFile._make, self.rows(f"SELECT {_COLUMNS} FROM {source} ORDER BY path", parameters)))

    def _save(self, stage: StageKey, results: Iterable[Result]) -> None:
        rows = ((*stage, *result) for result in results)
        self._connection.executemany("INSERT OR REPLACE INTO results VALUES (?, ?, ?, ?, ?)", rows)

    def _touch(self, condition: str, parameter: str, kind: str = "content_revision") -> None:
        now = self._next_revision()
        self.rows(f"UPDATE files SET revision = {now}, {kind} = {now} WHERE {condition}", [parameter])

    def _next_revision(self) -> int:
        # By the clock, so that a cache that was lost or rolled back never uses a published number again.
        self.set_state("revision", revision := max(self.revision + 1, time.time_ns()))
        return revision


@contextmanager
def open_cache(locations: Locations) -> Iterator[Cache]:
    with storage_errors(locations.index):
        if not _is_current(locations):
            _create(locations)
        with closing(connect(locations.cache)) as connection:
            connection.executescript(
                "PRAGMA synchronous = NORMAL; PRAGMA cache_size = -64000; PRAGMA wal_autocheckpoint = 4000;"
                "PRAGMA secure_delete = OFF"
            )
            yield Cache(connection)


def _is_current(locations: Locations) -> bool:
    if not locations.cache.exists():
        return False
    with closing(connect(locations.cache)) as connection:
        return bool(connection.execute("PRAGMA user_version").fetchone()[0] == _FORMAT_VERSION)


def _create(locations: Locations) -> None:
    with locked(locations, Lock.INDEXING):
        if not _is_current(locations):
            remove_database(locations.cache)
            with closing(connect(locations.cache)) as connection:
                connection.executescript(f"PRAGMA page_size = 16384; PRAGMA journal_mode = WAL; {_TABLES}")
