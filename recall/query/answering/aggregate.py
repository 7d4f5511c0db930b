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

_ARITHMETIC: dict[str, Callable[[list[Any]], Any]] = {
    "sum": lambda values: sum(values) if all(isinstance(value, int) for value in values) else math.fsum(values),
    "average": statistics.fmean,
    "median": statistics.median,
}


def aggregate(plan: Plan, asked: Aggregate) -> list[Group]:
    """The groups, largest first, or periods in their order. An entity with a list counts in the group of each element.

    A figure of money that keeps its currency also groups by that currency, as `FIELD.currency`.
    """
    keys = {name: _group_keys(plan, name) for name in asked.group_by}
    measures = [_measure(plan, metric, f"aggregate.metrics.{at}") for at, metric in enumerate(asked.metrics)]
    for metric, by_id in zip(asked.metrics, measures, strict=True):
        if by_id is not None and _is_per_currency(plan, metric):
            currencies = {name: [split_amount(money)[0] for money in monies] for name, monies in by_id.items()}
            keys[_currency_key(metric)] = currencies
    members: defaultdict[tuple[Any, ...], list[str]] = defaultdict(list, {} if keys else {(): []})
    for (entity_id,) in plan.rows(f"SELECT {plan.row.id} FROM {plan.row.table} WHERE {plan.scope} AND {plan.truth}"):
        for key in product(*(dict.fromkeys(values.get(entity_id, [None])) for values in keys.values())):
            members[key].append(entity_id)
            if len(members) > MAX_LIMIT:
                raise BadUserInput(f"aggregate.groupBy: this makes more than {MAX_LIMIT:,} groups. Add a filter.")
    by_size = not any(period_in(plan, name) for name in asked.group_by)

    def position(key: tuple[Any, ...]) -> tuple[Any, ...]:
        return None in key, -len(members[key]) if by_size else 0, [*map(_rank, key)]

    groups = []
    for key in sorted(members, key=position):
        ids = members[key]
        named = dict(zip(keys, key, strict=True))
        figures = [
            _figure(metric, values, ids, named.get(_currency_key(metric)) if metric.op != "count" else None)
            for metric, values in zip(asked.metrics, measures, strict=True)
        ]
        groups.append(Group(key=named, count=len(ids), figures=figures))
    return groups


def _is_per_currency(plan: Plan, metric: Metric) -> bool:
    address = plan.address(metric.field or "", "aggregate.metrics")
    return metric.op != "count" and isinstance(address, FieldAddress) and address.field.keeps_currency


def _currency_key(metric: Metric) -> str:
    return f"{metric.field}.currency"


def _group_keys(plan: Plan, key: str) -> dict[str, list[Any]]:
    """The values, with dates as their periods, and all the spellings of a name as its usual one."""
    if period := period_in(plan, key):
        dates = _values(plan, date_address(plan, key))
        return {entity_id: [period_of(value, period) for value in own] for entity_id, own in dates.items()}
    address = plan.address(key, "aggregate.groupBy")
    by_id = _values(plan, address)
    if not holds_names(plan.snapshot.catalog, address):
        return by_id
    key_of = plan.snapshot.same_names.key_of
    spellings: defaultdict[str, Counter[str]] = defaultdict(Counter)
    for names in by_id.values():
        for name in map(str, names):
            spellings[key_of(name)][name] += 1
    usual = {key: usual_spelling(counts) for key, counts in spellings.items()}
    plan.notes += group_notes(plan.snapshot, usual.values())
    return {entity_id: [usual[key_of(str(name))] for name in names] for entity_id, names in by_id.items()}


def _values(plan: Plan, address: FieldAddress | PropertyAddress) -> dict[str, list[Any]]:
    # A disputed value is no single figure, whatever the minimum.
    values = values_at(address, plan.row, plan.compiler, max(plan.compiler.minimum, State.INFERRED))
    tables = " CROSS JOIN ".join([plan.row.table, *values.tables])
    conditions = " AND ".join([plan.scope, plan.truth, *values.conditions])
    by_id = defaultdict(list)
    for entity_id, value in plan.rows(f"SELECT {plan.row.id}, {values.value} FROM {tables} WHERE {conditions}"):
        if value is not None:
            by_id[entity_id].append(from_cell(address.field, value) if isinstance(address, FieldAddress) else value)
    return dict(by_id)


def _measure(plan: Plan, metric: Metric, place: str) -> dict[str, list[Any]] | None:
    if metric.field is None:
        if metric.op != "count":
            raise BadUserInput(f"{place}: {metric.op} needs a `field`.")
        return None
    address = plan.address(metric.field, f"{place}.field")
    if isinstance(address, PropertyAddress):
        values = _values(plan, replace(address, cast="number") if metric.op in _ARITHMETIC else address)
        if metric.op == "count":
            return values
        for cast in () if metric.op in _ARITHMETIC else ("number", "datetime"):
            if parsed := _values(plan, replace(address, cast=cast)):  # a stray word is not the greatest of these
                values = {entity_id: values[entity_id] for entity_id in parsed}
                break
        return {entity_id: found for entity_id, found in values.items() if len(found) == 1}
    if metric.op in _ARITHMETIC and address.field.cast != "number" and not address.field.keeps_currency:
        raise BadUserInput(f"{place}: {metric.field} is {address.field.type_label}, and {metric.op} is for numbers.")
    return _values(plan, address)


def _figure(metric: Metric, by_id: dict[str, list[Any]] | None, ids: list[str], currency: str | None) -> Figure:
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
        value = (min if metric.op == "minimum" else max)(values, key=_rank)
    return Figure(op=metric.op, field=metric.field, value=value, currency=currency, left_out=len(ids) - len(counted))


def _rank(value: Any) -> tuple[int, Any]:
    return (2, 0) if value is None else (1, fold(value)) if isinstance(value, str) else (0, value)
