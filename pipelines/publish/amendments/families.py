"""Which entities may amend which. It is kept in the index, so that a change is compared only with its namesakes."""

import json
from collections import defaultdict
from collections.abc import Callable, Collection
from functools import cache

import msgspec

from index_store.disk.sql import IN_LIST, json_list
from index_store.generation.writer import Writer
from index_store.reads.references import entities_named
from index_store.schema.tables import MatchKeyRow, ProfileRow, TieRow
from ontology_packs.catalog import EntityType
from ontology_packs.names import link_target, note_name
from pipelines.publish.amendments.chains import Chains, Ties
from pipelines.publish.amendments.originals import Identification, Profile, lookup_keys, match, profile_of
from pipelines.publish.resolving.amending import Amending
from pipelines.publish.resolving.entity_rows import LookedUpEntity, Setting, fields_of
from pipelines.runtime.workers import batched

_TABLES = ("_profiles", "_match_keys", "_ties")
_OWN = f"entity_type = ? AND entity_id {IN_LIST}"
_OF_ORIGINALS = f"entity_type = ? AND original_id {IN_LIST}"


def forget_types(writer: Writer, kept: Collection[str]) -> None:
    """Drops what is known of every type but these."""
    for table in _TABLES:
        for (name,) in writer.rows(f"SELECT DISTINCT entity_type FROM {table}"):
            if name not in kept:
                writer.rows(f"DELETE FROM {table} WHERE entity_type = ?", [name])


class Families:
    """Keeps the ties between one type's entities. A family is those that are tied, surely or possibly."""

    def __init__(
        self,
        writer: Writer,
        setting: Setting,
        entity_type: EntityType,
        look_up: Callable[[list[str]], list[LookedUpEntity]],
    ) -> None:
        self._writer = writer
        self._setting = setting
        self._type = entity_type
        self._look_up = look_up
        self._profile = cache(self._stored_profile)

    def update(self, changed: set[str]) -> dict[str, Amending]:
        """Ties the changed entities anew, and returns what each member of their old and new families is told."""
        former = self._relatives(changed)
        self._forget(changed)
        profiles: dict[str, Profile] = {}
        for ids in batched(sorted(changed)):
            for entity in self._look_up(ids):
                profiles[entity.id] = self._add(entity)
        self._match(profiles)

        amendments = {entity_id for entity_id, profile in profiles.items() if profile.sought}
        members = self._relatives(changed | former) | former | amendments
        entities = {entity.id: entity for ids in batched(sorted(members)) for entity in self._look_up(ids)}
        chains = Chains(self._setting, self._type, entities, cache(self._text_of))
        told = chains.told(self._ties(entities))
        return {entity_id: told.get(entity_id, Amending()) for entity_id in members}

    def _rows(self, sql: str, ids: Collection[str]) -> list[tuple[str, ...]]:
        """Runs a statement whose parameters are the type's name and a list of ids."""
        return self._writer.rows(sql, [self._type.name, json_list(ids)])

    def _relatives(self, ids: set[str]) -> set[str]:
        """The members of these entities' families. An entity that has no tie is left out."""
        found: set[str] = set()
        while ids:
            tied: set[str] = set()
            for condition in (_OWN, _OF_ORIGINALS):
                for pair in self._rows(f"SELECT entity_id, original_id FROM _ties WHERE {condition}", ids):
                    tied.update(pair)
            ids = tied - found
            found |= tied
        return found

    def _forget(self, ids: set[str]) -> None:
        """Deletes what is stored of these entities. A tie by which another entity names one of them stays."""
        for table in _TABLES:
            self._rows(f"DELETE FROM {table} WHERE {_OWN}", ids)
        self._rows(f"DELETE FROM _ties WHERE {_OF_ORIGINALS} AND NOT is_named", ids)

    def _add(self, entity: LookedUpEntity) -> Profile:
        """Stores an entity's profile, its keys and its ties to the originals that it names. Returns the profile."""
        name = self._type.name
        profile = profile_of(self._type, fields_of(self._setting, self._type, entity))
        keys = [MatchKeyRow(name, entity.id, is_sought=0, key=key) for key in lookup_keys(profile.offered, self._type)]
        keys += [MatchKeyRow(name, entity.id, is_sought=1, key=key) for key in lookup_keys(profile.sought, self._type)]
        ties = [TieRow(name, entity.id, original, is_named=1, agreed="[]", fits=0) for original in self._named(entity)]
        self._writer.insert("_profiles", [ProfileRow(name, entity.id, msgspec.json.encode(profile).decode())])
        self._writer.insert("_match_keys", keys)
        self._writer.insert("_ties", ties)
        return profile

    def _named(self, entity: LookedUpEntity) -> set[str]:
        """The ids that an entity's link to its original leads to. A name that several entities have gives them all."""
        assert self._type.amendments
        named = set()
        for field, text, _, target in entity.targets:
            if field != self._type.amendments.of:
                continue
            if target.exists:
                named.add(target.value)
            else:
                link = link_target(text)
                name = note_name(link) if link else text
                named.update(entities_named(self._writer.connection, self._type.name, name))
        return named

    def _match(self, changed: Collection[str]) -> None:
        """Compares each changed entity with those that share a key with it, as an amendment and as an original."""
        sql = f"""SELECT DISTINCT own.is_sought, own.entity_id, other.entity_id
                  FROM (SELECT * FROM _match_keys WHERE {_OWN}) own CROSS JOIN _match_keys other
                  ON (other.entity_type, other.key, other.is_sought) = (own.entity_type, own.key, 1 - own.is_sought)
                  WHERE other.entity_id != own.entity_id"""
        pairs = set()  # of an amendment, which seeks a key, and an entity that has it
        for is_sought, own, other in self._rows(sql, changed):
            pairs.add((own, other) if is_sought else (other, own))
        rows = []
        for amendment, original in sorted(pairs):
            if found := match(self._type, self._profile(amendment), self._profile(original)):
                agreed = json_list(found.agreed)
                rows.append(TieRow(self._type.name, amendment, original, is_named=0, agreed=agreed, fits=found.fits))
        self._writer.insert("_ties", rows)

    def _ties(self, ids: Collection[str]) -> dict[str, Ties]:
        """The stored ties, by id, of each of these entities that names an original."""
        ties: defaultdict[str, Ties] = defaultdict(lambda: Ties({}, []))
        sql = f"SELECT entity_id, original_id, is_named, agreed, fits FROM _ties WHERE {_OWN} ORDER BY 1, 2"
        for entity_id, original, is_named, agreed, fits in self._rows(sql, ids):
            if is_named:
                ties[entity_id].named.append(original)
            else:
                ties[entity_id].matches[original] = Identification(json.loads(agreed), bool(fits))
        for entity_id in ids:
            if self._profile(entity_id).sought:
                ties.setdefault(entity_id, Ties({}, []))
        return ties

    def _stored_profile(self, entity_id: str) -> Profile:
        [(profile,)] = self._rows(f"SELECT profile FROM _profiles WHERE {_OWN}", [entity_id])
        return msgspec.json.decode(profile, type=Profile)

    def _text_of(self, path: str) -> str:
        rows = self._writer.rows("SELECT text FROM notes JOIN note_texts USING (id) WHERE path = ?", [path])
        return str(rows[0][0]) if rows else ""
