"""Why a run that leaves out assets upstream cannot publish the vault as it is."""

from collections.abc import Collection

import dagster as dg

from index_store.disk.locations import Locations
from index_store.disk.settings import Settings
from index_store.stewardship.decision_files import decisions_version
from index_store.stores.cache import open_cache
from index_store.vault.listing import list_vault
from pipelines.stages import jobs
from pipelines.stages.methods import quick_methods
from pipelines.stages.reading.decisions import DECISIONS, staged_decisions
from pipelines.stages.reading.parsed import NOTES

_ADVICE = f"Select the assets upstream too, or launch the job `{jobs.FACTS}`."


def left_out(context: dg.AssetExecutionContext) -> list[str]:
    """The assets that publishing waits for, and that this run has not materialized."""
    logs = context.instance.all_logs(context.run.run_id, dg.DagsterEventType.ASSET_MATERIALIZATION)
    made = {log.asset_materialization.asset_key for log in logs if log.asset_materialization}
    needed = [NOTES.name, DECISIONS.name, *(method.stage.name for method in quick_methods())]
    missing = [name for name in needed if dg.AssetKey(name) not in made]
    if context.run.job_name == jobs.SLOW_FACTS and missing == [NOTES.name]:
        return []  # newer notes are for the quick lane
    return missing


def refuse_unread_changes(locations: Locations, settings: Settings, missing: Collection[str]) -> None:
    """Fails the run if the notes or the decisions have changed, and it left out the asset that reads them.

    What this run did read may have changed again since. That is no failure: the next run takes it up.
    """
    with open_cache(locations) as cache:
        notes = cache.state(NOTES.name)
        decisions = staged_decisions(cache) if DECISIONS.name in missing else None
    if NOTES.name in missing and notes and notes["listing"] != list_vault(locations, settings).version:
        raise _failure(f"the vault has changed since `{NOTES.name}` read it")
    if decisions:
        version_read, _ = decisions
        if version_read != decisions_version(locations, settings):
            raise _failure(f"the decisions have changed since `{DECISIONS.name}` read them")


def not_up_to_date(missing: Collection[str]) -> dg.Failure:
    names = ", ".join(f"`{name}`" for name in missing)
    return _failure(f"what this run left out ({names}) is not all up to date")


def _failure(cause: str) -> dg.Failure:
    return dg.Failure(f"Nothing was published, because {cause}. {_ADVICE}", allow_retries=False)
