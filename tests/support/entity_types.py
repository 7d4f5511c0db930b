"""Entity types for trying an extractor without a vault."""

from typing import Any

from ontology_packs.catalog import Catalog, EntityType
from ontology_packs.format import DEFAULT_PRECISION, Pack
from ontology_packs.loading import load_catalog
from ontology_packs.sources import read_pack


def entity_type(fields: dict[str, dict[str, Any]], precision: float = DEFAULT_PRECISION) -> EntityType:
    learned = {name: spec | {"learn": {"precision": precision}} for name, spec in fields.items()}
    return Catalog({"bench": Pack.model_validate({"objectTypes": {"Thing": {"fields": learned}}})}).types["Thing"]


def built_in_type(pack: str, name: str) -> EntityType:
    return load_catalog((read_pack(pack),)).types[name]
