"""A note that Git left with two versions of some of its lines."""

import re
from collections import defaultdict
from collections.abc import Iterator
from typing import Any, NamedTuple

from msgspec.structs import replace

from extractors.note import Lines, Note, Problem, Span, blanked

# A line of `<<<<<<<`, `|||||||` or `>>>>>>>`, each perhaps with a label, or of `=======`.
CONFLICT_MARKER = re.compile(r"^(?:(?:<{7}|\|{7}|>{7})(?: .*)?|={7} *)$", re.MULTILINE)
CONFLICT_ADVICE = (
    "Finish the merge: keep one version of the lines between `<<<<<<<` and `>>>>>>>`, and delete the markers."
)


class Conflict(NamedTuple):
    """One place with two versions, from the start of its `<<<<<<<` line to the end of its `>>>>>>>` line."""

    start: int
    end: int
    ours: Span
    theirs: Span

    def all_but(self, side: Span) -> list[Span]:
        """The parts of the conflict before and after one of its sides."""
        side_start, side_end = side
        return [(self.start, side_start), (side_end, self.end)]


def conflicts_in(text: str) -> Iterator[Conflict]:
    """Each conflict that has an opening marker, a dividing one and a closing one."""
    opening: re.Match[str] | None = None
    dividers: list[re.Match[str]] = []  # two if Git shows the common ancestor between the sides
    for marker in CONFLICT_MARKER.finditer(text):
        if marker[0].startswith("<"):
            opening = marker
            dividers = []
        elif opening is None:
            continue
        elif not marker[0].startswith(">"):
            dividers.append(marker)
        elif dividers:
            ours = (opening.end(), dividers[0].start())
            theirs = (dividers[-1].end(), marker.start())
            yield Conflict(opening.start(), marker.end(), ours, theirs)
            opening = None


def both_versions(text: str, conflicts: list[Conflict]) -> tuple[str, str]:
    """Our text and theirs. Each has the markers and the other side blanked, so offsets and lines are the file's."""
    not_ours: list[Span] = []
    not_theirs: list[Span] = []
    for conflict in conflicts:
        not_ours += conflict.all_but(conflict.ours)
        not_theirs += conflict.all_but(conflict.theirs)
    return blanked(text, not_ours), blanked(text, not_theirs)


def merged_note(text: str, first_conflict: Conflict, ours: Note, theirs: Note) -> Note:
    """One note of two versions: the properties that both give alike, and the words, tags and links of both.

    Any other key is unread, not missing.
    """
    disputed = _disputed_keys(ours, theirs)
    unread_keys = {*ours.unread_keys, *theirs.unread_keys}
    for entry in (*ours.properties, *theirs.properties):
        if entry.key in disputed and entry.source != "fenced_key_line":
            unread_keys.add((entry.key, entry.line))

    distinct_links = {(link.line, link.target): link for link in (*ours.links, *theirs.links)}
    our_passages = {chunk.text for chunk in ours.chunks}
    message = (
        f"The note has Git's merge conflict markers, so the properties in dispute were not read. {CONFLICT_ADVICE}"
    )
    problem = Problem("invalid_frontmatter", Lines(text).number(first_conflict.start), message)
    return replace(
        ours,
        text=text,
        body_start=max(ours.body_start, theirs.body_start),
        tags=sorted({*ours.tags, *theirs.tags}),
        properties=[entry for entry in ours.properties if entry.key not in disputed],
        links=list(distinct_links.values()),
        chunks=ours.chunks + [chunk for chunk in theirs.chunks if chunk.text not in our_passages],
        problems=[problem, *ours.problems],
        not_prose=ours.not_prose + theirs.not_prose,
        not_words=ours.not_words + theirs.not_words,
        unread_keys=sorted(unread_keys),
    )


def _disputed_keys(ours: Note, theirs: Note) -> set[str]:
    """The keys that only one version has, or whose values differ."""
    our_values = _values_by_key(ours)
    their_values = _values_by_key(theirs)
    return {key for key in our_values | their_values if our_values[key] != their_values[key]}


def _values_by_key(note: Note) -> defaultdict[str, list[Any]]:
    values = defaultdict(list)
    for entry in note.properties:
        values[entry.key].append(entry.value)
    return values
