"""Killing `index` while it works out formulas and applies amendments.

The right values are worked out here as well, so a fault that a rebuild shares would show too.
"""

import sys
from datetime import date, timedelta
from typing import NamedTuple

from tests.support.kills.checks import check_history, served_fields
from tests.support.kills.scenario import Scenario
from tests.support.notes import note
from tests.support.vaults import Vault

_ORDERS = [f"Orders/Order {number}.md" for number in range(40)]
_AMENDMENTS = [f"Orders/Amendment {number}.md" for number in range(40)]
_DELETED_AMENDMENTS = 5  # at any time, and others after each change
_FIRST_DAY = date(2030, 1, 1)
_DAYS_OF_AMENDMENTS = range(-40, 40)  # from the first day, so that about half are pending
_DUE = date(2031, 1, 1)
_SCHEMA = "own.Order"
_WORKED_OUT = ("total", "gross", "daysLeft")
_PACK = """
objectTypes:
  Order:
    members: [{folder: Orders}]
    amendments: {of: revises, from: issued}
    fields:
      issued: {type: date}
      revises: {type: reference, to: Order}
      total: {type: integer}
      due: {type: date}
      gross: {type: integer, formula: total * 2}
      daysLeft: {type: integer, formula: (due - today()).days}
"""
_ON_ANOTHER_DAY = """
import sys
from index_store.generation import days
from ontovault.cli import main

day = sys.argv.pop(1)
days.today = lambda: day
main()
"""


class _Amendment(NamedTuple):
    issued: date
    order: str
    total: int


class _OnOrders(Scenario):
    """A vault of orders and their amendments, with a calendar of its own."""

    def __init__(self, scratch, draw):
        super().__init__(Vault(scratch / self.name), _PACK, draw)
        self.day = _FIRST_DAY
        self.write_orders()
        self.write_amendments()
        self._first = self.expected()

    def today(self):
        return self.day.isoformat()

    def prepare(self):
        super().prepare()
        self._before = self.expected()

    def write_orders(self):
        """Gives each order another total."""
        self._totals = {order: self.draw.randrange(10**6) for order in _ORDERS}
        self.vault.write({order: note(total=total, due=_DUE) for order, total in self._totals.items()})

    def write_amendments(self):
        """Gives each amendment another order, total and day. No two share a day, which would be a conflict."""
        for path in _AMENDMENTS:
            (self.vault.root / path).unlink(missing_ok=True)
        paths = self.draw.sample(_AMENDMENTS, len(_AMENDMENTS) - _DELETED_AMENDMENTS)
        offsets = self.draw.sample(_DAYS_OF_AMENDMENTS, len(paths))
        self._amendments = []
        for path, offset in zip(paths, offsets, strict=True):
            issued = _FIRST_DAY + timedelta(offset)
            order = self.draw.choice(_ORDERS)
            total = self.draw.randrange(10**6)
            self._amendments.append(_Amendment(issued, order, total))
            self.vault.write({path: note(revises=f'"[[{order}]]"', issued=issued, total=total)})

    def expected(self):
        """The right values of each order today."""
        totals = dict(self._totals)
        for amendment in sorted(self._amendments):
            if amendment.issued <= self.day:
                totals[amendment.order] = amendment.total
        days_left = (_DUE - self.day).days
        return {order: {"total": total, "gross": total * 2, "daysLeft": days_left} for order, total in totals.items()}

    def expected_if_unpublished(self):
        """What readers get until the change is published."""
        return self._before

    def served(self):
        """In the shape of `expected`, with None for a value that is not served."""
        fields = served_fields(self.vault, _SCHEMA)
        return {order: {name: fields[order].get(name) for name in _WORKED_OUT} for order in _ORDERS}

    def command(self):
        return self.index_command(program=[sys.executable, "-c", _ON_ANOTHER_DAY, self.today()])

    def check_interrupted(self, was_killed):
        served = self.served()
        if served != self.expected():
            assert was_killed, "a whole run gave wrong values"
            assert served == self.expected_if_unpublished(), "some values follow the change, and some do not"

    def check_finished(self):
        assert self.served() == self.expected(), "the next run gave wrong values"
        for name in _WORKED_OUT:
            first_values = {order: values[name] for order, values in self._first.items()}
            check_history(self.vault, _SCHEMA, name, first_values)


class Formulas(_OnOrders):
    name = "working out formulas"

    def change(self):
        self.write_orders()
        return self.command()


class Amendments(_OnOrders):
    """No order's own note changes, so only the amendments can bring its values up to date."""

    name = "applying amendments"

    def change(self):
        self.write_amendments()
        return self.command()


class NewDay(_OnOrders):
    """No file changes. Each order has fewer days left, and some amendments come into force."""

    name = "a new day"

    def change(self):
        self.day += timedelta(self.draw.randint(2, 4))
        return self.command()

    def expected_if_unpublished(self):
        """A value of an earlier day is never served."""
        today = self.expected()
        return {
            order: {name: value if value == today[order][name] else None for name, value in values.items()}
            for order, values in self._before.items()
        }
