"""The `filters` grammar: `{field: {operator: operand}}`."""

from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from ontology_packs.catalog import EntityType
from ontology_packs.errors import BadUserInput, InvalidValue, shorten, unknown
from ontology_packs.fields import Field
from recall.query.context import Context
from recall.query.grammars.addresses import field_address
from recall.query.grammars.operands import ORDERED, Operands, expected, shown
from recall.query.predicate import AnyOf, HasText, IsNull, Node, Not, all_of, on_address

OPERATORS = ("eq", "ne", *ORDERED, "in", "nin", "contains", "startsWith", "isNull", "and", "or")
MAX_DEPTH = 6
MAX_OPERATORS = 256


def parse_filters(filters: Mapping[str, Any], owner: EntityType, context: Context) -> list[Node]:
    """One condition for each field that `filters` names."""
    parser = _Parser(context)
    parts: list[Node] = []
    for name, predicate in filters.items():
        place = f"filters.{shorten(name)}"
        if name in ("and", "or", "not") and name not in owner.fields:
            raise BadUserInput(
                f'{place}: `{name}` across fields belongs in `where`, with "field": "data" in each leaf.'
            )
        address = field_address(context.snapshot.catalog, owner, [name], place)
        parts.append(on_address(address, parser.condition(address.field, predicate, place, 1)))
    return parts


class _Parser:
    def __init__(self, context: Context) -> None:
        self._context = context
        self._operators = 0

    def condition(self, field: Field, predicate: Any, place: str, depth: int) -> Node:
        """The tests of one `{operator: operand}` object, all of which must hold."""
        if not isinstance(predicate, dict) or not predicate:
            example = shown(predicate) if isinstance(predicate, str | int | float) else "…"
            raise BadUserInput(f'{place}: expected an object with an operator, such as {{"eq": {example}}}.')
        self._operators += len(predicate)
        if depth > MAX_DEPTH or self._operators > MAX_OPERATORS:
            raise BadUserInput(f"{place}: filters may have {MAX_OPERATORS} operators, nested {MAX_DEPTH} deep.")
        tests = [
            self._test(field, operator, operand, f"{place}.{shorten(operator)}", depth)
            for operator, operand in predicate.items()
        ]
        return all_of(tests)

    def _test(self, field: Field, operator: str, operand: Any, place: str, depth: int) -> Node:
        if operator not in OPERATORS:
            raise unknown(place, "operator", operator, OPERATORS)
        if operator in ("and", "or"):
            if not isinstance(operand, list) or not operand:
                raise BadUserInput(f"{place}: expected a list of one or more predicates, not {shown(operand)}.")
            parts = [self.condition(field, part, f"{place}.{at}", depth + 1) for at, part in enumerate(operand)]
            return all_of(parts) if operator == "and" else AnyOf(tuple(parts))
        if operator == "isNull":
            return IsNull() if expected(bool, operand, place) else Not(IsNull())
        if operator in ("contains", "startsWith"):
            return _text_test(field, operator, operand, place)
        if operator in ORDERED and field.cast not in ("number", "datetime") and not field.keeps_currency:
            raise BadUserInput(f"{place}: {field.name} is {field.type_label}, which has no order. Use eq or in.")
        return Operands(self._context, field.cast, field, strict=True, resolved=True).test(operator, operand, place)


def _text_test(field: Field, operator: str, operand: Any, place: str) -> Node:
    if field.cast != "text":
        raise BadUserInput(f"{place}: {field.name} is {field.type_label}, and {operator} is for text. Use between.")
    operand = expected(str, operand, place)
    if field.spec.type == "enum" or (field.is_free_text and operand.startswith("[[")):
        with suppress(InvalidValue):
            operand = str(field.read(operand))
    return HasText(operand, "anywhere" if operator == "contains" else "start")
