"""A pack that arrives through an API, kept beside the index."""

import json
import os
import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from index_store.disk.files import write_atomically
from index_store.disk.locations import Locations
from index_store.disk.locks import Lock, locked
from index_store.disk.settings import load_settings, save_settings
from index_store.disk.sql import storage_errors
from ontology_packs.catalog import EntityType
from ontology_packs.errors import BadUserInput
from ontology_packs.loading import load_catalog, merged_packs
from ontology_packs.names import fold_key
from ontology_packs.sources import PackSource, base_of, with_bases

_ADDED = "-fields"  # ends the name of the pack that holds the fields added to another
_MAX_BASE_NAME = 50  # characters of that other's name, so that both fit in a pack's name


def store_pack(
    locations: Locations, name: str, text: str | None, *, suffix: str = ".json", alone: bool = False
) -> None:
    """Saves a pack and makes it active, in place of any of its name, or of all others if `alone`.

    A `text` of None takes the pack away.
    """
    if not re.fullmatch(r"[A-Za-z0-9_-]{1,64}", name):
        raise BadUserInput("name: a pack's name has 1 to 64 letters, digits, hyphens and underscores.")
    file = locations.packs / f"{name}{suffix}"
    with storage_errors(locations.index), locked(locations, Lock.INDEXING):
        settings = load_settings(locations)
        packs = [] if alone else [source for source in settings.chosen_packs() if source.name != name]
        if text is not None:
            added = PackSource(str(file), text)
            if settings.packs is None and packs and _declared_types(added) & _declared_types(packs[0]):
                packs = []  # nobody chose the default pack, so it gives way
            packs.append(added)
        chosen = settings.with_packs(tuple(packs))
        if str(file) in chosen.base_packs:
            raise BadUserInput(f"Another pack extends {name}. Take that one away first.")
        load_catalog(with_bases(tuple(packs), copies=chosen.base_packs))  # it raises if they do not go together
        if text is None:
            file.unlink(missing_ok=True)
            default_packs = list(replace(settings, packs=None).pack_sources())
            if packs == default_packs:  # which is then as if none was ever chosen
                chosen = settings.with_packs(())
        else:
            locations.packs.mkdir(exist_ok=True)
            write_atomically(file, text.encode())
        save_settings(locations, chosen)


def add_field(
    locations: Locations, schema: str, name: str, spec: Mapping[str, Any], *, may_reword: bool = False
) -> EntityType:
    """Saves the field in a pack that extends the type's own, and activates that. Returns the type as it was.

    With `may_reword`, a field that was added this way before may get a new description, and nothing else.
    """
    with storage_errors(locations.index), locked(locations, Lock.INDEXING):
        settings = load_settings(locations)
        catalog = load_catalog(settings.pack_sources())
        owner = catalog.type_for_schema(schema)
        declaring = [pack for pack in settings.chosen_packs() if owner.name in catalog.packs[pack.name].object_types]
        pack_name, document = _pack_for_added_fields(locations, declaring[-1])
        added = document.setdefault("objectTypes", {}).setdefault(owner.name, {}).setdefault("fields", {})
        is_reworded = may_reword and name in added and _but_for_wording(added[name]) == _but_for_wording(spec)
        if (taken := owner.field_for_key(name)) and not is_reworded:
            raise BadUserInput(f"{owner.name} already has the field {taken.name}. Choose another name.")
        added[name] = added.get(name, {}) | dict(spec)
        store_pack(locations, pack_name, json.dumps(document, indent=1, ensure_ascii=False))
        return owner


def _pack_for_added_fields(locations: Locations, pack: PackSource) -> tuple[str, dict[str, Any]]:
    """The name and the content of the pack that takes the fields added to this one: itself, or a new one."""
    if _holds_added_fields(locations, pack):
        return pack.name, json.loads(pack.text)
    base_name = re.sub(r"[^A-Za-z0-9_-]", "-", pack.name)[:_MAX_BASE_NAME]
    return base_name + _ADDED, {"extends": pack.name}


def _but_for_wording(spec: Mapping[str, Any]) -> dict[str, Any]:
    """A field's declaration without the keys that a rewording may change."""
    return {key: value for key, value in spec.items() if key not in ("description", "learn")}


def with_added_fields(locations: Locations, packs: Sequence[str]) -> list[str]:
    """The packs, and the active ones that add fields to them, so that naming a pack again loses no field."""
    names = {Path(pack).stem for pack in packs}
    active = load_settings(locations).packs or {}
    added = []
    for location, text in active.items():
        pack = PackSource(location, text)
        is_stored = _holds_added_fields(locations, pack) and os.path.exists(location)
        if is_stored and base_of(pack) in names and pack.name not in names:
            added.append(location)
    return [*packs, *added]


def _holds_added_fields(locations: Locations, pack: PackSource) -> bool:
    """Whether it is a pack that `add_field` made."""
    return pack.name.endswith(_ADDED) and Path(pack.location) == locations.packs / f"{pack.name}.json"


def _declared_types(source: PackSource) -> set[str]:
    """The folded names of a pack's types. One that extends another declares none."""
    if base_of(source):
        return set()
    pack = merged_packs((source,))[source.name]
    return {fold_key(name) for name in pack.object_types}
