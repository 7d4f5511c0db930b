"""The names that an index holds, and those that are only alike, which a steward has yet to tell apart."""

import re
import sqlite3
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from functools import cached_property
from typing import NamedTuple

from index_store.disk.sql import quoted
from index_store.generation.same_names import SameNames
from index_store.schema.entity_tables import state_column
from ontology_packs.catalog import Catalog
from ontology_packs.confidence import State
from ontology_packs.party_names import name_key_of, name_words

_ALIKE = 80  # of 100, as rapidfuzz scores two keys
_FIRST_WORDS_ALIKE = 75  # or Alpha Technologies would be like Delta Technologies
_SHORTEST_START = 3  # letters of a name with which a longer one starts
_ACCENT = re.compile("[\u0300-\u036f]")

FieldName = tuple[str, str]  # of the type, and of the field


class Party(NamedTuple):
    """All the uses of one name."""

    spellings: Counter[str]
    entities: set[tuple[str, str]]  # each as its type and id
    fields: set[FieldName]

    @property
    def name(self) -> str:
        return usual_spelling(self.spellings)


class _Shape(NamedTuple):
    """A name as it is compared, without accents."""

    key: str  # of its party
    words: tuple[str, ...]
    letters: str


def usual_spelling(counts: Mapping[str, int]) -> str:
    """The commonest spelling. Among equals, one with small and capital letters, and then the longest."""
    return min(counts, key=lambda name: (-counts[name], name.isupper() or name.islower(), -len(name), name))


class AlikeNames:
    """All the parties that a generation's fields of names hold, and which of them are alike."""

    def __init__(self, connection: sqlite3.Connection, catalog: Catalog, same: SameNames) -> None:
        self._same = same
        self.parties: dict[str, Party] = {}  # by the key that all its names share
        for (type_name, field_name), entity_id, spelling in _uses(connection, catalog):
            party = self.parties.setdefault(same.key_of(spelling), Party(Counter(), set(), set()))
            party.spellings[spelling] += 1
            party.entities.add((type_name, entity_id))
            party.fields.add((type_name, field_name))
        self._shapes = {_shape(name, key) for key, party in self.parties.items() for name in party.spellings}
        # Only names that share one of these are compared, which keeps thousands of them quick.
        self._by_start: defaultdict[tuple[str, ...], list[_Shape]] = defaultdict(list)
        self._by_words: defaultdict[tuple[str, ...], list[_Shape]] = defaultdict(list)
        for shape in self._shapes:
            self._by_start[_start(shape)].append(shape)
            self._by_words[tuple(sorted(shape.words))].append(shape)
        self._disputed: defaultdict[str, set[str]] = defaultdict(set)
        for first, second in same.disputed:
            self._disputed[same.leading_key(first)].add(same.leading_key(second))
            self._disputed[same.leading_key(second)].add(same.leading_key(first))

    def like(self, name: str) -> list[Party]:
        """The parties whose names are like this one, or like another of its own, with no answer yet."""
        key = self._same.key_of(name)
        keys = self._open_keys(_shape(name, key))
        if key in self.parties:
            for spelling in self.parties[key].spellings:
                keys |= self._open_keys(_shape(spelling, key))
        return [self.parties[other] for other in sorted(keys)]

    @cached_property
    def pairs(self) -> list[tuple[Party, Party]]:
        """Each two parties that are alike and have no answer yet. Those that the most entities wait for come first."""
        key_pairs = set()
        for shape in self._shapes:
            for other_key in self._open_keys(shape):
                key_pairs.add((min(shape.key, other_key), max(shape.key, other_key)))
        pairs = [(self.parties[first], self.parties[second]) for first, second in sorted(key_pairs)]
        return sorted(pairs, key=lambda pair: -len(pair[0].entities | pair[1].entities))

    def _open_keys(self, shape: _Shape) -> set[str]:
        """The keys of the other parties that are like a name, and that no steward has told apart from it."""
        reordered = self._by_words.get(tuple(sorted(shape.words)), [])
        resembling = _resembling(shape, self._by_start.get(_start(shape), []))
        keys = {other.key for other in (*reordered, *resembling)}
        keys |= self._disputed.get(shape.key, set()) & self.parties.keys()
        return {key for key in keys if key != shape.key and not self._same.are_said_to_differ(shape.key, key)}


def _uses(connection: sqlite3.Connection, catalog: Catalog) -> Iterator[tuple[FieldName, str, str]]:
    """Each value of a field of names, with its entity's id. A disputed field gives each candidate."""
    for owner in catalog:
        for field in owner.fields.values():
            if field.spec.type != "name":
                continue
            sql = "SELECT entity_id, value FROM field_values WHERE entity_type = ? AND field_name = ?"
            if not field.spec.is_list:
                is_served = f"{quoted(state_column(field))} IN ({State.INFERRED.value}, {State.EXTRACTED.value})"
                sql += f" UNION ALL SELECT id, {quoted(field.column)} FROM {quoted(owner.table)} WHERE {is_served}"
            for entity_id, value in connection.execute(sql, [owner.name, field.name]):
                yield (owner.name, field.name), entity_id, str(value)


def _shape(name: str, key: str) -> _Shape:
    plain = _ACCENT.sub("", unicodedata.normalize("NFKD", name))
    return _Shape(key, tuple(name_words(plain) or [name]), name_key_of(plain))


def _start(shape: _Shape) -> tuple[str, ...]:
    """What names must share to resemble each other: the first letter, and the numbers, as Fund 1 is not Fund 2."""
    return (shape.letters[:1], *re.findall(r"\d+", shape.letters))


def _resembling(shape: _Shape, others: list[_Shape]) -> Iterator[_Shape]:
    """Those of the others that are spelled nearly like a name, or that start with it, or with which it starts."""
    from rapidfuzz import fuzz, process

    choices = [other.letters for other in others]
    close = process.extract(shape.letters, choices, scorer=fuzz.ratio, score_cutoff=_ALIKE, limit=None)
    for _, _, position in close:
        other = others[position]
        shorter, longer = sorted((shape.words[0], other.words[0]), key=len)
        if longer.startswith(shorter) or fuzz.ratio(shorter, longer) >= _FIRST_WORDS_ALIKE:
            yield other
    for other in others:
        if other.words[0] == shape.words[0] and (_is_start_of(shape, other) or _is_start_of(other, shape)):
            yield other


def _is_start_of(shorter: _Shape, longer: _Shape) -> bool:
    """Whether the longer name starts with all the words of the shorter, as Acme Holdings does with Acme."""
    return len(shorter.letters) >= _SHORTEST_START and longer.words[: len(shorter.words)] == shorter.words
