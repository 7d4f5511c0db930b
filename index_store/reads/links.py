"""Which file a link means, by Obsidian's rules, and which notes link to which."""

import posixpath
import sqlite3
from collections.abc import Callable
from functools import lru_cache

from ontology_packs.names import fold, name_key

_REMEMBERED_LINKS = 50_000


class LinkResolver:
    """Finds the file that a link means, and remembers what it has looked up."""

    def __init__(self, files: sqlite3.Connection | Callable[[str], list[str]]) -> None:
        """`files` is an index, or gives the paths that share a name."""
        self._files = files
        self._resolved = lru_cache(maxsize=_REMEMBERED_LINKS)(self._resolve)
        self._namesakes: dict[str, dict[str, list[str]]] = {}
        self._shortest: dict[str, str | None] = {}

    def resolve(self, target: str, source: str) -> str | None:
        """The path of the file that a link in the note `source` means, or None if the link is broken."""
        return self._resolved(target, source.rpartition("/")[0])

    def meanings(self, target: str) -> list[str]:
        """Every file that a link could mean, wherever it stood. The first is what it means at the vault's root."""
        if (first := self.resolve(target, "")) is None:
            return []
        endings = (f"/{fold(target)}", f"/{fold(target)}.md")
        namesakes = self._namesakes_of(name_key(target)).items()
        others = (path for key, paths in namesakes if f"/{key}".endswith(endings) for path in paths)
        return list(dict.fromkeys([first, *others]))

    def _resolve(self, target: str, folder: str) -> str | None:
        namesakes = self._namesakes_of(name_key(target))
        if not namesakes:
            return None
        if target.startswith(("./", "../")):
            return _exact(namesakes, posixpath.normpath(posixpath.join(folder, target)))
        target = target.removeprefix("/")
        return (
            _exact(namesakes, target)
            or _exact(namesakes, f"{folder}/{target}")
            or self._shortest_ending(namesakes, fold(target))
        )

    def _namesakes_of(self, key: str) -> dict[str, list[str]]:
        """The paths of the files with this name, by their folded form, the shortest first."""
        if key not in self._namesakes:
            self._namesakes[key] = {}
            if isinstance(self._files, sqlite3.Connection):
                paths = [path for (path,) in self._files.execute("SELECT path FROM files WHERE name_key = ?", [key])]
            else:
                paths = self._files(key)
            for path in sorted(paths, key=lambda path: (len(path), path)):
                self._namesakes[key].setdefault(fold(path), []).append(path)
        return self._namesakes[key]

    def _shortest_ending(self, namesakes: dict[str, list[str]], target: str) -> str | None:
        """The shortest path that ends in the target."""
        if target not in self._shortest:
            endings = (f"/{target}", f"/{target}.md")
            self._shortest[target] = next((paths[0] for key, paths in namesakes.items() if key.endswith(endings)), None)
        return self._shortest[target]


def links_from(connection: sqlite3.Connection, path: str) -> list[str]:
    """The other notes that a note links to, in the order of its links."""
    sql = "SELECT target_path FROM links l JOIN notes n ON n.path = target_path WHERE l.path = ? ORDER BY position"
    return list(dict.fromkeys(target for (target,) in connection.execute(sql, [path]) if target != path))


def links_to(connection: sqlite3.Connection, path: str) -> list[str]:
    """The other notes that link to a note."""
    sql = "SELECT DISTINCT path FROM links WHERE name_key = ? AND target_path = ? AND path != target_path ORDER BY path"
    return [source for (source,) in connection.execute(sql, [name_key(path), path])]


def _exact(namesakes: dict[str, list[str]], path: str) -> str | None:
    """The file at this very path, with or without `.md`. Its own letter case is preferred."""
    has_suffix = "." in path.rpartition("/")[2]
    spellings = (path, f"{path}.md") if has_suffix else (f"{path}.md", path)
    for spelling in spellings:
        if paths := namesakes.get(fold(spelling)):
            return spelling if spelling in paths else paths[0]
    return None
