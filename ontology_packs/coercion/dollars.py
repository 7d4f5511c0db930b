"""Whose dollars a document means by a bare `$`."""

import re
from functools import cache

from ontology_packs.coercion.currencies import ANY_CURRENCY, currencies_of
from ontology_packs.coercion.locale_words import folded, locale_words
from ontology_packs.errors import InvalidValue

_DEFAULT = "USD"
_UNNAMED = "another country's currency"
_BARE_SIGNS = {"$", "dollar", "dollars"}
# "Canadian dollars", "CAD" or "C$" with no amount after it; or "the lawful currency of Canada".
_CURRENCY = r"""(?:
      (?P<name> (?:(?:new|hong|united)\s+)? [a-z.]{2,12} \s+ (?:dollars?|pesos?|currency|funds) \b
               | (?-i:[A-Z]{3}\b | [A-Z]{1,3}\$) )
      (?![ $]{0,2}\d)
    | (?:the\s+)? (?:lawful|legal) \s+ (?:currency|money|tender) \s+ of \s+ (?:the\s+)? (?P<country>\S+)
)"""
_ALL_AMOUNTS = "amounts|prices|sums|figures|values|fees|charges|payments|references|refers|dollars"
_PAID = "payable|paid|billed|invoiced"
# "All amounts are in …", or "Currency: …".
_OF_ALL_AMOUNTS = re.compile(
    rf"""\b(?: (?:{_ALL_AMOUNTS})\b
               [^.;|\d]{{0,100}}? \s (?:in|to|means?)
             | currency [*\s]{{0,3}} (?:[:|]|\sis)? ) [*\s]{{1,4}} {_CURRENCY}""",
    re.IGNORECASE | re.VERBOSE,
)
# "… is payable in …", or a label such as "Price (in CAD):".
_OF_SOME_AMOUNTS = re.compile(
    rf"""(?: \b(?:{_PAID}) \s+ in \s+
           | (?<![\d.,]\s)\((?:in\s)? (?=[^()]{{3,30}}\)[*\s]{{0,3}}[:|]) )
         {_CURRENCY}""",
    re.IGNORECASE | re.VERBOSE,
)
# A text with none of a statement's cues is spared its search, which would be a tenth of all the work on a note.
_CUES = {_OF_ALL_AMOUNTS: (*_ALL_AMOUNTS.split("|"), "currency"), _OF_SOME_AMOUNTS: (*_PAID.split("|"), "(")}


def dollars_in(text: str) -> tuple[str, ...]:
    """What a bare `$` may be, by words such as "All amounts are in Canadian dollars". Empty if nothing says."""
    if "$" not in text and "ollar" not in text:
        return ()
    of_all = _named(_OF_ALL_AMOUNTS, text)
    of_some = _named(_OF_SOME_AMOUNTS, text)
    if of_some - {_DEFAULT}:
        return tuple(sorted(of_some | (of_all or {_DEFAULT})))
    return tuple(sorted(of_all))


def with_dollars(signs: list[str], dollars: tuple[str, ...], expected: str) -> list[str]:
    """An amount's signs, with a bare `$` replaced by the currency that the document says it is.

    Raises `InvalidValue`.
    """
    if not (dollars and signs and _BARE_SIGNS.issuperset(map(folded, signs))):
        return signs
    if expected in dollars and expected not in (_DEFAULT, ANY_CURRENCY):
        return signs
    if len(dollars) > 1 or _UNNAMED in dollars:
        raise InvalidValue(f"the document speaks of {' and '.join(dollars)}, so its dollars need a code, as in CAD 750")
    return list(dollars)


def _named(statement: re.Pattern[str], text: str) -> set[str]:
    """The currencies written as dollars that a text names in this kind of statement."""
    lowered = text.replace("İ", "i").replace("ı", "i").casefold()  # as the regex takes the Turkish letters
    if not any(cue in lowered for cue in _CUES[statement]):
        return set()
    named = set()
    for found in statement.finditer(text):
        if found["country"]:
            is_united_states = re.match(r"united|u\.?s\b|usa", found["country"], re.IGNORECASE)
            named.add(_DEFAULT if is_united_states else _UNNAMED)
        else:
            name = re.sub(r"(?i) (?:currency|funds)$", " dollars", " ".join(found["name"].split()))
            named.update(set(currencies_of(name)) & _written_as_dollars())
    return named


@cache
def _written_as_dollars() -> set[str]:
    """The codes that a bare `$` may mean. Hong Kong's dollar has HK$ in the locale's data, and `$` in its shops."""
    by_name = (codes for name, codes in locale_words().signs.items() if name.endswith(" dollars"))
    return set(currencies_of("$")).union(*by_name)
