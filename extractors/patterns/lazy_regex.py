"""Regexes that are compiled on first use. Compiling them all is slow, and a short run needs few."""

import re
from collections.abc import Callable
from typing import cast


class _LazyRegex:
    def __init__(self, compile_it: Callable[[], re.Pattern[str]]) -> None:
        self._compile_it = compile_it

    def __getattr__(self, name: str) -> object:
        """Keeps the compiled regex's method as its own, so that later calls go straight to it."""
        method = getattr(self._compile_it(), name)
        setattr(self, name, method)
        return method


def lazy_regex(compile_it: Callable[[], re.Pattern[str]]) -> re.Pattern[str]:
    """A stand-in for the regex that `compile_it` gives."""
    return cast("re.Pattern[str]", _LazyRegex(compile_it))
