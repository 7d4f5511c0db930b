"""Which entity and field each decision is about today. It follows from the files and the decisions alone."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping
from typing import Any, NamedTuple

from msgspec.structs import replace

from index_store.disk.sql import IN_LIST, json_list
from index_store.generation.writer import Writer
from index_store.schema.tables import FindingRow
from index_store.stewardship.decisions import Decision, DecisionLog, Recorded
from index_store.stewardship.fingerprints import Fingerprint
from ontology_packs.catalog import Catalog, EntityType
from ontology_packs.fields import Field
from pipelines.publish.decisions.whereabouts import Sought, Whereabouts
from pipelines.publish.notes import EntityKey
from pipelines.publish.resolving.rulings import live

_UNREADABLE, _ORPHANED = "unreadable_decision", "orphaned_decision"


class _Subject(NamedTuple):
    entity_type: EntityType
    field: Field
    document: Fingerprint | None  # None where the entity has an id of its own


class _Place(NamedTuple):
    """An entity that a decision is about, or might be."""

    entity_id: str
    about: str = ""
    is_doubted: bool = False


class Decided:
    """The decisions by entity and field, and the findings on those that have none."""

    def __init__(
        self,
        log: DecisionLog,
        catalog: Catalog,
        writer: Writer,
        written: Collection[str],
        unread: Mapping[str, str | None],
    ) -> None:
        """Call it once the files are `written`. `unread` has each attachment that is yet to be read, and its hash."""
        self._writer = writer
        decisions = [entry.decision for entry in log.recorded]
        self._subjects = _subjects(decisions, catalog)
        sought = set(self._sought(decisions))
        changed = written if writer.previous else set()
        self._whereabouts = Whereabouts(writer, sought, changed, unread)
        places = self._places(decisions, catalog)
        self.by_entity: defaultdict[EntityKey, dict[str, list[Recorded]]] = defaultdict(dict)
        orphans = []
        for entry in log.recorded:
            own = places.get(entry.decision.id, [])
            for place in own:
                self._add(entry, place)
            if not any(not place.is_doubted or place.entity_id == entry.decision.path for place in own):
                orphans.append(entry)
        for by_field in self.by_entity.values():
            for name, entries in by_field.items():
                by_field[name] = _without_settled_doubts(entries)
        writer.rows(f"DELETE FROM findings WHERE kind {IN_LIST}", [json_list([_UNREADABLE, _ORPHANED])])
        unreadable = [FindingRow(_UNREADABLE, path, line, None, message) for path, line, message in log.unreadable]
        self.findings = [*unreadable, *_orphaned(orphans, catalog)]

    def changed_entities(self) -> set[EntityKey]:
        published = set(self._writer.rows("SELECT entity_type, entity_id, placement FROM _decisions"))
        now = {
            (*entity, entry.placement)
            for entity, by_field in self.by_entity.items()
            for entries in by_field.values()
            for entry in entries
        }
        return {row[:2] for row in published ^ now}

    def _sought(self, decisions: list[Decision]) -> Iterator[Sought]:
        for decision in decisions:
            if subject := self._subjects.get(decision.id):
                if subject.document:
                    yield subject.entity_type.name, subject.document
                if subject.field.spec.to:
                    yield from ((subject.field.spec.to, target) for target in decision.targets.values())

    def _places(self, decisions: list[Decision], catalog: Catalog) -> dict[str, list[_Place]]:
        """By decision. One that a later decision continues goes where that goes, and an undo goes with its decision."""
        ids = json_list({decision.entity_id for decision in decisions if decision.entity_id != decision.path})
        sql = f"SELECT entity_type, entity_id FROM entity_notes WHERE entity_type = ? AND entity_id {IN_LIST}"
        existing = {row for name in catalog.types for row in self._writer.rows(sql, [name, ids])}
        places: dict[str, list[_Place]] = {}
        for decision in decisions:
            if not (subject := self._subjects.get(decision.id)):
                continue
            if subject.document:
                places[decision.id] = self._places_of(subject.entity_type.name, subject.document)
            elif (subject.entity_type.name, decision.entity_id) in existing:
                places[decision.id] = [_Place(decision.entity_id)]
        for decision in reversed(live(decisions)):
            if decision.id in places:  # its field may be gone, while those that it continues are not
                for earlier in filter(self._subjects.__contains__, decision.continues):
                    places[earlier] = places[decision.id]
        for decision in decisions:
            if decision.undoes and decision.id in self._subjects:
                places[decision.id] = places.get(decision.undoes, [])
        return places

    def _places_of(self, type_name: str, document: Fingerprint) -> list[_Place]:
        verdict = self._whereabouts.verdicts[type_name, document]
        files = [verdict.path] if verdict.path else verdict.doubted
        owners = {owner: path for path in files for owner in self._whereabouts.entities(type_name, path)}
        is_doubted = not verdict.path or len(owners) > 1
        return [_Place(owner, "" if owner == path else path, is_doubted) for owner, path in owners.items()]

    def _add(self, entry: Recorded, place: _Place) -> None:
        entity_type, field, _ = self._subjects[entry.decision.id]
        entry = entry._replace(about=place.about, is_doubted=place.is_doubted)
        if field.spec.to and entry.decision.targets:
            entry = self._with_targets_today(entry, field.spec.to)
        self.by_entity[entity_type.name, place.entity_id].setdefault(field.name, []).append(entry)

    def _with_targets_today(self, entry: Recorded, type_name: str) -> Recorded:
        """A reference to an entity whose id is its path follows that entity's document."""
        decision = entry.decision
        today = {}
        for path, target in decision.targets.items():
            if (places := self._places_of(type_name, target)) and not places[0].is_doubted:
                today[path] = places[0].entity_id

        def moved(value: Any) -> Any:
            return list(map(moved, value)) if isinstance(value, list) else today.get(value, value)

        given = decision.value if isinstance(decision.value, list) else [decision.value]
        lost = next((path for path in decision.targets if path not in today and path in given), "")
        decision = replace(decision, value=moved(decision.value), candidates=moved(decision.candidates))
        return entry._replace(decision=decision, lost_target=lost)


def _subjects(decisions: list[Decision], catalog: Catalog) -> dict[str, _Subject]:
    """By decision, for those whose type and field exist."""
    bare_paths = defaultdict(set)  # by hash, of the decisions that record no fingerprint
    for decision in decisions:
        if decision.entity_id == decision.path and not decision.document:
            bare_paths[decision.hash].add(decision.path)
    subjects = {}
    for decision in decisions:
        entity_type = catalog.named(decision.entity_type)
        if not (entity_type and (field := entity_type.field_for_key(decision.field))):
            continue
        document = decision.document
        if decision.entity_id == decision.path and not document:  # its twins are known only if they were decided too
            twins = tuple(sorted(bare_paths[decision.hash] - {decision.path}))
            document = Fingerprint(path=decision.path, hash=decision.hash, twins=twins)
        subjects[decision.id] = _Subject(entity_type, field, document)
    return subjects


def _without_settled_doubts(entries: list[Recorded]) -> list[Recorded]:
    """Nobody is asked about a field that has a value, or none, of its own."""
    certain = [entry for entry in entries if not entry.is_doubted]
    is_settled = any(decision.action != "reject" for decision in live([entry.decision for entry in certain]))
    return certain if is_settled else entries


def _orphaned(orphans: list[Recorded], catalog: Catalog) -> Iterator[FindingRow]:
    in_force = {decision.id for decision in live([entry.decision for entry in orphans])}
    last = {
        (e.decision.entity_type, e.decision.entity_id, e.decision.field): e
        for e in orphans
        if e.decision.id in in_force
    }
    for (type_name, entity_id, field), entry in last.items():
        entity_type = catalog.named(type_name)
        gone = "type" if not entity_type else "entity" if entity_type.field_for_key(field) else "field"
        message = f"The decision on {field} of {type_name} {entity_id} is kept, but its {gone} is gone. "
        message += "It counts again if that returns."
        yield FindingRow(_ORPHANED, entry.path, entry.line, field, message, type_name, entity_id)
