"""All that a steward should mend, each with its place and its fix."""

from collections import Counter
from collections.abc import Sequence

from index_store.generation.snapshot import Snapshot
from index_store.reads.findings import KINDS, Severity, count, find
from index_store.schema.tables import FindingRow
from ontology_packs.errors import unknown
from recall.inspect.explain import Evidence, evidence_of
from recall.result import Answer
from steward_reports.paging import check_page, page_of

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
    """A page of the findings of these kinds, or of all kinds, with the counts of every page."""
    check_page(limit, offset)
    for kind in kinds:
        if kind not in KINDS:
            raise unknown("kinds", "kind", kind, KINDS)
    rows = find(snapshot, kinds or KINDS)
    errors = sum(KINDS[row.kind].severity == "error" for row in rows)
    counts = Counter(row.kind for row in rows)
    unlisted = None
    if brief and not kinds and counts["broken_link"] > _FEW_LINKS:
        rows = [row for row in rows if row.kind != "broken_link"]
        unlisted = f"{counts['broken_link']:,} links lead to notes not yet written. The kind broken_link lists them."
    other_errors = 0
    if kinds:
        other_kinds = [name for name, kind in KINDS.items() if kind.severity == "error" and name not in kinds]
        other_errors = count(snapshot, other_kinds)
    page, next_offset = page_of(rows, limit, offset)
    return Audit(
        errors=errors,
        warnings=counts.total() - errors,
        other_errors=other_errors or None,
        counts=counts,
        unlisted=unlisted,
        findings=[_finding(snapshot, row) for row in page],
        next_offset=next_offset,
    )


def _finding(snapshot: Snapshot, row: FindingRow) -> Finding:
    evidence = None
    if row.kind in _WITH_EVIDENCE and row.entity_type and row.entity_id and row.field_name:
        by_field = evidence_of(snapshot, snapshot.catalog.types[row.entity_type], row.entity_id)
        evidence = by_field[row.field_name][:_MAX_EVIDENCE]
    return Finding(
        severity=KINDS[row.kind].severity,
        evidence=evidence,
        field=row.field_name,
        **row._asdict(),
    )
