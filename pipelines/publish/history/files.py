"""Recording the files that a generation adds, edits, renames and deletes."""

import sqlite3
from collections.abc import Collection, Hashable, Mapping
from posixpath import basename
from typing import NamedTuple

from index_store.disk.sql import IN_LIST, json_list
from index_store.generation.writer import Writer
from index_store.stores.history import FILES_STARTED, FileChangeRow
from index_store.vault.listing import modified_ns, size_of
from pipelines.publish.history.renames import sole_pairs


class _File(NamedTuple):
    hash: str | None  # None for a file that is not read, or not yet
    size: int | None
    modified_ns: int | None


_Files = dict[str, _File]  # by path


class FileHistory:
    """Compares a generation's files with those that the history last saw, and records the difference."""

    def __init__(self, history: sqlite3.Connection, writer: Writer) -> None:
        """Make it before the writer changes anything: the history of files starts from the last generation."""
        self._history = history
        self._writer = writer
        if writer.previous and self._start(writer.previous.indexed_at):
            self._keep(self._published(None))

    def record(self, at: str, paths: Collection[str] | None, renames: Mapping[str, str]) -> None:
        """Records what has happened to the files, as of the time `at`.

        `paths` are all that may have changed, or None for any. `renames` are those that are known already.
        """
        is_first = self._start(at)
        before = self._known(paths)
        now = self._published(paths)
        moves = _moves(before, now, renames)
        gone = before.keys() - now.keys()
        changes = [FileChangeRow(at, "deleted", path) for path in gone.difference(moves.values())]
        for path, file in now.items():
            old = before.get(moves.get(path, path))
            if path in moves:
                changes.append(FileChangeRow(at, "renamed", path, moves[path]))
            if old is None:
                changes.append(FileChangeRow(at, "added", path))
            elif _is_edited(old, file):
                changes.append(FileChangeRow(at, "edited", path))
            elif file.hash is None:  # it keeps its last hash until it is read again
                now[path] = file._replace(hash=old.hash)
        if not is_first:
            changes.sort(key=lambda change: change.path)
            self._history.executemany("INSERT INTO file_changes VALUES (?, ?, ?, ?)", changes)
        self._history.execute(f"DELETE FROM latest_files WHERE path {IN_LIST}", [json_list(gone)])
        self._keep({path: file for path, file in now.items() if before.get(path) != file})

    def _start(self, at: str) -> bool:
        """Starts the history of files at this time. Returns False if it had started before."""
        return bool(self._history.execute("INSERT OR IGNORE INTO meta VALUES (?, ?)", [FILES_STARTED, at]).rowcount)

    def _known(self, paths: Collection[str] | None) -> _Files:
        """These files, or all, as the history last saw them."""
        rows = self._history.execute(*_select("path, hash, size, modified_ns FROM latest_files", paths))
        return {path: _File(*rest) for path, *rest in rows}

    def _published(self, paths: Collection[str] | None) -> _Files:
        """These files, or all, as the index has them."""
        files = {}
        for path, file_hash, stamp in self._writer.rows(*_select("path, hash, stamp FROM files", paths)):
            if stamp:
                files[path] = _File(file_hash, size_of(stamp), modified_ns(stamp))
            else:
                files[path] = _File(file_hash, size=None, modified_ns=None)
        return files

    def _keep(self, files: _Files) -> None:
        """Stores these files as the ones that the next generation is compared with."""
        rows = ((path, *file) for path, file in files.items())
        self._history.executemany("INSERT OR REPLACE INTO latest_files VALUES (?, ?, ?, ?)", rows)


def _select(source: str, paths: Collection[str] | None) -> tuple[str, list[str]]:
    """A query and its parameters, for the rows of these paths or for all."""
    if paths is None:
        return f"SELECT {source}", []
    return f"SELECT {source} WHERE path {IN_LIST}", [json_list(paths)]


def _is_edited(old: _File, new: _File) -> bool:
    """Whether its hash differs, or else its size. A new time is no edit, since a copy or a checkout gives one."""
    if old.hash and new.hash:
        return old.hash != new.hash
    return None not in (old.size, new.size) and old.size != new.size


def _moves(before: _Files, now: _Files, renames: Mapping[str, str]) -> dict[str, str]:
    """The old path of each moved file, by its new path. `renames` has those that are known, new by old."""
    gone = {path: file for path, file in before.items() if path not in now}
    come = {path: file for path, file in now.items() if path not in before}
    if not (gone and come):
        return {}
    moves = {new: old for old, new in renames.items() if old in gone and new in come}
    for key_of in (_bytes_and_name, _bytes, _size_and_time):  # the surest first
        taken = set(moves.values())
        old_keys = {path: key_of(path, file) for path, file in gone.items() if path not in taken}
        new_keys = {path: key_of(path, file) for path, file in come.items() if path not in moves}
        for old, new in sole_pairs(old_keys, new_keys):
            old_hash = gone[old].hash
            new_hash = come[new].hash
            if old_hash == new_hash or not (old_hash and new_hash):
                moves[new] = old
    return moves


def _bytes_and_name(path: str, file: _File) -> Hashable:
    return (file.hash, basename(path)) if file.hash else None


def _bytes(path: str, file: _File) -> Hashable:
    """None for an empty file, whose bytes are those of any other."""
    return file.hash if file.size else None


def _size_and_time(path: str, file: _File) -> Hashable:
    """What a move keeps of a file that is still to be read, and so has no hash."""
    return (file.size, file.modified_ns) if file.size else None
