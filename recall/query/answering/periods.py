"""Grouping by the day, week, month, quarter or year of a date, as `due:month` asks."""

from collections.abc import Callable
from datetime import date

from msgspec.structs import replace

from ontology_packs.errors import BadUserInput, unknown
from recall.query.plan import Plan
from recall.query.predicate import FieldAddress, PropertyAddress

_PLACE = "aggregate.groupBy"
_PERIODS: dict[str, Callable[[date], str]] = {
    "day": date.isoformat,
    "week": lambda day: "{:04}-W{:02}".format(*day.isocalendar()),
    "month": lambda day: f"{day.year:04}-{day.month:02}",
    "quarter": lambda day: f"{day.year:04}-Q{(day.month + 2) // 3}",
    "year": lambda day: f"{day.year:04}",
}


def period_in(plan: Plan, key: str) -> str | None:
    """The period that a key of `groupBy` ends in, as `due:month` does, or None.

    A property's own name may hold a colon. A field's cannot.
    """
    _, colon, ending = key.rpartition(":")
    period = ending.strip().lower()
    if colon and plan.owner and period not in _PERIODS:
        raise unknown(_PLACE, "period", ending, _PERIODS)
    return period if colon and period in _PERIODS else None


def date_address(plan: Plan, key: str) -> FieldAddress | PropertyAddress:
    """The date that a key such as `due:month` groups by."""
    name = key.rpartition(":")[0].strip()
    address = plan.address(name, _PLACE)
    if isinstance(address, PropertyAddress):
        return replace(address, cast="datetime")
    if address.field.cast != "datetime":
        raise BadUserInput(f"{_PLACE}: {name} is {address.field.type_label}, and only a date has periods.")
    return address


def period_of(value: str, period: str) -> str:
    """The name of the period that a date lies in. Such names sort in the order of time."""
    return _PERIODS[period](date.fromisoformat(value.partition("T")[0]))
