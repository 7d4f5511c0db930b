"""Telling Dagster of the runs that were made without it, or that it lost to a kill."""

import uuid
from collections.abc import Iterator
from typing import Any

import dagster as dg

from index_store.locations import Locations
from index_store.locks import Lock, locked
from index_store.outbox import Record, read_record, remove_record, waiting_runs
from index_store.snapshot import last_publication
from pipelines.defs.assets import check_result
from pipelines.defs.instance import QUIET
from pipelines.defs.lineage import table_specs
from pipelines.stages.jobs import SMALL_UPDATE


@dg.op(out={})
def report_record(record: dg.ResourceParam[Record]) -> Iterator[Any]:
    for asset, (version, metadata) in record["assets"].items():
        metadata = {**record["columns"].get(asset, {}), **metadata}
        yield dg.AssetMaterialization(asset, metadata=metadata, tags={"dagster/data_version": version})
    for name, result in record["checks"].items():
        yield dg.AssetCheckEvaluation(**check_result(name, *result))


@dg.job(name=SMALL_UPDATE, resource_defs={"record": dg.ResourceDefinition.none_resource()})
def small_update() -> None:
    """What a small update published. It ran the same stages, without waiting for Dagster to start."""
    report_record()


def drain_outbox(instance: dg.DagsterInstance, locations: Locations) -> None:
    """A record goes only once its run has succeeded, so this can be killed at any point."""
    with locked(locations, Lock.RECORDING):
        for number, run_id in waiting_runs(locations):
            run = instance.get_run_by_id(run_id)
            if run and run.job_name != SMALL_UPDATE and not run.is_success:
                if not run.is_finished:
                    continue
                run_id = str(uuid.uuid5(uuid.UUID(run_id), str(number)))
                run = instance.get_run_by_id(run_id)
            if not (run and run.is_success):
                if run:
                    instance.delete_run(run_id)
                _report(instance, locations, run_id, read_record(locations, number))
            remove_record(locations, number)


def _report(instance: dg.DagsterInstance, locations: Locations, run_id: str, record: Record) -> None:
    publication = last_publication(locations)
    columns = {spec.key.path[0]: spec.metadata for spec in table_specs(publication.catalog)} if publication else {}
    small_update.execute_in_process(QUIET, instance, resources={"record": record | {"columns": columns}}, run_id=run_id)
