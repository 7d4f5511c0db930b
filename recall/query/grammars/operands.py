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
from recall.query.casts import CAST_OF_JSON_TYPE
from recall.query.context import Context
from recall.query.currencies import one_currency, split_amount
from recall.query.predicate import AnyOf, InCurrency, Interval, Node, Not, OneOf, Within

MAX_OPERANDS = 10_000
MAX_TIME_OPERANDS = 200
ORDERED = ("gt", "gte", "lt", "lte", "between")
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
        """The test for a comparison: `eq`, `ne`, `in`, `nin`, or one of `ORDERED`."""
        if operator in ("ne", "nin"):
            return Not(self.test("eq" if operator == "ne" else "in", operand, place))
        if self.field and self.field.keeps_currency:
            return self._on_money(operator, operand, place)
        if operator in ORDERED:
            return self._within([self._interval(operator, operand, place)], as_list(operand))
        most = MAX_TIME_OPERANDS if self.cast == "datetime" else MAX_OPERANDS
        if operator == "in" and not (isinstance(operand, list) and len(operand) <= most):
            raise BadUserInput(f"{place}: expected a list of at most {most:,} values, not {shown(operand)}.")
        operands = operand if operator == "in" else [operand]
        if self.cast == "datetime":
            return self._one_of_times(operands, place)
        values = [self.read(item, place) for item in operands]
        if self.field and self.field.spec.to:
            return self._references(self.field, values)
        return OneOf(tuple(values))

    def read(self, operand: Any, place: str) -> Any:
        """One operand as a value of the field's type."""
        if operand is None:
            raise BadUserInput(f"{place}: null is no value. Ask for a missing one with isNull or exists.")
        kind = CAST_OF_JSON_TYPE.get(type(operand))
        strict_kind = "text" if self.cast == "datetime" else self.cast
        if kind is None or (self.strict and kind != strict_kind):
            raise BadUserInput(f"{place}: expected {_EXPECTED[self.cast]}, not {shown(operand)}.")
        is_plain_number = kind == "number" and self.cast == "number"  # which no field's units or range apply to
        field = self.field if self.field and not is_plain_number else PLAIN_FIELDS[self.cast]
        text = as_typed(operand)
        if field.id_format and not field.spec.to:
            return field.id_format.whole(text.strip()) or text
        return _reading(field.read, text, place)

    def _one_of_times(self, operands: list[Any], place: str) -> Node:
        """The test that a time is one of these. Fixed times, `today` and `now` each compare in their own way."""
        tests = []
        for clock in (None, "day", "instant"):
            if on_clock := [operand for operand in operands if _clock([operand]) == clock]:
                intervals = [Interval(*self._extent(operand, place)) for operand in on_clock]
                tests.append(self._within(intervals, on_clock))
        if not tests:
            return OneOf(())
        return tests[0] if len(tests) == 1 else AnyOf(tuple(tests))

    def _on_money(self, operator: str, operand: Any, place: str) -> Node:
        """The test for a field that keeps its currency. Each operand has to name one."""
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
            value = self.read(operand, place)
            return value, value
        if not isinstance(operand, str):
            raise BadUserInput(f'{place}: expected a date such as "2025-03-04" or "today", not {shown(operand)}.')
        if is_relative(operand):
            extent: tuple[str, str] = _reading(lambda text: read_relative(text, self.context.now), operand, place)
            self.context.moments.append(extent)
            return extent
        order = self.field.date_order if self.field else None
        first = _reading(lambda text: read_datetime(text, order), operand, place)
        day = first.partition("T")[0]
        last = first if has_time(operand) else f"{day}T23:59:59.999Z"
        return first, last

    def _interval(self, operator: str, operand: Any, place: str) -> Interval:
        """The values that one of the `ORDERED` comparisons accepts."""
        if operator == "between":
            return self._between(operand, place)
        first, last = self._extent(operand, place)
        return {
            "gt": Interval(low=last, includes_low=False),
            "gte": Interval(low=first),
            "lt": Interval(high=first, includes_high=False),
            "lte": Interval(high=last),
        }[operator]

    def _between(self, ends: Any, place: str) -> Interval:
        """The interval of a `between`, from the start of its low end to the close of its high one."""
        if not isinstance(ends, list) or len(ends) != 2:
            raise BadUserInput(f"{place}: expected [low, high], not {shown(ends)}.")
        low, _ = self._extent(ends[0], place)
        _, high = self._extent(ends[1], place)
        if clock := _clock(ends):  # a fixed end is then read on the same clock as the values
            counts_in_days = clock == "day"  # as `today` does, and not by the instant, as `now` does
            if not is_relative(ends[0]):
                low = local_instant(low, ends[0], times_too=counts_in_days)
            if not is_relative(ends[1]):
                high = local_instant(high, ends[1], times_too=counts_in_days)
        # Times are compared without their Z, which would sort after the point of a fraction.
        is_reversed = low[:-1] > high[:-1] if self.cast == "datetime" else low > high
        if is_reversed:
            raise BadUserInput(f"{place}: {shown(ends)} has its low end over its high end. Swap them.")
        return Interval(low, high)

    def _references(self, field: Field, texts: list[str]) -> OneOf:
        """The test that a reference is to one of these entities, each named by id, link or name."""
        names = [unlinked(text) for text in texts]
        if not self.resolved:
            return OneOf(tuple(names))
        ids = [found for text in texts for found in self._ids_of(field, text)]
        return OneOf((*ids, *names), of_references=True, names_id=bool(ids))

    def _ids_of(self, field: Field, text: str) -> list[str]:
        """The ids of the entities that an operand may mean. If they are several, the answer says so."""
        connection = self.context.snapshot.connection
        link = link_target(text)
        paths = LinkResolver(connection).meanings(link) if link else []
        linked = filter(None, (entity_of_note(connection, path) for path in paths))
        ids = list(dict.fromkeys(entity_id for type_name, entity_id in linked if type_name == field.spec.to))
        if not ids:
            name = unlinked(text)
            well_formed = field.id_format and field.id_format.whole(name)
            ids = [well_formed] if well_formed else entities_named(connection, field.spec.to or "", name)
        if len(ids) > 1:
            self.context.notes.append(
                f"{shorten(text)!r} names {len(ids):,} entities, and stands for any of them: "
                f"{shorten(', '.join(ids), 400)}. For one alone, pass its id."
            )
        return ids


def _clock(operands: list[Any]) -> Literal["day", "instant"] | None:
    """Whether the operands speak of the user's own day (`today`), or of this instant (`now`), or of neither."""
    relative = [operand.strip().lower() for operand in operands if is_relative(operand)]
    if not relative:
        return None
    return "instant" if any(text.startswith("now") for text in relative) else "day"


def _reading(read: Callable[[str], Any], text: str, place: str) -> Any:
    """What `read` makes of the text. If it is invalid, the error says where in the request it stood."""
    try:
        return read(text)
    except InvalidValue as cause:
        raise BadUserInput(f"{place}: {shorten(text)!r} cannot be used: {cause}.") from None


def as_list(operand: Any) -> list[Any]:
    return operand if isinstance(operand, list) else [operand]


def expected(kind: type, operand: Any, place: str) -> Any:
    """The operand, which has to be of this JSON type."""
    if not isinstance(operand, kind):
        raise BadUserInput(f"{place}: expected {_EXPECTED[CAST_OF_JSON_TYPE[kind]]}, not {shown(operand)}.")
    return operand


def shown(operand: Any) -> str:
    """An operand as an error message quotes it."""
    return shorten(json.dumps(operand, ensure_ascii=False))
