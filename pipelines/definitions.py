"""The module that Dagster's tools load. `ONTOVAULT_VAULT` and `ONTOVAULT_INDEX` say which vault."""

import os

import dagster as dg

from pipelines.deployment import vault_definitions
from pipelines.ui import CRON_VARIABLE, DEFAULT_CRON, DEFAULT_SENSOR_SECONDS, SENSOR_VARIABLE


@dg.definitions
def defs() -> dg.Definitions:
    return vault_definitions(
        cron=os.environ.get(CRON_VARIABLE) or DEFAULT_CRON,
        sensor_seconds=int(os.environ.get(SENSOR_VARIABLE) or DEFAULT_SENSOR_SECONDS),
        scheduler=os.environ.get("ONTOVAULT_SCHEDULER"),
    )
