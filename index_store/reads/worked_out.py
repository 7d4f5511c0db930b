"""What the index says of the values that formulas gave, or could not give."""

import json
from collections.abc import Iterable
from typing import NamedTuple

from index_store.disk.sql import IN_LIST, json_list
from index_store.generation.snapshot import Snapshot

FieldKey = tuple[str, str]  # an entity and a field


class Working(NamedTuple):
    """How a formula came to one value."""

    formula: str
    inputs: list[str]  # that it really used
    doubted: list[str]  # the fields, however far back, that keep it from being EXTRACTED
    cause: str | None  # which says so in words


def workings_of(snapshot: Snapshot, type_name: str, ids: Iterable[str]) -> dict[FieldKey, Working]:
    """By entity and field, how the formulas of these entities were worked out."""
    sql = f"""SELECT entity_id, field_name, formula, inputs, doubted, cause FROM _worked_out
              WHERE entity_type = ? AND entity_id {IN_LIST}"""
    return {
        (entity_id, name): Working(formula, json.loads(inputs), json.loads(doubted), cause)
        for entity_id, name, formula, inputs, doubted, cause in snapshot.rows(sql, [type_name, json_list(ids)])
    }


def outdated_causes(snapshot: Snapshot, type_name: str, ids: Iterable[str]) -> dict[FieldKey, str]:
    """By entity and field, why the snapshot hides a value that was worked out for an earlier day."""
    if not snapshot.hides_outdated:
        return {}
    cause = f"it depends on the day, and was published for {snapshot.publication.day}. Run `ontovault index`"
    sql = f"SELECT entity_id, field_name FROM _outdated WHERE entity_type = ? AND entity_id {IN_LIST}"
    return dict.fromkeys(snapshot.rows(sql, [type_name, json_list(ids)]), cause)
