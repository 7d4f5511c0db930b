"""Paragraphs put together as a `Note`. Their text is not parsed as Markdown, so no sign in it hides anything."""

import re
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from extractors.note import Lines, Note, Problem, blanked
from extractors.parsing.chunking import chunks_of, heading_text
from extractors.parsing.data_spans import encoded_spans
from extractors.parsing.markdown import Heading
from extractors.readers.limits import check_length

PARTLY_READ = "partly_read"
_MAX_TITLE = 300
_MAX_NAMED = 10
_HEADING = re.compile(r"^(#{1,6}[ \t]+\S.*)", re.MULTILINE)
_NOT_TEXT = re.compile(r"[\0-\x08\x0b-\x1f\x7f-\x9f\ud800-\udfff]")


class Paragraph(NamedTuple):
    text: str
    level: int = 0  # from 1 to 6 for a heading
    page_starts: Sequence[int] = ()  # offsets into `text`


def composed(paragraphs: Iterable[Paragraph], problems: Iterable[Problem] = ()) -> Note:
    """The paragraphs as one note. If its first heading has level 1, that is its title."""
    text, headings, pages = _laid_out(paragraphs)
    lines = Lines(text)
    not_words = encoded_spans(text, is_drawing=False)
    has_title = headings and headings[0].level == 1
    return Note(
        text=text,
        body_start=0,
        title=heading_text(text, headings[0])[:_MAX_TITLE] if has_title else None,
        aliases=[],
        tags=[],
        headings=[(heading.level, lines.number(heading.start), heading_text(text, heading)) for heading in headings],
        properties=[],
        links=[],
        chunks=chunks_of(blanked(text, not_words), 0, headings, lines, pages),
        problems=list(problems),
        not_prose=[],
        not_words=not_words,
        unread_keys=[],
        pages=pages,
    )


def _laid_out(paragraphs: Iterable[Paragraph]) -> tuple[str, list[Heading], list[int]]:
    """The paragraphs' text with blank lines between them, its headings, and the offsets at which its pages start."""
    parts = []
    headings = []
    pages = []
    offset = 0
    for words, level, page_starts in paragraphs:
        marker = "#" * level + " " if level else ""
        # A page that starts with a heading starts before the heading's marker.
        pages += [offset + len(marker) + start if start else offset for start in page_starts]
        if not words:
            continue
        part = marker + words
        if level:
            headings.append(Heading(offset, offset + len(part), level))
        parts.append(part)
        offset += len(part) + len("\n\n")
        check_length(offset)
    text = _NOT_TEXT.sub(" ", "\n\n".join(parts))
    if text and not text.endswith("\n"):
        text += "\n"
    return text, headings, [min(start, len(text)) for start in pages]


def with_headings(text: str) -> Iterator[Paragraph]:
    """The headings of a text, which are marked with `#` as in a note, and the stretches between them."""
    for position, piece in enumerate(_HEADING.split(text)):
        is_heading = position % 2 == 1
        if is_heading:
            marks, words = piece.split(maxsplit=1)
            yield Paragraph(words, len(marks))
        else:
            yield Paragraph(piece.strip("\n"))


def table_text(rows: list[list[str]], has_header: bool) -> str:
    """The rows as a Markdown table.

    Two columns are most often labels and their values, so their first row is the header only with `has_header`.
    """
    width = max(map(len, rows))
    if has_header or width > 2:
        header, *body = rows
    else:
        header = []
        body = rows
    full_header = header + [""] * (width - len(header))
    rule = ["---"] * width
    return "\n".join(_row_text(cells) for cells in [full_header, rule, *body])


def _row_text(cells: list[str]) -> str:
    return "| " + " | ".join(cell.replace("|", "\\|") for cell in cells) + " |"


def one_line(text: str) -> str:
    return " ".join(text.split())


def with_newlines(text: str) -> str:
    """The text with `\\n` at the end of every line, whichever system wrote it."""
    return text.replace("\r\n", "\n").replace("\r", "\n")


def listed(names: Sequence[str]) -> str:
    """The first few names with commas, and how many more there are."""
    named = ", ".join(names[:_MAX_NAMED])
    more = len(names) - _MAX_NAMED
    return f"{named} and {more} more" if more > 0 else named


def files_inside(names: Sequence[str]) -> list[Problem]:
    """The problem that these embedded files are not read, if there are any."""
    if not names:
        return []
    message = f"The files inside it are not read: {listed(names)}. Save them in the vault."
    return [Problem(PARTLY_READ, None, _NOT_TEXT.sub(" ", message))]
