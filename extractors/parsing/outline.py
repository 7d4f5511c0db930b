"""What Bases and Dataview need of a note beyond its text. It is kept small, since most vaults run no view."""

import re
from typing import Any

from extractors.note import Note, Outline, Span
from extractors.parsing.frontmatter_block import first_block_entries
from extractors.parsing.markdown import Structure
from ontology_packs.plain_yaml import AsTypedLoader

_WIKILINK = re.compile(r"\[\[(?:[^\[\]\n\0]++|\[(?!\[)|\](?!\]))++\]\]")  # Obsidian's may hold a single bracket
_EMBEDDED_BASE = re.compile(r"\.base\s*(?:#|\\?\||\]\])", re.IGNORECASE)
_VIEW = re.compile(r"(?:`{3,}|~{3,})[ \t]*(?:dataview|dataviewjs|base)[ \t]*\n|`{1,2} ?\$?=(?!=)\s*[^\s`]")
_NUMBER = re.compile(r"[-+]?(?:\.[0-9]+|[0-9]{1,300}(?:\.[0-9]*)?)(?:[eE][-+]?[0-9]{1,2})?")
_BOOLEANS = {"true": True, "True": True, "TRUE": True, "false": False, "False": False, "FALSE": False}
_SCALAR_STARTS = frozenset("0123456789+-.tTfF")
# What `Property.value` cannot tell: a number in quotes from one without, or a link without quotes from one with.
_QUOTES_MATTER = re.compile(r"""["'](?:[-+.\deE]++|(?i:true|false))["']|[:,\[-] *+\[\[|: [|>]-""")


def outline_of(text: str, outside_code: str, structure: Structure, tags: list[str]) -> Outline:
    wikilinks = [found.span() for found in _WIKILINK.finditer(outside_code)]
    links: list[tuple[int, int, str | None]] = [(s - (text[s - 1 : s] == "!"), end, None) for s, end in wikilinks]
    links += [link for link in structure.markdown_links if "://" not in link[2]]
    views: list[Span] = [span for span in (*structure.code_blocks, *structure.inline_code) if _VIEW.match(text, *span)]
    views += [(start, end) for start, end, _ in links if text[start] == "!" and _EMBEDDED_BASE.search(text, start, end)]
    return Outline(tags, links, structure.list_items, sorted(views))


def typed_frontmatter(note: Note) -> dict[str, Any]:
    """With numbers and booleans as YAML 1.2 has them, which is how Obsidian reads it."""
    if _QUOTES_MATTER.search(note.text, 0, note.body_start) and not note.problems:
        return {entry.key: entry.value for entry in first_block_entries(note.text, _TypingLoader)}
    return {entry.key: _typed(entry.value) for entry in note.properties if entry.source == "frontmatter"}


def _typed(value: Any) -> Any:
    if type(value) is str:
        if value[:1] not in _SCALAR_STARTS:
            return value
        return float(value) if _NUMBER.fullmatch(value) else _BOOLEANS.get(value, value)
    if type(value) is list:
        return [_typed(item) for item in value]
    return value and {key: _typed(item) for key, item in value.items()}


class _TypingLoader(AsTypedLoader):
    reads_unquoted_links = False

    def scalar(self, text: str) -> Any:
        return _typed(super().scalar(text))
