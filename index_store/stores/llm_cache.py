"""The model's answers. They cost money and time, so they have a file of their own that no rebuild touches."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager

from index_store.disk.locations import Locations
from index_store.disk.sql import connect, is_damage
from ontology_packs.errors import IndexUnavailable

FORMAT_VERSION = 1


class LlmCache:
    def __init__(self, connection: sqlite3.Connection) -> None:
        self._connection = connection

    def get(self, key: str) -> str | None:
        row = self._connection.execute("SELECT answer FROM answers WHERE key = ?", [key]).fetchone()
        return row[0] if row else None

    def has_keys_without(self, prefix: str) -> bool:
        """Whether any key does not start with this prefix."""
        # As two ranges it uses the index. U+10FFFF is the last character.
        sql = "SELECT 1 FROM answers WHERE key < ?1 OR key > ?1 || char(0x10ffff) LIMIT 1"
        return self._connection.execute(sql, [prefix]).fetchone() is not None

    def put(self, key: str, model: str, answer: str) -> None:
        self._connection.execute("INSERT OR REPLACE INTO answers VALUES (?, ?, ?)", [key, model, answer])


@contextmanager
def open_llm_cache(locations: Locations) -> Iterator[LlmCache]:
    with closing(connect(locations.llm_cache)) as connection:
        try:
            version = connection.execute("PRAGMA user_version").fetchone()[0]
        except sqlite3.Error as error:
            if not is_damage(error):
                raise
            raise IndexUnavailable(
                f"{locations.llm_cache} is damaged. Restore it, or delete it to ask again."
            ) from error
        if version > FORMAT_VERSION:
            raise IndexUnavailable(f"{locations.llm_cache} is from a newer release. Upgrade ontovault.")
        if version == 0:
            connection.executescript(
                "BEGIN; CREATE TABLE answers (key TEXT PRIMARY KEY, model TEXT NOT NULL, answer TEXT NOT NULL);"
                "PRAGMA user_version = 1; COMMIT"
            )
        yield LlmCache(connection)
