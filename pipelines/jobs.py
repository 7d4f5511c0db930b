"""The assets and jobs for a set of packs."""

from typing import Any

import dagster as dg

from ontology_packs.catalog import Catalog
from pipelines.assets import STAGES, note_embeddings, published_tables, vault
from pipelines.checks import fact_checks, vector_checks


def _job(name: str, selection: dg.AssetSelection, description: str) -> Any:
    # A process for each step would cost more than most steps do.
    return dg.define_asset_job(name, selection, description=description, executor_def=dg.in_process_executor)


_EMBEDDING = dg.AssetSelection.assets(note_embeddings)
_FACTS = dg.AssetSelection.assets("vault_notes").downstream() - _EMBEDDING

index_vault = _job("index_vault", _FACTS | _EMBEDDING, "Publishes the facts, then embeds.")
index_facts = _job("index_facts", _FACTS, "Reads what changed, and publishes the facts and the keyword index.")
embed_notes = _job("embed_notes", _EMBEDDING, "Embeds the chunks that lack a vector.")


def core_definitions(catalog: Catalog, indexer: Any) -> dg.Definitions:
    """`indexer` is an `Indexer`, or a resource that yields one."""
    return dg.Definitions(
        assets=[vault, *STAGES, published_tables(catalog), note_embeddings],
        asset_checks=[fact_checks, vector_checks],
        jobs=[index_vault, index_facts, embed_notes],
        resources={"indexer": indexer},
    )
