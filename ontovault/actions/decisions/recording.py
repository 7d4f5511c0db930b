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
from index_store.generation.snapshot import Reader, Snapshot
from index_store.reads.decisions import decided_files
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
_NAME_CHARACTERS = 40  # of a steward's name, in that of a file
_FINGERPRINTED_AT_ONCE = 100  # old decisions, so that one command stays quick


def record_decisions(
    locations: Locations,
    requests: Sequence[tuple[str, DecisionRequest]],
    by: str | None = None,
    problems: Sequence[str] = (),
) -> list[Decision]:
    """Checks the requests and writes their decisions, which are then safe on disk and count from the next publish.

    Each request comes with its place in a file, if any, and `problems` are those found in that file before.
    """
    by = by or default_steward()
    settings = load_settings(locations)
    with locked(locations, Lock.DECIDING), closing(Reader(locations)) as reader:
        log = read_decisions(locations, settings)
        with reader.snapshot() as snapshot:
            # Old decisions that lack fingerprints are written again with them, beside the new ones.
            upgraded = _upgraded_from_history(locations, log)
            upgraded += _upgraded_from_files(snapshot, log, except_ids={decision.id for decision in upgraded})
            decisions, new_problems = _check_all(Checker(snapshot, log, by), requests)
        if problems or new_problems:
            raise _nothing_decided([*problems, *new_problems])
        if decisions:
            append_decisions(locations, settings, file_name_of(locations, by), [*upgraded, *decisions])
    return decisions


def _check_all(checker: Checker, requests: Sequence[tuple[str, DecisionRequest]]) -> tuple[list[Decision], list[str]]:
    """The decisions and the problems that the requests give. A request without a place raises its problem."""
    decisions = []
    problems = []
    first_on_field: dict[tuple[str, str, str], tuple[str, Decision]] = {}
    for place, request in requests:
        try:
            decision = checker.check(request)
        except BadUserInput as error:
            if not place:
                raise
            problems.append(f"{place}: {error}")
            continue
        if decision.action in ("reject", "undo"):  # of which a field may have several
            decisions.append(decision)
            continue
        field_key = (decision.entity_type, decision.entity_id, decision.field)
        first_place, first = first_on_field.setdefault(field_key, (place, decision))
        if first is decision:
            decisions.append(decision)
        elif first.value != decision.value:
            problems.append(f"{place}: {first_place} gives {first.field} of {first.entity_id} another value.")
    return decisions, problems


def _nothing_decided(problems: list[str]) -> BadUserInput:
    lines = ["Nothing was decided. Mend these:", *problems[:_LISTED_PROBLEMS]]
    if len(problems) > _LISTED_PROBLEMS:
        lines.append(f"… and {len(problems) - _LISTED_PROBLEMS:,} more.")
    return BadUserInput("\n- ".join(lines))


def _upgraded_from_history(locations: Locations, log: DecisionLog) -> list[Decision]:
    """The old decisions whose documents only this index's history knows, with the fingerprints that it has kept."""
    old_ids = {entry.decision.id for entry in log.recorded if not has_fingerprints(entry.decision)}
    if not old_ids:
        return []
    with open_history(locations) as history:
        return [decision for decision in carried_decisions(history) if decision.id in old_ids]


def _upgraded_from_files(snapshot: Snapshot, log: DecisionLog, except_ids: set[str]) -> list[Decision]:
    """The old decisions whose file has not changed since, with a fingerprint by which they follow it from now on."""
    old = {}
    for entry in log.recorded:
        decision = entry.decision
        if decision.entity_id == decision.path and not has_fingerprints(decision) and decision.id not in except_ids:
            old[decision.id] = decision
    unchanged = [file for file in decided_files(snapshot, old) if file.hash == old[file.decision_id].hash]
    fingerprint = cache(Documents(snapshot.connection).fingerprint)
    return [
        replace(old[file.decision_id], document=fingerprint(file.entity_type, file.path))
        for file in unchanged[:_FINGERPRINTED_AT_ONCE]
    ]


def default_steward() -> str:
    with suppress(OSError, KeyError):  # a container's user may have no name
        return os.environ.get(STEWARD_VARIABLE) or getpass.getuser()
    return "unknown"


def file_name_of(locations: Locations, by: str) -> str:
    """The name of the file that a steward's decisions go into.

    There is one for each steward, machine and index, so that no two writers share a file without sharing its lock.
    """
    readable = re.sub(r"[^a-z0-9]+", "-", by.lower()).strip("-")[:_NAME_CHARACTERS] or "steward"
    return f"{readable}-{writer_name(locations, by)}"
