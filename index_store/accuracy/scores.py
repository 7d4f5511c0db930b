"""How well a method that reads prose does on the values that the vault itself declares or has decided."""

import json
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from typing import Any, NamedTuple

import msgspec

from index_store.accuracy.spot_strata import values_in_cell
from index_store.accuracy.spot_verdicts import comparable
from index_store.disk.sql import IN_LIST, NO_LIMIT, json_list, quoted
from index_store.generation.snapshot import Snapshot
from index_store.schema.entity_tables import state_column
from ontology_packs.catalog import EntityType
from ontology_packs.confidence import State, Value
from ontology_packs.fields import Field

MAX_MISSES = 50


class StoredMiss(msgspec.Struct):
    """An example that a method got wrong, or gave nothing for."""

    entity_id: str
    expected: Any
    given: Any  # None where the method gave nothing
    path: str
    line: int
    quote: str
    page: int | None = None
    rejected: bool | None = None  # so what was expected is not known


class StoredScore(msgspec.Struct, kw_only=True):
    """How well one method does on one field."""

    method: str
    examples: int
    precision: float | None = None
    precision_range: tuple[float, float] | None = None  # of a model: where its precision lies, nine times in ten
    recall: float | None = None
    serves: bool = True
    threshold: float | None = None
    more_would_help: bool | None = None
    status: str | None = None
    rejected: int | None = None  # of its values, those that a steward has rejected
    misses: list[StoredMiss] = []


class KnownValue(NamedTuple):
    """An example's value, and where it is given."""

    values: list[Value]  # empty where the text states none
    path: str
    line: int
    quote: str
    page: int | None = None


class Said(NamedTuple):
    """A value that a method gave, and where it read it."""

    value: Any
    path: str
    line: int
    quote: str
    page: int | None


def known_values(
    snapshot: Snapshot, owner: EntityType, field: Field, limit: int = NO_LIMIT, among: Collection[str] | None = None
) -> dict[str, KnownValue]:
    """A field's values that are declared or decided, by entity. With `among`, it reads only those entities."""
    is_among, listed = _is_among("id", among)
    source = """(SELECT json_array(path, line, quote, page) FROM field_evidence
                 WHERE entity_type = ?1 AND entity_id = e.id AND field_name = ?2 ORDER BY position)"""
    worked_out = "SELECT 1 FROM _worked_out WHERE entity_type = ?1 AND entity_id = e.id AND field_name = ?2"
    sql = f"""SELECT id, {quoted(field.column)}, {source} FROM {quoted(owner.table)} e
              WHERE {quoted(state_column(field))} >= {State.EXTRACTED} AND NOT EXISTS ({worked_out}) AND {is_among}
              ORDER BY id LIMIT {limit}"""
    known = dict(_empty_keys(snapshot, owner, field, among))
    for entity_id, value, place in snapshot.rows(sql, [owner.name, field.name, *listed]):
        known[entity_id] = KnownValue(values_in_cell(field, value), *json.loads(place))
    return dict(sorted(known.items()))


def _empty_keys(
    snapshot: Snapshot, owner: EntityType, field: Field, among: Collection[str] | None
) -> Iterator[tuple[str, KnownValue]]:
    """The entities whose note leaves a learned field's key empty, as examples of no value.

    An empty key says "none" only in a note that fills in another learned field.
    """
    others = [other for other in owner.fields.values() if other.spec.learn and other is not field]
    if not (field.spec.learn and others):
        return
    is_among, listed = _is_among("entity_id", among)
    sql = f"""SELECT entity_id, m.path, t.properties FROM _members m
              CROSS JOIN {quoted(owner.table)} e ON e.id = entity_id CROSS JOIN notes n USING (path)
              CROSS JOIN note_texts t ON t.id = n.id
              WHERE entity_type = ? AND e.{quoted(state_column(field))} != {State.INVALID}
              AND EXISTS (SELECT 1 FROM properties p WHERE p.path = m.path AND p.field {IN_LIST}) AND {is_among}"""
    labels = json_list(f"{owner.name}.{other.name}" for other in others)
    for entity_id, path, properties in snapshot.rows(sql, [owner.name, labels, *listed]):
        given = [value for key, value in json.loads(properties).items() if owner.field_for_key(key) is field]
        if given and all(value in (None, "", [], [None]) for value in given):
            yield entity_id, KnownValue([], path, line=1, quote="")


def _is_among(column: str, ids: Collection[str] | None) -> tuple[str, list[str]]:
    """A condition and its parameters. Without ids, it holds for all."""
    if ids is None:
        return "TRUE", []
    return f"{column} {IN_LIST}", [json_list(ids)]


def score(
    method: str,
    field: Field,
    known: dict[str, KnownValue],
    said: dict[str, list[Said]],
    rejected: dict[str, list[Said]] | None = None,
) -> StoredScore:
    """A method's precision and recall on a field, from what is `known` and what it `said`, both by entity.

    Several values for one field are served as none. A list is scored by its elements.
    A rejected value is wrong even where the right one is not known, and so counts for precision alone.
    """
    rejected = rejected or {}
    right = 0
    served = 0
    stated = 0
    misses = []
    for entity_id, example in known.items():
        expected = {comparable(field, value) for value in example.values}
        found = {comparable(field, item.value): item for item in reversed(said.get(entity_id, []))}
        given = set(found) if field.spec.is_list or len(found) == 1 else set()
        right += len(expected & given)
        served += len(given)
        stated += len(expected)
        if expected != given:
            wrong = [item for key, item in found.items() if key not in expected]
            values = [item.value for item in found.values()]
            misses.append(_miss(entity_id, field, example.values, values, cited=wrong[0] if wrong else example))
    only_rejected = {entity_id: items for entity_id, items in rejected.items() if entity_id not in known}
    for entity_id, items in only_rejected.items():
        values = list({comparable(field, item.value): item.value for item in items}.values())
        served += len(values) if field.spec.is_list else 1
        miss = _miss(entity_id, field, [], values, cited=items[0])
        miss.rejected = True
        misses.append(miss)
    misses.sort(key=lambda miss: miss.given is None)  # wrong values come before missing ones
    return StoredScore(
        method=method,
        examples=len(known) + len(only_rejected),
        rejected=len(rejected) or None,
        precision=right / served if served else None,
        recall=right / stated if stated else None,
        misses=misses[:MAX_MISSES],
    )


def _miss(
    entity_id: str, field: Field, expected: Sequence[Any], given: Sequence[Any], cited: Said | KnownValue
) -> StoredMiss:
    return StoredMiss(
        entity_id=entity_id,
        expected=as_shown(field, expected),
        given=as_shown(field, given),
        path=cited.path,
        line=cited.line,
        quote=cited.quote,
        page=cited.page,
    )


def as_shown(field: Field, values: Sequence[Any]) -> Any:
    """Values as a report shows them: None for none, a list for a list field or for several, or else the one."""
    if not values:
        return None
    if field.spec.is_list or len(values) > 1:
        return list(values)
    return values[0]


def published_scores(snapshot: Snapshot, owner: EntityType, field: Field, limit: int = NO_LIMIT) -> list[StoredScore]:
    """A field's scores: that of its rules, from their evidence, and that of its model, as cross-validated."""
    scores = []
    if field.spec.prose:
        known = known_values(snapshot, owner, field, limit)
        rejected = _rejected(snapshot, owner, field, "pattern")
        if 0 < limit <= len(known):  # the examples are cut off by id, and so must the rejections be
            last = max(known)
            rejected = {entity_id: items for entity_id, items in rejected.items() if entity_id <= last}
        scores.append(score("pattern", field, known, _said(snapshot, owner, field, "pattern", known), rejected))
    if model := model_score(snapshot, owner, field):
        model.rejected = len(_rejected(snapshot, owner, field, model.method)) or None
        scores.append(model)
    return scores


def llm_score(snapshot: Snapshot, owner: EntityType, field: Field) -> StoredScore | None:
    """The LLM's score on a field, from the published evidence of the endpoint and of agents.

    It has no recall: where the LLM gave nothing, it may not have read.
    """
    read = _entities_read(snapshot, owner, field, "llm")
    if not read:
        return None
    known = {name: example for name, example in known_values(snapshot, owner, field).items() if name in read}
    said = _said(snapshot, owner, field, "llm", known)
    found = score("llm", field, known, said, _rejected(snapshot, owner, field, "llm"))
    return msgspec.structs.replace(found, recall=None)


def _entities_read(snapshot: Snapshot, owner: EntityType, field: Field, method: str) -> set[str]:
    sql = "SELECT entity_id FROM field_evidence WHERE entity_type = ? AND field_name = ? AND method = ?"
    return {entity_id for (entity_id,) in snapshot.rows(sql, [owner.name, field.name, method])}


def _rejected(snapshot: Snapshot, owner: EntityType, field: Field, method: str) -> dict[str, list[Said]]:
    """A method's values for a field that a steward has rejected, by entity."""
    sql = "SELECT entity_id FROM _decisions WHERE entity_type = ? AND field_name = ? AND standing = 'active'"
    decided = [entity_id for (entity_id,) in snapshot.rows(sql, [owner.name, field.name])]
    return _said(snapshot, owner, field, method, decided, condition="is_rejected AND value NOTNULL")


def model_score(snapshot: Snapshot, owner: EntityType, field: Field) -> StoredScore | None:
    """The stored score of a field's model. None for a field that is not learned."""
    if not field.spec.learn:
        return None
    stored = snapshot.one(
        "SELECT score FROM _models WHERE entity_type = ? AND field_name = ?", [owner.name, field.name]
    )
    untrained = StoredScore(method="learned", examples=0, serves=False, status="It is yet to be trained.")
    return msgspec.json.decode(stored, type=StoredScore) if stored else untrained


def _said(
    snapshot: Snapshot, owner: EntityType, field: Field, method: str, ids: Iterable[str], condition: str = "TRUE"
) -> dict[str, list[Said]]:
    """What a method gave these entities for a field, by entity. `condition` is SQL that the evidence must meet."""
    sql = f"""SELECT entity_id, value, path, line, quote, page FROM field_evidence
              WHERE entity_type = ? AND entity_id {IN_LIST} AND field_name = ? AND method = ? AND {condition}
              ORDER BY position"""
    said = defaultdict(list)
    for entity_id, value, *place in snapshot.rows(sql, [owner.name, json_list(ids), field.name, method]):
        said[entity_id].append(Said(bool(value) if field.cast == "boolean" else value, *place))
    return said
