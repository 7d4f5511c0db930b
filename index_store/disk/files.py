"""Replacing and removing files so that a crash leaves no half of one."""

import os
import time
from contextlib import suppress
from pathlib import Path

_PAUSES = (0.01, 0.05, 0.2, 1.0)


def write_atomically(file: Path, data: bytes, *, overwrite: bool = True, writer: str | None = None) -> None:
    """Writes a file whole, or not at all. Raises `FileExistsError` if it exists and `overwrite` is off.

    A `writer` that holds a lock gives its name to the draft, and so clears away the one that a kill has left.
    """
    draft = file.with_name(f".ontovault-{writer or os.urandom(6).hex()}")
    try:
        draft.unlink(missing_ok=True)
        with draft.open("xb") as stream:
            stream.write(data)
            stream.flush()
            os.fsync(stream.fileno())
        if not overwrite:
            file.touch(exist_ok=False)  # claims the name: exFAT and some synced folders have no hard links
        if file.exists():
            draft.chmod(file.stat().st_mode)
        _replace(draft, file)
        if os.name == "posix":  # or a power cut could bring the old file back
            with suppress(OSError):
                folder = os.open(file.parent, os.O_RDONLY)
                try:
                    os.fsync(folder)
                finally:
                    os.close(folder)
    finally:
        draft.unlink(missing_ok=True)


def _replace(draft: Path, file: Path) -> None:
    """Puts the draft in the file's place. Windows refuses for a moment while a sync tool or a scanner has it open."""
    for pause in _PAUSES:
        try:
            return os.replace(draft, file)
        except PermissionError:
            time.sleep(pause)
    return os.replace(draft, file)


def remove_database(file: Path) -> None:
    for suffix in ("", "-wal", "-shm", "-journal"):
        Path(f"{file}{suffix}").unlink(missing_ok=True)
