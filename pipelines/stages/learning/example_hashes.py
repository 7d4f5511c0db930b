"""A hash of each field's examples, which says whether its model is behind.

The cache keeps a hash for each example, as of one generation. The next reads only the entities that it wrote.
"""

from collections.abc import Collection, Iterable

from msgspec import Struct, msgpack

from index_store.disk.sql import json_list, quoted
from index_store.generation.snapshot import Publication, Snapshot
from index_store.stores.cache import Cache, CachedResult, StageKey
from ontology_packs.catalog import EntityType
from ontology_packs.fields import Field
from ontology_packs.names import digest
from pipelines.stages import versions
from pipelines.stages.learning.examples import PublishedExample, read_examples, target_paths
from pipelines.stages.learning.features import learned_fields

_HASHES = StageKey("example_hashes", versions.LEARNER.version)


class ExampleHashes(Struct):
    """Those of one field."""

    by_entity: dict[str, str] = {}
    targets: dict[str, str | None] = {}  # the paths that its references led to, by id

    def update(self, examples: Iterable[PublishedExample], forgotten_ids: Collection[str] = ()) -> None:
        for entity_id in forgotten_ids:
            self.by_entity.pop(entity_id, None)
        for example in examples:
            self.by_entity[example.entity.entity_id] = example.hash
            self.targets |= example.targets

    @property
    def total(self) -> str:
        """One hash of them all."""
        return digest(msgpack.encode(self.by_entity, order="sorted"))


def hash_of(examples: Iterable[PublishedExample]) -> str:
    hashes = ExampleHashes()
    hashes.update(examples)
    return hashes.total


def hash_examples(
    snapshot: Snapshot, cache: Cache, entity_type: EntityType, previous: Publication | None
) -> dict[Field, str]:
    """What `hash_of` gives for each learned field of a type, in the generation that is being written.

    `previous` is the generation whose rows it builds on, if any.
    """
    _index_by_time(snapshot, entity_type)
    hashes = _stored(cache, entity_type, previous, snapshot.publication)
    due_ids = None
    if hashes and not _has_moved_target(snapshot, entity_type, hashes):
        due_ids = _written_ids(snapshot, entity_type) | _gone_ids(snapshot, entity_type, hashes)
    else:
        hashes = {field.name: ExampleHashes() for field in learned_fields(entity_type)}
    for field, examples in read_examples(snapshot, cache, entity_type, due_ids).items():
        hashes[field.name].update(examples, due_ids or ())
    # If this generation is never committed, the next finds that the name is not its predecessor's, and reads all.
    encoded = msgpack.encode((_name_of(snapshot.publication), hashes))
    cache.save(_HASHES, [CachedResult(entity_type.name, True, encoded)])
    return {field: hashes[field.name].total for field in learned_fields(entity_type)}


def forget_other_hashes(cache: Cache, entity_types: Iterable[EntityType]) -> None:
    cache.keep_only(_HASHES, (entity_type.name for entity_type in entity_types))


def _name_of(publication: Publication) -> str:
    return f"{publication.indexed_at} {publication.inputs}"


def _stored(
    cache: Cache, entity_type: EntityType, previous: Publication | None, current: Publication
) -> dict[str, ExampleHashes]:
    """By field name. Empty unless they are the previous generation's, under the same code and packs."""
    encoded = cache.results(_HASHES, [entity_type.name]).get(entity_type.name)
    if not (encoded and previous and previous.inputs == current.inputs):
        return {}
    name, hashes = msgpack.decode(encoded, type=tuple[str, dict[str, ExampleHashes]])
    return hashes if name == _name_of(previous) else {}


def _has_moved_target(snapshot: Snapshot, entity_type: EntityType, hashes: dict[str, ExampleHashes]) -> bool:
    """A reference is taught by its target's name, which may change while the referring entity does not."""
    for field in learned_fields(entity_type):
        targets = hashes[field.name].targets
        if target_paths(snapshot, field, targets) != targets:
            return True
    return False


def _index_by_time(snapshot: Snapshot, entity_type: EntityType) -> None:
    """For `_written_ids`. Only a type with a learned field needs it."""
    name = quoted(f"{entity_type.table} by time of writing")
    snapshot.rows(f"CREATE INDEX IF NOT EXISTS {name} ON {quoted(entity_type.table)} (last_ingested_at)")


def _written_ids(snapshot: Snapshot, entity_type: EntityType) -> set[str]:
    sql = f"SELECT id FROM {quoted(entity_type.table)} WHERE last_ingested_at = ?"
    return {entity_id for (entity_id,) in snapshot.rows(sql, [snapshot.publication.indexed_at])}


def _gone_ids(snapshot: Snapshot, entity_type: EntityType, hashes: dict[str, ExampleHashes]) -> set[str]:
    """The examples that are no entity any more."""
    ids = {entity_id for of_field in hashes.values() for entity_id in of_field.by_entity}
    sql = f"SELECT value FROM json_each(?) WHERE value NOT IN (SELECT id FROM {quoted(entity_type.table)})"
    return {entity_id for (entity_id,) in snapshot.rows(sql, [json_list(ids)])}
