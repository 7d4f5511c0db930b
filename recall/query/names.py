"""Names in a query: the SQL functions that compare them, and what an answer says of those that are only alike."""

import json
from collections.abc import Iterable, Iterator
from functools import lru_cache
from typing import Any

from index_store.generation.snapshot import Snapshot
from ontology_packs.catalog import Catalog
from ontology_packs.errors import shorten
from ontology_packs.names import fold
from ontology_packs.party_names import plain_words
from recall.query import predicate as p

NOT_LISTED = "the name stands in its text, but not in the list that was read from it"
_MOST_NOTES = 10
_MOST_NAMED = 5
_HOW_TO_ANSWER = "Say in Review whether they are the same, or with `ontovault decide --same A B` or `--different A B`."
_TEXTS_OF_ENTITY = """
    SELECT text FROM notes JOIN note_texts USING (id) WHERE path IN (
        SELECT path FROM _members WHERE entity_type = ?1 AND entity_id = ?2
        UNION SELECT path FROM _attached WHERE entity_type = ?1 AND entity_id = ?2)"""


def register_name_functions(snapshot: Snapshot) -> None:
    """Adds the SQL functions that compare names to the snapshot's connection."""

    @lru_cache(maxsize=100_000)
    def party_key(name: Any) -> str | None:
        """The key that all the spellings of one name share."""
        return None if name is None else snapshot.same_names.key_of(str(name))

    def name_has(name: Any, part: str, at_start: bool) -> bool | None:
        """Whether `part` is another spelling of the name, or stands in it."""
        if name is None:
            return None
        return party_key(name) == party_key(part) or _has_part(str(name), part, at_start=at_start)

    @lru_cache(maxsize=100_000)
    def text_mentions(entity_type: str, entity_id: str, names: str) -> bool:
        """Whether any of the entity's files mentions one of the names, which are a JSON list."""
        from ontology_packs.name_mentions import mentions_any  # which a query without names need not wait for

        keys = {key for name in json.loads(names) for key in snapshot.same_names.keys_of(name)}
        return any(mentions_any(text, keys) for (text,) in snapshot.rows(_TEXTS_OF_ENTITY, [entity_type, entity_id]))

    register = snapshot.connection.create_function
    register("party_key", 1, party_key, deterministic=True)
    register("name_has", 3, name_has, deterministic=True)
    register("text_mentions", 3, text_mentions, deterministic=True)


def holds_names(catalog: Catalog, address: p.FieldAddress | p.PropertyAddress) -> bool:
    """Whether it is a field of names, or a property that every type which declares it takes for one."""
    if isinstance(address, p.FieldAddress):
        return address.field.spec.type == "name" and address.cast is None
    labels = (label.split(".") for label in address.declared)
    return {catalog.types[owner].fields[name].spec.type for owner, name in labels} == {"name"}


def names_in(test: p.Node) -> tuple[str, ...]:
    """The names that one test asks for."""
    if isinstance(test, p.HasText):
        return (test.text,)
    return tuple(map(str, test.values)) if isinstance(test, p.OneOf) else ()


def names_asked(node: p.Node) -> Iterator[p.OneOf | p.HasText]:
    """Each test in the predicate that is put to a name."""
    for found in _on_names(node):
        yield from (test for test in p.leaves(found.condition) if isinstance(test, p.OneOf | p.HasText))


def labels_of_names(node: p.Node) -> set[str]:
    """The fields of names that the predicate tests, as an undecided entity calls them."""
    return {found.label for found in _on_names(node) if isinstance(found, p.OnField)}


def _on_names(node: p.Node) -> Iterator[p.OnField | p.OnProperty]:
    """The conditions on names, also through references."""
    for leaf in p.leaves(node):
        if isinstance(leaf, p.Through):
            yield from _on_names(leaf.predicate)
        elif isinstance(leaf, p.OnEntity):
            for _, predicate in leaf.by_type:
                yield from _on_names(predicate)
        elif isinstance(leaf, p.OnField | p.OnProperty) and leaf.is_of_names:
            yield leaf
        elif isinstance(leaf, p.OnField):
            yield from _on_names(leaf.condition)


def filter_notes(snapshot: Snapshot, predicate: p.Node) -> list[str]:
    """Remarks on each name in a filter: what else it was taken to mean, and what is only like it."""
    tests = list(names_asked(predicate))
    asked = list(dict.fromkeys(name for test in tests for name in names_in(test)))
    parts = [test for test in tests if isinstance(test, p.HasText)]
    notes: list[str] = []
    keys = {snapshot.same_names.key_of(name) for name in asked}
    for name in asked:
        if len(notes) >= _MOST_NOTES:
            return [*notes, "More of the names may have others like them. `ontovault review` lists those."]
        left_out = [
            party.name
            for party in snapshot.alike_names.like(name)
            if snapshot.same_names.key_of(party.name) not in keys
            and not any(_has_part(party.name, part.text, at_start=part.where == "start") for part in parts)
        ]
        if left_out:
            alike = _listed(map(_quoted, left_out))
            notes.append(f"{_quoted(name)} is only like {alike}, and was not taken to mean that. {_HOW_TO_ANSWER}")
        if grounds := snapshot.same_names.grounds_of(name):
            notes.append(f"{_quoted(name)} also stands for its other names, by {_listed(grounds)}.")
    return notes


def group_notes(snapshot: Snapshot, names: Iterable[str]) -> list[str]:
    """A remark on the groups whose names are so alike that they may be one, if there are any."""
    key_of = snapshot.same_names.key_of
    keys = set(map(key_of, names))
    pairs = [
        f"{_quoted(first.name)} and {_quoted(second.name)}"
        for first, second in snapshot.alike_names.pairs
        if key_of(first.name) in keys and key_of(second.name) in keys
    ]
    return [f"Names that are only alike are counted apart: {_listed(pairs)}. {_HOW_TO_ANSWER}"] if pairs else []


def _has_part(name: str, part: str, *, at_start: bool) -> bool:
    """Whether `part` stands in the name, as typed or as whole words without punctuation."""
    spellings = [(fold(name), fold(part))]
    if words := plain_words(part):
        spellings.append((f" {' '.join(plain_words(name))} ", f" {' '.join(words)} "))
    return any(whole.startswith(wanted) if at_start else wanted in whole for whole, wanted in spellings)


def _quoted(name: str) -> str:
    return repr(shorten(name))


def _listed(phrases: Iterable[str]) -> str:
    """The first few phrases in one text, with the number of the others."""
    all_of_them = list(phrases)
    shown = "; ".join(all_of_them[:_MOST_NAMED])
    return f"{shown}; and {len(all_of_them) - _MOST_NAMED:,} more" if len(all_of_them) > _MOST_NAMED else shown
