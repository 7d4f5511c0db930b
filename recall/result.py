"""The one result that every door gives."""

from typing import Any, Literal, get_args

from pydantic import BaseModel, ConfigDict, SerializerFunctionWrapHandler, model_serializer
from pydantic.alias_generators import to_camel

from ontology_packs.confidence import Confidence
from recall.request import Operation

Reason = Literal["conflict", "below_confidence", "invalid", "unresolved", "missing"]
QueryType = Literal["structured_predicate", "schema_typed_semantic", "semantic"]
IndexUsed = Literal["ontology", "vault", "vector", "hybrid"]

REASONS: tuple[Reason, ...] = get_args(Reason)


class Answer(BaseModel):
    """snake_case in Python and camelCase on the wire. An optional key that is None is left out."""

    model_config = ConfigDict(
        alias_generator=to_camel, validate_by_name=True, serialize_by_alias=True, defer_build=True
    )

    def _absent(self) -> list[str]:
        """The attributes that are left out on the wire."""
        fields = type(self).model_fields
        return [name for name, value in self if value is None and not fields[name].is_required()]

    @model_serializer(mode="wrap")
    def _without_absent(self, serialize: SerializerFunctionWrapHandler):  # type: ignore[no-untyped-def]
        # With a return type, pydantic would put that in place of the model's own JSON schema.
        document = serialize(self)
        for name in self._absent():
            document.pop(name, None)
            document.pop(type(self).model_fields[name].alias, None)
        return document


class Source(Answer):
    """The line behind a value."""

    path: str
    line: int
    quote: str
    page: int | None = None  # of a PDF
    link: str | None = None  # that opens the page in Obsidian
    ocr: bool | None = None  # the page is a scan, so its letters may be misread


class Passage(Answer):
    path: str
    line: int
    page: int | None = None
    text: str


class Hit(Answer):
    path: str
    title: str
    score: float
    snippet: str
    snippet_path: str | None = None  # if the snippet is from another of the entity's notes
    heading: str | None = None
    line: int | None = None
    page: int | None = None
    link: str | None = None
    via: str | None = None  # the note through which a link led here
    entity_id: str
    entity_type: str | None = None
    fields: dict[str, Any] = {}
    properties: dict[str, Any] | None = None  # those that the request names
    hash: str | None = None
    confidence: Confidence | None = None
    extraction_method: str | None = None
    field_confidence: dict[str, Confidence] | None = None
    candidates: dict[str, list[Any]] | None = None
    evidence: dict[str, Source] | None = None  # for the fields that the filter names
    passages: list[Passage] | None = None
    passages_total: int | None = None  # that there are to give


class UndecidedEntity(Answer):
    entity_id: str
    field: str
    reason: Reason
    cause: str | None = None  # where the reason alone does not say it


class Undecided(Answer):
    count: int = 0
    entities: list[UndecidedEntity] = []
    reasons: dict[Reason, int] | None = None


class Freshness(Answer):
    indexed_at: str
    changed_notes: int
    unreadable_notes: int  # with the attachments, as in `changed_notes`
    unreadable_attachments: int
    pending_chunks: int
    pending_files: int  # that wait for a slow stage, which may yet find values in them


class Figure(Answer):
    op: Operation
    field: str | None = None
    value: int | float | str | None
    currency: str | None = None  # of a field that keeps its own
    left_out: int  # entities without a trusted value


class Group(Answer):
    key: dict[str, Any]  # None where the entities have no trusted value
    count: int
    figures: list[Figure]


class Estimate(Answer):
    about: int | None  # None where too much was skipped, or is newer than the spot check
    low: int
    high: int


class Accuracy(Answer):
    """How wrong the inferred values that an answer counts may make it. It has figures only if all are measured."""

    fields: list[str]  # whose inferred values it counts
    unmeasured: list[str]  # those of them without a spot check
    wrong: Estimate | None = None  # matches that rest on a wrong value
    missing: Estimate | None = None  # entities that would match with their right values
    checked: int | None = None  # verdicts behind the figures
    skipped: int | None = None
    level: float | None = None  # how often such intervals hold the truth, at least


class Result(Answer):
    query_type: QueryType
    index_used: IndexUsed
    schema: str | None = None  # type: ignore[assignment]
    query: str
    filters: dict[str, Any] | None = None
    confidence_minimum: Confidence
    scanned_entities: int
    filtered_entities: int
    is_ranking: bool | None = None  # the nearest in meaning, however far. `filtered_entities` were ranked, not matched
    truncated: bool
    next_cursor: str | None
    undecided: Undecided
    accuracy: Accuracy | None = None
    freshness: Freshness
    generation: int
    source_notes: list[str]
    hits: list[Hit] = []
    entity_ids: list[str] | None = None
    groups: list[Group] | None = None

    def _absent(self) -> list[str]:
        absent = super()._absent()
        if self.entity_ids is not None:
            absent.append("hits")
        return absent
