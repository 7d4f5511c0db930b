"""Creating and updating notes: checked against the packs, atomic, and inside the vault."""

import json
import os
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from pydantic import Field

from extractors.membership import Membership, classify
from extractors.note import Note
from extractors.parser import UnreadableNote, parse_note
from index_store.files import write_atomically
from index_store.listing import MAX_NOTE_BYTES, read_note_file
from index_store.locks import locked
from index_store.place import Place
from index_store.settings import load_settings
from index_store.snapshot import Reader
from index_store.vault_config import VaultConfig
from ontology_packs.catalog import Catalog
from ontology_packs.errors import BadUserInput, OntovaultError, shorten
from ontology_packs.loading import load_catalog
from ontology_packs.names import digest, fold_key
from ontology_packs.validation import Document
from ontovault.editing.schema_check import SchemaViolation, undeclared_type, violations
from ontovault.editing.yaml_edit import NoteText
from recall.result import Answer

MAX_KEYS = 500
_UNSAFE_IN_PATH = re.compile(r"[\x00-\x1f\x7f\\\ud800-\udfff]|^[A-Za-z]:")


class NewNote(Document):
    path: str = Field(max_length=1000, description="From the vault's root, such as Folder/Name.md.")
    object_type: str | None = Field(None, description="The note's type. In an update, an empty text removes it.")
    properties: dict[str, Any] = Field({}, max_length=MAX_KEYS, description="Keys to set. null removes a key.")
    body: str | None = Field(None, description="The whole Markdown below the properties.")


class NoteChange(NewNote):
    expected_hash: str | None = Field(None, description="The hash from read_note. Refuses a note that changed since.")


class Written(Answer):
    path: str
    hash: str
    object_type: str | None = None
    entity_id: str | None = None
    warning: str | None = None


class NoteChanged(BadUserInput):
    pass


class Editor:
    def __init__(self, place: Place, publish: Callable[[], None]) -> None:
        """`publish` makes a write visible to readers."""
        self._place, self._publish = place, publish
        self._reader = Reader(place)

    def create(self, new: NewNote) -> Written:
        with self._editing(new.path) as (path, file):
            if os.path.lexists(file):
                raise BadUserInput(
                    f"{path} exists already, and is never overwritten. Update it, or choose another path."
                )
            data, membership = self._edited(path, b"", new)
            file.parent.mkdir(parents=True, exist_ok=True)
            write_atomically(file, data, overwrite=False)
            return self._published(path, data, membership)

    def update(self, change: NoteChange) -> Written:
        with self._editing(change.path) as (path, file):
            if not file.is_file():
                raise BadUserInput(f"There is no note {path}. Check the path, or create the note.")
            before = read_note_file(self._place.vault, path)
            if change.expected_hash in (None, digest(before)):
                data, membership = self._edited(path, before, change)
                # Checking takes long enough for someone to have saved meanwhile.
                if read_note_file(self._place.vault, path) == before:
                    if data != before:
                        write_atomically(file, data)
                    return self._published(path, data, membership)
            raise NoteChanged(f"{path} has changed since it was read. Read it again, and pass its new hash.")

    @contextmanager
    def _editing(self, given: str) -> Iterator[tuple[str, Path]]:
        place, settings = self._place, load_settings(self._place)
        place.require_vault()
        path = given if given.lower().endswith(".md") else f"{given}.md"
        file = place.vault / path
        if _UNSAFE_IN_PATH.search(path) or any(not part.strip() or part[0] == "." for part in path.split("/")):
            raise BadUserInput(f"path: {shorten(given)!r} must be relative to the vault, and outside dot-folders.")
        if Path(os.path.realpath(file)) != file or file.is_relative_to(place.index):
            raise BadUserInput(f"path: {shorten(given)!r} leads through a symlink or into the index.")
        is_excluded = VaultConfig(place.vault).exclusion(settings.include, settings.exclude)
        if is_excluded and is_excluded(path):
            raise BadUserInput(f"path: {shorten(given)!r} is excluded from the index, so it cannot be written.")
        try:
            with locked(place, "indexing", lambda message: None):
                yield path, file
        except UnreadableNote as cause:
            raise BadUserInput(f"{path} cannot be written. {cause}") from None
        except OSError as error:
            raise OntovaultError(f"{path} was not written: {error.strerror or error}.") from None

    def _edited(self, path: str, before: bytes, change: NewNote) -> tuple[bytes, Membership]:
        settings = load_settings(self._place)
        catalog, templates = load_catalog(settings.pack_sources()), VaultConfig(self._place.vault).template_folders()
        given = _given_keys(change)
        old = parse_note(before)
        entity_type = catalog.named(change.object_type or classify(path, old, catalog, templates).type_name or "")

        def same_key(one: str, other: str) -> bool:
            fields = [entity_type and entity_type.field_for_key(key) for key in (one, other)]
            return fields[0] is fields[1] if any(fields) else fold_key(one) == fold_key(other)

        text = NoteText(before.decode())
        text.set(given, same_key)
        if change.body is not None:
            text.replace_body(change.body)
        data = str(text).encode()
        if len(data) > MAX_NOTE_BYTES:
            raise BadUserInput(f"The note would be over the limit of {MAX_NOTE_BYTES >> 20} MB.")
        note = parse_note(data)
        untouched = [
            _others(version, lambda key: any(same_key(key, name) for name in given)) for version in (old, note)
        ]
        if untouched[0] != untouched[1] or (note.problems and not old.problems):
            cause = note.problems[0].message if note.problems else "It would change other keys too."
            raise BadUserInput(f"This change to {path} cannot be made safely. {cause}")
        membership = classify(path, note, catalog, templates)
        self._check(path, note, membership, catalog, given, chosen_packs=settings.packs is not None)
        return data, membership

    def _check(
        self,
        path: str,
        note: Note,
        membership: Membership,
        catalog: Catalog,
        given: dict[str, Any],
        *,
        chosen_packs: bool,
    ) -> None:
        problems = list(undeclared_type(membership, catalog)) if chosen_packs else []
        if membership.type_name:
            with self._reader.snapshot() as snapshot:
                sql = "SELECT field_name FROM field_evidence WHERE entity_type = ? AND entity_id = ? AND path != ?"
                elsewhere = [name for (name,) in snapshot.rows(sql, [membership.type_name, membership.entity_id, path])]
            problems += violations(note, membership, catalog.types[membership.type_name], given, elsewhere)
        if problems:
            raise SchemaViolation(problems)

    def _published(self, path: str, data: bytes, membership: Membership) -> Written:
        object_type = membership.type_name or membership.object_type
        written = Written(path=path, hash=digest(data), object_type=object_type, entity_id=membership.entity_id)
        try:
            self._publish()
        except OntovaultError as error:
            written.warning = f"The note is written, but not yet indexed. {error}"
        return written


def _given_keys(change: NewNote) -> dict[str, Any]:
    given = dict(change.properties)
    if change.object_type is not None:
        given = {"objectType": change.object_type.strip() or None, **given}
    try:
        json.dumps([given, change.body], allow_nan=False, ensure_ascii=False).encode()
    except (ValueError, TypeError, RecursionError) as error:
        raise BadUserInput(f"properties: only plain JSON can be written: {shorten(str(error))}.") from None
    if not all(key.strip() and len(key) <= 100 for key in given):
        raise BadUserInput("properties: a key has 1 to 100 characters.")
    return given


def _others(note: Note, is_given: Callable[[str], bool]) -> list[tuple[str, Any]]:
    return [
        (entry.key, entry.value)
        for entry in note.properties
        if entry.source == "frontmatter" and not is_given(entry.key)
    ]
