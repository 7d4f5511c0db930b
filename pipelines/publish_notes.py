"""Writing and withdrawing notes, and keeping track of what that affects."""

import json
from collections.abc import Iterable, Iterator
from typing import Any

from msgspec import msgpack

from index_store.links import LinkResolver
from index_store.sql import IN_LIST, json_list
from index_store.stages import PARSED
from index_store.writer import Writer
from ontology_packs.names import name_key
from pipelines.extracting import extractor_results
from pipelines.indexer import Step
from pipelines.publish_rows import RowBatch, note_rows

EntityKey = tuple[str, str]  # type name and id

_COLUMNS = {"keyword_index": "(rowid, title, aliases, headings, properties, body)"}


class NotePublisher:
    def __init__(self, step: Step, writer: Writer) -> None:
        self.touched: set[EntityKey] = set()
        self.links = LinkResolver(writer.connection)
        self._step, self._writer = step, writer
        self._last_id: int = writer.rows("SELECT coalesce(max(id), 0) FROM notes")[0][0]
        self._moved_names: set[str] = set()
        self._old_claims: dict[str, tuple[Any, ...]] = {}

    def withdraw(self, paths: list[str]) -> None:
        sql = f"SELECT path, entity_type, entity_id, role, names FROM entity_notes WHERE path {IN_LIST}"
        for path, *claim in self._writer.rows(sql, [json_list(paths)]):
            self._old_claims[path] = tuple(claim)
            self.touched.add((claim[0], claim[1]))
        self._writer.delete_notes(paths)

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
        for encoded in self._step.indexer.workers.map(note_rows, map(self._row_batch, batches), heavy=heavy):
            rows: dict[str, list[Any]] = msgpack.decode(encoded)
            for link in rows.get("links", ()):
                link.append(self.links.resolve(link[3], link[0]))
            for path, type_name, entity_id, _, _, role, names in rows.get("entity_notes", ()):
                self.touched.add((type_name, entity_id))
                if self._old_claims.get(path) == (type_name, entity_id, role, names):
                    del self._old_claims[path]
                elif self._writer.previous:
                    self._moved_names.update(json.loads(names))
            for table, of_table in rows.items():
                self._writer.insert(table, of_table, _COLUMNS.get(table, ""))
            yield len(rows.get("notes", ()))

    def _row_batch(self, paths: list[str]) -> RowBatch:
        step, files = self._step, self._step.stages.files(paths)
        parsed = step.stages.results(PARSED, (file.parsed_key for file in files))
        results = extractor_results(step.stages, files)
        entries = [(file, parsed.get(file.parsed_key or ""), results.get(file.path, [])) for file in files]
        first_id, self._last_id = self._last_id + 1, self._last_id + len(files)
        return RowBatch(step.catalog.document, step.settings.packs is not None, first_id, entries)
