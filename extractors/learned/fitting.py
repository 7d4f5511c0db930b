"""Weights from lessons.

Candidates compete in bags, by a softmax that also has "none of them" at score 0. An example does not say which mention
of its value is meant, so the loss asks only that the right ones win together.
"""

from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import minimize
from scipy.sparse import csc_array, csr_array, vstack

from extractors.learned.guessing import BASE_SCORE, MAX_SCORE
from extractors.learned.lessons import Lesson
from extractors.learned.matrix import COLUMNS, matrix_of
from extractors.learned.tokens import Floats, Ints, Mask, mixed
from ontology_packs.fields import Field

# How many of one lesson's candidates a round of fitting takes.
_MOST_WRONG = 20
_MOST_WRONG_PASSAGES = 10
_MOST_RIGHT = 30
_MOST_UNQUOTED = 15  # passages of a yes that has no quote

_PENALTY = 0.6  # on the square of each weight
_LIST_PENALTY = 1.5
_FEWEST_FORMS = 0.25  # of the examples. A stray form among contracts is better read as they are
_FEWEST_USES = 2  # of a feature, for it to get a weight
_MOST_USES_ASKED = 5
_LESSONS_PER_USE = 60
_HASH_RANGE = 2**32
_SEARCH = {"maxiter": 14, "maxcor": 5}


class _Bags(NamedTuple):
    """Which candidates compete with each other. A candidate may be a member of two bags."""

    row: Ints  # for each member, its row in the matrix
    bag: Ints  # for each member
    is_right: Mask  # for each member
    weight: Floats  # for each bag, how much it counts
    has_no_right: Mask  # for each bag: "none of them" should win it


class Corpus:
    """The candidates of all lessons, in one matrix. Each array has an element for each of its rows."""

    def __init__(self, field: Field, lessons: Sequence[Lesson], shares: Floats, absence: float) -> None:
        """`shares` say how much each lesson counts, and `absence` how much it counts again without its value."""
        is_boolean = field.spec.type == "boolean"
        self._shares = shares
        self._absence = absence
        self._penalty = _LIST_PENALTY if field.spec.is_list else _PENALTY
        self._most_wrong = _MOST_WRONG_PASSAGES if is_boolean else _MOST_WRONG
        self._fewest_uses = _fewest_uses(field, len(lessons))

        self.reads_forms = bool(np.mean([lesson.table.is_form for lesson in lessons]) >= _FEWEST_FORMS)
        matrix = vstack([_sparse(field, lesson, self.reads_forms) for lesson in lessons], format="csr")
        self.columns, self._matrix = _without_rare(matrix, self._fewest_uses)

        sizes = [len(lesson.table) for lesson in lessons]
        self.edges = np.cumsum([0, *sizes])  # each lesson's first row, and then the number of rows
        self._lesson = np.repeat(np.arange(len(lessons)), sizes)
        self._prior = np.concatenate([lesson.table.prior for lesson in lessons]) + BASE_SCORE
        self._shown = np.concatenate([lesson.shown for lesson in lessons])
        self._wrong = np.concatenate([lesson.wrong for lesson in lessons])
        # The wrong ones that would be left if the value were struck from the text.
        self._rival = np.concatenate([lesson.wrong & ~lesson.touched() for lesson in lessons]) if absence else None
        self._says_yes = np.repeat([is_boolean and lesson.states_a_value for lesson in lessons], sizes)
        self._unquoted = self._says_yes & np.repeat([not lesson.is_quoted for lesson in lessons], sizes)
        self._bag = self._bag_numbers(field, lessons)
        self._first_wrong = self._draw_wrong()
        self._first_right = self._likeliest_right(self._prior)

    def scores(self, weights: Floats) -> Floats:
        return np.asarray(self._matrix @ weights.astype(np.float32) + self._prior)

    def fit(self, taught: Mask) -> Floats:
        """The weights that the `taught` lessons give.

        Most candidates are plainly wrong. So a first round takes a few by chance, and a second adds those that fooled
        the first.
        """
        usable = taught[self._lesson]
        weights = self._minimize(usable & (self._first_wrong | self._first_right), np.zeros(len(self.columns)))
        scores = self.scores(weights)
        fooling = self._best(scores, usable & self._wrong, self._most_wrong)
        # A quote is one passage that says yes. Others like it in the same text may well say so too.
        wrong = (self._first_wrong | fooling) & ~(fooling & self._says_yes)
        return self._minimize(usable & (wrong | self._likeliest_right(scores)), weights)

    def _bag_numbers(self, field: Field, lessons: Sequence[Lesson]) -> Ints:
        """A lesson is one bag. But each value of a list has its own, and so has each passage whose answer is known."""
        of_lesson = self.edges[self._lesson]
        if field.spec.type == "boolean":
            return np.where(self._unquoted, of_lesson, np.arange(len(of_lesson)))
        if field.spec.is_list:
            return np.asarray(of_lesson + np.concatenate([lesson.table.group for lesson in lessons]))
        return np.asarray(of_lesson)

    def _draw_wrong(self) -> Mask:
        """Some wrong candidates by chance, and those that stand nearest to the field's own words."""
        by_chance = mixed(np.arange(len(self._bag))) / _HASH_RANGE
        hinted = self._best(self._prior, self._wrong, self._most_wrong // 2)
        return self._best(by_chance, self._wrong, self._most_wrong) | hinted

    def _likeliest_right(self, scores: Floats) -> Mask:
        certain = self._best(scores, self._shown & ~self._unquoted, _MOST_RIGHT)
        return certain | self._best(scores, self._unquoted, _MOST_UNQUOTED)

    def _best(self, scores: Floats, among: Mask, count: int) -> Mask:
        """Of some candidates, the `count` in each lesson that score highest."""
        best = among.copy()
        for lesson in np.flatnonzero(np.bincount(self._lesson[among]) > count):
            start, end = self.edges[lesson : lesson + 2]
            rows = start + np.flatnonzero(among[start:end])
            best[rows[np.argpartition(-scores[rows], count)[count:]]] = False
        return best

    def _minimize(self, chosen: Mask, start: Floats) -> Floats:
        """The weights that do best on the chosen candidates, searched for from `start`."""
        rows = np.flatnonzero(chosen)
        weights = np.zeros(len(start))
        columns, matrix = _without_rare(self._matrix[rows], self._fewest_uses)
        if len(columns):
            loss = partial(_loss, matrix, matrix.T, self._prior[rows], self._bags(rows), self._penalty)
            weights[columns] = minimize(loss, start[columns], jac=True, method="L-BFGS-B", options=_SEARCH).x
        return weights

    def _bags(self, rows: Ints) -> _Bags:
        """The bags of a matrix that has just these rows."""
        member = np.arange(len(rows))
        bag = self._bag[rows]
        is_right = self._shown[rows]
        weight = self._shares[self._lesson[rows]]
        if self._rival is not None:  # each lesson again, as if its value were not there
            again = np.flatnonzero(self._rival[rows])
            member = np.append(member, again)
            bag = np.append(bag, bag[again] + len(self._bag))
            is_right = np.append(is_right, is_right[again])
            weight = np.append(weight, weight[again] * self._absence)
        _, first_member, bag = np.unique(bag, return_index=True, return_inverse=True)
        return _Bags(member, bag, is_right, weight[first_member], has_no_right=np.bincount(bag, is_right) == 0)


def _sparse(field: Field, lesson: Lesson, reads_forms: bool) -> csr_array:
    matrix = matrix_of(field, lesson.table, reads_forms)
    return csr_array((matrix.scales, matrix.columns, matrix.row_starts), (len(lesson.table), COLUMNS))


def _loss(
    matrix: csr_array, transposed: csc_array, prior: Floats, bags: _Bags, penalty: float, weights: Floats
) -> tuple[float, Floats]:
    """How unlikely these weights make the right answers, and the slope of that in each weight."""
    scores = matrix @ weights.astype(np.float32) + prior
    odds = np.exp(np.clip(scores, -MAX_SCORE, MAX_SCORE))[bags.row]
    all_odds = np.bincount(bags.bag, odds) + 1  # "none of them" has odds of 1
    right_odds = np.bincount(bags.bag, odds * bags.is_right) + bags.has_no_right
    loss = bags.weight @ np.log(all_odds / right_odds) + penalty / 2 * weights @ weights
    push_down = (bags.weight / all_odds)[bags.bag]
    push_up = bags.is_right * (bags.weight / right_odds)[bags.bag]
    slope_by_row = np.bincount(bags.row, odds * (push_down - push_up))
    return float(loss), transposed @ slope_by_row.astype(np.float32) + penalty * weights


def _fewest_uses(field: Field, lessons: int) -> int:
    """A passage's pairs of words are mostly rare, and cost time. So with more lessons, more uses are asked of them."""
    if field.spec.type != "boolean":
        return _FEWEST_USES
    return min(_FEWEST_USES + lessons // _LESSONS_PER_USE, _MOST_USES_ASKED)


def _without_rare(matrix: csr_array, fewest: int) -> tuple[NDArray[np.int32], csr_array]:
    """The columns that at least so many candidates have, and the matrix with just those."""
    columns = np.flatnonzero(np.bincount(matrix.indices, minlength=matrix.shape[1]) >= fewest).astype(np.int32)
    return columns, matrix[:, columns]
