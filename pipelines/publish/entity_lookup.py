"""Gathering all that an entity's rows are made from, so that a worker needs no database."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from extractors.evidence import Extraction
from index_store.disk.sql import IN_LIST, json_list
from index_store.generation.writer import Writer
from index_store.reads.links import LinkResolver
from index_store.reads.references import attachments_of
from index_store.stewardship.decisions import Recorded
from index_store.stewardship.quotes import Quoted, find_quote
from index_store.stewardship.seen_text import SeenPassage, passages_of
from index_store.stores.cache import Cache, Member, StagedFile
from index_store.stores.proposals import Proposals
from ontology_packs.catalog import Catalog, EntityType
from pipelines.publish.notes import EntityKey
from pipelines.publish.proposed import proposed_for
from pipelines.publish.references import References
from pipelines.publish.resolving.entity_rows import FollowedReference, LookedUpEntity
from pipelines.publish.resolving.rulings import depends_on_text, values_of
from pipelines.stages.extracting.declaration import Method
from pipelines.stages.extracting.quick import awaiting_slow_work, extractions

ByField = dict[str, list[Recorded]]  # an entity's decisions


class _Staged(NamedTuple):
    """What the cache holds of the files of a batch of entities."""

    extractions: dict[Member, Extraction]
    hashes: dict[str, str]  # by path
    awaiting_slow_work: set[Member]


class EntityLookup:
    """Reads entities from the generation that is being written, and their evidence from the cache."""

    def __init__(
        self,
        catalog: Catalog,
        methods: Sequence[Method],
        cache: Cache,
        writer: Writer,
        links: LinkResolver,
        proposals: Proposals,
    ) -> None:
        self._catalog = catalog
        self._methods = methods
        self._cache = cache
        self._connection = writer.connection
        self._proposals = proposals
        self._references = References(writer.connection, links)

    def entities(
        self, entity_type: EntityType, ids: list[str], decided: Mapping[EntityKey, ByField]
    ) -> list[LookedUpEntity]:
        """Those of them that still exist."""
        paths_of = self._notes_of(entity_type, ids)
        attached = attachments_of(self._connection, entity_type.name, paths_of)
        for entity_id, states in attached.items():
            read = [path for path, state in states.items() if state in ("whole", "partly") and path != entity_id]
            paths_of[entity_id] += read
        staged = self._staged(entity_type, paths_of)
        entities = []
        for entity_id, paths in paths_of.items():
            decisions = decided.get((entity_type.name, entity_id), {})
            entities.append(self._entity(entity_type, entity_id, paths, attached.get(entity_id, {}), decisions, staged))
        return entities

    def _notes_of(self, entity_type: EntityType, ids: list[str]) -> dict[str, list[str]]:
        """By entity, the paths of its own notes, the primary one first."""
        sql = f"""SELECT entity_id, path FROM _members WHERE entity_type = ? AND entity_id {IN_LIST}
                  ORDER BY entity_id, role != 'primary', path"""
        paths_of = defaultdict(list)
        for entity_id, path in self._connection.execute(sql, [entity_type.name, json_list(ids)]):
            paths_of[entity_id].append(path)
        return paths_of

    def _staged(self, entity_type: EntityType, paths_of: Mapping[str, list[str]]) -> _Staged:
        members = self._cache.members({path for paths in paths_of.values() for path in paths})
        found = extractions(self._cache, self._catalog, self._methods, members)
        by_member = {file.member: extraction for file, extraction in zip(members, found, strict=True)}
        if self._proposals.version:
            self._add_proposed(entity_type, paths_of, members, by_member)
        hashes = {file.path: file.hash or "" for file in members}
        return _Staged(by_member, hashes, awaiting_slow_work(self._cache, self._methods, entity_type, members))

    def _add_proposed(
        self,
        entity_type: EntityType,
        paths_of: Mapping[str, list[str]],
        members: list[StagedFile],
        found: Mapping[Member, Extraction],
    ) -> None:
        """Adds what agents have read to what the methods `found` in each file."""
        read = {file.member: file for file in members if file.text_hash}
        files_of = {}
        for entity_id, paths in paths_of.items():
            own = [(path, entity_type.name, entity_id) for path in paths]
            files_of[entity_id] = [read[member] for member in own if member in read]
        for entity_id, by_path in proposed_for(self._proposals, self._cache, entity_type, files_of).items():
            for path, proposed in by_path.items():
                extraction = found[path, entity_type.name, entity_id]
                extraction.evidence += proposed.evidence
                extraction.passed_over += proposed.passed_over

    def _entity(
        self,
        entity_type: EntityType,
        entity_id: str,
        paths: list[str],
        attached: dict[str, str],
        decisions: ByField,
        staged: _Staged,
    ) -> LookedUpEntity:
        """`attached` says how much of each of its attachments is read."""
        files = {}
        is_pending = "pending" in attached.values()
        for path in paths:
            member = (path, entity_type.name, entity_id)
            # An attachment that is an entity is listed before it is read, and gives nothing until then.
            files[path] = Extraction() if attached.get(path) == "pending" else staged.extractions[member]
            is_pending = is_pending or member in staged.awaiting_slow_work
        return LookedUpEntity(
            id=entity_id,
            files=files,
            attached=attached,
            targets=self._targets(entity_type, files, decisions),
            decisions=decisions,
            quotes=self._quotes(paths, decisions),
            passages=self._passages(entity_type, {*paths, *attached}, decisions),
            content=" ".join(sorted(staged.hashes[path] for path in paths)),
            is_pending=is_pending,
        )

    def _targets(
        self, entity_type: EntityType, files: dict[str, Extraction], decisions: ByField
    ) -> list[FollowedReference]:
        """Where each reference in the files, and each decided one, leads."""
        given = []
        for path, extraction in files.items():
            for item in extraction.evidence:
                field = entity_type.fields.get(item.field)
                if field and field.spec.to and item.value is not None:
                    given.append((field, str(item.value), path))
        for name, entries in decisions.items():
            field = entity_type.fields[name]
            if field.spec.to:
                given += [(field, str(value), "") for entry in entries for value in values_of(field, entry.decision)]
        follow = self._references.follow
        return [FollowedReference(field.name, text, path, follow(field, text, path)) for field, text, path in given]

    def _quotes(self, paths: list[str], decisions: ByField) -> dict[str, Quoted | None]:
        """Where each quote of a decision stands today, if anywhere."""
        quotes = {entry.decision.quote for entries in decisions.values() for entry in entries}
        return {quote: find_quote(self._connection, paths, quote) for quote in quotes if quote}

    def _passages(self, entity_type: EntityType, paths: set[str], decisions: ByField) -> list[SeenPassage]:
        """The entity's text, if one of its decisions holds only while that is unchanged."""
        for name, entries in decisions.items():
            if any(depends_on_text(entity_type.fields[name], entry.decision) for entry in entries):
                return passages_of(self._connection, paths)
        return []
