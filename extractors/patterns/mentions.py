"""Where a text spells a percentage, an amount, a length of time, a date or a number.

This only finds the words. The field's own coercion gives their value. For `03/04/20`, which reads two ways, pass
it the document's own evidence: `field.coerce(plain_spelling(words, kind), conventions_of(document))`, with
`ontology_packs.coercion.conventions`. That evidence is hashable, so it can be part of a cache's key.
"""

import re
from functools import cache
from typing import NamedTuple

from extractors.patterns.extent import Mention, whole_quantity, with_true_kind
from extractors.patterns.lazy_regex import lazy_regex
from extractors.patterns.markup import lowered
from extractors.patterns.spellings import (
    BLANK_AFTER_DIGITS,
    BLANK_BEFORE_DIGITS,
    DAY_WORD_YEAR,
    GAP,
    NUMBER,
    SMALL,
    SPACE,
    SYMBOL,
    TIME_ADJECTIVES,
    TIMES,
    WORDS,
    any_of,
    one_of,
)
from ontology_packs.coercion.currencies import SYMBOLS, is_plainly_currency, plain_currencies
from ontology_packs.coercion.locale_words import locale_words
from ontology_packs.coercion.quantities import DURATION_UNITS, MAGNITUDES, read_worded_number
from ontology_packs.errors import InvalidValue

__all__ = ["KINDS", "Mention", "Unit", "any_of", "find_quantities", "plain_spelling", "spelling_of", "unit_in_label"]

KINDS = ("percent", "money", "duration", "date", "number")
_ORDINALS = re.findall(
    r"\w+",
    "first second third fourth fifth sixth seventh eighth ninth tenth eleventh twelfth thirteenth fourteenth "
    "fifteenth sixteenth seventeenth eighteenth nineteenth twentieth",
)
_ORDINAL_VALUES = {word: number for number, word in enumerate(_ORDINALS, 1)} | {"thirtieth": 30}

_SIGN = rf"(?:[a-z]{{0,3}}{SYMBOL}|u\.s\.\s?\$)"
_MAGNITUDE = rf"{GAP}{any_of(MAGNITUDES)}\b"
_UNIT = any_of(unit for unit in DURATION_UNITS if unit not in ("d", "w", "m"))
_PERCENT_SIGN = rf"{GAP}(?:%|per\s?cent(?:um)?\b|pct\b|bps\b|basis\spoints\b)"
_TIME_UNIT = rf"{GAP}{TIME_ADJECTIVES}{_UNIT}\b(?:,?\s(?:and\s)?a\shalf\b)?"
# So that a rule's words may follow "1 year and 6 months".
_MONTHS_MORE = rf"(?:(?<=[rs])(?<!ths)(?<!ys)(?<!ks),?\s(?:and\s)?{NUMBER}\smonths?\b(?!\s(?:for|in|if)\b))?"
_ORDINAL = rf"(?:(?:twenty|thirty)[\s-])?{any_of(_ORDINAL_VALUES)}"
_RESTATED_ORDINAL = r"\s?\(\d\d?\s?(?:s\s?t|n\s?d|r\s?d|t\s?h)?\)"
_DAY = rf"(?:\d\d?(?:\s?(?:s\s?t|n\s?d|r\s?d|t\s?h))?|{_ORDINAL}(?:{_RESTATED_ORDINAL})?)"
_MONTH = (
    r"(?:jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?|sep(?:t|tember)?"
    r"|oct(?:ober)?|nov(?:ember)?|dec(?:ember)?)"
)
_DATE_GAP = r"[\s,.-]{1,8}"
_YEAR_IN_WORDS = rf"(?=two\sthousand|nineteen\s|twenty\s){WORDS}"
_YEAR = rf"(?:['’]\d\d|(?:in\sthe\syear\s(?:of\sour\slord\s)?)?(?:\d{{4}}|{_YEAR_IN_WORDS}))"
_ANY_DATE = one_of(
    rf"{_MONTH}{_DATE_GAP}(?:the\s)?{_DAY}{_DATE_GAP}{_YEAR}",  # March 4, 2025
    rf"{_DAY}\.?{GAP}(?:day\s+)?(?:of{GAP})?{_MONTH}{_DATE_GAP}{_YEAR}",  # 4th day of March, 2025
    rf"\d\d?(?:[-/]{_MONTH}[-/]\d\d(?:\d\d)?|\s?{_MONTH}\s?\d\d(?![.,:]\d|\s?[a-z%]))",  # 4-Mar-25, 4 Mar 25
    r"\d{4}(?:[-/]\d\d?[-/]|\.\s?\d\d?\.\s?)\d\d?",  # 2025-03-04
    r"\d\d?(?:[-/.]\d\d?[-/.]|\.\s\d\d?\.\s)\d{4}",  # 04/03/2025
    r"\d{4}\s?[年년]\s?\d\d?\s?[月월]\s?\d\d?\s?[日일]",
    r"(?:\d\d?/\d\d?/|\d\d?-\d\d?-|\d\d\.\d\d\.)\d\d(?![-/.]\d)",  # 04/03/25
)
_DATE = rf"{_ANY_DATE}(?!\d)"
_SIGNED_MONEY = rf"{_SIGN}{SPACE}(?:(?<={SYMBOL})[-−])?{NUMBER}"
# Without a currency, only a magnitude with no noun after it makes a number money.
_MONEY_TAIL = r"(?:\s?(?:mm|[mb]n|[mb]illion)|m)\b(?!\s*[a-z])"
_WORDED_TIME = (
    r"(?:half\s)?an?\s(?:year|month|week)\b(?:\sand\sa\shalf)?"
    rf"|(?:{_ORDINAL}(?:{_RESTATED_ORDINAL})?|\d\d?\s?(?:st|nd|rd|th))(?:[\s-]year)?\s{{1,6}}anniversary"
)
_START = r"(?<![\w.])(?<!\d,)"
_END = r"(?!\w|[.,]\d)"

# How a quantity may begin. As a look-ahead, it lets most words fail at once.
_FIRST_CHARACTERS = "|".join(
    [
        rf"[\d{SYMBOLS}.−-]",
        SMALL,
        rf"{_MONTH}[\s,.-]",
        r"an?\s[ymwhtb]",  # a year, a hundred
        "half",
        rf"[a-z]{{1,3}}(?:{SYMBOL}|\.?\d)",  # us$5, chf5
        r"u\.s",
        "(?:twenty|thirty)",
        r"[a-z]+(?:st|nd|rd|th)[\s-]+[adoy(]",  # first anniversary, first day
    ]
)
_FIRST_CHARACTERS_OF_DATE = r"[\dj]|f[eio]|ma|a[pu]|s[ei]|oc|n[oi]|de|t[ehw]|e[il]"  # of a month or an ordinal

# One pass for all kinds. A group is named for its kind, with "_" after a name that is used twice.
_AFTER_NUMBER = one_of(
    rf"(?P<percent>{_PERCENT_SIGN})",
    rf"(?P<duration>{_TIME_UNIT})",
    rf"(?P<money>{_MONEY_TAIL})",
    rf"(?P<number>(?:{_MAGNITUDE})?(?![.,]?\d))",
)
_ANY_KIND = one_of(
    rf"(?P<date>{_DATE})",
    rf"(?P<money_>{_SIGNED_MONEY})",
    rf"(?P<coded>(?P<code>[a-z]{{2,3}})\.?(?=\d){NUMBER})",  # money, if the letters are a currency's
    rf"{NUMBER}{_AFTER_NUMBER}",
    rf"(?P<duration_>{_WORDED_TIME})",
)
_QUANTITY = lazy_regex(lambda: re.compile(rf"{_START}(?={_FIRST_CHARACTERS}){_ANY_KIND}"))

_LABEL_ENDING = 30  # characters in which a label may name a unit
_UNIT_IN_LABEL = re.compile(
    rf"(?:(?P<percent>%|\bpercent(?:age)?|\bpct)|\b(?P<duration>(?:day|week|month|mo|year|yr)s)"
    rf"|(?P<money>(?:[$€£]|\b(?:usd|eur|gbp))(?:\s?(?:in\s)?{any_of(MAGNITUDES)})?))[\s).:=]*$"
)
_BLANK_DIGITS = re.compile(rf"{BLANK_AFTER_DIGITS}|{BLANK_BEFORE_DIGITS}\d")
_PRODUCT = re.compile(rf"(?<![a-z]){TIMES}(?![a-z])")
_ORDINAL_WORD = re.compile(rf"\b(?:(twenty|thirty) )?({'|'.join(_ORDINAL_VALUES)})\b")
_DAY_SUFFIX = re.compile(
    r"(?<=\d) ?(?:s ?t|n ?d|r ?d|t ?h)\b|\b(?:day|the|of(?! our))\b|\bin the year(?: of our lord)?|[,.-]"
)
_TIME_NOISE = re.compile(r"\b(?:full|consecutive|additional) |[~‐‑]|(?<=[^a-z])-|(?<=[a-z])-(?![a-z])")


@cache
def spelling_of(kind: str) -> str:
    """A regex for the core of a quantity, in lower case. `whole_quantity` finds the rest of it."""
    if kind == "money":
        return _spelling_of_money()
    return {
        "percent": rf"{_START}{NUMBER}{_PERCENT_SIGN}",
        "duration": rf"{_START}(?:{NUMBER}{_TIME_UNIT}{_MONTHS_MORE}|{_WORDED_TIME})",
        "date": rf"{_START}(?={_FIRST_CHARACTERS_OF_DATE})(?:{_DATE}|{DAY_WORD_YEAR})",
        "number": rf"{_START}{NUMBER}{_END}",
    }[kind]


def _spelling_of_money() -> str:
    """Built only when a rule needs it, since it lists every currency and magnitude."""
    currency = rf"(?:{_SIGN}|{any_of(plain_currencies())}(?![a-z]))"
    currency_again = rf"(?:{SPACE}{currency}(?!\s?\d))?"
    currency_first = rf"(?:[-−]\s?)?{currency}\.?\s?\$?{SPACE}[-−]?{NUMBER}(?:{_MAGNITUDE})?{currency_again}"
    no_cents = r"(?:[.,][-–]{1,2})?"
    magnitude = rf"(?:{GAP}{any_of([*MAGNITUDES, *locale_words().magnitudes])}\b\.?)?"
    number_first = rf"{NUMBER}(?:{no_cents}{magnitude}{SPACE}(?:in\s|de\s)?{currency}|{_MONEY_TAIL})"
    return rf"{_START}(?:{currency_first}|{number_first})(?![.,]?\d)"


def find_quantities(text: str) -> list[Mention]:
    """A text's quantities, each with all that might belong to it.

    Capitals tell a code such as TRY from a word, so pass them if you can.
    """
    lower = lowered(text)
    mentions: list[Mention] = []
    position = 0
    while found := _QUANTITY.search(lower, position):
        whole = _whole_mention(text, found)
        if whole is None:
            position = found.end()
            continue
        while mentions and mentions[-1].end > whole.start:  # it has grown back over earlier ones
            earlier = mentions.pop()
            whole = whole._replace(start=min(earlier.start, whole.start))
        mentions.append(whole)
        position = whole.end
    return mentions


def _whole_mention(text: str, found: re.Match[str]) -> Mention | None:
    """The quantity around a match of `_QUANTITY`, or None if it only looked like one."""
    kind = (found.lastgroup or "").rstrip("_")
    if kind == "coded":
        if not is_plainly_currency(text[found.start("code") : found.end("code")]):
            return None
        kind = "money"
    core = Mention(*found.span(), kind)
    if kind == "number":
        core = with_true_kind(text, core)
    whole = whole_quantity(text, core)
    if whole and whole.kind == "number" and text[whole.end : whole.end + 1].isalnum():  # "3rd"
        return None
    return whole


class Unit(NamedTuple):
    """What a label says that a bare number counts."""

    kind: str
    words: str


def unit_in_label(label: str) -> Unit | None:
    """The unit that a label such as `Length (months)` gives to a bare number after it."""
    found = _UNIT_IN_LABEL.search(label[-_LABEL_ENDING:].lower())
    return Unit(found.lastgroup, found[found.lastgroup]) if found and found.lastgroup else None


def plain_spelling(words: str, kind: str) -> str:
    """A mention without the turns of phrase that prose has and a property's value has not. May raise `InvalidValue`."""
    if kind != "date" and re.search(r"\d *\n\s*[1-9]\d\d", words):
        raise InvalidValue("the digits on the next line could be its thousands, or another number")
    words = " ".join(words.lower().split())
    if kind == "date":
        return _plain_date(words)
    if _BLANK_DIGITS.search(words):
        raise InvalidValue("some of its digits are left blank")
    if _PRODUCT.search(words):
        raise InvalidValue("it is multiplied, so it may be the value or only a part")
    if kind == "duration":
        return _plain_duration(words)
    if kind == "number":
        # Digits are left to the field, which knows what their marks mean.
        return words if re.fullmatch(r"[-\d.,]+", words) else str(read_worded_number(words))
    if kind == "money":
        return re.sub(r",? in |(?<=\()in ", " ", words).replace("( ", "(")
    return re.sub(r"(?<=\w)-(?=%|p)", " ", words)


def _plain_date(words: str) -> str:
    """Makes "4 march 2025" of "fourth day of march, 2025"."""
    has_english_month = re.search(rf"(?<![^\W\d]){_MONTH}(?![^\W\d])", words)
    if not has_english_month:
        return words
    if re.match(r"\d+ ?(?:[-‐‑~–]|to|or|through|and) ?\d", words):
        raise InvalidValue("it is not one date")
    return " ".join(_DAY_SUFFIX.sub(" ", _ordinals_as_digits(words)).split())


def _plain_duration(words: str) -> str:
    """Makes "3 years" of "third anniversary", and "one and a half year" of "a year and a half"."""
    if words.endswith("anniversary"):
        return re.sub(r"\D", "", _ordinals_as_digits(words)) + " years"
    words = re.sub(r"^an? ", "one ", words)
    words = re.sub(r"^(.+) (years?|months?) and a half$", r"\1 and a half \2", words)
    return " ".join(_TIME_NOISE.sub(" ", words).split())


def _ordinals_as_digits(words: str) -> str:
    tens = {None: 0, "twenty": 20, "thirty": 30}
    words = _ORDINAL_WORD.sub(lambda found: str(tens[found[1]] + _ORDINAL_VALUES[found[2]]), words.replace("-", " "))
    if (restated := re.search(r"(\d+) ?\((\d+)", words)) and int(restated[1]) != int(restated[2]):
        raise InvalidValue("its words and its digits differ")
    return re.sub(_RESTATED_ORDINAL, "", words)
