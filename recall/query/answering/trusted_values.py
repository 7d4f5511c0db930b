"""SQL for the trusted values at an address, to order, group and total by."""

from typing import NamedTuple

from ontology_packs.confidence import State
from recall.query.compiler import Compiler, SqlRow
from recall.query.predicate import FieldAddress, PropertyAddress


class Values(NamedTuple):
    """Each row of `tables` that meets `conditions` gives a value of the outer row."""

    value: str
    tables: list[str]
    conditions: list[str]
    are_times: bool

    def extreme(self, function: str) -> str:
        """SQL for the `min` or the `max` of the values, in a form that sorts. NULL if there is none."""
        value = f"julianday({self.value})" if self.are_times else self.value
        conditions = " AND ".join(self.conditions)
        if not self.tables:
            return f"iif({conditions}, {value}, NULL)"
        return f"(SELECT {function}({value}) FROM {' CROSS JOIN '.join(self.tables)} WHERE {conditions})"


def values_at(address: FieldAddress | PropertyAddress, row: SqlRow, compiler: Compiler, minimum: State) -> Values:
    """SQL for a row's values at an address. Each reference on the way joins the table that it leads to."""
    tables: list[str] = []
    conditions: list[str] = []

    def join(rows: str) -> None:
        table, _, condition = rows.partition(" WHERE ")
        tables.append(table)
        conditions.append(condition)

    if isinstance(address, PropertyAddress):
        alias = compiler.alias()
        join(compiler.property_rows(address, row, alias))
        return Values(compiler.property_value(address, alias), tables, conditions, address.cast == "datetime")
    value = None  # of the step before, which is the id of this step's entity
    if row.owner is None:
        member = compiler.alias()
        of_type = f"{member}.entity_type = {compiler.bind(address.steps[0][0].name)}"
        join(f"_members {member} WHERE {member}.path = {row.path} AND {of_type}")
        value = f"{member}.entity_id"
    for owner, field in address.steps:
        if value:
            row = SqlRow(compiler.alias(), owner)
            tables.append(row.table)
            conditions.append(f"{row.id} = {value} AND {row.identity} >= {minimum.value}")
        conditions.append(f"{row.state(field)} >= {minimum.value}")
        value = row.value(field)
        if field.spec.is_list:
            element = compiler.alias()
            join(compiler.field_values(row, field, element))
            value = f"{element}.value"
    assert value
    are_times = (address.cast or address.field.cast) == "datetime"
    return Values(compiler.cast(value, address.field, address.cast), tables, conditions, are_times)
