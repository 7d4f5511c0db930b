"""How Dataview reads dates, durations, links and keys, in a query and in a note alike."""

import re
from datetime import datetime, timedelta, tzinfo
from functools import lru_cache
from typing import Any
from zoneinfo import ZoneInfo

from dateutil.relativedelta import relativedelta

from ontology_packs.expressions.date_formats import offset_zone
from ontology_packs.expressions.durations import Duration, midnight
from ontology_packs.expressions.links import Link, wikilink
from ontology_packs.expressions.syntax import EMOJI

_UNITS = {
    **dict.fromkeys(("years", "year", "yrs", "yr"), "years"),
    **dict.fromkeys(("months", "month", "mos", "mo"), "months"),
    **dict.fromkeys(("weeks", "week", "wks", "wk", "w"), "weeks"),
    **dict.fromkeys(("days", "day", "d"), "days"),
    **dict.fromkeys(("hours", "hour", "hrs", "hr", "h"), "hours"),
    **dict.fromkeys(("minutes", "minute", "mins", "min", "m"), "minutes"),
    **dict.fromkeys(("seconds", "second", "secs", "sec", "s"), "seconds"),
}
NUMBER = r"-?[0-9]++(?:\.[0-9]++)?"
STRING = r'"(?:\\[\s\S]|[^"\\])*+"'
LINK = r"!?\[\[[^\[\]]*+\]\]"
TAG = r"#[^\u2000-\u206f\u2e00-\u2e7f'!\"#$%&()*+,.:;<=>?@^`{|}~\[\]\\\s]*+"
DATE = (
    r"([0-9]{4})-([0-9]{2})(?:-([0-9]{2})(?:T([0-9]{2})(?::([0-9]{2})(?::([0-9]{2})(?:\.([0-9]{3}))?"
    r"(Z|[+-][0-9]{1,2}(?::[0-9]{2})?|\[[\w+/-]{1,40}\])?)?)?)?)?"
)
NAMED_DATE = r"now|today|yesterday|tomorrow|[se]o[wmy]|(?:start|end)-of-(?:week|month|year)"
_AMOUNT = rf"(-?[0-9]{{1,20}}+(?:\.[0-9]++)?)\s*+((?>{'|'.join(_UNITS)}))"
DURATION = rf"{_AMOUNT}(?:\s*+,?\s*+{_AMOUNT})*+"

_DATE, _DURATION, _LINK = re.compile(DATE), re.compile(DURATION), re.compile(LINK)
_ATOM = re.compile(
    rf"(?>(?P<date>{DATE})|(?P<duration>{DURATION})|(?P<string>{STRING})|(?P<tag>{TAG})|(?P<link>{LINK})"
    rf"|(?P<word>[tT]rue|[fF]alse|null)|(?P<number>{NUMBER}))(?:\Z|\s*+,\s*+)"
)
_NOT_IN_NAMES = re.compile(rf"[^\w{EMOJI}-]")
_DAY_IN_NAME = (re.compile(r"(\d{4})-(\d\d)-(\d\d)"), re.compile(r"(\d{4})(\d\d)(\d\d)"))


def read_string(written: str) -> str:
    """Other escapes are kept, so that a regular expression needs no doubled backslash."""
    return re.sub(r'\\(["\\])', r"\1", written[1:-1])


def read_link(written: str) -> Link:
    return as_dataview_link(wikilink(written.removeprefix("!")[2:-2], written[0] == "!"))


def as_dataview_link(link: Link) -> Link:
    """It loses some punctuation of its heading, and does not know where it stood."""
    subpath = heading_name(link.subpath) if link.subpath and link.subpath[0] != "^" else link.subpath
    return Link(link.path, subpath, link.display, link.embed)


def heading_name(heading: str) -> str:
    return " ".join(_NOT_IN_NAMES.sub(" ", heading).split())


@lru_cache(maxsize=4096)
def plain_key(key: str) -> str:
    """`**Grow Time**` can be asked for as `grow-time`."""
    return _NOT_IN_NAMES.sub("", re.sub(r"\s+", "-", key)).lower()


def read_date(text: str, zone: tzinfo | None) -> datetime | None:
    if not (found := _DATE.fullmatch(text)):
        return None
    year, month, day, hour, minute, second, fraction, named = found.groups("")
    try:
        zone = zone if not named else ZoneInfo(named[1:-1]) if named[0] == "[" else offset_zone(named)
        time = int(hour or 0), int(minute or 0), int(second or 0), int(fraction or 0) * 1000
        return datetime(int(year), int(month), int(day or 1), *time, tzinfo=zone)
    except (ValueError, KeyError, OSError):
        return None


def date_in_name(name: str, zone: tzinfo | None) -> datetime | None:
    found = _DAY_IN_NAME[0].search(name) or _DAY_IN_NAME[1].search(name)
    return read_date("-".join(found.groups()), zone) if found else None


def named_date(text: str, now: datetime) -> datetime | None:
    """A date in ISO form, or one such as `today` and `eom`."""
    if not re.fullmatch(NAMED_DATE, text):
        return read_date(text, now.tzinfo)
    today = midnight(now)
    if text in (days := ("yesterday", "today", "tomorrow")):
        return today + timedelta(days.index(text) - 1)
    if text == "now":
        return now
    start, length = {
        "w": (today - timedelta(today.weekday()), relativedelta(weeks=1)),
        "m": (today.replace(day=1), relativedelta(months=1)),
        "y": (today.replace(month=1, day=1), relativedelta(years=1)),
    }[text.rpartition("-")[2][0] if "-" in text else text[2]]
    return start if text[0] == "s" else start + length - timedelta(milliseconds=1)


@lru_cache(maxsize=1024)
def read_duration(text: str) -> Duration | None:
    if not _DURATION.fullmatch(text):
        return None
    return Duration.of((_UNITS[unit], float(amount)) for amount, unit in re.findall(_AMOUNT, text))


def property_value(value: Any, zone: tzinfo | None) -> Any:
    """What a value in frontmatter is to Dataview."""
    if isinstance(value, str):
        if value[:1] in "[!":
            return read_link(value) if _LINK.fullmatch(value) else value
        return (value[0] in "-0123456789" and (read_date(value, zone) or read_duration(value))) or value
    if isinstance(value, list):
        return [property_value(item, zone) for item in value]
    return {key: property_value(item, zone) for key, item in value.items()} if isinstance(value, dict) else value


def inline_value(text: str, zone: tzinfo | None) -> Any:
    """One literal, or a list of them with commas between. Anything else is text."""
    values: list[Any] = []
    position = 0
    while position < len(text):
        if not (found := _ATOM.match(text, position)):
            return text
        kind, position = found.lastgroup or "", found.end()
        written = found[kind]
        match kind:
            case "date":
                if (date := read_date(written, zone)) is None:
                    return text
                values.append(date)
            case "duration":
                values.append((duration := read_duration(written)) and duration.shifted())
            case "word":
                values.append(None if written == "null" else written.lower() == "true")
            case _:
                values.append({"string": read_string, "link": read_link, "number": float, "tag": str}[kind](written))
    return None if not values else values if len(values) > 1 or text.endswith(",") else values[0]
