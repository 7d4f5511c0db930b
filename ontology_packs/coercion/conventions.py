"""How a document writes its dates and numbers, as shown by those that read only one way, and by its own word."""

import re
from functools import lru_cache
from typing import Literal, NamedTuple

from ontology_packs.coercion.dollars import dollars_in

DateOrder = Literal["dmy", "mdy"]
DecimalMark = Literal[".", ","]

_MONTHS = 12
_MOST_DAYS = 31
# With dots and a short year it is as often a section's number, and with dashes it may have its year first.
_DATE = re.compile(
    r"(?P<first>\d(?<![\w./-]\d)\d?)"
    r"(?:/(?P<slashed>\d\d?)/(?:19|20)?|(?P<mark>[.-])(?P<second>\d\d?)(?P=mark)(?:19|20))"
    r"\d\d(?![\w/-]|\.\d)"
)
_NUMBER = re.compile(r"\d(?<![\w.,]\d)\d*(?:[.,]\d+)+")
_BOTH_MARKS = re.compile(r"\d{1,3}([.,])\d{3}(?:\1\d{3})*(?!\1)[.,]\d+")  # 1,250.50
# 3/4/25 or 1.500
_MAY_READ_TWO_WAYS = re.compile(r"(?<![\d.,/-])(?:\d\d?[-/.] ?\d\d?[-/.] ?\d\d|\d{1,3}[.,]\d{3}(?![.,]?\d))")
_DOLLARS = re.compile(r"\$|dollar", re.IGNORECASE)
_CENTS = re.compile(r"\d+[.,]\d\d")
_GROUPS = re.compile(r"\d{1,3}([.,])\d{3}(?:\1\d{3})+")  # 1,250,000
_CURRENCY_BEFORE = re.compile(r"(?:[$€£]|\b[A-Z]{3})\s?$")
_CURRENCY_AFTER = re.compile(r"\s?(?:[$€£]|[A-Z]{3}\b)")


class Conventions(NamedTuple):
    """How one document writes dates and amounts. A habit is None where nothing shows it, or where it goes both ways."""

    date_order: DateOrder | None = None
    decimal_mark: DecimalMark | None = None
    dollars: tuple[str, ...] = ()  # what a bare `$` may be

    def order_for(self, date: str) -> DateOrder | None:
        """The order in which to read one of the document's dates.

        Hardly anyone who puts the month first writes dots, so 1.4.2011 may be from another hand than 3/19/2011.
        """
        return None if self.date_order == "mdy" and re.match(r"\d\d?\.", date) else self.date_order


UNKNOWN = Conventions()


@lru_cache(maxsize=4)
def conventions_of(text: str) -> Conventions:
    """The conventions that a whole document shows, to pass to `Field.read` or `Field.coerce` with its values."""
    return Conventions(_date_order(text), _decimal_mark(text), dollars_in(text))


def conventions_for(words: str, text: str) -> Conventions:
    """Like `conventions_of`, but it spares the search of `text` where `words` read only one way."""
    return conventions_of(text) if _MAY_READ_TWO_WAYS.search(words) or _DOLLARS.search(words) else UNKNOWN


def _date_order(text: str) -> DateOrder | None:
    orders: set[DateOrder] = set()
    for found in _DATE.finditer(text):
        first = int(found["first"])
        second = int(found["slashed"] or found["second"])
        if 0 < second <= _MONTHS < first <= _MOST_DAYS:
            orders.add("dmy")
        if 0 < first <= _MONTHS < second <= _MOST_DAYS:
            orders.add("mdy")
    return orders.pop() if len(orders) == 1 else None


def _decimal_mark(text: str) -> DecimalMark | None:
    marks: set[DecimalMark] = set()
    for found in _NUMBER.finditer(text):
        last_is_comma = found[0].rfind(",") > found[0].rfind(".")
        if _BOTH_MARKS.fullmatch(found[0]) or (_CENTS.fullmatch(found[0]) and _is_amount(found)):
            marks.add("," if last_is_comma else ".")
        elif _GROUPS.fullmatch(found[0]) and _is_amount(found):
            marks.add("." if last_is_comma else ",")
    return marks.pop() if len(marks) == 1 else None


def _is_amount(number: re.Match[str]) -> bool:
    """Whether a currency stands beside a number. Without one, "3.10" may be a section and "10,12" a list."""
    before = _CURRENCY_BEFORE.search(number.string, max(0, number.start() - len("USD ")), number.start())
    return bool(before or _CURRENCY_AFTER.match(number.string, number.end()))
