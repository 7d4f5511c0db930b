"""A note's list items and tasks, from the spans that the index keeps of them."""

import re
from dataclasses import dataclass, field
from functools import cached_property

from ontology_packs.expressions.limits import spend
from vault_views.dataview.inline_fields import Field, line_fields
from vault_views.files import File

_MARGIN = re.compile(r"[\s>]*+")
_ITEM = re.compile(r"(\d+[.)]|[-*+])[ \t]*+(?:\[(.?)\](?:([ \t]|$)|(?![(\[])))?[ \t]*+")
_BLOCK_ID = re.compile(r"(?<!\S)\^([a-zA-Z0-9-]+)\Z")


@dataclass(eq=False)
class ListItem:
    note: str = field(repr=False)  # the whole text
    start: int
    end: int  # of its own text, without the items under it
    line: int  # from 0
    first_line: int  # of the outermost list that it is in
    symbol: str
    status: str | None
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
    items: list[ListItem] = []
    around: list[tuple[ListItem, int]] = []  # with where the last item under it ends
    line = position = 0
    for start, end in file.item_spans:
        spend()
        text = file.text
        start = margin.end() if (margin := _MARGIN.match(text, start)) else start
        if not (found := _ITEM.match(text, start)):
            continue
        line, position = line + text.count("\n", position, start), start
        continues_item = bool(around) and not text[around[0][1] : start].strip(" \t\n>")
        while around and around[-1][1] <= start:
            around.pop()
        parent = around[-1][0] if around else None
        status = (
            found[2] if found[2] and (found[3] is not None or text[found.end() : found.end() + 1] == "\n") else None
        )
        first_line = items[-1].first_line if continues_item else line
        item = ListItem(text, start, end, line, first_line, found[1], status, found.end(), parent)
        if parent:
            parent.end = min(parent.end, start)
            parent.children.append(item)
        around.append((item, end))
        items.append(item)
    return items
