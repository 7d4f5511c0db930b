"""The per-note work, as pure functions over batches. A worker needs no disk and no index."""

from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple, TypeVar

from msgspec import msgpack

from extractors.evidence import Extraction
from extractors.machine_readable import extract_machine_readable
from extractors.membership import Membership, classify
from extractors.note import Note, Problem
from extractors.parser import UnreadableNote, parse_note
from extractors.patterns import extract_patterns
from ontology_packs.catalog import EntityType, catalog_from_document

Item = TypeVar("Item")

BATCH_NOTES = 250
BATCH_BYTES = 1_000_000
HEAVY_BYTES = 1_500_000
EXTRACTORS: dict[str, Callable[[Note, EntityType], Extraction]] = {
    "machine_readable": extract_machine_readable,
    "pattern": extract_patterns,
}

encode = msgpack.encode
decode_note = msgpack.Decoder(Note).decode
decode_extraction = msgpack.Decoder(Extraction).decode
decode_membership = msgpack.Decoder(Membership).decode


class ToRead(NamedTuple):
    path: str
    data: bytes
    is_parsed: bool  # `data` is a cached `Note`, of which only the membership is in question


class Read(NamedTuple):
    path: str
    parsed: bytes | None = None
    membership: bytes | None = None
    skipped: str | None = None


class ReadBatch(NamedTuple):
    packs: str
    template_folders: list[str]
    notes: list[ToRead]


class ExtractBatch(NamedTuple):
    packs: str
    method: str
    notes: list[tuple[str, str, bytes]]  # the result's key, the type's name, the parsed note


def read_batch(batch: ReadBatch) -> list[Read]:
    catalog, results = catalog_from_document(batch.packs), []
    for path, data, is_parsed in batch.notes:
        try:
            note = decode_note(data) if is_parsed else parse_note(data)
            membership = classify(path, note, catalog, batch.template_folders)
            results.append(Read(path, None if is_parsed else encode(note), encode(membership)))
        except UnreadableNote as cause:
            results.append(Read(path, skipped=str(cause)))
        except TimeoutError:
            results.append(Read(path, skipped="A pack's id format timed out on it. Simplify that regular expression."))
        except Exception as error:  # one bad note never stops a run
            results.append(Read(path, skipped=_our_fault(error)))
    return results


def extract_batch(batch: ExtractBatch) -> list[tuple[str, bytes]]:
    catalog, results = catalog_from_document(batch.packs), []
    for key, type_name, parsed in batch.notes:
        try:
            result = encode(EXTRACTORS[batch.method](decode_note(parsed), catalog.types[type_name]))
        except ImportError:
            raise
        except Exception as error:  # one bad note never stops a run
            result = encode(Extraction(problems=[Problem("extraction_failed", 1, _our_fault(error))]))
        results.append((key, result))
    return results


def merged_extraction(membership: Membership, results: Iterable[bytes]) -> Extraction:
    merged = Extraction([membership.id_evidence] if membership.id_evidence else [])
    for part in map(decode_extraction, results):
        merged.evidence += part.evidence
        merged.problems += part.problems
    return merged


def _our_fault(error: Exception) -> str:
    return f"ontovault failed on this note ({error!r:.200}). Please report this as a bug."


def batched(items: Iterable[Item], size_of: Callable[[Item], int] = lambda item: 0) -> Iterator[list[Item]]:
    batch: list[Item] = []
    size = 0
    for item in items:
        batch.append(item)
        size += size_of(item)
        if len(batch) >= BATCH_NOTES or size >= BATCH_BYTES:
            yield batch
            batch, size = [], 0
    if batch:
        yield batch
