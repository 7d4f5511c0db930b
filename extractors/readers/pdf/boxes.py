"""Where each word of a PDF's text stands on its page."""

import numpy as np

from extractors.note import PAGE_UNITS
from extractors.readers.pdf.lines import Line, PdfPage


def boxes_of(text: str, pages: list[PdfPage]) -> bytes:
    """`Note.boxes` for the text that was made of these pages, which has each of their lines and cells in turn."""
    parts = []
    position = 0
    for number, page in enumerate(pages, 1):
        runs = [run for line in page.lines for run in _as_written(line)]
        if not runs:
            continue
        starts, ends = [], []
        for run in runs:
            letters = run.removesuffix("-") or run  # that hyphen may have been mended
            start = text.index(letters, position)
            position = start + len(run if text.startswith(run, start) else letters)
            starts.append(start)
            ends.append(position)
        codes = np.frombuffer((" ".join(runs) + " ").encode("utf-32-le"), np.uint32)
        word_ends = np.flatnonzero(codes == ord(" "))
        word_starts = np.append(0, word_ends[:-1] + 1)
        run_starts = np.cumsum([0] + [len(run) + 1 for run in runs[:-1]])
        owners = np.searchsorted(run_starts, word_starts, "right") - 1
        shifts = (starts - run_starts)[owners]
        boxes = np.frombuffer(b"".join([line.boxes for line in page.lines]), np.float32).reshape(-1, 4)
        places = np.nan_to_num(boxes) * PAGE_UNITS / np.array([page.width, page.height] * 2)
        offsets = [word_starts + shifts, np.minimum(word_ends + shifts, np.array(ends)[owners])]
        rows = np.column_stack([*offsets, np.full(len(boxes), number), places.clip(0, PAGE_UNITS).round()])
        parts.append(rows.astype(np.int32).tobytes())
    return b"".join(parts)


def _as_written(line: Line) -> list[str]:
    return [cell.replace("|", "\\|") for cell in line.cells if cell] if line.cells else [line.text]
