"""A note's paragraphs, list items and table cells, each with the headings and labels that it stands under."""

import re
from collections.abc import Callable, Iterator
from enum import Enum, auto
from typing import Literal, NamedTuple

from extractors.note import Span

# "task" is an open one, and "header" is the first row of a table.
LineKind = Literal["blank", "text", "heading", "callout", "item", "task", "ticked", "header", "row"]

_MAX_LABEL = 200  # characters
_MAX_COLUMNS = 60
_TWO_PAIRS = 4  # cells
_MAX_DEPTH = 8  # of scopes
_TAB = 4  # spaces
_INDENTED = 2  # spaces, from which a paragraph belongs to the list item above it
# Ranks of scopes. One closes all of its own rank or more. Headings have 1 to 6, and indentation adds to an item's.
_TITLE = 1
_CALLOUT = 7
_LEAD_IN = 8
_ITEM = 9

_MARKER = re.compile(
    r"""[ \t>]*+
        (?: (?P<heading> \#{1,6} ) [ \t]
          | (?P<item> [-*+•] | \d{1,3}[.)] ) [ \t]+ (?P<task> \[.\][ \t] )?
          | (?P<callout> \[! )
          | (?P<row> \| )
          | (?P<rule> (?:[-*_=][ \t]*+){3,}+ $ )
          | (?P<blank> $ ) )?""",
    re.VERBOSE,
)
_TABLE_RULE = re.compile(r"[ \t>|:]*+-[ \t|:-]*+")
# The bar within a wikilink, or after a backslash, does not end a cell.
_CELL = re.compile(r"(?:\[\[[^\[\]]{0,200}\]\]|\\.|[^|])++|(?<=\|)(?=\|)")
_DIGIT = re.compile(r"\d")
_ROW_NUMBER = re.compile(r"\s*[\d.]*\s*")
_UNDERLINE = re.compile(r"(?:={3,}|-{3,})\s*")
_BOLD_LINE = re.compile(r"\s*(\*\*|__)[^*_]+\1\s*")


class Scope(NamedTuple):
    """Text that says what the blocks under it are about."""

    start: int
    end: int
    is_title: bool = False


class Block(NamedTuple):
    """A paragraph, heading, list item or cell: what is split into sentences."""

    start: int
    end: int
    scopes: tuple[Scope, ...]  # from the outermost
    row: Span | None = None  # for a cell, whose last two scopes are its row's name and its column's head
    remarks: tuple[Span, ...] = ()  # the row's other cells
    kind: LineKind = "text"


class Wording(Enum):
    """What the words of a cell could label, which only the vocabulary can tell."""

    KNOWN_THING = auto()  # a field, or another thing that the pack lists
    OTHER_THING = auto()  # "Parking"
    MEASURE = auto()  # "Amount", "Date"
    NOTHING = auto()  # a figure, or a remark such as "rejected" or "Final"


class _LineGroup(NamedTuple):
    """A line without its marker, and the lines that continue it."""

    kind: LineKind
    depth: int  # a heading's level, the indentation of an item or of text, or the quote marks on a blank line
    start: int
    end: int


class _OpenScopes:
    """The headings, the line that leads into a list, and the list items that are open at some point of a note."""

    def __init__(self) -> None:
        self._ranks: list[int] = []
        self.scopes: tuple[Scope, ...] = ()

    def close(self, rank: int) -> None:
        while self._ranks and self._ranks[-1] >= rank:
            self._ranks.pop()
            self.scopes = self.scopes[:-1]

    def open(self, rank: int, start: int, end: int) -> None:
        if len(self._ranks) < _MAX_DEPTH:
            self._ranks.append(rank)
            self.scopes += (Scope(max(start, end - _MAX_LABEL), end, is_title=rank == _TITLE),)


def blocks_of(prose: str, wording_of: Callable[[str], Wording]) -> Iterator[Block]:
    """A note's blocks, in order. Open tasks are left out: they say what is still to be done."""
    above = _OpenScopes()
    rows = _Rows(prose, wording_of)
    in_callout = False
    follows_lead_in = False  # with only blank lines between
    for kind, depth, start, end in _line_groups(prose):
        if kind == "blank":
            rows.end_table()
            if in_callout and depth == 0:
                above.close(_CALLOUT)
                in_callout = False
            continue
        if kind == "text":
            if depth < _INDENTED:
                above.close(_ITEM if follows_lead_in else _LEAD_IN)
            yield Block(start, end, above.scopes)
            last_line = max(start, prose.rfind("\n", start, end) + 1)
            follows_lead_in = _leads_in(prose[last_line:end])
            if follows_lead_in:
                above.close(_LEAD_IN)
                above.open(_LEAD_IN, last_line, end)
            continue
        follows_lead_in = False
        if kind == "header":
            yield from rows.read_header((start, end), above.scopes)
        elif kind == "row":
            yield from rows.read((start, end), above.scopes)
        else:
            rank = _rank(kind, depth)
            above.close(rank)
            if kind != "task":
                yield Block(start, end, above.scopes, kind=kind)
            above.open(rank, start, end)
            in_callout = in_callout or kind == "callout"


def _rank(kind: LineKind, depth: int) -> int:
    if kind == "heading":
        return depth
    return _CALLOUT if kind == "callout" else _ITEM + depth


def _leads_in(line: str) -> bool:
    """Whether a line is a label for what follows: it ends in a colon, or is all bold."""
    line = line.rstrip()
    return line.rstrip("*_").endswith(":") or (line.endswith(("*", "_")) and bool(_BOLD_LINE.fullmatch(line)))


def _line_groups(prose: str) -> list[_LineGroup]:
    """Each line, with the lines that continue a paragraph or an item joined to it."""
    groups: list[_LineGroup] = []
    end = -1
    for line in prose.split("\n"):
        start = end + 1
        end = start + len(line)
        previous = groups[-1].kind if groups else "blank"
        if not line:
            groups.append(_LineGroup("blank", 0, start, end))
        elif "|" in line and previous in ("row", "text") and _TABLE_RULE.fullmatch(line):
            groups[-1:] = _with_header(prose, groups[-1])
        elif previous == "text" and _UNDERLINE.fullmatch(line) and "\n" not in prose[groups[-1].start : start - 1]:
            groups[-1] = groups[-1]._replace(kind="heading", depth=1 if line[0] == "=" else 2)
        elif "|" in line and previous in ("row", "header"):
            groups.append(_LineGroup("row", 0, start, end))
        else:
            group = _by_marker(line, start, end)
            if group.kind == "text" and previous in ("text", "item", "task", "ticked"):
                group = _LineGroup(previous, groups[-1].depth, groups.pop().start, end)
            groups.append(group)
    return groups


def _with_header(prose: str, above_rule: _LineGroup) -> list[_LineGroup]:
    """The group above a table's rule, with its last line as the table's header."""
    last_line = max(above_rule.start, prose.rfind("\n", above_rule.start, above_rule.end) + 1)
    header = _LineGroup("header", 0, last_line, above_rule.end)
    if last_line == above_rule.start:
        return [header]
    return [above_rule._replace(end=last_line - 1), header]


def _by_marker(line: str, start: int, end: int) -> _LineGroup:
    """A line as its own first characters show it."""
    if line[0].isalpha():  # most lines, so they are spared the regex
        return _LineGroup("text", 0, start, end)
    marker = _MARKER.match(line)
    assert marker
    after_marker = start + marker.end()
    match marker.lastgroup:
        case "heading":
            return _LineGroup("heading", len(marker["heading"]), after_marker, end)
        case "item" | "task":
            indentation = len(line[: marker.start("item")].expandtabs(_TAB))
            return _LineGroup(_kind_of_item(marker["task"]), indentation, after_marker, end)
        case "callout":
            return _LineGroup("callout", 0, start + marker.start("callout"), end)
        case "row":
            return _LineGroup("row", 0, start + marker.start("row"), end)
        case "rule" | "blank":
            return _LineGroup("blank", line.count(">"), start, end)
    indentation = 0 if ">" in marker[0] else len(marker[0].expandtabs(_TAB))
    return _LineGroup("text", indentation, after_marker, end)


def _kind_of_item(box: str | None) -> LineKind:
    if not box:
        return "item"
    return "ticked" if box.lower().startswith("[x]") else "task"


def _cells(prose: str, start: int, end: int) -> list[Span]:
    line = prose[start:end].rstrip()
    row = line.lstrip(" \t>")
    row_start = start + len(line) - len(row)
    return [(row_start + cell.start(), row_start + cell.end()) for cell in _CELL.finditer(row)][:_MAX_COLUMNS]


class _Rows:
    """Makes blocks of the rows of a note's tables, given in order.

    A row is about one thing, which its first cell names. Or it holds pairs, as a form does: label, value, label, value.
    """

    def __init__(self, prose: str, wording_of: Callable[[str], Wording]) -> None:
        self._prose = prose
        self._wording_of = wording_of
        self._header: list[Span] = []

    def end_table(self) -> None:
        self._header = []

    def read_header(self, row: Span, scopes: tuple[Scope, ...]) -> Iterator[Block]:
        """Markdown needs a header, so a table without one has its first row there. Digits give that away."""
        cells = _cells(self._prose, *row)
        self._header = []
        if _DIGIT.search(self._prose, *row):
            yield from self.read(row, scopes)
            if self._holds_pairs(cells) and not self._repeats_itself(cells):
                return
        self._header = cells

    def read(self, row: Span, scopes: tuple[Scope, ...]) -> Iterator[Block]:
        """A row's cells, each under its name and its column's head."""
        cells = _cells(self._prose, *row)
        no_label = (row[0], row[0])
        holds_pairs = self._holds_pairs(cells)
        is_numbered = len(cells) > 2 and _ROW_NUMBER.fullmatch(self._prose, *cells[0])
        name_column = 1 if is_numbered else 0
        for column, cell in enumerate(cells):
            if holds_pairs:
                name = cells[column - 1] if column % 2 else no_label
                remarks: tuple[Span, ...] = ()
            else:
                name = cells[name_column] if column > name_column else no_label
                remarks = tuple(other for other in cells[1:] if other != cell)
            head = self._header[column] if column < len(self._header) else no_label
            yield Block(*cell, (*scopes, _label(name), _label(head)), row, remarks)

    def _holds_pairs(self, cells: list[Span]) -> bool:
        """Whether every other cell is a label, and the header does not say that it is something else."""
        if len(cells) < _TWO_PAIRS or len(cells) % 2:
            return False
        labels = self._texts(cells[::2])
        wordings = [self._wording_of(label) for label in labels]
        if Wording.NOTHING in wordings:
            return False
        heads = self._texts(self._header[1:])  # the first may be the table's title
        if not any(heads) or self._repeats_itself(self._header) or all(label.endswith(":") for label in labels):
            return True
        # The header may be a first row without digits, such as "Tenant | Ada | Agent | Bob".
        names_columns = Wording.MEASURE in map(self._wording_of, heads)
        return not names_columns and all(wording == Wording.KNOWN_THING for wording in wordings[1:])

    def _repeats_itself(self, header: list[Span]) -> bool:
        """Whether all the labels' columns have one head, as in "Item | Value | Item | Value"."""
        heads = self._texts(header[::2])
        return len(heads) > 1 and all(heads) and len(set(heads)) == 1

    def _texts(self, cells: list[Span]) -> list[str]:
        return [self._prose[start:end].strip(" \t*_") for start, end in cells]


def _label(cell: Span) -> Scope:
    start, end = cell
    return Scope(start, min(end, start + _MAX_LABEL))
