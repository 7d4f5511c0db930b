"""Bringing an index up to date: quick facts, then slow facts, then vectors.

Large work is a Dagster run. Small work calls the same stages here, and leaves its record in the outbox.
"""

import time
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import replace
from typing import Any

from index_store.disk.files import remove_database
from index_store.disk.locks import Lock, locked
from index_store.disk.settings import Settings, load_settings, save_settings
from index_store.disk.sql import storage_errors
from pipelines.due import Attempt, Due, seconds_until_lull, work_due
from pipelines.options import with_options
from pipelines.report import Done, Report, report_of
from pipelines.stages import jobs
from pipelines.stages.embedding import discard_damaged_vectors, embed
from pipelines.stages.run import Run

# How often a job may run in one go. Slow facts can leave more of them: attachments, then the models that they change.
_PASSES = {jobs.FACTS: 1, jobs.SLOW_FACTS: 2, jobs.VECTORS: 1, jobs.SMALL_UPDATE: 1}
_LONGEST_WAIT_SECONDS = 120  # for a lull, so that a steady stream of answers is learned from too


def index_vault(run: Run, packs: Sequence[str] = (), **options: Any) -> Report:
    """Does all that is due. The options are those of `Settings`, and are remembered."""
    done = update_facts(run, packs, **options)
    if run.rebuild:
        discard_damaged_vectors(run.locations, run.runner)
    after_facts = replace(run, rebuild=False, retry=False)
    for job in (jobs.SLOW_FACTS, jobs.VECTORS, jobs.SMALL_UPDATE):
        done += catch_up(after_facts, job)
    return report_of(run.locations, run.runner.progress.warnings, done)


def update_facts(run: Run, packs: Sequence[str] = (), **options: Any) -> list[Done]:
    """Remembers the options, and returns when readers can see what has changed in the notes and the decisions."""
    run.locations.require_vault()
    with storage_errors(run.locations.index), _remembering(run, packs, options):
        return catch_up(run, jobs.FACTS)


def catch_up(asked: Run, job: str, attempt: Attempt | None = None) -> list[Done]:
    """Runs a job if it is due, and gives what each run did. A lasting `attempt` paces work that keeps failing.

    Whoever has one is watching, and more answers may follow, so their training waits for a lull.
    """
    awaits_lull = attempt is not None and job == jobs.SLOW_FACTS
    attempt = attempt or Attempt()
    done: list[Done] = []
    for passes_made in range(_PASSES[job]):
        if awaits_lull and not _wait_for_lull(asked):
            break
        run = replace(asked, job=job)
        with ExitStack() as held:
            if job == jobs.FACTS:  # so that no other run stages a later listing before this one's
                held.enter_context(locked(run.locations, Lock.INDEXING, run.runner.progress.say))
            due = work_due(run)
            if due is None:
                break
            may_run = attempt.is_new(due) if passes_made else attempt.allows(due)
            if not may_run:
                break
            attempt.begin(due)
            _prepare(run, due)
            if job == jobs.SMALL_UPDATE or not (due.is_small or run.direct):
                held.close()  # Dagster first hears of earlier runs, and that lock comes before this one
                done.append(_through_dagster(replace(run)))
            else:
                done.append(_directly(run))
        attempt.was_cut_short = False
    return done


def _wait_for_lull(run: Run) -> bool:
    """Waits until no answer has come for a while. False if the run was stopped meanwhile."""
    deadline = time.monotonic() + _LONGEST_WAIT_SECONDS
    while (seconds := min(seconds_until_lull(run), deadline - time.monotonic())) > 0:
        if run.runner.stop.wait(seconds):
            return False
    return True


@contextmanager
def _remembering(run: Run, packs: Sequence[str], options: dict[str, Any]) -> Iterator[None]:
    """Saves the options, unless no run could use them. Packs whose run fails are forgotten again."""
    locations = run.locations
    progress = run.runner.progress
    with locked(locations, Lock.INDEXING, progress.say):
        before = load_settings(locations)
        if packs:
            from pipelines.stored_pack import with_added_fields  # it loads pydantic, which would double an idle run

            packs = with_added_fields(locations, packs)
        settings = with_options(before, packs, **options)
        if settings != before:
            run.recipe_for(settings).check()
            run.listing_for(settings)
        save_settings(locations, settings)
    for location in filter(settings.is_gone, [*(settings.packs or ()), *settings.base_packs]):
        progress.warn(f"The pack {location} is gone, so the index's own copy of it is used.")
    try:
        yield
    except Exception:
        if settings.packs != before.packs:
            _restore_packs(run, settings, before)
        raise


def _restore_packs(run: Run, failed: Settings, before: Settings) -> None:
    """Goes back to the packs of before, since the failed ones would fail every later command too.

    Packs that someone has chosen since are left alone.
    """
    with suppress(OSError), locked(run.locations, Lock.INDEXING):
        if load_settings(run.locations) == failed:
            save_settings(run.locations, replace(failed, packs=before.packs, base_packs=before.base_packs))


def _prepare(run: Run, due: Due) -> None:
    """Clears the way for a rebuild, and starts the workers if they will be needed."""
    if run.rebuild:
        from index_store.generation.writer import discard_if_damaged

        discard_if_damaged(run.locations)
        remove_database(run.locations.cache)
    if due.is_heavy:
        run.runner.workers.prepare("pipelines.publish.generation")


def _through_dagster(run: Run) -> Done:
    from pipelines.defs import launch

    if run.job == jobs.SMALL_UPDATE:
        launch.record_runs(run.locations)
        return {}
    hold = locked(run.locations, Lock.INDEXING, run.runner.progress.say) if run.job == jobs.FACTS else None
    return launch.launch(run, hold)


def _directly(run: Run) -> Done:
    """Runs a job by calling its stages, without Dagster."""
    from uuid import uuid4

    run_id = str(uuid4())
    if run.job == jobs.VECTORS:
        record = embed(run.locations, run.recipe.settings, run.runner, run_id)
    else:
        from pipelines.publish.generation import publish
        from pipelines.stages.order import stages
        from pipelines.stages.reading.parsed import NOTES

        due = [stage for stage in stages() if run.job == jobs.FACTS or stage.key != NOTES]
        outcomes = {stage.key.name: stage.run(run) for stage in due}
        record = publish(run.locations, run.recipe, run.runner, run_id, rebuild=run.rebuild, unreported=outcomes)
    return {asset: metadata for asset, (_, metadata) in record["assets"].items()} if record else {}
