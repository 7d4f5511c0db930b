"""Choosing the mode, fusing the scores, and turning the best matches into hits."""

import math
from collections.abc import Sequence
from dataclasses import replace
from functools import partial

from index_store.disk.sql import json_list
from index_store.reads.pages import page_link, pages_of
from ontology_packs.errors import BadUserInput, OntovaultError, shorten
from recall.query.answering.exact_page import HitPage
from recall.query.answering.hits import hits_for
from recall.query.answering.match_counts import MatchCounts
from recall.query.answering.ordering import order_terms
from recall.query.plan import Plan
from recall.request import Mode
from recall.result import Hit, IndexUsed
from recall.search.keyword import KeywordSearch
from recall.search.neighbours import linked_matches
from recall.search.passages import StoredChunk, add_passages, with_words
from recall.search.regex import search_regex, with_pattern
from recall.search.scope import SearchMatch, SearchScope, best_per_subject, scope_of
from recall.search.snippets import Snippets
from recall.search.terms import MAX_TERMS, as_written, wanted_terms
from recall.search.vector import VectorSearch

FUSED = 100  # of each ranking
_ORDERED_IN_PART = (
    "The order covers only these hits, since a search by meaning ranks everything and has no set of matches. "
    "To order all that hold the words, use the mode keyword."
)
_SOURCES_OF = {"hybrid": {"vault", "vector"}, "keyword": {"vault"}, "regex": {"vault"}, "vector": {"vector"}}


def search(plan: Plan, counts: MatchCounts, vectors: VectorSearch, pending_chunks: int) -> HitPage:
    request = plan.request
    for key in ("cursor", "aggregate"):
        if getattr(request, key):
            raise BadUserInput(f"{key}: only an exact query has this. Leave out `query` and `mode`, or `{key}`.")
    order, scope, mode = order_terms(plan), scope_of(plan), _mode(plan)
    templates = {path for (path,) in plan.snapshot.rows("SELECT path FROM notes WHERE is_template")}
    keywords = KeywordSearch(plan.snapshot, "" if mode == "regex" else request.query)
    searched = scope if mode == "regex" else _narrowed(plan, keywords, scope)
    passing = counts.matched if searched is scope else len(set[str]().union(*(searched.subjects or {}).values()))
    if order and mode == "hybrid" and keywords.query.is_exact:  # the conditions say what matches, so all can be ordered
        mode = "keyword"
    needed = plan.limit + len(templates) + 1
    index_used, ranked = _rank(plan, mode, keywords, searched, vectors, pending_chunks, needed)
    ranked = _templates_last(ranked, templates)
    if order and index_used == "vault":
        ranked = _reordered(plan, ranked, order)
    elif order:
        plan.notes.append(_ORDERED_IN_PART)
    chosen = ranked[: plan.limit]
    if request.max_depth:
        allowed = keywords.narrowed(scope, by_exclusions_alone=True)
        chosen = _templates_last(_with_linked(plan, allowed, chosen), templates)
    if order:
        chosen = _reordered(plan, chosen, order)
    # Words match or do not. Vectors rank everything that passes the filters.
    matches = len(ranked) if index_used == "vault" else passing
    if index_used != "vault" and len(ranked) < min(plan.limit, matches):
        plan.notes.append(f"{matches - len(ranked):,} that pass the filters have no vector, and could not be ranked.")
    truncated = sum(not match.via for match in chosen) < len(ranked)
    hits = [] if request.ids_only else _hits(plan, chosen, Snippets(plan.snapshot, keywords.query))
    if request.passages:
        choose = partial(_matching, plan, index_used, keywords, vectors)
        add_passages(plan.snapshot, hits, scope, request.passages, choose, with_headings=index_used == "vault")
        if without := [hit.entity_id for hit in hits if not (hit.passages_total or hit.via)]:
            plan.notes.append(
                f"{len(without):,} of the hits, such as {shorten(without[0])!r}, have no passage to show. "
                "They may match by their title or properties, or across passages."
            )
    return HitPage(index_used, [match.subject for match in chosen], hits, matches, truncated)


def _narrowed(plan: Plan, keywords: KeywordSearch, scope: SearchScope) -> SearchScope:
    if excluded := " ".join(map(as_written, keywords.query.excluded)):
        plan.notes.append(f"{shorten(excluded)} leaves out what holds those words. To find them, put them in quotes.")
    plan.notes += keywords.query.remarks
    return keywords.narrowed(scope)


def _matching(
    plan: Plan, index_used: IndexUsed, keywords: KeywordSearch, vectors: VectorSearch, chunks: Sequence[StoredChunk]
) -> list[StoredChunk]:
    """Those with the query's words. A search by meaning has the others follow, the nearest first."""
    request, query = plan.request, keywords.query
    if request.mode == "regex":
        return with_pattern(chunks, request.query)
    is_any = query.is_exact and not query.ranking
    found = [chunk for chunk in chunks if not chunk.is_heading] if is_any else []
    required = [term for condition in query.required for term in wanted_terms(condition)]
    if index_used != "vector" and (expression := keywords.expression(required or query.ranking)):
        found = with_words(chunks, expression)
    if index_used == "vault":
        return found
    nearness = vectors.nearness(request.query, [chunk.key for chunk in chunks])
    others = set(chunks).difference(found)
    return found + sorted(others, key=lambda chunk: (-nearness.get(chunk.key, -math.inf), chunk.path, chunk.line))


def _mode(plan: Plan) -> Mode:
    request = plan.request
    ours = {source for source in request.sources or () if source in ("vault", "vector")}
    if request.sources and not ours:
        plan.notes.append("None of the sources asked for is ontovault's, so its own were searched.")
    mode = request.mode or "hybrid"
    if not ours or _SOURCES_OF[mode] <= ours:
        return mode
    if mode != "hybrid":
        raise BadUserInput(f"sources: mode {mode} needs the source {min(_SOURCES_OF[mode])!r}. Add it.")
    return "keyword" if "vault" in ours else "vector"


def _rank(
    plan: Plan,
    mode: Mode,
    keywords: KeywordSearch,
    scope: SearchScope,
    vectors: VectorSearch,
    pending_chunks: int,
    needed: int,
) -> tuple[IndexUsed, list[SearchMatch]]:
    snapshot, query, asked = plan.snapshot, plan.request.query, keywords.query
    if mode == "regex":
        return "vault", _scaled(search_regex(snapshot, scope, query), 0)
    if asked.left_out and mode != "vector":
        plan.notes.append(f"Keyword search takes the first {MAX_TERMS} terms, and left out {asked.left_out:,}.")
    if mode != "keyword":
        window = max(FUSED, needed)
        if asked.excluded:  # or they would count for what is near
            query = " ".join(term.text for term in asked.ranking) or query
        finish = vectors.start(snapshot, scope, query, window if mode == "hybrid" else needed)
        by_words = keywords.matches(scope, window)[:window] if mode == "hybrid" else []
        try:
            by_meaning = finish()
        except OntovaultError as cause:
            plan.notes.append(f"Vector search is unavailable, so this fell back to keyword search. {cause}")
        else:
            if pending_chunks:
                plan.notes.append(f"{pending_chunks:,} chunks have no vector yet, and are found by keyword only.")
            if asked.required:  # the passage to show is the one with those words
                by_meaning = [replace(match, chunk_key=None) for match in by_meaning]
            return ("hybrid", _fused(by_words, by_meaning, window)) if mode == "hybrid" else ("vector", by_meaning)
    return "vault", _scaled(keywords.matches(scope), 0)


def _templates_last(matches: list[SearchMatch], templates: set[str]) -> list[SearchMatch]:
    real = [match for match in matches if match.path not in templates]
    ceiling = real[-1].score if real else math.inf
    return real + [replace(match, score=min(match.score, ceiling)) for match in matches if match.path in templates]


def _scaled(matches: list[SearchMatch], floor: float) -> list[SearchMatch]:
    """From `floor` to the best score, as 0 to 1."""
    spread = matches[0].score - floor if matches else 0
    for match in matches:
        match.score = (match.score - floor) / spread if spread > 0 else 1.0
    return matches


def _fused(by_words: list[SearchMatch], by_meaning: list[SearchMatch], window: int) -> list[SearchMatch]:
    """The mean of the two scaled scores. A short keyword list is complete, so its floor is no match at all."""
    fused = {
        match.subject: replace(match, score=match.score / 2)
        for match in _scaled(by_meaning, by_meaning[-1].score if by_meaning else 0)
    }
    for match in _scaled(by_words, by_words[-1].score if len(by_words) >= window else 0):
        near = fused.get(match.subject)
        shown = near if near and (near.path == match.path or near.score > match.score / 2) else match
        fused[match.subject] = replace(shown, score=match.score / 2 + (near.score if near else 0))
    return best_per_subject(fused.values())


def _with_linked(plan: Plan, scope: SearchScope, direct: list[SearchMatch]) -> list[SearchMatch]:
    """Linked notes come after the direct hits, and may take up to a third of a full page from them."""
    kept = direct[: plan.limit - plan.limit // 3]
    linked = linked_matches(plan.snapshot, scope, kept, plan.request.max_depth)[: plan.limit - len(kept)]
    reached = {match.subject for match in linked}
    filling = [match for match in direct[len(kept) :] if match.subject not in reached]
    shown = [*kept, *filling][: plan.limit - len(linked)]
    return [*shown, *(replace(match, score=min(match.score, shown[-1].score / 2)) for match in linked)]


def _reordered(plan: Plan, matches: list[SearchMatch], order: list[str]) -> list[SearchMatch]:
    window = f"json_each({plan.compiler.bind(json_list(match.subject for match in matches))}) w"
    sql = f"SELECT w.key FROM {window} CROSS JOIN {plan.row.table} ON {plan.row.id} = w.value"
    return [matches[at] for (at,) in plan.rows(f"{sql} ORDER BY {', '.join(order)}, w.key")]


def _hits(plan: Plan, matches: list[SearchMatch], snippets: Snippets) -> list[Hit]:
    hits = hits_for(plan, [match.subject for match in matches])
    for hit, match in zip(hits, matches, strict=True):
        hit.score, hit.via = round(match.score, 4), match.via
        if passage := snippets.best(match):
            hit.snippet, hit.heading, hit.line = passage[:3]
            if pages := pages_of(plan.snapshot, match.path):
                hit.page = pages.at(match.offset or pages.offset(passage.line, *passage.found_by))
                hit.link = page_link(match.path, hit.page)
            hit.snippet_path = match.path if match.path != hit.path else None
    return hits
