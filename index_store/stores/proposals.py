"""`proposals.db`: what agents have read in the documents. It cannot be derived again, so no rebuild touches it."""

import sqlite3
from collections.abc import Collection, Iterator, Sequence
from contextlib import closing, contextmanager
from typing import NamedTuple

from index_store.disk.locations import Locations
from index_store.disk.locks import Lock, locked
from index_store.disk.sql import IN_LIST, connect, is_damage, json_list, transaction
from ontology_packs.errors import IndexUnavailable

FORMAT_VERSION = 1
_TABLES = f"""
BEGIN;
CREATE TABLE proposals (
    number INTEGER PRIMARY KEY AUTOINCREMENT, entity_type TEXT NOT NULL, entity_id TEXT NOT NULL, field TEXT NOT NULL,
    question TEXT NOT NULL, file_hashes TEXT NOT NULL, prose_hash TEXT NOT NULL, agent TEXT NOT NULL, at TEXT NOT NULL,
    value TEXT, quote TEXT NOT NULL, share REAL
);
CREATE INDEX "proposals by entity" ON proposals (entity_id);
CREATE INDEX "proposals by files" ON proposals (file_hashes);
PRAGMA user_version = {FORMAT_VERSION};
COMMIT;
"""


class Proposal(NamedTuple):
    """One value that an agent read, or its word that it found none."""

    entity_type: str
    entity_id: str
    field: str
    question: str  # what the agent was told of the field
    file_hashes: str  # of the entity's files, which find it again after a rename
    prose_hash: str  # of their prose, which a change to a property leaves alone
    agent: str  # a random name for one connection
    at: str
    value: str | None  # as it would be typed
    quote: str
    share: float | None  # of the text, that the agent was shown


_COLUMNS = ", ".join(Proposal._fields)


class Proposals:
    def __init__(self, connection: sqlite3.Connection) -> None:
        self._connection = connection

    @property
    def version(self) -> int:
        """The number of the last proposal, which rises with each. It is 0 where there are none."""
        return int(self._connection.execute("SELECT coalesce(max(number), 0) FROM proposals").fetchone()[0])

    def since(self, version: int) -> list[Proposal]:
        return self._where("number > ?", version)

    def about(self, type_name: str, ids: Collection[str], file_hashes: Collection[str]) -> list[Proposal]:
        """The proposals on a type that were made for one of these ids, or on one of these sets of files."""
        condition = f"entity_type = ? AND (entity_id {IN_LIST} OR file_hashes {IN_LIST})"
        return self._where(condition, type_name, json_list(ids), json_list(file_hashes))

    def add(self, proposals: Sequence[Proposal]) -> None:
        """Stores proposals in place of what the same agent said before of these fields. Other agents' stay."""
        own = "entity_id = ? AND entity_type = ? AND field = ? AND agent = ?"
        marks = ", ".join("?" * len(Proposal._fields))
        with transaction(self._connection):
            replaced = [(found.entity_id, found.entity_type, found.field, found.agent) for found in proposals]
            self._connection.executemany(f"DELETE FROM proposals WHERE {own}", replaced)
            self._connection.executemany(f"INSERT INTO proposals ({_COLUMNS}) VALUES ({marks})", proposals)

    def _where(self, condition: str, *parameters: object) -> list[Proposal]:
        sql = f"SELECT {_COLUMNS} FROM proposals WHERE {condition} ORDER BY number"
        return list(map(Proposal._make, self._connection.execute(sql, parameters)))


@contextmanager
def open_proposals(locations: Locations) -> Iterator[Proposals]:
    """Opens the proposals for reading. A store that does not exist reads as an empty one."""
    exists = _format_version(locations) > 0
    with closing(connect(locations.proposals) if exists else sqlite3.connect(":memory:")) as connection:
        if not exists:
            connection.executescript(_TABLES)
        yield Proposals(connection)


def proposals_version(locations: Locations) -> int:
    with open_proposals(locations) as proposals:
        return proposals.version


def add_proposals(locations: Locations, proposals: Sequence[Proposal]) -> None:
    """Stores proposals under the indexing lock, so that a publish sees all of them or none."""
    with locked(locations, Lock.INDEXING), closing(connect(locations.proposals)) as connection:
        if not _format_version(locations):
            connection.executescript(_TABLES)
        Proposals(connection).add(proposals)


def _format_version(locations: Locations) -> int:
    """The store's format, or 0 if it does not exist yet. It refuses one that is newer or damaged."""
    if not locations.proposals.exists():
        return 0
    try:
        with closing(connect(locations.proposals)) as connection:
            version: int = connection.execute("PRAGMA user_version").fetchone()[0]
    except sqlite3.Error as error:
        if not is_damage(error):
            raise
        raise IndexUnavailable(f"{locations.proposals} is damaged. Restore it, or delete it to read again.") from error
    if version > FORMAT_VERSION:
        raise IndexUnavailable(f"{locations.proposals} is from a newer release. Upgrade ontovault.")
    return version
