"""Keeping the values of another day from a reader, who may not write the index."""

import sqlite3

from index_store.disk.sql import quoted
from index_store.schema.entity_tables import columns_of, state_column
from ontology_packs.catalog import Catalog, EntityType
from ontology_packs.confidence import State


def hide_outdated(connection: sqlite3.Connection, catalog: Catalog, condition: str) -> None:
    """Until the transaction ends, the values whose rows of `_dated` meet the condition are undecided.

    SQLite looks for a name among the temporary views first, so no query can forget to ask.
    """
    connection.execute(f"CREATE TEMP VIEW _outdated AS SELECT * FROM _dated WHERE {condition}")
    own = "(o.entity_type, o.entity_id, o.field_name) = (t.entity_type, t.entity_id, t.field_name)"
    holds = f"NOT EXISTS (SELECT 1 FROM _outdated o WHERE {own})"
    connection.execute(f"CREATE TEMP VIEW field_values AS SELECT * FROM main.field_values t WHERE {holds}")
    dated_fields = set(connection.execute("SELECT DISTINCT entity_type, field_name FROM _outdated"))
    for owner in catalog:
        if names := [name for name in owner.fields if (owner.name, name) in dated_fields]:
            connection.execute(_view_of(owner, names))


def _view_of(owner: EntityType, dated_names: list[str]) -> str:
    """SQL that hides a type's table behind a view, in which these fields are undecided where they are outdated."""
    columns = {name: f"t.{quoted(name)}" for name in ("_rowid_", *columns_of(owner))}
    for name in dated_names:
        field = owner.fields[name]
        # A pack's names are letters, digits and dashes, and a view can have no parameters.
        own = f"(o.entity_type, o.entity_id, o.field_name) = ('{owner.name}', t.id, '{name}')"
        is_outdated = f"EXISTS (SELECT 1 FROM _outdated o WHERE {own})"
        state = state_column(field)
        columns[field.column] = f"iif({is_outdated}, NULL, {columns[field.column]})"
        columns[state] = f"iif({is_outdated}, {State.UNREAD.value}, {columns[state]})"
    listed = ", ".join(f"{sql} AS {quoted(name)}" for name, sql in columns.items())
    return f"CREATE TEMP VIEW {quoted(owner.table)} AS SELECT {listed} FROM main.{quoted(owner.table)} t"
