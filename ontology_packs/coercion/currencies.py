"""Which currency a sign, a code or a name stands for."""

import re
from functools import lru_cache

from ontology_packs.coercion.locale_words import folded, locale_words
from ontology_packs.errors import InvalidValue

ANY_CURRENCY = "any"
SYMBOLS = "$¢-¥֏؋৳฿៛₠-⃀﷼＄￠￡￥￦"  # for a character class: Unicode's signs of currencies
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
    "円": "JPY",
    "원": "KRW",
}
# Beside a number in prose, these are more often something else. A code among them counts in capitals.
_ORDINARY_WORDS = re.compile(r"[a-z/]{1,3}|gold|reals?|marks?|soles|leone|dram|dong|lari|tala|kina")
_ORDINARY_CODES = re.compile(r"try|cup|pen|mad|bob|sos|gel|mop|cop|rub|ron|amd|php")
_SHORT_SIGNS = ("kr", "rs", "rp", "rm", "lei", "yen", "rmb", "cdn", "ksh")
_WITH_SYMBOL = rf"[a-z]{{0,3}}[{SYMBOLS}][a-z]{{0,2}}"  # such as hk$ and $us
_LONGEST_ABBREVIATION = 3  # letters. In lower case, so short a word is seldom a country
_MAX_NAMED = 4  # currencies in a message


@lru_cache(maxsize=4096)
def currencies_of(sign: str) -> tuple[str, ...]:
    """The ISO codes of all currencies that are written so. There are none if the words name no currency."""
    sign = folded(sign)
    words = locale_words()
    if sign.upper() in words.codes:
        return (sign.upper(),)
    found = set(words.signs.get(sign, ()))
    if default := _default_for(sign):
        found.add(default)
    return tuple(sorted(found)) or _dollars_of(sign)


def _default_for(sign: str) -> str | None:
    """The currency that a folded sign means in English."""
    return _USUAL.get(sign) or locale_words().defaults.get(sign)


def _dollars_of(country: str) -> tuple[str, ...]:
    """The codes of the dollars or pesos of a country, given as it stands beside a dollar sign: "canadian" or "nz"."""
    if code := _default_for(f"{country}$"):
        return (code,) if len(country) > 1 else ()
    signs = locale_words().signs
    return tuple(signs.get(f"{country} dollars") or signs.get(f"{country} pesos") or ())


@lru_cache(maxsize=4096)
def says_whose_dollars(words: str) -> bool:
    """Whether words beside a dollar sign name its country, as "Canadian" and "NZ" do."""
    key = folded(words)
    return bool(key and _dollars_of(key)) and (len(key) > _LONGEST_ABBREVIATION or not words.islower())


@lru_cache(maxsize=4096)
def is_plainly_currency(words: str) -> bool:
    """Whether words beside a number make it money, as "CHF" and "zł" do, and "ft" and "all" do not."""
    key = folded(words)
    if key in _USUAL or key in _SHORT_SIGNS or re.fullmatch(_WITH_SYMBOL, key):
        return True
    if key.upper() in locale_words().codes:
        return key not in ("all", "top") and (words.isupper() or not _ORDINARY_CODES.fullmatch(key))
    is_one_letter = len(key) == 1 and key.isalpha()
    is_known = key in locale_words().signs or key in locale_words().defaults
    return is_known and not is_one_letter and not _ORDINARY_WORDS.fullmatch(key)


def plain_currencies() -> list[str]:
    """Every spelling that `is_plainly_currency`, in lower case, if it can be typed as the table spells it."""
    words = locale_words()
    known = [*_USUAL, *_SHORT_SIGNS, *words.defaults, *words.signs, *words.codes]
    return [sign.lower() for sign in known if is_plainly_currency(sign) and (sign.isascii() or " " not in sign)]


def currency_at_home(sign: str, territory: str) -> str | None:
    """The code that a sign has in a country, such as CAD for "$" in CA."""
    own = [code for code in locale_words().territories.get(territory, ()) if code in currencies_of(sign)]
    return own[0] if len(own) == 1 else None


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
    defaults = possible & {_default_for(key) for key in keys}
    named = sorted(defaults or possible)
    choices = " or ".join(named[:_MAX_NAMED])
    if expected != ANY_CURRENCY:
        raise InvalidValue(f"it is in {choices}, and the field holds {expected}")
    are_single_letters = all(len(key) == 1 and key.isascii() and key.isalpha() for key in keys)  # as in "Q1"
    if len(named) > 1 or are_single_letters:
        raise InvalidValue(f"several currencies or other things share {signs[0]!r}; write its code, such as {choices}")
    return named[0]
