"""Conditions as people type them, such as `rating>=7`, turned into `filters` or `where`."""

import re
from collections.abc import Sequence
from itertools import islice
from typing import Any, NamedTuple

from index_store.generation.snapshot import Snapshot
from index_store.schema.property_keys import path_fold
from ontology_packs.catalog import Catalog, EntityType
from ontology_packs.coercion.dates import is_relative
from ontology_packs.errors import BadUserInput, InvalidValue, shorten
from ontology_packs.fields import PLAIN_FIELDS, Field
from recall.query.casts import is_code
from recall.query.grammars.addresses import field_address
from recall.query.grammars.operands import ORDERED, as_list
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


class _Condition(NamedTuple):
    name: str
    operator: str  # as `filters` calls it
    operand: Any  # text, a list of texts, or for `isNull` a boolean
    place: str  # how an error names the condition


class _Split(NamedTuple):
    """One way to cut a typed condition at an operator."""

    name: str
    sign: str
    operand: str


class _Vocabulary:
    """The names and values that the vault knows, by which a typed condition is cut in the right places."""

    def __init__(self, snapshot: Snapshot, owner: EntityType | None) -> None:
        self._snapshot = snapshot
        self._owner = owner

    def has_name(self, name: str) -> bool:
        if self._owner:
            return bool(self._owner.field_for_key(name.partition(".")[0]))
        key = path_fold(tuple(name.split(".")))
        return bool(self._snapshot.one("SELECT 1 FROM properties WHERE key_fold = ?", [key]))

    def texts_of(self, name: str) -> list[str]:
        if self._owner is None:
            return texts_of_property(self._snapshot, tuple(name.split(".")))
        owner, field = field_address(self._snapshot.catalog, self._owner, [name], "filter").steps[-1]
        return texts_of_field(self._snapshot, owner, field) if field.cast == "text" else []


def with_conditions(request: Request, conditions: Sequence[str], snapshot: Snapshot) -> Request:
    """The request with these conditions added: to `filters` if it has a declared type, and else to `where`."""
    catalog = snapshot.catalog
    owner = catalog.type_for_schema(request.schema) if request.schema else catalog.named(request.object_type or "")
    vocabulary = _Vocabulary(snapshot, owner)
    parsed = [_parse(text, vocabulary) for text in conditions]
    if owner is None:
        parts = [request.where] if request.where else []
        parts += map(_where_leaf, parsed)
        return request.model_copy(update={"where": parts[0] if len(parts) == 1 else {"and": parts}})
    filters = dict(request.filters or {})
    for condition in parsed:
        predicate = {condition.operator: _field_operand(catalog, owner, condition)}
        earlier = filters.get(condition.name, {})
        is_new_operator = isinstance(earlier, dict) and condition.operator not in earlier
        filters[condition.name] = earlier | predicate if is_new_operator else {"and": [earlier, predicate]}
    return request.model_copy(update={"schema": owner.schema, "filters": filters})


def _parse(text: str, vocabulary: _Vocabulary) -> _Condition:
    place = f"filter {shorten(text)!r}"
    text = text.strip()
    splits = _splits_of(text)
    if not (splits and splits[0].name):
        raise _no_condition(text)
    name, sign, operand = _likeliest(splits, vocabulary)
    unquoted = _QUOTED.sub("", operand)
    if _JOINED.search(unquoted) or (_JOINED.search(f"{name}=") and not vocabulary.has_name(name)):
        raise BadUserInput(
            f"filter {shorten(text)!r} joins conditions. Repeat --filter for `and`; for `or` write `in A,B`."
        )
    if sign.startswith("is "):
        return _Condition(name, "isNull", "not" not in sign, place)
    operator = _SIGNS.get(sign) or _WORDS[sign]
    if operator == "between":
        ends = [without_quotes(end.strip()) for end in re.split(r"\.\.| and ", operand)]
        return _Condition(name, operator, ends, place)
    if operator in ("in", "nin"):
        if number := _THOUSANDS.search(unquoted):
            raise BadUserInput(
                f"filter {shorten(text)!r}: the comma in {number[0]} would end a value. "
                "Leave it out, or put that value in double quotes."
            )
        return _Condition(name, operator, listed_values(operand, vocabulary.texts_of(name)), place)
    if not operand or operand[0] in "<>=~":
        raise _no_condition(text)
    return _Condition(name, operator, without_quotes(operand), place)


def _splits_of(text: str) -> list[_Split]:
    """The ways to cut the text: at each operator that is a word, up to and at the first that is a sign."""
    if len(text) > MAX_QUERY_LENGTH or not text.isprintable():
        return []
    quoted_name = _QUOTED.match(text)
    splits = []
    for found in islice(_OPERATOR.finditer(text, quoted_name.end() if quoted_name else 0), _MAX_SPLITS):
        name = without_quotes(text[: found.start()].strip())
        splits.append(_Split(name, found[0].strip().lower(), text[found.end() :].strip()))
        if found[0] in _SIGNS:
            break
    return splits


def _likeliest(splits: list[_Split], vocabulary: _Vocabulary) -> _Split:
    """The cut that was most likely meant. A name may hold a word such as `in`, so the longest known name wins."""
    if len(splits) > 1:
        for split in reversed(splits):
            if vocabulary.has_name(split.name):
                return split
    return splits[-1] if splits[-1].sign in _SIGNS else splits[0]


def _no_condition(text: str) -> BadUserInput:
    return BadUserInput(f"filter {shorten(text)!r} is not a condition. Write {SYNTAX}; quote it in a shell.")


def _field_operand(catalog: Catalog, owner: EntityType, condition: _Condition) -> Any:
    """The operand in the JSON type that `filters` expects for the field."""
    name, operator, operand, place = condition
    field = field_address(catalog, owner, [name], place).field
    if operator in ("isNull", "contains", "startsWith") or field.cast not in ("number", "boolean"):
        return operand
    reader = PLAIN_FIELDS["number"] if field.spec.type == "integer" else field  # a bound need not be whole

    def read(text: str) -> Any:
        try:
            return reader.read(text)
        except InvalidValue as cause:
            raise BadUserInput(
                f"{place}: {name} is {field.type_label}, and {shorten(text)!r} is not: {cause}."
            ) from None

    return [read(text) for text in operand] if isinstance(operand, list) else read(operand)


def _where_leaf(condition: _Condition) -> dict[str, Any]:
    """The condition as `where` has it, with the type that all its operands can be read as."""
    name, operator, operand, place = condition
    leaf: dict[str, Any] = {"path": name.split(".")}
    if operator == "isNull":
        return leaf | {"exists": not operand}
    if operator == "contains":
        return leaf | {"textContains": operand}
    if operator == "startsWith":
        return leaf | {"textStartsWith": operand}
    texts = as_list(operand)
    casts = (cast for cast, field in PLAIN_FIELDS.items() if cast != "text" and _reads_all(field, texts))
    if cast := next(casts, None):
        leaf["as"] = cast
    elif operator in ORDERED and not any(map(is_relative, texts)) and any(re.search(r"\d", text) for text in texts):
        raise BadUserInput(f"{place}: {texts[0]!r} is no plain number or date. To compare with units, pass --schema.")
    if operator == "nin":
        return {"not": leaf | {"in": operand}}
    return leaf | {operator: operand}


def _reads_all(field: Field, texts: list[str]) -> bool:
    """Whether each text is a value of the field's type."""
    try:
        return all(field.read(text) is not None and not is_code(text) for text in texts)
    except InvalidValue:
        return False
