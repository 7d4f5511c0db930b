"""How far held-out guesses can be trusted, and so what a model may serve."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from msgspec.structs import replace
from scipy.stats import beta
from sklearn.linear_model import LogisticRegression

from extractors.learned.guessing import chance, ranking
from extractors.learned.interface import FieldModel
from extractors.learned.lessons import Lesson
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


class _Trial(NamedTuple):
    """One held-out guess."""

    signs: list[float]
    is_right: bool
    weight: float


class Trials:
    """The held-out guesses that a threshold might let through, where the rules found nothing."""

    def __init__(
        self, field: Field, lessons: Sequence[Lesson], shares: Floats, scores: Sequence[Floats], absence: float
    ) -> None:
        """`shares` say how much each lesson counts, and `absence` how much it counts again without its value."""
        self._field = field
        self._asked = field.spec.asked_precision or DEFAULT_PRECISION
        self._examples = 0.0
        self._stated = 0.0  # how many values there are to find
        trials: list[_Trial] = []
        for lesson, share, own in zip(lessons, shares, scores, strict=True):
            if lesson.example.has_rule_value:
                continue
            values = lesson.example.values
            self._examples += share
            self._stated += share * (len(values) if field.spec.is_list else bool(values))
            trials += _trials_of(field, lesson, own, share, absence)
        self._signs = np.array([trial.signs for trial in trials])
        self._right = np.array([trial.is_right for trial in trials])
        self._weight = np.array([trial.weight for trial in trials])

    def average_precision(self) -> float:
        """The area under the curve of precision and recall, which needs no threshold."""
        order = np.argsort(-self._signs[:, 0], kind="stable")
        right = (self._weight * self._right)[order]
        return float(right @ (right.cumsum() / self._weight[order].cumsum()) / self._stated)

    def judged(self, model: FieldModel) -> FieldModel:
        """The model with its calibration, its thresholds, its figures, and a status that tells of them."""
        model = replace(model, calibration=self._calibration())
        scores = np.array([chance(model.calibration, signs) for signs in self._signs])
        cuts = [self._best_cut(scores, self._right, _LEAST_SCORE)]
        if self._field.spec.type == "boolean":
            cuts.append(self._best_cut(1 - scores, ~self._right, 1 - _LEAST_SCORE))
            yes, no = cuts
            model.yes_no_thresholds = (yes.threshold if yes.holds else None, no.threshold if no.holds else None)
        holding = [cut for cut in cuts if cut.holds]
        right = sum(cut.right for cut in holding or cuts)
        served = sum(cut.served for cut in holding or cuts)
        precision = float(right / (served + _LUCKY_EXAMPLES / self._examples))
        low, high = _range(right, served, precision)
        model.precision = precision
        model.precision_range = (low, high)
        model.recall = float(min(right / self._stated, 1))
        model.threshold = min((cut.threshold for cut in holding), default=None)
        figures = f"a precision of {precision:.2f} (likely {low:.2f} to {high:.2f}) at a recall of {model.recall:.2f}"
        if holding:
            model.status = f"It serves values, with {figures}.{self._caveats(cuts, precision)}"
        else:
            model.status = f"It serves nothing: {self._shortfall(figures, right / served)}."
        return model

    def _caveats(self, cuts: list[Cut], precision: float) -> str:
        """What the user of a model that serves should know."""
        caveats = ""
        if failing := next((cut for cut in cuts if not cut.holds), None):  # one answer of a yes-or-no question
            answer = "true" if cuts[0].holds else "false"
            caveats += f" It serves only {answer}: the other answer reaches {failing.right / failing.served:.2f}."
        if round(precision, 2) < self._asked:
            caveats += f" Its examples reach the {self._asked:g} that is asked, but they are too few to promise it."
        return caveats

    def _shortfall(self, figures: str, seen_precision: float) -> str:
        """Why a model serves nothing."""
        if seen_precision >= self._asked:
            return f"it reaches {figures}, but on too few examples to be sure of {self._asked:g}"
        return f"{self._asked:g} is asked, and the best it reaches is {figures}"

    def _calibration(self) -> list[float]:
        """What turns signs into a chance of being right. Empty if nothing shows where right turns into wrong.

        It is Platt's scaling. His softened labels keep a few clean examples from making it certain.
        """
        right = self._weight[self._right].sum()
        wrong = self._weight[~self._right].sum()
        soft = np.where(self._right, (right + 1) / (right + 2), 1 / (wrong + 2))
        # Each trial is given twice, as right and as wrong, with its soft label shared out between the two.
        weights = np.concatenate([self._weight * soft, self._weight * (1 - soft)])
        fitted = LogisticRegression(solver="newton-cholesky")
        fitted.fit(np.vstack([self._signs, self._signs]), np.repeat([1, 0], len(soft)), sample_weight=weights)
        slopes = fitted.coef_[0]
        slope_in_score = slopes[0] if self._field.spec.is_list else slopes.sum()  # a list's other signs are no scores
        if not (right and wrong) or slope_in_score <= 0:
            return []
        return [float(fitted.intercept_[0]), *slopes.tolist()]

    def _best_cut(self, scores: Floats, is_right: Mask, least: float) -> Cut:
        """The lowest threshold from `least` up at which the asked precision holds, or else the one nearest to it."""
        order = np.argsort(-scores, kind="stable")
        scores = scores[order]
        is_right = is_right[order]
        weight = self._weight[order]
        served = weight.cumsum()
        # The count alone has lucky streaks, and the best of many thresholds would find them. The scores are smooth.
        right = (weight * (is_right + scores) / 2).cumsum()
        cautious = right / (served + _CAUTION)
        below = np.append(scores[1:], 0)
        possible = (scores > below) & (scores >= min(least, scores[0]))
        holding = np.flatnonzero(possible & (cautious >= self._asked) & (served >= _FEWEST_OF_A_KIND))
        at = holding[-1] if len(holding) else np.where(possible, cautious, -1).argmax()
        threshold = min(scores[at], max((scores[at] + below[at]) / 2, least))
        return Cut(float(threshold), float(served[at]), float(right[at]), bool(len(holding)))


def _trials_of(field: Field, lesson: Lesson, scores: Floats, share: float, absence: float) -> list[_Trial]:
    """A lesson's best guess, or all of a list's. With `absence`, also the best if its value were not there."""
    ranked = ranking(field, lesson.table, scores)
    contenders = ranked if field.spec.is_list else ranked[:1]
    trials = [_Trial(value.signs, lesson.right[value.row], share) for value in contenders]
    if absence and lesson.shown.any():
        without_value = ranking(field, lesson.table, np.where(lesson.touched(), -np.inf, scores))
        trials += [_Trial(value.signs, False, share * absence) for value in without_value[:1]]
    return trials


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
