"""The structured route: every match, exactly, a page at a time."""

import os
from typing import NamedTuple

from ontology_packs.errors import IndexUnavailable
from recall.query.answering.hits import hits_for
from recall.query.answering.match_counts import MatchCounts
from recall.query.cursors import cursor_at, offset_of
from recall.query.plan import Plan
from recall.result import Group, Hit, IndexUsed

SWITCH = "CLAWQL_ONTOLOGY_DB"


class HitPage(NamedTuple):
    """One page of an answer, from an exact list or from a search."""

    index_used: IndexUsed
    ids: list[str]
    hits: list[Hit]
    matches: int
    truncated: bool
    next_cursor: str | None = None
    groups: list[Group] | None = None


def list_matches(plan: Plan, counts: MatchCounts) -> HitPage:
    """The page of matches that the request's cursor and limit choose, with any totals over all of them."""
    request = plan.request
    if os.environ.get(SWITCH, "").strip().lower() in ("0", "false", "off"):
        raise IndexUnavailable(f"Exact queries are switched off by {SWITCH}=0, and a search is no stand-in. Unset it.")
    if request.query.strip():
        plan.notes.append("The filters alone decided this answer. To rank its matches by the query, add `mode`.")
    if request.max_depth:
        plan.notes.append("maxDepth was not applied: links are followed only from the hits of a search.")
    offset = offset_of(request, plan)
    order = _order(plan)
    ids = _ids_on_page(plan, order, offset) if counts.matched else []
    next_offset = offset + len(ids)
    truncated = next_offset < counts.matched
    hits = [] if request.ids_only else hits_for(plan, ids)
    cursor = cursor_at(request, plan, next_offset) if truncated and ids else None
    groups = None
    if request.aggregate:
        from recall.query.answering.aggregate import aggregate  # which a plain list need not wait for

        groups = aggregate(plan, request.aggregate)
    return HitPage("ontology", ids, hits, counts.matched, truncated, cursor, groups)


def _order(plan: Plan) -> str:
    """The terms of the ORDER BY. The id comes last, so that pages never overlap."""
    request = plan.request
    if not (request.order_by or request.sort_property or request.sort):
        return plan.row.id
    from recall.query.answering.ordering import order_terms  # which a plain list need not wait for

    return ", ".join([*order_terms(plan), plan.row.id])


def _ids_on_page(plan: Plan, order: str, offset: int) -> list[str]:
    matches = f"SELECT {plan.row.id} FROM {plan.row.table} WHERE {plan.scope} AND {plan.truth}"
    return [entity_id for (entity_id,) in plan.rows(f"{matches} ORDER BY {order} LIMIT {plan.limit} OFFSET {offset}")]
