"""The first stage: from the vault's files to parsed notes, each with its type."""

import json
from collections.abc import Iterator
from functools import partial
from typing import NamedTuple

from extractors.membership import Membership, classify
from extractors.note import Note
from extractors.parsing.parser import UnreadableNote, parse_note
from index_store.stores.cache import Cache, CachedResult, StagedFile
from index_store.vault.listing import Listing, size_of, unreadable
from ontology_packs.catalog import Catalog, catalog_from_document
from ontology_packs.names import digest
from pipelines.runtime.runner import Runner
from pipelines.runtime.workers import HEAVY_BYTES, batched
from pipelines.stages import versions
from pipelines.stages.outcome import Metadata
from pipelines.stages.reading.attachment_owners import attached_targets, changed_attachments, owners
from pipelines.stages.reading.encoding import decode_note, encode, our_fault
from pipelines.stages.reading.parsed import NOTES, ReadFile

# A note with a stamp and no hash failed for a cause that may pass.
_CONTENT_AND_FAILURES = """
SELECT group_concat(path || publish_key), sum(stamp NOTNULL AND hash ISNULL) FROM files WHERE NOT is_attachment"""


class _ToRead(NamedTuple):
    """One note, for a worker."""

    file: StagedFile
    data: bytes
    is_parsed: bool  # so the data is its `Note` from the cache, and not the file's bytes


def read_notes(
    cache: Cache, listing: Listing, read_file: ReadFile, catalog: Catalog, runner: Runner, *, verify: bool
) -> Metadata:
    """Each note parsed and given its type. Only notes that changed are read. Attachments are only listed here."""
    reader_version = digest(_version(catalog), *listing.template_folders)
    cache.set_state(NOTES.name, None)  # until it ends, the cache holds no whole vault
    cache.save(NOTES, (), list(changed_attachments(cache, listing, read_file)))
    due = _due_notes(cache, listing, reader_version, verify=verify)
    work = partial(_read_batch, catalog.document, listing.template_folders)
    heavy = sum(size_of(listing.notes[path]) for path in due) > HEAVY_BYTES
    parsed = 0
    with runner.progress.track("Reading notes", len(due)) as advance:
        for files, notes in runner.workers.map(
            work, _batches(read_file, cache, listing, due, reader_version), heavy=heavy
        ):
            cache.save(NOTES, notes, files)
            parsed += len(notes)
            advance(len(files))
    cache.attach(owners(cache, listing, catalog))
    [(content, failed)] = cache.rows(_CONTENT_AND_FAILURES)
    cache.set_data_version(NOTES, digest(content or ""))
    cache.set_state(NOTES.name, {"version": _version(catalog), "listing": listing.version, "retry": bool(failed)})
    return {"notes parsed": parsed}


def are_read(cache: Cache, catalog: Catalog) -> bool:
    """Whether the cache holds a whole vault, as these packs see it."""
    return bool((state := cache.state(NOTES.name)) and state["version"] == _version(catalog))


def _version(catalog: Catalog) -> str:
    return digest(NOTES.version, versions.MEMBERSHIP.version, catalog.document)


def _due_notes(cache: Cache, listing: Listing, reader_version: str, *, verify: bool) -> list[str]:
    """The paths of the notes to read. It also stages the files that are gone, skipped, or not notes."""
    sql = "SELECT path, CASE WHEN stamp IS NULL THEN publish_key WHEN reader_version = ? THEN stamp END FROM files"
    known = dict(cache.rows(sql, [reader_version]))
    not_notes = [StagedFile(path, "other") for path in listing.others]
    not_notes += [_skipped(StagedFile(path), reason) for path, reason in listing.skipped.items()]
    changed = [file for file in not_notes if known.pop(file.path, None) != file.publish_key]
    cache.save(NOTES, (), changed)
    due = sorted(path for path, stamp in listing.notes.items() if known.pop(path, None) != stamp or verify)
    cache.remove_files(known.keys() - listing.attachments.keys() - listing.unreadable_attachments.keys())
    return due


def _batches(
    read_file: ReadFile, cache: Cache, listing: Listing, due: list[str], reader_version: str
) -> Iterator[list[_ToRead]]:
    """Reads the notes' bytes. Those that cannot be read, or that are as before, are staged here and not passed on."""
    for paths in batched(due, lambda path: size_of(listing.notes[path])):
        before = {file.path: file for file in cache.files(paths)}
        contents: dict[StagedFile, bytes] = {}
        settled = []
        for path in paths:
            stamp = listing.notes[path]
            old = before.get(path)
            try:
                data = read_file(path)
            except OSError as error:
                settled.append(_skipped(StagedFile(path, stamp=stamp), unreadable(error)))
                continue
            file = StagedFile(path, stamp=stamp, hash=digest(data), reader_version=reader_version)
            if old and (old.hash, old.reader_version) == (file.hash, reader_version):
                settled.append(old._replace(stamp=stamp))
            else:
                contents[file] = data
        cache.save(NOTES, (), settled)
        cached = cache.results(NOTES, (file.hash for file in contents))
        batch = []
        for file, data in contents.items():
            parsed = cached.get(file.hash or "")
            batch.append(_ToRead(file, parsed or data, is_parsed=parsed is not None))
        if batch:
            yield batch


def _read_batch(packs: str, templates: list[str], batch: list[_ToRead]) -> tuple[list[StagedFile], list[CachedResult]]:
    """Runs in a worker. Gives the files as classified, and the notes that it had to parse."""
    catalog = catalog_from_document(packs)
    files = []
    notes = []
    for file, data, is_parsed in batch:
        try:
            note = decode_note(data) if is_parsed else parse_note(data)
            membership = classify(file.path, note, catalog, templates)
            parsed = data if is_parsed else encode(note)
        except UnreadableNote as cause:
            files.append(_skipped(file, str(cause)))
        except TimeoutError:  # without its hash, it is read again next time
            reason = "A pack's id format timed out on it. Simplify that regular expression."
            files.append(_skipped(StagedFile(file.path, stamp=file.stamp), reason))
        except Exception as error:  # one bad note never stops a run
            files.append(_skipped(file, our_fault(error)))
        else:
            files.append(_classified(file, note, parsed, membership, catalog))
            if not is_parsed:
                notes.append(CachedResult(file.hash or "", True, parsed))
    return files, notes


def _classified(file: StagedFile, note: Note, parsed: bytes, membership: Membership, catalog: Catalog) -> StagedFile:
    """The file with its entity, and with the keys under which its results are cached and published."""
    name = membership.type_name
    encoded = encode(membership)
    text_hash = digest(parsed)
    type_version = catalog.types[name].version if name else ""
    type_names = list(catalog.types) if membership.undeclared_line else ()  # its finding lists them
    targets = attached_targets(note) if name and catalog.types[name].spec.attachments else None
    return file._replace(
        publish_key=digest(text_hash, type_version, encoded, *catalog.key_prefixes, "", *type_names),
        membership=encoded,
        type_name=name,
        entity_id=membership.entity_id,
        text_hash=text_hash if name else None,
        attaches=json.dumps(targets) if targets else None,
    )


def _skipped(file: StagedFile, reason: str) -> StagedFile:
    return file._replace(publish_key=digest(reason, file.hash or ""), skipped=reason)
