"""Changing keys of a note's frontmatter in place. Every other byte of the file stays."""

import re
import sys
from collections.abc import Callable, Collection, Iterator, Mapping
from itertools import chain
from typing import Any, NamedTuple

import yaml

from extractors.parsing.frontmatter_block import read_frontmatter
from ontology_packs.errors import BadUserInput
from ontology_packs.names import fold_key

SameKey = Callable[[str, str], bool]

_BOM = "\ufeff"
_OUTER_EVENTS = 3  # with which the stream, the document and its mapping start, and again end
_LINE_END = re.compile(r"\r\n|\r|\n")
_LINE = re.compile(r"[^\r\n]*(?:\r\n|\r|\n)|[^\r\n]+")
_ISO_DATE = re.compile(r"\d{4}-\d\d-\d\d(?:T[\d:.]+(?:Z|[+-]\d\d:\d\d)?)?")


class _Key(NamedTuple):
    """A top-level key, and its offsets in the frontmatter block."""

    name: str
    start: int
    colon_end: int
    value_start: int
    value_end: int
    style: str  # of a scalar: its quote mark, if any. "-" for a list with an item on each line


class NoteText:
    """A note as its frontmatter block and what stands around it, with its own line ends."""

    def __init__(self, text: str) -> None:
        self._bom = _BOM if text.startswith(_BOM) else ""
        text = text.removeprefix(_BOM)
        found = _LINE_END.search(text)
        self._line_end = found[0] if found else "\n"
        plain = _LINE_END.sub("\n", text)
        frontmatter = read_frontmatter(plain)
        self.problem = frontmatter.problem
        self._opening = ""  # up to and with the first line of dashes
        self._block = ""
        self._closing = ""
        self.body = text
        if frontmatter.body_start:
            lines = _LINE.findall(text)
            first = next(at for at, line in enumerate(lines) if line.strip()) + 1
            last = plain.count("\n", 0, frontmatter.body_start)
            self._opening = "".join(lines[:first])
            self._block = "".join(lines[first:last])
            self._closing = lines[last]
            self.body = "".join(lines[last + 1 :])

    def __str__(self) -> str:
        closing = self._closing
        if closing and self.body and closing[-1] not in "\r\n":
            closing += self._line_end
        return self._bom + self._opening + self._block + closing + self.body

    def replace_body(self, body: str) -> None:
        """Sets the text below the frontmatter. If it starts with the note's own frontmatter, that is dropped."""
        if self.problem and not self._opening:
            raise BadUserInput(f"Line {self.problem.line}: {self.problem.message} Until then it has no body to set.")
        head = _LINE_END.sub("\n", self._opening + self._block + self._closing)
        self.body = _LINE_END.sub("\n", body).removeprefix(head).replace("\n", self._line_end)
        if not self._opening and body.lstrip(_BOM).lstrip().startswith("---"):
            self._open_block()  # or the body's first lines would become properties

    def set(self, values: Mapping[str, Any], same_key: SameKey) -> list[str]:
        """Sets keys, and removes those given as None. Returns the keys that were touched, as the note spells them."""
        if values and self.problem:
            raise BadUserInput(f"Line {self.problem.line}: {self.problem.message} Until then its keys cannot be set.")
        touched: list[str] = []
        for given_name, value in values.items():
            keys = self._keys()
            name = _own_spelling(given_name, keys, same_key, taken={*values, *touched})
            matching = [key for key in keys if key.name == name]
            for key in reversed(matching):  # from the end, so that the offsets of the others hold
                if key is matching[0] and value is not None:
                    self._replace(key, value)
                else:
                    self._remove(key)
            if not matching and value is not None:
                self._append(name, value)
            touched.append(name)
        return touched

    def _open_block(self) -> None:
        self._opening = self._closing = f"---{self._line_end}"

    def _append(self, name: str, value: Any) -> None:
        if not self._opening:
            self._open_block()
        first = next(iter(self._keys()), None)
        indent = self._block[self._line_start(first.start) : first.start] if first else ""
        self._block += f"{indent}{_written(name)}: {_written(value)}{self._line_end}"

    def _replace(self, key: _Key, value: Any) -> None:
        block = self._block
        if key.style == "-" and isinstance(value, list) and value:
            self._replace_items(key, value)
            return
        if key.value_start == key.value_end:  # it had no value
            start = key.colon_end
            text = f" {_written(value)}"
        elif _LINE_END.search(block, key.colon_end, key.value_start):  # its value began on a later line
            comment = block[key.colon_end : key.value_start].rstrip()
            start = key.colon_end
            text = f" {_written(value)}{comment}"
        else:
            start = key.value_start
            text = _written(value, key.style)
        self._block = block[:start] + text + block[max(key.value_end, start) :]

    def _replace_items(self, key: _Key, items: list[Any]) -> None:
        """Replaces a list that has an item on each line. An item that stays keeps its lines and comments."""
        start = self._line_start(key.value_start)
        end = self._next_line(key.value_end)
        indent = self._block[start : key.value_start]
        old = re.split(rf"(?<=[\r\n])(?={re.escape(indent)}-\s)", self._block[start:end])
        by_value = {_as_read(lines): lines for lines in old}
        new = (f"{indent}- {_written(item)}{self._line_end}" for item in items)
        kept = "".join(by_value.get(_as_read(line), line) for line in new)
        self._block = self._block[:start] + kept + self._block[end:]

    def _remove(self, key: _Key) -> None:
        self._block = self._block[: self._line_start(key.start)] + self._block[self._next_line(key.value_end) :]

    def _next_line(self, offset: int) -> int:
        end = _LINE_END.search(self._block, offset)
        return end.end() if end else len(self._block)

    def _line_start(self, offset: int) -> int:
        return max(self._block.rfind("\n", 0, offset), self._block.rfind("\r", 0, offset)) + 1

    def _keys(self) -> list[_Key]:
        """The top-level keys of the block as it is now."""
        block = self._block
        try:
            all_events = list(yaml.parse(block, Loader=yaml.CBaseLoader))
        except yaml.YAMLError:
            raise BadUserInput("The frontmatter is laid out in a way that cannot be edited safely.") from None
        events: Iterator[Any] = iter(all_events[_OUTER_EVENTS:-_OUTER_EVENTS])
        keys = []
        for key in events:
            value = next(events)
            value_start = value.start_mark.index
            value_end = len(block[: _end_of_value(value, events)].rstrip())
            is_block_list = isinstance(value, yaml.SequenceStartEvent) and block.startswith("-", value_start)
            quote_mark = getattr(value, "style", None) or ""
            keys.append(
                _Key(
                    name=key.value,
                    start=key.start_mark.index,
                    colon_end=block.find(":", key.end_mark.index) + 1,
                    value_start=value_start,
                    value_end=max(value_start, value_end),
                    style="-" if is_block_list else quote_mark,
                )
            )
        return keys


def _end_of_value(first: Any, events: Iterator[Any]) -> int:
    """The offset at which the value that starts with this event ends. It uses up the value's other events."""
    end: int = first.end_mark.index
    open_in_brackets: list[bool] = []  # for each list or mapping that is open
    for event in chain([first], events):
        if isinstance(event, yaml.CollectionStartEvent):
            open_in_brackets.append(bool(event.flow_style))
        else:
            # A block ends where the next key starts, past any comments, so its last value marks its end.
            ends_block = issubclass(type(event), yaml.CollectionEndEvent) and not open_in_brackets.pop()
            if not ends_block:
                end = event.end_mark.index
        if not open_in_brackets:
            break
    return end


def _own_spelling(name: str, keys: list[_Key], same_key: SameKey, taken: Collection[str]) -> str:
    """The key by which the note already gives this property, or else the name. No `taken` key stands in for it."""
    spellings = [key.name for key in keys if same_key(key.name, name)]
    if name in spellings:
        return name
    free = [spelling for spelling in spellings if spelling not in taken]
    for spelling in free:
        if fold_key(spelling) == fold_key(name):  # it is nearer than an alias
            return spelling
    return free[0] if free else name


def _as_read(lines: str) -> str:
    """A text that is equal for two spellings of one YAML value."""
    try:
        return repr(yaml.load(lines, yaml.CSafeLoader))
    except (yaml.YAMLError, ValueError):
        return lines


class _OneLineDumper(yaml.SafeDumper):
    def ignore_aliases(self, data: Any) -> bool:
        return True


def _represent_text(dumper: yaml.SafeDumper, text: str) -> yaml.ScalarNode:
    return dumper.represent_scalar("tag:yaml.org,2002:str", text, None if text.isprintable() else '"')


_OneLineDumper.add_representer(str, _represent_text)
# Obsidian reads YAML 1.2, in which these are numbers too.
_OneLineDumper.add_implicit_resolver(
    "tag:yaml.org,2002:float", re.compile(r"(?:[-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?|0o[0-7]+)$"), "-+.0123456789"
)


def _written(value: Any, style: str = "") -> str:
    """A value as YAML on one line, quoted wherever it would be read as something else. `style` keeps a quote mark."""
    quote = None
    if isinstance(value, str):
        if style in ("'", '"') and value.isprintable():
            quote = style
        elif _ISO_DATE.fullmatch(value):
            return value
        elif value.startswith("[["):  # as Obsidian writes links
            quote = '"'
    in_list: str = yaml.dump(
        [value],  # since alone a scalar would be followed by a document's end
        Dumper=_OneLineDumper,
        default_style=quote,
        default_flow_style=True,
        allow_unicode=True,
        sort_keys=False,
        width=sys.maxsize,
    )
    return in_list.removeprefix("[").removesuffix("]\n")
