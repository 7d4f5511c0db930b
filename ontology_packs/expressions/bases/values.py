"""The types of Bases: how values are read, compared and shown."""

import re
from dataclasses import dataclass
from datetime import datetime, tzinfo
from types import NoneType
from typing import Any

from ontology_packs.expressions.durations import Duration, milliseconds
from ontology_packs.expressions.javascript import collated, joined, primitive_text
from ontology_packs.expressions.limits import ENTRY_BYTES, spend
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
_LONGEST_ISO_DURATION = 100  # characters
_DAY_LENGTH = len("2026-03-09")
_DATE_LENGTH = len("2026-03-09T14:30:00")
# The kinds of values, in the order in which they sort.
_NUMBERS = 0
_TEXTS_AND_LISTS = 1
_NULLS = 2


class Day(datetime):
    """A date without a time."""


class Tag(str):
    """A tag, which is equal to its name with or without `#`, in any letter case."""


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
            tags = value if isinstance(value, list) else [value]
            return [Tag(tag) if isinstance(tag, str) else tag for tag in tags]
        return _converted(value, self.file)

    def all(self) -> dict[str, Any]:
        spend(ENTRY_BYTES * len(self.file.frontmatter))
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
    """A value as functions and operators take it: `this` is its file, and `note` is an object."""
    if type(value) is not Properties:
        return value
    return value.file if value.is_this else value.all()


def _converted(value: Any, file: File) -> Any:
    """A property's value, with each text that spells a link or a date as one."""
    if isinstance(value, str):
        if value[:2] == "[[" and (link := WHOLE_WIKILINK.fullmatch(value)):
            return wikilink(link[2], source=file.path)
        return read_date(value, file.vault.now.tzinfo) or value
    if isinstance(value, list):
        return [_converted(item, file) for item in value]
    if isinstance(value, dict):
        return {key: _converted(item, file) for key, item in value.items()}
    return value


def read_date(text: str, zone: tzinfo | None) -> datetime | None:
    if not _DATE.fullmatch(text):
        return None
    try:
        date = Day.fromisoformat(text) if len(text) == _DAY_LENGTH else datetime.fromisoformat(text)
        return date.astimezone(zone) if date.tzinfo else date.replace(tzinfo=zone)
    except (ValueError, OverflowError):
        return None


def read_number(text: str) -> float | None:
    return float(text) if _NUMBER.fullmatch(text) else None


def read_duration(text: str) -> Duration | None:
    """The duration of a text such as `1d`, `2 weeks 3 days` or `P1M`, if it is one."""
    if iso := _ISO_DURATION.fullmatch(text[:_LONGEST_ISO_DURATION]):
        return Duration.of(zip(_LETTERS.values(), map(float, iso.groups("0")), strict=True))
    parts = []
    position = 0
    while found := _AMOUNT.match(text, position):
        amount, spelling = found.groups()
        unit = _UNITS.get(spelling) or _UNITS.get(spelling.lower())
        if not unit:
            return None
        parts.append((unit, float(amount)))
        position = found.end()
    return Duration.of(parts) if parts and position == len(text) else None


def day_of(date: datetime) -> Day:
    return Day(date.year, date.month, date.day, tzinfo=date.tzinfo)


def moved(date: datetime, by: Duration) -> datetime:
    """A date moved by a duration. A day stays a day, unless a time is added to it."""
    after = by.after(datetime.combine(date, date.timetz()))
    stays_a_day = type(date) is Day and after == day_of(after) and not by.has_time_of_day()
    return day_of(after) if stays_a_day else after


def short_name(file: File) -> str:
    return file.stem if file.extension.lower() == "md" else file.full_name


def is_true(value: Any) -> bool:
    """Whether a value counts as true. Null, zero, NaN and what is empty do not."""
    if isinstance(value, Duration):
        return value.total() != 0
    return bool(value) and value == value


def is_empty(value: Any) -> bool:
    return value is None or (isinstance(value, str | list | dict) and not value)


def as_text(value: Any) -> str:
    """A value as Bases shows it."""
    value = plain(value)
    match type_of(value):
        case "null":
            return "null"
        case "boolean" | "number":
            return primitive_text(value)
        case "date":
            length = _DAY_LENGTH if type(value) is Day else _DATE_LENGTH
            return str(value.isoformat()[:length])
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
    """Whether two values are equal, as loosely as by JavaScript's `==`. Links are equal if they lead to one file."""
    spend()
    left, right = sorted((plain(left), plain(right)), key=type_of)  # so each pair of types needs only one case
    match type_of(left), type_of(right):
        case "string", "string" if Tag in (type(left), type(right)):
            return bool(left.removeprefix("#").lower() == right.removeprefix("#").lower())
        case "file" | "link", "file" | "link":
            ours = path_of(vault, left)
            theirs = path_of(vault, right)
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
    if isinstance(value, Duration):
        return value.mean_total()
    return value if isinstance(value, int | float) else None


def sort_key(value: Any) -> tuple[Any, ...]:
    """A key that sorts numbers and dates first, then texts and lists, and null last.

    Text sorts without regard to its case, with 9 before 10, and as a list of that one text.
    """
    number = magnitude(value)
    if number is not None:
        return _NUMBERS, number
    if value is None:
        return (_NULLS,)
    if isinstance(value, list):
        spend(ENTRY_BYTES * len(value))
        item_keys: list[Any] = []
        for key in map(sort_key, value):
            item_keys += key[1] if key[0] == _TEXTS_AND_LISTS else [key]
        return _TEXTS_AND_LISTS, tuple(item_keys)
    text = (value.display or value.target) if isinstance(value, Link) else as_text(value)
    text_key = (_TEXTS_AND_LISTS, collated(text, natural=True))
    return _TEXTS_AND_LISTS, (text_key,)
