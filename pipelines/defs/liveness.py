"""Which runs are this index's, and which of those have died.

A run holds a file lock while it works, and the system frees that when its process dies, whatever the host is called.
"""

import socket
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import dagster as dg
import psutil
from filelock import FileLock, Timeout

from index_store.disk.locations import Locations
from pipelines.defs.instance import INDEX_TAG, UNFINISHED, index_tags, is_own_instance
from pipelines.runtime.ui import is_alive

LOCK_TAG = ".ontovault/lock"  # the run's own id while it holds its lock, since a re-execution inherits tags
PROCESS_TAG = ".ontovault/process"  # a host and a pid, on the runs of earlier releases
SILENT_SECONDS = 60  # for a run to get from its start to its lock, or from its lock to its end
_IN_ONE_PROCESS = ("in_process", None)  # a plan names no executor if `execute_in_process` made it


@contextmanager
def run_lock(locations: Locations, run_id: str) -> Iterator[dict[str, str]]:
    """Holds the run's lock, and gives the tags that say so."""
    file = _lock_file(locations, run_id)
    try:
        with FileLock(file):
            yield index_tags(locations) | {LOCK_TAG: run_id}
    finally:
        file.unlink(missing_ok=True)


@contextmanager
def marked_alive(instance: dg.DagsterInstance, run: dg.DagsterRun, locations: Locations) -> Iterator[None]:
    """Holds the lock of a run that Dagster launched, if that run has one process.

    Where each step has a process, the end of one says nothing of the run.
    """
    if not _is_in_one_process(instance, run):
        yield
        return
    with run_lock(locations, run.run_id) as tags:
        instance.add_run_tags(run.run_id, tags)
        try:
            yield
        finally:
            instance.add_run_tags(run.run_id, {LOCK_TAG: "released"})


def busy_jobs(instance: dg.DagsterInstance, locations: Locations) -> set[str]:
    """The jobs that have a run for this index waiting or under way."""
    return {run.job_name for run in instance.get_runs(UNFINISHED) if _is_ours(instance, run, locations)}


def fail_dead_runs(instance: dg.DagsterInstance, locations: Locations) -> int:
    """Marks each killed run as failed, or it would hold its lane for ever. Returns how many there were."""
    dead = [record for record in instance.get_run_records(UNFINISHED) if _has_died(instance, record, locations)]
    for record in dead:
        instance.report_run_failed(record.dagster_run, "The run's process is gone. The next run takes up its work.")
        _lock_file(locations, record.dagster_run.run_id).unlink(missing_ok=True)
    return len(dead)


def _lock_file(locations: Locations, run_id: str) -> Path:
    return locations.index / "runs" / f"{run_id}.lock"


def _is_in_one_process(instance: dg.DagsterInstance, run: dg.DagsterRun) -> bool:
    if not run.execution_plan_snapshot_id:
        return False
    plan = instance.get_execution_plan_snapshot(run.execution_plan_snapshot_id)
    return bool(plan and plan.executor_name in _IN_ONE_PROCESS)


def _is_ours(instance: dg.DagsterInstance, run: dg.DagsterRun, locations: Locations) -> bool:
    """Whether a run has this index's tags, or else is in the index's own instance and has one process."""
    if index_tags(locations).items() <= run.tags.items():
        return True
    return is_own_instance(instance, locations) and _is_in_one_process(instance, run)


def _has_died(instance: dg.DagsterInstance, record: dg.RunRecord, locations: Locations) -> bool:
    """Whether an unfinished run's process is gone: by its lock, or without one by its pid or its long silence."""
    run = record.dagster_run
    file = _lock_file(locations, run.run_id)
    if file.exists():
        try:
            with FileLock(file, blocking=False):
                now = instance.get_run_by_id(run.run_id)  # it may have ended since it was listed
        except Timeout:
            return False
        if not now or now.is_finished:
            return False
        if now.tags.get(LOCK_TAG) == run.run_id:
            return True
    if run.status != dg.DagsterRunStatus.STARTED:  # Dagster itself times out a run that never starts or stops
        return False
    if PROCESS_TAG in run.tags and INDEX_TAG not in run.tags:
        return not _is_still_running(run.tags[PROCESS_TAG], record.create_timestamp.timestamp())
    return _is_ours(instance, run, locations) and _silent_seconds(instance, record) > SILENT_SECONDS


def _silent_seconds(instance: dg.DagsterInstance, record: dg.RunRecord) -> float:
    """The time since a run's last event."""
    last_events = instance.get_records_for_run(record.dagster_run.run_id, limit=1, ascending=False).records
    return time.time() - (last_events[0].timestamp if last_events else record.create_timestamp.timestamp())


def _is_still_running(process_tag: str, run_created_at: float) -> bool:
    """Whether the process of an earlier release, which holds no lock, can be seen from here."""
    host, _, pid = process_tag.rpartition(" ")
    try:
        process = psutil.Process(int(pid))
        return host == socket.gethostname() and is_alive(process) and process.create_time() <= run_created_at
    except psutil.NoSuchProcess:
        return False
