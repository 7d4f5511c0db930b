"""Recording the files that a generation adds, edits, renames and deletes."""

import sqlite3
from collections import Counter
from collections.abc import Callable, Collection, Hashable, Mapping
from posixpath import basename
from typing import NamedTuple

from index_store.disk.sql import IN_LIST, json_list
from index_store.generation.writer import Writer
from index_store.stores.history import FILES_STARTED, FileChangeRow
from index_store.vault.listing import modified_ns, size_of


class _File(NamedTuple):
    hash: str | None  # None for a file that is not read, or not yet
    size: int | None
    modified_ns: int | None


_Files = dict[str, _File]
# What makes two files one, the surest first. A move keeps the size and time of a file that is still to be read.
_SAMENESS: tuple[Callable[[str, _File], Hashable], ...] = (
    lambda path, file: file.hash and (file.hash, basename(path)),
    lambda path, file: file.size and file.hash,
    lambda path, file: file.size and (file.size, file.modified_ns),
)


class FileHistory:
    def __init__(self, history: sqlite3.Connection, writer: Writer) -> None:
        """Make it before the writer changes anything: the history of files starts from the last generation."""
        self._history = history
        self._writer = writer
        if writer.previous and self._start(writer.previous.indexed_at):
            self._keep(self._published(None))

    def record(self, at: str, paths: Collection[str] | None, renames: Mapping[str, str]) -> None:
        """`paths` are all that may have changed, or None for any. `renames` are those that are known already."""
        is_first = self._start(at)
        before = self._known(paths)
        now = self._published(paths)
        moves = _moves(before, now, renames)
        changes = [FileChangeRow(at, "deleted", path) for path in before.keys() - now.keys() - {*moves.values()}]
        for path, file in now.items():
            old = before.get(moves.get(path, path))
            if path in moves:
                changes.append(FileChangeRow(at, "renamed", path, moves[path]))
            if old is None:
                changes.append(FileChangeRow(at, "added", path))
            elif _is_edited(old, file):
                changes.append(FileChangeRow(at, "edited", path))
            elif file.hash is None:
                now[path] = file._replace(hash=old.hash)
        if not is_first:
            changes.sort(key=lambda change: change.path)
            self._history.executemany("INSERT INTO file_changes VALUES (?, ?, ?, ?)", changes)
        self._history.execute(f"DELETE FROM latest_files WHERE path {IN_LIST}", [json_list(before.keys() - now.keys())])
        self._keep({path: file for path, file in now.items() if before.get(path) != file})

    def _start(self, at: str) -> bool:
        """False if it had started before."""
        return bool(self._history.execute("INSERT OR IGNORE INTO meta VALUES (?, ?)", [FILES_STARTED, at]).rowcount)

    def _known(self, paths: Collection[str] | None) -> _Files:
        rows = self._history.execute(*_select("path, hash, size, modified_ns FROM latest_files", paths))
        return {path: _File(*rest) for path, *rest in rows}

    def _published(self, paths: Collection[str] | None) -> _Files:
        return {
            path: _File(content, size_of(stamp), modified_ns(stamp)) if stamp else _File(content, None, None)
            for path, content, stamp in self._writer.rows(*_select("path, hash, stamp FROM files", paths))
        }

    def _keep(self, files: _Files) -> None:
        rows = ((path, *file) for path, file in files.items())
        self._history.executemany("INSERT OR REPLACE INTO latest_files VALUES (?, ?, ?, ?)", rows)


def _select(source: str, paths: Collection[str] | None) -> tuple[str, list[str]]:
    if paths is None:
        return f"SELECT {source}", []
    return f"SELECT {source} WHERE path {IN_LIST}", [json_list(paths)]


def _is_edited(old: _File, new: _File) -> bool:
    """A new time alone is no edit, since a copy or a checkout gives one."""
    if old.hash and new.hash:
        return old.hash != new.hash
    return None not in (old.size, new.size) and old.size != new.size


def _moves(before: _Files, now: _Files, renames: Mapping[str, str]) -> dict[str, str]:
    """The old path by the new. Files are paired only where each is alone with its like."""
    gone = {path: file for path, file in before.items() if path not in now}
    come = {path: file for path, file in now.items() if path not in before}
    moves = {new: old for old, new in renames.items() if old in gone and new in come}
    for sameness in _SAMENESS if gone and come else ():
        taken = set(moves.values())
        old_keys = {path: sameness(path, file) for path, file in gone.items() if path not in taken}
        new_keys = {path: sameness(path, file) for path, file in come.items() if path not in moves}
        uses = Counter([*old_keys.values(), *new_keys.values()])
        by_key = {key: path for path, key in old_keys.items() if key and uses[key] == 2}
        for path, key in new_keys.items():
            if key in by_key and (come[path].hash in (None, gone[by_key[key]].hash) or not gone[by_key[key]].hash):
                moves[path] = by_key[key]
    return moves
