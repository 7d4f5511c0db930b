"""The steward's methods of `Recall`. Their work is in `steward_reports`, which each loads when it is called."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

from index_store.generation.snapshot import Reader
from ontology_packs.errors import BadUserInput
from recall.inspect.freshness import FreshnessProbe
from recall.query.grammars.shorthand import with_conditions
from recall.query.plan import MAX_QUERY_SECONDS, make_plan
from recall.request import checked_text, parse_request

if TYPE_CHECKING:
    from steward_reports.audit import Audit
    from steward_reports.review import Review
    from steward_reports.scores import Scores


class StewardReports:
    """The part of `Recall` that a steward uses."""

    _reader: Reader
    _freshness: FreshnessProbe

    def audit(
        self, kinds: Sequence[str] = (), *, limit: int | None = None, offset: int = 0, brief: bool = False
    ) -> "Audit":
        """What is wrong in the vault, of every kind or of those given.

        If `brief`, links to notes not yet written are only counted, unless they are few or asked for.
        """
        from steward_reports.audit import audit

        with self._reader.snapshot() as snapshot:
            return audit(snapshot, kinds, limit, offset, brief)

    def review(
        self,
        schema: str | None = None,
        field: str | None = None,
        *,
        conditions: Sequence[str] = (),
        filters: Mapping[str, Any] | None = None,
        confidence_minimum: str = "EXTRACTED",
        limit: int | None = None,
        offset: int = 0,
        sample: int | None = None,
    ) -> "Review":
        """What needs a person. With `conditions` or `filters`, just what keeps that question from a complete answer.

        With `sample`, a random spot check of so many instead. The draw is written beside the decisions, so that any
        later decision on its items is a verdict. Items that are still open come first, and 0 lists only those.
        """
        from steward_reports.review import only_schema_for, review, review_sample

        if sample is not None and (conditions or filters):
            raise BadUserInput("A spot check is drawn from all of a field's values. Name the field, and no filter.")
        with self._reader.snapshot() as snapshot, snapshot.within(MAX_QUERY_SECONDS):
            if sample is not None:
                return review_sample(snapshot, schema, field, sample, limit, offset)
            if not schema:
                schema = only_schema_for(snapshot, conditions) if conditions else None
            request = parse_request({"schema": schema, "filters": filters, "confidenceMinimum": confidence_minimum})
            if conditions:
                request = with_conditions(request, conditions, snapshot)
            return review(snapshot, make_plan(snapshot, request), field, limit, offset)

    def digest(
        self,
        entity_id: str | None = None,
        *,
        since: str | None = None,
        schema: str | None = None,
        field: str | None = None,
    ) -> str:
        """The changes by entity and by file, the dates that are coming, and the size of the queue, as Markdown."""
        from recall.inspect.explain import subject_of
        from steward_reports.digest import digest

        with self._reader.snapshot() as snapshot:
            about = subject_of(snapshot, entity_id and checked_text(entity_id), schema, field)
            return digest(snapshot, self._freshness.look(snapshot), since, **about)

    def scores(self, schema: str | None = None, field: str | None = None) -> "Scores":
        """The precision and recall of each field's methods, on known values and by spot check."""
        from steward_reports.scores import scores

        with self._reader.snapshot() as snapshot:
            return scores(snapshot, schema, field)
