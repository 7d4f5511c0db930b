"""A PDF's lines joined into paragraphs, across columns and pages."""

import re
from bisect import bisect_left
from collections.abc import Iterator
from itertools import accumulate, pairwise
from statistics import median

from extractors.readers.composing import Paragraph, table_text
from extractors.readers.pdf.hyphens import Hyphens
from extractors.readers.pdf.lines import BOX_BYTES, Line, PdfPage
from extractors.readers.pdf.order import NARROWEST_COLUMN
from extractors.readers.pdf.rows import BULLETS
from extractors.readers.signs import TICKED, UNTICKED

_ITEM = re.compile(
    r"\(?(?:[a-zA-Z]|[ivx]{2,5}|[IVX]{2,5}|\d{1,3})\)(?![,.;])"  # (a), iv) or (12)
    r"|(?:[a-zA-Z]|[ivx]{2,5}|[IVX]{2,5})\. "  # a. or IV.
    r"|[-–*] "
    r"|\d{1,3}(?:\.\d{1,3})*\.(?: |[A-Z]|$)"  # 4.2.
    r"|(?:(?:Section|SECTION|Article|ARTICLE) \w+|\d{1,3})(?:\.\d{1,3})*\.? (?:[-–—] )?[A-Z“\"]"  # Section 4 Term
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
_UNSPACED_SCRIPTS = "\u3000"  # where the wide letters of Chinese and Japanese start

# Lengths, in characters.
_MAX_HEADING = 80
_WRAPPED = 25  # a shorter line tells nothing about its column's width
_CLOSING_LENGTH = 8  # how much of a line's end `_CLOSED` needs
_OPEN_END_LENGTH = 10  # and `_OPEN_END`
_SMALL_WORD = 4  # which a title need not capitalise
_HEADING_NUMBER_LENGTH = 6

# Multiples of the size of the type.
_USUAL_SPACING = 1.3  # between baselines
_OTHER_SIZE = 1.2
_WIDE_LETTER = 0.65
_TOO_WIDE_FOR_A_LETTER = 0.8

_NEW_PARAGRAPH = 1.3  # times the usual distance between lines
_WORD_SLACK = 1.2  # times a word's likely width
_MARGINS_PER_PAGE = 7  # so many of the widest margin fill the page
_MAX_UNCAPITALISED_TITLE = 4  # words
_TOP_LEVEL = 2  # of a heading, since level 1 is the title's
_DEEPEST_LEVEL = 6


class _OpenParagraph:
    """The lines of a paragraph that may yet go on."""

    def __init__(self) -> None:
        self.last_line: Line | None = None
        self._parts: list[str] = []
        self._length = 0
        self._page_starts: list[int] = []

    def add(self, line: Line, new_pages: int, hyphens: Hyphens) -> None:
        """Adds a line, with which so many pages start."""
        if self._parts:
            ending = hyphens.ending(self._parts[-1], line.text)
            self._length += len(ending) - len(self._parts[-1])
            self._parts[-1] = ending
        self._page_starts += [self._length] * new_pages
        self._parts.append(line.text)
        self._length += len(line.text)
        self.last_line = line

    def finished(self, relative_size: float) -> Paragraph:
        text = "".join(self._parts)
        level = _heading_level(text, relative_size) if len(text) <= _MAX_HEADING else 0
        return Paragraph(text, level, self._page_starts)


def paragraphs_of(pages: list[PdfPage]) -> Iterator[Paragraph]:
    """The pages' paragraphs, headings and tables, each with the places where pages start in it."""
    wrapped_by_page = [_surely_wrapped(page.lines) for page in pages]
    spacing, body_size = _spacing_and_size(pages, wrapped_by_page)
    hyphens = Hyphens(line.text for page in pages for line in page.lines)
    paragraph = _OpenParagraph()
    rows: list[Line] = []  # of a table that may yet go on
    first_rows: list[int] = []  # for each page that starts in that table
    new_pages = 0  # since the last line. It is more than one after an empty page
    room = 0.0  # after the last line, to the edge of its column
    for page, wrapped in zip(pages, wrapped_by_page, strict=True):
        new_pages += 1
        for position, line in enumerate(page.lines):
            if rows and not _is_next_row(rows, line, is_on_next_page=new_pages > 0):
                yield _table(rows, first_rows)
                rows = []
                first_rows = []
            above = paragraph.last_line
            if above and (line.cells or not _continues(above, line, room, None if new_pages else spacing)):
                yield paragraph.finished(above.size / body_size)
                paragraph = _OpenParagraph()
            if line.cells:
                first_rows += [len(rows)] * new_pages
                rows.append(line)
            else:
                paragraph.add(line, new_pages, hyphens)
                room = _column_edge(page, wrapped, position) - line.right
            new_pages = 0
        last = paragraph.last_line
        if last and page.lines and last.bottom < page.height / 3 and last.text.isupper():
            room = page.width  # a cover's last line, however long, does not run on
    if paragraph.last_line:
        yield paragraph.finished(paragraph.last_line.size / body_size)
    if rows:
        yield _table(rows, first_rows)
    yield Paragraph("", 0, [0] * new_pages)


def _spacing_and_size(pages: list[PdfPage], wrapped_by_page: list[list[int]]) -> tuple[float, float]:
    """The body text's distance between lines, as a multiple of the size of its type, and that size."""
    spacings = []
    sizes = []
    for page, wrapped in zip(pages, wrapped_by_page, strict=True):
        for at in wrapped:
            above, below = page.lines[at : at + 2]
            spacings.append((below.bottom - above.bottom) / above.size)
            sizes.append(above.size)
    if sizes:
        return median(spacings), median(sizes)
    all_sizes = [line.size for page in pages for line in page.lines]
    return _USUAL_SPACING, median(all_sizes or [0])


def with_plain_bullets(page: PdfPage) -> PdfPage:
    """The page, with each bullet written as the hyphen of a Markdown list."""
    return page._replace(lines=[_with_plain_bullet(line) if line.text[0] in BULLETS else line for line in page.lines])


def _with_plain_bullet(line: Line) -> Line:
    if line.cells or len(line.text) == 1:
        return line
    boxes = line.boxes if line.text[1] == " " else line.boxes[:BOX_BYTES] + line.boxes
    return line._replace(text=f"- {line.text[1:].lstrip()}", boxes=boxes, is_bulleted=True)


def _is_next_row(rows: list[Line], line: Line, *, is_on_next_page: bool) -> bool:
    """Whether a line goes on with the table of `rows`. So does a table on the next page that has no headings."""
    if len(line.cells) != len(rows[0].cells):
        return False
    return not line.opens_table or (is_on_next_page and any(map(str.isdigit, line.text)))


def _table(rows: list[Line], first_rows: list[int]) -> Paragraph:
    """The rows as a Markdown table. `first_rows` has the row with which each page starts."""
    text = table_text([list(row.cells) for row in rows], has_header=False)
    line_ends = list(accumulate([len(line) + 1 for line in text.split("\n")]))
    row_starts = line_ends[-len(rows) - 1 :]
    return Paragraph(text, 0, [row_starts[row] if row else 0 for row in first_rows])


def _surely_wrapped(lines: list[Line]) -> list[int]:
    """The positions of the lines whose sentence plainly goes on in the next line."""
    return [
        position
        for position, (above, below) in enumerate(pairwise(lines))
        if below.text[0].islower()
        and len(above.text) > _WRAPPED
        and above.text[-1] not in ".:;"
        and above.size / 2 < below.bottom - above.bottom < 3 * above.size
    ]


def _column_edge(page: PdfPage, wrapped: list[int], position: int) -> float:
    """The right edge of a line's column, which is where the nearest wrapped lines end.

    Without any, the right margin is taken to be as wide as the left.
    """
    line = page.lines[position]
    near = bisect_left(wrapped, position)
    edge = 0.0
    for at in wrapped[max(near - 1, 0) : near + 1]:
        other = page.lines[at]
        if other.left < line.right and line.left < other.right:
            edge = max(edge, other.right)
    return edge or page.width - min(line.left, page.width / _MARGINS_PER_PAGE)


def _continues(above: Line, line: Line, room: float, spacing: float | None) -> bool:
    """Whether a line goes on with the paragraph of the line above.

    `room` is the width that the line above left unused. There is no `spacing` across a page break.
    """
    if above.stands_alone or line.stands_alone or line.is_bulleted:
        return False
    text = line.text
    is_open = _OPEN_END.search(above.text[-_OPEN_END_LENGTH:])
    if text[0] in (TICKED, UNTICKED) and not is_open:
        return False
    is_closed = _CLOSED.search(above.text[-_CLOSING_LENGTH:])
    is_item = _ITEM.match(text)
    is_full = _is_full(above, line, room)
    drop = line.bottom - above.bottom - line.struck_above
    is_next = spacing and 0 < drop <= _NEW_PARAGRAPH * spacing * max(above.size, line.size)
    is_elsewhere = not spacing or (drop < 0 and line.left > above.right - line.size)  # the next page or column
    if text[0].islower() and not is_item:
        if is_closed:
            return bool(is_next and is_full)
        return bool(is_next or is_full or is_elsewhere)
    if not (is_next or is_elsewhere) or max(above.size / line.size, line.size / above.size) > _OTHER_SIZE:
        return False
    if _is_row(above) and _is_row(line) and not is_open:
        return False
    if _LABEL.match(text) and (is_closed or _LABEL.match(above.text)):
        return False
    if is_closed:
        return bool(is_full and is_next and not is_item and line.left < above.left + line.size)
    if is_open and len(above.text) > 2 * _WRAPPED and not is_item:
        return True
    opens_clause = is_item and not is_open and _has_clause_heading(text)
    return is_full and not opens_clause


def _is_full(above: Line, line: Line, room: float) -> bool:
    """Whether the line above is a wide one, with no `room` left for the first word of this line."""
    is_wide = above.right - above.left > NARROWEST_COLUMN * above.size
    first_word = (line.text.find(" ") + 1 or len(line.text)) + 2  # letters, and two to spare
    letter_width = min(abs(line.right - line.left) / len(line.text), _WIDE_LETTER * line.size)
    return is_wide and room < _WORD_SLACK * first_word * letter_width


def _is_row(line: Line) -> bool:
    """Whether a line is too wide for its letters, as the gaps between a table's cells make it."""
    is_too_wide = line.right - line.left > _TOO_WIDE_FOR_A_LETTER * line.size * len(line.text)
    return is_too_wide and line.text[-1] < _UNSPACED_SCRIPTS


def _has_clause_heading(text: str) -> bool:
    """Whether a numbered line reads like "5.2 Term", and not "(30) days" or "5.2 of", which a sentence may wrap to."""
    _, _, after_number = text.partition(" ")
    return after_number[:1].isupper() and text[0] != "("


def _heading_level(text: str, relative_size: float) -> int:
    """The level of a short paragraph as a heading, by its number or its larger type, or 0 if it is none."""
    if numbered := _NUMBERED.fullmatch(text):
        words = (numbered["words"] or "").split()
        is_capitalised = all(word[0].isupper() for word in words if len(word) > _SMALL_WORD)
        is_title = is_capitalised or (len(words) <= _MAX_UNCAPITALISED_TITLE and text[-1] != ".")
        if is_title and (text[0].isalpha() or (words and "." in text[:_HEADING_NUMBER_LENGTH])):
            return min(_TOP_LEVEL + numbered["deeper"].count("."), _DEEPEST_LEVEL)
    if relative_size > _OTHER_SIZE and text[0].isupper() and not _CLOSED.search(text):
        return _TOP_LEVEL
    return 0
