"""The rows that a note yields by itself, as a pure function over a batch."""

import re
from collections.abc import Iterator
from posixpath import basename, splitext
from typing import Any, NamedTuple

import msgspec

from extractors.evidence import Extraction
from extractors.machine_readable import listed_value
from extractors.membership import Membership, counted_properties
from extractors.note import Note, Problem, Property, blanked, texts_of
from extractors.parsing.outline import typed_frontmatter
from extractors.parsing.parser import parse_note
from extractors.resolution import count_declared
from index_store.reads.findings import ATTACHMENT_KINDS
from index_store.schema import tables
from index_store.schema.property_keys import path_fold, path_text
from index_store.schema.tables import FindingRow, PropertyRow, Rows
from index_store.search.chunk_keys import chunk_key
from index_store.search.keywords import searchable_apart
from index_store.stores.cache import StagedFile
from index_store.vault.listing import FOREIGN, modified_ns
from ontology_packs.catalog import Catalog, EntityType, catalog_from_document
from ontology_packs.errors import shorten, suggestion
from ontology_packs.names import fold, fold_key, name_key, note_name, readable
from pipelines.stages.reading.encoding import decode_membership, decode_note, encode, merged_extraction

SNIPPET_LENGTH = 160
_FIELD_LINE = re.compile(r"^(?:[A-Z][A-Z0-9_]*+=|[^\n:]{1,80}+::|```).*$", re.MULTILINE)


class FileToPublish(NamedTuple):
    file: StagedFile
    parsed: bytes | None  # None also for an attachment that is still pending
    results: list[bytes]  # of the extractors
    owners: list[tuple[str, str]]  # of an attachment: each entity's type and id


class RowBatch(NamedTuple):
    packs: str
    packs_chosen: bool  # by the user, so that an undeclared type is a violation
    first_id: int
    entries: list[FileToPublish]


def note_rows(batch: RowBatch) -> bytes:
    """Encoded `Rows`. Links lack their target, since where they lead depends on other files."""
    catalog, rows = catalog_from_document(batch.packs), Rows()
    for note_id, entry in enumerate(batch.entries, batch.first_id):
        file = entry.file
        if file.is_attachment:
            if entry.owners or not file.path.lower().endswith(FOREIGN):
                _add_attachment(rows, note_id, entry, catalog)
        elif file.skipped:
            rows.add(FindingRow("skipped_file", file.path, 1, None, file.skipped))
        elif entry.parsed and file.membership:
            note, membership = decode_note(entry.parsed), decode_membership(file.membership)
            extraction = merged_extraction(membership, entry.results)
            rows.add(_outline_row(file.path, note))
            _add_note(rows, note_id, file, note, membership, catalog)
            if membership.is_template:  # its placeholders are no faults
                continue
            rows.add(*_findings(file.path, note, extraction))
            if batch.packs_chosen:
                rows.add(*_undeclared_type(file.path, membership, catalog))
            if membership.type_name:
                _add_claim(rows, file.path, note, membership, extraction, catalog.types[membership.type_name])
    return encode(rows)


def _add_attachment(rows: Rows, note_id: int, entry: FileToPublish, catalog: Catalog) -> None:
    """One that is not read is listed all the same: its name can be found, and its entity is undecided."""
    path, skipped = entry.file.path, entry.file.skipped
    note = decode_note(entry.parsed) if entry.parsed and not skipped else parse_note(b"")
    state = "unreadable" if skipped else "pending" if not entry.parsed else "partly" if note.problems else "whole"
    _add_note(rows, note_id, entry.file, note, Membership(), catalog, state)
    kind, extraction = ATTACHMENT_KINDS[not entry.owners], merged_extraction(None, entry.results)
    problems = [Problem(kind, None, skipped)] if skipped else [Problem(kind, p.line, p.message) for p in note.problems]
    rows.add(*{FindingRow(p.kind, path, p.line, p.field, p.message) for p in (*problems, *extraction.problems)})
    rows.add(*[tables.AttachedRow(path, *owner) for owner in entry.owners])
    for type_name, entity_id in entry.owners:
        if entity_id == path:
            _add_claim(rows, path, note, Membership(entity_id=path), extraction, catalog.types[type_name])


def _add_note(
    rows: Rows,
    note_id: int,
    file: StagedFile,
    note: Note,
    membership: Membership,
    catalog: Catalog,
    attachment: str | None = None,
) -> None:
    path, properties = file.path, counted_properties(note, catalog.key_prefixes)
    entity_type = catalog.types.get(membership.type_name or "")
    for entry in properties:
        entry.value = listed_value(entry, entity_type.field_for_key(entry.key) if entity_type else None)
    name, object_type = note_name(path), membership.object_type
    title, modified = note.title or name, modified_ns(file.stamp or "0")
    type_key = object_type and fold_key(object_type)
    rows.add(
        tables.NoteRow(note_id, path, title, modified, object_type, type_key, int(membership.is_template), attachment)
    )
    rows.add(
        tables.TextRow(
            note_id,
            _snippet(note),
            _json(note.headings),
            _document(properties),
            note.text,
            _json(note.pages) if note.pages else None,
        )
    )
    values = texts_of([entry.value for entry in properties if entry.source == "frontmatter"])
    columns = (
        [name] if fold(title) == fold(name) else [name, title],
        note.aliases,
        [heading[2] for heading in note.headings],
        note.text[: note.body_start].split("\n") if note.problems else values,
        [blanked(note.text, note.not_words)[note.body_start :]],
    )
    rows.add(tables.KeywordRow(note_id, *map(searchable_apart, columns)))
    rows.add(*_property_rows(path, properties, entity_type))
    rows.add(*[tables.TagRow(path, tag) for tag in note.tags])
    rows.add(*[tables.ChunkRow(path, chunk_key(c.heading, c.text), c.line, c.heading, c.text) for c in note.chunks])
    for position, link in enumerate(note.links):
        rows.add(tables.LinkRow(path, position, link.line, link.target, name_key(link.target), None))


def _outline_row(path: str, note: Note) -> tables.OutlineRow:
    assert note.outline
    has_fields = "::" in note.text or (bool(note.outline.list_items) and not note.text.isascii())  # an emoji date
    frontmatter = _json(typed_frontmatter(note))
    return tables.OutlineRow(path, frontmatter, int(has_fields), _json(note.outline), int(bool(note.outline.views)))


def _add_claim(
    rows: Rows, path: str, note: Note, membership: Membership, extraction: Extraction, entity_type: EntityType
) -> None:
    assert membership.entity_id
    declared = [str(item.value) for item in extraction.evidence if item.field in entity_type.name_fields and item.value]
    names = sorted(
        {
            fold(name)
            for name in (note_name(path), splitext(basename(path))[0], membership.entity_id, *note.aliases, *declared)
        }
    )
    if membership.second_id_line:
        message = (
            f"The note gives several ids, so its values count for {membership.entity_id} only if no other note "
            "declares that id. Keep one, and link to the others."
        )
        rows.add(FindingRow("duplicate_id", path, membership.second_id_line, None, message))
    strength = (int(membership.inferred), count_declared(extraction.evidence))
    # It is the primary note until the entity's other notes say otherwise.
    rows.add(tables.MemberRow(path, entity_type.name, membership.entity_id, *strength, "primary", _json(names)))
    rows.add(*[tables.NameRow(name, path) for name in names])


def _findings(path: str, note: Note, extraction: Extraction) -> Iterator[FindingRow]:
    for problem in (*note.problems, *extraction.problems):
        yield FindingRow(problem.kind, path, problem.line, problem.field, problem.message)
    if not (note.chunks or note.properties or note.problems or note.text[note.body_start :].strip()):
        yield FindingRow("empty_note", path, 1, None, "The note is empty. Write in it or delete it.")


def _undeclared_type(path: str, membership: Membership, catalog: Catalog) -> Iterator[FindingRow]:
    if membership.undeclared_line and (name := membership.object_type):
        message = f"objectType {shorten(name)!r} is undeclared in the active packs. Correct or declare it."
        hint = suggestion(name, catalog.types)
        yield FindingRow("undeclared_type", path, membership.undeclared_line, "objectType", f"{message} {hint}")


def _snippet(note: Note) -> str:
    """The note's opening words. Its fields are shown apart."""
    for chunk in note.chunks[:3]:
        has_fields = "=" in chunk.text or "::" in chunk.text or "```" in chunk.text
        if words := (_FIELD_LINE.sub("", chunk.text) if has_fields else chunk.text)[: 3 * SNIPPET_LENGTH].strip():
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


def _property_rows(path: str, properties: list[Property], entity_type: EntityType | None) -> list[PropertyRow]:
    """A row for each scalar, and one without a value for each mapping. An empty value has none."""
    rows: list[PropertyRow] = []

    def add(keys: tuple[str, ...], value: Any, line: int, field: str | None) -> None:
        if isinstance(value, list):
            for item in value:
                add(keys, item, line, field)
        elif isinstance(value, dict):
            rows.append(PropertyRow(path, path_fold(keys), len(rows), path_text(keys), None, line, field))
            for key, item in value.items():
                add((*keys, key), item, line, None)
        elif value and not value.isspace():
            rows.append(PropertyRow(path, path_fold(keys), len(rows), path_text(keys), value, line, field))

    for entry in properties:
        declared = entity_type and entity_type.field_for_key(entry.key)
        add(
            (entry.key,),
            entry.value,
            entry.line,
            f"{entity_type.name}.{declared.name}" if entity_type and declared else None,
        )
    return rows
