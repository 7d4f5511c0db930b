"""Pieces of text put into rows by their baselines, and joined where no gap or wall parts them."""

import re
from bisect import bisect_left
from functools import reduce
from itertools import pairwise
from operator import attrgetter

from extractors.readers.pdf.letters import BLANK
from extractors.readers.pdf.lines import BOX_BYTES, Boxes, Line, joined
from extractors.readers.signs import TICKED, UNTICKED

Row = list[Line]  # from left to right

BULLETS = "•●○◦▪■‣⁃·\uf0a7\uf0b7\uf0d8\uf0fc"
_MARKER = re.compile(
    rf"[{BULLETS}{TICKED}{UNTICKED}*o]"
    r"|\(?(?:[a-zA-Z]|[ivxIVX]{2,5}|\d{1,3})[.)]"  # (a), iv. or 12)
    r"|\d{1,2}(?:\.\d{1,2})+\.?"  # 4.2.1
    r"|(?i:section|article) [\dIVX.]+"
)
_CLAUSE_NUMBER = re.compile(r"\d{1,2}|\(\w{1,4}\)")
_CURRENCY = re.compile(r"[$€£¥₹₩]")
_RAISED_MARK = re.compile(
    r"[(\[]?(?P<footnote>\d{1,3}(?:, ?\d{1,3})*|[a-np-z]|[ivx]{2,4})[)\]]?"
    r"|st|nd|rd|th|TM|[o*†‡®™]+"  # these keep their spelling
)
_RIGHT_TO_LEFT = re.compile(r"[\u0590-\u08ff]")

# Distances, as multiples of the size of the type.
GUTTER = 0.95  # the narrowest gap between two cells or columns
_SAME_ROW = 0.45  # between baselines
_NEXT_ROW = 2.5  # between baselines
_TOUCHING = 0.14  # the widest gap within a word
_KERNED = 0.35  # the widest overlap within a word
_DRAWN_TWICE = 0.1  # between two copies of a piece, which make it look bold
_STRETCHED = 2.1  # the widest space in a justified line
_MARKER_REACH = 6  # from a list's marker to its item
_LOWEST_MARK = 0.17  # above the baseline
_HIGHEST_MARK = 0.75
_MARK_OVERLAP = 0.3  # with the word before it
_LEADING_MARK_OVERLAP = 0.1  # with the number after it
_SMALL_MARK_REACH = 0.45
_NUMBER_COLUMN = 1.5  # by which the ends of line numbers may differ

# Sizes of type, as multiples of another's.
_SMALLER = 0.86
_MUCH_SMALLER = 0.7
_MUCH_LARGER = 1.5

# Lengths, in characters.
_PROSE_LINE = 25
_LONGEST_MARKER = 15
_LONGEST_MARK = 11
_LONGEST_CLAUSE_NUMBER = 6
_LONGEST_LINE_NUMBER = 4

_NUMBERED_PAGE = 20  # lines, as on pleading paper
_NUMBERING_STEPS = (1, 2, 5, 10)
_LINES_PER_WRAP = 6  # in prose, at least one line in so many ends within a sentence
_EQUAL_LETTERS = 200  # typewriter's letters differ in width by less than one part in so many


class DrawnLines:
    """The lines that are drawn on a page: level `rules` and upright `walls`."""

    def __init__(self, rules: Boxes | None = None, walls: Boxes | None = None) -> None:
        level = [] if rules is None else rules.tolist()
        upright = [] if walls is None else walls.tolist()
        self._rules = sorted(((top + bottom) / 2, left, right) for left, top, right, bottom in level)
        self._walls = sorted(((left + right) / 2, top, bottom) for left, top, right, bottom in upright)
        self._walls_at: dict[int, list[float]] = {}

    def walls_beside(self, line: Line) -> list[float]:
        """The x of each wall at the height of this line, from left to right."""
        y = int(line.bottom - line.size / 3)
        if y not in self._walls_at:
            self._walls_at[y] = [x for x, top, bottom in self._walls if top < y < bottom]
        return self._walls_at[y]

    def has_wall_between(self, first: Line, second: Line) -> bool:
        walls = self.walls_beside(first)
        at = bisect_left(walls, first.right - 1)
        return at < len(walls) and walls[at] < second.left + 1

    def rules_across(self, x: float, top: float, bottom: float) -> list[float]:
        """The y of each rule that crosses `x` between these heights."""
        near = self._rules[bisect_left(self._rules, (top,)) : bisect_left(self._rules, (bottom,))]
        return [y for y, left, right in near if left < x < right]


def rows_of(pieces: list[Line], drawn: DrawnLines, *, is_exact: bool) -> list[Row]:
    """The pieces as rows from top to bottom. OCR's places are not exact, so they tell nothing of raised marks."""
    rows = by_baseline(_with_marks_lowered(pieces) if is_exact else pieces)
    rows = _without_line_numbers([_with_blanks_filled(row) if len(row) > 1 else row for row in rows])
    rows = [_joined_up(row, drawn) if len(row) > 1 else row for row in rows]
    return _without_struck_rows(rows)


def _without_struck_rows(rows: list[Row]) -> list[Row]:
    """The rows that have text. The line after struck rows notes their height, so that a sentence can go on there."""
    kept: list[Row] = []
    struck_height = 0.0
    for at, row in enumerate(rows):
        lines = [line for line in row if line.text]
        if lines:
            if struck_height:
                lines[0] = lines[0]._replace(struck_above=struck_height)
            kept.append(lines)
            struck_height = 0.0
        elif at > 0:
            drop = row[0].bottom - rows[at - 1][0].bottom
            if drop < _NEXT_ROW * row[0].size:
                struck_height += drop
    return kept


def by_baseline(pieces: list[Line]) -> list[Row]:
    """The pieces grouped into rows. Each is compared with the longest piece of the row so far."""
    rows: list[Row] = []
    longest = None
    for piece in sorted(pieces, key=attrgetter("bottom")):
        if longest:
            size = min(max(piece.size, longest.size), _MUCH_LARGER * longest.size)
            if piece.bottom - longest.bottom < _SAME_ROW * size:
                rows[-1].append(piece)
                if len(piece.text) > len(longest.text):
                    longest = piece
                continue
        rows.append([piece])
        longest = piece
    return [sorted(row, key=attrgetter("left")) if len(row) > 1 else row for row in rows]


def whole(row: Row) -> Line:
    """All the lines of a row as one."""
    return reduce(joined, row)


def runs_on(line: Line) -> bool:
    """Whether a line starts as the middle of a sentence does: with a letter that is no capital."""
    return line.text[:1].isalpha() and not line.text[0].isupper()


def _with_marks_lowered(pieces: list[Line]) -> list[Line]:
    """The pieces, with each raised mark on its line's baseline. It is written as `[^1]`, so that it joins no number."""
    lowered = list(pieces)
    by_height = sorted(pieces, key=attrgetter("bottom"))
    heights = [piece.bottom for piece in by_height]
    for at, piece in enumerate(pieces):
        mark = len(piece.text) <= _LONGEST_MARK and _RAISED_MARK.fullmatch(piece.text)
        if not mark:
            continue
        first = bisect_left(heights, piece.bottom + 1)
        end = bisect_left(heights, piece.bottom + 2 * piece.size)
        host = next((line for line in by_height[first:end] if _is_raised_beside(piece, line)), None)
        if host:
            text = f"[^{mark['footnote'].replace(' ', '')}]" if mark["footnote"] else piece.text
            one_box = piece.boxes[: BOX_BYTES // 2] + piece.boxes[-BOX_BYTES // 2 :]
            lowered[at] = piece._replace(text=text, bottom=host.bottom, boxes=one_box)
    return lowered


def _is_raised_beside(mark: Line, host: Line) -> bool:
    """Whether a piece is a superscript at the end of `host`, or before the number that starts it."""
    if not (host.text and _LOWEST_MARK < (host.bottom - mark.bottom) / host.size < _HIGHEST_MARK):
        return False
    is_smaller = mark.size < _SMALLER * host.size
    gap_after = (host.left - mark.right) / host.size
    if is_smaller and -_LEADING_MARK_OVERLAP < gap_after < _TOUCHING and host.text[0].isdigit():
        return True
    # After a label or on a blank it is a value, typed a little too high.
    last = host.text[-1]
    if last in ":_" or _CURRENCY.match(last) or (last.isalpha() and mark.text.isalpha()):
        return False
    gap_before = (mark.left - host.right) / host.size
    if last.isalpha():
        return is_smaller and -_MARK_OVERLAP < gap_before < _TOUCHING
    reach = _SMALL_MARK_REACH if is_smaller else _TOUCHING
    return -_MARK_OVERLAP < gap_before < reach


def _with_blanks_filled(row: Row) -> Row:
    """The row, with each blank such as `____` replaced by what is typed on it."""
    for blank in [piece for piece in row if BLANK.fullmatch(piece.text)]:
        typed = [piece for piece in row if not BLANK.fullmatch(piece.text) and _mostly_overlap(piece, blank)]
        if typed:
            words = whole(_joined_up(typed, DrawnLines()))
            filled = blank._replace(text=words.text, boxes=words.boxes, is_spaced=True)
            row = [filled if piece is blank else piece for piece in row if piece not in typed]
    return row


def _mostly_overlap(one: Line, other: Line) -> bool:
    overlap = min(one.right, other.right) - max(one.left, other.left)
    narrower = min(one.right - one.left, other.right - other.left)
    return overlap > narrower / 2


def _without_line_numbers(rows: list[Row]) -> list[Row]:
    """The rows without the numbers that count lines in the left or right margin."""
    for on_left in (True, False):
        numbers = _outermost_numbers(rows, on_left=on_left)
        if len(numbers) < 2:
            continue
        margin = set(numbers)
        rest = [[piece for piece in row if piece not in margin] for row in rows]
        rest = [row for row in rest if row]
        if _are_line_numbers(numbers, rest):
            rows = rest
    return rows


def _outermost_numbers(rows: list[Row], *, on_left: bool) -> list[Line]:
    """The short numbers that stand under one another at one end of their rows."""
    ends = [row[0] if on_left else row[-1] for row in rows]
    numbers = [end for end in ends if len(end.text) <= _LONGEST_LINE_NUMBER and end.text.isdecimal()]
    if not numbers:
        return []
    outermost = min(numbers, key=attrgetter("left")) if on_left else max(numbers, key=attrgetter("right"))
    return [number for number in numbers if abs(number.right - outermost.right) < _NUMBER_COLUMN * number.size]


def _are_line_numbers(numbers: list[Line], rows: list[Row]) -> bool:
    """Whether the numbers count the lines beside them, and not clauses or the rows of a table."""
    steps = {int(below.text) - int(above.text) for above, below in pairwise(numbers)}
    first = numbers[0]
    last = numbers[-1]
    beside = [row for row in rows if first.bottom - first.size < row[0].bottom < last.bottom + last.size]
    if len(steps) > 1 or steps.pop() not in _NUMBERING_STEPS or not beside:
        return False
    lines = [whole(row) for row in beside]
    if any(line.left < first.right and first.left < line.right for line in lines):
        return False
    if sum(map(_has_cells, beside)) > len(beside) / 2:
        return False
    counted = int(last.text) - int(first.text) + 1
    distances = [below.bottom - above.bottom for above, below in pairwise(numbers)]
    is_evenly_spaced = max(distances) - min(distances) < 1
    if counted >= _NUMBERED_PAGE and is_evenly_spaced:
        return True
    wraps = sum(_wraps_to(above, below) for above, below in pairwise(lines))
    return len(lines) <= counted + 1 and wraps >= max(len(lines) / _LINES_PER_WRAP, 1)


def _has_cells(row: Row) -> bool:
    """Whether a row has a wide gap, other than after a clause's number."""
    pieces = row[1:] if len(row[0].text) <= _LONGEST_CLAUSE_NUMBER else row
    return any(after.left - before.right > 2 * before.size for before, after in pairwise(pieces))


def _wraps_to(above: Line, below: Line) -> bool:
    """Whether a sentence seems to go on from one line to the next."""
    return len(above.text) > _PROSE_LINE and above.text[-1] not in ".:;" and (runs_on(below) or "." in below.text)


def _joined_up(row: Row, drawn: DrawnLines) -> Row:
    """The row with its pieces joined, except across a wall or a gap between cells."""
    lines = row[:1]
    for previous, piece in pairwise(row):
        last = lines[-1]
        size = max(min(last.size, piece.size), _MUCH_SMALLER * max(last.size, piece.size))
        gap = (piece.left - last.right) / size
        if piece.text == previous.text and piece.left - previous.left < _DRAWN_TWICE * size:
            continue
        may_be_marker = len(last.text) <= _LONGEST_MARKER and gap < _MARKER_REACH
        is_lead = may_be_marker and _leads_to(last, piece, is_first=len(lines) == 1)
        if len(row) == 2 and _CLAUSE_NUMBER.fullmatch(last.text) and piece.text[:1].isalpha():
            is_lead |= len(piece.text) > _PROSE_LINE or gap < _MARKER_REACH
        is_apart = gap > GUTTER and not is_lead and not _is_stretched(previous, piece, gap)
        if is_apart or drawn.has_wall_between(last, piece):
            lines.append(piece)
        elif _RIGHT_TO_LEFT.match(piece.text) and _RIGHT_TO_LEFT.search(last.text):
            lines[-1] = joined(piece, last)
        else:
            touches = -_KERNED < gap < _TOUCHING and not piece.is_spaced
            starts_item = is_lead and piece.text[:1].isupper()
            is_box = piece.text in (TICKED, UNTICKED) or last.text.endswith((TICKED, UNTICKED))
            lines[-1] = joined(last, piece, as_one_word=touches and not starts_item and not is_box)
    return lines


def _is_stretched(before: Line, after: Line, gap: float) -> bool:
    """Whether a gap is only a wide space: in a line that is stretched to the margin, or in typewriter's type."""
    if gap > _STRETCHED or not (before.text and after.text):
        return False
    letter_before = (before.right - before.left) / len(before.text)
    letter_after = (after.right - after.left) / len(after.text)
    is_typewritten = abs(letter_before - letter_after) < letter_before / _EQUAL_LETTERS
    has_words = any(map(str.isalpha, before.text + after.text))
    return runs_on(after) or (has_words and is_typewritten)


def _leads_to(line: Line, following: Line, *, is_first: bool) -> bool:
    """Whether a line belongs to the next one: as a list's marker or tick box, or as the sign of its currency."""
    if _CURRENCY.fullmatch(line.text):
        return following.text[:1].isdigit()
    if line.text in (TICKED, UNTICKED):
        return following.text not in (TICKED, UNTICKED) and (is_first or following.left - line.right < 2 * line.size)
    return bool(_MARKER.fullmatch(line.text)) and (is_first or len(following.text) > _PROSE_LINE)
