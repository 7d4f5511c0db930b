"""Publishing the entities that a change affects. An entity depends on all its files, and on those it refers to."""

import json
from collections import defaultdict
from collections.abc import Mapping, Sequence
from functools import partial
from itertools import groupby
from operator import itemgetter

from msgspec import msgpack

from extractors.resolution import IdClaim, roles
from index_store.disk.sql import IN_LIST, json_list
from index_store.generation.writer import Writer
from index_store.reads.links import LinkResolver
from index_store.schema.tables import MemberRow
from index_store.stewardship.decisions import DecisionLog, Recorded
from index_store.stores.cache import Cache
from index_store.stores.proposals import Proposals
from ontology_packs.catalog import Catalog, EntityType
from ontology_packs.confidence import State
from ontology_packs.names import name_key
from pipelines.publish.amendments.families import Families, forget_types
from pipelines.publish.decisions.decided import Decided
from pipelines.publish.decisions.old_renames import with_old_renames
from pipelines.publish.entity_lookup import EntityLookup
from pipelines.publish.history.values import EntityState, History
from pipelines.publish.notes import EntityKey
from pipelines.publish.resolving.amending import Amending
from pipelines.publish.resolving.entity_rows import EntityRows, LookedUpEntity, Setting, entity_rows
from pipelines.runtime.runner import Runner
from pipelines.runtime.workers import batched
from pipelines.stages.extracting.declaration import Method
from pipelines.stages.methods import confidences, guessing_methods
from pipelines.stages.reading.encoding import encode

_HEAVY_ENTITIES = 1500  # from which the workers pay
_NOTES_OF_ENTITIES = """
SELECT n.path, entity_type, entity_id, inferred, declared_fields, role, names
FROM json_each(?) CROSS JOIN entity_notes n ON entity_type = value ->> 0 AND entity_id = value ->> 1"""


class EntityPublisher:
    """Writes the rows of the entities that are due, once their files are written."""

    def __init__(
        self,
        catalog: Catalog,
        methods: Sequence[Method],
        runner: Runner,
        cache: Cache,
        writer: Writer,
        history: History,
        links: LinkResolver,
        proposals: Proposals,
        day: str,
    ) -> None:
        self._catalog = catalog
        self._methods = methods
        self._runner = runner
        self._cache = cache
        self._writer = writer
        self._history = history
        self._day = day
        self._lookup = EntityLookup(catalog, methods, cache, writer, links, proposals)
        self._decided: Mapping[EntityKey, dict[str, list[Recorded]]] = {}
        self._amending: Mapping[EntityKey, Amending] = {}

    def run(self, touched: set[EntityKey], changed_names: set[str], written: set[str], log: DecisionLog) -> None:
        """Publishes the `touched` entities, and all others that the changed names or the decisions affect.

        `written` are the paths of the files that this generation has written.
        """
        writer = self._writer
        reassigned_names = self._assign_roles(touched if writer.previous else self._shared_entities())
        due = touched | self._referring_to(changed_names | reassigned_names)

        log = with_old_renames(log, self._history, writer)
        unread = self._unread() if log.recorded else {}
        decided = Decided(log, self._catalog, writer, written, unread)
        self._decided = decided.by_entity
        due |= decided.changed_entities()

        if not (writer.previous and self._history.is_in_step):
            due |= self._history.entities() | set(writer.rows("SELECT entity_type, entity_id FROM entity_notes"))
        self._amending = self._follow_amendments(due)
        due.update(self._amending)

        self._publish(due)
        writer.insert("findings", decided.findings)

    def _referring_to(self, names: set[str]) -> set[EntityKey]:
        sql = f"SELECT entity_type, entity_id FROM reference_keys WHERE name_key {IN_LIST}"
        return set(self._writer.rows(sql, [json_list({*names, *map(name_key, names)})]))

    def _publish(self, due: set[EntityKey]) -> None:
        """Has the workers make the entities' rows, and writes them. Of a type that is gone, only the history hears."""
        types = self._catalog.types
        batches: list[tuple[str, list[str]]] = []
        for type_name, entities in groupby(sorted(due), itemgetter(0)):
            batches += [(type_name, ids) for ids in batched(entity_id for _, entity_id in entities)]
        looked_up = ((name, encode(self._look_up(types[name], ids))) for name, ids in batches if name in types)
        work = partial(entity_rows, self._setting())
        results = self._runner.workers.map(work, looked_up, heavy=len(due) > _HEAVY_ENTITIES)
        with self._runner.progress.track("Publishing entities", len(due)) as advance:
            for type_name, ids in batches:
                states = self._write(types[type_name], ids, next(results)) if type_name in types else {}
                self._history.record(type_name, ids, states)
                advance(len(ids))

    def _follow_amendments(self, due: set[EntityKey]) -> dict[EntityKey, Amending]:
        """Each entity that amendments tie to one that is due, with what they mean to it."""
        types = [entity_type for entity_type in self._catalog if entity_type.amendments]
        if self._writer.previous and self._writer.previous.packs != self._catalog.document:
            forget_types(self._writer, [entity_type.name for entity_type in types])
        amending: dict[EntityKey, Amending] = {}
        for entity_type in types:
            if changed := {entity_id for name, entity_id in due if name == entity_type.name}:
                families = Families(self._writer, self._setting(), entity_type, partial(self._look_up, entity_type))
                amending |= {(entity_type.name, member): told for member, told in families.update(changed).items()}
        return amending

    def _unread(self) -> dict[str, str | None]:
        """Each attachment that is yet to be read, with its hash as it is now, and not as it was last published."""
        pending = [path for (path,) in self._writer.rows("SELECT path FROM notes WHERE attachment = 'pending'")]
        return {file.path: file.hash for file in self._cache.files(pending)}

    def _setting(self) -> Setting:
        prose_methods = [method for method in self._methods if method.confidence < State.EXTRACTED]
        of_prose = {}
        for owner in self._catalog:
            read = [field for field in owner.fields.values() if any(m.reads(owner, field) for m in prose_methods)]
            of_prose[owner.name] = [field.name for field in read]
        return Setting(self._catalog.document, self._history.at, confidences(), guessing_methods(), of_prose, self._day)

    def _write(self, entity_type: EntityType, ids: list[str], encoded: bytes) -> dict[str, EntityState]:
        """Puts a worker's rows in place of the entities' old ones, and returns their states for the history."""
        rows = msgpack.decode(encoded, type=EntityRows)
        if self._writer.previous:
            self._writer.delete_entities(entity_type, ids)
        for columns, own in rows.own:
            self._writer.insert(entity_type.table, own, columns)
        for table, of_table in rows.tables.items():
            self._writer.insert(table, of_table)
        return rows.states

    def _shared_entities(self) -> set[EntityKey]:
        """Those with several notes. A note that has an entity to itself was written as its primary note already."""
        sql = "SELECT entity_type, entity_id FROM entity_notes GROUP BY 1, 2 HAVING count(*) > 1"
        return set(self._writer.rows(sql))

    def _assign_roles(self, entities: set[EntityKey]) -> set[str]:
        """Gives each of their notes its role, and returns the names of those whose role changed."""
        names: set[str] = set()
        for batch in batched(sorted(entities)):
            by_entity = defaultdict(list)
            for note in map(MemberRow._make, self._writer.rows(_NOTES_OF_ENTITIES, [json_list(batch)])):
                by_entity[note.entity_type, note.entity_id].append(note)
            for notes in by_entity.values():
                role_of = roles([IdClaim(note.path, bool(note.inferred), note.declared_fields) for note in notes])
                for note in notes:
                    if role_of[note.path] != note.role:
                        sql = "UPDATE entity_notes SET role = ? WHERE path = ?"
                        self._writer.rows(sql, [role_of[note.path], note.path])
                        names.update(json.loads(note.names))
        return names

    def _look_up(self, entity_type: EntityType, ids: list[str]) -> list[LookedUpEntity]:
        """All that a worker needs of those of the entities that still exist."""
        entities = self._lookup.entities(entity_type, ids, self._decided)
        for entity in entities:
            entity.amending = self._amending.get((entity_type.name, entity.id))
        return entities
