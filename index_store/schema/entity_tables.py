"""The table that a declared type yields.

Beside each field's column stands its `State`, so that a filter reads one row and joins nothing.
"""

from functools import lru_cache

from ontology_packs.catalog import EntityType
from ontology_packs.fields import Field

IDENTITY_STATE = "_identity"


@lru_cache(maxsize=4096)
def state_column(field: Field) -> str:
    return f"_{field.column}_state"


def unresolved_column(field: Field) -> str:
    """The column that is 1 where a reference holds its own text for want of an id."""
    return f"_{field.column}_unresolved"


def value_fields(entity_type: EntityType) -> list[Field]:
    return [field for field in entity_type.fields.values() if field is not entity_type.id_field]


def columns_of(entity_type: EntityType) -> dict[str, type]:
    """The columns of a type's table. A state follows its value, since SQLite reads a row only as far as it needs."""
    columns: dict[str, type] = {"id": str, IDENTITY_STATE: int}
    for field in entity_type.fields.values():
        columns |= {field.column: _column_type(field), state_column(field): int}
        if field.spec.to:
            columns[unresolved_column(field)] = int
    return columns | {"vault_note_path": str, "last_ingested_at": str, "ingest_version": str}


def indexed_columns(entity_type: EntityType) -> list[str]:
    return [f.column for f in value_fields(entity_type) if f.spec.type != "text" and not f.spec.is_list]


def _column_type(field: Field) -> type:
    # INTEGER affinity keeps 12.5 as it is, and unlike REAL it keeps whole numbers exact.
    return int if field.cast in ("number", "boolean") and not field.spec.is_list else str
