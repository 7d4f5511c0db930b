"""Bringing an index up to date. When nothing changed, this imports no Dagster."""

from collections.abc import Sequence
from typing import Any

from index_store.files import remove_database
from index_store.ledger import open_ledger
from index_store.listing import list_vault
from index_store.locks import locked
from index_store.settings import load_settings, save_settings
from index_store.snapshot import last_publication
from index_store.sql import storage_errors
from pipelines.embedding import discard_damaged_vectors, embedding_is_due
from pipelines.indexer import Indexer
from pipelines.options import llm_endpoint, with_options
from pipelines.recipe import is_current, refuse_emptied_vault, with_llm_switch
from pipelines.reports import NoteCounts, Report


def index_vault(indexer: Indexer, packs: Sequence[str] = (), **options: Any) -> Report:
    """Publishes the facts, then embeds. Options are those of `Settings`, and are remembered."""
    index_facts(indexer, packs, **options)
    index_vectors(indexer)
    return indexer.report


def index_facts(indexer: Indexer, packs: Sequence[str] = (), *, retry: bool = True, **options: Any) -> bool:
    """Whether a run was needed. With `retry`, so is one for work that failed last time."""
    place = indexer.place
    place.require_vault()
    with storage_errors(place.index), locked(place, "indexing", indexer.progress.say):
        stored = with_options(load_settings(place), packs, **options)
        settings = with_llm_switch(stored, indexer.llm)
        if settings.llm:
            llm_endpoint(settings)
        for location in filter(settings.is_gone, settings.packs or ()):
            indexer.warn(f"The pack {location} is gone, so the index's own copy of it is used.")
        listing = indexer.listing = list_vault(place, settings)
        last = None if indexer.rebuild else last_publication(place)
        refuse_emptied_vault(place, last, listing)
        needed = indexer.verify or not is_current(last, settings, listing) or bool(retry and last and last.retry)
        if needed:
            from pipelines.head_start import begin

            catalog = begin(indexer, settings, first=last is None)
        save_settings(place, stored)
        if needed:
            from pipelines.launch import run_facts

            if indexer.rebuild:
                _discard_derived(indexer)
            run_facts(indexer, catalog)
            last = last_publication(place)
        assert last
        counts = indexer.report.notes if needed else NoteCounts(total=last.notes, skipped=last.skipped)
        indexer.report.notes, indexer.report.generation = counts, last.generation
        indexer.report.unreadable_notes = last.unreadable
    return needed


def index_vectors(indexer: Indexer) -> None:
    place = indexer.place
    if indexer.rebuild:
        with storage_errors(place.index):
            discard_damaged_vectors(indexer)
    if embedding_is_due(place, indexer.settings()):
        from pipelines.launch import run_embedding

        run_embedding(indexer)
    with storage_errors(place.index), open_ledger(place) as ledger:
        indexer.report.pending_chunks = ledger.pending_count()


def _discard_derived(indexer: Indexer) -> None:
    from index_store.writer import discard_if_damaged

    discard_if_damaged(indexer.place)
    remove_database(indexer.place.stages)
