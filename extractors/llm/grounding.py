"""A model's value counts only if its quote stands in the note, and the field's coercion reads it there."""

import json
import re
from collections.abc import Sequence
from typing import Any

from extractors.evidence import Evidence
from extractors.note import MAX_QUOTE, Lines, Note, Span
from extractors.patterns import prose_for
from ontology_packs.catalog import EntityType
from ontology_packs.confidence import Value
from ontology_packs.errors import InvalidValue
from ontology_packs.fields import Field, as_typed
from ontology_packs.quantities import CURRENCY_SIGNS, DURATION_UNITS

RULE = "grounded_quote"
_TOKEN = re.compile(r"[^\s|*—()\[\]\"“”]+")
_MAX_TOKENS = 8  # in one value
_CONTEXT = 60  # characters around a quote, which may have cut a value in two
_PUNCTUATION = ".,;:!?"
_RANGE_WORDS = ("to", "-", "–", "or")
_UNITS = {
    "percent": re.compile(r"%|per ?cent|pct|bps?\b|basis"),
    "money": re.compile("|".join([r"\$", "dollar", *map(re.escape, CURRENCY_SIGNS)])),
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
    if (place := re.search(_loosely(quote), prose)) is None or (value := _coerced(field, typed)) is None:
        return None
    if field.spec.type in ("text", "reference"):
        words = re.compile(rf"(?<!\w){_loosely(typed)}(?!\w)", re.IGNORECASE).search(
            prose, place.start(), place.end() + 1
        )
        if words is None or words.end() > place.end() or (value := _coerced(field, " ".join(words[0].split()))) is None:
            return None
        return value, words.span(), *place.span()
    for span, read in _readings(field, prose, place.span()):
        if read == value and span[0] < place.end() and span[1] > place.start():
            return value, span, min(place.start(), span[0]), max(place.end(), span[1])
    return None


def _loosely(text: str) -> str:
    return r"\s+".join(map(re.escape, text.split()))


def _coerced(field: Field, words: str) -> Value | None:
    try:
        return field.coerce(words)
    except InvalidValue:
        return None


def _readings(field: Field, prose: str, quote: Span) -> list[tuple[Span, Value]]:
    """The longest runs of words that coerce: `2 years` is 24 months, and never 2."""
    spans = [token.span() for token in _TOKEN.finditer(prose, max(0, quote[0] - _CONTEXT), quote[1] + _CONTEXT)]
    tokens = [prose[start:end].lower().rstrip(_PUNCTUATION) for start, end in spans]
    readings, first = [], 0
    while first < len(spans):
        for last in reversed(range(first, min(first + _MAX_TOKENS, len(spans)))):
            start = spans[first][0]
            words = prose[start : spans[last][1]].rstrip(_PUNCTUATION)
            words += ")" * (words.count("(") > words.count(")"))
            if (value := _coerced(field, words)) is not None:
                if _stands_alone(field, words, tokens[max(0, first - 2) : first], tokens[last + 1 : last + 3]):
                    readings.append(((start, start + len(words)), value))
                first = last
                break
        first += 1
    return readings


def _stands_alone(field: Field, words: str, before: list[str], after: list[str]) -> bool:
    """Whether a quantity has the field's own unit, and is not the end of a range."""
    if len(before) == 2 and before[1] in _RANGE_WORDS and before[0].isdigit():
        return False
    if field.spec.type == "money":
        beside = (*before[-1:], *after[:1], " ".join(after))
        if any(CURRENCY_SIGNS.get(sign, field.unit) != field.unit for sign in beside):
            return False
    return field.spec.type not in _UNITS or bool(_UNITS[field.spec.type].search(words.lower()))
