"""The last stage: a vector for each published chunk. It has its own lock, and commits as it goes."""

import shutil
import sqlite3
import time
from collections.abc import Iterator
from functools import partial
from typing import TYPE_CHECKING

from index_store.chunk_keys import embedding_text
from index_store.ledger import Ledger, Model, open_ledger
from index_store.locks import locked
from index_store.place import Place
from index_store.settings import Settings
from index_store.snapshot import last_publication
from index_store.sql import is_damage, storage_errors
from pipelines.indexer import Indexer

if TYPE_CHECKING:
    from index_store.embedder import Vectors
    from index_store.vectors import VectorTable

_BATCH_CHUNKS = 32
_COMMIT_SECONDS = 3.0


def model_of(settings: Settings) -> Model:
    return Model(settings.embedding_model, settings.embedding_url)


def embedding_is_due(place: Place, settings: Settings) -> bool:
    with storage_errors(place.index), open_ledger(place) as ledger:
        other_model = ledger.model not in (None, model_of(settings))
        return settings.embed and bool(
            other_model or ledger.pending_count() or ledger.orphans() or ledger.get("untidy")
        )


def embed(indexer: Indexer) -> int:
    """Returns the number of chunks embedded. A model that cannot be had is a warning."""
    place, settings = indexer.place, indexer.settings()
    if not (last_publication(place) and (indexer.rebuild or embedding_is_due(place, settings)) and settings.embed):
        return 0
    from index_store.embedder import EmbeddingFailed

    before = indexer.report.chunks_embedded
    with (
        storage_errors(place.index),
        locked(place, "embedding", indexer.progress.say),
        open_ledger(place, create=True) as ledger,
    ):
        try:
            _Embedding(indexer, ledger, model_of(settings)).run()
        except EmbeddingFailed as failure:
            ledger.update(failure=str(failure))
            indexer.warn(f"{failure} Filters and keyword search work; {ledger.pending_count():,} chunks lack a vector.")
    return indexer.report.chunks_embedded - before


def discard_damaged_vectors(indexer: Indexer) -> None:
    """Before a rebuild. Sound vectors stay: they depend on nothing but their text and model."""
    place = indexer.place
    if not place.vectors.exists():
        return
    from index_store.vectors import VectorsUnavailable, VectorTable

    with locked(place, "embedding", indexer.progress.say):
        try:
            with open_ledger(place, create=True) as ledger:
                if model := ledger.model:
                    table = VectorTable(place, model)
                    ledger.update(clear=True, added=table.keys(verify=True), version=table.version)
            return
        except sqlite3.Error as error:
            if not is_damage(error):
                raise
        except VectorsUnavailable:
            pass
        shutil.rmtree(place.vectors)


class _Embedding:
    def __init__(self, indexer: Indexer, ledger: Ledger, model: Model) -> None:
        self._indexer, self._ledger, self._model = indexer, ledger, model
        self._keys: list[int] = []
        self._vectors: list[Vectors] = []

    def run(self) -> None:
        from index_store.embedder import load_embedder
        from index_store.vectors import VectorTable

        ledger = self._ledger
        if ledger.model != self._model and not self._indexer.workers.scheduler:
            load_embedder(self._model).query("ready")  # a mistyped name must not cost the vectors there are
        table = VectorTable(self._indexer.place, self._model)
        if ledger.model != self._model or ledger.get("version") != table.version:
            # The last run ended between LanceDB's commit and the ledger's, and LanceDB is the truth.
            ledger.update(clear=True, added=table.keys(), model=self._model, version=table.version)
        ledger.update(untidy=True)
        self._embed_pending(table)
        if not self._indexer.stop.is_set():
            orphans = ledger.orphans()
            ledger.update(removed=orphans, version=None)
            table.delete(orphans)
            table.tidy()
            ledger.update(version=table.version, failure=None, untidy=False)

    def _embed_pending(self, table: "VectorTable") -> None:
        from index_store.embedder import embed_chunks

        indexer, pending = self._indexer, self._ledger.pending_keys()
        committed_at = time.monotonic()
        # ONNX Runtime uses every core by itself, so only a cluster takes this work away.
        results = indexer.workers.map(partial(embed_chunks, self._model), self._batches(pending), heavy=False)
        try:
            with indexer.progress.track("Embedding", len(pending)) as advance:
                for keys, vectors in results:
                    self._keys += keys
                    self._vectors.append(vectors)
                    advance(len(set(keys)))
                    if time.monotonic() - committed_at > _COMMIT_SECONDS:
                        self._commit(table)
                        committed_at = time.monotonic()
        finally:
            self._commit(table)

    def _batches(self, pending: list[int]) -> Iterator[list[tuple[int, str]]]:
        # Short and long batches are mixed, so that the time left can be told from the time so far.
        for start in sorted(range(0, len(pending), _BATCH_CHUNKS), key=lambda start: pending[start]):
            if self._indexer.stop.is_set():
                return
            if chunks := self._ledger.chunks(pending[start : start + _BATCH_CHUNKS]):
                texts = [(key, embedding_text(heading, text)) for key, heading, text in chunks]
                yield sorted(texts, key=lambda entry: len(entry[1]))

    def _commit(self, table: "VectorTable") -> None:
        import numpy as np

        keys, vectors, self._keys, self._vectors = self._keys, self._vectors, [], []
        if vectors:
            table.add(keys, np.concatenate(vectors))
            self._ledger.update(added=keys, version=table.version)
            self._indexer.report.chunks_embedded += len(set(keys))
