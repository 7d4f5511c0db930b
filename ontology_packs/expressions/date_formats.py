"""Dates in English, by Luxon's tokens for Dataview and by Moment's for Bases."""

import re
from collections.abc import Callable
from contextlib import suppress
from datetime import datetime, timedelta, timezone

from ontology_packs.expressions.durations import Duration, milliseconds
from ontology_packs.expressions.javascript import joined, number_text
from ontology_packs.expressions.limits import Failure
from ontology_packs.expressions.regexes import cached_regex

# Not the calendar module's, which follow the locale.
_MONTHS = re.findall(r"\w+", "January February March April May June July August September October November December")
_DAYS = re.findall(r"\w+", "Monday Tuesday Wednesday Thursday Friday Saturday Sunday")

Part = Callable[[datetime], object]


def _number(letter: str, read: Callable[[datetime], int], widths: tuple[int, ...] = (1, 2)) -> dict[str, Part]:
    def padded(width: int) -> Part:
        return lambda date: f"{read(date):0{width}}"

    return {letter * width: padded(width) for width in widths}


def _name(letter: str, read: Callable[[datetime], str]) -> dict[str, Part]:
    return {letter * 3: lambda date: read(date)[:3], letter * 4: read, letter * 5: lambda date: read(date)[0]}


def _year(letter: str, read: Callable[[datetime], int]) -> dict[str, Part]:
    return _number(letter, read, (1, 4, 6)) | {letter * 2: lambda date: f"{read(date) % 100:02}"}


def _ordinal(read: Part) -> Part:
    def spelled(date: datetime) -> str:
        number = int(str(read(date)))
        return f"{number}{'th' if number % 100 in (11, 12, 13) else {1: 'st', 2: 'nd', 3: 'rd'}.get(number % 10, 'th')}"

    return spelled


def _offset(date: datetime, separator: str = ":") -> str:
    return f"{date:%z}"[:3] + separator + f"{date:%z}"[3:5]


def _week_end(date: datetime) -> datetime:
    """The Saturday of an American week, which is counted in that day's year."""
    return date + timedelta(6 - date.isoweekday() % 7)


def _american_week(date: datetime) -> int:
    return (_week_end(date).timetuple().tm_yday + 6) // 7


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
_LUXON_TOKEN = re.compile(r"'([^']*)'?|((.)\3*)", re.DOTALL)

_MOMENT: dict[str, Part] = {
    **_SHARED,
    **_year("Y", lambda date: date.year),
    **_year("G", lambda date: date.isocalendar().year),
    **_year("g", lambda date: _week_end(date).year),
    **_number("w", _american_week),
    **_number("k", lambda date: date.hour or 24),
    **_name("d", lambda date: _DAYS[date.weekday()]),
    **dict.fromkeys("de", lambda date: date.isoweekday() % 7),
    **{ours: _LUXON[theirs] for ours, theirs in {"D": "d", "DD": "dd", "DDD": "o", "DDDD": "ooo", "Q": "q"}.items()},
    **{ours: _LUXON[theirs] for ours, theirs in {"E": "E", "A": "a", "Z": "ZZ", "ZZ": "ZZZ", "yyyy": "yyyy"}.items()},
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
_MOMENT_TOKEN = re.compile(
    r"\[([^\[\]]*)\]|\\(.)|" + "|".join(sorted([*_MOMENT, *_MOMENT_PRESETS], key=len, reverse=True)) + "|.", re.DOTALL
)
_DURATION_TOKENS = {"y": "years", "M": "months", "w": "weeks", "d": "days", "h": "hours", "m": "minutes"}
_DURATION_TOKENS |= {"s": "seconds", "S": "milliseconds"}


def _luxon_tokens(pattern: str) -> list[tuple[str, str]]:
    """Each is quoted text or a token."""
    found = [(quoted, token) for quoted, token, _ in _LUXON_TOKEN.findall(pattern)]
    return [
        p for pair in found for p in (_luxon_tokens(_LUXON_PRESETS[pair[1]]) if pair[1] in _LUXON_PRESETS else [pair])
    ]


def luxon_format(date: datetime, pattern: str) -> str:
    tokens = _luxon_tokens(pattern)
    return joined("", (str(_LUXON[token](date)) if token in _LUXON else quoted + token for quoted, token in tokens))


def moment_format(date: datetime, pattern: str = "YYYY-MM-DDTHH:mm:ssZ") -> str:
    def part(token: re.Match[str]) -> str:
        if token[0] in _MOMENT_PRESETS:
            return moment_format(date, _MOMENT_PRESETS[token[0]])
        return str(_MOMENT[token[0]](date)) if token[0] in _MOMENT else token[token.lastindex or 0]

    return _MOMENT_TOKEN.sub(part, pattern)


def duration_format(duration: Duration, pattern: str) -> str:
    tokens = [(quoted + token, _DURATION_TOKENS.get(token[:1])) for quoted, token, _ in _LUXON_TOKEN.findall(pattern)]
    if not (units := [unit for _, unit in tokens if unit]):
        return "".join(text for text, _ in tokens)
    amounts = dict(zip(_DURATION_TOKENS.values(), duration.shifted(units).amounts, strict=True))
    return joined("", (number_text(amounts[unit] // 1).zfill(len(text)) if unit else text for text, unit in tokens))


def luxon_parse(text: str, pattern: str, now: datetime) -> datetime:
    if pattern in ("x", "X") and (digits := re.search(r"-?[0-9]+", text)):
        return datetime.fromtimestamp(float(digits[0]) / (1000 if pattern == "x" else 1), now.tzinfo)
    tokens = _luxon_tokens(pattern)
    shape = "".join(f"({_shape(token)})" if _shape(token) else re.escape(quoted + token) for quoted, token in tokens)
    letters = [token[0].replace("L", "M").replace("E", "c") for _, token in tokens if _shape(token)]
    if (parts := cached_regex(f"^{shape}$", "i").groups(text)) is not None:
        with suppress(ValueError):
            return _assembled(dict(zip(letters, map(str.title, parts), strict=True)), now)
    raise Failure(f"date(): {text[:80]!r} is no date of the form {pattern[:80]!r}")


def _shape(token: str) -> str | None:
    if token not in _LUXON or token[0] in "GxXz":
        return None
    if token[0] in "MLcE" and len(token) > 2:
        return "|".join(name[:3] if len(token) == 3 else name for name in (_MONTHS if token[0] in "ML" else _DAYS))
    if token[0] == "Z":
        return r"Z|[+-]\d\d?(?::?\d\d)?"
    shapes = {"a": "[ap]m", "y": r"\d{1,6}", "yy": r"\d{2,4}", "S": r"\d{1,3}", "o": r"\d{1,3}", "u": r"\d{3}"}
    return shapes.get(token) or (r"\d\d?" if len(token) == 1 else rf"\d{{{len(token)}}}")


def _assembled(read: dict[str, str], now: datetime) -> datetime:
    """Units above the largest one given are those of now, and units below it start from their first."""
    if read.get("M", "").isalpha():
        read["M"] = str([name[:3] for name in _MONTHS].index(read["M"][:3]) + 1)
    if read.get("c", "").isalpha():
        read["c"] = str([name[:3] for name in _DAYS].index(read["c"][:3]) + 1)
    given = {letter: int(text) for letter, text in read.items() if text.isdigit()}
    for letter in given.keys() & {"y", "k"}:
        given[letter] += 0 if len(read[letter]) > 2 else 1900 if given[letter] > 60 else 2000
    if "h" in given:
        given["H"] = given["h"] % 12 + 12 * (read["a"] == "Pm") if "a" in read else given["h"]
    if "q" in given:
        given["M"] = given["q"] * 3 - 2
    year = given.get("y", now.year)
    if "W" in given or "k" in given:
        day = datetime.fromisocalendar(given.get("k", year), given.get("W", 1), given.get("c", 1))
    elif "o" in given:
        day = datetime(year, 1, 1) + timedelta(given["o"] - 1)
    else:
        month = given.get("M", 1 if "y" in given else now.month)
        day = datetime(year, month, given.get("d", 1 if given.keys() & {"y", "M"} else now.day))
    zone = offset_zone(read["Z"]) if "Z" in read else now.tzinfo
    hour, minute, second = (given.get(letter, 0) for letter in "Hms")
    fraction = 1000 * given.get("S", given.get("u", 0))
    return datetime(day.year, day.month, day.day, hour, minute, second, fraction, zone).astimezone(now.tzinfo)


def offset_zone(text: str) -> timezone:
    """From `Z`, `+2`, `+0200` or `-03:30`."""
    digits = text[1:].replace(":", "")
    hours, minutes = (digits[:-2], digits[-2:]) if len(digits) > 2 else (digits or "0", "0")
    return timezone(timedelta(hours=int(hours), minutes=int(minutes)) * (-1 if text[0] == "-" else 1))
