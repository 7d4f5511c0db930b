"""From the errors among all of a field's values to those among the few that one answer counts on."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from index_store.accuracy.spot_figures import Errors
from recall.result import Estimate

_MOST_UNMEASURED = 0.25  # of the entities at stake, over which there is an interval and no estimate


@dataclass
class Exposure:
    """The entities of an answer that are served one kind of answer for one field."""

    field: str
    errors: Errors  # among all that are served it
    size: int
    likely: float  # how many of them an error would be expected to matter for
    is_certain: bool  # every error among them matters


def estimate_errors(exposures: Sequence[Exposure], at_stake: int) -> Estimate:
    """How many of the entities at stake an error affects, with an interval.

    A filter may pick out the very values that are wrong, or none of them, so the interval allows for both.
    """
    about = 0.0
    unmeasured = 0.0
    high = 0
    low_by_field: Counter[str] = Counter()
    for exposure in exposures:
        errors = exposure.errors
        high += min(errors.high, exposure.size)
        if exposure.is_certain:
            outside_answer = errors.size - exposure.size
            low_by_field[exposure.field] += max(errors.low - outside_answer, 0)
        if measured := errors.size - errors.unmeasured:
            about += exposure.likely * errors.about / measured
        unmeasured += exposure.size * errors.unmeasured / errors.size
    high = min(high, at_stake)
    low = max(low_by_field.values(), default=0)  # two fields may be wrong in the same entities
    if unmeasured > _MOST_UNMEASURED * at_stake:
        return Estimate(about=None, low=low, high=high)
    return Estimate(about=min(max(round(about), low), high), low=low, high=high)
