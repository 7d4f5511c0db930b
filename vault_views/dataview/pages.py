"""Notes, their `file` and their list items as Dataview's objects. A member is worked out when it is asked for."""

import re
from bisect import bisect_right
from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace
from datetime import datetime
from functools import cached_property
from typing import Any

from index_store.vault.obsidian_config import VaultConfig
from ontology_packs.expressions.durations import midnight
from ontology_packs.expressions.links import Link
from vault_views.dataview import literals
from vault_views.dataview.inline_fields import Field, keys_meant, line_fields, one_or_all, with_plain_forms
from vault_views.dataview.list_items import ListItem, list_items
from vault_views.dataview.values import Record
from vault_views.files import File, Vault

_FRONTMATTER = re.compile(r"---+[ \t]*\n(?:.*\n)*?---+[ \t]*$", re.MULTILINE)
_TASK_BOX = re.compile(r"[-*+.)][ \t]+\[.\]")
_MAYBE_TAG = re.compile(r"#[^\s,;.:!?'\"`()\[\]{}]+")
_DATE_KEYS = {
    "created": ("created", "ctime", "cday"),
    "due": ("due", "duetime", "dueday"),
    "completion": ("completed", "completion", "comptime", "compday"),
    "start": ("start",),
    "scheduled": ("scheduled",),
}


class Pages:
    def __init__(self, vault: Vault) -> None:
        self.vault = vault
        self._pages: dict[str, Page] = {}

    @cached_property
    def paths(self) -> Mapping[str, object]:
        """The notes, and with entities' values also the attachments that are entities."""
        entities = self.vault.entities
        return dict.fromkeys(sorted({*self.vault.notes, *entities.members})) if entities else self.vault.notes

    def page(self, path: str) -> "Page":
        if path not in self._pages:
            self._pages[path] = Page(self, self.vault.file(path))
        return self._pages[path]

    @cached_property
    def bookmarked(self) -> set[str]:
        """The paths in Obsidian's bookmarks, also within groups."""
        waiting = VaultConfig(self.vault.snapshot.locations.vault).setting(".obsidian/bookmarks.json", "items", list)
        paths = set()
        while waiting:
            if isinstance(item := waiting.pop(), dict):
                paths.add(str(item.get("path")))
                if isinstance(item.get("items"), list):
                    waiting += item["items"]
        return paths


class Page(Record):
    """A note as a row. Its members are its properties, its inline fields and `file`."""

    def __init__(self, pages: Pages, file: File) -> None:
        super().__init__()
        self.pages = pages
        self.file = file
        self.zone = file.vault.now.tzinfo

    def names(self) -> list[str]:
        return list(dict.fromkeys(["file", *with_plain_forms([*self.file.frontmatter, *self._inline])]))

    def find(self, name: str) -> Any:
        if name == "file":
            return FileRecord(self)
        value = one_or_all(self._written_values(name))
        if value is None:
            value = literals.property_value(self.file.from_entity(name), self.zone)
        elif (corrected := self.file.corrected(name, value)) is not value:
            value = literals.property_value(corrected, self.zone)
        return self.resolved(value)

    def _written_values(self, name: str) -> list[Any]:
        """What the note gives for a name, in its frontmatter and in inline fields."""
        frontmatter = self.file.frontmatter
        inline = self._inline
        keys = [name] if name in frontmatter else keys_meant(name, frontmatter | inline)
        values = []
        for key in keys:
            if key in frontmatter:
                values.append(literals.property_value(frontmatter[key], self.zone))
            if key in inline:
                values += [literals.inline_value(text, self.zone) for text in inline[key]]
        return values

    def resolved(self, value: Any) -> Any:
        """The value, with each link in it given the path of the file that it means."""
        if isinstance(value, Link):
            path = self.file.vault.resolve(value.path, self.file.path) or value.path
            return Link(path, value.subpath, value.display, value.embed)
        if isinstance(value, list):
            return [self.resolved(item) for item in value]
        return {key: self.resolved(item) for key, item in value.items()} if isinstance(value, dict) else value

    @cached_property
    def list_items(self) -> list[ListItem]:
        return list_items(self.file)

    @cached_property
    def records(self) -> dict[ListItem, "ItemRecord"]:
        return {item: ItemRecord(self, item) for item in self.list_items}

    @property
    def tasks(self) -> list["ItemRecord"]:
        if not (self.file.item_spans and _TASK_BOX.search(self.file.text)):
            return []
        return [record for item, record in self.records.items() if item.status is not None]

    @cached_property
    def headings(self) -> list[str]:
        lines = self.file.text.split("\n")
        return [literals.heading_name(lines[line]) for line in self.file.heading_lines]

    @cached_property
    def _inline(self) -> dict[str, list[str]]:
        """The texts of the inline fields, by key."""
        fields: dict[str, list[str]] = {}
        if self.file.has_inline_fields:
            for key, text in self._inline_fields():
                fields.setdefault(key, []).append(text)
        return fields

    def _inline_fields(self) -> Iterator[Field]:
        """The page's inline fields: first those of list items, and then those of other lines. A task keeps its own."""
        text = self.file.text
        # Reading the lists is slow. An item has a field only after `::` or an emoji.
        lists_may_have_fields = not text.isascii() or any(
            text.find("::", start, end) >= 0 for start, end in self.file.item_spans
        )
        items = self.list_items if lists_may_have_fields else []
        for item in items:
            if item.status is None:
                yield from item.fields
        lines_of_items = {line for item in items for line in range(item.line, item.last_line + 1)}
        frontmatter = _FRONTMATTER.match(text)
        first_line = frontmatter[0].count("\n") + 1 if frontmatter else 0
        for number, line in enumerate(text.split("\n")[first_line:], first_line):
            if "::" in line and number not in lines_of_items:
                yield from line_fields(line.strip())

    def day(self) -> datetime | None:
        """The day that the note is about: from a property `date` or `day`, or else from its name."""
        for key in [key for key in (*self.file.frontmatter, *self._inline) if key.lower() in ("date", "day")]:
            value = self.get(key)
            if isinstance(value, list) and value:
                value = value[0]
            if isinstance(value, Link):
                value = literals.date_in_name(f"{value.target} {value.display}", self.zone)
            if isinstance(value, datetime):
                return value
        return literals.date_in_name(self.file.stem, self.zone)

    def exact_tags(self) -> list[str]:
        return list(dict.fromkeys([*self.file.body_tags, *self.file.property_tags]))

    def tags(self) -> list[str]:
        """The note's tags and all those above them: `#a/b` gives `#a` too."""
        levels = (tag.rsplit("/", depth)[0] for tag in self.exact_tags() for depth in range(tag.count("/") + 1))
        return list(dict.fromkeys(levels))


_FILE_MEMBERS: dict[str, Callable[[Page], Any]] = {
    "path": lambda page: page.file.path,
    "folder": lambda page: page.file.folder,
    "name": lambda page: page.file.stem if page.file.extension.lower() == "md" else page.file.full_name,
    "link": lambda page: Link(page.file.path),
    "outlinks": lambda page: page.resolved([literals.as_dataview_link(link) for link in page.file.links]),
    "inlinks": lambda page: [Link(path) for path in page.file.vault.linking_to(page.file.path)],
    "etags": Page.exact_tags,
    "tags": Page.tags,
    "aliases": lambda page: list(dict.fromkeys(page.file.listed(("aliases", "alias"), ","))),
    "lists": lambda page: list(page.records.values()),
    "tasks": lambda page: page.tasks,
    "ctime": lambda page: page.file.created,
    "cday": lambda page: midnight(page.file.created),
    "mtime": lambda page: page.file.modified,
    "mday": lambda page: midnight(page.file.modified),
    "size": lambda page: page.file.size,
    "starred": lambda page: page.file.path in page.pages.bookmarked,
    "frontmatter": lambda page: page.file.frontmatter,
    "ext": lambda page: page.file.extension,
    "day": Page.day,
}


class FileRecord(Record):
    """A page's `file`."""

    def __init__(self, page: Page) -> None:
        super().__init__()
        self._page = page

    def names(self) -> list[str]:
        return [name for name in _FILE_MEMBERS if name != "day" or self.get("day")]

    def find(self, name: str) -> Any:
        return _FILE_MEMBERS[name](self._page) if name in _FILE_MEMBERS else None


class ItemRecord(Record):
    """A list item or a task. Its members are Dataview's own, and its inline fields."""

    def __init__(self, page: Page, item: ListItem) -> None:
        super().__init__()
        self.page = page
        self.item = item

    @cached_property
    def _fields(self) -> dict[str, list[Any]]:
        fields: dict[str, list[Any]] = {}
        for key, text in self.item.fields:
            fields.setdefault(key, []).append(self.page.resolved(literals.inline_value(text, self.page.zone)))
        return fields

    def names(self) -> list[str]:
        names = [name for name in _ITEM_MEMBERS if name not in ("parent", "blockId") or self.get(name) is not None]
        names += with_plain_forms(self._fields)
        if self.item.status is not None:
            names += [*_TASK_MEMBERS, *(name for name in _DATE_KEYS if self.get(name))]
        return list(dict.fromkeys(names))

    def find(self, name: str) -> Any:
        if self.item.status is not None:
            if name in _TASK_MEMBERS:
                return _TASK_MEMBERS[name](self.item)
            for key in _DATE_KEYS.get(name, ()):
                if key in self._fields and self._fields[key][0]:
                    return self._fields[key][0]
        if name in _ITEM_MEMBERS and (value := _ITEM_MEMBERS[name](self)) is not None:
            return value
        return one_or_all([value for key in keys_meant(name, self._fields) for value in self._fields[key]])

    def section(self) -> Link:
        """A link to the heading that the item stands under."""
        above = bisect_right(self.page.file.heading_lines, self.item.line)
        return Link(self.page.file.path, self.page.headings[above - 1] if above else None)

    def link(self) -> Link:
        return replace(self.section(), subpath=f"^{self.item.block_id}") if self.item.block_id else self.section()

    def outlinks(self) -> list[Link]:
        links = self.page.file.body_links if "[" in self.item.text else []
        return [literals.as_dataview_link(link) for offset, link in links if self.item.start <= offset < self.item.end]

    def position(self) -> dict[str, Any]:
        """Where the item starts and ends, as Obsidian gives it."""
        item = self.item
        text = self.page.file.text

        def place(line: int, offset: int) -> dict[str, int]:
            line_start = text.rfind("\n", 0, offset) + 1
            return {"line": line, "col": offset - line_start, "offset": offset}

        end = item.start + len(text[item.start : item.end].rstrip(" \t\n>"))
        return {"start": place(item.line, item.start), "end": place(item.last_line, end)}

    def tags(self) -> list[str]:
        return list(dict.fromkeys(tag for tag in _MAYBE_TAG.findall(self.item.text) if re.fullmatch(literals.TAG, tag)))

    def children(self) -> list["ItemRecord"]:
        return [self.page.records[child] for child in self.item.children]


_ITEM_MEMBERS: dict[str, Callable[[ItemRecord], Any]] = {
    "symbol": lambda record: record.item.symbol,
    "link": ItemRecord.link,
    "section": ItemRecord.section,
    "text": lambda record: record.item.text,
    "tags": ItemRecord.tags,
    "line": lambda record: record.item.line,
    "lineCount": lambda record: record.item.last_line - record.item.line + 1,
    "list": lambda record: record.item.first_line,
    "outlinks": ItemRecord.outlinks,
    "path": lambda record: record.page.file.path,
    "children": ItemRecord.children,
    "task": lambda record: record.item.status is not None,
    "annotated": lambda record: bool(record.item.fields),
    "position": ItemRecord.position,
    "subtasks": ItemRecord.children,
    "real": lambda record: record.item.status is not None,
    "header": ItemRecord.section,
    "parent": lambda record: record.item.parent and record.item.parent.line,
    "blockId": lambda record: record.item.block_id,
}
_TASK_MEMBERS: dict[str, Callable[[ListItem], Any]] = {
    "status": lambda item: item.status,
    "checked": lambda item: item.status != " ",
    "completed": lambda item: item.is_done,
    "fullyCompleted": lambda item: item.is_all_done,
}


class TaskRow(Record):
    """A task, which in a TASK query also has the fields of its page."""

    def __init__(self, task: ItemRecord) -> None:
        super().__init__()
        self._task = task

    def names(self) -> list[str]:
        return list(dict.fromkeys([*self._task, *self._task.page]))

    def find(self, name: str) -> Any:
        if (value := self._task.get(name)) is not None or keys_meant(name, dict(self._task.item.fields)):
            return value
        return self._task.page.get(name)
