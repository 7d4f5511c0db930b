"""The files that a generation has to publish again, and those that it has to withdraw."""

from dataclasses import dataclass
from typing import NamedTuple

from index_store.disk.sql import IN_LIST, json_list
from index_store.generation.writer import Writer
from index_store.schema.tables import FileRow
from index_store.stores.cache import Cache
from index_store.vault.listing import modified_ns, size_of
from ontology_packs.names import name_key
from pipelines.publish.notes import NotePublisher
from pipelines.runtime.runner import Runner
from pipelines.runtime.workers import HEAVY_BYTES, batched
from pipelines.stages.recipe import Recipe

_WAS_READ = {"notes": "attachment ISNULL", "attachments": "attachment != 'unreadable'"}


class ChangedFile(NamedTuple):
    path: str
    stamp: str | None
    hash: str | None
    publish_key: str
    is_note: bool
    is_read: bool  # of an attachment
    has_new_content: bool  # and not just a new stamp
    has_new_slow_result: bool


@dataclass
class ChangedFiles:
    """How the cache differs from the last generation."""

    changed: list[ChangedFile]
    removed: list[str]
    pending: set[str]  # the attachments that are yet to be read

    @classmethod
    def since(cls, revision: int, cache: Cache, writer: Writer, pending: set[str]) -> "ChangedFiles":
        sql = """SELECT path, stamp, hash, publish_key, membership NOTNULL, parsed_hash NOTNULL, content_revision > ?1,
                 slow_revision > ?1 FROM files WHERE revision > ?1"""
        changed = sorted(map(ChangedFile._make, cache.rows(sql, [revision])))
        return cls(changed, _removed(cache, writer, changed), pending)

    @property
    def changed_paths(self) -> list[str]:
        return [file.path for file in self.changed]

    @property
    def paths(self) -> list[str]:
        return [*self.removed, *self.changed_paths]

    def keep_last_hashes(self, writer: Writer) -> None:
        """Leaves each pending attachment its last hash, so that reading it later tells added from changed."""
        sql = f"SELECT path, hash FROM files WHERE path {IN_LIST}"
        hashes = dict(writer.rows(sql, [json_list(self.pending)]))
        self.changed = [
            file._replace(hash=hashes.get(file.path)) if file.path in self.pending else file for file in self.changed
        ]

    def counts(self, writer: Writer, *, afresh: bool) -> dict[str, int]:
        """How many notes and attachments were added, changed and removed. Call it before `write`."""
        settled = [file for file in self.changed if file.path not in self.pending]
        paths = json_list([*(file.path for file in settled), *self.removed])
        hashes = {
            "notes": {file.path: file.hash for file in self.changed if file.is_note},
            "attachments": {file.path: file.hash for file in settled if file.is_read},
        }
        counts = {}
        for kind, now in hashes.items():
            sql = f"""SELECT path, hash FROM notes JOIN files USING (path)
                      WHERE path {IN_LIST} AND hash NOTNULL AND {_WAS_READ[kind]}"""
            before = {} if afresh else dict(writer.rows(sql, [paths]))
            counts[f"{kind} added"] = len(now.keys() - before.keys())
            counts[f"{kind} changed"] = sum(before.get(path, content) != content for path, content in now.items())
            counts[f"{kind} removed"] = len(before.keys() - now.keys())
        return counts

    def write(self, recipe: Recipe, runner: Runner, cache: Cache, writer: Writer) -> NotePublisher:
        """Writes the rows that the files yield by themselves. What it returns knows which entities that touched."""
        known = self._write_listing(writer)
        sizes = {file.path: size_of(file.stamp) if file.stamp else 0 for file in self.changed if file.has_new_content}
        notes = NotePublisher(recipe, runner.workers, cache, writer, self.pending)
        notes.withdraw([*self.removed, *known.intersection(sizes)])
        notes.touch([file.path for file in self.changed if file.has_new_slow_result])
        notes.relink([*self.removed, *sizes.keys() - known])
        with runner.progress.track("Publishing notes", len(sizes)) as advance:
            for written in notes.add(batched(sizes, sizes.__getitem__), heavy=sum(sizes.values()) > HEAVY_BYTES):
                advance(written)
        return notes

    def _write_listing(self, writer: Writer) -> set[str]:
        """Writes the table `files`, and returns those of the paths that were in it before."""
        replaced = writer.rows(f"DELETE FROM files WHERE path {IN_LIST} RETURNING path", [json_list(self.paths)])
        rows = [
            FileRow(file.path, name_key(file.path), file.stamp, file.hash, file.publish_key) for file in self.changed
        ]
        writer.insert("files", rows)
        writer.connection.executemany(
            "UPDATE notes SET modified_ns = ? WHERE path = ?",
            ((modified_ns(file.stamp), file.path) for file in self.changed if file.stamp and not file.has_new_content),
        )
        return {path for (path,) in replaced}


def _removed(cache: Cache, writer: Writer, changed: list[ChangedFile]) -> list[str]:
    """The published paths that the cache no longer has. Counting first shows, at little cost, whether there are any."""
    count = "SELECT count(*) FROM files"
    [(published,)] = writer.rows(count)
    [(staged,)] = cache.rows(count)
    [(known,)] = writer.rows(f"{count} WHERE path {IN_LIST}", [json_list(file.path for file in changed)])
    if published + len(changed) - known == staged:
        return []
    listing = "SELECT path FROM files"
    return sorted(path for (path,) in {*writer.rows(listing)} - {*cache.rows(listing)})
