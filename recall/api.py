"""The public handle on an index."""

from collections.abc import Mapping, Sequence
from contextlib import AbstractContextManager
from typing import TYPE_CHECKING, Any, Self

from index_store.disk.locations import Locations, PathLike, locate
from index_store.generation.snapshot import Reader, Snapshot
from recall.inspect.freshness import FreshnessProbe, lag_notes
from recall.query.answering.exact_page import HitPage, list_matches
from recall.query.answering.hits import add_notes
from recall.query.answering.match_counts import MatchCounts, count_matches
from recall.query.casts import register_functions
from recall.query.grammars.shorthand import with_conditions
from recall.query.known_values import near_misses
from recall.query.plan import MAX_QUERY_SECONDS, Plan, make_plan
from recall.request import Request, checked_text, parse_request
from recall.result import Accuracy, Result
from recall.steward import StewardReports

# What a query does not need is imported by the method that does, so that a query starts quickly.
if TYPE_CHECKING:
    from recall.inspect.changes import Changes
    from recall.inspect.describe import Description
    from recall.inspect.explain import Explanation
    from recall.inspect.read_note import NoteView
    from recall.inspect.status import Status
    from recall.search.vector import VectorSearch


class Recall(StewardReports):
    """An open index, to ask questions of.

    Each call reads one whole generation, the newest. Threads may share one `Recall`.
    """

    def __init__(self, locations: Locations) -> None:
        self._reader = Reader(locations, register_functions)
        self._freshness = FreshnessProbe()
        self._vectors: VectorSearch | None = None  # until the first search

    @classmethod
    def open(cls, vault: PathLike | None = None, *, index: PathLike | None = None) -> Self:
        """Opens a vault's index. Raises `IndexMissing` if the vault has not been indexed."""
        memory = cls(locate(vault, index))
        with memory._reader.snapshot() as snapshot:
            memory._freshness.look(snapshot)
        return memory

    def close(self) -> None:
        self._reader.close()
        if self._vectors:
            self._vectors.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def snapshot(self) -> AbstractContextManager[Snapshot]:
        """One generation's tables, for ontovault's own doors. What it offers is not promised to stay."""
        return self._reader.snapshot()

    def query(
        self,
        request: Request | Mapping[str, Any],
        *,
        conditions: Sequence[str] = (),
        with_notes: bool = False,
        with_evidence: bool = False,
    ) -> Result:
        """Lists what matches exactly, or searches.

        `conditions` adds filters in the command line's short form, such as `rating>=7`.
        `with_notes` gives each hit all the properties of its note, and the note's hash.
        `with_evidence` gives the line behind every value shown, and not only behind those that the filter names.
        """
        request = parse_request(request)
        with self._reader.snapshot() as snapshot, snapshot.within(MAX_QUERY_SECONDS):
            if conditions:
                request = with_conditions(request, conditions, snapshot)
            plan = make_plan(snapshot, request)
            plan.cites_all_fields = with_evidence
            freshness = self._freshness.look(snapshot)
            counts = count_matches(plan)
            if plan.query_type == "structured_predicate":
                page = _list_exactly(plan, counts)
            else:
                page = self._search(plan, counts, freshness.pending_chunks)
            if with_notes:
                add_notes(snapshot, page.hits)
            if not counts.matched:
                plan.notes += near_misses(snapshot, plan.owner, plan.predicate)
            plan.notes += lag_notes(snapshot, freshness, is_typed=plan.owner is not None)
            accuracy = _state_accuracy(plan, counts.matched)
        return Result(
            query_type=plan.query_type,
            index_used=page.index_used,
            schema=plan.owner.schema if plan.owner else None,
            query=request.query,
            filters=request.filters,
            confidence_minimum=request.confidence_minimum,
            scanned_entities=counts.scanned,
            filtered_entities=page.matches,
            is_ranking=page.index_used in ("vector", "hybrid") or None,
            truncated=page.truncated,
            next_cursor=page.next_cursor,
            undecided=counts.undecided,
            accuracy=accuracy,
            freshness=freshness,
            generation=snapshot.publication.generation,
            source_notes=list(dict.fromkeys(plan.notes)),
            hits=page.hits,
            entity_ids=page.ids if request.ids_only else None,
            groups=page.groups,
        )

    def _search(self, plan: Plan, counts: MatchCounts, pending_chunks: int) -> HitPage:
        from recall.search.ranking import search
        from recall.search.vector import VectorSearch

        if self._vectors is None:
            self._vectors = VectorSearch(plan.snapshot.locations)
        return search(plan, counts, self._vectors, pending_chunks)

    def explain(self, entity_id: str, field: str | None = None) -> "Explanation":
        """Each value of an entity, why it won, and every candidate with its line and rule."""
        from recall.inspect.explain import explain

        with self._reader.snapshot() as snapshot:
            return explain(snapshot, checked_text(entity_id), field)

    def changes(
        self,
        entity_id: str | None = None,
        *,
        since: str | None = None,
        schema: str | None = None,
        field: str | None = None,
        limit: int = 1000,
        offset: int = 0,
    ) -> "Changes":
        """The values that appeared, changed or went, and the files. `since` is a span such as `7d`, or a date."""
        from recall.inspect.changes import changes
        from recall.inspect.explain import subject_of

        with self._reader.snapshot() as snapshot:
            about = subject_of(snapshot, entity_id and checked_text(entity_id), schema, field)
            return changes(snapshot, since, limit, offset, **about)

    def describe(self, schema: str | None = None) -> "Description":
        """The active types, with their fields and how well each is filled, and the vault's own properties."""
        from recall.inspect.describe import describe

        with self._reader.snapshot() as snapshot:
            return describe(snapshot, schema)

    def read_note(
        self,
        note: str,
        *,
        section: str | None = None,
        start_line: int | None = None,
        end_line: int | None = None,
        start_column: int | None = None,
        page: int | None = None,
    ) -> "NoteView":
        """An indexed note or attachment by path, link or id, with its links and backlinks."""
        from recall.inspect.read_note import read_note

        with self._reader.snapshot() as snapshot:
            return read_note(snapshot, checked_text(note), section, start_line, end_line, start_column, page)

    def status(self) -> "Status":
        """What the index holds, how fresh it is, and which notes could not be read."""
        from recall.inspect.status import status

        with self._reader.snapshot() as snapshot:
            return status(snapshot, self._freshness.look(snapshot))


def _list_exactly(plan: Plan, counts: MatchCounts) -> HitPage:
    page = list_matches(plan, counts)
    if plan.request.passages:
        from recall.search.passages import add_passages
        from recall.search.scope import scope_of

        add_passages(plan.snapshot, page.hits, scope_of(plan), plan.request.passages)
    return page


def _state_accuracy(plan: Plan, matched: int) -> Accuracy | None:
    """How wrong inferred values may make the answer, if it counts any. It says so in the plan's notes too."""
    if plan.request.confidence_minimum == "EXTRACTED":
        return None
    from recall.query.answering.accuracy import accuracy_note, accuracy_of

    accuracy = accuracy_of(plan)
    if accuracy:
        plan.notes.append(accuracy_note(accuracy, matched))
    return accuracy
