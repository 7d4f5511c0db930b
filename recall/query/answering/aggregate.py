"""Totals over every match, each with the number of entities that it had to leave out."""

import math
import statistics
from collections import Counter, defaultdict
from collections.abc import Callable
from itertools import product
from typing import Any

from msgspec.structs import replace

from index_store.generation.alike_names import usual_spelling
from ontology_packs.confidence import State
from ontology_packs.errors import BadUserInput
from ontology_packs.names import fold
from recall.query.answering.hits import from_cell
from recall.query.answering.periods import date_address, period_in, period_of
from recall.query.answering.trusted_values import values_at
from recall.query.currencies import split_amount
from recall.query.names import group_notes, holds_names
from recall.query.plan import Plan
from recall.query.predicate import FieldAddress, PropertyAddress
from recall.request import MAX_LIMIT, Aggregate, Metric
from recall.result import Figure, Group

_ValuesById = dict[str, list[Any]]  # the trusted values of each match that has any
_GroupKey = tuple[Any, ...]


def _exact_sum(values: list[Any]) -> Any:
    return sum(values) if all(isinstance(value, int) for value in values) else math.fsum(values)


_ARITHMETIC: dict[str, Callable[[list[Any]], Any]] = {
    "sum": _exact_sum,
    "average": statistics.fmean,
    "median": statistics.median,
}


def aggregate(plan: Plan, asked: Aggregate) -> list[Group]:
    """The groups, largest first, or periods in their order. An entity with a list counts in the group of each element.

    A figure of money that keeps its currency also groups by that currency, as `FIELD.currency`.
    """
    grouping = {name: _grouping_values(plan, name) for name in asked.group_by}
    measured = [
        (metric, _metric_values(plan, metric, f"aggregate.metrics.{at}")) for at, metric in enumerate(asked.metrics)
    ]
    for metric, by_id in measured:
        if by_id is not None and _is_per_currency(plan, metric):
            grouping[_currency_key(metric)] = _currencies_of(by_id)
    members = _members_by_key(plan, list(grouping.values()))
    has_periods = any(period_in(plan, name) for name in asked.group_by)

    def position(key: _GroupKey) -> tuple[Any, ...]:
        lacks_value = None in key
        largest_first = 0 if has_periods else -len(members[key])
        return lacks_value, largest_first, [_sort_key(value) for value in key]

    groups = []
    for key in sorted(members, key=position):
        ids = members[key]
        named_key = dict(zip(grouping, key, strict=True))
        figures = []
        for metric, by_id in measured:
            currency = None if metric.op == "count" else named_key.get(_currency_key(metric))
            figures.append(_figure(metric, by_id, ids, currency))
        groups.append(Group(key=named_key, count=len(ids), figures=figures))
    return groups


def _members_by_key(plan: Plan, grouping: list[_ValuesById]) -> dict[_GroupKey, list[str]]:
    """The ids of the matches in each group. With nothing to group by there is one group, even if it is empty."""
    members: dict[_GroupKey, list[str]] = {} if grouping else {(): []}
    for (entity_id,) in plan.rows(f"SELECT {plan.row.id} FROM {plan.row.table} WHERE {plan.scope} AND {plan.truth}"):
        distinct_values = [dict.fromkeys(by_id.get(entity_id, [None])) for by_id in grouping]
        for key in product(*distinct_values):
            members.setdefault(key, []).append(entity_id)
            if len(members) > MAX_LIMIT:
                raise BadUserInput(f"aggregate.groupBy: this makes more than {MAX_LIMIT:,} groups. Add a filter.")
    return members


def _currencies_of(by_id: _ValuesById) -> _ValuesById:
    return {entity_id: [split_amount(money)[0] for money in monies] for entity_id, monies in by_id.items()}


def _is_per_currency(plan: Plan, metric: Metric) -> bool:
    address = plan.address(metric.field or "", "aggregate.metrics")
    return metric.op != "count" and isinstance(address, FieldAddress) and address.field.keeps_currency


def _currency_key(metric: Metric) -> str:
    return f"{metric.field}.currency"


def _grouping_values(plan: Plan, key: str) -> _ValuesById:
    """What each match is grouped by for one key of `groupBy`: its values, or the periods of its dates."""
    if period := period_in(plan, key):
        by_id = _values(plan, date_address(plan, key))
        return {entity_id: [period_of(day, period) for day in days] for entity_id, days in by_id.items()}
    address = plan.address(key, "aggregate.groupBy")
    by_id = _values(plan, address)
    return _in_usual_spelling(plan, by_id) if holds_names(plan.snapshot.catalog, address) else by_id


def _in_usual_spelling(plan: Plan, names_by_id: _ValuesById) -> _ValuesById:
    """The names, with all the spellings of one name replaced by its usual one."""
    key_of = plan.snapshot.same_names.key_of
    spellings: defaultdict[str, Counter[str]] = defaultdict(Counter)
    for names in names_by_id.values():
        for name in map(str, names):
            spellings[key_of(name)][name] += 1
    usual = {key: usual_spelling(counts) for key, counts in spellings.items()}
    plan.notes += group_notes(plan.snapshot, usual.values())
    return {entity_id: [usual[key_of(str(name))] for name in names] for entity_id, names in names_by_id.items()}


def _values(plan: Plan, address: FieldAddress | PropertyAddress) -> _ValuesById:
    """The matches' trusted values at an address. A disputed value is no single figure, whatever the minimum."""
    values = values_at(address, plan.row, plan.compiler, max(plan.compiler.minimum, State.INFERRED))
    tables = " CROSS JOIN ".join([plan.row.table, *values.tables])
    conditions = " AND ".join([plan.scope, plan.truth, *values.conditions])
    by_id = defaultdict(list)
    for entity_id, value in plan.rows(f"SELECT {plan.row.id}, {values.value} FROM {tables} WHERE {conditions}"):
        if value is not None:
            by_id[entity_id].append(from_cell(address.field, value) if isinstance(address, FieldAddress) else value)
    return dict(by_id)


def _metric_values(plan: Plan, metric: Metric, place: str) -> _ValuesById | None:
    """The values that a figure is taken of. None for a count of the entities themselves."""
    if metric.field is None:
        if metric.op != "count":
            raise BadUserInput(f"{place}: {metric.op} needs a `field`.")
        return None
    address = plan.address(metric.field, f"{place}.field")
    if isinstance(address, PropertyAddress):
        return _property_values(plan, metric, address)
    if metric.op in _ARITHMETIC and address.field.cast != "number" and not address.field.keeps_currency:
        raise BadUserInput(f"{place}: {metric.field} is {address.field.type_label}, and {metric.op} is for numbers.")
    return _values(plan, address)


def _property_values(plan: Plan, metric: Metric, address: PropertyAddress) -> _ValuesById:
    """The values for a figure of a property. Except in a count, a note with several is left out."""
    if metric.op == "count":
        return _values(plan, address)
    if metric.op in _ARITHMETIC:
        by_id = _values(plan, replace(address, cast="number"))
    else:
        by_id = _values(plan, address)
        for cast in ("number", "datetime"):  # a stray word among these is not their greatest
            if of_that_type := _values(plan, replace(address, cast=cast)):
                by_id = {entity_id: by_id[entity_id] for entity_id in of_that_type}
                break
    return {entity_id: values for entity_id, values in by_id.items() if len(values) == 1}


def _figure(metric: Metric, by_id: _ValuesById | None, ids: list[str], currency: str | None) -> Figure:
    """One figure of the group that has these ids. With a `currency`, of the amounts that are in it."""
    if by_id is None:
        return Figure(op=metric.op, value=len(ids), left_out=0)
    counted = [by_id[entity_id] for entity_id in ids if entity_id in by_id]
    values = [value for found in counted for value in found]
    if currency:
        values = [amount for code, amount in map(split_amount, values) if code == currency]
    value = None
    if metric.op == "count":
        value = len(counted)
    elif values and metric.op in _ARITHMETIC:
        value = _ARITHMETIC[metric.op](values)
    elif values:
        extreme = min if metric.op == "minimum" else max
        value = extreme(values, key=_sort_key)
    return Figure(op=metric.op, field=metric.field, value=value, currency=currency, left_out=len(ids) - len(counted))


def _sort_key(value: Any) -> tuple[int, Any]:
    """Numbers come first, then texts in any letter case, and None last."""
    if value is None:
        return 2, 0
    if isinstance(value, str):
        return 1, fold(value)
    return 0, value
