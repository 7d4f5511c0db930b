"""The links from a note to other files of the vault, in its frontmatter and in its body."""

import re
from collections.abc import Iterable, Iterator
from typing import Any
from urllib.parse import unquote

from extractors.note import Lines, Link, Property, texts_of
from extractors.parsing.markdown import CODE_FILLER, Structure
from ontology_packs.names import WIKILINK, link_target, wikilink_target

_URL_SCHEME = re.compile(r"[a-zA-Z][a-zA-Z0-9+.-]*:|//")


def property_links(properties: list[Property]) -> Iterator[Link]:
    """The links in the properties' values, at any depth."""
    for entry in properties:
        if isinstance(entry.value, str) and "[" not in entry.value:
            continue  # most values, so they are passed quickly
        for value, line in _values_with_lines(entry):
            for text in texts_of(value):
                for target in _targets_in(text):
                    yield Link(target, line, in_body=False)


def _values_with_lines(entry: Property) -> Iterable[tuple[Any, int]]:
    """Each item of a list with its own line, or else the one value with its key's line."""
    if entry.item_lines:
        return zip(entry.value, entry.item_lines, strict=True)
    return [(entry.value, entry.line)]


def _targets_in(text: str) -> list[str]:
    """The files that a value links to: by any number of wikilinks, or by being one Markdown link."""
    if "[" not in text:
        return []
    if wikilinks := WIKILINK.findall(text):
        return [target for target in map(wikilink_target, wikilinks) if target]
    target = link_target(text)
    return [target] if target else []


def body_links(outside_code: str, structure: Structure, lines: Lines) -> list[Link]:
    """The body's wikilinks and Markdown links in order, without those to the web or to the note's own headings."""
    # Wikilinks are matched here because the Markdown parser misses those in HTML blocks and between dollar signs.
    targets_by_offset = [(link.start(), wikilink_target(link[1])) for link in WIKILINK.finditer(outside_code)]
    for markdown_link in structure.markdown_links:
        if not _URL_SCHEME.match(markdown_link.destination):
            file = markdown_link.destination.partition("#")[0]
            targets_by_offset.append((markdown_link.start, unquote(file)))

    links = []
    for offset, target in sorted(targets_by_offset):
        if target and CODE_FILLER not in target:
            # A wikilink's offset is after its `!`, and a Markdown image's is at it.
            is_embed = "![" in outside_code[max(0, offset - 1) : offset + 2]
            links.append(Link(target, lines.number(offset), is_embed=is_embed))
    return links
