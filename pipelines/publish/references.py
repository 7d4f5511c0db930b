"""Where a reference leads. Publishing and the editor's check both ask here."""

import sqlite3
from functools import lru_cache, partial

from extractors.resolution import Target
from index_store.reads.links import LinkResolver
from index_store.reads.references import entities_named, entity_of_note
from ontology_packs.fields import Field
from ontology_packs.names import link_target, note_name

_CACHED = 50_000  # notes, and names


class References:
    """Follows references to entities, and remembers the answers. Make a new one when the entities change."""

    def __init__(self, connection: sqlite3.Connection, links: LinkResolver) -> None:
        self._connection = connection
        self._links = links
        self._entity_at = lru_cache(maxsize=_CACHED)(partial(entity_of_note, connection))
        self._target_named = lru_cache(maxsize=_CACHED)(self._find_target_named)

    def follow(self, field: Field, text: str, path: str) -> Target:
        """The entity that a field's text in the file at `path` names, by a link, an id or a name."""
        link = link_target(text)
        if link and (linked := self._links.resolve(link, path)):
            if entity := self._entity_at(linked):
                type_name, entity_id = entity
                if type_name == field.spec.to:
                    return Target(entity_id, is_id=True, exists=True, by_link=True)
            # The linked note is not of the field's type, so it counts only if its name is an id.
            if not (field.id_format and field.id_format.whole(note_name(link))):
                return Target(text, is_id=False, exists=False)
        name = note_name(link) if link else text
        return self._target_named(field, name) or Target(text, is_id=False, exists=False)

    def _find_target_named(self, field: Field, name: str) -> Target | None:
        """The entity that has this id, or that alone has this name. A well-formed id counts though none has it."""
        ids = entities_named(self._connection, field.spec.to or "", name)
        if field.id_format and (well_formed := field.id_format.whole(name)):
            return Target(well_formed, is_id=True, exists=well_formed in ids)
        if name in ids:
            return Target(name, is_id=True, exists=True)
        if len(ids) == 1:
            return Target(ids[0], is_id=True, exists=True)
        return None
