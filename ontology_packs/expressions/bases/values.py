"""The types of Bases: how values are read, compared and shown."""

import re
from dataclasses import dataclass
from datetime import datetime, tzinfo
from types import NoneType
from typing import Any

from ontology_packs.expressions.durations import Duration, milliseconds
from ontology_packs.expressions.javascript import collated, joined, primitive_text
from ontology_packs.expressions.limits import spend
from ontology_packs.expressions.links import WHOLE_WIKILINK, ExternalLink, Link, wikilink
from ontology_packs.expressions.regexes import Regex
from ontology_packs.expressions.world import File, Vault

_DATE = re.compile(r"\d{4}-\d\d-\d\d(?:[T ]\d\d:\d\d(?::\d\d(?:\.\d+)?)?(?:Z|[+-]\d\d:?\d\d)?)?")
_NUMBER = re.compile(r"\s*+[-+]?(?:[0-9]++\.?[0-9]*+|\.[0-9]++)(?:[eE][-+]?[0-9]++)?\s*")
_LETTERS = {"y": "years", "M": "months", "w": "weeks", "d": "days", "h": "hours", "m": "minutes", "s": "seconds"}
_UNITS = {spelling: unit for letter, unit in _LETTERS.items() for spelling in (letter, unit, unit[:-1])}
_UNITS |= dict.fromkeys(("ms", "millisecond", "milliseconds"), "milliseconds")
_AMOUNT = re.compile(r"\s*+([-+]?[0-9]{1,20}(?:\.[0-9]++)?)\s*+([a-zA-Z]++)[\s,]*+")
_ISO_DURATION = re.compile(r"P(?=.)(?:(\d+)Y)?(?:(\d+)M)?(?:(\d+)W)?(?:(\d+)D)?(?:T(?:(\d+)H)?(?:(\d+)M)?(?:(\d+)S)?)?")


class Day(datetime):
    """A date without a time."""


class Tag(str):
    """Equal to its name with or without `#`, in any letter case."""


@dataclass(frozen=True)
class Rendered:
    """HTML, an icon or an image, as the text that stands for it."""

    type: str
    text: str


@dataclass(frozen=True)
class Properties:
    """`note`, or `this`. A property is converted when it is asked for."""

    file: File
    is_this: bool = False

    def get(self, key: str) -> Any:
        written = self.file.frontmatter
        if key not in written:  # Obsidian ignores the letter case of a property's name
            key = next((other for other in written if other.lower() == key.lower()), key)
        value = self.file.from_entity(key) if written.get(key) is None else self.file.corrected(key, written[key])
        if key.lower() == "tags" and isinstance(value, str | list):
            return [
                Tag(tag) if isinstance(tag, str) else tag for tag in (value if isinstance(value, list) else [value])
            ]
        return _converted(value, self.file)

    def all(self) -> dict[str, Any]:
        spend(64 * len(self.file.frontmatter))
        return {key: self.get(key) for key in self.file.frontmatter}


_TYPES: dict[type, str] = {
    NoneType: "null",
    bool: "boolean",
    int: "number",
    float: "number",
    str: "string",
    Tag: "string",
    list: "list",
    datetime: "date",
    Day: "date",
    Duration: "duration",
    Link: "link",
    ExternalLink: "url",
    Regex: "regexp",
    dict: "object",
    Properties: "object",
}


def type_of(value: Any) -> str:
    return _TYPES.get(type(value)) or value.type


def plain(value: Any) -> Any:
    """Used as a value, `this` is its file and `note` is an object."""
    return (value.file if value.is_this else value.all()) if type(value) is Properties else value


def _converted(value: Any, file: File) -> Any:
    if isinstance(value, str):
        if value[:2] == "[[" and (link := WHOLE_WIKILINK.fullmatch(value)):
            return wikilink(link[2], source=file.path)
        return read_date(value, file.vault.now.tzinfo) or value
    if isinstance(value, list):
        return [_converted(item, file) for item in value]
    return {key: _converted(item, file) for key, item in value.items()} if isinstance(value, dict) else value


def read_date(text: str, zone: tzinfo | None) -> datetime | None:
    if not _DATE.fullmatch(text):
        return None
    try:
        date = (Day if len(text) == 10 else datetime).fromisoformat(text)
        return date.astimezone(zone) if date.tzinfo else date.replace(tzinfo=zone)
    except (ValueError, OverflowError):
        return None


def read_number(text: str) -> float | None:
    return float(text) if _NUMBER.fullmatch(text) else None


def read_duration(text: str) -> Duration | None:
    if iso := _ISO_DURATION.fullmatch(text[:100]):
        return Duration.of(zip(_LETTERS.values(), map(float, iso.groups("0")), strict=True))
    parts, position = [], 0
    while (found := _AMOUNT.match(text, position)) and (unit := _UNITS.get(found[2]) or _UNITS.get(found[2].lower())):
        parts.append((unit, float(found[1])))
        position = found.end()
    return Duration.of(parts) if parts and position == len(text) else None


def day_of(date: datetime) -> Day:
    return Day(date.year, date.month, date.day, tzinfo=date.tzinfo)


def moved(date: datetime, by: Duration) -> datetime:
    """A day stays one unless a time is added to it."""
    after = by.after(datetime.combine(date, date.timetz()))
    return day_of(after) if type(date) is Day and after == day_of(after) and not any(by.amounts[4:7]) else after


def short_name(file: File) -> str:
    return file.stem if file.extension.lower() == "md" else file.full_name


def is_true(value: Any) -> bool:
    return value.total() != 0 if isinstance(value, Duration) else bool(value) and value == value


def is_empty(value: Any) -> bool:
    return value is None or (isinstance(value, str | list | dict) and not value)


def as_text(value: Any) -> str:
    match type_of(value := plain(value)):
        case "null":
            return "null"
        case "boolean" | "number":
            return primitive_text(value)
        case "date":
            return str(value.isoformat()[: 10 if type(value) is Day else 19])
        case "duration":
            return str(value.roughly())
        case "link":
            return f"[[{value.target}|{value.display}]]" if value.display else f"[[{value.target}]]"
        case "file":
            return str(value.path)
        case "regexp":
            return f"/{value.source}/{value.flags}"
        case "list":
            return joined(", ", map(as_text, value))
        case "object":
            return "{" + joined(", ", (f'"{key}": {as_text(item)}' for key, item in value.items())) + "}"
        case "url":
            return str(value) if value.display else str(value.url)
    return value.text if isinstance(value, Rendered) else str(value)


def path_of(vault: Vault, value: Link | File) -> str | None:
    return value.path if isinstance(value, File) else vault.resolve(value.path, value.source)


def equal(vault: Vault, left: Any, right: Any) -> bool:
    """Loosely, as JavaScript's `==` is. Links are equal if they lead to one file."""
    spend()
    left, right = sorted((plain(left), plain(right)), key=type_of)
    match type_of(left), type_of(right):
        case "string", "string" if Tag in (type(left), type(right)):
            return bool(left.removeprefix("#").lower() == right.removeprefix("#").lower())
        case "file" | "link", "file" | "link":
            ours, theirs = path_of(vault, left), path_of(vault, right)
            return ours == theirs and (ours is not None or left.path == right.path)
        case "link", "string":
            found = WHOLE_WIKILINK.fullmatch(right)
            return equal(vault, left, wikilink(found[2], source=left.source)) if found else left.target == right
        case "file", "string":
            return bool(left.path == right)
        case "date", "string":
            return bool(left == read_date(right, left.tzinfo))
        case "duration", "duration" | "string":
            other = read_duration(right) if isinstance(right, str) else right
            return other is not None and left.mean_total() == other.mean_total()
        case "number", "string":
            return bool(left == read_number(right))
        case "list", "list":
            return len(left) == len(right) and all(equal(vault, *pair) for pair in zip(left, right, strict=True))
        case "object", "object":
            return left.keys() == right.keys() and all(equal(vault, left[key], right[key]) for key in left)
        case ("list", _) | (_, "list"):
            items, other = (left, right) if isinstance(left, list) else (right, left)
            return len(items) == 1 and equal(vault, items[0], other)
    return bool(left == right)


def magnitude(value: Any) -> float | None:
    """The number by which a value is ordered, if it has one."""
    if isinstance(value, datetime):
        return milliseconds(value)
    return value.mean_total() if isinstance(value, Duration) else value if isinstance(value, int | float) else None


def sort_key(value: Any) -> tuple[Any, ...]:
    """Numbers and dates, then text without regard to its case, with 9 before 10."""
    if (number := magnitude(value)) is not None:
        return 0, number
    if isinstance(value, list):
        spend(64 * len(value))
        return 1, tuple(part for key in map(sort_key, value) for part in (key[1] if key[0] == 1 else [key]))
    text = value.display or value.target if isinstance(value, Link) else as_text(value)
    return (2,) if value is None else (1, ((1, collated(text, natural=True)),))
