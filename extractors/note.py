"""A parsed note. It depends on the file's bytes alone, so it is cached by their hash."""

import re
import struct
from bisect import bisect_right
from collections.abc import Iterable
from itertools import accumulate, pairwise
from typing import Any, Literal, NamedTuple

from msgspec import Struct

Span = tuple[int, int]  # offsets into `Note.text`
PropertySource = Literal["frontmatter", "key_line", "fenced_key_line", "inline_field", "bracketed_field"]

MAX_QUOTE = 400
ATTACHED = "Attached: "  # opens the heading of a file in a mail
PAGE_UNITS = 10_000  # across a page, and down it
_QUOTE_LEAD = MAX_QUOTE // 4  # characters that a cut quote keeps before its words
_QUOTE_SEARCH = 20_000  # characters of a long line, in which those words are looked for


class Property(Struct, array_like=True, gc=False):
    key: str
    value: Any  # None, text as typed, or lists and mappings of these
    line: int
    source: PropertySource
    item_lines: list[int] = []


class Link(Struct, array_like=True, gc=False):
    target: str
    line: int
    in_body: bool = True
    is_embed: bool = False


class Chunk(Struct, array_like=True, gc=False):
    """A passage to embed and to show as a snippet."""

    heading: str  # the headings above it, joined by " > "
    line: int
    text: str


class Problem(Struct, array_like=True, gc=False):
    """What is wrong with a note, and how to mend it."""

    kind: str
    line: int | None
    message: str
    field: str | None = None


class Outline(Struct, array_like=True, gc=False):
    """The places of what Bases and Dataview ask about in a note's body."""

    tags: list[str] = []  # as written
    links: list[tuple[int, int, str | None]] = []  # start, end, and the destination of one in Markdown's form
    list_items: list[Span] = []  # each with the items under it
    views: list[Span] = []  # query blocks, inline queries and embedded bases


class WordBox(NamedTuple):
    """A word's place in the text, and on its upright page in `PAGE_UNITS` from the top left corner."""

    start: int
    end: int
    page: int  # from 1
    left: int
    top: int
    right: int
    bottom: int


class Note(Struct, array_like=True, gc=False):
    text: str  # the whole file, with every line end as "\n"
    body_start: int
    title: str | None
    aliases: list[str]
    tags: list[str]
    headings: list[tuple[int, int, str]]  # level, line and text
    properties: list[Property]
    links: list[Link]
    chunks: list[Chunk]
    problems: list[Problem]
    not_prose: list[Span]  # code, data, comments, struck-out text and machine-readable fields
    not_words: list[Span]  # base64 and drawing data
    unread_keys: list[tuple[str, int]]  # with their lines, in frontmatter that is not valid or in a merge conflict
    pages: list[int] = []  # where each starts in `text`. An empty page repeats the next one's offset
    ocr_pages: list[int] = []  # from 1
    outline: Outline | None = None  # an attachment has none
    boxes: bytes = b""  # of a PDF: a `WordBox` of native int32 for each word, in the text's order

    def word_boxes(self) -> list[WordBox]:
        return list(map(WordBox._make, struct.iter_unpack(f"{len(WordBox._fields)}i", self.boxes)))

    def file_spans(self) -> list[Span]:
        """A span for each file in the text.

        A mail has its own words and then each attached file, and others have one.
        """
        starts = [0]
        if self.outline is None:
            starts += [heading.start() for heading in re.finditer(f"\n## {ATTACHED}", self.text)]
        return list(pairwise([*starts, len(self.text)]))

    def prose(self) -> str:
        """The text with all but its prose blanked, so that offsets and lines are those of the file."""
        return blanked(self.text, [(0, self.body_start), *self.not_prose, *self.not_words])


class Lines:
    """Line numbers, from 1, for offsets into a text."""

    def __init__(self, text: str) -> None:
        self._starts = [0, *accumulate([len(line) + 1 for line in text.split("\n")])]
        self._text = text

    def number(self, offset: int) -> int:
        return bisect_right(self._starts, offset)

    def quote(self, number: int, around: str = "") -> str:
        """The line as it stands, or of a long line the part around some words."""
        number = min(number, len(self._starts) - 1)
        start = self._starts[number - 1]
        end = self._starts[number] - 1
        if end - start > MAX_QUOTE:
            found_at = self._text.find(around, start, min(end, start + _QUOTE_SEARCH))
            start = max(start, found_at - _QUOTE_LEAD)
        return self._text[start : min(end, start + MAX_QUOTE)].strip()


def blanked(text: str, spans: Iterable[Span], filler: str = " ") -> str:
    """`text` with the spans overwritten. Line ends stay."""
    parts: list[str] = []
    position = 0
    for start, end in sorted(spans):
        start = max(start, position)
        if end > start:
            parts.append(text[position:start])
            parts.append("\n".join([filler * len(line) for line in text[start:end].split("\n")]))
            position = end
    if not parts:
        return text
    return "".join(parts) + text[position:]


def texts_of(value: Any) -> list[str]:
    """Every non-blank scalar in a property's value."""
    if isinstance(value, str):
        return [value] if value and not value.isspace() else []
    items = value.values() if isinstance(value, dict) else value or ()
    return [text for item in items for text in texts_of(item)]
