"""The values of a field's type that stand in a quote, each read whole."""

import re
from collections.abc import Iterator
from itertools import pairwise

from extractors.note import Span
from extractors.patterns.markup import without_markup
from extractors.patterns.mentions import Mention, find_quantities
from ontology_packs.coercion.conventions import conventions_for
from ontology_packs.coercion.currencies import SYMBOLS, is_plainly_currency
from ontology_packs.coercion.quantities import DURATION_UNITS
from ontology_packs.confidence import Value
from ontology_packs.fields import Field

_TOKEN = re.compile(r"[^\s|*—()\[\]\"“”]+")
_MAX_TOKENS = 12  # in one value
_CONTEXT = 60  # characters around a quote, which may have cut a value in two
_PUNCTUATION = ".,;:!?"
_RANGE_JOINT = re.compile(r"\s*(?:to|or|through|[-–—/])\s*")
_UNITS = {
    "percent": re.compile(r"%|per ?cent|pct|bps?\b|basis"),
    "duration": re.compile(rf"(?<![a-z])(?:{'|'.join(DURATION_UNITS)})\b"),
}


def readings_at(field: Field, prose: str, quote: Span) -> list[tuple[Span, Value]]:
    """The values of the field's type in and just around a quote, each with its place in the prose.

    An end of a range is none, and nor is a part of a longer quantity.
    """
    offset = max(0, quote[0] - _CONTEXT)
    text = without_markup(prose[offset : quote[1] + _CONTEXT])
    quantities = [] if field.spec.type in ("enum", "boolean") else find_quantities(text)
    ranges = list(_ranges(text, quantities))
    readings = []
    for start, words, value in _longest_readings(field, text, prose):
        end = start + len(words)
        in_range = any(low < end and start < high for low, high in ranges)
        is_part = any(
            _is_cut(quantity, start, end) and not _counts(field, text, quantity, end) for quantity in quantities
        )
        if not in_range and not is_part and _has_own_unit(field, words):
            readings.append(((offset + start, offset + end), value))
    return readings


def _longest_readings(field: Field, text: str, prose: str) -> Iterator[tuple[int, str, Value]]:
    """The start, words and value of each longest run of words that gives one: `2 years` is 24 months, and never 2."""
    tokens = list(_TOKEN.finditer(text))
    first = 0
    while first < len(tokens):
        start = tokens[first].start()
        for last in reversed(range(first, min(first + _MAX_TOKENS, len(tokens)))):
            words = text[start : tokens[last].end()].rstrip(_PUNCTUATION + " ")
            if words.count("(") > words.count(")"):
                words += ")"
            value = field.coerce_or_none(" ".join(words.split()), conventions_for(words, prose))
            if value is not None:
                yield start, words, value
                first = last
                break
        first += 1


def _is_cut(quantity: Mention, start: int, end: int) -> bool:
    """Whether the words take only a part of the quantity."""
    overlaps = quantity.start < end and start < quantity.end
    return overlaps and (quantity.start < start or end < quantity.end)


def _counts(field: Field, text: str, quantity: Mention, end: int) -> bool:
    """Whether the words up to `end` are a quantity without its unit, as a plain number may be: 30 of "30 days"."""
    if field.spec.type not in ("number", "integer") or text[quantity.start] in "-−(":
        return False
    unit = text[end : quantity.end].strip().lower()
    return unit in DURATION_UNITS or unit in ("%", "percent") or is_plainly_currency(unit)


def _ranges(text: str, quantities: list[Mention]) -> Iterator[Span]:
    """The spans of ranges, such as "10% to 15%" or "between 10 and 15%"."""
    for low, high in pairwise(quantities):
        joint = text[low.end : high.start].lower()
        is_between = joint.strip() == "and" and text[: low.start].rstrip().lower().endswith("between")
        are_alike = low.kind == high.kind or "number" in (low.kind, high.kind)
        if are_alike and (is_between or _RANGE_JOINT.fullmatch(joint)):
            yield low.start, high.end


def _has_own_unit(field: Field, words: str) -> bool:
    """Whether the words name the unit of a percentage, a duration or money. Other types need none."""
    if field.spec.type == "money":
        return any(map(is_plainly_currency, re.findall(rf"[{SYMBOLS}]|[^\W\d]+", words)))
    return field.spec.type not in _UNITS or bool(_UNITS[field.spec.type].search(words.lower()))
