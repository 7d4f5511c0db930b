"""Where a note's Markdown has code, math, struck text, headings, links and list items."""

from dataclasses import dataclass, field
from typing import Any, NamedTuple

from pyromark import Options, events_with_range

from extractors.note import Span
from extractors.parsing.struck_text import struck_spans

CODE_FILLER = "\0"  # what code is blanked with: not a space, which would let a tag start after it
_OPTIONS = (
    Options.ENABLE_TABLES
    | Options.ENABLE_WIKILINKS
    | Options.ENABLE_MATH
    | Options.ENABLE_STRIKETHROUGH
    | Options.ENABLE_TASKLISTS
    | Options.ENABLE_FOOTNOTES
)
_MARKDOWN_LINK_TYPES = ("Inline", "Reference")  # `[words](file)` and `[words][label]`


class Heading(NamedTuple):
    start: int
    end: int
    level: int


class MarkdownLink(NamedTuple):
    """A link or an image in Markdown's own form, and so not a wikilink."""

    start: int
    end: int
    destination: str


@dataclass
class Structure:
    """The elements of a note's body by kind, with offsets into the whole note."""

    code_blocks: list[Span] = field(default_factory=list)
    inline_code: list[Span] = field(default_factory=list)
    math: list[Span] = field(default_factory=list)
    struck: list[Span] = field(default_factory=list)  # struck out, or hidden by HTML
    headings: list[Heading] = field(default_factory=list)
    markdown_links: list[MarkdownLink] = field(default_factory=list)
    list_items: list[Span] = field(default_factory=list)  # each with the items under it


class _Offsets:
    """Turns the parser's UTF-8 offsets into offsets in the note. Quick when asked in rising order."""

    def __init__(self, body: str, body_start: int) -> None:
        self._utf8 = None if body.isascii() else body.encode()
        # One place, counted both ways. It moves to the start of each range that is asked about.
        self._byte = 0
        self._character = body_start

    def span(self, byte_range: Any) -> Span:
        start = byte_range["start"]
        end = byte_range["end"]
        if self._utf8 is None:
            return self._character + start, self._character + end
        if start >= self._byte:
            self._character += len(self._utf8[self._byte : start].decode())
        else:
            self._character -= len(self._utf8[start : self._byte].decode())
        self._byte = start
        return self._character, self._character + len(self._utf8[start:end].decode())


def read_structure(text: str, body_start: int) -> Structure:
    """The elements that the Markdown parser finds in `text`, from `body_start` on."""
    body = text[body_start:]
    structure = Structure()
    offsets = _Offsets(body, body_start)
    html: list[Span] = []
    strikethroughs: list[Span] = []
    # An event that matters is a dict of one key, such as {"Code": "x"}, {"Start": "Item"} or {"Start": {"Link": ...}}.
    events: Any = events_with_range(body, options=_OPTIONS)
    for event, byte_range in events:
        if type(event) is not dict or "Text" in event or "End" in event:
            continue
        if "Start" in event:
            element = event["Start"]
            if element == "Item":
                structure.list_items.append(offsets.span(byte_range))
            elif element == "Strikethrough":
                strikethroughs.append(offsets.span(byte_range))
            elif type(element) is dict:
                _add_element(structure, element, offsets, byte_range)
        elif "Code" in event:
            structure.inline_code.append(offsets.span(byte_range))
        elif "InlineHtml" in event or "Html" in event:
            html.append(offsets.span(byte_range))
        elif "InlineMath" in event or "DisplayMath" in event:
            structure.math.append(offsets.span(byte_range))
    if strikethroughs or html or structure.math:
        structure.struck = struck_spans(text, strikethroughs, html, structure.math)
    return structure


def _add_element(structure: Structure, element: dict[str, Any], offsets: _Offsets, byte_range: Any) -> None:
    """Adds an element to `structure` if it is a heading, a code block or a Markdown link."""
    if "Heading" in element:
        start, end = offsets.span(byte_range)
        level = int(element["Heading"]["level"].removeprefix("H"))
        structure.headings.append(Heading(start, end, level))
    elif "CodeBlock" in element:
        structure.code_blocks.append(offsets.span(byte_range))
    else:
        link = element.get("Link") or element.get("Image")
        if link and link["link_type"] in _MARKDOWN_LINK_TYPES:
            start, end = offsets.span(byte_range)
            structure.markdown_links.append(MarkdownLink(start, end, link["dest_url"]))
