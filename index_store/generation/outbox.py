"""What Dagster has yet to hear of. A record is written with the work that it tells of, so a kill loses neither."""

import json
import sqlite3
import time
from collections.abc import Sequence
from contextlib import closing
from typing import Any, NamedTuple

from index_store.disk.locations import Locations
from index_store.disk.sql import connect
from index_store.generation.snapshot import last_publication

# `assets` and `checks`, each by name, and perhaps a `failure`. Once stored it has `at`, unless an earlier release did.
Record = dict[str, Any]

_BRIEF_WAIT_MS = 200


class WaitingRecord(NamedTuple):
    number: int
    run_id: str
    record: Record


def add_record(connection: sqlite3.Connection, run_id: str, record: Record) -> None:
    stored = json.dumps(record | {"at": time.time()})
    connection.execute("INSERT INTO _outbox (run_id, record) VALUES (?, ?)", [run_id, stored])


def waiting_runs(locations: Locations) -> list[tuple[int, str]]:
    """Each record's number and run, oldest first."""
    return _rows(locations, "SELECT id, run_id FROM _outbox ORDER BY id")


def waiting_records(locations: Locations) -> list[WaitingRecord]:
    """Oldest first."""
    rows = _rows(locations, "SELECT id, run_id, record FROM _outbox ORDER BY id")
    return [WaitingRecord(number, run_id, json.loads(record)) for number, run_id, record in rows]


def remove_records(locations: Locations, records: Sequence[WaitingRecord]) -> None:
    """Leaves them if a publish is under way. That adds a record of its own, so another drain is due anyway."""
    with closing(connect(locations.database)) as connection:
        connection.execute(f"PRAGMA busy_timeout = {_BRIEF_WAIT_MS}")
        try:
            for number, run_id, _ in records:
                connection.execute("DELETE FROM _outbox WHERE id = ? AND run_id = ?", [number, run_id])
        except sqlite3.OperationalError as error:
            if not error.sqlite_errorname.startswith("SQLITE_BUSY"):
                raise


def _rows(locations: Locations, sql: str) -> list[Any]:
    if not last_publication(locations):
        return []
    with closing(connect(locations.database, read_only=True)) as connection:
        return connection.execute(sql).fetchall()
