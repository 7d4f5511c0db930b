"""How many entities a predicate holds for, and for which it is unknown."""

import re
from typing import NamedTuple

from index_store.reads.references import attachments_of, unread_cause
from index_store.reads.worked_out import outdated_causes, workings_of
from recall.query.compiler import LABELS
from recall.query.names import NOT_LISTED, labels_of_names
from recall.query.plan import Plan
from recall.result import REASONS, Undecided, UndecidedEntity

_LETTERS = "abcde"  # for the reasons, in their order
_FEW = 200


class MatchCounts(NamedTuple):
    scanned: int
    matched: int
    undecided: Undecided


def count_matches(plan: Plan) -> MatchCounts:
    row = plan.row
    if not (plan.conditions or plan.owner or plan.undeclared_type):
        publication = plan.snapshot.publication
        total = publication.notes + sum(publication.attachments.values()) * (plan.query_type == "semantic")
        return MatchCounts(total, total, Undecided())
    reason = plan.compiler.reason(plan.predicate, row)
    # One scan gives every count, as text: T for a match, and for an undecided row its reason's letter and its rowid.
    unknown = f"char({ord(_LETTERS[0])} + {reason} / {LABELS}) || e._rowid_"
    outcome = f"CASE {plan.truth} WHEN 0 THEN NULL WHEN 1 THEN 'T' ELSE {unknown} END"
    [(scanned, outcomes)] = plan.rows(
        f"SELECT count(*), coalesce(group_concat({outcome}, ''), '') FROM {row.table} WHERE {plan.scope}"
    )
    counts = [outcomes.count(letter) for letter in _LETTERS]
    listed: list[UndecidedEntity] = []
    only_counts = plan.limit == 0 and "undecided_limit" not in plan.request.model_fields_set
    for rank, count in enumerate([] if only_counts else counts):
        if wanted := min(count, plan.request.undecided_limit - len(listed)):
            # Few rows are fetched by rowid. Of many, a walk in the order of ids soon meets enough.
            among = f"{plan.scope} AND {plan.truth} IS NULL AND _code / {LABELS} = {rank}"
            if count <= _FEW:
                among = f"e._rowid_ IN ({', '.join(re.findall(_LETTERS[rank] + '([0-9]+)', outcomes))})"
            sql = f"SELECT {row.id}, {reason} AS _code FROM {row.table} WHERE {among} ORDER BY 1 LIMIT {wanted}"
            for entity_id, code in plan.rows(sql):
                why, label = plan.compiler.decode_reason(code)
                listed.append(UndecidedEntity(entity_id=entity_id, field=label, reason=why))
    if plan.owner and listed and plan.snapshot.publication.attachments:
        attached = attachments_of(plan.snapshot.connection, plan.owner.name, (entity.entity_id for entity in listed))
        for entity in listed:
            entity.cause = unread_cause(attached.get(entity.entity_id, {}))
    _add_formula_causes(plan, listed)
    for entity in listed:
        field = plan.owner.fields.get(entity.field) if plan.owner else None
        if field and field.keeps_currency and entity.reason == "unresolved":
            entity.cause = "it is in another currency, and nothing is converted"
        if entity.reason == "unresolved" and entity.field in labels_of_names(plan.predicate):
            entity.cause = NOT_LISTED
    reasons = {name: count for name, count in zip(REASONS, counts, strict=True) if count}
    undecided = Undecided(count=sum(counts), entities=listed, reasons=reasons or None)
    return MatchCounts(scanned, outcomes.count("T"), undecided)


def _add_formula_causes(plan: Plan, listed: list[UndecidedEntity]) -> None:
    if not (plan.owner and listed):
        return
    ids = [entity.entity_id for entity in listed]
    workings = workings_of(plan.snapshot, plan.owner.name, ids)
    outdated = outdated_causes(plan.snapshot, plan.owner.name, ids)
    for entity in listed:
        key = (entity.entity_id, entity.field)
        causes = [workings[key].cause, entity.cause] if key in workings else [entity.cause]
        entity.cause = outdated.get(key) or ", and ".join(filter(None, causes)) or None
