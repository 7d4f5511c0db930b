"""Keeping an index fresh from one warm process, without Dagster's daemon."""

import atexit
import logging
import time
from collections.abc import Callable, Mapping
from dataclasses import replace
from importlib import import_module
from threading import Condition, Event, Thread
from typing import Any

from ontology_packs.errors import OntovaultError
from pipelines.due import Attempt
from pipelines.report import Done, Report, report_of
from pipelines.runtime.file_events import RETRY_SECONDS, file_events
from pipelines.stages import jobs
from pipelines.stages.run import Run
from pipelines.update import catch_up, update_facts

_RECHECK_SECONDS = 30  # for what raises no event: a pack file, a remounted drive, a network folder
_LANES = (jobs.SLOW_FACTS, jobs.VECTORS, jobs.SMALL_UPDATE)


class Watcher:
    """Publishes quick facts in the calling thread. Each slower job has a thread of its own, its lane."""

    def __init__(
        self,
        run: Run,
        on_run: Callable[[Report], None] = lambda report: None,
        options: Mapping[str, Any] | None = None,
    ) -> None:
        """`options` are those of `update_facts`, for the first run. The index remembers them from then on."""
        self._run = replace(run, rebuild=False, verify=False, retry=False, records_at_once=1)
        self._stop = run.runner.stop
        self._on_run = on_run
        self._options = dict(options or {})
        self._asked = 1  # the last ticket given out
        self._answered = 0  # the last ticket given out before a run that has since ended
        self._turn = Condition()
        self._attempts = {job: Attempt() for job in _LANES}
        self._wakers = {job: Event() for job in _LANES}
        self._working: list[str] = []  # the jobs that are under way, or about to be
        self.failure: str | None = None  # of the last run

    def run(self) -> None:
        """Watches the vault until `stop` is called or the process is interrupted."""
        # A lane may outlive the main thread, and hold a log handler's lock that the exit would wait for.
        atexit.unregister(logging.shutdown)
        lanes = [Thread(target=self._keep_up, args=[job], daemon=True) for job in _LANES]
        for lane in lanes:
            lane.start()
        is_first = True
        due_at = 0.0
        try:
            for changed in file_events(self._run.locations, self._stop):
                if changed or self._asked > self._answered or time.monotonic() >= due_at:
                    self._update_facts(is_first=is_first)
                    is_first = False
                    due_at = time.monotonic() + (RETRY_SECONDS if self.failure else _RECHECK_SECONDS)
        finally:
            self.stop()
            for lane in lanes:
                lane.join()

    def stop(self) -> None:
        self._stop.set()
        self._wake()

    def refresh(self) -> None:
        """For a write: publishes what has changed, and returns when readers can see it."""
        self._do(jobs.FACTS, lambda run: update_facts(replace(run, direct=True)))
        self._wake()

    @property
    def is_working(self) -> bool:
        """Whether work on facts or vectors is under way. Telling Dagster of small updates does not count."""
        return bool(set(self._working) - {jobs.SMALL_UPDATE})

    def ask(self) -> int:
        """Asks for what has changed to be published soon, and returns a ticket for `has_answered`."""
        with self._turn:
            self._asked += 1
            return self._asked

    def has_answered(self, ticket: int | None = None, seconds: float = 0) -> bool:
        """Whether a run that began after the ticket, or after the last one, has ended. It may have failed."""
        with self._turn:
            wanted = ticket or self._asked
            return self._turn.wait_for(lambda: self._answered >= wanted, seconds)

    def _update_facts(self, *, is_first: bool) -> None:
        """Publishes the quick facts, and wakes the lanes. A failure is told once, and ends nothing."""
        ticket = self._asked
        try:
            self._do(jobs.FACTS, lambda run: update_facts(replace(run, retry=is_first), **self._options))
            self.failure = None
            self._options = {}
        except Exception as error:  # whatever failed may pass, and the watch must outlive it
            message = str(error) if isinstance(error, OntovaultError) else repr(error)
            if message != self.failure:
                self._run.runner.progress.say(f"{message} Still watching.")
            self.failure = message
        with self._turn:
            self._answered = ticket
            self._turn.notify_all()
        if is_first:
            import_module("pipelines.defs.launch")  # the first save should not pay for the imports
        if not self.failure:
            self._wake()  # even if nothing was due: another process may have published, and left slow work

    def _keep_up(self, job: str) -> None:
        """A lane's loop: each time that it is woken, it does what is due of its job."""
        while self._wakers[job].wait() and not self._stop.is_set():
            self._wakers[job].clear()
            try:
                if self._do(job, lambda run: catch_up(run, job, self._attempts[job])):
                    self._wake()
            except Exception as error:  # the quick facts stay fresh all the same
                self._run.runner.progress.say(f"{error} Still watching.")

    def _do(self, job: str, work: Callable[[Run], list[Done]]) -> bool:
        """Does a job's work, and reports it if it changed the index. Returns whether it did."""
        runner = replace(self._run.runner, progress=self._run.runner.progress.for_next_run())
        self._working.append(job)
        try:
            done = work(replace(self._run, runner=runner))
        finally:
            self._working.remove(job)
        if any(done):
            self._on_run(report_of(self._run.locations, runner.progress.warnings, done))
        return any(done)

    def _wake(self) -> None:
        for waker in self._wakers.values():
            waker.set()
