"""From a file's bytes to a `Note`, the way Obsidian reads it."""

import re
from typing import NamedTuple

from extractors.note import Lines, Note, Property, Span, blanked, texts_of
from extractors.parsing.chunking import chunks_of, heading_text
from extractors.parsing.data_spans import encoded_spans, structured_spans
from extractors.parsing.frontmatter_block import Frontmatter, read_frontmatter
from extractors.parsing.inline_fields import inline_fields_of
from extractors.parsing.links import body_links, property_links
from extractors.parsing.markdown import CODE_FILLER, Heading, Structure, read_structure
from extractors.parsing.merge_conflicts import Conflict, both_versions, conflicts_in, merged_note
from extractors.parsing.outline import outline_of
from ontology_packs.names import fold, unlinked

_MAX_TITLE = 300  # characters
_COMMENT = re.compile(r"%%.*?(?:%%|\Z)|<!--.*?(?:-->|\Z)", re.DOTALL)  # one that is not closed runs to the end
_ACCENTS_AND_INDIC_SCRIPTS = r"\u0300-\u036f\u0900-\u0dff"  # `\w` leaves out their combining marks
_EMOJI = r"\u200d\u2600-\u27bf\ufe0f\U0001f000-\U0001faff"
# A `#` that starts a word. It is matched before the look back, so that the search can skip to each `#`.
_TAG = re.compile(rf"#(?<!\S#)([\w/\-{_ACCENTS_AND_INDIC_SCRIPTS}{_EMOJI}]+)")
_BETWEEN_TAGS = re.compile(r"[,\s]+")
_BETWEEN_ALIASES = re.compile(",")


class UnreadableNote(ValueError):
    """Bytes that are not a note. The message says how to mend the file."""


class _Layers(NamedTuple):
    """The parts of a note that are not prose, and two copies of its text with some of them blanked."""

    code: list[Span]
    encoded_data: list[Span]  # such as base64
    structured_data: list[Span]  # such as long JSON
    comments: list[Span]
    outside_code: str  # without frontmatter, code and data: where tags, links and fields count
    visible: str  # without comments and data: where headings and chunks come from


def parse_note(data: bytes) -> Note:
    """The note in a Markdown file's bytes. Raises `UnreadableNote` if they are not UTF-8 text."""
    text = _decode(data)
    conflicts = _conflicts_outside_code(text)
    if not conflicts:
        return _parse(text)
    ours, theirs = both_versions(text, conflicts)
    return merged_note(text, conflicts[0], _parse(ours), _parse(theirs))


def _decode(data: bytes) -> str:
    """The file's text, without a byte order mark and with one kind of line end."""
    try:
        text = data.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise UnreadableNote(f"It is not UTF-8 text (line {line}). Save it as UTF-8.") from None
    if "\0" in text:
        raise UnreadableNote("It holds NUL bytes, so it is binary or UTF-16. Save it as UTF-8.")
    return text.replace("\r\n", "\n").replace("\r", "\n")


def _conflicts_outside_code(text: str) -> list[Conflict]:
    """The note's merge conflicts. Markers in a code block are an example, and do not count."""
    if "<<<<<<<" not in text:
        return []
    structure = read_structure(text, read_frontmatter(text).body_start)
    outside_code = blanked(text, structure.code_blocks)
    return [conflict for conflict in conflicts_in(text) if outside_code[conflict.start] == "<"]


def _parse(text: str) -> Note:
    """The note in a text that has no merge conflict."""
    frontmatter = read_frontmatter(text)
    structure = read_structure(text, frontmatter.body_start)
    layers = _layers_of(text, frontmatter, structure)
    lines = Lines(text)

    fields = inline_fields_of(text, layers.outside_code, layers.comments, structure)
    body_properties = [field.as_property(lines) for field in fields]
    field_spans = [field.span for field in fields]
    # A heading in a comment or in data is blank in `visible`.
    headings = [heading for heading in structure.headings if layers.visible[heading.start] != " "]
    body_tags = _body_tags(layers.outside_code, structure)
    return Note(
        text=text,
        body_start=frontmatter.body_start,
        title=_title(frontmatter.properties, layers.visible, headings),
        aliases=_texts_under(frontmatter.properties, ("aliases", "alias"), _BETWEEN_ALIASES),
        tags=_all_tags(frontmatter.properties, body_tags),
        headings=[
            (heading.level, lines.number(heading.start), heading_text(layers.visible, heading)) for heading in headings
        ],
        properties=frontmatter.properties + body_properties,
        links=[*property_links(frontmatter.properties), *body_links(layers.outside_code, structure, lines)],
        chunks=chunks_of(layers.visible, frontmatter.body_start, headings, lines),
        problems=[frontmatter.problem] if frontmatter.problem else [],
        not_prose=[*layers.code, *layers.structured_data, *layers.comments, *structure.struck, *field_spans],
        not_words=layers.encoded_data,
        unread_keys=list(frontmatter.unread_keys),
        outline=outline_of(text, layers.outside_code, structure, body_tags),
    )


def _layers_of(text: str, frontmatter: Frontmatter, structure: Structure) -> _Layers:
    """A note's code, data and comments. Comments are found last, since a `%%` in code or in data opens none."""
    is_drawing = "excalidraw-plugin" in [entry.key for entry in frontmatter.properties]
    encoded_data = encoded_spans(text, is_drawing)
    structured_data = structured_spans(blanked(text, encoded_data), structure.code_blocks)
    data = encoded_data + structured_data

    code = structure.code_blocks + structure.inline_code
    without_code = blanked(text, code, CODE_FILLER)
    outside_code = blanked(without_code, [(0, frontmatter.body_start), *data])

    comments = []
    if "%%" in text or "<!--" in text:
        comments = [comment.span() for comment in _COMMENT.finditer(outside_code)]
    visible = blanked(text, comments + data)
    return _Layers(code, encoded_data, structured_data, comments, outside_code, visible)


def _title(properties: list[Property], visible: str, headings: list[Heading]) -> str | None:
    """The property `title`, or else the first heading if it is of level 1."""
    if declared := _texts_under(properties, ("title",)):
        title = declared[0]
    elif headings and headings[0].level == 1:
        title = heading_text(visible, headings[0])
    else:
        return None
    return unlinked(title)[:_MAX_TITLE]


def _body_tags(outside_code: str, structure: Structure) -> list[str]:
    """The body's tags as written, without their `#`. A number such as `#12` is no tag, and math holds none."""
    outside_math = blanked(outside_code, structure.math, CODE_FILLER)
    return [tag for tag in _TAG.findall(outside_math) if not tag.isdigit()]


def _all_tags(properties: list[Property], body_tags: list[str]) -> list[str]:
    """The tags of the frontmatter and the body: each once, in lower case, sorted."""
    declared = [tag.removeprefix("#") for tag in _texts_under(properties, ("tags", "tag"), _BETWEEN_TAGS)]
    tags = {fold(tag).strip("/") for tag in declared + body_tags}
    tags.discard("")
    return sorted(tags)


def _texts_under(
    properties: list[Property], keys: tuple[str, ...], separator: re.Pattern[str] | None = None
) -> list[str]:
    """The texts that the properties give for any of these keys, in any letter case.

    `separator` splits a value that is one text. The items of a list are never split.
    """
    texts = []
    for entry in properties:
        if entry.key.lower() in keys:
            value = entry.value
            if separator and isinstance(value, str):
                value = separator.split(value)
            texts += [text.strip() for text in texts_of(value)]
    return texts
