"""The one request that every door takes."""

import json
import warnings
from collections.abc import Mapping
from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, Field, StrictBool, StrictInt

from ontology_packs.confidence import Confidence
from ontology_packs.errors import BadUserInput
from ontology_packs.fields import Cast
from ontology_packs.validation import UserInput, validated

MAX_LIMIT = 10_000
MAX_QUERY_LENGTH = 10_000
MAX_REQUEST_LENGTH = 1_000_000
MAX_LINK_DEPTH = 5
MAX_PATH_SEGMENTS = 8
MAX_KEYS = 16  # to order or group by, figures, and tags
MAX_FOLDERS = 100
MAX_FIELDS = 500

Direction = Literal["asc", "desc"]
Mode = Literal["hybrid", "keyword", "vector", "regex"]
Sort = Literal["relevance", "path", "title", "modified"]
Source = Literal["vault", "vector", "codegraph", "pageindex", "onyx"]
Column = Literal["properties", "data"]
Operation = Literal["count", "sum", "average", "median", "minimum", "maximum"]

_SHORT_OPERATIONS = {"avg": "average", "mean": "average", "min": "minimum", "max": "maximum"}


def _as_names(given: Any) -> Any:
    """One name may stand for a list of one."""
    return [given] if isinstance(given, str) else given


def _full_operation(given: Any) -> Any:
    return _SHORT_OPERATIONS.get(given, given) if isinstance(given, str) else given


Names = Annotated[list[str], BeforeValidator(_as_names, str | list[str])]

# `schema` is the name on the wire, and pydantic's own method of that name is deprecated.
warnings.filterwarnings("ignore", 'Field name "schema" in "(Request|Result|TypeDescription|FieldScore)" shadows')


class Order(UserInput):
    field: str
    direction: Direction = "asc"


class Address(UserInput):
    """A place in a note's own properties, or in an entity's resolved fields."""

    path: Annotated[list[str], Field(min_length=1, max_length=MAX_PATH_SEGMENTS)]
    field: Column = "properties"
    cast: Cast | None = Field(None, alias="as")


class SortProperty(Address):
    direction: Direction = "asc"


class Metric(UserInput):
    op: Annotated[Operation, BeforeValidator(_full_operation)]
    field: str | None = None


class Aggregate(UserInput):
    group_by: Names = Field([], max_length=MAX_KEYS)
    metrics: list[Metric] = Field([], max_length=MAX_KEYS)


class Request(UserInput):
    query: str = Field("", max_length=MAX_QUERY_LENGTH, description="Words to search for. Leave empty to list exactly.")
    schema: str | None = Field(None, description="The entity type, as pack.Type.")  # type: ignore[assignment]
    object_type: str | None = Field(None, description="A type by its bare name, declared or not.")
    filters: dict[str, Any] | None = Field(
        None,
        description="{field: {operator: operand}}, all ANDed; needs schema. Operators: eq, ne, gt, gte, lt, lte, in, "
        "nin, between [low, high], contains, startsWith, isNull, and [..], or [..]. "
        "A dotted field follows a reference. A date may be today, now, or such as today+90d (d, w, m, y).",
    )
    where: dict[str, Any] | None = Field(
        None,
        description="A predicate that needs no schema: {and|or: [..]}, {not: ..}, or a leaf {path: [key], "
        "field?: properties|data, as?: text|number|datetime|boolean} with one of eq, ne, in, lt, lte, gt, gte, "
        "between, exists, contains (JSON containment), textContains, textStartsWith.",
    )
    confidence_minimum: Confidence = Field(
        "EXTRACTED", description="A value under this is unknown. INFERRED also trusts values read from prose."
    )
    include_confidence_tags: StrictBool = Field(True, description="Whether hits say how far each value is trusted.")
    order_by: list[Order] = Field([], max_length=MAX_KEYS, description="Fields to order by. Unknown values come last.")
    sort_property: SortProperty | None = Field(None, description="Orders by a property, and overrides sort.")
    sort: Sort | None = Field(None, description="modified puts the newest first.")
    mode: Mode | None = Field(None, description="How to rank by the query. The default is hybrid.")
    sources: list[Source] | None = Field(None, description="vault is keyword search, and vector is embeddings.")
    max_depth: StrictInt = Field(0, ge=0, le=MAX_LINK_DEPTH, description="How many links to follow from search hits.")
    folder: Names | None = Field(None, max_length=MAX_FOLDERS, description="Only notes under any of these folders.")
    tags: Names = Field([], max_length=MAX_KEYS, description="Only notes with all these.")
    paths: Names = Field([], max_length=MAX_LIMIT, description="Only these files.")
    passages: StrictInt = Field(0, ge=0, le=MAX_LIMIT, description="Gives each hit so many of its matching passages.")
    fields: Names | None = Field(None, max_length=MAX_FIELDS, description="Only these, for a much shorter answer.")
    limit: StrictInt | None = Field(None, ge=0, le=MAX_LIMIT, description="20 for a list, 10 for a search; 0 counts.")
    cursor: str | None = Field(None, description="The nextCursor of the same request's last page.")
    ids_only: StrictBool = Field(False, description="Returns entityIds in place of hits, up to 10,000 at once.")
    undecided_limit: StrictInt = Field(20, ge=0, le=MAX_LIMIT, description="How many undecided entities to list.")
    aggregate: Aggregate | None = Field(None, description="Totals over all matches. groupBy may be due:month.")


def parse_request(request: Request | Mapping[str, Any]) -> Request:
    """The request, validated. It goes through JSON first, so that every door accepts the same."""
    if not isinstance(request, Request | Mapping):
        raise BadUserInput('A request is a JSON object, such as {"query": "words to find"}.')
    try:
        if isinstance(request, Request):
            request = request.model_dump(exclude_unset=True)
        text = json.dumps(dict(request), allow_nan=False, ensure_ascii=False, default=_as_json).encode()
    except (ValueError, TypeError, RecursionError) as error:
        raise BadUserInput(f"The request is not plain JSON: {str(error)[:200]}.") from None
    if len(text) > MAX_REQUEST_LENGTH:
        raise BadUserInput(f"The request is over the limit of {MAX_REQUEST_LENGTH:,} bytes.")
    return validated(Request, json.loads(text))


def checked_text(text: str) -> str:
    """The text, if it can be a name. Raises `BadUserInput` if it is too long or is not UTF-8."""
    if len(text) > MAX_QUERY_LENGTH or text.encode(errors="replace").decode() != text:
        raise BadUserInput(f"A name is UTF-8 text of at most {MAX_QUERY_LENGTH:,} characters.")
    return text


def _as_json(value: Any) -> Any:
    if hasattr(value, "isoformat"):
        return value.isoformat()
    raise TypeError(f"it holds a {type(value).__name__}")
