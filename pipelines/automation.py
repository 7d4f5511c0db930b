"""The sensor and the schedule that keep an index fresh under Dagster's daemon."""

import time

import dagster as dg

from index_store.listing import list_vault
from index_store.place import Place
from index_store.snapshot import last_publication
from ontology_packs.errors import OntovaultError
from pipelines.assets import ReadingConfig
from pipelines.history import UNFINISHED, fail_dead_runs, prune_runs
from pipelines.jobs import index_vault
from pipelines.recipe import effective_settings, is_current, recipe_of, refuse_emptied_vault

_RETRY_SECONDS = 300  # after a run that failed on a vault that has not changed since


def vault_sensor(place: Place, interval_seconds: int) -> dg.SensorDefinition:
    @dg.sensor(
        job=index_vault, minimum_interval_seconds=interval_seconds, default_status=dg.DefaultSensorStatus.RUNNING
    )
    def vault_changed(context: dg.SensorEvaluationContext) -> dg.RunRequest | dg.SkipReason:
        """Launches a run when a file, a pack or an option has changed."""
        if fail_dead_runs(context.instance):
            context.update_cursor(None)
        prune_runs(context.instance)
        if _is_busy(context.instance):
            return dg.SkipReason("A run is under way.")
        try:
            settings, last = effective_settings(place), last_publication(place)
            listing = list_vault(place, settings)
            refuse_emptied_vault(place, last, listing)
            if is_current(last, settings, listing):
                return dg.SkipReason("The vault has not changed.")
            state = f"{listing.version}-{recipe_of(settings)}-{last and last.generation}"
        except OntovaultError as error:
            return dg.SkipReason(str(error))
        tried_state, _, tried_at = (context.cursor or "").partition(" ")
        if tried_state == state and time.time() - float(tried_at) < _RETRY_SECONDS:
            return dg.SkipReason("The last run failed on this same vault. It is tried again in a few minutes.")
        context.update_cursor(f"{state} {time.time()}")
        return dg.RunRequest()

    return vault_changed


def verify_schedule(cron: str) -> dg.ScheduleDefinition:
    @dg.schedule(job=index_vault, cron_schedule=cron, default_status=dg.DefaultScheduleStatus.RUNNING)
    def verify_vault() -> dg.RunRequest:
        """Hashes every note, whatever its size and times say, and takes up unfinished LLM and embedding work."""
        return dg.RunRequest(run_config=dg.RunConfig(ops={"vault_notes": ReadingConfig(verify_hashes=True)}))

    return verify_vault


def _is_busy(instance: dg.DagsterInstance) -> bool:
    return any(run.job_name in (index_vault.name, "index_facts") for run in instance.get_runs(UNFINISHED))
