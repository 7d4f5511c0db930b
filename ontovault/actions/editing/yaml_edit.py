"""Changing keys of a note's frontmatter in place. Every other byte of the file stays."""

import re
import sys
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

import yaml

from extractors.parsing.frontmatter_block import read_frontmatter
from ontology_packs.errors import BadUserInput
from ontology_packs.names import fold_key

SameKey = Callable[[str, str], bool]

_BOM = "\ufeff"
_LINE_END = re.compile(r"\r\n|\r|\n")
_LINE = re.compile(r"[^\r\n]*(?:\r\n|\r|\n)|[^\r\n]+")
_ISO_DATE = re.compile(r"\d{4}-\d\d-\d\d(?:T[\d:.]+(?:Z|[+-]\d\d:\d\d)?)?")


class _Key(NamedTuple):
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
        self._opening, self._block, self._closing, self.body = "", "", "", text
        if frontmatter.body_start:
            lines = _LINE.findall(text)
            first = next(at for at, line in enumerate(lines) if line.strip()) + 1
            last = plain.count("\n", 0, frontmatter.body_start)
            self._opening, self._block = "".join(lines[:first]), "".join(lines[first:last])
            self._closing, self.body = lines[last], "".join(lines[last + 1 :])

    def __str__(self) -> str:
        closing = self._closing
        if closing and self.body and closing[-1] not in "\r\n":
            closing += self._line_end
        return self._bom + self._opening + self._block + closing + self.body

    def replace_body(self, body: str) -> None:
        """A body that starts with the note's own frontmatter is the whole text, read and passed back."""
        if self.problem and not self._opening:
            raise BadUserInput(f"Line {self.problem.line}: {self.problem.message} Until then it has no body to set.")
        head = _LINE_END.sub("\n", self._opening + self._block + self._closing)
        self.body = _LINE_END.sub("\n", body).removeprefix(head).replace("\n", self._line_end)
        if not self._opening and body.lstrip(_BOM).lstrip().startswith("---"):
            self._open_block()  # or the body's first lines would become properties

    def set(self, values: Mapping[str, Any], same_key: SameKey) -> list[str]:
        """None removes a key. Returns the keys that were touched, as the note spells them."""
        if values and self.problem:
            raise BadUserInput(f"Line {self.problem.line}: {self.problem.message} Until then its keys cannot be set.")
        touched: list[str] = []
        for name, value in values.items():
            keys = self._keys()
            free = [key.name for key in keys if key.name == name or key.name not in (*values, *touched)]
            spellings = [spelling for spelling in free if same_key(spelling, name)]
            name = min(spellings, key=lambda own: (own != name, fold_key(own) != fold_key(name)), default=name)
            matching = [key for key in keys if key.name == name]
            for key in reversed(matching):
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
        if key.value_start == key.value_end or _LINE_END.search(block, key.colon_end, key.value_start):
            comment = block[key.colon_end : key.value_start].rstrip() if key.value_start < key.value_end else ""
            start, text = key.colon_end, f" {_written(value)}{comment}"
        else:
            start, text = key.value_start, _written(value, key.style)
        self._block = block[:start] + text + block[max(key.value_end, start) :]

    def _replace_items(self, key: _Key, items: list[Any]) -> None:
        """An item that stays keeps its own lines, and so its comments."""
        start, end = self._line_start(key.value_start), self._next_line(key.value_end)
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
        try:
            events: Any = iter(list(yaml.parse(self._block, Loader=yaml.CBaseLoader))[3:-3])
        except yaml.YAMLError:
            raise BadUserInput("The frontmatter is laid out in a way that cannot be edited safely.") from None
        keys = []
        for key in events:
            event = first = next(events)
            in_flow, end = list[bool](), first.end_mark.index  # of each collection that is open
            while True:
                if issubclass(type(event), yaml.CollectionStartEvent):
                    in_flow.append(bool(event.flow_style))
                elif issubclass(type(event), yaml.CollectionEndEvent):
                    # A block ends where the next key starts, past any comments, so its last value marks its end.
                    end = event.end_mark.index if in_flow.pop() else end
                else:
                    end = event.end_mark.index
                if not in_flow:
                    break
                event = next(events)
            start, colon_end = first.start_mark.index, self._block.find(":", key.end_mark.index) + 1
            is_block_list = isinstance(first, yaml.SequenceStartEvent) and self._block.startswith("-", start)
            style = "-" if is_block_list else getattr(first, "style", None) or ""
            end = max(start, len(self._block[:end].rstrip()))
            keys.append(_Key(key.value, key.start_mark.index, colon_end, start, end, style))
        return keys


def _as_read(lines: str) -> str:
    """Equal for two spellings of one value."""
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
    """On one line, and quoted wherever YAML would read it as something else."""
    quote = style if style in ("'", '"') and isinstance(value, str) and value.isprintable() else None
    if isinstance(value, str) and not quote and _ISO_DATE.fullmatch(value):
        return value
    if isinstance(value, str) and value.startswith("[["):  # as Obsidian writes links
        quote = quote or '"'
    options: dict[str, Any] = {
        "default_flow_style": True,
        "allow_unicode": True,
        "sort_keys": False,
        "width": sys.maxsize,
    }
    return str(yaml.dump([value], Dumper=_OneLineDumper, default_style=quote, **options))[1:-2]
