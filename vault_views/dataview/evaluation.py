"""What Dataview's names, members and operators mean."""

from collections.abc import Mapping
from datetime import datetime
from typing import Any

from ontology_packs.expressions.durations import UNITS, Duration, milliseconds
from ontology_packs.expressions.evaluator import ORDERINGS, Evaluator
from ontology_packs.expressions.javascript import arithmetic, characters, collated, repeated, units
from ontology_packs.expressions.limits import Failure, spend
from ontology_packs.expressions.syntax import Node
from vault_views.dataview.functions import call
from vault_views.dataview.literals import named_date
from vault_views.dataview.pages import Pages
from vault_views.dataview.values import Extended, Record, as_text, is_true, link_type, type_of
from vault_views.sizes import ITEM_BYTES, KEY_BYTES

Row = Mapping[str, Any]


class Dataview(Evaluator[Row]):
    def __init__(self, pages: Pages, this: str | None) -> None:
        self.vault = pages.vault
        self.pages = pages
        self.origin = this or ""  # the note that the query stands in
        self._dates: dict[str, datetime | None] = {}

    def name(self, name: str, scope: Row) -> Any:
        """What a bare name means in a row."""
        if (value := scope.get(name)) is not None:
            return value
        if name == "this":
            return self.pages.page(self.origin) if self.origin else None
        return scope if name == "row" else None

    def full_path(self, path: str) -> str:
        """The path of the file that a link means, or its own text if it leads nowhere."""
        return self.vault.resolve(characters(path, "replace"), self.origin) or path

    def index(self, owner: Any, key: Any) -> Any:
        """The value of `owner.key` or `owner[key]`."""
        if type(key) is str and isinstance(owner, dict | Record):
            return owner.get(key)
        kind = type_of(owner)
        key_kind = type_of(key)
        if key_kind not in ("string", "number", "null"):
            raise Failure(f"an index is a string or a number, not a {key_kind}")
        match kind, key_kind:
            case (_, "null") | ("null" | "number" | "boolean" | "function" | "widget", _):
                return None
            case "link", "string":
                path = self.full_path(owner.path)
                return self.pages.page(path).get(key) if path in self.pages.paths else None
            case "array", "string":
                spend(ITEM_BYTES * len(owner))
                return [self.index(item, key) for item in owner if not isinstance(item, str)]
            case "array" | "string", "number":
                items = units(owner) if kind == "string" else owner
                return items[int(key)] if 0 <= key < len(items) and key == int(key) else None
            case "date", "string":
                return _date_part(owner, key)
            case "duration", "string":
                unit = key.removesuffix("s") + "s"
                return owner.total(unit) if unit in UNITS else None
        raise Failure(f"a value of type {kind} has no member {as_text(key)[:80]!r}")

    def operation(self, node: Node, scope: Row) -> Any:
        """The value of an operator, a lambda, a date literal or a call."""
        kind, value, parts = node
        if kind == "binary":  # both sides are always evaluated, so either may fail the row
            return self.binary(value, self.value(parts[0], scope), self.value(parts[1], scope))
        if kind == "unary":
            return not is_true(self.value(parts[0], scope))
        if kind == "lambda":
            return lambda *given: self.value(parts[0], Extended(scope, dict(zip(value, given, strict=False))))
        if kind == "date":
            return self._date(value)
        called = parts[0].value if parts[0].kind == "name" else self.value(parts[0], scope)
        arguments = [self.value(part, scope) for part in parts[1:]]
        if type_of(called) not in ("function", "string"):
            raise Failure(
                f"a value of type {type_of(called)} cannot be called: functions are written as f(x), not x.f()"
            )
        return call(self, called, arguments) if isinstance(called, str) else called(*arguments)

    def _date(self, text: str) -> datetime:
        if text not in self._dates:
            self._dates[text] = named_date(text, self.vault.now)
        if (date := self._dates[text]) is None:
            raise Failure(f"there is no date {text}")
        return date

    def binary(self, operator: str, left: Any, right: Any) -> Any:
        if operator == "&":
            return is_true(left) and is_true(right)
        if operator == "|":
            return is_true(left) or is_true(right)
        if operator == "=":
            return self.equal(left, right)
        if operator == "!=":
            return not self.equal(left, right)
        if operator in ORDERINGS:
            return ORDERINGS[operator](self._compared(left, right), 0)
        match type_of(left), operator, type_of(right):
            case "number", _, "number":
                return arithmetic(operator, left, right)
            case ("string", "+", _) | (_, "+", "string"):
                return as_text(left) + as_text(right)
            case ("string", "*", "number") | ("number", "*", "string"):
                return repeated(left, right) if isinstance(left, str) else repeated(right, left)
            case "date", "-", "date":
                return Duration.between(right, left).shifted()
            case "date", "+" | "-", "duration":
                return right.times(1 if operator == "+" else -1).after(left)
            case "duration", "+", "date":
                return left.after(right)
            case "duration", "+" | "-", "duration":
                return left.plus(right.times(1 if operator == "+" else -1)).shifted()
            case "duration", "*" | "/", "number":
                return (left.times(right) if operator == "*" else left.times(1, right)).shifted()
            case "number", "*", "duration":
                return right.times(left).shifted()
            case "array", "+", "array":
                return left + right
            case "object", "+", "object":
                return {**left, **right}
            case ("null", _, "null") | ("date", "+" | "-", "null") | ("null", "+" | "-", "date"):
                return None
        raise Failure(f"{type_of(left)} {operator} {type_of(right)} has no meaning")

    def _compared(self, left: Any, right: Any) -> int:
        """-1, 0 or 1. What is neither less nor equal is greater, as NaN is, and a week against seven days."""
        if self.order(left) < self.order(right):
            return -1
        return 0 if self.equal(left, right) else 1

    def equal(self, left: Any, right: Any) -> bool:
        if type(left) is str and type(right) is str and left.isascii() and right.isascii():
            return left == right
        if (kind := type_of(left)) != type_of(right):
            return False
        if kind in ("number", "duration"):  # durations unit by unit
            return bool(left == right)
        if kind == "object" and left is not right:  # stops at the first difference, since a page is costly to read
            spend(KEY_BYTES * len(left))
            return set(left) == set(right) and all(self.equal(left[key], right[key]) for key in left)
        return left is right or self.order(left) == self.order(right)

    def order(self, value: Any) -> tuple[Any, ...]:
        """A key that orders any values: null first, and then by the name of the type."""
        match kind := type_of(value):
            case "null":
                return ("",)
            case "number" | "boolean":
                return kind, value
            case "string":
                return kind, collated(value)
            case "date":
                return kind, milliseconds(value)
            case "duration":
                return kind, value.total()
            case "link":
                return kind, collated(self.full_path(value.path)), link_type(value), collated(value.subpath or "")
            case "array":
                spend(KEY_BYTES * len(value))
                return kind, tuple(map(self.order, value))
            case "object":
                spend(KEY_BYTES * len(value))
                keys = sorted(value)
                return kind, tuple(map(collated, keys)), tuple(self.order(value[key]) for key in keys)
        return kind, as_text(value)


def _date_part(date: datetime, name: str) -> int | None:
    """A member of a date, such as its `year`. `weekyear` is the week of the year, and `week` that of the month."""
    if name in ("year", "month", "day", "hour", "minute", "second"):
        return int(getattr(date, name))
    parts = {
        "millisecond": date.microsecond // 1000,
        "weekyear": date.isocalendar().week,
        "week": date.day // 7 + 1,
        "weekday": date.isoweekday(),
    }
    return parts.get(name)
