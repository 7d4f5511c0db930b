"""The stage that reads attachments. It is slow, so the notes are published without waiting for it."""

from collections.abc import Callable, Generator, Iterable, Iterator
from contextlib import closing, nullcontext
from functools import partial
from itertools import accumulate, chain, takewhile

from extractors.parser import UnreadableNote
from extractors.readers import read_attachment
from index_store.cache import Cache, Result, StagedFile, open_cache
from index_store.listing import content_hash, read_note_file, size_of, unreadable
from index_store.locks import Lock, locked
from ontology_packs.names import digest
from pipelines.runtime.workers import batched
from pipelines.stages.encoding import encode
from pipelines.stages.inputs import Inputs, Outcome
from pipelines.stages.parsed import ATTACHMENTS
from pipelines.stages.versions import ocr_is_installed

OCR_SECONDS = 1800  # for one file, where scans are read
_CLUSTER_BATCH_MB = 5
_AT_HAND_BYTES = 50_000_000  # that a quick run hashes, to see whether they were read before

_Item = tuple[StagedFile, bytes]


def read_attachments(inputs: Inputs) -> Outcome:
    """The text of each PDF, Word file, e-mail, Canvas and text file. One that was read before is not read again."""
    lock = locked(inputs.locations, Lock.READING_ATTACHMENTS, inputs.progress.say) if inputs.wait else nullcontext()
    with lock, open_cache(inputs.locations) as cache:
        verify = inputs.verify and inputs.wait
        due = [file for file in cache.attachments() if file.stamp and (verify or not (file.parsed or file.skipped))]
        due.sort(key=lambda file: size_of(file.stamp or ""))
        if not inputs.wait:
            due = due[: sum(total <= _AT_HAND_BYTES for total in accumulate(size_of(file.stamp or "") for file in due))]
        read = 0
        with inputs.progress.track("Reading attachments", len(due) * inputs.wait) as advance:
            unknown = (item for item in _not_cached(inputs, cache, due, advance) if inputs.wait)
            with closing(_read(inputs, unknown)) as results:
                for file, result in takewhile(lambda _: not inputs.stop.is_set(), results):
                    _save(inputs, cache, file, result)
                    read += 1
                    advance(1)
        content = digest(*(file.path + file.signature for file in cache.attachments()))
        cache.set_state(ATTACHMENTS.name, {"content": content})
        return Outcome(content, {"attachments read": read})


def _not_cached(
    inputs: Inputs, cache: Cache, files: list[StagedFile], advance: Callable[[int], None]
) -> Iterator[_Item]:
    """Settles the others on the way."""
    for file in takewhile(lambda _: not inputs.stop.is_set(), files):
        try:
            data = read_note_file(inputs.locations.vault, file.path, follow_symlinks=inputs.settings.follow_symlinks)
        except OSError as error:
            _save(inputs, cache, file, unreadable(error))
        else:
            file = file._replace(hash=(file_hash := content_hash(file.path, data)))
            if not (parsed := cache.results(ATTACHMENTS, [file_hash]).get(file_hash)):
                yield file, data
                continue
            _save(inputs, cache, file, Result(file_hash, True, parsed))
        advance(1)


def _read(inputs: Inputs, items: Iterator[_Item]) -> Generator[tuple[StagedFile, Result | str], None, None]:
    if (first := next(items, None)) is None:
        return
    items, ocr = chain([first], items), ocr_is_installed()
    if inputs.workers.scheduler:
        batches = batched(items, lambda item: len(item[1]) // _CLUSTER_BATCH_MB)
        yield from chain.from_iterable(inputs.workers.map(partial(_read_on_cluster, ocr), batches, heavy=True))
    else:
        yield from _guarded(items, ocr, inputs.workers.processes)


def _read_on_cluster(ocr: bool, batch: list[_Item]) -> list[tuple[StagedFile, Result | str]]:
    from multiprocessing import current_process

    current_process().daemon = False  # Dask's nanny marks its worker so, and such a process may start no other
    return list(_guarded(batch, ocr, 1))


def _guarded(items: Iterable[_Item], ocr: bool, processes: int) -> Iterator[tuple[StagedFile, Result | str]]:
    from pipelines.runtime.sandbox import SECONDS, Failure, guarded_map

    seconds = OCR_SECONDS if ocr else SECONDS
    with closing(guarded_map(partial(_read_file, ocr), items, processes=processes, seconds=seconds)) as results:
        for (file, _), result in results:
            yield (
                file,
                f"{result.cause} `ontovault index --verify` tries it again." if isinstance(result, Failure) else result,
            )


def _read_file(ocr: bool, item: _Item) -> Result | str:
    """Runs in the sandbox. Gives the parsed file, or why there is none."""
    file, data = item
    try:
        return Result(file.hash or "", True, encode(read_attachment(file.path, data, ocr=ocr)))
    except UnreadableNote as cause:
        return str(cause)


def _save(inputs: Inputs, cache: Cache, file: StagedFile, result: Result | str) -> None:
    if isinstance(result, str):
        done = file._replace(signature=digest(result), skipped=result, parsed=None)
    else:
        parsed = digest(result.encoded)
        done = file._replace(signature=digest(parsed, result.input), hash=result.input, skipped=None, parsed=parsed)
    with locked(inputs.locations, Lock.INDEXING):  # briefly, so that no publish or listing sees the row change under it
        now = next(iter(cache.files([file.path])), None)
        if now and now.stamp == file.stamp and now != done:
            cache.save(ATTACHMENTS, [] if isinstance(result, str) else [result], [done])
