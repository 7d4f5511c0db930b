"""A comparison that names no type is one of text, unless that would answer another question than the one asked."""

from collections import Counter
from itertools import islice
from typing import Any

from index_store.schema.property_keys import path_fold
from ontology_packs.coercion.dates import is_relative
from ontology_packs.errors import BadUserInput, shorten
from ontology_packs.fields import Cast
from recall.query.casts import kind_of
from recall.query.context import Context
from recall.query.grammars.operands import ORDERED
from recall.query.predicate import PropertyAddress

_SAMPLE = 200  # values that tell what a property holds
_HELD = {"number": "numbers", "datetime": "dates"}


def cast_for(context: Context, address: PropertyAddress, operator: str, operand: Any, place: str) -> Cast:
    if isinstance(operand, bool):
        return "boolean"
    texts = [item for item in (operand if isinstance(operand, list) else [operand]) if isinstance(item, str)]
    if not texts or operator == "contains":
        return "text"
    snapshot, key, is_ordered = context.snapshot, path_fold(address.keys), operator in ORDERED
    of_key = "FROM properties WHERE key_fold = ? AND value IS NOT NULL"
    kinds = (kind_of(value) for (value,) in snapshot.connection.execute(f"SELECT value {of_key}", [key]))
    if any(map(is_relative, texts)):  # `priority=now` may well ask for the word
        return "datetime" if is_ordered or "datetime" in kinds else "text"
    word = next((text for text in texts if kind_of(text) not in _HELD and not text.isdigit()), None)
    if not is_ordered and (word is None or snapshot.one(f"SELECT 1 {of_key} AND value = ? LIMIT 1", [key, word])):
        return "text"
    held = Counter(islice(kinds, _SAMPLE))
    kind = max(_HELD, key=held.__getitem__)
    if not held[kind]:
        return "text"
    if word is not None and 2 * sum(held[kind] for kind in _HELD) >= held.total():
        is_key = snapshot.one(f"SELECT 1 {of_key} LIMIT 1", [path_fold((word,))])
        example = "a number" if kind == "number" else "a date such as 2025-03-04, today or today+7d"
        cause = "A condition cannot compare two properties. " if is_key else ""
        raise BadUserInput(
            f"{place}: {address.label} holds {_HELD[kind]}, and {shorten(word)!r} is neither a number nor a date. "
            f"{cause}Give {example}; to compare text, say `as: text` in `where`."
        )
    if is_ordered:
        context.notes.append(f"{address.label} holds {_HELD[kind]}, and was ordered as text. `as: {kind}` reads them.")
    return "text"
