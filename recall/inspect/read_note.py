"""A note as it was indexed. Nothing is read from the vault, so only indexed notes can be reached."""

import json
import re
from typing import Any

from index_store.disk.sql import quoted
from index_store.generation.snapshot import Snapshot
from index_store.reads.links import links_from, links_to
from index_store.reads.pages import page_link, pages_of
from index_store.reads.references import entity_of_note
from ontology_packs.errors import BadUserInput, shorten, unknown
from ontology_packs.names import WIKILINK, fold, link_target
from recall.inspect.explain import SeveralEntities, find_entity, notes_linked
from recall.result import Answer

MAX_CHARACTERS = 20_000
MAX_LINKS = 100
_PAGE_LINK = re.compile(r"(?<=\.pdf)#page=(\d{1,9})[^|\]]*", re.IGNORECASE)


class Position(Answer):
    start_line: int
    start_column: int


class NoteView(Answer):
    path: str
    also_named: list[str] | None = None  # other notes that the name could mean
    title: str
    hash: str  # of the file as indexed; a write that passes it is refused if the file has changed
    object_type: str | None = None
    entity_id: str | None = None
    properties: dict[str, Any]
    start_line: int
    end_line: int
    total_lines: int
    page: int | None = None  # of a PDF, on which the text starts
    end_page: int | None = None
    total_pages: int | None = None
    link: str | None = None
    unread: str | None = None  # why an attachment's text is not all here
    truncated: bool  # the text stops short of what was asked for
    next: Position | None = None  # where it goes on
    text: str
    links: list[str]
    link_count: int
    backlinks: list[str]
    backlink_count: int


def read_note(
    snapshot: Snapshot,
    note: str,
    section: str | None,
    start_line: int | None,
    end_line: int | None,
    start_column: int | None,
    page: int | None,
) -> NoteView:
    if page is None and (linked_page := _PAGE_LINK.search(note)):
        note, page = note.replace(linked_page[0], ""), int(linked_page[1])
    path, *others = find_notes(snapshot, note)
    if section is None and (link := WIKILINK.fullmatch(note.strip())) and "#^" not in link[1]:
        section = link[1].partition("|")[0].partition("#")[2].replace("#", " > ") or None
    [(title, object_type, content_hash, headings, properties, text, attachment)] = snapshot.rows(
        """SELECT title, object_type, hash, headings, properties, text, attachment
           FROM notes JOIN files USING (path) JOIN note_texts USING (id) WHERE path = ?""",
        [path],
    )
    lines = text.removesuffix("\n").split("\n")
    first, last = _section(json.loads(headings), section, len(lines)) if section else (1, len(lines))
    pages, end = pages_of(snapshot, path), len(text)
    if page is not None:
        if not (pages and 1 <= page <= len(pages.starts)):
            raise BadUserInput(f"There is no page {page}: {path} has {len(pages.starts) if pages else 'no'} pages.")
        start, end = [*pages.starts, end][page - 1 : page + 1]
        first, last = (min(last, text.count("\n", 0, offset) + 1) for offset in (start, end))
        start_column = start_column or (start - text.rfind("\n", 0, start) if start_line is None else None)
    first, last = max(first, start_line or 1), min(last, last if end_line is None else end_line)
    if first > last:
        raise BadUserInput(f"There are no such lines: {path} has lines 1 to {len(lines)}.")
    skipped = (start_column or 1) - 1
    if not 0 <= skipped <= len(lines[first - 1]):
        raise BadUserInput(f"There is no such column: line {first} has {len(lines[first - 1]):,} characters.")
    offset = sum(map(len, lines[: first - 1])) + first - 1 + skipped
    asked = "\n".join(lines[first - 1 : last])[skipped:][: max(0, end - offset)]
    page = (page or pages.at(offset)) if pages else None
    cut = asked.rfind("\n", 0, MAX_CHARACTERS) if len(asked) > MAX_CHARACTERS else len(asked)
    shown = asked[: cut if cut > 0 else MAX_CHARACTERS]
    passed = lines[first - 1][:skipped] + shown + "\n" * asked.startswith("\n", len(shown))
    following = Position(start_line=first + passed.count("\n"), start_column=len(passed) - passed.rfind("\n"))
    entity = entity_of_note(snapshot.connection, path)
    links, backlinks = links_from(snapshot.connection, path), links_to(snapshot.connection, path)
    return NoteView(
        path=path,
        also_named=others[:MAX_LINKS] or None,
        title=title,
        hash=content_hash or "",
        object_type=entity[0] if entity else object_type,
        entity_id=entity[1] if entity else None,
        properties=json.loads(properties),
        start_line=first,
        end_line=first + shown.count("\n"),
        total_lines=len(lines),
        page=page,
        end_page=pages and page and max(page, pages.at(offset + len(shown) - 1)),
        total_pages=pages and len(pages.starts),
        link=page_link(path, page),
        unread=_why_unread(snapshot, path) if attachment not in (None, "whole") else None,
        truncated=len(shown) < len(asked),
        next=following if len(shown) < len(asked) else None,
        text=shown,
        links=links[:MAX_LINKS],
        link_count=len(links),
        backlinks=backlinks[:MAX_LINKS],
        backlink_count=len(backlinks),
    )


def _why_unread(snapshot: Snapshot, path: str) -> str:
    sql = "SELECT group_concat(message, ' ') FROM findings WHERE entity_id IS NULL AND path = ?"
    return snapshot.one(sql, [path]) or "It is yet to be read."


def find_notes(snapshot: Snapshot, note: str) -> list[str]:
    """By path, by link, or by the id or name of its entity. The likeliest comes first."""
    if snapshot.one("SELECT 1 FROM notes WHERE path = ?", [note]):
        return [note]
    target = link_target(note.strip()) or note.strip()
    if not (paths := notes_linked(snapshot, target)):
        try:
            owner, entity_id = find_entity(snapshot, target)
        except SeveralEntities:
            raise
        except BadUserInput:
            raise BadUserInput(
                f"No indexed note has the path, link or id {shorten(note)!r}. Search for it, and use the hit's path."
            ) from None
        paths = [snapshot.one(f"SELECT vault_note_path FROM {quoted(owner.table)} WHERE id = ?", [entity_id])]
    named = snapshot.rows("SELECT path FROM note_names WHERE name = ? ORDER BY path", [fold(target)])
    return list(dict.fromkeys([*paths, *(path for (path,) in named)]))


def _section(headings: list[tuple[int, int, str]], section: str, total: int) -> tuple[int, int]:
    """A heading, or a path of them as in a hit's `heading`. As in Obsidian, a path may skip levels."""
    wanted = fold(section.strip("# "))
    *parents, own = (part.strip() for part in wanted.split(" > "))
    above: list[tuple[int, str]] = []
    for at, (level, line, text) in enumerate(headings):
        above = [*(entry for entry in above if entry[0] < level), (level, fold(text))]
        *chain, name = (name for _, name in above)
        outer = iter(chain)
        if f" > {' > '.join([*chain, name])}".endswith(f" > {wanted}") or (
            name == own and all(parent in outer for parent in parents)
        ):
            return line, next((start - 1 for depth, start, _ in headings[at + 1 :] if depth <= level), total)
    raise unknown("section", "heading", section, (text for _, _, text in headings))
