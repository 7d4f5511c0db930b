"""Worker processes for files that nobody has vouched for: a crash, a hang or a blow-up costs one item.

Each worker has a pipe of its own. The pools of libraries share a queue and its lock, which a killed worker may hold.
"""

import faulthandler
import os
import sys
import time
from collections.abc import Callable, Generator, Iterable
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice
from multiprocessing import get_context
from multiprocessing.connection import wait
from typing import Any, Generic, TypeVar

from ontology_packs.errors import OntovaultError, shorten
from pipelines.runtime.workers import serve_parent

Item = TypeVar("Item")
Result = TypeVar("Result")

SECONDS = 120.0
_GIB = 2**30
MEMORY_BYTES = 3 * _GIB
_PYTHON_FAILED = 1  # the exit code after an uncaught error, and also after a timeout


@dataclass(frozen=True)
class WorkerFailure:
    cause: str  # a sentence for people


def guarded_map(
    function: Callable[[Item], Result],
    items: Iterable[Item],
    *,
    processes: int,
    seconds: float = SECONDS,
    memory_bytes: int = MEMORY_BYTES,
) -> Generator[tuple[Item, Result | WorkerFailure], None, None]:
    """Calls a function on each item in a worker process, and yields the items with their results as they come.

    Each process has one item at a time. Closing the iterator ends the processes at once.
    """
    waiting = iter(items)
    workers: list[Worker[Item]] = []
    try:
        for item in islice(waiting, max(processes, 1)):
            workers.append(Worker(function, seconds, memory_bytes))
            workers[-1].begin(item)
        while workers:
            ready = wait([worker.pipe for worker in workers])
            worker = next(worker for worker in workers if worker.pipe in ready)
            done = (worker.item, worker.result())
            workers.remove(worker)
            workers.append(worker)  # at the back, so that none is starved
            try:
                item = next(waiting)
            except StopIteration:
                workers.remove(worker)
                worker.end()
            else:
                worker.begin(item)
            yield done
    finally:
        for worker in workers:
            worker.end()


class Worker(Generic[Item]):
    """A process that works on one item at a time. After a failure, the next item gets a new process."""

    def __init__(self, function: Callable[[Item], Any], seconds: float, memory_bytes: int) -> None:
        self._function = function
        self._seconds = seconds
        self._memory_bytes = memory_bytes
        self._process: Any = None

    def begin(self, item: Item) -> None:
        if not (self._process and self._process.is_alive()):
            self.end()
            self._start()
        self.item = item
        self._begun = time.monotonic()
        with suppress(OSError):  # `result` finds that it has died
            self.pipe.send(item)

    def result(self) -> Any:
        """Waits for what the function gives for the item, or for a `WorkerFailure`."""
        try:
            result = self.pipe.recv()
        except (EOFError, OSError):
            result = self._cause_of_death()
        if isinstance(result, WorkerFailure):
            self.end()  # what went wrong may have left it in any state
        return result

    def end(self) -> None:
        if self._process:
            self._process.kill()
            self._process.join()
            self.pipe.close()
            self._process = None

    def _start(self) -> None:
        context = get_context("spawn")
        self.pipe, its_end = context.Pipe()
        arguments = (its_end, self._function, self._seconds, self._memory_bytes)
        process = context.Process(target=_serve, args=arguments, daemon=True)
        with its_end:
            process.start()
        self._process = process

    def _cause_of_death(self) -> WorkerFailure:
        self._process.join(timeout=1)
        if self._process.exitcode != _PYTHON_FAILED:
            return WorkerFailure("Its reader crashed, or ran out of memory. It may be damaged: export it again.")
        if time.monotonic() - self._begun >= self._seconds:
            return WorkerFailure(f"Reading it took over the limit of {self._seconds:g} seconds. Split it.")
        # No item is to blame, and none should be remembered as unreadable.
        raise OntovaultError("A worker process could not start. Its error is printed above.") from None


def _serve(pipe: Any, function: Callable[[Any], Any], seconds: float, memory_bytes: int) -> None:
    """A worker's loop: within the limits, it sends back the result for each item that it is sent."""
    serve_parent()
    os.environ["OPENBLAS_NUM_THREADS"] = "1"  # each thread's buffers would count against the limit
    if sys.platform == "linux":
        import resource

        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        with suppress(ValueError):  # a lower limit is in force
            resource.setrlimit(resource.RLIMIT_DATA, (memory_bytes, memory_bytes))
    with open(os.devnull, "w") as nowhere, suppress(EOFError, OSError):
        while True:
            item = pipe.recv()
            # This clock needs neither the interpreter, which a hang may hold, nor a parent that is watching.
            faulthandler.dump_traceback_later(seconds, exit=True, file=nowhere)
            result = _attempt(function, item, memory_bytes)
            faulthandler.cancel_dump_traceback_later()
            pipe.send(result)


def _attempt(function: Callable[[Any], Any], item: Any, memory_bytes: int) -> Any:
    try:
        return function(item)
    except MemoryError:
        return WorkerFailure(f"Reading it needs over the limit of {memory_bytes / _GIB:g} GiB of memory. Split it.")
    except Exception as error:
        return WorkerFailure(f"Its reader failed ({type(error).__name__}: {shorten(str(error))}). Export it again.")
