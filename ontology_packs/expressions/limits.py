"""What one view may cost. Its text comes from the vault, which is not trusted."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass

from ontology_packs.errors import BadUserInput

MAX_SOURCE = 100_000  # characters of a query or a base
MAX_DEPTH = 150  # of an expression's tree
MAX_NESTING = 64  # brackets in brackets
MAX_ROWS = 500_000  # at any step
MAX_LENGTH = 2_000_000  # of one text or list
MAX_MADE = 200_000_000  # bytes, roughly, of all the values made
MAX_SECONDS = 30.0
REGEX_SECONDS = 2.0
MAX_QUOTED = 80  # characters of an expression's text in a message

# Roughly what a value costs, in bytes.
ITEM_BYTES = 8  # of a list
ENTRY_BYTES = 64  # of an object
_SHORT = 200  # characters or items
_STEPS_PER_LOOK = 16  # at the clock


class Failure(Exception):
    """An expression has no value for one row."""


class OverLimit(BadUserInput):
    """Ends the whole view."""


@dataclass
class _Budget:
    deadline: float
    steps: int = 0
    made: int = 0


_BUDGET: ContextVar[_Budget] = ContextVar("budget")


@contextmanager
def limited() -> Iterator[None]:
    """Gives what runs within it a new budget of time and memory."""
    token = _BUDGET.set(_Budget(time.monotonic() + MAX_SECONDS))
    try:
        yield
    finally:
        _BUDGET.reset(token)


def spend(made: int = 0) -> None:
    """Counts one step and the bytes that it keeps, and raises `OverLimit` once the budget is spent.

    Anything that can go on for long calls it at each step.
    """
    budget = _BUDGET.get()
    budget.steps += 1
    budget.made += made
    if budget.made > MAX_MADE:
        raise OverLimit(f"The view makes over {MAX_MADE // 10**6} MB of values. Ask for less at once.")
    if budget.steps % _STEPS_PER_LOOK == 0 and time.monotonic() > budget.deadline:
        raise OverLimit(f"The view timed out after {MAX_SECONDS:g} seconds. Ask for less at once.")


def allow(length: float, width: int = 1) -> None:
    """Raises `OverLimit` if a text or a list may not be made so long. `width` is the bytes to count for each item.

    A short one is soon freed, and so is not counted.
    """
    if length > MAX_LENGTH:
        raise OverLimit(f"The view makes a text or list longer than {MAX_LENGTH:,}. Ask for less at once.")
    spend(int(length) * width if length > _SHORT else 0)


def allow_rows(count: int) -> None:
    if count > MAX_ROWS:
        raise OverLimit(f"The view makes more than {MAX_ROWS:,} rows. Narrow it before FLATTEN.")
