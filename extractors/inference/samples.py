"""What drafting needs of a note."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from msgspec.structs import replace

from extractors.machine_readable import OBSIDIAN_KEYS, listed_value, nested_properties
from extractors.membership import counted_properties, meets
from extractors.note import Note, Property, texts_of
from extractors.templates import is_unfilled_template
from ontology_packs.format import MemberRule
from ontology_packs.names import fold, fold_key, name_key, unlinked


@dataclass(eq=False)
class Sample:
    """A note, cut down to its path, properties, aliases and tags."""

    path: str
    note: Note  # without its text
    is_template: bool

    @classmethod
    def of(cls, path: str, note: Note) -> "Sample":
        slim = replace(note, text="", chunks=[], links=[], properties=counted_properties(note, ()))
        return cls(path, slim, is_unfilled_template(path, note))

    @property
    def names(self) -> list[str]:
        """The folded names by which a link may reach the note."""
        return [name_key(self.path), *map(fold, self.note.aliases)]

    @cached_property
    def keys(self) -> frozenset[str]:
        """Its folded keys, without Obsidian's own. A key that is left empty still shows what kind of note this is."""
        return self._all_keys.difference(OBSIDIAN_KEYS)

    @cached_property
    def _all_keys(self) -> frozenset[str]:
        return frozenset(fold_key(entry.key) for entry in self.note.properties)

    def texts(self, key: str) -> list[str]:
        """The values under a folded key, with each link as its name."""
        values = [listed_value(entry, None) for entry in self.note.properties if fold_key(entry.key) == key]
        return [unlinked(text.strip()) for text in texts_of(values)]

    def meets(self, rule: MemberRule) -> bool:
        # The first test spares most notes the full one.
        return self._all_keys.issuperset(map(fold_key, rule.properties)) and meets(rule, self.path, self.note)

    def values(self) -> Iterator[tuple[str, Any]]:
        """Each key with its value. A nested value has a dotted key."""
        return (pair for entry in self.note.properties for pair in _leaves(entry))


def _leaves(entry: Property) -> Iterator[tuple[str, Any]]:
    nested = nested_properties(entry)
    for inner in nested:
        yield from _leaves(inner)
    if not nested:
        yield entry.key, listed_value(entry, None)
