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
    edges = [_edges(page) for page in pages]
    keys = [
        {line: set(_keys(line, number)) for edge in both for line in edge[:_MAX_LINES]}
        for number, both in enumerate(edges)
    ]
    counts = Counter(key for page in keys for key in set().union(*page.values()))
    most = sum(bool(page.lines) for page in pages) / 2
    repeats = [{line: max(counts[key] for key in own) for line, own in page.items()} for page in keys]

    def running(known: set[str]) -> list[set[Line]]:
        return [
            {line for edge in both for line in _running(edge, page, repeated, most, known)}
            for page, both, repeated in zip(pages, edges, repeats, strict=True)
        ]

    # A footer that stands apart on some pages is known on those where the text comes close to it.
    dropped = running({line.text for lines in running(set()) for line in lines})
    if pages and any(line.cells for line in pages[0].lines):  # a form repeats at its top what it is about
        dropped[0] -= {line for line in edges[0][0] if not _PAGE_NUMBER.fullmatch(line.text)}
    return [
        page._replace(lines=_uninterrupted([line for line in page.lines if line not in gone]))
        for page, gone in zip(pages, dropped, strict=True)
    ]


def _uninterrupted(lines: list[Line]) -> list[Line]:
    """A text that was paged anew has its old page numbers in the middle of its sentences."""
    numbers = {
        line
        for above, line, below in zip(lines, lines[1:], lines[2:], strict=False)
        if len(line.text) < 7
        and _PAGE_NUMBER.fullmatch(line.text)
        and len(above.text) > _SHORT
        and below.text[0].islower()
        and line.left > above.left + 10 * line.size
        and min(line.bottom - above.bottom, below.bottom - line.bottom) > _APART * line.size
    }
    return [line for line in lines if line not in numbers] if numbers else lines


def _edges(page: PdfPage) -> tuple[list[Line], list[Line]]:
    """The lines from the top inwards, and from the bottom."""
    lines = sorted(page.lines, key=attrgetter("bottom"))
    return lines[: _MAX_LINES + 1], lines[::-1][: _MAX_LINES + 1]


def _keys(line: Line, page_number: int) -> Iterator[Hashable]:
    """Equal on two pages for one header: only a number that rises with the pages may differ."""
    yield line.text, round(line.size / 3)  # the title is larger than a header of the same words
    for number in _NUMBER.finditer(line.text):
        before, after = line.text[: number.start()], line.text[number.end() :]
        if _BEFORE_PAGE_NUMBER.search(before[-7:]) or not (after or _NAMES_A_PART.match(before)):
            yield before, after, int(number[0]) - page_number


def _running(edge: list[Line], page: PdfPage, repeats: dict[Line, int], most: float, known: set[str]) -> list[Line]:
    certain = 0
    for position, line in enumerate(edge[:_MAX_LINES], 1):
        in_margin = not _MARGIN * page.height < line.bottom - line.size / 2 < (1 - _MARGIN) * page.height
        is_apart = position < len(edge) and abs(edge[position].bottom - line.bottom) > _APART * line.size
        count, is_short_stamp = repeats[line], len(line.text) < _SHORT and _is_stamp(line)
        if number := _PAGE_NUMBER.fullmatch(line.text):
            is_alone = is_apart or position == len(edge)
            if number["said"] or count > 2 or (is_alone and (count > 1 or (in_margin and len(line.text) != 4))):
                certain = position
        elif count < 2 or [in_margin, count > most, count > 2 and _is_stamp(line)].count(True) < 2:
            break
        elif is_apart or line.text in known or (in_margin and count > max(most, 4) and is_short_stamp):
            certain = position
    return edge[:certain]


def _is_stamp(line: Line) -> bool:
    """A sentence or a labelled value is more likely the page's own."""
    return not line.text.endswith((".", ".]")) and ": " not in line.text
