"""A regular expression over the text of each note, within a bound on time."""

import time
from collections.abc import Sequence
from itertools import islice

from index_store.generation.snapshot import Snapshot
from ontology_packs.errors import BadUserInput
from ontology_packs.regexes import BadRegex, compile_regex
from recall.search.passages import StoredChunk
from recall.search.scope import SearchMatch, SearchScope, best_per_subject

MAX_SECONDS = 5.0
_COUNTED_MATCHES = 100
_TIMED_OUT = f"query: the regular expression timed out after {MAX_SECONDS:g} seconds. Simplify it, or add a filter."


def search_regex(snapshot: Snapshot, scope: SearchScope, source: str) -> list[SearchMatch]:
    """The notes that match a regular expression, those with more matches first.

    Running out of time is an error, never a shorter answer.
    """
    try:
        pattern = compile_regex(source)
    except BadRegex as error:
        raise BadUserInput(f"query: not a usable regular expression: {error}.") from None
    matches = []
    deadline = time.monotonic() + MAX_SECONDS
    try:
        for path, text in snapshot.connection.execute("SELECT path, text FROM notes JOIN note_texts USING (id)"):
            for subject in scope.subjects_of(path):
                if (seconds := deadline - time.monotonic()) <= 0:
                    raise TimeoutError
                if found := list(islice(pattern.finditer(text, timeout=seconds, concurrent=True), _COUNTED_MATCHES)):
                    offset = found[0].start()
                    line = text.count("\n", 0, offset) + 1
                    words = found[0].group().partition("\n")[0]
                    matches.append(SearchMatch(subject, path, len(found), line=line, words=words, offset=offset))
    except (TimeoutError, MemoryError):
        raise BadUserInput(_TIMED_OUT) from None
    return best_per_subject(matches)


def with_pattern(chunks: Sequence[StoredChunk], source: str) -> list[StoredChunk]:
    """The chunks in which a regular expression matches."""
    pattern = compile_regex(source)
    deadline = time.monotonic() + MAX_SECONDS
    try:
        return [chunk for chunk in chunks if pattern.search(chunk.text, timeout=max(0.0, deadline - time.monotonic()))]
    except (TimeoutError, MemoryError):
        raise BadUserInput(_TIMED_OUT) from None
