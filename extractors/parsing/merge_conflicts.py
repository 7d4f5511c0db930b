"""A note that Git left with two versions of some of its lines."""

import re
from collections import defaultdict
from collections.abc import Iterator
from typing import Any, NamedTuple

from msgspec.structs import replace

from extractors.note import Lines, Note, Problem, Span

MARKER = re.compile(r"^(?:(?:<{7}|\|{7}|>{7})(?: .*)?|={7} *)$", re.MULTILINE)
ADVICE = "Finish the merge: keep one version of the lines between `<<<<<<<` and `>>>>>>>`, and delete the markers."


class Conflict(NamedTuple):
    whole: Span
    ours: Span
    theirs: Span

    def around(self, side: Span) -> list[Span]:
        return [(self.whole[0], side[0]), (side[1], self.whole[1])]


def conflicts_in(text: str) -> Iterator[Conflict]:
    markers: list[re.Match[str]] = []
    for marker in MARKER.finditer(text):
        if marker[0][0] == "<":
            markers = [marker]
        elif markers and marker[0][0] != ">":
            markers.append(marker)
        elif len(markers) > 1:
            first, second, last = markers[0], markers[1], markers[-1]
            yield Conflict((first.start(), marker.end()), (first.end(), second.start()), (last.end(), marker.start()))
            markers = []


def agreed(text: str, first: Conflict, ours: Note, theirs: Note) -> Note:
    """The properties that both versions give alike, and the words of both. Any other key is unread, not missing."""
    one, other = _values(ours), _values(theirs)
    disputed = {key for key in one | other if one[key] != other[key]}
    entries = (*ours.properties, *theirs.properties)
    unread = [(e.key, e.line) for e in entries if e.key in disputed and e.source != "fenced_key_line"]
    message = f"The note has Git's merge conflict markers, so the properties in dispute were not read. {ADVICE}"
    known_chunks = {chunk.text for chunk in ours.chunks}
    return replace(
        ours,
        text=text,
        body_start=max(ours.body_start, theirs.body_start),
        tags=sorted({*ours.tags, *theirs.tags}),
        properties=[entry for entry in ours.properties if entry.key not in disputed],
        links=list({(link.line, link.target): link for link in (*ours.links, *theirs.links)}.values()),
        chunks=ours.chunks + [chunk for chunk in theirs.chunks if chunk.text not in known_chunks],
        problems=[Problem("invalid_frontmatter", Lines(text).number(first.whole[0]), message), *ours.problems],
        not_prose=ours.not_prose + theirs.not_prose,
        not_words=ours.not_words + theirs.not_words,
        unread_keys=sorted({*unread, *ours.unread_keys, *theirs.unread_keys}),
    )


def _values(note: Note) -> defaultdict[str, list[Any]]:
    values = defaultdict(list)
    for entry in note.properties:
        values[entry.key].append(entry.value)
    return values
