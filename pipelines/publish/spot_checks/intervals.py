"""From a field's tallies to figures with intervals. Whatever was skipped counts as right and as wrong."""

from bisect import bisect_left
from collections.abc import Sequence
from functools import lru_cache

from scipy.stats import binomtest, hypergeom

from index_store.accuracy.spot_checks import Kind
from index_store.accuracy.spot_figures import LEVEL, Errors, FieldFigures, MethodFigures, StoredShare
from pipelines.publish.spot_checks.tallies import Tally

_TAIL = (1 - LEVEL) / 2
_CHECKED_FOR_EACH_SKIPPED = 4  # under which the verdicts are too select for an estimate


def field_figures(tallies: Sequence[Tally], methods: Sequence[str], drawn_at: str) -> FieldFigures:
    """A field's figures, from the tally of each stratum. `methods` are all that there are, strongest first."""
    errors: dict[Kind, Errors] = {}
    for tally in tallies:
        _add_errors(errors.setdefault(tally.stratum.kind, Errors()), tally)
    checked_methods = {tally.stratum.method for tally in tallies if tally.checked}
    method_figures = []
    for rank, method in enumerate(methods):
        if method in checked_methods:
            method_figures.append(_method_figures(method, methods[:rank], tallies))
    return FieldFigures(
        drawn_at=drawn_at,
        checked=sum(tally.checked for tally in tallies),
        skipped=sum(tally.skipped for tally in tallies),
        methods=method_figures,
        errors=errors,
    )


def _add_errors(errors: Errors, tally: Tally) -> None:
    """Adds to `errors` how many of one stratum's entities may have a wrong answer today.

    The errors that the spot check found are mended. Those that were decided or changed since may have been any.
    """
    drawn = tally.checked + tally.skipped
    fewest, _ = _count_interval(tally.wrong, drawn, tally.population)
    _, most = _count_interval(tally.wrong + tally.skipped, drawn, tally.population)
    gone = max(tally.population - tally.checked - tally.unchanged, 0)
    high = min(most - tally.wrong, tally.unchanged)
    low = max(fewest - tally.wrong - gone, 0)
    errors.size += tally.unchanged + tally.newer
    errors.low += min(low, high)
    errors.high += high + tally.newer
    errors.unmeasured += tally.newer
    if _has_estimate(tally):
        errors.about += tally.unchanged * tally.wrong / tally.checked
    else:
        errors.unmeasured += tally.unchanged


def _method_figures(method: str, stronger: Sequence[str], tallies: Sequence[Tally]) -> MethodFigures:
    """One method's precision and recall. Its recall is among the entities that stronger methods left to it."""
    own = [tally for tally in tallies if tally.stratum.method == method]
    left = [tally for tally in tallies if tally.stratum.method not in stronger and tally.population]
    served = next((tally for tally in own if tally.stratum.kind == "value" and tally.population), None)
    found = _scaled(served, served.right) if served else StoredShare(0, 0, 0)
    missed = []
    for tally in left:
        found_here = tally.right if tally is served else 0
        missed.append(_scaled(tally, tally.stated - found_here, tally.maybe_stated))
    return MethodFigures(
        method=method,
        checked=sum(tally.checked for tally in own),
        checked_without_value=sum(tally.checked for tally in tallies if tally.stratum.kind == "nothing"),
        skipped=sum(tally.skipped for tally in left),
        newer=sum(tally.newer for tally in own),
        precision=_share(served, served.right) if served and served.checked else None,
        recall=_recall(found, missed),
    )


def _recall(found: StoredShare, missed: list[StoredShare]) -> StoredShare | None:
    """The share of stated values that a method found, from how many it found and how many each stratum missed.

    None where no value may be stated. It has an estimate only where every part has one.
    """
    most_missed = sum(part.high for part in missed)
    fewest_missed = sum(part.low for part in missed)
    if not found.high + most_missed:
        return None
    estimates = [part.estimate for part in (found, *missed) if part.estimate is not None]
    is_estimated = len(estimates) > len(missed) and any(estimates)
    return StoredShare(
        estimate=estimates[0] / sum(estimates) if is_estimated else None,
        low=found.low / (found.low + most_missed) if found.low else 0.0,
        high=found.high / (found.high + fewest_missed) if found.high else 0.0,
    )


def _scaled(tally: Tally, count: int, maybe: int = 0) -> StoredShare:
    """As `_share`, but as a number of the population's entities."""
    share = _share(tally, count, maybe)
    estimate = None if share.estimate is None else share.estimate * tally.population
    return StoredShare(estimate, share.low * tally.population, share.high * tally.population)


def _share(tally: Tally, count: int, maybe: int = 0) -> StoredShare:
    """The share of a population that `count` of its sample stand for. The upper end adds `maybe` and the skipped."""
    drawn = tally.checked + tally.skipped
    low, _ = _share_interval(count, drawn)
    _, high = _share_interval(count + maybe + tally.skipped, drawn)
    estimate = count / tally.checked if _has_estimate(tally) else None
    return StoredShare(estimate, low, high)


def _has_estimate(tally: Tally) -> bool:
    return tally.checked > 0 and tally.checked >= _CHECKED_FOR_EACH_SKIPPED * tally.skipped


@lru_cache(maxsize=4096)
def _share_interval(count: int, drawn: int) -> tuple[float, float]:
    """The interval for a share of `count` in `drawn`: Clopper and Pearson's, which covers as often as it claims."""
    if not drawn:
        return 0.0, 1.0
    low, high = binomtest(count, drawn).proportion_ci(LEVEL, method="exact")
    return float(low), float(high)


@lru_cache(maxsize=4096)
def _count_interval(count: int, drawn: int, population: int) -> tuple[int, int]:
    """The fewest and the most in a population that would not make `count` in a sample of it a surprise."""
    if not drawn:
        return 0, population

    def is_enough(total: int) -> bool:
        """Whether so many in the population could well give the sample `count` or more."""
        return bool(hypergeom.sf(count - 1, population, total, drawn) > _TAIL)

    def is_too_many(total: int) -> bool:
        """Whether so many would hardly give it `count` or fewer."""
        return bool(hypergeom.cdf(count, population, total, drawn) <= _TAIL)

    possible = range(count, population - (drawn - count) + 1)
    first = bisect_left(possible, True, key=is_enough)
    end = bisect_left(possible, True, key=is_too_many)
    return possible[first], possible[end - 1]
