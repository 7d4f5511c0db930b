"""The texts that a field or property really has: to tell a list's commas from a value's, and to suggest one."""

import re
from collections.abc import Collection, Iterator

from index_store.disk.sql import quoted
from index_store.generation.snapshot import Snapshot
from index_store.schema.property_keys import path_fold
from ontology_packs.catalog import EntityType
from ontology_packs.errors import shorten
from ontology_packs.fields import Field
from ontology_packs.names import fold, unlinked
from recall.query import predicate as p

NO_SUCH_VALUE = "Text is compared exactly, and"
_MOST_KNOWN = 5000
_MOST_SUGGESTED = 5  # operands of one condition
_PIECE = re.compile(r'(?:\[\[.*?\]\]|"[^"]*"|[^,])+')
_MOST_COMMAS = 8  # in one value
_LONGEST_COMPARED = 200  # characters
_LEAST_LIKENESS = 0.8


def texts_of_field(snapshot: Snapshot, owner: EntityType, field: Field) -> list[str]:
    """The different texts that a field has. Empty if they are too many to compare."""
    sql = "SELECT value FROM field_values WHERE entity_type = ? AND field_name = ?"
    if not field.spec.is_list:
        sql += f" UNION SELECT {quoted(field.column)} FROM {quoted(owner.table)}"
    return _texts(snapshot, sql, [owner.name, field.name])


def texts_of_property(snapshot: Snapshot, keys: tuple[str, ...]) -> list[str]:
    """The different texts that a property has. Empty if they are too many to compare."""
    sql = "SELECT value FROM properties WHERE key_fold = ?"
    return [unlinked(text) for text in _texts(snapshot, sql, [path_fold(keys)])]


def _texts(snapshot: Snapshot, sql: str, parameters: list[str]) -> list[str]:
    rows = snapshot.rows(f"SELECT DISTINCT value FROM ({sql}) LIMIT {_MOST_KNOWN}", parameters)
    return [value for (value,) in rows if isinstance(value, str)] if len(rows) < _MOST_KNOWN else []


def near_misses(snapshot: Snapshot, owner: EntityType | None, predicate: p.Node) -> Iterator[str]:
    """A remark on each text that was asked for, which nothing has, but which is like one that something has."""
    for leaf in p.leaves(predicate):
        if not isinstance(leaf, p.OnField | p.OnProperty):
            continue
        tests = [test for test in p.leaves(leaf.condition) if isinstance(test, p.OneOf)]
        asked = {value for test in tests for value in test.values if isinstance(value, str)}
        if not asked:
            continue
        label = leaf.address.label if isinstance(leaf, p.OnProperty) else leaf.field.name
        known = _plain_texts(snapshot, owner, leaf)
        for text in sorted(asked.difference(known))[:_MOST_SUGGESTED]:
            if meant := nearest_value(text, known):
                yield f"{NO_SUCH_VALUE} no {label} is {shorten(text)!r}. Did you mean {shorten(meant)!r}?"


def _plain_texts(snapshot: Snapshot, owner: EntityType | None, leaf: p.OnField | p.OnProperty) -> list[str]:
    """The texts of the field or property that a condition is on. Empty unless it is compared as plain text."""
    if isinstance(leaf, p.OnProperty):
        return texts_of_property(snapshot, leaf.address.keys) if leaf.address.cast in ("text", "declared") else []
    is_plain_text = leaf.field.spec.type == "text" and not leaf.field.id_format
    return texts_of_field(snapshot, owner, leaf.field) if owner and is_plain_text else []


def listed_values(text: str, known: Collection[str] = ()) -> list[str]:
    """The values of a typed list. A comma ends one, unless it stands in quotes or within a value that is known."""
    folded_known = set(map(fold, known))
    pieces = _PIECE.findall(text)
    values = []
    while pieces:
        count = _pieces_in_first_value(pieces, folded_known)
        if value := without_quotes(",".join(pieces[:count]).strip()):
            values.append(value)
        del pieces[:count]
    return values


def _pieces_in_first_value(pieces: list[str], folded_known: set[str]) -> int:
    """The most pieces from the start that together are a known value, or else 1."""
    for count in range(min(len(pieces), _MOST_COMMAS + 1), 1, -1):
        if fold(",".join(pieces[:count]).strip()) in folded_known:
            return count
    return 1


def without_quotes(text: str) -> str:
    return re.sub(r"""^(["'])(.*)\1$""", r"\2", text)


def nearest_value(typed: str, known: Collection[str]) -> str | None:
    """The known value that was most likely meant, if any.

    That is the first that differs only in case, or else the most alike, or else one that holds the typed words.
    """
    from difflib import get_close_matches  # which a query that finds its values need not wait for

    by_folded = {fold(value): value for value in reversed(list(known))}
    wanted = fold(typed)[:_LONGEST_COMPARED]
    close = get_close_matches(wanted, by_folded, n=1, cutoff=_LEAST_LIKENESS)
    if close:
        return by_folded[close[0]]
    return next((value for value in known if len(wanted) > 2 and wanted in fold(value)), None)
