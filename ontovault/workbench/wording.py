"""Names, values and times as people read them."""

import json
import re
from collections import Counter
from collections.abc import Mapping
from datetime import UTC, datetime
from functools import lru_cache
from typing import Any
from unicodedata import normalize

from ontology_packs.catalog import EntityType
from ontology_packs.fields import Field, as_typed
from ontology_packs.names import snake_case, unlinked

STATES = {
    "EXTRACTED": "Declared or decided",
    "INFERRED": "Inferred",
    "AMBIGUOUS": "In conflict",
    "INVALID": "Invalid",
    "ABSENT": "Not stated",
    "UNREAD": "Undecided",
    "MISSING": "Missing",
}
REASONS = {
    "conflict": "In conflict",
    "lapsed": "Decision lapsed",
    "invalid": "Invalid",
    "contradiction": "Contradicted",
    "unresolved": "Unresolved",
    "inferred": "Only inferred",
    "below_confidence": "Only inferred",
    "missing": "Missing",
}
_GROUPED_FROM = 10_000  # a smaller number may be a year, which takes no comma
_SIGNS = {"USD": "$", "EUR": "€", "GBP": "£"}
_JOINED_WORDS = re.compile(r"(?:[A-Z][a-z]+|[a-z]{2,})(?:[A-Z][a-z]+|_[a-z]+)+")
_PLACE = re.compile(r"^(?:(?:filters|where|orderBy|aggregate|fields)(?:\.\S+)?|filter (?:'.*?'|\".*?\")): ")


def spoken(name: str) -> str:
    """`startDate` as `Start date`."""
    return snake_case(name).replace("_", " ").strip().capitalize() or name


@lru_cache(maxsize=256)
def labels(owner: EntityType) -> dict[str, str]:
    """Each field's label, by its name. Fields whose labels would read alike keep their names."""
    short = {name: _label(field) for name, field in owner.fields.items()}
    uses = Counter(short.values())
    return {name: label if uses[label] == 1 else name for name, label in short.items()}


def _label(field: Field) -> str:
    """A field's name in words, without a last word for the unit that its values show."""
    if field.name.lower() == "id":
        return "ID"
    if field.spec.to:
        unit = "id"
    elif field.unit == "%":
        unit = "pct"
    else:
        unit = (field.unit or "").lower()
    return _own_spelling(field) or spoken(field.name).removesuffix(f" {unit}")


def _own_spelling(field: Field) -> str | None:
    """The key in the notes, where a field's name is what is left of it in plain letters: `Größe`, for `groE`."""
    name = _plain_letters(field.name)
    for alias in field.spec.aliases:
        if not alias.isascii() and name in (_plain_letters(alias) or "field", _plain_letters(alias.casefold())):
            return alias[0].upper() + alias[1:].replace("_", " ")
    return None


def _plain_letters(text: str) -> str:
    return re.sub(r"[^a-z]", "", normalize("NFKD", text).lower())


def without_place(message: str) -> str:
    """An error without the part of a request that it names, such as `filters.due.gt`."""
    return _PLACE.sub("", message)


def shown(value: Any, field: Field | None = None) -> str:
    """A value as a page shows it, with its field's unit."""
    if value is None:
        return ""
    if isinstance(value, list):
        return "; ".join(shown(item, field) for item in value)
    if isinstance(value, dict):
        return json.dumps(value, ensure_ascii=False)
    if isinstance(value, bool):
        return "Yes" if value else "No"
    if isinstance(value, str):
        is_identifier = field and field.spec.type == "enum" and _JOINED_WORDS.fullmatch(value)
        return spoken(value) if is_identifier else unlinked(value)
    if field is None or not field.unit:
        return as_typed(value) if abs(value) < _GROUPED_FROM else figure(value)
    if field.spec.type == "money":
        return _money(value, field.unit)
    if field.unit == "%":
        return f"{figure(value)}%"
    unit = field.unit.removesuffix("s") if value == 1 else field.unit
    return f"{figure(value)} {unit}"


def _money(value: float, currency: str) -> str:
    is_whole_cents = round(value, 2) == value
    amount = f"{abs(value):,.2f}".removesuffix(".00") if is_whole_cents else figure(abs(value))
    minus = "-" if value < 0 else ""
    sign = _SIGNS.get(currency, f"{currency} ")
    return f"{minus}{sign}{amount}"


def named(value: Any, field: Field | None, titles: Mapping[tuple[str, str], str]) -> str:
    """A value as `shown` gives it, except that a reference reads as its entity's title."""
    if field is None or not field.spec.to or value is None:
        return shown(value, field)
    ids = value if isinstance(value, list) else [value]
    return "; ".join(titles.get((field.spec.to, entity_id)) or shown(entity_id) for entity_id in ids)


def decided(decision: Any, field: Field | None, titles: Mapping[tuple[str, str], str]) -> str:
    """What a steward did, such as `rejected “12%”`."""
    if decision.action == "none":
        return "decided “not stated”"
    verb = "rejected" if decision.action == "reject" else "decided"
    return f"{verb} “{named(decision.value, field, titles)}”"


def field_name(label: str) -> str:
    """`Notice period` as `noticePeriod`. A label that is a name already stays."""
    if re.fullmatch(r"[a-z][A-Za-z0-9_-]*", label):
        return label
    without_accents = normalize("NFKD", label.casefold()).encode("ascii", "ignore").decode()
    words = re.findall(r"[A-Za-z0-9]+", without_accents)
    if not words:
        return ""
    first, *others = words
    return "".join([first.lower(), *(word.capitalize() for word in others)])


def figure(number: float) -> str:
    return f"{number:,}".removesuffix(".0")


def moment(iso: str) -> str:
    """A time in the serving machine's zone. A decision's time is a user's text, so what is no time stays as it is."""
    try:
        then = datetime.fromisoformat(iso).astimezone()
    except (ValueError, OverflowError):
        return iso
    is_today = then.date() == datetime.now(UTC).astimezone().date()
    return f"today, {then:%H:%M}" if is_today else f"{then.day} {then:%b %Y, %H:%M}"
