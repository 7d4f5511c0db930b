"""Lengths of time that keep their units, since a month is no fixed number of days."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from itertools import pairwise

from dateutil.relativedelta import relativedelta

from ontology_packs.expressions.javascript import number_text, rounded

UNITS = ("years", "months", "weeks", "days", "hours", "minutes", "seconds", "milliseconds")
DAY = 86_400_000  # milliseconds
MONTHS_IN_A_YEAR = 12
_CALENDAR_UNITS = 4  # the first of `UNITS`. The others are the clock's
_MILLISECONDS = (365 * DAY, 30 * DAY, 7 * DAY, DAY, 3_600_000, 60_000, 1000, 1)  # in each of `UNITS`
_ROUND_RATIOS = {("years", "months"): MONTHS_IN_A_YEAR, ("years", "weeks"): 52, ("months", "weeks"): 4}
_MEAN_MONTH = DAY * 146_097 / 4800  # the days and the months of 400 years
_A_FEW_SECONDS = 45
# The unit, the count from which the next unit is used, and the words for one.
_ROUGH_STEPS = (
    ("minutes", 45, "a minute"),
    ("hours", 22, "an hour"),
    ("days", 26, "a day"),
    ("months", 11, "a month"),
    ("years", math.inf, "a year"),
)


def _ratio(larger: int, smaller: int) -> float:
    """How many of one unit make another. Each is given by its position in `UNITS`."""
    return _ROUND_RATIOS.get((UNITS[larger], UNITS[smaller])) or _MILLISECONDS[larger] / _MILLISECONDS[smaller]


@dataclass(frozen=True)
class Duration:
    """An amount of each unit of time.

    `total` and `shifted` convert as Dataview does: a month is 30 days, but also 4 weeks. `mean_total` converts as Bases
    does.
    """

    amounts: tuple[float, ...]  # of each of `UNITS`

    @classmethod
    def of(cls, parts: Iterable[tuple[str, float]]) -> "Duration":
        amounts = [0.0] * len(UNITS)
        for unit, amount in parts:
            amounts[UNITS.index(unit)] += amount
        return cls(tuple(amounts))

    @classmethod
    def between(cls, start: datetime, end: datetime) -> "Duration":
        """The time from `start` to `end`: whole months, then whole days, then what is left."""
        if milliseconds(end) < milliseconds(start):
            return cls.between(end, start).times(-1)
        local = end.astimezone(start.tzinfo)
        months = (local.year - start.year) * MONTHS_IN_A_YEAR + local.month - start.month
        if start + relativedelta(months=months) > local:
            months -= 1
        reached = start + relativedelta(months=months)
        days = (local - reached).days
        rest = milliseconds(end) - milliseconds(reached + timedelta(days))
        return cls.of([("months", months), ("days", days), ("milliseconds", rest)])

    def plus(self, other: "Duration") -> "Duration":
        return Duration(tuple(ours + theirs for ours, theirs in zip(self.amounts, other.amounts, strict=True)))

    def times(self, factor: float, divisor: float = 1) -> "Duration":
        if not all(math.isfinite(amount * factor / divisor) for amount in self.amounts):
            raise OverflowError
        return Duration(tuple(amount * factor / divisor for amount in self.amounts))

    def after(self, moment: datetime) -> datetime:
        """The time that is this long after a moment.

        Whole days and longer units move the calendar, and the rest the clock.
        """
        on_calendar = self.amounts[:_CALENDAR_UNITS]
        years, months, weeks, days = map(math.trunc, on_calendar)
        fractions = [math.fmod(amount, 1) for amount in on_calendar]
        on_clock = Duration((*fractions, *self.amounts[_CALENDAR_UNITS:])).total()
        moved = moment + relativedelta(years=years, months=months) if years or months else moment
        moved += timedelta(weeks=weeks, days=days)
        return (moved.astimezone(UTC) + timedelta(milliseconds=round(on_clock))).astimezone(moment.tzinfo)

    def has_time_of_day(self) -> bool:
        """Whether it has hours, minutes or seconds."""
        *_, hours, minutes, seconds, _ = self.amounts
        return bool(hours or minutes or seconds)

    def total(self, unit: str = "milliseconds") -> float:
        return self.shifted([unit]).amounts[UNITS.index(unit)]

    def mean_total(self, unit: str = "milliseconds") -> float:
        """The whole length in one unit, with months of the calendar's mean length."""
        years, months, *shorter = self.amounts
        all_months = years * MONTHS_IN_A_YEAR + months
        rest = Duration((0, 0, *shorter)).total()
        if unit in ("years", "months"):
            in_months = all_months + rest / _MEAN_MONTH
            return in_months / MONTHS_IN_A_YEAR if unit == "years" else in_months
        whole_days = rounded(all_months * _MEAN_MONTH / DAY)
        return (whole_days * DAY + rest) / _MILLISECONDS[UNITS.index(unit)]

    def shifted(self, units: Iterable[str] = UNITS) -> "Duration":
        """The same length in these units alone, with each carried into the next as far as it goes."""
        kept = sorted({UNITS.index(unit) for unit in units})
        amounts = self._moved_into(kept)
        sign = -1 if sum(amounts[at] * _MILLISECONDS[at] for at in kept) < 0 else 1
        for smaller, larger in pairwise(reversed(kept)):
            if amounts[smaller]:
                carried = math.floor(amounts[smaller] * sign / _ratio(larger, smaller)) * sign
                amounts[larger] += carried
                amounts[smaller] -= carried * _ratio(larger, smaller)
        return Duration(tuple(amounts))

    def _moved_into(self, kept: list[int]) -> list[float]:
        """The amounts, with each other unit and each fraction moved into the next `kept` unit, or the last."""
        amounts = [0.0] * len(UNITS)
        unplaced: dict[int, float] = {}  # by unit
        for at, amount in enumerate(self.amounts):
            if at in kept and (unplaced or amount):
                amount += sum(rest * _ratio(larger, at) for larger, rest in unplaced.items())
                amounts[at] = math.trunc(amount)
                amount = (amount * 1000 - amounts[at] * 1000) / 1000  # its fraction, rounded as in Luxon
                unplaced = {}
            if amount:
                unplaced[at] = amount
        last = kept[-1]
        for at, rest in unplaced.items():
            amounts[last] += rest / _ratio(last, at)
        return amounts

    def iso(self) -> str:
        """The duration in ISO 8601, such as `P1DT12H`."""
        *longer, seconds, thousandths = self.amounts
        amounts = (*longer, round(seconds + thousandths / 1000, 3))
        parts = [
            number_text(amount) + letter if amount else "" for amount, letter in zip(amounts, "YMWDHMS", strict=True)
        ]
        if not any(parts):
            return "PT0S"
        date = "".join(parts[:_CALENDAR_UNITS])
        time = "".join(parts[_CALENDAR_UNITS:])
        return f"P{date}T{time}" if time else f"P{date}"

    def in_words(self) -> str:
        """The duration as Dataview shows it, such as `1 day, 12 hours`."""
        parts = []
        for amount, unit in zip(self.shifted().amounts, UNITS, strict=True):
            if amount:
                name = unit.removesuffix("s") if abs(amount) == 1 else unit
                parts.append(f"{number_text(round(amount, 3))} {name}")
        return ", ".join(parts)

    def roughly(self) -> str:
        """The duration as Bases shows it, in one rounded unit, such as `a day`."""
        if rounded(abs(self.mean_total("seconds"))) < _A_FEW_SECONDS:
            return "a few seconds"
        for unit, limit, one in _ROUGH_STEPS:
            count = rounded(abs(self.mean_total(unit)))
            if count < limit:
                return one if count <= 1 else f"{number_text(count)} {unit}"
        raise OverflowError


def milliseconds(moment: datetime) -> int:
    """A moment as milliseconds since 1970."""
    return round(moment.timestamp() * 1000)


def midnight(moment: datetime) -> datetime:
    return moment.replace(hour=0, minute=0, second=0, microsecond=0)
