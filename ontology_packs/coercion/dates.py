"""Dates and times as people type them, as ISO text."""

import re
from datetime import UTC, date, datetime, time, timedelta

from ontology_packs.coercion.conventions import DateOrder as DateOrder
from ontology_packs.coercion.locale_words import folded, locale_words
from ontology_packs.coercion.quantities import MAX_LENGTH, plain_digits
from ontology_packs.errors import InvalidValue

_LAST_SHORT_YEAR = 68  # as in POSIX, 68 is 2068 and 69 is 1969
_MONTHS = 12
_MOST_DAYS = 31
_YEAR_FIRST = re.compile(r"(?P<year>\d{4})(?P<mark>[-/.]) ?(?P<month>\d\d?)(?P=mark) ?(?P<day>\d\d?)(?!\d)(?P<rest>.*)")
_YEAR_LAST = re.compile(
    r"(?P<first>\d\d?)(?P<mark>[-/.]) ?(?P<second>\d\d?)(?P=mark) ?(?P<year>\d{4}|\d\d)(?!\d)(?P<rest>.*)"
)
_IN_CHARACTERS = re.compile(r"(\d{4}) ?[年년] ?(\d\d?) ?[月월] ?(\d\d?) ?[日일]")
_AFTER_YEAR = re.compile(r"(?<=\d)(?:\.| ?(?:г|р|r|год[аи]?|року|ж)\.?)$")  # a stop, or a word for "year"
_MONTH = r"(?:de |d['’])?(?P<month>[^\s\d,./'’-]{3,}(?: [^\s\d,./'’-]{3,})??)\.?"
_DAY = r"(?P<day>\d\d?)(?:\.|er|st|nd|rd|th|\.?[º°o])?"
_WEEKDAY = r"(?:[^\s\d,]+, (?:den )?)?"
_FULL_YEAR = r"(?:19|2[01])\d\d"
_YEAR = rf"(?P<year>{_FULL_YEAR}|\d\d)"
_NAMED_MONTH = [
    rf"(?:le |den |el )?{_WEEKDAY}{_DAY}[ /-]?{_MONTH},?[ /-]?(?:del? )?['’]?{_YEAR}",  # 20 de marzo de 2026
    rf"{_MONTH} {_DAY},? (?:['’]|(?=\d{{4}})){_YEAR}",  # March 20, 2026
    rf"(?P<year>{_FULL_YEAR})\.? (?:m\. )?{_MONTH} {_DAY}(?: d\.)?",  # 2026. március 20.
]
_NUMBER_WORD = re.compile(r"(?i)\b(?:first|second|third|[a-z]{3,}th|twenty|thousand|nineteen)\b")
_TIME_SPAN = re.compile(r"\s(\d\d?):\d\d ?- ?(\d\d?):\d\d$")  # its end would read as a zone
_MONTH_NAME = re.compile(r"jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec", re.IGNORECASE)
_ZONE_HOURS = {"UTC": 0, "GMT": 0, "Z": 0, "EST": -5, "EDT": -4, "CST": -6, "CDT": -5, "MST": -7, "MDT": -6}
_ZONE_HOURS |= {"PST": -8, "PDT": -7, "CET": 1, "CEST": 2}
_DAYS_AHEAD = {"yesterday": -1, "today": 0, "now": 0, "tomorrow": 1}
_RELATIVE = re.compile(rf"\s*({'|'.join(_DAYS_AHEAD)})\s*([-+−–]\s*\d.*)?", re.IGNORECASE)
_OFFSET = re.compile(r"([-+−–])(\d{1,6})(d(?:ays?)?|w(?:eeks?)?|m(?:onths?)?|y(?:ears?)?)")
_DAYS_AND_MONTHS_IN = {"d": (1, 0), "w": (7, 0), "m": (0, 1), "y": (0, 12)}
_START_OF_TIME = re.compile(r"T?\d+:|\d+ ?[apAP]\.?[mM]\b")
_ZONE = re.compile(rf"\d:\d\d.*(?:[-+]\d|(?<![a-z])(?:{'|'.join(_ZONE_HOURS)})\b)", re.IGNORECASE)


def read_date(text: str, order: DateOrder | None = None) -> str:
    """The day as written, whatever time follows it."""
    return _moment(text, order).date().isoformat()


def read_datetime(text: str, order: DateOrder | None = None) -> str:
    """The instant in UTC, to the millisecond. A time without a zone is UTC."""
    span = _TIME_SPAN.search(text)
    if span and int(span[1]) <= int(span[2]):
        raise InvalidValue("it is a span of time; give its start, or write a zone as in 2025-03-04T09:00-10:00")
    moment = _moment(text, order)
    try:
        moment = moment.astimezone(UTC) if moment.tzinfo else moment
    except (OverflowError, ValueError):
        raise InvalidValue("it is outside the calendar") from None
    precision = "milliseconds" if moment.microsecond >= 1000 else "seconds"
    return moment.replace(tzinfo=None).isoformat(timespec=precision) + "Z"


def has_time(text: str) -> bool:
    return bool(re.search(r"\d:\d|\dT\d|\d ?[ap]\.?m\b", text, re.IGNORECASE))


def is_relative(operand: object) -> bool:
    """Whether it starts from `today` or `now`."""
    return isinstance(operand, str) and len(operand) <= MAX_LENGTH and bool(_RELATIVE.fullmatch(operand))


def read_relative(text: str, now: datetime) -> tuple[str, str]:
    """The first and last instant of `today+90d`, a whole local day, or of `now-2w`, where they are the same."""
    from dateutil.relativedelta import relativedelta

    found = _RELATIVE.fullmatch(text.lower())
    assert found
    word, offsets = found.groups(default="")
    offsets = "".join(offsets.split())
    if _OFFSET.sub("", offsets):
        raise InvalidValue("an offset is a whole number with d, w, m or y, as in today+90d or today-2w")
    try:
        local = now.astimezone().replace(tzinfo=None) + timedelta(_DAYS_AHEAD[word])
        for sign, number, unit in _OFFSET.findall(offsets):
            days, months = _DAYS_AND_MONTHS_IN[unit[0]]
            count = int(number) if sign == "+" else -int(number)
            local += relativedelta(days=days, months=months) * count
    except (OverflowError, ValueError):
        raise InvalidValue("it is outside the calendar") from None
    if word == "now":
        instant = _in_utc(local) if offsets else read_datetime(now.isoformat())
        return instant, instant
    return _in_utc(datetime.combine(local, time.min)), _in_utc(datetime.combine(local, time.max))


def local_instant(value: str, words: str, *, times_too: bool) -> str:
    """A date's value, moved from UTC to the local zone if its words name none. A time moves only if `times_too`."""
    if "T" in value and (_ZONE.search(words) or (has_time(words) and not times_too)):
        return value
    return _in_utc(datetime.fromisoformat(value.removesuffix("Z")))


def _in_utc(local: datetime) -> str:
    try:
        local = local.astimezone(UTC)
    except (OverflowError, ValueError, OSError):  # the calendar's ends, and on Windows all before 1970
        local = local.replace(tzinfo=UTC)
    return local.isoformat(timespec="milliseconds").replace("+00:00", "Z")


def _moment(text: str, order: DateOrder | None) -> datetime:
    """A date with its time, if it has one. The day is first rewritten as ISO, wherever a regex here can read it."""
    if len(text) > MAX_LENGTH:
        raise InvalidValue("it is too long to be a date")
    text = _with_iso_day(_in_digits(text), order)
    try:
        return datetime.fromisoformat(text)
    except ValueError:
        return _worded(text)


def _in_digits(text: str) -> str:
    """The text with plain digits for other scripts, for numbers in words, and for a month's name in a plain date."""
    if not text.isascii():
        text = plain_digits(text)
    text = " ".join(text.split())
    text = _IN_CHARACTERS.sub(r"\1-\2-\3", text)
    text = _AFTER_YEAR.sub("", text)
    if _NUMBER_WORD.search(text):
        text = _words_as_digits(text)
    if _YEAR_FIRST.match(text) or _YEAR_LAST.match(text):
        return text
    return _with_month_in_digits(text)


def _with_iso_day(text: str, order: DateOrder | None) -> str:
    """The text with a day in digits as YYYY-MM-DD. One that still has an English month's name stays as it is."""
    if found := _YEAR_FIRST.fullmatch(text):
        day = _day(int(found["year"]), int(found["month"]), int(found["day"]))
    elif found := _YEAR_LAST.fullmatch(text):
        day = _day_with_year_last(found, order)
    elif _MONTH_NAME.search(text) and re.search(r"\d{4}", text):
        return text
    else:
        raise InvalidValue("it is not a date with a day, a month and a four-digit year")
    text = day + found["rest"]
    if found["rest"] and not has_time(text):
        raise InvalidValue("it is not one date")
    return text


def names_a_month(text: str) -> bool:
    """Whether it is a day and a year with a month's name, in any language."""
    return _named_month(" ".join(text.split())) is not None


def _named_month(text: str) -> re.Match[str] | None:
    """The day, month and year of a date whose month has a name that some language knows."""
    for pattern in _NAMED_MONTH:
        found = re.fullmatch(pattern, text, re.IGNORECASE)
        if found and folded(found["month"]) in locale_words().months:
            return found
    return None


def _with_month_in_digits(text: str) -> str:
    """A date with a month's name as YYYY-MM-DD. Other text stays as it is."""
    found = _named_month(text)
    if not found:
        return text
    months = locale_words().months[folded(found["month"])]
    if len(months) > 1:
        raise InvalidValue(
            f"it is ambiguous: {found['month']!r} is another month in another language; write YYYY-MM-DD"
        )
    return _day(_full_year(found["year"]), months[0], int(found["day"]))


def _words_as_digits(text: str) -> str:
    """The text with digits for "twenty-first", "two thousand twenty-five" and "nineteen ninety-nine"."""
    from text_to_num import alpha2digit

    text = re.sub(r"(?<=[a-z])-(?=[a-z])|\bin the year(?: of our lord)?", " ", text.lower())
    text = " ".join(alpha2digit(text, "en", 0).split())
    has_year_in_halves = len(re.findall(r"\d+", text)) == 3  # with the day
    return re.sub(r"\b(19|20) (\d\d)$", r"\1\2", text) if has_year_in_halves else text


def _day(year: int, month: int, day: int) -> str:
    """The day as YYYY-MM-DD. Raises `InvalidValue`."""
    try:
        return date(year, month, day).isoformat()
    except ValueError:
        raise InvalidValue("there is no such day") from None


def _full_year(year: str) -> int:
    if len(year) > 2:
        return int(year)
    return int(year) + (2000 if int(year) <= _LAST_SHORT_YEAR else 1900)


def _day_with_year_last(found: re.Match[str], order: DateOrder | None) -> str:
    """The day of a match of `_YEAR_LAST`. Without an order, one that reads two ways is refused."""
    first = int(found["first"])
    second = int(found["second"])
    year = _full_year(found["year"])
    if order is None and _may_start_with_year(found):
        raise InvalidValue(
            "it is ambiguous: it reads two ways, year first or year last; write YYYY-MM-DD or set dateOrder in the pack"
        )
    if order is None and first != second and 0 < first <= _MONTHS and 0 < second <= _MONTHS:
        raise InvalidValue(
            "it is ambiguous: it reads two ways, day first or month first; "
            "write YYYY-MM-DD or set dateOrder in the pack"
        )
    day_first = order == "dmy" if order else first > _MONTHS
    return _day(year, second, first) if day_first else _day(year, first, second)


def _may_start_with_year(found: re.Match[str]) -> bool:
    """Whether a match of `_YEAR_LAST` could have a short year first, as in 25-03-04 or 25. 3. 14."""
    has_two_digits_at_each_end = len(found["first"]) == len(found["year"]) == 2
    has_such_marks = found["mark"] == "-" or ". " in found[0]
    ends_in_month_and_day = int(found["second"]) <= _MONTHS and 0 < int(found["year"]) <= _MOST_DAYS
    return has_two_digits_at_each_end and has_such_marks and ends_in_month_and_day


def _worded(text: str) -> datetime:
    """A date or time in any other English form, as dateutil reads it. It must be whole, and only one."""
    from dateutil import parser, tz

    def zone(name: str | None, offset: int | None) -> tz.tzoffset | None:
        if offset is None and name is not None:
            offset = _ZONE_HOURS[name] * 3600
        return None if offset is None else tz.tzoffset(name, offset)

    # dateutil reads GMT+2 the POSIX way, as two hours behind.
    text = re.sub(r"(?:GMT|UTC)(?=[+-])| \([A-Za-z ]+\)$|\bday of\b|^the\b", "", text, flags=re.IGNORECASE)
    before_time = _START_OF_TIME.split(text)[0]
    numbers_in_a_date = 2 if _MONTH_NAME.search(text) else 3
    if len(re.findall(r"\d+", before_time)) > numbers_in_a_date:
        raise InvalidValue("it is not one date")
    try:
        # A part that the text lacks is taken from the default, so two defaults expose it.
        one = parser.parse(text, default=datetime(1, 1, 1), tzinfos=zone)
        other = parser.parse(text, default=datetime(3, 3, 3), tzinfos=zone)
        complete = one == other
    except (ValueError, OverflowError, KeyError, ArithmeticError):
        raise InvalidValue("it is not a date") from None
    if not complete:
        raise InvalidValue("it lacks a day, a month or a year")
    return one
