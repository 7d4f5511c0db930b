"""The SQL functions that the compiler calls. None raises: what does not parse is NULL."""

import json
import re
from functools import lru_cache
from typing import Any

from index_store.generation.snapshot import Snapshot
from ontology_packs.coercion.dates import local_instant
from ontology_packs.confidence import Value
from ontology_packs.errors import InvalidValue
from ontology_packs.fields import PLAIN_FIELDS, Cast, Field, as_typed
from ontology_packs.names import fold, unlinked
from recall.query.names import register_name_functions

NATURAL_KINDS = ("number", "datetime", "declared")  # what an untyped value is tried as, and the order they sort in
CAST_OF_JSON_TYPE: dict[type, Cast] = {bool: "boolean", int: "number", float: "number", str: "text"}
_PATH_SEGMENT = re.compile(r"(?:[^.\\]|\\.)+", re.DOTALL)


def register_functions(snapshot: Snapshot) -> None:
    """Adds the SQL functions to the snapshot's connection."""
    declared = {f"{found.name}.{name}": field for found in snapshot.catalog for name, field in found.fields.items()}

    @lru_cache(maxsize=20_000, typed=True)
    def cast_value(cast: str, value: Value | None, field_label: str | None) -> Value | None:
        """A value read as a type. `field_label` is the `Type.field` that declares it, if any does."""
        return None if value is None else _cast(cast, as_typed(value), declared.get(field_label or ""))

    register = snapshot.connection.create_function
    register("cast_value", 3, cast_value, deterministic=True)
    register("fold", 1, _fold_text, deterministic=True)
    register("local_instant", 3, _local_instant)
    register("property_contains", 3, _property_contains, deterministic=True)
    register_name_functions(snapshot)


def _fold_text(value: Any) -> Any:
    return fold(value) if isinstance(value, str) else value


def _local_instant(value: str | None, words: str | None, times_too: bool) -> str | None:
    return value and local_instant(value, words or "", times_too=times_too)


def is_code(text: str) -> bool:
    """Whether it is digits with a leading zero, such as a postcode. Those are no number unless a type says so."""
    return re.fullmatch(r"0\d+", text) is not None


def kind_of(text: str) -> str:
    """The cast that suits a value that no pack declares."""
    if not is_code(text):
        for kind in ("number", "datetime", "boolean"):
            if _cast(kind, text, None) is not None:
                return kind
    return "text"


def _cast(cast: str, text: str, field: Field | None) -> Value | None:
    """The text read as a type, or None if it is not of that type.

    Beside the plain types there are three casts. `declared` is text as its field reads it. `natural` is the first of
    `NATURAL_KINDS` that fits, and `kind` is the place of that one in the list.
    """
    if cast == "kind":
        kind, _ = _natural(text, field)
        return NATURAL_KINDS.index(kind)
    if cast == "natural":
        _, value = _natural(text, field)
        return value.removesuffix("T00:00:00Z") if isinstance(value, str) else value
    plain_type = "text" if cast == "declared" else cast
    try:
        # A declared field's own coercion comes first, so that a value that validates is also queryable.
        if field and field.cast == plain_type and cast != "text":
            value = field.coerce(text)
            return unlinked(value) if isinstance(value, str) else value
        return PLAIN_FIELDS[plain_type].read(text)
    except InvalidValue:
        return None


def _natural(text: str, field: Field | None) -> tuple[str, Value | None]:
    """The first of `NATURAL_KINDS` that the text can be read as, and its value."""
    if field or not is_code(text):
        for kind in ("number", "datetime"):
            if (value := _cast(kind, text, field)) is not None:
                return kind, value
    return "declared", _cast("declared", text, field)


def values_at(document: Any, key_path: str) -> list[Any]:
    """The values in a note's properties at a dotted key. A list on the way is searched through."""
    found = [document]
    for segment in _PATH_SEGMENT.findall(key_path):
        key = re.sub(r"\\(.)", r"\1", segment)  # without its escapes
        holders = []
        for value in found:
            holders += value if isinstance(value, list) else [value]
        found = [holder[key] for holder in holders if isinstance(holder, dict) and key in holder]
    return found


@lru_cache(maxsize=4)
def _property_contains(properties: str, key_path: str, wanted: str) -> bool:
    """Whether any value at the key contains `wanted`, which is JSON. A list contains each of its scalars."""
    operand = json.loads(wanted)
    is_scalar = not isinstance(operand, list | dict)
    for value in values_at(json.loads(properties), key_path):
        if _contains(value, [operand] if is_scalar and isinstance(value, list) else operand):
            return True
    return False


def _contains(value: Any, wanted: Any) -> bool:
    """JSON containment. Properties hold scalars as typed, so these are read as the operand's type."""
    if isinstance(wanted, dict):
        return isinstance(value, dict) and all(key in value and _contains(value[key], wanted[key]) for key in wanted)
    if isinstance(wanted, list):
        items = [value] if isinstance(value, str) else value
        return isinstance(items, list) and all(any(_contains(item, part) for item in items) for part in wanted)
    if wanted is None or not isinstance(value, str):
        return value is wanted
    cast = CAST_OF_JSON_TYPE[type(wanted)]
    found = _cast(cast, value, None)
    return found is not None and found == _cast(cast, as_typed(wanted), None)
