"""Tick boxes that are letters of a symbol font, or drawings. All are given as one of two signs."""

import re
from ctypes import create_string_buffer
from functools import lru_cache

import numpy as np
import pypdfium2.raw as pdfium

from extractors.readers.pdf.calls import each
from extractors.readers.pdf.letters import Letters, Mask
from extractors.readers.pdf.lines import TICKED, UNTICKED, Boxes, Line, centres_within, line_in
from extractors.readers.pdf.shapes import LARGEST_TICK_BOX, PageShapes

_TICK = "✓"
_TICKS = [ord(sign) for sign in "xX×✓✔✕✖✗✘√●•■"]


def _signs(ticked: str, unticked: str, ticks: str = "") -> dict[str, str]:
    return dict.fromkeys(ticked, TICKED) | dict.fromkeys(unticked, UNTICKED) | dict.fromkeys(ticks, _TICK)


_IN_ANY_FONT = _signs("☒☑⊠⌧🗹🗷\uf0fe\uf0fd", "☐□◻❏❐❑❒⬜\uf0a8")
_BY_FONT = {
    "wingdings2": _signs("QRST", "£*", "OP"),
    "wingdings": _signs("þýx", "¨opqr", "ûü"),
    "dingbats": _signs("", "opqr", "345678"),
}
_SYMBOLS = 0xF000  # where a symbol font's letters are often put
_IN_SOME_FONT = "".join(sign + chr(_SYMBOLS + ord(sign)) for signs in _BY_FONT.values() for sign in signs)
_CANDIDATE = re.compile(f"[{''.join(_IN_ANY_FONT)}]")
_FIRST_SIGN = ord(min(_IN_ANY_FONT))
_SYMBOL_FONT = re.compile("|".join(_BY_FONT))
_SIDE = (6.5, LARGEST_TICK_BOX)  # points, of a drawn box


def read_tick_boxes(letters: Letters, shapes: PageShapes, seen: Mask) -> tuple[Mask, list[Line]]:
    """Which letters are boxes, and the boxes that are drawn. It rewrites those letters, and hides ticks in them."""
    _rewrite_symbols(letters, shapes)
    is_box = seen & ((letters.codes == ord(TICKED)) | (letters.codes == ord(UNTICKED)))
    squares = _drawn_boxes(letters, shapes, seen)
    if not (squares or is_box.any()):
        return is_box, []
    is_tick = np.isin(letters.codes, _TICKS) & seen
    marks = np.vstack([np.reshape(shapes.strokes, (-1, 4)), _inked_areas(shapes)])

    def is_ticked(box: Boxes) -> bool:
        ticks = is_tick & centres_within(letters.boxes, box.tolist())
        seen[ticks] = False
        widths = (marks[:, 2] - marks[:, 0])[centres_within(marks, box.tolist())]
        return bool(ticks.any() or (widths < 2 * (box[2] - box[0])).any())

    for at in np.flatnonzero(is_box):
        if is_ticked(letters.boxes[at]):
            letters.codes[at] = ord(TICKED)
    return is_box, [line_in(box.tolist(), TICKED if is_ticked(box) else UNTICKED, box[3] - box[1]) for box in squares]


def _rewrite_symbols(letters: Letters, shapes: PageShapes) -> None:
    text = letters.text()
    for sign in _CANDIDATE.finditer(text) if letters.codes.max(initial=0) >= _FIRST_SIGN else ():
        letters.codes[sign.start()] = ord(_IN_ANY_FONT[sign[0]])
    fonts = each(pdfium.FPDFTextObj_GetFont, shapes.texts.handles)
    name = create_string_buffer(128)
    for font in dict(zip(map(bytes, fonts), fonts, strict=True)).values():
        pdfium.FPDFFont_GetBaseFontName(font, name, len(name))
        if _font_signs(name.value):
            break
    else:
        return
    for sign in re.finditer(f"[{_IN_SOME_FONT}]", text):
        pdfium.FPDFText_GetFontInfo(letters.handle, int(letters.indexes[sign.start()]), name, len(name), None)
        if meant := _font_signs(name.value).get(chr(ord(sign[0]) % _SYMBOLS)):
            letters.codes[sign.start()] = ord(meant)


@lru_cache
def _font_signs(name: bytes) -> dict[str, str]:
    font = _SYMBOL_FONT.search(re.sub(r"\W|#20", "", name.decode("latin-1").lower()))
    return _BY_FONT[font[0]] if font else {}


def _drawn_boxes(letters: Letters, shapes: PageShapes, seen: Mask) -> list[Boxes]:
    """Small squares and circles that stand beside words, with nothing but a tick in them."""
    boxes = []
    for left, top, right, bottom in dict.fromkeys(map(tuple, shapes.outlines)):
        side = right - left
        if _SIDE[0] < side < _SIDE[1] and abs(bottom - top - side) < side / 6:
            inside = seen & centres_within(letters.boxes, (left, top, right, bottom))
            beside = seen & centres_within(letters.boxes, (left - 2 * side, top, right + 3 * side, bottom))
            if (beside & ~inside).any() and np.isin(letters.codes[inside], _TICKS).all():
                boxes.append(np.array([left, top, right, bottom]))
    return boxes


def _inked_areas(shapes: PageShapes) -> Boxes:
    if not shapes.areas:
        return np.empty((0, 4))
    is_dark = shapes.paths.colours()[shapes.areas, :3].min(1) < 128
    inked: Boxes = shapes.paths.boxes[shapes.areas][is_dark]
    return inked
