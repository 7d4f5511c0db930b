"""The queries that stand in a note."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from vault_views.files import File

_FENCE = re.compile(r"(`{3,}|~{3,})[ \t]*(\w+)[ \t]*\n")
_FENCE_LINE = re.compile(r"^[ \t>]*(?:[-*+] +)?(?P<marks>`{3,}|~{3,})(?P<language>[^`\n]*)$", re.MULTILINE)
_QUOTE_AND_LIST_MARKS = re.compile(r"[\s>*+\d.)-]*")
_LONGEST_MARGIN = 200
_SEARCH_KINDS = ("tasks", "query")


class QueryBlock(NamedTuple):
    kind: str  # dataview, base, embed, inline, dataviewjs, tasks or query
    source: str
    start: int
    end: int
    line: int
    margin: str  # what a further line needs to stay in the same quote or list item


def blocks_of(file: File) -> Iterator[QueryBlock]:
    """The queries in a note, in their order."""
    text = file.text
    spans = [(start, end) for start, end in file.view_spans]
    spans += _search_spans(text)
    line = 1
    counted_to = 0
    for start, end in sorted(spans):
        line += text.count("\n", counted_to, start)
        counted_to = start
        written = text[start:end].rstrip("\n")
        margin = _margin_at(text, start)
        kind, source = _kind_and_source(written, margin)
        yield QueryBlock(kind, source, start, start + len(written), line, margin)


def _margin_at(text: str, start: int) -> str:
    """The marks of quotes and lists before a block, with the bullets as spaces. Empty if it follows words."""
    line_start = text.rfind("\n", 0, start) + 1
    before = text[line_start:start][:_LONGEST_MARGIN]
    return re.sub(r"[^\t>]", " ", before) if _QUOTE_AND_LIST_MARKS.fullmatch(before) else ""


def _kind_and_source(written: str, margin: str) -> tuple[str, str]:
    """What a fenced block, an embed or a piece of inline code is, and the query in it."""
    if fence := _FENCE.match(written):
        marks, language = fence.groups()
        lines = _without_margin(written[fence.end() :], margin).split("\n")
        if lines[-1].strip().startswith(marks):
            lines.pop()
        return language, "\n".join(lines)
    if written.startswith("!"):
        return "embed", written[len("![[") : -len("]]")]
    code = written.strip("`").strip()
    kind = "dataviewjs" if code.startswith("$") else "inline"
    return kind, code.partition("=")[2].strip()


def _without_margin(text: str, margin: str) -> str:
    quotes = margin.count(">")
    spaces = len(margin.rpartition(">")[2])
    return re.sub(rf"^(?:[ \t]*>){{0,{quotes}}}[ \t]{{0,{spaces}}}", "", text, flags=re.MULTILINE)


def _search_spans(text: str) -> Iterator[tuple[int, int]]:
    """The blocks of the Tasks plugin and of Obsidian's search. They are not run, so the index does not list them."""
    opening = None
    for line in _FENCE_LINE.finditer(text):
        if opening is None:
            opening = line
        elif line["marks"].startswith(opening["marks"]) and not line["language"].strip():
            if opening["language"].strip() in _SEARCH_KINDS:
                yield opening.start("marks"), line.end()
            opening = None
