"""The stage of a slow method: it is given the fields that stronger methods left empty."""

from collections.abc import Iterator
from contextlib import nullcontext
from itertools import takewhile

from extractors.evidence import Extraction
from extractors.resolution import counts_for_entity
from index_store.cache import Cache, open_cache
from index_store.locks import Lock, locked
from index_store.sql import IN_LIST, json_list
from ontology_packs.names import digest
from pipelines.stages.encoding import as_result
from pipelines.stages.entity_files import StagedEntity, files_of, staged_entities
from pipelines.stages.extraction import content_version, lacking, pending_attachments
from pipelines.stages.inputs import Inputs, Outcome
from pipelines.stages.method import EntityFile, Gap, Method, QuickMethod, SlowMethod
from pipelines.stages.methods import active_methods
from pipelines.stages.notes import are_read

_AT_HAND = 200  # with more entities due than this, even looking for their cached answers would hold up a quick run


def fill_gaps(method: SlowMethod, inputs: Inputs) -> Outcome:
    stage, is_on = method.stage, method.is_on(inputs)
    lock = locked(inputs.locations, Lock.FILLING, inputs.progress.say) if is_on and inputs.wait else None
    with lock or nullcontext(), open_cache(inputs.locations) as cache:
        outcome = Outcome("none", {"enabled": is_on})
        stronger = [other for other in active_methods(inputs) if other.name in method.inputs]
        if is_on and (version := _version(inputs, cache, method, stronger)):
            due, unread = _due_entities(inputs, cache, method, version), pending_attachments(cache, stronger)
            unread_of = {file.member[1:] for file in cache.members(unread)}
            due = [entity for entity in due if entity[:2] not in unread_of]
            due = due if inputs.wait or len(due) <= _AT_HAND else []
            with inputs.progress.track(f"Filling {stage.name}", len(due)) as advance:

                def gaps() -> Iterator[Gap]:
                    for entity in takewhile(lambda _: not inputs.stop.is_set(), due):
                        if files := files_of(cache, entity, stronger):
                            yield _gap(inputs, method, entity, files)
                        advance(1)

                def save(gap: Gap, entry: EntityFile, found: Extraction) -> None:
                    input_hash = digest(version, gap.input, entry.file.path)
                    cache.save_slow(stage, entry.file, as_result(method.name, input_hash, found, entry.note))

                counts = method.fill(inputs, cache, gaps(), save)
            content = digest(stage.version, version, content_version(cache), str(count_pending(inputs, cache, method)))
            outcome = Outcome(content, outcome.metadata | counts)
        return outcome


def count_pending(inputs: Inputs, cache: Cache, method: SlowMethod) -> int:
    """The files for which the method has no final result."""
    own = f"type_name {IN_LIST}".replace("?", "?3")
    sql = f"""SELECT (SELECT count(input) FROM files WHERE {own})
                   + (SELECT count(input) FROM attached_files WHERE {own})
                   - (SELECT count(*) FROM slow_results WHERE stage = ?1 AND version = ?2 AND is_final AND {own})"""
    return int(cache.rows(sql, [*method.stage, json_list(method.types(inputs.catalog))])[0][0])


def _version(inputs: Inputs, cache: Cache, method: SlowMethod, stronger: list[Method]) -> str | None:
    """Of all that the method depends on beside an entity's files. None while some of that is not done."""
    slow = [other for other in stronger if isinstance(other, SlowMethod)]
    if not are_read(cache, inputs) or any(
        lacking(cache, other) for other in stronger if isinstance(other, QuickMethod)
    ):
        return None
    variants = [other.variant(inputs, cache) for other in (*slow, method)]
    if None in variants or any(count_pending(inputs, cache, other) for other in slow):
        return None
    return digest(*filter(None, variants), *(other.version for other in stronger))


def _due_entities(inputs: Inputs, cache: Cache, method: SlowMethod, version: str) -> list[StagedEntity]:
    """Also forgets the results that no longer fit their entity. Only a run that waits takes up what failed."""
    sql = "SELECT path, type_name, entity_id, input, is_final FROM slow_results WHERE stage = ? AND version = ?"
    known = {row[:3]: row[3:] for row in cache.rows(sql, method.stage)}
    due, outdated = [], []
    for entity in staged_entities(cache, method.types(inputs.catalog)):
        stored = [member for path in entity.paths if (member := (path, *entity[:2])) in known]
        fitting = [member for member in stored if known[member][0] == digest(version, entity.input, member[0])]
        outdated += [member for member in stored if member not in fitting]
        if len(fitting) < len(entity.paths) or (inputs.wait and not all(known[member][1] for member in fitting)):
            due.append(entity)
    if outdated:
        cache.forget_slow(method.stage, outdated)
    return due


def _gap(inputs: Inputs, method: SlowMethod, entity: StagedEntity, files: list[EntityFile]) -> Gap:
    entity_type = inputs.catalog.types[entity.type_name]
    filled = {item.field for entry in files for item in entry.evidence if counts_for_entity(item, entry.role)}
    empty = [f for f in entity_type.fields.values() if f.name not in filled and method.reads(entity_type, f)]
    return Gap(entity_type, entity.entity_id, files, empty, entity.input)
