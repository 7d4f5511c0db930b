"""Numbers, percentages, money and durations as people type them.

Each reader takes the whole of a text and gives one value, or raises `InvalidValue` with the cause.
"""

import re
import unicodedata
from decimal import Decimal
from typing import Literal

from ontology_packs.conventions import DecimalMark
from ontology_packs.errors import InvalidValue
from ontology_packs.locale_words import DIRECTION_MARKS

Number = int | float
DurationUnit = Literal["days", "weeks", "months", "years"]

MAX_LENGTH = 200
POINT_READS_TWO_WAYS = "the point could mark thousands or decimals; leave it out, or set decimalMark in the pack"
COMMA_READS_TWO_WAYS = "the comma could mark thousands or decimals; leave it out, or add or drop a zero"
BRACKETS_READ_TWO_WAYS = "its brackets could mean a negative amount or an aside; write a minus, or drop them"
_LARGEST_INTEGER = 2**63 - 1
_PLAIN = re.compile(r"(?:\d+\.?\d*|\.\d+)(?:e[+-]?\d{1,3})?")
_COMMA_GROUPS = re.compile(r"[1-9]\d{0,2}(?:,\d{3})+(?:\.\d+)?|[1-9]\d?(?:,\d\d)+,\d{3}(?:\.\d+)?")
_SPACE_GROUPS = re.compile(r"[1-9]\d{0,2}(?:[ '’_]\d{3})+(?:[.,]\d+)?")
_DECIMAL_COMMA = re.compile(r"\d+,\d+|[1-9]\d{0,2}(?:\.\d{3})+(?:,\d+)?")
ONE_GROUP = re.compile(r"[1-9]\d{0,2}([.,])\d{3}")  # or three decimals
_OTHER_MARKS = str.maketrans("−‐‑–٫٬٪ʼ", "----.'%'")
_FRACTION = re.compile(r"(?:(\d+)[ -])?([1-9])[/⁄]([2348])")
_VULGAR_FRACTION = re.compile(r"(?<=\d)(?=[¼-¾⅛-⅞])")
_FRACTION_WORDS = re.compile(r"(?:(.+) and )?(?:an? |one[ -])?(half|quarter)(?: an?| of an?| of one)?")
_RESTATED = re.compile(r"([a-z][a-z ,-]*?) ?\(([^()]+)\)|([\d.,]+) ?\(([a-z -]+)\)")
_PERCENT_SIGN = re.compile(r" ?(?:%|per ?cent(?:um|age)?\b|pct\b\.?)")
_BASIS_POINTS = re.compile(r"(.+?) ?(?:bps?|basis points?)")

# English words for powers of ten. Those of other languages are in `locale_words`.
MAGNITUDES = {
    **dict.fromkeys(("k", "thousand", "thousands"), 3),
    **dict.fromkeys(("m", "mm", "mn", "mln", "mil", "mio", "million", "millions"), 6),
    **dict.fromkeys(("lakh", "lakhs", "lac", "lacs"), 5),
    **dict.fromkeys(("crore", "crores"), 7),
    **dict.fromkeys(("b", "bn", "bln", "billion", "billions"), 9),
    **dict.fromkeys(("tn", "trillion"), 12),
}

DURATION_UNITS: dict[str, DurationUnit] = {
    **dict.fromkeys(("d", "day", "days"), "days"),
    **dict.fromkeys(("w", "wk", "wks", "week", "weeks"), "weeks"),
    **dict.fromkeys(("m", "mo", "mos", "mth", "mths", "month", "months"), "months"),
    **dict.fromkeys(("y", "yr", "yrs", "year", "years"), "years"),
}
_DURATION_PART = re.compile(
    rf"(.+?)[ -]?(?:calendar )?(?<![a-z])({'|'.join(DURATION_UNITS)})(?![a-z])\.?(?:,? and |,? ?)"
)
DAYS_IN = {"days": 1, "weeks": 7, "months": 30, "years": 365}


def read_number(text: str, mark: DecimalMark | None = None) -> Number:
    return as_number(_digits(tidy(text), mark))


def read_worded_number(text: str) -> Number:
    """Like `read_number`, and also `nine` and `nine (9)`."""
    return as_number(read_amount(tidy(text)))


def read_integer(text: str, mark: DecimalMark | None = None) -> int:
    if not mark and re.fullmatch(r"-?[1-9]\d{0,2}\.000", tidy(text)):
        raise InvalidValue(POINT_READS_TWO_WAYS)
    number = read_number(text, mark)
    if not isinstance(number, int):
        raise InvalidValue("it is not a whole number")
    return number


def read_percent(text: str, mark: DecimalMark | None = None) -> Number:
    text = tidy(text)
    if mark != "." and re.fullmatch(r"-?[1-9]\d{0,2},\d{3} %", text):  # spaced as where commas mark decimals
        raise InvalidValue(COMMA_READS_TWO_WAYS)
    if points := _BASIS_POINTS.fullmatch(text):
        return as_number(read_amount(points[1], mark) / 100)
    return as_number(read_amount(_without_unit(_PERCENT_SIGN, text).strip(), mark))


def read_duration(text: str, unit: DurationUnit) -> Number:
    text = re.sub(r"^(?:an?|one) year and a half$", "1.5 years", tidy(text))
    total, position, last_days = Decimal(0), 0, 0
    while part := _DURATION_PART.match(text, position):
        amount = Decimal(1) if part[1] in ("a", "an") else read_amount(part[1].strip())
        days = DAYS_IN[DURATION_UNITS[part[2]]]
        # In `1 year, 6 months` each part is less than one of the unit before it. In `1 year, 18 months` it is not.
        if position and (days >= last_days or (amount + 1) * days > last_days):
            raise InvalidValue("it is not one length of time, but several")
        last_days = days
        total += _convert(amount, DURATION_UNITS[part[2]], unit)
        position = part.end()
    if position == 0:
        return as_number(read_amount(text))
    if position < len(text):
        raise InvalidValue("it is not one length of time")
    return as_number(round(total, 2) if total % 1 else total) if abs(total) < 10**9 else as_number(total)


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
        days = amount / 12 * 365 if source == "months" and _divides(12, amount) else amount * DAYS_IN[source]
        return days / DAYS_IN[target]
    in_a_year = {"days": 365, "weeks": 52, "months": 12, "years": 1}[source]
    if source in ("months", "years") or _divides(26 if source == "weeks" else 365, amount):
        months = amount * 12 / in_a_year
    else:
        months = amount * DAYS_IN[source] / 30
    return months if target == "months" else months / 12


def _divides(divisor: int, amount: Decimal) -> bool:
    return float(amount) % divisor == 0


def plain_digits(text: str) -> str:
    """With the digits of any script as 0 to 9, and without marks of direction."""
    return re.sub(r"\d", lambda digit: str(int(digit[0])), DIRECTION_MARKS.sub("", text))


def tidy(text: str) -> str:
    if len(text) > MAX_LENGTH:
        raise InvalidValue("it is too long to be a quantity")
    if not text.isascii():
        if re.search("[⁰¹²³⁴-⁹]", text):
            raise InvalidValue("it holds a raised digit")
        text = plain_digits(unicodedata.normalize("NFKC", _VULGAR_FRACTION.sub(" ", text))).translate(_OTHER_MARKS)
    return " ".join(text.lower().split())


def _digits(text: str, mark: DecimalMark | None) -> Decimal:
    sign = -1 if text.startswith("-") else 1
    text = text[1:] if text.startswith(("+", "-")) else text
    if mark == "," and (group := ONE_GROUP.fullmatch(text)):
        if group[1] == ",":  # English habits are too common to take 1,500 for one and a half
            raise InvalidValue(COMMA_READS_TWO_WAYS)
        return sign * Decimal(text.replace(".", ""))
    if _PLAIN.fullmatch(text):
        return sign * Decimal(text)
    if _COMMA_GROUPS.fullmatch(text):
        return sign * Decimal(text.replace(",", ""))
    if _SPACE_GROUPS.fullmatch(text):
        return sign * Decimal(re.sub(r"[ '’_]", "", text).replace(",", "."))
    if _DECIMAL_COMMA.fullmatch(text):
        return sign * Decimal(text.replace(".", "").replace(",", "."))
    if re.search(r"\d ?(?:[-~]|to|or) ?\d", text):
        raise InvalidValue("it is not a number, but a range or several")
    if text.startswith("(") and text.endswith(")"):
        raise InvalidValue(BRACKETS_READ_TWO_WAYS)
    raise InvalidValue("it is not a number")


def read_amount(text: str, mark: DecimalMark | None = None) -> Decimal:
    """A number in digits, in words, or in both: `eighteen (18)`."""
    if restated := _RESTATED.fullmatch(text):
        first, second = (read_amount(part.strip(), mark) for part in restated.groups() if part)
        if first != second:
            raise InvalidValue("its words and its digits differ")
        return first
    if (fraction := _FRACTION.fullmatch(text)) and fraction[2] < fraction[3]:
        return int(fraction[1] or 0) + Decimal(fraction[2]) / int(fraction[3])
    if worded := _FRACTION_WORDS.fullmatch(text.replace("-and-a-", " and a ")):
        return (read_amount(worded[1]) if worded[1] else 0) + Decimal("0.5" if worded[2] == "half" else "0.25")
    if text[:1].isalpha():
        from text_to_num import alpha2digit

        text = alpha2digit(re.sub(r"^a ", "one ", text.replace("-", " ").replace(",", "")), "en", 0)
        if " " in text:
            raise InvalidValue("it is not a number")
    return _digits(text, mark)


def as_number(amount: Decimal) -> Number:
    if abs(amount) > Decimal("1e300"):
        raise InvalidValue("it is too large")
    whole = amount == amount.to_integral_value() and abs(amount) <= _LARGEST_INTEGER
    return int(amount) if whole else float(amount)
