"""Recording decisions: every one is checked first, and then all are written or none."""

import getpass
import os
import re
from collections.abc import Sequence
from contextlib import closing, suppress
from functools import cache

from msgspec.structs import replace

from index_store.disk.locations import Locations
from index_store.disk.locks import Lock, locked
from index_store.disk.settings import load_settings
from index_store.disk.sql import IN_LIST, json_list
from index_store.generation.snapshot import Reader, Snapshot
from index_store.stewardship.decisions import (
    Decision,
    DecisionLog,
    append_decisions,
    has_fingerprints,
    read_decisions,
    writer_name,
)
from index_store.stewardship.documents import Documents
from index_store.stores.history import carried_decisions, open_history
from ontology_packs.errors import BadUserInput
from ontovault.actions.decisions.checking import Checker
from ontovault.actions.decisions.request import DecisionRequest

STEWARD_VARIABLE = "ONTOVAULT_STEWARD"
_LISTED_PROBLEMS = 200
_FINGERPRINTED_AT_ONCE = 100  # old decisions, so that one command stays quick


def record_decisions(
    locations: Locations,
    requests: Sequence[tuple[str, DecisionRequest]],
    by: str | None = None,
    problems: Sequence[str] = (),
) -> list[Decision]:
    """Each request comes with its place in a file, if any, and `problems` are those found in that file before.

    Once this returns the decisions are safe on disk. They count from the next publish.
    """
    by = by or default_steward()
    problems = list(problems)
    settings = load_settings(locations)
    with locked(locations, Lock.DECIDING), closing(Reader(locations)) as reader:
        checked: dict[tuple[str, ...], tuple[str, Decision]] = {}
        log = read_decisions(locations, settings)
        with reader.snapshot() as snapshot:
            checker = Checker(snapshot, log, by)
            repeated = _carried(locations, log)
            repeated += _fingerprinted(snapshot, log, but={decision.id for decision in repeated})
            for where, request in requests:
                try:
                    decision = checker.check(request)
                except BadUserInput as error:
                    if not where:
                        raise
                    problems.append(f"{where}: {error}")
                    continue
                about = (decision.entity_type, decision.entity_id, decision.field)
                key = about if decision.action in ("value", "none") else (decision.id,)
                first_place, first = checked.setdefault(key, (where, decision))
                if first.value != decision.value:
                    problems.append(f"{where}: {first_place} gives {first.field} of {first.entity_id} another value.")
        if problems:
            more = [f"… and {len(problems) - _LISTED_PROBLEMS:,} more."] * (len(problems) > _LISTED_PROBLEMS)
            raise BadUserInput("\n- ".join(["Nothing was decided. Mend these:", *problems[:_LISTED_PROBLEMS], *more]))
        if decisions := [decision for _, decision in checked.values()]:
            append_decisions(locations, settings, file_name_of(locations, by), [*repeated, *decisions])
    return decisions


def _carried(locations: Locations, log: DecisionLog) -> list[Decision]:
    """The old decisions that only this index can place, with what lets every index do so."""
    bare = {entry.decision.id for entry in log.recorded if not has_fingerprints(entry.decision)}
    if not bare:
        return []
    with open_history(locations) as history:
        return [decision for decision in carried_decisions(history) if decision.id in bare]


def _fingerprinted(snapshot: Snapshot, log: DecisionLog, but: set[str]) -> list[Decision]:
    """The old decisions whose file still has the bytes that were decided, with what lets them follow it from now on."""
    bare = {
        decision.id: decision
        for decision in (entry.decision for entry in log.recorded)
        if decision.entity_id == decision.path and not has_fingerprints(decision) and decision.id not in but
    }
    sql = f"""SELECT d.id, entity_type, entity_id, hash FROM _decisions d
              JOIN files ON files.path = entity_id JOIN notes ON notes.path = entity_id
              WHERE d.id {IN_LIST} AND standing = 'active' AND attachment IS NOT 'pending' ORDER BY 1"""
    intact = [row[:3] for row in snapshot.rows(sql, [json_list(bare)]) if row[3] == bare[row[0]].hash]
    fingerprint = cache(Documents(snapshot.connection).fingerprint)
    return [
        replace(bare[name], document=fingerprint(type_name, path))
        for name, type_name, path in intact[:_FINGERPRINTED_AT_ONCE]
    ]


def default_steward() -> str:
    with suppress(OSError, KeyError):  # a container's user may have no name
        return os.environ.get(STEWARD_VARIABLE) or getpass.getuser()
    return "unknown"


def file_name_of(locations: Locations, by: str) -> str:
    """One for each steward, machine and index, so that no two writers share a file without sharing its lock."""
    readable = re.sub(r"[^a-z0-9]+", "-", by.lower()).strip("-")[:40] or "steward"
    return f"{readable}-{writer_name(locations, by)}"
