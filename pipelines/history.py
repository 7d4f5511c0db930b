"""Dagster's home in the index folder, and the upkeep of its runs."""

import os
import socket
import tempfile
from pathlib import Path

import dagster as dg
import psutil

from index_store.files import write_atomically
from index_store.place import Place

KEPT_RUNS = 500
PROCESS_TAG = ".ontovault/process"
UNFINISHED = dg.RunsFilter(
    statuses=[dg.DagsterRunStatus[name] for name in ("QUEUED", "NOT_STARTED", "STARTING", "STARTED", "CANCELING")]
)
_PRUNED_AT_ONCE = 20


def prepare_home(place: Place) -> Path:
    """The caller holds the indexing lock. A `dagster.yaml` that is there already is the user's to edit."""
    home = place.dagster_home
    if not home.exists():
        # Made aside and then moved, because Dagster cannot open storage that a kill left half created.
        with tempfile.TemporaryDirectory(dir=place.index, prefix=".dagster-") as folder:
            draft = Path(folder, "home")
            draft.mkdir()
            (draft / "dagster.yaml").write_bytes(_shipped_config())
            with dg.DagsterInstance.from_config(str(draft)) as instance:
                instance.get_runs_count()
            draft.rename(home)
    elif not (home / "dagster.yaml").exists():
        write_atomically(home / "dagster.yaml", _shipped_config())
    return home


def _shipped_config() -> bytes:
    in_wheel = Path(__file__).with_name("dagster.yaml")
    return (in_wheel if in_wheel.exists() else in_wheel.parent.with_name("dagster.yaml")).read_bytes()


def process_tag() -> str:
    return f"{socket.gethostname()} {os.getpid()}"


def is_alive(process: psutil.Process) -> bool:
    try:
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


def fail_dead_runs(instance: dg.DagsterInstance) -> int:
    """A killed run would hold the queue's one slot for ever. Returns how many there were."""
    dead = [run for run in instance.get_runs(UNFINISHED) if _has_died(run.tags.get(PROCESS_TAG))]
    for run in dead:
        instance.report_run_failed(run, "The run's process is gone. The next run takes up its work.")
    return len(dead)


def _has_died(tag: str | None) -> bool:
    host, _, pid = (tag or "").rpartition(" ")
    try:
        return host == socket.gethostname() and not is_alive(psutil.Process(int(pid)))
    except psutil.NoSuchProcess:
        return True


def prune_runs(instance: dg.DagsterInstance, keep: int = KEPT_RUNS) -> None:
    """Only runs of ontovault: the instance may be a deployment with runs of its own."""
    for job in ("index_vault", "index_facts", "embed_notes"):
        ours = dg.RunsFilter(job_name=job)
        if (surplus := instance.get_runs_count(ours) - keep) > 0:
            for run in instance.get_runs(ours, limit=min(surplus, _PRUNED_AT_ONCE), ascending=True):
                if run.is_finished:
                    instance.delete_run(run.run_id)
