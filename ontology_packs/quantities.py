"""Numbers, percentages, money and durations as people type them.

Each reader takes the whole of a text and gives one value, or raises `InvalidValue` with the cause.
"""

import re
import unicodedata
from decimal import Decimal
from typing import Literal

from ontology_packs.errors import InvalidValue

Number = int | float
DurationUnit = Literal["days", "weeks", "months", "years"]

MAX_LENGTH = 200
_LARGEST_INTEGER = 2**63 - 1
_PLAIN = re.compile(r"(?:\d+\.?\d*|\.\d+)(?:e[+-]?\d{1,3})?")
_COMMA_GROUPS = re.compile(r"[1-9]\d{0,2}(?:,\d{3})+(?:\.\d+)?|[1-9]\d?(?:,\d\d)+,\d{3}(?:\.\d+)?")
_SPACE_GROUPS = re.compile(r"[1-9]\d{0,2}(?:[ '’_]\d{3})+(?:[.,]\d+)?")
_DECIMAL_COMMA = re.compile(r"\d+,\d+|[1-9]\d{0,2}(?:\.\d{3})+(?:,\d+)?")
_FRACTION = re.compile(r"(?:(\d+)[ -])?([1-9])[/⁄]([2348])")
_VULGAR_FRACTION = re.compile(r"(?<=\d)(?=[¼-¾⅛-⅞])")
_FRACTION_WORDS = re.compile(r"(?:(.+) and )?(?:an? |one[ -])?(half|quarter)(?: an?| of an?| of one)?")
_RESTATED = re.compile(r"([a-z][a-z ,-]*?) ?\(([^()]+)\)|([\d.,]+) ?\(([a-z -]+)\)")
_PERCENT_SIGN = re.compile(r" ?(?:%|per ?cent(?:um|age)?\b|pct\b\.?)")
_BASIS_POINTS = re.compile(r"(.+?) ?(?:bps?|basis points?)")

MAGNITUDES = {
    **dict.fromkeys(("k", "thousand"), 10**3),
    **dict.fromkeys(("m", "mm", "mn", "mil", "mio", "million", "millions"), 10**6),
    **dict.fromkeys(("b", "bn", "billion", "billions"), 10**9),
    **dict.fromkeys(("tn", "trillion"), 10**12),
}
CURRENCY_SIGNS = {
    **dict.fromkeys(("us$", "u.s.$", "us dollars", "u.s. dollars", "united states dollars"), "USD"),
    **dict.fromkeys(("c$", "ca$", "cdn$", "canadian dollars"), "CAD"),
    **dict.fromkeys(("a$", "au$", "australian dollars"), "AUD"),
    **dict.fromkeys(("€", "euro", "euros"), "EUR"),
    **dict.fromkeys(("£", "pounds", "pounds sterling"), "GBP"),
    **dict.fromkeys(("¥", "yen"), "JPY"),
    "nz$": "NZD",
    "hk$": "HKD",
    "s$": "SGD",
    "r$": "BRL",
    "₹": "INR",
    "rmb": "CNY",
    **{
        code.lower(): code
        for code in re.findall(
            r"\w+", "USD EUR GBP JPY CHF CAD AUD NZD HKD SGD CNY INR BRL MXN SEK NOK DKK ZAR KRW PLN"
        )
    },
}
_DOLLARS = ("USD", "CAD", "AUD", "NZD", "HKD", "SGD")
_MAGNITUDE = re.compile(rf"(.*?[^a-z])({'|'.join(MAGNITUDES)})\.?")
_CURRENCY = re.compile(
    rf"(?<![a-z])(?:{'|'.join(map(re.escape, sorted(CURRENCY_SIGNS, key=len, reverse=True)))}|dollars?)(?![a-z])|[$€£]"
)

DURATION_UNITS: dict[str, DurationUnit] = {
    **dict.fromkeys(("d", "day", "days"), "days"),
    **dict.fromkeys(("w", "wk", "wks", "week", "weeks"), "weeks"),
    **dict.fromkeys(("m", "mo", "mos", "mth", "mths", "month", "months"), "months"),
    **dict.fromkeys(("y", "yr", "yrs", "year", "years"), "years"),
}
_DURATION_PART = re.compile(
    rf"(.+?)[ -]?(?:calendar )?(?<![a-z])({'|'.join(DURATION_UNITS)})(?![a-z])\.?(?:,? and |,? ?)"
)
_DAYS_IN = {"days": 1, "weeks": 7, "months": 30, "years": 365}


def read_number(text: str) -> Number:
    return _plain(_digits(_tidy(text)))


def read_worded_number(text: str) -> Number:
    """Like `read_number`, and also `nine` and `nine (9)`."""
    return _plain(_amount(_tidy(text)))


def read_integer(text: str) -> int:
    number = read_number(text)
    if not isinstance(number, int):
        raise InvalidValue("it is not a whole number")
    return number


def read_percent(text: str) -> Number:
    text = _tidy(text)
    if points := _BASIS_POINTS.fullmatch(text):
        return _plain(_amount(points[1]) / 100)
    return _plain(_amount(_without_unit(_PERCENT_SIGN, text).strip()))


def read_money(text: str, currency: str) -> Number:
    text = _tidy(text)
    if currency.lower() not in CURRENCY_SIGNS:
        text = text.replace(currency.lower(), "")
    for sign in _CURRENCY.findall(text):
        named = CURRENCY_SIGNS.get(sign, currency if currency in _DOLLARS else "dollars")
        if named != currency:
            raise InvalidValue(f"it is in {named}, and the field holds {currency}")
    text = " ".join(_without_unit(_CURRENCY, text).split())
    if (scaled := _MAGNITUDE.fullmatch(text)) and not re.search(r"illion|thousand", scaled[1]):
        return _plain(_amount(scaled[1].strip(" -") if scaled[1][0] != "-" else scaled[1]) * MAGNITUDES[scaled[2]])
    if re.fullmatch(r"[1-9]\d{0,2}\.\d{3}", text):
        raise InvalidValue("the point could mark thousands or decimals; leave it out or use a comma")
    return _plain(_amount(text))


def read_duration(text: str, unit: DurationUnit) -> Number:
    text = re.sub(r"^(?:an?|one) year and a half$", "1.5 years", _tidy(text))
    total, position, last_days = Decimal(0), 0, 0
    while part := _DURATION_PART.match(text, position):
        amount = Decimal(1) if part[1] in ("a", "an") else _amount(part[1].strip())
        days = _DAYS_IN[DURATION_UNITS[part[2]]]
        # In `1 year, 6 months` each part is less than one of the unit before it. In `1 year, 18 months` it is not.
        if position and (days >= last_days or (amount + 1) * days > last_days):
            raise InvalidValue("it is not one length of time, but several")
        last_days = days
        total += _convert(amount, DURATION_UNITS[part[2]], unit)
        position = part.end()
    if position == 0:
        return _plain(_amount(text))
    if position < len(text):
        raise InvalidValue("it is not one length of time")
    return _plain(round(total, 2) if total % 1 else total) if abs(total) < 10**9 else _plain(total)


def _without_unit(unit: re.Pattern[str], text: str) -> str:
    """Refuses a sign between two numbers: without its signs, `10%,15%` would read as 10.15."""
    for sign in unit.finditer(text):
        before, after = text[: sign.start()].rpartition("(")[2], text[sign.end() :].partition("(")[0]
        if re.search(r"\d", before) and re.search(r"\d", after):
            raise InvalidValue("it is not a number, but a range or several")
    return unit.sub("", text)


def _convert(amount: Decimal, source: DurationUnit, target: DurationUnit) -> Decimal:
    """Months have 30 days, except that 365 days and 52 weeks are a year."""
    if source == target:
        return amount
    if target in ("days", "weeks"):
        days = amount / 12 * 365 if source == "months" and _divides(12, amount) else amount * _DAYS_IN[source]
        return days / _DAYS_IN[target]
    in_a_year = {"days": 365, "weeks": 52, "months": 12, "years": 1}[source]
    if source in ("months", "years") or _divides(26 if source == "weeks" else 365, amount):
        months = amount * 12 / in_a_year
    else:
        months = amount * _DAYS_IN[source] / 30
    return months if target == "months" else months / 12


def _divides(divisor: int, amount: Decimal) -> bool:
    return float(amount) % divisor == 0


def _tidy(text: str) -> str:
    if len(text) > MAX_LENGTH:
        raise InvalidValue("it is too long to be a quantity")
    if not text.isascii():
        if re.search("[⁰¹²³⁴-⁹]", text):
            raise InvalidValue("it holds a raised digit")
        text = unicodedata.normalize("NFKC", _VULGAR_FRACTION.sub(" ", text)).replace("−", "-").replace("‐", "-")
    return " ".join(text.lower().split())


def _digits(text: str) -> Decimal:
    sign = -1 if text.startswith("-") else 1
    text = text[1:] if text.startswith(("+", "-")) else text
    if _PLAIN.fullmatch(text):
        return sign * Decimal(text)
    if _COMMA_GROUPS.fullmatch(text):
        return sign * Decimal(text.replace(",", ""))
    if _SPACE_GROUPS.fullmatch(text):
        return sign * Decimal(re.sub(r"[ '’_]", "", text).replace(",", "."))
    if _DECIMAL_COMMA.fullmatch(text):
        return sign * Decimal(text.replace(".", "").replace(",", "."))
    raise InvalidValue("it is not a number")


def _amount(text: str) -> Decimal:
    """A number in digits, in words, or in both: `eighteen (18)`."""
    if restated := _RESTATED.fullmatch(text):
        first, second = (_amount(part.strip()) for part in restated.groups() if part)
        if first != second:
            raise InvalidValue("its words and its digits differ")
        return first
    if (fraction := _FRACTION.fullmatch(text)) and fraction[2] < fraction[3]:
        return int(fraction[1] or 0) + Decimal(fraction[2]) / int(fraction[3])
    if worded := _FRACTION_WORDS.fullmatch(text.replace("-and-a-", " and a ")):
        return (_amount(worded[1]) if worded[1] else 0) + Decimal("0.5" if worded[2] == "half" else "0.25")
    if text[:1].isalpha():
        from text_to_num import alpha2digit

        text = alpha2digit(re.sub(r"^a ", "one ", text.replace("-", " ").replace(",", "")), "en", 0)
        if " " in text:
            raise InvalidValue("it is not a number")
    return _digits(text)


def _plain(amount: Decimal) -> Number:
    if abs(amount) > Decimal("1e300"):
        raise InvalidValue("it is too large")
    whole = amount == amount.to_integral_value() and abs(amount) <= _LARGEST_INTEGER
    return int(amount) if whole else float(amount)
