"""Dataview's types: what is true, and how a value reads as text."""

from abc import abstractmethod
from collections.abc import Iterator, Mapping
from datetime import UTC, datetime
from types import FunctionType, NoneType
from typing import Any

from ontology_packs.expressions.date_formats import luxon_format
from ontology_packs.expressions.durations import Duration
from ontology_packs.expressions.javascript import joined, primitive_text
from ontology_packs.expressions.links import ExternalLink, Link
from ontology_packs.names import note_name

_TYPES: dict[type, str] = {
    NoneType: "null",
    bool: "boolean",
    int: "number",
    float: "number",
    str: "string",
    list: "array",
    datetime: "date",
    Duration: "duration",
    Link: "link",
    ExternalLink: "widget",
    FunctionType: "function",
}


class Record(Mapping[str, Any]):
    """An object whose members are found on demand, and then kept."""

    def __init__(self) -> None:
        self._found: dict[str, Any] = {}

    @abstractmethod
    def names(self) -> list[str]: ...

    @abstractmethod
    def find(self, name: str) -> Any:
        """Works out a member's value. None for a member that it lacks."""

    def get(self, name: str, default: Any = None) -> Any:
        if name not in self._found:
            self._found[name] = self.find(name)
        return self._found[name]

    __getitem__ = get

    def __contains__(self, name: object) -> bool:
        return name in self.names()

    def __iter__(self) -> Iterator[str]:
        return iter(self.names())

    def __len__(self) -> int:
        return len(self.names())

    def __bool__(self) -> bool:
        return True


class Extended(Record):
    """A row with further members, as FLATTEN and a lambda's parameters add them."""

    def __init__(self, row: Mapping[str, Any], members: dict[str, Any]) -> None:
        self._row = row
        self._found = members

    def names(self) -> list[str]:
        return list(dict.fromkeys([*self._row, *self._found]))

    def find(self, name: str) -> Any:
        return self._row.get(name)

    def get(self, name: str, default: Any = None) -> Any:
        return self._found[name] if name in self._found else self._row.get(name)

    __getitem__ = get


def type_of(value: Any) -> str:
    return _TYPES.get(type(value), "object")


def link_type(link: Link) -> str:
    if link.subpath is None:
        return "file"
    return "block" if link.subpath.startswith("^") else "header"


def is_true(value: Any) -> bool:
    if isinstance(value, Duration):
        return value.total() != 0
    if isinstance(value, Link):
        return bool(value.path)
    return value.timestamp() != 0 if isinstance(value, datetime) else bool(value)


def as_text(value: Any, *, nested: bool = False) -> str:
    match type_of(value):
        case "null":
            return "\\-"
        case "boolean" | "number":
            return primitive_text(value)
        case "date":
            has_time = value.hour or value.minute or value.second
            return luxon_format(value, "h:mm a - MMMM dd, yyyy" if has_time else "MMMM dd, yyyy")
        case "duration":
            return str(value.in_words())
        case "link":
            name = note_name(value.path) + (f" > {value.subpath.removeprefix('^')}" if value.subpath else "")
            written = f"[[{value.target}|{value.display or name}]]"
            return f"!{written}" if value.embed else written
        case "array":
            items = joined(", ", (as_text(item, nested=True) for item in value))
            return f"[{items}]" if nested else items
        case "object":
            return "{ " + joined(", ", (f"{key}: {as_text(item, nested=True)}" for key, item in value.items())) + " }"
        case "function":
            return "<function>"
    return str(value)


def as_datum(value: Any) -> Any:
    """A date or a duration in JSON."""
    if isinstance(value, datetime):
        moment = value.astimezone(UTC).replace(tzinfo=None)
        return moment.isoformat(timespec="milliseconds" if moment.microsecond else "seconds") + "Z"
    return value.iso() if isinstance(value, Duration) else as_text(value)
