"""A language's functions, chosen by the types of their arguments. Nothing else can be called."""

import re
from collections.abc import Callable
from functools import lru_cache
from typing import Any

from ontology_packs.expressions.limits import MAX_QUOTED, Failure

Function = Callable[..., Any]

_PARAMETER = re.compile(r"(?P<types>[\w|]+)(?P<repeat>[?*]?)")
_MAX_NAMED_TYPES = 8
_CLOSE_ENOUGH = 0.75


@lru_cache(maxsize=512)
def _pattern(signature: str) -> re.Pattern[str]:
    """A regex for the types of the arguments that fit a signature, each followed by a space."""
    regex = ""
    for word in signature.split():
        if parameter := _PARAMETER.fullmatch(word):
            types = parameter["types"].replace("any", "[a-z]+")
            regex += f"(?:(?:{types}) ){parameter['repeat']}"
    return re.compile(regex)


class Functions:
    """Functions by name. A name may have several forms, each for certain types of arguments."""

    def __init__(self) -> None:
        self.forms: dict[str, list[tuple[str, Function]]] = {}
        self.find = lru_cache(maxsize=2048)(self._find)

    def add(self, names: str, signature: str, function: Function) -> None:
        """Adds a form under each of the names. A signature is such as `string|link number? any*`."""
        for name in names.split():
            self.forms.setdefault(name, []).append((signature, function))

    def define(self, names: str, signature: str) -> Callable[[Function], Function]:
        """Like `add`, as a decorator."""

        def register(function: Function) -> Function:
            self.add(names, signature, function)
            return function

        return register

    def _find(self, name: str, types: tuple[str, ...]) -> Function | None:
        """The first form that takes arguments of these types."""
        given = "".join(f"{kind} " for kind in types)
        for signature, form in self.forms.get(name, ()):
            if _pattern(signature).fullmatch(given):
                return form
        return None

    def refusal(self, name: str, types: tuple[str, ...]) -> Failure:
        """The error for a call that no form takes."""
        if name not in self.forms:
            return unknown_function(name, list(self.forms))
        return Failure(f"{name}() cannot be used with {', '.join(types[:_MAX_NAMED_TYPES]) or 'no arguments'}")


def unknown_function(name: str, known: list[str]) -> Failure:
    name = name[:MAX_QUOTED]
    return Failure(f'there is no function "{name}"{_hint(name, tuple(known))}')


@lru_cache(maxsize=64)
def _hint(name: str, known: tuple[str, ...]) -> str:
    from difflib import get_close_matches

    close = get_close_matches(name, known, n=1, cutoff=_CLOSE_ENOUGH)
    return f' (did you mean "{close[0]}"?)' if close else ""
