"""From an operator and its operand to a test, for both grammars."""

import json
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Literal

from index_store.reads.links import LinkResolver
from index_store.reads.references import entities_named, entity_of_note
from ontology_packs.coercion.dates import has_time, is_relative, local_instant, read_datetime, read_relative
from ontology_packs.errors import BadUserInput, InvalidValue, shorten
from ontology_packs.fields import PLAIN_FIELDS, Cast, Field, as_typed
from ontology_packs.names import link_target, unlinked
from recall.query.context import Context
from recall.query.currencies import one_currency, split_amount
from recall.query.predicate import AnyOf, InCurrency, Interval, Node, Not, OneOf, Within

MAX_OPERANDS = 10_000
MAX_TIME_OPERANDS = 200
ORDERED = ("gt", "gte", "lt", "lte", "between")
_CASTS: dict[type, Cast] = {bool: "boolean", int: "number", float: "number", str: "text"}
_EXPECTED = {"number": "a number", "boolean": "true or false", "text": "text", "datetime": "a date"}


@dataclass(frozen=True)
class Operands:
    """How operands are read for one field or property."""

    context: Context
    cast: Cast
    field: Field | None = None
    strict: bool = False  # an operand must have the JSON type of the cast
    resolved: bool = False  # the values are an entity's, in which references have become ids

    def test(self, operator: str, operand: Any, place: str) -> Node:
        if operator in ("ne", "nin"):
            return Not(self.test("eq" if operator == "ne" else "in", operand, place))
        if self.field and self.field.keeps_currency:
            return self._on_money(operator, operand, place)
        if operator in ORDERED:
            ends = operand if isinstance(operand, list) else [operand]
            return self._within([self._interval(operator, operand, place)], ends)
        most = MAX_TIME_OPERANDS if self.cast == "datetime" else MAX_OPERANDS
        if operator == "in" and not (isinstance(operand, list) and len(operand) <= most):
            raise BadUserInput(f"{place}: expected a list of at most {most:,} values, not {shown(operand)}.")
        operands = operand if operator == "in" else [operand]
        if self.cast == "datetime":
            by_clock = [[item for item in operands if _clock([item]) == clock] for clock in (None, "day", "instant")]
            tests = [
                self._within([Interval(*self._extent(item, place)) for item in items], items)
                for items in filter(None, by_clock)
            ]
            return tests[0] if len(tests) == 1 else AnyOf(tuple(tests)) if tests else OneOf(())
        values = [self.read(item, place) for item in operands]
        if self.field and self.field.spec.to:
            return self._references(self.field, values)
        return OneOf(tuple(values))

    def read(self, operand: Any, place: str) -> Any:
        if operand is None:
            raise BadUserInput(f"{place}: null is no value. Ask for a missing one with isNull or exists.")
        kind = _CASTS.get(type(operand))
        if kind is None or (self.strict and kind != self.cast.replace("datetime", "text")):
            raise BadUserInput(f"{place}: expected {_EXPECTED[self.cast]}, not {shown(operand)}.")
        field = PLAIN_FIELDS[self.cast] if self.field is None or kind == self.cast == "number" else self.field
        text = as_typed(operand)
        if field.id_format and not field.spec.to:
            return field.id_format.whole(text.strip()) or text
        return _reading(field.read, text, place)

    def _on_money(self, operator: str, operand: Any, place: str) -> Node:
        """For a field that keeps its currency."""
        is_several = operator in ("in", "between")
        if is_several != isinstance(operand, list) or (is_several and not 0 < len(operand) <= MAX_TIME_OPERANDS):
            expected = f"a list of at most {MAX_TIME_OPERANDS} amounts" if is_several else "one amount"
            raise BadUserInput(f"{place}: expected {expected}, not {shown(operand)}.")
        given = operand if is_several else [operand]
        if not all(isinstance(item, str) for item in given):
            raise BadUserInput(f'{place}: this field keeps its currency, so name one, as in "1000 EUR".')
        monies = [self.read(item, place) for item in given]
        if operator not in ORDERED:
            return AnyOf(tuple(InCurrency(code, OneOf((amount,))) for code, amount in map(split_amount, monies)))
        amounts = [split_amount(money)[1] for money in monies]
        interval = Operands(self.context, "number")._interval(operator, amounts if is_several else amounts[0], place)
        return InCurrency(one_currency(monies, place), Within((interval,)))

    def _within(self, intervals: list[Interval], operands: list[Any]) -> Within:
        of_times = self.cast == "datetime"
        return Within(tuple(intervals), of_times, _clock(operands) if of_times else None)

    def _extent(self, operand: Any, place: str) -> tuple[Any, Any]:
        """The first and last value that an operand stands for: a date means the whole day."""
        if self.cast != "datetime":
            return (value := self.read(operand, place)), value
        if not isinstance(operand, str):
            raise BadUserInput(f'{place}: expected a date such as "2025-03-04" or "today", not {shown(operand)}.')
        if is_relative(operand):
            self.context.moments.append(_reading(lambda text: read_relative(text, self.context.now), operand, place))
            return self.context.moments[-1]
        order = self.field.date_order if self.field else None
        first = _reading(lambda text: read_datetime(text, order), operand, place)
        return first, first if has_time(operand) else f"{first[:10]}T23:59:59.999Z"

    def _interval(self, operator: str, operand: Any, place: str) -> Interval:
        if operator != "between":
            first, last = self._extent(operand, place)
            return {
                "gt": Interval(low=last, includes_low=False),
                "gte": Interval(low=first),
                "lt": Interval(high=first, includes_high=False),
                "lte": Interval(high=last),
            }[operator]
        if not isinstance(operand, list) or len(operand) != 2:
            raise BadUserInput(f"{place}: expected [low, high], not {shown(operand)}.")
        low, high = self._extent(operand[0], place)[0], self._extent(operand[1], place)[1]
        if clock := _clock(operand):  # a fixed end is read on the same clock as the values
            low, high = (
                end if is_relative(text) else local_instant(end, text, times_too=clock == "day")
                for end, text in zip((low, high), operand, strict=True)
            )
        if low[:-1] > high[:-1] if self.cast == "datetime" else low > high:
            raise BadUserInput(f"{place}: {shown(operand)} has its low end over its high end. Swap them.")
        return Interval(low, high)

    def _references(self, field: Field, texts: list[str]) -> OneOf:
        """An operand may name its entity as a note would: by id, link or name."""
        names = [unlinked(text) for text in texts]
        if not self.resolved:
            return OneOf(tuple(names))
        ids = [found for text in texts for found in self._ids_of(field, text)]
        return OneOf((*ids, *names), of_references=True, names_id=bool(ids))

    def _ids_of(self, field: Field, text: str) -> list[str]:
        connection, link, name = self.context.snapshot.connection, link_target(text), unlinked(text)
        linked = [
            entity_of_note(connection, path) for path in (LinkResolver(connection).meanings(link) if link else ())
        ]
        ids = list(dict.fromkeys(entity[1] for entity in linked if entity and entity[0] == field.spec.to))
        if not ids:
            well_formed = field.id_format and field.id_format.whole(name)
            ids = [well_formed] if well_formed else entities_named(connection, field.spec.to or "", name)
        if len(ids) > 1:
            self.context.notes.append(
                f"{shorten(text)!r} names {len(ids):,} entities, and stands for any of them: "
                f"{shorten(', '.join(ids), 400)}. For one alone, pass its id."
            )
        return ids


def _clock(operands: list[Any]) -> Literal["day", "instant"] | None:
    relative = [operand.strip().lower() for operand in operands if is_relative(operand)]
    return None if not relative else "instant" if any(text.startswith("now") for text in relative) else "day"


def _reading(read: Callable[[str], Any], text: str, place: str) -> Any:
    try:
        return read(text)
    except InvalidValue as cause:
        raise BadUserInput(f"{place}: {shorten(text)!r} cannot be used: {cause}.") from None


def expected(kind: type, operand: Any, place: str) -> Any:
    if not isinstance(operand, kind):
        raise BadUserInput(f"{place}: expected {_EXPECTED[_CASTS[kind]]}, not {shown(operand)}.")
    return operand


def shown(operand: Any) -> str:
    return shorten(json.dumps(operand, ensure_ascii=False))
