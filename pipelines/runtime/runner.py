"""What any piece of work may use, whatever it is about."""

from dataclasses import dataclass, field
from threading import Event

from pipelines.runtime.progress import Progress
from pipelines.runtime.workers import Workers


@dataclass(frozen=True)
class Runner:
    """Who hears of the work, where it is done, and when it is to end. None of it can change a result."""

    progress: Progress = field(default_factory=Progress)
    workers: Workers = field(default_factory=Workers)
    stop: Event = field(default_factory=Event)  # asks slow work to end early
