"""Nearest chunks in LanceDB. A vector counts only through a chunk of the generation being read."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import TYPE_CHECKING

from index_store.disk.locations import Locations
from index_store.disk.sql import IN_LIST, json_list, storage_errors
from index_store.generation.snapshot import Snapshot
from index_store.search.ledger import Model, ledger_stamp, open_ledger
from ontology_packs.errors import OntovaultError
from recall.search.scope import SearchMatch, SearchScope, best_per_subject

if TYPE_CHECKING:
    from index_store.search.embedder import Vectors
    from index_store.search.vectors import VectorTable

_NARROW_NOTES = 2000  # up to here, naming the chunks costs less than fetching more and discarding
_CHUNKS_PER_NOTE = 3


class NoVectors(OntovaultError):
    pass


class VectorSearch:
    """Keeps the table open until the embedder commits again."""

    def __init__(self, locations: Locations) -> None:
        self._locations = locations
        self._opened: tuple[object, Model, VectorTable] | None = None
        self._threads = ThreadPoolExecutor(thread_name_prefix="vector-search")

    def close(self) -> None:
        self._threads.shutdown(wait=False)

    def start(self, snapshot: Snapshot, scope: SearchScope, query: str, window: int) -> Callable[[], list[SearchMatch]]:
        """Searches in another thread, while keywords are searched. What it returns may raise `OntovaultError`."""
        narrow = scope.subjects is not None and len(scope.subjects) <= _NARROW_NOTES
        among, fetched = _chunk_keys(snapshot, scope) if narrow else None, window * _CHUNKS_PER_NOTE

        def first_pass() -> "tuple[VectorTable, Vectors, list[tuple[int, float]]]":
            model, table = self._table()
            from index_store.search.embedder import load_embedder

            vector = load_embedder(model).query(query)
            return table, vector, table.nearest(vector, fetched, among)

        running = self._threads.submit(first_pass)

        def finish() -> list[SearchMatch]:
            (table, vector, nearest), asked, keys = running.result(), fetched, among
            while len(matches := _matches(snapshot, scope, nearest)) < window and len(nearest) == asked:
                asked *= 4
                if keys is None and scope.subjects is not None and asked > 16 * fetched:
                    keys = _chunk_keys(snapshot, scope)
                nearest = table.nearest(vector, asked, keys)
            return matches[:window]

        return finish

    def nearness(self, query: str, keys: list[int]) -> dict[int, float]:
        """By chunk, of those that have a vector. Raises `OntovaultError`."""
        model, table = self._table()
        from index_store.search.embedder import load_embedder

        return dict(table.nearest(load_embedder(model).query(query), len(keys), keys)) if keys else {}

    def _table(self) -> "tuple[Model, VectorTable]":
        stamp, opened = ledger_stamp(self._locations), self._opened
        if opened is None or opened[0] != stamp:
            with storage_errors(self._locations.index), open_ledger(self._locations) as ledger:
                model, (embedded, _) = ledger.model, ledger.summary()
            if model is None or not embedded:
                raise NoVectors("Nothing is embedded yet; `ontovault index --embed` does that.")
            from index_store.search.vectors import VectorTable

            table = VectorTable(self._locations, model)
            if table.version is None:
                raise NoVectors("The vectors' table is gone; `ontovault index --rebuild` restores it.")
            opened = self._opened = (stamp, model, table)
        return opened[1:]


def _chunk_keys(snapshot: Snapshot, scope: SearchScope) -> list[int]:
    rows = snapshot.rows(f"SELECT DISTINCT key FROM chunks WHERE path {IN_LIST}", [json_list(scope.subjects or ())])
    return [key for (key,) in rows]


def _matches(snapshot: Snapshot, scope: SearchScope, nearest: list[tuple[int, float]]) -> list[SearchMatch]:
    scores = dict(reversed(nearest))
    rows = snapshot.rows(f"SELECT key, path FROM chunks WHERE key {IN_LIST}", [json_list(scores)])
    return best_per_subject(
        SearchMatch(subject, path, scores[key], key) for key, path in rows for subject in scope.subjects_of(path)
    )
