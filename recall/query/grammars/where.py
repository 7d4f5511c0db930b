"""The `where` grammar: branches of `and`, `or` and `not` over leaves that each have a path and one operator."""

from typing import Any

from msgspec.structs import replace
from pydantic import ValidationError

from ontology_packs.catalog import EntityType
from ontology_packs.coercion.dates import is_relative
from ontology_packs.errors import BadUserInput, unknown
from ontology_packs.names import unlinked
from ontology_packs.validation import problems_of
from recall.query import predicate as p
from recall.query.context import Context
from recall.query.grammars.addresses import data_addresses, property_address
from recall.query.grammars.operands import ORDERED, Operands, expected, shown
from recall.query.grammars.untyped import cast_for
from recall.query.names import holds_names
from recall.request import Address

BRANCHES = ("and", "or", "not")
TEXT_OPERATORS = ("textContains", "textStartsWith")
OPERATORS = ("eq", "ne", "in", *ORDERED, "exists", "contains", *TEXT_OPERATORS)
MAX_DEPTH = 4
MAX_LEAVES = 32
_ADDRESS_KEYS = ("path", "field", "as")
_MAX_OPERAND_DEPTH = 32


def parse_where(where: Any, owner: EntityType | None, context: Context) -> p.Node:
    return _Parser(owner, context).node(where, "where", 1)


class _Parser:
    def __init__(self, owner: EntityType | None, context: Context) -> None:
        self._owner, self._context = owner, context
        self._leaves = 0

    def node(self, node: Any, place: str, depth: int) -> p.Node:
        if depth > MAX_DEPTH:
            raise BadUserInput(f"{place}: where has a depth of at most {MAX_DEPTH}, its leaves included.")
        if not isinstance(node, dict):
            raise BadUserInput(f"{place}: expected a branch or a leaf, not {shown(node)}.")
        for key in node:
            if key not in (valid := (*BRANCHES, *_ADDRESS_KEYS, *OPERATORS)):
                raise unknown(place, "key", key, valid)
        branch = next((key for key in BRANCHES if key in node), None)
        if branch is None:
            return self._leaf(node, place)
        if len(node) > 1:
            raise BadUserInput(f"{place}: a branch has exactly one of and, or, not; this has {', '.join(node)}.")
        if branch == "not":
            return p.Not(self.node(node["not"], f"{place}.not", depth + 1))
        if not isinstance(node[branch], list) or not node[branch]:
            raise BadUserInput(f"{place}.{branch}: expected a list of one or more predicates.")
        parts = [self.node(part, f"{place}.{branch}.{at}", depth + 1) for at, part in enumerate(node[branch])]
        return p.all_of(parts) if branch == "and" else p.AnyOf(tuple(parts))

    def _leaf(self, leaf: dict[str, Any], place: str) -> p.Node:
        self._leaves += 1
        if self._leaves > MAX_LEAVES:
            raise BadUserInput(f"{place}: where has at most {MAX_LEAVES} leaves. `in` takes many values in one.")
        operators = [key for key in leaf if key in OPERATORS]
        if len(operators) != 1:
            raise BadUserInput(
                f"{place}: a leaf has exactly one operator, and this has {' and '.join(operators) or 'none'}. "
                f"Join several leaves with `and`. Operators: {', '.join(OPERATORS)}."
            )
        try:
            given = Address.model_validate({key: leaf[key] for key in _ADDRESS_KEYS if leaf.get(key) is not None})
        except ValidationError as error:
            raise BadUserInput("\n".join(f"{place}.{problem}" for problem in problems_of(error, Address))) from None
        [operator] = operators
        operand, path_place, place = leaf[operator], f"{place}.path", f"{place}.{operator}"
        catalog = self._context.snapshot.catalog
        if operator in TEXT_OPERATORS:
            if given.cast not in (None, "text"):
                raise BadUserInput(f"{place}: this is for text. Leave out `as`.")
            given = given.model_copy(update={"cast": "text"})
        if given.field == "data":
            addresses = data_addresses(catalog, self._owner, given.path, path_place, given.cast)
            return self._on_data(addresses, operator, operand, place)
        address, field = property_address(catalog, self._owner, given.path, path_place, given.cast)
        cast = field.cast if field else given.cast or "text"
        if not (field or given.cast):
            address = replace(address, cast=(cast := cast_for(self._context, address, operator, operand, place)))
        is_of_names = given.cast in (None, "text") and holds_names(catalog, address)
        if operator == "contains" and field:
            declared = Operands(self._context, field.cast, field)
            return p.OnProperty(address, _containment(declared, field.spec.is_list, operand, place), is_of_names)
        if operator == "contains":
            if _is_deeper(operand, _MAX_OPERAND_DEPTH):
                raise BadUserInput(f"{place}: it is nested more than {_MAX_OPERAND_DEPTH} levels deep.")
            return p.OnProperty(address, p.HasJson(operand))
        condition = _condition(Operands(self._context, cast, field), operator, operand, place)
        return p.OnProperty(address, condition, is_of_names and cast == "text")

    def _on_data(self, addresses: list[p.FieldAddress], operator: str, operand: Any, place: str) -> p.Node:
        by_type, errors = [], []
        for address in addresses:
            field = None if address.cast else address.field
            operands = Operands(self._context, address.cast or address.field.cast, field, resolved=True)
            try:
                if operator == "contains":
                    condition = _containment(operands, address.field.spec.is_list, operand, place)
                else:
                    condition = _condition(operands, operator, operand, place)
            except BadUserInput as error:  # it may still suit another type's field of this name
                errors.append(error)
                condition = p.OneOf(())
            by_type.append((address.steps[0][0], p.on_address(address, condition)))
        if len(errors) == len(addresses):
            raise errors[0]
        of_other_notes = not operand if operator == "exists" else None
        return by_type[0][1] if self._owner else p.OnEntity(tuple(by_type), addresses[0].label, of_other_notes)


def _condition(operands: Operands, operator: str, operand: Any, place: str) -> p.Node:
    if operator == "exists":
        return p.Not(p.IsNull()) if expected(bool, operand, place) else p.IsNull()
    if operator in TEXT_OPERATORS:
        return p.HasText(unlinked(expected(str, operand, place)), "anywhere" if operator == "textContains" else "start")
    bounds = operand if isinstance(operand, list) else [operand]
    if operator in ORDERED and operands.cast == "text" and operands.field and any(map(is_relative, bounds)):
        raise BadUserInput(f"{place}: {operands.field.name} is text. To compare dates, add `as: datetime` to the leaf.")
    if operator in ORDERED and operands.cast == "text" and any(type(bound) in (int, float) for bound in bounds):
        raise BadUserInput(
            f"{place}: this orders text against a number, and as text 9 comes after 10. Add `as: number` to the leaf."
        )
    return operands.test(operator, operand, place)


def _containment(operands: Operands, is_list: bool, operand: Any, place: str) -> p.Node:
    """A list contains its elements and any list of them. Another value contains only itself."""
    if isinstance(operand, list) and is_list:
        if len(operand) > MAX_LEAVES:
            raise BadUserInput(f"{place}: expected at most {MAX_LEAVES} values.")
        return p.all_of([operands.test("eq", item, place) for item in operand] or [p.Not(p.OneOf(()))])
    return p.OneOf(()) if isinstance(operand, list | dict) else operands.test("eq", operand, place)


def _is_deeper(value: Any, levels: int) -> bool:
    items = value.values() if isinstance(value, dict) else value if isinstance(value, list) else ()
    return any(levels == 0 or _is_deeper(item, levels - 1) for item in items)
