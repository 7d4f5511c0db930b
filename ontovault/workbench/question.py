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

_REPEATED_KEYS = ("filter", "column")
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
    """The parts of a condition, such as `rating`, `>=` and `7`."""

    name: str
    operator: str
    values: list[str]


@dataclass(frozen=True)
class Question:
    """What the screen Ask is asked. Each attribute is a key of the address."""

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
        """The question in an address. A default is left empty, so that one question has one address."""
        given: dict[str, Any] = {}
        for key in fields(cls):
            stripped = [value.strip() for value in query.getlist(key.name)]
            values = tuple(dict.fromkeys(value for value in stripped if value))
            if key.name in _REPEATED_KEYS:
                given[key.name] = values
            elif values:
                given[key.name] = values[-1]
        question = cls(**given)
        if question.total and question.total not in TOTALS:
            raise unknown("total", "total", question.total, TOTALS)
        return replace(
            question,
            mode=question.mode if question.q and question.mode != "keyword" else "",
            confidence=question.confidence.upper().replace("EXTRACTED", ""),
        )

    def without(self, *keys: str) -> dict[str, Any]:
        """The parameters of the question's address, without these keys."""
        parameters = {key: value for key, value in vars(self).items() if key not in keys}
        parameters["notes"] = "" if self.schema else "all"  # which tells an empty question about notes from none
        return parameters

    @property
    def filtered_names(self) -> list[str]:
        """The field or property that each filter is about."""
        return [parts.name for parts in map(parts_of, self.filter) if parts]

    def url(self, route: str = "/ask", /, **changes: Any) -> str:
        return url(route, **self.without() | changes)

    def url_without(self, condition: str) -> str:
        return self.url(filter=[other for other in self.filter if other != condition])

    def review_url(self, **more: Any) -> str:
        return url("/review", schema=self.schema, filter=self.filter, confidence=self.confidence, **more)

    @property
    def order(self) -> tuple[str, str]:
        """The name to sort by, and the direction."""
        name = self.sort.removesuffix(":desc").removesuffix(":asc")
        return name, "desc" if self.sort.endswith(":desc") else "asc"

    @property
    def has_totals(self) -> bool:
        """Whether totals are asked for. A search has none."""
        return bool(self.total or self.group) and not self.q

    def request(self) -> dict[str, Any]:
        """The question as a request to `recall`, without its filters and totals."""
        request: dict[str, Any] = {
            "schema": self.schema,
            "query": self.q,
            "mode": self._search_mode,
            "confidenceMinimum": self.confidence,
            "folder": self.folder,
            "tags": self.tag,
        }
        if self.sort:
            name, direction = self.order
            request["orderBy"] = [{"field": name, "direction": direction}]
        return {key: value for key, value in request.items() if value}

    @property
    def _search_mode(self) -> str:
        if not self.q:
            return ""
        return self.mode or "keyword"

    def command(self, locations: Locations, numbers: list[str] | None = None) -> str:
        """The `ontovault recall` command that asks the same. With `numbers`, that for the totals of these columns."""
        options = [("--schema", self.schema)]
        options += [("--filter", condition) for condition in self.filter]
        options += [("--mode", self._search_mode), ("--confidence", self.confidence)]
        options += [("--folder", self.folder), ("--tag", self.tag)]
        if numbers is None:
            options.append(("--order-by", self.sort))
            options += [("--fields", name) for name in self.column]
        else:
            options.append(("--group-by", self.group))
            if self.total:
                options += [(f"--{self.total}", name) for name in numbers]
        words = []
        for flag, value in options:
            if value:
                words += [flag, value]
        words += place_flags(locations)
        if self.q.startswith("-"):  # which would be taken for an option
            words += ["--", self.q]
        elif self.q:
            words.insert(0, self.q)
        return shlex.join(["ontovault", "recall", *words])

    def aggregate(self, numbers: list[str]) -> dict[str, Any]:
        """The `aggregate` of a request for the totals of these columns."""
        metrics = [{"op": self.total, "field": name} for name in numbers if self.total]
        return {"groupBy": [self.group] if self.group else [], "metrics": metrics}


def place_flags(locations: Locations) -> list[str]:
    """The options by which a command finds this vault and its index."""
    flags = ["--vault", str(locations.vault)]
    if locations.index != locate(locations.vault).index:
        flags += ["--index", str(locations.index)]
    return flags


def condition_of(name: str, operator: str, *values: str) -> str:
    """A condition in the short form that `--filter` takes."""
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
    """The parts of a plain condition, or None. They serve only to word it and to advise on it."""
    found = _CONDITION.fullmatch(condition)
    if not found:
        return None
    name, operator, operand = found.groups()
    operator = operator.strip()
    values = listed_values(operand) if operator in ("in", "not in") else [without_quotes(operand)]
    return Parts(without_quotes(name), operator, values)
