"""The published tables as Dagster sees them: their columns, and where each comes from."""

from typing import Any

import dagster as dg

from index_store.schema.entity_tables import columns_of
from index_store.schema.tables import TABLES, Table
from ontology_packs.catalog import Catalog, EntityType
from ontology_packs.fields import Field
from ontology_packs.formula_text import FORMULA, is_worked_out
from ontology_packs.formulas.trees import inputs_of
from pipelines.publish.summary import asset_of
from pipelines.stages import versions
from pipelines.stages.methods import ranked_methods
from pipelines.stages.reading.parsed import ATTACHMENTS, NOTES

_Column = tuple[dg.TableColumn, list[dg.TableColumnDep]]  # with the columns that it comes from


def table_specs(catalog: Catalog) -> list[dg.AssetSpec]:
    """An asset for each fixed table that has a description, and for each type's table."""
    fixed = [_of_table(table) for table in TABLES.values() if table.description]
    return fixed + [_of_type(entity_type) for entity_type in catalog]


def _of_table(table: Table) -> dg.AssetSpec:
    def sources(name: str) -> list[dg.TableColumnDep]:
        if table.of_entities:
            return [dg.TableColumnDep(dg.AssetKey(method.stage.name), name) for method in ranked_methods()]
        return [dg.TableColumnDep(dg.AssetKey(NOTES.name), "path" if name == "path" else "text")]

    columns = [(_plain_column(name, kind), sources(name)) for name, kind in table.columns.items() if name != "rowid"]
    return _spec(table.name, table.description, "evidence" if table.of_entities else "text", columns)


def _of_type(entity_type: EntityType) -> dg.AssetSpec:
    from_path = [dg.TableColumnDep(dg.AssetKey(NOTES.name), "path")]
    columns: dict[str, _Column] = {}
    for name, kind in columns_of(entity_type).items():
        if not name.startswith("_"):
            sources = from_path if name in ("id", "vault_note_path") else []
            columns[name] = (_plain_column(name, kind), sources)
    readers = {}
    for field in entity_type.fields.values():
        readers[field.column] = _readers_of(entity_type, field)
        sentences = [f"{field.name}.", field.spec.description, f"Read by: {readers[field.column]}."]
        column = dg.TableColumn(field.column, field.type_label, " ".join(filter(None, sentences)))
        columns[field.column] = (column, _sources_of(entity_type, field))
    description = f"{entity_type.schema}. {entity_type.spec.description or ''}".strip()
    spec = _spec(asset_of(entity_type), description, "entities", list(columns.values()))
    return spec.merge_attributes(metadata={"methods by column": _readers_table(readers)})


def _readers_of(entity_type: EntityType, field: Field) -> str:
    """The names of the methods that can give a field, for people. A formula is named with its inputs."""
    names = [method.name for method in ranked_methods() if method.reads(entity_type, field)]
    if is_worked_out(field.spec):
        names.append(f"{FORMULA} ({', '.join(inputs_of(field.spec))})")
    return ", ".join(names)


def _sources_of(entity_type: EntityType, field: Field) -> list[dg.TableColumnDep]:
    """What a field's column comes from: the stage of each method that reads it, and its formula's inputs."""
    sources = []
    for method in ranked_methods():
        if method.reads(entity_type, field):
            sources.append(dg.TableColumnDep(method.stage.name, f"{entity_type.name}.{field.name}"))
    for name in inputs_of(field.spec):
        sources.append(dg.TableColumnDep(asset_of(entity_type), entity_type.fields[name].column))
    return sources


def _readers_table(readers: dict[str, str]) -> dg.TableMetadataValue:
    """Each column's methods as a table of metadata, since Dagster's open-source UI draws no column lineage."""
    rows = [dg.TableRecord({"column": column, "methods": methods}) for column, methods in readers.items()]
    return dg.MetadataValue.table(rows, dg.TableSchema([dg.TableColumn("column"), dg.TableColumn("methods")]))


def _plain_column(name: str, kind: Any) -> dg.TableColumn:
    """A column that is no field, from the Python type that its row declares, such as `int | None`."""
    if kind is Any:
        return dg.TableColumn(name, "any")
    return dg.TableColumn(name, "integer" if issubclass(int, kind) else "text")


def _spec(name: str, description: str | None, group: str, columns: list[_Column]) -> dg.AssetSpec:
    lineage = {column.name: sources for column, sources in columns if sources}
    return dg.AssetSpec(
        name,
        description=description,
        group_name=group,
        deps=[NOTES.name, ATTACHMENTS.name] if group == "text" else [method.stage.name for method in ranked_methods()],
        kinds={"sqlite"},
        code_version=versions.PUBLISHER.version,
        metadata={
            "dagster/column_schema": dg.TableSchema([column for column, _ in columns]),
            "dagster/column_lineage": dg.TableColumnLineage(lineage),
        },
    )
