"""The whole of ontovault as Dagster definitions, for its own daemon or for an existing deployment."""

import os
from collections.abc import Iterator
from contextlib import closing, contextmanager, nullcontext

import dagster as dg

from index_store.locations import Locations, PathLike, locate
from ontology_packs.errors import BadUserInput
from pipelines.defs.automation import vault_sensor, verify_schedule
from pipelines.defs.instance import index_tags, prepare_home
from pipelines.defs.jobs import core_definitions
from pipelines.defs.liveness import marked_alive
from pipelines.runtime.progress import Progress
from pipelines.runtime.runner import Runner
from pipelines.runtime.ui import CRON_VARIABLE, DEFAULT_CRON, DEFAULT_SENSOR_SECONDS, SENSOR_VARIABLE
from pipelines.runtime.workers import Workers
from pipelines.stages import jobs
from pipelines.stages.run import Run


class VaultIndexer(dg.ConfigurableResource[Run]):
    """A vault and its index. Packs and options are those that `ontovault index` last remembered."""

    vault: str
    index: str
    scheduler: str | None = None

    @contextmanager
    def yield_for_execution(self, context: dg.InitResourceContext) -> Iterator[Run]:
        job = context.run.job_name if context.run else jobs.EVERYTHING
        locations = locate(self.vault, self.index)
        progress = Progress(dg.get_dagster_logger().warning)
        alive = marked_alive(context.instance, context.run, locations) if context.instance and context.run else None
        with alive or nullcontext(), closing(Workers(self.scheduler)) as workers:
            yield Run(locations, Runner(progress, workers), job, retry=job != jobs.SLOW_FACTS)


def vault_definitions(
    vault: PathLike | None = None,
    index: PathLike | None = None,
    *,
    cron: str = DEFAULT_CRON,
    sensor_seconds: int = DEFAULT_SENSOR_SECONDS,
    scheduler: str | None = None,
) -> dg.Definitions:
    locations = locate(vault, index)
    indexer = VaultIndexer(vault=str(locations.vault), index=str(locations.index), scheduler=scheduler)
    core = core_definitions(Run(locations).recipe.catalog, indexer, index_tags(locations))
    by_name = {job.name: job for job in core.jobs or ()}
    schedule = verify_schedule(cron, by_name.pop(jobs.EVERYTHING))
    sensor = vault_sensor(locations, sensor_seconds, list(by_name.values()))
    return dg.Definitions.merge(core, dg.Definitions(sensors=[sensor], schedules=[schedule]))


@dg.definitions
def from_environment() -> dg.Definitions:
    definitions = vault_definitions(
        cron=os.environ.get(CRON_VARIABLE) or DEFAULT_CRON,
        sensor_seconds=int(os.environ.get(SENSOR_VARIABLE) or DEFAULT_SENSOR_SECONDS),
        scheduler=os.environ.get("ONTOVAULT_SCHEDULER"),
    )
    # For the "Materialize" button, which would otherwise start a process for each step.
    return dg.Definitions.merge(definitions, dg.Definitions(executor=dg.in_process_executor))


def prepare_ui(locations: Locations, cron: str) -> None:
    locations.require_vault()
    try:
        vault_definitions(locations.vault, locations.index, cron=cron)
    except dg.DagsterInvalidDefinitionError:
        raise BadUserInput(f"--cron {cron!r} is not a cron expression. One is {DEFAULT_CRON!r}.") from None
    prepare_home(locations)
