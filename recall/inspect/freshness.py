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
    """Lists the vault at most every ten seconds, and once more for each new publication."""

    def __init__(self) -> None:
        self._changed: tuple[object, float, int] = (None, 0.0, 0)
        self._pending: tuple[object, int] = (None, 0)

    def look(self, snapshot: Snapshot) -> Freshness:
        publication = snapshot.publication
        published = (publication.indexed_at, publication.listing)
        seen, listed_at, changed = self._changed
        if seen != published or time.monotonic() - listed_at >= LISTING_SECONDS:
            changed = len(changed_notes(snapshot))
            self._changed = (published, time.monotonic(), changed)
        stamp = ledger_stamp(snapshot.locations)
        seen, pending = self._pending
        if seen != (published, stamp):
            pending = _pending_chunks(snapshot) if stamp else publication.chunks
            self._pending = ((published, stamp), pending)
        return Freshness(
            indexed_at=publication.indexed_at,
            changed_notes=changed,
            unreadable_notes=publication.unreadable,
            unreadable_attachments=sum(publication.attachments.get(state, 0) for state in ("unreadable", "partly")),
            pending_chunks=pending,
            pending_files=sum(publication.pending.values()),
        )


def lag_notes(snapshot: Snapshot, freshness: Freshness, *, is_typed: bool) -> Iterator[str]:
    """What an answer says in words of how it lags."""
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
    try:
        with storage_errors(snapshot.locations.index), open_ledger(snapshot.locations) as ledger:
            return ledger.pending_count()
    except IndexUnavailable:  # damaged vectors must not take the facts down with them
        return snapshot.publication.chunks
