"""Counts over a generation, for stewards and agents."""

from index_store.disk.sql import quoted
from index_store.generation.snapshot import Snapshot
from index_store.schema.entity_tables import state_column
from ontology_packs.catalog import EntityType
from ontology_packs.confidence import State


def row_count(snapshot: Snapshot, table: str) -> int:
    return int(snapshot.one(f"SELECT count(*) FROM {quoted(table)}"))


def coverage(snapshot: Snapshot, entity_type: EntityType) -> dict[str, dict[State, int]]:
    """Per field, how many entities are in each state."""
    # One scan gives a string for each field, with a digit for each entity. The 1 is added since a state may be -1.
    columns = ", ".join(f"group_concat({quoted(state_column(field))} + 1, '')" for field in entity_type.fields.values())
    [row] = snapshot.rows(f"SELECT {columns} FROM {quoted(entity_type.table)}")
    counts = {}
    for name, digits in zip(entity_type.fields, row, strict=True):
        counts[name] = {state: (digits or "").count(str(state + 1)) for state in reversed(State)}
    return counts
