"""What the names, members and operators of Bases mean."""

from collections.abc import Mapping
from datetime import datetime
from typing import Any, NamedTuple

from ontology_packs.expressions.bases import values
from ontology_packs.expressions.bases.functions import FIELDS, GLOBALS, METHODS, Place, duration
from ontology_packs.expressions.bases.values import Properties, as_text, is_true, plain, type_of
from ontology_packs.expressions.durations import Duration, milliseconds
from ontology_packs.expressions.evaluator import ORDERINGS, Evaluator
from ontology_packs.expressions.javascript import arithmetic, units
from ontology_packs.expressions.limits import MAX_QUOTED, Failure, spend
from ontology_packs.expressions.links import Link
from ontology_packs.expressions.signatures import unknown_function
from ontology_packs.expressions.syntax import Node
from ontology_packs.expressions.world import File, Vault

OVER_ITEMS = {"filter": (1,), "map": (1,), "reduce": (1, 2)}  # with how many arguments each takes


class Row(NamedTuple):
    """The file that an expression is worked out for, and what is known so far."""

    file: File
    formulas: dict[str, Any]  # those worked out so far
    variables: Mapping[str, Any] = {}


class Bases(Evaluator[Row]):
    def __init__(self, vault: Vault, formulas: Mapping[str, Node | Failure], this: str | None) -> None:
        self.vault = vault
        self._formulas = formulas
        self._this = Properties(vault.file(this), is_this=True) if this else None

    def value(self, node: Node, scope: Row) -> Any:
        if node.kind == "index" and node.parts[0].value == "formula" and node.parts[0].kind == "name":
            return self._formula(as_text(self.value(node.parts[1], scope)), scope)
        value = Evaluator.value(self, node, scope)
        return list(map(plain, value)) if node.kind == "list" else value

    def _formula(self, name: str, row: Row) -> Any:
        """The value of one of the base's formulas. It, or its failure, is kept with the row."""
        if name not in row.formulas:
            formula = self._formulas.get(name, Failure(f'there is no formula "{name[:MAX_QUOTED]}"'))
            # Only the formula itself can see this, while it is being worked out.
            row.formulas[name] = Failure(f'the formula "{name[:MAX_QUOTED]}" depends on itself')
            try:
                if isinstance(formula, Failure):
                    raise Failure(str(formula))
                row.formulas[name] = self.evaluate(formula, Row(row.file, row.formulas))
            except Failure as failure:
                row.formulas[name] = failure
        value = row.formulas[name]
        if isinstance(value, Failure):
            raise Failure(str(value))
        return value

    def name(self, name: str, scope: Row) -> Any:
        if name in scope.variables:
            return scope.variables[name]
        if name == "file":
            return scope.file
        if name == "this":
            if not self._this:
                raise Failure("`this` is no note: name one with --this")
            return self._this
        return Properties(scope.file) if name == "note" else Properties(scope.file).get(name)

    def index(self, owner: Any, key: Any) -> Any:
        kind = type_of(owner)
        if isinstance(key, str) and key in FIELDS.get(kind, ()):
            return FIELDS[kind][key](owner)
        if owner is None or key is None:
            return None
        if isinstance(owner, Properties) and owner.is_this and key in ("file", "note"):
            return owner.file if key == "file" else Properties(owner.file)
        if kind == "object":
            return owner.get(as_text(key))
        if kind in ("list", "string") and type_of(key) == "number":
            items = units(owner) if kind == "string" else owner
            return items[int(key)] if -len(items) <= key < len(items) else None
        raise Failure(f'a {kind} has no field "{as_text(key)[:MAX_QUOTED]}"')

    def operation(self, node: Node, scope: Row) -> Any:
        kind, operator, parts = node
        if kind == "call":
            return self._call(parts[0], parts[1:], scope)
        left = self.value(parts[0], scope)
        if operator == "!":
            return not is_true(left)
        if kind == "unary":
            return self._arithmetic("*", left, -1.0 if operator == "-" else 1.0)
        if operator == "&&":
            return is_true(left) and is_true(self.value(parts[1], scope))
        if operator == "||":
            return is_true(left) or is_true(self.value(parts[1], scope))
        right = self.value(parts[1], scope)
        if operator == "==":
            return values.equal(self.vault, left, right)
        if operator == "!=":
            return not values.equal(self.vault, left, right)
        if operator in ORDERINGS:
            return self._compare(operator, left, right)
        return self._arithmetic(operator, left, right)

    def _call(self, called: Node, arguments: tuple[Node, ...], scope: Row) -> Any:
        """The value of a call. A method that does not take null gives null for it."""
        if called.kind == "name" and called.value == "if":
            if len(arguments) not in (2, 3):
                raise Failure("if() takes a condition and one or two results")
            condition, then, *otherwise = arguments
            if is_true(self.value(condition, scope)):
                return self.value(then, scope)
            return self.value(otherwise[0], scope) if otherwise else None
        if missing := missing_function(called):
            raise missing
        is_method = called.kind == "index"
        name = called.parts[1].value if is_method else called.value
        given = []
        if is_method:
            owner = plain(self.value(called.parts[0], scope))
            if owner is None and not METHODS.find(name, ("null", *["string"] * len(arguments))):
                return None
            if name in OVER_ITEMS:
                return self._over_items(name, owner, arguments, scope)
            given.append(owner)
        given += [plain(self.value(argument, scope)) for argument in arguments]
        return self.apply(name, given, is_method, scope)

    def apply(self, name: str, given: list[Any], is_method: bool, scope: Row) -> Any:
        """Calls a function with values."""
        functions = METHODS if is_method else GLOBALS
        types = tuple(map(type_of, given))
        function = functions.find(name, types)
        if not function and is_method and isinstance(given[0], Link):  # a link is also its own text
            function = functions.find(name, ("string", *types[1:]))
            given[0] = given[0].target
        if not function:
            raise functions.refusal(name, types)
        return function(Place(self.vault, scope.file.path), *given)

    def _over_items(self, name: str, items: Any, arguments: tuple[Node, ...], scope: Row) -> Any:
        """The value of `map`, `filter` or `reduce`, whose first argument is worked out for each item."""
        if not isinstance(items, list) or len(arguments) not in OVER_ITEMS[name]:
            raise Failure(f"{name}() cannot be used with a {type_of(items)} and {len(arguments)} arguments")

        def result(index: int, **more: Any) -> Any:
            spend()
            variables = {**scope.variables, "value": items[index], "index": index, **more}
            return self.value(arguments[0], Row(scope.file, scope.formulas, variables))

        if name == "map":
            return [plain(result(index)) for index in range(len(items))]
        if name == "filter":
            return [item for index, item in enumerate(items) if is_true(result(index))]
        total = self.value(arguments[1], scope) if len(arguments) > 1 else None
        for index in range(len(items)):
            total = result(index, acc=total)
        return total

    def _compare(self, operator: str, left: Any, right: Any) -> bool | None:
        """Orders two values as numbers, or as text if neither is one. A number is neither below nor above a text."""
        if left is None or right is None:
            return None
        left_number = self._magnitude(left, right)
        right_number = self._magnitude(right, left)
        if left_number is None and right_number is None:
            return ORDERINGS[operator](as_text(left), as_text(right))
        if left_number is None or right_number is None:
            return False
        return ORDERINGS[operator](left_number, right_number)

    def _magnitude(self, value: Any, other: Any) -> float | None:
        """The number by which a value is ordered. Text is read as the kind of value that it is compared with."""
        if not isinstance(value, str) or isinstance(other, str):
            return values.magnitude(value)
        if isinstance(other, datetime):
            return values.magnitude(values.read_date(value, other.tzinfo))
        if isinstance(other, Duration):
            return values.magnitude(values.read_duration(value))
        return values.read_number(value)

    def _arithmetic(self, operator: str, left: Any, right: Any) -> Any:
        """The value of `+`, `-`, `*`, `/` or `%`, by the types of its operands."""
        match type_of(left), operator, type_of(right):
            case "number", _, "number":
                return arithmetic(operator, left, right)
            case "date" | "duration", "+" | "-", "duration" | "string" if _is_length(operator, right):
                length = duration(right) if isinstance(right, str) else right
                length = length.times(1 if operator == "+" else -1)
                return left.plus(length) if isinstance(left, Duration) else values.moved(left, length)
            case "date", "-", "date":
                return Duration.of([("milliseconds", milliseconds(left) - milliseconds(right))])
            case "duration", "+", "date":
                return values.moved(right, left)
            case "duration", "*" | "/", "number":
                return left.times(right) if operator == "*" else left.times(1, right)
            case ("string", "+", _) | (_, "+", "string"):
                return as_text(left) + as_text(right)
            case ("null", _, _) | (_, _, "null"):
                return None
            case "list", "+", "list":
                return left + right
        raise Failure(f"{type_of(left)} {operator} {type_of(right)} has no meaning")


def _is_length(operator: str, right: Any) -> bool:
    """Whether what is added to a date, or taken from it, counts as a duration. Other text is joined to the date."""
    return operator == "-" or not isinstance(right, str) or values.read_duration(right) is not None


def missing_function(called: Node) -> Failure | None:
    """The error for calling this node, if it names no function or method."""
    if called.kind == "name":
        is_known = called.value in GLOBALS.forms or called.value == "if"
        return None if is_known else GLOBALS.refusal(called.value, ())
    name = called.parts[1].value if called.kind == "index" else None
    if not isinstance(name, str):
        return Failure("only a function can be called")
    if name in METHODS.forms or name in OVER_ITEMS:
        return None
    return unknown_function(name, [*METHODS.forms, *OVER_ITEMS])
