"""What the stages have worked out so far. Losing this file loses only time."""

import json
import sqlite3
import time
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, closing, contextmanager, nullcontext
from typing import Any, NamedTuple

from index_store.disk.files import remove_database
from index_store.disk.locations import Locations
from index_store.disk.locks import Lock, locked
from index_store.disk.sql import IN_LIST, NO_LIMIT, connect, json_list, storage_errors, transaction
from ontology_packs.names import digest

_FORMAT_VERSION = 6  # a cache of any other format is discarded
_TABLES = f"""
BEGIN;
CREATE TABLE results (
    stage TEXT, version TEXT, input_key TEXT, is_final INTEGER NOT NULL, result BLOB NOT NULL,
    UNIQUE (stage, version, input_key)
);
CREATE INDEX "results to try again" ON results (stage, input_key) WHERE NOT is_final;
CREATE TABLE files (
    path TEXT PRIMARY KEY, publish_key TEXT NOT NULL, stamp TEXT, hash TEXT, skipped TEXT, reader_version TEXT,
    membership BLOB, type_name TEXT, entity_id TEXT, text_hash TEXT, attaches TEXT,
    is_attachment INTEGER NOT NULL, parsed_hash TEXT,
    revision INTEGER NOT NULL,  -- of the row's last change
    content_revision INTEGER NOT NULL,  -- of its last change that was more than a new stamp
    slow_revision INTEGER NOT NULL  -- of the last change to a slow method's result, which affects only its entities
) WITHOUT ROWID;
CREATE INDEX "files by revision" ON files (revision);
CREATE INDEX "notes by entity" ON files (type_name, entity_id, text_hash) WHERE type_name NOTNULL;
CREATE INDEX attachments ON files (path) WHERE is_attachment;
CREATE TABLE attached (
    path TEXT, type_name TEXT, entity_id TEXT, type_version TEXT, PRIMARY KEY (path, type_name, entity_id)
) WITHOUT ROWID;
CREATE INDEX "attachments by entity" ON attached (type_name, entity_id);
-- An attachment is staged once, and extracted for each entity that it belongs to.
CREATE VIEW attached_files AS
    SELECT path, publish_key, stamp, hash, skipped, reader_version, membership, a.type_name, a.entity_id,
           parsed_hash AS text_hash, attaches, is_attachment, parsed_hash, type_version
    FROM attached a CROSS JOIN files USING (path);
-- A slow method reads an entity's files together, so its results go when any of them changes.
CREATE TABLE slow_results (
    stage TEXT, type_name TEXT, entity_id TEXT, path TEXT, version TEXT, variant TEXT, is_final INTEGER, result BLOB,
    UNIQUE (path, stage, type_name, entity_id)
);
CREATE INDEX "slow results by entity" ON slow_results (type_name, entity_id, stage, version, variant, is_final, path);
CREATE TABLE state (key TEXT PRIMARY KEY, value TEXT NOT NULL) WITHOUT ROWID;
PRAGMA user_version = {_FORMAT_VERSION};
COMMIT;
"""


_GROWTH_BEFORE_PRUNING = 1.1
_HASH_LENGTH = len(digest(""))
_LACKS_RESULT = """text_hash NOTNULL
    AND NOT EXISTS (SELECT 1 FROM results WHERE stage = ? AND version = ? AND input_key = f.text_hash || ?)"""
_READ_MEMBERS = """SELECT entity_id, path FROM files WHERE type_name = ?1 AND text_hash NOTNULL
    UNION ALL SELECT entity_id, path FROM attached_files WHERE type_name = ?1 AND text_hash NOTNULL"""
# The plus and the cross join keep SQLite to the index of revisions.
_UNFILLED = """SELECT entity_id FROM (
        SELECT entity_id, path FROM files WHERE revision > ?5 AND +type_name = ?1 AND text_hash NOTNULL
        UNION ALL SELECT a.entity_id, path FROM files CROSS JOIN attached a USING (path)
        WHERE revision > ?5 AND a.type_name = ?1 AND parsed_hash NOTNULL
    ) m WHERE NOT EXISTS (
        SELECT 1 FROM slow_results WHERE type_name = ?1 AND entity_id = m.entity_id AND path = m.path
        AND stage = ?2 AND version = ?3 AND variant = ?4 AND is_final
    ) LIMIT ?6"""

Member = tuple[str, str | None, str | None]  # a path, and the type and id of an entity that the file belongs to


class StageKey(NamedTuple):
    """With an input's hash, this is the key of every result."""

    name: str
    version: str


class StagedFile(NamedTuple):
    """A file of the vault, as the cache knows it. It is of one of four kinds:

    - a note that was parsed, which has a `membership`;
    - an attachment, which has a `parsed_hash` once it is read;
    - a file that was `skipped`, which may be an attachment too;
    - any other file, such as a picture, of which only the path matters.
    """

    path: str
    publish_key: str = ""  # changes with all that publishing takes from the file
    stamp: str | None = None  # its size and times
    hash: str | None = None  # of its bytes: the parser's input
    skipped: str | None = None  # the reason
    reader_version: str | None = None  # of the code that read it, and for a note of the packs that gave its membership
    membership: bytes | None = None
    type_name: str | None = None
    entity_id: str | None = None
    text_hash: str | None = None  # of the parsed file, where it belongs to an entity: an extractor's input
    attaches: str | None = None  # the targets of a note's links that attach a file, as JSON
    is_attachment: bool = False
    parsed_hash: str | None = None  # of an attachment's text, whether or not it belongs to an entity

    @property
    def is_parsed_note(self) -> bool:
        return self.membership is not None

    @property
    def member(self) -> Member:
        return self.path, self.type_name, self.entity_id


class Attached(NamedTuple):
    """An attachment, and one entity that it belongs to."""

    path: str
    type_name: str
    entity_id: str
    type_version: str


_COLUMNS = ", ".join(StagedFile._fields)


class CachedResult(NamedTuple):
    """What a stage made of one input."""

    input_key: str  # a hash of the input
    is_final: bool  # else it is to be tried again
    encoded: bytes


class Cache:
    """An open `stages.db`: the vault's files, each stage's results, and what the stages note for their next run."""

    def __init__(self, connection: sqlite3.Connection) -> None:
        self._connection = connection

    def rows(self, sql: str, parameters: Any = ()) -> list[Any]:
        return self._connection.execute(sql, parameters).fetchall()

    def state(self, key: str) -> Any:
        """What `set_state` last kept under a key, or None."""
        row = self._connection.execute("SELECT value FROM state WHERE key = ?", [key]).fetchone()
        return json.loads(row[0]) if row else None

    def set_state(self, key: str, value: Any) -> None:
        self.rows("INSERT OR REPLACE INTO state VALUES (?, ?)", [key, json.dumps(value)])

    def data_version(self, stage: StageKey) -> str:
        """A hash of what the stage last gave, for Dagster."""
        return str(self.state(f"{stage.name} content") or "none")

    def set_data_version(self, stage: StageKey, version: str) -> None:
        self.set_state(f"{stage.name} content", version)

    def transaction(self) -> AbstractContextManager[None]:
        """A transaction, or a part of the one that is open."""
        return nullcontext() if self._connection.in_transaction else transaction(self._connection)

    @property
    def revision(self) -> int:
        """A number that each change to a file's row raises, so that a stage looks only at what is new to it."""
        return int(self.state("revision") or 0)

    def files(self, paths: Iterable[str]) -> list[StagedFile]:
        return self._files(f"files WHERE path {IN_LIST}", json_list(paths))

    def attachments(self) -> list[StagedFile]:
        return self._files("files WHERE is_attachment")

    def members(self, paths: Iterable[str]) -> list[StagedFile]:
        """Each of these files once for every entity that it belongs to."""
        listed = json_list(paths)
        notes = self._files(f"files WHERE path {IN_LIST} AND text_hash NOTNULL", listed)
        return sorted(notes + self._files(f"attached_files WHERE path {IN_LIST}", listed), key=lambda file: file.path)

    def notes_by_entity(self, type_names: Iterable[str]) -> dict[tuple[str, str], list[Any]]:
        """By type and id, the path, membership and `attaches` of each of an entity's notes."""
        sql = f"SELECT type_name, entity_id, path, membership, attaches FROM files WHERE type_name {IN_LIST}"
        found: dict[tuple[str, str], list[Any]] = {}
        for row in self.rows(sql, [json_list(type_names)]):
            found.setdefault(row[:2], []).append(row[2:])
        return found

    def attach(self, owners: set[Attached]) -> None:
        """Replaces all that says which entity an attachment belongs to."""
        if changed := {row[0] for row in owners ^ set(self.rows("SELECT * FROM attached"))}:
            with self.transaction():
                self._forget_slow_results(changed)
                self.rows(f"DELETE FROM attached WHERE path {IN_LIST}", [json_list(changed)])
                rows = [row for row in owners if row.path in changed]
                self._connection.executemany("INSERT INTO attached VALUES (?, ?, ?, ?)", rows)
                self._forget_slow_results(changed)
                self._touch(changed)

    def results(self, stage: StageKey, inputs: Iterable[str | None]) -> dict[str, bytes]:
        sql = f"SELECT input_key, result FROM results WHERE stage = ? AND version = ? AND input_key {IN_LIST}"
        return dict(self.rows(sql, [*stage, json_list(inputs)]))

    def inputs_with_result(self, stage: StageKey, inputs: Iterable[str]) -> set[str]:
        sql = f"SELECT input_key FROM results WHERE stage = ? AND version = ? AND input_key {IN_LIST}"
        return {found for (found,) in self.rows(sql, [*stage, json_list(inputs)])}

    def notes_without_result(self, stage: StageKey, type_name: str, part: str, since: int) -> dict[str, str]:
        """The stamp, by path, of each note of a type that changed after a revision and has no result for a part."""
        # The plus keeps SQLite to the index of revisions, of which an edit leaves few to look at.
        sql = f"SELECT path, stamp FROM files f WHERE revision > ? AND +type_name = ? AND {_LACKS_RESULT}"
        return dict(self.rows(sql, [since, type_name, *stage, part]))

    def attachments_without_result(self, stage: StageKey, type_name: str, part: str) -> dict[str, str]:
        sql = f"SELECT path, stamp FROM attached_files f WHERE type_name = ? AND {_LACKS_RESULT}"
        return dict(self.rows(sql, [type_name, *stage, part]))

    def save(
        self,
        stage: StageKey,
        results: Iterable[CachedResult],
        files: Sequence[StagedFile] = (),
        touched: Sequence[str] = (),
    ) -> None:
        """Saves results and files' rows together. `touched` are files that the results make due for publishing."""
        with self.transaction():
            rows = ((*stage, *result) for result in results)
            self._connection.executemany("INSERT OR REPLACE INTO results VALUES (?, ?, ?, ?, ?)", rows)
            if touched:
                self._forget_slow_results(touched)
                self._touch(touched)
            if files:
                self._save_files(files)

    def slow_results(self, stage: StageKey, paths: Iterable[str]) -> dict[Member, bytes]:
        sql = "SELECT path, type_name, entity_id, result FROM slow_results WHERE stage = ? AND version = ?"
        return {row[:3]: row[3] for row in self.rows(f"{sql} AND path {IN_LIST}", [*stage, json_list(paths)])}

    def save_slow(self, stage: StageKey, member: Member, result: CachedResult) -> None:
        """Saves a slow method's result, whose key is the method's variant.

        Call it in a `transaction` that found the entity unchanged.
        """
        path, type_name, entity_id = member
        row = (stage.name, type_name, entity_id, path, stage.version, *result)
        self.rows("INSERT OR REPLACE INTO slow_results VALUES (?, ?, ?, ?, ?, ?, ?, ?)", row)
        self._touch([path], "slow_revision")

    def count_saved_since(self, stage: StageKey, revision: int) -> int:
        """How many of a slow method's results are of files whose slow results have changed after a revision."""
        sql = """SELECT count(*) FROM files CROSS JOIN slow_results USING (path)
                 WHERE revision > ?1 AND slow_revision > ?1 AND stage = ?2"""
        [(count,)] = self.rows(sql, [revision, stage.name])
        return int(count)

    def unfilled(self, stage: StageKey, variant: str | None, type_name: str, limit: int = NO_LIMIT) -> list[str]:
        """An entity's id for each file of a type that has no final result of this variant of a slow method.

        Only the files that changed since `remember_filled` last found none are looked at.
        """
        filled = self.state(f"{stage.name} filled {type_name}")
        is_current = filled and (filled["version"], filled["variant"]) == (stage.version, variant)
        since = filled["revision"] if is_current else 0
        return [entity_id for (entity_id,) in self.rows(_UNFILLED, [type_name, *stage, variant, since, limit])]

    def remember_filled(self, stage: StageKey, variant: str, type_name: str) -> None:
        """Notes the revision, if no file is unfilled. Whatever then adds a file or costs it a result raises its own."""
        revision = self.revision
        if not self.unfilled(stage, variant, type_name, limit=1):
            filled = {"version": stage.version, "variant": variant, "revision": revision}
            self.set_state(f"{stage.name} filled {type_name}", filled)

    def entity_ids(self, type_name: str) -> list[str]:
        return [found for (found,) in self.rows(f"SELECT DISTINCT entity_id FROM ({_READ_MEMBERS})", [type_name])]

    def forget_unfinished(self, stage: StageKey) -> None:
        """Deletes a stage's results that are not final, and makes their files due again."""
        unfinished = "FROM results WHERE stage = ?1 AND NOT is_final"
        due = f"text_hash IN (SELECT substr(input_key, 1, {_HASH_LENGTH}) {unfinished})"
        sql = f"SELECT path FROM files WHERE {due} UNION SELECT path FROM attached_files WHERE {due}"
        with self.transaction():
            paths = [path for (path,) in self.rows(sql, [stage.name])]
            self._forget_slow_results(paths)
            self._touch(paths)
            self.rows(f"DELETE {unfinished}", [stage.name])

    def has_unfinished(self, stage: StageKey) -> bool:
        return bool(self.rows("SELECT 1 FROM results WHERE stage = ? AND NOT is_final LIMIT 1", [stage.name]))

    def remove_files(self, paths: Collection[str]) -> None:
        with self.transaction():
            self._forget_slow_results(paths)
            for table in ("files", "attached"):
                self.rows(f"DELETE FROM {table} WHERE path {IN_LIST}", [json_list(paths)])

    def keep_only(self, stage: StageKey, inputs: Iterable[str]) -> None:
        sql = f"DELETE FROM results WHERE stage = ? AND NOT (version = ? AND input_key {IN_LIST})"
        self.rows(sql, [*stage, json_list(inputs)])

    def prune(self, stages: Iterable[StageKey], parts: Iterable[str]) -> None:
        """Forgets the results that no file needs, once they have grown by a tenth.

        The stages are those whose input is a file's hash, and after it the version of one of `parts`, if any.
        """
        ratio = "SELECT (SELECT count(*) FROM results) / (1.0 + (SELECT count(*) FROM files))"
        if self.rows(ratio)[0][0] > _GROWTH_BEFORE_PRUNING * (self.state("results per file") or 0):
            hashes = "SELECT hash FROM files UNION ALL SELECT coalesce(text_hash, parsed_hash) FROM files"
            self.rows(
                f"""DELETE FROM results WHERE rowid IN (SELECT r.rowid FROM json_each(?) s CROSS JOIN results r
                    ON stage = s.key WHERE version != s.value OR substr(input_key, {_HASH_LENGTH + 1}) NOT {IN_LIST}
                    OR substr(input_key, 1, {_HASH_LENGTH}) NOT IN (SELECT * FROM ({hashes}) WHERE hash NOTNULL))""",
                [json.dumps(dict(stages)), json_list(["", *parts])],
            )
            self.set_state("results per file", self.rows(ratio)[0][0])

    def _files(self, source: str, *parameters: str) -> list[StagedFile]:
        return list(map(StagedFile._make, self.rows(f"SELECT {_COLUMNS} FROM {source} ORDER BY path", parameters)))

    def _save_files(self, files: Sequence[StagedFile]) -> None:
        listed = json_list(file.path for file in files)
        publish_keys = dict(self.rows(f"SELECT path, publish_key FROM files WHERE path {IN_LIST}", [listed]))
        changed = [file.path for file in files if publish_keys.get(file.path) != file.publish_key]
        self._forget_slow_results(changed)  # of the entities that they leave
        now = self._next_revision()
        before = "FROM files WHERE path = ?1 AND publish_key = ?2"
        kept = f"coalesce((SELECT content_revision {before}), {now}), coalesce((SELECT slow_revision {before}), 0)"
        marks = ", ".join("?" * len(StagedFile._fields))
        self._connection.executemany(f"INSERT OR REPLACE INTO files VALUES ({marks}, {now}, {kept})", files)
        self._forget_slow_results(changed)  # and of those that they join

    def _forget_slow_results(self, paths: Collection[str]) -> None:
        """Deletes the slow methods' results for every entity that one of these files now belongs to."""
        if not (paths and self.rows("SELECT 1 FROM slow_results LIMIT 1")):
            return
        owners = f"""SELECT type_name, entity_id FROM files WHERE path {IN_LIST}
                     UNION SELECT type_name, entity_id FROM attached WHERE path {IN_LIST}"""
        sql = f"DELETE FROM slow_results WHERE (type_name, entity_id) IN (SELECT * FROM ({owners})) RETURNING path"
        if forgotten := self.rows(sql, [json_list(paths)] * 2):
            self._touch([path for (path,) in forgotten], "slow_revision")

    def _touch(self, paths: Iterable[str], column: str = "content_revision") -> None:
        """Gives these files a new revision, so that they are published again."""
        now = self._next_revision()
        self.rows(f"UPDATE files SET revision = {now}, {column} = {now} WHERE path {IN_LIST}", [json_list(paths)])

    def _next_revision(self) -> int:
        # By the clock, so that a cache that was lost or rolled back never uses a published number again.
        revision = max(self.revision + 1, time.time_ns())
        self.set_state("revision", revision)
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
