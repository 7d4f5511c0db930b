"""The audit's findings: those stored with a generation, and those that depend on the moment."""

from collections.abc import Collection, Iterator
from typing import Literal, NamedTuple

from index_store.disk.settings import load_settings
from index_store.disk.sql import IN_LIST, NO_LIMIT, json_list
from index_store.generation.snapshot import Snapshot
from index_store.reads.freshness import DECISIONS_PATH, changed_notes
from index_store.schema.tables import FindingRow
from index_store.search.ledger import open_ledger
from index_store.stewardship.decision_files import vanished_decisions
from ontology_packs.errors import shorten

Severity = Literal["error", "warning"]


class Kind(NamedTuple):
    severity: Severity
    title: str


KINDS = {
    "skipped_file": Kind("error", "Skipped files"),
    "invalid_frontmatter": Kind("error", "Invalid frontmatter"),
    "pattern_timeout": Kind("error", "Rules that timed out"),
    "extraction_failed": Kind("error", "Notes that an extractor failed on"),
    "unread_attachment": Kind("error", "Documents of entities that were not read in full"),
    "unreadable_decision": Kind("error", "Decisions that cannot be read"),
    "conflict": Kind("error", "Conflicting values"),
    "invalid_value": Kind("error", "Values that do not coerce"),
    "missing_required": Kind("error", "Missing required fields"),
    "undeclared_key": Kind("error", "Undeclared keys in a strict type"),
    "undeclared_type": Kind("error", "Undeclared object types"),
    "unresolved_reference": Kind("error", "Unresolved references"),
    "amendment_circle": Kind("error", "Amendments that amend each other"),
    "unclear_amendment": Kind("warning", "Amendments whose original, day or effect is unclear"),
    "amended_value": Kind("warning", "Declared values that an amendment has changed"),
    "stale_decision": Kind("warning", "Decisions that have lapsed"),
    "orphaned_decision": Kind("warning", "Decisions whose entity or field is gone"),
    "contradiction": Kind("warning", "Prose that contradicts a declared value"),
    "formula_failed": Kind("warning", "Formulas that give no value"),
    "duplicate_id": Kind("warning", "Duplicate ids"),
    "model_failed": Kind("warning", "Notes that a learned model failed on"),
    "llm_failed": Kind("warning", "Notes that the LLM has yet to answer for"),
    "unsearchable_attachment": Kind("warning", "Other attachments that were not read in full"),
    "broken_link": Kind("warning", "Broken links"),
    "empty_note": Kind("warning", "Empty notes"),
    "stale_note": Kind("warning", "Notes changed since indexing"),
    "missing_vectors": Kind("warning", "Notes that lack vectors"),
}
SLOW_METHOD_KINDS = ("model_failed", "llm_failed")
ATTACHMENT_KINDS = ("unread_attachment", "unsearchable_attachment")
UNREADABLE_KINDS = (
    "skipped_file",
    "invalid_frontmatter",
    "pattern_timeout",
    "extraction_failed",
    "unreadable_decision",
    *ATTACHMENT_KINDS,
)


def find(snapshot: Snapshot, kinds: Collection[str] = KINDS, limit: int | None = None) -> list[FindingRow]:
    """The findings of these kinds, in the order of `KINDS` and then by place. `limit` applies to each kind."""
    return [row for kind in KINDS if kind in kinds for row in _of_kind(snapshot, kind, limit)]


def count(snapshot: Snapshot, kinds: Collection[str]) -> int:
    """How many findings there are of these kinds."""
    total = int(snapshot.one(f"SELECT count(*) FROM findings WHERE kind {IN_LIST}", [json_list(kinds)]))
    if "broken_link" in kinds:
        total += snapshot.one("SELECT count(*) FROM links WHERE target_path IS NULL")
    for kind in kinds:
        if kind in _LIVE:
            total += len(list(_LIVE[kind](snapshot)))
    return total


def _of_kind(snapshot: Snapshot, kind: str, limit: int | None) -> list[FindingRow]:
    if kind in _LIVE:
        return list(_LIVE[kind](snapshot))[:limit]
    if kind == "broken_link":
        return _broken_links(snapshot, limit or NO_LIMIT)
    return _stored(snapshot, kind, limit or NO_LIMIT)


def _broken_links(snapshot: Snapshot, limit: int) -> list[FindingRow]:
    sql = "SELECT path, line, target FROM links WHERE target_path IS NULL ORDER BY path, position LIMIT ?"
    findings = []
    for path, line, target in snapshot.rows(sql, [limit]):
        message = f"The link to {shorten(target)!r} is broken. Mend it or add that file."
        findings.append(FindingRow("broken_link", path, line, None, message))
    return findings


def _stored(snapshot: Snapshot, kind: str, limit: int) -> list[FindingRow]:
    """The published findings of one kind. One that names no entity gets the entity that its file belongs to."""
    owner = """coalesce(f.{0}, (SELECT {0} FROM _members WHERE path = f.path),
                        (SELECT {0} FROM _attached WHERE path = f.path ORDER BY entity_type, entity_id))"""
    sql = f"""SELECT kind, path, line, field_name, message, {owner.format("entity_type")}, {owner.format("entity_id")}
              FROM findings f WHERE kind = ? ORDER BY path, line, field_name, message LIMIT ?"""
    return list(map(FindingRow._make, snapshot.rows(sql, [kind, limit])))


def _stale_notes(snapshot: Snapshot) -> Iterator[FindingRow]:
    for path, change in sorted(changed_notes(snapshot).items()):
        message = f"The index is stale: this note was {change} since the last run. Run `ontovault index`."
        if path == DECISIONS_PATH:
            message = vanished_decisions(snapshot.locations, load_settings(snapshot.locations)) or message
        yield FindingRow("stale_note", path, 1, None, message)


def _missing_vectors(snapshot: Snapshot) -> Iterator[FindingRow]:
    if not load_settings(snapshot.locations).embed:
        return
    with open_ledger(snapshot.locations) as ledger:
        failure = ledger.get("failure")
        if ledger.model is None and failure is None:  # embedding was never tried
            return
        cause = f" Embedding failed: {failure}" if failure else ""
        for path, line, chunks in ledger.pending_paths():
            message = f"{chunks} of its passages have no vector yet.{cause} Run `ontovault index`."
            yield FindingRow("missing_vectors", path, line, None, message)


# The kinds that depend on the moment, and so are worked out when they are asked for.
_LIVE = {"stale_note": _stale_notes, "missing_vectors": _missing_vectors}
