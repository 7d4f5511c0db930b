"""What an example says about each of its candidates."""

from collections import Counter
from collections.abc import Sequence
from difflib import get_close_matches
from typing import NamedTuple

import numpy as np

from extractors.learned.features import DATE_ORDERS
from extractors.learned.shapes import Example
from extractors.learned.spelling import is_text, key_of, name_words, nearly_same
from extractors.learned.table import Table
from extractors.learned.tokens import Mask
from ontology_packs.confidence import Value
from ontology_packs.conventions import DateOrder
from ontology_packs.fields import Field

_FEWEST_VOTES = 3
_AGREEMENT = 0.9
_MISREAD = 0.88  # the share of its letters in which a misread text still agrees with the value


class Lesson(NamedTuple):
    example: Example
    table: Table
    right: Mask  # it yields a value of the example
    shown: Mask  # it is meant, though it may lack a name's suffix, and is within a quote if there is one
    wrong: Mask  # certainly not meant. An example whose value stands nowhere has neither kind
    is_quoted: bool

    @property
    def states_a_value(self) -> bool:
        return any(value is not False for value in self.example.values)

    def touched(self) -> Mask:
        """The candidates that would be gone if the example's values were struck from its text."""
        table, touched = self.table, self.right | self.shown
        for row in np.flatnonzero(touched)[:50]:
            overlaps = (table.start < table.end[row]) & (table.end > table.start[row])
            touched |= overlaps & (table.document == table.document[row])
        return touched


def proven_date_order(field: Field, examples: Sequence[Example]) -> DateOrder | None:
    """The order of day and month that nearly all examples show, by their own dates or by the value that they give."""
    if field.cast != "datetime" or field.date_order:
        return None
    votes = Counter[DateOrder]()
    for example in examples:
        table = Table(example.features)
        orders = table.shown_orders
        if table.has_two_way_dates:
            fitting = {order for order in DATE_ORDERS if lesson_from(field, example, order).right.any()}
            orders = fitting if len(fitting) == 1 else set()
        votes.update(orders)
    enough = max(_FEWEST_VOTES, _AGREEMENT * votes.total())
    return next((order for order in DATE_ORDERS if votes[order] >= enough), None)


def lesson_from(field: Field, example: Example, date_order: DateOrder | None) -> Lesson:
    table = Table(example.features, date_order)
    right, unsure, quoted = np.zeros((3, len(table)), np.bool_)
    for value in example.values:
        yielding = _yielding(field, table, value)
        right |= yielding
        if not yielding.any() and value is not False:
            unsure |= _resembling(table, str(value)) if field.spec.is_list and is_text(field) else True
    for document, start, end in example.quotes:
        shared = np.minimum(table.end, end) - np.maximum(table.start, start)
        quoted |= (table.document == document) & (shared * 2 >= np.minimum(table.end - table.start, end - start))
    quoted &= right
    shown = right & (quoted | ~np.isin(table.group, table.group[quoted]))
    if field.spec.type == "boolean":
        return Lesson(example, table, right, shown, ~shown, bool(quoted.any()))
    wrong = ~right & ~unsure & (right.any() or not example.values)
    if field.spec.type == "text":  # a filter for `Acme Ltd` does not find `Acme`
        right = np.isin(table.group, [table.keys.get(key_of(field, value), -1) for value in example.values])
    return Lesson(example, table, right, shown, wrong, bool(quoted.any()))


def _yielding(field: Field, table: Table, value: Value) -> Mask:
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


def _resembling(table: Table, text: str) -> Mask:
    words = set(name_words(text))
    others = (name_words(str(value)) for value in table.values)
    return np.isin(table.value, [at for at, other in enumerate(others) if len(words & set(other)) * 2 > len(other)])
