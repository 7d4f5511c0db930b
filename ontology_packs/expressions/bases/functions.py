"""The functions, methods and fields of Bases. A method's first argument is the value before its dot."""

import html
import random
import re
import statistics
from collections.abc import Callable, Iterator
from dataclasses import replace
from datetime import datetime
from typing import Any, NamedTuple

from ontology_packs.expressions import javascript as js
from ontology_packs.expressions.bases import values
from ontology_packs.expressions.bases.values import Properties, Rendered, Tag, as_text, equal, path_of
from ontology_packs.expressions.date_formats import moment_format
from ontology_packs.expressions.durations import UNITS, Duration, milliseconds
from ontology_packs.expressions.limits import MAX_QUOTED, Failure
from ontology_packs.expressions.links import WHOLE_WIKILINK, ExternalLink, Link, link_to, wikilink
from ontology_packs.expressions.regexes import Regex
from ontology_packs.expressions.signatures import Function, Functions
from ontology_packs.expressions.world import File, Vault


class Place(NamedTuple):
    """Where a function is called. Every function takes it as its first argument."""

    vault: Vault
    path: str  # of the row, from which links lead


GLOBALS = Functions()
METHODS = Functions()
_URL = re.compile(r"[a-zA-Z][a-zA-Z0-9+.-]*://|mailto:")
_FLAT_DEPTH = 100


def function(names: str, signature: str, form: Function) -> None:
    """Adds a global function that needs no `Place`."""
    GLOBALS.add(names, signature, lambda _place, *given: form(*given))


def method(names: str, signature: str, form: Function) -> None:
    """Adds a method that needs no `Place`."""
    METHODS.add(names, signature, lambda _place, *given: form(*given))


def _required(value: Any, text: str, kind: str) -> Any:
    """The value that was read from a text. Raises `Failure` if it is None."""
    if value is None:
        raise Failure(f"{text[:MAX_QUOTED]!r} is not {kind}")
    return value


def duration(text: str) -> Duration:
    found: Duration = _required(values.read_duration(text), text, 'a duration, such as "1d" or "2 weeks"')
    return found


def _as_link(place: Place, target: str | Link | File) -> Link:
    if not isinstance(target, str):
        return target if isinstance(target, Link) else Link(target.path)
    target = js.characters(target, "replace")
    found = WHOLE_WIKILINK.fullmatch(target)
    return wikilink(found[2], source=place.path) if found else link_to(target, source=place.path)


@GLOBALS.define("link", "string|link|file any?")
def _link(place: Place, target: str | Link | File, display: Any = None) -> Link | ExternalLink:
    shown = None if display is None else as_text(display)
    if isinstance(target, str) and _URL.match(target):
        return ExternalLink(target, shown)
    link = _as_link(place, target)
    return link if shown is None else replace(link, display=shown)


@GLOBALS.define("file", "string|link|file")
def _file(place: Place, target: str | Link | File) -> File | None:
    path = path_of(place.vault, _as_link(place, target)) if target else None
    return place.vault.file(path) if path else None


@GLOBALS.define("image", "string|link|file|url")
def _image(place: Place, target: Any) -> Rendered:
    if isinstance(target, ExternalLink):
        return Rendered("image", f"![]({target.url})")
    if isinstance(target, str) and _URL.match(target):
        return Rendered("image", f"![]({target})")
    return Rendered("image", f"![[{_as_link(place, target).path}]]")


@GLOBALS.define("date", "string|link")
def _date(place: Place, written: str | Link) -> Any:
    text = written if isinstance(written, str) else written.path.rpartition("/")[2].removesuffix(".md")
    return _required(values.read_date(text.strip(), place.vault.now.tzinfo), text, "a date such as 2026-03-09 14:30:00")


def _list(value: Any) -> list[Any]:
    if value is None:
        return []
    return value if isinstance(value, list) else [value]


GLOBALS.add("now", "", lambda place: place.vault.now)
GLOBALS.add("today", "", lambda place: values.day_of(place.vault.now))
function("date", "date", lambda date: date)
function("duration", "string", duration)
function("duration", "duration", lambda length: length)
function("escapeHTML", "string", lambda text: html.escape(text).replace("&#x27;", "&#39;"))
function("html", "string", lambda text: Rendered("html", text))
function("icon", "string", lambda name: Rendered("icon", name))
function("list", "any", _list)
function("max", "number|date number|date*", lambda *given: max(given, key=values.sort_key))
function("min", "number|date number|date*", lambda *given: min(given, key=values.sort_key))
function("number", "string", lambda text: _required(values.read_number(text), text, "a number"))
function("number", "number|boolean|date|duration", lambda value: float(values.magnitude(value) or 0))
function("random", "", random.random)
function("date duration escapeHTML html icon image file link number", "null any?", lambda *_: None)
function("max min", "number|null*", lambda *_: None)
# The first releases of Bases wrote these two, and such files are still about.
function("not", "any", lambda value: not values.is_true(value))
function("empty", "any", values.is_empty)

method("isTruthy", "any", values.is_true)
method("isType", "any string", lambda value, name: values.type_of(value) == name.lower())
method("isEmpty", "any", values.is_empty)
method("toString", "any", as_text)


@METHODS.define("relative", "date")
def _relative(place: Place, date: datetime) -> str:
    length = Duration.between(place.vault.now, date)
    return f"in {length.roughly()}" if date > place.vault.now else f"{length.roughly()} ago"


method("date", "date", values.day_of)
method("format", "date string?", moment_format)
method("time", "date", lambda date: f"{date:%H:%M:%S}")


def _split(text: str, separator: str | Regex, count: float = -1) -> list[str]:
    parts = separator.split(text) if isinstance(separator, Regex) else js.split_text(text, separator)
    return parts[: js.whole(count)] if count >= 0 else parts


def _found(text: str, parts: tuple[Any, ...]) -> Iterator[bool]:
    """For each part, whether the text holds it.

    A link counts as its target, so `contains(link(…))` also finds a property that holds one link and no list.
    """
    return ((part.target if isinstance(part, Link) else as_text(part)) in text for part in parts)


method("contains containsAll", "string any*", lambda text, *parts: all(_found(text, parts)))
method("containsAny", "string any*", lambda text, *parts: any(_found(text, parts)))
method("startsWith", "string string", str.startswith)
method("endsWith", "string string", str.endswith)
method("lower", "string", str.lower)
method("upper", "string", str.upper)
method("title", "string", lambda text: re.sub(r"\S+", lambda word: word[0].capitalize(), text))
method("trim", "string", str.strip)
method("repeat", "string number", js.repeated)
method("replace", "string regexp string", lambda text, old, new: old.replace(text, new))
method("replace", "string string string", lambda text, old, new: js.joined(new, js.split_text(text, old)))
method("reverse", "string|list", lambda items: items[::-1])
method("slice", "string|list number? number?", js.sliced)
method("split", "string string|regexp number?", _split)
method("matches", "regexp any", lambda regex, value: value is not None and regex.test(as_text(value)))

method("abs", "number", abs)
method("ceil", "number", js.ceil)
method("floor", "number", js.floor)
method("round", "number number?", lambda number, digits=0: js.rounded(number * 10.0**digits) / 10.0**digits)
method("toFixed", "number number?", js.to_fixed)


def _holds(place: Place, items: list[Any], wanted: Any) -> bool:
    """Whether a list holds a value. A list of tags holds the tags above its own too."""
    return any(equal(place.vault, item, wanted) or _is_subtag(item, wanted) for item in items)


def _is_subtag(item: Any, parent: Any) -> bool:
    if type(item) is not Tag or not isinstance(parent, str):
        return False
    return item.lstrip("#").lower().startswith(parent.removeprefix("#").lower() + "/")


@METHODS.define("contains containsAll", "list any*")
def _holds_all(place: Place, items: list[Any], *wanted: Any) -> bool:
    return all(_holds(place, items, value) for value in wanted)


@METHODS.define("containsAny", "list any*")
def _holds_any(place: Place, items: list[Any], *wanted: Any) -> bool:
    return any(_holds(place, items, value) for value in wanted)


def _unique(items: list[Any]) -> list[Any]:
    """The first of the items of each type that are written alike."""
    firsts: dict[tuple[str, str], Any] = {}
    for item in items:
        written = item.iso() if isinstance(item, Duration) else as_text(item)
        firsts.setdefault((values.type_of(item), written), item)
    return list(firsts.values())


def _of_numbers(summarize: Callable[[list[float]], float]) -> Function:
    """A method that summarizes the numbers in a list, and gives null if it has none."""

    def summarized(items: list[Any]) -> float | None:
        numbers = [item for item in items if values.type_of(item) == "number"]
        return summarize(numbers) if numbers else None

    return summarized


def _deviation(numbers: list[float]) -> float:
    mean = statistics.fmean(numbers)
    return float(statistics.fmean((number - mean) ** 2 for number in numbers) ** 0.5)


def _dates(items: list[Any]) -> list[datetime]:
    return [item for item in items if isinstance(item, datetime)]


method("flat", "list", lambda items: js.flattened(items, _FLAT_DEPTH))
method("join", "list string?", lambda items, separator=",": js.joined(separator, map(as_text, items)))
method("sort", "list", lambda items: sorted(items, key=values.sort_key))
method("unique", "list", _unique)
method("sum", "list", _of_numbers(sum))
method("min", "list", _of_numbers(min))
method("max", "list", _of_numbers(max))
method("stddev", "list", _of_numbers(_deviation))
method("mean", "list", _of_numbers(statistics.fmean))
method("median", "list", _of_numbers(statistics.median))
method("earliest", "list", lambda items: min(_dates(items), default=None))
method("latest", "list", lambda items: max(_dates(items), default=None))
method("keys", "object", list)
method("values", "object", lambda members: list(members.values()))


@METHODS.define("hasLink linksTo", "file|link string|link|file|null")
def _has_link(place: Place, source: File | Link, target: str | Link | File | None) -> bool:
    """Whether a file links to the target. A link that leads to no file is compared as it is written."""
    file = _file(place, source) if target else None
    if not (target and file):
        return False
    link = _as_link(Place(place.vault, file.path), target)
    if path := path_of(place.vault, link):
        return file.path in place.vault.linking_to(path)
    return any(own.path == link.path for own in file.links)


@METHODS.define("hasTag", "file string|list|null*")
def _has_tag(place: Place, file: File, *tags: Any) -> bool:
    names = (js.characters(as_text(tag), "replace") for tag in js.flattened(list(tags)) if tag is not None)
    return any(file.path in place.vault.tagged(name) for name in names)


def _in_folder(file: File, folder: str) -> bool:
    folder = folder.strip("/")
    return not folder or file.path.startswith(f"{folder}/")


def _has_property(file: File, name: str) -> bool:
    return name.lower() in map(str.lower, file.frontmatter) or file.from_entity(name) is not None


METHODS.add("asFile", "link|file", _file)
METHODS.add("asLink", "file any?", _link)
method("hasProperty", "file string", _has_property)
method("inFolder", "file string", _in_folder)


def _backlinks(file: File) -> list[Link]:
    return [Link(path, None, values.short_name(file.vault.file(path))) for path in file.vault.linking_to(file.path)]


def _part(name: str) -> Function:
    return lambda date: getattr(date, name)


def _total(unit: str) -> Function:
    return lambda length: length.mean_total(unit)


# The members that are read without a call, by the type of their owner.
FIELDS: dict[str, dict[str, Function]] = {
    "string": {"length": lambda text: len(js.units(text))},
    "list": {"length": len},
    "date": {name: _part(name) for name in ("year", "month", "day", "hour", "minute", "second")}
    | {"millisecond": lambda date: date.microsecond // 1000, "timestamp": milliseconds},
    "duration": {unit: _total(unit) for unit in UNITS},
    "file": {
        "name": values.short_name,
        "basename": lambda file: file.stem,
        "fullname": lambda file: file.full_name,
        "path": lambda file: file.path,
        "folder": lambda file: file.folder or "/",
        "ext": lambda file: file.extension,
        "size": lambda file: file.size,
        "ctime": lambda file: file.created,
        "mtime": lambda file: file.modified,
        "file": lambda file: file,
        "properties": Properties,
        "tags": lambda file: [Tag(tag) for tag in dict.fromkeys([*file.property_tags, *file.body_tags])],
        "links": lambda file: file.links,
        "embeds": lambda file: [link for link in file.links if link.embed],
        "backlinks": _backlinks,
    },
}
