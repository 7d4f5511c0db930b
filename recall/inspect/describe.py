"""What can be asked of an index."""

from collections import Counter, defaultdict
from typing import Any

from index_store.accuracy.scores import model_score
from index_store.generation.snapshot import Snapshot
from index_store.reads.statistics import coverage
from ontology_packs.catalog import EntityType
from ontology_packs.confidence import State
from ontology_packs.fields import Field
from recall.inspect.method_scores import MethodScore
from recall.query.casts import kind_of
from recall.query.plan import FOLDER_OF_PATH
from recall.result import Answer

MAX_PROPERTIES = 100
MAX_NAMES = 50  # of tags, and of folders
_SHOWN_VALUES = 5
_SAMPLED_VALUES = 50
_LONGEST_VALUE = 60


class FieldDescription(Answer):
    type: str
    is_list: bool | None = None
    unit: str | None = None
    values: list[str] | None = None
    refers_to: str | None = None
    required: bool | None = None
    description: str | None = None
    coverage: dict[str, int]  # entities by state, without the states that have none
    learned: MethodScore | None = None  # as cross-validated on the vault's own examples


class TypeDescription(Answer):
    schema: str  # type: ignore[assignment]
    description: str | None = None
    count: int
    fields: dict[str, FieldDescription]
    example: dict[str, Any]


class PropertyDescription(Answer):
    type: str  # the `as` that suits most of its values
    notes: int
    is_list: bool | None = None
    values: dict[str, int]  # the commonest, with how often each occurs


class Description(Answer):
    notes: int
    attachments: int | None = None
    hint: str | None = None
    property_details: dict[str, PropertyDescription] | None = None
    tags: dict[str, int] | None = None
    folders: dict[str, int] | None = None
    object_types: dict[str, int]  # that notes name and no pack declares
    types: list[TypeDescription]
    properties: dict[str, int]  # the most used keys, with their number of notes


def describe(snapshot: Snapshot, schema: str | None = None) -> Description:
    catalog = snapshot.catalog

    def most_used(name: str, rows: str, key: str, limit: int) -> dict[str, int]:
        sql = f"SELECT {name}, count(DISTINCT path) FROM {rows} GROUP BY {key} ORDER BY 2 DESC, 1 LIMIT {limit}"
        return dict(snapshot.rows(sql))

    named = most_used("min(object_type)", "notes WHERE object_type IS NOT NULL", "object_type_key", MAX_PROPERTIES)
    found = Description(
        notes=snapshot.publication.notes,
        attachments=sum(snapshot.publication.attachments.values()) or None,
        types=[_describe_type(snapshot, owner) for owner in ([catalog.type_for_schema(schema)] if schema else catalog)],
        object_types={name: count for name, count in named.items() if not catalog.named(name)},
        properties=most_used("max(key)", "properties", "key_fold", MAX_PROPERTIES),
    )
    if schema:
        return found
    found.property_details = _describe_properties(snapshot)
    found.tags = most_used("tag", "tags", "1", MAX_NAMES)
    found.folders = most_used(FOLDER_OF_PATH, "notes WHERE instr(path, '/')", "1", MAX_NAMES)
    if found.notes and not any(owner.count for owner in found.types):
        found.hint = (
            "No note belongs to a declared type, so filter on the properties with `where`, giving a property's type as "
            "`as`. For the fields of an empty type, ask for its schema."
        )
        for owner in found.types:
            owner.fields, owner.description, owner.example = {}, None, {"schema": owner.schema}
    return found


def _describe_properties(snapshot: Snapshot) -> dict[str, PropertyDescription]:
    """Without templates, whose values are placeholders."""
    rows = "FROM properties WHERE value IS NOT NULL AND path NOT IN (SELECT path FROM notes WHERE is_template)"
    commonest = defaultdict(list)
    for key, value, count in snapshot.rows(
        f"""SELECT key_fold, value, uses FROM (
                SELECT key_fold, value, count(*) AS uses,
                       row_number() OVER (PARTITION BY key_fold ORDER BY count(*) DESC, value) AS place
                {rows} GROUP BY 1, 2)
            WHERE place <= {_SAMPLED_VALUES} ORDER BY place"""
    ):
        commonest[key].append((value, count))
    described = {}
    for key, name, notes, uses in snapshot.rows(
        f"""SELECT key_fold, max(key), count(DISTINCT path), count(*) {rows}
            GROUP BY 1 ORDER BY 3 DESC, 2 LIMIT {MAX_PROPERTIES}"""
    ):
        kinds = Counter[str]()
        for value, count in commonest[key]:
            kinds[kind_of(value)] += count
        values = dict([entry for entry in commonest[key] if len(entry[0]) <= _LONGEST_VALUE][:_SHOWN_VALUES])
        described[name] = PropertyDescription(
            type=kinds.most_common(1)[0][0], notes=notes, is_list=uses > notes or None, values=values
        )
    return described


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
            learned=_learned(snapshot, owner, field),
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


def _learned(snapshot: Snapshot, owner: EntityType, field: Field) -> MethodScore | None:
    score = model_score(snapshot, owner, field)
    return MethodScore.of(score).model_copy(update={"misses": None}) if score else None
