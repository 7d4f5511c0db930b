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
_LINK_OR_QUOTED = r"\[\[[^\[\]]*\]\]|\"[^\"]*\""
_COMMA_IN_NUMBER = r"(?<=\d),(?=\d{3}(?!\d)|\d\d?\s?[%€])"
_COMMA_BEFORE_SUFFIX = r",(?= *(?:Inc|LLC|L\.L\.C|Ltd|LTD|INC|LLP|L\.?P|N\.A|S\.A|Corp|Jr|Sr)\.? *(?:[,;]|$))"
_LIST_ITEM = re.compile(rf"(?:{_LINK_OR_QUOTED}|{_COMMA_IN_NUMBER}|{_COMMA_BEFORE_SUFFIX}|[^,;])+")
_NAME_ITEM = re.compile(rf"(?:{_LINK_OR_QUOTED}|[^;])+")
_ADJACENT_LINKS = re.compile(r"(?<=\]\])\s+(?=\[\[)")


def extract_machine_readable(note: Note, entity_type: EntityType) -> Extraction:
    """The evidence of a note's properties and links, and a problem for each key that a strict type does not allow."""
    extraction = Extraction()
    lines = Lines(note.text)
    prefix = entity_type.pack.key_prefix
    properties = counted_properties(note, (prefix,) if prefix else ())
    for entry in _with_nested(properties, entity_type, lines):
        if field := entity_type.field_for_key(entry.key):
            about_note = entity_type.bare_key(entry.key) in NOTE_KEYS
            rule = _RULES.get(entry.source, entry.source)
            for item, line in _items(entry, field):
                words = item.strip() if isinstance(item, str) else ""
                value, problem = _value_or_problem(field, words, note)
                quote = lines.quote(line, words)
                extraction.evidence.append(
                    Evidence(field.name, value, line, quote, words[:MAX_QUOTE], DECLARED, rule, problem, about_note)
                )
        elif entity_type.spec.strict and not is_exempt(entry.key, entity_type):
            extraction.problems.append(_undeclared_key(entry, entity_type))
    extraction.evidence += _unread(note, entity_type, lines)
    extraction.evidence += _linked(note, entity_type, lines)
    return extraction


def _value_or_problem(field: Field, words: str, note: Note) -> tuple[Value | None, str | None]:
    if not words:
        return None, "it is a nested structure, not a value"
    # YAML's 1.234 is a number whatever the note's prose does.
    conventions = UNKNOWN if field.spec.type in _PLAIN_TYPES else conventions_for(words, note.text)
    return _coerced(field, words, conventions)


def _undeclared_key(entry: Property, entity_type: EntityType) -> Problem:
    message = (
        f"{entity_type.schema} is strict and has no field {shorten(entry.key)!r}. "
        f"Remove the key or declare it. {suggestion(entry.key, entity_type.fields)}"
    )
    return Problem("undeclared_key", entry.line, message, entry.key)


def is_exempt(key: str, entity_type: EntityType) -> bool:
    """Whether a strict type allows a key that it does not declare."""
    allowed = [*DISCRIMINATORS, *OBSIDIAN_KEYS]
    for rule in entity_type.spec.members:
        allowed += [fold_key(rule_key) for rule_key in (rule.property, *rule.properties) if rule_key]
    return fold_key(key) in allowed


def listed_value(entry: Property, field: Field | None) -> Any:
    """A property's value, as a list where one line of text spells several values."""
    text = entry.value
    if not isinstance(text, str):
        return text
    is_list = (field.spec.is_list and field.cast != "datetime") if field else fold_key(entry.key) in _LIST_KEYS
    has_link = "]]" in text
    if not (is_list or (has_link and _ONLY_LINKS.fullmatch(text))):
        return text
    items = _LIST_ITEM.findall(_ADJACENT_LINKS.sub(";", text))
    if field and field.is_free_text and not has_link:
        names = _NAME_ITEM.findall(text)  # "Smith, Ann; Jones, Bo"
        if len(names) > 1:
            items = names
    if len(items) > 1 or (items and text.startswith('"')):
        return [item.strip().strip('"') for item in items]
    return text


def nested_properties(entry: Property) -> list[Property]:
    """The keys one level down, as `outer.inner`, in a mapping or in a list of them."""
    items = entry.value if isinstance(entry.value, list) else [entry.value]
    nested = []
    for item in items:
        if isinstance(item, dict):
            nested += [Property(f"{entry.key}.{key}", value, entry.line, entry.source) for key, value in item.items()]
    return nested


def _with_nested(properties: list[Property], entity_type: EntityType, lines: Lines) -> Iterator[Property]:
    """The properties, with a mapping replaced by its keys where a field has an alias such as `terms.escrow`."""
    for entry in properties:
        is_nested = isinstance(entry.value, dict | list) and fold_key(entry.key) in _outer_keys(entity_type)
        if is_nested and not entity_type.field_for_key(entry.key) and (nested := nested_properties(entry)):
            yield from _with_nested(list(_placed(nested, entry, lines)), entity_type, lines)
        else:
            yield entry


def _placed(nested: list[Property], outer: Property, lines: Lines) -> Iterator[Property]:
    """The nested properties, each with the next line that names its key. They come in the order of the file."""
    line = outer.line
    for inner in nested:
        key = re.escape(inner.key[len(outer.key) + 1 :])
        named = re.compile(rf"(?:^(?:- +)*|[{{,] *)[\"']?{key}[\"']? *:")
        for number in range(line, line + _MAX_LINES_TO_NEXT_KEY):
            text = lines.quote(number)
            if named.search(text) and (number > line or "{" in text):  # only in braces do keys share a line
                line = number
                break
        inner.line = line
        yield inner


@lru_cache(maxsize=1024)
def _outer_keys(entity_type: EntityType) -> frozenset[str]:
    """What stands before each dot in the aliases of a type's fields."""
    aliases = [fold_key(alias) for field in entity_type.fields.values() for alias in field.spec.aliases]
    return frozenset(alias[: dot.start()] for alias in aliases for dot in re.finditer(r"\.", alias))


def _items(entry: Property, field: Field) -> Iterator[tuple[Any, int]]:
    """Each of a property's values that is not blank, with its line."""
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
    """Invalid evidence for each field whose line could not be parsed, so that no other line stands in for it."""
    cause = "it stands in frontmatter that is not valid YAML, or in a merge conflict"
    for key, line in note.unread_keys:
        field = entity_type.field_for_key(key)
        if field and field is not entity_type.id_field:
            about_note = entity_type.bare_key(key) in NOTE_KEYS
            yield Evidence(field.name, None, line, lines.quote(line), "", DECLARED, "frontmatter", cause, about_note)


def _linked(note: Note, entity_type: EntityType, lines: Lines) -> Iterator[Evidence]:
    """Evidence from each link in the body. Resolution keeps those that lead to another entity of the right type."""
    for field in entity_type.link_fields:
        first_lines = {link.target: link.line for link in reversed(note.links) if link.in_body}
        for target, line in reversed(first_lines.items()):
            quote = lines.quote(line, target)
            yield Evidence(field.name, f"[[{target}]]", line, quote, target, DECLARED, LINK_RULE)
