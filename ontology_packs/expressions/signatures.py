"""A language's functions, chosen by the types of their arguments. Nothing else can be called."""

import re
from collections.abc import Callable
from functools import lru_cache
from typing import Any

from ontology_packs.expressions.limits import Failure

Function = Callable[..., Any]


@lru_cache(maxsize=512)
def _pattern(signature: str) -> re.Pattern[str]:
    words = [re.fullmatch(r"([\w|]+)([?*]?)", word) for word in signature.split()]
    return re.compile("".join(f"(?:(?:{word[1].replace('any', '[a-z]+')}) ){word[2]}" for word in words if word))


class Functions:
    def __init__(self) -> None:
        self.forms: dict[str, list[tuple[str, Function]]] = {}
        self.find = lru_cache(maxsize=2048)(self._find)

    def add(self, names: str, signature: str, function: Function) -> None:
        """A signature is such as `string|link number? any*`. The first form that fits is used."""
        for name in names.split():
            self.forms.setdefault(name, []).append((signature, function))

    def define(self, names: str, signature: str) -> Callable[[Function], Function]:
        def register(function: Function) -> Function:
            self.add(names, signature, function)
            return function

        return register

    def _find(self, name: str, types: tuple[str, ...]) -> Function | None:
        given = "".join(f"{kind} " for kind in types)
        return next(
            (form for signature, form in self.forms.get(name, ()) if _pattern(signature).fullmatch(given)), None
        )

    def refusal(self, name: str, types: tuple[str, ...]) -> Failure:
        if name not in self.forms:
            return unknown_function(name, list(self.forms))
        return Failure(f"{name}() cannot be used with {', '.join(types[:8]) or 'no arguments'}")


def unknown_function(name: str, known: list[str]) -> Failure:
    return Failure(f'there is no function "{name[:80]}"{_nearest(name[:80], tuple(known))}')


@lru_cache(maxsize=64)
def _nearest(name: str, known: tuple[str, ...]) -> str:
    from difflib import get_close_matches

    return "".join(f' (did you mean "{close}"?)' for close in get_close_matches(name, known, n=1, cutoff=0.75))
