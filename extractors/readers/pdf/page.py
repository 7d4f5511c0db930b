"""One page of a PDF, as a person sees it."""

from contextlib import closing
from typing import Any

import pypdfium2.raw as pdfium

from extractors.readers.pdf import scans
from extractors.readers.pdf.forms import Additions, additions_to
from extractors.readers.pdf.letters import Letters, Mask
from extractors.readers.pdf.lines import TICKED, UNTICKED, Box, Line, PdfPage, line_in
from extractors.readers.pdf.order import in_reading_order
from extractors.readers.pdf.rows import DrawnLines
from extractors.readers.pdf.shapes import PageShapes
from extractors.readers.pdf.ticks import read_tick_boxes
from extractors.readers.pdf.unseen import hidden_letters, left_out, out_of_sight, struck_letters

_FIELD_TYPE = 11  # points


def read_page(document: Any, index: int) -> tuple[PdfPage, list[str]]:
    """And the names of the files that are pinned to it. The document's forms must have been started."""
    with closing(document[index]) as page:
        additions = additions_to(page)
        if not additions.are_drawn:
            return _seen(page, additions), additions.files
        pdfium.FPDFPage_Flatten(page, pdfium.FLAT_NORMALDISPLAY)
    with closing(document[index]) as flattened:
        return _seen(flattened, additions), additions.files


def _seen(page: Any, additions: Additions) -> PdfPage:
    with closing(Letters(page)) as letters:
        frame = letters.frame
        shapes = PageShapes(page, frame, additions.lines)
        hidden = hidden_letters(page, letters, shapes)
        is_pictured = scans.is_pictured(page, letters, shapes, has_text_layer=hidden.has_text_layer)
        if hidden.objects and hidden.of_objects is not None:
            # PDFium drops a letter that lies on its like, so a correction is read without what it covers.
            across, aside = _pieces(letters, hidden.of_objects & ~hidden.letters, shapes, additions)
            with left_out(hidden.objects), closing(Letters(page, frame)) as others:
                more_across, more_aside = _pieces(others, ~out_of_sight(others), shapes, additions)
            across = more_across + [piece for piece in across if piece.text not in (TICKED, UNTICKED)]
            aside += more_aside
        else:
            across, aside = _pieces(letters, ~hidden.letters, shapes, additions)
    fields = [_field(text, frame.upright(box)[0].tolist()) for text, box in additions.texts]
    if fields:
        across = [piece for piece in across if not _is_under_a_field(piece, fields)] + fields
    lines = in_reading_order(across, DrawnLines(shapes.rules, shapes.walls), is_exact=not hidden.has_text_layer)
    return PdfPage(lines + [line for line in aside if line.text], *frame.size, frame.turns, is_pictured)


def _pieces(letters: Letters, seen: Mask, shapes: PageShapes, additions: Additions) -> tuple[list[Line], list[Line]]:
    is_box, drawn_boxes = read_tick_boxes(letters, shapes, seen)
    struck = struck_letters(letters, shapes, [letters.frame.upright(box)[0] for box in additions.struck])
    across, aside = letters.pieces(seen, struck, is_box, shapes.walls)
    return across + drawn_boxes, aside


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
