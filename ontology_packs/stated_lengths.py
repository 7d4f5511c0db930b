"""A length of time as it was written. A field in days stores "three months" as 90, which no calendar agrees with."""

from typing import NamedTuple

from ontology_packs.coercion.quantities import duration_parts
from ontology_packs.confidence import Value
from ontology_packs.errors import InvalidValue
from ontology_packs.fields import Field

_MONTHS_IN = {"years": 12, "months": 1}
_DAYS_IN = {"weeks": 7, "days": 1}


class Length(NamedTuple):
    months: int
    days: int


def stated_length(field: Field, value: Value | None, words: str) -> Length | None:
    """The months and days that a duration's words state.

    It is None unless the words give the value, name their unit, and come to whole months and days.
    """
    if field.spec.type != "duration" or value is None or field.coerce_or_none(words) != value:
        return None
    try:
        parts = duration_parts(words)
    except InvalidValue:
        return None
    months = sum(amount * _MONTHS_IN.get(unit, 0) for unit, amount in parts)
    days = sum(amount * _DAYS_IN.get(unit, 0) for unit, amount in parts)
    if not parts or months % 1 or days % 1:
        return None
    return Length(int(months), int(days))


def converted_length(field: Field, value: Value | None, words: str) -> Length | None:
    """The stated length, where the field's own unit can only come near it."""
    length = stated_length(field, value, words)
    if length is None:
        return None
    is_converted = length.days if field.spec.unit in _MONTHS_IN else length.months
    return length if is_converted else None
