"""What was typed into a PDF's form, or put onto its pages. It is no part of a page's own content."""

from collections.abc import Callable
from ctypes import c_ulong
from dataclasses import dataclass, field
from typing import Any

import pypdfium2
import pypdfium2.raw as pdfium

from extractors.readers.composing import one_line
from extractors.readers.pdf.lines import Box
from extractors.readers.signs import TICKED, UNTICKED

_DRAWN = (
    pdfium.FPDF_ANNOT_WIDGET,
    pdfium.FPDF_ANNOT_FREETEXT,
    pdfium.FPDF_ANNOT_SQUARE,
    pdfium.FPDF_ANNOT_INK,
)
_NOT_SHOWN = pdfium.FPDF_ANNOT_FLAG_HIDDEN | pdfium.FPDF_ANNOT_FLAG_NOVIEW
_TICK_BOXES = (pdfium.FPDF_FORMFIELD_CHECKBOX, pdfium.FPDF_FORMFIELD_RADIOBUTTON)
_COMB = 1 << 24  # a field's flag: a box for each letter
_NO_APPEARANCE = 2  # bytes, of an empty text
_UNLISTED = -1  # the kind of a field whose file has lost the list of its fields


@dataclass
class Additions:
    """A page's annotations. Boxes are in PDF's own coordinates."""

    texts: list[tuple[str, Box]] = field(default_factory=list)  # whose appearance would not say what they hold
    struck: list[Box] = field(default_factory=list)
    lines: list[Box] = field(default_factory=list)  # by their ends
    files: list[str] = field(default_factory=list)
    are_drawn: bool = False  # some belong in the page's content


def additions_to(page: Any) -> Additions:
    """What a page's annotations add. Those that are given as text are hidden, so that flattening does not draw them."""
    additions = Additions()
    for at in range(pdfium.FPDFPage_GetAnnotCount(page)):
        annotation = pdfium.FPDFPage_GetAnnot(page, at)
        kind = pdfium.FPDFAnnot_GetSubtype(annotation)
        if kind == pdfium.FPDF_ANNOT_FILEATTACHMENT:
            file = pdfium.FPDFAnnot_GetFileAttachment(annotation)
            name = pypdfium2.PdfAttachment(file, page.pdf).get_name() if file else None
            additions.files.append(name or "one without a name")
        if pdfium.FPDFAnnot_GetFlags(annotation) & _NOT_SHOWN:
            _hide(annotation)
        elif kind == pdfium.FPDF_ANNOT_STRIKEOUT:
            additions.struck += _marked_areas(annotation)
            _hide(annotation)
        elif kind == pdfium.FPDF_ANNOT_LINE:
            start = pdfium.FS_POINTF()
            end = pdfium.FS_POINTF()
            if pdfium.FPDFAnnot_GetLine(annotation, start, end):
                additions.lines.append((start.x, start.y, end.x, end.y))
            _hide(annotation)
        elif kind in _DRAWN and (text := _text_instead(annotation, page.pdf.formenv)) is not None:
            if text:
                additions.texts.append((text, _box_of(annotation)))
            _hide(annotation)
        elif kind in _DRAWN:
            additions.are_drawn = True
        pdfium.FPDFPage_CloseAnnot(annotation)
    return additions


def _text_instead(annotation: Any, form: Any) -> str | None:
    """The text to read in place of an annotation, or None if what it draws is to be read."""
    appears = pdfium.FPDFAnnot_GetAP(annotation, pdfium.FPDF_ANNOT_APPEARANCEMODE_NORMAL, None, 0) > _NO_APPEARANCE
    kind = pdfium.FPDFAnnot_GetSubtype(annotation)
    if kind == pdfium.FPDF_ANNOT_WIDGET:
        return _field_text(annotation, form, appears)
    if kind == pdfium.FPDF_ANNOT_FREETEXT and not appears:
        return _entry(annotation, b"Contents")
    return None


def _field_text(annotation: Any, form: Any, appears: bool) -> str | None:
    """What a form's field holds, or None if it `appears` on the page in a way that can be read."""
    kind = pdfium.FPDFAnnot_GetFormFieldType(form, annotation) if form else _UNLISTED
    if kind == pdfium.FPDF_FORMFIELD_PUSHBUTTON:
        return ""
    state = _entry(annotation, b"AS")
    if kind in _TICK_BOXES or (kind <= _UNLISTED and (state or _entry(annotation, b"FT") == "Btn")):
        state = state or _entry(annotation, b"V")
        if state:
            return UNTICKED if state == "Off" else TICKED
        return TICKED if form and pdfium.FPDFAnnot_IsChecked(form, annotation) else UNTICKED
    if kind <= _UNLISTED:
        return None if appears else _entry(annotation, b"V")
    is_comb = pdfium.FPDFAnnot_GetFormFieldFlags(form, annotation) & _COMB
    if appears and not is_comb and kind != pdfium.FPDF_FORMFIELD_LISTBOX:
        return None
    return _string(pdfium.FPDFAnnot_GetFormFieldValue, form, annotation)


def _hide(annotation: Any) -> None:
    pdfium.FPDFAnnot_SetFlags(annotation, pdfium.FPDF_ANNOT_FLAG_HIDDEN)


def _entry(annotation: Any, key: bytes) -> str:
    """The text under a key of the annotation's dictionary."""
    return _string(pdfium.FPDFAnnot_GetStringValue, annotation, key)


def _string(function: Callable[..., int], *arguments: Any) -> str:
    """The text that a PDFium function gives, on one line. The first call asks for its length."""
    length = function(*arguments, None, 0)
    letters = (pdfium.FPDF_WCHAR * (length // 2))()
    function(*arguments, letters, c_ulong(length))
    words = one_line(bytes(letters).decode("utf-16-le", "replace"))
    return one_line("".join(filter(str.isprintable, words)))


def _box_of(annotation: Any) -> Box:
    box = pdfium.FS_RECTF()
    pdfium.FPDFAnnot_GetRect(annotation, box)
    return box.left, box.bottom, box.right, box.top


def _marked_areas(annotation: Any) -> list[Box]:
    """The boxes of the text that an annotation marks."""
    areas = []
    quad = pdfium.FS_QUADPOINTSF()
    for at in range(pdfium.FPDFAnnot_CountAttachmentPoints(annotation)):
        pdfium.FPDFAnnot_GetAttachmentPoints(annotation, at, quad)
        across = (quad.x1, quad.x2, quad.x3, quad.x4)
        up = (quad.y1, quad.y2, quad.y3, quad.y4)
        areas.append((min(across), min(up), max(across), max(up)))
    return areas or [_box_of(annotation)]
