"""What the entities on a page are called."""

from collections import defaultdict
from collections.abc import Iterable
from typing import Any

from index_store.reads.browsing import entity_titles
from ontology_packs.fields import Field
from ontovault.workbench.shared_state import SharedState

Titles = dict[tuple[str, str], str]  # by type and id, without the entities that do not exist


def titles_of(shared: SharedState, entities: Iterable[tuple[str, Any]]) -> Titles:
    """The titles of entities, each of which is given by its type's name and its id."""
    by_type = defaultdict(set)
    for type_name, entity_id in entities:
        by_type[type_name].add(entity_id)
    titles: Titles = {}
    with shared.memory.snapshot() as snapshot:
        for type_name in by_type.keys() & snapshot.catalog.types.keys():
            found = entity_titles(snapshot, snapshot.catalog.types[type_name], by_type[type_name])
            titles |= {(type_name, entity_id): title for entity_id, title in found.items()}
    return titles


def referred(values: Iterable[tuple[Field, Any]]) -> list[tuple[str, Any]]:
    """The entities that these values of fields refer to."""
    entities = []
    for field, value in values:
        if field.spec.to:
            ids = value if isinstance(value, list) else [value]
            entities += [(field.spec.to, entity_id) for entity_id in ids if entity_id is not None]
    return entities
