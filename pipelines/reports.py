"""What a run did."""

from dataclasses import dataclass, field


@dataclass
class NoteCounts:
    total: int = 0
    added: int = 0
    changed: int = 0
    removed: int = 0
    skipped: int = 0


@dataclass
class LlmCounts:
    calls: int = 0
    cached: int = 0
    accepted: int = 0
    rejected: int = 0
    failed: int = 0
    deferred: int = 0


@dataclass
class Report:
    notes: NoteCounts = field(default_factory=NoteCounts)
    unreadable_notes: int = 0
    generation: int = 0
    chunks_embedded: int = 0
    pending_chunks: int = 0
    llm: LlmCounts | None = None
    warnings: list[str] = field(default_factory=list)
