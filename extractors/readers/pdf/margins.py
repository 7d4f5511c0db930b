"""Running headers, footers and page numbers."""

import re
from collections import Counter
from collections.abc import Hashable, Iterator
from operator import attrgetter

from extractors.readers.pdf.lines import Line, PdfPage

_MAX_LINES = 5  # of one header or footer
_SHORT = 50  # characters
_MARGIN = 0.12  # of the page's height
_APART = 1.6  # times the size of the type, from the body
_CENTRED = 10  # times the size of the type, from the left edge of the text
_SIZE_STEP = 3  # points, within which two sizes of type count as one
_LONGEST_PAGE_NUMBER = 6  # characters
_LOOK_BACK = 7  # characters that `_BEFORE_PAGE_NUMBER` needs
_YEAR_DIGITS = 4
_MANY_PAGES = 4
_PAGE_NUMBER = re.compile(
    r"[-–—\[( ]*(?P<said>page |p\. ?|seite )?(?:(?:[A-Z] ?- ?)?\d{1,4}|(?-i:[ivx]{1,6}))"
    r"(?: ?(?:of|/|von) ?\d{1,4})?[-–—\]) ]*",
    re.IGNORECASE,
)
_NUMBER = re.compile(r"(?<![\d.,])\d{1,9}(?![\d%]|[.,]\d)")
# What stands before a page's number. "Article 3" may well open page 3, after "Article 2" on page 2.
_BEFORE_PAGE_NUMBER = re.compile(r"(?:^|[-–—|·•/\[(] ?|\b(?:page|p\.|seite) ?|[A-Z]0*(?=0))$", re.IGNORECASE)
_NAMES_A_PART = re.compile(r"(?:\S+|.*\b(?:no\.?|number)) $", re.IGNORECASE)


def without_margins(pages: list[PdfPage]) -> list[PdfPage]:
    """The pages without their running headers, footers and page numbers."""
    edges = [_edges(page) for page in pages]
    repeats = _repeats(edges)
    half_the_pages = sum(bool(page.lines) for page in pages) / 2

    def running_by_page(known: set[str]) -> list[set[Line]]:
        return [
            {line for edge in both for line in _running(edge, page, repeated, half_the_pages, known)}
            for page, both, repeated in zip(pages, edges, repeats, strict=True)
        ]

    # A footer that stands apart on some pages is known on those where the text comes close to it.
    known = {line.text for lines in running_by_page(set()) for line in lines}
    dropped = running_by_page(known)
    if pages and any(line.cells for line in pages[0].lines):  # a form repeats at its top what it is about
        first_header, _ = edges[0]
        dropped[0] -= {line for line in first_header if not _PAGE_NUMBER.fullmatch(line.text)}
    return [
        page._replace(lines=_without_old_page_numbers([line for line in page.lines if line not in gone]))
        for page, gone in zip(pages, dropped, strict=True)
    ]


def _repeats(edges: list[tuple[list[Line], list[Line]]]) -> list[dict[Line, int]]:
    """For each page, on how many pages each line at its edges stands."""
    keys_by_page = []
    pages_with_key: Counter[Hashable] = Counter()
    for number, (top, bottom) in enumerate(edges):
        keys = {line: set(_keys(line, number)) for line in top[:_MAX_LINES] + bottom[:_MAX_LINES]}
        keys_by_page.append(keys)
        pages_with_key.update(set().union(*keys.values()))
    return [{line: max(pages_with_key[key] for key in own) for line, own in keys.items()} for keys in keys_by_page]


def _without_old_page_numbers(lines: list[Line]) -> list[Line]:
    """The lines without the page numbers that a text has in the middle of its sentences once it is paged anew."""
    numbers = {
        line
        for above, line, below in zip(lines, lines[1:], lines[2:], strict=False)
        if len(line.text) <= _LONGEST_PAGE_NUMBER and _is_old_page_number(above, line, below)
    }
    return [line for line in lines if line not in numbers] if numbers else lines


def _is_old_page_number(above: Line, line: Line, below: Line) -> bool:
    if not _PAGE_NUMBER.fullmatch(line.text):
        return False
    is_in_sentence = len(above.text) > _SHORT and below.text[0].islower()
    is_centred = line.left > above.left + _CENTRED * line.size
    is_apart = min(line.bottom - above.bottom, below.bottom - line.bottom) > _APART * line.size
    return is_in_sentence and is_centred and is_apart


def _edges(page: PdfPage) -> tuple[list[Line], list[Line]]:
    """The first few lines from the top inwards, and those from the bottom."""
    lines = sorted(page.lines, key=attrgetter("bottom"))
    return lines[: _MAX_LINES + 1], lines[::-1][: _MAX_LINES + 1]


def _keys(line: Line, page_number: int) -> Iterator[Hashable]:
    """Keys that one header shares on all its pages. Only a number that rises with the pages may differ."""
    yield line.text, round(line.size / _SIZE_STEP)  # the title is larger than a header of the same words
    for number in _NUMBER.finditer(line.text):
        before = line.text[: number.start()]
        after = line.text[number.end() :]
        if _BEFORE_PAGE_NUMBER.search(before[-_LOOK_BACK:]) or not (after or _NAMES_A_PART.match(before)):
            yield before, after, int(number[0]) - page_number


def _running(
    edge: list[Line], page: PdfPage, repeats: dict[Line, int], half_the_pages: float, known: set[str]
) -> list[Line]:
    """The lines at one edge of a page that are its header or footer: all up to the innermost that surely is."""
    certain = 0
    for position, line in enumerate(edge[:_MAX_LINES], 1):
        in_margin = not _MARGIN * page.height < line.bottom - line.size / 2 < (1 - _MARGIN) * page.height
        is_apart = position < len(edge) and abs(edge[position].bottom - line.bottom) > _APART * line.size
        count = repeats[line]
        if number := _PAGE_NUMBER.fullmatch(line.text):
            is_alone = is_apart or position == len(edge)
            is_likely = count > 1 or (in_margin and len(line.text) != _YEAR_DIGITS)
            if number["said"] or count > 2 or (is_alone and is_likely):
                certain = position
            continue
        signs = [in_margin, count > half_the_pages, count > 2 and _is_stamp(line)]
        if count < 2 or sum(signs) < 2:
            break
        is_short_stamp = len(line.text) < _SHORT and _is_stamp(line)
        is_everywhere = count > max(half_the_pages, _MANY_PAGES)
        if is_apart or line.text in known or (in_margin and is_everywhere and is_short_stamp):
            certain = position
    return edge[:certain]


def _is_stamp(line: Line) -> bool:
    """Whether a line is neither a sentence nor a labelled value, which are more likely the page's own text."""
    return not line.text.endswith((".", ".]")) and ": " not in line.text
