"""The queries that stand in a note."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from vault_views.files import File

_FENCE = re.compile(r"(`{3,}|~{3,})[ \t]*(\w+)[ \t]*\n")
_FENCE_LINE = re.compile(r"^[ \t>]*(?:[-*+] +)?(`{3,}|~{3,})([^`\n]*)$", re.MULTILINE)
_SEARCH_KINDS = ("tasks", "query")


class QueryBlock(NamedTuple):
    kind: str  # dataview, base, embed, inline, dataviewjs, tasks or query
    source: str
    start: int
    end: int
    line: int
    margin: str  # what a further line needs to stay in the same quote or list item


def blocks_of(file: File) -> Iterator[QueryBlock]:
    line, position = 1, 0
    for start, end in sorted([*map(tuple, file.view_spans), *_search_spans(file.text)]):
        written = file.text[start:end].rstrip("\n")
        line, position = line + file.text.count("\n", position, start), start
        before = file.text[file.text.rfind("\n", 0, start) + 1 : start][:200]
        margin = re.sub(r"[^\t>]", " ", before) if re.fullmatch(r"[\s>*+\d.)-]*", before) else ""
        if fence := _FENCE.match(written):
            indent = re.compile(
                rf"^(?:[ \t]*>){{0,{margin.count('>')}}}[ \t]{{0,{len(margin.rpartition('>')[2])}}}", re.M
            )
            lines = indent.sub("", written[fence.end() :]).split("\n")
            kind, source = fence[2], "\n".join(lines[:-1] if lines[-1].strip().startswith(fence[1]) else lines)
        elif written.startswith("!"):
            kind, source = "embed", written[3:-2]
        else:
            code = written.strip("`").strip()
            kind, source = "dataviewjs" if code[0] == "$" else "inline", code.partition("=")[2].strip()
        yield QueryBlock(kind, source, start, start + len(written), line, margin)


def _search_spans(text: str) -> Iterator[tuple[int, int]]:
    """The blocks of the Tasks plugin and of Obsidian's search. They are not run, so the index does not list them."""
    opening = None
    for line in _FENCE_LINE.finditer(text):
        if opening is None:
            opening = line
        elif line[1].startswith(opening[1]) and not line[2].strip():
            if opening[2].strip() in _SEARCH_KINDS:
                yield opening.start(1), line.end()
            opening = None
