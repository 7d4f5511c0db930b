"""What a spot check can draw from: a field's inferred values by method, and the entities without a value."""

import json
from collections import defaultdict
from typing import Any, NamedTuple
from zlib import crc32

from index_store.accuracy.spot_checks import Kind, Stratum
from index_store.disk.sql import quoted
from index_store.generation.snapshot import Snapshot
from index_store.schema.entity_tables import state_column
from ontology_packs.catalog import EntityType
from ontology_packs.confidence import State, Value
from ontology_packs.fields import Field
from ontology_packs.names import digest

_NOT_OF_MEANING = {"required", "column", "aliases"}  # a field's keys that do not change what it asks for


class Member(NamedTuple):
    """An entity of a stratum."""

    entity_id: str
    cell: Any  # of the field's column

    @property
    def mark(self) -> int:
        """A checksum of the entity with its value, so that a check of one value never vouches for another."""
        return crc32(f"{self.entity_id}\n{self.cell}".encode())

    def values(self, field: Field) -> list[Value]:
        return values_in_cell(field, self.cell)


def values_in_cell(field: Field, cell: Any) -> list[Value]:
    """The values that a cell of a field's column holds."""
    if cell is None:
        return []
    values = json.loads(cell) if field.spec.is_list else [cell]
    return [bool(value) for value in values] if field.cast == "boolean" else values


def is_yes_or_no(field: Field) -> bool:
    return field.cast == "boolean" and not field.spec.is_list


def definition_of(field: Field) -> str:
    """A hash of what the field asks for, and of its rules."""
    spec = field.spec.model_dump(mode="json", exclude_defaults=True, exclude=_NOT_OF_MEANING)
    return digest(json.dumps(spec, sort_keys=True))


def strata_of(snapshot: Snapshot, owner: EntityType, field: Field) -> dict[Stratum, list[Member]]:
    """The entities whose value for a field is inferred or missing, by stratum.

    Conflicts, invalid values and unread files are in none, since an answer never counts on them unsaid.
    """
    state = f"e.{quoted(state_column(field))}"
    sql = f"""SELECT e.id, e.{quoted(field.column)}, extraction_method FROM {quoted(owner.table)} e
              LEFT JOIN field_confidence c ON (c.entity_type, c.entity_id, c.field_name) = (?, e.id, ?)
              WHERE {state} IN ({State.INFERRED}, {State.MISSING})"""
    members: defaultdict[tuple[Kind, str], list[Member]] = defaultdict(list)
    can_say_no = is_yes_or_no(field)
    for entity_id, cell, method in snapshot.rows(sql, [owner.name, field.name]):
        if method is None:
            members["nothing", ""].append(Member(entity_id, None))
        elif can_say_no and not cell:
            members["no", method].append(Member(entity_id, cell))
        else:
            members["value", method].append(Member(entity_id, cell))
    return {Stratum(kind, method): found for (kind, method), found in members.items()}


def has_inferred_values(snapshot: Snapshot, owner: EntityType, field: Field) -> bool:
    sql = f"SELECT 1 FROM {quoted(owner.table)} WHERE {quoted(state_column(field))} = {State.INFERRED} LIMIT 1"
    return bool(snapshot.one(sql))
