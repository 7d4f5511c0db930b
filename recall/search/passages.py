"""The passages of each hit's files: those that match the query, or without one, all."""

import sqlite3
from collections import defaultdict
from collections.abc import Callable, Sequence
from contextlib import closing
from functools import cache
from typing import NamedTuple

from index_store.keywords import TOKENIZER, searchable_apart
from index_store.pages import pages_of
from index_store.snapshot import Snapshot
from index_store.sql import IN_LIST, json_list
from recall.result import Hit, Passage
from recall.search.scope import Scope


class Chunk(NamedTuple):
    path: str
    key: int
    line: int
    text: str


Choice = Callable[[Sequence[Chunk]], list[Chunk]]  # those that match, the best first


def add_passages(snapshot: Snapshot, hits: Sequence[Hit], scope: Scope, limit: int, choose: Choice = list) -> None:
    by_id = {hit.entity_id: hit for hit in hits}
    paths = [path for path in scope.subjects or by_id if by_id.keys() & scope.subjects_of(path)]
    sql = f"SELECT path, key, line, text FROM chunks WHERE path {IN_LIST} ORDER BY path, rowid"
    chosen: defaultdict[str, list[Chunk]] = defaultdict(list)
    for chunk in choose([Chunk(*row) for row in snapshot.rows(sql, [json_list(paths)])]):
        for subject in scope.subjects_of(chunk.path):
            chosen[subject].append(chunk)
    pages_in = cache(lambda path: pages_of(snapshot, path))

    def passage(chunk: Chunk) -> Passage:
        pages = pages_in(chunk.path)
        page = pages.at(pages.offset(chunk.line, chunk.text)) if pages else None
        return Passage(path=chunk.path, line=chunk.line, page=page, text=chunk.text)

    for hit in hits:
        hit.passages = [passage(chunk) for chunk in chosen[hit.entity_id][:limit]]
        hit.passages_total = len(chosen[hit.entity_id])


def with_words(chunks: Sequence[Chunk], expression: str) -> list[Chunk]:
    """Those that match an FTS5 query, by BM25."""
    with closing(sqlite3.connect(":memory:")) as index:
        index.execute(f'CREATE VIRTUAL TABLE chunks USING fts5 (text, tokenize = "{TOKENIZER}")')
        texts = (searchable_apart([chunk.text]) for chunk in chunks)
        index.executemany("INSERT INTO chunks (rowid, text) VALUES (?, ?)", enumerate(texts))
        found = index.execute("SELECT rowid FROM chunks WHERE chunks MATCH ? ORDER BY rank, rowid", [expression])
        return [chunks[position] for (position,) in found]
