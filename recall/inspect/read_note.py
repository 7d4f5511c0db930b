"""A note as it was indexed. Nothing is read from the vault, so only indexed notes can be reached."""

import json
import re
from collections.abc import Sequence
from typing import Any, NamedTuple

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


class _Span(NamedTuple):
    """A part of a file's text."""

    first_line: int
    last_line: int
    column: int | None  # at which it starts in its first line
    end: int  # an offset in the text that it does not pass


class _Excerpt(NamedTuple):
    text: str
    offset: int  # at which it starts in the file's text
    next: Position | None  # where it goes on, if it was cut short


def read_note(
    snapshot: Snapshot,
    note: str,
    section: str | None,
    start_line: int | None,
    end_line: int | None,
    start_column: int | None,
    page: int | None,
) -> NoteView:
    """A note, or the part of it that the arguments choose. A link may name the section or the page itself."""
    if page is None and (linked_page := _PAGE_LINK.search(note)):
        note = note.replace(linked_page[0], "")
        page = int(linked_page[1])
    path, *others = find_notes(snapshot, note)
    if section is None:
        section = _section_in_link(note)
    [(title, object_type, content_hash, headings, properties, text, attachment)] = snapshot.rows(
        """SELECT title, object_type, hash, headings, properties, text, attachment
           FROM notes JOIN files USING (path) JOIN note_texts USING (id) WHERE path = ?""",
        [path],
    )
    lines = text.removesuffix("\n").split("\n")
    pages = pages_of(snapshot, path)
    first_line, last_line = _section_lines(json.loads(headings), section, len(lines)) if section else (1, len(lines))
    span = _Span(first_line, last_line, None, len(text))
    if page is not None:
        span = _page_span(path, text, pages.starts if pages else [], page, last_line)
    span = _narrowed(span, start_line, end_line, start_column)
    excerpt = _excerpt(path, lines, span)
    end_page = None
    if pages:
        page = page or pages.at(excerpt.offset)
        end_page = page and max(page, pages.at(excerpt.offset + len(excerpt.text) - 1))
    entity_type, entity_id = entity_of_note(snapshot.connection, path) or (object_type, None)
    links = links_from(snapshot.connection, path)
    backlinks = links_to(snapshot.connection, path)
    return NoteView(
        path=path,
        also_named=others[:MAX_LINKS] or None,
        title=title,
        hash=content_hash or "",
        object_type=entity_type,
        entity_id=entity_id,
        properties=json.loads(properties),
        start_line=span.first_line,
        end_line=span.first_line + excerpt.text.count("\n"),
        total_lines=len(lines),
        page=page,
        end_page=end_page,
        total_pages=len(pages.starts) if pages else None,
        link=page_link(path, page),
        unread=_why_unread(snapshot, path) if attachment not in (None, "whole") else None,
        truncated=excerpt.next is not None,
        next=excerpt.next,
        text=excerpt.text,
        links=links[:MAX_LINKS],
        link_count=len(links),
        backlinks=backlinks[:MAX_LINKS],
        backlink_count=len(backlinks),
    )


def _section_in_link(note: str) -> str | None:
    """The `Terms > Escrow` of `[[Deal#Terms#Escrow|alias]]`. A link to a block names no section."""
    link = WIKILINK.fullmatch(note.strip())
    if not link or "#^" in link[1]:
        return None
    target, _, _ = link[1].partition("|")
    _, _, headings = target.partition("#")
    return headings.replace("#", " > ") or None


def _page_span(path: str, text: str, page_starts: Sequence[int], page: int, last_line: int) -> _Span:
    """The span of one page, which may start and end within a line."""
    if not 1 <= page <= len(page_starts):
        raise BadUserInput(f"There is no page {page}: {path} has {len(page_starts) or 'no'} pages.")
    start = page_starts[page - 1]
    end = page_starts[page] if page < len(page_starts) else len(text)

    def line_at(offset: int) -> int:
        return min(last_line, text.count("\n", 0, offset) + 1)

    return _Span(line_at(start), line_at(end), start - text.rfind("\n", 0, start), end)


def _narrowed(span: _Span, start_line: int | None, end_line: int | None, start_column: int | None) -> _Span:
    """The part of a span that lies within the lines and the column that were asked for."""
    if start_line is not None:
        span = span._replace(first_line=max(span.first_line, start_line), column=None)
    if end_line is not None:
        span = span._replace(last_line=min(span.last_line, end_line))
    return span._replace(column=start_column or span.column)


def _excerpt(path: str, lines: list[str], span: _Span) -> _Excerpt:
    """The text of a span, up to `MAX_CHARACTERS`. It is cut at the end of a line where there is one."""
    if span.first_line > span.last_line:
        raise BadUserInput(f"There are no such lines: {path} has lines 1 to {len(lines)}.")
    before = lines[: span.first_line - 1]
    within = lines[span.first_line - 1 : span.last_line]
    skipped = (span.column or 1) - 1
    if not 0 <= skipped <= len(within[0]):
        raise BadUserInput(f"There is no such column: line {span.first_line} has {len(within[0]):,} characters.")
    offset = sum(len(line) + 1 for line in before) + skipped
    whole_lines = "\n".join(within)
    asked = whole_lines[skipped : skipped + max(0, span.end - offset)]
    if len(asked) <= MAX_CHARACTERS:
        return _Excerpt(asked, offset, None)
    line_end = asked.rfind("\n", 0, MAX_CHARACTERS)
    length = line_end if line_end > 0 else MAX_CHARACTERS
    rest_at = length + 1 if asked[length] == "\n" else length
    passed = whole_lines[: skipped + rest_at]
    rest = Position(start_line=span.first_line + passed.count("\n"), start_column=len(passed) - passed.rfind("\n"))
    return _Excerpt(asked[:length], offset, rest)


def _why_unread(snapshot: Snapshot, path: str) -> str:
    sql = "SELECT group_concat(message, ' ') FROM findings WHERE entity_id IS NULL AND path = ?"
    return snapshot.one(sql, [path]) or "It is yet to be read."


def find_notes(snapshot: Snapshot, note: str) -> list[str]:
    """The paths of the notes that a path, a link, or an entity's id or name may mean, the likeliest first."""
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


def _section_lines(headings: list[tuple[int, int, str]], section: str, total_lines: int) -> tuple[int, int]:
    """The first and last line of a section. It is named by its heading, or by a path of them such as `A > B`."""
    wanted = fold(section.strip("# "))
    open_headings: dict[int, str] = {}  # by level, down to the present one
    for position, (level, line, text) in enumerate(headings):
        open_headings = {outer: name for outer, name in open_headings.items() if outer < level}
        open_headings[level] = fold(text)
        if _is_named(list(open_headings.values()), wanted):
            ends = (start - 1 for depth, start, _ in headings[position + 1 :] if depth <= level)
            return line, next(ends, total_lines)
    raise unknown("section", "heading", section, (text for _, _, text in headings))


def _is_named(chain: list[str], wanted: str) -> bool:
    """Whether `wanted` names the last of these nested headings. As in Obsidian, a path may skip levels."""
    if f" > {' > '.join(chain)}".endswith(f" > {wanted}"):  # also where a heading itself holds " > "
        return True
    *parents, own = (part.strip() for part in wanted.split(" > "))
    outer = iter(chain[:-1])  # each `in` goes on from the last, so the parents must come in order
    return chain[-1] == own and all(parent in outer for parent in parents)
