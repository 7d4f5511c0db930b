"""Which currency a sign, a code or a name stands for."""

from functools import lru_cache

from ontology_packs.errors import InvalidValue
from ontology_packs.locale_words import folded, locale_words

ANY_CURRENCY = "any"
# CLDR's English defaults that are common enough to spare the table, and spellings in use that it lacks.
_USUAL = {
    **dict.fromkeys(("$", "us$", "us $", "usd", "dollar", "dollars", "united states dollars"), "USD"),
    **dict.fromkeys(("€", "eur", "euro", "euros"), "EUR"),
    **dict.fromkeys(("£", "gbp", "pound", "pounds", "pounds sterling", "sterling"), "GBP"),
    **dict.fromkeys(("c$", "cdn$", "can$", "cdn", "$ ca"), "CAD"),
    "$ us": "USD",
    "au$": "AUD",
    "s$": "SGD",
    "rmb": "CNY",
}


@lru_cache(maxsize=4096)
def currencies_of(sign: str) -> tuple[str, ...]:
    """The ISO codes of all currencies that are written so. There are none if the words name no currency."""
    sign = folded(sign)
    words = locale_words()
    if sign.upper() in words.codes:
        return (sign.upper(),)
    default = _USUAL.get(sign) or words.defaults.get(sign)
    return tuple(sorted({*words.signs.get(sign, ()), *([default] if default else ())}))


def is_currency(sign: str) -> bool:
    return folded(sign) in _USUAL or bool(currencies_of(sign))


def currency_named(signs: list[str], expected: str) -> str:
    """The one currency that all the signs of an amount mean. `expected` is the field's, and settles a shared sign."""
    keys = [folded(sign) for sign in signs]
    if expected != ANY_CURRENCY and all(expected in (_USUAL.get(key), key.upper()) for key in keys):
        return expected
    if not signs:
        raise InvalidValue("it names no currency; write one, as in EUR 1200")
    possible = set.intersection(*(set(currencies_of(sign)) for sign in signs))
    if not possible:
        raise InvalidValue("it names two currencies")
    if expected in possible:
        return expected
    defaults = possible & {_USUAL.get(key) or locale_words().defaults.get(key) for key in keys}
    named = sorted(defaults or possible)
    if expected != ANY_CURRENCY:
        raise InvalidValue(f"it is in {' or '.join(named[:4])}, and the field holds {expected}")
    if len(named) > 1 or all(len(key) == 1 and key.isascii() and key.isalpha() for key in keys):  # "Q1"
        raise InvalidValue(
            f"several currencies or other things share {signs[0]!r}; write its code, such as {' or '.join(named[:4])}"
        )
    return named[0]
