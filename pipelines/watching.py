"""Keeping an index fresh from one warm process, without Dagster's daemon."""

import os
import time
from collections.abc import Callable, Iterator
from dataclasses import replace
from importlib import import_module
from threading import Event, Thread

from index_store.snapshot import last_publication
from ontology_packs.errors import OntovaultError
from pipelines.index import index_facts, index_vectors
from pipelines.indexer import Indexer
from pipelines.progress import Progress
from pipelines.reports import Report

_QUIET_MS = 50  # a burst of saves has ended after this long without one
_LONGEST_BURST_MS = 2000
_RECHECK_SECONDS = 30  # for what raises no event: a pack file, a remounted drive, a network folder
_RETRY_SECONDS = 3


class Watcher:
    """Facts are published in the calling thread, and embedded in another, so that neither waits for the other."""

    def __init__(self, indexer: Indexer, on_run: Callable[[Report], None] = lambda report: None) -> None:
        self.failure: str | None = None  # of the last run
        self._template, self._on_run = indexer, on_run
        self._stop = indexer.stop
        self._vectors_due = Event()

    def run(self) -> None:
        """Until `stop` is called or the process is interrupted."""
        embedding = Thread(target=self._keep_embedding, daemon=True)
        embedding.start()
        due_at = 0.0
        try:
            for changed in self._events():
                if changed or time.monotonic() >= due_at:
                    self._attempt()
                    _warm_up()
                    due_at = time.monotonic() + (_RETRY_SECONDS if self.failure else _RECHECK_SECONDS)
        finally:
            self.stop()
            embedding.join()

    def stop(self) -> None:
        self._stop.set()
        self._vectors_due.set()

    def refresh(self) -> None:
        """Publishes what has changed, and returns when readers can see it."""
        indexer = self._fresh_indexer()
        if index_facts(indexer, retry=False):
            self._on_run(indexer.report)
            self._vectors_due.set()

    def _fresh_indexer(self) -> Indexer:
        progress = Progress(self._template.progress.say)
        return replace(self._template, progress=progress, report=Report(), rebuild=False, verify=False)

    def _attempt(self) -> None:
        try:
            self.refresh()
            self.failure = None
        except Exception as error:  # whatever failed may pass, and the watch must outlive it
            message = str(error) if isinstance(error, OntovaultError) else repr(error)
            if message != self.failure:
                self._template.progress.say(f"{message} Still watching.")
            self.failure = message

    def _events(self) -> Iterator[bool]:
        """True after a burst of changes, and False a few times a second."""
        import watchfiles

        vault = self._template.place.vault
        while not self._stop.is_set():
            try:
                watched, is_new = os.stat(vault).st_ino, True
                for changes in watchfiles.watch(
                    vault,
                    watch_filter=lambda _, path: self._matters(path),
                    debounce=_LONGEST_BURST_MS,
                    step=_QUIET_MS,
                    stop_event=self._stop,
                    rust_timeout=200,
                    yield_on_timeout=True,
                    ignore_permission_denied=True,
                ):
                    yield bool(changes) or is_new  # a save before the watch began raised no event
                    is_new = False
                    if os.stat(vault).st_ino != watched:
                        break
            except (OSError, RuntimeError):  # the folder is gone, or the system will not watch it: poll
                yield True
                self._stop.wait(_RETRY_SECONDS)

    def _matters(self, path: str) -> bool:
        place = self._template.place
        inside = path.removeprefix(str(place.vault))
        if path.startswith(f"{place.index}{os.sep}"):
            return False
        return f"{os.sep}." not in inside or inside.endswith(("app.json", "templates.json"))

    def _keep_embedding(self) -> None:
        while not self._stop.is_set():
            self._vectors_due.clear()
            indexer = self._fresh_indexer()
            try:
                if last_publication(indexer.place):
                    index_vectors(indexer)
            except Exception as error:  # the facts stay fresh all the same
                indexer.progress.say(f"Embedding failed: {error}")
            if indexer.report.chunks_embedded:
                self._on_run(indexer.report)
            if not self._stop.is_set():
                self._vectors_due.wait()


def _warm_up() -> None:
    """The first save should not pay for the imports."""
    from extractors.patterns import warm_up

    import_module("pipelines.launch")
    warm_up()
