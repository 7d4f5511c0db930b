"""What Ask says of a question: its filters in words, a value that was probably meant, and what inference would add."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from ontology_packs.catalog import EntityType
from ontovault.workbench.columns import AskColumn, Columns
from ontovault.workbench.desk import Desk
from ontovault.workbench.names import referred, titles_of
from ontovault.workbench.own_values import own_values
from ontovault.workbench.question import OPERATORS, Question, condition_of, parts_of
from ontovault.workbench.wording import without_place
from recall.query.casts import kind_of
from recall.query.known_values import nearest_value

_MOST_SUGGESTIONS = 5


class Suggestion(NamedTuple):
    column: AskColumn
    typed: str
    meant: str | None
    url: str | None  # of the question with that value


def in_words(desk: Desk, condition: str, columns: Columns) -> str:
    if not ((parts := parts_of(condition)) and (column := columns.named(parts.name))):
        return condition
    operator = (OPERATORS["any"] | OPERATORS[column.kind]).get(parts.operator, parts.operator)
    words = dict(column.choices)
    if column.field:
        words |= {key: title for (_, key), title in titles_of(desk, referred([(column.field, parts.values)])).items()}
    return f"{column.label} {operator} {'; '.join(words.get(value, value) for value in parts.values)}".strip()


def problem_in_words(message: str, columns: Columns) -> str:
    """An error names its place in a request, which nobody here has written."""
    place = re.match(r"filters\.(\S+?)(?:\.(?:and|or)\.\d+)*\.\w+: ", message)
    column = columns.named(place[1]) if place else None
    message = without_place(message)
    for name, found in columns.filterable.items():
        if message.startswith(f"{name} is "):
            return found.label + message.removeprefix(name)
    return f"{column.label}: {message}" if column else message


def suggestions(desk: Desk, question: Question, columns: Columns) -> list[Suggestion]:
    """For each text that a filter compares with, and that nothing has."""
    found: list[Suggestion] = []
    for condition in question.filter:
        parts = parts_of(condition)
        column = columns.named(parts.name) if parts and parts.operator in ("=", "!=", "in") else None
        if not (parts and column and column.kind in ("text", "any")):
            continue
        if column.field and (column.field.spec.type == "name" or column.field.id_format):  # any spelling finds these
            continue
        known = own_values(desk, question.schema, column.name)
        for typed in parts.values:
            if not known or typed in known or kind_of(typed) != "text" or "[[" in typed:
                continue
            if len(found) == _MOST_SUGGESTIONS:
                return found
            url = None
            if meant := nearest_value(typed, known):
                values = [meant if value == typed else value for value in parts.values]
                mended = condition_of(column.name, parts.operator, *values)
                url = question.url(filter=[mended if other == condition else other for other in question.filter])
            found.append(Suggestion(column, typed, meant, url))
    return found


def types_that_infer(desk: Desk, question: Question) -> Iterator[EntityType]:
    """For a question about notes: the types with inferred values for the property of each of its filters."""
    names = [parts.name for parts in map(parts_of, question.filter) if parts]
    for filled in desk.types():
        fields = [filled.owner.field_for_key(name) for name in names]
        if all(fields) and any(filled.fields[field.name].get("INFERRED") for field in fields if field):
            yield filled.owner
