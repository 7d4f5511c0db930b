"""What the spot checks of a field have measured, as it is published."""

import msgspec

from index_store.accuracy.spot_checks import Kind
from index_store.generation.snapshot import Snapshot
from ontology_packs.catalog import EntityType
from ontology_packs.fields import Field

LEVEL = 0.95  # how often an interval holds the truth, at least


class StoredShare(msgspec.Struct):
    """An estimate, with the interval in which the truth lies."""

    estimate: float | None  # None where too many were skipped
    low: float
    high: float


class MethodFigures(msgspec.Struct):
    """How right a method's answers were, as they were served when they were drawn."""

    method: str
    checked: int  # of its own answers
    checked_without_value: int
    skipped: int
    newer: int  # answers that it serves now, and did not then
    precision: StoredShare | None
    recall: StoredShare | None


class Errors(msgspec.Struct):
    """How many of the entities that are served one kind of answer today have a wrong one."""

    size: int = 0
    unmeasured: int = 0  # for which no estimate speaks
    about: float = 0.0  # among the others
    low: int = 0
    high: int = 0


class FieldFigures(msgspec.Struct):
    drawn_at: str  # of the newest spot check that counts
    checked: int
    skipped: int
    methods: list[MethodFigures]
    errors: dict[Kind, Errors]


def spot_figures(snapshot: Snapshot, owner: EntityType, field: Field) -> FieldFigures | None:
    sql = "SELECT figures FROM _spot_checks WHERE entity_type = ? AND field_name = ?"
    stored = snapshot.one(sql, [owner.name, field.name])
    return msgspec.json.decode(stored, type=FieldFigures) if stored else None
