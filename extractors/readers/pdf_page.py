"""One page of a PDF, as a person sees it."""

from contextlib import closing
from typing import Any

import pypdfium2.raw as pdfium

from extractors.readers import scans
from extractors.readers.pdf_forms import Additions, additions_to
from extractors.readers.pdf_letters import Letters
from extractors.readers.pdf_lines import UNTICKED, Box, Line, Page, line_in
from extractors.readers.pdf_order import in_reading_order
from extractors.readers.pdf_rows import Ruling
from extractors.readers.pdf_shapes import Shapes
from extractors.readers.pdf_ticks import read_tick_boxes
from extractors.readers.pdf_unseen import hidden_letters, struck_letters

_FIELD_TYPE = 11  # points


def read_page(document: Any, index: int) -> tuple[Page, list[str]]:
    """And the names of the files that are pinned to it. The document's forms must have been started."""
    with closing(document[index]) as page:
        additions = additions_to(page)
        if not additions.are_drawn:
            return _seen(page, additions), additions.files
        pdfium.FPDFPage_Flatten(page, pdfium.FLAT_NORMALDISPLAY)
    with closing(document[index]) as flattened:
        return _seen(flattened, additions), additions.files


def _seen(page: Any, additions: Additions) -> Page:
    with closing(Letters(page)) as letters:
        frame = letters.frame
        shapes = Shapes(page, frame)
        hidden, has_text_layer = hidden_letters(page, letters, shapes)
        is_pictured = not has_text_layer and scans.is_pictured(page, letters, shapes)
        seen = ~hidden
        is_box, drawn_boxes = read_tick_boxes(letters, shapes, seen)
        fields = [_field(text, frame.upright(box)[0].tolist()) for text, box in additions.texts]
        struck = struck_letters(letters, shapes.rules, frame.upright(additions.struck))
        across, aside = letters.pieces(seen, struck, is_box, shapes.walls)
    pieces = [piece for piece in across + drawn_boxes if not (fields and _is_under_a_field(piece, fields))] + fields
    lines = in_reading_order(pieces, Ruling(shapes.rules, shapes.walls), is_exact=not has_text_layer)
    return Page(lines + [line for line in aside if line.text], *frame.size, frame.turns, is_pictured)


def _field(text: str, box: Box) -> Line:
    """Its words are taken to start at its top left corner."""
    left, top, right, bottom = box
    width = max(0.5 * len(text), 1) * _FIELD_TYPE
    return line_in((left, top, min(right, left + width), min(bottom, top + 2 * _FIELD_TYPE)), text, _FIELD_TYPE)


def _is_under_a_field(piece: Line, fields: list[Line]) -> bool:
    """A form prints a box, and lays the field that is ticked over it."""
    return piece.text == UNTICKED and any(
        field.left < piece.right and piece.left < field.right and abs(field.bottom - piece.bottom) < piece.size / 2
        for field in fields
    )
