"""Lines of text with their places: in points, from the top left corner of the page as it is read."""

from array import array
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

Box = tuple[float, float, float, float]  # left, top, right and bottom
Boxes = NDArray[Any]  # a row for each box
BOX_BYTES = 16
TICKED, UNTICKED = "☒", "☐"


class Line(NamedTuple):
    text: str  # with single spaces between its words
    left: float
    right: float
    bottom: float  # the baseline
    size: float
    boxes: bytes = b""  # a `Box` of float32 for each word
    is_spaced: bool = True  # from what is before it, even if they touch
    cells: tuple[str, ...] = ()  # of a table's row
    opens_table: bool = False
    stands_alone: bool = False  # as a paragraph
    is_bulleted: bool = False
    struck_above: float = 0  # the height of lines that are struck whole


class PdfPage(NamedTuple):
    lines: list[Line]
    width: float = 0
    height: float = 0
    turns: int = 0  # quarters, clockwise, that bring it upright
    is_pictured: bool = False  # it may show words that its lines lack


class PageFrame(NamedTuple):
    """A page's visible part in PDF's own coordinates, whose y rises, and how it is turned to be read."""

    crop: Box
    turns: int

    @property
    def size(self) -> tuple[float, float]:
        width, height = self.crop[2] - self.crop[0], self.crop[3] - self.crop[1]
        return (height, width) if self.turns % 2 else (width, height)

    def point(self, x: Any, y: Any) -> tuple[Any, Any]:
        left, bottom, right, top = self.crop
        match self.turns:
            case 0:
                return x - left, top - y
            case 1:
                return y - bottom, x - left
            case 2:
                return right - x, y - bottom
        return top - y, right - x

    def upright(self, corners: Any) -> Boxes:
        """From any two opposite corners of each box."""
        corners = np.asarray(corners, np.float32).reshape(-1, 4)
        x1, y1 = self.point(corners[:, 0], corners[:, 1])
        x2, y2 = self.point(corners[:, 2], corners[:, 3])
        return np.array([np.minimum(x1, x2), np.minimum(y1, y2), np.maximum(x1, x2), np.maximum(y1, y2)]).T


def line_in(box: Sequence[float], text: str, size: float) -> Line:
    """A line of which only the whole box is known. Its words share the width by their letters."""
    left, top, right, bottom = box
    letter = (right - left) / len(text)
    boxes, start = array("f"), left
    for word in text.split(" "):
        boxes.extend([start, top, start + letter * len(word), bottom])
        start += letter * (len(word) + 1)
    return Line(text, left, right, (top + bottom) / 2 + 0.3 * size, size, boxes.tobytes())


def joined(first: Line, second: Line, *, as_one_word: bool = False) -> Line:
    """The longer of the two gives the type, since a bullet may start a line and a footnote's mark end it."""
    main = first if len(first.text) >= len(second.text) else second
    text, boxes = f"{first.text} {second.text}".strip(), first.boxes + second.boxes
    if as_one_word and first.text and second.text:
        text = first.text + second.text
        half = BOX_BYTES // 2  # the first's left and top, and the second's right and bottom
        boxes = first.boxes[:-half] + second.boxes[half:]
    left, right = min(first.left, second.left), max(first.right, second.right)
    return Line(text, left, right, main.bottom, main.size, boxes, first.is_spaced)


def centres_within(boxes: Boxes, area: Sequence[float]) -> NDArray[np.bool_]:
    x, y = (boxes[:, 0] + boxes[:, 2]) / 2, (boxes[:, 1] + boxes[:, 3]) / 2
    inside: NDArray[np.bool_] = (area[0] <= x) & (x <= area[2]) & (area[1] <= y) & (y <= area[3])
    return inside
