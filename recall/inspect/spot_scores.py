"""A method's precision and recall by the spot checks, as readers are given them."""

from index_store.accuracy import spot_figures as stored
from index_store.generation.snapshot import Snapshot
from ontology_packs.catalog import EntityType
from ontology_packs.fields import Field
from recall.result import Answer


class Share(Answer):
    estimate: float | None  # None where too many were skipped
    low: float
    high: float


class SpotScore(Answer):
    """Of what the method served when it was drawn."""

    precision: Share | None  # None if none of its values was checked
    recall: Share | None
    level: float  # how often such intervals hold the truth, at least
    checked: int  # of its own answers
    checked_without_value: int
    skipped: int
    newer: int  # answers that it serves now, and for which these figures do not speak
    drawn_at: str


def spot_scores(snapshot: Snapshot, owner: EntityType, field: Field) -> dict[str, SpotScore]:
    """By method."""
    figures = stored.spot_figures(snapshot, owner, field)
    if figures is None:
        return {}
    return {
        found.method: SpotScore(
            precision=_rounded(found.precision),
            recall=_rounded(found.recall),
            level=stored.LEVEL,
            checked=found.checked,
            checked_without_value=found.checked_without_value,
            skipped=found.skipped,
            newer=found.newer,
            drawn_at=figures.drawn_at,
        )
        for found in figures.methods
    }


def _rounded(share: stored.Share | None) -> Share | None:
    if share is None:
        return None
    estimate = None if share.estimate is None else round(share.estimate, 3)
    return Share(estimate=estimate, low=round(share.low, 3), high=round(share.high, 3))
