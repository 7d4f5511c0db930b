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

# Kinds of finding.
_UNREADABLE = "unreadable_decision"
_ORPHANED = "orphaned_decision"


class _Subject(NamedTuple):
    """The type, the field and the document that a decision was made on."""

    entity_type: EntityType
    field: Field
    document: Fingerprint | None  # None where the entity has an id of its own


class _Place(NamedTuple):
    """An entity that a decision is about, or might be."""

    entity_id: str
    about: str = ""  # the decided file, where it is now only a part of that entity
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
        """Finds each decision's entity, and deletes the last generation's findings on decisions.

        Call it once the files are `written`. `unread` has each attachment that is yet to be read, and its hash.
        """
        self._writer = writer
        decisions = [entry.decision for entry in log.recorded]
        self._subjects = _subjects(decisions, catalog)
        changed = written if writer.previous else set()
        self._whereabouts = Whereabouts(writer, set(self._sought(decisions)), changed, unread)
        places = self._places(decisions, catalog)

        self.by_entity: defaultdict[EntityKey, dict[str, list[Recorded]]] = defaultdict(dict)
        orphans = []
        for entry in log.recorded:
            own_places = places.get(entry.decision.id, [])
            for place in own_places:
                self._add(entry, place)
            if _is_orphan(entry.decision, own_places):
                orphans.append(entry)
        for by_field in self.by_entity.values():
            for name, entries in by_field.items():
                by_field[name] = _without_settled_doubts(entries)

        writer.rows(f"DELETE FROM findings WHERE kind {IN_LIST}", [json_list([_UNREADABLE, _ORPHANED])])
        unreadable = [FindingRow(_UNREADABLE, path, line, None, message) for path, line, message in log.unreadable]
        self.findings = [*unreadable, *_orphan_findings(orphans, catalog)]

    def changed_entities(self) -> set[EntityKey]:
        """The entities whose decisions are not those that the last generation published for them."""
        published = set(self._writer.rows("SELECT entity_type, entity_id, placement FROM _decisions"))
        current: set[tuple[str, str, str]] = set()
        for (type_name, entity_id), by_field in self.by_entity.items():
            for entries in by_field.values():
                current.update((type_name, entity_id, entry.placement) for entry in entries)
        return {(type_name, entity_id) for type_name, entity_id, _ in published ^ current}

    def _sought(self, decisions: list[Decision]) -> Iterator[Sought]:
        """The documents to look for: those that were decided, and those that a decided reference names."""
        for decision in decisions:
            subject = self._subjects.get(decision.id)
            if not subject:
                continue
            if subject.document:
                yield subject.entity_type.name, subject.document
            if subject.field.spec.to:
                for target in decision.targets.values():
                    yield subject.field.spec.to, target

    def _places(self, decisions: list[Decision], catalog: Catalog) -> dict[str, list[_Place]]:
        """The entities that each decision may be about, by the decision's id."""
        existing = self._existing_entities(decisions, catalog)
        places: dict[str, list[_Place]] = {}
        for decision in decisions:
            subject = self._subjects.get(decision.id)
            if not subject:
                continue
            if subject.document:
                places[decision.id] = self._places_of(subject.entity_type.name, subject.document)
            elif (subject.entity_type.name, decision.entity_id) in existing:
                places[decision.id] = [_Place(decision.entity_id)]
        # A decision that a later one continues goes where the later one goes.
        for decision in reversed(live(decisions)):
            if decision.id not in places:  # its field may be gone, while those that it continues are not
                continue
            for earlier_id in decision.continues:
                if earlier_id in self._subjects:
                    places[earlier_id] = places[decision.id]
        # An undo goes with the decision that it undoes.
        for decision in decisions:
            if decision.undoes and decision.id in self._subjects:
                places[decision.id] = places.get(decision.undoes, [])
        return places

    def _existing_entities(self, decisions: list[Decision], catalog: Catalog) -> set[EntityKey]:
        """The entities in this generation that have an id which a decision names, other than a path."""
        ids = json_list({decision.entity_id for decision in decisions if decision.entity_id != decision.path})
        sql = f"SELECT entity_type, entity_id FROM entity_notes WHERE entity_type = ? AND entity_id {IN_LIST}"
        existing: set[EntityKey] = set()
        for type_name in catalog.types:
            existing.update(self._writer.rows(sql, [type_name, ids]))
        return existing

    def _places_of(self, type_name: str, document: Fingerprint) -> list[_Place]:
        """The entities that a document belongs to today. All are doubted unless it is surely one file of one entity."""
        verdict = self._whereabouts.verdicts[type_name, document]
        paths = [verdict.path] if verdict.path else verdict.doubted
        path_by_entity = {}
        for path in paths:
            for entity_id in self._whereabouts.entities(type_name, path):
                path_by_entity[entity_id] = path
        is_doubted = not verdict.path or len(path_by_entity) > 1
        return [
            _Place(entity_id, about="" if entity_id == path else path, is_doubted=is_doubted)
            for entity_id, path in path_by_entity.items()
        ]

    def _add(self, entry: Recorded, place: _Place) -> None:
        """Files a decision under an entity and its field."""
        entity_type, field, _ = self._subjects[entry.decision.id]
        entry = entry._replace(about=place.about, is_doubted=place.is_doubted)
        if field.spec.to and entry.decision.targets:
            entry = self._with_targets_today(entry, field.spec.to)
        self.by_entity[entity_type.name, place.entity_id].setdefault(field.name, []).append(entry)

    def _with_targets_today(self, entry: Recorded, type_name: str) -> Recorded:
        """A decided reference, with each path that it names replaced by the id that this document has today."""
        decision = entry.decision
        id_today = {}
        for path, target in decision.targets.items():
            places = self._places_of(type_name, target)
            if places and not places[0].is_doubted:
                id_today[path] = places[0].entity_id

        def moved(value: Any) -> Any:
            if isinstance(value, list):
                return [moved(item) for item in value]
            return id_today.get(value, value)

        given = decision.value if isinstance(decision.value, list) else [decision.value]
        lost = [path for path in decision.targets if path in given and path not in id_today]
        decision = replace(decision, value=moved(decision.value), candidates=moved(decision.candidates))
        return entry._replace(decision=decision, lost_target=lost[0] if lost else "")


def _subjects(decisions: list[Decision], catalog: Catalog) -> dict[str, _Subject]:
    """What each decision was made on, by its id. One whose type or field is gone is left out."""
    paths_by_hash = defaultdict(set)
    for decision in filter(_lacks_fingerprint, decisions):
        paths_by_hash[decision.hash].add(decision.path)
    subjects = {}
    for decision in decisions:
        entity_type = catalog.named(decision.entity_type)
        field = entity_type.field_for_key(decision.field) if entity_type else None
        if not (entity_type and field):
            continue
        document = decision.document
        if _lacks_fingerprint(decision):  # its twins are known only if they were decided too
            twins = tuple(sorted(paths_by_hash[decision.hash] - {decision.path}))
            document = Fingerprint(path=decision.path, hash=decision.hash, twins=twins)
        subjects[decision.id] = _Subject(entity_type, field, document)
    return subjects


def _lacks_fingerprint(decision: Decision) -> bool:
    """Whether it is about an entity whose id is its path, and records only that path and the file's hash."""
    return decision.entity_id == decision.path and not decision.document


def _is_orphan(decision: Decision, places: list[_Place]) -> bool:
    """Whether a decision has no entity, or only doubted ones at other paths than its own."""
    return all(place.is_doubted and place.entity_id != decision.path for place in places)


def _without_settled_doubts(entries: list[Recorded]) -> list[Recorded]:
    """A field's decisions, without the doubted ones if a certain one gives it a value, or none."""
    certain = [entry for entry in entries if not entry.is_doubted]
    is_settled = any(decision.action != "reject" for decision in live([entry.decision for entry in certain]))
    return certain if is_settled else entries


def _orphan_findings(orphans: list[Recorded], catalog: Catalog) -> Iterator[FindingRow]:
    """One finding for each field whose decisions have no entity. It points at the last of them that is in force."""
    in_force = {decision.id for decision in live([entry.decision for entry in orphans])}
    last_by_field = {}
    for entry in orphans:
        decision = entry.decision
        if decision.id in in_force:
            last_by_field[decision.entity_type, decision.entity_id, decision.field] = entry
    for (type_name, entity_id, field), entry in last_by_field.items():
        entity_type = catalog.named(type_name)
        if not entity_type:
            gone = "type"
        elif not entity_type.field_for_key(field):
            gone = "field"
        else:
            gone = "entity"
        message = f"The decision on {field} of {type_name} {entity_id} is kept, but its {gone} is gone. "
        message += "It counts again if that returns."
        yield FindingRow(_ORPHANED, entry.path, entry.line, field, message, type_name, entity_id)
