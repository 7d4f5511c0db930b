"""The last stage: a vector for each published chunk. It has its own lock, and commits as it goes."""

import shutil
import sqlite3
import time
from collections.abc import Iterator
from contextlib import closing
from functools import partial
from typing import TYPE_CHECKING

from index_store.chunk_keys import embedding_text
from index_store.ledger import Ledger, Model, open_ledger
from index_store.locks import Lock, locked
from index_store.outbox import Record, add_record
from index_store.snapshot import Reader, last_publication
from index_store.sql import connect, is_damage, storage_errors
from ontology_packs.names import digest
from pipelines.stages.checks import evaluate_checks
from pipelines.stages.inputs import Inputs, Outcome

if TYPE_CHECKING:
    from index_store.embedder import Vectors
    from index_store.vectors import VectorTable

EMBEDDINGS = "note_embeddings"
_BATCH_CHUNKS = 32
_COMMIT_SECONDS = 3.0


def _model(inputs: Inputs) -> Model:
    return Model(inputs.settings.embedding_model, inputs.settings.embedding_url)


def chunks_due(inputs: Inputs) -> int | None:
    """How many chunks are to be embedded, which is 0 if there is only tidying to do. None if there is no work."""
    if not (inputs.settings.embed and (publication := last_publication(inputs.locations))):
        return None
    with storage_errors(inputs.locations.index), open_ledger(inputs.locations) as ledger:
        pending = ledger.pending_count() if ledger.model == _model(inputs) else publication.chunks
        return pending if pending or ledger.orphans() or ledger.get("untidy") else None


def embed(inputs: Inputs) -> Record | None:
    """A vector for each chunk of text, in LanceDB. Filters and keyword search do not wait for it."""
    locations = inputs.locations
    if chunks_due(inputs) is None:
        with storage_errors(locations.index), open_ledger(locations) as ledger:
            return _record(inputs, ledger, 0) if last_publication(locations) else None
    from index_store.embedder import EmbeddingFailed

    with (
        storage_errors(locations.index),
        locked(locations, Lock.EMBEDDING, inputs.progress.say),
        open_ledger(locations, create=True) as ledger,
    ):
        embedding = _Embedding(inputs, ledger, _model(inputs))
        is_tidy = False
        cause = None
        try:
            is_tidy = embedding.run()
        except EmbeddingFailed as failure:
            cause = str(failure)
            ledger.update(failure=cause)
            lacking = f"{ledger.pending_count():,} chunks lack a vector"
            inputs.progress.warn(f"{failure} Filters and keyword search work; {lacking}.")
        record = _record(inputs, ledger, embedding.embedded) | {"failure": cause}
        with locked(locations, Lock.INDEXING), closing(connect(locations.database)) as connection:
            add_record(connection, inputs.run_id, record)
        if is_tidy:  # only now, so that a kill before the record was written leaves work for the next run
            ledger.update(untidy=False)
        return record


def _record(inputs: Inputs, ledger: Ledger, embedded: int) -> Record:
    settings, (vectors, checksum) = inputs.settings, ledger.summary()
    metadata = {"chunks embedded": embedded, "dagster/row_count": vectors, "model": settings.embedding_model}
    outcome = Outcome(digest(_model(inputs).table, str(checksum)), {"enabled": settings.embed, **metadata})
    with closing(Reader(inputs.locations)) as reader, reader.snapshot() as snapshot:
        return {"assets": {EMBEDDINGS: outcome}, "checks": evaluate_checks(snapshot, [EMBEDDINGS])}


def discard_damaged_vectors(inputs: Inputs) -> None:
    """Before a rebuild. Sound vectors stay: they depend on nothing but their text and model."""
    locations = inputs.locations
    if not locations.vectors.exists():
        return
    from index_store.vectors import VectorsUnavailable, VectorTable

    with storage_errors(locations.index), locked(locations, Lock.EMBEDDING, inputs.progress.say):
        try:
            with open_ledger(locations, create=True) as ledger:
                if model := ledger.model:
                    table = VectorTable(locations, model)
                    ledger.update(clear=True, added=table.keys(verify=True), version=table.version)
            return
        except sqlite3.Error as error:
            if not is_damage(error):
                raise
        except VectorsUnavailable:
            pass
        shutil.rmtree(locations.vectors)


class _Embedding:
    def __init__(self, inputs: Inputs, ledger: Ledger, model: Model) -> None:
        self._inputs, self._ledger, self._model = inputs, ledger, model
        self.embedded = 0
        self._keys: list[int] = []
        self._vectors: list[Vectors] = []

    def run(self) -> bool:
        """Whether it came to its end."""
        from index_store.embedder import load_embedder
        from index_store.vectors import VectorTable

        ledger = self._ledger
        if ledger.model != self._model and not self._inputs.workers.scheduler:
            load_embedder(self._model).query("ready")  # a mistyped name must not cost the vectors there are
        table = VectorTable(self._inputs.locations, self._model)
        if ledger.model != self._model or ledger.get("version") != table.version:
            # The last run ended between LanceDB's commit and the ledger's, and LanceDB is the truth.
            ledger.update(clear=True, added=table.keys(), model=self._model, version=table.version)
        ledger.update(untidy=True)
        self._embed_pending(table)
        if self._inputs.stop.is_set():
            return False
        orphans = ledger.orphans()
        ledger.update(removed=orphans, version=None)
        table.delete(orphans)
        table.tidy()
        ledger.update(version=table.version, failure=None)
        return True

    def _embed_pending(self, table: "VectorTable") -> None:
        from index_store.embedder import embed_chunks

        inputs, pending = self._inputs, self._ledger.pending_keys()
        committed_at = time.monotonic()
        # ONNX Runtime uses every core by itself, so only a cluster takes this work away.
        results = inputs.workers.map(partial(embed_chunks, self._model), self._batches(pending), heavy=False)
        try:
            with inputs.progress.track("Embedding", len(pending)) as advance:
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
            if self._inputs.stop.is_set():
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
            self.embedded += len(set(keys))
