"""Lengths of time that keep their units, since a month is no fixed number of days."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta

from dateutil.relativedelta import relativedelta

from ontology_packs.expressions.javascript import number_text, rounded

UNITS = ("years", "months", "weeks", "days", "hours", "minutes", "seconds", "milliseconds")
DAY = 86_400_000
_MILLISECONDS = (365 * DAY, 30 * DAY, 7 * DAY, DAY, 3_600_000, 60_000, 1000, 1)
_ROUND_RATIOS = {(0, 1): 12, (0, 2): 52, (1, 2): 4}
_MEAN_MONTH = DAY * 146_097 / 4800
# The unit, the count from which the next unit is used, and the words for one.
_ROUGH_STEPS = (("minutes", 45, "a minute"), ("hours", 22, "an hour"), ("days", 26, "a day"), ("months", 11, "a month"))


def _ratio(larger: int, smaller: int) -> float:
    return _ROUND_RATIOS.get((larger, smaller)) or _MILLISECONDS[larger] / _MILLISECONDS[smaller]


@dataclass(frozen=True)
class Duration:
    """Dataview's conversions are rough: a month is 30 days, but also 4 weeks. Those of Bases are named `mean`."""

    amounts: tuple[float, ...]  # of each of `UNITS`

    @classmethod
    def of(cls, parts: Iterable[tuple[str, float]]) -> "Duration":
        amounts = [0.0] * len(UNITS)
        for unit, amount in parts:
            amounts[UNITS.index(unit)] += amount
        return cls(tuple(amounts))

    @classmethod
    def between(cls, start: datetime, end: datetime) -> "Duration":
        """Whole months, then whole days, then what is left."""
        if milliseconds(end) < milliseconds(start):
            return cls.between(end, start).times(-1)
        local = end.astimezone(start.tzinfo)
        months = (local.year - start.year) * 12 + local.month - start.month
        months -= start + relativedelta(months=months) > local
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
        """Days and longer units move the calendar. Shorter ones move the clock."""
        years, months, weeks, days = map(math.trunc, self.amounts[:4])
        rest = Duration((*(math.fmod(amount, 1) for amount in self.amounts[:4]), *self.amounts[4:])).total()
        moved = moment + relativedelta(years=years, months=months) if years or months else moment
        moved += timedelta(weeks=weeks, days=days)
        return (moved.astimezone(UTC) + timedelta(milliseconds=round(rest))).astimezone(moment.tzinfo)

    def total(self, unit: str = "milliseconds") -> float:
        return self.shifted([unit]).amounts[UNITS.index(unit)]

    def mean_total(self, unit: str = "milliseconds") -> float:
        months, rest = self.amounts[0] * 12 + self.amounts[1], Duration((0, 0, *self.amounts[2:])).total()
        if unit in ("years", "months"):
            return (months + rest / _MEAN_MONTH) / (12 if unit == "years" else 1)
        return (rounded(months * _MEAN_MONTH / DAY) * DAY + rest) / _MILLISECONDS[UNITS.index(unit)]

    def shifted(self, units: Iterable[str] = UNITS) -> "Duration":
        """In these units alone, with each carried into the next as far as it goes."""
        kept = sorted({UNITS.index(unit) for unit in units})
        amounts, last = [0.0] * len(UNITS), kept[-1]
        left: dict[int, float] = {}
        for at, amount in enumerate(self.amounts):
            if at in kept and (left or amount):
                amount += sum(rest * _ratio(larger, at) for larger, rest in left.items())
                amounts[at] = math.trunc(amount)
                amount, left = (amount * 1000 - amounts[at] * 1000) / 1000, {}
            if amount:
                left[at] = amount
        for at, rest in left.items():
            amounts[last] += rest / _ratio(last, at)
        sign = -1 if sum(amounts[at] * _MILLISECONDS[at] for at in kept) < 0 else 1
        for larger, smaller in zip(kept[-2::-1], kept[:0:-1], strict=True):
            if amounts[smaller]:
                carried = math.floor(amounts[smaller] * sign / _ratio(larger, smaller)) * sign
                amounts[larger] += carried
                amounts[smaller] -= carried * _ratio(larger, smaller)
        return Duration(tuple(amounts))

    def iso(self) -> str:
        *longer, seconds, fraction = self.amounts
        amounts = (*longer, round(seconds + fraction / 1000, 3))
        parts = [
            f"{number_text(amount)}{letter}" * bool(amount) for amount, letter in zip(amounts, "YMWDHMS", strict=True)
        ]
        return f"P{''.join(parts[:4])}T{''.join(parts[4:])}".removesuffix("T") if any(parts) else "PT0S"

    def in_words(self) -> str:
        """Such as `1 day, 12 hours`."""
        parts = zip(self.shifted().amounts, UNITS, strict=True)
        return ", ".join(f"{number_text(round(n, 3))} {unit[:-1] if abs(n) == 1 else unit}" for n, unit in parts if n)

    def roughly(self) -> str:
        """Such as `a day`."""
        if rounded(abs(self.mean_total("seconds"))) < 45:
            return "a few seconds"
        for unit, limit, one in (*_ROUGH_STEPS, ("years", math.inf, "a year")):
            if (count := rounded(abs(self.mean_total(unit)))) < limit:
                return one if count <= 1 else f"{number_text(count)} {unit}"
        raise OverflowError


def milliseconds(moment: datetime) -> int:
    return round(moment.timestamp() * 1000)


def midnight(moment: datetime) -> datetime:
    return moment.replace(hour=0, minute=0, second=0, microsecond=0)
