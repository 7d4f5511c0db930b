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
    value: Any
    confidence: str
    method: str
    path: str
    is_slow: bool  # it came from an attachment or from a slow method
    sources: list[str] = field(default_factory=list)  # the fields that a formula worked it out from


class EntityState(Struct, array_like=True, gc=False):
    fields: dict[str, Served]
    decisions: dict[str, str]  # by field, the time of the last one, and their number
    files: str  # a hash of their content
    type_version: str
    is_pending: bool  # slow work on it is still to come
    is_first: bool = False  # and that work still belongs to the history's starting point


_GONE = EntityState({}, {}, "", "", False)
_decode = msgpack.Decoder(EntityState).decode


def _differ(was: Served | None, now: Served | None) -> bool:
    return (was and (was.value, was.confidence)) != (now and (now.value, now.confidence))


class History:
    """Commits before the index does. After a kill between the two, every entity is compared again."""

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
        self._connection, self.at = connection, at
        meta = dict(connection.execute("SELECT key, value FROM meta"))
        self._is_first, self._started_at = "started_at" not in meta, meta.get("started_at", at)
        self.is_in_step = last is not None and meta.get("as_of") == last.indexed_at
        connection.execute("INSERT OR IGNORE INTO meta VALUES ('started_at', ?)", [at])
        connection.execute("INSERT OR REPLACE INTO meta VALUES ('as_of', ?)", [at])

    def entities(self) -> set[tuple[str, str]]:
        return set(self._connection.execute("SELECT entity_type, entity_id FROM latest"))

    def rename(self, paths: Mapping[str, str]) -> None:
        """For entities whose id is their path: their past goes with them."""
        for old, new in paths.items():
            for table in ("changes", "latest"):
                self._connection.execute(f"UPDATE OR REPLACE {table} SET entity_id = ? WHERE entity_id = ?", [new, old])

    def old_renames(self) -> list[tuple[str, str, str]]:
        """The time, old path and new path of each rename by which an earlier release placed decisions."""
        return self._connection.execute("SELECT at, old_path, new_path FROM renames ORDER BY rowid").fetchall()

    def carried(self) -> list[Decision]:
        return carried_decisions(self._connection)

    def carry(self, decisions: list[Decision]) -> None:
        """Keeps these in place of the old renames."""
        self._connection.execute("INSERT INTO meta VALUES (?, ?)", [CARRIED, json_encode(decisions).decode()])
        self._connection.execute("DELETE FROM renames")

    def record(self, type_name: str, ids: Collection[str], states: Mapping[str, EntityState]) -> None:
        """`states` lacks the entities among `ids` that are gone."""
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
        self._connection.executemany(f"INSERT INTO changes VALUES ({', '.join('?' * len(ChangeRow._fields))})", changes)

    def _changes(self, type_name: str, entity_id: str, old: EntityState, new: EntityState) -> Iterable[ChangeRow]:
        causes = (old.files, old.type_version)
        # The decisions on a renamed attachment are found by its content, and so only once it is read.
        unplaced = {name: last for name, last in old.decisions.items() if new.is_pending and name not in new.decisions}
        new.decisions |= unplaced
        for name in dict.fromkeys([*new.fields, *old.fields]):
            was, now = old.fields.get(name), new.fields.get(name)
            is_decided = old.decisions.get(name) != new.decisions.get(name) and old is not _GONE and new is not _GONE
            is_settled = is_decided or (now is not None and now.method in (STEWARD, DECLARED))
            if new.is_pending and was and (name in unplaced or (was.is_slow and not is_settled)):
                new.fields[name] = was  # it is only being read again
            elif old.is_first and now and (self._was_decided_before(new, name) if is_settled else now.is_slow):
                continue
            elif _differ(was, now):
                self.counts["appeared" if was is None else "went" if now is None else "changed"] += 1
                source = now or was
                assert source
                cause = "decision" if is_decided else self._cause((type_name, entity_id, name), old, new, source)
                values = [json.dumps(served and served.value) for served in (was, now)]
                levels = (was.confidence if was else None, now.confidence if now else None)
                yield ChangeRow(
                    self.at,
                    type_name,
                    entity_id,
                    name,
                    values[0],
                    values[1],
                    *levels,
                    source.path,
                    source.method,
                    cause,
                )
        if new.is_pending:  # what the slow work then changes has the same cause
            new.files, new.type_version = causes

    def _was_decided_before(self, state: EntityState, name: str) -> bool:
        """Whether the field's last decision is older than the history."""
        last_time = state.decisions.get(name, "").partition(" ")[0]
        return bool(last_time) and last_time < self._started_at

    def _changed_sources(self, name: str, old: EntityState, new: EntityState) -> list[str]:
        """The decided ones first."""
        sources = {other for state in (old, new) if name in state.fields for other in state.fields[name].sources}
        changed = sorted(other for other in sources if _differ(old.fields.get(other), new.fields.get(other)))
        return sorted(changed, key=lambda other: old.decisions.get(other) == new.decisions.get(other))

    def _cause(self, key: DatedKey, old: EntityState, new: EntityState, source: Served) -> str:
        if old is _GONE or new is _GONE:
            return "pack" if self._other_cause == "pack" else "note"
        # What a formula gives has the cause of an input that changed.
        for name in self._changed_sources(key[2], old, new):
            if old.decisions.get(name) != new.decisions.get(name):
                return "decision"
            changed = new.fields.get(name) or old.fields[name]
            if not changed.sources:
                return self._cause((*key[:2], name), old, new, changed)
        if old.files != new.files:
            return "note"
        if old.type_version != new.type_version:
            return "pack"
        if key in self._outdated:
            return "day"
        return "model" if source.method in guessing_methods() else self._other_cause
