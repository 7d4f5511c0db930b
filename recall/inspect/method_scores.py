"""A method's precision and recall for one field, as answers give them."""

from typing import Any

import msgspec

from index_store.accuracy import scores as stored
from recall.result import Answer

SHARE_DECIMALS = 3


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


class Miss(Answer):
    entity_id: str
    expected: Any
    given: Any  # None where the method gave nothing
    path: str
    line: int
    quote: str
    page: int | None = None
    rejected: bool | None = None  # so what was expected is not known


class MethodScore(Answer):
    method: str
    examples: int
    precision: float | None  # None if it gave no value
    precision_range: list[float] | None = None  # of a model: the lowest and highest that are likely
    recall: float | None
    serves: bool
    threshold: float | None = None
    more_would_help: bool | None = None
    status: str | None = None
    rejected: int | None = None  # of its values, those that a steward has rejected
    misses: list[Miss] | None = None
    spot_check: SpotScore | None = None

    @classmethod
    def of(cls, score: stored.StoredScore) -> "MethodScore":
        """The stored score, with its shares rounded."""
        attributes = msgspec.to_builtins(score)
        for name in ("precision", "recall", "threshold"):
            if share := getattr(score, name):
                attributes[name] = round(share, SHARE_DECIMALS)
        if score.precision_range:
            attributes["precision_range"] = [round(end, SHARE_DECIMALS) for end in score.precision_range]
        return cls.model_validate(attributes)
