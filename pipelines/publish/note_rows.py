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
_SNIPPET_SOURCE = 3 * SNIPPET_LENGTH  # characters of Markdown, since links and marks take room
_SNIPPET_CHUNKS = 3  # that are looked at for words
_UNREAD_OF_ENTITY, _UNREAD_OF_NOTHING = ATTACHMENT_KINDS
_FIELD_LINE = re.compile(r"^(?:[A-Z][A-Z0-9_]*+=|[^\n:]{1,80}+::|```).*$", re.MULTILINE)


class FileToPublish(NamedTuple):
    """A file, with all that the stages made of it."""

    file: StagedFile
    parsed: bytes | None  # None also for an attachment that is still pending
    results: list[bytes]  # of the extractors
    owners: list[tuple[str, str]]  # of an attachment: each entity's type and id


class RowBatch(NamedTuple):
    """What a worker is sent."""

    packs: str  # the catalog's document
    packs_chosen: bool  # by the user, so that an undeclared type is a violation
    first_id: int
    entries: list[FileToPublish]


def note_rows(batch: RowBatch) -> bytes:
    """A batch's `Rows`, encoded. Links lack their target, since where they lead depends on other files."""
    catalog = catalog_from_document(batch.packs)
    rows = Rows()
    for note_id, entry in enumerate(batch.entries, batch.first_id):
        file = entry.file
        if file.is_attachment:
            if entry.owners or not file.path.lower().endswith(FOREIGN):
                _add_attachment(rows, note_id, entry, catalog)
        elif file.skipped:
            rows.add(FindingRow("skipped_file", file.path, 1, None, file.skipped))
        elif entry.parsed and file.membership:
            note = decode_note(entry.parsed)
            membership = decode_membership(file.membership)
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
    """Adds an attachment's rows. One that is not read has them too: its name can be found, and its entity waits."""
    path = entry.file.path
    skipped = entry.file.skipped
    note = decode_note(entry.parsed) if entry.parsed and not skipped else parse_note(b"")
    _add_note(rows, note_id, entry.file, note, Membership(), catalog, _how_much_is_read(entry, note))

    kind = _UNREAD_OF_ENTITY if entry.owners else _UNREAD_OF_NOTHING
    if skipped:
        problems = [Problem(kind, None, skipped)]
    else:
        problems = [Problem(kind, problem.line, problem.message) for problem in note.problems]
    extraction = merged_extraction(None, entry.results)
    rows.add(*{_finding(path, problem) for problem in (*problems, *extraction.problems)})

    for type_name, entity_id in entry.owners:
        rows.add(tables.AttachedRow(path, type_name, entity_id))
        if entity_id == path:
            _add_claim(rows, path, note, Membership(entity_id=path), extraction, catalog.types[type_name])


def _how_much_is_read(entry: FileToPublish, note: Note) -> str:
    if entry.file.skipped:
        return "unreadable"
    if not entry.parsed:
        return "pending"
    return "partly" if note.problems else "whole"


def _add_note(
    rows: Rows,
    note_id: int,
    file: StagedFile,
    note: Note,
    membership: Membership,
    catalog: Catalog,
    attachment: str | None = None,
) -> None:
    """Adds the rows that search and views read. `attachment` says how much of one is read."""
    path = file.path
    entity_type = catalog.types.get(membership.type_name or "")
    properties = counted_properties(note, catalog.key_prefixes)
    for entry in properties:
        entry.value = listed_value(entry, entity_type.field_for_key(entry.key) if entity_type else None)
    name = note_name(path)
    title = note.title or name
    object_type = membership.object_type
    rows.add(
        tables.NoteRow(
            id=note_id,
            path=path,
            title=title,
            modified_ns=modified_ns(file.stamp or "0"),
            object_type=object_type,
            object_type_key=object_type and fold_key(object_type),
            is_template=int(membership.is_template),
            attachment=attachment,
        )
    )
    pages = _json(note.pages) if note.pages else None
    rows.add(tables.TextRow(note_id, _snippet(note), _json(note.headings), _document(properties), note.text, pages))
    titles = [name] if fold(title) == fold(name) else [name, title]
    rows.add(_keyword_row(note_id, titles, note, properties))
    rows.add(*_property_rows(path, properties, entity_type))
    rows.add(*[tables.TagRow(path, tag) for tag in note.tags])
    for chunk in note.chunks:
        rows.add(tables.ChunkRow(path, chunk_key(chunk.heading, chunk.text), chunk.line, chunk.heading, chunk.text))
    for position, link in enumerate(note.links):
        rows.add(tables.LinkRow(path, position, link.line, link.target, name_key(link.target), None))


def _keyword_row(note_id: int, titles: list[str], note: Note, properties: list[Property]) -> tables.KeywordRow:
    if note.problems:  # so that frontmatter which could not be read is found all the same
        values = note.text[: note.body_start].split("\n")
    else:
        values = texts_of([entry.value for entry in properties if entry.source == "frontmatter"])
    body = blanked(note.text, note.not_words)[note.body_start :]
    return tables.KeywordRow(
        rowid=note_id,
        title=searchable_apart(titles),
        aliases=searchable_apart(note.aliases),
        headings=searchable_apart([text for _, _, text in note.headings]),
        properties=searchable_apart(values),
        body=searchable_apart([body]),
    )


def _outline_row(path: str, note: Note) -> tables.OutlineRow:
    assert note.outline
    may_have_emoji_date = bool(note.outline.list_items) and not note.text.isascii()
    return tables.OutlineRow(
        path=path,
        frontmatter=_json(typed_frontmatter(note)),
        has_fields=int("::" in note.text or may_have_emoji_date),
        body=_json(note.outline),
        has_views=int(bool(note.outline.views)),
    )


def _add_claim(
    rows: Rows, path: str, note: Note, membership: Membership, extraction: Extraction, entity_type: EntityType
) -> None:
    """Adds the rows that make a file part of its entity, with the names by which a reference finds it."""
    assert membership.entity_id
    declared = [str(item.value) for item in extraction.evidence if item.field in entity_type.name_fields and item.value]
    without_suffix, _ = splitext(basename(path))
    spellings = (note_name(path), without_suffix, membership.entity_id, *note.aliases, *declared)
    names = sorted(set(map(fold, spellings)))
    if membership.second_id_line:
        message = (
            f"The note gives several ids, so its values count for {membership.entity_id} only if no other note "
            "declares that id. Keep one, and link to the others."
        )
        rows.add(FindingRow("duplicate_id", path, membership.second_id_line, None, message))
    rows.add(
        tables.MemberRow(
            path=path,
            entity_type=entity_type.name,
            entity_id=membership.entity_id,
            inferred=int(membership.inferred),
            declared_fields=count_declared(extraction.evidence),
            role="primary",  # until the entity's other notes say otherwise
            names=_json(names),
        )
    )
    rows.add(*[tables.NameRow(name, path) for name in names])


def _finding(path: str, problem: Problem) -> FindingRow:
    return FindingRow(problem.kind, path, problem.line, problem.field, problem.message)


def _findings(path: str, note: Note, extraction: Extraction) -> Iterator[FindingRow]:
    for problem in (*note.problems, *extraction.problems):
        yield _finding(path, problem)
    if not (note.chunks or note.properties or note.problems or note.text[note.body_start :].strip()):
        yield FindingRow("empty_note", path, 1, None, "The note is empty. Write in it or delete it.")


def _undeclared_type(path: str, membership: Membership, catalog: Catalog) -> Iterator[FindingRow]:
    if membership.undeclared_line and (name := membership.object_type):
        message = f"objectType {shorten(name)!r} is undeclared in the active packs. Correct or declare it."
        hint = suggestion(name, catalog.types)
        yield FindingRow("undeclared_type", path, membership.undeclared_line, "objectType", f"{message} {hint}")


def _snippet(note: Note) -> str:
    """The note's opening words. Its fields are shown apart."""
    for chunk in note.chunks[:_SNIPPET_CHUNKS]:
        text = chunk.text
        if "=" in text or "::" in text or "```" in text:
            text = _FIELD_LINE.sub("", text)
        if words := text[:_SNIPPET_SOURCE].strip():
            return shorten(readable(words), SNIPPET_LENGTH)
    return ""


def _document(properties: list[Property]) -> str:
    """The properties as a JSON object, in which a repeated key holds one list of all its values."""
    by_key: dict[str, list[Any]] = {}
    for entry in properties:
        by_key.setdefault(entry.key, []).append(entry.value)
    return _json({key: values[0] if len(values) == 1 else _flattened(values) for key, values in by_key.items()})


def _flattened(values: list[Any]) -> list[Any]:
    items = []
    for value in values:
        items += value if isinstance(value, list) else [value]
    return items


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
        label = None
        if entity_type and (field := entity_type.field_for_key(entry.key)):
            label = f"{entity_type.name}.{field.name}"
        add((entry.key,), entry.value, entry.line, label)
    return rows
