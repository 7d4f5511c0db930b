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
        """The least or the greatest, in a form that sorts. NULL if there is none."""
        value, conditions = f"julianday({self.value})" if self.are_times else self.value, " AND ".join(self.conditions)
        if not self.tables:
            return f"iif({conditions}, {value}, NULL)"
        return f"(SELECT {function}({value}) FROM {' CROSS JOIN '.join(self.tables)} WHERE {conditions})"


def values_at(address: FieldAddress | PropertyAddress, row: SqlRow, compiler: Compiler, minimum: State) -> Values:
    tables: list[str] = []
    conditions: list[str] = []

    def join(rows: str) -> None:
        table, _, condition = rows.partition(" WHERE ")
        tables.append(table)
        conditions.append(condition)

    if isinstance(address, PropertyAddress):
        join(compiler.property_rows(address, row, alias := compiler.alias()))
        return Values(compiler.property_value(address, alias), tables, conditions, address.cast == "datetime")
    value = None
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
            join(compiler.field_values(row, field, element := compiler.alias()))
            value = f"{element}.value"
    assert value
    are_times = (address.cast or address.field.cast) == "datetime"
    return Values(compiler.cast(value, address.field, address.cast), tables, conditions, are_times)
