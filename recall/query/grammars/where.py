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
from recall.query.grammars.operands import ORDERED, Operands, as_list, expected, shown
from recall.query.grammars.untyped import cast_for
from recall.query.names import holds_names
from recall.request import Address

BRANCHES = ("and", "or", "not")
TEXT_OPERATORS = ("textContains", "textStartsWith")
OPERATORS = ("eq", "ne", "in", *ORDERED, "exists", "contains", *TEXT_OPERATORS)
MAX_DEPTH = 4
MAX_LEAVES = 32
_ADDRESS_KEYS = ("path", "field", "as")
_KEYS = (*BRANCHES, *_ADDRESS_KEYS, *OPERATORS)
_MAX_OPERAND_DEPTH = 32


def parse_where(where: Any, owner: EntityType | None, context: Context) -> p.Node:
    return _Parser(owner, context).node(where, "where", 1)


class _Parser:
    def __init__(self, owner: EntityType | None, context: Context) -> None:
        self._owner = owner
        self._context = context
        self._leaves = 0

    def node(self, node: Any, place: str, depth: int) -> p.Node:
        """The predicate of a branch or a leaf. `place` says in an error where it stands."""
        if depth > MAX_DEPTH:
            raise BadUserInput(f"{place}: where has a depth of at most {MAX_DEPTH}, its leaves included.")
        if not isinstance(node, dict):
            raise BadUserInput(f"{place}: expected a branch or a leaf, not {shown(node)}.")
        for key in node:
            if key not in _KEYS:
                raise unknown(place, "key", key, _KEYS)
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
        operator = _operator_of(leaf, place)
        given = _address_of(leaf, operator, place)
        catalog = self._context.snapshot.catalog
        if given.field == "data":
            addresses = data_addresses(catalog, self._owner, given.path, f"{place}.path", given.cast)
            return self._on_data(addresses, operator, leaf[operator], f"{place}.{operator}")
        return self._on_property(given, operator, leaf[operator], place)

    def _on_property(self, given: Address, operator: str, operand: Any, leaf_place: str) -> p.Node:
        """A leaf on a note's own property."""
        catalog = self._context.snapshot.catalog
        place = f"{leaf_place}.{operator}"
        address, field = property_address(catalog, self._owner, given.path, f"{leaf_place}.path", given.cast)
        cast = field.cast if field else given.cast
        if cast is None:
            cast = cast_for(self._context, address, operator, operand, place)
            address = replace(address, cast=cast)
        operands = Operands(self._context, cast, field)
        is_of_names = given.cast in (None, "text") and holds_names(catalog, address)
        if operator != "contains":
            return p.OnProperty(address, _condition(operands, operator, operand, place), is_of_names and cast == "text")
        if field:
            return p.OnProperty(address, _containment(operands, field.spec.is_list, operand, place), is_of_names)
        if _is_deeper(operand, _MAX_OPERAND_DEPTH):
            raise BadUserInput(f"{place}: it is nested more than {_MAX_OPERAND_DEPTH} levels deep.")
        return p.OnProperty(address, p.HasJson(operand))

    def _on_data(self, addresses: list[p.FieldAddress], operator: str, operand: Any, place: str) -> p.Node:
        """A leaf on an entity's field. Without a type in the request, several types may declare that field."""
        by_type = []
        errors = []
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
        if self._owner:
            [(_, on_field)] = by_type
            return on_field
        of_other_notes = not operand if operator == "exists" else None
        return p.OnEntity(tuple(by_type), addresses[0].label, of_other_notes)


def _operator_of(leaf: dict[str, Any], place: str) -> str:
    operators = [key for key in leaf if key in OPERATORS]
    if len(operators) != 1:
        raise BadUserInput(
            f"{place}: a leaf has exactly one operator, and this has {' and '.join(operators) or 'none'}. "
            f"Join several leaves with `and`. Operators: {', '.join(OPERATORS)}."
        )
    return operators[0]


def _address_of(leaf: dict[str, Any], operator: str, place: str) -> Address:
    """The leaf's `path`, `field` and `as`. An operator on text implies `as: text`."""
    try:
        given = Address.model_validate({key: leaf[key] for key in _ADDRESS_KEYS if leaf.get(key) is not None})
    except ValidationError as error:
        raise BadUserInput("\n".join(f"{place}.{problem}" for problem in problems_of(error, Address))) from None
    if operator not in TEXT_OPERATORS:
        return given
    if given.cast not in (None, "text"):
        raise BadUserInput(f"{place}.{operator}: this is for text. Leave out `as`.")
    return given.model_copy(update={"cast": "text"})


def _condition(operands: Operands, operator: str, operand: Any, place: str) -> p.Node:
    """The test for any operator but `contains`."""
    if operator == "exists":
        return p.Not(p.IsNull()) if expected(bool, operand, place) else p.IsNull()
    if operator in TEXT_OPERATORS:
        return p.HasText(unlinked(expected(str, operand, place)), "anywhere" if operator == "textContains" else "start")
    bounds = as_list(operand)
    if operator in ORDERED and operands.cast == "text" and operands.field and any(map(is_relative, bounds)):
        raise BadUserInput(f"{place}: {operands.field.name} is text. To compare dates, add `as: datetime` to the leaf.")
    if operator in ORDERED and operands.cast == "text" and any(type(bound) in (int, float) for bound in bounds):
        raise BadUserInput(
            f"{place}: this orders text against a number, and as text 9 comes after 10. Add `as: number` to the leaf."
        )
    return operands.test(operator, operand, place)


def _containment(operands: Operands, is_list: bool, operand: Any, place: str) -> p.Node:
    """The test for `contains`. A list contains its elements and any list of them, and another value only itself."""
    never = p.OneOf(())
    if not isinstance(operand, list | dict):
        return operands.test("eq", operand, place)
    if isinstance(operand, dict) or not is_list:
        return never
    if len(operand) > MAX_LEAVES:
        raise BadUserInput(f"{place}: expected at most {MAX_LEAVES} values.")
    if not operand:
        return p.Not(never)
    return p.all_of([operands.test("eq", item, place) for item in operand])


def _is_deeper(value: Any, levels: int) -> bool:
    """Whether lists and objects are nested in it more than so many levels deep."""
    if not isinstance(value, list | dict):
        return False
    items = value.values() if isinstance(value, dict) else value
    return any(levels == 0 or _is_deeper(item, levels - 1) for item in items)
