"""Inline fields by Dataview's own rules, which differ from those by which entities get their values."""

import re
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

from ontology_packs.expressions.limits import spend
from ontology_packs.expressions.syntax import EMOJI
from vault_views.dataview.literals import plain_key

_MAX_LINE = 32_768
_OPENING = re.compile(r"[\[(]((?:[^\[\]():]|:(?!:))*+)::")
_BRACKET = {"[": re.compile(r"\\.|[\[\]]"), "(": re.compile(r"\\.|[()]")}
_WHOLE_LINE_KEY = re.compile(rf"\W*+([\w\s/{EMOJI}-]*+)[*~`]*+")
_SIGNS = {"➕": "created", "📅": "due", "📆": "due", "🗓": "due", "✅": "completion", "🛫": "start"}
_SIGNS |= {"⏳": "scheduled", "⌛": "scheduled"}
_SIGNED_DATE = re.compile(rf"([{''.join(_SIGNS)}])\ufe0f?\s*(\d{{4}}-\d\d-\d\d)")

Field = tuple[str, str]  # a key, and the text of its value


class _PlacedField(NamedTuple):
    start: int
    end: int
    key: str
    value: str


def line_fields(line: str, *, in_item: bool = False, in_task: bool = False) -> list[Field]:
    """The fields in a line. One with a field in brackets has no whole-line field, and a task never has one."""
    if len(line) > _MAX_LINE:
        return []
    found = list(_bracketed(line)) if "::" in line else []
    if in_item and not line.isascii():
        found += _signed_dates(line)
    fields = []
    position = 0
    for start, end, key, value in sorted(found):
        if start >= position:  # and so not within another field
            fields.append((key, value))
            position = end
    if not (fields or in_task) and "::" in line:
        key, _, value = line.partition("::")
        if (name := _WHOLE_LINE_KEY.fullmatch(key.strip())) and name[1]:
            return [(name[1], value.strip())]
    return fields


def _signed_dates(line: str) -> list[_PlacedField]:
    """The dates that follow an emoji of the Tasks plugin: the first of each kind."""
    by_key: dict[str, _PlacedField] = {}
    for found in _SIGNED_DATE.finditer(line):
        sign, date = found.groups()
        by_key.setdefault(_SIGNS[sign], _PlacedField(found.start(), found.end(), _SIGNS[sign], date))
    return list(by_key.values())


def _bracketed(line: str) -> Iterator[_PlacedField]:
    """The fields such as `[key:: value]` and `(key:: value)`. A value may hold brackets of its own."""
    for opening in _OPENING.finditer(line):
        opener = line[opening.start()]
        depth = 1
        for bracket in _BRACKET[opener].finditer(line, opening.end()):
            spend()
            if bracket[0].startswith("\\"):
                continue
            depth += 1 if bracket[0] == opener else -1
            if not depth:
                value = line[opening.end() : bracket.start()].strip()
                yield _PlacedField(opening.start(), bracket.end(), opening[1].strip(), value)
                break


def keys_meant(name: str, keys: Iterable[str]) -> list[str]:
    """The keys that a name in a query means: the one written so, or else all that have this plain form."""
    keys = list(keys)
    return [name] if name in keys else [key for key in keys if plain_key(key) == name]


def with_plain_forms(keys: Iterable[str]) -> list[str]:
    """The keys, followed by the other names under which a query may ask for them."""
    keys = list(keys)
    return list(dict.fromkeys([*keys, *filter(None, map(plain_key, keys))]))


def one_or_all(values: list[Any]) -> Any:
    """What a key with these values gives: null, its one value, or the list."""
    if not values:
        return None
    return values[0] if len(values) == 1 else values
