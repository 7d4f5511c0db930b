"""Materializing the assets in this process, with the run recorded in the index's Dagster home."""

import sqlite3
from contextvars import ContextVar
from functools import lru_cache

import dagster as dg
from sqlalchemy.exc import SQLAlchemyError

from index_store.locks import locked
from index_store.snapshot import last_publication
from index_store.sql import storage_errors
from ontology_packs.catalog import Catalog
from ontology_packs.errors import OntovaultError
from pipelines.history import PROCESS_TAG, fail_dead_runs, prepare_home, process_tag, prune_runs
from pipelines.indexer import Indexer
from pipelines.jobs import core_definitions

_QUIET = {"loggers": {"console": {"config": {"log_level": "CRITICAL"}}}}
_running: ContextVar[Indexer] = ContextVar("indexer")


def run_facts(indexer: Indexer, catalog: Catalog) -> None:
    _run("index_facts", indexer, catalog)


def run_embedding(indexer: Indexer) -> None:
    publication = last_publication(indexer.place)
    assert publication
    _run("embed_notes", indexer, publication.catalog)


@lru_cache(maxsize=4)
def _job(name: str, catalog: Catalog) -> dg.JobDefinition:
    """Resolved once, so that a watching process pays for it once."""
    return core_definitions(catalog, dg.ResourceDefinition(lambda _: _running.get())).resolve_job_def(name)


def _run(name: str, indexer: Indexer, catalog: Catalog) -> None:
    place = indexer.place
    _running.set(indexer)
    try:
        with storage_errors(place.index):
            if not (place.dagster_home / "dagster.yaml").exists():
                with locked(place, "indexing", indexer.progress.say):
                    prepare_home(place)
            with dg.DagsterInstance.from_config(str(place.dagster_home)) as instance:
                _job(name, catalog).execute_in_process(_QUIET, instance, tags={PROCESS_TAG: process_tag()})
                fail_dead_runs(instance)
                prune_runs(instance)
    except dg.DagsterExecutionInterruptedError:
        raise KeyboardInterrupt from None
    except (SQLAlchemyError, sqlite3.Error) as error:
        cause = getattr(error, "orig", error)
        raise OntovaultError(
            f"Dagster cannot record the run in {place.dagster_home}: {cause}. If the disk is full, free some space. "
            "Otherwise delete that folder; it holds only the history of runs."
        ) from error
