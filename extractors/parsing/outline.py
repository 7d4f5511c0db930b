"""What Bases and Dataview need of a note beyond its text. It is kept small, since most vaults run no view."""

import re
from typing import Any

from extractors.note import Note, Outline, Span
from extractors.parsing.frontmatter_block import first_block_entries
from extractors.parsing.markdown import Structure
from ontology_packs.plain_yaml import AsTypedLoader

_LinkPlace = tuple[int, int, str | None]  # start, end, and the destination of a link in Markdown's form

_WIKILINK = re.compile(r"\[\[(?:[^\[\]\n\0]++|\[(?!\[)|\](?!\]))++\]\]")  # Obsidian's may hold a single bracket
_BASE_SUFFIX = re.compile(r"\.base\s*(?:#|\\?\||\]\])", re.IGNORECASE)  # at the end of a wikilink's file name
_QUERY_FENCE = r"(?:`{3,}|~{3,})[ \t]*(?:dataview|dataviewjs|base)[ \t]*\n"
_INLINE_QUERY = r"`{1,2} ?\$?=(?!=)\s*[^\s`]"  # `= this.due`, or `$= dv.current()`
_QUERY = re.compile(f"{_QUERY_FENCE}|{_INLINE_QUERY}")

_NUMBER = re.compile(r"[-+]?(?:\.[0-9]+|[0-9]{1,300}(?:\.[0-9]*)?)(?:[eE][-+]?[0-9]{1,2})?")
_BOOLEANS = {"true": True, "True": True, "TRUE": True, "false": False, "False": False, "FALSE": False}
_NUMBER_OR_BOOLEAN_STARTS = frozenset("0123456789+-.tTfF")

# A `Property` does not keep how its value was quoted. In these cases the type depends on that.
_QUOTED_NUMBER_OR_BOOLEAN = r"""["'](?:[-+.\deE]++|(?i:true|false))["']"""
_UNQUOTED_LINK = r"[:,\[-] *+\[\["
_BLOCK_OF_TEXT = r": [|>]-"
_QUOTING_MATTERS = re.compile(f"{_QUOTED_NUMBER_OR_BOOLEAN}|{_UNQUOTED_LINK}|{_BLOCK_OF_TEXT}")


def outline_of(text: str, outside_code: str, structure: Structure, tags: list[str]) -> Outline:
    """The body's `tags`, with the places of its links, list items and views."""
    links = _link_places(text, outside_code, structure)
    return Outline(tags, links, structure.list_items, _view_spans(text, structure, links))


def _link_places(text: str, outside_code: str, structure: Structure) -> list[_LinkPlace]:
    """Where the wikilinks stand, and then the Markdown links that are not to the web. An embed starts at its `!`."""
    places: list[_LinkPlace] = []
    for wikilink in _WIKILINK.finditer(outside_code):
        start, end = wikilink.span()
        if text.endswith("!", 0, start):
            start -= 1
        places.append((start, end, None))
    places += [link for link in structure.markdown_links if "://" not in link.destination]
    return places


def _view_spans(text: str, structure: Structure, links: list[_LinkPlace]) -> list[Span]:
    """Where the query blocks, inline queries and embedded bases stand, in order."""
    code = structure.code_blocks + structure.inline_code
    views = [(start, end) for start, end in code if _QUERY.match(text, start, end)]
    for start, end, _destination in links:
        is_embed = text[start] == "!"
        if is_embed and _BASE_SUFFIX.search(text, start, end):
            views.append((start, end))
    return sorted(views)


def typed_frontmatter(note: Note) -> dict[str, Any]:
    """A note's frontmatter with numbers and booleans as YAML 1.2 has them, which is how Obsidian reads it."""
    must_read_again = _QUOTING_MATTERS.search(note.text, 0, note.body_start)
    if must_read_again and not note.problems:
        return {entry.key: entry.value for entry in first_block_entries(note.text, _TypingLoader)}
    return {entry.key: _typed(entry.value) for entry in note.properties if entry.source == "frontmatter"}


def _typed(value: Any) -> Any:
    """A value in which each text that spells a number or a boolean is that number or boolean."""
    if type(value) is str:
        if value[:1] not in _NUMBER_OR_BOOLEAN_STARTS:
            return value
        if _NUMBER.fullmatch(value):
            return float(value)
        return _BOOLEANS.get(value, value)
    if type(value) is list:
        return [_typed(item) for item in value]
    if value is None:
        return None
    return {key: _typed(item) for key, item in value.items()}


class _TypingLoader(AsTypedLoader):
    """Loads YAML as Obsidian does: only what has no quotes can be a number or a boolean."""

    reads_unquoted_links = False

    def scalar(self, text: str) -> Any:
        return _typed(super().scalar(text))
