"""Schema on write: the errors that the audit would gain if a note were saved. The rules are the audit's own."""

import re
from collections.abc import Collection, Iterator
from contextlib import suppress
from dataclasses import dataclass
from typing import NamedTuple

from extractors.conformance import Violation, violations
from extractors.evidence import Extraction
from extractors.membership import Membership, classify
from extractors.note import Note
from extractors.parsing.parser import UnreadableNote, parse_note
from extractors.resolution import IdClaim, Resolved, Target, count_declared, resolve, roles
from index_store.disk.settings import Settings
from index_store.generation.snapshot import Snapshot
from index_store.reads.entities import notes_with_id
from index_store.reads.findings import KINDS
from index_store.reads.links import LinkResolver
from index_store.vault.listing import read_note_file
from ontology_packs.catalog import Catalog, EntityType
from ontology_packs.errors import BadUserInput, shorten, suggestion
from ontology_packs.fields import Field
from ontology_packs.names import fold, link_target, name_key
from pipelines.publish.references import References
from pipelines.stages.methods import confidences, quick_methods
from pipelines.stages.reading.encoding import encode, merged_extraction

_LINE_NUMBER = re.compile(r":\d+\)")


class SchemaViolation(BadUserInput):
    def __init__(self, problems: list[str]) -> None:
        super().__init__(f"Schema violation: {' '.join(problems)} Nothing was written.")


class Version(NamedTuple):
    """A note as it is, or as it would be."""

    note: Note
    membership: Membership


class _Error(NamedTuple):
    kind: str
    field: str | None
    about: frozenset[object]  # what makes it the same error when lines have moved
    message: str

    def is_within(self, other: "_Error") -> bool:
        """Whether this is the other error, or a part of it. A conflict that has lost a value is no new one."""
        return (self.kind, self.field) == (other.kind, other.field) and self.about <= other.about


@dataclass
class WriteCheck:
    """Compares the errors of one note, and of its entity, before and after a write."""

    snapshot: Snapshot
    catalog: Catalog
    path: str
    keys_set: Collection[str]
    settings: Settings

    def run(self, before: Version, after: Version) -> list[str]:
        """Refuses the errors that the write would bring, and returns those that it leaves."""
        entities = {_entity_of(version.membership) for version in (before, after)}
        old = list(self._errors(before, entities))
        new = list(self._errors(after, entities))
        brought = [error.message for error in new if error.kind == "no_effect" or not any(map(error.is_within, old))]
        if brought:
            raise SchemaViolation(list(dict.fromkeys(brought)))
        return [error.message for error in new]

    def other_notes(self, entity: tuple[str | None, str | None]) -> dict[str, bool]:
        """The entity's other notes, each with whether its id is inferred."""
        notes = notes_with_id(self.snapshot, *entity)
        notes.pop(self.path, None)
        return notes

    def _errors(self, version: Version, entities: set[tuple[str | None, str | None]]) -> Iterator[_Error]:
        """The errors that this version of the note has, and that these entities have with it."""
        note, membership = version
        problems = [] if membership.is_template else [*note.problems]
        if self.settings.packs is not None and membership.undeclared_line and (name := membership.object_type):
            message = f"objectType {shorten(name)!r} is not declared. {suggestion(name, self.catalog.types)}"
            yield _Error("undeclared_type", None, frozenset([name]), message)
        for type_name, entity_id in sorted(entities - {(None, None)}):
            entity_type = self.catalog.types[type_name or ""]
            pool = dict(self._pooled(entity_type, entity_id))
            if (type_name, entity_id) == _entity_of(membership):
                own = _extraction(note, membership, entity_type)
                pool[self.path] = (membership.inferred, own)
                problems += own.problems
            if pool:
                yield from self._entity_errors(entity_type, entity_id or "", pool)
        for problem in problems:
            if KINDS[problem.kind].severity == "error":
                yield _Error(problem.kind, problem.field, frozenset([problem.message]), problem.message)

    def _pooled(self, entity_type: EntityType, entity_id: str | None) -> Iterator[tuple[str, tuple[bool, Extraction]]]:
        """The path of each other note of the entity, with whether its id is inferred and what it gives."""
        for path, inferred in self.other_notes((entity_type.name, entity_id)).items():
            with suppress(OSError, UnreadableNote):  # the next run drops it too
                data = read_note_file(
                    self.snapshot.locations.vault, path, follow_symlinks=self.settings.follow_symlinks
                )
                note = parse_note(data)
                yield path, (inferred, _extraction(note, classify(path, note, self.catalog), entity_type))

    def _entity_errors(
        self, entity_type: EntityType, entity_id: str, pool: dict[str, tuple[bool, Extraction]]
    ) -> Iterator[_Error]:
        """The errors of an entity, once the evidence of all its notes is resolved."""
        claims = [IdClaim(path, inferred, count_declared(found.evidence)) for path, (inferred, found) in pool.items()]
        role_of = roles(claims)
        paths = [path for path in pool if role_of[path] != "mention"]
        paths.sort(key=lambda path: (role_of[path] != "primary", path))
        references = References(self.snapshot.connection, LinkResolver(self.snapshot.connection))

        def follow(field: Field, text: str, path: str) -> Target:
            target = references.follow(field, text, path)
            link = link_target(text)
            # A new note is not yet in the index, and may refer to itself.
            is_itself = name_key(link or text) in (name_key(self.path), fold(entity_id))
            if is_itself and not target.exists and field.spec.to == entity_type.name and self.path in paths:
                return Target(entity_id, is_id=True, exists=True, by_link=bool(link))
            return target

        evidence = {path: extraction.evidence for path, (_, extraction) in pool.items()}
        fields = resolve(entity_type, entity_id, [(path, evidence[path]) for path in paths], follow, confidences())
        for found in violations(entity_type, entity_id, paths, fields):
            if KINDS[found.kind].severity == "error":
                yield self._error(found, entity_type, fields.get(found.field or ""))

    def _error(self, found: Violation, entity_type: EntityType, resolved: Resolved | None) -> _Error:
        """A violation as an error that can be compared across versions."""
        if found.kind != "conflict" or resolved is None:
            message = found.message if found.path == self.path else f"In {found.path}: {found.message}"
            return _Error(found.kind, found.field, frozenset([_LINE_NUMBER.sub("", found.message)]), message)
        values = frozenset(candidate.value for candidate in resolved.candidates)
        own = [candidate.item for candidate in resolved.candidates if candidate.path == self.path]
        is_set = entity_type.fields[found.field or ""] in map(entity_type.field_for_key, self.keys_set)
        if not (is_set and len(own) > 1):
            return _Error(found.kind, found.field, values, found.message)
        # Old or not, the value that is being set would not count.
        lines = " and ".join(dict.fromkeys(repr(shorten(item.quote)) for item in own))
        advice = "It takes one value: change the others too, with null for a key or with `body`."
        return _Error("no_effect", found.field, values, f"{found.field} would conflict: {lines}. {advice}")


def _entity_of(membership: Membership) -> tuple[str | None, str | None]:
    return membership.type_name, membership.entity_id


def _extraction(note: Note, membership: Membership, entity_type: EntityType) -> Extraction:
    """What the quick methods find in a note."""
    return merged_extraction(membership, (encode(method.extract(note, entity_type)) for method in quick_methods()))
