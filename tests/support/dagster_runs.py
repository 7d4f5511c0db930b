"""Running a vault's assets, and reading what Dagster has recorded of them."""

import signal
import subprocess
from contextlib import contextmanager, suppress

import dagster as dg
import psutil

from pipelines.deployment import vault_definitions
from pipelines.runtime.ui import is_alive
from recall import IndexMissing
from tests.support.processes import COMMAND, eventually


def instance_of(vault):
    return dg.DagsterInstance.from_config(str(vault.locations.dagster_home))


def latest(instance, asset):
    """The metadata of an asset's latest materialization."""
    return instance.get_latest_materialization_event(dg.AssetKey(asset)).asset_materialization.metadata


def checks_of(instance, *run_ids):
    """The checks that these runs evaluated, by name. Of two with one name, the later run's counts."""
    checks = {}
    for run_id in run_ids:
        for entry in instance.all_logs(run_id, dg.DagsterEventType.ASSET_CHECK_EVALUATION):
            check = entry.dagster_event.event_specific_data
            checks[check.check_name] = check
    return checks


def escrow(vault):
    """The escrow of each matter, or None while nothing is published."""
    with suppress(IndexMissing):
        return [hit.fields.get("escrowPct") for hit in vault.matters().hits]


def materialize(vault, *assets, instance=None):
    """Runs the selected assets, and gives the names of all that were materialized."""
    definitions = vault_definitions(vault.root, vault.index)
    dg.Definitions.validate_loadable(definitions)
    result = dg.materialize(
        list(definitions.assets), selection=assets, resources=definitions.resources, instance=instance
    )
    return [event.asset_key.path[0] for event in result.get_asset_materialization_events()]


@contextmanager
def running(vault, *arguments, **options):
    """A command that runs until the block ends. It must then stop cleanly, and leave no child behind."""
    process = subprocess.Popen([*COMMAND, *arguments, *vault.places], **options)
    try:
        yield process
    finally:
        family = psutil.Process(process.pid).children(recursive=True)
        process.send_signal(signal.SIGTERM)
        assert process.wait(60) == 0
        eventually(lambda: not any(map(is_alive, family)), 10)
