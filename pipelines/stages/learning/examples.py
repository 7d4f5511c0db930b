"""The examples of each learned field: the entities whose value is declared or decided.

They are read from a generation, since only publishing knows which decisions hold.
"""

import json
from collections.abc import Collection, Iterable
from typing import NamedTuple

from index_store.accuracy.scores import KnownValue, known_values
from index_store.disk.sql import IN_LIST, json_list, quoted
from index_store.generation.snapshot import Snapshot
from index_store.stores.cache import Cache
from ontology_packs.catalog import EntityType
from ontology_packs.confidence import Value
from ontology_packs.fields import Field
from ontology_packs.names import digest, note_name
from pipelines.stages.extracting.declaration import StagedEntity
from pipelines.stages.extracting.entity_files import staged_entities
from pipelines.stages.learning.features import learned_fields


class PublishedExample(NamedTuple):
    """One entity's answer for one field."""

    entity: StagedEntity
    known: KnownValue  # as prose would state it
    quote: str | None  # that a steward gave
    marks_absence: bool  # it says of another field that its text states none
    targets: dict[str, str | None]  # of a reference: the path of each entity that it leads to, by id

    @property
    def hash(self) -> str:
        """Changes with all that a model takes from it."""
        return digest(json.dumps([self.entity.text_key, self.known, self.quote, self.marks_absence]))


def read_examples(
    snapshot: Snapshot, cache: Cache, entity_type: EntityType, among: Collection[str] | None = None
) -> dict[Field, list[PublishedExample]]:
    """For each learned field of a type, in the order of their ids. `among` limits them to the entities with these."""
    answers = {field: known_values(snapshot, entity_type, field, among=among) for field in learned_fields(entity_type)}
    answered_ids = {entity_id for by_entity in answers.values() for entity_id in by_entity}
    entities = list(staged_entities(cache, entity_type.name, answered_ids))
    quotes = _stewards_quotes(snapshot, entity_type, answered_ids)
    examples: dict[Field, list[PublishedExample]] = {field: [] for field in answers}
    for field, by_entity in answers.items():
        marking_absence = _marking_absence(field, answers)
        for entity in entities:
            if known := by_entity.get(entity.entity_id):
                targets = target_paths(snapshot, field, map(str, known.values))
                example = PublishedExample(
                    entity=entity,
                    known=known._replace(values=_as_in_prose(field, known.values, targets)),
                    quote=quotes.get((entity.entity_id, field.name)),
                    marks_absence=entity.entity_id in marking_absence,
                    targets=targets,
                )
                examples[field].append(example)
    return examples


def target_paths(snapshot: Snapshot, field: Field, ids: Iterable[str]) -> dict[str, str | None]:
    """The path of each entity that a reference's values lead to, or None where there is no such entity."""
    if not field.spec.to:
        return {}
    table = quoted(snapshot.catalog.target_of(field).table)
    sql = f"SELECT j.value, t.vault_note_path FROM json_each(?) j LEFT JOIN {table} t ON t.id = j.value"
    return dict(snapshot.rows(sql, [json_list(ids)]))


def _as_in_prose(field: Field, values: list[Value], targets: dict[str, str | None]) -> list[Value]:
    """Prose names what a reference leads to, and a question that the text leaves open is answered no."""
    if field.cast == "boolean" and not values:
        return [False]
    return [f"[[{note_name(path)}]]" if (path := targets.get(str(value))) else value for value in values]


def _marking_absence(field: Field, answers: dict[Field, dict[str, KnownValue]]) -> set[str]:
    """The entities that are said to state no value for another field. A yes-or-no question has no use for them."""
    if field.cast == "boolean":
        return set()
    others = (by_entity for other, by_entity in answers.items() if other is not field)
    return {entity_id for by_entity in others for entity_id, known in by_entity.items() if not known.values}


def _stewards_quotes(snapshot: Snapshot, entity_type: EntityType, ids: set[str]) -> dict[tuple[str, str], str | None]:
    """By entity and field."""
    sql = f"""SELECT entity_id, field_name, record ->> 'quote' FROM _decisions
              WHERE entity_type = ? AND entity_id {IN_LIST} AND standing = 'active' AND record ->> 'action' = 'value'
              ORDER BY entity_id, position"""
    rows = snapshot.rows(sql, [entity_type.name, json_list(ids)])
    return {(entity_id, field_name): quote for entity_id, field_name, quote in rows}
