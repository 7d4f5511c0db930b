"""Text to vectors: a local ONNX model through fastembed, or an OpenAI-compatible endpoint."""

import os
from collections.abc import Sequence
from functools import lru_cache
from pathlib import Path
from typing import Any, NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

from index_store.disk.settings import DEFAULT_EMBEDDING_MODEL
from index_store.search.ledger import Model
from ontology_packs.errors import OntovaultError, shorten

Vectors = NDArray[np.float32]

API_KEY_VARIABLE = "ONTOVAULT_EMBEDDING_API_KEY"
BATCH = 8  # larger batches are no quicker on a CPU, and pad more
PROBE = "ready"  # a text that any working model embeds
_TIMEOUT_SECONDS = 60
_NEVER_ABOUT_A_TEXT = (401, 404, 408, 429, 502, 503, 504)  # HTTP statuses that any other text would get too
_END_MARKS = 2  # tokens that the model adds around a text
_SMALLEST_LENGTH = 1e-12  # that a vector is divided by
_SHORTEST_WINDOW = 50  # characters; no model's limit is below this
_DEFAULT_MODEL_FILE = "onnx/model_quantized.onnx"
_MODEL_FILES = (_DEFAULT_MODEL_FILE, "onnx/model.onnx", "model.onnx", "model_quantized.onnx", "model_optimized.onnx")


class EmbeddingFailed(OntovaultError):
    """The model could not be loaded or reached."""


class _Refused(EmbeddingFailed):
    """The endpoint answered without vectors, and may give them for other texts."""

    def __init__(self, message: str, *, too_long: bool = False) -> None:
        super().__init__(message)
        self.too_long = too_long


class Embedded(NamedTuple):
    """What came of some chunks: their vectors, with a key for each, or else the reason for having none."""

    keys: list[int]
    vectors: Vectors | None
    refusal: str | None = None


class Embedder(Protocol):
    def windows(self, text: str) -> list[str]:
        """`text` in as many parts as the model's token limit needs."""

    def passages(self, texts: Sequence[str]) -> Vectors: ...

    def query(self, text: str) -> Vectors: ...


class LocalEmbedder:
    def __init__(self, name: str, *, download: bool) -> None:
        from tokenizers import Tokenizer

        self.model = _load(name, download=download)
        self._tokenizer = Tokenizer.from_str(self.model.model.tokenizer.to_str())
        self._limit: int = self.model.model.tokenizer.truncation["max_length"] - _END_MARKS
        self._tokenizer.no_truncation()
        self._tokenizer.no_padding()

    def windows(self, text: str) -> list[str]:
        if self._fits(text):
            return [text]
        first, second = _halves(text)
        return self.windows(first) + self.windows(second)

    def passages(self, texts: Sequence[str]) -> Vectors:
        return _unit(list(self.model.passage_embed(texts, batch_size=BATCH)))

    def query(self, text: str) -> Vectors:
        return _unit(list(self.model.query_embed(text)))

    def _fits(self, text: str) -> bool:
        if len(text.encode()) <= self._limit:  # no token is shorter than a byte, so they need no counting
            return True
        return len(self._tokenizer.encode(text, add_special_tokens=False)) <= self._limit


class EndpointEmbedder:
    def __init__(self, name: str, url: str) -> None:
        from ontology_packs.openai_client import client_for

        self._name = name
        self._url = url
        self._key = os.environ.get(API_KEY_VARIABLE)
        self._client = client_for(url, self._key, _TIMEOUT_SECONDS)

    def windows(self, text: str) -> list[str]:
        return [text]

    def passages(self, texts: Sequence[str]) -> Vectors:
        from openai import APIStatusError, OpenAIError

        from ontology_packs.openai_client import says_too_long

        try:
            reply = self._client.embeddings.create(model=self._name, input=list(texts), encoding_format="float")
            in_order = sorted(reply.data, key=lambda item: item.index or 0)  # Gemini leaves out an index of 0
            vectors = _unit([item.embedding for item in in_order])
            if len(vectors) != len(texts) or not vectors.size or not np.isfinite(vectors).all():
                raise ValueError("the reply does not hold one vector for each text")
        except APIStatusError as error:
            if error.status_code in _NEVER_ABOUT_A_TEXT:
                raise EmbeddingFailed(self._failure(error)) from None
            raise _Refused(self._failure(error), too_long=says_too_long(error)) from None
        except OpenAIError as error:
            raise EmbeddingFailed(self._failure(error)) from None
        except (ValueError, TypeError, AttributeError) as error:
            raise _Refused(self._failure(error)) from None
        return vectors

    def query(self, text: str) -> Vectors:
        return self.passages([text])

    def _failure(self, error: Exception) -> str:
        """A message on the error, without the API key."""
        cause = str(error).replace(self._key, "…") if self._key else str(error)
        return f"The endpoint {self._url} gave no vectors ({shorten(cause, 200)})."


@lru_cache(maxsize=2)
def load_embedder(model: Model) -> Embedder:
    """A model's embedder. A local model is downloaded only if the cache lacks it."""
    if model.url:
        return EndpointEmbedder(model.name, model.url)
    try:
        try:
            return LocalEmbedder(model.name, download=False)
        except Exception:  # not in the cache yet
            return LocalEmbedder(model.name, download=True)
    except Exception as error:  # fastembed, the hub client and ONNX Runtime share no base error
        raise EmbeddingFailed(
            f"The embedding model {model.name} could not be loaded ({shorten(str(error), 200)}). "
            "Check its name and the network, or give a local folder with --embedding-model."
        ) from None


def embed_chunks(model: Model, chunks: Sequence[tuple[int, str]]) -> tuple[list[int], Vectors]:
    """The vectors of some chunks, each given as its key and its text, and the key of each vector.

    A chunk past the model's token limit gets several vectors under its one key, so no text is lost.
    """
    embedder = load_embedder(model)
    windows = [(key, window) for key, text in chunks for window in embedder.windows(text)]
    return [key for key, _ in windows], embedder.passages([window for _, window in windows])


def embed_around_refusals(model: Model, chunks: Sequence[tuple[int, str]]) -> list[Embedded]:
    """As `embed_chunks`, but a chunk that the endpoint refuses costs no other chunk its vector."""
    try:
        return [Embedded(*embed_chunks(model, chunks))]
    except _Refused:
        load_embedder(model).query(PROBE)  # if this fails too, no chunk is at fault
    return _narrow_down(model, chunks)


def _narrow_down(model: Model, chunks: Sequence[tuple[int, str]]) -> list[Embedded]:
    """Asks again for a batch that was refused, in ever smaller parts."""
    if len(chunks) == 1:
        [(key, text)] = chunks
        try:
            vectors = _in_windows(load_embedder(model), text)
        except _Refused as refusal:
            return [Embedded([key], None, str(refusal))]
        return [Embedded([key] * len(vectors), vectors)]
    results = []
    middle = len(chunks) // 2
    for part in (chunks[:middle], chunks[middle:]):
        try:
            results.append(Embedded(*embed_chunks(model, part)))
        except _Refused:
            results += _narrow_down(model, part)
    return results


def _in_windows(embedder: Embedder, text: str) -> Vectors:
    """One vector for each of as many parts as the endpoint needs. Only its refusals tell its limit."""
    try:
        return embedder.passages([text])
    except _Refused as refusal:
        if not refusal.too_long or len(text) < 2 * _SHORTEST_WINDOW:
            raise
    return np.concatenate([_in_windows(embedder, half) for half in _halves(text)])


def _halves(text: str) -> tuple[str, str]:
    """A text cut in two: after the last space in its second quarter, or else in the middle."""
    middle = len(text) // 2
    space = text.rfind(" ", middle // 2, middle)
    cut = space + 1 if space >= 0 else middle
    return text[:cut], text[cut:]


def _load(name: str, *, download: bool) -> Any:
    """fastembed's model of this name, or from the folder of this path."""
    os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
    import onnxruntime
    from fastembed import TextEmbedding
    from huggingface_hub import snapshot_download
    from loguru import logger
    from platformdirs import user_cache_path

    onnxruntime.disable_telemetry_events()
    logger.disable("fastembed")  # its failures reach the user as EmbeddingFailed
    folder = Path(name) if os.path.isabs(name) else None
    if name == DEFAULT_EMBEDDING_MODEL:
        _register(name, _DEFAULT_MODEL_FILE, "MEAN")
    elif folder:
        _register(name, _model_file_in(folder), _pooling_of(folder))
    cache = os.environ.get("ONTOVAULT_MODEL_CACHE") or user_cache_path("ontovault", appauthor=False) / "models"
    if download and name == DEFAULT_EMBEDDING_MODEL:
        # Without a network this fails at once, where fastembed would sleep for 39 seconds first.
        snapshot_download(name, cache_dir=cache, allow_patterns=["*.json", _DEFAULT_MODEL_FILE])
    return TextEmbedding(
        name, cache_dir=str(cache), local_files_only=not download, specific_model_path=folder and str(folder)
    )


def _model_file_in(folder: Path) -> str:
    for file in _MODEL_FILES:
        if (folder / file).is_file():
            return file
    raise FileNotFoundError(f"the folder holds none of {', '.join(_MODEL_FILES)}")


def _pooling_of(folder: Path) -> str:
    """How a model makes one vector of its tokens', as fastembed names it: the first token's, or their mean."""
    config = folder / "1_Pooling" / "config.json"
    by_first_token = config.is_file() and '"pooling_mode_cls_token": true' in config.read_text(encoding="utf-8")
    return "CLS" if by_first_token else "MEAN"


@lru_cache
def _register(name: str, file: str, pooling: str) -> None:
    """Tells fastembed of a model that it does not list. It would refuse a second time, hence the cache."""
    from fastembed import TextEmbedding
    from fastembed.common.model_description import ModelSource, PoolingType

    # fastembed asks for a dimension and does not use it; the table takes its own from the vectors.
    TextEmbedding.add_custom_model(
        name, PoolingType(pooling), normalization=True, sources=ModelSource(hf=name), dim=384, model_file=file
    )


def _unit(rows: Sequence[Any]) -> Vectors:
    """The rows as vectors of length 1, so that their dot product is their cosine."""
    vectors = np.asarray(rows, dtype=np.float32)
    unit: Vectors = vectors / np.maximum(np.linalg.norm(vectors, axis=1, keepdims=True), _SMALLEST_LENGTH)
    return unit
