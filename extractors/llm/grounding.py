"""A model's value counts only if its quote stands in the note, and the field's coercion reads it there."""

import json
import re
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import Any

from extractors.evidence import Evidence
from extractors.note import MAX_QUOTE, Lines, Note, Span
from extractors.patterns import prose_for
from extractors.patterns.markup import without_markup
from extractors.patterns.mentions import Mention, find_quantities
from ontology_packs.catalog import EntityType
from ontology_packs.confidence import Value
from ontology_packs.conventions import conventions_for
from ontology_packs.currencies import SYMBOLS, is_plainly_currency
from ontology_packs.fields import Field, as_typed
from ontology_packs.quantities import DURATION_UNITS

RULE = "grounded_quote"
_TOKEN = re.compile(r"[^\s|*—()\[\]\"“”]+")
_MAX_TOKENS = 12  # in one value
_CONTEXT = 60  # characters around a quote, which may have cut a value in two
_PUNCTUATION = ".,;:!?"
_RANGE_JOINT = re.compile(r"\s*(?:to|or|through|[-–—/])\s*")
_UNITS = {
    "percent": re.compile(r"%|per ?cent|pct|bps?\b|basis"),
    "duration": re.compile(rf"(?<![a-z])(?:{'|'.join(DURATION_UNITS)})\b"),
}


def grounded(answer: str, note: Note, entity_type: EntityType, fields: Sequence[Field]) -> tuple[list[Evidence], int]:
    """The evidence that holds, and the number of values rejected."""
    claims, prose, lines = json.loads(answer), prose_for(note, entity_type), Lines(note.text)
    by_name = {field.name: field for field in fields}
    evidence, rejected = [], 0
    for name, claimed in claims.items():
        for claim in claimed if isinstance(claimed, list) else [claimed]:
            if claim is None or (isinstance(claim, dict) and claim.get("value") is None):
                continue
            found = _verify(by_name[name], claim, prose) if name in by_name else None
            if found is None:
                rejected += 1
                continue
            value, (start, end), quote_start, quote_end = found
            # The line is the value's, so the quote starts no earlier than that line.
            quote = note.text[max(quote_start, note.text.rfind("\n", 0, start) + 1) : quote_end].strip()
            evidence.append(Evidence(name, value, lines.number(start), quote, note.text[start:end], "llm", RULE))
    return evidence, rejected


def _verify(field: Field, claim: Any, prose: str) -> tuple[Value, Span, int, int] | None:
    if not (isinstance(claim, dict) and isinstance(claim.get("quote"), str) and isinstance(claim["value"], Value)):
        return None
    typed, quote = as_typed(claim["value"]).strip(), claim["quote"]
    if not typed or not quote.strip() or len(quote) > MAX_QUOTE:
        return None
    if (place := re.search(_loosely(quote), prose)) is None or (value := field.coerce_or_none(typed)) is None:
        return None
    if field.spec.type in ("text", "reference"):
        words = re.compile(rf"(?<!\w){_loosely(typed)}(?!\w)", re.IGNORECASE).search(
            prose, place.start(), place.end() + 1
        )
        if (
            words is None
            or words.end() > place.end()
            or (value := field.coerce_or_none(" ".join(words[0].split()))) is None
        ):
            return None
        return value, words.span(), *place.span()
    for span, read in _readings(field, prose, place.span()):
        if read == value and span[0] < place.end() and span[1] > place.start():
            return value, span, min(place.start(), span[0]), max(place.end(), span[1])
    return None


def _loosely(text: str) -> str:
    return r"\s+".join(map(re.escape, text.split()))


def _readings(field: Field, prose: str, quote: Span) -> list[tuple[Span, Value]]:
    """The longest runs of words that coerce: `2 years` is 24 months, and never 2."""
    offset = max(0, quote[0] - _CONTEXT)
    text = without_markup(prose[offset : quote[1] + _CONTEXT])
    spans = [token.span() for token in _TOKEN.finditer(text)]
    quantities = [] if field.spec.type in ("enum", "boolean") else find_quantities(text)
    ranges = list(_ranges(text, quantities))
    readings, first = [], 0
    while first < len(spans):
        for last in reversed(range(first, min(first + _MAX_TOKENS, len(spans)))):
            start = spans[first][0]
            words = text[start : spans[last][1]].rstrip(_PUNCTUATION + " ")
            words += ")" * (words.count("(") > words.count(")"))
            if (value := field.coerce_or_none(" ".join(words.split()), conventions_for(words, prose))) is not None:
                end = start + len(words)
                in_range = any(low < end and start < high for low, high in ranges)
                is_part = any(
                    _is_cut(quantity, start, end) and not _counts(field, text, quantity, end) for quantity in quantities
                )
                if not in_range and not is_part and _has_own_unit(field, words):
                    readings.append(((offset + start, offset + end), value))
                first = last
                break
        first += 1
    return readings


def _is_cut(quantity: Mention, start: int, end: int) -> bool:
    """Whether the words take only a part of the quantity."""
    overlaps = quantity.start < end and start < quantity.end
    return overlaps and (quantity.start < start or end < quantity.end)


def _counts(field: Field, text: str, quantity: Mention, end: int) -> bool:
    """A plain number may count anything: it is all of "30 days" but its unit."""
    if field.spec.type not in ("number", "integer") or text[quantity.start] in "-−(":
        return False
    unit = text[end : quantity.end].strip().lower()
    return unit in DURATION_UNITS or unit in ("%", "percent") or is_plainly_currency(unit)


def _ranges(text: str, quantities: list[Mention]) -> Iterator[Span]:
    """Neither end of "10% to 15%" or "between 10 and 15%" is the value."""
    for low, high in pairwise(quantities):
        joint = text[low.end : high.start].lower()
        is_between = joint.strip() == "and" and text[: low.start].rstrip().lower().endswith("between")
        if (low.kind == high.kind or "number" in (low.kind, high.kind)) and (
            is_between or _RANGE_JOINT.fullmatch(joint)
        ):
            yield low.start, high.end


def _has_own_unit(field: Field, words: str) -> bool:
    if field.spec.type == "money":
        return any(map(is_plainly_currency, re.findall(rf"[{SYMBOLS}]|[^\W\d]+", words)))
    return field.spec.type not in _UNITS or bool(_UNITS[field.spec.type].search(words.lower()))
