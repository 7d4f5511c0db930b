"""Walks an expression's tree. A language says what its names, operators and functions mean."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from typing import Any, Generic, TypeVar

from ontology_packs.expressions.limits import ENTRY_BYTES, ITEM_BYTES, Failure, allow, spend
from ontology_packs.expressions.syntax import Node

Scope = TypeVar("Scope")

ORDERINGS: Mapping[str, Callable[[Any, Any], bool]] = {
    "<": lambda left, right: left < right,
    "<=": lambda left, right: left <= right,
    ">": lambda left, right: left > right,
    ">=": lambda left, right: left >= right,
}


class Evaluator(ABC, Generic[Scope]):
    def evaluate(self, node: Node, scope: Scope) -> Any:
        """The value of a whole expression. Raises `Failure`."""
        try:
            return self.value(node, scope)
        except RecursionError:
            raise Failure("a value is nested too deeply") from None
        except (ArithmeticError, ValueError, OSError):  # OSError is how Windows refuses a date
            raise Failure("a number or a date is out of range") from None

    def value(self, node: Node, scope: Scope) -> Any:
        kind, value, parts = node
        if kind == "constant":
            return value
        if kind == "name":
            return self.name(value, scope)
        spend()
        if kind == "index":
            return self.index(self.value(parts[0], scope), self.value(parts[1], scope))
        if kind == "list":
            spend(ITEM_BYTES * len(parts))
            return [self.value(part, scope) for part in parts]
        if kind == "object":
            spend(ENTRY_BYTES * len(parts))
            return {key: self.value(part, scope) for key, part in zip(value, parts, strict=True)}
        made = self.operation(node, scope)
        if type(made) in (str, list):
            allow(len(made), 1 if type(made) is str else ITEM_BYTES)
        return made

    @abstractmethod
    def name(self, name: str, scope: Scope) -> Any: ...

    @abstractmethod
    def index(self, owner: Any, key: Any) -> Any: ...

    @abstractmethod
    def operation(self, node: Node, scope: Scope) -> Any:
        """The value of any other kind of node, such as an operator or a call."""
