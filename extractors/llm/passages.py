"""Which passages of a document a reader is shown for a field. Endpoints, agents and Review all ask here."""

import re
import sqlite3
from bisect import bisect_right
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import closing
from functools import cached_property
from itertools import accumulate

from extractors.note import Chunk, Note, Span
from ontology_packs.fields import Field
from ontology_packs.names import snake_case

PASSAGE_CHARACTERS = 700
FIELD_CHARACTERS = 3500  # shown for each field
WHOLE_CHARACTERS = 6000  # a document with no more prose than this is shown whole
_HEADING = 80  # characters. A shorter sentence counts for less, since it may only name the subject
_MAX_TERMS = 40  # taken from the examples' quotes
_CHUNK_OPENING = 40  # characters, by which a chunk is found in the text
_PIECE = re.compile(r"\S.*?(?:[.;:](?=\s)|$)", re.MULTILINE)  # a sentence, a clause or a line
_WORD = re.compile(r"[^\W\d_]{2,}|\d+")
_FUNCTION_WORDS = re.compile(
    "an|and|any|are|as|at|be|by|can|did|do|does|for|from|has|have|how|if|in|is|it|its|just|may|much|must|of|on|one|or|"
    "other|others|our|shall|some|such|that|the|their|there|they|this|to|was|what|when|where|whether|which|who|will|with"
)

# For a question, how near each of a document's chunks is to it in meaning. None where that cannot be told.
Nearness = Callable[[str, Sequence[Chunk]], Sequence[float] | None]


class Passages:
    """A document's prose, cut into passages that can be ranked for any field."""

    def __init__(self, note: Note, prose: str, nearness: Nearness | None = None) -> None:
        """`prose` is the note's text with all else blanked."""
        self.note = note
        self.prose = prose
        self.spans = list(_cut(prose, note.pages))
        self._nearness = nearness

    @cached_property
    def texts(self) -> list[str]:
        return [self.text_at(span) for span in self.spans]

    @cached_property
    def size(self) -> int:
        return sum(map(len, self.texts))

    @property
    def is_small(self) -> bool:
        return self.size <= WHOLE_CHARACTERS

    def text_at(self, span: Span) -> str:
        return " ".join(self.prose[span[0] : span[1]].split())

    def chosen_for(self, field: Field, quotes: Sequence[str] = ()) -> set[int]:
        """The positions of the passages to show. `quotes` are those of the field's examples."""
        if self.is_small:
            return set(range(len(self.spans)))
        # What a document is called, who signed it and when stand at its start, and in no words that a question has.
        opening = [] if field.cast == "boolean" else [0]
        chosen: set[int] = set()
        room = FIELD_CHARACTERS + sum(len(self.texts[position]) for position in opening)
        for position in [*opening, *self.ranked_for(field, quotes)]:
            if position in chosen:
                continue
            room -= len(self.texts[position])
            if room < 0:
                break
            chosen.add(position)
        return chosen

    def ranked_for(self, field: Field, quotes: Sequence[str] = ()) -> list[int]:
        """The positions of all passages, the likeliest first, by the sum of their scaled scores."""
        question = question_of(field)
        scores = [_by_words(self.texts, _terms_of(field)), self._by_meaning(question)]
        if quotes:
            scores.append(_by_words(self.texts, _common_terms(quotes)))
        totals = [sum(of_passage) for of_passage in zip(*scores, strict=True)]
        return sorted(range(len(totals)), key=lambda position: -totals[position])

    def best_sentence_for(self, field: Field) -> Span | None:
        """The sentence of the best passage that has most of the question's words. None if it has none of them."""
        if not self.spans:
            return None
        start, end = self.spans[self.ranked_for(field)[0]]
        sentences = [(start + first, start + last) for first, last in _pieces(self.prose[start:end])]
        texts = [self.text_at(sentence) for sentence in sentences]
        # An empty text stands for no match, so that a single sentence has something to be scaled against.
        scores = _by_words([*texts, ""], _terms_of(field))
        best = max(range(len(texts)), key=lambda at: scores[at] * min(len(texts[at]), _HEADING))
        return sentences[best] if scores[best] else None

    def joined(self, positions: Iterable[int]) -> list[Span]:
        """The passages in the document's order, with neighbours on one page as one."""
        spans: list[Span] = []
        last = None
        for position in sorted(positions):
            start, end = self.spans[position]
            if last == position - 1 and self.page_at(spans[-1][0]) == self.page_at(start):
                start = spans.pop()[0]
            spans.append((start, end))
            last = position
        return spans

    def share_of(self, positions: Iterable[int]) -> float:
        """How much of the document's prose these passages are, from 0 to 1."""
        return sum(len(self.texts[position]) for position in positions) / self.size if self.size else 1.0

    def in_parts(self, characters: int) -> list[list[int]]:
        """The positions of all passages, in runs of about so many characters."""
        parts: dict[int, list[int]] = {}
        for position, end in enumerate(accumulate(map(len, self.texts))):
            parts.setdefault((end - 1) // characters, []).append(position)
        return list(parts.values())

    def line_at(self, offset: int) -> int:
        return self.prose.count("\n", 0, offset) + 1

    def page_at(self, offset: int) -> int | None:
        return max(1, bisect_right(self.note.pages, offset)) if self.note.pages else None

    def _by_meaning(self, question: str) -> list[float]:
        """A score for each passage's nearness to the question.

        It is that of its chunks, since only they have vectors.
        """
        nearness = self._nearness(question, self.note.chunks) if self._nearness and self.note.chunks else None
        if nearness is None:
            return [0.0] * len(self.spans)
        return _scaled([sum(nearness[chunk] * share for chunk, share in shares) for shares in self._chunk_shares])

    @cached_property
    def _chunk_shares(self) -> list[list[tuple[int, float]]]:
        """For each passage, the chunks that it overlaps, each with its share of the passage."""
        starts = _chunk_starts(self.note)
        ends = [*starts[1:], len(self.note.text)]
        shares_by_passage = []
        for start, end in self.spans:
            shares = []
            for chunk in range(bisect_right(starts, start) - 1, bisect_right(starts, end - 1)):
                overlap = min(end, ends[chunk]) - max(start, starts[chunk])
                shares.append((chunk, overlap / (end - start)))
            shares_by_passage.append(shares)
        return shares_by_passage


def _chunk_starts(note: Note) -> list[int]:
    """The offset of each chunk, which itself knows only its line. The first is taken to start with the text."""
    line_starts = [0, *accumulate(len(line) + 1 for line in note.text.split("\n"))]
    starts: list[int] = []
    for chunk in note.chunks:
        earliest = max(line_starts[chunk.line - 1], starts[-1] if starts else 0)
        latest_end = line_starts[chunk.line] + _CHUNK_OPENING
        found_at = note.text.find(chunk.text[:_CHUNK_OPENING], earliest, latest_end)
        starts.append(max(earliest, found_at))
    starts[0] = 0
    return starts


def question_of(field: Field) -> str:
    """A field's name in words, and its description."""
    return f"{snake_case(field.name).replace('_', ' ')}. {field.spec.description or ''}".strip()


def _terms_of(field: Field) -> list[str]:
    """The words to search for a field by: from its name, description, aliases, anchors and choices."""
    anchors = (*field.spec.prose.anchors, *field.spec.prose.bare_anchors) if field.spec.prose else ()
    return _terms(" ".join([question_of(field), *field.spec.aliases, *anchors, *(field.spec.values or ())]))


def _terms(text: str) -> list[str]:
    return [word for word in dict.fromkeys(_WORD.findall(text.lower())) if not _FUNCTION_WORDS.fullmatch(word)]


def _common_terms(quotes: Sequence[str]) -> list[str]:
    counts = Counter(term for quote in quotes for term in _terms(quote))
    return [term for term, _ in counts.most_common(_MAX_TERMS)]


def _by_words(texts: Sequence[str], terms: Sequence[str]) -> list[float]:
    """Each text's scaled BM25 score among these texts, so that a word that is in all of them counts for little."""
    scores = [0.0] * len(texts)
    if not terms:
        return scores
    with closing(sqlite3.connect(":memory:")) as index:
        index.execute("CREATE VIRTUAL TABLE passages USING fts5 (text, tokenize = 'porter unicode61')")
        index.executemany("INSERT INTO passages (rowid, text) VALUES (?, ?)", enumerate(texts))
        query = " OR ".join(f'"{term}"' for term in terms)
        for position, rank in index.execute("SELECT rowid, rank FROM passages WHERE passages MATCH ?", [query]):
            scores[position] = -rank
    return _scaled(scores)


def _scaled(scores: list[float]) -> list[float]:
    """The scores stretched to run from 0 to 1."""
    low = min(scores, default=0)
    high = max(scores, default=0)
    return [(score - low) / (high - low) if high > low else 0.0 for score in scores]


def _cut(prose: str, pages: Sequence[int]) -> Iterator[Span]:
    """The passages, which are runs of whole sentences.

    A new page starts one, and so does a paragraph after half of one.
    """
    opened: Span | None = None
    size = 0
    for start, end in _pieces(prose):
        length = len(" ".join(prose[start:end].split()))
        if opened:
            is_new_page = bisect_right(pages, opened[0]) < bisect_right(pages, start)
            is_new_paragraph = prose.count("\n", opened[1], start) > 1 and 2 * size > PASSAGE_CHARACTERS
            if is_new_page or is_new_paragraph or size + length > PASSAGE_CHARACTERS:
                yield opened
                opened = None
                size = 0
        opened = (opened[0] if opened else start, end)
        size += length + 1
    if opened:
        yield opened


def _pieces(prose: str) -> Iterator[Span]:
    """The sentences, clauses and lines. One that is longer than a passage is cut, at a space if it has one."""
    for piece in _PIECE.finditer(prose):
        start = piece.start()
        end = start + len(piece[0].rstrip())
        while end - start > PASSAGE_CHARACTERS:
            limit = start + min(PASSAGE_CHARACTERS, (end - start) // 2 + 1)
            space = prose.rfind(" ", (start + limit) // 2, limit)
            cut = limit if space < 0 else space + 1
            if not prose[start:cut].isspace():
                yield start, cut
            start = cut
        yield start, end
