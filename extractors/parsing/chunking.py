"""Cutting a note into passages, along headings and paragraphs.

Cuts depend on nearby text only, so an edit leaves the other chunks, and their vectors, as they were.
"""

import re
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from itertools import zip_longest
from typing import NamedTuple
from zlib import crc32

from extractors.note import Chunk, Lines, Span
from extractors.parsing.markdown import Heading

MAX_CHUNK = 1000  # characters: about 250 tokens of English
_LONG_ENOUGH = 400  # characters that make a chunk without the next paragraph
_MAX_TITLE = 200  # characters of one heading in a chunk's path
_MAX_HEADING_MARKS = 12  # characters of `#` and space around a title
_PARAGRAPH = re.compile(r"\S.*(?:\n[^\S\n]*+\S.*)*+")  # lines up to a blank one
_CUT_MARKS = ("\n", ". ", "。", "; ", ", ", " ")  # where a long paragraph may be cut, the best first


class _PathStep(NamedTuple):
    """One of the headings that a passage stands under."""

    level: int
    title: str


def heading_text(visible: str, heading: Heading) -> str:
    """A heading's first line, without its `#` marks."""
    first_line = visible[heading.start : heading.end].strip().partition("\n")[0]
    closing_marks = " " + "#" * heading.level
    return first_line.lstrip("#").removesuffix(closing_marks).strip()


def chunks_of(
    visible: str, body_start: int, headings: list[Heading], lines: Lines, pages: Sequence[int] = ()
) -> list[Chunk]:
    """The body's passages in order, each with the path of headings above it.

    `visible` is the text with its comments and data blanked, and `pages` are the offsets at which pages start.
    """
    chunks = []
    for path, spans in _sections(visible, body_start, headings, pages):
        for start, end in spans:
            chunks.append(Chunk(path, lines.number(start), visible[start:end].rstrip()))
    return chunks


def _sections(
    visible: str, body_start: int, headings: list[Heading], pages: Sequence[int]
) -> Iterator[tuple[str, list[Span]]]:
    """The path of headings and the chunks' spans, for the text before the first heading and then under each."""
    introduction_end = headings[0].start if headings else len(visible)
    yield "", _chunk_spans(visible, body_start, introduction_end, pages)

    path: list[_PathStep] = []
    for heading, following in zip_longest(headings, headings[1:]):
        title = heading_text(visible, heading)
        while path and path[-1].level >= heading.level:
            path.pop()
        path.append(_PathStep(heading.level, title[:_MAX_TITLE]))

        start = heading.end if _fits_in_path(heading, title) else heading.start
        end = following.start if following else len(visible)
        spans = _chunk_spans(visible, start, end, pages)
        has_subsection = following is not None and following.level > heading.level
        if title and not spans and not has_subsection:
            spans = [(heading.start, heading.end)]  # or else no chunk would hold its words
        yield " > ".join([step.title for step in path if step.title]), spans


def _fits_in_path(heading: Heading, title: str) -> bool:
    """Whether a chunk's path can hold all of a heading's words. If not, they go into the chunk's text too.

    A paragraph with `---` right under it is a heading of several lines, and `title` is only the first.
    """
    length_with_underline = 2 * len(title)
    is_only_title = heading.end - heading.start < length_with_underline + _MAX_HEADING_MARKS
    return is_only_title and len(title) <= _MAX_TITLE


def _chunk_spans(visible: str, start: int, end: int, pages: Sequence[int]) -> list[Span]:
    """The chunks of one section. Short paragraphs share a chunk, if they are on one page."""
    spans = []
    chunk_start: int | None = None  # of the chunk being filled
    chunk_end = start
    for piece_start, piece_end in _pieces(visible, start, end):
        if chunk_start is None:
            chunk_start = piece_start
        elif piece_end - chunk_start > MAX_CHUNK or _turns_page(pages, chunk_start, piece_start):
            spans.append((chunk_start, chunk_end))
            chunk_start = piece_start
        chunk_end = piece_end
        if chunk_end - chunk_start >= _LONG_ENOUGH and _ends_chunk(visible[piece_start:piece_end]):
            spans.append((chunk_start, chunk_end))
            chunk_start = None
    if chunk_start is not None:
        spans.append((chunk_start, chunk_end))
    return spans


def _turns_page(pages: Sequence[int], earlier: int, later: int) -> bool:
    """Whether two offsets are on different pages."""
    return bisect_right(pages, earlier) < bisect_right(pages, later)


def _ends_chunk(piece: str) -> bool:
    """Whether a chunk that is long enough ends with this piece: with any long one, and with half of the short ones.

    The piece's own checksum picks that half, so that after an edit the cuts soon fall where they fell before.
    """
    return len(piece) >= _LONG_ENOUGH or crc32(piece.encode()) % 2 == 1


def _pieces(visible: str, start: int, end: int) -> Iterator[Span]:
    """The paragraphs between two offsets, with each that is too long for a chunk cut into several."""
    for paragraph in _PARAGRAPH.finditer(visible, start, end):
        position, paragraph_end = paragraph.span()
        while paragraph_end - position > MAX_CHUNK:
            cut = _next_cut(visible, position, paragraph_end)
            if not visible[position:cut].isspace():
                yield position, cut
            position = cut
        if visible[position:paragraph_end].strip():
            yield position, paragraph_end


def _next_cut(visible: str, start: int, end: int) -> int:
    """Where the first piece of a long paragraph ends: after the best mark in the second half of the room it has."""
    # No piece takes over three fifths of what is left, so that the last one is not a scrap.
    latest = start + min(MAX_CHUNK, (end - start) * 3 // 5)
    earliest = (start + latest) // 2
    for mark in _CUT_MARKS:
        position = visible.rfind(mark, earliest, latest)
        if position >= 0:
            return position + len(mark)
    return latest
