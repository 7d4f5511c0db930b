"""Which names are one: by their key, by a steward's answer, or by a note's aliases."""

import sqlite3
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence

from ontology_packs.names import note_name, unlinked
from ontology_packs.party_names import name_key_of

_ALIASES = """SELECT path, title, value FROM properties CROSS JOIN notes USING (path)
              WHERE key_fold IN ('aliases', 'alias') AND value NOTNULL AND NOT is_template ORDER BY path, position"""


class SameNames:
    """Sets of keys that are one name. A newer answer outranks an older one, and any answer outranks an alias."""

    def __init__(self, answers: Sequence[tuple[str, str, bool]], names_by_note: Mapping[str, Sequence[str]]) -> None:
        """`answers` are two names and whether they are the same, oldest first."""
        self._sets: dict[str, list[str]] = {}  # by each of its keys. The first stands for them all
        self._differing: defaultdict[str, set[str]] = defaultdict(set)
        self._grounds: defaultdict[str, list[str]] = defaultdict(list)
        self.disputed: list[tuple[str, str]] = []  # a key that several notes claim, with each key that it might be
        for first, second, is_same in reversed(answers):
            if is_same:
                self._join(name_key_of(first), name_key_of(second), "a steward's answer")
            else:
                self._part(name_key_of(first), name_key_of(second))
        self._add_aliases(names_by_note)

    def key_of(self, name: str) -> str:
        """The key that all the names of one party share."""
        return self.leading_key(name_key_of(name))

    def leading_key(self, key: str) -> str:
        """The key that stands for this one and all that are the same as it."""
        return self._set_of(key)[0]

    def keys_of(self, name: str) -> list[str]:
        """The key of each name that is the same as this one."""
        return self._set_of(name_key_of(name))

    def grounds_of(self, name: str) -> list[str]:
        """In words, what makes other names the same as this one."""
        return sorted({ground for key in self.keys_of(name) for ground in self._grounds.get(key, ())})

    def are_said_to_differ(self, first_key: str, second_key: str) -> bool:
        """Whether a steward has told apart any name in one key's set from any in the other's."""
        others = self._set_of(second_key)
        return any(not self._differing.get(key, set()).isdisjoint(others) for key in self._set_of(first_key))

    def _set_of(self, key: str) -> list[str]:
        return self._sets.get(key) or [key]

    def _join(self, first: str, second: str, ground: str) -> None:
        """Makes the sets of two keys one, unless they are said to differ."""
        if self.leading_key(first) == self.leading_key(second) or self.are_said_to_differ(first, second):
            return
        joined = [*self._set_of(first), *self._set_of(second)]
        self._sets.update(dict.fromkeys(joined, joined))
        self._grounds[first].append(ground)

    def _part(self, first: str, second: str) -> None:
        """Notes that two keys differ, unless a newer answer has joined them."""
        if self.leading_key(first) != self.leading_key(second):
            self._differing[first].add(second)
            self._differing[second].add(first)

    def _add_aliases(self, names_by_note: Mapping[str, Sequence[str]]) -> None:
        """Joins the names of each note. One that several notes claim joins none, or it would make them all one."""
        keys_by_note = {path: _distinct_keys(names) for path, names in names_by_note.items()}
        claims: defaultdict[str, set[frozenset[str]]] = defaultdict(set)  # a copy of a note claims nothing new
        for keys in keys_by_note.values():
            for key in keys:
                claims[key].add(frozenset(keys))
        for path, keys in keys_by_note.items():
            own = [key for key in keys if len(claims[key]) == 1]
            if not own:
                continue
            first, *others = own
            for key in others:
                self._join(first, key, f"the aliases of {path}")
            self.disputed += [(key, first) for key in keys if key not in own]


def read_same_names(connection: sqlite3.Connection) -> SameNames:
    answers = connection.execute("SELECT first, second, is_same FROM _name_answers ORDER BY position").fetchall()
    names_by_note: dict[str, list[str]] = {}
    for path, title, alias in connection.execute(_ALIASES):
        names_by_note.setdefault(path, [title, note_name(path)]).append(unlinked(str(alias)))
    return SameNames(answers, names_by_note)


def _distinct_keys(names: Iterable[str]) -> list[str]:
    return list(dict.fromkeys(filter(None, map(name_key_of, names))))
