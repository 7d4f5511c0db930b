"""The audit, grouped into the checks that Dagster shows on assets. They warn, and never block a publish."""

from collections.abc import Collection
from typing import Any, NamedTuple

from index_store.generation.snapshot import Snapshot
from index_store.reads import findings

_FIRST_OFFENDERS = 20


class Offender(NamedTuple):
    """A finding, as a row of the table that a failed check shows."""

    path: str | None
    line: int | None
    entity: str | None
    field: str | None
    message: str


class Check(NamedTuple):
    """The kinds of finding that Dagster shows together, on one asset."""

    asset: str
    kinds: tuple[str, ...]
    description: str


CHECKS = {
    "conformance": Check(
        "field_confidence",
        ("missing_required", "invalid_value", "undeclared_key", "undeclared_type"),
        "Warns of missing required fields, values that do not coerce, and undeclared types and keys.",
    ),
    "conflicts": Check(
        "field_confidence", ("conflict", "contradiction", "duplicate_id"), "Warns when sources disagree."
    ),
    "decisions": Check(
        "field_confidence", ("stale_decision", "orphaned_decision"), "Warns of decisions that no longer count."
    ),
    "references": Check("field_confidence", ("unresolved_reference",), "Warns of references to nothing."),
    "scores": Check("field_evidence", (), "Warns when a prose method's precision or recall falls 0.1 under its best."),
    "broken_links": Check("links", ("broken_link",), "Warns of links that lead to no file."),
    "unreadable_notes": Check("notes", findings.UNREADABLE_KINDS, "Warns of notes not read in full."),
    "vector_coverage": Check("note_embeddings", ("missing_vectors",), "Warns of text without vectors."),
}


def evaluate_checks(snapshot: Snapshot, assets: Collection[str]) -> dict[str, Any]:
    """By name, the number of findings and the first offenders of each check on these assets."""
    results = {}
    for name, check in CHECKS.items():
        if check.asset in assets:
            rows = findings.find(snapshot, check.kinds, _FIRST_OFFENDERS)[:_FIRST_OFFENDERS]
            offenders = [Offender(row.path, row.line, row.entity_id, row.field_name, row.message) for row in rows]
            results[name] = (findings.count(snapshot, check.kinds), offenders)
    return results
