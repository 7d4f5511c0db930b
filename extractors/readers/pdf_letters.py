"""A PDF page's letters, and the pieces of lines that they make in the order in which they were drawn."""

import re
from collections import Counter
from ctypes import c_double
from itertools import repeat
from math import atan2, hypot, pi
from typing import Any

import numpy as np
import pypdfium2.raw as pdfium
from numpy.typing import NDArray

from extractors.readers.pdf_calls import each, filled
from extractors.readers.pdf_lines import BOX_BYTES, Boxes, Frame, Line, joined

BLANK = re.compile(r"___+|\.\.\.\.\.+|……+")  # to be filled in
_SPACES = [0xA0, 0x1680, *range(0x2000, 0x200B), 0x2028, 0x2029, 0x202F, 0x205F, 0x3000, 0xF020]
_UNPRINTED = [*range(0x7F, 0xA0), 0x200B, 0xFEFF]
_HYPHENS = [0x02, 0xFFFE, 0xAD, 0x2010, 0x2011]  # PDFium puts the first two for a hyphen at a line's end
_LIGATURES = dict(enumerate(["ff", "fi", "fl", "ffi", "ffl", "st", "st"], 0xFB00))
_NEEDS_MENDING = re.compile(r"[\ufb00-\ufb06\ud800-\udfff]")
_SAMPLES = 9  # letters, whose direction is the page's
_GAP = 0.7  # of a letter's height, between two pieces
_STEP = 0.12  # of a letter's height, up or down
_ASKEW = 0.2  # quarter turns
_LINE_END = (ord("\r"), ord("\n"))
_SPACE = ord(" ")
_LAST_PLAIN = 0xFFFF

# What each code is read as. Zero is nothing.
_READ_AS = np.arange(_LAST_PLAIN + 1, dtype=np.uint32)
_READ_AS[[*range(_SPACE), *_UNPRINTED, _LAST_PLAIN]] = 0
_READ_AS[[ord("\t"), *_SPACES]] = _SPACE
_READ_AS[_HYPHENS] = ord("-")

Mask = NDArray[np.bool_]


class Letters:
    """All that is printed, without the spaces. Each array has a row for each letter."""

    def __init__(self, page: Any) -> None:
        self._text_page = page.get_textpage()
        self.handle = self._text_page.raw
        drawn = self._drawn_codes()
        codes = np.where(drawn > _LAST_PLAIN, drawn, _READ_AS[np.minimum(drawn, _LAST_PLAIN)])
        self.indexes = np.flatnonzero(codes > _SPACE)  # PDFium's own
        self.codes = codes[self.indexes]
        self.unnamed = int((codes == 0).sum() - np.isin(drawn, _LINE_END).sum())  # by their font
        self._spaces_before = np.cumsum(codes == _SPACE)[self.indexes]
        self._line_ends_before = np.cumsum(drawn == ord("\n"))[self.indexes]
        self._matrix, self._x, self._y = pdfium.FS_MATRIX(), c_double(), c_double()
        samples = self.indexes[:: len(self.indexes) // _SAMPLES + 1].tolist()
        turns = Counter(round(self._type_of(index)[1]) % 4 for index in samples)
        self.frame = Frame(page.get_bbox(), max(turns, key=turns.__getitem__, default=page.get_rotation() // 90))
        letters = repeat(self.handle), self.indexes.tolist()
        corners = filled(pdfium.FPDFText_GetLooseCharBox, len(self.codes), np.float32, *letters, pointers=1)
        self.boxes = self.frame.upright(corners)

    def close(self) -> None:
        self._text_page.close()

    def text(self) -> str:
        return _decoded(self.codes)

    def baseline_and_size(self, at: int) -> tuple[float, float]:
        return self._placed(int(self.indexes[at]), float(self.boxes[at, 3] - self.boxes[at, 1]))[:2]

    def ink_box(self, at: int) -> Boxes:
        box: Boxes = self.frame.upright(self._text_page.get_charbox(int(self.indexes[at])))[0]
        return box

    def pieces(self, seen: Mask, struck: Mask, alone: Mask, walls: Boxes) -> tuple[list[Line], list[Line]]:
        """Those that run across the page, and those that do not. Struck letters take room, but give no text."""
        kept = np.flatnonzero(seen)
        if not len(kept):
            return [], []
        boxes, codes = self.boxes[kept], self.codes[kept]
        is_spaced = np.diff(self._spaces_before[kept], prepend=-1) > 0
        ends_line = np.diff(self._line_ends_before[kept], prepend=-1) > 0
        opens = _opens_piece(boxes, walls) | alone[kept]
        opens[1:] |= alone[kept][:-1]
        for blank in BLANK.finditer(_decoded(codes)):
            opens[[blank.start(), blank.end() % len(kept)]] = True
        is_spaced |= ends_line & ~opens
        starts = np.flatnonzero(opens)
        texts, word_boxes = _words(codes, boxes, opens, is_spaced, ~struck[kept])
        middles = (starts + np.append(starts[1:], len(kept))) // 2
        across: list[Line] = []
        aside: list[Line] = []
        was_aside = False
        for text, words, (left, _, right, _), index, height, spaced, is_new_line in zip(
            texts,
            word_boxes,
            _unions(boxes, starts).tolist(),
            self.indexes[kept[middles]].tolist(),
            (boxes[middles, 3] - boxes[middles, 1]).tolist(),
            is_spaced[starts].tolist(),
            ends_line[starts].tolist(),
            strict=True,
        ):
            baseline, size, is_aside = self._placed(index, height)
            piece = Line(text, left, right, baseline, size, words, spaced)
            if is_aside and was_aside and not is_new_line:
                aside[-1] = joined(aside[-1], piece, as_one_word=not spaced)
            else:
                (aside if is_aside else across).append(piece)
            was_aside = is_aside
        return across, aside

    def _drawn_codes(self) -> NDArray[np.uint32]:
        count = self._text_page.count_chars()
        text = self._text_page.get_text_range(errors="replace")
        if len(text) == count:
            return np.frombuffer(text.encode("utf-32-le"), np.uint32)
        codes = np.array(each(pdfium.FPDFText_GetUnicode, repeat(self.handle), range(count)), np.uint32)
        codes[codes > 0x10FFFF] = 0
        return codes

    def _type_of(self, index: int) -> tuple[float, float]:
        """A letter's size, and its direction in quarter turns."""
        matrix = self._matrix
        pdfium.FPDFText_GetMatrix(self.handle, index, matrix)
        size = pdfium.FPDFText_GetFontSize(self.handle, index)
        return abs(size) * hypot(matrix.c, matrix.d), atan2(matrix.b * size, matrix.a * size) * 2 / pi

    def _placed(self, index: int, height: float) -> tuple[float, float, bool]:
        size, direction = self._type_of(index)
        pdfium.FPDFText_GetCharOrigin(self.handle, index, self._x, self._y)
        is_aside = _ASKEW < (direction - self.frame.turns) % 4 < 4 - _ASKEW
        # A bitmap font has no true size, so its letters' height stands in.
        return self.frame.point(self._x.value, self._y.value)[1], size if size > 3 else max(height, 1), is_aside


def _opens_piece(boxes: Boxes, walls: Boxes) -> Mask:
    """After a gap, a change of type or baseline, or a table's wall."""
    left, top, right, bottom = boxes.T
    height = np.maximum(bottom[1:] - top[1:], bottom[:-1] - top[:-1])
    gap = np.maximum(left[1:] - right[:-1], left[:-1] - right[1:])  # either way, for scripts that run leftwards
    step = np.maximum(abs(bottom[1:] - bottom[:-1]), abs(top[1:] - top[:-1]) / 2)
    opens = (gap > _GAP * height) | (step > _STEP * height)
    if len(walls):
        at = np.flatnonzero(~opens & (gap > 0.1 * height))
        x, y = (walls[:, :1] + walls[:, 2:3]) / 2, (top[at] + bottom[at]) / 2
        opens[at] = ((right[at] - 1 < x) & (x < left[at + 1] + 1) & (walls[:, 1:2] < y) & (y < walls[:, 3:])).any(0)
    return np.append(True, opens)


def _words(codes: Any, boxes: Boxes, opens: Mask, is_spaced: Mask, stays: Mask) -> tuple[list[str], list[bytes]]:
    """Each piece's text, and the boxes of its words."""
    count = int(opens.sum())
    texts, word_boxes = [""] * count, [b""] * count
    if not stays.any():
        return texts, word_boxes
    starts = np.flatnonzero(np.diff(np.cumsum(opens | is_spaced)[stays], prepend=0))
    pieces, first_words = np.unique(np.cumsum(opens)[stays][starts] - 1, return_index=True)
    separators = np.full(len(starts), _SPACE)
    separators[first_words] = ord("\n")
    text = _decoded(np.insert(codes[stays], starts, separators))
    if _NEEDS_MENDING.search(text):
        text = text.translate(_LIGATURES).encode("utf-16", "surrogatepass").decode("utf-16", "replace")
    packed = _unions(boxes[stays], starts).tobytes()
    offsets = [*(first_words * BOX_BYTES).tolist(), len(packed)]
    for at, (piece, words) in enumerate(zip(pieces.tolist(), text[1:].split("\n"), strict=True)):
        texts[piece] = words
        word_boxes[piece] = packed[offsets[at] : offsets[at + 1]]
    return texts, word_boxes


def _unions(boxes: Boxes, starts: Any) -> Boxes:
    return np.hstack([np.minimum.reduceat(boxes[:, :2], starts), np.maximum.reduceat(boxes[:, 2:], starts)])


def _decoded(codes: Any) -> str:
    return str(codes.tobytes(), "utf-32-le", "surrogatepass")
