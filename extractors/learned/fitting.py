"""Weights from lessons.

Candidates compete in bags, by a softmax that also has "none of them" at score 0. An example does not say which mention
of its value is meant, so the loss asks only that the right ones win together.
"""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import minimize
from scipy.sparse import csr_array, vstack

from extractors.learned.guessing import START
from extractors.learned.lessons import Lesson
from extractors.learned.matrix import matrix_of
from extractors.learned.tokens import Floats, Mask, mixed
from ontology_packs.fields import Field

_HARD, _SURE, _VAGUE = 20, 30, 15  # candidates of one lesson in a round: wrong, right, and passages without a quote
_PENALTY, _LIST_PENALTY = 0.6, 1.5
_FEWEST_FORMS = 0.25  # of the examples. A stray form among contracts is better read as they are
_SEARCH = {"maxiter": 14, "maxcor": 5}


class Corpus:
    """The candidates of all lessons, in one matrix."""

    def __init__(self, field: Field, lessons: Sequence[Lesson], weights: Floats, absence: float) -> None:
        self._field, self._weights, self._absence = field, weights, absence
        self.reads_forms = bool(np.mean([lesson.table.is_form for lesson in lessons]) >= _FEWEST_FORMS)
        matrix = vstack([matrix_of(field, lesson.table, self.reads_forms) for lesson in lessons], format="csr")
        self._is_boolean = field.spec.type == "boolean"
        self._rare = min(2 + len(lessons) // 60, 5) if self._is_boolean else 2  # most pairs of words are, and cost time
        self.columns, self._matrix = _without_rare(matrix, self._rare)
        sizes = [len(lesson.table) for lesson in lessons]
        self.edges = np.cumsum([0, *sizes])
        self._lesson = np.repeat(np.arange(len(lessons)), sizes)
        self._prior = np.concatenate([lesson.table.prior for lesson in lessons]) + START
        self._shown = np.concatenate([lesson.shown for lesson in lessons])
        self._wrong = np.concatenate([lesson.wrong for lesson in lessons])
        self._rival = np.concatenate([lesson.wrong & ~lesson.touched() for lesson in lessons]) if absence else None
        self._says_yes = np.repeat([self._is_boolean and lesson.states_a_value for lesson in lessons], sizes)
        self._vague = self._says_yes & np.repeat([not lesson.is_quoted for lesson in lessons], sizes)
        self._bag = self.edges[self._lesson]
        if self._is_boolean:
            self._bag = np.where(self._vague, self._bag, np.arange(len(self._bag)))
        elif field.spec.is_list:
            self._bag = self._bag + np.concatenate([lesson.table.group for lesson in lessons])
        self._hard, by_chance = _HARD // (2 if self._is_boolean else 1), mixed(np.arange(len(self._bag))) / 2**32
        hinted = self._best(self._prior, self._wrong, self._hard // 2)
        self._drawn = self._best(by_chance, self._wrong, self._hard) | hinted
        self._opening = self._likeliest(self._prior)

    def scores(self, weights: Floats) -> Floats:
        return np.asarray(self._matrix @ weights.astype(np.float32) + self._prior)

    def fit(self, taught: Mask) -> Floats:
        """Most candidates are plainly wrong. So a first round takes a few by chance, and a second adds those that
        fooled the first."""
        usable = taught[self._lesson]
        weights = self._minimize(usable & (self._drawn | self._opening), np.zeros(len(self.columns)))
        scores = self.scores(weights)
        fooling = self._best(scores, usable & self._wrong, self._hard)
        # A quote is one passage that says yes. Others like it in the same text may well say so too.
        chosen = (self._drawn | fooling) & ~(fooling & self._says_yes)
        return self._minimize(usable & (chosen | self._likeliest(scores)), weights)

    def _likeliest(self, scores: Floats) -> Mask:
        """Of the right candidates."""
        return self._best(scores, self._shown & ~self._vague, _SURE) | self._best(scores, self._vague, _VAGUE)

    def _best(self, scores: Floats, among: Mask, count: int) -> Mask:
        """Each lesson's highest."""
        best = among.copy()
        for lesson in np.flatnonzero(np.bincount(self._lesson[among]) > count):
            start, end = self.edges[lesson : lesson + 2]
            rows = start + np.flatnonzero(among[start:end])
            best[rows[np.argpartition(-scores[rows], count)[count:]]] = False
        return best

    def _minimize(self, chosen: Mask, start: Floats) -> Floats:
        rows, weights = np.flatnonzero(chosen), np.zeros(len(start))
        columns, matrix = _without_rare(self._matrix[rows], self._rare)
        if not len(columns):
            return weights
        member, bag = np.arange(len(rows)), self._bag[rows]
        right, weight = self._shown[rows], self._weights[self._lesson[rows]]
        if self._rival is not None:  # each lesson again, as if its value were not there
            again = np.flatnonzero(self._rival[rows])
            member, bag = np.append(member, again), np.append(bag, bag[again] + len(self._bag))
            right, weight = np.append(right, right[again]), np.append(weight, weight[again] * self._absence)
        _, leader, bag = np.unique(bag, return_index=True, return_inverse=True)
        weight, is_none, prior = weight[leader], np.bincount(bag, right) == 0, self._prior[rows]
        penalty, transposed = _LIST_PENALTY if self._field.spec.is_list else _PENALTY, matrix.T

        def loss(weights: Floats) -> tuple[float, Floats]:
            odds = np.exp(np.clip(matrix @ weights.astype(np.float32) + prior, -60, 60))[member]
            total, wanted = np.bincount(bag, odds) + 1, np.bincount(bag, odds * right) + is_none
            slope = np.bincount(member, odds * ((weight / total)[bag] - right * (weight / wanted)[bag]))
            value = weight @ np.log(total / wanted) + penalty / 2 * weights @ weights
            return value, transposed @ slope.astype(np.float32) + penalty * weights

        weights[columns] = minimize(loss, start[columns], jac=True, method="L-BFGS-B", options=_SEARCH).x
        return weights


def _without_rare(matrix: csr_array, fewest: int) -> tuple[NDArray[np.int32], csr_array]:
    """The columns that at least so many candidates have, and the matrix with just those."""
    columns = np.flatnonzero(np.bincount(matrix.indices, minlength=matrix.shape[1]) >= fewest).astype(np.int32)
    return columns, matrix[:, columns]
