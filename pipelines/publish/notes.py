"""Writing and withdrawing notes, and keeping track of what that affects."""

import json
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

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


class _Claim(NamedTuple):
    """A note's place in an entity."""

    entity_type: str
    entity_id: str
    role: str
    names: str  # by which a reference finds the note, as JSON


class NotePublisher:
    """Writes the rows that files yield by themselves, and notes which entities and names that affects."""

    def __init__(self, recipe: Recipe, workers: Workers, cache: Cache, writer: Writer, pending: set[str]) -> None:
        """`pending` are the attachments to publish as not yet read."""
        self.touched: set[EntityKey] = set()
        self.paths: set[str] = set()  # of the files that were written
        self.links = LinkResolver(writer.connection)
        self._recipe = recipe
        self._workers = workers
        self._cache = cache
        self._writer = writer
        self._pending = pending
        [(last_id,)] = writer.rows("SELECT coalesce(max(id), 0) FROM notes")
        self._next_id: int = last_id + 1
        self._moved_names: set[str] = set()
        self._withdrawn_claims: dict[str, _Claim] = {}  # by path, until the note makes the same claim again

    def withdraw(self, paths: list[str]) -> None:
        """Deletes the rows of files that have gone, or that are about to be written again."""
        sql = f"SELECT path, entity_type, entity_id, role, names FROM entity_notes WHERE path {IN_LIST}"
        for path, *claim in self._writer.rows(sql, [json_list(paths)]):
            self._withdrawn_claims[path] = _Claim._make(claim)
        self.touch(paths)
        self._writer.delete_notes(paths)

    def touch(self, paths: list[str]) -> None:
        """Marks the entities of these files to be published again."""
        for table in ("entity_notes", "_attached"):
            sql = f"SELECT entity_type, entity_id FROM {table} WHERE path {IN_LIST}"
            self.touched.update(self._writer.rows(sql, [json_list(paths)]))

    def relink(self, added_or_removed: list[str]) -> None:
        """Resolves again each link that shares its name with a file that came or went."""
        if self._writer.previous is None:
            return
        keys = set(map(name_key, added_or_removed))
        self._moved_names |= keys
        sql = f"SELECT path, position, target, target_path FROM links WHERE name_key {IN_LIST}"
        moved = []
        for path, position, target, led_to in self._writer.rows(sql, [json_list(keys)]):
            leads_to = self.links.resolve(target, path)
            if leads_to != led_to:
                moved.append((leads_to, path, position))
        self._writer.connection.executemany("UPDATE links SET target_path = ? WHERE path = ? AND position = ?", moved)

    def changed_names(self) -> set[str]:
        """The names by which a reference may now lead somewhere else."""
        withdrawn = {name for claim in self._withdrawn_claims.values() for name in json.loads(claim.names)}
        return self._moved_names | withdrawn

    def add(self, batches: Iterable[list[str]], *, heavy: bool) -> Iterator[int]:
        """Writes batches of paths, and gives the number of notes in each as it is written."""
        for encoded in self._workers.map(note_rows, map(self._row_batch, batches), heavy=heavy):
            rows: dict[str, list[Any]] = msgpack.decode(encoded)
            rows["links"] = [self._with_target(LinkRow._make(link)) for link in rows.get("links", ())]
            for member in map(MemberRow._make, rows.get("entity_notes", ())):
                self._note_claim(member)
            for attached in map(AttachedRow._make, rows.get("_attached", ())):
                self.touched.add((attached.entity_type, attached.entity_id))
            for table, of_table in rows.items():
                self._writer.insert(table, of_table)
            yield len(rows.get("notes", ()))

    def _with_target(self, link: LinkRow) -> LinkRow:
        return link._replace(target_path=self.links.resolve(link.target, link.path))

    def _note_claim(self, member: MemberRow) -> None:
        """Marks the note's entity as touched, and its names as moved unless its claim is the one of before."""
        self.touched.add((member.entity_type, member.entity_id))
        if not self._writer.previous:
            return
        claim = _Claim(member.entity_type, member.entity_id, member.role, member.names)
        if self._withdrawn_claims.get(member.path) == claim:
            del self._withdrawn_claims[member.path]
        else:
            self._moved_names.update(json.loads(member.names))

    def _row_batch(self, paths: list[str]) -> RowBatch:
        """All that a worker needs of these files to make their rows."""
        catalog = self._recipe.catalog
        self.paths.update(paths)
        files = self._cache.files(paths)
        entries = {}
        for file, parsed in zip(files, parsed_of(self._cache, files), strict=True):
            entries[file.path] = FileToPublish(file, None if file.path in self._pending else parsed, [], [])
        members = [file for file in files if file.text_hash]
        members += self._cache.members(file.path for file in files if file.is_attachment)
        for member, results in zip(members, results_of(self._cache, catalog, quick_methods(), members), strict=True):
            entry = entries[member.path]
            if entry.parsed:
                entry.results.extend(results)
            entry.owners.append((member.type_name or "", member.entity_id or ""))
        first_id = self._next_id
        self._next_id += len(files)
        return RowBatch(catalog.document, self._recipe.settings.packs is not None, first_id, list(entries.values()))
