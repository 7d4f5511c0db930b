"""Pieces of text put into rows by their baselines, and joined where no gap or wall parts them."""

import re
from bisect import bisect_left
from functools import reduce
from itertools import pairwise
from operator import attrgetter

from extractors.readers.pdf.letters import BLANK
from extractors.readers.pdf.lines import BOX_BYTES, TICKED, UNTICKED, Boxes, Line, joined

Row = list[Line]  # from left to right

BULLETS = "•●○◦▪■‣⁃·\uf0a7\uf0b7\uf0d8\uf0fc"
_MARKER = re.compile(
    rf"[{BULLETS}{TICKED}{UNTICKED}*o]|\(?(?:[a-zA-Z]|[ivxIVX]{{2,5}}|\d{{1,3}})[.)]|\d{{1,2}}(?:\.\d{{1,2}})+\.?"
    r"|(?i:section|article) [\dIVX.]+"
)
_CLAUSE_NUMBER = re.compile(r"\d{1,2}|\(\w{1,4}\)")
_CURRENCY = re.compile(r"[$€£¥₹₩]")
_MARK = re.compile(r"[(\[]?(\d{1,3}(?:, ?\d{1,3})*|[a-np-z]|[ivx]{2,4})[)\]]?|st|nd|rd|th|TM|[o*†‡®™]+")
_RIGHT_TO_LEFT = re.compile(r"[\u0590-\u08ff]")
# These are all by the size of the type.
_SAME_ROW = 0.45
_TOUCHING = 0.14
GUTTER = 0.95
_STRETCHED = 2.1
_MARKER_REACH = 6
_RAISED = (0.17, 0.75)
_SMALLER = 0.86
_PROSE_LINE = 25  # characters
_NUMBERED_PAGE = 20  # lines, as on pleading paper


class DrawnLines:
    """The lines that are drawn on a page, each as its place and where it starts and ends."""

    def __init__(self, rules: Boxes | None = None, walls: Boxes | None = None) -> None:
        level = [] if rules is None else rules.tolist()
        upright = [] if walls is None else walls.tolist()
        self._rules = sorted(((top + bottom) / 2, left, right) for left, top, right, bottom in level)
        self._walls = sorted(((left + right) / 2, top, bottom) for left, top, right, bottom in upright)
        self._walls_at: dict[int, list[float]] = {}

    def walls_beside(self, line: Line) -> list[float]:
        y = int(line.bottom - line.size / 3)
        if y not in self._walls_at:
            self._walls_at[y] = [x for x, top, bottom in self._walls if top < y < bottom]
        return self._walls_at[y]

    def parts(self, first: Line, second: Line) -> bool:
        walls = self.walls_beside(first)
        at = bisect_left(walls, first.right - 1)
        return at < len(walls) and walls[at] < second.left + 1

    def rules_across(self, x: float, top: float, bottom: float) -> list[float]:
        near = self._rules[bisect_left(self._rules, (top,)) : bisect_left(self._rules, (bottom,))]
        return [y for y, left, right in near if left < x < right]


def rows_of(pieces: list[Line], ruling: DrawnLines, *, is_exact: bool) -> list[Row]:
    """The places that OCR gives are not exact, so they tell nothing of raised marks."""
    rows = by_baseline(_with_marks_lowered(pieces) if is_exact else pieces)
    rows = _without_line_numbers([_with_blanks_filled(row) if len(row) > 1 else row for row in rows])
    rows = [_joined_up(row, ruling) if len(row) > 1 else row for row in rows]
    return _without_struck_rows(rows)


def _without_struck_rows(rows: list[Row]) -> list[Row]:
    """The line after them notes the room that they took, so that a sentence can go on around them."""
    kept: list[Row] = []
    room = 0.0
    for at, row in enumerate(rows):
        if lines := [line for line in row if line.text]:
            kept.append([lines[0]._replace(struck_above=room), *lines[1:]] if room else lines)
            room = 0.0
        elif at and row[0].bottom - rows[at - 1][0].bottom < 2.5 * row[0].size:
            room += row[0].bottom - rows[at - 1][0].bottom
    return kept


def by_baseline(pieces: list[Line]) -> list[Row]:
    rows: list[Row] = []
    main = None
    for piece in sorted(pieces, key=attrgetter("bottom")):
        if main and piece.bottom - main.bottom < _SAME_ROW * min(max(piece.size, main.size), 1.5 * main.size):
            rows[-1].append(piece)
            main = piece if len(piece.text) > len(main.text) else main
        else:
            rows.append([piece])
            main = piece
    return [sorted(row, key=attrgetter("left")) if len(row) > 1 else row for row in rows]


def whole(row: Row) -> Line:
    return reduce(joined, row)


def runs_on(line: Line) -> bool:
    """Whether it starts as the middle of a sentence does."""
    return line.text[:1].isalpha() and not line.text[0].isupper()


def _with_marks_lowered(pieces: list[Line]) -> list[Line]:
    """A raised mark is written as a footnote's, so that it is no digit of the number before it."""
    lowered = list(pieces)
    by_height = sorted(pieces, key=attrgetter("bottom"))
    heights = [piece.bottom for piece in by_height]
    for at, piece in enumerate(pieces):
        if len(piece.text) < 12 and (mark := _MARK.fullmatch(piece.text)):
            below = by_height[
                bisect_left(heights, piece.bottom + 1) : bisect_left(heights, piece.bottom + 2 * piece.size)
            ]
            if host := next((line for line in below if _is_raised_beside(piece, line)), None):
                text = f"[^{mark[1].replace(' ', '')}]" if mark[1] else piece.text
                boxes = piece.boxes[: BOX_BYTES // 2] + piece.boxes[-BOX_BYTES // 2 :]
                lowered[at] = piece._replace(text=text, bottom=host.bottom, boxes=boxes)
    return lowered


def _is_raised_beside(mark: Line, host: Line) -> bool:
    if not (host.text and _RAISED[0] < (host.bottom - mark.bottom) / host.size < _RAISED[1]):
        return False
    is_smaller = mark.size < _SMALLER * host.size
    if is_smaller and -0.1 < (host.left - mark.right) / host.size < _TOUCHING and host.text[0].isdigit():
        return True
    # After a label or on a blank it is a value, typed a little too high.
    if host.text[-1] in ":_" or _CURRENCY.match(host.text[-1]) or (host.text[-1].isalpha() and mark.text.isalpha()):
        return False
    gap = (mark.left - host.right) / host.size
    if host.text[-1].isalpha():
        return is_smaller and -0.3 < gap < _TOUCHING
    return -0.3 < gap < (0.45 if is_smaller else _TOUCHING)


def _with_blanks_filled(row: Row) -> Row:
    """What is typed on a blank takes its place."""
    for blank in [piece for piece in row if BLANK.fullmatch(piece.text)]:
        typed = [
            piece
            for piece in row
            if not BLANK.fullmatch(piece.text)
            and min(piece.right, blank.right) - max(piece.left, blank.left)
            > min(piece.right - piece.left, blank.right - blank.left) / 2
        ]
        if typed:
            words = whole(_joined_up(typed, DrawnLines()))
            filled = blank._replace(text=words.text, boxes=words.boxes, is_spaced=True)
            row = [filled if piece is blank else piece for piece in row if piece not in typed]
    return row


def _without_line_numbers(rows: list[Row]) -> list[Row]:
    for side in (0, -1):
        numbers = [row[side] for row in rows if len(row[side].text) < 5 and row[side].text.isdecimal()]
        if len(numbers) < 2:
            continue
        outermost = min(numbers, key=attrgetter("left")) if side == 0 else max(numbers, key=attrgetter("right"))
        numbers = [number for number in numbers if abs(number.right - outermost.right) < 1.5 * number.size]
        margin = set(numbers)
        rest = [[piece for piece in row if piece not in margin] for row in rows]
        if len(numbers) > 1 and _number_lines(numbers, [row for row in rest if row]):
            rows = [row for row in rest if row]
    return rows


def _number_lines(numbers: list[Line], rows: list[Row]) -> bool:
    """Unlike the numbers of clauses or of a table's rows, they count lines, also in the middle of a sentence."""
    steps = {int(below.text) - int(above.text) for above, below in pairwise(numbers)}
    first, last = numbers[0], numbers[-1]
    beside = [row for row in rows if first.bottom - first.size < row[0].bottom < last.bottom + last.size]
    if len(steps) > 1 or steps.pop() not in (1, 2, 5, 10) or not beside:
        return False
    lines = [whole(row) for row in beside]
    if any(line.left < first.right and first.left < line.right for line in lines):
        return False
    in_cells = sum(
        any(b.left - a.right > 2 * a.size for a, b in pairwise(row[len(row[0].text) < 7 :])) for row in beside
    )
    counted = int(last.text) - int(first.text) + 1
    if in_cells > len(beside) / 2:
        return False
    distances = [below.bottom - above.bottom for above, below in pairwise(numbers)]
    if counted >= _NUMBERED_PAGE and max(distances) - min(distances) < 1:
        return True
    wrapped = sum(
        len(above.text) > _PROSE_LINE and above.text[-1] not in ".:;" and (runs_on(line) or "." in line.text)
        for above, line in pairwise(lines)
    )
    return len(lines) <= counted + 1 and wrapped >= max(len(lines) / 6, 1)


def _joined_up(row: Row, ruling: DrawnLines) -> Row:
    lines = row[:1]
    for previous, piece in pairwise(row):
        last = lines[-1]
        size = max(min(last.size, piece.size), 0.7 * max(last.size, piece.size))
        gap = (piece.left - last.right) / size
        if piece.text == previous.text and piece.left - previous.left < 0.1 * size:  # drawn twice, to look bold
            continue
        is_lead = len(last.text) < 16 and gap < _MARKER_REACH and _leads_to(last, piece, is_first=len(lines) == 1)
        if len(row) == 2 and _CLAUSE_NUMBER.fullmatch(last.text) and piece.text[:1].isalpha():
            is_lead |= len(piece.text) > _PROSE_LINE or gap < _MARKER_REACH
        if (gap > GUTTER and not is_lead and not _is_stretched(previous, piece, gap)) or ruling.parts(last, piece):
            lines.append(piece)
        elif _RIGHT_TO_LEFT.match(piece.text) and _RIGHT_TO_LEFT.search(last.text):
            lines[-1] = joined(piece, last)
        else:
            touches = -0.35 < gap < _TOUCHING and not piece.is_spaced and not (is_lead and piece.text[:1].isupper())
            is_box = piece.text in (TICKED, UNTICKED) or last.text.endswith((TICKED, UNTICKED))
            lines[-1] = joined(last, piece, as_one_word=touches and not is_box)
    return lines


def _is_stretched(before: Line, after: Line, gap: float) -> bool:
    """A space in a line that is stretched to the margin, or in typewriter's type, is no gap between cells."""
    if gap > _STRETCHED or not (before.text and after.text):
        return False
    widths = [(line.right - line.left) / len(line.text) for line in (before, after)]
    has_words = any(map(str.isalpha, before.text + after.text))
    return runs_on(after) or (has_words and abs(widths[0] - widths[1]) < widths[0] / 200)


def _leads_to(line: Line, following: Line, *, is_first: bool) -> bool:
    """A list's marker belongs to its item, and a currency's sign to its amount."""
    if _CURRENCY.fullmatch(line.text):
        return following.text[:1].isdigit()
    if line.text in (TICKED, UNTICKED):
        return following.text not in (TICKED, UNTICKED) and (is_first or following.left - line.right < 2 * line.size)
    return bool(_MARKER.fullmatch(line.text)) and (is_first or len(following.text) > _PROSE_LINE)
