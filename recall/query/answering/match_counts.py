"""How many entities a predicate holds for, and for which it is unknown."""

from typing import NamedTuple

from index_store.reads.references import attachments_of, unread_cause
from index_store.reads.worked_out import outdated_causes, workings_of
from ontology_packs.catalog import EntityType
from recall.query.compiler import CODES_PER_REASON
from recall.query.names import NOT_LISTED, labels_of_names
from recall.query.plan import Plan
from recall.result import REASONS, Reason, Undecided, UndecidedEntity

_MATCH = -1  # the outcome of a row that matches. That of an undecided row is the place of its reason in `REASONS`
_MOST_FETCHED_BY_ROWID = 200


class MatchCounts(NamedTuple):
    scanned: int
    matched: int
    undecided: Undecided


class _UndecidedRows(NamedTuple):
    """The rows that are undecided for one reason."""

    reason: Reason
    rowids: str  # with commas between

    @property
    def size(self) -> int:
        return self.rowids.count(",") + 1


def count_matches(plan: Plan) -> MatchCounts:
    """The exact numbers of rows scanned, matched and undecided, with the first undecided ones by name."""
    if not (plan.conditions or plan.owner or plan.undeclared_type):
        total = _all_files(plan)
        return MatchCounts(total, total, Undecided())
    # Without a WHERE, SQLite counts a table's rows from its smallest index.
    within_scope = "" if plan.owner else f"WHERE {plan.scope}"
    [(scanned,)] = plan.rows(f"SELECT count(*) FROM {plan.row.table} {within_scope}")
    matched, by_reason = _scan(plan)
    reasons = {rows.reason: rows.size for rows in by_reason}
    listed = _first_undecided(plan, by_reason)
    if plan.owner and listed:
        _add_causes(plan, plan.owner, listed)
    undecided = Undecided(count=sum(reasons.values()), entities=listed, reasons=reasons or None)
    return MatchCounts(scanned, matched, undecided)


def _all_files(plan: Plan) -> int:
    """How many files a request without conditions covers. Only a search covers the attachments."""
    publication = plan.snapshot.publication
    if plan.query_type == "semantic":
        return publication.notes + sum(publication.attachments.values())
    return publication.notes


def _scan(plan: Plan) -> tuple[int, list[_UndecidedRows]]:
    """The number of matches, and the undecided rows by reason, from one pass over the table."""
    reason_place = f"{plan.reason_code} / {CODES_PER_REASON}"
    outcome = f"CASE {plan.truth} WHEN 0 THEN NULL WHEN 1 THEN {_MATCH} ELSE {reason_place} END"
    among = f"{plan.scope} AND {plan.compiler.sieve(plan.predicate, plan.row)}"
    # LIMIT -1 is no limit. It keeps SQLite from working the outcome out again for each total.
    outcomes = f"SELECT e._rowid_ AS row_id, {outcome} AS outcome FROM {plan.row.table} WHERE {among} LIMIT -1"
    totals = [f"count(*) FILTER (WHERE outcome = {_MATCH})"]
    totals += [f"group_concat(row_id) FILTER (WHERE outcome = {place})" for place in range(len(REASONS))]
    [(matched, *rowids_by_reason)] = plan.rows(f"SELECT {', '.join(totals)} FROM ({outcomes}) WHERE outcome NOTNULL")
    by_reason = zip(REASONS, rowids_by_reason, strict=True)
    return matched, [_UndecidedRows(reason, rowids) for reason, rowids in by_reason if rowids]


def _first_undecided(plan: Plan, by_reason: list[_UndecidedRows]) -> list[UndecidedEntity]:
    """As many undecided entities as the request asks for, by reason and then by id."""
    request = plan.request
    if plan.limit == 0 and "undecided_limit" not in request.model_fields_set:  # only the counts are wanted
        return []
    listed: list[UndecidedEntity] = []
    for rows in by_reason:
        wanted = min(rows.size, request.undecided_limit - len(listed))
        if not wanted:
            break
        if rows.size <= _MOST_FETCHED_BY_ROWID:
            among = f"e._rowid_ IN ({rows.rowids})"
        else:  # of so many, a walk in the order of ids soon meets enough
            has_reason = f"_code / {CODES_PER_REASON} = {REASONS.index(rows.reason)}"
            among = f"{plan.scope} AND {plan.truth} IS NULL AND {has_reason}"
        select = f"SELECT {plan.row.id}, {plan.reason_code} AS _code FROM {plan.row.table}"
        for entity_id, code in plan.rows(f"{select} WHERE {among} ORDER BY 1 LIMIT {wanted}"):
            reason, label = plan.compiler.decode_reason(code)
            cause = _why_unresolved(plan, label) if reason == "unresolved" else None
            listed.append(UndecidedEntity(entity_id=entity_id, field=label, reason=reason, cause=cause))
    return listed


def _why_unresolved(plan: Plan, label: str) -> str | None:
    """Why a trusted name or amount leaves a condition unknown. None for a reference, whose reason says it all."""
    if label in labels_of_names(plan.predicate):
        return NOT_LISTED
    field = plan.owner.fields.get(label) if plan.owner else None
    if field and field.keeps_currency:
        return "it is in another currency, and nothing is converted"
    return None


def _add_causes(plan: Plan, owner: EntityType, listed: list[UndecidedEntity]) -> None:
    """Gives a cause to each entity that has none yet: the day, a formula's inputs, or a file that was not read."""
    snapshot = plan.snapshot
    ids = [entity.entity_id for entity in listed]
    attached = attachments_of(snapshot.connection, owner.name, ids) if snapshot.publication.attachments else {}
    workings = workings_of(snapshot, owner.name, ids)
    outdated = outdated_causes(snapshot, owner.name, ids)
    if not (attached or workings or outdated):
        return
    for entity in listed:
        key = (entity.entity_id, entity.field)
        of_formula = workings[key].cause if key in workings else None
        of_files = unread_cause(attached.get(entity.entity_id, {}))
        together = ", and ".join(cause for cause in (of_formula, of_files) if cause)
        entity.cause = entity.cause or outdated.get(key) or together or None
