"""All that a steward should mend, each with its place and its fix."""

from collections import Counter
from collections.abc import Sequence

from index_store.generation.snapshot import Snapshot
from index_store.reads.findings import KINDS, Severity, count, find
from index_store.schema.tables import FindingRow
from ontology_packs.errors import BadUserInput, unknown
from recall.inspect.explain import Evidence, evidence_of
from recall.result import Answer

_WITH_EVIDENCE = ("conflict", "contradiction")
_MAX_EVIDENCE = 12
_FEW_LINKS = 5


class Finding(Answer):
    kind: str
    severity: Severity
    path: str
    line: int | None
    entity_id: str | None
    entity_type: str | None
    field: str | None
    message: str
    evidence: list[Evidence] | None = None  # the lines that disagree


class Audit(Answer):
    errors: int
    warnings: int
    other_errors: int | None = None  # of the kinds that were not asked for
    counts: dict[str, int]  # by kind
    unlisted: str | None = None  # what is counted and left out of `findings`
    findings: list[Finding]
    next_offset: int | None = None


def audit(snapshot: Snapshot, kinds: Sequence[str], limit: int | None, offset: int, brief: bool) -> Audit:
    if min(limit or 0, offset) < 0:
        raise BadUserInput("limit and offset cannot be negative.")
    for kind in kinds:
        if kind not in KINDS:
            raise unknown("kinds", "kind", kind, KINDS)
    rows = find(snapshot, kinds or KINDS)
    errors = sum(KINDS[row.kind].severity == "error" for row in rows)
    counts, unlisted = Counter(row.kind for row in rows), None
    if brief and not kinds and counts["broken_link"] > _FEW_LINKS:
        rows = [row for row in rows if row.kind != "broken_link"]
        unlisted = f"{counts['broken_link']:,} links lead to notes not yet written. The kind broken_link lists them."
    page = rows[offset:][:limit]
    others = [kind for kind, found in KINDS.items() if found.severity == "error" and kind not in kinds]
    return Audit(
        errors=errors,
        warnings=counts.total() - errors,
        other_errors=(count(snapshot, others) or None) if kinds else None,
        counts=counts,
        unlisted=unlisted,
        findings=[_finding(snapshot, row) for row in page],
        next_offset=offset + len(page) if offset + len(page) < len(rows) else None,
    )


def _finding(snapshot: Snapshot, row: FindingRow) -> Finding:
    evidence = None
    if row.kind in _WITH_EVIDENCE and row.entity_type and row.entity_id and row.field_name:
        evidence = evidence_of(snapshot, snapshot.catalog.types[row.entity_type], row.entity_id)[row.field_name]
    return Finding(
        severity=KINDS[row.kind].severity,
        evidence=evidence and evidence[:_MAX_EVIDENCE],
        field=row.field_name,
        **row._asdict(),
    )
