"""Publishing the entities that a change affects. An entity depends on all its files, and on those it refers to."""

import json
from collections import defaultdict
from collections.abc import Mapping, Sequence
from functools import partial
from itertools import groupby

from msgspec import msgpack

from extractors.evidence import Extraction
from extractors.resolution import IdClaim, roles
from index_store.disk.sql import IN_LIST, json_list
from index_store.generation.writer import Writer
from index_store.reads.links import LinkResolver
from index_store.reads.references import attachments_of
from index_store.stewardship.decisions import DecisionLog, Recorded
from index_store.stewardship.quotes import find_quote
from index_store.stewardship.seen_text import passages_of
from index_store.stores.cache import Cache, Member, StagedFile
from index_store.stores.proposals import Proposals
from ontology_packs.catalog import Catalog, EntityType
from ontology_packs.confidence import State
from ontology_packs.names import name_key
from pipelines.publish.amendments.families import Families, forget_types
from pipelines.publish.decisions.decided import Decided
from pipelines.publish.decisions.old_renames import with_old_renames
from pipelines.publish.history.values import EntityState, History
from pipelines.publish.notes import EntityKey
from pipelines.publish.proposed import proposed_for
from pipelines.publish.references import References
from pipelines.publish.resolving.amending import Amending
from pipelines.publish.resolving.entity_rows import Entity, EntityRows, Setting, entity_rows
from pipelines.publish.resolving.rulings import depends_on_text, values_of
from pipelines.runtime.runner import Runner
from pipelines.runtime.workers import batched
from pipelines.stages.extracting.declaration import Method
from pipelines.stages.extracting.quick import awaiting_slow_work, extractions
from pipelines.stages.methods import confidences, guessing_methods
from pipelines.stages.reading.encoding import encode

_HEAVY = 1500  # entities, from which workers pay


class EntityPublisher:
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
        self._proposals = proposals
        self._day = day
        self._references = References(writer.connection, links)
        self._decided: Mapping[EntityKey, dict[str, list[Recorded]]] = {}
        self._amending: Mapping[EntityKey, Amending] = {}

    def run(self, touched: set[EntityKey], changed_names: set[str], written: set[str], log: DecisionLog) -> None:
        writer, catalog = self._writer, self._catalog
        changed_names = changed_names | self._assign_roles(touched if writer.previous else self._shared_entities())
        sql = f"SELECT entity_type, entity_id FROM reference_keys WHERE name_key {IN_LIST}"
        due = touched | set(writer.rows(sql, [json_list({*changed_names, *map(name_key, changed_names)})]))
        log = with_old_renames(log, self._history, writer)
        decided = Decided(log, catalog, writer, written, self._unread() if log.recorded else {})
        self._decided, due = decided.by_entity, due | decided.changed_entities()
        if not (writer.previous and self._history.is_in_step):
            due |= self._history.entities() | set(writer.rows("SELECT entity_type, entity_id FROM entity_notes"))
        self._amending = self._follow_amendments(due)
        due.update(self._amending)
        batches = [
            (name, ids)
            for name, entities in groupby(sorted(due), lambda entity: entity[0])
            for ids in batched(entity_id for _, entity_id in entities)
        ]
        declared = (batch for batch in batches if batch[0] in catalog.types)
        looked_up = ((name, encode(self._look_up(catalog.types[name], ids))) for name, ids in declared)
        results = self._runner.workers.map(partial(entity_rows, self._setting()), looked_up, heavy=len(due) > _HEAVY)
        with self._runner.progress.track("Publishing entities", len(due)) as advance:
            for name, ids in batches:
                states = self._write(catalog.types[name], ids, next(results)) if name in catalog.types else {}
                self._history.record(name, ids, states)
                advance(len(ids))
        writer.insert("findings", decided.findings)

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
        catalog, prose = self._catalog, [m for m in self._methods if m.confidence < State.EXTRACTED]
        of_prose = {
            t.name: [name for name, f in t.fields.items() if any(m.reads(t, f) for m in prose)] for t in catalog
        }
        return Setting(catalog.document, self._history.at, confidences(), guessing_methods(), of_prose, self._day)

    def _write(self, entity_type: EntityType, ids: list[str], encoded: bytes) -> dict[str, EntityState]:
        rows = msgpack.decode(encoded, type=EntityRows)
        if self._writer.previous:
            self._writer.delete_entities(entity_type, ids)
        for columns, own in rows.own:
            self._writer.insert(entity_type.table, own, columns)
        for table, of_table in rows.tables.items():
            self._writer.insert(table, of_table)
        return rows.states

    def _shared_entities(self) -> set[EntityKey]:
        """A note that has an entity to itself was written as its primary note already."""
        return set(
            self._writer.rows("SELECT entity_type, entity_id FROM entity_notes GROUP BY 1, 2 HAVING count(*) > 1")
        )

    def _assign_roles(self, touched: set[EntityKey]) -> set[str]:
        """Returns the names of the notes whose role changed."""
        names: set[str] = set()
        for batch in batched(sorted(touched)):
            by_entity = defaultdict(list)
            for row in self._writer.rows(
                """SELECT entity_type, entity_id, n.path, inferred, declared_fields, role, names
                   FROM json_each(?) CROSS JOIN entity_notes n
                   ON entity_type = value ->> 0 AND entity_id = value ->> 1""",
                [json_list(batch)],
            ):
                by_entity[row[:2]].append(row[2:])
            for notes in by_entity.values():
                assigned = roles([IdClaim(*note[:3]) for note in notes])
                for path, _, _, role, note_names in notes:
                    if assigned[path] != role:
                        self._writer.rows("UPDATE entity_notes SET role = ? WHERE path = ?", [assigned[path], path])
                        names.update(json.loads(note_names))
        return names

    def _add_proposed(
        self,
        entity_type: EntityType,
        paths_of: Mapping[str, list[str]],
        members: list[StagedFile],
        found: Mapping[Member, Extraction],
    ) -> None:
        if not self._proposals.version:
            return
        read = {file.member: file for file in members if file.text_hash}
        files = {
            entity_id: [read[key] for path in paths if (key := (path, entity_type.name, entity_id)) in read]
            for entity_id, paths in paths_of.items()
        }
        for entity_id, by_path in proposed_for(self._proposals, self._cache, entity_type, files).items():
            for path, proposed in by_path.items():
                found[path, entity_type.name, entity_id].evidence += proposed.evidence
                found[path, entity_type.name, entity_id].passed_over += proposed.passed_over

    def _look_up(self, entity_type: EntityType, ids: list[str]) -> list[Entity]:
        """Those of them that still exist."""
        writer = self._writer
        paths_of = defaultdict(list)
        for entity_id, path in writer.rows(
            f"""SELECT entity_id, path FROM _members WHERE entity_type = ? AND entity_id {IN_LIST}
                ORDER BY entity_id, role != 'primary', path""",
            [entity_type.name, json_list(ids)],
        ):
            paths_of[entity_id].append(path)
        attached = attachments_of(writer.connection, entity_type.name, paths_of)
        for entity_id, states in attached.items():
            read = [path for path, state in states.items() if state in ("whole", "partly") and path != entity_id]
            paths_of[entity_id] += read
        members = self._cache.members({path for paths in paths_of.values() for path in paths})
        found = dict(
            zip(
                (file.member for file in members),
                extractions(self._cache, self._catalog, self._methods, members),
                strict=True,
            )
        )
        self._add_proposed(entity_type, paths_of, members, found)
        hashes = {file.path: file.hash or "" for file in members}
        pending = awaiting_slow_work(self._cache, self._methods, entity_type, members)
        references, entities = {name: field for name, field in entity_type.fields.items() if field.spec.to}, []
        for entity_id, paths in paths_of.items():
            states, own = attached.get(entity_id, {}), [(path, entity_type.name, entity_id) for path in paths]
            # An attachment that is an entity is listed before it is read, and gives nothing until then.
            files = {key[0]: Extraction() if states.get(key[0]) == "pending" else found[key] for key in own}
            targets = [
                (
                    item.field,
                    str(item.value),
                    path,
                    self._references.follow(references[item.field], str(item.value), path),
                )
                for path, extraction in files.items()
                for item in extraction.evidence
                if item.field in references and item.value is not None
            ]
            decisions = self._decided.get((entity_type.name, entity_id), {})
            targets += [
                (name, str(value), "", self._references.follow(references[name], str(value), ""))
                for name in decisions.keys() & references.keys()
                for entry in decisions[name]
                for value in values_of(references[name], entry.decision)
            ]
            quoted = {entry.decision.quote for entries in decisions.values() for entry in entries}
            quotes = {quote: find_quote(writer.connection, paths, quote) for quote in quoted if quote}
            needs_passages = any(
                depends_on_text(entity_type.fields[name], entry.decision)
                for name, entries in decisions.items()
                for entry in entries
            )
            passages = passages_of(writer.connection, {*paths, *states}) if needs_passages else []
            content = " ".join(sorted(map(hashes.__getitem__, paths)))
            is_pending = "pending" in states.values() or not pending.isdisjoint(own)
            entity = Entity(entity_id, files, states, targets, decisions, quotes, passages, content, is_pending)
            entity.amending = self._amending.get((entity_type.name, entity_id))
            entities.append(entity)
        return entities
