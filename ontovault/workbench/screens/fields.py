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
from ontovault.workbench.desk import BRIEF_SECONDS
from ontovault.workbench.rendering import url
from ontovault.workbench.visit import Visit, redirect
from ontovault.workbench.wording import field_name
from pipelines.stored_pack import add_field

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
    visit: Visit, status: int = 200, problem: str | None = None, preview: Preview | None = None, previewed: str = ""
) -> Response:
    desk, types = visit.desk, visit.desk.types()
    schema = visit.query.get("schema")
    name = desk.catalog.type_for_schema(schema).name if schema else types[0].owner.name
    filled = next(filled for filled in types if filled.owner.name == name)
    return visit.page(
        "fields.html",
        status,
        types=[other for other in types if other.total or other is filled],
        filled=filled,
        listed=sorted(filled.owner.fields.values(), key=lambda field: (not field.spec.learn, not field.spec.prose)),
        scores=desk.kept(
            f"scores of {name}", lambda: {f.field: f.methods for f in desk.memory.scores(filled.owner.schema).fields}
        ),
        queue=[found for found in desk.waiting() if found.entity_type == name],
        METHODS={"pattern": "Rules", "learned": "Model", "llm": "Language model"},
        UNITS={unit: unit for unit in get_args(DurationUnit)},
        MAX_MISSES=MAX_MISSES,
        problem=problem,
        preview=preview,
        previewed=previewed,
        endpoint=endpoint_of(desk.locations),
        typed=visit.form,
        FIELD_TYPES=FIELD_TYPES,
    )


def add(visit: Visit) -> Response:
    desk, schema = visit.desk, visit.query.get("schema", "")
    try:
        if not 0 < len(name := field_name(visit.form.get("name", "").strip())) <= 64:
            raise BadUserInput("Give the field a name of 1 to 64 Latin letters or digits.")
        spec = _spec(visit.form)
        if visit.form.get("reader") == "endpoint":
            return _have_it_read(visit, schema, name, spec)
        add_field(desk.locations, schema, name, spec | {"learn": True})
    except BadUserInput as error:
        return fields(visit, 400, str(error))
    desk.publish(BRIEF_SECONDS)
    return redirect(url("/review", schema=schema, field=name))


def _have_it_read(visit: Visit, schema: str, name: str, spec: dict[str, Any]) -> Response:
    """The whole job starts only from a preview of this very question."""
    desk = visit.desk
    if visit.form.get("previewed") != digest(schema, name, repr(spec)):
        preview = preview_field(desk.locations, schema, name, spec)
        return fields(visit, preview=preview, previewed=digest(schema, name, repr(spec)))
    add_read_field(desk.locations, schema, name, spec)
    desk.publish(BRIEF_SECONDS)
    return redirect(url("/ask", schema=schema, confidence="INFERRED"))


def _spec(form: QueryParams) -> dict[str, Any]:
    spec: dict[str, Any] = {"type": form.get("type"), "description": " ".join(form.get("description", "").split())}
    if not spec["description"]:
        raise BadUserInput("Describe the field in the words that your documents use. The first suggestions rest on it.")
    match spec["type"]:
        case "enum":
            spec["values"] = list(dict.fromkeys(filter(None, map(str.strip, form.get("values", "").splitlines()))))
            if not spec["values"]:
                raise BadUserInput("List the choices, one on each line.")
        case "duration":
            spec["unit"] = form.get("unit")
        case "money":
            currency = form.get("currency", "").strip().upper() or "USD"
            spec["currency"] = "any" if currency == "ANY" else currency
    spec |= {"list": True} if form.get("list") and spec["type"] != "boolean" else {}
    validated(FieldSpec, spec)
    return spec
