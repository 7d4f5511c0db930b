"""The notes' own properties as columns, which the screen and the exports read alike."""

import re
from collections.abc import Sequence
from typing import Any, NamedTuple

from index_store.generation.snapshot import Snapshot
from index_store.reads.compiled import CompiledSql
from index_store.reads.properties import (
    NOTE_ALIAS,
    PROPERTY_ALIAS,
    filled_properties,
    has_property,
    properties_by_note,
    property_places,
)
from ontology_packs.errors import BadUserInput
from recall import Request
from recall.query.casts import values_at
from recall.query.compiler import SqlRow
from recall.query.grammars.addresses import property_address
from recall.query.plan import make_plan

_ESCAPED = re.compile(r"\\([.\\])")
_UNESCAPED_DOT = re.compile(r"(?<!\\)\.")


class Stated(NamedTuple):
    """A property's value in one note, and the line that it stands on."""

    value: Any
    line: int


def is_property(snapshot: Snapshot, name: str) -> bool:
    return has_property(snapshot, _keys_of(snapshot, name))


def properties_of(snapshot: Snapshot, paths: Sequence[str]) -> list[str]:
    """The properties that hold a value in any of these notes, the commonest first. A blank key names no column."""
    names = filled_properties(snapshot, paths)
    return [name for name in names if all(key.strip() for key in _keys_of(snapshot, name))]


def stated_in(snapshot: Snapshot, paths: Sequence[str], names: Sequence[str]) -> dict[str, dict[str, Stated]]:
    """By path and name, what these notes give for these properties.

    A name finds what a filter of that name would, and one that no note has is an error.
    """
    documents = properties_by_note(snapshot, paths)
    plan = make_plan(snapshot, Request.model_validate({}))
    stated: dict[str, dict[str, Stated]] = {path: {} for path in paths}
    for name in names:
        address, _ = property_address(snapshot.catalog, None, _keys_of(snapshot, name), "fields", None)
        plan.uses(address)  # which notes a property that no note has
        rows = plan.compiler.property_rows(address, SqlRow(NOTE_ALIAS, None), PROPERTY_ALIAS)
        for path, key, line in property_places(CompiledSql(rows, plan.compiler.bind, plan.rows), documents):
            if values := values_at(documents[path], key):
                stated[path][name] = Stated(values[0] if len(values) == 1 else values, line)
    if plan.notes:
        raise BadUserInput(f"fields: {' '.join(plan.notes)}")
    return stated


def _keys_of(snapshot: Snapshot, name: str) -> tuple[str, ...]:
    """The keys that lead to a property. A dot parts them, unless it is escaped or within a key that the vault has."""
    if "." in name and has_property(snapshot, (name,)):
        return (name,)
    return tuple(_ESCAPED.sub(r"\1", key) for key in _UNESCAPED_DOT.split(name))
