"""Telling Dagster of the runs that were made without it, or that it lost to a kill."""

import time
import uuid
from collections.abc import Iterable, Iterator, Mapping
from datetime import UTC, datetime
from typing import Any

import dagster as dg
from dagster._core.events import AssetObservationData, StepMaterializationData
from dagster._core.execution.api import create_execution_plan
from dagster._core.execution.plan.objects import StepSuccessData
from dagster._core.snap import snapshot_from_execution_plan

from index_store.disk.locations import Locations
from index_store.disk.locks import Lock, locked
from index_store.generation.outbox import Record, WaitingRecord, remove_records, waiting_records
from index_store.generation.snapshot import last_publication
from pipelines.defs.assets import check_result, materialization
from pipelines.defs.instance import index_tags
from pipelines.defs.lineage import table_specs
from pipelines.stages.jobs import SMALL_UPDATE

_Type = dg.DagsterEventType


@dg.op
def report_record() -> None:
    """Never executed: its events are written from the record."""


@dg.job(name=SMALL_UPDATE)
def small_update() -> None:
    """What a small update published. It ran the same stages, without waiting for Dagster to start."""
    report_record()


def drain_outbox(instance: dg.DagsterInstance, locations: Locations) -> None:
    """Tells Dagster of each record in the outbox, and removes it. It never waits for indexing.

    A record goes only once Dagster has it, so this can be killed at any point.
    """
    with locked(locations, Lock.RECORDING):
        waiting = waiting_records(locations)
        if not waiting:
            return
        heard = {entry.number: entry for entry in waiting if _was_told_by_its_run(instance, entry)}
        columns = _column_metadata(locations)
        for entry in waiting:
            if entry.number in heard:
                continue
            run_id = _replay_id(instance, entry)
            if not run_id:
                continue
            replay = instance.get_run_by_id(run_id)
            if replay and not _is_whole(replay, entry.record):
                instance.delete_run(run_id)
                replay = None
            if not replay:
                results = _results(entry.record, columns, _is_outdated(entry, heard.values()))
                _replay(instance, locations, run_id, entry.record, results)
            heard[entry.number] = entry
        remove_records(locations, list(heard.values()))


def _is_outdated(entry: WaitingRecord, heard: Iterable[WaitingRecord]) -> bool:
    """Whether Dagster has already heard of a later record that has one of the same checks."""
    checks = entry.record["checks"].keys()
    return any(other.number > entry.number and other.record["checks"].keys() & checks for other in heard)


def _was_told_by_its_run(instance: dg.DagsterInstance, entry: WaitingRecord) -> bool:
    """Whether the Dagster run that made a record has told all of it. A step tells of its checks last."""
    run = instance.get_run_by_id(entry.run_id)
    if not run or run.job_name == SMALL_UPDATE:
        return False
    logs = instance.all_logs(run.run_id, _Type.ASSET_CHECK_EVALUATION)
    told = {log.get_dagster_event().asset_check_evaluation_data.check_name for log in logs}
    return told.issuperset(entry.record["checks"])


def _replay_id(instance: dg.DagsterInstance, entry: WaitingRecord) -> str | None:
    """The id for the run that stands for a record. None while the record's own run may yet tell of it."""
    run = instance.get_run_by_id(entry.run_id)
    if not run or run.job_name == SMALL_UPDATE:
        return entry.run_id
    if not run.is_finished or _was_told_by_its_run(instance, entry):
        return None
    return str(uuid.uuid5(uuid.UUID(entry.run_id), str(entry.number)))


def _is_whole(replay: dg.DagsterRun, record: Record) -> bool:
    """Whether a record's replay got to its end, and was not killed midway."""
    return replay.is_failure if record.get("failure") else replay.is_success


def _column_metadata(locations: Locations) -> dict[str, Mapping[str, Any]]:
    """Each table's columns and their lineage, by the name of its asset."""
    publication = last_publication(locations)
    return {spec.key.path[0]: spec.metadata for spec in table_specs(publication.catalog)} if publication else {}


def _results(
    record: Record, columns: Mapping[str, Mapping[str, Any]], is_outdated: bool
) -> Iterator[tuple[_Type, Any]]:
    """The type and the data of an event for each of a record's assets and checks.

    Dagster shows as current what it heard last, so a record that is outdated only adds its figures to the plots.
    """
    for asset, (version, metadata) in record["assets"].items():
        if is_outdated or record.get("failure"):
            yield _Type.ASSET_OBSERVATION, AssetObservationData(dg.AssetObservation(asset, metadata=metadata))
        else:
            made = materialization(asset, version, {**columns.get(asset, {}), **metadata})
            yield _Type.ASSET_MATERIALIZATION, StepMaterializationData(made)
    if not is_outdated:
        for name, result in record["checks"].items():
            yield _Type.ASSET_CHECK_EVALUATION, dg.AssetCheckEvaluation(**check_result(name, *result))


def _replay(
    instance: dg.DagsterInstance,
    locations: Locations,
    run_id: str,
    record: Record,
    results: Iterator[tuple[_Type, Any]],
) -> None:
    """Writes a run's events, since a job that was executed would give each the present time."""
    at = record.get("at") or time.time()

    def tell(kind: _Type, data: Any = None, *, step: str | None = None, message: str | None = None) -> None:
        event = dg.DagsterEvent(kind.value, SMALL_UPDATE, event_specific_data=data, step_key=step, message=message)
        instance.report_dagster_event(event, run_id, timestamp=at)

    _add_run(instance, locations, run_id, at)
    tell(_Type.RUN_START)
    tell(_Type.STEP_START, step=report_record.name)
    for kind, data in results:
        tell(kind, data, step=report_record.name)
    tell(_Type.STEP_SUCCESS, StepSuccessData(duration_ms=0.0), step=report_record.name)  # type: ignore[no-untyped-call]
    if failure := record.get("failure"):
        tell(_Type.RUN_FAILURE, message=failure)
    else:
        tell(_Type.RUN_SUCCESS)


def _add_run(instance: dg.DagsterInstance, locations: Locations, run_id: str, at: float) -> None:
    """Stores a run of that time, with the job and its plan, which the run's page draws."""
    storage = instance.run_storage
    job_id = storage.add_job_snapshot(small_update.get_job_snapshot())
    plan = snapshot_from_execution_plan(create_execution_plan(small_update), job_id)
    plan_id = storage.add_execution_plan_snapshot(plan)
    run = dg.DagsterRun(
        SMALL_UPDATE, run_id, tags=index_tags(locations), job_snapshot_id=job_id, execution_plan_snapshot_id=plan_id
    )
    storage.add_historical_run(run, datetime.fromtimestamp(at, UTC))
