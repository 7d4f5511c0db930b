"""The SQL functions that the compiler calls. None raises: what does not parse is NULL."""

import json
import re
from functools import lru_cache
from typing import Any

from index_store.generation.snapshot import Snapshot
from ontology_packs.coercion.dates import local_instant
from ontology_packs.confidence import Value
from ontology_packs.errors import InvalidValue
from ontology_packs.fields import PLAIN_FIELDS, Field, as_typed
from ontology_packs.names import fold, unlinked
from recall.query.names import register_name_functions

NATURAL_KINDS = ("number", "datetime", "declared")  # what an untyped value is tried as, and the order they sort in
_PATH_SEGMENT = re.compile(r"(?:[^.\\]|\\.)+", re.DOTALL)


def register_functions(snapshot: Snapshot) -> None:
    declared = {f"{found.name}.{name}": field for found in snapshot.catalog for name, field in found.fields.items()}

    @lru_cache(maxsize=20_000, typed=True)
    def cast_value(cast: str, value: Value | None, field_label: str | None) -> Value | None:
        return None if value is None else _cast(cast, as_typed(value), declared.get(field_label or ""))

    register = snapshot.connection.create_function
    register("cast_value", 3, cast_value, deterministic=True)
    register("fold", 1, lambda value: fold(value) if isinstance(value, str) else value, deterministic=True)
    register("local_instant", 3, lambda value, words, too: value and local_instant(value, words or "", times_too=too))
    register("property_contains", 3, _property_contains, deterministic=True)
    register_name_functions(snapshot)


def is_code(text: str) -> bool:
    """Digits with a leading zero, such as a postcode, are no number unless a type says so."""
    return re.fullmatch(r"0\d+", text) is not None


def kind_of(text: str) -> str:
    """The cast that suits a value that no pack declares."""
    kinds = () if is_code(text) else ("number", "datetime", "boolean")
    return next((kind for kind in kinds if _cast(kind, text, None) is not None), "text")


def _cast(cast: str, text: str, field: Field | None) -> Value | None:
    """A declared field's own coercion comes first, so that a value that validates is also queryable."""
    if cast in ("natural", "kind"):
        kinds = NATURAL_KINDS[-1:] if is_code(text) and not field else NATURAL_KINDS
        kind, found = next(
            (kind, value) for kind in kinds if (value := _cast(kind, text, field)) is not None or kind == kinds[-1]
        )
        if cast == "kind":
            return NATURAL_KINDS.index(kind)
        return found.removesuffix("T00:00:00Z") if isinstance(found, str) else found
    try:
        if field and field.cast == cast.replace("declared", "text") and cast != "text":
            value = field.coerce(text)
            return unlinked(value) if isinstance(value, str) else value
        return PLAIN_FIELDS[cast.replace("declared", "text")].read(text)
    except InvalidValue:
        return None


def values_at(document: Any, key_path: str) -> list[Any]:
    """The values at a key of the `properties` table. A list on the way is searched through."""
    found = [document]
    for segment in _PATH_SEGMENT.findall(key_path):
        key = re.sub(r"\\(.)", r"\1", segment)
        holders = (item for value in found for item in (value if isinstance(value, list) else [value]))
        found = [holder[key] for holder in holders if isinstance(holder, dict) and key in holder]
    return found


@lru_cache(maxsize=4)
def _property_contains(properties: str, key_path: str, wanted: str) -> bool:
    operand = json.loads(wanted)
    return any(
        _contains(value, [operand] if isinstance(value, list) and not isinstance(operand, list | dict) else operand)
        for value in values_at(json.loads(properties), key_path)
    )


def _contains(value: Any, wanted: Any) -> bool:
    """JSON containment. Properties hold scalars as typed, so these are read as the operand's type."""
    if isinstance(wanted, dict):
        return isinstance(value, dict) and all(key in value and _contains(value[key], wanted[key]) for key in wanted)
    if isinstance(wanted, list):
        held = value if isinstance(value, list) else [value] if isinstance(value, str) else None
        return held is not None and all(any(_contains(item, part) for item in held) for part in wanted)
    if wanted is None or not isinstance(value, str):
        return value is wanted
    cast = "text" if isinstance(wanted, str) else "boolean" if isinstance(wanted, bool) else "number"
    found = _cast(cast, value, None)
    return found is not None and found == _cast(cast, as_typed(wanted), None)
