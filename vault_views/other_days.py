"""Entities' values for a day other than the one that they were published for."""

from collections.abc import Iterator

from index_store.disk.sql import quoted
from index_store.generation.snapshot import Snapshot
from index_store.reads.worked_out import outdated_causes, workings_of
from index_store.schema.entity_tables import state_column
from ontology_packs.catalog import EntityType
from ontology_packs.confidence import State, Value
from ontology_packs.formulas.trees import formulas_in_order
from ontology_packs.formulas.working_out import KnownInput, work_out

_UNKNOWN = KnownInput(State.UNREAD, [])


def values_on(snapshot: Snapshot, owner: EntityType, entity_id: str, day: str) -> dict[str, KnownInput]:
    """What an entity's fields that depend on the day are on this one, by name.

    Formulas are worked out again. Any other value that changes by then is unknown.
    """
    sql = "SELECT field_name, changes_on FROM _dated WHERE entity_type = ? AND entity_id = ?"
    dated = dict(snapshot.rows(sql, [owner.name, entity_id]))
    if not dated:
        return {}
    found = {name: _UNKNOWN for name, changes_on in dated.items() if changes_on <= day}
    found |= {name: _UNKNOWN for _, name in outdated_causes(snapshot, owner.name, [entity_id])}
    fields = dict(_published(snapshot, owner, entity_id)) | found
    workings = workings_of(snapshot, owner.name, [entity_id])
    for name, formulas in formulas_in_order(owner).items():
        if name in dated and (entity_id, name) in workings:
            outcome = work_out(owner, owner.fields[name], formulas, fields, day)
            found[name] = KnownInput(outcome.state, outcome.values)
            fields[name] = found[name]  # for the formulas that follow
    return found


def _published(snapshot: Snapshot, owner: EntityType, entity_id: str) -> Iterator[tuple[str, KnownInput]]:
    """Each field's name and its published values, as a formula takes them."""
    several: dict[str, list[Value]] = {}
    sql = "SELECT field_name, value FROM field_values WHERE entity_type = ? AND entity_id = ? ORDER BY position"
    for name, value in snapshot.rows(sql, [owner.name, entity_id]):
        several.setdefault(name, []).append(value)
    sql = """SELECT field_name, value, words FROM field_evidence WHERE entity_type = ? AND entity_id = ?
             ORDER BY position DESC"""  # so that the strongest evidence for a value is kept
    words = {(name, value): said for name, value, said in snapshot.rows(sql, [owner.name, entity_id])}
    fields = owner.fields.values()
    columns = ", ".join(f"{quoted(field.column)}, {quoted(state_column(field))}" for field in fields)
    [cells] = snapshot.rows(f"SELECT {columns} FROM {quoted(owner.table)} WHERE id = ?", [entity_id])
    for field, cell, state in zip(fields, cells[::2], cells[1::2], strict=True):
        values = several.get(field.name) or ([] if cell is None else [cell])
        yield field.name, KnownInput(State(state), values, [words.get((field.name, value), "") for value in values])
