"""The stage of a slow method: it is given the fields that stronger methods left empty."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial

from extractors.evidence import Extraction
from extractors.resolution import counts_for_entity
from index_store.stores.cache import Cache
from ontology_packs.names import digest
from pipelines.stages.extracting.declaration import (
    EntityFile,
    Filling,
    Method,
    SlowMethod,
    StagedEntity,
    UnfilledEntity,
    quick_among,
    slow_among,
    stronger_than,
)
from pipelines.stages.extracting.entity_files import files_of, is_unchanged, staged_entities
from pipelines.stages.extracting.quick import content_version, notes_are_extracted, pending_attachments
from pipelines.stages.outcome import Metadata
from pipelines.stages.reading.encoding import as_result
from pipelines.stages.reading.parsed import parsed_of
from pipelines.stages.recipe import Recipe

# Up to these, a method that can fill early runs before publishing.
_FEW_FILES = 20
_FEW_BYTES = 100_000  # of the parsed files, which hold their text about twice


def fill_empty_fields(method: SlowMethod, filling: Filling) -> Metadata:
    """Has the method read each entity for which it lacks a final result, once the stronger methods are done."""
    recipe = filling.recipe
    cache = filling.cache
    if not method.is_on(recipe):
        return {"enabled": False}
    variant = _variant(method, recipe, cache, filling.stronger)
    if variant is None:
        return {"enabled": True}
    due = _due_entities(method, filling, variant)
    if not _is_ready(filling):
        return {"enabled": True}
    with filling.runner.progress.track(f"Filling {method.stage.name}", len(due)) as advance:
        unfilled = _read_in_turn(method, filling, due, advance)
        counts = method.fill(filling, unfilled, partial(_save, method, cache, variant))
    for entity_type in filter(method.reads_type, recipe.catalog):
        cache.remember_filled(method.stage, variant, entity_type.name)
    pending = count_pending(method, recipe, cache, filling.stronger)
    cache.set_data_version(method.stage, digest(method.version, variant, content_version(cache), str(pending)))
    return {"enabled": True, **counts}


def has_little_to_fill(method: SlowMethod, filling: Filling) -> bool:
    """Whether all that the method has to read is a few short files, which it can do before they are published."""
    cache = filling.cache
    if not (method.can_fill_early and method.is_on(filling.recipe)):
        return False
    variant = _variant(method, filling.recipe, cache, filling.stronger)
    if variant is None:
        return False
    entities: list[StagedEntity] = []
    for entity_type in filter(method.reads_type, filling.recipe.catalog):
        ids = cache.unfilled(method.stage, variant, entity_type.name, limit=_FEW_FILES + 1)
        entities += staged_entities(cache, entity_type.name, ids)
    paths = [path for entity in entities for path in entity.paths]
    if not 0 < len(paths) <= _FEW_FILES:
        return False
    size = sum(len(parsed or b"") for parsed in parsed_of(cache, cache.files(paths)))
    return size <= _FEW_BYTES and method.can_fill_early(cache, entities)


def count_pending(method: SlowMethod, recipe: Recipe, cache: Cache, methods: Sequence[Method]) -> int:
    """How many files have no final result of the method. `methods` are the active ones."""
    variant = _variant(method, recipe, cache, stronger_than(method, methods))
    entity_types = filter(method.reads_type, recipe.catalog)
    return sum(len(cache.unfilled(method.stage, variant, entity_type.name)) for entity_type in entity_types)


def _read_in_turn(
    method: SlowMethod, filling: Filling, due: list[StagedEntity], advance: Callable[[int], None]
) -> Iterator[UnfilledEntity]:
    """Each entity with its files and its empty fields, until the run is stopped."""
    for entity in due:
        if filling.runner.stop.is_set():
            return
        if files := files_of(filling.cache, filling.recipe.catalog, entity, filling.stronger):
            yield _with_empty_fields(method, filling.recipe, entity, files)
        advance(1)


def _save(
    method: SlowMethod, cache: Cache, variant: str, unfilled: UnfilledEntity, source: EntityFile, found: Extraction
) -> None:
    """Saves one file's result, unless its entity has changed since it was read."""
    with cache.transaction():
        if is_unchanged(cache, unfilled.entity):
            cache.save_slow(method.stage, source.file.member, as_result(method.name, variant, found, source.note))


def _variant(method: SlowMethod, recipe: Recipe, cache: Cache, stronger: Sequence[Method]) -> str | None:
    """A hash of all that the method depends on beside an entity's files and type. None while a model is lacking."""
    variants = [slow.variant(recipe, cache) for slow in (*slow_among(stronger), method)]
    if None in variants:
        return None
    return digest(*filter(None, variants), *(other.version for other in stronger))


def _is_ready(filling: Filling) -> bool:
    """Whether the stronger methods have done all their work."""
    recipe = filling.recipe
    cache = filling.cache
    stronger = filling.stronger
    if not notes_are_extracted(cache, recipe.catalog, quick_among(stronger)):
        return False
    return not any(count_pending(other, recipe, cache, stronger) for other in slow_among(stronger))


def _due_entities(method: SlowMethod, filling: Filling, variant: str) -> list[StagedEntity]:
    """Those with a file that lacks a final result. An entity waits until all its attachments are read."""
    cache = filling.cache
    catalog = filling.recipe.catalog
    unread = cache.members(pending_attachments(cache, catalog, quick_among(filling.stronger)))
    due: list[StagedEntity] = []
    for entity_type in filter(method.reads_type, catalog):
        waiting = {file.entity_id for file in unread if file.type_name == entity_type.name}
        ids = set(cache.unfilled(method.stage, variant, entity_type.name))
        due += staged_entities(cache, entity_type.name, sorted(ids - waiting))
    return due


def _with_empty_fields(
    method: SlowMethod, recipe: Recipe, entity: StagedEntity, files: list[EntityFile]
) -> UnfilledEntity:
    entity_type = recipe.catalog.types[entity.type_name]
    filled = {item.field for file in files for item in file.evidence if counts_for_entity(item, file.role)}
    empty = [f for f in entity_type.fields.values() if f.name not in filled and method.reads(entity_type, f)]
    return UnfilledEntity(entity_type, entity, files, empty)
