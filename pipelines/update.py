"""Bringing an index up to date: quick facts, then slow facts, then vectors.

Large work is a Dagster run. Small work calls the same stages here, and leaves its record in the outbox.
"""

from collections.abc import Collection, Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from dataclasses import replace
from typing import Any

from index_store.files import remove_database
from index_store.listing import Listing, list_vault, size_of
from index_store.locks import Lock, locked
from index_store.outbox import waiting_runs
from index_store.settings import Settings, load_settings, save_settings
from index_store.snapshot import last_publication
from index_store.sql import connect, storage_errors
from pipelines.options import with_options
from pipelines.report import Done, Report, report_of
from pipelines.runtime.workers import HEAVY_BYTES
from pipelines.stages import jobs
from pipelines.stages.embedding import chunks_due, discard_damaged_vectors, embed
from pipelines.stages.inputs import Inputs

SMALL_FILES = 100
SMALL_CHUNKS = 500
MAX_WAITING_RECORDS = 100


def index_vault(inputs: Inputs, packs: Sequence[str] = (), *, direct: bool = False, **options: Any) -> Report:
    """Options are those of `Settings`, and are remembered. With `direct`, all work counts as small."""
    done = [update_facts(inputs, packs, direct=direct, **options)]
    done += [update_slow_facts(inputs, direct=direct), update_vectors(inputs, direct=direct)]
    if len(waiting_runs(inputs.locations)) >= MAX_WAITING_RECORDS:
        record_runs(inputs)
    return report_of(inputs, done)


def update_facts(inputs: Inputs, packs: Sequence[str] = (), *, direct: bool = False, **options: Any) -> Done:
    """Returns when readers can see what has changed in the notes."""
    locations = inputs.locations
    locations.require_vault()
    with storage_errors(locations.index), locked(locations, Lock.INDEXING, inputs.progress.say):
        before = load_settings(locations)
        settings = with_options(before, packs, **options)
        for location in filter(settings.is_gone, [*(settings.packs or ()), *settings.base_packs]):
            inputs.progress.warn(f"The pack {location} is gone, so the index's own copy of it is used.")
        listing, last = list_vault(locations, settings), None if inputs.rebuild else last_publication(locations)
        inputs = replace(inputs, settings=settings, listing=listing, wait=False)
        inputs.refuse_emptied_vault(last, listing)
        if inputs.are_published(last, listing) and not inputs.verify and not (inputs.retry and last and last.retry):
            save_settings(locations, settings)
            return {}
        assert inputs.version and inputs.catalog  # these refuse bad options and packs, before any is remembered
        save_settings(locations, settings)
        with _forgetting_failed_packs(inputs, before):
            if inputs.rebuild:
                from index_store.writer import discard_if_damaged

                discard_if_damaged(locations)
                remove_database(locations.cache)
            goes_on = last and last.inputs == inputs.version and not inputs.verify and locations.cache.exists()
            stamps = _new_stamps(inputs, listing) if goes_on else listing.notes.values()
            if is_heavy := sum(map(size_of, stamps)) > HEAVY_BYTES:
                inputs.workers.prepare("pipelines.publish.generation")
            is_small = bool(goes_on) and len(stamps) <= SMALL_FILES and not is_heavy
            if direct or is_small:
                return _run(jobs.FACTS, inputs, is_small=True)
    from pipelines.defs.launch import launch

    with storage_errors(locations.index), _forgetting_failed_packs(inputs, before):
        return launch(jobs.FACTS, replace(inputs, listing=None), locked(locations, Lock.INDEXING))


@contextmanager
def _forgetting_failed_packs(inputs: Inputs, before: Settings) -> Iterator[None]:
    try:
        yield
    except Exception:
        with suppress(OSError):  # a pack whose run failed would fail every later command
            save_settings(inputs.locations, replace(inputs.settings, packs=before.packs, base_packs=before.base_packs))
        raise


def update_slow_facts(inputs: Inputs, *, direct: bool = False) -> Done:
    if not ((last := last_publication(inputs.locations)) and (last.pending or (inputs.verify and last.attachments))):
        return {}
    inputs = replace(inputs.reloaded(), rebuild=False, retry=False)
    done = _run(jobs.SLOW_FACTS, inputs, is_small=direct or sum(last.pending.values()) <= SMALL_FILES)
    # What was read just now may have lapsed a decision, and so changed a model's examples.
    if "attachments" in last.pending and (last := last_publication(inputs.locations)) and "models" in last.pending:
        again = _run(jobs.SLOW_FACTS, inputs, is_small=True)
        done |= {f"{asset} again": metadata for asset, metadata in again.items()}
    return done


def update_vectors(inputs: Inputs, *, direct: bool = False) -> Done:
    inputs = inputs.reloaded()
    if inputs.rebuild:
        discard_damaged_vectors(inputs)
    if (chunks := chunks_due(inputs)) is None:
        return {}
    return _run(jobs.VECTORS, inputs, is_small=direct or (chunks <= SMALL_CHUNKS and inputs.locations.vectors.exists()))


def record_runs(inputs: Inputs) -> None:
    """Drains the outbox, which takes loading Dagster."""
    if waiting_runs(inputs.locations):
        from pipelines.defs import launch

        launch.record_runs(inputs.locations)


def _new_stamps(inputs: Inputs, listing: Listing) -> Collection[str]:
    with closing(connect(inputs.locations.database, read_only=True)) as connection:
        published = {stamp for (stamp,) in connection.execute("SELECT stamp FROM files")}
    return [stamp for stamp in listing.notes.values() if stamp not in published]


def _run(job: str, inputs: Inputs, *, is_small: bool) -> Done:
    if not is_small:
        from pipelines.defs.launch import launch

        return launch(job, inputs)
    from uuid import uuid4

    inputs = replace(inputs, run_id=str(uuid4()))
    if job == jobs.VECTORS:
        record = embed(inputs)
    else:
        from pipelines.publish.generation import publish
        from pipelines.stages.order import stages
        from pipelines.stages.parsed import NOTES

        due = [stage for stage in stages() if job == jobs.FACTS or stage.key != NOTES]
        record = publish(inputs, {stage.key.name: stage.run(inputs) for stage in due})
    return {asset: metadata for asset, (_, metadata) in record["assets"].items()} if record else {}
