"""Fields: how well each is filled and read, and teaching a new one."""

from typing import Any, get_args

from starlette.datastructures import QueryParams
from starlette.responses import Response

from index_store.accuracy.scores import MAX_MISSES
from ontology_packs.coercion.quantities import DurationUnit
from ontology_packs.errors import BadUserInput
from ontology_packs.format import FieldSpec
from ontology_packs.names import digest
from ontology_packs.validation import validated
from ontovault.actions.reading.preview import Preview, add_read_field, endpoint_of, preview_field
from ontovault.workbench.page_request import PageRequest, redirect
from ontovault.workbench.rendering import url
from ontovault.workbench.shared_state import BRIEF_SECONDS
from ontovault.workbench.wording import field_name
from pipelines.stored_pack import add_field

_LONGEST_NAME = 64
FIELD_TYPES = {
    "text": "Text",
    "name": "Name of a company or person",
    "boolean": "Yes or no",
    "date": "Date",
    "duration": "Length of time",
    "money": "Money",
    "percent": "Percentage",
    "number": "Number",
    "integer": "Whole number",
    "enum": "One of several choices",
}


def fields(
    request: PageRequest,
    status: int = 200,
    problem: str | None = None,
    preview: Preview | None = None,
    previewed: str = "",
) -> Response:
    """The page of one type's fields. `previewed` is a digest of the new field that the `preview` is of."""
    shared = request.shared
    types = shared.type_coverages()
    schema = request.query.get("schema")
    name = shared.catalog.type_for_schema(schema).name if schema else types[0].owner.name
    coverage = next(coverage for coverage in types if coverage.owner.name == name)

    def scores_by_field() -> dict[str, Any]:
        return {score.field: score.methods for score in shared.memory.scores(coverage.owner.schema).fields}

    return request.page(
        "fields.html",
        status,
        types=[other for other in types if other.total or other is coverage],
        coverage=coverage,
        listed=sorted(coverage.owner.fields.values(), key=lambda field: (not field.spec.learn, not field.spec.prose)),
        scores=shared.cached(f"scores of {name}", scores_by_field),
        queue=[found for found in shared.queue_counts() if found.entity_type == name],
        METHODS={"pattern": "Rules", "learned": "Model", "llm": "Language model"},
        UNITS={unit: unit for unit in get_args(DurationUnit)},
        MAX_MISSES=MAX_MISSES,
        problem=problem,
        preview=preview,
        previewed=previewed,
        endpoint=endpoint_of(shared.locations),
        typed=request.form,
        FIELD_TYPES=FIELD_TYPES,
    )


def add(request: PageRequest) -> Response:
    """Adds the field that the form describes, to be learned or to be read by the endpoint."""
    shared = request.shared
    schema = request.query.get("schema", "")
    name = field_name(request.form.get("name", "").strip())
    try:
        if not 0 < len(name) <= _LONGEST_NAME:
            raise BadUserInput(f"Give the field a name of 1 to {_LONGEST_NAME} Latin letters or digits.")
        spec = _spec(request.form)
        if request.form.get("reader") == "endpoint":
            return _have_it_read(request, schema, name, spec)
        add_field(shared.locations, schema, name, spec | {"learn": True})
    except BadUserInput as error:
        return fields(request, 400, str(error))
    shared.publish(BRIEF_SECONDS)
    return redirect(url("/review", schema=schema, field=name))


def _have_it_read(request: PageRequest, schema: str, name: str, spec: dict[str, Any]) -> Response:
    """Shows a preview, or if the form comes from the preview of this very question, starts the whole job."""
    shared = request.shared
    version = digest(schema, name, repr(spec))
    if request.form.get("previewed") != version:
        preview = preview_field(shared.locations, schema, name, spec)
        return fields(request, preview=preview, previewed=version)
    add_read_field(shared.locations, schema, name, spec)
    shared.publish(BRIEF_SECONDS)
    return redirect(url("/ask", schema=schema, confidence="INFERRED"))


def _spec(form: QueryParams) -> dict[str, Any]:
    """The form's field as a pack declares it."""
    spec: dict[str, Any] = {"type": form.get("type"), "description": " ".join(form.get("description", "").split())}
    if not spec["description"]:
        raise BadUserInput("Describe the field in the words that your documents use. The first suggestions rest on it.")
    match spec["type"]:
        case "enum":
            lines = [line.strip() for line in form.get("values", "").splitlines()]
            spec["values"] = list(dict.fromkeys(line for line in lines if line))
            if not spec["values"]:
                raise BadUserInput("List the choices, one on each line.")
        case "duration":
            spec["unit"] = form.get("unit")
        case "money":
            currency = form.get("currency", "").strip().upper() or "USD"
            spec["currency"] = "any" if currency == "ANY" else currency
    if form.get("list") and spec["type"] != "boolean":
        spec["list"] = True
    validated(FieldSpec, spec)
    return spec
