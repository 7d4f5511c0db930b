"""A note's list items and tasks, from the spans that the index keeps of them."""

import re
from dataclasses import dataclass, field
from functools import cached_property

from ontology_packs.expressions.limits import spend
from vault_views.dataview.inline_fields import Field, line_fields
from vault_views.files import File

_MARGIN = re.compile(r"[\s>]*+")
_ITEM = re.compile(r"(?P<symbol>\d+[.)]|[-*+])[ \t]*+(?:\[(?P<status>.?)\](?:(?P<space>[ \t]|$)|(?![(\[])))?[ \t]*+")
_BLOCK_ID = re.compile(r"(?<!\S)\^([a-zA-Z0-9-]+)\Z")


@dataclass(eq=False)
class ListItem:
    note: str = field(repr=False)  # the whole text
    start: int
    end: int  # of its own text, without the items under it
    line: int  # from 0
    first_line: int  # of the outermost list that it is in
    symbol: str
    status: str | None  # the character in a task's box. None for an item that is no task
    text_start: int
    parent: "ListItem | None"
    children: list["ListItem"] = field(default_factory=list)

    @cached_property
    def text(self) -> str:
        own = self.note[self.text_start : self.end].split("\n")
        while len(own) > 1 and not own[-1].strip(" \t>"):
            own.pop()
        return "\n".join(line.strip() for line in own)

    @property
    def last_line(self) -> int:
        return self.line + self.text.count("\n")

    @cached_property
    def fields(self) -> list[Field]:
        return line_fields(self.text.replace("\n", " "), in_item=True, in_task=self.status is not None)

    @property
    def block_id(self) -> str | None:
        return found[1] if "^" in self.text and (found := _BLOCK_ID.search(self.text)) else None

    @property
    def is_done(self) -> bool:
        return self.status in ("x", "X")

    @property
    def is_all_done(self) -> bool:
        return (self.is_done or self.status is None) and all(child.is_all_done for child in self.children)


def list_items(file: File) -> list[ListItem]:
    """All the items of a note's lists in their order, each linked with its parent and children."""
    items: list[ListItem] = []
    enclosing: list[tuple[ListItem, int]] = []  # outermost first, each with where the last item under it ends
    line = 0
    counted_to = 0
    for start, end in file.item_spans:
        spend()
        text = file.text
        if margin := _MARGIN.match(text, start):
            start = margin.end()
        if not (found := _ITEM.match(text, start)):
            continue
        line += text.count("\n", counted_to, start)
        counted_to = start
        first_line = line
        if enclosing:
            _, outermost_end = enclosing[0]
            is_in_same_list = not text[outermost_end:start].strip(" \t\n>")
            if is_in_same_list:
                first_line = items[-1].first_line
        while enclosing and enclosing[-1][1] <= start:
            enclosing.pop()
        parent = enclosing[-1][0] if enclosing else None
        item = ListItem(text, start, end, line, first_line, found["symbol"], _status(found), found.end(), parent)
        if parent:
            parent.end = min(parent.end, start)
            parent.children.append(item)
        enclosing.append((item, end))
        items.append(item)
    return items


def _status(item: re.Match[str]) -> str | None:
    """The character in an item's box. A box makes a task only if a space or the end of the line follows it."""
    stands_alone = item["space"] is not None or item.string.startswith("\n", item.end())
    return item["status"] if item["status"] and stands_alone else None
