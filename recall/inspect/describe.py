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
# A template's values are placeholders.
_REAL_VALUES = "FROM properties WHERE value IS NOT NULL AND path NOT IN (SELECT path FROM notes WHERE is_template)"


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
    """The types and their fields. Without a `schema`, also the vault's own properties, tags and folders."""
    catalog = snapshot.catalog
    owners = [catalog.type_for_schema(schema)] if schema else list(catalog)
    typed_notes = "notes WHERE object_type IS NOT NULL"
    object_types = _most_used(snapshot, "min(object_type)", typed_notes, "object_type_key", MAX_PROPERTIES)
    found = Description(
        notes=snapshot.publication.notes,
        attachments=sum(snapshot.publication.attachments.values()) or None,
        types=[_describe_type(snapshot, owner) for owner in owners],
        object_types={name: count for name, count in object_types.items() if not catalog.named(name)},
        properties=_most_used(snapshot, "max(key)", "properties", "key_fold", MAX_PROPERTIES),
    )
    if schema:
        return found
    found.property_details = _describe_properties(snapshot)
    found.tags = _most_used(snapshot, "tag", "tags", "tag", MAX_NAMES)
    found.folders = _most_used(snapshot, FOLDER_OF_PATH, "notes WHERE instr(path, '/')", FOLDER_OF_PATH, MAX_NAMES)
    if found.notes and not any(described.count for described in found.types):
        found.hint = (
            "No note belongs to a declared type, so filter on the properties with `where`, giving a property's type as "
            "`as`. For the fields of an empty type, ask for its schema."
        )
        for described in found.types:
            described.fields = {}
            described.description = None
            described.example = {"schema": described.schema}
    return found


def _most_used(snapshot: Snapshot, name: str, rows: str, group: str, limit: int) -> dict[str, int]:
    """The number of notes in each of the largest groups, by its name. `name`, `rows` and `group` are SQL."""
    sql = f"SELECT {name}, count(DISTINCT path) FROM {rows} GROUP BY {group} ORDER BY 2 DESC, 1 LIMIT {limit}"
    return dict(snapshot.rows(sql))


def _describe_properties(snapshot: Snapshot) -> dict[str, PropertyDescription]:
    """The most used properties, each with its type and its commonest values."""
    commonest = _commonest_values(snapshot)
    sql = f"""SELECT key_fold, max(key), count(DISTINCT path), count(*) {_REAL_VALUES}
              GROUP BY 1 ORDER BY 3 DESC, 2 LIMIT {MAX_PROPERTIES}"""
    described = {}
    for key, name, notes, uses in snapshot.rows(sql):
        kinds = Counter[str]()
        for value, count in commonest[key]:
            kinds[kind_of(value)] += count
        [(usual_kind, _)] = kinds.most_common(1)
        short_values = [(value, count) for value, count in commonest[key] if len(value) <= _LONGEST_VALUE]
        described[name] = PropertyDescription(
            type=usual_kind, notes=notes, is_list=uses > notes or None, values=dict(short_values[:_SHOWN_VALUES])
        )
    return described


def _commonest_values(snapshot: Snapshot) -> dict[str, list[tuple[str, int]]]:
    """By folded key, a property's commonest values, each with how often it occurs."""
    sql = f"""SELECT key_fold, value, uses FROM (
                  SELECT key_fold, value, count(*) AS uses,
                         row_number() OVER (PARTITION BY key_fold ORDER BY count(*) DESC, value) AS place
                  {_REAL_VALUES} GROUP BY 1, 2)
              WHERE place <= {_SAMPLED_VALUES} ORDER BY place"""
    commonest = defaultdict(list)
    for key, value, count in snapshot.rows(sql):
        commonest[key].append((value, count))
    return commonest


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
    # The example filters by the best filled field, and by a number if there is one.
    shown = max(
        owner.fields.values(), key=lambda field: (field.cast == "number", by_field[field.name][State.EXTRACTED])
    )
    predicate: dict[str, Any] = {"gte": 10} if shown.cast == "number" else {"isNull": False}
    return TypeDescription(
        schema=owner.schema,
        description=owner.spec.description,
        count=sum(by_field[shown.name].values()),
        fields=fields,
        example={"schema": owner.schema, "filters": {shown.name: predicate}},
    )


def _learned(snapshot: Snapshot, owner: EntityType, field: Field) -> MethodScore | None:
    """The score of the field's model, if it has one, without the list of its misses."""
    score = model_score(snapshot, owner, field)
    return MethodScore.of(score).model_copy(update={"misses": None}) if score else None
