"""Dagster's home in the index folder, and the upkeep of its runs."""

import signal
import socket
import tempfile
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import dagster as dg
from sqlalchemy.exc import SQLAlchemyError

from index_store.disk.files import write_atomically
from index_store.disk.locations import Locations
from index_store.disk.locks import Lock, locked
from index_store.disk.sql import storage_errors
from ontology_packs.errors import OntovaultError
from ontology_packs.names import digest
from pipelines.stages import jobs

KEPT_RUNS = 500
INDEX_TAG = ".ontovault/index"  # on the runs that work on an index in one process
QUIET = {"loggers": {"console": {"config": {"log_level": "CRITICAL"}}}}
UNFINISHED = dg.RunsFilter(
    statuses=[dg.DagsterRunStatus[name] for name in ("QUEUED", "NOT_STARTED", "STARTING", "STARTED", "CANCELING")]
)
_PRUNED_AT_ONCE = 20
_SIGNALS_READ = 1000
# Hashes of the `dagster.yaml` that earlier releases wrote.
_EARLIER_CONFIGS = ("3a77fa7e95534ae217a79a3f", "cd7c94c6103bf73bfc2a8542")


@contextmanager
def open_instance(locations: Locations) -> Iterator[dg.DagsterInstance]:
    try:
        with (
            _signals_kept(),
            storage_errors(locations.index),
            dg.DagsterInstance.from_config(str(prepare_home(locations))) as instance,
        ):
            _leave_logging_alone(instance)
            yield instance
    except dg.DagsterExecutionInterruptedError:
        raise KeyboardInterrupt from None
    except SQLAlchemyError as error:
        raise OntovaultError(
            f"Dagster cannot record the run in {locations.dagster_home}: {getattr(error, 'orig', error)}. "
            "If the disk is full, free some space. Otherwise delete that folder; it holds only the history of runs."
        ) from error


def _leave_logging_alone(instance: dg.DagsterInstance) -> None:
    """Keeps Dagster from configuring logging anew for each run, which it does even with no handler to add.

    That takes logging's own lock and then each handler's, while a run in another thread takes them the other way round.
    """
    if not instance.get_python_log_dagster_handler_config():
        instance.get_yaml_python_handlers = list  # type: ignore[method-assign]


@contextmanager
def _signals_kept() -> Iterator[None]:
    """Lets no Ctrl-C or SIGTERM be lost.

    Dagster swallows an interrupt that comes after its last step, and leaves SIGTERM ignored in a background job.
    """
    if threading.current_thread() is not threading.main_thread():
        yield
        return
    heard, hearing = socket.socketpair()
    with heard, hearing:
        hearing.setblocking(False)
        on_terminate = signal.getsignal(signal.SIGTERM)
        former = signal.set_wakeup_fd(hearing.fileno())  # Python writes the number of each signal to it
        try:
            yield
        finally:
            signal.set_wakeup_fd(former)
            signal.signal(signal.SIGTERM, on_terminate)
        hearing.send(b"\0")  # so that there is something to receive
        if {signal.SIGINT, signal.SIGTERM} & set(heard.recv(_SIGNALS_READ)):
            raise KeyboardInterrupt


def prepare_home(locations: Locations) -> Path:
    """Dagster's home in the index folder, made if need be. A `dagster.yaml` that the user has edited stays."""
    home = locations.dagster_home
    config = home / "dagster.yaml"
    if config.exists() and digest(config.read_bytes()) not in _EARLIER_CONFIGS:
        return home
    with locked(locations, Lock.INDEXING):
        if not home.exists():
            # Made aside and then moved, because Dagster cannot open storage that a kill left half created.
            with tempfile.TemporaryDirectory(dir=locations.index, prefix=".dagster-") as folder:
                draft = Path(folder, "home")
                draft.mkdir()
                (draft / config.name).write_bytes(_shipped_config())
                with dg.DagsterInstance.from_config(str(draft)) as instance:
                    instance.get_runs_count()
                draft.rename(home)
        else:
            write_atomically(config, _shipped_config())
    return home


def _shipped_config() -> bytes:
    in_wheel = Path(__file__).parents[1] / "dagster.yaml"
    return (in_wheel if in_wheel.exists() else in_wheel.parent.with_name("dagster.yaml")).read_bytes()


def index_tags(locations: Locations) -> dict[str, str]:
    return {INDEX_TAG: digest(str(locations.index))}


def is_own_instance(instance: dg.DagsterInstance, locations: Locations) -> bool:
    """Whether it is the one in the index folder, and not a deployment that others use too."""
    return instance.is_persistent and Path(instance.root_directory).resolve() == locations.dagster_home.resolve()


def prune_runs(instance: dg.DagsterInstance, locations: Locations, keep: int = KEPT_RUNS) -> None:
    """Deletes the oldest runs of this index, beyond `keep` for each job. A deployment's other runs stay."""
    tags = None if is_own_instance(instance, locations) else index_tags(locations)
    for job in jobs.ALL:
        ours = dg.RunsFilter(job_name=job, tags=tags)
        if (surplus := instance.get_runs_count(ours) - keep) > 0:
            for run in instance.get_runs(ours, limit=min(surplus, _PRUNED_AT_ONCE), ascending=True):
                if run.is_finished:
                    instance.delete_run(run.run_id)
