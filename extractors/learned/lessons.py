"""What an example says about each of its candidates."""

from collections import Counter
from collections.abc import Sequence
from difflib import get_close_matches
from typing import NamedTuple

import numpy as np

from extractors.learned.candidate_table import CandidateTable
from extractors.learned.features import DATE_ORDERS
from extractors.learned.interface import Example
from extractors.learned.spelling import is_text, key_of, name_words, nearly_same
from extractors.learned.tokens import Mask
from ontology_packs.coercion.conventions import DateOrder
from ontology_packs.confidence import Value
from ontology_packs.fields import Field

_MOST_STRUCK = 50  # mentions of a value
_FEWEST_VOTES = 3
_AGREEMENT = 0.9
_MISREAD = 0.88  # the share of its letters in which a misread text still agrees with the value


class Lesson(NamedTuple):
    """An example, with each of its candidates marked."""

    example: Example
    table: CandidateTable
    right: Mask  # it yields a value of the example
    shown: Mask  # it is meant, though it may lack a name's suffix, and is within a quote if there is one
    wrong: Mask  # certainly not meant. An example whose value stands nowhere has neither kind
    is_quoted: bool

    @property
    def states_a_value(self) -> bool:
        return any(value is not False for value in self.example.values)

    def touched(self) -> Mask:
        """The candidates that would be gone if the example's values were struck from its text."""
        table = self.table
        touched = self.right | self.shown
        for row in np.flatnonzero(touched)[:_MOST_STRUCK]:
            overlaps = (table.start < table.end[row]) & (table.end > table.start[row])
            touched |= overlaps & (table.document == table.document[row])
        return touched


def proven_date_order(field: Field, examples: Sequence[Example]) -> DateOrder | None:
    """The order of day and month that nearly all examples show, by their own dates or by the value that they give."""
    if field.cast != "datetime" or field.date_order:
        return None
    votes = Counter[DateOrder]()
    for example in examples:
        table = CandidateTable(example.features)
        orders = table.shown_orders
        if table.has_two_way_dates:
            fitting = {order for order in DATE_ORDERS if lesson_from(field, example, order).right.any()}
            orders = fitting if len(fitting) == 1 else set()
        votes.update(orders)
    enough = max(_FEWEST_VOTES, _AGREEMENT * votes.total())
    return next((order for order in DATE_ORDERS if votes[order] >= enough), None)


def lesson_from(field: Field, example: Example, date_order: DateOrder | None) -> Lesson:
    table = CandidateTable(example.features, date_order)
    right, unsure = _right_and_unsure(field, table, example.values)
    quoted = right & _within_quotes(table, example.quotes)
    is_quoted = bool(quoted.any())
    value_is_quoted = np.isin(table.group, table.group[quoted])
    shown = right & (quoted | ~value_is_quoted)
    if field.spec.type == "boolean":
        return Lesson(example, table, right, shown, ~shown, is_quoted)
    wrong = ~right & ~unsure & (right.any() or not example.values)
    if field.spec.type == "text":  # a filter for `Acme Ltd` does not find `Acme`
        right = np.isin(table.group, [table.keys.get(key_of(field, value), -1) for value in example.values])
    return Lesson(example, table, right, shown, wrong, is_quoted)


def _right_and_unsure(field: Field, table: CandidateTable, values: list[Value]) -> tuple[Mask, Mask]:
    """The candidates that give one of the values, and those that may stand for a value that none gives."""
    right = np.zeros(len(table), np.bool_)
    unsure = np.zeros(len(table), np.bool_)
    for value in values:
        yielding = _yielding(field, table, value)
        right |= yielding
        if yielding.any() or value is False:
            continue
        if field.spec.is_list and is_text(field):
            unsure |= _resembling(table, str(value))
        else:
            unsure[:] = True
    return right, unsure


def _within_quotes(table: CandidateTable, quotes: list[tuple[int, int, int]]) -> Mask:
    """The candidates that overlap a quote by half of the shorter of the two."""
    within = np.zeros(len(table), np.bool_)
    for document, start, end in quotes:
        shared = np.minimum(table.end, end) - np.maximum(table.start, start)
        shorter = np.minimum(table.end - table.start, end - start)
        within |= (table.document == document) & (shared * 2 >= shorter)
    return within


def _yielding(field: Field, table: CandidateTable, value: Value) -> Mask:
    """The candidates that give the value, or failing that those that nearly do."""
    if (group := table.keys.get(key_of(field, value))) is not None:
        return np.asarray(table.group == group)
    near: Mask = np.array([nearly_same(field, each, value) for each in table.values], np.bool_)[table.value]
    if is_text(field) and near.any():  # `Acme LLC` is declared: `Acme Inc.` is meant rather than `Acme`
        lengths = np.array([len(name_words(str(each))) for each in table.values])[table.value]
        return np.asarray(near & (lengths == lengths[near].max()))
    if field.is_free_text and table.is_form:  # a scan has misread letters, and still shows where the value is
        closest = get_close_matches(str(key_of(field, value)), list(map(str, table.keys)), 1, _MISREAD)
        return np.isin(table.group, [table.keys[key] for key in closest])
    return near


def _resembling(table: CandidateTable, text: str) -> Mask:
    """The candidates of whose words more than half are in the text."""
    words = set(name_words(text))
    others = (name_words(str(value)) for value in table.values)
    return np.isin(table.value, [at for at, other in enumerate(others) if len(words & set(other)) * 2 > len(other)])
