"""The published tables that every index has. One declaration gives a table's rows, its upkeep and its asset."""

from collections.abc import Callable
from typing import Any, NamedTuple, TypeVar

from index_store.disk.sql import IN_LIST

Row = TypeVar("Row")

_BY_PATH = f"path {IN_LIST}"
_BY_NOTE_ID = f"rowid IN (SELECT id FROM notes WHERE path {IN_LIST})"
_BY_NAME = f"(name, path) IN (SELECT value, e.path FROM entity_notes e, json_each(e.names) WHERE e.path {IN_LIST})"


class Table(NamedTuple):
    name: str
    columns: dict[str, Any]  # with their Python types
    of_notes: str | None  # the condition for the rows of the notes at some paths
    of_entities: bool
    description: str | None  # for a table that Dagster shows as an asset


TABLES: dict[str, Table] = {}  # one that is found through another is declared after it
_NAME_OF: dict[type, str] = {}


class Rows(dict[str, list[Any]]):
    """Rows to insert, by table."""

    def add(self, *rows: Any) -> None:
        """Takes rows of one table."""
        if rows:
            self.setdefault(_NAME_OF[type(rows[0])], []).extend(rows)


def table(
    name: str, of_notes: str | None = None, *, of_entities: bool = False, asset: bool = False
) -> Callable[[type[Row]], type[Row]]:
    def declare(row: type[Row]) -> type[Row]:
        TABLES[name] = Table(name, row.__annotations__, of_notes, of_entities, row.__doc__ if asset else None)
        _NAME_OF[row] = name
        return row

    return declare


@table("files")
class FileRow(NamedTuple):
    path: str
    name_key: str
    stamp: str | None
    hash: str | None
    signature: str  # the cache's `publish_key`


@table("notes", _BY_PATH, asset=True)
class NoteRow(NamedTuple):
    """One row for each note that could be read, and for each attachment. Its text is published with it."""

    id: int
    path: str
    title: str
    modified_ns: int
    object_type: str | None
    object_type_key: str | None
    is_template: int
    attachment: str | None  # how much of it is read: whole, partly, pending or unreadable


@table("note_texts", _BY_NOTE_ID)
class TextRow(NamedTuple):
    id: int
    snippet: str
    headings: str
    properties: str
    text: str
    pages: str | None  # the offsets at which they start


@table("keyword_index", _BY_NOTE_ID, asset=True)
class KeywordRow(NamedTuple):
    """The FTS5 index over titles, aliases, headings, property values and bodies."""

    rowid: int
    title: str
    aliases: str
    headings: str
    properties: str
    body: str


@table("properties", _BY_PATH)
class PropertyRow(NamedTuple):
    path: str
    key_fold: str
    position: int
    key: str
    value: str | None
    line: int
    field: str | None


@table("links", _BY_PATH, asset=True)
class LinkRow(NamedTuple):
    """Each link between files, with its line and the file that it resolves to."""

    path: str
    position: int
    line: int
    target: str
    name_key: str
    target_path: str | None


@table("tags", _BY_PATH)
class TagRow(NamedTuple):
    path: str
    tag: str


@table("_outlines", _BY_PATH)
class OutlineRow(NamedTuple):
    path: str
    frontmatter: str  # JSON, with Obsidian's types
    has_fields: int  # that Dataview might read
    body: str  # JSON: the tags, and the offsets of links, of list items and tasks, and of views
    has_views: int


@table("chunks", _BY_PATH)
class ChunkRow(NamedTuple):
    path: str
    key: int
    line: int
    heading: str
    text: str


@table("entity_notes", _BY_PATH)
class MemberRow(NamedTuple):
    path: str
    entity_type: str
    entity_id: str
    inferred: int
    declared_fields: int
    role: str
    names: str


@table("_attached", _BY_PATH)
class AttachedRow(NamedTuple):
    path: str
    entity_type: str
    entity_id: str


@table("note_names", _BY_NAME)
class NameRow(NamedTuple):
    name: str
    path: str


@table("findings", f"entity_id IS NULL AND {_BY_PATH}", of_entities=True)
class FindingRow(NamedTuple):
    kind: str
    path: str
    line: int | None
    field_name: str | None
    message: str
    entity_type: str | None = None
    entity_id: str | None = None


@table("reference_keys", of_entities=True)
class ReferenceRow(NamedTuple):
    entity_type: str
    entity_id: str
    name_key: str


@table("field_confidence", of_entities=True, asset=True)
class ConfidenceRow(NamedTuple):
    """The confidence and the deciding method of each value."""

    entity_type: str
    entity_id: str
    field_name: str
    confidence: str
    extraction_method: str


@table("field_values", of_entities=True)
class ValueRow(NamedTuple):
    entity_type: str
    entity_id: str
    field_name: str
    position: int
    value: Any
    unresolved: int


@table("field_evidence", of_entities=True, asset=True)
class EvidenceRow(NamedTuple):
    """Every candidate value, with its note, line, quote and rule."""

    entity_type: str
    entity_id: str
    position: int
    field_name: str
    value: Any
    path: str
    line: int
    quote: str
    words: str
    method: str
    rule: str
    problem: str | None
    page: int | None
    is_ocr: int
    is_rejected: int
    score: float | None


@table("_passed_over", of_entities=True)
class PassedOverRow(NamedTuple):
    entity_type: str
    entity_id: str
    position: int
    field_name: str
    value: Any  # of a model's guess
    path: str
    line: int
    quote: str
    words: str
    page: int | None
    method: str
    reason: str
    score: float | None
    teaching: float | None  # how much the model would learn from an answer


@table("_models")
class ModelRow(NamedTuple):
    entity_type: str
    field_name: str
    score: str  # a `MethodScore`, as JSON


@table("_spot_checks")
class SpotCheckRow(NamedTuple):
    entity_type: str
    field_name: str
    input: str  # a hash of the counts behind the figures
    figures: str  # `FieldFigures`, as JSON


@table("_decisions", of_entities=True)
class DecisionRow(NamedTuple):
    entity_type: str
    entity_id: str
    position: int
    field_name: str
    id: str
    path: str
    line: int
    standing: str
    record: str
    placement: str  # changes with its line, and with what was worked out about its entity and its targets


@table("_name_answers")
class NameAnswerRow(NamedTuple):
    position: int  # the oldest answer in force comes first
    first: str
    second: str
    is_same: int


@table("_profiles")
class ProfileRow(NamedTuple):
    entity_type: str
    entity_id: str
    profile: str  # JSON: the values by which amendments and their originals are matched


@table("_match_keys")
class MatchKeyRow(NamedTuple):
    entity_type: str
    entity_id: str
    is_sought: int  # it names its original by it, and does not have it itself
    key: str


@table("_ties")
class TieRow(NamedTuple):
    """An amendment, and an entity that may be its original."""

    entity_type: str
    entity_id: str
    original_id: str
    is_named: int  # by a property or a decision, and not by matching
    agreed: str  # JSON: the clues that agree
    fits: int


@table("_amended", of_entities=True)
class AmendedRow(NamedTuple):
    entity_type: str
    entity_id: str
    position: int
    field_name: str
    amendment_id: str
    day: str | None
    before: str  # JSON
    after: str  # JSON
    standing: str
    path: str
    line: int
    quote: str
    page: int | None


@table("_likenesses", _BY_PATH)
class LikenessRow(NamedTuple):
    fingerprint: str
    path: str
    phrases: float
    names: float
    clues: float
    is_whole: int
    is_same: int


@table("_dated", of_entities=True)
class DatedRow(NamedTuple):
    entity_type: str
    entity_id: str
    field_name: str
    changes_on: str  # the first day on which its value may be another, though nothing is edited


@table("_worked_out", of_entities=True)
class WorkedOutRow(NamedTuple):
    entity_type: str
    entity_id: str
    field_name: str
    formula: str
    inputs: str  # JSON: the fields that it read
    doubted: str  # JSON: the fields, however far back, that keep it from being EXTRACTED
    cause: str | None  # why it is not EXTRACTED
