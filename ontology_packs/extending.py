"""A pack's document laid over that of the pack which it extends."""

from collections.abc import Iterator
from typing import Any

from ontology_packs.format import FREE_TEXT_TYPES
from ontology_packs.names import fold_key

_RESTATED_WHOLE = ("values", "nameFields")


def laid_over(base: Any, own: Any, key: str = "") -> Any:
    """Mappings merge and lists add up. Null takes a key away, and an empty list empties one."""
    if isinstance(base, list) and isinstance(own, list) and own and key not in _RESTATED_WHOLE:
        named = {_identity(item): item for item in base} | {_identity(item): item for item in own}
        return list(named.values())
    if not (isinstance(base, dict) and isinstance(own, dict)):
        return own
    if _changes_type(base, own):  # the old keys would not fit the new type
        base = {name: value for name, value in base.items() if name in ("description", "aliases", "required", "column")}
    if isinstance(own.get("values"), list) and isinstance(base.get("synonyms"), dict):
        base = base | {"synonyms": {name: words for name, words in base["synonyms"].items() if name in own["values"]}}
    merged, spellings = dict(base), {fold_key(name): name for name in base}
    for name, value in own.items():
        name = name if name in base else spellings.get(fold_key(name), str(name))
        if value is None and name in base:
            merged.pop(name, None)
        else:
            merged[name] = laid_over(base.get(name), value, name)
    return merged


def _changes_type(base: dict[str, Any], own: dict[str, Any]) -> bool:
    """Text and names take the same keys."""
    if own.get("type") in FREE_TEXT_TYPES and base.get("type") in FREE_TEXT_TYPES:
        return False
    return isinstance(own.get("type"), str) and own["type"] != base.get("type")


def _identity(item: Any) -> str:
    """A rule takes the place of the base's rule of that name."""
    return repr(item.get("name", item) if isinstance(item, dict) else item)


def disagreements(first: Any, second: Any, place: tuple[str, ...] = ()) -> Iterator[str]:
    """The keys that two packs set to different values."""
    if isinstance(first, dict) and isinstance(second, dict):
        theirs = {fold_key(name): value for name, value in first.items()}
        for name, value in second.items():
            if fold_key(name) in theirs and (place or name not in ("extends", "description", "formatVersion")):
                yield from disagreements(theirs[fold_key(name)], value, (*place, name))
    elif first != second and not (first and second and isinstance(first, list) and place[-1] not in _RESTATED_WHOLE):
        yield ".".join(place)
