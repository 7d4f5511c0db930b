"""Numbers, percentages, money and durations as people type them.

Each reader takes the whole of a text and gives one value, or raises `InvalidValue` with the cause.
"""

import re
import unicodedata
from decimal import Decimal
from typing import Literal

from ontology_packs.coercion.conventions import DecimalMark
from ontology_packs.coercion.locale_words import DIRECTION_MARKS
from ontology_packs.errors import InvalidValue

Number = int | float
DurationUnit = Literal["days", "weeks", "months", "years"]

MAX_LENGTH = 200
POINT_READS_TWO_WAYS = "the point could mark thousands or decimals; leave it out, or set decimalMark in the pack"
COMMA_READS_TWO_WAYS = "the comma could mark thousands or decimals; leave it out, or add or drop a zero"
BRACKETS_READ_TWO_WAYS = "its brackets could mean a negative amount or an aside; write a minus, or drop them"
_LARGEST_INTEGER = 2**63 - 1
_LARGEST_NUMBER = Decimal("1e300")
_LONGEST_ROUNDED = 10**9  # of a duration; rounding a longer one could exceed Decimal's precision
_PLAIN = re.compile(r"(?:\d+\.?\d*|\.\d+)(?:e[+-]?\d{1,3})?")
_COMMA_GROUPS = re.compile(
    r"""  [1-9]\d{0,2} (?:,\d{3})+ (?:\.\d+)?         # 1,250,000.50
        | [1-9]\d? (?:,\d\d)+ ,\d{3} (?:\.\d+)?       # 12,50,000.50, as in India
    """,
    re.VERBOSE,
)
_SPACE_GROUPS = re.compile(r"[1-9]\d{0,2}(?:[ '’_]\d{3})+(?:[.,]\d+)?")  # 1 250 000,50
_DECIMAL_COMMA = re.compile(r"\d+,\d+|[1-9]\d{0,2}(?:\.\d{3})+(?:,\d+)?")  # 1.250.000,50
ONE_GROUP = re.compile(r"[1-9]\d{0,2}([.,])\d{3}")  # or three decimals
_OTHER_MARKS = str.maketrans("−‐‑–٫٬٪ʼ", "----.'%'")
_FRACTION = re.compile(r"(?:(?P<whole>\d+)[ -])?(?P<top>[1-9])[/⁄](?P<bottom>[2348])")
_VULGAR_FRACTION = re.compile(r"(?<=\d)(?=[¼-¾⅛-⅞])")
_FRACTION_WORDS = re.compile(r"(?:(?P<whole>.+) and )?(?:an? |one[ -])?(?P<part>half|quarter)(?: an?| of an?| of one)?")
_PARTS_OF_ONE = {"half": Decimal("0.5"), "quarter": Decimal("0.25")}
# "eighteen (18)" or "18 (eighteen)"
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
    rf"(?P<amount>.+?)[ -]?(?:calendar )?(?<![a-z])(?P<unit>{'|'.join(DURATION_UNITS)})(?![a-z])\.?(?:,? and |,? ?)"
)
DAYS_IN = {"days": 1, "weeks": 7, "months": 30, "years": 365}
_IN_A_YEAR = {"days": 365, "weeks": 52, "months": 12, "years": 1}
_WEEKS_IN_HALF_A_YEAR = 26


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
    """A length of time in a unit, to two decimals. A bare number is in that unit already."""
    parts = duration_parts(text)
    if not parts:
        return as_number(read_amount(tidy(text)))
    total = sum((_convert(amount, own_unit, unit) for own_unit, amount in parts), Decimal(0))
    if abs(total) < _LONGEST_ROUNDED:
        total = round(total, 2)
    return as_number(total)


def duration_parts(text: str) -> list[tuple[DurationUnit, Decimal]]:
    """Each unit that a length of time is written in, with its amount. A bare number has none."""
    text = re.sub(r"^(?:an?|one) year and a half$", "1.5 years", tidy(text))
    parts = []
    position = 0
    days_in_previous_unit = 0
    while part := _DURATION_PART.match(text, position):
        amount = Decimal(1) if part["amount"] in ("a", "an") else read_amount(part["amount"].strip())
        own_unit = DURATION_UNITS[part["unit"]]
        days = DAYS_IN[own_unit]
        # In `1 year, 6 months` each part is less than one of the unit before it. In `1 year, 18 months` it is not.
        if position and (days >= days_in_previous_unit or (amount + 1) * days > days_in_previous_unit):
            raise InvalidValue("it is not one length of time, but several")
        days_in_previous_unit = days
        parts.append((own_unit, amount))
        position = part.end()
    if parts and position < len(text):
        raise InvalidValue("it is not one length of time")
    return parts


def _without_unit(unit: re.Pattern[str], text: str) -> str:
    """The text less a unit's signs. One between two numbers is refused, since `10%,15%` would read as 10.15."""
    for sign in unit.finditer(text):
        before = text[: sign.start()].rpartition("(")[2]
        after = text[sign.end() :].partition("(")[0]
        if re.search(r"\d", before) and re.search(r"\d", after):
            raise InvalidValue("it is not a number, but a range or several")
    return unit.sub("", text)


def _convert(amount: Decimal, source: DurationUnit, target: DurationUnit) -> Decimal:
    """An amount in another unit. Months have 30 days, except that 365 days and 52 weeks are a year."""
    if source == target:
        return amount
    if target in ("days", "weeks"):
        return _in_days(amount, source) / DAYS_IN[target]
    months = _in_months(amount, source)
    return months if target == "months" else months / _IN_A_YEAR["months"]


def _in_days(amount: Decimal, unit: DurationUnit) -> Decimal:
    if unit == "months" and _divides(_IN_A_YEAR["months"], amount):
        return amount / _IN_A_YEAR["months"] * DAYS_IN["years"]
    return amount * DAYS_IN[unit]


def _in_months(amount: Decimal, unit: DurationUnit) -> Decimal:
    if unit in ("days", "weeks"):
        even_share_of_a_year = _WEEKS_IN_HALF_A_YEAR if unit == "weeks" else DAYS_IN["years"]
        if not _divides(even_share_of_a_year, amount):
            return amount * DAYS_IN[unit] / DAYS_IN["months"]
    return amount * _IN_A_YEAR["months"] / _IN_A_YEAR[unit]


def _divides(divisor: int, amount: Decimal) -> bool:
    return float(amount) % divisor == 0


def plain_digits(text: str) -> str:
    """The text with the digits of any script as 0 to 9, and without marks of direction."""
    return re.sub(r"\d", lambda digit: str(int(digit[0])), DIRECTION_MARKS.sub("", text))


def tidy(text: str) -> str:
    """The text in lower case, with single spaces, and with plain digits and marks."""
    if len(text) > MAX_LENGTH:
        raise InvalidValue("it is too long to be a quantity")
    if not text.isascii():
        if re.search("[⁰¹²³⁴-⁹]", text):
            raise InvalidValue("it holds a raised digit")
        text = _VULGAR_FRACTION.sub(" ", text)  # or 1½ would become 11/2
        text = unicodedata.normalize("NFKC", text)
        text = plain_digits(text).translate(_OTHER_MARKS)
    return " ".join(text.lower().split())


def _digits(text: str, mark: DecimalMark | None) -> Decimal:
    """A number in digits, whichever marks group them."""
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
    if (fraction := _FRACTION.fullmatch(text)) and fraction["top"] < fraction["bottom"]:
        return int(fraction["whole"] or 0) + Decimal(fraction["top"]) / int(fraction["bottom"])
    if worded := _FRACTION_WORDS.fullmatch(text.replace("-and-a-", " and a ")):
        whole = read_amount(worded["whole"]) if worded["whole"] else 0
        return whole + _PARTS_OF_ONE[worded["part"]]
    if text[:1].isalpha():
        from text_to_num import alpha2digit

        words = re.sub(r"^a ", "one ", text.replace("-", " ").replace(",", ""))
        text = alpha2digit(words, "en", 0)
        if " " in text:
            raise InvalidValue("it is not a number")
    return _digits(text, mark)


def as_number(amount: Decimal) -> Number:
    """An amount as an int where it is whole and fits in SQLite, and else as a float."""
    if abs(amount) > _LARGEST_NUMBER:
        raise InvalidValue("it is too large")
    whole = amount == amount.to_integral_value() and abs(amount) <= _LARGEST_INTEGER
    return int(amount) if whole else float(amount)
