"""Counting a field's verdicts by stratum, so that only what is random counts as random."""

from collections.abc import Mapping, Sequence

import msgspec

from index_store.accuracy.spot_checks import Stratum
from index_store.accuracy.spot_verdicts import JudgedSample, Verdict

_SHARED_TO_POOL = 0.9  # of a newer frame that an older one must hold, for the two samples to count as one


class Tally(msgspec.Struct):
    """The verdicts on one stratum, and how its entities have changed since they were drawn from."""

    stratum: Stratum
    population: int = 0  # that was drawn from
    right: int = 0
    wrong: int = 0
    skipped: int = 0
    stated: int = 0  # verdicts that found a value, or a yes, in the text
    maybe_stated: int = 0  # rejections that do not say
    unchanged: int = 0  # of today's entities, those that were in the population with today's value
    newer: int = 0  # and the others

    @property
    def checked(self) -> int:
        return self.right + self.wrong

    def add(self, verdict: Verdict | None) -> None:
        if verdict is None:
            self.skipped += 1
            return
        self.right += verdict.is_right
        self.wrong += not verdict.is_right
        self.stated += verdict.is_stated is True
        self.maybe_stated += verdict.is_stated is None


def reached(verdicts: Sequence[Verdict | None]) -> int:
    """How many of a sample count: all up to the last verdict, and the one at which the steward stopped.

    The order is random, so its beginning is a random sample too. The verdicts alone are not, since a steward may skip
    the hard ones, or meet the doubtful ones in the queue.
    """
    answered = [position for position, verdict in enumerate(verdicts, 1) if verdict]
    return min(answered[-1] + 1, len(verdicts)) if answered else 0


def tallies_of(samples: Sequence[JudgedSample], today: Mapping[Stratum, set[int]]) -> list[Tally]:
    """A tally for each stratum of a field. `samples` are oldest first, and `today` has each stratum's marks now."""
    strata = {frame.stratum for frame in samples[-1].sample.frames}
    strata |= {drawn.stratum for judged in samples for drawn in judged.sample.drawn}
    return [_tally(stratum, samples, today.get(stratum, set())) for stratum in sorted(strata | today.keys())]


def _tally(stratum: Stratum, samples: Sequence[JudgedSample], today: set[int]) -> Tally:
    """One stratum's tally. It pools the samples from the newest back, while they were drawn from much the same."""
    tally = Tally(stratum)
    population: set[int] = set()
    for judged in reversed(samples):
        marks = {mark for frame in judged.sample.frames if frame.stratum == stratum for mark in frame.marks}
        if not marks:
            continue
        if not (tally.checked or tally.skipped):  # a newer frame from which nothing was judged says nothing
            population = set()
        elif len(population & marks) < _SHARED_TO_POOL * len(population):
            break
        population |= marks
        counted = judged.verdicts[: reached(judged.verdicts)]
        for drawn, verdict in zip(judged.sample.drawn, counted, strict=False):
            if drawn.stratum == stratum:
                tally.add(verdict)
    tally.population = max(len(population), tally.checked + tally.skipped)
    tally.unchanged = len(today & population)
    tally.newer = len(today - population)
    return tally
