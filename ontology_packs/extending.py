"""A pack's document laid over that of the pack which it extends."""

from collections.abc import Iterator
from typing import Any

from ontology_packs.format import FREE_TEXT_TYPES
from ontology_packs.names import fold_key

_RESTATED_WHOLE = ("values", "nameFields")  # lists that replace the base's
_KEYS_OF_EVERY_TYPE = ("description", "aliases", "required", "column")
_EACH_PACKS_OWN = ("extends", "description", "formatVersion")


def laid_over(base: Any, own: Any, key: str = "") -> Any:
    """A pack's value under `key`, combined with its base's.

    Mappings merge and lists add up. Null takes a key away, and an empty list empties one.
    """
    if isinstance(base, list) and isinstance(own, list) and own and key not in _RESTATED_WHOLE:
        by_identity = {_identity(item): item for item in [*base, *own]}
        return list(by_identity.values())
    if not (isinstance(base, dict) and isinstance(own, dict)):
        return own
    base = _still_fitting(base, own)
    merged = dict(base)
    base_spellings = {fold_key(name): name for name in base}
    for spelling, value in own.items():
        name = spelling if spelling in base else base_spellings.get(fold_key(spelling), str(spelling))
        if value is None and name in base:
            merged.pop(name, None)
        else:
            merged[name] = laid_over(base.get(name), value, name)
    return merged


def _still_fitting(base: dict[str, Any], own: dict[str, Any]) -> dict[str, Any]:
    """The base's mapping, without the keys of a field that its new type or its new `values` leave no place for."""
    if _changes_type(base, own):
        base = {name: value for name, value in base.items() if name in _KEYS_OF_EVERY_TYPE}
    if isinstance(own.get("values"), list) and isinstance(base.get("synonyms"), dict):
        synonyms = {name: words for name, words in base["synonyms"].items() if name in own["values"]}
        base = base | {"synonyms": synonyms}
    return base


def _changes_type(base: dict[str, Any], own: dict[str, Any]) -> bool:
    """Whether a field gets a type that takes other keys. Text and names take the same."""
    if own.get("type") in FREE_TEXT_TYPES and base.get("type") in FREE_TEXT_TYPES:
        return False
    return isinstance(own.get("type"), str) and own["type"] != base.get("type")


def _identity(item: Any) -> str:
    """What tells one item of a list from another. For a rule it is the name, so that it replaces the base's rule."""
    return repr(item.get("name", item) if isinstance(item, dict) else item)


def disagreements(first: Any, second: Any, place: tuple[str, ...] = ()) -> Iterator[str]:
    """The keys that two packs set to different values."""
    if isinstance(first, dict) and isinstance(second, dict):
        first_by_key = {fold_key(name): value for name, value in first.items()}
        for name, value in second.items():
            may_differ = not place and name in _EACH_PACKS_OWN
            if fold_key(name) in first_by_key and not may_differ:
                yield from disagreements(first_by_key[fold_key(name)], value, (*place, name))
    elif first != second:
        lists_add_up = first and second and isinstance(first, list) and place[-1] not in _RESTATED_WHOLE
        if not lists_add_up:
            yield ".".join(place)
