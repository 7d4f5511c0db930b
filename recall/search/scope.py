"""Which notes a search may return. Filters apply here, before any ranking."""

from collections.abc import Iterable
from dataclasses import dataclass

from recall.query.plan import Plan


@dataclass(slots=True)
class SearchMatch:
    """A file that matched, and the subject for which it stands: an entity's id, or else its own path."""

    subject: str
    path: str
    score: float
    chunk_key: int | None = None
    line: int | None = None
    words: str | None = None  # that a regex matched
    offset: int = 0  # of those words
    via: str | None = None  # the note whose link led here


@dataclass(frozen=True)
class SearchScope:
    """The files that may be found, each with the subjects for which it stands."""

    subjects: dict[str, list[str]] | None  # by path, as an attachment may be several entities'; None for all files

    @classmethod
    def of(cls, pairs: Iterable[tuple[str, str]]) -> "SearchScope":
        """The scope of these pairs of a path and a subject."""
        subjects: dict[str, list[str]] = {}
        for path, subject in pairs:
            subjects.setdefault(path, []).append(subject)
        return cls(subjects)

    def subjects_of(self, path: str) -> list[str]:
        return [path] if self.subjects is None else self.subjects.get(path, [])


def scope_of(plan: Plan) -> SearchScope:
    """The files of everything that passes the plan's filters."""
    if plan.owner:
        own = f"m.entity_type = {plan.compiler.bind(plan.owner.name)} AND m.entity_id = e.id AND {plan.truth}"
        select = f"SELECT m.path, e.id FROM {plan.row.table} CROSS JOIN"
        pairs = plan.rows(f"{select} _members m WHERE {own}")
        if plan.snapshot.publication.attachments:
            pairs += plan.rows(f"{select} _attached m WHERE m.path != e.id AND {own}")
        return SearchScope.of(pair for pair in pairs if plan.paths is None or pair[0] in plan.paths)
    if plan.conditions or plan.undeclared_type:
        return SearchScope.of(plan.rows(f"SELECT e.path, e.path FROM notes e WHERE {plan.scope} AND {plan.truth}"))
    return SearchScope(None)


def best_per_subject(matches: Iterable[SearchMatch]) -> list[SearchMatch]:
    """The best match of each subject, best first."""
    best: dict[str, SearchMatch] = {}
    for match in sorted(matches, key=lambda match: (-match.score, match.path)):
        best.setdefault(match.subject, match)
    return list(best.values())
