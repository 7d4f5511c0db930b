"""Writing and withdrawing notes, and keeping track of what that affects."""

import json
from collections.abc import Iterable, Iterator
from typing import Any

from msgspec import msgpack

from index_store.disk.sql import IN_LIST, json_list
from index_store.generation.writer import Writer
from index_store.reads.links import LinkResolver
from index_store.schema.tables import AttachedRow, LinkRow, MemberRow
from index_store.stores.cache import Cache
from ontology_packs.names import name_key
from pipelines.publish.note_rows import FileToPublish, RowBatch, note_rows
from pipelines.runtime.workers import Workers
from pipelines.stages.extracting.quick import results_of
from pipelines.stages.methods import quick_methods
from pipelines.stages.reading.parsed import parsed_of
from pipelines.stages.recipe import Recipe

EntityKey = tuple[str, str]  # type name and id


class NotePublisher:
    def __init__(self, recipe: Recipe, workers: Workers, cache: Cache, writer: Writer, pending: set[str]) -> None:
        """`pending` are the attachments to publish as not yet read."""
        self._pending = pending
        self.touched: set[EntityKey] = set()
        self.paths: set[str] = set()  # of the files that were written
        self.links = LinkResolver(writer.connection)
        self._recipe = recipe
        self._workers = workers
        self._cache = cache
        self._writer = writer
        self._last_id: int = writer.rows("SELECT coalesce(max(id), 0) FROM notes")[0][0]
        self._moved_names: set[str] = set()
        self._old_claims: dict[str, tuple[Any, ...]] = {}

    def withdraw(self, paths: list[str]) -> None:
        sql = f"SELECT path, entity_type, entity_id, role, names FROM entity_notes WHERE path {IN_LIST}"
        for path, *claim in self._writer.rows(sql, [json_list(paths)]):
            self._old_claims[path] = tuple(claim)
        self.touch(paths)
        self._writer.delete_notes(paths)

    def touch(self, paths: list[str]) -> None:
        """For files whose own rows stay, though their entities' do not."""
        for table in ("entity_notes", "_attached"):
            sql = f"SELECT entity_type, entity_id FROM {table} WHERE path {IN_LIST}"
            self.touched.update(self._writer.rows(sql, [json_list(paths)]))

    def relink(self, added_or_removed: list[str]) -> None:
        """A file that comes or goes can change where any link of its name leads."""
        if self._writer.previous is None:
            return
        keys = set(map(name_key, added_or_removed))
        self._moved_names |= keys
        sql = f"SELECT path, position, target, target_path FROM links WHERE name_key {IN_LIST}"
        moved = [
            (now, path, position)
            for path, position, target, before in self._writer.rows(sql, [json_list(keys)])
            if (now := self.links.resolve(target, path)) != before
        ]
        self._writer.connection.executemany("UPDATE links SET target_path = ? WHERE path = ? AND position = ?", moved)

    def changed_names(self) -> set[str]:
        """The names by which a reference may now lead somewhere else."""
        gone = (name for claim in self._old_claims.values() for name in json.loads(claim[-1]))
        return self._moved_names | set(gone)

    def add(self, batches: Iterable[list[str]], *, heavy: bool) -> Iterator[int]:
        """Takes batches of paths, and gives the number of notes in each as it is written."""
        for encoded in self._workers.map(note_rows, map(self._row_batch, batches), heavy=heavy):
            rows: dict[str, list[Any]] = msgpack.decode(encoded)
            links = map(LinkRow._make, rows.get("links", ()))
            rows["links"] = [(*link[:-1], self.links.resolve(link.target, link.path)) for link in links]
            for member in map(MemberRow._make, rows.get("entity_notes", ())):
                self.touched.add(entity := (member.entity_type, member.entity_id))
                if self._old_claims.get(member.path) == (*entity, member.role, member.names):
                    del self._old_claims[member.path]
                elif self._writer.previous:
                    self._moved_names.update(json.loads(member.names))
            self.touched.update(
                (row.entity_type, row.entity_id) for row in map(AttachedRow._make, rows.get("_attached", ()))
            )
            for table, of_table in rows.items():
                self._writer.insert(table, of_table)
            yield len(rows.get("notes", ()))

    def _row_batch(self, paths: list[str]) -> RowBatch:
        catalog = self._recipe.catalog
        self.paths.update(paths)
        files = self._cache.files(paths)
        entries = {
            file.path: FileToPublish(file, None if file.path in self._pending else parsed, [], [])
            for file, parsed in zip(files, parsed_of(self._cache, files), strict=True)
        }
        members = [file for file in files if file.text_hash] + self._cache.members(
            f.path for f in files if f.is_attachment
        )
        for member, results in zip(members, results_of(self._cache, catalog, quick_methods(), members), strict=True):
            entry = entries[member.path]
            entry.results.extend(results if entry.parsed else ())
            entry.owners.append((member.type_name or "", member.entity_id or ""))
        first_id, self._last_id = self._last_id + 1, self._last_id + len(files)
        return RowBatch(catalog.document, self._recipe.settings.packs is not None, first_id, list(entries.values()))
