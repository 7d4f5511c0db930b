"""Finding a quote in an entity's published text."""

import json
import sqlite3
from bisect import bisect_right
from collections.abc import Iterable
from typing import NamedTuple

from index_store.disk.sql import IN_LIST, json_list
from ontology_packs.quoting import quote_span


class Quoted(NamedTuple):
    path: str
    line: int
    text: str  # as the file has it
    page: int | None


def find_quote(connection: sqlite3.Connection, paths: Iterable[str], quote: str) -> Quoted | None:
    """Where a quote stands in the first of these files, by path, that has it."""
    sql = f"SELECT path, text, pages FROM notes JOIN note_texts USING (id) WHERE path {IN_LIST} ORDER BY path"
    for path, text, pages in connection.execute(sql, [json_list(paths)]).fetchall():
        if span := quote_span(text, quote):
            start, end = span
            line = text.count("\n", 0, start) + 1
            page = bisect_right(json.loads(pages), start) if pages else None
            return Quoted(path, line, text[start:end], page)
    return None
