"""The whole of ontovault as Dagster definitions, for its own daemon or for an existing deployment."""

from collections.abc import Iterator
from contextlib import closing, contextmanager

import dagster as dg

from index_store.place import PathLike, locate
from index_store.settings import load_settings
from ontology_packs.loading import load_catalog
from pipelines.automation import vault_sensor, verify_schedule
from pipelines.history import PROCESS_TAG, process_tag
from pipelines.indexer import Indexer
from pipelines.jobs import core_definitions
from pipelines.progress import Progress
from pipelines.ui import DEFAULT_CRON, DEFAULT_SENSOR_SECONDS
from pipelines.workers import Workers


class VaultIndexer(dg.ConfigurableResource[Indexer]):
    """A vault and its index. Packs and options are those that `ontovault index` last remembered."""

    vault: str
    index: str
    scheduler: str | None = None

    @contextmanager
    def yield_for_execution(self, context: dg.InitResourceContext) -> Iterator[Indexer]:
        if context.instance and context.run:
            context.instance.add_run_tags(context.run.run_id, {PROCESS_TAG: process_tag()})
        with closing(Workers(self.scheduler)) as workers:
            yield Indexer(locate(self.vault, self.index), Progress(dg.get_dagster_logger().warning), workers)


def vault_definitions(
    vault: PathLike | None = None,
    index: PathLike | None = None,
    *,
    cron: str = DEFAULT_CRON,
    sensor_seconds: int = DEFAULT_SENSOR_SECONDS,
    scheduler: str | None = None,
) -> dg.Definitions:
    place = locate(vault, index)
    indexer = VaultIndexer(vault=str(place.vault), index=str(place.index), scheduler=scheduler)
    return dg.Definitions.merge(
        core_definitions(load_catalog(load_settings(place).pack_sources()), indexer),
        dg.Definitions(sensors=[vault_sensor(place, sensor_seconds)], schedules=[verify_schedule(cron)]),
    )
