"""Following links and backlinks from the hits of a search."""

from index_store.generation.snapshot import Snapshot
from index_store.reads.links import links_from, links_to
from recall.search.scope import SearchMatch, SearchScope

MAX_PER_NOTE = 5  # so that a hub cannot flood the answer
_MAX_FRONTIER = 200
_DECAY = 0.5


def linked_matches(snapshot: Snapshot, scope: SearchScope, hits: list[SearchMatch], depth: int) -> list[SearchMatch]:
    """Nearest first. A note that the filters exclude is no hit, but links may lead through it."""
    seen_paths, seen_subjects = {hit.path for hit in hits}, {hit.subject for hit in hits}
    frontier, score = [hit.path for hit in hits], min((hit.score for hit in hits), default=0.0)
    found = []
    for _ in range(depth):
        score, reached = score * _DECAY, []
        for path in frontier[:_MAX_FRONTIER]:
            fresh = [other for other in _neighbours(snapshot, path) if other not in seen_paths]
            inside = [other for other in fresh if scope.subjects_of(other)][:MAX_PER_NOTE]
            outside = [other for other in fresh if not scope.subjects_of(other)][:MAX_PER_NOTE]
            for other in inside:
                for subject in sorted({*scope.subjects_of(other)} - seen_subjects):
                    seen_subjects.add(subject)
                    found.append(SearchMatch(subject, other, score, via=path))
            seen_paths.update(inside, outside)
            reached += inside + outside
        frontier = reached
    return found


def _neighbours(snapshot: Snapshot, path: str) -> list[str]:
    """Links in both directions come first, and then the two directions take turns."""
    outgoing, incoming = links_from(snapshot.connection, path), links_to(snapshot.connection, path)
    mutual = set(outgoing) & set(incoming)
    turns = sorted([*enumerate(outgoing), *enumerate(incoming)], key=lambda turn: (turn[1] not in mutual, turn[0]))
    return list(dict.fromkeys(other for _, other in turns))
