"""Dataview's functions.

Each form of a function is registered under its names and a signature, which lists the types of its arguments:
`a|b` is either, `?` marks one that may be left out, and `*` any number of them.
"""

import math
import re
from collections.abc import Callable, Mapping
from dataclasses import replace
from datetime import datetime
from functools import partial, reduce
from typing import Any, Protocol

from ontology_packs.expressions import javascript as js
from ontology_packs.expressions.date_formats import duration_format, luxon_format, luxon_parse
from ontology_packs.expressions.durations import midnight
from ontology_packs.expressions.limits import Failure, allow, spend
from ontology_packs.expressions.links import ExternalLink, Link
from ontology_packs.expressions.regexes import cached_regex
from ontology_packs.expressions.signatures import Function, Functions
from ontology_packs.names import note_name, readable
from vault_views.dataview import literals
from vault_views.dataview.values import as_text, is_true, link_type, type_of
from vault_views.files import Vault
from vault_views.sizes import ITEM_BYTES, KEY_BYTES


class Language(Protocol):
    """What the functions need of the evaluator."""

    vault: Vault

    def full_path(self, path: str) -> str: ...
    def index(self, owner: Any, key: Any) -> Any: ...
    def binary(self, operator: str, left: Any, right: Any) -> Any: ...
    def equal(self, left: Any, right: Any) -> bool: ...
    def order(self, value: Any) -> tuple[Any, ...]: ...


FUNCTIONS = Functions()
add = FUNCTIONS.add  # a form that takes the evaluator before its arguments
define = FUNCTIONS.define  # the same, as a decorator

# The arguments for which a list means "each of these".
_SPREAD = {
    name: positions
    for names, positions in {
        "date dur number round trunc floor ceil lower upper striptime localtime elink choice": (0,),
        "dateformat durationformat currencyformat": (0,),
        "contains icontains econtains join reduce": (1,),
        "link embed containsword regextest regexmatch startswith endswith default": (0, 1),
        "regexreplace replace padleft padright substring truncate": (0, 1, 2),
    }.items()
    for name in names.split()
}
_CURRENCIES = {"USD": "$", "EUR": "€", "GBP": "£", "JPY": "¥", "INR": "₹", "KRW": "₩", "ILS": "₪", "VND": "₫"}
_CURRENCIES |= {"CAD": "CA$", "AUD": "A$", "NZD": "NZ$", "HKD": "HK$", "MXN": "MX$", "BRL": "R$", "CNY": "CN¥"}
_EMPHASIS = re.compile(r"(\*{1,3}|(?<!\w)_{1,3}|~~|==|`)(?=\S)(.{1,500}?)\1")


def call(language: Language, name: str, arguments: list[Any]) -> Any:
    """Calls the form of a function that takes these arguments, or once for each item of a list that it spreads over."""
    types = tuple(map(type_of, arguments))
    if "array" in types:
        spread = [at for at in _SPREAD.get(name, ()) if at < len(types) and types[at] == "array"]
        if spread:
            return _call_for_each(language, name, arguments, spread)
    if not (function := FUNCTIONS.find(name, types)):
        raise FUNCTIONS.refusal(name, types)
    made = function(language, *arguments)
    allow(len(made) if isinstance(made, str) else 0)
    return made


def _call_for_each(language: Language, name: str, arguments: list[Any], spread: list[int]) -> list[Any]:
    """The results for the first items of the lists at the positions `spread`, for their second items, and so on."""
    count = min(len(arguments[at]) for at in spread)
    spend(ITEM_BYTES * count)
    results = []
    for item in range(count):
        given = [value[item] if at in spread else value for at, value in enumerate(arguments)]
        results.append(call(language, name, given))
    return results


def pure(names: str, signature: str, function: Function) -> None:
    """Registers a form that does not need the evaluator."""
    add(names, signature, lambda _, *arguments: function(*arguments))


def _same(value: Any) -> Any:
    return value


# Constructors


@define("object", "any*")
def _object(_: Language, *given: Any) -> dict[str, Any]:
    if len(given) % 2 or not all(isinstance(key, str) for key in given[::2]):
        raise Failure("object() takes a text key before each value")
    return dict(zip(given[::2], given[1::2], strict=True))


@define("date", "link")
def _linked_date(language: Language, link: Link) -> Any:
    zone = language.vault.now.tzinfo
    written = literals.read_date(link.display or "", zone) or literals.read_date(link.path, zone)
    return written or language.index(language.index(link, "file"), "day")


@define("link", "string string|null? boolean?")
def _link(language: Language, path: str, display: str | None = None, embed: bool = False) -> Link:
    return Link(language.full_path(path), None, display, embed)


pure("list array", "any*", lambda *items: list(items))
add("date", "string", lambda language, text: literals.named_date(text, language.vault.now))
add("date", "string string", lambda language, text, pattern: luxon_parse(text, pattern, language.vault.now))
pure("date", "date", _same)
pure("dur", "string", lambda text: literals.read_duration(text.strip()))
pure("dur", "duration", _same)
pure("number", "string", lambda text: float(found[0]) if (found := re.search(literals.NUMBER, text)) else None)
pure("number", "number", _same)
pure("string", "any", as_text)
pure("link", "link null?", lambda link, _=None: link)
pure("link", "link string", lambda link, display: replace(link, display=display))
pure("embed", "link boolean?", lambda link, embed=True: replace(link, embed=embed))
pure("elink", "string string|null?", ExternalLink)
pure("typeof", "any", type_of)

# Numbers, and lists reduced to one value


@define("round", "number number|null?")
def _round(_: Language, number: float, digits: float | None = None) -> float:
    return float(js.to_fixed(number, digits)) if digits and digits > 0 else js.rounded(number)


def _extreme(choose: Function, language: Language, items: list[Any], key: Function = _same) -> Any:
    """The item that `min` or `max` chooses, passing over nulls. Of equals, `min` gives the first and `max` the last."""
    if not items:
        return None
    ranked = [(language.order(rank), at) for at, item in enumerate(items) if (rank := key(item)) is not None]
    if not ranked:
        return items[0]
    _, position = choose(ranked)
    return items[position]


@define("reduce", "array string")
def _reduce(language: Language, items: list[Any], operator: str) -> Any:
    def step(left: Any, right: Any) -> Any:
        made = language.binary(operator, left, right)
        allow(len(made) if isinstance(made, str | list) else 0, 0)
        return made

    if operator not in ("+", "-", "*", "/", "&", "|"):
        raise Failure('reduce() takes "+", "-", "*", "/", "&", "|" or a lambda')
    return reduce(step, items) if items else None


@define("reduce", "array function")
def _reduce_by(_: Language, items: list[Any], step: Function) -> Any:
    if not items:
        return None
    first, *others = items
    return reduce(step, (item for item in others if item is not None), first)


@define("average", "array")
def _average(language: Language, items: list[Any]) -> Any:
    total = _reduce(language, items, "+")
    return None if total is None else language.binary("/", total, len(items))


pure("trunc", "number", lambda number: js.floor(number) if number > 0 else js.ceil(number))
pure("floor", "number", js.floor)
pure("ceil", "number", js.ceil)
add("min minby", "array function?", partial(_extreme, min))
add("max maxby", "array function?", partial(_extreme, max))
add("min", "any*", lambda language, *items: _extreme(min, language, list(items)))
add("max", "any*", lambda language, *items: _extreme(max, language, list(items)))
add("sum", "array", lambda language, items: _reduce(language, items, "+"))
add("product", "array", lambda language, items: _reduce(language, items, "*"))
pure("sum product average", "any", _same)

# Objects and lists


def _contains(case: Callable[[str], str], language: Language, whole: Any, part: Any) -> bool:
    """Whether a list has such an item, a text this part, or an object this key. `case` may fold the texts."""
    spend()
    if isinstance(whole, list):
        return any(_contains(case, language, item, part) for item in whole)
    if isinstance(part, str) and isinstance(whole, str | Mapping):
        return case(part) in case(whole) if isinstance(whole, str) else part in whole
    return language.equal(whole, part)


@define("extract", "any string*")
def _extract(language: Language, owner: Any, *keys: str) -> Any:
    spend(KEY_BYTES * len(keys))
    if isinstance(owner, list):
        return [_extract(language, item, *keys) for item in owner]
    return {key: language.index(owner, key) for key in keys}


@define("unique", "array")
def _unique(language: Language, items: list[Any]) -> list[Any]:
    """The first of each set of equal items, sorted, as Dataview does."""
    firsts = {language.order(item): item for item in reversed(items)}
    return [firsts[key] for key in sorted(firsts)]


@define("sort", "array function?")
def _sort(language: Language, items: list[Any], key: Function = _same) -> list[Any]:
    return sorted(items, key=lambda item: language.order(key(item)))


def _quantifier(name: str, verdict: Callable[[Any], bool]) -> None:
    """Registers `all`, `any` or `none`: over a list with an optional test, and over the arguments themselves."""
    pure(name, "array function?", lambda items, test=_same: verdict(is_true(test(item)) for item in items))
    pure(name, "any*", lambda *items: verdict(map(is_true, items)))


add("contains", "any any", partial(_contains, str))
add("icontains", "any any", partial(_contains, str.lower))
add("econtains", "array any", lambda language, items, part: any(language.equal(item, part) for item in items))
add("econtains", "any any", partial(_contains, str))
pure("reverse", "array|string", lambda items: items[::-1])
pure("sort reverse", "any", _same)
pure("length", "string", lambda text: len(js.units(text)))
pure("length", "array|object|null", lambda items: len(items or ()))
pure("nonnull", "array", lambda items: [item for item in items if item is not None])
pure("nonnull", "any*", lambda *items: [item for item in items if item is not None])
pure("firstvalue", "array", lambda items: next((item for item in items if item is not None), None))
_quantifier("all", all)
_quantifier("any", any)
_quantifier("none", lambda tests: not any(tests))
pure("join", "array string|null?", lambda items, by=None: js.joined(", " if by is None else by, map(as_text, items)))
pure("join", "any string?", lambda value, _=None: as_text(value))
pure("filter", "array function", lambda items, test: [item for item in items if is_true(test(item))])
pure("map", "array function", lambda items, change: [change(item) for item in items])
pure("flat", "array number?", js.flattened)
pure("slice", "array number? number?", js.sliced)

# Text


def _matches_whole(pattern: str, text: str) -> bool:
    return cached_regex(pattern if pattern.startswith("^") or pattern.endswith("$") else f"^{pattern}$").test(text)


def _padding(text: str, length: float, filler: str = " ") -> str:
    """As much of the repeated filler as the text lacks of this length."""
    missing = max(0, js.whole(length) - len(js.units(text)))
    return js.sliced(js.repeated(filler, math.ceil(missing / (len(filler) or 1))), 0, missing)


def _substring(text: str, start: float, end: float = math.inf) -> str:
    return js.sliced(text, *sorted((max(0, start), max(0, end))))


def _truncate(text: str, length: float, suffix: str = "...") -> str:
    room = length - len(js.units(suffix))
    return _substring(text, 0, room) + suffix if len(js.units(text)) > room else text


def _split(text: str, pattern: str, limit: float = -1) -> list[str]:
    return cached_regex(pattern).split(text)[: js.whole(limit) if limit >= 0 else None]


pure("containsword", "string string", lambda text, word: cached_regex(rf"\b{re.escape(word)}\b", "i").test(text))
pure("regextest", "string string", lambda pattern, text: cached_regex(pattern).test(text))
pure("regexmatch", "string string", _matches_whole)
pure("regexreplace", "string string string", lambda text, pattern, new: cached_regex(pattern, "g").replace(text, new))
pure("replace", "string string string", lambda text, old, new: js.joined(new, js.split_text(text, old)))
pure("lower", "string", str.lower)
pure("upper", "string", str.upper)
pure("split", "string string number?", _split)
pure("startswith", "string string", str.startswith)
pure("endswith", "string string", str.endswith)
pure("padleft", "string number string?", lambda text, *how: _padding(text, *how) + text)
pure("padright", "string number string?", lambda text, *how: text + _padding(text, *how))
pure("substring", "string number number?", _substring)
pure("truncate", "string number string?", _truncate)

# Utilities


def _display(value: Any) -> str:
    if isinstance(value, list):
        return js.joined(", ", map(_display, value))
    if isinstance(value, Link):
        return value.display or note_name(value.path)
    return "" if value is None else _EMPHASIS.sub(r"\2", readable(as_text(value)))


def _currency(number: float, code: str = "USD") -> str:
    code = code.upper()
    decimals = 0 if code in ("JPY", "KRW", "VND") else 2
    whole, point, cents = js.to_fixed(abs(number), decimals).partition(".")
    digits = f"{int(whole):,}" if whole.isdigit() else whole
    sign = "-" if number < 0 else ""
    symbol = _CURRENCIES.get(code, f"{code}\xa0")
    return f"{sign}{symbol}{digits}{point}{cents}"


def _hash(*given: Any) -> float:
    """The hash cyrb53 (public domain) of the texts, so that a shuffled list has the order that it has in Obsidian."""

    def times(left: int, right: int) -> int:
        return left * right & 0xFFFFFFFF

    seed = 0 if isinstance(given[-1], str) else js.whole(given[-1]) & 0xFFFFFFFF
    low, high = 0xDEADBEEF ^ seed, 0x41C6CE57 ^ seed
    for unit in map(ord, js.units("".join(part for part in given if isinstance(part, str)))):
        spend()
        low, high = times(low ^ unit, 2654435761), times(high ^ unit, 1597334677)
    low = times(low ^ low >> 16, 2246822507) ^ times(high ^ high >> 13, 3266489909)
    high = times(high ^ high >> 16, 2246822507) ^ times(low ^ low >> 13, 3266489909)
    return float((high & 0x1FFFFF) << 32 | low)


def _meta(link: Link) -> dict[str, Any]:
    subpath = link.subpath and link.subpath.removeprefix("^")
    return {
        "display": link.display,
        "embed": link.embed,
        "path": link.path,
        "subpath": subpath,
        "type": link_type(link),
    }


@define("localtime", "date")
def _localtime(language: Language, date: datetime) -> datetime:
    return date.astimezone(language.vault.now.tzinfo)


pure("default ldefault", "any any", lambda value, otherwise: otherwise if value is None else value)
pure("display", "any", _display)
pure("choice", "any any any", lambda test, then, otherwise: then if is_true(test) else otherwise)
pure("hash", "string string? number?", _hash)
pure("striptime", "date", midnight)
pure("dateformat", "date string", luxon_format)
pure("durationformat", "duration string", duration_format)
pure("currencyformat", "number string?", _currency)
pure("meta", "link", _meta)

# What null gives, where no form above takes it

for _signature in ("null any*", "any null any?", "any any null"):
    pure("regextest regexmatch", _signature, lambda *_: False)
    pure("containsword regexreplace replace split startswith endswith reduce", _signature, lambda *_: None)
    pure("padleft padright substring truncate embed", _signature, lambda *_: None)
pure("date dur number link elink round trunc floor ceil minby maxby lower upper", "null any?", lambda *_: None)
pure("unique firstvalue filter map flat slice striptime localtime", "null any*", lambda *_: None)
pure("dateformat durationformat currencyformat", "null string?", lambda *_: None)
