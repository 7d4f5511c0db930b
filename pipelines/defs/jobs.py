"""The assets and jobs for a set of packs."""

from collections.abc import Mapping
from typing import Any

import dagster as dg

from ontology_packs.catalog import Catalog
from pipelines.defs.assets import assets_for
from pipelines.stages import jobs
from pipelines.stages.embedding import EMBEDDINGS
from pipelines.stages.order import VAULT
from pipelines.stages.reading.parsed import NOTES

_NOTES = dg.AssetSelection.assets(NOTES.name)
_VECTORS = dg.AssetSelection.assets(EMBEDDINGS)
_ALL = dg.AssetSelection.assets(VAULT).downstream(include_self=False)
_JOBS = {
    jobs.EVERYTHING: (_ALL, "Every stage in turn, the slow ones too."),
    jobs.FACTS: (_ALL - _VECTORS, "Reads the notes that changed, and publishes without waiting."),
    jobs.SLOW_FACTS: (_ALL - _VECTORS - _NOTES, "Does the slow work that is pending, and publishes."),
    jobs.VECTORS: (_VECTORS, "Embeds the chunks that lack a vector."),
}


def core_definitions(catalog: Catalog, indexer: Any, run_tags: Mapping[str, str] | None = None) -> dg.Definitions:
    """The assets, and a job for each kind of run. `indexer` is a resource that yields the `Run`."""
    return dg.Definitions(
        assets=assets_for(catalog),
        jobs=[
            # A process for each step would cost more than most steps do.
            dg.define_asset_job(
                name, selection, description=description, executor_def=dg.in_process_executor, run_tags=run_tags
            )
            for name, (selection, description) in _JOBS.items()
        ],
        resources={"indexer": indexer},
    )
