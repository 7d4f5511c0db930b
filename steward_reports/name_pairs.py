"""The pairs of names that are only alike, for a steward to call the same or different."""

from collections.abc import Iterable

from index_store.generation.alike_names import Party
from index_store.generation.snapshot import Snapshot
from recall.query.names import names_asked, names_in
from recall.query.plan import Plan
from recall.result import Answer

_EXAMPLES = 3


class NameUse(Answer):
    name: str
    spellings: list[str]
    entities: int  # that have the name
    examples: list[str]  # the ids of a few, each as TYPE:ID


class NamePair(Answer):
    first: NameUse
    second: NameUse


def open_pairs(snapshot: Snapshot, plan: Plan, fields: Iterable[tuple[str, str]]) -> list[tuple[Party, Party]]:
    """The pairs of alike names that a review should show.

    With conditions they are those of the names asked for. Without, those of `fields`, each a type's name and its own.
    """
    wanted = {(owner, name) for owner, name in fields if snapshot.catalog.types[owner].fields[name].spec.type == "name"}
    asked = [name for test in names_asked(plan.predicate) for name in names_in(test)]
    if asked:
        keys = set(map(snapshot.same_names.key_of, asked))
        pairs = snapshot.alike_names.pairs
        return [pair for pair in pairs if any(snapshot.same_names.key_of(party.name) in keys for party in pair)]
    if plan.conditions or not wanted:
        return []
    return [pair for pair in snapshot.alike_names.pairs if any(party.fields & wanted for party in pair)]


def shown_pair(pair: tuple[Party, Party]) -> NamePair:
    return NamePair(first=_use(pair[0]), second=_use(pair[1]))


def _use(party: Party) -> NameUse:
    examples = [f"{type_name}:{entity_id}" for type_name, entity_id in sorted(party.entities)[:_EXAMPLES]]
    return NameUse(name=party.name, spellings=sorted(party.spellings), entities=len(party.entities), examples=examples)
