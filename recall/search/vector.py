"""Nearest chunks in LanceDB. A vector counts only through a chunk of the generation being read."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import TYPE_CHECKING, NamedTuple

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
_CHUNKS_PER_NOTE = 3  # that are fetched at first for each match that is wanted
_GROWTH = 4  # of the number fetched, each time that they gave too few matches
_MOST_GROWTH_UNNAMED = 16  # beyond which even a wide scope names its chunks


class NoVectors(OntovaultError):
    pass


class _OpenTable(NamedTuple):
    ledger_stamp: object
    model: Model
    table: "VectorTable"


class VectorSearch:
    """Search by meaning. It keeps the table open until the embedder commits again."""

    def __init__(self, locations: Locations) -> None:
        self._locations = locations
        self._opened: _OpenTable | None = None
        self._threads = ThreadPoolExecutor(thread_name_prefix="vector-search")

    def close(self) -> None:
        self._threads.shutdown(wait=False)

    def start(self, snapshot: Snapshot, scope: SearchScope, query: str, window: int) -> Callable[[], list[SearchMatch]]:
        """Starts a search in another thread, so that keywords can be searched meanwhile.

        Returns a function that waits for the best `window` matches, and may raise `OntovaultError`.
        """
        is_narrow = scope.subjects is not None and len(scope.subjects) <= _NARROW_NOTES
        first_keys = _chunk_keys(snapshot, scope) if is_narrow else None
        first_count = window * _CHUNKS_PER_NOTE

        def first_pass() -> "tuple[VectorTable, Vectors, list[tuple[int, float]]]":
            model, table = self._table()
            from index_store.search.embedder import load_embedder

            vector = load_embedder(model).query(query)
            return table, vector, table.nearest(vector, first_count, first_keys)

        running = self._threads.submit(first_pass)

        def finish() -> list[SearchMatch]:
            table, vector, nearest = running.result()
            count = first_count
            keys = first_keys
            while True:
                matches = _matches(snapshot, scope, nearest)
                has_all_chunks = len(nearest) != count
                if len(matches) >= window or has_all_chunks:
                    return matches[:window]
                count *= _GROWTH
                if keys is None and scope.subjects is not None and count > _MOST_GROWTH_UNNAMED * first_count:
                    keys = _chunk_keys(snapshot, scope)
                nearest = table.nearest(vector, count, keys)

        return finish

    def nearness(self, query: str, keys: list[int]) -> dict[int, float]:
        """How near each of these chunks is to the query, if it has a vector. Raises `OntovaultError`."""
        model, table = self._table()
        from index_store.search.embedder import load_embedder

        return dict(table.nearest(load_embedder(model).query(query), len(keys), keys)) if keys else {}

    def _table(self) -> "tuple[Model, VectorTable]":
        """The table of vectors and their model. Raises `NoVectors`."""
        stamp = ledger_stamp(self._locations)
        opened = self._opened
        if opened is None or opened.ledger_stamp != stamp:
            with storage_errors(self._locations.index), open_ledger(self._locations) as ledger:
                model = ledger.model
                embedded, _ = ledger.summary()
            if model is None or not embedded:
                raise NoVectors("Nothing is embedded yet; `ontovault index --embed` does that.")
            from index_store.search.vectors import VectorTable

            table = VectorTable(self._locations, model)
            if table.version is None:
                raise NoVectors("The vectors' table is gone; `ontovault index --rebuild` restores it.")
            opened = _OpenTable(stamp, model, table)
            self._opened = opened
        return opened.model, opened.table


def _chunk_keys(snapshot: Snapshot, scope: SearchScope) -> list[int]:
    rows = snapshot.rows(f"SELECT DISTINCT key FROM chunks WHERE path {IN_LIST}", [json_list(scope.subjects or ())])
    return [key for (key,) in rows]


def _matches(snapshot: Snapshot, scope: SearchScope, nearest: list[tuple[int, float]]) -> list[SearchMatch]:
    """The subjects in scope that the nearest chunks belong to, best first."""
    scores = dict(reversed(nearest))  # of a key that comes twice, the first score
    rows = snapshot.rows(f"SELECT key, path FROM chunks WHERE key {IN_LIST}", [json_list(scores)])
    return best_per_subject(
        SearchMatch(subject, path, scores[key], key) for key, path in rows for subject in scope.subjects_of(path)
    )
