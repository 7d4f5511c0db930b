"""Creating and updating notes: checked against the packs, atomic, and inside the vault."""

import json
import os
from collections.abc import Callable, Collection, Iterator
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
from ontology_packs.validation import UserInput
from ontovault.actions.editing.paths import note_path
from ontovault.actions.editing.schema_check import Version, WriteCheck
from ontovault.actions.editing.yaml_edit import NoteText, SameKey
from recall.result import Answer

MAX_KEYS = 500
_MAX_KEY_LENGTH = 100
_MAX_WARNINGS = 5
_MEGABYTE = 2**20


class NewNote(UserInput):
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
    def __init__(self, path: str) -> None:
        super().__init__(f"{path} has changed since it was read. Read it again, and pass its new hash.")


class Editor:
    def __init__(self, locations: Locations, publish: Callable[[], None]) -> None:
        """`publish` makes a write visible to readers."""
        self._locations = locations
        self._publish = publish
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
            if change.expected_hash not in (None, digest(before)):
                raise NoteChanged(path)
            data, written = self._edited(path, before, change)
            # Checking takes long enough for someone to have saved meanwhile.
            if read_note_file(self._locations.vault, path) != before:
                raise NoteChanged(path)
            if data != before:
                write_atomically(file, data)
            return self._published(written)

    @contextmanager
    def _editing(self, given: str) -> Iterator[tuple[str, Path]]:
        """Holds the lock on the notes, and gives the path and file that are meant, if they may be written."""
        locations = self._locations
        settings = load_settings(locations)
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
        """The note's new bytes and the answer to give, once the change has passed every check. It writes nothing."""
        settings = load_settings(self._locations)
        catalog = load_catalog(settings.pack_sources())
        templates = VaultConfig(self._locations.vault).template_folders()
        given = _given_keys(change)
        old_note = parse_note(before)
        old = classify(path, old_note, catalog, templates) if before else Membership()
        same_key = partial(_same_key, catalog.named(change.object_type or old.type_name or ""))

        text = NoteText(before.decode())
        if change.body is not None:
            text.replace_body(change.body)
        touched = text.set(given, same_key)
        data = str(text).encode()
        if len(data) > MAX_NOTE_BYTES:
            raise BadUserInput(f"The note would be over the limit of {MAX_NOTE_BYTES // _MEGABYTE} MB.")

        new_note = parse_note(data)
        if change.body is not None:
            _refuse_second_frontmatter(text.body, old_note, new_note)
        _refuse_side_effects(path, old_note, new_note, touched)
        new = classify(path, new_note, catalog, templates)
        keys_set = [key for key, value in given.items() if value is not None]
        with self._reader.snapshot() as snapshot:
            check = WriteCheck(snapshot, catalog, path, keys_set, settings)
            errors_left = check.run(Version(old_note, old), Version(new_note, new))
            other_notes = check.other_notes((new.type_name, new.entity_id))

        properties = counted_properties(new_note, catalog.key_prefixes)
        warnings = list(_warnings_of_other_lines(properties, touched, same_key))[:_MAX_WARNINGS]
        removes_type = "objectType" in given and given["objectType"] is None
        warnings += _warnings_of_membership(old, new, other_notes, removes_type=removes_type)
        warnings += [f"Still to mend: {message}" for message in errors_left[:_MAX_WARNINGS]]
        return data, Written(
            path=path,
            hash=digest(data),
            object_type=new.type_name or new.object_type,
            entity_id=new.entity_id,
            warning=" ".join(warnings) or None,
        )

    def _published(self, written: Written) -> Written:
        """Publishes a write. If that fails, the answer gains a warning."""
        try:
            self._publish()
        except OntovaultError as error:
            written.warning = f"The note is written, but not yet indexed. {error} {written.warning or ''}".strip()
        return written


def _given_keys(change: NewNote) -> dict[str, Any]:
    """The frontmatter keys that a change sets, its type among them. None removes a key."""
    given = dict(change.properties)
    if change.object_type is not None:
        if any(fold_key(key) == "objecttype" and value != change.object_type for key, value in given.items()):
            raise BadUserInput("properties: its objectType contradicts the argument of that name. Leave it out.")
        given = {"objectType": change.object_type.strip() or None, **given}
    try:
        json.dumps([given, change.body], allow_nan=False, ensure_ascii=False).encode()
    except (ValueError, TypeError, RecursionError) as error:
        raise BadUserInput(f"properties: only plain JSON can be written: {shorten(str(error))}.") from None
    if not all(key.strip() and len(key) <= _MAX_KEY_LENGTH for key in given):
        raise BadUserInput(f"properties: a key has 1 to {_MAX_KEY_LENGTH} characters.")
    return given


def _same_key(entity_type: EntityType | None, one: str, other: str) -> bool:
    """Whether two keys are spellings of one field, or of one undeclared property."""
    if entity_type:
        one_field = entity_type.field_for_key(one)
        other_field = entity_type.field_for_key(other)
        if one_field or other_field:
            return one_field is other_field
    return fold_key(one) == fold_key(other)


def _refuse_second_frontmatter(body: str, old: Note, new: Note) -> None:
    if new.problems and not old.problems and read_frontmatter(body).properties:
        raise BadUserInput("body: it starts like frontmatter, and would be a second block. Pass keys as `properties`.")


def _refuse_side_effects(path: str, old: Note, new: Note, touched: list[str]) -> None:
    """Refuses an edit after which a key that was not touched reads differently."""
    if old.problems and not touched:  # a new body may end a merge conflict, and so let keys be read again
        return
    if _untouched_keys(old, touched) != _untouched_keys(new, touched):
        cause = "It would change other keys, as through a YAML anchor, or pass a limit of the frontmatter."
        raise BadUserInput(f"This change to {path} cannot be made safely. {cause}")


def _untouched_keys(note: Note, touched: list[str]) -> list[tuple[str, Any]]:
    in_frontmatter = (entry for entry in note.properties if entry.source == "frontmatter")
    return [(entry.key, entry.value) for entry in in_frontmatter if entry.key not in touched]


def _warnings_of_membership(
    old: Membership, new: Membership, other_notes: Collection[str], *, removes_type: bool
) -> Iterator[str]:
    """A warning on each way in which the note's type or entity may not be what the writer expects."""
    object_type = new.type_name or new.object_type
    if object_type and removes_type:
        yield f"The note is still a {shorten(object_type)}, by its other properties or its place."
    if other_notes and new.entity_id != old.entity_id:
        yield f"{min(other_notes)} is also {new.entity_id}, so they pool their values."
    if new.is_template and not old.is_template:
        yield "The note counts as a template, so it is no entity and was not checked."


def _warnings_of_other_lines(properties: list[Property], touched: list[str], same_key: SameKey) -> Iterator[str]:
    """A warning on each line that was not written, and that gives a touched key too."""
    for entry in properties:
        is_written = entry.source == "frontmatter" and entry.key in touched
        if not is_written and any(same_key(entry.key, key) for key in touched):
            yield f"Line {entry.line} also gives {shorten(entry.key)!r}, and still counts."
