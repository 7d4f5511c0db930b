"""The stage that reads attachments. It is slow, so the notes are published without waiting for it."""

from collections.abc import Callable, Generator, Iterable, Iterator
from contextlib import closing
from functools import partial
from itertools import chain

from extractors.parsing.parser import UnreadableNote
from extractors.readers import read_attachment
from index_store.disk.locations import Locations
from index_store.disk.locks import Lock, locked
from index_store.stores.cache import Cache, CachedResult, StagedFile
from index_store.vault.listing import content_hash, size_of, unreadable
from ontology_packs.names import digest
from pipelines.runtime.runner import Runner
from pipelines.runtime.workers import Workers, batched
from pipelines.stages.outcome import Metadata
from pipelines.stages.reading.encoding import encode
from pipelines.stages.reading.parsed import ATTACHMENTS, ReadFile
from pipelines.stages.versions import ocr_is_installed

OCR_SECONDS = 1800  # for one file, where scans are read
_CLUSTER_BATCH_FACTOR = 5  # a batch for the cluster holds so many times the bytes of a batch of notes

_Item = tuple[StagedFile, bytes]  # a file to read, and its content
_Outcome = CachedResult | str  # the parsed file, or why there is none


def read_attachments(
    locations: Locations, cache: Cache, read_file: ReadFile, runner: Runner, *, verify: bool
) -> Metadata:
    """Reads the text of each PDF, Word file, e-mail, Canvas and text file into the cache, the smallest first.

    A file whose bytes were read before is not read again.
    """
    due = [file for file in cache.attachments() if file.stamp and (verify or not (file.parsed_hash or file.skipped))]
    due.sort(key=lambda file: size_of(file.stamp or ""))

    def settle(file: StagedFile, result: _Outcome) -> None:
        _save(locations, cache, file, result)
        advance(1)

    read = 0
    with runner.progress.track("Reading attachments", len(due)) as advance:
        wanted = (file for file in due if not runner.stop.is_set())
        items = _not_cached(cache, read_file, wanted, settle)
        with closing(_read(runner.workers, items)) as results:
            for file, result in results:
                if runner.stop.is_set():
                    break
                settle(file, result)
                read += 1
    cache.set_data_version(ATTACHMENTS, digest(*(file.path + file.publish_key for file in cache.attachments())))
    return {"attachments read": read}


def _not_cached(
    cache: Cache,
    read_file: ReadFile,
    files: Iterable[StagedFile],
    settle: Callable[[StagedFile, _Outcome], None],
) -> Iterator[_Item]:
    """The files that need a reader, with their bytes. It settles the others on the way."""
    for file in files:
        try:
            data = read_file(file.path)
        except FileNotFoundError:  # it was moved, which the next listing shows
            continue
        except OSError as error:
            settle(file._replace(hash=None), unreadable(error))
            continue
        file_hash = content_hash(file.path, data)
        if parsed := cache.results(ATTACHMENTS, [file_hash]).get(file_hash):
            settle(file, CachedResult(file_hash, True, parsed))
        else:
            yield file._replace(hash=file_hash), data


def _read(workers: Workers, items: Iterator[_Item]) -> Generator[tuple[StagedFile, _Outcome], None, None]:
    """Each file with its outcome, from the cluster if there is one, or else from local sandboxes."""
    first = next(items, None)
    if first is None:  # so nothing is imported or started
        return
    items = chain([first], items)
    ocr = ocr_is_installed()
    if workers.scheduler:
        batches = batched(items, lambda item: len(item[1]) // _CLUSTER_BATCH_FACTOR)
        yield from chain.from_iterable(workers.map(partial(_read_on_cluster, ocr), batches, heavy=True))
    else:
        yield from _guarded(items, ocr, workers.processes)


def _read_on_cluster(ocr: bool, batch: list[_Item]) -> list[tuple[StagedFile, _Outcome]]:
    from multiprocessing import current_process

    current_process().daemon = False  # Dask's nanny marks its worker so, and such a process may start no other
    return list(_guarded(batch, ocr, 1))


def _guarded(items: Iterable[_Item], ocr: bool, processes: int) -> Iterator[tuple[StagedFile, _Outcome]]:
    """Reads each file in a sandbox, where a crash or a hang costs that file alone."""
    from pipelines.runtime.sandbox import SECONDS, WorkerFailure, guarded_map

    seconds = OCR_SECONDS if ocr else SECONDS
    with closing(guarded_map(partial(_read_file, ocr), items, processes=processes, seconds=seconds)) as results:
        for (file, _), result in results:
            if isinstance(result, WorkerFailure):
                yield file, f"{result.cause} `ontovault index --verify` tries it again."
            else:
                yield file, result


def _read_file(ocr: bool, item: _Item) -> _Outcome:
    """Runs in the sandbox. Gives the parsed file, or why there is none."""
    file, data = item
    try:
        return CachedResult(file.hash or "", True, encode(read_attachment(file.path, data, ocr=ocr)))
    except UnreadableNote as cause:
        return str(cause)


def _save(locations: Locations, cache: Cache, file: StagedFile, result: _Outcome) -> None:
    """Stores what came of reading a file, unless the file has changed or gone meanwhile."""
    if isinstance(result, str):
        results = []
        done = file._replace(publish_key=digest(result), skipped=result, parsed_hash=None)
    else:
        results = [result]
        parsed_hash = digest(result.encoded)
        done = file._replace(
            publish_key=digest(parsed_hash, result.input_key),
            hash=result.input_key,
            skipped=None,
            parsed_hash=parsed_hash,
        )
    with locked(locations, Lock.INDEXING):  # briefly, so that no publish or listing sees the row change under it
        now = next(iter(cache.files([file.path])), None)
        if now and now.stamp == file.stamp and now != done:
            cache.save(ATTACHMENTS, results, [done])
