"""What is shown of each entity or note that an answer holds."""

import json
from collections import defaultdict
from collections.abc import Sequence
from functools import lru_cache
from typing import Any, NamedTuple

from index_store.disk.sql import IN_LIST, json_list, quoted
from index_store.generation.snapshot import Snapshot
from index_store.reads.pages import page_link
from index_store.schema.entity_tables import IDENTITY_STATE, state_column, value_fields
from ontology_packs.catalog import EntityType
from ontology_packs.confidence import DECLARED, State
from ontology_packs.fields import Field
from recall.query import predicate as p
from recall.query.casts import values_at
from recall.query.compiler import SqlRow
from recall.query.plan import Plan
from recall.result import Hit

# The attributes of a model that is yet to be made. Setting them one by one on the model costs more than the query.
Draft = dict[str, Any]

SOURCE_COLUMNS = "path, line, quote, page, is_ocr"
_FIRST_FIELD_COLUMN = 5  # in a row of `_page_sql`
_STATE_NAMES = {state.value: state.confidence for state in State}


def from_column(field: Field, value: Any) -> Any:
    """A field's value, from its column in the entity's table. A list is stored as JSON."""
    if field.spec.is_list and value is not None:
        return json.loads(value)
    return from_cell(field, value)


def from_cell(field: Field, value: Any) -> Any:
    """One value or item of a field, from what SQLite gave back. A boolean is stored as 0 or 1."""
    return bool(value) if field.cast == "boolean" and value is not None else value


def source_from(path: str, line: int, quote: str, page: int | None, is_ocr: int = 0) -> Draft:
    """The attributes of a `Source`, from the `SOURCE_COLUMNS` of a row of evidence."""
    source: Draft = {"path": path, "line": line, "quote": quote}
    if page:
        source |= {"page": page, "link": page_link(path, page), "ocr": bool(is_ocr) or None}
    return source


def method_ranks(snapshot: Snapshot) -> dict[str, int]:
    """The rank of each method by its name. The strongest has 0."""
    return {method: rank for rank, method in enumerate(snapshot.publication.methods)}


def hits_for(plan: Plan, ids: Sequence[str]) -> list[Hit]:
    """The hits for these entities or notes, in their order, each with its opening words as the snippet."""
    if not ids:
        return []
    found = _EntityHits(plan, plan.owner, ids).build() if plan.owner else _note_hits(plan, ids)
    if plan.properties:
        _add_properties(plan, {hit.path: hit for hit in found.values()})
    if plan.request.fields is not None:
        for hit in found.values():
            _keep_fields(hit, plan.shown_fields or set())
    return [found[entity_id] for entity_id in ids]


def _keep_fields(hit: Hit, names: set[str]) -> None:
    """Cuts a hit down to the named fields. Who names fields wants a table, so the snippet goes too."""

    def kept(by_field: dict[str, Any] | None) -> dict[str, Any]:
        return {name: value for name, value in (by_field or {}).items() if name in names}

    hit.snippet = ""
    hit.fields = kept(hit.fields)
    hit.field_confidence = kept(hit.field_confidence) or None
    hit.candidates = kept(hit.candidates) or None
    hit.evidence = kept(hit.evidence) or None


def add_notes(snapshot: Snapshot, hits: Sequence[Hit]) -> None:
    """Gives each hit all the properties of its note, and the note's hash."""
    by_path = {hit.path: hit for hit in hits}
    sql = f"""SELECT path, hash, properties FROM notes JOIN files USING (path) JOIN note_texts USING (id)
              WHERE path {IN_LIST}"""
    for path, content_hash, properties in snapshot.rows(sql, [json_list(by_path)]):
        by_path[path].hash = content_hash
        by_path[path].properties = json.loads(properties)


def _note_hits(plan: Plan, paths: Sequence[str]) -> dict[str, Hit]:
    sql = f"SELECT path, title, snippet, object_type FROM notes JOIN note_texts USING (id) WHERE path {IN_LIST}"
    return {
        path: Hit(path=path, title=title, score=1.0, snippet=snippet, entity_id=path, entity_type=object_type)
        for path, title, snippet, object_type in plan.snapshot.rows(sql, [json_list(paths)])
    }


def _add_properties(plan: Plan, by_path: dict[str, Hit]) -> None:
    """Gives each hit its note's values of the properties that the request names."""
    compiler = plan.compiler
    among = f"n.path {compiler.in_list(by_path)}"
    for address in plan.properties:
        key_sql = f"(SELECT k.key FROM {compiler.property_rows(address, SqlRow('n', None), 'k')})"
        sql = f"SELECT n.path, {key_sql}, properties FROM notes n JOIN note_texts USING (id) WHERE {among}"
        for path, key, properties in plan.rows(sql):
            values = [] if key is None else values_at(json.loads(properties), key)
            if values:
                hit = by_path[path]
                hit.properties = hit.properties or {}
                hit.properties[address.label] = values[0] if len(values) == 1 else values


class _FieldColumn(NamedTuple):
    """Where a field stands in a row of `_page_sql`. Its state is in the next column."""

    position: int
    name: str
    is_encoded: bool  # so its value needs `from_column`


class _EntityHits:
    """Builds the hits of one page of entities, with one SELECT for each kind of detail."""

    def __init__(self, plan: Plan, owner: EntityType, ids: Sequence[str]) -> None:
        self._plan = plan
        self._owner = owner
        self._ids = json_list(ids)
        self._ranks = method_ranks(plan.snapshot)
        self._conditions = [leaf for leaf in p.leaves(plan.predicate) if isinstance(leaf, p.OnField)]
        self._filtered_fields = list(dict.fromkeys(condition.field.name for condition in self._conditions))

    def build(self) -> dict[str, Hit]:
        """The hits by entity id."""
        hits: dict[str, Draft] = {}
        for row in self._plan.snapshot.rows(_page_sql(self._owner), [self._ids]):
            hit = self._draft(row)
            hits[hit["entity_id"]] = hit
        if self._plan.compiler.minimum == State.AMBIGUOUS:
            self._add_candidates(hits)
        if self._plan.request.include_confidence_tags:
            self._add_confidence(hits)
            self._add_evidence(hits)
        return {entity_id: Hit.model_validate(hit) for entity_id, hit in hits.items()}

    def _draft(self, row: Sequence[Any]) -> Draft:
        """A hit with its trusted values. `identity` and `states` are for `_add_confidence`, and a `Hit` drops them."""
        entity_id, path, title, snippet, identity = row[:_FIRST_FIELD_COLUMN]
        minimum = self._plan.compiler.minimum.value
        values = {}
        states = {}
        for position, name, is_encoded in _field_columns(self._owner):
            state = row[position + 1]
            if state >= minimum:
                values[name] = from_column(self._owner.fields[name], row[position]) if is_encoded else row[position]
                states[name] = state
        return {
            "path": path,
            "title": title,
            "score": 1.0,
            "snippet": snippet,
            "entity_id": entity_id,
            "entity_type": self._owner.name,
            "fields": values,
            "identity": identity,
            "states": states,
        }

    def _rows_of_page(self, columns: str, table: str, ending: str = "", *parameters: Any) -> list[Any]:
        """The entity's id, the field's name and these columns, of a table's rows for the page's entities."""
        sql = f"SELECT entity_id, field_name, {columns} FROM {table} WHERE entity_type = ? AND entity_id {IN_LIST}"
        return self._plan.snapshot.rows(f"{sql} {ending}", [self._owner.name, self._ids, *parameters])

    def _add_candidates(self, hits: dict[str, Draft]) -> None:
        """Lists the candidates of each disputed field, and shows as its value the one that met the filter."""
        plan = self._plan
        fields = self._owner.fields
        candidates: defaultdict[str, dict[str, list[Any]]] = defaultdict(dict)
        for entity_id, name, value in self._rows_of_page("value", "field_values", "ORDER BY 1, 2, position"):
            if not fields[name].spec.is_list:
                candidates[entity_id].setdefault(name, []).append(from_cell(fields[name], value))
        if not candidates:
            return
        for entity_id, by_field in candidates.items():
            hits[entity_id]["candidates"] = by_field
        among = f"e.id {plan.compiler.in_list(candidates)}"
        for condition in reversed(self._conditions):  # so that the first condition on a field has the last word
            field = condition.field
            if field.spec.is_list:
                continue
            satisfying = plan.compiler.satisfying_candidate(condition, plan.row)
            for entity_id, value in plan.rows(f"SELECT e.id, {satisfying} FROM {plan.row.table} WHERE {among}"):
                shown = hits[entity_id]["fields"]
                if value is not None and field.name in shown:
                    shown[field.name] = from_cell(field, value)

    def _add_confidence(self, hits: dict[str, Draft]) -> None:
        """Gives each hit the lowest confidence and the weakest method among its id and the filtered fields."""
        id_name = self._owner.id_field.name if self._owner.id_field else ""
        names = json_list([id_name, *self._filtered_fields])
        rows = self._rows_of_page("extraction_method", "field_confidence", f"AND field_name {IN_LIST}", names)
        methods = {(entity_id, name): method for entity_id, name, method in rows}
        for entity_id, hit in hits.items():
            states = hit["states"]
            filtered = [name for name in self._filtered_fields if name in states]
            hit["field_confidence"] = {name: _STATE_NAMES[state] for name, state in states.items()}
            hit["confidence"] = _STATE_NAMES[min([hit["identity"], *map(states.get, filtered)])]
            # An id beyond doubt says nothing of how the values were found.
            deciding = filtered if filtered and hit["identity"] == State.EXTRACTED else [id_name, *filtered]
            used = [methods.get((entity_id, name), DECLARED) for name in deciding]
            hit["extraction_method"] = max(used, key=self._ranks.__getitem__)

    def _add_evidence(self, hits: dict[str, Draft]) -> None:
        """Gives each value that is cited the line behind it, from the strongest method that found it."""
        names = list(self._owner.fields) if self._plan.cites_all_fields else self._filtered_fields
        if not names:
            return
        ending = f"AND field_name {IN_LIST} AND value IS NOT NULL AND NOT is_rejected"
        rows = self._rows_of_page(f"value, method, {SOURCE_COLUMNS}", "field_evidence", ending, json_list(names))
        rows.sort(key=lambda row: self._ranks[row[3]])  # by method
        for entity_id, name, value, _, *source in rows:
            hit = hits[entity_id]
            shown = hit["fields"].get(name)
            is_shown = value in shown if isinstance(shown, list) else value == shown
            if is_shown:
                hit.setdefault("evidence", {}).setdefault(name, source_from(*source))


@lru_cache(maxsize=64)
def _field_columns(owner: EntityType) -> list[_FieldColumn]:
    return [
        _FieldColumn(_FIRST_FIELD_COLUMN + 2 * number, field.name, field.spec.is_list or field.cast == "boolean")
        for number, field in enumerate(value_fields(owner))
    ]


@lru_cache(maxsize=64)
def _page_sql(owner: EntityType) -> str:
    """The SELECT for a page of entities: five columns of the entity and its note, then each value and state."""
    columns = "".join(f", e.{quoted(f.column)}, e.{quoted(state_column(f))}" for f in value_fields(owner))
    return f"""SELECT e.id, n.path, n.title, t.snippet, e.{IDENTITY_STATE} {columns}
               FROM {quoted(owner.table)} e CROSS JOIN notes n ON n.path = e.vault_note_path
               CROSS JOIN note_texts t ON t.id = n.id WHERE e.id {IN_LIST}"""
