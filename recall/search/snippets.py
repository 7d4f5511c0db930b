"""The passage of a note that best shows why it matched."""

import re
from typing import NamedTuple

from index_store.generation.snapshot import Snapshot
from index_store.search.keywords import as_read
from ontology_packs.names import readable
from recall.search.keyword import bare
from recall.search.scope import SearchMatch
from recall.search.terms import SearchQuery

SNIPPET_LENGTH = 240
_TELLING_LENGTH = 80  # a shorter chunk, such as "See also: …", tells a reader little
_LONGEST_ENDING = 3  # letters that are cut from a word, in place of stemming it
_SHORTEST_STEM = 4
_NEAREST_CHUNK_BOOST = 1.5
_CHUNKS_ON_A_LINE = 50  # that are searched for the words of a regex's match
_SOUGHT_LENGTH = 80  # of those words
_LONGEST_CUT_WORD = 30  # a longer one at the end of a snippet is cut in two, and not left out
_SENTENCE = re.compile(r"\S.{0,200}?(?:[.!?](?= )|[。！？]|$)|\S.{0,160}(?= )|\S.{0,160}", re.MULTILINE)


class Snippet(NamedTuple):
    text: str
    heading: str | None
    line: int
    found_by: tuple[str, ...] = ()  # texts that lead from the start of the line to the words that matched


class _Chunk(NamedTuple):
    key: int
    line: int
    heading: str
    text: str


class Snippets:
    """Finds the snippets for one query."""

    def __init__(self, snapshot: Snapshot, query: SearchQuery) -> None:
        self._snapshot = snapshot
        stems = {_stem(bare(term.text)) for term in query.ranking if term.kind == "word"}
        phrases_and_prefixes = [bare(term.text) for term in query.ranking if term.kind != "word"]
        self._stems = [*stems, *phrases_and_prefixes]

    def best(self, match: SearchMatch) -> Snippet | None:
        """The snippet for a match. None if its file has nothing to show."""
        sql = "SELECT key, line, heading, text FROM chunks WHERE path = ? ORDER BY rowid"
        chunks = [_Chunk(*row) for row in self._snapshot.rows(sql, [match.path])]
        if match.line is not None:
            return self._at_line(match, match.line, chunks)
        # A word in the text counts twice, and one in the heading once.
        weights = [self._weight(f"{chunk.heading}\n{chunk.text}") + self._weight(chunk.text) for chunk in chunks]
        is_unexplained = not any(weights) and match.chunk_key is None and not match.via
        if is_unexplained and (found := self._in_properties(match.path)):
            return found
        if not chunks:
            return None
        merits = [_merit(chunk, weight, match) for chunk, weight in zip(chunks, weights, strict=True)]
        return self._from_best_sentence(chunks[merits.index(max(merits))])

    def _from_best_sentence(self, chunk: _Chunk) -> Snippet:
        text = chunk.text
        sentences = list(_SENTENCE.finditer(text))
        best = max(sentences, key=lambda sentence: self._weight(sentence[0])).start() if sentences else 0
        # Near the chunk's end, the sentences before it fill the snippet.
        fitting = [sentence.start() for sentence in sentences if len(text) - sentence.start() <= SNIPPET_LENGTH]
        start = min([best, *fitting])
        # A sentence may cross a page, so its page is that of the word that counts most.
        best_word = max(text[best : best + SNIPPET_LENGTH].split(), key=self._weight, default="")
        line = chunk.line + text.count("\n", 0, start)
        return Snippet(_shortened(text[start:]), chunk.heading or None, line, (text[start:], text[best:], best_word))

    def _weight(self, text: str) -> int:
        """How much of the query stands in the text, in letters."""
        text = bare(as_read(text))
        return sum(len(stem) for stem in self._stems if stem in text)

    def _at_line(self, match: SearchMatch, line: int, chunks: list[_Chunk]) -> Snippet:
        """The snippet for a regex's match: of the text, or else of a property or a heading. A comment gives none."""
        words = (match.words or "").strip()[:_SOUGHT_LENGTH]
        earlier = [chunk for chunk in chunks if chunk.line <= line]
        for chunk in reversed(earlier[-_CHUNKS_ON_A_LINE:]):
            lines = chunk.text.split("\n")
            if line - chunk.line >= len(lines):
                continue
            text = lines[line - chunk.line]
            if words in text:
                start = max(0, text.index(words) - SNIPPET_LENGTH // 3)
                return Snippet(_shortened(text[start:]), chunk.heading or None, line)
        sql = """SELECT key || ': ' || value FROM properties
                 WHERE path = :path AND line = :line AND value IS NOT NULL AND :is_above_text
                 UNION ALL SELECT h.value ->> 2 FROM notes JOIN note_texts t USING (id), json_each(t.headings) h
                 WHERE notes.path = :path AND h.value ->> 1 = :line"""
        found = self._snapshot.one(sql, {"path": match.path, "line": line, "is_above_text": not earlier})
        return Snippet(_shortened(found or ""), None, line)

    def _in_properties(self, path: str) -> Snippet | None:
        """The property above the text that holds most of the query, if any holds some."""
        sql = """SELECT key || ': ' || value, line FROM properties WHERE path = :path AND value IS NOT NULL
                 AND line < coalesce((SELECT min(line) FROM chunks WHERE path = :path), line + 1) ORDER BY position"""
        rows = self._snapshot.rows(sql, {"path": path})
        text, line = max(rows, key=lambda row: self._weight(row[0]), default=("", 0))
        return Snippet(_shortened(text), None, line) if self._weight(text) else None


def _stem(word: str) -> str:
    """A word's beginning. The index stems properly, but this is near enough to choose among one note's passages."""
    if word.isalpha() and word.isascii():
        return word[: max(_SHORTEST_STEM, len(word) - _LONGEST_ENDING)]
    return word


def _merit(chunk: _Chunk, weight: float, match: SearchMatch) -> float:
    """How well a chunk would do. The one that the vectors chose wins, unless another holds far more of the query."""
    if chunk.key == match.chunk_key:
        weight = weight * _NEAREST_CHUNK_BOOST + 1
    return weight * min(1, len(chunk.text) / _TELLING_LENGTH)


def _shortened(text: str) -> str:
    """The text without its markup, cut to the length of a snippet."""
    text = readable(text)
    if len(text) <= SNIPPET_LENGTH:
        return text
    last_space = text.rfind(" ", 0, SNIPPET_LENGTH)
    return text[: max(last_space, SNIPPET_LENGTH - _LONGEST_CUT_WORD)] + "…"
