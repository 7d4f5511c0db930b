"""What a request is read against: a generation of the index, and a moment."""

from dataclasses import dataclass, field
from datetime import datetime

from index_store.generation.snapshot import Snapshot


@dataclass
class Context:
    snapshot: Snapshot
    now: datetime
    notes: list[str] = field(default_factory=list)  # for `sourceNotes`
    moments: list[tuple[str, str]] = field(default_factory=list)  # the first and last instant of each `today` or `now`
