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
_ROOM_FOR_A_WALL = 0.1  # of a letter's height, between two letters
_LEAST_TRUE_SIZE = 3  # points
_SPACE = ord(" ")
_LAST_PLAIN = 0xFFFF
_LAST_CODE = 0x10FFFF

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
        # Letters whose font does not say what they are. Each line's end is two unprinted codes.
        self.unnamed = int(np.count_nonzero(codes == 0) - 2 * np.count_nonzero(drawn == ord("\n")))
        self._spaces_before = np.cumsum(codes == _SPACE)[self.indexes]
        self._line_ends_before = np.cumsum(drawn == ord("\n"))[self.indexes]
        # PDFium writes its answers into these, which are made once for speed.
        self._matrix = pdfium.FS_MATRIX()
        self._x = c_double()
        self._y = c_double()
        self._to_matrix = byref(self._matrix)
        self._to_x = byref(self._x)
        self._to_y = byref(self._y)
        self.frame = frame or PageFrame(page.get_bbox(), self._usual_turns(page.get_rotation() // 90))
        self.boxes = self._rough_boxes()

    def measure_each(self) -> None:
        """Gives each letter its exact box.

        Until then the lower-case letters inside a word share one, which halves the time that a page takes.
        """
        self.boxes = self._measured(self.indexes)

    def close(self) -> None:
        self._text_page.close()

    def text(self) -> str:
        return _decoded(self.codes)

    def baseline_and_size(self, at: int) -> tuple[float, float]:
        height = float(self.boxes[at, 3] - self.boxes[at, 1])
        baseline, size, _ = self._placed(int(self.indexes[at]), height)
        return baseline, size

    def ink_box(self, at: int) -> Boxes:
        """The tight box around what one letter prints."""
        box: Boxes = self.frame.upright(self._text_page.get_charbox(int(self.indexes[at])))[0]
        return box

    def pieces(self, seen: Mask, struck: Mask, alone: Mask, walls: Boxes) -> tuple[list[Line], list[Line]]:
        """The pieces of lines that the `seen` letters make: those that run across the page, and those at an angle.

        A `struck` letter takes room, but gives no text. A letter that is `alone` is a piece by itself.
        """
        kept = np.flatnonzero(seen)
        if not len(kept):
            return [], []
        boxes = _chosen_boxes(self.boxes, seen)
        codes = self.codes[kept]
        is_spaced = _increases(self._spaces_before[kept])
        ends_line = _increases(self._line_ends_before[kept])
        opens = _opens_piece(codes, boxes, walls)
        is_lower = _is_lower_case(codes)
        opens[1:] &= ~(is_lower[1:] & is_lower[:-1]) | is_spaced[1:] | ends_line[1:]  # their boxes may be rough
        _set_apart(opens, codes, alone[kept])
        is_spaced |= ends_line & ~opens
        is_spaced &= ~opens | _increases(self._spaces_before)[kept]  # a space before hidden letters does not count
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
        """The direction in which most of a sample of the letters run, in quarter turns."""
        samples = self.indexes[:: len(self.indexes) // _SAMPLES + 1].tolist()
        directions = [self._size_and_direction(index)[1] for index in samples]
        turns = [round(direction) % 4 for direction in directions]
        return mode(turns) if turns else default

    def _measured(self, indexes: Any) -> Boxes:
        """The exact boxes of the letters that have these indexes in PDFium."""
        get_box = pdfium.FPDFText_GetLooseCharBox
        corners = filled(get_box, len(indexes), np.float32, repeat(self.handle), indexes.tolist(), pointers=1)
        return self.frame.upright(corners)

    def _rough_boxes(self) -> Boxes:
        """A box for each letter. Of a run of lower-case letters only the ends are measured, and the rest span both."""
        is_lower = _is_lower_case(self.codes)
        follows = is_lower[1:] & is_lower[:-1] & (self.indexes[1:] == self.indexes[:-1] + 1)
        is_measured = np.ones(len(is_lower), bool)
        is_measured[1:-1] = ~(follows[1:] & follows[:-1])
        measured = self._measured(self.indexes[is_measured])
        last_measured = np.cumsum(is_measured) - 1
        before = measured.T.take(last_measured, 1)
        after = measured.T.take(last_measured + ~is_measured, 1)
        return np.vstack([np.minimum(before[:2], after[:2]), np.maximum(before[2:], after[2:])]).T

    def _drawn_codes(self) -> NDArray[np.uint32]:
        """The Unicode number of every character, by its index in PDFium."""
        count = self._text_page.count_chars()
        text = self._text_page.get_text_range(errors="replace")
        if len(text) == count:
            return np.frombuffer(text.encode("utf-32-le"), np.uint32)
        codes = np.array(each(pdfium.FPDFText_GetUnicode, repeat(self.handle), range(count)), np.uint32)
        codes[codes > _LAST_CODE] = 0
        return codes

    def _size_and_direction(self, index: int) -> tuple[float, float]:
        """A letter's size, and its direction in quarter turns."""
        matrix = self._matrix
        _get_matrix(self.handle, index, self._to_matrix)
        size = _get_size(self.handle, index)
        return abs(size) * hypot(matrix.c, matrix.d), atan2(matrix.b * size, matrix.a * size) * 2 / pi

    def _placed(self, index: int, height: float) -> tuple[float, float, bool]:
        """A letter's baseline and size, and whether it runs at an angle to the page's text."""
        size, direction = self._size_and_direction(index)
        _get_origin(self.handle, index, self._to_x, self._to_y)
        _, baseline = self.frame.point(self._x.value, self._y.value)
        is_aside = _ASKEW < (direction - self.frame.turns) % 4 < 4 - _ASKEW
        # A bitmap font has no true size, so its letters' height stands in.
        true_size = size if size > _LEAST_TRUE_SIZE else max(height, 1)
        return baseline, true_size, is_aside


def _is_lower_case(codes: Any) -> Mask:
    is_lower: Mask = (codes >= ord("a")) & (codes <= ord("z"))
    return is_lower


def _opens_piece(codes: Any, boxes: Boxes, walls: Boxes) -> Mask:
    """For each letter, whether it starts a piece: after a gap, a change of type or baseline, or a table's wall."""
    left, top, right, bottom = boxes.T
    height = np.maximum(bottom[1:] - top[1:], bottom[:-1] - top[:-1])
    gap = np.maximum(left[1:] - right[:-1], left[:-1] - right[1:])  # either way, for scripts that run leftwards
    step = np.maximum(abs(bottom[1:] - bottom[:-1]), abs(top[1:] - top[:-1]) / 2)
    in_sentence = _is_lower_case(codes[1:]) & (codes[:-1] > ord("9"))
    widest = np.maximum(np.where(in_sentence, _STRETCHED, _GAP) * height, _TYPED_SPACE * (right[1:] - left[1:]))
    opens = (gap > widest) | (step > _STEP * height)
    if len(walls):
        at = np.flatnonzero(~opens & (gap > _ROOM_FOR_A_WALL * height))
        wall_left, wall_top, wall_right, wall_bottom = walls.T[:, :, None]
        x = (wall_left + wall_right) / 2
        y = (top[at] + bottom[at]) / 2
        is_in_gap = (right[at] - 1 < x) & (x < left[at + 1] + 1)
        opens[at] = (is_in_gap & (wall_top < y) & (y < wall_bottom)).any(0)
    return np.append(True, opens)


def _set_apart(opens: Mask, codes: Any, alone: Mask) -> None:
    """Changes `opens`, so that each letter that is `alone`, and each blank to be filled in, is a piece of its own."""
    opens |= alone
    opens[1:] |= alone[:-1]
    text = _decoded(codes)
    if "___" in text or "....." in text or "……" in text:  # faster than the regex
        for blank in BLANK.finditer(text):
            opens[[blank.start(), blank.end() % len(codes)]] = True


def _words(codes: Any, boxes: Boxes, opens: Mask, is_spaced: Mask, stays: Mask) -> tuple[list[str], list[bytes]]:
    """Each piece's text, and the boxes of its words."""
    count = int(opens.sum())
    texts = [""] * count
    word_boxes = [b""] * count
    if not stays.any():
        return texts, word_boxes
    starts = np.flatnonzero(_increases(np.cumsum(opens | is_spaced)[stays]))
    piece_of_word = np.cumsum(opens)[stays][starts] - 1
    first_words = np.flatnonzero(_increases(piece_of_word))
    separators = np.full(len(starts), _SPACE)
    separators[first_words] = ord("\n")
    text = _decoded(np.insert(codes[stays], starts, separators))
    if _NEEDS_MENDING.search(text):
        text = text.translate(_LIGATURES).encode("utf-16", "surrogatepass").decode("utf-16", "replace")
    packed = _unions(_chosen_boxes(boxes, stays), starts).tobytes()
    offsets = [*(first_words * BOX_BYTES).tolist(), len(packed)]
    for at, (piece, words) in enumerate(zip(piece_of_word[first_words].tolist(), text[1:].split("\n"), strict=True)):
        texts[piece] = words
        word_boxes[piece] = packed[offsets[at] : offsets[at + 1]]
    return texts, word_boxes


def _chosen_boxes(boxes: Boxes, chosen: Mask) -> Boxes:
    return boxes if chosen.all() else boxes[chosen]


def _increases(counts: Any) -> Mask:
    """For each count, whether it is higher than the one before it. The first always is."""
    rises = np.ones(len(counts), bool)
    rises[1:] = counts[1:] > counts[:-1]
    return rises


def _unions(boxes: Boxes, starts: Any) -> Boxes:
    """The box around each run of boxes, given where the runs start."""
    return np.hstack([np.minimum.reduceat(boxes[:, :2], starts), np.maximum.reduceat(boxes[:, 2:], starts)])


def _decoded(codes: Any) -> str:
    return str(codes.tobytes(), "utf-32-le", "surrogatepass")
