"""Recording the values that a generation changes."""

import json
import sqlite3
from collections import Counter
from collections.abc import Collection, Iterable, Mapping
from typing import Any

from msgspec import Struct, field, msgpack
from msgspec.json import encode as json_encode

from index_store.disk.sql import IN_LIST, json_list
from index_store.generation.days import DatedKey
from index_store.generation.snapshot import Publication
from index_store.stewardship.decisions import Decision
from index_store.stores.history import CARRIED, ChangeRow, carried_decisions
from ontology_packs.confidence import DECLARED, STEWARD
from pipelines.stages.methods import guessing_methods


class Served(Struct, array_like=True, gc=False):
    """A field's value as readers get it, and where it came from."""

    value: Any
    confidence: str
    method: str
    path: str
    is_slow: bool  # it came from an attachment or from a slow method
    sources: list[str] = field(default_factory=list)  # the fields that a formula worked it out from


class EntityState(Struct, array_like=True, gc=False):
    """What the history keeps of an entity, to compare the next generation with."""

    fields: dict[str, Served]
    decisions: dict[str, str]  # by field, the time of the last one, a space, and their number
    files: str  # a hash of their content
    type_version: str
    is_pending: bool  # slow work on it is still to come
    is_first: bool = False  # and that work still belongs to the history's starting point


_GONE = EntityState(fields={}, decisions={}, files="", type_version="", is_pending=False)
_decode = msgpack.Decoder(EntityState).decode
_INSERT_CHANGE = f"INSERT INTO changes VALUES ({', '.join('?' * len(ChangeRow._fields))})"


def _differ(was: Served | None, now: Served | None) -> bool:
    """Whether a value came, went or changed, or its confidence did."""
    if was is None or now is None:
        return was is not now
    return (was.value, was.confidence) != (now.value, now.confidence)


def _decisions_differ(name: str, old: EntityState, new: EntityState) -> bool:
    return old.decisions.get(name) != new.decisions.get(name)


def _changed_sources(name: str, old: EntityState, new: EntityState) -> list[str]:
    """The fields that this one is or was worked out from and that have changed, the newly decided ones first."""
    sources: set[str] = set()
    for state in (old, new):
        if name in state.fields:
            sources.update(state.fields[name].sources)
    changed = [source for source in sources if _differ(old.fields.get(source), new.fields.get(source))]
    return sorted(changed, key=lambda source: (not _decisions_differ(source, old, new), source))


class History:
    """Compares each published entity with its last state, and records the values that differ.

    It commits before the index does. After a kill between the two, every entity is compared again.
    """

    def __init__(
        self,
        connection: sqlite3.Connection,
        last: Publication | None,
        at: str,
        other_cause: str,
        outdated: Collection[DatedKey],
    ) -> None:
        """`other_cause` is for a change that an entity's own files, type and decisions, and the day, do not explain."""
        self._outdated = outdated
        self._other_cause = other_cause
        self.counts = Counter[str]()
        self._connection = connection
        self.at = at
        meta: dict[str, str] = dict(connection.execute("SELECT key, value FROM meta"))
        self._is_first = "started_at" not in meta
        self._started_at = meta.get("started_at", at)
        self.is_in_step = last is not None and meta.get("as_of") == last.indexed_at
        connection.execute("INSERT OR IGNORE INTO meta VALUES ('started_at', ?)", [at])
        connection.execute("INSERT OR REPLACE INTO meta VALUES ('as_of', ?)", [at])

    def entities(self) -> set[tuple[str, str]]:
        """The type and id of every entity that it has a state of."""
        return set(self._connection.execute("SELECT entity_type, entity_id FROM latest"))

    def rename(self, paths: Mapping[str, str]) -> None:
        """Moves the past of each entity whose id is its path to its new path. `paths` has the new by the old."""
        for old, new in paths.items():
            for table in ("changes", "latest"):
                self._connection.execute(f"UPDATE OR REPLACE {table} SET entity_id = ? WHERE entity_id = ?", [new, old])

    def old_renames(self) -> list[tuple[str, str, str]]:
        """The time, old path and new path of each rename by which an earlier release placed decisions."""
        return self._connection.execute("SELECT at, old_path, new_path FROM renames ORDER BY rowid").fetchall()

    def carried(self) -> list[Decision]:
        return carried_decisions(self._connection)

    def carry(self, decisions: list[Decision]) -> None:
        """Stores decisions of an earlier release that were given fingerprints, in place of any stored before."""
        encoded = json_encode(decisions).decode()
        self._connection.execute("INSERT OR REPLACE INTO meta VALUES (?, ?)", [CARRIED, encoded])

    def forget_old_renames(self) -> None:
        self._connection.execute("DELETE FROM renames")

    def record(self, type_name: str, ids: Collection[str], states: Mapping[str, EntityState]) -> None:
        """Stores these entities' new states, and what has changed. `states` lacks those of `ids` that are gone."""
        sql = f"FROM latest WHERE entity_type = ? AND entity_id {IN_LIST}"
        before: dict[str, bytes] = {}
        if not self._is_first:
            before = dict(self._connection.execute(f"SELECT entity_id, state {sql}", [type_name, json_list(ids)]))
            self._connection.execute(f"DELETE {sql}", [type_name, json_list(ids)])
        changes: list[ChangeRow] = []
        for entity_id in ids:
            new = states.get(entity_id, _GONE)
            old = _decode(before[entity_id]) if entity_id in before else _GONE
            if new.is_pending:
                new.is_first = self._is_first or old.is_first
            if not self._is_first:
                changes += self._changes(type_name, entity_id, old, new)
        rows = [(type_name, entity_id, msgpack.encode(state)) for entity_id, state in states.items()]
        self._connection.executemany("INSERT INTO latest VALUES (?, ?, ?)", rows)
        self._connection.executemany(_INSERT_CHANGE, changes)

    def _changes(self, type_name: str, entity_id: str, old: EntityState, new: EntityState) -> Iterable[ChangeRow]:
        """A row for each field that has changed. While slow work is to come, `new` keeps from `old` what awaits it."""
        # The decisions on a renamed attachment are found by its content, and so only once it is read.
        unplaced = {name: last for name, last in old.decisions.items() if new.is_pending and name not in new.decisions}
        new.decisions |= unplaced
        is_in_both = old is not _GONE and new is not _GONE
        for name in dict.fromkeys([*new.fields, *old.fields]):
            was = old.fields.get(name)
            now = new.fields.get(name)
            is_decided = is_in_both and _decisions_differ(name, old, new)
            is_settled = is_decided or (now is not None and now.method in (STEWARD, DECLARED))
            if new.is_pending and was and (name in unplaced or (was.is_slow and not is_settled)):
                new.fields[name] = was  # it is only being read again
                continue
            if old.is_first and now:
                is_starting_point = self._decision_predates_history(new, name) if is_settled else now.is_slow
                if is_starting_point:
                    continue
            if _differ(was, now):
                self._count(was, now)
                yield self._change_row((type_name, entity_id, name), old, new, is_decided=is_decided)
        if new.is_pending:  # what the slow work then changes has the same cause
            new.files = old.files
            new.type_version = old.type_version

    def _count(self, was: Served | None, now: Served | None) -> None:
        if was is None:
            self.counts["appeared"] += 1
        elif now is None:
            self.counts["went"] += 1
        else:
            self.counts["changed"] += 1

    def _change_row(self, key: DatedKey, old: EntityState, new: EntityState, *, is_decided: bool) -> ChangeRow:
        type_name, entity_id, name = key
        was = old.fields.get(name)
        now = new.fields.get(name)
        latest = now or old.fields[name]
        return ChangeRow(
            at=self.at,
            entity_type=type_name,
            entity_id=entity_id,
            field=name,
            before=json.dumps(was.value if was else None),
            after=json.dumps(now.value if now else None),
            confidence_before=was.confidence if was else None,
            confidence=now.confidence if now else None,
            path=latest.path,
            method=latest.method,
            cause="decision" if is_decided else self._cause(key, old, new, latest),
        )

    def _decision_predates_history(self, state: EntityState, name: str) -> bool:
        """Whether the field has a decision, and the last one was made before the history started."""
        if name not in state.decisions:
            return False
        decided_at, _, _ = state.decisions[name].partition(" ")
        return decided_at < self._started_at  # both are in UTC, where text order is time order

    def _cause(self, key: DatedKey, old: EntityState, new: EntityState, latest: Served) -> str:
        """In one word, why a field changed that has no new decision. `latest` is its new value, or else its old."""
        if old is _GONE or new is _GONE:
            return "pack" if self._other_cause == "pack" else "note"
        type_name, entity_id, name = key
        # What a formula gives has the cause of an input that changed.
        for source in _changed_sources(name, old, new):
            if _decisions_differ(source, old, new):
                return "decision"
            changed = new.fields.get(source) or old.fields[source]
            if not changed.sources:
                return self._cause((type_name, entity_id, source), old, new, changed)
        if old.files != new.files:
            return "note"
        if old.type_version != new.type_version:
            return "pack"
        if key in self._outdated:
            return "day"
        return "model" if latest.method in guessing_methods() else self._other_cause
