"""How a read takes SQL from `recall`, which this package may not import."""

from collections.abc import Callable
from typing import Any, NamedTuple


class CompiledSql(NamedTuple):
    """A piece of SQL that a query's plan has compiled, with the means to run a statement around it."""

    text: str
    bind: Callable[[Any], str]  # gives the placeholder for a further parameter
    rows: Callable[[str], list[Any]]  # runs a statement with all that is bound
