"""Writing one generation of `ontology.db`, in one transaction."""

import json
import sqlite3
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from dataclasses import asdict
from itertools import chain
from typing import Any

from index_store.disk.files import remove_database
from index_store.disk.locations import Locations
from index_store.disk.sql import IN_LIST, connect, is_damage, json_list, quoted, transaction
from index_store.generation.snapshot import (
    FORMAT_VERSION,
    Publication,
    format_version,
    last_publication,
    read_publication,
)
from index_store.schema.entity_tables import columns_of, indexed_columns
from index_store.schema.tables import TABLES
from ontology_packs.catalog import Catalog, EntityType

_OF_ENTITIES = [table.name for table in TABLES.values() if table.of_entities]
_ROWS_AT_ONCE = 25
_CACHE_KIB = 128_000
_KEPT_LOG_BYTES = 2**24


class Writer:
    """The open transaction of a generation. `previous` is the one whose rows it builds on, if any."""

    def __init__(self, locations: Locations, connection: sqlite3.Connection, previous: Publication | None) -> None:
        self.locations = locations
        self.connection = connection
        self.previous = previous

    def rows(self, sql: str, parameters: Any = ()) -> list[Any]:
        return self.connection.execute(sql, parameters).fetchall()

    def insert(self, table: str, rows: Sequence[Sequence[Any]], columns: Sequence[str] = ()) -> None:
        """Inserts rows. Without `columns`, the table is a declared one, and the rows have all its columns."""
        columns = columns or list(TABLES[table].columns)
        start = f"INSERT OR ROLLBACK INTO {quoted(table)} ({', '.join(map(quoted, columns))}) VALUES "
        marks = f"({', '.join('?' * len(columns))})"
        # Several rows in a statement cost less than one each, if the statement needs no journal of its own:
        # hence OR ROLLBACK, and single rows for FTS5, which would flush at each such statement.
        grouped = 0 if table == "keyword_index" else len(rows) - len(rows) % _ROWS_AT_ONCE
        if grouped:
            groups = (rows[at : at + _ROWS_AT_ONCE] for at in range(0, grouped, _ROWS_AT_ONCE))
            values = (list(chain.from_iterable(group)) for group in groups)
            self.connection.executemany(start + ", ".join([marks] * _ROWS_AT_ONCE), values)
        self.connection.executemany(start + marks, rows[grouped:])

    def clear(self) -> None:
        """Deletes every row, to derive all again. Readers keep the last generation until this one commits."""
        for table in TABLES:
            self.rows(f"DELETE FROM {table}")
        for table, _ in self.previous.type_versions.values() if self.previous else ():
            self.rows(f"DROP TABLE IF EXISTS {quoted(table)}")
        self.previous = None

    def fit_tables(self, catalog: Catalog) -> None:
        """Drops the table of each type that changed or went, and creates those that are missing."""
        before = self.previous.type_versions if self.previous else {}
        now = type_versions(catalog)
        for name, (table, version) in before.items():
            if now.get(name) != [table, version]:
                self.rows(f"DROP TABLE IF EXISTS {quoted(table)}")
                for side_table in _OF_ENTITIES:
                    self.connection.execute(f"DELETE FROM {side_table} WHERE entity_type = ?", [name])
        for entity_type in catalog:
            if before.get(entity_type.name) != now[entity_type.name]:
                self._create(entity_type)

    def delete_notes(self, paths: Iterable[str]) -> None:
        listed = [json_list(paths)]
        for table in reversed(TABLES.values()):
            if table.of_notes:
                self.rows(f"DELETE FROM {table.name} WHERE {table.of_notes}", listed)

    def delete_entities(self, entity_type: EntityType, ids: Iterable[str]) -> None:
        listed = json_list(ids)
        self.connection.execute(f"DELETE FROM {quoted(entity_type.table)} WHERE id {IN_LIST}", [listed])
        for table in _OF_ENTITIES:
            self.connection.execute(
                f"DELETE FROM {table} WHERE entity_type = ? AND entity_id {IN_LIST} AND entity_id IS NOT NULL",
                [entity_type.name, listed],
            )

    def record(self, publication: Publication) -> None:
        """Writes what says which generation this is."""
        rows = [(key, json.dumps(value)) for key, value in asdict(publication).items()]
        self.connection.executemany("INSERT OR REPLACE INTO meta VALUES (?, ?)", rows)
        self.connection.execute(
            "INSERT OR IGNORE INTO generations VALUES (?, ?, ?)",
            [publication.generation, publication.indexed_at, publication.run_id],
        )

    def _create(self, entity_type: EntityType) -> None:
        from sqlite_utils import Database  # slow to import, and a small update needs none of it

        table = entity_type.table
        columns = columns_of(entity_type)
        created = Database(self.connection, execute_plugins=False, recursive_triggers=False).table(table)
        states = [name for name in columns if name.startswith("_")]
        created.create(columns, pk="id", not_null={"id"}, defaults=dict.fromkeys(states, 0))
        created.create_index(["vault_note_path"], index_name=f"{table} by note path")
        for column in indexed_columns(entity_type):
            self.connection.execute(
                f"CREATE INDEX {quoted(f'{table} by {column}')} ON {quoted(table)} ({quoted(column)}) "
                f"WHERE {quoted(column)} IS NOT NULL"
            )


def type_versions(catalog: Catalog) -> dict[str, list[str]]:
    return {entity_type.name: [entity_type.table, entity_type.version] for entity_type in catalog}


@contextmanager
def writing(locations: Locations) -> Iterator[Writer]:
    """A writer whose generation is committed when the block ends. The caller holds the indexing lock."""
    # The first generation has no readers to shield, so it is written once, aside, and not twice through the log.
    is_first = not locations.database.exists()
    file = locations.database.with_suffix(".draft") if is_first else locations.database
    if is_first:
        remove_database(file)
    with closing(connect(file)) as connection:
        version = format_version(connection, locations)
        connection.executescript(
            f"PRAGMA page_size = 16384; PRAGMA journal_mode = {'MEMORY' if is_first else 'WAL'};"
            f"PRAGMA synchronous = NORMAL; PRAGMA cache_size = -{_CACHE_KIB};"
            f"PRAGMA journal_size_limit = {_KEPT_LOG_BYTES}; PRAGMA secure_delete = OFF"
        )
        if version < FORMAT_VERSION:
            from index_store.schema.migrations import migrate

            migrate(connection)
        with transaction(connection):
            yield Writer(locations, connection, read_publication(connection, locations))
        connection.execute("PRAGMA main.journal_mode = WAL")
        _empty_log(connection)
    if is_first:
        remove_database(locations.database)  # any log that an earlier file left
        file.replace(locations.database)


def _empty_log(connection: sqlite3.Connection) -> None:
    """Empties the write-ahead log, unless a reader is using it.

    A reader that closes last cannot do so, and each later connection would then read the whole log again.
    """
    connection.execute("PRAGMA busy_timeout = 0")
    with suppress(sqlite3.OperationalError):  # the generation is committed, even if the disk is now full
        connection.execute("PRAGMA main.wal_checkpoint(TRUNCATE)")


def discard_if_damaged(locations: Locations) -> None:
    """Deletes a damaged index before a rebuild. A sound one stays, and serves until the new generation commits."""
    if not locations.database.exists():
        return
    try:
        with closing(connect(locations.database)) as connection:
            sound = connection.execute("PRAGMA integrity_check(1)").fetchone() == ("ok",)
            if sound and last_publication(locations):
                for table in TABLES:
                    connection.execute(f"SELECT 1 FROM {table} LIMIT 1")
                connection.execute("INSERT INTO keyword_index (keyword_index) VALUES ('integrity-check')")
                return
    except sqlite3.Error as error:
        if not is_damage(error):
            raise
    remove_database(locations.database)
