"""A comparison that names no type is one of text, unless that would answer another question than the one asked."""

from collections import Counter
from collections.abc import Iterator
from itertools import islice
from typing import Any

from index_store.schema.property_keys import path_fold
from ontology_packs.coercion.dates import is_relative
from ontology_packs.errors import BadUserInput, shorten
from ontology_packs.fields import Cast
from recall.query.casts import kind_of
from recall.query.context import Context
from recall.query.grammars.operands import ORDERED, as_list
from recall.query.predicate import PropertyAddress

_SAMPLE = 200  # values that tell what a property holds
_VALUES_OF_KEY = "FROM properties WHERE key_fold = ? AND value IS NOT NULL"
_PLURALS = {"number": "numbers", "datetime": "dates"}


def cast_for(context: Context, address: PropertyAddress, operator: str, operand: Any, place: str) -> Cast:
    """The type in which to compare a property for which none is given.

    Raises `BadUserInput` for a word that is compared with a property of numbers or dates.
    """
    if isinstance(operand, bool):
        return "boolean"
    texts = [item for item in as_list(operand) if isinstance(item, str)]
    if not texts or operator == "contains":
        return "text"
    is_ordered = operator in ORDERED
    if any(map(is_relative, texts)):  # `priority=now` may well ask for the word
        return "datetime" if is_ordered or "datetime" in _kinds_held(context, address) else "text"
    word = next((text for text in texts if kind_of(text) not in _PLURALS and not text.isdigit()), None)
    if is_ordered or (word is not None and not _has_value(context, address, word)):
        _check_text_comparison(context, address, word, place, is_ordered=is_ordered)
    return "text"


def _check_text_comparison(
    context: Context, address: PropertyAddress, word: str | None, place: str, *, is_ordered: bool
) -> None:
    """Refuses a word for a property that mostly holds numbers or dates, and remarks on ordering those as text."""
    held = Counter(islice(_kinds_held(context, address), _SAMPLE))
    kind = max(_PLURALS, key=held.__getitem__)
    if not held[kind]:
        return
    holds = f"{address.label} holds {_PLURALS[kind]}"
    if word is not None and held["number"] + held["datetime"] >= held.total() / 2:
        is_key = context.snapshot.one(f"SELECT 1 {_VALUES_OF_KEY} LIMIT 1", [path_fold((word,))])
        example = "a number" if kind == "number" else "a date such as 2025-03-04, today or today+7d"
        cause = "A condition cannot compare two properties. " if is_key else ""
        raise BadUserInput(
            f"{place}: {holds}, and {shorten(word)!r} is neither a number nor a date. "
            f"{cause}Give {example}; to compare text, say `as: text` in `where`."
        )
    if is_ordered:
        context.notes.append(f"{holds}, and was ordered as text. `as: {kind}` reads them.")


def _kinds_held(context: Context, address: PropertyAddress) -> Iterator[str]:
    """The type of each value that the property has. They are read only as far as they are asked for."""
    rows = context.snapshot.connection.execute(f"SELECT value {_VALUES_OF_KEY}", [path_fold(address.keys)])
    return (kind_of(value) for (value,) in rows)


def _has_value(context: Context, address: PropertyAddress, text: str) -> bool:
    sql = f"SELECT 1 {_VALUES_OF_KEY} AND value = ? LIMIT 1"
    return bool(context.snapshot.one(sql, [path_fold(address.keys), text]))
