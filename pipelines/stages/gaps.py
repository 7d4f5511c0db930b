"""The stage of a slow method: it is given the fields that stronger methods left empty."""

from collections.abc import Iterator, Sequence

from extractors.evidence import Extraction
from extractors.resolution import counts_for_entity
from index_store.cache import Cache
from ontology_packs.names import digest
from pipelines.stages.encoding import as_result
from pipelines.stages.entity_files import files_of, is_unchanged, staged_entities
from pipelines.stages.extraction import content_version, notes_are_extracted, pending_attachments
from pipelines.stages.method import (
    EntityFile,
    Filling,
    Gap,
    Method,
    SlowMethod,
    StagedEntity,
    quick_among,
    slow_among,
    stronger_than,
)
from pipelines.stages.outcome import Metadata
from pipelines.stages.recipe import Recipe


def fill_gaps(method: SlowMethod, filling: Filling) -> Metadata:
    """Has the method read each entity for which it lacks a final result, once the stronger methods are done."""
    recipe, cache, runner = filling.recipe, filling.cache, filling.runner
    if not method.is_on(recipe):
        return {"enabled": False}
    variant = _variant(method, recipe, cache, filling.stronger)
    due = _due_entities(method, filling, variant) if variant else []
    if variant is None or not _is_ready(filling):
        return {"enabled": True}

    def gaps() -> Iterator[Gap]:
        for entity in due:
            if runner.stop.is_set():
                return
            if files := files_of(cache, recipe.catalog, entity, filling.stronger):
                yield _gap(method, recipe, entity, files)
            advance(1)

    def save(gap: Gap, entry: EntityFile, found: Extraction) -> None:
        with cache.transaction():
            if is_unchanged(cache, gap.entity):
                cache.save_slow(method.stage, entry.file.member, as_result(method.name, variant, found, entry.note))

    with runner.progress.track(f"Filling {method.stage.name}", len(due)) as advance:
        counts = method.fill(filling, gaps(), save)
    pending = count_pending(method, recipe, cache, filling.stronger)
    cache.set_data_version(method.stage, digest(method.version, variant, content_version(cache), str(pending)))
    return {"enabled": True, **counts}


def count_pending(method: SlowMethod, recipe: Recipe, cache: Cache, methods: Sequence[Method]) -> int:
    """The files for which the method has no final result. `methods` are the active ones."""
    variant = _variant(method, recipe, cache, stronger_than(method, methods))
    types = [entity_type.name for entity_type in recipe.catalog if method.reads_type(entity_type)]
    return sum(cache.count_unfilled(method.stage, variant, name) for name in types)


def _variant(method: SlowMethod, recipe: Recipe, cache: Cache, stronger: Sequence[Method]) -> str | None:
    """A hash of all that the method depends on beside an entity's files and type. None while a model is lacking."""
    variants = [slow.variant(recipe, cache) for slow in (*slow_among(stronger), method)]
    if None in variants:
        return None
    return digest(*filter(None, variants), *(other.version for other in stronger))


def _is_ready(filling: Filling) -> bool:
    recipe, cache, stronger = filling.recipe, filling.cache, filling.stronger
    if not notes_are_extracted(cache, recipe.catalog, quick_among(stronger)):
        return False
    return not any(count_pending(other, recipe, cache, stronger) for other in slow_among(stronger))


def _due_entities(method: SlowMethod, filling: Filling, variant: str) -> list[StagedEntity]:
    """An entity waits until all its attachments are read."""
    cache, catalog = filling.cache, filling.recipe.catalog
    unread = cache.members(pending_attachments(cache, catalog, quick_among(filling.stronger)))
    due: list[StagedEntity] = []
    for entity_type in filter(method.reads_type, catalog):
        waiting = {file.entity_id for file in unread if file.type_name == entity_type.name}
        ids = cache.unfilled_entities(method.stage, variant, entity_type.name)
        due += staged_entities(cache, entity_type.name, [entity_id for entity_id in ids if entity_id not in waiting])
    return due


def _gap(method: SlowMethod, recipe: Recipe, entity: StagedEntity, files: list[EntityFile]) -> Gap:
    entity_type = recipe.catalog.types[entity.type_name]
    filled = {item.field for entry in files for item in entry.evidence if counts_for_entity(item, entry.role)}
    empty = [f for f in entity_type.fields.values() if f.name not in filled and method.reads(entity_type, f)]
    return Gap(entity_type, entity, files, empty)
