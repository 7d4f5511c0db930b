"""What the per-note stages have worked out so far. Losing this file loses only time."""

import sqlite3
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing, contextmanager
from typing import Any, NamedTuple

from index_store.files import remove_database
from index_store.place import Place
from index_store.sql import IN_LIST, connect, json_list, transaction
from ontology_packs.names import digest

_FORMAT_VERSION = 1  # a cache of any other format is discarded
_TABLES = f"""
BEGIN;
CREATE TABLE state (key TEXT PRIMARY KEY, value TEXT NOT NULL) WITHOUT ROWID;
CREATE TABLE files (
    path TEXT PRIMARY KEY, signature TEXT NOT NULL, stamp TEXT, hash TEXT, skipped TEXT, parsed_key TEXT, rules TEXT,
    membership BLOB, type_name TEXT, entity_id TEXT, values_key TEXT
) WITHOUT ROWID;
CREATE TABLE results (stage TEXT NOT NULL, key TEXT NOT NULL, result BLOB NOT NULL, UNIQUE (stage, key));
CREATE TABLE llm_values (path TEXT PRIMARY KEY, asked TEXT, version TEXT NOT NULL, result BLOB NOT NULL);
PRAGMA user_version = {_FORMAT_VERSION};
COMMIT;
"""
PARSED = "parsed"


class StagedFile(NamedTuple):
    path: str
    signature: str = ""  # changes with all that publishing takes from the file
    stamp: str | None = None  # of a note
    hash: str | None = None
    skipped: str | None = None  # the reason
    parsed_key: str | None = None  # of the bytes and the parser
    rules: str | None = None  # the version of the rules that gave the membership
    membership: bytes | None = None
    type_name: str | None = None
    entity_id: str | None = None
    values_key: str | None = None  # of the parsed note, its type's version and the extractors


class Stages:
    def __init__(self, connection: sqlite3.Connection) -> None:
        self.connection = connection

    def rows(self, sql: str, parameters: Any = ()) -> list[Any]:
        return self.connection.execute(sql, parameters).fetchall()

    def state(self, key: str) -> str | None:
        return next((value for (value,) in self.rows("SELECT value FROM state WHERE key = ?", [key])), None)

    def set_state(self, **values: str) -> None:
        with transaction(self.connection):
            self.connection.executemany("INSERT OR REPLACE INTO state VALUES (?, ?)", values.items())

    def files(self, paths: Iterable[str]) -> list[StagedFile]:
        found = self.rows(f"SELECT * FROM files WHERE path {IN_LIST} ORDER BY path", [json_list(paths)])
        return list(map(StagedFile._make, found))

    def save_files(self, files: Sequence[StagedFile], parsed: Iterable[tuple[str, bytes]] = ()) -> None:
        with transaction(self.connection):
            marks = ", ".join("?" * len(StagedFile._fields))
            self.connection.executemany(f"INSERT OR REPLACE INTO files VALUES ({marks})", files)
            self._save(PARSED, parsed)

    def remove_files(self, paths: Iterable[str]) -> None:
        listed = [json_list(paths)]
        with transaction(self.connection):
            for table in ("files", "llm_values"):
                self.connection.execute(f"DELETE FROM {table} WHERE path {IN_LIST}", listed)

    def results(self, stage: str, keys: Iterable[str | None]) -> dict[str, bytes]:
        sql = f"SELECT key, result FROM results WHERE stage = ? AND key {IN_LIST}"
        return dict(self.rows(sql, [stage, json_list(keys)]))

    def save_results(self, stage: str, results: Iterable[tuple[str, bytes]]) -> None:
        with transaction(self.connection):
            self._save(stage, results)

    def lacking(self, stage: str) -> list[tuple[str, str]]:
        """The path and stamp of each typed note for which an extractor has no result."""
        sql = """SELECT path, stamp FROM files WHERE values_key IS NOT NULL
                 AND NOT EXISTS (SELECT 1 FROM results WHERE stage = ? AND key = values_key)"""
        return self.rows(sql, [stage])

    def save_llm_result(self, file: StagedFile, asked: str | None, result: bytes) -> None:
        """`asked` is None for a note that is to be asked again."""
        row = (file.path, asked, f"{file.values_key}{digest(result)}", result)
        self.connection.execute("INSERT OR REPLACE INTO llm_values VALUES (?, ?, ?, ?)", row)

    def forget_llm_results(self) -> None:
        self.connection.execute("DELETE FROM llm_values WHERE true")

    def llm_version(self) -> str:
        return digest(*(version for (version,) in self.rows("SELECT version FROM llm_values ORDER BY path")))

    def llm_results(self, files: Sequence[StagedFile]) -> dict[str, bytes]:
        """By path, what the model said of the notes as they are now."""
        sql = f"""SELECT path, result FROM llm_values l JOIN files f USING (path)
                  WHERE path {IN_LIST} AND l.version GLOB f.values_key || '*'"""
        return dict(self.rows(sql, [json_list(file.path for file in files)]))

    def prune(self) -> None:
        """Forgets the results that no note needs, once they are a tenth of the cache."""
        [(results, needed)] = self.rows(
            "SELECT (SELECT count(*) FROM results), (SELECT count(parsed_key) + 2 * count(values_key) FROM files)"
        )
        if results > needed * 1.1:
            self.connection.execute(
                """DELETE FROM results WHERE key NOT IN (SELECT parsed_key FROM files WHERE parsed_key IS NOT NULL
                   UNION SELECT values_key FROM files WHERE values_key IS NOT NULL)"""
            )

    def _save(self, stage: str, results: Iterable[tuple[str, bytes]]) -> None:
        rows = ((stage, key, result) for key, result in results)
        self.connection.executemany("INSERT OR IGNORE INTO results VALUES (?, ?, ?)", rows)


@contextmanager
def open_stages(place: Place) -> Iterator[Stages]:
    """The caller holds the indexing lock."""
    with closing(connect(place.stages)) as connection:
        version = connection.execute("PRAGMA user_version").fetchone()[0]
    if version != _FORMAT_VERSION:
        remove_database(place.stages)
    with closing(connect(place.stages)) as connection:
        connection.executescript(
            "PRAGMA page_size = 16384; PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL;"
            "PRAGMA cache_size = -64000; PRAGMA wal_autocheckpoint = 4000; PRAGMA secure_delete = OFF"
        )
        if version != _FORMAT_VERSION:
            connection.executescript(_TABLES)
        yield Stages(connection)
