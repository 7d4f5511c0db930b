"""Where a note's Markdown has code, math, headings, links and list items."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from pyromark import Options, events_with_range

from extractors.note import Span

OPTIONS = (
    Options.ENABLE_TABLES
    | Options.ENABLE_WIKILINKS
    | Options.ENABLE_MATH
    | Options.ENABLE_STRIKETHROUGH
    | Options.ENABLE_TASKLISTS
    | Options.ENABLE_FOOTNOTES
)
_HTML_TAG = re.compile(r"<(?P<closes>/)?(?P<name>[a-zA-Z]\w*)(?P<attributes>\s[^<>]*)?>")
_REST_OF_NUMBER = re.compile(r"(?:[,.]?\d)+")
_LOOKED_BACK = 500  # characters
_STRIKING_TAGS = ("s", "del", "strike")
_STRIKING_ATTRIBUTE = re.compile(r"line-through|display:\s*none|visibility:\s*hidden|\shidden(?:\s|=|$)", re.I)


class Heading(NamedTuple):
    start: int
    end: int
    level: int


@dataclass
class Structure:
    code_blocks: list[Span] = field(default_factory=list)
    inline_code: list[Span] = field(default_factory=list)
    math: list[Span] = field(default_factory=list)
    struck: list[Span] = field(default_factory=list)
    headings: list[Heading] = field(default_factory=list)
    markdown_links: list[tuple[int, int, str]] = field(default_factory=list)  # start, end and destination
    list_items: list[Span] = field(default_factory=list)  # each with the items under it


class _Offsets:
    """Turns the parser's UTF-8 offsets into offsets in the note. Quick when asked in rising order."""

    def __init__(self, body: str, body_start: int) -> None:
        self._data = None if body.isascii() else body.encode()
        self._byte, self._character = 0, body_start

    def span(self, place: Any) -> Span:
        start, end = place["start"], place["end"]
        if self._data is None:
            return self._character + start, self._character + end
        passed = len(self._data[min(start, self._byte) : max(start, self._byte)].decode())
        self._character += passed if start > self._byte else -passed
        self._byte = start
        return self._character, self._character + len(self._data[start:end].decode())


def read_structure(text: str, body_start: int) -> Structure:
    body = text[body_start:]
    structure, offsets = Structure(), _Offsets(body, body_start)
    html: list[Span] = []
    events: Any = events_with_range(body, options=OPTIONS)
    for event, place in events:
        if type(event) is not dict or "Text" in event or "End" in event:
            continue
        if "Code" in event:
            structure.inline_code.append(offsets.span(place))
        elif "InlineHtml" in event or "Html" in event:
            html.append(offsets.span(place))
        elif "InlineMath" in event or "DisplayMath" in event:
            structure.math.append(offsets.span(place))
        elif (tag := event.get("Start")) == "Strikethrough":
            start, end = offsets.span(place)
            if text.startswith("~~", start):  # one tilde means "about"
                structure.struck.append((start, end))
        elif tag == "Item":
            structure.list_items.append(offsets.span(place))
        elif type(tag) is dict:
            if "Heading" in tag:
                structure.headings.append(Heading(*offsets.span(place), int(tag["Heading"]["level"][1])))
            elif "CodeBlock" in tag:
                structure.code_blocks.append(offsets.span(place))
            elif (link := tag.get("Link") or tag.get("Image")) and link["link_type"] in ("Inline", "Reference"):
                structure.markdown_links.append((*offsets.span(place), link["dest_url"]))
    structure.struck += _struck_by_tags(text, html)
    structure.struck += _struck_between_dollars(text, structure.math)
    structure.struck = [_with_split_number(text, span) for span in structure.struck]
    return structure


def _struck_between_dollars(text: str, math: list[Span]) -> Iterator[Span]:
    """The parser takes the middle of `~~$900~~$750` for math."""
    for start, end in math:
        if (closing := text.find("~~", start, end)) >= 0:
            before = text[max(0, closing - _LOOKED_BACK) : closing].rpartition("\n")[2]
            if before.count("~~") % 2:
                yield closing - len(before) + before.rindex("~~"), closing + len("~~")


def _with_split_number(text: str, struck: Span) -> Span:
    """Neither half of `7<s>0</s>50` is a number that the note states."""
    start, end = struck
    after = _REST_OF_NUMBER.match(text, end)
    if not (after and text[start - 1 : start].isdigit()):
        return struck
    before = text[max(0, start - _LOOKED_BACK) : start]
    return start - len(before) + len(before.rstrip("0123456789,.")), after.end()


def _struck_by_tags(text: str, html: list[Span]) -> Iterator[Span]:
    """Each element that strikes or hides its words, from its opening tag to its closing one."""
    opened: dict[str, list[int | None]] = {}  # for each name, where its open elements start if they strike
    for tag in (tag for span in html for tag in _HTML_TAG.finditer(text, *span)):
        name = tag["name"].lower()
        if not tag["closes"]:
            strikes = name in _STRIKING_TAGS or _STRIKING_ATTRIBUTE.search(tag["attributes"] or "")
            opened.setdefault(name, []).append(tag.start() if strikes else None)
        elif opened.get(name) and (start := opened[name].pop()) is not None:
            yield start, tag.end()
