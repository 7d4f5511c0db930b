"""How far held-out guesses can be trusted, and so what a model may serve."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from msgspec.structs import replace
from scipy.stats import beta
from sklearn.linear_model import LogisticRegression

from extractors.learned.guessing import chance, ranking
from extractors.learned.lessons import Lesson
from extractors.learned.shapes import FieldModel
from extractors.learned.tokens import Floats, Mask
from ontology_packs.fields import Field
from ontology_packs.format import DEFAULT_PRECISION

_FEWEST = 8  # examples that are no copies of each other
_FEWEST_OF_A_KIND = 4
_LEAST_SCORE = 0.4  # however well the sure guesses do, they must not carry in others that are likely wrong
_CAUTION = 0.2  # of a wrong guess, added to those that were seen. It tells most where they are few
# With few examples, a model serves only if they went well, and that is partly luck. So the stated precision counts one
# more wrong guess at this many examples, and less in proportion at more.
_LUCKY_EXAMPLES = 10
_CONFIDENCE = 0.9  # of the stated range


class Cut(NamedTuple):
    """What serving all guesses from a score upwards gives."""

    threshold: float
    served: float
    right: float  # as expected of unseen documents
    holds: bool


class Trials:
    """The held-out guesses that a threshold might let through, where the rules found nothing."""

    def __init__(
        self, field: Field, lessons: Sequence[Lesson], shares: Floats, scores: Sequence[Floats], absence: float
    ) -> None:
        self._field, self._stated = field, 0.0
        self._examples = 0.0
        trials = []
        for lesson, share, own in zip(lessons, shares, scores, strict=True):
            if lesson.example.has_rule_value:
                continue
            self._examples += share
            values = lesson.example.values
            self._stated += share * (len(values) if field.spec.is_list else bool(values))
            ranked = ranking(field, lesson.table, own)[: None if field.spec.is_list else 1]
            trials += [(signs, lesson.right[row], share) for row, signs in ranked]
            if absence and lesson.shown.any():
                without = ranking(field, lesson.table, np.where(lesson.touched(), -np.inf, own))
                trials += [(signs, False, share * absence) for _, signs in without[:1]]
        self._signs, self._right, self._weight = map(np.array, zip(*trials, strict=True))

    def average_precision(self) -> float:
        order = np.argsort(-self._signs[:, 0], kind="stable")
        right = (self._weight * self._right)[order]
        return float(right @ (right.cumsum() / self._weight[order].cumsum()) / self._stated)

    def judged(self, model: FieldModel) -> FieldModel:
        asked = self._field.spec.asked_precision or DEFAULT_PRECISION
        model = replace(model, calibration=self._calibration())
        scores = np.array([chance(model.calibration, signs) for signs in self._signs])
        cuts, caveat = [self._best_cut(scores, self._right, asked)], ""
        if self._field.spec.type == "boolean":
            yes, no = cuts = [cuts[0], self._best_cut(1 - scores, ~self._right, asked, 1 - _LEAST_SCORE)]
            model.yes_no_thresholds = (yes.threshold if yes.holds else None, no.threshold if no.holds else None)
            if yes.holds != no.holds:
                answer, other = ("true", no) if yes.holds else ("false", yes)
                caveat = f" It serves only {answer}: the other answer reaches {other.right / other.served:.2f}."
        holding = [cut for cut in cuts if cut.holds]
        right, served = (sum(part) for part in zip(*((cut.right, cut.served) for cut in holding or cuts), strict=True))
        model.precision = float(right / (served + _LUCKY_EXAMPLES / self._examples))
        model.precision_range = low, high = _range(right, served, model.precision)
        model.recall = float(min(right / self._stated, 1))
        model.threshold = min((cut.threshold for cut in holding), default=None)
        figures = (
            f"a precision of {model.precision:.2f} (likely {low:.2f} to {high:.2f}) at a recall of {model.recall:.2f}"
        )
        if holding and round(model.precision, 2) < asked:
            caveat += f" Its examples reach the {asked:g} that is asked, but they are too few to promise it."
        if holding:
            model.status = f"It serves values, with {figures}.{caveat}"
        elif right / served >= asked:
            model.status = f"It serves nothing: it reaches {figures}, but on too few examples to be sure of {asked:g}."
        else:
            model.status = f"It serves nothing: {asked:g} is asked, and the best it reaches is {figures}."
        return model

    def _calibration(self) -> list[float]:
        """Platt's scaling. His softened labels keep a few clean examples from making it certain."""
        yes, no = self._weight[self._right].sum(), self._weight[~self._right].sum()
        soft = np.where(self._right, (yes + 1) / (yes + 2), 1 / (no + 2))
        weights = np.concatenate([self._weight * soft, self._weight * (1 - soft)])
        fitted = LogisticRegression(solver="newton-cholesky")
        fitted.fit(np.vstack([self._signs] * 2), np.repeat([1, 0], len(soft)), sample_weight=weights)
        if (
            not (yes and no) or fitted.coef_[0, : 1 if self._field.spec.is_list else None].sum() <= 0
        ):  # nothing shows where right turns into wrong
            return []
        return [float(fitted.intercept_[0]), *fitted.coef_[0].tolist()]

    def _best_cut(self, scores: Floats, is_right: Mask, asked: float, least: float = _LEAST_SCORE) -> Cut:
        """The lowest threshold at which the asked precision holds, or else the one that comes nearest."""
        order = np.argsort(-scores, kind="stable")
        scores, is_right, weight = scores[order], is_right[order], self._weight[order]
        served = weight.cumsum()
        # The count alone has lucky streaks, and the best of many thresholds would find them. The scores are smooth.
        right = (weight * (is_right + scores) / 2).cumsum()
        cautious = right / (served + _CAUTION)
        below = np.append(scores[1:], 0)
        possible = (scores > below) & (scores >= min(least, scores[0]))
        holding = np.flatnonzero(possible & (cautious >= asked) & (served >= _FEWEST_OF_A_KIND))
        at = holding[-1] if len(holding) else np.where(possible, cautious, -1).argmax()
        threshold = min(scores[at], max((scores[at] + below[at]) / 2, least))
        return Cut(float(threshold), float(served[at]), float(right[at]), bool(len(holding)))


def _range(right: float, served: float, stated: float) -> tuple[float, float]:
    """Jeffreys's interval for a share, which holds for small counts too."""
    low, high = beta.interval(_CONFIDENCE, right + 0.5, served - right + 0.5)
    return min(float(low), stated), float(high)


def too_few(field: Field, lessons: Sequence[Lesson], shares: Floats) -> str | None:
    """What the examples lack before anything can be measured."""
    is_open = np.array([not lesson.example.has_rule_value for lesson in lessons], np.bool_)
    is_found = np.array([lesson.shown.any() for lesson in lessons], np.bool_)
    needs = [(is_open, _FEWEST, "")]
    if field.spec.type == "boolean":
        needs.append((is_open & is_found, _FEWEST_OF_A_KIND, " that are true"))
        needs.append((is_open & ~is_found, _FEWEST_OF_A_KIND, " that are false"))
    else:
        needs.append((is_open & is_found, _FEWEST_OF_A_KIND, " whose value stands in their text"))
    notes = "" if is_open.all() else " Only those in which the rules find nothing count."
    notes += " Near copies count as one." if (shares < 1).any() else ""
    for counted, needed, kind in needs:
        if (has := round(float(shares[counted].sum()))) < needed:
            return f"Too few examples to serve anything: it needs at least {needed}{kind}, and has {has}.{notes}"
    return None
