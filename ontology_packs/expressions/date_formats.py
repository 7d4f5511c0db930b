"""Dates in English, by Luxon's tokens for Dataview and by Moment's for Bases."""

import math
import re
from collections.abc import Callable
from contextlib import suppress
from datetime import datetime, timedelta, timezone

from ontology_packs.expressions.durations import Duration, milliseconds
from ontology_packs.expressions.javascript import joined, number_text
from ontology_packs.expressions.limits import MAX_QUOTED, Failure
from ontology_packs.expressions.regexes import cached_regex

# Not the calendar module's, which follow the locale.
_MONTHS = re.findall(r"\w+", "January February March April May June July August September October November December")
_DAYS = re.findall(r"\w+", "Monday Tuesday Wednesday Thursday Friday Saturday Sunday")

_ORDINAL_ENDINGS = {1: "st", 2: "nd", 3: "rd"}
_LAST_SHORT_YEAR = 60  # as in Luxon, 60 is 2060 and 61 is 1961

Part = Callable[[datetime], object]  # what one token of a pattern shows of a date


def _number(letter: str, read: Callable[[datetime], int], widths: tuple[int, ...] = (1, 2)) -> dict[str, Part]:
    """The tokens for a number, such as `M` and `MM`. Each pads it to its own width."""

    def padded(width: int) -> Part:
        return lambda date: f"{read(date):0{width}}"

    return {letter * width: padded(width) for width in widths}


def _name(letter: str, read: Callable[[datetime], str]) -> dict[str, Part]:
    """The tokens for a name: `MMM` is Jan, `MMMM` is January, and `MMMMM` is J."""
    return {
        letter * 3: lambda date: read(date)[:3],
        letter * 4: read,
        letter * 5: lambda date: read(date)[0],
    }


def _year(letter: str, read: Callable[[datetime], int]) -> dict[str, Part]:
    """The tokens for a year. That of two letters shows its last two digits."""
    return _number(letter, read, (1, 4, 6)) | {letter * 2: lambda date: f"{read(date) % 100:02}"}


def _ordinal(read: Part) -> Part:
    """A number's token with an ending, as in 1st and 12th."""

    def spelled(date: datetime) -> str:
        number = int(str(read(date)))
        ending = "th" if number % 100 in (11, 12, 13) else _ORDINAL_ENDINGS.get(number % 10, "th")
        return f"{number}{ending}"

    return spelled


def _offset(date: datetime, separator: str = ":") -> str:
    """The zone's distance from UTC, such as +02:00."""
    digits = f"{date:%z}"
    return digits[:3] + separator + digits[3:5]


def _week_end(date: datetime) -> datetime:
    """The Saturday of an American week, which is counted in that day's year."""
    days_since_sunday = date.isoweekday() % 7
    return date + timedelta(6 - days_since_sunday)


def _american_week(date: datetime) -> int:
    return math.ceil(_week_end(date).timetuple().tm_yday / 7)


_SHARED: dict[str, Part] = {
    **_number("M", lambda date: date.month),
    **_name("M", lambda date: _MONTHS[date.month - 1]),
    **_number("H", lambda date: date.hour),
    **_number("h", lambda date: date.hour % 12 or 12),
    **_number("m", lambda date: date.minute),
    **_number("s", lambda date: date.second),
    **_number("W", lambda date: date.isocalendar().week),
    "SSS": lambda date: f"{date.microsecond // 1000:03}",
    "X": lambda date: milliseconds(date) // 1000,
    "x": milliseconds,
}
_LUXON: dict[str, Part] = {
    **_SHARED,
    **{"L" * width: _SHARED["M" * width] for width in range(1, 6)},
    **_year("y", lambda date: date.year),
    **_number("d", lambda date: date.day),
    **_number("o", lambda date: date.timetuple().tm_yday, (1, 3)),
    **_number("q", lambda date: (date.month + 2) // 3),
    **_number("n", _american_week),
    **_year("i", lambda date: _week_end(date).year),
    **_name("c", lambda date: _DAYS[date.weekday()]),
    **_name("E", lambda date: _DAYS[date.weekday()]),
    **dict.fromkeys("cE", datetime.isoweekday),
    "kk": lambda date: f"{date.isocalendar().year % 100:02}",
    "kkkk": lambda date: date.isocalendar().year,
    "S": lambda date: date.microsecond // 1000,
    "u": _SHARED["SSS"],
    "a": lambda date: "AM" if date.hour < 12 else "PM",
    "G": lambda _: "AD",
    "GG": lambda _: "Anno Domini",
    "Z": lambda date: re.sub(r"(?<=[+-])0|:00", "", _offset(date)),
    "ZZ": _offset,
    "ZZZ": lambda date: _offset(date, ""),
    "ZZZZ": datetime.tzname,
    "ZZZZZ": lambda date: "Coordinated Universal Time" if date.tzname() == "UTC" else date.tzname(),
    "z": lambda date: getattr(date.tzinfo, "key", date.tzname()),
}
_LUXON_PRESETS = {
    "D": "M/d/y",
    "DD": "MMM d, y",
    "DDD": "MMMM d, y",
    "DDDD": "EEEE, MMMM d, y",
    "t": "h:mm a",
    "tt": "h:mm:ss a",
    "ttt": "tt ZZZZ",
    "tttt": "tt ZZZZZ",
    "T": "HH:mm",
    "TT": "HH:mm:ss",
    "TTT": "TT ZZZZ",
    "TTTT": "TT ZZZZZ",
    "f": "D, t",
    "ff": "DD, t",
    "fff": "DDD 'at' t ZZZZ",
    "ffff": "DDDD 'at' t ZZZZZ",
    "F": "D, tt",
    "FF": "DD, tt",
    "FFF": "DDD 'at' ttt",
    "FFFF": "DDDD 'at' tttt",
}
_LUXON_TOKEN = re.compile(r"'([^']*)'?|((.)\3*)", re.DOTALL)  # quoted text, or a run of one character

_MOMENT: dict[str, Part] = {
    **_SHARED,
    **_year("Y", lambda date: date.year),
    **_year("G", lambda date: date.isocalendar().year),
    **_year("g", lambda date: _week_end(date).year),
    **_number("w", _american_week),
    **_number("k", lambda date: date.hour or 24),
    **_name("d", lambda date: _DAYS[date.weekday()]),
    **dict.fromkeys("de", lambda date: date.isoweekday() % 7),
    "D": _LUXON["d"],
    "DD": _LUXON["dd"],
    "DDD": _LUXON["o"],
    "DDDD": _LUXON["ooo"],
    "Q": _LUXON["q"],
    "E": _LUXON["E"],
    "A": _LUXON["a"],
    "Z": _LUXON["ZZ"],
    "ZZ": _LUXON["ZZZ"],
    "yyyy": _LUXON["yyyy"],
    "dd": lambda date: _DAYS[date.weekday()][:2],
    "a": lambda date: "am" if date.hour < 12 else "pm",
    "S": lambda date: date.microsecond // 100_000,
    "SS": lambda date: f"{date.microsecond // 10_000:02}",
}
_MOMENT |= {f"{token}o": _ordinal(_MOMENT[token]) for token in ("D", "DDD", "M", "Q", "W", "w", "d")}
_MOMENT_PRESETS = {
    "LT": "h:mm A",
    "LTS": "h:mm:ss A",
    "L": "MM/DD/YYYY",
    "l": "M/D/YYYY",
    "LL": "MMMM D, YYYY",
    "ll": "MMM D, YYYY",
    "LLL": "LL LT",
    "lll": "ll LT",
    "LLLL": "dddd, LLL",
    "llll": "ddd, lll",
}
_LONGEST_FIRST = sorted([*_MOMENT, *_MOMENT_PRESETS], key=len, reverse=True)
# Text in brackets, an escaped character, a token, or any other character.
_MOMENT_TOKEN = re.compile(r"\[([^\[\]]*)\]|\\(.)|" + "|".join(_LONGEST_FIRST) + "|.", re.DOTALL)
_DURATION_TOKENS = {"y": "years", "M": "months", "w": "weeks", "d": "days", "h": "hours", "m": "minutes"}
_DURATION_TOKENS |= {"s": "seconds", "S": "milliseconds"}


def _luxon_tokens(pattern: str) -> list[tuple[str, str]]:
    """The parts of a pattern, with its presets spelled out. Each is a pair of quoted text and a token, one empty."""
    parts = []
    for quoted, token, _ in _LUXON_TOKEN.findall(pattern):
        if token in _LUXON_PRESETS:
            parts += _luxon_tokens(_LUXON_PRESETS[token])
        else:
            parts.append((quoted, token))
    return parts


def luxon_format(date: datetime, pattern: str) -> str:
    tokens = _luxon_tokens(pattern)
    return joined("", (str(_LUXON[token](date)) if token in _LUXON else quoted + token for quoted, token in tokens))


def moment_format(date: datetime, pattern: str = "YYYY-MM-DDTHH:mm:ssZ") -> str:
    def part(token: re.Match[str]) -> str:
        if token[0] in _MOMENT_PRESETS:
            return moment_format(date, _MOMENT_PRESETS[token[0]])
        if token[0] in _MOMENT:
            return str(_MOMENT[token[0]](date))
        return token[token.lastindex or 0]  # without its brackets or its backslash

    return _MOMENT_TOKEN.sub(part, pattern)


def duration_format(duration: Duration, pattern: str) -> str:
    """A duration by a Luxon pattern such as `hh:mm`, in whole amounts of just the units that the pattern names."""
    tokens = [(quoted + token, _DURATION_TOKENS.get(token[:1])) for quoted, token, _ in _LUXON_TOKEN.findall(pattern)]
    units = [unit for _, unit in tokens if unit]
    if not units:
        return "".join(text for text, _ in tokens)
    amounts = dict(zip(_DURATION_TOKENS.values(), duration.shifted(units).amounts, strict=True))
    return joined("", (number_text(amounts[unit] // 1).zfill(len(text)) if unit else text for text, unit in tokens))


def luxon_parse(text: str, pattern: str, now: datetime) -> datetime:
    """The date that a text gives by a Luxon pattern, in the zone of `now`. Raises `Failure`."""
    if pattern in ("x", "X") and (digits := re.search(r"-?[0-9]+", text)):
        per_second = 1000 if pattern == "x" else 1
        return datetime.fromtimestamp(float(digits[0]) / per_second, now.tzinfo)
    regex = ""
    letters = []  # for each group of the regex
    for quoted, token in _luxon_tokens(pattern):
        if shape := _shape(token):
            regex += f"({shape})"
            letters.append(token[0].replace("L", "M").replace("E", "c"))
        else:
            regex += re.escape(quoted + token)
    groups = cached_regex(f"^{regex}$", "i").groups(text)
    if groups is not None:
        with suppress(ValueError):
            return _assembled(dict(zip(letters, map(str.title, groups), strict=True)), now)
    raise Failure(f"date(): {text[:MAX_QUOTED]!r} is no date of the form {pattern[:MAX_QUOTED]!r}")


def _shape(token: str) -> str | None:
    """A regex for the text of a Luxon token, or None for a token that cannot be read."""
    if token not in _LUXON or token[0] in "GxXz":
        return None
    if token[0] in "MLcE" and len(token) > 2:
        names = _MONTHS if token[0] in "ML" else _DAYS
        return "|".join(name[:3] if len(token) == 3 else name for name in names)
    if token[0] == "Z":
        return r"Z|[+-]\d\d?(?::?\d\d)?"
    shapes = {"a": "[ap]m", "y": r"\d{1,6}", "yy": r"\d{2,4}", "S": r"\d{1,3}", "o": r"\d{1,3}", "u": r"\d{3}"}
    if token in shapes:
        return shapes[token]
    return r"\d\d?" if len(token) == 1 else rf"\d{{{len(token)}}}"


def _assembled(texts: dict[str, str], now: datetime) -> datetime:
    """The date whose parts are these texts, by the letters of their tokens."""
    numbers = _numbers(texts)
    day = _day(numbers, now)
    zone = offset_zone(texts["Z"]) if "Z" in texts else now.tzinfo
    hour, minute, second = (numbers.get(letter, 0) for letter in "Hms")
    microsecond = 1000 * numbers.get("S", numbers.get("u", 0))
    return datetime(day.year, day.month, day.day, hour, minute, second, microsecond, zone).astimezone(now.tzinfo)


def _numbers(texts: dict[str, str]) -> dict[str, int]:
    """The parts of a date as numbers: with whole years, hours to 23, and a quarter as its first month."""
    numbers = {letter: int(text) for letter, text in texts.items() if text.isdigit()}
    for letter, names in (("M", _MONTHS), ("c", _DAYS)):
        if texts.get(letter, "").isalpha():
            numbers[letter] = [name[:3] for name in names].index(texts[letter][:3]) + 1
    for letter in ("y", "k"):
        if letter in numbers and len(texts[letter]) <= 2:
            numbers[letter] += 1900 if numbers[letter] > _LAST_SHORT_YEAR else 2000
    if "h" in numbers and "a" in texts:
        numbers["H"] = numbers["h"] % 12 + (12 if texts["a"] == "Pm" else 0)
    elif "h" in numbers:
        numbers["H"] = numbers["h"]
    if "q" in numbers:
        numbers["M"] = (numbers["q"] - 1) * 3 + 1
    return numbers


def _day(numbers: dict[str, int], now: datetime) -> datetime:
    """The day that the numbers give. Units above the largest one given are those of now, and those below start at 1."""
    year = numbers.get("y", now.year)
    if "W" in numbers or "k" in numbers:
        return datetime.fromisocalendar(numbers.get("k", year), numbers.get("W", 1), numbers.get("c", 1))
    if "o" in numbers:
        return datetime(year, 1, 1) + timedelta(numbers["o"] - 1)
    month = numbers.get("M", 1 if "y" in numbers else now.month)
    day = numbers.get("d", 1 if "y" in numbers or "M" in numbers else now.day)
    return datetime(year, month, day)


def offset_zone(text: str) -> timezone:
    """The zone that is written as `Z`, `+2`, `+0200` or `-03:30`."""
    digits = text[1:].replace(":", "")
    if len(digits) > 2:
        offset = timedelta(hours=int(digits[:-2]), minutes=int(digits[-2:]))
    else:
        offset = timedelta(hours=int(digits or "0"))
    return timezone(-offset if text[0] == "-" else offset)
