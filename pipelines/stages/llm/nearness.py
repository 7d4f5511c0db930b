"""How near a document's chunks are to a question in meaning, by the index's own vectors."""

from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

from extractors.note import Chunk
from index_store.disk.locations import Locations
from index_store.disk.settings import Settings
from index_store.search.chunk_keys import chunk_key, embedding_text
from index_store.search.ledger import Model, open_ledger
from ontology_packs.errors import OntovaultError

if TYPE_CHECKING:
    from index_store.search.embedder import Vectors
    from index_store.search.vectors import VectorTable

_WINDOWS_PER_CHUNK = 4  # a chunk past the model's token limit has several vectors


class _EmbeddedDocument(NamedTuple):
    chunk_keys: list[int]
    vector_keys: list[int]  # the chunk's key for each vector
    vectors: "Vectors"


class VectorNearness:
    """A `Nearness`. It gives None while embedding is off or fails, and passages are then ranked by words alone."""

    def __init__(self, locations: Locations, settings: Settings, *, embeds_missing: bool) -> None:
        """With `embeds_missing`, a document that has no vectors yet is embedded for the occasion."""
        self._locations = locations
        self._model = Model(settings.embedding_model, settings.embedding_url)
        self._is_on = settings.embed
        self._embeds_missing = embeds_missing
        self._questions: dict[str, Vectors] = {}
        self._embedded: _EmbeddedDocument | None = None  # the last such document

    def __call__(self, question: str, chunks: Sequence[Chunk]) -> list[float] | None:
        """How near each chunk is to the question, or None if any of them has no vector."""
        if not (self._is_on and (self._embeds_missing or self._table)):
            return None
        keys = [chunk_key(chunk.heading, chunk.text) for chunk in chunks]
        try:
            scores = self._stored(question, keys)
            if not scores.keys() >= set(keys) and self._embeds_missing:
                scores = self._fresh(question, keys, chunks)
        except OntovaultError:  # the embedding stage reports it
            self._is_on = False
            return None
        return [scores[key] for key in keys] if scores.keys() >= set(keys) else None

    @cached_property
    def _table(self) -> "VectorTable | None":
        """The index's vectors, if they are of the model that the settings name."""
        with open_ledger(self._locations) as ledger:
            if ledger.model != self._model:
                return None
        from index_store.search.vectors import VectorTable

        return VectorTable(self._locations, self._model)

    def _vector_of(self, question: str) -> "Vectors":
        from index_store.search.embedder import load_embedder

        if question not in self._questions:
            self._questions[question] = load_embedder(self._model).query(question)
        return self._questions[question]

    def _stored(self, question: str, keys: list[int]) -> dict[int, float]:
        """The score of each of these chunks that has a vector in the index, by key."""
        if self._table is None:
            return {}
        return _best_by_key(self._table.nearest(self._vector_of(question), _WINDOWS_PER_CHUNK * len(keys), keys))

    def _fresh(self, question: str, keys: list[int], chunks: Sequence[Chunk]) -> dict[int, float]:
        """The score of each chunk, by key, from vectors that are made now and kept for the next question."""
        from index_store.search.embedder import embed_chunks

        if not (self._embedded and self._embedded.chunk_keys == keys):
            texts = [(key, embedding_text(chunk.heading, chunk.text)) for key, chunk in zip(keys, chunks, strict=True)]
            texts.sort(key=lambda entry: len(entry[1]))  # a batch costs as if all its texts were its longest
            vector_keys, vectors = embed_chunks(self._model, texts)
            self._embedded = _EmbeddedDocument(keys, vector_keys, vectors)
        scores = (self._embedded.vectors @ self._vector_of(question)[0]).tolist()
        return _best_by_key(zip(self._embedded.vector_keys, scores, strict=True))


def _best_by_key(scores: Iterable[tuple[int, float]]) -> dict[int, float]:
    """Each chunk's highest score, from those of its vectors."""
    best: dict[int, float] = {}
    for key, score in scores:
        best[key] = max(score, best.get(key, score))
    return best
