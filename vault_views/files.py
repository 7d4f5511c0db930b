"""The vault's files as the index has them. Each part of a file is read when a view first asks for it."""

import json
import os
import re
from collections.abc import Callable, Iterator
from dataclasses import replace
from datetime import datetime
from functools import cached_property
from typing import Any, NamedTuple

from index_store.disk.settings import load_settings
from index_store.generation.snapshot import Snapshot
from index_store.reads.links import LinkResolver
from index_store.vault.listing import modified_ns, size_of
from index_store.vault.obsidian_config import VaultConfig
from ontology_packs.confidence import State
from ontology_packs.errors import IndexUnavailable
from ontology_packs.expressions import world
from ontology_packs.expressions.limits import spend
from ontology_packs.expressions.links import Link, markdown_link, property_link, wikilink
from ontology_packs.names import fold, name_key
from vault_views.corrections import Corrections
from vault_views.entity_values import EntityValues
from vault_views.sizes import CELL_BYTES, SET_BYTES


class _Outline(NamedTuple):
    """A note's row in `_outlines`. The defaults are for a file that has none."""

    frontmatter: str = "{}"
    has_fields: bool = False
    body: str = "[[],[],[],[]]"


class _Body(NamedTuple):
    """What the index keeps of a note's text below the frontmatter. A span is a start and an end."""

    tags: list[str]
    links: list[list[Any]]  # each a span and, for a Markdown link, its URL
    item_spans: list[list[int]]
    view_spans: list[list[int]]


class _Stamp(NamedTuple):
    modified_ns: int
    size: int


class Vault(world.Vault):
    """The files of one generation, as a view sees them at the time `now`."""

    def __init__(self, snapshot: Snapshot, now: datetime, minimum: State) -> None:
        super().__init__(now)
        self.snapshot = snapshot
        day = now.date().isoformat()
        self.entities = EntityValues(snapshot, minimum, day) if minimum < State.EXTRACTED else None
        self.corrections = Corrections(snapshot, day, apply=minimum < State.EXTRACTED)
        self.lacked: dict[str, set[str]] = {}  # without `entities`, the files that lacked each property
        self._resolver = LinkResolver(snapshot.connection)
        self._tagged: dict[str, set[str]] = {}
        self._linking: dict[str, dict[str, None]] = {}
        self._opened: dict[str, File] = {}
        if snapshot.publication.notes and not snapshot.one("SELECT 1 FROM _outlines"):
            raise IndexUnavailable("An earlier release made this index, which views cannot use. Run `ontovault index`.")

    @cached_property
    def notes(self) -> dict[str, int]:
        """The row id of each note by its path, in path order."""
        return dict(self.snapshot.rows("SELECT path, id FROM notes WHERE attachment ISNULL ORDER BY path"))

    @cached_property
    def paths(self) -> list[str]:
        """The paths of all files, less those that are excluded and the notes that could not be read."""
        paths = [path for (path,) in self.snapshot.rows("SELECT path FROM files ORDER BY path")]
        return [path for path in paths if path in self.notes or self.is_other_file(path)]

    def is_other_file(self, path: str) -> bool:
        """Whether a view may see this path as a file that is no note."""
        is_hidden = "/." in f"/{path}"
        if is_hidden or path.endswith("/") or path.lower().endswith(".md"):
            return False
        return not (self._is_excluded and self._is_excluded(path))

    @cached_property
    def _is_excluded(self) -> Callable[[str], bool] | None:
        return VaultConfig(self.snapshot.locations.vault).exclusion((), load_settings(self.snapshot.locations).exclude)

    def file(self, path: str) -> "File":
        if path not in self._opened:
            self._opened[path] = File(self, path)
        return self._opened[path]

    def resolve(self, path: str, source: str) -> str | None:
        """The file that a link in `source` leads to. A link without a path stays in its own note."""
        if not path:
            return source or None
        return self._resolver.resolve(path, source)

    def tagged(self, tag: str) -> set[str]:
        """The notes with this tag or one under it."""
        if tag not in self._tagged:
            # "0" is the character after "/", so the range holds all that starts with the tag and a slash.
            sql = "SELECT path FROM tags WHERE tag = ?1 OR (tag > ?1 || '/' AND tag < ?1 || '0')"
            self._tagged[tag] = {path for (path,) in self.snapshot.rows(sql, [fold(tag.removeprefix("#"))])}
        return self._tagged[tag]

    def linking_to(self, path: str) -> dict[str, None]:
        """The notes that link to a file, or to a name that no file has, in path order."""
        if path not in self._linking:
            sql = """SELECT DISTINCT path FROM links WHERE name_key = ?1
                     AND (target_path = ?2 OR (target_path ISNULL AND target = ?2)) ORDER BY path"""
            found = self.snapshot.rows(sql, [name_key(path), path])
            self._linking[path] = {source: None for (source,) in found if source in self.notes}
        return self._linking[path]

    def local(self, nanoseconds: int) -> datetime:
        """A file's time in the view's zone, to the millisecond."""
        return datetime.fromtimestamp(nanoseconds // 10**6 / 1000, self.now.tzinfo)


class File(world.File):
    vault: Vault

    def __init__(self, vault: Vault, path: str) -> None:
        self.vault = vault
        self.path = path
        self.folder, _, self.full_name = path.rpartition("/")
        stem, dot, extension = self.full_name.rpartition(".")
        self.stem = stem if dot else self.full_name
        self.extension = extension if dot else ""

    @cached_property
    def _outline(self) -> _Outline:
        sql = "SELECT frontmatter, has_fields, body FROM _outlines WHERE path = ?"
        found = self.vault.snapshot.connection.execute(sql, [self.path]).fetchone()
        return _Outline(*found) if found else _Outline()

    @cached_property
    def frontmatter(self) -> dict[str, Any]:
        return dict(json.loads(self._outline.frontmatter))

    @property
    def has_inline_fields(self) -> bool:
        return bool(self._outline.has_fields)

    @cached_property
    def _body(self) -> _Body:
        return _Body(*json.loads(self._outline.body))

    @property
    def body_tags(self) -> list[str]:
        return [f"#{tag}" for tag in self._body.tags]

    @property
    def item_spans(self) -> list[list[int]]:
        return self._body.item_spans

    @property
    def view_spans(self) -> list[list[int]]:
        return self._body.view_spans

    @cached_property
    def text(self) -> str:
        return self._column("text") or ""

    @cached_property
    def heading_lines(self) -> list[int]:
        """The line of each heading, counted from 0."""
        return [line - 1 for _, line, _ in json.loads(self._column("headings") or "[]")]

    def _column(self, name: str) -> Any:
        return self.vault.snapshot.one(f"SELECT {name} FROM note_texts WHERE id = ?", [self.vault.notes.get(self.path)])

    def listed(self, keys: tuple[str, ...], separator: str) -> list[str]:
        """The entries of a property such as `tags`, which may be a list or one text."""
        values = [value for key, value in self.frontmatter.items() if key.lower() in keys]
        parts = (part.strip() for value in _scalars(values) if value for part in re.split(separator, str(value)))
        return [part for part in parts if part]

    @property
    def property_tags(self) -> list[str]:
        return [f"#{tag.removeprefix('#')}" for tag in self.listed(("tags", "tag"), r"[,\s]+")]

    @cached_property
    def body_links(self) -> list[tuple[int, Link]]:
        """The links in the text, each after its offset. Embeds come last."""
        found = []
        for start, end, url in self._body.links:
            is_embed = self.text[start] == "!"
            written = self.text[start:end].removeprefix("!")
            if url is None:
                found.append((start, _with_display(wikilink(written[2:-2], is_embed, self.path))))
                continue
            display = re.split(r"\][(\[]", written[1:])[0]
            if link := markdown_link(url, display, is_embed, self.path):
                found.append((start, link))
        return sorted(found, key=lambda entry: (entry[1].embed, entry[0]))

    @cached_property
    def links(self) -> list[Link]:
        """The links in the properties, and then those in the text."""
        texts = (value for value in _scalars(self.frontmatter) if isinstance(value, str) and value[:1] == "[")
        in_properties = filter(None, (property_link(text, self.path) for text in texts))
        return [*map(_with_display, in_properties), *(link for _, link in self.body_links)]

    @cached_property
    def _stamp(self) -> _Stamp:
        """The file's time and size: from the index, or from the disk for a file that the index does not read."""
        if stamp := self.vault.snapshot.one("SELECT stamp FROM files WHERE path = ?", [self.path]):
            return _Stamp(modified_ns(stamp), size_of(stamp))
        return _Stamp(self._status.st_mtime_ns, self._status.st_size) if self._status else _Stamp(0, 0)

    @cached_property
    def _status(self) -> os.stat_result | None:
        try:
            return os.lstat(self.vault.snapshot.locations.vault / self.path)
        except OSError:
            return None

    @property
    def size(self) -> int:
        return self._stamp.size

    @property
    def modified(self) -> datetime:
        return self.vault.local(self._stamp.modified_ns)

    @property
    def created(self) -> datetime:
        """When the file was made. On Linux, Python is not told, so there it is the time of the last change."""
        born = getattr(self._status, "st_birthtime", None)
        if born is None and self._status and os.name == "nt":
            born = self._status.st_ctime
        return self.vault.local(int(born * 10**9)) if born else self.modified

    def corrected(self, key: str, written: Any) -> Any:
        """What a view reads for a property that the file has: `written`, or a steward's correction of it."""
        return self.vault.corrections.value(self.path, key, written)

    def from_entity(self, key: str) -> Any:
        """What the file's entity has for a property that the file lacks, as it would stand in frontmatter."""
        if self.vault.entities:
            return self.vault.entities.value(self.path, key)
        spend(CELL_BYTES if key in self.vault.lacked else SET_BYTES + len(key))
        self.vault.lacked.setdefault(key, set()).add(self.path)
        return None


def _with_display(link: Link) -> Link:
    """The link with the text that Obsidian shows for it."""
    return link if link.display else replace(link, display=link.target.strip("#").replace("#", " > "))


def _scalars(value: Any) -> Iterator[Any]:
    """The values in nested lists and mappings."""
    if isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _scalars(item)
    else:
        yield value
