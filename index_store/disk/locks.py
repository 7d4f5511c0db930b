"""The file locks that every writer of an index shares. The system frees them when a process dies."""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from enum import Enum

from filelock import FileLock, Timeout

from index_store.disk.locations import Locations


class Lock(Enum):
    """The locks, in the only order in which a thread may take them. Each value says what its holder is doing."""

    DECIDING = "recording decisions for"
    READING_ATTACHMENTS = "reading the attachments of"
    TRAINING = "training on"
    FILLING = "filling the empty fields of"
    EMBEDDING = "embedding"
    RECORDING = "telling Dagster of the updates to"
    INDEXING = "indexing"

    @property
    def position(self) -> int:
        return list(Lock).index(self)


class LockOrderError(RuntimeError):
    """A lock was asked for out of order, which could deadlock with another process. It is a bug in ontovault."""


class _HeldLocks(threading.local):
    def __init__(self) -> None:
        self.by_index: dict[Locations, list[Lock]] = {}


_held = _HeldLocks()


@contextmanager
def locked(
    locations: Locations, lock: Lock, say: Callable[[str], None] = lambda message: None, *, seconds: float = -1
) -> Iterator[None]:
    """Holds a lock, which the same thread may take again. With `seconds`, raises `TimeoutError` after so long."""
    held = _held.by_index.setdefault(locations, [])
    if lock in held:
        yield
        return
    if held and held[-1].position > lock.position:
        raise LockOrderError(f"{lock.name} must be taken before {held[-1].name}, which this thread holds.")
    locations.index.mkdir(parents=True, exist_ok=True)
    file_lock = FileLock(locations.index / f"{lock.name.lower()}.lock")
    try:
        file_lock.acquire(blocking=False)
    except Timeout:
        say(f"Waiting for another run that is {lock.value} this vault…")
        file_lock.acquire(timeout=seconds)
    held.append(lock)
    try:
        yield
    finally:
        held.remove(lock)
        file_lock.release()
