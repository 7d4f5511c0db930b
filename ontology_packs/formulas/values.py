"""A field's value as a formula sees it, and a formula's result as a field's value."""

import math
from datetime import UTC, datetime
from decimal import Decimal
from typing import Any, Self

from ontology_packs.confidence import Value
from ontology_packs.errors import InvalidValue, shorten
from ontology_packs.expressions.bases.values import Day, as_text, read_date, read_duration, type_of
from ontology_packs.expressions.durations import MONTHS_IN_A_YEAR, UNITS, Duration
from ontology_packs.expressions.limits import Failure
from ontology_packs.fields import Field
from ontology_packs.stated_lengths import converted_length

_SIGNIFICANT_DIGITS = 15  # so that 1.1 * 100 is 110


class Quantity(float):
    """A number, as it is in a view, that knows its currency or its unit of time."""

    type = "number"
    unit: str
    is_scaled: bool  # it was multiplied or divided, perhaps to convert it
    stated: Duration | None = None  # where a length was written in a unit that its own can only come near

    def __new__(cls, amount: float, unit: str, is_scaled: bool = False) -> Self:
        quantity = super().__new__(cls, amount)
        quantity.unit = unit
        quantity.is_scaled = is_scaled
        return quantity

    @property
    def is_length(self) -> bool:
        return self.unit in UNITS


def is_length(value: Any) -> bool:
    return isinstance(value, Quantity) and value.is_length


def as_duration(value: Any) -> Any:
    """A length of time as a `Duration`. Any other value stays as it is."""
    if not is_length(value):
        return value
    if value.unit == "years":
        return Duration.of([("months", value * MONTHS_IN_A_YEAR)])
    return Duration.of([(value.unit, float(value))])


def on_calendar(value: Any) -> Any:
    """Like `as_duration`, in the units that it was written in."""
    return value.stated if is_length(value) and value.stated else as_duration(value)


def as_operand(field: Field, value: Value, words: str) -> Any:
    """A field's stored value as a formula takes it. `words` are those that gave the value."""
    if field.keeps_currency:
        currency, amount = str(value).split()
        return Quantity(float(amount), currency)
    if field.spec.type in ("money", "duration"):
        assert field.unit
        quantity = Quantity(float(value), field.unit)
        if length := converted_length(field, value, words):
            quantity.stated = Duration.of([("months", length.months), ("days", length.days)])
        return quantity
    if field.cast == "datetime":
        return read_date(str(value), UTC)
    if field.cast == "boolean":
        return bool(value)
    return float(value) if field.cast == "number" else value


def as_values(field: Field, result: Any) -> list[Value]:
    """A formula's result as a field's values: none for null, and several only for a list field. Raises `Failure`."""
    if isinstance(result, list) and not field.spec.is_list:
        raise Failure("it gives a list, and the field holds one value")
    items = result if isinstance(result, list) else [result]
    return [_as_value(field, item) for item in items if item is not None]


def _as_value(field: Field, result: Any) -> Value:
    if field.spec.type == "duration" and isinstance(result, str):
        result = read_duration(result) or result
    try:
        if field.cast == "number" or field.keeps_currency:
            return _as_number(field, result)
        if field.spec.type == "date" and isinstance(result, datetime):
            return field.coerce(result.date().isoformat())
        if field.spec.type == "datetime" and isinstance(result, datetime) and type(result) is not Day:
            return field.coerce(result.isoformat())
        return field.coerce(as_text(result))
    except InvalidValue as error:
        raise Failure(f"it gives {shorten(as_text(result))!r}, and {error}") from None


def _as_number(field: Field, result: Any) -> Value:
    """A result as the value of a field that holds a number or money."""
    amount = float(f"{_in_unit_of(field, result):.{_SIGNIFICANT_DIGITS}g}")
    if not math.isfinite(amount):
        raise Failure("it divides by zero, or its number is out of range")
    if field.spec.type == "integer" and not amount.is_integer():
        raise InvalidValue("it is not a whole number. Use .round()")
    number = int(amount) if amount.is_integer() and abs(amount) < 10**_SIGNIFICANT_DIGITS else amount
    if not field.keeps_currency:
        return field.within_range(number)
    return field.within_range(f"{result.unit} {Decimal(str(number)):f}")


def _in_unit_of(field: Field, result: Any) -> float:
    """A result as a number in the field's unit. Only a length that no formula has scaled is converted."""
    unit = field.spec.unit
    if unit and isinstance(result, Duration):
        return result.mean_total(unit)
    if type_of(result) != "number":
        raise InvalidValue(f"a {type_of(result)} is no {field.type_label}")
    if field.keeps_currency:
        if not isinstance(result, Quantity) or result.is_length:
            raise InvalidValue("it has no currency")
        return result
    if not isinstance(result, Quantity) or result.unit == field.unit:
        return float(result)
    if unit and result.is_length and not result.is_scaled:
        return float(as_duration(result).mean_total(unit))
    if (unit and result.is_length) or (field.spec.type == "money" and not result.is_length):
        raise InvalidValue(f"it is in {result.unit}, not in {field.unit}. To convert it yourself, start from number(…)")
    return float(result)
