"""The stage of a quick method, and reading the methods' results back."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import NamedTuple

from extractors.evidence import Extraction
from extractors.note import Note, Problem
from index_store.disk.locations import Locations
from index_store.disk.locks import Lock, locked
from index_store.stores.cache import Cache, CachedResult, Member, StagedFile
from index_store.vault.listing import size_of
from ontology_packs.catalog import Catalog, EntityType, catalog_from_document
from ontology_packs.names import digest
from pipelines.runtime.runner import Runner
from pipelines.runtime.workers import HEAVY_BYTES, batched
from pipelines.stages.extracting.declaration import Method, QuickMethod
from pipelines.stages.outcome import Metadata
from pipelines.stages.reading.encoding import as_result, decode_membership, decode_note, merged_extraction, our_fault
from pipelines.stages.reading.notes import are_read
from pipelines.stages.reading.parsed import ATTACHMENTS, NOTES, parsed_of

Stamps = dict[str, str]  # by path


class _Task(NamedTuple):
    """One file, for a worker."""

    path: str
    type_name: str
    parsed: bytes
    parts: dict[str, int]  # those of its type that lack a result: each one's key and position


def extract_from_notes(method: QuickMethod, cache: Cache, catalog: Catalog, runner: Runner) -> Metadata:
    """Fills what the cache lacks for the notes that are staged."""
    revision = cache.revision
    if not are_read(cache, catalog):
        return {"notes extracted": 0}
    due = lacking_notes(cache, catalog, method)
    for _, results in _extracted(method, cache, catalog, runner, due):
        cache.save(method.stage, results)
    cache.set_state(method.stage.name, {"version": _version(method, catalog), "revision": revision})
    cache.set_data_version(method.stage, digest(_version(method, catalog), content_version(cache)))
    return {"notes extracted": len(due)}


def extract_from_attachments(method: QuickMethod, cache: Cache, catalog: Catalog, runner: Runner) -> Metadata:
    """Fills what the cache lacks for the attachments that have been read."""
    due = lacking_attachments(cache, catalog, method) if are_read(cache, catalog) else {}
    for paths, results in _extracted(method, cache, catalog, runner, due):
        cache.save(method.stage, results, touched=paths)
        if runner.stop.is_set():
            break
    return {"attachments extracted": len(due)}


def forget_time_outs(method: QuickMethod, locations: Locations, cache: Cache) -> None:
    if cache.has_unfinished(method.stage):
        with locked(locations, Lock.INDEXING):  # not under a publish that counts on them
            cache.forget_unfinished(method.stage)


def lacking_notes(cache: Cache, catalog: Catalog, method: QuickMethod) -> Stamps:
    """The typed notes for which the method has no result."""
    state = cache.state(method.stage.name)
    since = state["revision"] if state and state["version"] == _version(method, catalog) else 0
    lacking: Stamps = {}
    for entity_type in catalog:
        for part in method.parts_for(entity_type, is_attachment=False):
            lacking |= cache.notes_without_result(method.stage, entity_type.name, part.version, since)
    return lacking


def lacking_attachments(cache: Cache, catalog: Catalog, method: QuickMethod) -> Stamps:
    lacking: Stamps = {}
    for entity_type in catalog:
        for part in method.parts_for(entity_type, is_attachment=True):
            lacking |= cache.attachments_without_result(method.stage, entity_type.name, part.version)
    return lacking


def notes_are_extracted(cache: Cache, catalog: Catalog, methods: Sequence[QuickMethod]) -> bool:
    """Whether the cache holds a whole vault, and each method's result for each of its notes."""
    return are_read(cache, catalog) and not any(lacking_notes(cache, catalog, method) for method in methods)


def pending_attachments(cache: Cache, catalog: Catalog, methods: Sequence[QuickMethod]) -> set[str]:
    """Those that a reader or a quick method has yet to do."""
    unread = cache.rows("SELECT path FROM files WHERE is_attachment AND parsed_hash ISNULL AND skipped ISNULL")
    return {path for (path,) in unread}.union(*(lacking_attachments(cache, catalog, method) for method in methods))


def content_version(cache: Cache) -> str:
    return digest(cache.data_version(NOTES), cache.data_version(ATTACHMENTS))


def results_of(
    cache: Cache, catalog: Catalog, methods: Sequence[Method], members: Sequence[StagedFile]
) -> list[list[bytes]]:
    """For each of `Cache.members`, the methods' encoded results."""
    found: list[list[bytes]] = [[] for _ in members]
    for method in methods:
        for of_file, results in zip(found, method.results(cache, catalog, members), strict=True):
            of_file += results
    return found


def extractions(
    cache: Cache, catalog: Catalog, methods: Sequence[Method], members: Sequence[StagedFile]
) -> list[Extraction]:
    """For each of `Cache.members`, all that the methods say of it."""
    return [
        merged_extraction(decode_membership(file.membership) if file.membership else None, results)
        for file, results in zip(members, results_of(cache, catalog, methods, members), strict=True)
    ]


def awaiting_slow_work(
    cache: Cache, methods: Sequence[Method], entity_type: EntityType, members: Sequence[StagedFile]
) -> set[Member]:
    """Those of a type's `Cache.members` that a slow method has yet to do."""
    return {member for method in methods for member in method.awaited(cache, entity_type, members)}


def _version(method: QuickMethod, catalog: Catalog) -> str:
    return digest(*map(method.key_for, catalog), *catalog.types)


def _extracted(
    method: QuickMethod, cache: Cache, catalog: Catalog, runner: Runner, due: Stamps
) -> Iterator[tuple[list[str], list[CachedResult]]]:
    """The results, a batch at a time, each with its files' paths."""
    work = partial(_extract_batch, catalog.document, method.name, method.extract, method.parts)
    batches = (_tasks(method, cache, catalog, paths) for paths in batched(sorted(due), lambda path: size_of(due[path])))
    is_heavy = sum(map(size_of, due.values())) > HEAVY_BYTES
    with runner.progress.track(f"Extracting {method.name.replace('_', '-')} values", len(due)) as advance:
        for paths, results in runner.workers.map(work, batches, heavy=is_heavy):
            yield paths, results
            advance(len(set(paths)))


def _tasks(method: QuickMethod, cache: Cache, catalog: Catalog, paths: list[str]) -> list[_Task]:
    files = cache.members(paths)
    keys = [method.result_keys(catalog, file) for file in files]
    done = cache.inputs_with_result(method.stage, (key for of_file in keys for key in of_file))
    return [
        _Task(file.path, file.type_name or "", parsed, {key: at for key, at in of_file.items() if key not in done})
        for file, of_file, parsed in zip(files, keys, parsed_of(cache, files), strict=True)
        if parsed and of_file
    ]


def _extract_batch(
    packs: str,
    name: str,
    extract: Callable[[Note, EntityType], Extraction],
    parts: Callable[[EntityType], Sequence[EntityType]],
    tasks: list[_Task],
) -> tuple[list[str], list[CachedResult]]:
    """Runs in a worker."""
    catalog = catalog_from_document(packs)
    results = []
    for task in tasks:
        note = decode_note(task.parsed)
        for key, position in task.parts.items():
            try:
                extraction = extract(note, parts(catalog.types[task.type_name])[position])
            except ImportError:
                raise
            except Exception as error:  # one bad note never stops a run
                extraction = Extraction(problems=[Problem("extraction_failed", 1, our_fault(error))])
            results.append(as_result(name, key, extraction, note))
    return [task.path for task in tasks], results
