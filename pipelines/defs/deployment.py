"""The whole of ontovault as Dagster definitions, for its own daemon or for an existing deployment."""

import os
from collections.abc import Iterator
from contextlib import closing, contextmanager, nullcontext
from pathlib import Path

import dagster as dg

from index_store.disk.locations import Locations, PathLike, locate
from ontology_packs.errors import BadUserInput
from pipelines.defs.automation import vault_sensor, verify_schedule
from pipelines.defs.digest import check_digest_file, digest_definitions
from pipelines.defs.instance import index_tags, prepare_home
from pipelines.defs.jobs import core_definitions
from pipelines.defs.liveness import marked_alive
from pipelines.runtime.progress import Progress
from pipelines.runtime.runner import Runner
from pipelines.runtime.ui import (
    CRON_VARIABLE,
    DEFAULT_CRON,
    DEFAULT_DIGEST_CRON,
    DEFAULT_SENSOR_SECONDS,
    DIGEST_CRON_VARIABLE,
    DIGEST_VARIABLE,
    SENSOR_VARIABLE,
    Automation,
)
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
    digest: PathLike | None = None,
    digest_cron: str = DEFAULT_DIGEST_CRON,
) -> dg.Definitions:
    """A vault's assets, jobs, sensor and schedule, to merge into a deployment. `digest` is a file to write it to."""
    locations = locate(vault, index)
    indexer = VaultIndexer(vault=str(locations.vault), index=str(locations.index), scheduler=scheduler)
    core = core_definitions(Run(locations).recipe.catalog, indexer, index_tags(locations))
    by_name = {job.name: job for job in core.jobs or ()}
    schedule = verify_schedule(cron, by_name.pop(jobs.EVERYTHING))
    sensor = vault_sensor(locations, sensor_seconds, list(by_name.values()))
    parts = [core, dg.Definitions(sensors=[sensor], schedules=[schedule])]
    if digest:
        file = Path(digest).expanduser().absolute()
        parts.append(digest_definitions(locations, file, digest_cron, index_tags(locations)))
    return dg.Definitions.merge(*parts)


@dg.definitions
def from_environment() -> dg.Definitions:
    definitions = vault_definitions(
        cron=os.environ.get(CRON_VARIABLE) or DEFAULT_CRON,
        sensor_seconds=int(os.environ.get(SENSOR_VARIABLE) or DEFAULT_SENSOR_SECONDS),
        scheduler=os.environ.get("ONTOVAULT_SCHEDULER"),
        digest=os.environ.get(DIGEST_VARIABLE),
        digest_cron=os.environ.get(DIGEST_CRON_VARIABLE) or DEFAULT_DIGEST_CRON,
    )
    # For the "Materialize" button, which would otherwise start a process for each step.
    return dg.Definitions.merge(definitions, dg.Definitions(executor=dg.in_process_executor))


def prepare_ui(locations: Locations, automation: Automation) -> None:
    """Checks all that Dagster's own UI would only fail on later, and makes its home."""
    locations.require_vault()
    for flag, cron in {"--cron": automation.cron, "--digest-cron": automation.digest_cron}.items():
        try:
            dg.ScheduleDefinition("check", job_name=jobs.EVERYTHING, cron_schedule=cron)
        except dg.DagsterInvalidDefinitionError:
            raise BadUserInput(f"{flag} {cron!r} is not a cron expression. One is {DEFAULT_CRON!r}.") from None
    if automation.digest:
        check_digest_file(automation.digest)
    vault_definitions(locations.vault, locations.index)  # so that a broken pack is reported here
    prepare_home(locations)
