"""`ontovault review --sample`: a spot check on a terminal."""

from contextlib import closing
from typing import Any

from ontovault.cli.common import counted, say, show, show_json
from ontovault.cli.review_steps import show_item, step_through, wants_to_step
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
    drawn = memory.review(sample=size, limit=limit, **asked)
    _publish(memory)
    if as_json:
        return show_json(drawn)
    if not drawn.total:
        return show("There is nothing to spot-check, since no value here is inferred.")
    if not step:
        _show_sample(drawn)
    if step or (step is None and wants_to_step()):
        beyond = memory.review(sample=0, limit=0, **asked).total - drawn.total  # left open by a larger draw

        def left(wanted: int) -> Review:
            total = max(memory.review(sample=0, limit=0, **asked).total - beyond, 0)
            return memory.review(sample=0, limit=min(wanted, total), **asked).model_copy(update={"total": total})

        step_through(memory, left, by)
        show("`ontovault pack score` shows what the spot check has measured.")
    return None


def _publish(memory: Recall) -> None:
    """The draw is a new file among the decisions, for which the index would count as behind."""
    with memory.snapshot() as snapshot:
        run = Run(snapshot.locations, Runner(Progress(say)), retry=False, direct=True)
    with closing(run.runner.workers):
        update_facts(run)


def _show_sample(drawn: Review) -> None:
    for item in drawn.items:
        show_item(item)
    show(f"A spot check of {counted(drawn.total, 'item')}, drawn at random.")
    show("Answer them in this order, the right ones too: `ontovault decide ID FIELD VALUE`, or with --none.")
