"""The spot checks' part of `ontovault pack score`."""

from collections.abc import Sequence

from index_store.accuracy.spot_figures import LEVEL
from ontovault.cli.common import show
from ontovault.cli.tables import show_table
from recall.inspect.method_scores import MethodScore, Share
from recall.query.answering.accuracy import USUAL_SAMPLE


def show_spot_scores(measured: Sequence[tuple[str, MethodScore]]) -> None:
    """`measured` has each method with its field's name."""
    rows = [
        [
            name,
            method.method,
            spot.checked + spot.checked_without_value,
            _interval(spot.precision),
            _interval(spot.recall),
            spot.skipped,
            spot.newer,
        ]
        for name, method in measured
        if (spot := method.spot_check)
    ]
    if not rows:
        return show(
            "\nThese examples are no random sample. To measure the values that are served, draw one: "
            f"`ontovault review --sample {USUAL_SAMPLE} --field NAME`."
        )
    show(f"\nBy random spot check, with {LEVEL:.0%} intervals:")
    return show_table(["field", "method", "checked", "precision", "recall", "skipped", "changed since"], rows)


def _interval(share: Share | None) -> str | None:
    if share is None:
        return None
    span = f"{share.low:.2f} to {share.high:.2f}"
    return span if share.estimate is None else f"{share.estimate:.2f} ({span})"
