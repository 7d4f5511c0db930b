"""What Ask says of a question: its filters in words, a value that was probably meant, and what inference would add."""

import re
from collections.abc import Iterator
from itertools import chain, islice
from typing import NamedTuple

from ontology_packs.catalog import EntityType
from ontovault.workbench.columns import AskColumn, Columns
from ontovault.workbench.names import referred, titles_of
from ontovault.workbench.question import OPERATORS, Question, condition_of, parts_of
from ontovault.workbench.shared_state import SharedState
from ontovault.workbench.value_counts import value_counts
from ontovault.workbench.wording import without_place
from recall.query.casts import kind_of
from recall.query.known_values import nearest_value

_MOST_SUGGESTIONS = 5


class Suggestion(NamedTuple):
    """A typed value that nothing has, and the one that was probably meant."""

    column: AskColumn
    typed: str
    meant: str | None
    url: str | None  # of the question with that value


def in_words(shared: SharedState, condition: str, columns: Columns) -> str:
    """A filter as its chip reads, such as `Rating at least 7`. One that is not understood stays as it is."""
    parts = parts_of(condition)
    column = columns.named(parts.name) if parts else None
    if not (parts and column):
        return condition
    operators = OPERATORS["any"] | OPERATORS[column.kind]
    operator = operators.get(parts.operator, parts.operator)
    wording = dict(column.choices)
    if column.field:
        titles = titles_of(shared, referred([(column.field, parts.values)]))
        wording |= {entity_id: title for (_, entity_id), title in titles.items()}
    values = "; ".join(wording.get(value, value) for value in parts.values)
    return f"{column.label} {operator} {values}".strip()


def problem_in_words(message: str, columns: Columns) -> str:
    """An error with its column's label, in place of the part of a request that it names."""
    place = re.match(r"filters\.(\S+?)(?:\.(?:and|or)\.\d+)*\.\w+: ", message)
    column = columns.named(place[1]) if place else None
    message = without_place(message)
    for name, found in columns.filterable.items():
        if message.startswith(f"{name} is "):
            return found.label + message.removeprefix(name)
    return f"{column.label}: {message}" if column else message


def suggestions(shared: SharedState, question: Question, columns: Columns) -> list[Suggestion]:
    """A suggestion for each text that a filter compares with, and that nothing has.

    The likeliest value is chosen by `recall`. Its own note on that is only a sentence, of which no link can be made.
    """
    found = (_suggestions_for(shared, question, condition, columns) for condition in question.filter)
    return list(islice(chain.from_iterable(found), _MOST_SUGGESTIONS))


def _suggestions_for(shared: SharedState, question: Question, condition: str, columns: Columns) -> Iterator[Suggestion]:
    parts = parts_of(condition)
    if parts is None or parts.operator not in ("=", "!=", "in"):
        return
    column = columns.named(parts.name)
    if column is None or not _is_compared_exactly(column):
        return
    known = value_counts(shared, question.schema, column.name)
    if not known:
        return
    for typed in parts.values:
        is_plain_text = kind_of(typed) == "text" and "[[" not in typed
        if typed in known or not is_plain_text:
            continue
        meant = nearest_value(typed, known)
        url = None
        if meant:
            values = [meant if value == typed else value for value in parts.values]
            mended = condition_of(column.name, parts.operator, *values)
            url = question.url(filter=[mended if other == condition else other for other in question.filter])
        yield Suggestion(column, typed, meant, url)


def _is_compared_exactly(column: AskColumn) -> bool:
    """Whether the column holds text that only its own spelling finds. Any spelling finds a name or an id."""
    if column.field and (column.field.spec.type == "name" or column.field.id_format):
        return False
    return column.kind in ("text", "any")


def types_that_infer(shared: SharedState, question: Question) -> Iterator[EntityType]:
    """For a question about notes, the types that have every filtered field, and inferred values for one."""
    for coverage in shared.type_coverages():
        fields = [coverage.owner.field_for_key(name) for name in question.filtered_names]
        if all(fields) and any(coverage.fields[field.name].get("INFERRED") for field in fields if field):
            yield coverage.owner
