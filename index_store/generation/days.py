"""Values that hold only for some days. `_dated` says of each on which day it next changes."""

import sqlite3
from datetime import date

NEVER = date.max.isoformat()  # for a value that came with a day, and that only a clock set back would change

DatedKey = tuple[str, str, str]  # a type, an entity and a field


def today() -> str:
    """Today's date in the machine's zone, as the `today` of a filter is."""
    return date.today().isoformat()


def outdated_condition(published_day: str, day: str) -> str:
    """SQL for the rows of `_dated` that do not hold on a day. Before the day of publishing, none does."""
    return "1" if day < published_day else f"changes_on <= '{date.fromisoformat(day)}'"


def outdated_values(connection: sqlite3.Connection, published_day: str, day: str) -> set[DatedKey]:
    """The published values that do not hold on a day."""
    condition = outdated_condition(published_day, day)
    return set(connection.execute(f"SELECT entity_type, entity_id, field_name FROM _dated WHERE {condition}"))
