"""Where each word of a PDF's text stands on its page."""

import numpy as np
from numpy.typing import NDArray

from extractors.note import PAGE_UNITS
from extractors.readers.pdf.lines import Boxes, Line, PdfPage


def boxes_of(text: str, pages: list[PdfPage]) -> bytes:
    """`Note.boxes` for the text that was made of these pages: each word's start, end, page and box."""
    packed_pages = []
    position = 0
    for number, page in enumerate(pages, 1):
        runs = [run for line in page.lines for run in _as_written(line)]
        if not runs:
            continue
        starts, ends = _run_offsets(text, runs, position)
        position = ends[-1]
        word_starts, word_ends = _word_offsets(runs, starts, ends)
        boxes = _word_boxes(page)
        rows = np.column_stack([word_starts, word_ends, np.full(len(boxes), number), boxes])
        packed_pages.append(rows.astype(np.int32).tobytes())
    return b"".join(packed_pages)


def _as_written(line: Line) -> list[str]:
    """The runs of text that stand for a line in the note: the line itself, or each of its cells."""
    if line.cells:
        return [cell.replace("|", "\\|") for cell in line.cells if cell]
    return [line.text]


def _run_offsets(text: str, runs: list[str], position: int) -> tuple[list[int], list[int]]:
    """Where each run starts and ends in the text, which has them in turn after `position`."""
    starts = []
    ends = []
    for run in runs:
        letters = run.removesuffix("-") or run  # that hyphen may have been mended
        start = text.index(letters, position)
        position = start + len(run if text.startswith(run, start) else letters)
        starts.append(start)
        ends.append(position)
    return starts, ends


def _word_offsets(runs: list[str], starts: list[int], ends: list[int]) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
    """Where each word starts and ends in the text. Words are found in the joined runs, and shifted as their run is."""
    codes = np.frombuffer((" ".join(runs) + " ").encode("utf-32-le"), np.uint32)
    word_ends = np.flatnonzero(codes == ord(" "))
    word_starts = np.append(0, word_ends[:-1] + 1)
    run_starts = np.cumsum([0] + [len(run) + 1 for run in runs[:-1]])
    run_of_word = np.searchsorted(run_starts, word_starts, "right") - 1
    shifts = (starts - run_starts)[run_of_word]
    return word_starts + shifts, np.minimum(word_ends + shifts, np.array(ends)[run_of_word])


def _word_boxes(page: PdfPage) -> Boxes:
    """The box of each word on a page, in `PAGE_UNITS`."""
    in_points = np.frombuffer(b"".join([line.boxes for line in page.lines]), np.float32).reshape(-1, 4)
    page_size = np.array([page.width, page.height, page.width, page.height])
    in_units: Boxes = np.nan_to_num(in_points) * PAGE_UNITS / page_size
    return in_units.clip(0, PAGE_UNITS).round()
