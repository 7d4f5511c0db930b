"""Hearing of saves in a vault."""

import os
from collections.abc import Iterator
from threading import Event

from index_store.disk.locations import Locations
from index_store.vault.obsidian_config import CONFIG_FILES

RETRY_SECONDS = 3
_QUIET_MS = 50  # a burst of saves has ended after this long without one
_LONGEST_BURST_MS = 2000


def file_events(locations: Locations, stop: Event) -> Iterator[bool]:
    """True after a burst of changes, and False a few times a second."""
    import watchfiles

    while not stop.is_set():
        try:
            watched, is_new = os.stat(locations.vault).st_ino, True
            for changes in watchfiles.watch(
                locations.vault,
                watch_filter=lambda _, path: _matters(locations, path),
                debounce=_LONGEST_BURST_MS,
                step=_QUIET_MS,
                stop_event=stop,
                rust_timeout=200,
                yield_on_timeout=True,
                ignore_permission_denied=True,
            ):
                yield bool(changes) or is_new  # a save before the watch began raised no event
                is_new = False
                if os.stat(locations.vault).st_ino != watched:
                    break
        except (OSError, RuntimeError):  # the folder is gone, or the system will not watch it: poll
            yield True
            stop.wait(RETRY_SECONDS)


def _matters(locations: Locations, path: str) -> bool:
    inside = path.removeprefix(str(locations.vault)).replace(os.sep, "/")
    if path.startswith(f"{locations.index}{os.sep}"):
        return False
    return "/." not in inside or inside.endswith((*CONFIG_FILES, ".icloud", ".jsonl"))
