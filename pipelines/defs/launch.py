"""Materializing the assets in this process, with the run recorded in the index's Dagster home."""

from contextlib import AbstractContextManager, nullcontext
from functools import lru_cache
from typing import Any
from uuid import uuid4

import dagster as dg

from index_store.disk.locations import Locations
from ontology_packs.catalog import Catalog
from pipelines.defs.assets import RecordedFailure
from pipelines.defs.instance import QUIET, open_instance, prune_runs
from pipelines.defs.jobs import core_definitions
from pipelines.defs.liveness import fail_dead_runs, run_lock
from pipelines.defs.outbox import drain_outbox
from pipelines.stages.extracting.declaration import Method
from pipelines.stages.methods import ranked_methods
from pipelines.stages.run import Run


def launch(run: Run, hold: AbstractContextManager[None] | None = None) -> dict[str, dict[str, Any]]:
    """Runs a job, and gives the metadata of each asset that it materialized.

    `hold` is a lock for the job alone, since the outbox's lock comes before it.
    """
    job = _job(run.job, run.recipe.catalog, tuple(ranked_methods()))
    with open_instance(run.locations) as instance:
        tidy(instance, run.locations)  # first, so that Dagster hears of runs in their order
        with hold or nullcontext():
            done = _execute(job, instance, run)
        drain_outbox(instance, run.locations)
    return done


def _execute(job: dg.JobDefinition, instance: dg.DagsterInstance, run: Run) -> dict[str, dict[str, Any]]:
    run_id = str(uuid4())
    try:
        with run_lock(run.locations, run_id) as tags:
            result = job.execute_in_process(QUIET, instance, resources={"indexer": run}, tags=tags, run_id=run_id)
    except RecordedFailure as failure:  # the run has failed, and for a command the stage's warning is enough
        return {asset: metadata for asset, (_, metadata) in failure.record["assets"].items()}
    by_asset = {}
    for event in result.get_asset_materialization_events():
        made = event.materialization
        by_asset[made.asset_key.path[0]] = {key: entry.value for key, entry in made.metadata.items()}
    return by_asset


def record_runs(locations: Locations) -> None:
    """Tells Dagster of the small updates that wait in the outbox."""
    with open_instance(locations) as instance:
        tidy(instance, locations)


def tidy(instance: dg.DagsterInstance, locations: Locations) -> int:
    """Brings Dagster's history of runs up to date, and returns the number of runs whose process had died."""
    dead = fail_dead_runs(instance, locations)
    drain_outbox(instance, locations)
    prune_runs(instance, locations)
    return dead


@lru_cache(maxsize=8)
def _job(name: str, catalog: Catalog, methods: tuple[Method, ...]) -> dg.JobDefinition:
    """A job, resolved once for a set of packs and methods, so that a watching process does not pay for it again."""
    return core_definitions(catalog, dg.ResourceDefinition.none_resource()).resolve_job_def(name)
