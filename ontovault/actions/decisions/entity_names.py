"""The entities that a file names, each looked up once."""

from typing import NamedTuple

from index_store.generation.snapshot import Snapshot
from index_store.reads.references import entities_named, entity_of_note
from ontology_packs.catalog import EntityType
from ontology_packs.errors import BadUserInput, shorten
from ontology_packs.names import link_target
from recall.inspect.explain import find_entity, notes_linked
from recall.request import checked_text


class NamedEntity(NamedTuple):
    owner: EntityType
    id: str

    @property
    def typed_id(self) -> str:
        """The id with its type before it, which fits no other entity."""
        return f"{self.owner.name}:{self.id}"


_HINTED_MISSES = 10  # finding the nearest id is too slow to do for every row


class EntityNames:
    """Finds entities by id, path or name, and remembers each answer. A `schema` keeps it to `only` that type."""

    def __init__(self, snapshot: Snapshot, schema: str | None) -> None:
        self.catalog = snapshot.catalog
        self.only = self.catalog.type_for_schema(schema) if schema else None
        self._snapshot = snapshot
        self._misses = 0
        self._found: dict[tuple[str, EntityType | None], NamedEntity | str] = {}

    def find(self, name: str, owner: EntityType | None = None) -> NamedEntity | str:
        """The entity of that name, or a message that says why there is none."""
        key = name, self.only or owner
        if key not in self._found:
            try:
                self._found[key] = self._look_up(*key)
            except BadUserInput as error:
                self._misses += 1
                self._found[key] = str(error).strip()
        return self._found[key]

    def _look_up(self, name: str, owner: EntityType | None) -> NamedEntity:
        prefix, _, rest = checked_text(name).partition(":")
        if rest and (stated := self.catalog.named(prefix)):
            name = rest.strip()
            owner = stated
        if self._misses >= _HINTED_MISSES and not self._is_known(name):
            raise BadUserInput(f"No entity has the id or name {shorten(name)!r}.")
        found = NamedEntity(*find_entity(self._snapshot, f"{owner.name}:{name}" if owner else name))
        if self.only and found.owner is not self.only:
            raise BadUserInput(f"{shorten(name)!r} is of the type {found.owner.schema}, and not {self.only.schema}.")
        return found

    def _is_known(self, name: str) -> bool:
        connection = self._snapshot.connection
        return bool(
            entity_of_note(connection, name)
            or any(entities_named(connection, owner.name, name) for owner in self.catalog)
            or notes_linked(self._snapshot, link_target(name) or name)
        )
