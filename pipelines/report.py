"""What a command's runs did, added up."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

from index_store.disk.locations import Locations
from index_store.disk.sql import storage_errors
from index_store.generation.snapshot import last_publication
from index_store.search.ledger import open_ledger

Done = dict[str, dict[str, Any]]  # one run's metadata, by asset
Report = dict[str, Any]  # as `ontovault index --json` prints it

_LLM_COUNTS = ("calls", "cached", "accepted", "rejected", "failed", "deferred")


def report_of(locations: Locations, warnings: list[str], runs: Sequence[Done]) -> Report:
    """The report of a command: the counts of its runs, and what is published after them."""
    counts = _added_up(runs)
    publication = last_publication(locations)
    assert publication
    with storage_errors(locations.index), open_ledger(locations) as ledger:
        pending_chunks = ledger.pending_count()
    states = Counter(publication.attachments)

    def changes(kind: str, total: int, skipped: int) -> dict[str, int]:
        moves = {name: counts[f"{kind} {name}"] for name in ("added", "changed", "removed")}
        return {"total": total, **moves, "skipped": skipped}

    return {
        "notes": changes("notes", publication.notes, publication.skipped),
        "attachments": changes("attachments", states.total() - states["unreadable"], states["unreadable"]),
        "values": {how: counts[f"values {how}"] for how in ("appeared", "changed", "went")},
        "modelsTrained": counts["models trained"],
        "attachmentsRead": counts["attachments read"],
        "pendingFiles": sum(publication.pending.values()),
        "notesParsed": counts["notes parsed"],
        "unreadableNotes": publication.unreadable,
        "generation": publication.generation,
        "chunksEmbedded": counts["chunks embedded"],
        "pendingChunks": pending_chunks,
        "llm": {name: counts[f"LLM {name}"] for name in _LLM_COUNTS} if "LLM calls" in counts else None,
        "warnings": warnings,
        "index": str(locations.index),
    }


def _added_up(runs: Sequence[Done]) -> Counter[str]:
    """The sum of each whole number in the assets' metadata, by its name."""
    counts = Counter[str]()
    for run in runs:
        for metadata in run.values():
            counts.update({name: number for name, number in metadata.items() if type(number) is int})
    return counts
