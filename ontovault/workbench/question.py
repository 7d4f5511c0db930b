"""A question as its address holds it, as a request, and as a command."""

import re
import shlex
from dataclasses import dataclass, fields, replace
from typing import Any, NamedTuple

from starlette.datastructures import QueryParams

from index_store.disk.locations import Locations, locate
from ontology_packs.errors import BadUserInput, unknown
from ontovault.workbench.rendering import url
from recall.query.known_values import listed_values, without_quotes

TOTALS = {"sum": "Sum", "avg": "Average", "median": "Median", "min": "Least", "max": "Greatest"}
MODES = {"keyword": "By words", "hybrid": "By words and meaning", "regex": "By regular expression"}
CONFIDENCES = {
    "EXTRACTED": "Declared or decided values",
    "INFERRED": "Inferred values too",
    "AMBIGUOUS": "Conflicting values too",
}

_EQUAL = {"=": "is", "!=": "is not"}
_PRESENT = {"is null": "is empty", "is not null": "has a value"}
_TEXT = {"~": "contains", "^=": "starts with"}
_NUMBER = {">=": "at least", "<=": "at most", ">": "more than", "<": "less than"}
OPERATORS = {
    "number": _NUMBER | _EQUAL | _PRESENT,
    "datetime": {">=": "on or after", "<=": "on or before", ">": "after", "<": "before"} | _EQUAL | _PRESENT,
    "text": _TEXT | _EQUAL | {"in": "is one of"} | _PRESENT,
    "choice": _EQUAL | {"in": "is one of"} | _PRESENT,
    "any": _EQUAL | _TEXT | _NUMBER | {"in": "is one of"} | _PRESENT,
}
_CONDITION = re.compile(
    r'([\w.-]+|"[^"]+") ?(>=|<=|!=|\^=|[=<>~]|(?<= )(?:in|not in|between) |(?<= )is (?:not )?null$) ?(.*)'
)
_BARE_VALUE = re.compile(r"[\w$%.+-]+")


class Parts(NamedTuple):
    name: str
    operator: str
    values: list[str]


@dataclass(frozen=True)
class Question:
    """Each attribute is a key of the address."""

    schema: str = ""  # without one, it is about notes
    q: str = ""
    mode: str = ""
    filter: tuple[str, ...] = ()
    confidence: str = ""
    folder: str = ""
    tag: str = ""
    sort: str = ""
    column: tuple[str, ...] = ()
    total: str = ""
    group: str = ""

    @classmethod
    def of(cls, query: QueryParams) -> "Question":
        given: dict[str, Any] = {}
        for key in fields(cls):
            values = tuple(dict.fromkeys(filter(None, map(str.strip, query.getlist(key.name)))))
            given[key.name] = values if key.default == () else "".join(values[-1:])
        question = cls(**given)
        if question.total and question.total not in TOTALS:
            raise unknown("total", "total", question.total, TOTALS)
        return replace(
            question,
            mode=question.mode if question.q and question.mode != "keyword" else "",
            confidence=question.confidence.upper().replace("EXTRACTED", ""),
        )

    def without(self, *keys: str) -> dict[str, Any]:
        """The address's other keys. `notes` tells an empty question about notes from none at all."""
        return {key: value for key, value in vars(self).items() if key not in keys} | {
            "notes": "" if self.schema else "all"
        }

    def url(self, route: str = "/ask", /, **changes: Any) -> str:
        return url(route, **self.without() | changes)

    def url_without(self, condition: str) -> str:
        return self.url(filter=[other for other in self.filter if other != condition])

    def review_url(self, **more: Any) -> str:
        return url("/review", schema=self.schema, filter=self.filter, confidence=self.confidence, **more)

    @property
    def order(self) -> tuple[str, str]:
        name = self.sort.removesuffix(":desc").removesuffix(":asc")
        return name, "desc" if self.sort.endswith(":desc") else "asc"

    @property
    def has_totals(self) -> bool:
        """A search has none."""
        return bool(self.total or self.group) and not self.q

    def request(self) -> dict[str, Any]:
        request = {
            "schema": self.schema,
            "query": self.q,
            "mode": self.q and (self.mode or "keyword"),
            "confidenceMinimum": self.confidence,
            "folder": self.folder,
            "tags": self.tag,
            "orderBy": self.sort and [{"field": self.order[0], "direction": self.order[1]}],
        }
        return {key: value for key, value in request.items() if value}

    def aggregate(self, numbers: list[str]) -> dict[str, Any]:
        metrics = [{"op": self.total, "field": name} for name in numbers if self.total]
        return {"groupBy": [self.group] if self.group else [], "metrics": metrics}

    def command(self, locations: Locations, numbers: list[str] | None = None) -> str:
        """With `numbers`, the command for the totals."""
        options = [("--schema", self.schema), *(("--filter", condition) for condition in self.filter)]
        options += [("--mode", self.request().get("mode", "")), ("--confidence", self.confidence)]
        options += [("--folder", self.folder), ("--tag", self.tag)]
        if numbers is None:
            options += [("--order-by", self.sort), *(("--fields", name) for name in self.column)]
        else:
            options += [("--group-by", self.group), *((f"--{self.total}", name) for name in numbers if self.total)]
        words = [word for option in options if option[1] for word in option] + place_flags(locations)
        search = [self.q] if self.q else []
        return shlex.join(["ontovault", "recall", *([*words, "--", *search] if self.q[:1] == "-" else search + words)])


def place_flags(locations: Locations) -> list[str]:
    is_usual = locations.index == locate(locations.vault).index
    return ["--vault", str(locations.vault), *([] if is_usual else ["--index", str(locations.index)])]


def condition_of(name: str, operator: str, *values: str) -> str:
    """In the short form that `--filter` takes."""
    if operator not in OPERATORS["any"]:
        raise unknown("op", "operator", operator, OPERATORS["any"])
    name = name if re.fullmatch(r"[\w.-]+", name) else f'"{name}"'
    if operator in _PRESENT:
        return f"{name} {operator}"
    written = [_quoted(" ".join(value.split())) for value in dict.fromkeys(values) if value.strip()]
    if not written:
        raise BadUserInput("Give the filter a value to compare with.")
    if operator != "in":
        return f"{name}{operator}{written[0]}"
    if len(listed_values(",".join(written))) != len(written):
        raise BadUserInput("A list cannot hold these values, for their quotation marks. Ask for one at a time.")
    return f"{name} in {','.join(written)}"


def _quoted(value: str) -> str:
    if _BARE_VALUE.fullmatch(value):
        return value
    return f"'{value}'" if '"' in value else f'"{value}"'


def parts_of(condition: str) -> Parts | None:
    """Of a plain condition, only to word it and to advise on it."""
    if not (found := _CONDITION.fullmatch(condition)):
        return None
    operator = found[2].strip()
    values = listed_values(found[3]) if operator in ("in", "not in") else [without_quotes(found[3])]
    return Parts(without_quotes(found[1]), operator, values)
