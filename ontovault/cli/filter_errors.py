"""Errors in a `--filter`, named as it was typed."""

import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager

from ontology_packs.errors import BadUserInput, shorten

# The part of a request that an error starts with, such as `filters.due.gt` or `where.and.1.eq`.
_PLACE = re.compile(r"(?:filters|where)\..*?: ")


@contextmanager
def naming_typed_filters(conditions: Sequence[str], ask_with: Callable[[str], object]) -> Iterator[None]:
    """Rewords an error that names a part of the request, so that it names the `--filter` which became that part.

    `ask_with` asks with one condition alone. The one that fails in the same way is at fault. If none does, the fault
    is in a request that the user wrote, and the error stays as it is.
    """
    try:
        yield
    except BadUserInput as error:
        if cause := _cause_of(error):
            for condition in conditions:
                if _cause_alone(condition, ask_with) == cause:
                    raise BadUserInput(f"filter {shorten(condition)!r}: {cause}") from None
        raise


def _cause_alone(condition: str, ask_with: Callable[[str], object]) -> str | None:
    try:
        ask_with(condition)
    except BadUserInput as error:
        return _cause_of(error)
    return None


def _cause_of(error: BadUserInput) -> str | None:
    """What an error says after the part of the request that it names. None if it names none."""
    place = _PLACE.match(str(error))
    return str(error)[place.end() :] if place else None
