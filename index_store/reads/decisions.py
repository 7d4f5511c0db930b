"""What the index knows of the stewards' decisions."""

from collections.abc import Iterable
from typing import NamedTuple

from index_store.disk.sql import IN_LIST, json_list
from index_store.generation.snapshot import Snapshot


class DecidedFile(NamedTuple):
    """The file that a decision is about, as it is indexed now."""

    decision_id: str
    entity_type: str
    path: str
    hash: str | None


def published_decision_ids(snapshot: Snapshot) -> set[str]:
    return {decision_id for (decision_id,) in snapshot.rows("SELECT id FROM _decisions")}


def decided_files(snapshot: Snapshot, decision_ids: Iterable[str]) -> list[DecidedFile]:
    """The files of those decisions that are active, on an entity whose id is the path of a file that has been read."""
    sql = f"""SELECT d.id, entity_type, entity_id, hash FROM _decisions d
              JOIN files ON files.path = entity_id JOIN notes ON notes.path = entity_id
              WHERE d.id {IN_LIST} AND standing = 'active' AND attachment IS NOT 'pending' ORDER BY 1"""
    return [DecidedFile(*row) for row in snapshot.rows(sql, [json_list(decision_ids)])]
