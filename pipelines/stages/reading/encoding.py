"""Results as the cache holds them, and as they travel to workers and back."""

from collections.abc import Iterable

from msgspec import msgpack

from extractors.evidence import Evidence, Extraction, PassedOver
from extractors.membership import Membership
from extractors.note import Note
from index_store.reads.pages import PageStarts
from index_store.stores.cache import CachedResult

_PASSING_PROBLEMS = ("pattern_timeout", "llm_failed")

encode = msgpack.encode
decode_note = msgpack.Decoder(Note).decode
decode_extraction = msgpack.Decoder(Extraction).decode
decode_membership = msgpack.Decoder(Membership).decode


def as_result(method: str, input_hash: str, extraction: Extraction, note: Note) -> CachedResult:
    """Also puts the page on what was found in a PDF, so that no method need know of pages."""
    for mention in extraction.passed_over:
        mention.method = method
    add_pages(extraction, note)
    is_final = not any(problem.kind in _PASSING_PROBLEMS for problem in extraction.problems)
    return CachedResult(input_hash, is_final, encode(extraction))


def add_pages(extraction: Extraction, note: Note) -> None:
    if not note.pages:
        return
    pages = PageStarts(note.text, note.pages)
    found: list[Evidence | PassedOver] = [*extraction.evidence, *extraction.passed_over]
    for item in found:
        item.page = pages.at(pages.offset(item.line, item.quote, item.words)) if item.quote else None
    for item in extraction.evidence:
        item.is_ocr = item.page in note.ocr_pages


def merged_extraction(membership: Membership | None, results: Iterable[bytes]) -> Extraction:
    merged = Extraction([membership.id_evidence] if membership and membership.id_evidence else [])
    for part in map(decode_extraction, results):
        merged.evidence += part.evidence
        merged.problems += part.problems
        merged.passed_over += part.passed_over
    return merged


def our_fault(error: Exception) -> str:
    return f"ontovault failed on this note ({error!r:.200}). Please report this as a bug."
