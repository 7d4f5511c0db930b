"""The notes' own properties as columns, which the screen and the exports read alike."""

import json
import re
from collections.abc import Sequence
from typing import Any, NamedTuple

from index_store.disk.sql import IN_LIST, json_list
from index_store.generation.snapshot import Snapshot
from index_store.schema.property_keys import path_fold
from ontology_packs.errors import BadUserInput
from recall import Request
from recall.query.casts import values_at
from recall.query.compiler import SqlRow
from recall.query.grammars.addresses import property_address
from recall.query.plan import make_plan

_UNESCAPED_DOT = re.compile(r"(?<!\\)\.")


class Stated(NamedTuple):
    value: Any
    line: int


def is_property(snapshot: Snapshot, name: str) -> bool:
    return _has(snapshot, _keys_of(snapshot, name))


def properties_of(snapshot: Snapshot, paths: Sequence[str]) -> list[str]:
    """Those that hold a value in any of these notes, the commonest first."""
    sql = f"""SELECT max(key) FROM properties WHERE value IS NOT NULL AND path {IN_LIST}
              GROUP BY key_fold ORDER BY count(DISTINCT path) DESC, 1"""
    return [name for (name,) in snapshot.rows(sql, [json_list(paths)]) if all(map(str.strip, _keys_of(snapshot, name)))]


def stated_in(snapshot: Snapshot, paths: Sequence[str], names: Sequence[str]) -> dict[str, dict[str, Stated]]:
    """By path and name. A name finds what a filter of that name would, and one that no note has is an error."""
    sql = f"SELECT path, properties FROM notes JOIN note_texts USING (id) WHERE path {IN_LIST}"
    documents = {path: json.loads(document) for path, document in snapshot.rows(sql, [json_list(paths)])}
    plan = make_plan(snapshot, Request.model_validate({}))
    stated: dict[str, dict[str, Stated]] = {path: {} for path in paths}
    for name in names:
        address, _ = property_address(snapshot.catalog, None, _keys_of(snapshot, name), "fields", None)
        plan.uses(address)
        rows = plan.compiler.property_rows(address, SqlRow("n", None), "k")
        sql = f"""SELECT n.path, (SELECT k.key FROM {rows}), (SELECT k.line FROM {rows}) FROM notes n
                  WHERE n.path {plan.compiler.in_list(documents)}"""
        for path, key, line in plan.rows(sql):
            if key is not None and (values := values_at(documents[path], key)):
                stated[path][name] = Stated(values[0] if len(values) == 1 else values, line)
    if plan.notes:
        raise BadUserInput(f"fields: {' '.join(plan.notes)}")
    return stated


def _keys_of(snapshot: Snapshot, name: str) -> tuple[str, ...]:
    """A dot leads into a nested property, unless it is escaped or is part of a key that the vault has."""
    if "." in name and _has(snapshot, (name,)):
        return (name,)
    return tuple(re.sub(r"\\([.\\])", r"\1", key) for key in _UNESCAPED_DOT.split(name))


def _has(snapshot: Snapshot, keys: tuple[str, ...]) -> bool:
    return bool(snapshot.one("SELECT 1 FROM properties WHERE key_fold = ? LIMIT 1", [path_fold(keys)]))
