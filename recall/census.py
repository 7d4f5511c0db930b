"""How many entities a predicate holds for, and for which it is unknown."""

from typing import NamedTuple

from recall.compiler import LABELS
from recall.plan import Plan
from recall.result import REASONS, Undecided, UndecidedEntity


class Census(NamedTuple):
    scanned: int
    matched: int
    undecided: Undecided


def take_census(plan: Plan) -> Census:
    row, compiler = plan.row, plan.compiler
    if not (plan.conditions or plan.owner or plan.undeclared_type):
        return Census(plan.snapshot.publication.notes, plan.snapshot.publication.notes, Undecided())
    reason = compiler.reason(plan.predicate, row)
    # One scan gives every count: a character for each row, which is the rank of its reason if it is undecided.
    outcome = f"CASE {plan.truth} WHEN 0 THEN 'F' WHEN 1 THEN 'T' ELSE {reason} / {LABELS} END"
    outcomes: str = plan.rows(f"SELECT group_concat({outcome}, '') FROM {row.table} WHERE {plan.scope}")[0][0] or ""
    reasons = {name: number for rank, name in enumerate(REASONS) if (number := outcomes.count(str(rank)))}
    listed = []
    if reasons and plan.request.undecided_limit:
        sql = f"""SELECT {row.id}, {reason} AS code FROM {row.table} WHERE {plan.scope} AND {plan.truth} IS NULL
                  ORDER BY code / {LABELS}, {row.id} LIMIT {plan.request.undecided_limit}"""
        for entity_id, code in plan.rows(sql):
            why, field = compiler.decode_reason(code)
            listed.append(UndecidedEntity(entity_id=entity_id, field=field, reason=why))
    undecided = Undecided(count=sum(reasons.values()), entities=listed, reasons=reasons or None)
    return Census(len(outcomes), outcomes.count("T"), undecided)
