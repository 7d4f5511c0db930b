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
    sql = f"SELECT path, text, pages FROM notes JOIN note_texts USING (id) WHERE path {IN_LIST} ORDER BY path"
    for path, text, pages in connection.execute(sql, [json_list(paths)]).fetchall():
        if span := quote_span(text, quote):
            page = bisect_right(json.loads(pages), span[0]) if pages else None
            return Quoted(path, text.count("\n", 0, span[0]) + 1, text[span[0] : span[1]], page)
    return None
