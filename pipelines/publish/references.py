"""Where a reference leads. Publishing and the editor's check both ask here."""

import sqlite3
from functools import lru_cache, partial

from extractors.resolution import Target
from index_store.reads.links import LinkResolver
from index_store.reads.references import entities_named, entity_of_note
from ontology_packs.fields import Field
from ontology_packs.names import link_target, note_name


class References:
    def __init__(self, connection: sqlite3.Connection, links: LinkResolver) -> None:
        self._connection, self._links = connection, links
        self._entity_at = lru_cache(maxsize=50_000)(partial(entity_of_note, connection))
        self._target_named = lru_cache(maxsize=50_000)(self._find_target_named)

    def follow(self, field: Field, text: str, path: str) -> Target:
        link = link_target(text)
        if link and (linked := self._links.resolve(link, path)):
            entity = self._entity_at(linked)
            if entity and entity[0] == field.spec.to:
                return Target(entity[1], is_id=True, exists=True, by_link=True)
            if not (field.id_format and field.id_format.whole(note_name(link))):
                return Target(text, is_id=False, exists=False)
        return self._target_named(field, note_name(link) if link else text) or Target(text, False, False)

    def _find_target_named(self, field: Field, name: str) -> Target | None:
        ids = entities_named(self._connection, field.spec.to or "", name)
        if well_formed := field.id_format and field.id_format.whole(name):
            return Target(well_formed, is_id=True, exists=well_formed in ids)
        if name in ids or len(ids) == 1:
            return Target(name if name in ids else ids[0], is_id=True, exists=True)
        return None
