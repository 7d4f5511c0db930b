"""YAML with every scalar left as it was typed, and with bounds on what a document may cost.

YAML 1.1 would turn `no` into false, `12:30` into 750 and `010` into 8 before anyone knows the field's type.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

import yaml

from ontology_packs.names import WIKILINK

MAX_DEPTH = 32
MAX_ALIASED_SIZE = 200_000  # characters and values that aliases may repeat
_NULLS = frozenset(("", "~", "null", "Null", "NULL"))


class YamlProblem(ValueError):
    def __init__(self, message: str, line: int) -> None:
        super().__init__(message)
        self.line = line  # counted from 0


class Entry(NamedTuple):
    """A top-level key. Lines are counted from 0."""

    key: str
    value: Any
    line: int
    item_lines: list[int]


class AsTypedLoader(yaml.CBaseLoader):
    """Loads a mapping as a list of `Entry`, so that a key written twice is kept twice."""

    reads_unquoted_links = True  # or else `[[Home]]` is a list in a list, as YAML has it

    def __init__(self, stream: str) -> None:
        super().__init__(stream)
        self._source = stream
        self._next: Callable[[], Any] = self.get_event
        self._anchors: dict[str, tuple[Any, int]] = {}
        self._size = 0
        self._aliased_size = 0

    def scalar(self, text: str) -> Any:
        """The value of an unquoted scalar."""
        return None if text in _NULLS else text

    def repeated(self, key: str, first: Any, second: Any, line: int) -> Any:
        """The value of a nested key that is written twice."""
        return [*first, second] if isinstance(first, list) else [first, second]

    def get_single_data(self) -> list[Entry]:
        try:
            return self._document()
        except yaml.MarkedYAMLError as error:
            # An unclosed quote or bracket is noticed late, so where it opened is the better place.
            is_unclosed = error.context and "block" not in error.context
            mark = error.context_mark if is_unclosed and error.context_mark else error.problem_mark
            raise YamlProblem(error.problem or "it is not YAML", mark.line if mark else 0) from None
        except yaml.reader.ReaderError as error:
            line = self._source.encode()[: error.position].count(b"\n")
            raise YamlProblem("it holds a control character", line) from None
        finally:
            del self._next  # it refers back to this loader, and the parser's buffers should not wait for the collector

    def _document(self) -> list[Entry]:
        """The top-level entries of the only document."""
        self._next()  # the stream's start
        if isinstance(self._next(), yaml.StreamEndEvent):  # or else the document's start
            return []
        event = self._next()
        if not isinstance(event, yaml.MappingStartEvent):
            raise YamlProblem("it is not a list of `key: value` lines", event.start_mark.line)
        entries = []
        while type(event := self._next()) is not yaml.MappingEndEvent:
            item_lines: list[int] = []
            key = self._key(event)
            value = self._value(self._next(), 1, item_lines)
            entries.append(Entry(key, value, event.start_mark.line, item_lines))
        self._next()  # the document's end
        event = self._next()
        if not isinstance(event, yaml.StreamEndEvent):
            raise YamlProblem("it holds a second document", event.start_mark.line)
        return entries

    def _key(self, event: Any) -> str:
        if type(event) is not yaml.ScalarEvent:
            raise YamlProblem("a key is not text, as with an unquoted {{placeholder}}", event.start_mark.line)
        return str(event.value)

    def _value(self, event: Any, depth: int, item_lines: list[int]) -> Any:
        """The value that starts with this event. If it is a list, its items' lines are added to `item_lines`."""
        size_before = self._size
        self._size += 1
        if type(event) is yaml.ScalarEvent:
            self._size += len(event.value)
            value = event.value if event.style else self.scalar(event.value)
        elif type(event) is yaml.AliasEvent:
            return self._alias(event, depth)
        elif depth > MAX_DEPTH:
            raise YamlProblem(f"it is nested more than {MAX_DEPTH} levels deep", event.start_mark.line)
        elif type(event) is yaml.SequenceStartEvent:
            value = self._sequence(event, depth, item_lines)
        else:
            value = self._mapping(depth)
        if event.anchor:
            self._anchors[event.anchor] = (value, self._size - size_before)
        return value

    def _alias(self, event: Any, depth: int) -> Any:
        if event.anchor not in self._anchors:
            raise YamlProblem(f"*{event.anchor} names no earlier anchor", event.start_mark.line)
        value, size = self._anchors[event.anchor]
        self._size += size
        self._aliased_size += size
        if self._aliased_size > MAX_ALIASED_SIZE or depth + _depth_of(value) > MAX_DEPTH + 1:
            raise YamlProblem("its aliases expand to too much data", event.start_mark.line)
        return value

    def _sequence(self, start: Any, depth: int, item_lines: list[int]) -> Any:
        items = []
        while not issubclass(type(event := self._next()), yaml.SequenceEndEvent):
            item_lines.append(event.start_mark.line)
            items.append(self._value(event, depth + 1, []))
        typed = self._source[start.start_mark.index : event.end_mark.index] if start.flow_style else ""
        if self.reads_unquoted_links and WIKILINK.fullmatch(typed):
            item_lines.clear()
            return typed
        return items

    def _mapping(self, depth: int) -> dict[str, Any]:
        mapping: dict[str, Any] = {}
        while type(event := self._next()) is not yaml.MappingEndEvent:
            key = self._key(event)
            value = self._value(self._next(), depth + 1, [])
            if key in mapping:
                value = self.repeated(key, mapping[key], value, event.start_mark.line)
            mapping[key] = value
        return mapping


def _depth_of(value: Any) -> int:
    if not isinstance(value, dict | list):
        return 0
    items = value.values() if isinstance(value, dict) else value
    return 1 + max(map(_depth_of, items), default=0)
