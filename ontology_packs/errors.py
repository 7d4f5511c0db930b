"""The errors that every door reports, each with its code on the wire."""

from collections.abc import Iterable

_MAX_COMPARED = 100  # characters of a name
_CLOSE_ENOUGH = 0.6
_SHORTEST_PART = 3  # characters, for a part of a name to suggest the whole
_MAX_LISTED = 30


class OntovaultError(Exception):
    """A failure whose message says what went wrong and how to go on."""

    code = "FAILED"


class BadUserInput(OntovaultError):
    """A request, pack or option that cannot be used as it is."""

    code = "BAD_USER_INPUT"


class StaleCursor(BadUserInput):
    """A cursor from another request, or from before the index changed."""

    code = "STALE_CURSOR"


class IndexUnavailable(OntovaultError):
    """The index is damaged, switched off, or from a newer release."""

    code = "INDEX_UNAVAILABLE"


class IndexMissing(IndexUnavailable):
    """Nothing has been published for this vault yet."""

    code = "INDEX_MISSING"


class InvalidValue(ValueError):
    """Text that a field's type cannot read. The message gives the cause."""


def shorten(text: str, length: int = 80) -> str:
    return text if len(text) <= length else text[: length - 1] + "…"


def suggestion(name: str, valid: Iterable[str]) -> str:
    """A sentence that offers the nearest valid name, and the others if they are few."""
    from difflib import get_close_matches

    by_folded = {choice.casefold(): choice for choice in valid}
    if not by_folded:
        return "There are none."
    typed = name[:_MAX_COMPARED].casefold()
    close = get_close_matches(typed, by_folded, n=1, cutoff=_CLOSE_ENOUGH)
    if not close and len(typed) >= _SHORTEST_PART:
        close = [choice for choice in by_folded if typed in choice]
    names = list(by_folded.values())
    more = ", …" if len(names) > _MAX_LISTED else ""
    listing = f"Valid: {', '.join(names[:_MAX_LISTED])}{more}."
    return f"Did you mean {by_folded[close[0]]!r}? {listing}" if close else listing


def unknown(place: str, what: str, name: str, valid: Iterable[str]) -> BadUserInput:
    """The error for a name that is not among the `valid` ones. `what` is its kind, such as "schema"."""
    return BadUserInput(f"{place}: unknown {what} {shorten(name)!r}. {suggestion(name, valid)}")


def invalid_pack(location: str, problems: Iterable[str]) -> BadUserInput:
    return BadUserInput(f"The pack {location} is not valid:" + "".join(f"\n- {line}" for line in problems))
