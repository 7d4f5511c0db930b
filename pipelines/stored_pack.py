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


def store_pack(
    locations: Locations, name: str, text: str | None, *, suffix: str = ".json", alone: bool = False
) -> None:
    """Adds the pack to the active ones, in place of any of its name, or of all if `alone`. None takes it away."""
    if not re.fullmatch(r"[A-Za-z0-9_-]{1,64}", name):
        raise BadUserInput("name: a pack's name has 1 to 64 letters, digits, hyphens and underscores.")
    file = locations.packs / f"{name}{suffix}"
    with storage_errors(locations.index), locked(locations, Lock.INDEXING):
        settings = load_settings(locations)
        kept = [source for source in settings.chosen_packs() if source.name != name and not alone]
        added = [] if text is None else [PackSource(str(file), text)]
        if settings.packs is None and added and kept and _declared_types(added[0]) & _declared_types(kept[0]):
            kept = []  # nobody chose the default pack, so it gives way
        chosen = settings.with_packs((*kept, *added))
        if any(location == str(file) for location in chosen.base_packs):
            raise BadUserInput(f"Another pack extends {name}. Take that one away first.")
        load_catalog(with_bases((*kept, *added), copies=chosen.base_packs))
        if text is None:
            file.unlink(missing_ok=True)
        else:
            locations.packs.mkdir(exist_ok=True)
            write_atomically(file, text.encode())
        only_default = not added and kept == list(replace(settings, packs=None).pack_sources())
        save_settings(locations, settings.with_packs(()) if only_default else chosen)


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
        *_, last = (pack for pack in settings.chosen_packs() if owner.name in catalog.packs[pack.name].object_types)
        if _holds_added_fields(locations, last):
            pack_name, document = last.name, json.loads(last.text)
        else:
            pack_name, document = re.sub(r"[^A-Za-z0-9_-]", "-", last.name)[:50] + _ADDED, {"extends": last.name}
        added = document.setdefault("objectTypes", {}).setdefault(owner.name, {}).setdefault("fields", {})
        is_reworded = may_reword and name in added and _but_for_wording(added[name]) == _but_for_wording(spec)
        if (taken := owner.field_for_key(name)) and not is_reworded:
            raise BadUserInput(f"{owner.name} already has the field {taken.name}. Choose another name.")
        added[name] = added.get(name, {}) | dict(spec)
        store_pack(locations, pack_name, json.dumps(document, indent=1, ensure_ascii=False))
        return owner


def _but_for_wording(spec: Mapping[str, Any]) -> dict[str, Any]:
    return {key: value for key, value in spec.items() if key not in ("description", "learn")}


def with_added_fields(locations: Locations, packs: Sequence[str]) -> list[str]:
    """The packs, and the active ones that add fields to them, so that naming a pack again loses no field."""
    names = {Path(pack).stem for pack in packs}
    stored = (PackSource(*entry) for entry in (load_settings(locations).packs or {}).items())
    added = [pack for pack in stored if _holds_added_fields(locations, pack) and os.path.exists(pack.location)]
    return [*packs, *(pack.location for pack in added if base_of(pack) in names and pack.name not in names)]


def _holds_added_fields(locations: Locations, pack: PackSource) -> bool:
    return pack.name.endswith(_ADDED) and Path(pack.location) == locations.packs / f"{pack.name}.json"


def _declared_types(source: PackSource) -> set[str]:
    return set() if base_of(source) else set(map(fold_key, merged_packs((source,))[source.name].object_types))
