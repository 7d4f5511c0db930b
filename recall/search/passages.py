"""The passages of each hit's files: those that match the query, or without one, all."""

import sqlite3
from collections import defaultdict
from collections.abc import Callable, Sequence
from contextlib import closing
from functools import cache
from itertools import pairwise
from typing import NamedTuple

from index_store.disk.sql import IN_LIST, json_list
from index_store.generation.snapshot import Snapshot
from index_store.reads.pages import pages_of
from index_store.search.keywords import TOKENIZER, searchable_apart
from recall.result import Hit, Passage
from recall.search.scope import SearchScope


class StoredChunk(NamedTuple):
    path: str
    key: int
    line: int
    text: str
    is_heading: bool = False


_SEAM = 200  # characters on each side of a cut, in which a phrase may cross it
_HEADINGS = f"""SELECT notes.path, 0, h.value ->> 1, h.value ->> 2, 1
                FROM notes JOIN note_texts t USING (id), json_each(t.headings) h WHERE notes.path {IN_LIST}"""
Choice = Callable[[Sequence[StoredChunk]], list[StoredChunk]]  # those that match, the best first


def add_passages(
    snapshot: Snapshot,
    hits: Sequence[Hit],
    scope: SearchScope,
    limit: int,
    choose: Choice = list,
    *,
    with_headings: bool = False,
) -> None:
    """Gives each hit the first `limit` of the passages that `choose` picks from its files.

    A chunk does not hold its heading. `with_headings` offers each heading as a passage of its own.
    """
    subjects = {hit.entity_id for hit in hits}
    paths = [path for path in scope.subjects or subjects if subjects.intersection(scope.subjects_of(path))]
    chosen: defaultdict[str, list[StoredChunk]] = defaultdict(list)
    for chunk in choose(_chunks_of(snapshot, paths, with_headings=with_headings)):
        for subject in scope.subjects_of(chunk.path):
            chosen[subject].append(chunk)
    pages_in = cache(lambda path: pages_of(snapshot, path))

    def passage(chunk: StoredChunk) -> Passage:
        pages = pages_in(chunk.path)
        page = pages.at(pages.offset(chunk.line, chunk.text)) if pages else None
        return Passage(path=chunk.path, line=chunk.line, page=page, text=chunk.text)

    for hit in hits:
        hit.passages = [passage(chunk) for chunk in chosen[hit.entity_id][:limit]]
        hit.passages_total = len(chosen[hit.entity_id])


def _chunks_of(snapshot: Snapshot, paths: list[str], *, with_headings: bool) -> list[StoredChunk]:
    sql = f"SELECT path, key, line, text FROM chunks WHERE path {IN_LIST} ORDER BY path, rowid"
    chunks = [StoredChunk(*row) for row in snapshot.rows(sql, [json_list(paths)])]
    if with_headings:
        taken = {(chunk.path, chunk.line) for chunk in chunks}
        headings = (StoredChunk(*row) for row in snapshot.rows(_HEADINGS, [json_list(paths)]))
        chunks += [heading for heading in headings if (heading.path, heading.line) not in taken]
        chunks.sort(key=lambda chunk: (chunk.path, chunk.line))
    return chunks


def with_words(chunks: Sequence[StoredChunk], expression: str) -> list[StoredChunk]:
    """The chunks that match an FTS5 query, by BM25, and then both sides of each cut that a phrase crosses."""
    positions = _matching([chunk.text for chunk in chunks], expression)
    has_phrase = " " in expression.replace('" OR "', "")
    if has_phrase:
        for before in _crossed_cuts(chunks, expression):
            positions += [before, before + 1]
    return [chunks[position] for position in dict.fromkeys(positions)]


def _crossed_cuts(chunks: Sequence[StoredChunk], expression: str) -> list[int]:
    """The position of each chunk whose end matches only together with the start of the next."""
    cuts = [at for at, (first, second) in enumerate(pairwise(chunks)) if first.path == second.path]
    ends = [chunks[at].text[-_SEAM:] for at in cuts]
    starts = [chunks[at + 1].text[:_SEAM] for at in cuts]
    across = _matching([f"{end} {start}" for end, start in zip(ends, starts, strict=True)], expression)
    on_one_side = {*_matching(ends, expression), *_matching(starts, expression)}
    return [cuts[seam] for seam in across if seam not in on_one_side]


def _matching(texts: Sequence[str], expression: str) -> list[int]:
    """The positions of the texts that match an FTS5 query, the best first."""
    with closing(sqlite3.connect(":memory:")) as index:
        index.execute(f'CREATE VIRTUAL TABLE texts USING fts5 (text, tokenize = "{TOKENIZER}")')
        rows = enumerate(searchable_apart([text]) for text in texts)
        index.executemany("INSERT INTO texts (rowid, text) VALUES (?, ?)", rows)
        found = index.execute("SELECT rowid FROM texts WHERE texts MATCH ? ORDER BY rank, rowid", [expression])
        return [position for (position,) in found]
