"""The rows that a single note yields."""

import json
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Any

import msgspec

from extractors.evidence import Extraction
from extractors.membership import Membership, counted_properties
from extractors.note import Note, Property, blanked, texts_of
from extractors.resolution import count_declared
from index_store.chunk_keys import chunk_key
from index_store.findings import FindingRow
from index_store.keywords import searchable
from index_store.links import LinkResolver
from index_store.listing import modified_ns
from index_store.property_keys import path_fold, path_text
from index_store.sql import IN_LIST, json_list
from index_store.stages import PARSED, StagedFile
from index_store.writer import Writer
from ontology_packs.catalog import EntityType
from ontology_packs.errors import shorten, suggestion
from ontology_packs.names import fold, fold_key, name_key, note_name, readable
from pipelines.batches import decode_membership, decode_note
from pipelines.extracting import extractions
from pipelines.indexer import Step

EntityKey = tuple[str, str]  # type name and id

SNIPPET_LENGTH = 160
_FIELD_LINE = re.compile(r"^(?:[A-Z][A-Z0-9_]*=|[^\n:]{1,80}::|```).*$", re.MULTILINE)
_COLUMNS = {"keyword_index": "(rowid, title, aliases, headings, properties, body)"}


class NotePublisher:
    def __init__(self, step: Step, writer: Writer) -> None:
        self.touched: set[EntityKey] = set()
        self.links = LinkResolver(writer.connection)
        self._step, self._writer = step, writer
        self._last_id: int = writer.rows("SELECT coalesce(max(id), 0) FROM notes")[0][0]
        self._moved_names: set[str] = set()
        self._old_claims: dict[str, tuple[Any, ...]] = {}
        self._rows: defaultdict[str, list[Any]] = defaultdict(list)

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

    def add(self, files: Sequence[StagedFile]) -> None:
        parsed = self._step.stages.results(PARSED, (file.parsed_key for file in files))
        found = extractions(self._step.stages, files)
        for file in files:
            if file.skipped:
                self._rows["findings"].append(FindingRow("skipped_file", file.path, 1, None, file.skipped))
            elif file.parsed_key and file.membership:
                note, membership = decode_note(parsed[file.parsed_key]), decode_membership(file.membership)
                self._add_note(file, note, membership)
                self._rows["findings"] += self._findings(file.path, note, membership, found.get(file.path))
                if file.path in found:
                    self._add_claim(file.path, note, membership, found[file.path])
        for table, rows in self._rows.items():
            self._writer.insert(table, rows, _COLUMNS.get(table, ""))
        self._rows.clear()

    def _add_note(self, file: StagedFile, note: Note, membership: Membership) -> None:
        path, rows, catalog = file.path, self._rows, self._step.catalog
        self._last_id += 1
        properties = counted_properties(note, catalog.key_prefixes)
        name, object_type = note_name(path), membership.object_type
        title, modified = note.title or name, modified_ns(file.stamp or "0")
        rows["notes"].append((self._last_id, path, title, modified, object_type, object_type and fold_key(object_type)))
        rows["note_texts"].append(
            (self._last_id, _snippet(note), _json(note.headings), _document(properties), note.text)
        )
        values = texts_of([entry.value for entry in properties if entry.source == "frontmatter"])
        columns = (
            name if fold(title) == fold(name) else f"{name}\n{title}",
            "\n".join(note.aliases),
            "\n".join([heading[2] for heading in note.headings]),
            note.text[: note.body_start] if note.problems else "\n".join(values),
            blanked(note.text, note.not_words)[note.body_start :],
        )
        rows["keyword_index"].append((self._last_id, *map(searchable, columns)))
        rows["properties"] += _property_rows(path, properties, catalog.types.get(membership.type_name or ""))
        rows["tags"] += [(path, tag) for tag in note.tags]
        rows["chunks"] += [(path, chunk_key(c.heading, c.text), c.line, c.heading, c.text) for c in note.chunks]
        rows["links"] += [
            (path, position, link.line, link.target, name_key(link.target), self.links.resolve(link.target, path))
            for position, link in enumerate(note.links)
        ]

    def _add_claim(self, path: str, note: Note, membership: Membership, extraction: Extraction) -> None:
        assert membership.type_name and membership.entity_id
        entity = (membership.type_name, membership.entity_id)
        name_fields = self._step.catalog.types[membership.type_name].name_fields
        declared = [str(item.value) for item in extraction.evidence if item.field in name_fields and item.value]
        names = sorted({fold(name) for name in (note_name(path), entity[1], *note.aliases, *declared)})
        claim = (*entity, "primary", json_list(names))  # until the entity's other notes say otherwise
        if self._old_claims.get(path) == claim:
            del self._old_claims[path]
        elif self._writer.previous:
            self._moved_names.update(names)
        self.touched.add(entity)
        declared_fields = count_declared(extraction.evidence)
        self._rows["entity_notes"].append((path, *entity, membership.inferred, declared_fields, *claim[2:]))
        self._rows["note_names"] += [(name, path) for name in names]

    def _findings(
        self, path: str, note: Note, membership: Membership, extraction: Extraction | None
    ) -> Iterator[FindingRow]:
        for problem in (*note.problems, *(extraction.problems if extraction else ())):
            yield FindingRow(problem.kind, path, problem.line, problem.field, problem.message)
        if not (note.chunks or note.properties or note.problems or note.text[note.body_start :].strip()):
            yield FindingRow("empty_note", path, 1, None, "The note is empty. Write in it or delete it.")
        if membership.undeclared_line and membership.object_type and self._step.settings.packs is not None:
            message = (
                f"objectType {shorten(membership.object_type)!r} is undeclared in the active packs. Correct or "
                f"declare it. {suggestion(membership.object_type, self._step.catalog.types)}"
            )
            yield FindingRow("undeclared_type", path, membership.undeclared_line, "objectType", message)


def _snippet(note: Note) -> str:
    """The note's opening words. Its fields are shown apart."""
    for chunk in note.chunks[:3]:
        if words := _FIELD_LINE.sub("", chunk.text)[: 3 * SNIPPET_LENGTH].strip():
            return shorten(readable(words), SNIPPET_LENGTH)
    return ""


def _document(properties: list[Property]) -> str:
    """The properties as a JSON object, in which a repeated key holds a list."""
    by_key: dict[str, list[Any]] = {}
    for entry in properties:
        by_key.setdefault(entry.key, []).append(entry.value)
    document = {
        key: values[0] if len(values) == 1 else [item for v in values for item in (v if isinstance(v, list) else [v])]
        for key, values in by_key.items()
    }
    return _json(document)


def _json(value: Any) -> str:
    return msgspec.json.encode(value).decode()


def _property_rows(path: str, properties: list[Property], entity_type: EntityType | None) -> list[tuple[Any, ...]]:
    """A row for each scalar, and one without a value for each mapping. An empty value has none."""
    rows: list[tuple[Any, ...]] = []

    def add(keys: tuple[str, ...], value: Any, line: int, field: str | None) -> None:
        if isinstance(value, list):
            for item in value:
                add(keys, item, line, field)
        elif isinstance(value, dict):
            rows.append((path, path_fold(keys), len(rows), path_text(keys), None, line, field))
            for key, item in value.items():
                add((*keys, key), item, line, None)
        elif value and not value.isspace():
            rows.append((path, path_fold(keys), len(rows), path_text(keys), value, line, field))

    for entry in properties:
        declared = entity_type and entity_type.field_for_key(entry.key)
        add(
            (entry.key,),
            entry.value,
            entry.line,
            f"{entity_type.name}.{declared.name}" if entity_type and declared else None,
        )
    return rows
