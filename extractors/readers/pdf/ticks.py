"""Tick boxes that are letters of a symbol font, or drawings. All are given as one of two signs."""

import re
from ctypes import Array, c_char, create_string_buffer
from functools import lru_cache

import numpy as np
import pypdfium2.raw as pdfium

from extractors.readers.pdf.calls import each
from extractors.readers.pdf.letters import Letters, Mask
from extractors.readers.pdf.lines import Boxes, Line, centres_within, line_in
from extractors.readers.pdf.shapes import LARGEST_TICK_BOX, PageShapes
from extractors.readers.signs import TICKED, UNTICKED

_TICK = "✓"
_TICKS = [ord(sign) for sign in "xX×✓✔✕✖✗✘√●•■"]


def _signs(ticked: str, unticked: str, ticks: str = "") -> dict[str, str]:
    """What each of these characters is read as."""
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
_SMALLEST_TICK_BOX = 6.5  # points
_OUT_OF_SQUARE = 6  # a box's sides differ by less than one part in so many
_DARK = 128  # of 255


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
        """Whether a tick is typed or drawn in the box. A typed one is taken out of `seen`."""
        ticks = is_tick & centres_within(letters.boxes, box.tolist())
        seen[ticks] = False
        widths = (marks[:, 2] - marks[:, 0])[centres_within(marks, box.tolist())]
        return bool(ticks.any() or (widths < 2 * (box[2] - box[0])).any())

    for at in np.flatnonzero(is_box):
        if is_ticked(letters.boxes[at]):
            letters.codes[at] = ord(TICKED)
    return is_box, [line_in(box.tolist(), TICKED if is_ticked(box) else UNTICKED, box[3] - box[1]) for box in squares]


def _rewrite_symbols(letters: Letters, shapes: PageShapes) -> None:
    """Changes the code of each letter that shows a box or a tick to our own sign for it."""
    text = letters.text()
    if letters.codes.max(initial=0) >= _FIRST_SIGN:
        for sign in _CANDIDATE.finditer(text):
            letters.codes[sign.start()] = ord(_IN_ANY_FONT[sign[0]])
    name = create_string_buffer(128)
    if not _has_symbol_font(shapes, name):
        return
    for sign in re.finditer(f"[{_IN_SOME_FONT}]", text):
        pdfium.FPDFText_GetFontInfo(letters.handle, int(letters.indexes[sign.start()]), name, len(name), None)
        if meant := _font_signs(name.value).get(chr(ord(sign[0]) % _SYMBOLS)):
            letters.codes[sign.start()] = ord(meant)


def _has_symbol_font(shapes: PageShapes, name: Array[c_char]) -> bool:
    """Whether any of the page's fonts has tick boxes. `name` is a buffer for PDFium to write to."""
    fonts = each(pdfium.FPDFTextObj_GetFont, shapes.texts.handles)
    by_address = dict(zip(map(bytes, fonts), fonts, strict=True))
    for font in by_address.values():
        pdfium.FPDFFont_GetBaseFontName(font, name, len(name))
        if _font_signs(name.value):
            return True
    return False


@lru_cache
def _font_signs(name: bytes) -> dict[str, str]:
    """The boxes and ticks that the font of this name shows for letters. Most fonts have none."""
    font = _SYMBOL_FONT.search(re.sub(r"\W|#20", "", name.decode("latin-1").lower()))
    return _BY_FONT[font[0]] if font else {}


def _drawn_boxes(letters: Letters, shapes: PageShapes, seen: Mask) -> list[Boxes]:
    """Small squares and circles that stand beside words, with nothing but a tick in them."""
    boxes = []
    for left, top, right, bottom in dict.fromkeys(map(tuple, shapes.outlines)):
        side = right - left
        if _SMALLEST_TICK_BOX < side < LARGEST_TICK_BOX and abs(bottom - top - side) < side / _OUT_OF_SQUARE:
            inside = seen & centres_within(letters.boxes, (left, top, right, bottom))
            beside = seen & centres_within(letters.boxes, (left - 2 * side, top, right + 3 * side, bottom))
            if (beside & ~inside).any() and np.isin(letters.codes[inside], _TICKS).all():
                boxes.append(np.array([left, top, right, bottom]))
    return boxes


def _inked_areas(shapes: PageShapes) -> Boxes:
    """The boxes of the areas that are filled with a dark colour."""
    if not shapes.areas:
        return np.empty((0, 4))
    is_dark = shapes.paths.colours()[shapes.areas, :3].min(1) < _DARK
    inked: Boxes = shapes.paths.boxes[shapes.areas][is_dark]
    return inked
