"""The sensor and the schedule that keep an index fresh under Dagster's daemon."""

import json
from dataclasses import asdict
from typing import Any

import dagster as dg

from index_store.disk.locations import Locations
from ontology_packs.errors import OntovaultError
from pipelines.defs.launch import tidy
from pipelines.defs.liveness import busy_jobs
from pipelines.due import Attempt, work_due
from pipelines.stages import jobs
from pipelines.stages.reading.parsed import ATTACHMENTS, NOTES
from pipelines.stages.run import Run

_JOBS = (jobs.FACTS, jobs.SLOW_FACTS, jobs.VECTORS)


def vault_sensor(locations: Locations, interval_seconds: int, targets: list[Any]) -> dg.SensorDefinition:
    @dg.sensor(jobs=targets, minimum_interval_seconds=interval_seconds, default_status=dg.DefaultSensorStatus.RUNNING)
    def vault_changed(context: dg.SensorEvaluationContext) -> list[dg.RunRequest] | dg.SkipReason:
        """Launches a run when a file, a pack or an option has changed, and then the slow work that this leaves."""
        try:
            tidy(context.instance, locations)
            found = [work_due(Run(locations, job=job, retry=False)) for job in _JOBS]
        except OntovaultError as error:
            return dg.SkipReason(str(error))
        if not any(found):
            return dg.SkipReason("The vault has not changed.")
        busy = busy_jobs(context.instance, locations)
        attempts = _attempts_in(context.cursor)
        requests = []
        for due in found:
            if not due or due.job in busy:
                continue
            attempt = attempts[due.job]
            attempt.was_cut_short = not _has_succeeded_since(context.instance, due.job, attempt.at)
            if attempt.allows(due):
                attempt.begin(due)
                requests.append(dg.RunRequest(job_name=due.job))
        context.update_cursor(_cursor_of(attempts))
        if requests:
            return requests
        if busy & set(_JOBS):
            return dg.SkipReason("A run is under way.")
        return dg.SkipReason("The last run left work undone on this same vault. It is tried later.")

    return vault_changed


def _attempts_in(cursor: str | None) -> dict[str, Attempt]:
    """The last attempt at each job, as the sensor's cursor keeps them. An earlier release's cursor has none."""
    stored = json.loads(cursor).get("attempts", {}) if cursor and cursor.startswith("{") else {}
    return {job: Attempt(**stored.get(job, {})) for job in _JOBS}


def _cursor_of(attempts: dict[str, Attempt]) -> str:
    return json.dumps({"attempts": {job: asdict(attempt) for job, attempt in attempts.items()}})


def _has_succeeded_since(instance: dg.DagsterInstance, job: str, moment: float) -> bool:
    records = instance.get_run_records(dg.RunsFilter(job_name=job, statuses=[dg.DagsterRunStatus.SUCCESS]), limit=1)
    return any((record.end_time or 0) >= moment for record in records)


def verify_schedule(cron: str, job: Any) -> dg.ScheduleDefinition:
    @dg.schedule(job=job, cron_schedule=cron, default_status=dg.DefaultScheduleStatus.RUNNING)
    def verify_vault() -> dg.RunRequest:
        """Hashes every note, whatever its size and times say, and takes up all unfinished work."""
        ops = {stage.name: {"config": {"verify_hashes": True}} for stage in (NOTES, ATTACHMENTS)}
        return dg.RunRequest(run_config={"ops": ops})

    return verify_vault
