"""A PDF page's letters, and the pieces of lines that they make in the order in which they were drawn."""

import re
from ctypes import byref, c_double
from itertools import repeat
from math import atan2, hypot, pi
from statistics import mode
from typing import Any

import numpy as np
import pypdfium2.raw as pdfium
from numpy.typing import NDArray

from extractors.readers.pdf.calls import each, filled, unchecked
from extractors.readers.pdf.lines import BOX_BYTES, Boxes, Line, PageFrame, joined

BLANK = re.compile(r"_{3,}|\.{5,}|…{2,}")  # to be filled in
_SPACES = [0xA0, 0x1680, *range(0x2000, 0x200B), 0x2028, 0x2029, 0x202F, 0x205F, 0x3000, 0xF020]
_UNPRINTED = [*range(0x7F, 0xA0), 0x200B, 0xFEFF]
_HYPHENS = [0x02, 0xFFFE, 0xAD, 0x2010, 0x2011]  # PDFium puts the first two for a hyphen at a line's end
_LIGATURES = dict(enumerate(["ff", "fi", "fl", "ffi", "ffl", "st", "st"], 0xFB00))
_NEEDS_MENDING = re.compile(r"[\ufb00-\ufb06\ud800-\udfff]")
_SAMPLES = 5  # letters, whose direction is the page's
_GAP = 0.7  # of a letter's height, between two pieces
_STRETCHED = 1.6  # the same, in the middle of a sentence
_TYPED_SPACE = 1.1  # of a letter's width
_STEP = 0.12  # of a letter's height, up or down
_ASKEW = 0.2  # quarter turns
_SPACE = ord(" ")
_LAST_PLAIN = 0xFFFF

# What each code is read as. Zero is nothing.
_READ_AS = np.arange(_LAST_PLAIN + 1, dtype=np.uint32)
_READ_AS[[*range(_SPACE), *_UNPRINTED, _LAST_PLAIN]] = 0
_READ_AS[[ord("\t"), *_SPACES]] = _SPACE
_READ_AS[_HYPHENS] = ord("-")

_get_matrix = unchecked("FPDFText_GetMatrix")
_get_size = unchecked("FPDFText_GetFontSize")
_get_origin = unchecked("FPDFText_GetCharOrigin")

Mask = NDArray[np.bool_]


class Letters:
    """All that is printed, without the spaces. Each array has a row for each letter."""

    def __init__(self, page: Any, frame: PageFrame | None = None) -> None:
        self._text_page = page.get_textpage()
        self.handle = self._text_page.raw
        drawn = self._drawn_codes()
        codes = np.where(drawn > _LAST_PLAIN, drawn, _READ_AS[np.minimum(drawn, _LAST_PLAIN)])
        self.indexes = np.flatnonzero(codes > _SPACE)  # PDFium's own
        self.codes = codes[self.indexes]
        self.unnamed = int(np.count_nonzero(codes == 0) - 2 * np.count_nonzero(drawn == ord("\n")))  # by their font
        self._spaces_before = np.cumsum(codes == _SPACE)[self.indexes]
        self._line_ends_before = np.cumsum(drawn == ord("\n"))[self.indexes]
        self._matrix, self._x, self._y = pdfium.FS_MATRIX(), c_double(), c_double()
        self._to_matrix, self._to_x, self._to_y = map(byref, (self._matrix, self._x, self._y))
        self.frame = frame or PageFrame(page.get_bbox(), self._usual_turns(page.get_rotation() // 90))
        self.boxes = self._rough_boxes()

    def measure_each(self) -> None:
        """Until then the small letters inside a word share one box, which halves the time that a page takes."""
        self.boxes = self._measured(self.indexes)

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
        boxes, codes = _rows(self.boxes, seen), self.codes[kept]
        is_spaced = _rises(self._spaces_before[kept])
        ends_line = _rises(self._line_ends_before[kept])
        opens = _opens_piece(codes, boxes, walls)
        is_small = _is_small(codes)
        opens[1:] &= ~(is_small[1:] & is_small[:-1]) | is_spaced[1:] | ends_line[1:]  # their boxes may be rough
        opens |= alone[kept]
        opens[1:] |= alone[kept][:-1]
        text = _decoded(codes)
        for blank in BLANK.finditer(text) if "___" in text or "....." in text or "……" in text else ():
            opens[[blank.start(), blank.end() % len(kept)]] = True
        is_spaced |= ends_line & ~opens
        is_spaced &= ~opens | _rises(self._spaces_before)[kept]  # a space before hidden letters is not one after them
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

    def _usual_turns(self, default: int) -> int:
        samples = self.indexes[:: len(self.indexes) // _SAMPLES + 1].tolist()
        return mode([round(self._type_of(index)[1]) % 4 for index in samples] or [default])

    def _measured(self, indexes: Any) -> Boxes:
        letters = repeat(self.handle), indexes.tolist()
        return self.frame.upright(
            filled(pdfium.FPDFText_GetLooseCharBox, len(indexes), np.float32, *letters, pointers=1)
        )

    def _rough_boxes(self) -> Boxes:
        is_small = _is_small(self.codes)
        follows = is_small[1:] & is_small[:-1] & (self.indexes[1:] == self.indexes[:-1] + 1)
        is_measured = np.ones(len(is_small), bool)
        is_measured[1:-1] = ~(follows[1:] & follows[:-1])
        measured = self._measured(self.indexes[is_measured])
        before = np.cumsum(is_measured) - 1
        one, other = measured.T.take(before, 1), measured.T.take(before + ~is_measured, 1)
        return np.vstack([np.minimum(one[:2], other[:2]), np.maximum(one[2:], other[2:])]).T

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
        _get_matrix(self.handle, index, self._to_matrix)
        size = _get_size(self.handle, index)
        return abs(size) * hypot(matrix.c, matrix.d), atan2(matrix.b * size, matrix.a * size) * 2 / pi

    def _placed(self, index: int, height: float) -> tuple[float, float, bool]:
        size, direction = self._type_of(index)
        _get_origin(self.handle, index, self._to_x, self._to_y)
        is_aside = _ASKEW < (direction - self.frame.turns) % 4 < 4 - _ASKEW
        # A bitmap font has no true size, so its letters' height stands in.
        return self.frame.point(self._x.value, self._y.value)[1], size if size > 3 else max(height, 1), is_aside


def _is_small(codes: Any) -> Mask:
    is_small: Mask = (codes >= ord("a")) & (codes <= ord("z"))
    return is_small


def _opens_piece(codes: Any, boxes: Boxes, walls: Boxes) -> Mask:
    """After a gap, a change of type or baseline, or a table's wall."""
    left, top, right, bottom = boxes.T
    height = np.maximum(bottom[1:] - top[1:], bottom[:-1] - top[:-1])
    gap = np.maximum(left[1:] - right[:-1], left[:-1] - right[1:])  # either way, for scripts that run leftwards
    step = np.maximum(abs(bottom[1:] - bottom[:-1]), abs(top[1:] - top[:-1]) / 2)
    in_sentence = _is_small(codes[1:]) & (codes[:-1] > ord("9"))
    widest = np.maximum(np.where(in_sentence, _STRETCHED, _GAP) * height, _TYPED_SPACE * (right[1:] - left[1:]))
    opens = (gap > widest) | (step > _STEP * height)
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
    starts = np.flatnonzero(_rises(np.cumsum(opens | is_spaced)[stays]))
    owners = np.cumsum(opens)[stays][starts] - 1
    first_words = np.flatnonzero(_rises(owners))
    separators = np.full(len(starts), _SPACE)
    separators[first_words] = ord("\n")
    text = _decoded(np.insert(codes[stays], starts, separators))
    if _NEEDS_MENDING.search(text):
        text = text.translate(_LIGATURES).encode("utf-16", "surrogatepass").decode("utf-16", "replace")
    packed = _unions(_rows(boxes, stays), starts).tobytes()
    offsets = [*(first_words * BOX_BYTES).tolist(), len(packed)]
    for at, (piece, words) in enumerate(zip(owners[first_words].tolist(), text[1:].split("\n"), strict=True)):
        texts[piece] = words
        word_boxes[piece] = packed[offsets[at] : offsets[at + 1]]
    return texts, word_boxes


def _rows(boxes: Boxes, chosen: Mask) -> Boxes:
    return boxes if chosen.all() else boxes[chosen]


def _rises(counts: Any) -> Mask:
    rises = np.ones(len(counts), bool)
    rises[1:] = counts[1:] > counts[:-1]
    return rises


def _unions(boxes: Boxes, starts: Any) -> Boxes:
    return np.hstack([np.minimum.reduceat(boxes[:, :2], starts), np.maximum.reduceat(boxes[:, 2:], starts)])


def _decoded(codes: Any) -> str:
    return str(codes.tobytes(), "utf-32-le", "surrogatepass")
