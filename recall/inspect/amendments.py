"""What amendments have changed, from what to what."""

import json
from typing import Any

from index_store.generation.snapshot import Snapshot
from ontology_packs.catalog import EntityType
from recall.query.answering.hits import source_from
from recall.result import Source


class Amendment(Source):
    """What one amendment says of one field, with the place where it does."""

    entity_id: str  # that is amended
    amendment_id: str
    field: str
    day: str | None = None  # from which it holds, if that is known
    before: Any = None
    after: Any = None
    standing: str  # in force, replaced, pending, doubtful; or by a steward, confirmed or overruled


def amendments_of(snapshot: Snapshot, owner: EntityType, entity_id: str) -> list[Amendment]:
    """The changes to an entity, field by field in the order of their days."""
    return _listed(snapshot, "entity_id", owner, entity_id)


def changes_made_by(snapshot: Snapshot, owner: EntityType, entity_id: str) -> list[Amendment]:
    """The changes that an amendment makes to entities of this type."""
    return _listed(snapshot, "amendment_id", owner, entity_id)


def why_amended(snapshot: Snapshot, owner: EntityType, entity_id: str, name: str) -> str | None:
    """Why amendments leave a field undecided, or have returned it to the queue."""
    sql = """SELECT message FROM findings WHERE entity_type = ? AND entity_id = ? AND field_name = ?
             AND kind IN ('amendment_circle', 'unclear_amendment', 'amended_value') ORDER BY kind, message"""
    message: str | None = snapshot.one(sql, [owner.name, entity_id, name]) if owner.amendments else None
    return message


def with_chain(why: str, chain: list[Amendment], *, is_amended: bool) -> str:
    """A field's explanation with its amendments. `is_amended` says whether its value is one of theirs."""
    in_force = [step for step in chain if step.standing == "in force"]
    if is_amended and in_force:
        step = in_force[-1]
        since = f", from {step.day}" if step.day else ""
        why = f"It was amended by {step.amendment_id}{since}."
    if pending := next((step for step in chain if step.standing == "pending"), None):
        when = f" on {pending.day}" if pending.day else ""
        why += f" {pending.amendment_id} will amend it{when}."
    return why


def _listed(snapshot: Snapshot, column: str, owner: EntityType, entity_id: str) -> list[Amendment]:
    sql = f"""SELECT entity_id, amendment_id, field_name, day, before, after, standing, path, line, quote, page
              FROM _amended WHERE entity_type = ? AND {column} = ? ORDER BY entity_id, position"""
    rows = snapshot.rows(sql, [owner.name, entity_id])
    return [
        Amendment(
            entity_id=amended,
            amendment_id=amendment,
            field=name,
            day=day,
            before=json.loads(before),
            after=json.loads(after),
            standing=standing,
            **source_from(*source),
        )
        for amended, amendment, name, day, before, after, standing, *source in rows
    ]
