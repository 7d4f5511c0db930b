"""Which examples are near copies of each other, and so must be held out together."""

from collections.abc import Iterator, Sequence

import numpy as np
from scipy.sparse import csr_array
from scipy.sparse.csgraph import connected_components

from extractors.learned.lessons import Lesson
from extractors.learned.spelling import key_of
from extractors.learned.tokens import Hashes, Ints
from ontology_packs.fields import Field

_ALIKE = 0.6  # the share of their wording that near copies have in common
_TEMPLATE = 0.4  # wording that more of the examples have is the vault's template, and makes no copy
_ROWS_AT_ONCE = 100


def families(field: Field, lessons: Sequence[Lesson]) -> Ints:
    """A number for each lesson, which near copies share. Two fillings of a form are none if their values differ."""
    sketches = [lesson.table.sketch() for lesson in lessons]
    answers = [frozenset({key_of(field, value) for value in lesson.example.values} or {""}) for lesson in lessons]
    pairs = [(one, other) for one, other in _alike(_own_wording(sketches)) if answers[one] & answers[other]]
    # Exact copies count even if all their wording is the template's.
    first_copies: dict[tuple[bytes, frozenset[object]], int] = {}
    for number, sketch in enumerate(sketches):
        first = first_copies.setdefault((sketch.tobytes(), answers[number]), number)
        pairs.append((first, number))
    ones, others = zip(*pairs, strict=True)
    links = csr_array((np.ones(len(pairs)), (ones, others)), (len(lessons), len(lessons)))
    _, family = connected_components(links, directed=False)
    return np.asarray(family, np.int64)


def _own_wording(sketches: list[Hashes]) -> csr_array:
    """A row for each lesson, with a 1 for each of its runs of words that is not the template's."""
    _, column, counts = np.unique(np.concatenate(sketches), return_inverse=True, return_counts=True)
    row = np.repeat(np.arange(len(sketches)), [len(sketch) for sketch in sketches])
    own = counts[column] <= max(_TEMPLATE * len(sketches), 2)
    return csr_array((np.ones(own.sum()), (row[own], column[own])), (len(sketches), len(counts) + 1))


def _alike(wording: csr_array) -> Iterator[tuple[int, int]]:
    """The pairs of rows that are near copies. It takes a few at a time, since nearly every pair shares something."""
    sizes = wording.sum(axis=1)
    by_wording = wording.T.tocsr()
    for start in range(0, len(sizes), _ROWS_AT_ONCE):
        shared = (wording[start : start + _ROWS_AT_ONCE] @ by_wording).tocoo()
        rows = shared.row + start
        alike = shared.data >= _ALIKE * np.maximum(sizes[rows], sizes[shared.col])
        yield from zip(rows[alike], shared.col[alike], strict=True)


def folds(lessons: Sequence[Lesson], family: Ints, count: int) -> Ints:
    """Each lesson's fold. Families are dealt out in turn, those with a value first, so that each has both kinds."""
    states = np.bincount(family, [lesson.states_a_value for lesson in lessons]) > 0
    turn = np.argsort(np.argsort(~states, kind="stable"))
    return np.asarray(turn[family] % count)
