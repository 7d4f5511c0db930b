"""Bases over an entity's fields, where a value may be unknown, and amounts have units."""

from collections.abc import Callable
from datetime import UTC, datetime
from typing import Any

from ontology_packs.expressions.bases.evaluation import Bases, Row
from ontology_packs.expressions.bases.values import Day, is_true, moved, read_duration, type_of
from ontology_packs.expressions.durations import DAY, UNITS, Duration
from ontology_packs.expressions.evaluator import ORDERINGS
from ontology_packs.expressions.limits import Failure, spend
from ontology_packs.expressions.syntax import Node, constant
from ontology_packs.expressions.world import File, Vault
from ontology_packs.formulas.trees import RECUR
from ontology_packs.formulas.values import Quantity, as_duration, is_length, on_calendar

TODAY = "today()"  # stands among the fields that a formula has read
_EQUALITIES = ("==", "!=")
_KEEP_THE_UNIT = {"abs", "ceil", "floor", "round", "sum", "mean", "median", "stddev", "min", "max"}
_SHORT_OF_THE_GOAL = 0.9  # months differ in length, so the estimate of a number of steps starts short

# A field's value by its name. The flag says that one which nothing states is null, and not unknown.
Read = Callable[[str, bool], Any]


class Unknown(Exception):
    """The result depends on fields that have no value."""

    def __init__(self, *names: str) -> None:
        self.names = names


class FieldFormula(Bases):
    """One evaluation. `used` lists the fields that its result rests on."""

    def __init__(self, read: Read, day: str) -> None:
        super().__init__(Vault(Day.fromisoformat(day).replace(tzinfo=UTC)), {}, None)
        self._read = read
        self.used: list[str] = []

    def result_of(self, tree: Node) -> Any:
        """The value of a formula's tree. Raises `Unknown` or `Failure`."""
        return self.evaluate(tree, Row(File(), {}))

    def index(self, owner: Any, key: Any) -> Any:
        return super().index(as_duration(owner) if key in UNITS else owner, key)

    def operation(self, node: Node, scope: Row) -> Any:
        kind, operator, parts = node
        if kind == "field":
            return self._field(operator)
        if kind == "call":
            return self._own_call(node, scope)
        if operator in ("&&", "||"):
            return self._either(parts[0], parts[1], scope, deciding=operator == "||")
        if kind == "binary":
            return self._binary(operator, *self._all_of(parts, scope), scope=scope)
        if operator == "!":
            return super().operation(node, scope)
        sign = -1.0 if operator == "-" else 1.0
        return self._binary("*", self.value(parts[0], scope), sign, scope=scope)

    def apply(self, name: str, given: list[Any], is_method: bool, scope: Row) -> Any:
        """Calls a function with values. One such as `sum` or `round` keeps their unit, and refuses a mix of units."""
        if name == "duration":
            given = list(map(on_calendar, given))
        if name not in _KEEP_THE_UNIT:
            return super().apply(name, given, is_method, scope)
        items = given[0] if given and isinstance(given[0], list) else given
        quantities = [item for item in items if isinstance(item, Quantity)]
        for other in quantities:
            _require_one_unit(quantities[0], other)
        result = super().apply(name, given, is_method, scope)
        if not quantities or result is None:
            return result
        return Quantity(result, quantities[0].unit, any(quantity.is_scaled for quantity in quantities))

    def _field(self, name: str, *, may_be_missing: bool = False) -> Any:
        self.used.append(name)
        return self._read(name, may_be_missing)

    def _own_call(self, node: Node, scope: Row) -> Any:
        """The value of a call.

        Here `recur()` exists, `today()` is noted as used, and `isEmpty()` takes a missing field.
        """
        called, *arguments = node.parts
        if called.kind == "name" and called.value == RECUR:
            return self._recur(*arguments, scope=scope)
        if called.kind == "name" and called.value == "today":
            self.used.append(TODAY)
        if called.kind == "index" and called.parts[0].kind == "field" and called.parts[1].value == "isEmpty":
            return self._field(called.parts[0].value, may_be_missing=True) in (None, "", [])
        return super().operation(node, scope)

    def _all_of(self, parts: tuple[Node, ...], scope: Row) -> list[Any]:
        """The values of the parts.

        It goes on past an unknown one, so that `Unknown` names every input that is lacking.
        """
        values: list[Any] = []
        lacking: list[str] = []
        for part in parts:
            try:
                values.append(self.value(part, scope))
            except Unknown as unknown:
                lacking += unknown.names
        if lacking:
            raise Unknown(*lacking)
        return values

    def _either(self, left: Node, right: Node, scope: Row, *, deciding: bool) -> bool:
        """The value of `||`, which a true side decides, or of `&&`, which a false side does.

        A side that decides is all that the result rests on, even if the other is unknown.
        """
        start = len(self.used)
        lacking: list[str] = []
        for side in (left, right):
            before = len(self.used)
            try:
                if is_true(self.value(side, scope)) == deciding:
                    del self.used[start:before]
                    return deciding
            except Unknown as unknown:
                lacking += unknown.names
            except Failure:
                if not lacking:  # or the unknown side might have kept this one from being tried
                    raise
        if lacking:
            raise Unknown(*lacking)
        return not deciding

    def _binary(self, operator: str, left: Any, right: Any, *, scope: Row) -> Any:
        """The value of an operator on two values, with their units checked and carried into the result."""
        if operator not in _EQUALITIES and (left is None or right is None):
            return False if operator in ORDERINGS else None
        if isinstance(left, datetime) or isinstance(right, datetime):
            left = on_calendar(left)
            right = on_calendar(right)
        if operator != "*" and (_meets_time(left, right) or _meets_time(right, left)):
            left = as_duration(left)
            right = as_duration(right)
        if operator == "/" and isinstance(left, Duration) and isinstance(right, Duration):
            return left.mean_total("months") / right.mean_total("months")
        if operator in ORDERINGS and {type_of(left), type_of(right)} in ({"duration", "number"}, {"date", "number"}):
            raise Failure('it compares a time with a bare number. Give the number a unit, as in "30d"')
        if operator != "*" and is_length(left) == is_length(right):
            _require_one_unit(left, right)
        result = super().operation(Node("binary", operator, (constant(left), constant(right))), scope)
        return _with_unit(result, operator, left, right) if type_of(result) == "number" else result

    def _recur(self, first: Node, step: Node, goal: Node, *, scope: Row) -> datetime | None:
        """The earliest of `first`, `first + step`, `first + 2 * step`, … that is not before `goal`.

        Each is counted from `first`, so a short month on the way moves no later date.
        """
        start, end = self._all_of((first, goal), scope)
        if start is None or end is None:
            return None
        if not (isinstance(start, datetime) and isinstance(end, datetime)):
            raise Failure("recur() takes a first date, the length of a step, and the date to reach")
        if start >= end:
            return start
        length = on_calendar(self.value(step, scope))
        if length is None:
            return None
        if isinstance(length, str):
            length = read_duration(length)
        if not isinstance(length, Duration) or length.mean_total() < DAY:
            raise Failure("recur() needs a step of a day or more")
        count = max(1, int((end - start).days / length.mean_total("days") * _SHORT_OF_THE_GOAL))
        while (reached := moved(start, length.times(count))) < end:
            spend()
            count += 1
        return reached


def _meets_time(value: Any, other: Any) -> bool:
    """Whether `value` is a length that must become a `Duration`: `other` is a time, or a length in another unit."""
    if not is_length(value):
        return False
    if isinstance(other, str):
        return read_duration(other) is not None
    return isinstance(other, datetime | Duration) or (is_length(other) and other.unit != value.unit)


def _require_one_unit(left: Any, right: Any) -> None:
    if isinstance(left, Quantity) and isinstance(right, Quantity) and left.unit != right.unit:
        raise Failure(f"it mixes {left.unit} and {right.unit}, and nothing is converted")


def _with_unit(number: float, operator: str, left: Any, right: Any) -> float:
    """An operator's result with the unit of its operands. A ratio has none, and money a month times months is money."""
    quantities = [side for side in (left, right) if isinstance(side, Quantity)]
    is_ratio = operator == "/" and isinstance(right, Quantity) and not (right.is_length and _is_money(left))
    if not quantities or is_ratio:
        return float(number)
    leading = next(filter(_is_money, quantities), quantities[0])
    is_scaled = operator in ("*", "/") or any(quantity.is_scaled for quantity in quantities)
    result = Quantity(number, leading.unit, is_scaled)
    if result.is_length and any(quantity.stated for quantity in quantities):
        result.stated = _stated_result(operator, left, right, leading.unit)
    return result


def _stated_result(operator: str, left: Any, right: Any, unit: str) -> Duration | None:
    """A sum or a multiple of lengths, in the units that they were written in."""
    if operator in ("+", "-"):
        first = on_calendar(left if is_length(left) else Quantity(left, unit))
        second = on_calendar(right if is_length(right) else Quantity(right, unit))
        total: Duration = first.plus(second.times(-1 if operator == "-" else 1))
        return total
    if operator == "*" and is_length(left) != is_length(right):
        length, factor = (left, right) if is_length(left) else (right, left)
        multiple: Duration = on_calendar(length).times(factor)
        return multiple
    return None


def _is_money(value: Any) -> bool:
    return isinstance(value, Quantity) and not value.is_length
