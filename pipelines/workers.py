"""The one executor behind parsing, extraction and embedding: this process, local processes, or a Dask cluster."""

import os
import signal
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import BrokenExecutor, Executor, Future
from contextlib import ExitStack
from itertools import islice
from typing import TypeVar

from ontology_packs.errors import BadUserInput, OntovaultError

Batch = TypeVar("Batch")
Result = TypeVar("Result")

MAX_PROCESSES = 4  # more would only wait for the single writer
_CONNECT_SECONDS = 10


class Workers:
    def __init__(self, scheduler: str | None = None, processes: int | None = None) -> None:
        self.scheduler = scheduler
        cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
        self._size = processes or min(cores, MAX_PROCESSES)
        self._executor: Executor | None = None
        self._cleanup = ExitStack()
        self._starting = threading.Lock()

    @property
    def are_running(self) -> bool:
        return self._executor is not None

    def map(
        self, function: Callable[[Batch], Result], batches: Iterable[Batch], *, heavy: bool, ahead: int = 0
    ) -> Iterator[Result]:
        """Results in order, with few batches in flight. The first `ahead` batches start before this returns.

        Work that is not `heavy` would not repay starting a process.
        """
        if not self.scheduler and (self._size == 1 or not heavy):
            return map(function, batches)
        submitted = (self._started().submit(function, batch) for batch in batches)
        return self._results(deque(islice(submitted, ahead)), submitted)

    def prepare(self, warm_up: Callable[[], None], *, heavy: bool) -> None:
        """Has local processes do their slow imports now, while this one does its own."""
        if not self.scheduler and self._size > 1:
            for _ in range(self._size if heavy else 1):
                self._started().submit(warm_up)

    def _results(self, running: deque[Future[Result]], submitted: Iterator[Future[Result]]) -> Iterator[Result]:
        try:
            for future in submitted:
                running.append(future)
                while len(running) > 2 * self._size:
                    yield running.popleft().result()
            while running:
                yield running.popleft().result()
        except BrokenExecutor:
            self.close()
            raise OntovaultError("A worker process died, perhaps for lack of memory. Run again to go on.") from None
        finally:
            for future in running:
                future.cancel()

    def close(self) -> None:
        self._cleanup.close()
        self._executor = None

    def _started(self) -> Executor:
        with self._starting:
            if self._executor is None:
                self._executor = self._cluster(self.scheduler) if self.scheduler else self._processes()
            return self._executor

    def _processes(self) -> Executor:
        from concurrent.futures import ProcessPoolExecutor
        from multiprocessing import get_context

        pool = ProcessPoolExecutor(self._size, get_context("spawn"), initializer=_serve_parent)
        self._cleanup.callback(pool.shutdown, cancel_futures=True)
        return pool

    def _cluster(self, address: str) -> Executor:
        try:
            from distributed import Client
        except ImportError:
            raise BadUserInput("--scheduler needs Dask. Install ontovault with its extra: ontovault[dask].") from None
        try:
            client = self._cleanup.enter_context(Client(address, timeout=_CONNECT_SECONDS, set_as_default=False))  # type: ignore[no-untyped-call]
            client.wait_for_workers(1, timeout=3 * _CONNECT_SECONDS)
        except (OSError, ValueError) as error:
            raise OntovaultError(f"The Dask scheduler {address} cannot be used: {error}") from None
        self._size = max(2, sum(client.nthreads().values()))
        executor: Executor = client.get_executor(pure=False)
        return executor


def _serve_parent() -> None:
    """Ctrl-C is the parent's to handle, and a worker must not outlive a parent that was killed."""
    import atexit
    import gc
    from multiprocessing import parent_process

    def follow() -> None:
        if parent := parent_process():
            parent.join()
        os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=follow, daemon=True).start()
    gc.set_threshold(100_000)
    atexit.register(os._exit, 0)  # a worker holds nothing, and unloading spaCy takes half a second
