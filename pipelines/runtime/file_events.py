"""Hearing of saves in a vault."""

import os
from collections.abc import Iterator
from threading import Event

from index_store.disk.locations import Locations
from index_store.vault.obsidian_config import CONFIG_FILES

RETRY_SECONDS = 3
_QUIET_MS = 50  # a burst of saves has ended after this long without one
_LONGEST_BURST_MS = 2000
_TICK_MS = 200


def file_events(locations: Locations, stop: Event) -> Iterator[bool]:
    """Until `stop` is set, yields True after each burst of changes, and False a few times a second."""
    import watchfiles

    while not stop.is_set():
        try:
            watched_inode = os.stat(locations.vault).st_ino
            is_new = True
            for changes in watchfiles.watch(
                locations.vault,
                watch_filter=lambda _, path: _matters(locations, path),
                debounce=_LONGEST_BURST_MS,
                step=_QUIET_MS,
                stop_event=stop,
                rust_timeout=_TICK_MS,
                yield_on_timeout=True,
                ignore_permission_denied=True,
            ):
                yield bool(changes) or is_new  # a save before the watch began raised no event
                is_new = False
                if os.stat(locations.vault).st_ino != watched_inode:  # another folder has taken its place
                    break
        except (OSError, RuntimeError):  # the folder is gone, or the system will not watch it: poll
            yield True
            stop.wait(RETRY_SECONDS)


def _matters(locations: Locations, path: str) -> bool:
    """Whether a change to this file may change the facts. Of hidden files, only settings and decisions may."""
    if path.startswith(f"{locations.index}{os.sep}"):
        return False
    inside = path.removeprefix(str(locations.vault)).replace(os.sep, "/")
    is_hidden = "/." in inside
    return not is_hidden or inside.endswith((*CONFIG_FILES, ".icloud", ".jsonl"))
