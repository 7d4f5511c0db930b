"""Pictures of the pages of indexed PDFs, and where on them a value stands."""

from functools import lru_cache
from threading import Lock

from index_store.disk.locations import Locations
from index_store.disk.settings import load_settings
from index_store.vault.listing import content_hash, read_note_file
from ontology_packs.errors import BadUserInput, OntovaultError
from ontovault.workbench.lettering import locate
from ontovault.workbench.pdf_drawing import Picture, Word, draw
from pipelines.runtime.sandbox import MEMORY_BYTES, Worker, WorkerFailure

_SECONDS = 20
_KEPT_PAGES = 48


class Pictures:
    """Draws the pages of PDFs, and keeps the latest.

    PDFium is not thread-safe and the files are untrusted, so one guarded process draws a page at a time.
    """

    def __init__(self, locations: Locations) -> None:
        self._locations = locations
        self._lock = Lock()
        self._worker = Worker(draw, _SECONDS, MEMORY_BYTES)
        self._drawn = lru_cache(_KEPT_PAGES)(self._draw)

    def of(self, path: str, indexed_hash: str, page: int) -> Picture:
        with self._lock:
            return self._drawn(path, indexed_hash, page)

    def _draw(self, path: str, indexed_hash: str, page: int) -> Picture:
        try:
            data = read_note_file(
                self._locations.vault, path, follow_symlinks=load_settings(self._locations).follow_symlinks
            )
        except OSError as error:
            raise BadUserInput(f"{path} cannot be read: {error.strerror or error}.") from None
        if content_hash(path, data) != indexed_hash:
            raise BadUserInput(f"{path} has changed since it was indexed. Reload the page in a moment.")
        self._worker.begin((data, page))
        picture: Picture | WorkerFailure = self._worker.result()
        if isinstance(picture, WorkerFailure):
            raise OntovaultError(f"Page {page} of {path} could not be drawn. {picture.cause}")
        return picture


def boxes_of(picture: Picture, before: str, words: str, after: str) -> list[Word]:
    """Where some words stand on a page: a box for each of their lines."""
    boxes: list[Word] = []
    for at in locate([word.text for word in picture.words], words, before, after, in_part=True) or ():
        word = picture.words[at]
        if boxes and follows(boxes[-1], word):
            last = boxes.pop()
            word = Word("", last.left, min(last.top, word.top), word.right, max(last.bottom, word.bottom))
        boxes.append(word)
    return boxes


def follows(first: Word, second: Word) -> bool:
    """Whether the second word comes after the first on the same line, with no more than a wide space between."""
    height = first.bottom - first.top
    return abs(second.top - first.top) < height / 2 and first.left < second.left < first.right + 2 * height
