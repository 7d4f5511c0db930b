"""The schedule that writes a digest of the changes to a file."""

from datetime import UTC, datetime
from pathlib import Path

import dagster as dg

from index_store.disk.files import write_atomically
from index_store.disk.locations import Locations
from ontology_packs.errors import BadUserInput
from recall import Recall
from steward_reports.digest import MARK


def check_digest_file(file: Path) -> None:
    """Raises `BadUserInput` unless a digest can go there, and replace nothing but an earlier one."""
    if not file.parent.is_dir():
        raise BadUserInput(f"The digest's folder {file.parent} does not exist. Create it.")
    if file.exists() and not (file.is_file() and MARK.encode() in file.read_bytes()):
        raise BadUserInput(f"{file} is no digest, and would be lost. Name another file for the digest.")


def digest_definitions(locations: Locations, file: Path, cron: str, run_tags: dict[str, str]) -> dg.Definitions:
    """The job that writes the digest to a file, and its schedule."""

    @dg.op
    def write_digest_file(context: dg.OpExecutionContext) -> None:
        """Writes a digest of the time since the last one, or else of a week."""
        check_digest_file(file)
        succeeded = dg.RunsFilter(job_name=context.job_name, statuses=[dg.DagsterRunStatus.SUCCESS], tags=run_tags)
        last_runs = context.instance.get_run_records(succeeded, limit=1)
        last_start = last_runs[0].start_time if last_runs else None
        since = datetime.fromtimestamp(last_start, UTC).isoformat() if last_start else None
        with Recall.open(locations.vault, index=locations.index) as memory:
            write_atomically(file, memory.digest(since=since).encode())

    @dg.job(executor_def=dg.in_process_executor, run_tags=run_tags)
    def write_digest() -> None:
        """Writes what changed, the dates that are coming and the size of the queue, as Markdown."""
        write_digest_file()

    running = dg.DefaultScheduleStatus.RUNNING
    schedule = dg.ScheduleDefinition("digest", job=write_digest, cron_schedule=cron, default_status=running)
    return dg.Definitions(jobs=[write_digest], schedules=[schedule])
