"""The dates in a span of days: of entities' fields, and of the properties that no pack declares."""

from datetime import date
from typing import NamedTuple

from index_store.disk.sql import quoted
from index_store.generation.snapshot import Snapshot
from index_store.schema.entity_tables import state_column, value_fields
from ontology_packs.catalog import EntityType
from ontology_packs.confidence import State
from ontology_packs.fields import Field

_PROPERTIES = """SELECT day, path, key, path, 'EXTRACTED' FROM (
                     SELECT substr(cast_value('datetime', value, NULL), 1, 10) AS day, path, key
                     FROM properties JOIN notes USING (path)
                     WHERE field ISNULL AND NOT is_template AND (instr(value, :year) OR instr(value, :last_year))
                 ) WHERE day BETWEEN :first AND :last"""


class ComingDate(NamedTuple):
    day: str
    subject: str  # an entity's id, or a note's path
    name: str  # of the field or property
    path: str
    confidence: str


def coming_dates(snapshot: Snapshot, first: date, last: date) -> list[ComingDate]:
    """The dates from `first` to `last`, in order. Each side of a conflict is listed, since either may count."""
    span = {"first": first.isoformat(), "last": last.isoformat()}
    years = {"year": str(first.year), "last_year": str(last.year)}
    found = list(map(ComingDate._make, snapshot.rows(_PROPERTIES, span | years)))
    for owner in snapshot.catalog:
        for field in value_fields(owner):
            if field.cast == "datetime":
                found += _of_field(snapshot, owner, field, span)
    return sorted(set(found))


def _of_field(snapshot: Snapshot, owner: EntityType, field: Field, span: dict[str, str]) -> list[ComingDate]:
    state = f"e.{quoted(state_column(field))}"
    others = "field_values v ON (v.entity_type, v.entity_id, v.field_name) = (:type, e.id, :field)"
    day = f"substr(coalesce(v.value, e.{quoted(field.column)}), 1, 10)"
    sql = f"""SELECT {day} AS _day, e.id, e.vault_note_path, {state}
              FROM {quoted(owner.table)} e LEFT JOIN {others}
              WHERE {state} >= {State.AMBIGUOUS.value} AND _day BETWEEN :first AND :last"""
    rows = snapshot.rows(sql, span | {"type": owner.name, "field": field.name})
    return [
        ComingDate(day, entity_id, field.name, path, str(State(state).confidence))
        for day, entity_id, path, state in rows
    ]
