"""From a file's bytes to a `Note`, the way Obsidian reads it."""

import re
from collections.abc import Iterator
from urllib.parse import unquote

from extractors.note import Lines, Link, Note, Property, Span, blanked, texts_of
from extractors.parsing.chunking import chunks_of, heading_text
from extractors.parsing.data_spans import encoded_spans, structured_spans
from extractors.parsing.frontmatter_block import read_frontmatter
from extractors.parsing.inline_fields import InlineField, dataview_fields, key_lines
from extractors.parsing.markdown import Structure, read_structure
from extractors.parsing.merge_conflicts import Conflict, agreed, conflicts_in
from extractors.parsing.outline import outline_of
from ontology_packs.names import WIKILINK, fold, link_target, unlinked, wikilink_target

_COMMENT = re.compile(r"%%.*?(?:%%|\Z)|<!--.*?(?:-->|\Z)", re.DOTALL)
_TAG = re.compile(r"#(?<!\S#)([\w/\-\u0300-\u036f\u0900-\u0dff\u200d\u2600-\u27bf\ufe0f\U0001f000-\U0001faff]+)")
_URL_SCHEME = re.compile(r"[a-zA-Z][a-zA-Z0-9+.-]*:|//")
_CODE_FILLER = "\0"  # not a space, which would let a tag start after it


class UnreadableNote(ValueError):
    """Bytes that are not a note. The message says how to mend the file."""


def parse_note(data: bytes) -> Note:
    text = _decode(data)
    conflicts = _conflicts_outside_code(text) if "<<<<<<<" in text else []
    if not conflicts:
        return _parse(text)
    ours = _parse(blanked(text, [span for conflict in conflicts for span in conflict.around(conflict.ours)]))
    theirs = _parse(blanked(text, [span for conflict in conflicts for span in conflict.around(conflict.theirs)]))
    return agreed(text, conflicts[0], ours, theirs)


def _conflicts_outside_code(text: str) -> list[Conflict]:
    """In code, the markers are an example."""
    outside_code = blanked(text, read_structure(text, read_frontmatter(text).body_start).code_blocks)
    return [conflict for conflict in conflicts_in(text) if outside_code[conflict.whole[0]] == "<"]


def _parse(text: str) -> Note:
    properties, body_start, problem, unread_keys = read_frontmatter(text)
    structure = read_structure(text, body_start)
    lines = Lines(text)
    code = [*structure.code_blocks, *structure.inline_code]
    not_words = encoded_spans(text, any(entry.key == "excalidraw-plugin" for entry in properties))
    data = structured_spans(blanked(text, not_words), structure.code_blocks)
    outside_code = blanked(blanked(text, code, _CODE_FILLER), [(0, body_start), *not_words, *data])
    comments = [found.span() for found in _COMMENT.finditer(outside_code)] if "%%" in text or "<!--" in text else []
    fields = _inline_fields(text, outside_code, comments, structure)
    visible = blanked(text, [*comments, *not_words, *data])
    headings = [heading for heading in structure.headings if visible[heading.start] != " "]
    titles = _listed(properties, "title") or [heading_text(visible, h) for h in headings[:1] if h.level == 1]
    tags = [tag for tag in _TAG.findall(blanked(outside_code, structure.math, _CODE_FILLER)) if not tag.isdigit()]
    return Note(
        text=text,
        body_start=body_start,
        title=unlinked(titles[0].strip())[:300] if titles else None,
        aliases=_listed(properties, "aliases", "alias", separator=","),
        tags=_tags(properties, tags),
        headings=[(h.level, lines.number(h.start), heading_text(visible, h)) for h in headings],
        properties=properties + [Property(f.key, f.value, lines.number(f.span[0]), f.source) for f in fields],
        links=[*_property_links(properties), *_body_links(outside_code, structure, lines)],
        chunks=chunks_of(visible, body_start, headings, lines),
        problems=[problem] if problem else [],
        not_prose=[*code, *data, *comments, *structure.struck, *(field.span for field in fields)],
        not_words=not_words,
        unread_keys=list(unread_keys),
        outline=outline_of(text, outside_code, structure, tags),
    )


def _decode(data: bytes) -> str:
    try:
        text = data.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise UnreadableNote(f"It is not UTF-8 text (line {line}). Save it as UTF-8.") from None
    if "\0" in text:
        raise UnreadableNote("It holds NUL bytes, so it is binary or UTF-16. Save it as UTF-8.")
    return text.replace("\r\n", "\n").replace("\r", "\n")


def _inline_fields(text: str, outside_code: str, comments: list[Span], structure: Structure) -> list[InlineField]:
    if "=" not in text and "::" not in text:
        return []
    fields = [field for span in structure.code_blocks for field in key_lines(text, span, "fenced_key_line")]
    hidden = [*structure.struck, *(span for span in structure.math if text.startswith("$$", span[0]))]
    fields += _fields_outside_code(blanked(text, [*hidden, *comments]), blanked(outside_code, [*hidden, *comments]))
    for start, end in comments:  # each is read alone, so that a field hidden in one stands on its own line
        opener, closer = ("%%", "%%") if text[start] == "%" else ("<!--", "-->")
        inside = slice(start + len(opener), end - len(closer) * text.endswith(closer, start + len(opener), end))
        fields += [
            field._replace(span=(field.span[0] + inside.start, field.span[1] + inside.start))
            for field in _fields_outside_code(text[inside], outside_code[inside])
        ]
    return sorted(fields, key=lambda field: field.span)


def _fields_outside_code(text: str, outside_code: str) -> Iterator[InlineField]:
    for line in key_lines(outside_code, (0, len(text)), "key_line") if "=" in text else ():
        yield from _key_line_at(text, *line.span)
    if "::" in text:
        yield from dataview_fields(text, outside_code)


def _key_line_at(text: str, start: int, end: int) -> Iterator[InlineField]:
    """Reads the line again with its inline code, which a value may hold."""
    line = text[start:end]
    for field in key_lines(line, (0, len(line)), "key_line"):
        yield field._replace(span=(start, end))


def _listed(properties: list[Property], *keys: str, separator: str | None = None) -> list[str]:
    values = [entry.value for entry in properties if entry.key.lower() in keys]
    if separator:
        values = [re.split(separator, value) if isinstance(value, str) else value for value in values]
    return [text.strip() for text in texts_of(values)]


def _tags(properties: list[Property], in_body: list[str]) -> list[str]:
    tags = [tag.removeprefix("#") for tag in _listed(properties, "tags", "tag", separator=r"[,\s]+")]
    return sorted({fold(tag).strip("/") for tag in (*tags, *in_body)} - {""})


def _property_links(properties: list[Property]) -> Iterator[Link]:
    for entry in properties:
        if isinstance(entry.value, str) and "[" not in entry.value:
            continue
        items = zip(entry.value, entry.item_lines, strict=True) if entry.item_lines else [(entry.value, entry.line)]
        for value, line in items:
            for text in texts_of(value):
                if "[" in text:
                    targets = [wikilink_target(inside) for inside in WIKILINK.findall(text)] or [
                        link_target(text) or ""
                    ]
                    yield from (Link(target, line, in_body=False) for target in targets if target)


def _body_links(outside_code: str, structure: Structure, lines: Lines) -> list[Link]:
    # Wikilinks are matched here because the Markdown parser misses those in HTML blocks and between dollar signs.
    found = [(link.start(), wikilink_target(link[1])) for link in WIKILINK.finditer(outside_code)]
    found += [
        (offset, unquote(url.partition("#")[0]))
        for offset, _, url in structure.markdown_links
        if not _URL_SCHEME.match(url)
    ]
    return [
        Link(target, lines.number(offset), is_embed="![" in outside_code[max(0, offset - 1) : offset + 2])
        for offset, target in sorted(found)
        if target and "\0" not in target
    ]
