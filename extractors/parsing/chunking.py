"""Cutting a note into passages, along headings and paragraphs.

Cuts depend on nearby text only, so an edit leaves the other chunks, and their vectors, as they were.
"""

import re
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from zlib import crc32

from extractors.note import Chunk, Lines, Span
from extractors.parsing.markdown import Heading

MAX_CHUNK = 1000  # characters: about 250 tokens of English
_STANDS_ALONE = 400
_MAX_HEADING = 200
_PARAGRAPH = re.compile(r"\S.*(?:\n[^\S\n]*+\S.*)*+")
_CUTS = ("\n", ". ", "。", "; ", ", ", " ")


def heading_text(visible: str, heading: Heading) -> str:
    first_line = visible[heading.start : heading.end].strip().partition("\n")[0]
    return first_line.lstrip("#").removesuffix(" " + "#" * heading.level).strip()


def chunks_of(
    visible: str, body_start: int, headings: list[Heading], lines: Lines, pages: Sequence[int] = ()
) -> list[Chunk]:
    chunks: list[Chunk] = []
    above: list[tuple[int, str]] = []
    ends = [*(heading.start for heading in headings), len(visible)]
    for index, heading in enumerate([None, *headings]):
        start = body_start
        if heading:
            title = heading_text(visible, heading)
            above = [*(entry for entry in above if entry[0] < heading.level), (heading.level, title[:_MAX_HEADING])]
            fits = len(title) <= _MAX_HEADING and heading.end - heading.start < 2 * len(title) + 12
            start = heading.end if fits else heading.start
        path = " > ".join([title for _, title in above if title])
        spans = list(_packed(visible, start, ends[index], pages))
        leads_deeper = heading and index < len(headings) and headings[index].level > heading.level
        if heading and not spans and not leads_deeper and above[-1][1]:
            spans = [(heading.start, heading.end)]
        chunks += [Chunk(path, lines.number(begin), visible[begin:end].rstrip()) for begin, end in spans]
    return chunks


def _packed(visible: str, start: int, end: int, pages: Sequence[int]) -> Iterator[Span]:
    """Short paragraphs of one page share a chunk, up to a long one or one that its checksum picks."""
    opened: Span | None = None
    for paragraph in _PARAGRAPH.finditer(visible, start, end):
        for begin, stop in _pieces(visible, *paragraph.span()):
            if opened and (stop - opened[0] > MAX_CHUNK or bisect_right(pages, opened[0]) < bisect_right(pages, begin)):
                yield opened
                opened = None
            opened = (opened[0] if opened else begin, stop)
            if stop - begin >= _STANDS_ALONE or (
                stop - opened[0] >= _STANDS_ALONE and crc32(visible[begin:stop].encode()) % 2
            ):
                yield opened
                opened = None
    if opened:
        yield opened


def _pieces(visible: str, start: int, end: int) -> Iterator[Span]:
    while end - start > MAX_CHUNK:
        # The last two pieces share the rest, so that no scrap is left over.
        limit = start + min(MAX_CHUNK, (end - start) * 3 // 5)
        earliest = (start + limit) // 2
        cut = next((at + len(mark) for mark in _CUTS if (at := visible.rfind(mark, earliest, limit)) >= 0), limit)
        if not visible[start:cut].isspace():
            yield start, cut
        start = cut
    if visible[start:end].strip():
        yield start, end
