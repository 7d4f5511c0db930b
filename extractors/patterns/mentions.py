"""Where a text spells a percentage, an amount, a length of time, a date or a number.

This only finds the words. The field's own coercion gives their value. For `03/04/20`, which reads two ways, pass
it the document's own evidence: `field.coerce(plain_spelling(words, kind), conventions_of(document))`, with
`ontology_packs.conventions`. That evidence is hashable, so it can be part of a cache's key.
"""

import re
from collections.abc import Iterable
from functools import cache
from typing import NamedTuple

from ontology_packs.quantities import CURRENCY_SIGNS, DURATION_UNITS, MAGNITUDES, read_worded_number

_ORDINALS = re.findall(
    r"\w+",
    "first second third fourth fifth sixth seventh eighth ninth tenth eleventh twelfth thirteenth fourteenth "
    "fifteenth sixteenth seventeenth eighteenth nineteenth twentieth",
)
_ORDINAL_VALUES = {word: number for number, word in enumerate(_ORDINALS, 1)} | {"thirtieth": 30}


class Mention(NamedTuple):
    start: int
    end: int
    kind: str


def any_of(phrases: Iterable[str]) -> str:
    """A regex for the longest of the phrases, with any spacing."""
    ordered = sorted(set(phrases), key=lambda phrase: (-len(phrase), phrase))
    return "(?:" + "|".join(r"[\s-]+".join(map(re.escape, re.split(r"[\s-]+", phrase))) for phrase in ordered) + ")"


_GAP = r"[\s‐‑~-]{0,6}"
_SPACE = r"\s{0,6}"
_SMALL = (
    "(?:t(?:w(?:o|elve|enty)|h(?:ree|irteen|irty)|en)|f(?:our(?:teen)?|ive|ifteen|ifty|orty)"
    "|s(?:ix|even)(?:teen|ty)?|e(?:ight(?:een|y)?|leven)|nine(?:teen|ty)?|one|zero)"
)
_LARGE = "(?:hundred|thousand|[mb]illion)"
_WORDS = (
    rf"(?:{_SMALL}|a\s(?={_LARGE}){_LARGE})\b"
    rf"(?:{_GAP}(?:{_SMALL}|point(?=\s{_SMALL})|{_LARGE}(?:\sand(?=\s{_SMALL}))?)\b){{0,12}}"
    rf"(?:{_GAP}and{_GAP}(?:a|one){_GAP}(?:half|quarter)\b)?"
)
_DIGITS = (
    r"(?:\d{1,3}(?:[ \xa0\u202f'’]\d{3}(?!\d)){1,4}|\d{1,15}(?:[.,]\d{1,15}){0,5}|\.\d{1,6})"
    r"(?:\s?[½¼¾]|[ -][13]/[24]\b)?"
)
_MINUS = r"(?:(?<![^\s(:])[-−])?"  # after a space, so not the dash of a range
_NUMBER = rf"(?:{_MINUS}{_DIGITS}(?:\s?\({_WORDS}\))?|{_WORDS}(?:{_SPACE}\({_SPACE}{_DIGITS}{_SPACE}\))?)"
_CURRENCY = rf"(?:{any_of(CURRENCY_SIGNS)}|\$|dollars?)"
_SIGN = rf"(?:[a-z]{{0,3}}\$|u\.s\.\s?\$|[€£¥₹]|{any_of(sign for sign in CURRENCY_SIGNS if len(sign) == 3)}\s?\$?)"
_MAGNITUDE = rf"{_GAP}{any_of(MAGNITUDES)}\b"
_CURRENCY_AFTER = rf"(?:{_SPACE}(?:in\s)?{_CURRENCY}(?![a-z]|\s?\d)|\s?\({_CURRENCY}\))"
_UNIT = any_of(unit for unit in DURATION_UNITS if unit not in ("d", "w", "m"))
_PERCENT_SIGN = rf"{_GAP}(?:%|per\s?cent(?:um)?\b|pct\b|bps\b|basis\spoints\b)"
_TIME_UNIT = (
    rf"{_GAP}(?:(?:full|calendar|consecutive|additional)\s){{0,2}}{_UNIT}\b"
    rf"(?:(?<=[rs]),?\s(?:and\s)?(?:a\shalf\b|(?<=[rsd]\s)(?<!ths\s)(?<!ths\sand\s)(?:\d|{_SMALL})\smonths?\b))?"
)
_ORDINAL = rf"(?:(?:twenty|thirty)[\s-])?{any_of(_ORDINAL_VALUES)}"
_RESTATED_ORDINAL = r"\s?\(\d\d?\s?(?:st|nd|rd|th)?\)"
_DAY = rf"(?:\d\d?(?:\s?(?:s\s?t|n\s?d|r\s?d|t\s?h))?|{_ORDINAL}(?:{_RESTATED_ORDINAL})?)"
_MONTH = (
    r"(?:jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?|sep(?:t|tember)?"
    r"|oct(?:ober)?|nov(?:ember)?|dec(?:ember)?)"
)
_DATE_GAP = r"[\s,.-]{1,8}"
_DATE = (
    rf"(?:{_MONTH}{_DATE_GAP}{_DAY}{_DATE_GAP}\d{{4}}|{_DAY}{_GAP}(?:day\s+)?(?:of{_GAP})?{_MONTH}{_DATE_GAP}\d{{4}}"
    r"|\d{4}[-/]\d\d?[-/]\d\d?|\d\d?[-/.]\d\d?[-/.]\d{4}"
    r"|(?:\d\d?/\d\d?/|\d\d?-\d\d?-|\d\d\.\d\d\.)\d\d(?![-/.]\d))(?!\d)"
)
_SIGNED_MONEY = rf"{_SIGN}{_SPACE}{_NUMBER}(?:{_MAGNITUDE})?{_CURRENCY_AFTER}?"
# Without a currency, only a magnitude with no noun after it makes a number money.
_MONEY_TAIL = rf"(?:{_MAGNITUDE})?{_CURRENCY_AFTER}|(?:\s?(?:mm|[mb]n|[mb]illion)|m)\b(?!\s*[a-z])"
_WORDED_TIME = (
    r"(?:half\s)?an?\s(?:year|month|week)\b(?:\sand\sa\shalf)?"
    rf"|(?:{_ORDINAL}(?:{_RESTATED_ORDINAL})?|\d\d?\s?(?:st|nd|rd|th))(?:[\s-]year)?\s{{1,6}}anniversary"
)
_START = r"(?<![\w.])(?<!\d,)"
_END = r"(?!\w|[.,]\d)"

SPELLINGS = {
    "percent": rf"{_START}{_NUMBER}{_PERCENT_SIGN}",
    "money": rf"{_START}(?:{_SIGNED_MONEY}|{_NUMBER}(?:{_MONEY_TAIL})){_END}",
    "duration": rf"{_START}(?:{_NUMBER}{_TIME_UNIT}|{_WORDED_TIME})",
    "date": rf"{_START}{_DATE}",
    "number": rf"{_START}{_NUMBER}{_END}",
}
# One pass for all kinds. The look-ahead lets most words fail at once.
_QUANTITY = (
    rf"{_START}(?=[\d$€£¥₹.−-]|{_SMALL}|{_MONTH}[\s,.-]|an?\s[ymwht]|half|[a-z]{{1,3}}\s?\$|[a-z]{{3}}\s?\d|u\.s|[a-z]+(?:st|nd|rd|th)[\s-]+[adoy(])"
    rf"(?:(?P<date>{_DATE})|(?P<money_>{_SIGNED_MONEY}{_END})"
    rf"|{_NUMBER}(?:(?P<percent>{_PERCENT_SIGN})|(?P<duration>{_TIME_UNIT})|(?P<money>{_MONEY_TAIL})"
    rf"|(?P<number>(?:{_MAGNITUDE})?{_END}))|(?P<duration_>{_WORDED_TIME}))"
)
_UNIT_IN_LABEL = re.compile(
    rf"(?:(?P<percent>%|\bpercent(?:age)?|\bpct)|\b(?P<duration>(?:day|week|month|mo|year|yr)s)"
    rf"|(?P<money>(?:[$€£]|\b(?:usd|eur|gbp))(?:\s?(?:in\s)?{any_of(MAGNITUDES)})?))[\s).:=]*$"
)
_ORDINAL_WORD = re.compile(rf"\b(?:(twenty|thirty) )?({'|'.join(_ORDINAL_VALUES)})\b")
_DAY_SUFFIX = re.compile(r"(?<=\d) ?(?:s ?t|n ?d|r ?d|t ?h)\b|\b(?:day|of)\b|[,.-]")
_TIME_NOISE = re.compile(r"\b(?:full|consecutive|additional) |[~‐‑]|(?<=[^a-z])-|(?<=[a-z])-(?![a-z])")


@cache
def _quantity() -> re.Pattern[str]:
    """Compiled on first use, because that is slow."""
    return re.compile(_QUANTITY)


def find_quantities(lower_text: str) -> list[Mention]:
    return [Mention(*found.span(), (found.lastgroup or "").rstrip("_")) for found in _quantity().finditer(lower_text)]


def unit_in_label(label: str) -> tuple[str, str] | None:
    """The kind and the unit that a label such as `Length (months)` gives to a bare number after it."""
    found = _UNIT_IN_LABEL.search(label[-30:].lower())
    return (found.lastgroup, found[found.lastgroup]) if found and found.lastgroup else None


def plain_spelling(words: str, kind: str) -> str:
    """A mention without the turns of phrase that prose has and a property's value has not. May raise `InvalidValue`."""
    words = " ".join(words.lower().split())
    if kind == "date" and re.search("[a-z]", words):
        return " ".join(_DAY_SUFFIX.sub(" ", _ordinals_as_digits(words)).split())
    if kind == "duration":
        if words.endswith("anniversary"):
            return re.sub(r"\D", "", _ordinals_as_digits(words)) + " years"
        words = re.sub(r"^(.+) (years?|months?) and a half$", r"\1 and a half \2", re.sub(r"^an? ", "one ", words))
        return " ".join(_TIME_NOISE.sub(" ", words).split())
    if kind == "number":
        return str(read_worded_number(words))
    if kind == "money":
        return re.sub(r" in | ?\((\D+)\)$", r" \1", words)
    return words.replace("-%", "%").replace("-p", " p")


def _ordinals_as_digits(words: str) -> str:
    tens = {None: 0, "twenty": 20, "thirty": 30}
    words = re.sub(_RESTATED_ORDINAL, "", words.replace("-", " "))
    return _ORDINAL_WORD.sub(lambda found: str(tens[found[1]] + _ORDINAL_VALUES[found[2]]), words)
