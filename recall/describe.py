"""What can be asked of an index."""

from typing import Any

from index_store.snapshot import Snapshot
from index_store.statistics import coverage
from ontology_packs.catalog import EntityType
from ontology_packs.confidence import State
from recall.result import Answer

MAX_PROPERTIES = 100


class FieldDescription(Answer):
    type: str
    is_list: bool | None = None
    unit: str | None = None
    values: list[str] | None = None
    refers_to: str | None = None
    required: bool | None = None
    description: str | None = None
    coverage: dict[str, int]  # entities by state, without the states that have none


class TypeDescription(Answer):
    schema: str  # type: ignore[assignment]
    description: str | None = None
    count: int
    fields: dict[str, FieldDescription]
    example: dict[str, Any]


class Description(Answer):
    notes: int
    types: list[TypeDescription]
    object_types: dict[str, int]  # that notes name and no pack declares
    properties: dict[str, int]  # the most used keys, with their number of notes


def describe(snapshot: Snapshot, schema: str | None = None) -> Description:
    catalog = snapshot.catalog
    most_used = f"GROUP BY {{}} ORDER BY 2 DESC, 1 LIMIT {MAX_PROPERTIES}"
    object_types = snapshot.rows(
        "SELECT min(object_type), count(*) FROM notes WHERE object_type IS NOT NULL "
        + most_used.format("object_type_key")
    )
    return Description(
        notes=snapshot.publication.notes,
        types=[_describe_type(snapshot, found) for found in ([catalog.type_for_schema(schema)] if schema else catalog)],
        object_types={name: count for name, count in object_types if not catalog.named(name)},
        properties=dict(
            snapshot.rows("SELECT max(key), count(DISTINCT path) FROM properties " + most_used.format("key_fold"))
        ),
    )


def _describe_type(snapshot: Snapshot, owner: EntityType) -> TypeDescription:
    by_field = coverage(snapshot, owner)
    fields = {
        name: FieldDescription(
            type=field.spec.type,
            is_list=field.spec.is_list or None,
            unit=field.unit,
            values=list(field.spec.values) if field.spec.values else None,
            refers_to=snapshot.catalog.target_of(field).schema if field.spec.to else None,
            required=field.spec.required or None,
            description=field.spec.description,
            coverage={state.name: count for state, count in by_field[name].items() if count},
        )
        for name, field in owner.fields.items()
    }
    shown = max(owner.fields.values(), key=lambda f: (f.cast == "number", by_field[f.name][State.EXTRACTED]))
    predicate: dict[str, Any] = {"gte": 10} if shown.cast == "number" else {"isNull": False}
    return TypeDescription(
        schema=owner.schema,
        description=owner.spec.description,
        count=sum(by_field[shown.name].values()),
        fields=fields,
        example={"schema": owner.schema, "filters": {shown.name: predicate}},
    )
