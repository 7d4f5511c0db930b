"""Replacing and removing files so that a crash leaves no half of one."""

import os
import tempfile
from pathlib import Path


def write_atomically(file: Path, data: bytes, *, overwrite: bool = True) -> None:
    """Raises `FileExistsError` if the file exists and `overwrite` is off."""
    with tempfile.TemporaryDirectory(dir=file.parent, prefix=".ontovault-") as folder:
        draft = Path(folder, "draft")
        with draft.open("wb") as stream:
            stream.write(data)
            stream.flush()
            os.fsync(stream.fileno())
        if not overwrite:
            os.link(draft, file)
            return
        if file.exists():
            draft.chmod(file.stat().st_mode)
        draft.replace(file)


def remove_database(file: Path) -> None:
    for suffix in ("", "-wal", "-shm", "-journal"):
        Path(f"{file}{suffix}").unlink(missing_ok=True)
