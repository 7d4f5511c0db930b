"""How far an answer may lag behind the vault."""

import time
from collections.abc import Iterator

from index_store.disk.settings import load_settings
from index_store.disk.sql import storage_errors
from index_store.generation.snapshot import Snapshot
from index_store.reads.freshness import changed_notes, changed_packs
from index_store.search.ledger import ledger_stamp, open_ledger
from index_store.stewardship.decision_files import vanished_decisions
from ontology_packs.errors import IndexUnavailable
from recall.result import Freshness

LISTING_SECONDS = 10


class FreshnessProbe:
    """Measures how far the index lags behind the vault.

    It lists the vault at most every ten seconds, and once more for each new publication.
    """

    def __init__(self) -> None:
        # Threads share these, so each is replaced as a whole.
        self._changed: tuple[object, float, int] = (None, 0.0, 0)  # of which publication, when counted, and how many
        self._pending: tuple[object, int] = (None, 0)  # of which publication and ledger, and how many

    def look(self, snapshot: Snapshot) -> Freshness:
        publication = snapshot.publication
        return Freshness(
            indexed_at=publication.indexed_at,
            changed_notes=self._count_changed_notes(snapshot),
            unreadable_notes=publication.unreadable,
            unreadable_attachments=sum(publication.attachments.get(state, 0) for state in ("unreadable", "partly")),
            pending_chunks=self._count_pending_chunks(snapshot),
            pending_files=sum(publication.pending.values()),
        )

    def _count_changed_notes(self, snapshot: Snapshot) -> int:
        version = (snapshot.publication.indexed_at, snapshot.publication.listing)
        counted_version, counted_at, count = self._changed
        if counted_version != version or time.monotonic() - counted_at >= LISTING_SECONDS:
            count = len(changed_notes(snapshot))
            self._changed = (version, time.monotonic(), count)
        return count

    def _count_pending_chunks(self, snapshot: Snapshot) -> int:
        stamp = ledger_stamp(snapshot.locations)
        version = (snapshot.publication.indexed_at, snapshot.publication.listing, stamp)
        counted_version, count = self._pending
        if counted_version != version:
            count = _pending_chunks(snapshot) if stamp else snapshot.publication.chunks
            self._pending = (version, count)
        return count


def lag_notes(snapshot: Snapshot, freshness: Freshness, *, is_typed: bool) -> Iterator[str]:
    """Sentences on what an answer lacks because the index is behind."""
    locations = snapshot.locations
    if unread := snapshot.publication.pending.get("attachments"):
        yield f"{unread:,} attachments are yet to be read, so their text and values are left out."
    if snapshot.hides_outdated:
        yield (
            f"Values that depend on the day were published for {snapshot.publication.day}, and are undecided "
            "until `ontovault index` has run."
        )
    if is_typed:
        yield from snapshot.publication.pending_notes
    if not freshness.changed_notes:
        return
    if packs := changed_packs(snapshot):
        yield f"This answer is from before the change to the pack {', '.join(packs)}."
    if not locations.vault.is_dir():
        yield f"The vault {locations.vault} is gone. This is its last index."
    if vanished := vanished_decisions(locations, load_settings(locations)):
        yield vanished


def _pending_chunks(snapshot: Snapshot) -> int:
    """How many chunks the ledger has no vector for."""
    try:
        with storage_errors(snapshot.locations.index), open_ledger(snapshot.locations) as ledger:
            return ledger.pending_count()
    except IndexUnavailable:  # damaged vectors must not take the facts down with them
        return snapshot.publication.chunks
