"""One page of a PDF, as a person sees it."""

from contextlib import closing
from typing import Any

import pypdfium2.raw as pdfium

from extractors.readers.pdf import scans
from extractors.readers.pdf.forms import Additions, additions_to
from extractors.readers.pdf.letters import Letters, Mask
from extractors.readers.pdf.lines import Box, Line, PdfPage, line_in
from extractors.readers.pdf.order import in_reading_order
from extractors.readers.pdf.rows import DrawnLines
from extractors.readers.pdf.shapes import PageShapes
from extractors.readers.pdf.ticks import read_tick_boxes
from extractors.readers.pdf.unseen import Hidden, hidden_letters, left_out, out_of_sight, struck_letters
from extractors.readers.signs import TICKED, UNTICKED

_FIELD_TYPE_SIZE = 11  # points
_LETTER_WIDTH = 0.5  # times the size of the type


def read_page(document: Any, index: int) -> tuple[PdfPage, list[str]]:
    """A page's lines, and the names of the files pinned to it. `init_forms` must have been called on the document."""
    with closing(document[index]) as page:
        additions = additions_to(page)
        if not additions.are_drawn:
            return _seen(page, additions), additions.files
        pdfium.FPDFPage_Flatten(page, pdfium.FLAT_NORMALDISPLAY)
    with closing(document[index]) as flattened:
        return _seen(flattened, additions), additions.files


def _seen(page: Any, additions: Additions) -> PdfPage:
    """The page's visible text and its filled fields, in reading order."""
    with closing(Letters(page)) as letters:
        frame = letters.frame
        shapes = PageShapes(page, frame, additions.lines)
        hidden = hidden_letters(page, letters, shapes)
        is_pictured = scans.is_pictured(page, letters, shapes, has_text_layer=hidden.has_text_layer)
        across, aside = _visible_pieces(page, letters, hidden, shapes, additions)
    fields = [_field(text, frame.upright(box)[0].tolist()) for text, box in additions.texts]
    if fields:
        across = [piece for piece in across if not _is_under_a_field(piece, fields)] + fields
    lines = in_reading_order(across, DrawnLines(shapes.rules, shapes.walls), is_exact=not hidden.has_text_layer)
    return PdfPage(lines + [line for line in aside if line.text], *frame.size, frame.turns, is_pictured)


def _visible_pieces(
    page: Any, letters: Letters, hidden: Hidden, shapes: PageShapes, additions: Additions
) -> tuple[list[Line], list[Line]]:
    """The pieces of text that are not hidden: those that run across the page, and those at an angle."""
    if not hidden.objects or hidden.of_objects is None:
        return _pieces(letters, ~hidden.letters, shapes, additions)
    # PDFium drops a letter that lies on an equal one, so a correction is read again without the text that it covers.
    across, aside = _pieces(letters, hidden.of_objects & ~hidden.letters, shapes, additions)
    with left_out(hidden.objects), closing(Letters(page, letters.frame)) as others:
        more_across, more_aside = _pieces(others, ~out_of_sight(others), shapes, additions)
    without_boxes = [piece for piece in across if piece.text not in (TICKED, UNTICKED)]
    return more_across + without_boxes, aside + more_aside


def _pieces(letters: Letters, seen: Mask, shapes: PageShapes, additions: Additions) -> tuple[list[Line], list[Line]]:
    """The pieces that the `seen` letters and the drawn tick boxes make: across the page, and at an angle."""
    is_box, drawn_boxes = read_tick_boxes(letters, shapes, seen)
    struck = struck_letters(letters, shapes, [letters.frame.upright(box)[0] for box in additions.struck])
    across, aside = letters.pieces(seen, struck, is_box, shapes.walls)
    return across + drawn_boxes, aside


def _field(text: str, box: Box) -> Line:
    """A form field's text as a line, which is taken to start at the field's top left corner."""
    left, top, right, bottom = box
    width = max(_LETTER_WIDTH * len(text), 1) * _FIELD_TYPE_SIZE
    text_box = (left, top, min(right, left + width), min(bottom, top + 2 * _FIELD_TYPE_SIZE))
    return line_in(text_box, text, _FIELD_TYPE_SIZE)


def _is_under_a_field(piece: Line, fields: list[Line]) -> bool:
    """Whether a piece is an empty box that the form prints, with a field laid over it to hold the tick."""
    return piece.text == UNTICKED and any(
        field.left < piece.right and piece.left < field.right and abs(field.bottom - piece.bottom) < piece.size / 2
        for field in fields
    )
