"""Conditions as people type them, such as `rating>=7`, turned into `filters` or `where`."""

import re
from collections.abc import Callable, Sequence
from itertools import islice
from typing import Any

from index_store.generation.snapshot import Snapshot
from index_store.schema.property_keys import path_fold
from ontology_packs.catalog import Catalog, EntityType
from ontology_packs.coercion.dates import is_relative
from ontology_packs.errors import BadUserInput, InvalidValue, shorten
from ontology_packs.fields import PLAIN_FIELDS, Field
from recall.query.casts import is_code
from recall.query.grammars.addresses import field_address
from recall.query.grammars.operands import ORDERED
from recall.query.known_values import listed_values, texts_of_field, texts_of_property, without_quotes
from recall.request import MAX_QUERY_LENGTH, Request

_SIGNS = {">=": "gte", "≥": "gte", "<=": "lte", "≤": "lte", "!=": "ne", "≠": "ne", "<>": "ne", "^=": "startsWith"}
_SIGNS |= {"==": "eq", "=": "eq", ">": "gt", "<": "lt", "~": "contains"}
_WORDS = {"not in": "nin", "in": "in", "between": "between", "contains": "contains", "startswith": "startsWith"}
_OPERATOR = re.compile(
    "|".join([*map(re.escape, _SIGNS), rf" (?:{'|'.join(_WORDS)})(?= )", r" is (?:not )?(?:null|missing)$"]),
    re.IGNORECASE,
)
_QUOTED = re.compile(r"\"[^\"]*\"|'[^']*'")
_JOINED = re.compile(r" (?:and|or|&&|\|\|) [\w .-]{1,80}?(?:[!^]?[=<>~≤≥≠]| is (?:not )?null$)", re.IGNORECASE)
_THOUSANDS = re.compile(r"(?<!\w)[1-9]\d{0,2},000(?!\d)|[$€£]\d{1,3},\d{3}(?!\d)")  # unlike the list 100,200
_MAX_SPLITS = 8
SYNTAX = "FIELD then =, !=, >, >=, <, <=, ~ (contains), ^= (starts with), in A,B, not in A,B, between A..B, or is null"


def with_conditions(request: Request, conditions: Sequence[str], snapshot: Snapshot) -> Request:
    """With a declared type the conditions are on its fields. Without one, on the notes' own properties."""
    catalog = snapshot.catalog
    owner = catalog.type_for_schema(request.schema) if request.schema else catalog.named(request.object_type or "")

    def is_known(name: str) -> bool:
        if owner:
            return bool(owner.field_for_key(name.partition(".")[0]))
        return bool(snapshot.one("SELECT 1 FROM properties WHERE key_fold = ?", [path_fold(tuple(name.split(".")))]))

    def texts_of(name: str) -> list[str]:
        if owner is None:
            return texts_of_property(snapshot, tuple(name.split(".")))
        address = field_address(catalog, owner, [name], "filter")
        return texts_of_field(snapshot, *address.steps[-1]) if address.field.cast == "text" else []

    parsed = [(_split(text, is_known, texts_of), f"filter {shorten(text)!r}") for text in conditions]
    if owner is None:
        leaves = [*([request.where] if request.where else []), *(_leaf(*parts, place) for parts, place in parsed)]
        return request.model_copy(update={"where": leaves[0] if len(leaves) == 1 else {"and": leaves}})
    filters = dict(request.filters or {})
    for (name, operator, operand), place in parsed:
        predicate = {operator: _field_operand(catalog, owner, name, operator, operand, place)}
        earlier = filters.get(name, {})
        is_new = isinstance(earlier, dict) and operator not in earlier
        filters[name] = earlier | predicate if is_new else {"and": [earlier, predicate]}
    return request.model_copy(update={"schema": owner.schema, "filters": filters})


def _split(text: str, is_known: Callable[[str], bool], texts_of: Callable[[str], list[str]]) -> tuple[str, str, Any]:
    """A name may hold a word such as `in`, so the longest name that the vault knows wins."""
    text, splits = text.strip(), []
    if len(text) <= MAX_QUERY_LENGTH and text.isprintable():
        quoted_name = _QUOTED.match(text)
        for found in islice(_OPERATOR.finditer(text, quoted_name.end() if quoted_name else 0), _MAX_SPLITS):
            name = without_quotes(text[: found.start()].strip())
            splits.append((name, found[0].strip().lower(), text[found.end() :].strip()))
            if found[0] in _SIGNS:
                break
    if splits and splits[0][0]:
        fallback = splits[-1] if splits[-1][1] in _SIGNS else splits[0]
        name, sign, operand = next((split for split in splits[::-1] if splits[1:] and is_known(split[0])), fallback)
        if _JOINED.search(_QUOTED.sub("", operand)) or (_JOINED.search(f"{name}=") and not is_known(name)):
            raise BadUserInput(
                f"filter {shorten(text)!r} joins conditions. Repeat --filter for `and`; for `or` write `in A,B`."
            )
        if sign.startswith("is "):
            return name, "isNull", "not" not in sign
        operator = _SIGNS.get(sign) or _WORDS[sign]
        if operator == "between":
            return name, operator, [without_quotes(end.strip()) for end in re.split(r"\.\.| and ", operand)]
        if operator in ("in", "nin"):
            if number := _THOUSANDS.search(_QUOTED.sub("", operand)):
                raise BadUserInput(
                    f"filter {shorten(text)!r}: the comma in {number[0]} would end a value. "
                    "Leave it out, or put that value in double quotes."
                )
            return name, operator, listed_values(operand, texts_of(name))
        if operand and operand[0] not in "<>=~":
            return name, operator, without_quotes(operand)
    raise BadUserInput(f"filter {shorten(text)!r} is not a condition. Write {SYNTAX}; quote it in a shell.")


def _field_operand(catalog: Catalog, owner: EntityType, name: str, operator: str, operand: Any, place: str) -> Any:
    field = field_address(catalog, owner, [name], place).field
    if isinstance(operand, list):
        return [_field_operand(catalog, owner, name, operator, item, place) for item in operand]
    if operator in ("isNull", "contains", "startsWith") or field.cast not in ("number", "boolean"):
        return operand
    try:
        return (PLAIN_FIELDS["number"] if field.spec.type == "integer" else field).read(operand)
    except InvalidValue as cause:
        raise BadUserInput(
            f"{place}: {name} is {field.type_label}, and {shorten(operand)!r} is not: {cause}."
        ) from None


def _leaf(name: str, operator: str, operand: Any, place: str) -> dict[str, Any]:
    leaf: dict[str, Any] = {"path": name.split(".")}
    if operator == "isNull":
        return leaf | {"exists": not operand}
    if operator in ("contains", "startsWith"):
        return leaf | {"textContains" if operator == "contains" else "textStartsWith": operand}
    operands = operand if isinstance(operand, list) else [operand]
    cast = next((cast for cast, field in PLAIN_FIELDS.items() if cast != "text" and _reads_all(field, operands)), None)
    is_ordered = operator in ORDERED and not any(map(is_relative, operands))
    if cast is None and is_ordered and any(re.search(r"\d", text) for text in operands):
        raise BadUserInput(
            f"{place}: {operands[0]!r} is no plain number or date. To compare with units, pass --schema."
        )
    leaf |= {"as": cast} if cast else {}
    return {"not": leaf | {"in": operand}} if operator == "nin" else leaf | {operator: operand}


def _reads_all(field: Field, texts: list[str]) -> bool:
    try:
        return all(field.read(text) is not None and not is_code(text) for text in texts)
    except InvalidValue:
        return False
