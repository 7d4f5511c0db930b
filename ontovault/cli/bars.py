"""Progress bars on standard error."""

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from ontovault.cli.common import say
from pipelines.runtime.progress import Progress

_SMALL_WORK = 30
_LOG_SECONDS = 15


class Bars(Progress):
    def __init__(self) -> None:
        super().__init__(say)

    @contextmanager
    def track(self, label: str, total: int) -> Iterator[Callable[[int], None]]:
        if total < _SMALL_WORK or not sys.stderr.isatty():
            yield _occasional_lines(label, total)
            return
        from rich import progress
        from rich.console import Console

        columns = (progress.BarColumn(), progress.MofNCompleteColumn(), progress.TimeRemainingColumn())
        with progress.Progress(label, *columns, "left", console=Console(stderr=True), transient=True) as bar:
            task = bar.add_task(label, total=total)
            yield lambda amount: bar.advance(task, amount)


def _occasional_lines(label: str, total: int) -> Callable[[int], None]:
    """A function that counts work, and now and then prints a line: for a log, where no bar can be drawn."""
    done = 0
    started = time.monotonic()
    said_at = started

    def advance(amount: int) -> None:
        nonlocal done, said_at
        done += amount
        now = time.monotonic()
        if done and now - said_at > _LOG_SECONDS:
            seconds_left = (now - started) * (total - done) / done
            say(f"{label}: {done:,} of {total:,}, about {seconds_left:,.0f} s left")
            said_at = now

    return advance
