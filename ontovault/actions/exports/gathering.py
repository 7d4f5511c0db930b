"""All of an answer, for an export: every page, every undecided entity, and the names behind the ids."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

from index_store.generation.snapshot import Snapshot
from index_store.reads.entities import entity_names
from ontology_packs.catalog import EntityType
from ontology_packs.errors import BadUserInput, OntovaultError, StaleCursor, shorten
from ontology_packs.fields import Field
from ontology_packs.names import fold_key
from ontovault.actions.exports.inferred import changed_by_inferred
from ontovault.actions.exports.marks import EntityVersions
from ontovault.actions.exports.properties import is_property, properties_of, stated_in
from recall import Hit, Recall, Request, Result
from recall.inspect.explain import Evidence, evidence_of
from recall.query.answering.match_counts import count_matches
from recall.query.grammars.addresses import field_address
from recall.query.grammars.shorthand import with_conditions
from recall.query.plan import make_plan
from recall.request import MAX_LIMIT, checked_text, parse_request
from recall.result import Group
from steward_reports.shown import field_versions, files_versions

_ATTEMPTS = 3
_MOST_PROPERTIES = 100
_LISTED_CHARACTERS = 1000  # of the names of the properties that are left out


@dataclass
class Gathered:
    """A whole answer, with all else that a table or an export shows of it."""

    request: Request
    conditions: Sequence[str]
    result: Result
    vault: str
    owner: EntityType | None
    chosen: list[str] | None  # the fields or properties to show, if any were named
    totals: list[Group] | None = None  # that were asked for beside the hits
    key_fields: dict[str, Field] = field(default_factory=dict)  # that the groups are by
    left_out: list[str] = field(default_factory=list)  # sentences on what no column or row holds
    names: dict[tuple[str, str], str] = field(default_factory=dict)  # by type and id
    candidates: dict[tuple[str, str], list[Evidence]] = field(default_factory=dict)  # by undecided id and field
    versions: dict[str, EntityVersions] = field(default_factory=dict)  # by id


def values_of(hit: Hit) -> dict[str, Any]:
    """A hit's properties and fields together, by name."""
    return {**(hit.properties or {}), **hit.fields}


def gather(
    memory: Recall,
    request: Request | Mapping[str, Any],
    *,
    conditions: Sequence[str] = (),
    fields: Sequence[str] = (),
    totals: Mapping[str, Any] | None = None,
    every_page: bool = True,
    for_workbook: bool = False,
) -> Gathered:
    """The answer to a request, all from one generation. A request's own `limit` is kept.

    Each of `fields` may hold several names, with commas. `totals` is an `aggregate` to work out beside the hits, where
    the request's own takes their place.
    """
    asked, fields = _request_and_fields(parse_request(request), fields, for_workbook=for_workbook)
    with_evidence = for_workbook or (bool(fields) and not every_page)
    for _ in range(_ATTEMPTS):
        try:
            result = _joined_pages(memory, asked, conditions, every_page=every_page, with_evidence=with_evidence)
        except StaleCursor:
            if asked.cursor:
                raise
            continue
        groups = None
        if totals:
            for_totals = asked.model_copy(update={"aggregate": parse_request({"aggregate": totals}).aggregate})
            totalled = memory.query(for_totals, conditions=conditions)
            groups = totalled.groups
            result.source_notes += _notes_on_inferred(memory, for_totals, conditions, totalled)
        else:
            result.source_notes += _notes_on_inferred(memory, asked, conditions, result)
        with memory.snapshot() as snapshot:
            if snapshot.publication.generation != result.generation:
                continue
            owner = snapshot.catalog.named(result.schema or "")
            chosen = _chosen_columns(snapshot, owner, fields, result.hits) if fields else None
            gathered = Gathered(asked, conditions, result, snapshot.locations.vault.name, owner, chosen, groups)
            if for_workbook:
                _add_undecided(snapshot, gathered)
                _add_properties(snapshot, gathered)
            if for_workbook or every_page:
                _add_names(snapshot, gathered)
            _add_versions(snapshot, gathered)
            return gathered
    raise OntovaultError("The index kept changing while the answer was read. Try again when indexing is done.")


def _request_and_fields(asked: Request, fields: Sequence[str], *, for_workbook: bool) -> tuple[Request, list[str]]:
    """The request to run, which gives every field, and the names of all the fields that were chosen to be shown."""
    chosen = [*(asked.fields or ()), *fields]
    if chosen and (asked.aggregate or asked.ids_only):
        raise BadUserInput("fields: totals and a list of ids have no columns to choose. Leave one of them out.")
    if asked.fields is not None:
        asked = asked.model_copy(update={"fields": None})
    if for_workbook:
        asked = asked.model_copy(update={"include_confidence_tags": True})
    return asked, chosen


def _notes_on_inferred(memory: Recall, asked: Request, conditions: Sequence[str], result: Result) -> list[str]:
    """A note if inferred values would change the totals or the order. Of the matches, the undecided say so."""
    changed = changed_by_inferred(memory, asked, conditions, result)
    if changed in ("totals", "order"):
        return [f"Inferred values would change the {changed}. Confidence INFERRED counts them."]
    return []


def _joined_pages(
    memory: Recall, asked: Request, conditions: Sequence[str], *, every_page: bool, with_evidence: bool
) -> Result:
    """The first page of an answer. With `every_page`, and no limit in the request, the later ones are added to it."""
    wants_all = every_page and asked.limit is None and not asked.aggregate
    if wants_all and not asked.query.strip():
        asked = asked.model_copy(update={"limit": MAX_LIMIT})
    result = memory.query(asked, conditions=conditions, with_evidence=with_evidence)
    while wants_all and result.next_cursor:
        later = asked.model_copy(update={"cursor": result.next_cursor, "limit": MAX_LIMIT})
        page = memory.query(later, conditions=conditions, with_evidence=with_evidence)
        result.hits += page.hits
        if result.entity_ids:
            result.entity_ids += page.entity_ids or []
        result.truncated = page.truncated
        result.next_cursor = page.next_cursor
    return result


def field_names(snapshot: Snapshot, fields: Sequence[str]) -> list[str]:
    """The single names in `fields`. Commas part them, unless a property has the whole text as its name."""
    names = []
    for given in map(checked_text, fields):
        if "," in given and is_property(snapshot, given):
            names.append(given)
        else:
            names += [name.strip() for name in given.split(",") if name.strip()]
    return names


def _chosen_columns(snapshot: Snapshot, owner: EntityType | None, fields: Sequence[str], hits: list[Hit]) -> list[str]:
    """The names of the fields to show. Without a type they are properties, which this adds to the hits."""
    names = field_names(snapshot, fields)
    if not names:
        raise BadUserInput("fields: name at least one.")
    if owner:
        meant = [owner.field_for_key(name) or owner.field(name, "fields") for name in names]
        return list(dict.fromkeys(f.name for f in meant if f is not owner.id_field))  # the id is always shown
    _set_properties(snapshot, hits, names)
    return list(dict.fromkeys(names))


def _set_properties(snapshot: Snapshot, hits: list[Hit], names: Sequence[str]) -> None:
    stated = stated_in(snapshot, [hit.path for hit in hits], names)
    for hit in hits:
        hit.properties = {name: found.value for name, found in stated[hit.path].items()}


def _add_properties(snapshot: Snapshot, gathered: Gathered) -> None:
    """Gives a workbook of notes a column for each property, unless some were chosen. Notes what is left out."""
    result = gathered.result
    if gathered.owner or result.groups is not None:
        return
    held = properties_of(snapshot, [hit.path for hit in result.hits])
    if gathered.chosen is None:
        named = {name: None for hit in result.hits for name in hit.properties or ()}
        folded = set(map(fold_key, named))
        gathered.chosen = [*named, *(name for name in held[:_MOST_PROPERTIES] if fold_key(name) not in folded)]
        _set_properties(snapshot, result.hits, gathered.chosen)
    shown = set(map(fold_key, gathered.chosen))
    if others := [name for name in held if fold_key(name) not in shown]:
        gathered.left_out.append(f"These properties have no column: {shorten(', '.join(others), _LISTED_CHARACTERS)}.")
    documents = sum(snapshot.publication.attachments.values())
    if documents and result.query_type == "structured_predicate":
        gathered.left_out.append(f"Documents, which have no properties: {documents:,}.")


def _add_undecided(snapshot: Snapshot, gathered: Gathered) -> None:
    """Lists every undecided entity, and adds the candidates of its field."""
    undecided = gathered.result.undecided
    owner = gathered.owner
    if undecided.count > len(undecided.entities):  # a request can ask for only so many
        asked = gathered.request.model_copy(update={"undecided_limit": undecided.count})
        if gathered.conditions:
            asked = with_conditions(asked, gathered.conditions, snapshot)
        undecided = count_matches(make_plan(snapshot, asked)).undecided
        gathered.result.undecided = undecided
    for entity in undecided.entities:
        if owner and entity.reason != "missing":
            evidence = evidence_of(snapshot, owner, entity.entity_id)
            gathered.candidates[entity.entity_id, entity.field] = evidence.get(entity.field, [])


def _add_versions(snapshot: Snapshot, gathered: Gathered) -> None:
    """Adds the versions of each entity's files and fields, for its row's mark."""
    if not gathered.owner:
        return
    ids = _listed_ids(gathered.result)
    fields = field_versions(snapshot, gathered.owner.name, ids)
    for entity_id, files in files_versions(snapshot, gathered.owner.name, ids).items():
        gathered.versions[entity_id] = EntityVersions(files, fields.get(entity_id, {}))


def _add_names(snapshot: Snapshot, gathered: Gathered) -> None:
    """Adds the names of the listed entities, and of those that their values and the groups' keys refer to."""
    owner = gathered.owner
    if not owner:
        return
    result = gathered.result
    groups = gathered.totals or result.groups or []
    if groups:
        for name in groups[0].key:
            with suppress(BadUserInput):  # a key such as `total.currency` is no field
                gathered.key_fields[name] = field_address(snapshot.catalog, owner, [name], "groupBy").field

    ids_by_type: defaultdict[str, set[str]] = defaultdict(set)
    ids_by_type[owner.name] = _listed_ids(result)
    fields = {**owner.fields, **gathered.key_fields}
    rows = [hit.fields for hit in result.hits] + [group.key for group in groups]
    for row in rows:
        for name, value in row.items():
            if value and name in fields and (target_type := fields[name].spec.to):
                ids_by_type[target_type].update(value if isinstance(value, list) else [value])

    for type_name, ids in ids_by_type.items():
        for entity_id, name in entity_names(snapshot, snapshot.catalog.types[type_name], ids).items():
            gathered.names[type_name, entity_id] = name


def _listed_ids(result: Result) -> set[str]:
    """The ids of the hits and of the undecided."""
    return {hit.entity_id for hit in result.hits} | {entity.entity_id for entity in result.undecided.entities}
