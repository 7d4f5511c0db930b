"""Following links and backlinks from the hits of a search."""

from itertools import zip_longest

from index_store.generation.snapshot import Snapshot
from index_store.reads.links import links_from, links_to
from recall.search.scope import SearchMatch, SearchScope

MAX_PER_NOTE = 5  # so that a hub cannot flood the answer
_MAX_FRONTIER = 200  # notes whose links are followed at each depth
_DECAY = 0.5  # of the score, with each link


def linked_matches(snapshot: Snapshot, scope: SearchScope, hits: list[SearchMatch], depth: int) -> list[SearchMatch]:
    """The notes within `depth` links of the hits, nearest first.

    A note that the filters exclude is no hit, but links may lead through it.
    """
    seen_paths = {hit.path for hit in hits}
    seen_subjects = {hit.subject for hit in hits}
    frontier = [hit.path for hit in hits]
    score = min((hit.score for hit in hits), default=0.0)
    found = []
    for _ in range(depth):
        score *= _DECAY
        reached = []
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
    """The notes that link to or from this one. Those that do both come first, and then the directions take turns."""
    outgoing = links_from(snapshot.connection, path)
    incoming = links_to(snapshot.connection, path)
    mutual = set(outgoing) & set(incoming)
    in_turns = [other for pair in zip_longest(outgoing, incoming) for other in pair if other is not None]
    return sorted(dict.fromkeys(in_turns), key=lambda other: other not in mutual)
