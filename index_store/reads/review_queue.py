"""The fields that need a person."""

from typing import Literal, get_args

from index_store.generation.snapshot import Snapshot
from ontology_packs.formula_text import FORMULA

Reason = Literal["conflict", "lapsed", "invalid", "contradiction", "unresolved", "inferred", "missing"]
REASONS: tuple[Reason, ...] = get_args(Reason)  # the most pressing first

_OF_FINDING: dict[str, Reason] = {
    "stale_decision": "lapsed",
    "invalid_value": "invalid",
    "contradiction": "contradiction",
    "unresolved_reference": "unresolved",
    "amended_value": "contradiction",
    "amendment_circle": "unresolved",
    "unclear_amendment": "unresolved",
}
_RANKS = " ".join(f"WHEN '{kind}' THEN {REASONS.index(reason)}" for kind, reason in _OF_FINDING.items())
_LAPSED = REASONS.index("lapsed")
# SQL for one row for each field in the queue, whose `rank` is the position of its reason in `REASONS`.
# A lapsed decision often leaves a conflict, and is the better reason for it.
# What a formula gives is settled through its inputs.
QUEUE = f"""
SELECT entity_type, entity_id, field_name, iif(max(rank = {_LAPSED}), {_LAPSED}, min(rank)) AS rank FROM (
    SELECT entity_type, entity_id, field_name,
           iif(confidence = 'INFERRED', {REASONS.index("inferred")}, {REASONS.index("conflict")}) AS rank
    FROM field_confidence INDEXED BY "_values in doubt" WHERE confidence != 'EXTRACTED'
    AND extraction_method != '{FORMULA}'
    UNION ALL
    SELECT entity_type, entity_id, field_name, CASE kind {_RANKS} END FROM findings WHERE kind IN {tuple(_OF_FINDING)}
    UNION ALL
    SELECT entity_type, entity_id, field_name, {REASONS.index("missing")} FROM _passed_over p WHERE teaching NOTNULL
    AND NOT EXISTS (SELECT 1 FROM field_confidence c
                    WHERE (c.entity_type, c.entity_id, c.field_name) = (p.entity_type, p.entity_id, p.field_name))
) GROUP BY 1, 2, 3"""


def queue_size(snapshot: Snapshot) -> int:
    return int(snapshot.one(f"SELECT count(*) FROM ({QUEUE})"))


def queue_counts(snapshot: Snapshot) -> list[tuple[Reason, str, str, int]]:
    """For each reason, type and field, how many items wait. The most pressing come first."""
    sql = f"SELECT rank, entity_type, field_name, count(*) FROM ({QUEUE}) GROUP BY 1, 2, 3 ORDER BY 1"
    return [(REASONS[rank], type_name, name, count) for rank, type_name, name, count in snapshot.rows(sql)]
