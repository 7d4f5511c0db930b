"""What Dagster has yet to hear of. A record is written with the work that it tells of, so a kill loses neither."""

import json
import sqlite3
from contextlib import closing
from typing import Any

from index_store.locations import Locations
from index_store.locks import Lock, locked
from index_store.snapshot import last_publication
from index_store.sql import connect

Record = dict[str, Any]  # `assets` and `checks`, each by name


def add_record(connection: sqlite3.Connection, run_id: str, record: Record) -> None:
    connection.execute("INSERT INTO _outbox (run_id, record) VALUES (?, ?)", [run_id, json.dumps(record)])


def waiting_runs(locations: Locations) -> list[tuple[int, str]]:
    """Each record's number and run, oldest first."""
    return _rows(locations, "SELECT id, run_id FROM _outbox ORDER BY id") if last_publication(locations) else []


def read_record(locations: Locations, number: int) -> Record:
    record: Record = json.loads(_rows(locations, "SELECT record FROM _outbox WHERE id = ?", number)[0][0])
    return record


def remove_record(locations: Locations, number: int) -> None:
    with locked(locations, Lock.INDEXING):
        _rows(locations, "DELETE FROM _outbox WHERE id = ?", number)


def _rows(locations: Locations, sql: str, *parameters: Any) -> list[Any]:
    with closing(connect(locations.database)) as connection:
        return connection.execute(sql, parameters).fetchall()
