"""Regular expressions that someone else wrote. Whoever matches with one passes a `timeout`."""

import math
import re
from functools import lru_cache
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    import regex

MAX_REGEX_LENGTH = 10_000
MAX_REPEATS = 200_000  # the engine unrolls counted repeats, and nested ones multiply


class BadRegex(ValueError):
    pass


@lru_cache(maxsize=256)
def compile_regex(source: str, *, ignore_case: bool = False) -> "regex.Pattern[str]":
    """A regex in which `^` and `$` match at each line. Raises `BadRegex` if it is invalid, or too costly to compile."""
    import regex  # which a filter query need not wait for

    if len(source) > MAX_REGEX_LENGTH:
        raise BadRegex(f"it is over {MAX_REGEX_LENGTH:,} characters")
    counts = re.findall(r"\{(\d{1,20})", re.sub(r"\s", "", source))
    if math.prod(max(1, int(count)) for count in counts) > MAX_REPEATS:
        raise BadRegex(f"its counted repeats multiply to more than {MAX_REPEATS:,}")
    try:
        return regex.compile(source, regex.MULTILINE | (regex.IGNORECASE if ignore_case else 0))
    except (regex.error, RecursionError, OverflowError, ValueError, KeyError) as error:
        raise BadRegex(str(error)) from None
