"""The structured route: every match, exactly, a page at a time."""

import os
from typing import NamedTuple

from ontology_packs.errors import IndexUnavailable
from recall.query.answering.aggregate import aggregate
from recall.query.answering.hits import hits_for
from recall.query.answering.match_counts import MatchCounts
from recall.query.answering.ordering import order_terms
from recall.query.cursors import cursor_at, offset_of
from recall.query.plan import Plan
from recall.result import Group, Hit, IndexUsed

SWITCH = "CLAWQL_ONTOLOGY_DB"


class HitPage(NamedTuple):
    index_used: IndexUsed
    ids: list[str]
    hits: list[Hit]
    matches: int
    truncated: bool
    next_cursor: str | None = None
    groups: list[Group] | None = None


def list_matches(plan: Plan, counts: MatchCounts) -> HitPage:
    request, row = plan.request, plan.row
    if os.environ.get(SWITCH, "").strip().lower() in ("0", "false", "off"):
        raise IndexUnavailable(f"Exact queries are switched off by {SWITCH}=0, and a search is no stand-in. Unset it.")
    if request.query.strip():
        plan.notes.append("The filters alone decided this answer. To rank its matches by the query, add `mode`.")
    if request.max_depth:
        plan.notes.append("maxDepth was not applied: links are followed only from the hits of a search.")
    offset, order = offset_of(request, plan), ", ".join([*order_terms(plan), row.id])
    sql = f"SELECT {row.id} FROM {row.table} WHERE {plan.scope} AND {plan.truth} ORDER BY {order}"
    ids = [found for (found,) in plan.rows(f"{sql} LIMIT {plan.limit} OFFSET {offset}")] if counts.matched else []
    truncated = offset + len(ids) < counts.matched
    hits = [] if request.ids_only else hits_for(plan, ids)
    cursor = cursor_at(request, plan, offset + len(ids)) if truncated and ids else None
    groups = aggregate(plan, request.aggregate) if request.aggregate else None
    return HitPage("ontology", ids, hits, counts.matched, truncated, cursor, groups)
