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
    """A heading of level 1 at the top is the title."""
    parts, headings, pages, end = [], [], [], 0
    for words, level, page_starts in paragraphs:
        marker = "#" * level + " " if level else ""
        pages += [end + (start and len(marker) + start) for start in page_starts]
        if words:
            if level:
                headings.append(Heading(end, end + len(marker) + len(words), level))
            parts.append(marker + words)
            end += len(parts[-1]) + 2
            check_length(end)
    text = _NOT_TEXT.sub(" ", "\n\n".join(parts))
    text += "\n" if text and not text.endswith("\n") else ""
    pages = [min(start, len(text)) for start in pages]
    lines, not_words = Lines(text), encoded_spans(text, is_drawing=False)
    return Note(
        text=text,
        body_start=0,
        title=heading_text(text, headings[0])[:_MAX_TITLE] if headings and headings[0].level == 1 else None,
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


def with_headings(text: str) -> Iterator[Paragraph]:
    """Of a text whose headings are marked as in a note."""
    for position, piece in enumerate(_HEADING.split(text)):
        if position % 2:
            marks, words = piece.split(maxsplit=1)
            yield Paragraph(words, len(marks))
        else:
            yield Paragraph(piece.strip("\n"))


def table_text(rows: list[list[str]], has_header: bool) -> str:
    """Two columns are most often labels and their values, so their first row is a header only if it is marked so."""
    width = max(map(len, rows))
    head, *body = rows if has_header or width > 2 else [[], *rows]
    lines = [head + [""] * (width - len(head)), ["---"] * width, *body]
    return "\n".join("| " + " | ".join(cell.replace("|", "\\|") for cell in cells) + " |" for cells in lines)


def one_line(text: str) -> str:
    return " ".join(text.split())


def with_newlines(text: str) -> str:
    return text.replace("\r\n", "\n").replace("\r", "\n")


def listed(names: Sequence[str]) -> str:
    return ", ".join(names[:_MAX_NAMED]) + (f" and {len(names) - _MAX_NAMED} more" if len(names) > _MAX_NAMED else "")


def files_inside(names: Sequence[str]) -> list[Problem]:
    message = f"The files inside it are not read: {listed(names)}. Save them in the vault."
    return [Problem(PARTLY_READ, None, _NOT_TEXT.sub(" ", message))] if names else []
