"""Values that a note declares: frontmatter, `KEY=value` lines and Dataview fields."""

import re
from collections.abc import Iterator
from functools import lru_cache
from typing import Any

from extractors.evidence import Evidence, Extraction
from extractors.membership import DISCRIMINATORS, counted_properties
from extractors.note import MAX_QUOTE, Lines, Note, Problem, Property
from ontology_packs.catalog import EntityType
from ontology_packs.coercion.conventions import UNKNOWN, Conventions, conventions_for
from ontology_packs.confidence import DECLARED, Value
from ontology_packs.errors import InvalidValue, shorten, suggestion
from ontology_packs.fields import Field
from ontology_packs.names import fold_key

LINK_RULE = "link"
NOTE_KEYS = ("id", "title", "name", "status")  # any note might use these for itself
_LIST_KEYS = ("tags", "tag", "aliases", "alias")
OBSIDIAN_KEYS = (*_LIST_KEYS, "cssclasses", "cssclass", "publish", "permalink")
_PLAIN_TYPES = ("text", "name", "reference", "number", "percent")
_MAX_LINES_TO_NEXT_KEY = 100
_RULES = {"fenced_key_line": "key_line", "bracketed_field": "inline_field"}
_ONLY_LINKS = re.compile(r"\[\[[^\[\]]+\]\](?:[,; ]+\[\[[^\[\]]+\]\])+")
_SUFFIX = r"(?:Inc|LLC|L\.L\.C|Ltd|LTD|INC|LLP|L\.?P|N\.A|S\.A|Corp|Jr|Sr)\.? *(?:[,;]|$)"
# A comma inside a link, inside quotes, between thousands or before a name's suffix does not end an item.
_LIST_ITEM = re.compile(
    rf"(?:\[\[[^\[\]]*\]\]|\"[^\"]*\"|(?<=\d),(?=\d{{3}}(?!\d)|\d\d?\s?[%€])|,(?= *{_SUFFIX})|[^,;])+"
)
_NAME_ITEM = re.compile(r"(?:\[\[[^\[\]]*\]\]|\"[^\"]*\"|[^;])+")
_ADJACENT_LINKS = re.compile(r"(?<=\]\])\s+(?=\[\[)")


def extract_machine_readable(note: Note, entity_type: EntityType) -> Extraction:
    extraction, lines = Extraction(), Lines(note.text)
    prefix = entity_type.pack.key_prefix
    for entry in _with_nested(counted_properties(note, (prefix,) if prefix else ()), entity_type, lines):
        if field := entity_type.field_for_key(entry.key):
            about_note = entity_type.bare_key(entry.key) in NOTE_KEYS
            for item, line in _items(entry, field):
                words = item.strip() if isinstance(item, str) else ""
                # YAML's 1.234 is a number whatever the note's prose does.
                document = UNKNOWN if field.spec.type in _PLAIN_TYPES else conventions_for(words, note.text)
                value, problem = (
                    _coerced(field, words, document) if words else (None, "it is a nested structure, not a value")
                )
                quote = lines.quote(line, words)
                rule = _RULES.get(entry.source, entry.source)
                extraction.evidence.append(
                    Evidence(field.name, value, line, quote, words[:MAX_QUOTE], DECLARED, rule, problem, about_note)
                )
        elif entity_type.spec.strict and not is_exempt(entry.key, entity_type):
            message = (
                f"{entity_type.schema} is strict and has no field {shorten(entry.key)!r}. "
                f"Remove the key or declare it. {suggestion(entry.key, entity_type.fields)}"
            )
            extraction.problems.append(Problem("undeclared_key", entry.line, message, entry.key))
    extraction.evidence += _unread(note, entity_type, lines)
    extraction.evidence += _linked(note, entity_type, lines)
    return extraction


def is_exempt(key: str, entity_type: EntityType) -> bool:
    """Whether a strict type allows a key that it does not declare."""
    member_keys = [
        fold_key(key) for rule in entity_type.spec.members for key in (rule.property, *rule.properties) if key
    ]
    return fold_key(key) in (*DISCRIMINATORS, *OBSIDIAN_KEYS, *member_keys)


def listed_value(entry: Property, field: Field | None) -> Any:
    """A property's value, as a list where one line of text spells several values."""
    if not isinstance(entry.value, str):
        return entry.value
    is_list = (field.spec.is_list and field.cast != "datetime") if field else fold_key(entry.key) in _LIST_KEYS
    if is_list or ("]]" in entry.value and _ONLY_LINKS.fullmatch(entry.value)):
        items = _LIST_ITEM.findall(_ADJACENT_LINKS.sub(";", entry.value))
        if field and field.is_free_text and "]]" not in entry.value:  # "Smith, Ann; Jones, Bo"
            items = names if len(names := _NAME_ITEM.findall(entry.value)) > 1 else items
        items = [item.strip().strip('"') for item in items]
        return items if len(items) > 1 or (items and entry.value.startswith('"')) else entry.value
    return entry.value


def nested_properties(entry: Property) -> list[Property]:
    """The keys one level down, as `outer.inner`, in a mapping or in a list of them."""
    items = entry.value if isinstance(entry.value, list) else [entry.value]
    nested = []
    for item in items:
        for key, value in item.items() if isinstance(item, dict) else ():
            nested.append(Property(f"{entry.key}.{key}", value, entry.line, entry.source))
    return nested


def _with_nested(properties: list[Property], entity_type: EntityType, lines: Lines) -> Iterator[Property]:
    """A mapping that a dotted alias leads into gives way to its keys."""
    for entry in properties:
        is_nested = isinstance(entry.value, dict | list) and fold_key(entry.key) in _outer_keys(entity_type)
        if is_nested and not entity_type.field_for_key(entry.key) and (nested := nested_properties(entry)):
            yield from _with_nested(list(_placed(nested, entry, lines)), entity_type, lines)
        else:
            yield entry


def _placed(nested: list[Property], outer: Property, lines: Lines) -> Iterator[Property]:
    """Each on the next line that names its key, since the keys come in the order of the file."""
    line = taken = outer.line
    for inner in nested:
        key = re.escape(inner.key[len(outer.key) + 1 :])
        named = re.compile(rf"(?:^(?:- +)*|[{{,] *)[\"']?{key}[\"']? *:")
        for number in range(line, line + _MAX_LINES_TO_NEXT_KEY):
            text = lines.quote(number)
            if named.search(text) and (number != taken or "{" in text):
                line = taken = number
                break
        inner.line = line
        yield inner


@lru_cache(maxsize=1024)
def _outer_keys(entity_type: EntityType) -> frozenset[str]:
    aliases = [fold_key(alias) for field in entity_type.fields.values() for alias in field.spec.aliases]
    return frozenset(alias[: dot.start()] for alias in aliases for dot in re.finditer(r"\.", alias))


def _items(entry: Property, field: Field) -> Iterator[tuple[Any, int]]:
    value = listed_value(entry, field)
    values = value if isinstance(value, list) else [value]
    items = zip(values, entry.item_lines or [entry.line] * len(values), strict=True)
    return ((item, line) for item, line in items if item and not (isinstance(item, str) and item.isspace()))


@lru_cache(maxsize=4096)
def _coerced(field: Field, words: str, document: Conventions) -> tuple[Value | None, str | None]:
    try:
        return field.coerce(words, document), None
    except InvalidValue as cause:
        return None, str(cause)


def _unread(note: Note, entity_type: EntityType, lines: Lines) -> Iterator[Evidence]:
    """A value that could not be read is not a missing one, and no other line may stand in for it."""
    cause = "it stands in frontmatter that is not valid YAML, or in a merge conflict"
    for key, line in note.unread_keys:
        field = entity_type.field_for_key(key)
        if field and field is not entity_type.id_field:
            about_note = entity_type.bare_key(key) in NOTE_KEYS
            yield Evidence(field.name, None, line, lines.quote(line), "", DECLARED, "frontmatter", cause, about_note)


def _linked(note: Note, entity_type: EntityType, lines: Lines) -> Iterator[Evidence]:
    """Each link is a candidate. Resolution keeps those that lead to another entity of the right type."""
    for field in entity_type.link_fields:
        first_lines = {link.target: link.line for link in reversed(note.links) if link.in_body}
        for target, line in reversed(first_lines.items()):
            quote = lines.quote(line, target)
            yield Evidence(field.name, f"[[{target}]]", line, quote, target, DECLARED, LINK_RULE)
