"""A PDF's lines joined into paragraphs, across columns and pages."""

import re
from bisect import bisect_left
from collections.abc import Iterator
from itertools import accumulate, pairwise
from statistics import median

from extractors.readers.composing import Paragraph, table_text
from extractors.readers.pdf.hyphens import Hyphens
from extractors.readers.pdf.lines import BOX_BYTES, TICKED, UNTICKED, Line, PdfPage
from extractors.readers.pdf.order import NARROWEST_COLUMN
from extractors.readers.pdf.rows import BULLETS

_ITEM = re.compile(
    r"\(?(?:[a-zA-Z]|[ivx]{2,5}|[IVX]{2,5}|\d{1,3})\)(?![,.;])|(?:[a-zA-Z]|[ivx]{2,5}|[IVX]{2,5})\. |[-–*] "
    r"|\d{1,3}(?:\.\d{1,3})*\.(?: |[A-Z]|$)"
    r"|(?:(?:Section|SECTION|Article|ARTICLE) \w+|\d{1,3})(?:\.\d{1,3})*\.? (?:[-–—] )?[A-Z“\"]"
)
_NUMBERED = re.compile(
    r"(?:(?i:article|section|schedule|exhibit|annex|appendix) [\dA-Z]{1,5}\b|\d{1,2}(?=[. ])|[IVX]{1,5}(?=\.))"
    r"(?P<deeper>(?:\.\d{1,2})*)[.:]?(?: [-–—])? ?(?P<words>[A-Z][^\d:;]*)?"
)
_CLOSED = re.compile(r"(?:[.!?:;。][\"'”’)\]]*|; (?:and|or))$")
_LABEL = re.compile(r"[A-Z][\w/&-]*(?: [\w/&-]+){0,3}: ")
_OPEN_END = re.compile(
    r"(?:,|\b(?:the|an?|of|to|for|and|or|in|on|by|with|Sections?|Articles?|[Cc]lauses?|Paragraphs?))$"
)
_MAX_HEADING = 80
_WRAPPED = 25  # characters; a shorter line tells nothing about its column's width
_NEW_PARAGRAPH = 1.3  # times the usual distance between lines
_OTHER_SIZE = 1.2


def paragraphs_of(pages: list[PdfPage]) -> Iterator[Paragraph]:
    wrapped = [_surely_wrapped(page.lines) for page in pages]
    pairs = [page.lines[at : at + 2] for page, found in zip(pages, wrapped, strict=True) for at in found]
    spacing = median([(below.bottom - above.bottom) / above.size for above, below in pairs] or [1.3])
    body_size = median([above.size for above, _ in pairs] or [line.size for p in pages for line in p.lines] or [0])
    hyphens = Hyphens(line.text for page in pages for line in page.lines)
    parts: list[str] = []
    starts: list[int] = []
    rows: list[Line] = []
    row_starts: list[tuple[int, int]] = []
    length, unstarted, above, room = 0, 0, None, 0.0
    for page, found in zip(pages, wrapped, strict=True):
        unstarted += 1
        for position, line in enumerate(page.lines):
            if rows and not _is_next_row(rows, line, is_on_next_page=bool(unstarted)):
                yield _table(rows, row_starts)
                rows, row_starts = [], []
            if line.cells:
                if above:
                    yield _paragraph(parts, starts, above.size / body_size)
                    parts, starts, length, above = [], [], 0, None
                row_starts.append((len(rows), unstarted))
                rows.append(line)
                unstarted = 0
                continue
            if above and _continues(above, line, room, None if unstarted else spacing):
                ending = hyphens.ending(parts[-1], line.text)
                length, parts[-1] = length + len(ending) - len(parts[-1]), ending
            elif above:
                yield _paragraph(parts, starts, above.size / body_size)
                parts, starts, length = [], [], 0
            starts += [length] * unstarted
            parts.append(line.text)
            length, unstarted, above = length + len(parts[-1]), 0, line
            room = _column_edge(page, found, position) - line.right
        if above and page.lines and above.bottom < page.height / 3 and above.text.isupper():
            room = page.width  # a cover's last line, however long, does not run on
    if above:
        yield _paragraph(parts, starts, above.size / body_size)
    if rows:
        yield _table(rows, row_starts)
    yield Paragraph("", 0, [0] * unstarted)


def with_plain_bullets(page: PdfPage) -> PdfPage:
    """Each as the hyphen of a list in a note."""
    return page._replace(lines=[_with_plain_bullet(line) if line.text[0] in BULLETS else line for line in page.lines])


def _with_plain_bullet(line: Line) -> Line:
    if line.cells or len(line.text) == 1:
        return line
    boxes = line.boxes if line.text[1] == " " else line.boxes[:BOX_BYTES] + line.boxes
    return line._replace(text=f"- {line.text[1:].lstrip()}", boxes=boxes, is_bulleted=True)


def _is_next_row(rows: list[Line], line: Line, *, is_on_next_page: bool) -> bool:
    """A table that goes on over the page with no headings stays under those that it had."""
    if len(line.cells) != len(rows[0].cells):
        return False
    return not line.opens_table or (is_on_next_page and any(map(str.isdigit, line.text)))


def _table(rows: list[Line], page_starts: list[tuple[int, int]]) -> Paragraph:
    """`page_starts` has the row and the number of pages that start with it."""
    text = table_text([list(row.cells) for row in rows], has_header=False)
    offsets = list(accumulate([len(line) + 1 for line in text.split("\n")]))[-len(rows) - 1 :]
    return Paragraph(text, 0, [row and offsets[row] for row, count in page_starts for _ in range(count)])


def _surely_wrapped(lines: list[Line]) -> list[int]:
    return [
        position
        for position, (above, below) in enumerate(pairwise(lines))
        if below.text[0].islower()
        and len(above.text) > _WRAPPED
        and above.text[-1] not in ".:;"
        and above.size / 2 < below.bottom - above.bottom < 3 * above.size
    ]


def _column_edge(page: PdfPage, wrapped: list[int], position: int) -> float:
    """Where the nearest wrapped lines end. Without any, the right margin is taken to be as wide as the left."""
    near, line = bisect_left(wrapped, position), page.lines[position]
    edge = 0.0
    for at in wrapped[max(near - 1, 0) : near + 1]:
        other = page.lines[at]
        if other.left < line.right and line.left < other.right > edge:
            edge = other.right
    return edge or page.width - min(line.left, page.width / 7)


def _continues(above: Line, line: Line, room: float, spacing: float | None) -> bool:
    """`room` is what was left of the line above. There is no `spacing` across a page break."""
    text, drop = line.text, line.bottom - above.bottom - line.struck_above
    if above.stands_alone or line.stands_alone:
        return False
    if line.is_bulleted or (text[0] in (TICKED, UNTICKED) and not _OPEN_END.search(above.text[-10:])):
        return False
    first_word = (text.find(" ") + 1 or len(text)) + 2
    is_wide = above.right - above.left > NARROWEST_COLUMN * above.size
    is_full = is_wide and room < 1.2 * first_word * min(abs(line.right - line.left) / len(text), 0.65 * line.size)
    is_closed, is_item = _CLOSED.search(above.text[-8:]), _ITEM.match(text)
    is_open = _OPEN_END.search(above.text[-10:])
    is_next = spacing and 0 < drop <= _NEW_PARAGRAPH * spacing * max(above.size, line.size)
    is_elsewhere = not spacing or (drop < 0 and line.left > above.right - line.size)  # the next page or column
    if text[0].islower() and not is_item:
        return bool((is_next and (is_full or not is_closed)) or (not is_closed and (is_full or is_elsewhere)))
    if not (is_next or is_elsewhere) or max(above.size / line.size, line.size / above.size) > _OTHER_SIZE:
        return False
    if (_is_row(above) and _is_row(line) and not is_open) or (
        _LABEL.match(text) and (is_closed or _LABEL.match(above.text))
    ):
        return False
    if is_closed:
        return bool(is_full and is_next and not is_item and line.left < above.left + line.size)
    if is_open and len(above.text) > 2 * _WRAPPED and not is_item:
        return True
    return is_full and not (is_item and _opens_clause(above.text, text))


def _is_row(line: Line) -> bool:
    """The gaps between a table's cells make a line too wide for its letters."""
    return line.right - line.left > 0.8 * line.size * len(line.text) and line.text[-1] < "\u3000"


def _opens_clause(above: str, text: str) -> bool:
    """Unlike "(30) days" or "5.2 of", which a sentence may wrap to."""
    return not _OPEN_END.search(above[-10:]) and text.partition(" ")[2][:1].isupper() and text[0] != "("


def _paragraph(parts: list[str], starts: list[int], relative_size: float) -> Paragraph:
    text = "".join(parts)
    return Paragraph(text, _heading_level(text, relative_size) if len(text) <= _MAX_HEADING else 0, starts)


def _heading_level(text: str, relative_size: float) -> int:
    if numbered := _NUMBERED.fullmatch(text):
        words = (numbered["words"] or "").split()
        is_title = all(word[0].isupper() for word in words if len(word) > 4) or (len(words) < 5 and text[-1] != ".")
        if is_title and (text[0].isalpha() or (words and "." in text[:6])):
            return min(2 + numbered["deeper"].count("."), 6)
    return 2 if relative_size > _OTHER_SIZE and text[0].isupper() and not _CLOSED.search(text) else 0
