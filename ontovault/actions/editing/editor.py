"""Creating and updating notes: checked against the packs, atomic, and inside the vault."""

import json
import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any

from pydantic import Field

from extractors.membership import Membership, classify, counted_properties
from extractors.note import Note, Property
from extractors.parsing.frontmatter_block import read_frontmatter
from extractors.parsing.parser import UnreadableNote, parse_note
from index_store.disk.files import write_atomically
from index_store.disk.locations import Locations
from index_store.disk.locks import Lock, locked
from index_store.disk.settings import load_settings
from index_store.generation.snapshot import Reader
from index_store.vault.listing import MAX_NOTE_BYTES, read_note_file
from index_store.vault.obsidian_config import VaultConfig
from ontology_packs.catalog import EntityType
from ontology_packs.errors import BadUserInput, OntovaultError, shorten
from ontology_packs.loading import load_catalog
from ontology_packs.names import digest, fold_key
from ontology_packs.validation import Document
from ontovault.actions.editing.paths import note_path
from ontovault.actions.editing.schema_check import Version, WriteCheck
from ontovault.actions.editing.yaml_edit import NoteText, SameKey
from recall.result import Answer

MAX_KEYS = 500
_MAX_WARNINGS = 5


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
    def __init__(self, locations: Locations, publish: Callable[[], None]) -> None:
        """`publish` makes a write visible to readers."""
        self._locations, self._publish = locations, publish
        self._reader = Reader(locations)

    def create(self, new: NewNote) -> Written:
        with self._editing(new.path) as (path, file):
            if os.path.lexists(file):
                raise BadUserInput(
                    f"{path} exists already, and is never overwritten. Update it, or choose another path."
                )
            data, written = self._edited(path, b"", new)
            file.parent.mkdir(parents=True, exist_ok=True)
            write_atomically(file, data, overwrite=False)
            return self._published(written)

    def update(self, change: NoteChange) -> Written:
        with self._editing(change.path) as (path, file):
            if not file.is_file():
                raise BadUserInput(f"There is no note {path}. Check the path, or create the note.")
            before = read_note_file(self._locations.vault, path)
            if change.expected_hash in (None, digest(before)):
                data, written = self._edited(path, before, change)
                # Checking takes long enough for someone to have saved meanwhile.
                if read_note_file(self._locations.vault, path) == before:
                    if data != before:
                        write_atomically(file, data)
                    return self._published(written)
            raise NoteChanged(f"{path} has changed since it was read. Read it again, and pass its new hash.")

    @contextmanager
    def _editing(self, given: str) -> Iterator[tuple[str, Path]]:
        locations, settings = self._locations, load_settings(self._locations)
        locations.require_vault()
        path = given
        try:
            with locked(locations, Lock.INDEXING):
                path = note_path(locations.vault, given)
                file = locations.vault / path
                if Path(os.path.realpath(file)) != file or file.is_relative_to(locations.index):
                    raise BadUserInput(f"path: {shorten(given)!r} leads through a symlink or into the index.")
                is_excluded = VaultConfig(locations.vault).exclusion(settings.include, settings.exclude)
                if is_excluded and is_excluded(path):
                    raise BadUserInput(f"path: {shorten(given)!r} is excluded from the index, so it cannot be written.")
                yield path, file
        except UnreadableNote as cause:
            raise BadUserInput(f"{path} cannot be written. {cause}") from None
        except OSError as error:
            raise OntovaultError(f"{path} was not written: {error.strerror or error}.") from None

    def _edited(self, path: str, before: bytes, change: NewNote) -> tuple[bytes, Written]:
        settings = load_settings(self._locations)
        catalog, templates = (
            load_catalog(settings.pack_sources()),
            VaultConfig(self._locations.vault).template_folders(),
        )
        given = _given_keys(change)
        old = parse_note(before)
        former = classify(path, old, catalog, templates) if before else Membership()
        entity_type = catalog.named(change.object_type or former.type_name or "")

        same_key = partial(_same_key, entity_type)
        text = NoteText(before.decode())
        if change.body is not None:
            text.replace_body(change.body)
        touched = text.set(given, same_key)
        data = str(text).encode()
        if len(data) > MAX_NOTE_BYTES:
            raise BadUserInput(f"The note would be over the limit of {MAX_NOTE_BYTES >> 20} MB.")
        note = parse_note(data)
        if change.body is not None and not old.problems and read_frontmatter(text.body).properties and note.problems:
            raise BadUserInput(
                "body: it starts like frontmatter, and would be a second block. Pass keys as `properties`."
            )
        # A new body alone may end a merge conflict, and so let keys be read again.
        if (touched or not old.problems) and _others(old, touched) != _others(note, touched):
            cause = "It would change other keys, as through a YAML anchor, or pass a limit of the frontmatter."
            raise BadUserInput(f"This change to {path} cannot be made safely. {cause}")
        membership = classify(path, note, catalog, templates)
        keys_set = [key for key, value in given.items() if value is not None]
        with self._reader.snapshot() as snapshot:
            check = WriteCheck(snapshot, catalog, path, keys_set, settings)
            errors_left = check.run(Version(old, former), Version(note, membership))
            elsewhere = check.other_notes((membership.type_name, membership.entity_id))
        object_type = membership.type_name or membership.object_type
        warnings = [*_left_standing(counted_properties(note, catalog.key_prefixes), touched, same_key)][:_MAX_WARNINGS]
        if object_type and given.get("objectType", "") is None:
            warnings.append(f"The note is still a {shorten(object_type)}, by its other properties or its place.")
        if elsewhere and membership.entity_id != former.entity_id:
            warnings.append(f"{min(elsewhere)} is also {membership.entity_id}, so they pool their values.")
        if membership.is_template and not former.is_template:
            warnings.append("The note counts as a template, so it is no entity and was not checked.")
        warnings += [f"Still to mend: {message}" for message in errors_left[:_MAX_WARNINGS]]
        return data, Written(
            path=path,
            hash=digest(data),
            object_type=object_type,
            entity_id=membership.entity_id,
            warning=" ".join(warnings) or None,
        )

    def _published(self, written: Written) -> Written:
        try:
            self._publish()
        except OntovaultError as error:
            written.warning = f"The note is written, but not yet indexed. {error} {written.warning or ''}".strip()
        return written


def _given_keys(change: NewNote) -> dict[str, Any]:
    given = dict(change.properties)
    if change.object_type is not None:
        if any(fold_key(key) == "objecttype" and value != change.object_type for key, value in given.items()):
            raise BadUserInput("properties: its objectType contradicts the argument of that name. Leave it out.")
        given = {"objectType": change.object_type.strip() or None, **given}
    try:
        json.dumps([given, change.body], allow_nan=False, ensure_ascii=False).encode()
    except (ValueError, TypeError, RecursionError) as error:
        raise BadUserInput(f"properties: only plain JSON can be written: {shorten(str(error))}.") from None
    if not all(key.strip() and len(key) <= 100 for key in given):
        raise BadUserInput("properties: a key has 1 to 100 characters.")
    return given


def _same_key(entity_type: EntityType | None, one: str, other: str) -> bool:
    fields = [entity_type and entity_type.field_for_key(key) for key in (one, other)]
    return fields[0] is fields[1] if any(fields) else fold_key(one) == fold_key(other)


def _left_standing(properties: list[Property], touched: list[str], same_key: SameKey) -> Iterator[str]:
    for entry in properties:
        is_written = entry.source == "frontmatter" and entry.key in touched
        if not is_written and any(same_key(entry.key, key) for key in touched):
            yield f"Line {entry.line} also gives {shorten(entry.key)!r}, and still counts."


def _others(note: Note, touched: list[str]) -> list[tuple[str, Any]]:
    return [(e.key, e.value) for e in note.properties if e.source == "frontmatter" and e.key not in touched]
