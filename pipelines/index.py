"""Bringing an index up to date. When nothing changed, this imports no Dagster."""

import sys
from collections.abc import Sequence
from typing import Any

from index_store.files import remove_database
from index_store.ledger import open_ledger
from index_store.listing import list_vault
from index_store.locks import locked
from index_store.settings import Settings, load_settings, save_settings
from index_store.snapshot import last_publication
from index_store.sql import storage_errors
from pipelines.embedding import discard_damaged_vectors, embedding_is_due
from pipelines.indexer import Indexer
from pipelines.options import llm_endpoint, with_options
from pipelines.recipe import is_current, refuse_emptied_vault, with_llm_switch
from pipelines.reports import NoteCounts, Report

_BATCHES_AHEAD = 48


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
            _run(indexer, stored)
            last = last_publication(place)
        else:
            save_settings(place, stored)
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


def _run(indexer: Indexer, settings: Settings) -> None:
    from extractors.patterns import warm_up
    from ontology_packs.loading import load_catalog
    from pipelines.reading import Reading

    load_catalog(settings.pack_sources())  # a bad pack must not be remembered
    save_settings(indexer.place, settings)
    if indexer.rebuild:
        from index_store.writer import discard_if_damaged

        discard_if_damaged(indexer.place)
        remove_database(indexer.place.stages)
    with indexer.step() as step:
        if "dagster" not in sys.modules:
            # Starting Dagster takes seconds of one core, so the workers begin meanwhile, and the assets collect.
            reading = indexer.reading = Reading(step, ahead=_BATCHES_AHEAD)
            if reading.due and any(field.spec.prose for found in step.catalog for field in found.fields.values()):
                indexer.workers.prepare(warm_up, heavy=reading.is_heavy)
        from pipelines.launch import run_facts

        run_facts(indexer, step.catalog)
