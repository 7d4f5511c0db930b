"""What a run does before it imports Dagster, which takes longer than most runs' own work."""

from index_store.settings import Settings
from ontology_packs.catalog import Catalog
from ontology_packs.loading import load_catalog
from pipelines.indexer import Indexer


def begin(indexer: Indexer, settings: Settings, *, first: bool) -> Catalog:
    return load_catalog(settings.pack_sources())
