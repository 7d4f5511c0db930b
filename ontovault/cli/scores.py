"""The scores of `ontovault pack score`, on a terminal."""

from collections.abc import Sequence

from index_store.accuracy.spot_figures import LEVEL
from ontovault.cli.common import show
from ontovault.cli.reports import place_of
from ontovault.cli.tables import cell, show_table
from recall import Scores
from recall.inspect.method_scores import MethodScore, Share
from recall.query.answering.accuracy import USUAL_SAMPLE

_Measured = Sequence[tuple[str, MethodScore]]  # each method with its field's name
_YES_OR_NO = {True: "yes", False: "no", None: ""}


def show_scores(scores: Scores, most_misses: int | None) -> None:
    """Prints the scores on the examples, those by spot check, and then what each method got wrong."""
    measured = []
    for field in scores.fields:
        type_name = field.schema.rpartition(".")[2]
        measured += [(f"{type_name}.{field.field}", method) for method in field.methods]
    if not measured:
        show("No field here has prose rules or `learn: true`, so there is nothing to measure.")
        return
    _show_example_scores(measured)
    _show_spot_scores(measured)
    for name, method in measured:
        _show_misses(name, method, most_misses)
    if not any(method.examples for _, method in measured):
        show("\nThere are no examples yet. Declare a value in some notes, or answer in `ontovault review`.")
    for note in scores.notes:
        show(note)


def _show_example_scores(measured: _Measured) -> None:
    rows = []
    for name, score in measured:
        recall = None if score.recall is None else f"{score.recall:.2f}"
        would_help = _YES_OR_NO[score.more_would_help]
        rows.append([name, score.method, score.examples, score.rejected or 0, _precision(score), recall, would_help])
    show_table(["field", "method", "examples", "rejected", "precision", "recall", "would more examples help?"], rows)


def _show_spot_scores(measured: _Measured) -> None:
    rows = []
    for name, score in measured:
        if spot := score.spot_check:
            checked = spot.checked + spot.checked_without_value
            shares = [_interval(spot.precision), _interval(spot.recall)]
            rows.append([name, score.method, checked, *shares, spot.skipped, spot.newer])
    if rows:
        show(f"\nBy random spot check, with {LEVEL:.0%} intervals:")
        show_table(["field", "method", "checked", "precision", "recall", "skipped", "changed since"], rows)
    else:
        show(
            "\nThese examples are no random sample. To measure the values that are served, draw one: "
            f"`ontovault review --sample {USUAL_SAMPLE} --field NAME`."
        )


def _show_misses(name: str, score: MethodScore, limit: int | None) -> None:
    if score.status or score.misses:
        show(f"\n{name}, {score.method}. {score.status or ''}".rstrip())
    for miss in (score.misses or [])[:limit]:
        given = "nothing" if miss.given is None else cell(miss.given)
        expected = "none" if miss.expected is None else cell(miss.expected)
        fault = f"gave {given}, which was rejected" if miss.rejected else f"gave {given} for {expected}"
        show(f"  {place_of(miss.path, miss.line, miss.page)}  {fault}")
        if miss.quote:
            show(f"    > {' '.join(miss.quote.split())}")


def _precision(score: MethodScore) -> str | None:
    if score.precision is None:
        return None
    if score.precision_range is None:
        return f"{score.precision:.2f}"
    low, high = score.precision_range
    return f"{score.precision:.2f} ({low:.2f} to {high:.2f})"


def _interval(share: Share | None) -> str | None:
    if share is None:
        return None
    span = f"{share.low:.2f} to {share.high:.2f}"
    return span if share.estimate is None else f"{share.estimate:.2f} ({span})"
