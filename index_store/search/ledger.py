"""Which chunks have a vector, and from which model. It answers without importing LanceDB."""

import json
import os
import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager
from typing import Any, NamedTuple

from index_store.disk.locations import Locations
from index_store.disk.sql import IN_LIST, connect, json_list, transaction, uri_of
from ontology_packs.names import digest

_TABLES = """
CREATE TABLE IF NOT EXISTS state (key TEXT PRIMARY KEY, value TEXT NOT NULL);
CREATE TABLE IF NOT EXISTS embedded (key INTEGER PRIMARY KEY);
"""
PENDING = "FROM published.chunks WHERE key NOT IN embedded"  # the chunks that have no vector


class Model(NamedTuple):
    name: str  # a fastembed model, a local folder, or the model of an endpoint
    url: str | None = None

    @property
    def table(self) -> str:
        """The name of its table of vectors. Each model has its own, so that vectors of two models never mix."""
        return f"chunks-{digest(self.name, self.url or '')}"


class Ledger:
    def __init__(self, connection: sqlite3.Connection) -> None:
        self.connection = connection

    def get(self, key: str) -> Any:
        """A value that `update` stored as state, or None."""
        row = self.connection.execute("SELECT value FROM state WHERE key = ?", [key]).fetchone()
        return json.loads(row[0]) if row else None

    @property
    def model(self) -> Model | None:
        stored = self.get("model")
        return Model(*stored) if stored else None

    def update(
        self, *, added: Iterable[int] = (), removed: Iterable[int] = (), clear: bool = False, **state: Any
    ) -> None:
        """In one transaction, notes which keys have gained or lost a vector, and stores the values in `state`."""
        with transaction(self.connection):
            if clear:
                self.connection.execute("DELETE FROM embedded")
            self.connection.executemany("INSERT OR IGNORE INTO embedded VALUES (?)", [(key,) for key in added])
            self.connection.execute(f"DELETE FROM embedded WHERE key {IN_LIST}", [json_list(removed)])
            rows = [(key, json.dumps(value)) for key, value in state.items()]
            self.connection.executemany("INSERT OR REPLACE INTO state VALUES (?, ?)", rows)

    def pending_count(self) -> int:
        return int(self.connection.execute(f"SELECT count(*) {PENDING}").fetchone()[0])

    def pending_keys(self) -> list[int]:
        """The keys that lack a vector, shortest text first: a batch costs as if all its texts were its longest."""
        sql = f"SELECT key {PENDING} GROUP BY key ORDER BY length(heading) + length(text), key"
        return [key for (key,) in self.connection.execute(sql)]

    def pending_paths(self) -> list[tuple[str, int, int]]:
        """Each note that lacks vectors, with the first such line and their number."""
        return self.connection.execute(f"SELECT path, min(line), count(*) {PENDING} GROUP BY path").fetchall()

    def chunks(self, keys: Iterable[int]) -> list[tuple[int, str, str]]:
        """The key, the heading and the text of each of these chunks."""
        sql = f"SELECT key, heading, text FROM published.chunks WHERE key {IN_LIST} GROUP BY key"
        return self.connection.execute(sql, [json_list(keys)]).fetchall()

    def summary(self) -> tuple[int, int]:
        """How many chunks have a vector, and a checksum of which."""
        # The shift keeps the sum within 64 bits.
        count, checksum = self.connection.execute("SELECT count(*), sum(key >> 24) FROM embedded").fetchone()
        return count, checksum or 0

    def orphans(self) -> list[int]:
        """The keys that have a vector, and no published chunk any more."""
        sql = "SELECT key FROM embedded e WHERE NOT EXISTS (SELECT 1 FROM published.chunks WHERE key = e.key)"
        return [key for (key,) in self.connection.execute(sql)]


def ledger_stamp(locations: Locations) -> tuple[int, ...] | None:
    """The ledger file's inode, time and size, which change with each commit. None before the first."""
    try:
        status = os.stat(locations.vectors / "ledger.db")
    except FileNotFoundError:
        return None
    return status.st_ino, status.st_mtime_ns, status.st_size


@contextmanager
def open_ledger(locations: Locations, *, create: bool = False) -> Iterator[Ledger]:
    """Opens the ledger, with the index attached as `published`. Without `create`, a missing one reads as empty."""
    file = locations.vectors / "ledger.db"
    if create:
        locations.vectors.mkdir(parents=True, exist_ok=True)
    on_disk = create or (file.exists() and file.stat().st_size > 0)
    with closing(connect(file) if on_disk else sqlite3.connect("file::memory:", uri=True)) as connection:
        if create or not on_disk:
            connection.executescript(f"BEGIN; {_TABLES} COMMIT;")
        if locations.database.exists():
            connection.execute("ATTACH ? AS published", [uri_of(locations.database, read_only=True)])
        yield Ledger(connection)
