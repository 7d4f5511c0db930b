"""All that an index holds, without what differs from run to run."""

import sqlite3
from contextlib import closing
from pathlib import Path

_BOOKKEEPING = ("meta", "generations", "_sqlite_migrations", "note_texts", "_outbox", "sqlite_sequence")
_OF_THE_RUN = {"last_ingested_at"}


def content_of(index: Path) -> dict[str, list[str]]:
    with closing(sqlite3.connect(f"{(index / 'ontology.db').as_uri()}?mode=ro", uri=True)) as database:
        database.execute("BEGIN")
        queries = {
            "notes": "SELECT path, title, modified_ns, object_type, snippet, headings, properties, text "
            "FROM notes LEFT JOIN note_texts USING (id)",
            "keyword_index": "SELECT path, k.* FROM keyword_index k LEFT JOIN notes ON notes.id = k.rowid",
        }
        for (table,) in database.execute("SELECT name FROM sqlite_schema WHERE type = 'table'").fetchall():
            if table not in _BOOKKEEPING and not table.startswith("keyword_index"):
                columns = {row[1] for row in database.execute(f'PRAGMA table_info("{table}")')} - _OF_THE_RUN
                listed = ", ".join(f'"{column}"' for column in sorted(columns))
                queries.setdefault(table, f'SELECT {listed} FROM "{table}"')
        return {table: sorted(map(repr, database.execute(sql))) for table, sql in queries.items()}
