"""The last stage: a vector for each published chunk. It has its own lock, and commits as it goes."""

import shutil
import sqlite3
import time
from collections.abc import Iterator
from contextlib import closing
from functools import partial
from itertools import chain
from typing import TYPE_CHECKING

from index_store.disk.locations import Locations
from index_store.disk.locks import Lock, locked
from index_store.disk.settings import Settings, load_settings
from index_store.disk.sql import connect, is_damage, storage_errors
from index_store.generation.outbox import Record, add_record
from index_store.generation.snapshot import Reader, last_publication
from index_store.search.chunk_keys import embedding_text
from index_store.search.ledger import Ledger, Model, open_ledger
from ontology_packs.names import digest
from pipelines.runtime.runner import Runner
from pipelines.stages.checks import evaluate_checks
from pipelines.stages.outcome import Outcome

if TYPE_CHECKING:
    from index_store.search.embedder import Embedded, Vectors
    from index_store.search.vectors import VectorTable

EMBEDDINGS = "note_embeddings"
_BATCH_CHUNKS = 32
_COMMIT_SECONDS = 3.0


def _model(settings: Settings) -> Model:
    return Model(settings.embedding_model, settings.embedding_url)


def chunks_due(locations: Locations, settings: Settings) -> int | None:
    """How many chunks are to be embedded, which is 0 if there is only tidying to do. None if there is no work."""
    if not (settings.embed and (publication := last_publication(locations))):
        return None
    with storage_errors(locations.index), open_ledger(locations) as ledger:
        pending = ledger.pending_count() if ledger.model == _model(settings) else publication.chunks
        return pending if pending or ledger.orphans() or ledger.get("untidy") else None


def embed(locations: Locations, settings: Settings, runner: Runner, run_id: str) -> Record | None:
    """A vector for each chunk of text, in LanceDB. Filters and keyword search do not wait for it."""
    if chunks_due(locations, settings) is None:
        with storage_errors(locations.index), open_ledger(locations) as ledger:
            return _record(locations, settings, ledger, 0) if last_publication(locations) else None
    from index_store.search.embedder import EmbeddingFailed

    with (
        storage_errors(locations.index),
        locked(locations, Lock.EMBEDDING, runner.progress.say),
        open_ledger(locations, create=True) as ledger,
    ):
        embedding = _Embedding(locations, runner, ledger, _model(settings))
        is_tidy = False
        cause = None
        try:
            is_tidy = embedding.run()
        except EmbeddingFailed as failure:
            cause = str(failure)
            ledger.update(failure=cause)
        if problem := cause or embedding.refusal:
            lacking = f"{ledger.pending_count():,} chunks lack a vector, and `ontovault audit` names their notes"
            runner.progress.warn(f"{problem} Filters and keyword search work; {lacking}.")
        record = _record(locations, settings, ledger, embedding.embedded) | {"failure": cause}
        with locked(locations, Lock.INDEXING), closing(connect(locations.database)) as connection:
            add_record(connection, run_id, record)
        if is_tidy:  # only now, so that a kill before the record was written leaves work for the next run
            ledger.update(untidy=False)
        return record


def _record(locations: Locations, settings: Settings, ledger: Ledger, embedded: int) -> Record:
    vectors, checksum = ledger.summary()
    metadata = {"chunks embedded": embedded, "dagster/row_count": vectors, "model": settings.embedding_model}
    outcome = Outcome(digest(_model(settings).table, str(checksum)), {"enabled": settings.embed, **metadata})
    with closing(Reader(locations)) as reader, reader.snapshot() as snapshot:
        return {"assets": {EMBEDDINGS: outcome}, "checks": evaluate_checks(snapshot, [EMBEDDINGS])}


def discard_damaged_vectors(locations: Locations, runner: Runner) -> None:
    """Deletes the vectors before a rebuild, if they are damaged or their model now gives another dimension."""
    if not locations.vectors.exists():
        return
    from index_store.search.vectors import VectorsUnavailable, VectorTable

    with storage_errors(locations.index), locked(locations, Lock.EMBEDDING, runner.progress.say):
        try:
            with open_ledger(locations, create=True) as ledger:
                if not (model := ledger.model):
                    return
                table = VectorTable(locations, model)
                if not _has_new_dimension(locations, runner, model, table):
                    ledger.update(clear=True, added=table.keys(verify=True), version=table.version)
                    return
        except sqlite3.Error as error:
            if not is_damage(error):
                raise
        except VectorsUnavailable:
            pass
        shutil.rmtree(locations.vectors)


def _has_new_dimension(locations: Locations, runner: Runner, model: Model, table: "VectorTable") -> bool:
    from index_store.search.embedder import PROBE, EmbeddingFailed, embed_chunks

    settings = load_settings(locations)
    if not settings.embed or model != _model(settings):  # a model that is not in use is not asked
        return False
    try:
        [(_, vectors)] = runner.workers.map(partial(embed_chunks, model), [[(0, PROBE)]], heavy=False)
    except EmbeddingFailed as failure:
        runner.progress.warn(f"{failure} The stored vectors are kept.")
        return False
    return not table.fits(vectors)


class _Embedding:
    """One round of embedding: it adds the vectors that are lacking, and deletes those that no chunk needs."""

    def __init__(self, locations: Locations, runner: Runner, ledger: Ledger, model: Model) -> None:
        self._locations = locations
        self._runner = runner
        self._ledger = ledger
        self._model = model
        self.embedded = 0
        self.refusal: str | None = None  # what the endpoint last said of a chunk that it would not embed
        self._keys: list[int] = []
        self._vectors: list[Vectors] = []

    def run(self) -> bool:
        """Does the round, and returns whether it came to its end."""
        from index_store.search.embedder import PROBE, load_embedder
        from index_store.search.vectors import VectorTable

        ledger = self._ledger
        if ledger.model != self._model and not self._runner.workers.scheduler:
            load_embedder(self._model).query(PROBE)  # a mistyped name must not cost the vectors there are
        table = VectorTable(self._locations, self._model)
        if ledger.model != self._model or ledger.get("version") != table.version:
            # The last run ended between LanceDB's commit and the ledger's, and LanceDB is the truth.
            ledger.update(clear=True, added=table.keys(), model=self._model, version=table.version)
        ledger.update(untidy=True)
        self._embed_pending(table)
        if self._runner.stop.is_set():
            return False
        orphans = ledger.orphans()
        ledger.update(removed=orphans, version=None)
        table.delete(orphans)
        table.tidy()
        ledger.update(version=table.version, failure=self.refusal)
        return True

    def _embed_pending(self, table: "VectorTable") -> None:
        from index_store.search.embedder import embed_around_refusals

        runner = self._runner
        pending = self._ledger.pending_keys()
        committed_at = time.monotonic()
        # ONNX Runtime uses every core by itself, so only a cluster takes this work away.
        results = runner.workers.map(partial(embed_around_refusals, self._model), self._batches(pending), heavy=False)
        try:
            with runner.progress.track("Embedding", len(pending)) as advance:
                for result in chain.from_iterable(results):
                    self._keep(result, table)
                    advance(len(set(result.keys)))
                    if time.monotonic() - committed_at > _COMMIT_SECONDS:
                        self._commit(table)
                        committed_at = time.monotonic()
        finally:
            self._commit(table)

    def _keep(self, result: "Embedded", table: "VectorTable") -> None:
        """Holds a batch's vectors until the next commit."""
        if result.vectors is None:
            self.refusal = result.refusal
            return
        if self._vectors and self._vectors[0].shape[1] != result.vectors.shape[1]:
            self._commit(table)  # the model was replaced just now, and the table will refuse what follows
        self._keys += result.keys
        self._vectors.append(result.vectors)

    def _batches(self, pending: list[int]) -> Iterator[list[tuple[int, str]]]:
        # Short and long batches are mixed, so that the time left can be told from the time so far.
        for start in sorted(range(0, len(pending), _BATCH_CHUNKS), key=lambda start: pending[start]):
            if self._runner.stop.is_set():
                return
            if chunks := self._ledger.chunks(pending[start : start + _BATCH_CHUNKS]):
                texts = [(key, embedding_text(heading, text)) for key, heading, text in chunks]
                yield sorted(texts, key=lambda entry: len(entry[1]))

    def _commit(self, table: "VectorTable") -> None:
        import numpy as np

        keys = self._keys
        vectors = self._vectors
        self._keys = []
        self._vectors = []
        if vectors:
            table.add(keys, np.concatenate(vectors))
            self._ledger.update(added=keys, version=table.version)
            self.embedded += len(set(keys))
