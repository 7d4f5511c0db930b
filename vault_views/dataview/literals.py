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

_DATE = re.compile(DATE)
_DURATION = re.compile(DURATION)
_LINK = re.compile(LINK)
_ATOM = re.compile(
    rf"(?>(?P<date>{DATE})|(?P<duration>{DURATION})|(?P<string>{STRING})|(?P<tag>{TAG})|(?P<link>{LINK})"
    rf"|(?P<word>[tT]rue|[fF]alse|null)|(?P<number>{NUMBER}))(?:\Z|\s*+,\s*+)"
)
_NOT_IN_NAMES = re.compile(rf"[^\w{EMOJI}-]")
_DASHED_DAY = re.compile(r"(\d{4})-(\d\d)-(\d\d)")
_COMPACT_DAY = re.compile(r"(\d{4})(\d\d)(\d\d)")
_DAYS_FROM_TODAY = {"yesterday": -1, "today": 0, "tomorrow": 1}


def read_string(written: str) -> str:
    """The text of a quoted string. Other escapes than of a quote or a backslash are kept, for regexes."""
    return re.sub(r'\\(["\\])', r"\1", written[1:-1])


def read_link(written: str) -> Link:
    return as_dataview_link(wikilink(written.removeprefix("!")[2:-2], written[0] == "!"))


def as_dataview_link(link: Link) -> Link:
    """The link as Dataview keeps it: without its heading's punctuation, or the note that it stood in."""
    subpath = heading_name(link.subpath) if link.subpath and link.subpath[0] != "^" else link.subpath
    return Link(link.path, subpath, link.display, link.embed)


def heading_name(heading: str) -> str:
    return " ".join(_NOT_IN_NAMES.sub(" ", heading).split())


@lru_cache(maxsize=4096)
def plain_key(key: str) -> str:
    """The name under which a query may also ask for a key: `grow-time` for `**Grow Time**`."""
    return _NOT_IN_NAMES.sub("", re.sub(r"\s+", "-", key)).lower()


def read_date(text: str, zone: tzinfo | None) -> datetime | None:
    """The date or time that a text in ISO form gives, or None. It is in `zone` unless it names its own."""
    if not (found := _DATE.fullmatch(text)):
        return None
    year, month, day, hour, minute, second, fraction, own_zone = found.groups("")
    try:
        if own_zone.startswith("["):
            zone = ZoneInfo(own_zone[1:-1])
        elif own_zone:
            zone = offset_zone(own_zone)
        time = int(hour or 0), int(minute or 0), int(second or 0), int(fraction or 0) * 1000
        return datetime(int(year), int(month), int(day or 1), *time, tzinfo=zone)
    except (ValueError, KeyError, OSError):
        return None


def date_in_name(name: str, zone: tzinfo | None) -> datetime | None:
    found = _DASHED_DAY.search(name) or _COMPACT_DAY.search(name)
    return read_date("-".join(found.groups()), zone) if found else None


def named_date(text: str, now: datetime) -> datetime | None:
    """The date that a text gives in ISO form, or by a name such as `today`, `eom` or `start-of-week`."""
    if not re.fullmatch(NAMED_DATE, text):
        return read_date(text, now.tzinfo)
    if text == "now":
        return now
    today = midnight(now)
    if text in _DAYS_FROM_TODAY:
        return today + timedelta(_DAYS_FROM_TODAY[text])
    if text.endswith(("ow", "week")):
        start = today - timedelta(today.weekday())
        length = relativedelta(weeks=1)
    elif text.endswith(("om", "month")):
        start = today.replace(day=1)
        length = relativedelta(months=1)
    else:
        start = today.replace(month=1, day=1)
        length = relativedelta(years=1)
    return start if text.startswith("s") else start + length - timedelta(milliseconds=1)


@lru_cache(maxsize=1024)
def read_duration(text: str) -> Duration | None:
    if not _DURATION.fullmatch(text):
        return None
    return Duration.of((_UNITS[unit], float(amount)) for amount, unit in re.findall(_AMOUNT, text))


def property_value(value: Any, zone: tzinfo | None) -> Any:
    """What a value in frontmatter is to Dataview, which reads a text as a link, a date or a duration if it can."""
    if isinstance(value, str):
        if value.startswith(("[", "!")) and _LINK.fullmatch(value):
            return read_link(value)
        if value and value[0] in "-0123456789":
            return read_date(value, zone) or read_duration(value) or value
        return value
    if isinstance(value, list):
        return [property_value(item, zone) for item in value]
    if isinstance(value, dict):
        return {key: property_value(item, zone) for key, item in value.items()}
    return value


def inline_value(text: str, zone: tzinfo | None) -> Any:
    """The value of an inline field: one literal, or a list of them with commas between. Anything else is text."""
    values: list[Any] = []
    position = 0
    while position < len(text):
        if not (found := _ATOM.match(text, position)):
            return text
        position = found.end()
        kind = found.lastgroup or ""
        value = _literal(kind, found[kind], zone)
        if kind == "date" and value is None:  # such as a 13th month
            return text
        values.append(value)
    if not values:
        return None
    return values if len(values) > 1 or text.endswith(",") else values[0]


def _literal(kind: str, written: str, zone: tzinfo | None) -> Any:
    """The value of what one of the groups of `_ATOM` matched."""
    match kind:
        case "date":
            return read_date(written, zone)
        case "duration":
            duration = read_duration(written)
            return duration and duration.shifted()
        case "word":
            return None if written == "null" else written.lower() == "true"
        case "string":
            return read_string(written)
        case "link":
            return read_link(written)
        case "number":
            return float(written)
    return written  # a tag
