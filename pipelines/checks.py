"""The audit as asset checks. They warn, and never block a publish."""

from collections.abc import Iterator, Sequence
from contextlib import closing
from typing import NamedTuple

import dagster as dg

from index_store import findings
from index_store.snapshot import Reader
from pipelines.indexer import Indexer

FIRST_OFFENDERS = 20
_COLUMNS = ("path", "line", "entity", "field", "message")


class Check(NamedTuple):
    name: str
    asset: str
    kinds: tuple[str, ...]
    description: str


_FACT_CHECKS = (
    Check(
        "conformance",
        "field_confidence",
        ("missing_required", "invalid_value", "undeclared_key", "undeclared_type"),
        "Warns of missing required fields, values that do not coerce, and undeclared types and keys.",
    ),
    Check(
        "conflicts", "field_confidence", ("conflict", "contradiction", "duplicate_id"), "Warns when sources disagree."
    ),
    Check("references", "field_confidence", ("unresolved_reference",), "Warns of references to nothing."),
    Check("broken_links", "links", ("broken_link",), "Warns of links that lead to no file."),
    Check("unreadable_notes", "notes", findings.UNREADABLE_KINDS, "Warns of notes not read in full."),
)
_VECTOR_CHECK = Check("vector_coverage", "note_embeddings", ("missing_vectors",), "Warns of text without vectors.")


def _checks(name: str, checks: Sequence[Check]) -> dg.AssetChecksDefinition:
    specs = [dg.AssetCheckSpec(check.name, asset=check.asset, description=check.description) for check in checks]

    @dg.multi_asset_check(name=name, specs=specs, can_subset=True)
    def evaluate(
        context: dg.AssetCheckExecutionContext, indexer: dg.ResourceParam[Indexer]
    ) -> Iterator[dg.AssetCheckResult]:
        selected = {key.name for key in context.selected_asset_check_keys}
        with closing(Reader(indexer.place)) as reader, reader.snapshot() as snapshot:
            results = [
                _result(
                    check, findings.count(snapshot, check.kinds), findings.find(snapshot, check.kinds, FIRST_OFFENDERS)
                )
                for check in checks
                if check.name in selected
            ]
        yield from results

    return evaluate


def _result(check: Check, count: int, rows: list[findings.FindingRow]) -> dg.AssetCheckResult:
    records = [
        dg.TableRecord(dict(zip(_COLUMNS, (row.path, row.line, row.entity_id, row.field, row.message), strict=True)))
        for row in rows[:FIRST_OFFENDERS]
    ]
    schema = dg.TableSchema([dg.TableColumn(name, "int" if name == "line" else "string") for name in _COLUMNS])
    offenders = {"first offenders": dg.MetadataValue.table(records, schema)} if records else {}
    return dg.AssetCheckResult(
        check_name=check.name,
        asset_key=check.asset,
        passed=count == 0,
        severity=dg.AssetCheckSeverity.WARN,
        description=f"Findings: {count:,}. `ontovault audit` lists them all." if count else None,
        metadata={"findings": count, **offenders},
    )


fact_checks = _checks("audit", _FACT_CHECKS)
vector_checks = _checks("audit_vectors", [_VECTOR_CHECK])
