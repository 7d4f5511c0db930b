"""The one executor behind parsing, extraction and embedding: this process, local processes, or a Dask cluster."""

import os
import signal
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import BrokenExecutor, Executor, Future
from contextlib import ExitStack
from importlib import import_module
from typing import TypeVar

from ontology_packs.errors import BadUserInput, OntovaultError

Item = TypeVar("Item")
Batch = TypeVar("Batch")
Result = TypeVar("Result")

BATCH_NOTES = 250
BATCH_BYTES = 1_000_000
HEAVY_BYTES = 1_500_000  # less text than this would not repay starting a process
MAX_PROCESSES = 4  # more would only wait for the single writer
_CONNECT_SECONDS = 10


def batched(items: Iterable[Item], size_of: Callable[[Item], int] = lambda item: 0) -> Iterator[list[Item]]:
    """The items in lists of up to `BATCH_NOTES`, or of about `BATCH_BYTES`."""
    batch: list[Item] = []
    size = 0
    for item in items:
        batch.append(item)
        size += size_of(item)
        if len(batch) >= BATCH_NOTES or size >= BATCH_BYTES:
            yield batch
            batch = []
            size = 0
    if batch:
        yield batch


class Workers:
    """Runs a function over batches. Its processes, or its link to the cluster, start when first needed."""

    def __init__(self, scheduler: str | None = None, processes: int | None = None) -> None:
        self.scheduler = scheduler
        cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
        self.processes = processes or min(cores, MAX_PROCESSES)
        self._size = self.processes  # or the threads of a cluster, once it is reached
        self._executor: Executor | None = None
        self._cleanup = ExitStack()
        self._starting = threading.Lock()

    def map(self, function: Callable[[Batch], Result], batches: Iterable[Batch], *, heavy: bool) -> Iterator[Result]:
        """Results in order, with few batches in flight. Only a cluster takes work that is not `heavy`."""
        if not self.scheduler and (self._size == 1 or not heavy):
            return map(function, batches)
        return self._results(self._started().submit(function, batch) for batch in batches)

    def prepare(self, module: str) -> None:
        """Has local processes import a module now, while this one does its own imports."""
        if not self.scheduler and self._size > 1:
            for _ in range(self._size):
                self._started().submit(_load, module)

    def _results(self, submitted: Iterator[Future[Result]]) -> Iterator[Result]:
        running = deque[Future[Result]]()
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

        pool = ProcessPoolExecutor(self._size, get_context("spawn"), initializer=serve_parent)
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


def _load(module: str) -> None:
    import_module(module)


def serve_parent() -> None:
    """Sets up a worker process: it leaves Ctrl-C to its parent, and ends when that does, even by a kill."""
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
    atexit.register(os._exit, 0)  # a worker holds nothing, and unloading its libraries takes time
