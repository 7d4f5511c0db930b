"""A seeded simulation of stewards who answer spot checks, which counts how often the intervals hold the truth.

Each trial draws from a yes-or-no field with known errors, by the product's own code from the draw to the answer's
figures. Only the index is left out.
"""

import random
from collections import Counter
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

from index_store.accuracy.spot_checks import DrawnItem, FieldSample, SamplingFrame, Stratum
from index_store.accuracy.spot_figures import FieldFigures
from index_store.accuracy.spot_strata import Member
from index_store.accuracy.spot_verdicts import JudgedSample, Verdict
from pipelines.publish.spot_checks.intervals import field_figures
from pipelines.publish.spot_checks.tallies import tallies_of
from recall.query.answering.error_counts import Exposure, estimate_errors
from steward_reports.spot_check import choose

YES = Stratum("value", "llm")
NO = Stratum("no", "llm")
NOTHING = Stratum("nothing")
_SHARES = {YES: 0.3, NO: 0.6, NOTHING: 0.1}
_UNUSED: Any = None
# From whether each drawn item is wrong, to whether it gets a verdict.
Steward = Callable[[list[bool], random.Random], list[bool]]
STEWARDS: dict[str, Steward] = {
    "answers all": lambda wrong, chance: [True for _ in wrong],
    "stops halfway": lambda wrong, chance: [at < len(wrong) / 2 for at in range(len(wrong))],
    "skips at random": lambda wrong, chance: [chance.random() > 0.1 for _ in wrong],
    "skips the wrong": lambda wrong, chance: [not is_wrong for is_wrong in wrong],
    "follows the doubt": lambda wrong, chance: [chance.random() < (0.8 if is_wrong else 0.1) for is_wrong in wrong],
}


class Case(NamedTuple):
    entities: int
    error_rate: float
    sample: int
    steward: str


class Outcome(NamedTuple):
    figure: str
    truth: float
    low: float
    high: float


def trial(case: Case, chance: random.Random) -> Iterator[Outcome]:
    strata = {
        stratum: [Member(f"{stratum.kind} {at}", None) for at in range(round(case.entities * share))]
        for stratum, share in _SHARES.items()
    }
    wrong = {member for members in strata.values() for member in members if chance.random() < case.error_rate}
    [chosen] = choose([strata], case.sample, chance)
    is_answered = STEWARDS[case.steward]([member in wrong for _, member in chosen], chance)
    if not any(is_answered):
        return
    verdicts = [
        Verdict(member not in wrong, is_stated=(stratum == YES) != (member in wrong)) if answered else None
        for (stratum, member), answered in zip(chosen, is_answered, strict=True)
    ]
    decided = {member for (_, member), answered in zip(chosen, is_answered, strict=True) if answered}
    if case.steward == "follows the doubt":  # the queue also mends errors that were never drawn
        undrawn = sorted(wrong - {member for _, member in chosen})
        decided.update(member for member in undrawn if chance.random() < 0.8)
    left = {stratum: [member for member in members if member not in decided] for stratum, members in strata.items()}
    drawn = [DrawnItem(member.entity_id, stratum, []) for stratum, member in chosen]
    frames = [SamplingFrame(stratum, [member.mark for member in members]) for stratum, members in strata.items()]
    judged = JudgedSample(_UNUSED, _UNUSED, "", FieldSample("", "", "", drawn, frames), verdicts)
    tallies = tallies_of([judged], {stratum: {member.mark for member in found} for stratum, found in left.items()})
    figures = field_figures(tallies, ["llm"], "")
    yield from _method_outcomes(figures, strata, wrong)
    yield from _answer_outcomes("", figures, left, wrong, is_whole=True)
    # A second condition picks a fifth of the entities, and among them most of the errors.
    narrow = {
        stratum: [member for member in members if chance.random() < (0.8 if member in wrong else 0.2)]
        for stratum, members in left.items()
    }
    yield from _answer_outcomes(", narrow", figures, narrow, wrong, is_whole=False)


def _method_outcomes(
    figures: FieldFigures, strata: dict[Stratum, list[Member]], wrong: set[Member]
) -> Iterator[Outcome]:
    found = sum(member not in wrong for member in strata[YES])
    missed = sum(member in wrong for member in (*strata[NO], *strata[NOTHING]))
    for method in figures.methods:
        if method.precision:
            yield Outcome("precision", found / len(strata[YES]), method.precision.low, method.precision.high)
        if method.recall and found + missed:
            yield Outcome("recall", found / (found + missed), method.recall.low, method.recall.high)


def _answer_outcomes(
    suffix: str, figures: FieldFigures, among: dict[Stratum, list[Member]], wrong: set[Member], *, is_whole: bool
) -> Iterator[Outcome]:
    for figure, own in (("wrong", [YES]), ("missing", [NO, NOTHING])):
        sizes = {stratum: len(among[stratum]) for stratum in own if among[stratum]}
        is_certain = is_whole or figure == "wrong"
        exposures = [Exposure("", figures.errors[s.kind], size, size, is_certain) for s, size in sizes.items()]
        estimate = estimate_errors(exposures, sum(sizes.values()))
        truth = sum(member in wrong for stratum in own for member in among[stratum])
        yield Outcome(figure + suffix, truth, estimate.low, estimate.high)


def coverage(case: Case, trials: int) -> dict[str, float]:
    """By figure, the share of its intervals that held the truth."""
    chance = random.Random(repr(case))
    held: Counter[str] = Counter()
    given: Counter[str] = Counter()
    for _ in range(trials):
        for outcome in trial(case, chance):
            given[outcome.figure] += 1
            held[outcome.figure] += outcome.low <= outcome.truth <= outcome.high
    return {figure: held[figure] / count for figure, count in given.items()}
