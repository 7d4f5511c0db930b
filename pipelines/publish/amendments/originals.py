"""Whether an entity is the original that an amendment names in its own words."""

from collections.abc import Iterable, Mapping
from itertools import combinations, product
from typing import Literal, NamedTuple

import msgspec

from extractors.resolution import Resolved, agreement_key
from ontology_packs.catalog import EntityType
from ontology_packs.confidence import DECLARED, State
from ontology_packs.fields import Field
from ontology_packs.party_names import name_key_of, plain_words

_CLUES_FOR_A_FIT = 2
_MOST_ITEMS_PAIRED = 12

Verdict = Literal["agrees", "differs", "unknown"]


class Profile(msgspec.Struct, array_like=True):
    """What matching knows of an entity. Values are listed by clue, as they compare."""

    is_amendment: bool
    offered: dict[str, list[str]]  # its own
    sought: dict[str, list[str]]  # those by which it names its original


class Identification(NamedTuple):
    """How well an entity matches the original that an amendment names."""

    agreed: list[str]  # the clues
    fits: bool  # if not, it is only possible


def clues_of(entity_type: EntityType) -> dict[str, tuple[str, ...]]:
    """Each field by which an amendment names its original, with the fields that it is compared to."""
    named_by = entity_type.amendments.named_by if entity_type.amendments else {}
    return {clue: compared for clue, compared in named_by.items() if clue in entity_type.fields}


def naming_clues(entity_type: EntityType, fields: Mapping[str, Resolved]) -> list[str]:
    """The clues that an entity has a value for and that only an amendment would, such as its original's date."""
    return [
        clue
        for clue, compared in clues_of(entity_type).items()
        if clue not in compared and clue in fields and fields[clue].candidates
    ]


def profile_of(entity_type: EntityType, fields: Mapping[str, Resolved]) -> Profile:
    """The profile of an entity with these fields. One that declares an original which exists seeks no other."""
    assert entity_type.amendments
    link = fields.get(entity_type.amendments.of)
    has_link = bool(link and link.candidates)
    is_denied = bool(link and link.state == State.ABSENT)
    is_amendment = has_link or bool(naming_clues(entity_type, fields))
    seeks_original = is_amendment and not (link and _declares_an_entity(link))
    offered = {}
    sought = {}
    for clue, compared in clues_of(entity_type).items():
        field = entity_type.fields[clue]
        offered[clue] = _comparable(field, (fields[name] for name in compared if name in fields))
        if seeks_original and clue in fields:
            sought[clue] = _comparable(field, [fields[clue]])
    return Profile(is_amendment and not is_denied, offered, sought)


def _declares_an_entity(link: Resolved) -> bool:
    return any(placed.item.method == DECLARED and placed.target and placed.target.exists for placed in link.evidence)


def lookup_keys(values: Mapping[str, list[str]], entity_type: EntityType) -> set[str]:
    """The keys for a profile's values. Only entities that share a key are compared.

    A list gives one for each pair of its items, since a single item may be in every entity's list.
    """
    keys = set()
    for clue, own in values.items():
        if entity_type.fields[clue].spec.is_list and len(own) > 1:
            keys |= {f"{clue}={first}|{second}" for first, second in combinations(own[:_MOST_ITEMS_PAIRED], 2)}
        else:
            keys |= {f"{clue}={value}" for value in own}
    return keys


def match(entity_type: EntityType, amendment: Profile, other: Profile) -> Identification | None:
    """How well the other entity matches what an amendment says of its original. None if it cannot be that."""
    agreed = []
    support = 0
    objections = 0
    for clue, named in amendment.sought.items():
        field = entity_type.fields[clue]
        held = set(other.offered[clue])
        shared = held.intersection(named)
        verdict = _compare(field, set(named), held)
        if verdict == "differs":
            objections += 1
        elif shared:
            support += min(len(shared), _CLUES_FOR_A_FIT) if field.spec.is_list else 1
        if verdict == "agrees":
            agreed.append(clue)
    fits = not objections and len(agreed) >= _CLUES_FOR_A_FIT
    if other.is_amendment:  # it shares its original's parties, and often its title, so only its date tells
        is_dated = any(entity_type.fields[clue].cast == "datetime" for clue in agreed)
        return Identification(agreed, fits) if is_dated and not objections else None
    return Identification(agreed, fits) if support > objections else None


def best_of(matches: Mapping[str, Identification]) -> list[str]:
    """The ids of the best matches, those with the most clues first.

    They are those that fit, unless another agrees in all the same clues and more. If none fits, they are all.
    """
    fitting = {entity_id: set(found.agreed) for entity_id, found in matches.items() if found.fits}
    best = [entity_id for entity_id, own in fitting.items() if not any(own < other for other in fitting.values())]
    return sorted(best or matches, key=lambda entity_id: (-len(matches[entity_id].agreed), entity_id))


def _compare(field: Field, named: set[str], held: set[str]) -> Verdict:
    """Whether the values that an amendment names for a clue agree with those that an entity holds."""
    if not (named and held):
        return "unknown"
    shared = named & held
    if field.spec.is_list:  # either may be incomplete
        if named == held or len(shared) >= _CLUES_FOR_A_FIT:
            return "agrees"
        return "unknown" if named <= held or held <= named else "differs"
    if shared:
        return "agrees"
    if field.spec.type == "text" and any(_one_shortens_the_other(*texts) for texts in product(named, held)):
        return "unknown"
    return "differs"


def _one_shortens_the_other(first: str, second: str) -> bool:
    """Whether one text is the other with words left out."""
    first_words = set(first.split())
    second_words = set(second.split())
    return first_words <= second_words or second_words <= first_words


def _comparable(field: Field, resolved: Iterable[Resolved]) -> list[str]:
    """The distinct values of some fields, sorted, and spelled as the clue `field` compares them."""
    values = [str(placed.value) for each in resolved for placed in each.candidates]
    if field.spec.type == "name" or (field.spec.type == "text" and field.spec.is_list):
        return sorted(set(map(name_key_of, values)))
    if field.spec.type == "text":
        return sorted({" ".join(plain_words(value)) for value in values})
    return sorted({str(agreement_key(value)) for value in values})
