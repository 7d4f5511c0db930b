"""`ontovault review --sample`: a spot check on a terminal."""

from contextlib import closing
from typing import Any

from ontovault.cli.common import say, show, show_json
from ontovault.cli.review_steps import show_item, step_through, wants_to_step
from ontovault.printable import counted
from pipelines.runtime.progress import Progress
from pipelines.runtime.runner import Runner
from pipelines.stages.run import Run
from pipelines.update import update_facts
from recall import Recall, Review


def spot_check(
    memory: Recall,
    asked: dict[str, Any],
    size: int,
    limit: int | None,
    *,
    step: bool | None,
    by: str | None,
    as_json: bool,
) -> None:
    """Draws `size` inferred values at random, and lists them or steps through them."""
    drawn = memory.review(sample=size, limit=limit, **asked)
    _publish(memory)
    if as_json:
        return show_json(drawn)
    if not drawn.total:
        return show("There is nothing to spot-check, since no value here is inferred.")
    if not step:
        _show_sample(drawn)
    if step or (step is None and wants_to_step()):
        _step_through_sample(memory, asked, drawn.total, by)
    return None


def _step_through_sample(memory: Recall, asked: dict[str, Any], size: int, by: str | None) -> None:
    def open_items(limit: int) -> Review:
        return memory.review(sample=0, limit=limit, **asked)  # a sample of 0 draws none anew

    of_earlier_draws = open_items(0).total - size

    def queue(wanted: int) -> Review:
        left = max(open_items(0).total - of_earlier_draws, 0)
        return open_items(min(wanted, left)).model_copy(update={"total": left})

    step_through(memory, queue, by)
    show("`ontovault pack score` shows what the spot check has measured.")


def _publish(memory: Recall) -> None:
    """Publishes the draw. It is a new file among the decisions, for which the index would else count as behind."""
    with memory.snapshot() as snapshot:
        run = Run(snapshot.locations, Runner(Progress(say)), retry=False, direct=True)
    with closing(run.runner.workers):
        update_facts(run)


def _show_sample(drawn: Review) -> None:
    for item in drawn.items:
        show_item(item)
    show(f"A spot check of {counted(drawn.total, 'item')}, drawn at random.")
    show("Answer them in this order, the right ones too: `ontovault decide ID FIELD VALUE`, or with --none.")
