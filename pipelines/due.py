"""What work is due. The command line, the watcher and Dagster's sensor all ask here."""

import time
from collections.abc import Callable
from contextlib import closing
from dataclasses import dataclass, field
from datetime import datetime
from typing import NamedTuple

from index_store.disk.sql import connect
from index_store.generation import days
from index_store.generation.outbox import waiting_runs
from index_store.generation.snapshot import Publication, last_publication
from index_store.stewardship.decision_files import decisions_version
from index_store.stores.proposals import proposals_version
from index_store.vault.listing import size_of
from ontology_packs.names import digest
from pipelines.runtime.workers import HEAVY_BYTES
from pipelines.stages import jobs
from pipelines.stages.embedding import chunks_due
from pipelines.stages.run import Run

SMALL_FILES = 100
SMALL_CHUNKS = 500
_FIRST_PAUSE_SECONDS = 10
_LONGEST_PAUSE_SECONDS = 300
_SHORTEST_LULL_SECONDS = 2
_LONGEST_LULL_SECONDS = 30
_NOTES_PER_LULL_SECOND = 1000


class Due(NamedTuple):
    """A job that has work to do."""

    job: str
    reasons: list[str]  # each names a kind of work, and the state of the vault that calls for it
    is_small: bool  # so it is done sooner than Dagster would start
    is_heavy: bool = False  # so it repays starting the workers
    is_costly: bool = False  # so what a finished run leaves undone waits for the next change


def work_due(run: Run) -> Due | None:
    """What the run's job has to do, if anything. It changes nothing."""
    is_rebuilding = run.rebuild and run.job == jobs.FACTS  # which does not look at the index, since it may be damaged
    last = None if is_rebuilding else last_publication(run.locations)
    return _DUE_OF_JOB[run.job](run, last)


def _facts_due(run: Run, last: Publication | None) -> Due | None:
    """Due if the notes, the decisions, the proposals, the packs, the code or the day differ from what is published."""
    listing = run.listing
    decisions = decisions_version(run.locations, run.recipe.settings)
    state = (listing.version, run.recipe.version, decisions, proposals_version(run.locations))
    if last and (last.listing, last.inputs, last.decisions, last.proposals) == state:
        is_retried = run.retry and last.retry
        if not (last.is_outdated_on(days.today()) or run.verify or is_retried):
            return None
    has_same_recipe = last is not None and last.inputs == run.recipe.version
    is_incremental = has_same_recipe and not run.verify and run.locations.cache.exists()
    stamps = _new_stamps(run) if is_incremental else list(listing.notes.values())
    is_heavy = sum(map(size_of, stamps)) > HEAVY_BYTES
    is_small = is_incremental and len(stamps) <= SMALL_FILES and not is_heavy
    return Due(run.job, [digest(repr(state), last.indexed_at if last else "")], is_small, is_heavy)


def _new_stamps(run: Run) -> list[str]:
    """The stamps of the notes that were added or changed since the last generation."""
    with closing(connect(run.locations.database, read_only=True)) as connection:
        published = {stamp for (stamp,) in connection.execute("SELECT stamp FROM files")}
    return [stamp for stamp in run.listing.notes.values() if stamp not in published]


def _slow_facts_due(run: Run, last: Publication | None) -> Due | None:
    """Due if the last generation left attachments to read, models to train, or fields to fill."""
    if last is None or last.inputs != run.recipe.version:
        return None
    kinds = set(last.pending)
    if run.verify and last.attachments:
        kinds.add("verification")
    if {"attachments", "models"} <= kinds:
        # What is read may lapse a decision, so the models that are due afterwards are other ones.
        kinds.remove("models")
    if not kinds:
        return None
    state = digest(last.listing, last.inputs, last.decisions, repr(run.recipe.settings))
    return Due(
        run.job,
        [f"{kind} {state}" for kind in sorted(kinds)],
        is_small=sum(last.pending.values()) <= SMALL_FILES,
        is_costly=kinds <= set(last.costly),
    )


def seconds_until_lull(run: Run) -> float:
    """How long training should still wait for another answer, so that those which come close together train once.

    A new model reads every entity, so the lull is longer in a larger vault.
    """
    last = last_publication(run.locations)
    if last is None or "models" not in last.pending or "attachments" in last.pending:
        return 0
    lull = min(max(last.notes / _NOTES_PER_LULL_SECOND, _SHORTEST_LULL_SECONDS), _LONGEST_LULL_SECONDS)
    age = abs(time.time() - datetime.fromisoformat(last.indexed_at).timestamp())
    return max(lull - age, 0)


def _vectors_due(run: Run, last: Publication | None) -> Due | None:
    settings = run.recipe.settings
    if last is None or (chunks := chunks_due(run.locations, settings)) is None:
        return None
    state = digest(last.listing, settings.embedding_model, settings.embedding_url or "")
    return Due(run.job, [state], is_small=chunks <= SMALL_CHUNKS and run.locations.vectors.exists())


def _records_due(run: Run, last: Publication | None) -> Due | None:
    """Due once enough small updates wait in the outbox for Dagster to hear of them."""
    waiting = waiting_runs(run.locations)
    if len(waiting) < run.records_at_once:
        return None
    return Due(run.job, [f"{number} {run_id}" for number, run_id in waiting], is_small=False)


_DUE_OF_JOB: dict[str, Callable[[Run, Publication | None], Due | None]] = {
    jobs.FACTS: _facts_due,
    jobs.SLOW_FACTS: _slow_facts_due,
    jobs.VECTORS: _vectors_due,
    jobs.SMALL_UPDATE: _records_due,
}


@dataclass
class Attempt:
    """The last try at a job, kept so that work which fails is not tried without a pause."""

    reasons: list[str] = field(default_factory=list)
    at: float = 0.0
    count: int = 0  # of tries in a row for the same reasons
    was_cut_short: bool = False

    def is_new(self, due: Due) -> bool:
        return not set(due.reasons) <= set(self.reasons)

    def allows(self, due: Due) -> bool:
        """Whether to try now. The pause doubles with each try for the same reasons."""
        if self.is_new(due):
            return True
        if due.is_costly and not self.was_cut_short:
            return False
        pause = min(_FIRST_PAUSE_SECONDS * 2 ** (self.count - 1), _LONGEST_PAUSE_SECONDS)
        return bool(abs(time.time() - self.at) >= pause)

    def begin(self, due: Due) -> None:
        self.count = 1 if self.is_new(due) else self.count + 1
        self.reasons = due.reasons
        self.at = time.time()
        self.was_cut_short = True  # until whoever runs it sees it end
