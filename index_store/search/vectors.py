"""One model's vectors in LanceDB, keyed by chunk."""

import os
import shutil
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from datetime import timedelta
from typing import Any

os.environ.setdefault("LANCEDB_LOG", "error")
os.environ.setdefault("LANCE_LOG", "error")

import lancedb
import pyarrow as pa

from index_store.disk.locations import Locations
from index_store.search.embedder import EmbeddingFailed, Vectors
from index_store.search.ledger import Model
from ontology_packs.errors import IndexUnavailable, shorten

ANN_FROM_ROWS = 200_000  # where a flat search passes about 0.4 s
_KEEP_VERSIONS = timedelta(minutes=10)  # far longer than any search that may still read one
_DELETE_BATCH = 50_000
_PROBED_PARTITIONS = 64  # of the approximate index, in one search


class VectorsUnavailable(IndexUnavailable):
    pass


class VectorTable:
    def __init__(self, locations: Locations, model: Model) -> None:
        self._folder = locations.vectors
        self._name = model.table
        self._model = model
        self._table: Any = None
        with self._errors():
            self._database = lancedb.connect(self._folder)
            if (self._folder / f"{self._name}.lance").exists():
                self._table = self._database.open_table(self._name)

    @property
    def version(self) -> int | None:
        with self._errors():
            return None if self._table is None else int(self._table.version)

    def fits(self, vectors: Vectors) -> bool:
        """Whether they have the dimension of those in the table. A model can be replaced under its old name."""
        return self._table is None or vectors.shape[1] == self._dimension

    def keys(self, *, verify: bool = False) -> list[int]:
        """The key of each vector. With `verify`, the vectors are read too, which finds a damaged file."""
        if self._table is None:
            return []
        with self._errors():
            columns = ["key", "vector"] if verify else ["key"]
            batches = self._table.search().select(columns).limit(None).to_batches()
            return [key for batch in batches for key in batch["key"].to_pylist()]

    def add(self, keys: Sequence[int], vectors: Vectors) -> None:
        self._require_fit(vectors)
        column = pa.FixedSizeListArray.from_arrays(pa.array(vectors.ravel()), vectors.shape[1])
        rows = pa.table({"key": pa.array(keys, pa.int64()), "vector": column})
        with self._errors():
            if self._table is None:
                self._table = self._database.create_table(self._name, rows)
            else:
                self._table.add(rows)

    def delete(self, keys: Sequence[int]) -> None:
        if self._table is None:
            return
        with self._errors():
            for start in range(0, len(keys), _DELETE_BATCH):
                self._table.delete(_among(keys[start : start + _DELETE_BATCH]))

    def tidy(self, ann_from_rows: int = ANN_FROM_ROWS) -> None:
        """Compacts, prunes old versions and other models' tables, and indexes a table that has grown large."""
        for other in self._folder.glob("*.lance"):
            if other.stem != self._name:
                shutil.rmtree(other)
        if self._table is None:
            return
        with self._errors():
            self._table.optimize(cleanup_older_than=_KEEP_VERSIONS)
            if self._table.count_rows() >= ann_from_rows and not list(self._table.list_indices()):
                self._table.create_index("vector", config=lancedb.index.IvfSq(distance_type="dot"))

    def nearest(self, vector: Vectors, limit: int, among: Sequence[int] | None = None) -> list[tuple[int, float]]:
        """Keys with their cosine similarity, best first. A search among given keys is always exact."""
        if self._table is None or (among is not None and not among):
            return []
        self._require_fit(vector)
        with self._errors():
            search = self._table.search(vector[0]).distance_type("dot").select(["key", "_distance"]).limit(limit)
            if among is None:
                search = search.nprobes(_PROBED_PARTITIONS)
            else:
                search = search.where(_among(among)).bypass_vector_index()
            found = search.to_arrow()
        keys = found["key"].to_pylist()
        distances = found["_distance"].to_pylist()
        return [(key, 1 - distance) for key, distance in zip(keys, distances, strict=True)]

    @property
    def _dimension(self) -> int:
        with self._errors():
            return int(self._table.schema.field("vector").type.list_size)

    def _require_fit(self, vectors: Vectors) -> None:
        if not self.fits(vectors):
            raise EmbeddingFailed(
                f"The embedding model {self._model.name} now gives vectors of {vectors.shape[1]} dimensions, and "
                f"those stored have {self._dimension}. Run `ontovault index --rebuild --embed` to embed all again."
            )

    @contextmanager
    def _errors(self) -> Iterator[None]:
        """Turns LanceDB's errors into one that says what to do."""
        try:
            yield
        except (RuntimeError, ValueError, OSError, pa.ArrowException) as error:
            raise VectorsUnavailable(
                f"The vectors in {self._folder} cannot be used ({shorten(str(error), 200)}). "
                "If the disk is full, free some space; otherwise they are damaged: run `ontovault index --rebuild`."
            ) from error


def _among(keys: Sequence[int]) -> str:
    return f"key IN ({','.join(str(int(key)) for key in keys)})"
