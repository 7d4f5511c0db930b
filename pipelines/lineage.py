"""The published tables as Dagster sees them: their columns, and where each comes from."""

import dagster as dg

from extractors.llm.question import askable
from index_store.snapshot import Snapshot
from index_store.sql import quoted
from index_store.statistics import coverage, row_count
from ontology_packs.catalog import Catalog, EntityType
from ontology_packs.confidence import State
from ontology_packs.fields import Field

VAULT = dg.AssetKey("vault")
PARSED_NOTES = dg.AssetKey("vault_notes")
EXTRACTOR_ASSETS = {method: dg.AssetKey(f"{method}_values") for method in ("machine_readable", "pattern", "llm")}

NOTE_TABLES = {
    "notes": "One row for each note that could be read. Its text, properties, tags and chunks are published with it.",
    "links": "Each link between files, with its line and the file that it resolves to.",
    "keyword_index": "The FTS5 index over titles, aliases, headings, property values and bodies.",
}
EVIDENCE_TABLES = {
    "field_confidence": "The confidence and the deciding method of each value.",
    "field_evidence": "Every candidate value, with its note, line, quote and rule.",
}


def table_specs(catalog: Catalog, code_version: str) -> list[dg.AssetSpec]:
    def spec(table: str, description: str, group: str, deps: list[dg.AssetKey]) -> dg.AssetSpec:
        return dg.AssetSpec(
            table,
            description=description,
            group_name=group,
            deps=deps,
            kinds={"sqlite"},
            code_version=code_version,
            skippable=True,
        )

    extractors = list(EXTRACTOR_ASSETS.values())
    return [
        *(spec(table, text, "text", [PARSED_NOTES]) for table, text in NOTE_TABLES.items()),
        *(spec(t.table, f"{t.schema}. {t.spec.description or ''}".strip(), "entities", extractors) for t in catalog),
        *(spec(table, text, "evidence", extractors) for table, text in EVIDENCE_TABLES.items()),
    ]


def table_metadata(snapshot: Snapshot, table: str) -> dict[str, object]:
    entity_type = next((found for found in snapshot.catalog if found.table == table), None)
    fields = {field.column: field for field in entity_type.fields.values()} if entity_type else {}
    columns = [
        (name, kind)
        for _, name, kind, *_ in snapshot.rows(f"PRAGMA table_info({quoted(table)})")
        if not name.startswith("_")
    ]
    lineage = {name: _sources(table, name, entity_type, fields.get(name)) for name, _ in columns}
    metadata = {
        "dagster/row_count": row_count(snapshot, "notes" if table == "keyword_index" else table),
        "dagster/table_name": table,
        "dagster/column_schema": dg.TableSchema([_column(name, kind, fields.get(name)) for name, kind in columns]),
        "dagster/column_lineage": dg.TableColumnLineage({name: deps for name, deps in lineage.items() if deps}),
        "generation": snapshot.publication.generation,
    }
    return metadata | (_coverage_metadata(snapshot, entity_type) if entity_type else {})


def _column(name: str, sql_type: str, field: Field | None) -> dg.TableColumn:
    if field is None:
        return dg.TableColumn(name, sql_type.lower() or "any")
    return dg.TableColumn(name, field.type_label, f"{field.name}. {field.spec.description or ''}".strip())


def _sources(table: str, column: str, entity_type: EntityType | None, field: Field | None) -> list[dg.TableColumnDep]:
    if table in EVIDENCE_TABLES:
        return [dg.TableColumnDep(asset, column) for asset in EXTRACTOR_ASSETS.values()]
    if entity_type is None:
        return [dg.TableColumnDep(PARSED_NOTES, "path" if column == "path" else "text")]
    if field is None:
        return [dg.TableColumnDep(PARSED_NOTES, "path")] if column in ("id", "vault_note_path") else []
    reads = {"machine_readable": True, "pattern": field.spec.prose, "llm": field in askable(entity_type)}
    name = f"{entity_type.name}.{field.name}"
    return [dg.TableColumnDep(asset, name) for method, asset in EXTRACTOR_ASSETS.items() if reads[method]]


def _coverage_metadata(snapshot: Snapshot, entity_type: EntityType) -> dict[str, object]:
    by_field = coverage(snapshot, entity_type)
    metadata: dict[str, object] = {
        f"values {state.name}": sum(counts[state] for counts in by_field.values())
        for state in reversed(State)
        if state != State.MISSING
    }
    for name, counts in by_field.items():
        trusted, total = counts[State.EXTRACTED] + counts[State.INFERRED], sum(counts.values())
        metadata[f"coverage % {name}"] = round(100 * trusted / total, 1) if total else 0.0
    return metadata
