"""The type that a property's values suggest."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from extractors.note import texts_of
from ontology_packs.coercion.dates import DateOrder, has_time
from ontology_packs.fields import Field
from ontology_packs.format import FieldSpec
from ontology_packs.names import fold_key, link_target, name_key

DATE_ORDERS: tuple[DateOrder, ...] = ("mdy", "dmy")
_MOSTLY = 0.8  # the rest are then findings of the audit
_OFTEN = 0.5  # for the words beside a label, many of which are misread or belong to something else
_MAX_ENUM = 12  # choices
_LONGEST_CHOICE = 30  # characters
_MAX_TRIED = 500  # values
_CODE = re.compile(r"0\d+|\+?\d{10,}")  # postcodes, ISBNs and phone numbers
_OBSIDIAN_TYPES = {"number": "number", "checkbox": "boolean", "date": "date", "datetime": "datetime"}
_WITH_UNIT: list[tuple[str, dict[str, str]]] = [
    (r"%", {"type": "percent"}),
    (r"\$|USD", {"type": "money", "currency": "USD"}),
    (r"€|EUR", {"type": "money", "currency": "EUR"}),
    (r"£|GBP", {"type": "money", "currency": "GBP"}),
    (r"months?|years?", {"type": "duration", "unit": "months"}),
    (r"days?|weeks?", {"type": "duration", "unit": "days"}),
]


def infer_field(values: Sequence[Any], obsidian_type: object, type_by_name: Mapping[str, str]) -> dict[str, Any]:
    """The declaration of a field for a property, of which `values` has an entry for each note.

    `type_by_name` gives the drafted type of the note that a link names.
    """
    texts = [text.strip() for text in texts_of(list(values))]
    spec = _scalar_spec(texts, _OBSIDIAN_TYPES.get(str(obsidian_type)), type_by_name)
    has_several = any(len(texts_of(value)) > 1 for value in values)
    in_lists = obsidian_type == "multitext" or any(isinstance(value, list) for value in values)
    if has_several or (in_lists and spec["type"] in ("text", "reference", "enum")):
        return spec | {"list": True}
    return spec


def infer_document_field(texts: list[str]) -> dict[str, Any]:
    """The declaration of a field for the words beside a label.

    Digits alone are taken for an id. It is never an enum, since a sample shows no closed set of choices.
    """
    money = {"type": "money", "currency": "any"}
    if _share_read(money, texts) >= _OFTEN:
        field = Field("", FieldSpec.model_validate(money))
        amounts = [field.coerce_or_none(text) for text in texts]
        currencies = {str(amount).split()[0] for amount in amounts if amount}
        return money | {"currency": currencies.pop()} if len(currencies) == 1 else money
    if any(_share_read({"type": "date"}, texts, order) >= _OFTEN for order in DATE_ORDERS):
        return {"type": "date"}
    spec = _scalar_spec(texts, None, {})
    is_id = spec["type"] == "number" and all(text.isdigit() for text in texts)
    return {"type": "text"} if is_id or spec["type"] == "enum" else spec


def proven_date_order(texts: list[str]) -> DateOrder | None:
    """The order of day and month in which more of these dates can be read, if there is one."""
    if not texts:
        return None
    shares = {order: _share_read({"type": "date"}, texts, order) for order in DATE_ORDERS}
    best_share = max(shares.values())
    best = [order for order, share in shares.items() if share == best_share]
    is_needed = _share_read({"type": "date"}, texts) < best_share
    return best[0] if len(best) == 1 and is_needed else None


def _scalar_spec(texts: list[str], declared: str | None, type_by_name: Mapping[str, str]) -> dict[str, Any]:
    """The first type that reads most of the texts. Failing that, it is a reference, an enum or text."""
    for spec in _specs_to_try(texts, declared):
        if _share_read(spec, texts) >= _MOSTLY:
            return spec
    links = [target for text in texts if (target := link_target(text))]
    if len(links) >= _MOSTLY * len(texts):
        [(target, count)] = Counter(type_by_name.get(name_key(link)) for link in links).most_common(1)
        return {"type": "reference", "to": target} if target and count >= _MOSTLY * len(links) else {"type": "text"}
    choices = {fold_key(text): text for text in reversed(texts)}
    are_few = 1 < len(choices) <= min(_MAX_ENUM, len(texts) / 2)
    if not links and are_few and max(map(len, texts)) <= _LONGEST_CHOICE:
        return {"type": "enum", "values": sorted(choices.values())}
    return {"type": "text"}


def _specs_to_try(texts: list[str], declared: str | None) -> Iterator[dict[str, Any]]:
    if declared:
        yield {"type": declared}
    yield {"type": "boolean"}
    yield {"type": "datetime" if any(map(has_time, texts)) else "date"}
    for sign, spec in _WITH_UNIT:
        if any(re.search(sign, text) for text in texts):
            yield spec
    if not any(map(_CODE.fullmatch, texts)):
        yield {"type": "number"}


def _share_read(spec: dict[str, Any], texts: list[str], order: DateOrder | None = None) -> float:
    """The share of the texts that are valid values of such a field."""
    field = Field("", FieldSpec.model_validate(spec), date_order=order)
    tried = texts[:_MAX_TRIED]
    return sum(field.coerce_or_none(text) is not None for text in tried) / len(tried)
