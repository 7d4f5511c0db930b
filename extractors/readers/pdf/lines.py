"""Lines of text with their places: in points, from the top left corner of the page as it is read."""

from array import array
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

Box = tuple[float, float, float, float]  # left, top, right and bottom
Boxes = NDArray[Any]  # a row for each box
BOX_BYTES = 16
_BASELINE_DROP = 0.3  # from the middle of a line to its baseline, times the size of the type


class Line(NamedTuple):
    """A run of text on one baseline: a piece of a line, a whole line, or a row of a table."""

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
        """The width and height of the upright page."""
        left, bottom, right, top = self.crop
        width = right - left
        height = top - bottom
        return (height, width) if self.turns % 2 else (width, height)

    def point(self, x: Any, y: Any) -> tuple[Any, Any]:
        """Where a point in PDF's coordinates lies on the upright page. It also takes arrays of points."""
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
        """Boxes on the upright page, from any two opposite corners of each in PDF's coordinates."""
        corners = np.asarray(corners, np.float32).reshape(-1, 4)
        x1, y1 = self.point(corners[:, 0], corners[:, 1])
        x2, y2 = self.point(corners[:, 2], corners[:, 3])
        return np.array([np.minimum(x1, x2), np.minimum(y1, y2), np.maximum(x1, x2), np.maximum(y1, y2)]).T


def line_in(box: Sequence[float], text: str, size: float) -> Line:
    """A line of which only the whole box is known. Each word gets a share of the width by its number of letters."""
    left, top, right, bottom = box
    letter_width = (right - left) / len(text)
    boxes = array("f")
    start = left
    for word in text.split(" "):
        boxes.extend([start, top, start + letter_width * len(word), bottom])
        start += letter_width * (len(word) + 1)
    baseline = (top + bottom) / 2 + _BASELINE_DROP * size
    return Line(text, left, right, baseline, size, boxes.tobytes())


def joined(first: Line, second: Line, *, as_one_word: bool = False) -> Line:
    """Two lines as one.

    The longer gives the size and baseline, since the other may be a bullet or a footnote's mark.
    """
    longer = first if len(first.text) >= len(second.text) else second
    if as_one_word and first.text and second.text:
        text = first.text + second.text
        half = BOX_BYTES // 2  # the first's left and top, and the second's right and bottom
        boxes = first.boxes[:-half] + second.boxes[half:]
    else:
        text = f"{first.text} {second.text}".strip()
        boxes = first.boxes + second.boxes
    left = min(first.left, second.left)
    right = max(first.right, second.right)
    return Line(text, left, right, longer.bottom, longer.size, boxes, first.is_spaced)


def centres_within(boxes: Boxes, area: Sequence[float]) -> NDArray[np.bool_]:
    """For each box, whether its centre lies in the area."""
    left, top, right, bottom = area
    x = (boxes[:, 0] + boxes[:, 2]) / 2
    y = (boxes[:, 1] + boxes[:, 3]) / 2
    inside: NDArray[np.bool_] = (left <= x) & (x <= right) & (top <= y) & (y <= bottom)
    return inside
