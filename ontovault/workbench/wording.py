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
_SIGNS = {"USD": "$", "EUR": "€", "GBP": "£"}
_JOINED_WORDS = re.compile(r"(?:[A-Z][a-z]+|[a-z]{2,})(?:[A-Z][a-z]+|_[a-z]+)+")
_PLACE = re.compile(r"^(?:(?:filters|where|orderBy|aggregate|fields)(?:\.\S+)?|filter (?:'.*?'|\".*?\")): ")


def spoken(name: str) -> str:
    """`startDate` as `Start date`."""
    return snake_case(name).replace("_", " ").strip().capitalize() or name


@lru_cache(maxsize=256)
def labels(owner: EntityType) -> dict[str, str]:
    """By field. A name drops the unit that its values show, unless two would then read alike."""
    short = {}
    for name, field in owner.fields.items():
        unit = "id" if field.spec.to else "pct" if field.unit == "%" else (field.unit or "").lower()
        short[name] = "ID" if name.lower() == "id" else _own_spelling(field) or spoken(name).removesuffix(f" {unit}")
    uses = Counter(short.values())
    return {name: label if uses[label] == 1 else name for name, label in short.items()}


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
    if field is None or not field.unit:  # it may be a year, which takes no comma
        return as_typed(value) if abs(value) < 10_000 else figure(value)
    if field.spec.type == "money":
        amount = f"{abs(value):,.2f}".removesuffix(".00") if round(value, 2) == value else figure(abs(value))
        return f"{'-' * (value < 0)}{_SIGNS.get(field.unit, f'{field.unit} ')}{amount}"
    if field.unit == "%":
        return f"{figure(value)}%"
    return f"{figure(value)} {field.unit.removesuffix('s') if value == 1 else field.unit}"


def named(value: Any, field: Field | None, titles: Mapping[tuple[str, str], str]) -> str:
    """As `shown`, with a reference by its entity's title."""
    if field and (to := field.spec.to) and value is not None:
        return "; ".join(titles.get((to, id_)) or shown(id_) for id_ in (value if isinstance(value, list) else [value]))
    return shown(value, field)


def decided(decision: Any, field: Field | None, titles: Mapping[tuple[str, str], str]) -> str:
    if decision.action == "none":
        return "decided “not stated”"
    return f"{'rejected' if decision.action == 'reject' else 'decided'} “{named(decision.value, field, titles)}”"


def figure(number: float) -> str:
    return f"{number:,}".removesuffix(".0")


def counted(number: int, one: str, many: str | None = None) -> str:
    return f"{number:,} {one if number == 1 else many or one + 's'}"


def moment(iso: str) -> str:
    """In the zone of the machine that serves. A decision's time is a user's text, and may be no time."""
    try:
        then = datetime.fromisoformat(iso).astimezone()
    except (ValueError, OverflowError):
        return iso
    is_today = then.date() == datetime.now(UTC).astimezone().date()
    return f"today, {then:%H:%M}" if is_today else f"{then.day} {then:%b %Y, %H:%M}"


def field_name(label: str) -> str:
    """`Notice period` as `noticePeriod`. One that is a name already stays."""
    words = re.findall(r"[A-Za-z0-9]+", normalize("NFKD", label.casefold()).encode("ascii", "ignore").decode())
    if re.fullmatch(r"[a-z][A-Za-z0-9_-]*", label):
        return label
    return "".join([word.lower() for word in words[:1]] + [word.capitalize() for word in words[1:]])
