"""Inline fields by Dataview's own rules, which differ from those by which entities get their values."""

import re
from collections.abc import Iterable, Iterator
from typing import Any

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

Field = tuple[str, str]


def line_fields(line: str, *, in_item: bool = False, in_task: bool = False) -> list[Field]:
    """A line with a field in brackets has no whole-line field, and a task never has one."""
    if len(line) > _MAX_LINE:
        return []
    found = list(_bracketed(line)) if "::" in line else []
    if in_item and not line.isascii():
        firsts = {_SIGNS[sign[1]]: sign for sign in reversed(list(_SIGNED_DATE.finditer(line)))}
        found += [(sign.start(), sign.end(), key, sign[2]) for key, sign in firsts.items()]
    fields, position = [], 0
    for start, end, key, value in sorted(found):
        if start >= position:
            fields.append((key, value))
            position = end
    if not (fields or in_task) and "::" in line:
        key, _, value = line.partition("::")
        if (name := _WHOLE_LINE_KEY.fullmatch(key.strip())) and name[1]:
            return [(name[1], value.strip())]
    return fields


def _bracketed(line: str) -> Iterator[tuple[int, int, str, str]]:
    for opening in _OPENING.finditer(line):
        depth, opener = 1, opening[0][0]
        for bracket in _BRACKET[opener].finditer(line, opening.end()):
            spend()
            depth += 0 if bracket[0][0] == "\\" else 1 if bracket[0] == opener else -1
            if not depth:
                yield opening.start(), bracket.end(), opening[1].strip(), line[opening.end() : bracket.start()].strip()
                break


def keys_meant(name: str, keys: Iterable[str]) -> list[str]:
    """A key as written wins over those that only have this plain form."""
    keys = list(keys)
    return [name] if name in keys else [key for key in keys if plain_key(key) == name]


def with_plain_forms(keys: Iterable[str]) -> list[str]:
    keys = list(keys)
    return list(dict.fromkeys([*keys, *filter(None, map(plain_key, keys))]))


def one_or_all(values: list[Any]) -> Any:
    return values[0] if len(values) == 1 else values or None
