"""Reading `ontology.db`, one whole generation at a time."""

import json
import os
import sqlite3
import time
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any

from index_store.disk.locations import Locations
from index_store.disk.sql import connect, storage_errors
from index_store.generation import days
from ontology_packs.errors import BadUserInput, IndexMissing, IndexUnavailable

if TYPE_CHECKING:
    from index_store.generation.alike_names import AlikeNames
    from index_store.generation.same_names import SameNames
    from ontology_packs.catalog import Catalog

FORMAT_VERSION = 3
_METHODS_OF_FORMAT_1 = {
    "machine_readable": "declared",
    "pattern": "read from prose by a rule",
    "llm": "quoted by the LLM",
}
_GUESSING_OF_FORMAT_2 = ["learned", "llm"]

# Each read takes the interpreter's lock, which threads that query together would fight over.
_STEPS_BETWEEN_CLOCK_READS = 1_000_000


@dataclass(frozen=True)
class Publication:
    """What the `meta` table says of a generation."""

    generation: int
    indexed_at: str
    run_id: str | None
    vault: str
    packs: str  # the catalog's document
    type_versions: dict[str, list[str]]  # table and version by type name
    inputs: str  # the version of the code, packs and options
    listing: str  # the version of the vault
    retry: bool  # some quick work failed for a reason that may pass
    notes: int
    chunks: int
    skipped: int
    unreadable: int
    attachments: dict[str, int] = field(default_factory=dict)  # by how much of them is read
    decisions: str = ""  # the version of their files
    proposals: int = 0  # the version of their store
    publisher: str = ""  # the version of what made the rows; another makes them all again
    revision: int = 0  # of the cache, up to which it is published
    methods: dict[str, str] = field(default_factory=_METHODS_OF_FORMAT_1.copy)  # strongest first, each in a phrase
    guessing: list[str] = field(default_factory=_GUESSING_OF_FORMAT_2.copy)  # the methods that a model runs
    pending: dict[str, int] = field(default_factory=dict)  # by slow stage, the files that wait for it
    costly: list[str] = field(default_factory=list)  # the slow stages that may cost money
    pending_notes: list[str] = field(default_factory=list)  # what the slow methods have yet to do, for readers
    pack_hashes: dict[str, str] = field(default_factory=dict)  # of each pack's text, by its location
    day: str = ""  # for which its values hold
    changes_on: str | None = None  # the first day on which one of them may be another

    def is_outdated_on(self, day: str) -> bool:
        return self.changes_on is not None and not self.day <= day < self.changes_on

    @cached_property
    def catalog(self) -> "Catalog":
        from ontology_packs.catalog import catalog_from_document

        return catalog_from_document(self.packs)


def format_version(connection: sqlite3.Connection, locations: Locations) -> int:
    version: int = connection.execute("PRAGMA user_version").fetchone()[0]
    if version > FORMAT_VERSION:
        raise IndexUnavailable(
            f"The index {locations.index} has format {version}, from a newer release; this one reads up to "
            f"{FORMAT_VERSION}. Upgrade ontovault, or pass another --index."
        )
    return version


def _connect_current(locations: Locations) -> sqlite3.Connection:
    """For reading. An index of an earlier format is migrated first."""
    connection = connect(locations.database, read_only=True)
    try:
        if 0 < format_version(connection, locations) < FORMAT_VERSION:
            from index_store.disk.locks import Lock, locked
            from index_store.schema.migrations import migrate

            with locked(locations, Lock.INDEXING), closing(connect(locations.database)) as writable:
                migrate(writable)
    except BaseException:
        connection.close()
        raise
    return connection


def read_publication(connection: sqlite3.Connection, locations: Locations) -> Publication | None:
    if not format_version(connection, locations):
        return None
    rows = connection.execute("SELECT key, value FROM meta").fetchall()
    try:
        return Publication(**{key: json.loads(value) for key, value in rows}) if rows else None
    except (ValueError, TypeError) as error:
        raise sqlite3.DatabaseError("malformed meta table") from error


def last_publication(locations: Locations) -> Publication | None:
    if not locations.database.exists():
        return None
    with storage_errors(locations.index), closing(_connect_current(locations)) as connection:
        return read_publication(connection, locations)


@dataclass(frozen=True)
class Snapshot:
    locations: Locations
    connection: sqlite3.Connection
    publication: Publication
    hides_outdated: bool = False  # some values were published for another day. `_outdated` lists them

    @property
    def catalog(self) -> "Catalog":
        return self.publication.catalog

    @cached_property
    def same_names(self) -> "SameNames":
        from index_store.generation.same_names import read_same_names

        return read_same_names(self.connection)

    @cached_property
    def alike_names(self) -> "AlikeNames":
        from index_store.generation.alike_names import AlikeNames

        return AlikeNames(self.connection, self.catalog, self.same_names)

    def rows(self, sql: str, parameters: Any = ()) -> list[Any]:
        return self.connection.execute(sql, parameters).fetchall()

    @contextmanager
    def within(self, seconds: float) -> Iterator[None]:
        """Stops any statement that is still running after so long."""
        deadline = time.monotonic() + seconds
        self.connection.set_progress_handler(lambda: time.monotonic() > deadline, _STEPS_BETWEEN_CLOCK_READS)
        try:
            yield
        except sqlite3.OperationalError as error:
            if error.sqlite_errorcode != sqlite3.SQLITE_INTERRUPT:
                raise
            if time.monotonic() < deadline:  # the handler itself was interrupted
                raise KeyboardInterrupt from None
            raise BadUserInput(f"The query timed out after {seconds:g} seconds. Ask for less at once.") from None
        finally:
            self.connection.set_progress_handler(None, 0)

    def one(self, sql: str, parameters: Any = ()) -> Any:
        """The first column of the first row, or None."""
        row = self.connection.execute(sql, parameters).fetchone()
        return row[0] if row else None


def _for_today(snapshot: Snapshot) -> Snapshot:
    day = days.today()
    if not snapshot.publication.is_outdated_on(day):
        return snapshot
    from index_store.generation.outdated import hide_outdated

    hide_outdated(snapshot.connection, snapshot.catalog, days.outdated_condition(snapshot.publication.day, day))
    return replace(snapshot, hides_outdated=True)


class Reader:
    """Lends out snapshots to any number of threads, and follows the index when it is rebuilt."""

    def __init__(self, locations: Locations, prepare: Callable[[Snapshot], None] | None = None) -> None:
        """`prepare` sees each connection once per generation."""
        self.locations = locations
        self._prepare = prepare
        self._idle: list[tuple[int, int, Snapshot]] = []  # with the file's inode and SQLite's data version

    @contextmanager
    def snapshot(self) -> Iterator[Snapshot]:
        with storage_errors(self.locations.index):
            inode, seen_version, snapshot = self._borrow()
            connection = snapshot.connection if snapshot else _connect_current(self.locations)
            try:
                connection.execute("BEGIN")
                version = connection.execute("PRAGMA data_version").fetchone()[0]
                if snapshot is None or version != seen_version:
                    snapshot = self._current(connection)
                yield _for_today(snapshot)
                connection.rollback()
            except BaseException:
                connection.close()
                raise
            self._idle.append((inode, version, snapshot))

    def close(self) -> None:
        idle, self._idle = self._idle, []
        for _, _, snapshot in idle:
            snapshot.connection.close()

    def _borrow(self) -> tuple[int, int | None, Snapshot | None]:
        try:
            inode = os.stat(self.locations.database).st_ino
        except FileNotFoundError:
            raise self._missing() from None
        while True:
            try:
                idle = self._idle.pop()
            except IndexError:
                return inode, None, None
            if idle[0] == inode:
                return idle
            idle[2].connection.close()

    def _current(self, connection: sqlite3.Connection) -> Snapshot:
        publication = read_publication(connection, self.locations)
        if publication is None:
            raise self._missing()
        snapshot = Snapshot(self.locations, connection, publication)
        if self._prepare:
            self._prepare(snapshot)
        return snapshot

    def _missing(self) -> IndexMissing:
        self.locations.require_vault()
        return IndexMissing(
            f"{self.locations.vault} has no index yet. Run `ontovault index --vault {self.locations.vault}`."
        )
