"""Choosing the mode, fusing the scores, and turning the best matches into hits."""

import math
from collections.abc import Sequence
from dataclasses import replace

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

_LEAST_FUSED = 100  # matches of each ranking that a hybrid search takes
_ORDERED_IN_PART = (
    "The order covers only these hits, since a search by meaning ranks everything and has no set of matches. "
    "To order all that hold the words, use the mode keyword."
)
_SOURCES_OF = {"hybrid": {"vault", "vector"}, "keyword": {"vault"}, "regex": {"vault"}, "vector": {"vector"}}


def search(plan: Plan, counts: MatchCounts, vectors: VectorSearch, pending_chunks: int) -> HitPage:
    """The best matches for the request's query, among those that pass its filters."""
    for key in ("cursor", "aggregate"):
        if getattr(plan.request, key):
            raise BadUserInput(f"{key}: only an exact query has this. Leave out `query` and `mode`, or `{key}`.")
    return _Search(plan, vectors, pending_chunks).page(counts.matched)


class _Search:
    """One search. Where its `IndexUsed` is `vault`, it went by words or a regex alone, and so has a set of matches."""

    def __init__(self, plan: Plan, vectors: VectorSearch, pending_chunks: int) -> None:
        self._plan = plan
        self._vectors = vectors
        self._pending_chunks = pending_chunks
        self._order = order_terms(plan)
        self._filtered = scope_of(plan)
        self._mode = _mode(plan)
        self._templates = {path for (path,) in plan.snapshot.rows("SELECT path FROM notes WHERE is_template")}
        self._keywords = KeywordSearch(plan.snapshot, "" if self._mode == "regex" else plan.request.query)
        # An exact query's conditions say what matches, so by keyword all of that can be ordered.
        if self._order and self._mode == "hybrid" and self._keywords.query.is_exact:
            self._mode = "keyword"

    def page(self, passing_filters: int) -> HitPage:
        plan = self._plan
        scope = self._narrowed()
        index_used, ranked = self._rank(scope)
        ranked = self._templates_last(ranked)
        if self._order and index_used == "vault":
            ranked = self._in_order(ranked)
        elif self._order:
            plan.notes.append(_ORDERED_IN_PART)
        chosen = self._chosen(ranked)
        total = len(ranked) if index_used == "vault" else self._total_by_meaning(scope, passing_filters, len(ranked))
        truncated = sum(not match.via for match in chosen) < len(ranked)
        hits = [] if plan.request.ids_only else self._hits(chosen)
        if plan.request.passages:
            self._add_passages(hits, index_used)
        return HitPage(index_used, [match.subject for match in chosen], hits, total, truncated)

    def _narrowed(self) -> SearchScope:
        """What passes the filters and also meets the query's own conditions, such as its phrases and exclusions."""
        if self._mode == "regex":
            return self._filtered
        query = self._keywords.query
        if excluded := " ".join(map(as_written, query.excluded)):
            self._plan.notes.append(
                f"{shorten(excluded)} leaves out what holds those words. To find them, put them in quotes."
            )
        self._plan.notes += query.remarks
        return self._keywords.narrowed(self._filtered)

    def _rank(self, scope: SearchScope) -> tuple[IndexUsed, list[SearchMatch]]:
        """The matches, best first, and which index gave them. Without vectors it falls back to keywords."""
        plan = self._plan
        if self._mode == "regex":
            return "vault", _scaled(search_regex(plan.snapshot, scope, plan.request.query), 0)
        if self._mode != "vector" and (left_out := self._keywords.query.left_out):
            plan.notes.append(f"Keyword search takes the first {MAX_TERMS} terms, and left out {left_out:,}.")
        if self._mode != "keyword" and (ranked := self._rank_with_vectors(scope)) is not None:
            return ("hybrid" if self._mode == "hybrid" else "vector"), ranked
        return "vault", _scaled(self._keywords.matches(scope), 0)

    def _rank_with_vectors(self, scope: SearchScope) -> list[SearchMatch] | None:
        """The nearest in meaning, fused with the best by keyword in a hybrid search. None if vectors cannot be had."""
        plan = self._plan
        query = self._keywords.query
        text = plan.request.query
        if query.excluded:  # or they would count for what is near
            text = " ".join(term.text for term in query.ranking) or text
        is_hybrid = self._mode == "hybrid"
        needed = plan.limit + len(self._templates) + 1  # one more shows whether the page is truncated
        window = max(_LEAST_FUSED, needed) if is_hybrid else needed
        finish = self._vectors.start(plan.snapshot, scope, text, window)
        by_words = self._keywords.matches(scope, window)[:window] if is_hybrid else []
        try:
            by_meaning = finish()
        except OntovaultError as cause:
            plan.notes.append(f"Vector search is unavailable, so this fell back to keyword search. {cause}")
            return None
        if self._pending_chunks:
            plan.notes.append(f"{self._pending_chunks:,} chunks have no vector yet, and are found by keyword only.")
        if query.required:  # the passage to show is the one with those words
            by_meaning = [replace(match, chunk_key=None) for match in by_meaning]
        return _fused(by_words, by_meaning, window) if is_hybrid else by_meaning

    def _total_by_meaning(self, scope: SearchScope, passing_filters: int, ranked: int) -> int:
        """How many there were to rank, which for vectors is the whole scope. Remarks on those that have no vector."""
        total = passing_filters
        is_narrowed_by_query = scope is not self._filtered  # as a phrase or an exclusion does
        if is_narrowed_by_query:
            total = len({subject for subjects in (scope.subjects or {}).values() for subject in subjects})
        if ranked < min(self._plan.limit, total):
            self._plan.notes.append(
                f"{total - ranked:,} that pass the filters have no vector, and could not be ranked."
            )
        return total

    def _chosen(self, ranked: list[SearchMatch]) -> list[SearchMatch]:
        """The matches for the page, with any that links lead to."""
        chosen = ranked[: self._plan.limit]
        if self._plan.request.max_depth:
            allowed = self._keywords.narrowed(self._filtered, by_exclusions_alone=True)
            chosen = self._templates_last(_with_linked(self._plan, allowed, chosen))
        return self._in_order(chosen) if self._order else chosen

    def _templates_last(self, matches: list[SearchMatch]) -> list[SearchMatch]:
        """The matches with the templates at the end, and scored no higher than those before them."""
        real = [match for match in matches if match.path not in self._templates]
        templates = [match for match in matches if match.path in self._templates]
        ceiling = real[-1].score if real else math.inf
        return real + [replace(match, score=min(match.score, ceiling)) for match in templates]

    def _in_order(self, matches: list[SearchMatch]) -> list[SearchMatch]:
        """The matches in the order that the request asks for. Ties keep their rank."""
        plan = self._plan
        subjects = f"json_each({plan.compiler.bind(json_list(match.subject for match in matches))}) w"
        sql = f"SELECT w.key FROM {subjects} CROSS JOIN {plan.row.table} ON {plan.row.id} = w.value"
        return [matches[position] for (position,) in plan.rows(f"{sql} ORDER BY {', '.join(self._order)}, w.key")]

    def _hits(self, matches: list[SearchMatch]) -> list[Hit]:
        """The hits, each with its score and the snippet that shows why it matched."""
        snapshot = self._plan.snapshot
        snippets = Snippets(snapshot, self._keywords.query)
        hits = hits_for(self._plan, [match.subject for match in matches])
        for hit, match in zip(hits, matches, strict=True):
            hit.score = round(match.score, 4)
            hit.via = match.via
            if snippet := snippets.best(match):
                hit.snippet = snippet.text
                hit.heading = snippet.heading
                hit.line = snippet.line
                hit.snippet_path = match.path if match.path != hit.path else None
                if pages := pages_of(snapshot, match.path):
                    hit.page = pages.at(match.offset or pages.offset(snippet.line, *snippet.found_by))
                    hit.link = page_link(match.path, hit.page)
        return hits

    def _add_passages(self, hits: list[Hit], index_used: IndexUsed) -> None:
        plan = self._plan
        add_passages(
            plan.snapshot,
            hits,
            self._filtered,
            plan.request.passages,
            lambda chunks: self._matching_chunks(chunks, index_used),
            with_headings=index_used == "vault",
        )
        if without := [hit.entity_id for hit in hits if not (hit.passages_total or hit.via)]:
            plan.notes.append(
                f"{len(without):,} of the hits, such as {shorten(without[0])!r}, have no passage to show. "
                "They may match by their title or properties, or across passages."
            )

    def _matching_chunks(self, chunks: Sequence[StoredChunk], index_used: IndexUsed) -> list[StoredChunk]:
        """The chunks with the query's words. A search by meaning has the others follow, the nearest first."""
        text = self._plan.request.query
        query = self._keywords.query
        if self._mode == "regex":
            return with_pattern(chunks, text)
        required = [term for condition in query.required for term in wanted_terms(condition)]
        found = []
        if index_used != "vector" and (expression := self._keywords.expression(required or query.ranking)):
            found = with_words(chunks, expression)
        elif query.is_exact and not query.ranking:  # it only excludes, so any passage will do
            found = [chunk for chunk in chunks if not chunk.is_heading]
        if index_used == "vault":
            return found
        nearness = self._vectors.nearness(text, [chunk.key for chunk in chunks])
        others = set(chunks).difference(found)
        return found + sorted(others, key=lambda chunk: (-nearness.get(chunk.key, -math.inf), chunk.path, chunk.line))


def _mode(plan: Plan) -> Mode:
    """The request's mode. Where its `sources` leave out half of a hybrid search, the other half."""
    request = plan.request
    ours = {source for source in request.sources or () if source in ("vault", "vector")}
    if request.sources and not ours:
        plan.notes.append("None of the sources asked for is ontovault's, so its own were searched.")
    mode = request.mode or "hybrid"
    if not ours or _SOURCES_OF[mode] <= ours:
        return mode
    if mode != "hybrid":
        [needed] = _SOURCES_OF[mode]
        raise BadUserInput(f"sources: mode {mode} needs the source {needed!r}. Add it.")
    return "keyword" if "vault" in ours else "vector"


def _scaled(matches: list[SearchMatch], floor: float) -> list[SearchMatch]:
    """The same matches, which are best first, with their scores rescaled so that `floor` is 0 and the best is 1."""
    spread = matches[0].score - floor if matches else 0
    for match in matches:
        match.score = (match.score - floor) / spread if spread > 0 else 1.0
    return matches


def _fused(by_words: list[SearchMatch], by_meaning: list[SearchMatch], window: int) -> list[SearchMatch]:
    """One ranking of both, by the mean of the two scaled scores."""
    meaning_floor = by_meaning[-1].score if by_meaning else 0
    words_floor = by_words[-1].score if len(by_words) >= window else 0  # a shorter list is complete
    fused = {match.subject: replace(match, score=match.score / 2) for match in _scaled(by_meaning, meaning_floor)}
    for match in _scaled(by_words, words_floor):
        half = match.score / 2
        near = fused.get(match.subject)
        if near is None:
            fused[match.subject] = replace(match, score=half)
        else:  # of an entity's files, the one that gave more of the score is shown
            shown = near if near.path == match.path or near.score > half else match
            fused[match.subject] = replace(shown, score=half + near.score)
    return best_per_subject(fused.values())


def _with_linked(plan: Plan, scope: SearchScope, direct: list[SearchMatch]) -> list[SearchMatch]:
    """The direct hits and then the notes linked to them, which may take up to a third of a full page."""
    kept = direct[: plan.limit - plan.limit // 3]
    linked = linked_matches(plan.snapshot, scope, kept, plan.request.max_depth)[: plan.limit - len(kept)]
    reached = {match.subject for match in linked}
    filling = [match for match in direct[len(kept) :] if match.subject not in reached]
    shown = (kept + filling)[: plan.limit - len(linked)]
    return shown + [replace(match, score=min(match.score, shown[-1].score / 2)) for match in linked]
