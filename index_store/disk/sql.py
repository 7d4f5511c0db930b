"""What every SQLite file of the index has in common."""

import json
import os
import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path, PurePath
from urllib.parse import quote

from ontology_packs.errors import IndexUnavailable, OntovaultError

BUSY_SECONDS = 60
OLDEST_SQLITE = (3, 38)  # for the JSON operators
IN_LIST = "IN (SELECT value FROM json_each(?))"  # takes `json_list`, so that no list is too long
NO_LIMIT = -1  # as a query's LIMIT
_OF_THE_DISK = [
    getattr(sqlite3, f"SQLITE_{name}") for name in ("FULL", "IOERR", "CANTOPEN", "READONLY", "BUSY", "PERM")
]


def quoted(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'


def json_list(values: Iterable[object]) -> str:
    return json.dumps(list(values), ensure_ascii=False)


def uri_of(file: PurePath, *, read_only: bool = False) -> str:
    """SQLite takes no host in an address, so a UNC path keeps its own two slashes after an empty one."""
    path = file.as_posix()
    rooted = path if path.startswith("/") else f"/{path}"
    return f"file://{quote(os.fsencode(rooted), safe='/:')}{'?mode=ro' if read_only else ''}"


def require_recent_sqlite() -> None:
    if sqlite3.sqlite_version_info < OLDEST_SQLITE:
        raise OntovaultError(
            f"ontovault needs SQLite {'.'.join(map(str, OLDEST_SQLITE))} or later, and this Python has "
            f"{'.'.join(map(str, sqlite3.sqlite_version_info))}. Use a Python that brings its own, as "
            "`uv tool install --managed-python .` does, or upgrade the system's SQLite."
        )


def connect(file: Path, *, read_only: bool = False) -> sqlite3.Connection:
    """Transactions are explicit. A connection may move between threads, one at a time."""
    uri = uri_of(file, read_only=read_only)
    return sqlite3.connect(uri, uri=True, timeout=BUSY_SECONDS, isolation_level=None, check_same_thread=False)


@contextmanager
def transaction(connection: sqlite3.Connection) -> Iterator[None]:
    connection.execute("BEGIN IMMEDIATE")
    with connection:
        yield


def _code(error: sqlite3.Error) -> int:
    return getattr(error, "sqlite_errorcode", 0) & 0xFF


def is_damage(error: sqlite3.Error) -> bool:
    return _code(error) in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB) or any(
        sign in str(error) for sign in ("no such table", "Could not decode", "vtable constructor", "malformed")
    )


@contextmanager
def storage_errors(index: Path) -> Iterator[None]:
    """Turns the failures of a disk or a file into messages that give a way back."""
    try:
        yield
    except (sqlite3.Error, OSError) as error:
        if isinstance(error, sqlite3.Error) and is_damage(error):
            raise IndexUnavailable(
                f"The index {index} is damaged ({error}). Run `ontovault index --rebuild`; the LLM cache is kept."
            ) from error
        if isinstance(error, BrokenPipeError) or (
            isinstance(error, sqlite3.Error) and _code(error) not in _OF_THE_DISK
        ):
            raise
        raise OntovaultError(
            f"The index {index} cannot be used: {error}. Check that its disk has free space and that you may "
            "write there, then try again. What was last published is intact."
        ) from error
