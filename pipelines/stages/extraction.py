"""The stage of a quick method, and reading the methods' results back."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial

from extractors.evidence import Extraction
from extractors.note import Note, Problem
from index_store.cache import Cache, Result, StagedFile, open_cache
from index_store.listing import size_of
from index_store.locks import Lock, locked
from ontology_packs.catalog import Catalog, EntityType, catalog_from_document
from ontology_packs.names import digest
from pipelines.runtime.workers import HEAVY_BYTES, batched
from pipelines.stages.encoding import as_result, decode_membership, decode_note, merged_extraction, our_fault
from pipelines.stages.inputs import Inputs, Outcome
from pipelines.stages.method import Method, QuickMethod, SlowMethod
from pipelines.stages.notes import are_read
from pipelines.stages.parsed import ATTACHMENTS, NOTES, parsed_of

_Batch = list[tuple[StagedFile, bytes]]  # with the parsed note


def extract_values(method: QuickMethod, inputs: Inputs) -> Outcome:
    """Fills what the cache lacks for the notes that are staged and, unless the run is a quick one, the attachments."""
    stage = method.stage
    with open_cache(inputs.locations) as cache:
        if not are_read(cache, inputs):
            return Outcome("none", {"notes extracted": 0})
        if inputs.retry and cache.has_unfinished(stage):
            with locked(inputs.locations, Lock.INDEXING):  # not under a publish that counts on them
                cache.forget_unfinished(stage)
        revision, due = cache.revision, lacking(cache, method)
        attachments = lacking_attachments(cache, method)
        due |= attachments if inputs.wait else {}
        work, size = (
            partial(_extract_batch, inputs.catalog.document, method.name, method.extract),
            sum(map(size_of, due.values())),
        )
        with inputs.progress.track(f"Extracting {method.name.replace('_', '-')} values", len(due)) as advance:
            for paths, results in inputs.workers.map(work, _batches(inputs, cache, due), heavy=size > HEAVY_BYTES):
                cache.save(stage, results, touched=[path for path in paths if path in attachments])
                advance(len(results))
        if not inputs.stop.is_set():  # or what it did not come to would never be looked for
            cache.set_state(stage.name, {"version": stage.version, "revision": revision})
        return Outcome(digest(stage.version, content_version(cache)), {"notes extracted": len(due)})


def lacking(cache: Cache, method: Method) -> dict[str, str]:
    """The stamp, by path, of each typed note for which the method has no result."""
    state = cache.state(method.stage.name)
    since = state["revision"] if state and state["version"] == method.version else 0
    sql = """SELECT path, stamp FROM files f WHERE revision > ? AND input NOTNULL
             AND NOT EXISTS (SELECT 1 FROM results WHERE stage = ? AND version = ? AND input = f.input)"""
    return dict(cache.rows(sql, [since, *method.stage]))


def lacking_attachments(cache: Cache, method: Method) -> dict[str, str]:
    sql = """SELECT path, stamp FROM attached_files f WHERE input NOTNULL
             AND NOT EXISTS (SELECT 1 FROM results WHERE stage = ? AND version = ? AND input = f.input)"""
    return dict(cache.rows(sql, method.stage))


def pending_attachments(cache: Cache, methods: Sequence[Method]) -> set[str]:
    """Those that a reader or a quick method has yet to do."""
    unread = cache.rows("SELECT path FROM files WHERE is_attachment AND parsed ISNULL AND skipped ISNULL")
    quick = [method for method in methods if isinstance(method, QuickMethod)]
    return {path for (path,) in unread}.union(*(lacking_attachments(cache, method) for method in quick))


def content_version(cache: Cache) -> str:
    return digest(*((cache.state(stage.name) or {}).get("content", "") for stage in (NOTES, ATTACHMENTS)))


def results_of(cache: Cache, methods: Sequence[Method], members: Sequence[StagedFile]) -> list[list[bytes]]:
    """For each of `Cache.members`, the methods' encoded results."""
    found: list[list[bytes]] = [[] for _ in members]
    for method in methods:
        if isinstance(method, QuickMethod):
            by_input = cache.results(method.stage, (file.input for file in members))
            results = [by_input.get(file.input or "") for file in members]
        elif isinstance(method, SlowMethod):
            by_member = cache.slow_results(method.stage, (file.path for file in members))
            results = [by_member.get(file.member) for file in members]
        else:
            continue
        for of_file, result in zip(found, results, strict=True):
            of_file += [result] if result else []
    return found


def extractions(
    cache: Cache, catalog: Catalog | None, methods: Sequence[Method], members: Sequence[StagedFile]
) -> list[Extraction]:
    """For each of `Cache.members`, all that the methods say of it."""
    return [
        merged_extraction(decode_membership(file.membership) if file.membership else None, results)
        for file, results in zip(members, results_of(cache, methods, members), strict=True)
    ]


def awaiting_slow_work(
    cache: Cache, methods: Sequence[Method], entity_type: EntityType, members: Sequence[StagedFile]
) -> set[tuple[str, str | None, str | None]]:
    """Those of a type's `Cache.members` that a slow method has yet to do."""
    slow = [
        m
        for m in methods
        if isinstance(m, SlowMethod) and any(m.reads(entity_type, f) for f in entity_type.fields.values())
    ]
    done = [cache.slow_results(method.stage, (file.path for file in members)) for method in slow]
    return {file.member for results in done for file in members if file.input and file.member not in results}


def _batches(inputs: Inputs, cache: Cache, due: dict[str, str]) -> Iterator[_Batch]:
    for paths in batched(sorted(due), lambda path: size_of(due[path])):
        if inputs.stop.is_set() and inputs.wait:
            return
        files = [file for file in cache.members(paths) if file.input and file.type_name in inputs.catalog.types]
        yield [(file, parsed) for file, parsed in zip(files, parsed_of(cache, files), strict=True) if parsed]


def _extract_batch(
    packs: str, name: str, extract: Callable[[Note, EntityType], Extraction], batch: _Batch
) -> tuple[list[str], list[Result]]:
    """Runs in a worker. Also gives the batch's paths."""
    catalog, results = catalog_from_document(packs), []
    for file, parsed in batch:
        note = decode_note(parsed)
        try:
            extraction = extract(note, catalog.types[file.type_name or ""])
        except ImportError:
            raise
        except Exception as error:  # one bad note never stops a run
            extraction = Extraction(problems=[Problem("extraction_failed", 1, our_fault(error))])
        results.append(as_result(name, file.input or "", extraction, note))
    return [file.path for file, _ in batch], results
