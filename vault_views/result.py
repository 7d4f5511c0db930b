"""What `run_view` and `list_views` give. Attributes are snake_case, and camelCase on the wire."""

from typing import Any

from pydantic import BaseModel, ConfigDict, Field
from pydantic.alias_generators import to_camel


class _Model(BaseModel):
    model_config = ConfigDict(
        alias_generator=to_camel, validate_by_name=True, serialize_by_alias=True, defer_build=True
    )


class Summary(_Model):
    column: str
    name: str
    value: Any


class RowGroup(_Model):
    """The next `count` rows."""

    key: Any
    count: int
    summaries: list[Summary] = []


class DroppedRow(_Model):
    row: str  # a note's path, or a group's key
    error: str


class Dropped(_Model):
    count: int = 0
    rows: list[DroppedRow] = []  # the first few


class ViewTable(_Model):
    kind: str  # list, table, task, calendar or inline; a base view's type; or note
    name: str | None = None  # of a base's view
    columns: list[str] = []
    rows: list[list[Any]] = []
    total_rows: int = 0
    truncated: bool = False  # by the caller's `limit`, and not the view's own
    grouped_by: str | None = None  # of a base. Dataview's groups are its rows
    groups: list[RowGroup] = []
    summaries: list[Summary] = []
    dropped: Dropped = Field(default_factory=Dropped)
    notes: list[str] = []  # sentences on what the rows may lack


class ViewBlock(ViewTable):
    """A query in a note."""

    line: int
    source: str
    error: str | None = None  # why it did not run


class ViewFreshness(_Model):
    indexed_at: str
    changed_notes: int
    unreadable_notes: int
    pending_files: int


class ViewResult(ViewTable):
    markdown: str | None = None  # of a note, with each query replaced by its result
    blocks: list[ViewBlock] = []
    freshness: ViewFreshness


class ViewName(_Model):
    name: str
    type: str


class BaseFile(_Model):
    path: str
    views: list[ViewName] = []
    error: str | None = None  # why it cannot be read


class NoteWithViews(_Model):
    path: str
    kinds: list[str]  # of each block: dataview, base, embed, inline, dataviewjs, tasks or query


class ViewList(_Model):
    bases: list[BaseFile]
    notes: list[NoteWithViews]
