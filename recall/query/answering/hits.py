"""What is shown of each entity or note that an answer holds."""

import json
from collections import defaultdict
from collections.abc import Sequence
from functools import lru_cache
from typing import Any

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

Draft = dict[str, Any]  # of a hit: setting a model's attributes one by one costs more than the query

SOURCE_COLUMNS = "path, line, quote, page, is_ocr"
_STATE_NAMES = {state.value: state.confidence for state in State}


def from_column(field: Field, value: Any) -> Any:
    if field.spec.is_list and value is not None:
        return json.loads(value)
    return from_cell(field, value)


def from_cell(field: Field, value: Any) -> Any:
    """One value as SQLite gave it back."""
    return bool(value) if field.cast == "boolean" and value is not None else value


def source_from(path: str, line: int, quote: str, page: int | None, is_ocr: int = 0) -> Draft:
    """A `Source`, from the `SOURCE_COLUMNS` of a row of evidence."""
    source = {"path": path, "line": line, "quote": quote}
    return source | {"page": page, "link": page_link(path, page), "ocr": bool(is_ocr) or None} if page else source


def method_ranks(snapshot: Snapshot) -> dict[str, int]:
    """The strongest method has 0."""
    return {method: rank for rank, method in enumerate(snapshot.publication.methods)}


def hits_for(plan: Plan, ids: Sequence[str]) -> list[Hit]:
    """In the order of `ids`, each with its note's opening words as the snippet."""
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
    """Who names the fields wants a table, and so no opening words either."""

    def kept(by_field: dict[str, Any] | None) -> dict[str, Any]:
        return {name: value for name, value in (by_field or {}).items() if name in names}

    hit.snippet = ""
    hit.fields = kept(hit.fields)
    hit.field_confidence = kept(hit.field_confidence) or None
    hit.candidates = kept(hit.candidates) or None
    hit.evidence = kept(hit.evidence) or None


def add_notes(snapshot: Snapshot, hits: Sequence[Hit]) -> None:
    by_path = {hit.path: hit for hit in hits}
    sql = f"""SELECT path, hash, properties FROM notes JOIN files USING (path) JOIN note_texts USING (id)
              WHERE path {IN_LIST}"""
    for path, content_hash, properties in snapshot.rows(sql, [json_list(by_path)]):
        by_path[path].hash, by_path[path].properties = content_hash, json.loads(properties)


def _note_hits(plan: Plan, paths: Sequence[str]) -> dict[str, Hit]:
    sql = f"SELECT path, title, snippet, object_type FROM notes JOIN note_texts USING (id) WHERE path {IN_LIST}"
    return {
        path: Hit(path=path, title=title, score=1.0, snippet=snippet, entity_id=path, entity_type=object_type)
        for path, title, snippet, object_type in plan.snapshot.rows(sql, [json_list(paths)])
    }


def _add_properties(plan: Plan, by_path: dict[str, Hit]) -> None:
    compiler, note = plan.compiler, SqlRow("n", None)
    among = f"n.path {compiler.in_list(by_path)}"
    for address in plan.properties:
        key = f"(SELECT k.key FROM {compiler.property_rows(address, note, 'k')})"
        sql = f"SELECT n.path, {key} AS found, properties FROM notes n JOIN note_texts USING (id) WHERE {among}"
        for path, found, document in plan.rows(sql):
            if found is not None and (values := values_at(json.loads(document), found)):
                hit = by_path[path]
                hit.properties = {**(hit.properties or {}), address.label: values[0] if len(values) == 1 else values}


class _EntityHits:
    def __init__(self, plan: Plan, owner: EntityType, ids: Sequence[str]) -> None:
        self._plan, self._owner, self._ids = plan, owner, json_list(ids)
        self._ranks = method_ranks(plan.snapshot)
        self._tests = [leaf for leaf in p.leaves(plan.predicate) if isinstance(leaf, p.OnField)]
        self._named = list(dict.fromkeys(test.field.name for test in self._tests))

    def build(self) -> dict[str, Hit]:
        owner, minimum, fields = self._owner, self._plan.compiler.minimum.value, value_fields(self._owner)
        hits: dict[str, Draft] = {}
        for row in self._plan.snapshot.rows(_page_sql(owner), [self._ids]):
            entity_id, path, title, snippet, identity = row[:5]
            values, states = {}, {}
            for field, value, state in zip(fields, row[5::2], row[6::2], strict=True):
                if state >= minimum:
                    is_plain = not field.spec.is_list and field.cast != "boolean"
                    values[field.name], states[field.name] = value if is_plain else from_column(field, value), state
            hit = {"path": path, "title": title, "score": 1.0, "snippet": snippet, "entity_id": entity_id}
            hit |= {"entity_type": owner.name, "fields": values, "identity": identity, "states": states}
            hits[entity_id] = hit
        if minimum == State.AMBIGUOUS:
            self._add_candidates(hits)
        if self._plan.request.include_confidence_tags:
            self._add_confidence(hits)
            self._add_evidence(hits)
        return {entity_id: Hit.model_validate(hit) for entity_id, hit in hits.items()}

    def _of_page(self, columns: str, table: str, rest: str = "", *parameters: Any) -> list[Any]:
        sql = f"SELECT entity_id, field_name, {columns} FROM {table} WHERE entity_type = ? AND entity_id {IN_LIST}"
        return self._plan.snapshot.rows(f"{sql} {rest}", [self._owner.name, self._ids, *parameters])

    def _add_candidates(self, hits: dict[str, Draft]) -> None:
        """A disputed field shows the candidate that satisfied the filter, and lists them all."""
        plan, fields = self._plan, self._owner.fields
        candidates: defaultdict[str, dict[str, list[Any]]] = defaultdict(dict)
        for entity_id, name, value in self._of_page("value", "field_values", "ORDER BY 1, 2, position"):
            if not fields[name].spec.is_list:
                candidates[entity_id].setdefault(name, []).append(from_cell(fields[name], value))
        for entity_id, by_field in candidates.items():
            hits[entity_id]["candidates"] = by_field
        among = f"e.id {plan.compiler.in_list(candidates)}"
        for test in reversed(self._tests if candidates else []):
            first = plan.compiler.satisfying_candidate(test, plan.row)
            for entity_id, value in plan.rows(f"SELECT e.id, {first} FROM {plan.row.table} WHERE {among}"):
                if value is not None and test.field.name in hits[entity_id]["fields"] and not test.field.spec.is_list:
                    hits[entity_id]["fields"][test.field.name] = from_cell(test.field, value)

    def _add_confidence(self, hits: dict[str, Draft]) -> None:
        id_name = self._owner.id_field.name if self._owner.id_field else ""
        rows = self._of_page(
            "extraction_method", "field_confidence", f"AND field_name {IN_LIST}", json_list([id_name, *self._named])
        )
        methods = {(entity_id, name): method for entity_id, name, method in rows}
        for entity_id, hit in hits.items():
            states = hit["states"]
            named = [name for name in self._named if name in states]
            hit["field_confidence"] = {name: _STATE_NAMES[state] for name, state in states.items()}
            hit["confidence"] = _STATE_NAMES[min([hit["identity"], *map(states.get, named)])]
            # An id beyond doubt says nothing of how the values were found.
            deciding = named if named and hit["identity"] == State.EXTRACTED else [id_name, *named]
            used = [methods.get((entity_id, name), DECLARED) for name in deciding]
            hit["extraction_method"] = max(used, key=self._ranks.__getitem__)

    def _add_evidence(self, hits: dict[str, Draft]) -> None:
        names = list(self._owner.fields) if self._plan.cites_all_fields else self._named
        if not names:
            return
        rest = f"AND field_name {IN_LIST} AND value IS NOT NULL AND NOT is_rejected"
        rows = self._of_page(f"value, method, {SOURCE_COLUMNS}", "field_evidence", rest, json_list(names))
        for entity_id, name, value, _, *source in sorted(rows, key=lambda row: self._ranks[row[3]]):
            shown = hits[entity_id]["fields"].get(name)
            if value in shown if isinstance(shown, list) else value == shown:
                hits[entity_id].setdefault("evidence", {}).setdefault(name, source_from(*source))


@lru_cache(maxsize=64)
def _page_sql(owner: EntityType) -> str:
    columns = "".join(f", e.{quoted(f.column)}, e.{quoted(state_column(f))}" for f in value_fields(owner))
    return f"""SELECT e.id, n.path, n.title, t.snippet, e.{IDENTITY_STATE} {columns}
               FROM {quoted(owner.table)} e CROSS JOIN notes n ON n.path = e.vault_note_path
               CROSS JOIN note_texts t ON t.id = n.id WHERE e.id {IN_LIST}"""
