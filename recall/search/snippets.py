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
_SENTENCE = re.compile(r"\S.{0,200}?(?:[.!?](?= )|[。！？]|$)|\S.{0,160}(?= )|\S.{0,160}", re.MULTILINE)


class Snippet(NamedTuple):
    text: str
    heading: str | None
    line: int
    found_by: tuple[str, ...] = ()  # texts that lead from the start of the line to the words that matched


class Snippets:
    def __init__(self, snapshot: Snapshot, query: SearchQuery) -> None:
        self._snapshot = snapshot
        terms = [term.text for term in query.ranking if term.kind == "word"]
        whole = [term.text for term in query.ranking if term.kind != "word"]
        # The index stems; a word's beginning is near enough for choosing among one note's passages.
        stems = {
            term[: max(4, len(term) - 3)] if term.isalpha() and term.isascii() else term for term in map(bare, terms)
        }
        self._stems = [*stems, *map(bare, whole)]

    def best(self, match: SearchMatch) -> Snippet | None:
        chunks = self._snapshot.rows(
            "SELECT key, line, heading, text FROM chunks WHERE path = ? ORDER BY rowid", [match.path]
        )
        if match.line is not None:
            return self._at_line(match, match.line, chunks)
        weights = [self._weight(f"{heading}\n{text}") + self._weight(text) for _, _, heading, text in chunks]
        is_unexplained = not any(weights) and match.chunk_key is None and not match.via
        if is_unexplained and (found := self._in_properties(match.path)):
            return found
        if not chunks:
            return None
        # The chunk that the vectors chose wins, unless another holds far more of the query's words.
        ranks = [
            weight * 1.5 + 1 if chunk[0] == match.chunk_key else weight
            for chunk, weight in zip(chunks, weights, strict=True)
        ]
        ranks = [rank * min(1, len(chunk[3]) / _TELLING_LENGTH) for rank, chunk in zip(ranks, chunks, strict=True)]
        _, line, heading, text = chunks[ranks.index(max(ranks))]
        sentences = list(_SENTENCE.finditer(text))
        offset = best = max(sentences, key=lambda sentence: self._weight(sentence[0])).start() if sentences else 0
        # Near the chunk's end, the sentences before it fill the snippet.
        offset = min([offset, *(s.start() for s in sentences if len(text) - s.start() <= SNIPPET_LENGTH)])
        return Snippet(
            _snippet(text[offset:]),
            heading or None,
            line + text.count("\n", 0, offset),
            (text[offset:], text[best:], self._telling_word(text[best:])),
        )

    def _telling_word(self, text: str) -> str:
        """A sentence may cross a page, so its page is that of the word that counts most."""
        return max(text[:SNIPPET_LENGTH].split(), key=self._weight, default="")

    def _weight(self, text: str) -> int:
        text = bare(as_read(text))
        return sum(len(stem) for stem in self._stems if stem in text)

    def _at_line(self, match: SearchMatch, line: int, chunks: list[tuple[int, int, str, str]]) -> Snippet:
        """A match in a comment has its line, and no snippet."""
        words, holders = match.words or "", [chunk for chunk in chunks if chunk[1] <= line]
        for _, first, heading, text in reversed(holders[-50:]):
            shown = text.split("\n")[line - first : line - first + 1]
            if shown and (at := shown[0].find(words.strip()[:80])) >= 0:
                return Snippet(_snippet(shown[0][max(0, at - SNIPPET_LENGTH // 3) :]), heading or None, line)
        sql = """SELECT key || ': ' || value FROM properties
                 WHERE path = :path AND line = :line AND value IS NOT NULL AND :early
                 UNION ALL SELECT h.value ->> 2 FROM notes JOIN note_texts t USING (id), json_each(t.headings) h
                 WHERE notes.path = :path AND h.value ->> 1 = :line"""
        found = self._snapshot.one(sql, {"path": match.path, "line": line, "early": not holders})
        return Snippet(_snippet(found or ""), None, line)

    def _in_properties(self, path: str) -> Snippet | None:
        sql = """SELECT key || ': ' || value, line FROM properties WHERE path = :path AND value IS NOT NULL
                 AND line < coalesce((SELECT min(line) FROM chunks WHERE path = :path), line + 1) ORDER BY position"""
        text, line = max(
            self._snapshot.rows(sql, {"path": path}), key=lambda row: self._weight(row[0]), default=("", 0)
        )
        return Snippet(_snippet(text), None, line) if self._weight(text) else None


def _snippet(text: str) -> str:
    text = readable(text)
    if len(text) <= SNIPPET_LENGTH:
        return text
    return text[: max(text.rfind(" ", 0, SNIPPET_LENGTH), SNIPPET_LENGTH - 30)] + "…"
