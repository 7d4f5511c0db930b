"""What a query gives, before its values are written out."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, NamedTuple

TASK_COLUMNS = ("path", "line", "status", "text")


class FileName(NamedTuple):
    """A base's `file.name` column, which is text to a program and a link in a note."""

    text: str
    path: str


class ComputedGroup(NamedTuple):
    key: Any
    size: int
    summaries: list[tuple[str, str, Any]]


@dataclass
class ComputedView:
    kind: str
    columns: list[str]
    rows: list[list[Any]]  # a cell that failed is a `Failure`
    text: Callable[[Any], str]  # how the language shows a date or a duration
    datum: Callable[[Any], Any]  # and how it gives one in JSON
    name: str | None = None
    dropped: list[tuple[str, str]] = field(default_factory=list)  # the row, and what failed
    grouped_by: str | None = None
    groups: list[ComputedGroup] = field(default_factory=list)
    summaries: list[tuple[str, str, Any]] = field(default_factory=list)  # column, name and value
    notes: list[str] = field(default_factory=list)
