"""Values that stand near a field's anchor words."""

import re
from bisect import bisect_left
from collections import defaultdict
from functools import lru_cache
from itertools import pairwise

from extractors.patterns.doubt import ANY_DOUBT
from extractors.patterns.follow_ups import asks_for_a_fact, introduces_an_offer
from extractors.patterns.grammar import FieldGrammar, Grammar
from extractors.patterns.layout import Block, Scope, blocks_of
from extractors.patterns.markup import without_markup
from extractors.patterns.reading import Sentence
from extractors.patterns.revisions import mark_outdated
from extractors.patterns.roles import WordRole, broadly, shape
from extractors.patterns.sentences import sentence_spans
from extractors.patterns.sightings import Sighting
from extractors.patterns.tagging import english
from extractors.patterns.thread import Thread

MAX_SENTENCE = 20_000  # characters; a longer run of text is data
_TOO_LONG = f"in a sentence of over {MAX_SENTENCE:,} characters"
_MAX_RETRACTION = 60  # characters
_MAX_REMARK = 200
_NEWS = shape("[NOW CHANGE SETTLE]")  # a heading such as "Update" keeps the subject
_CALLOUT_MARK = re.compile(r"^\[!([\w-]+)\][+-]?")  # its type, such as "question", is a word like any other


def anchored_sightings(prose: str, title: str, grammar: Grammar) -> list[Sighting]:
    if not (keywords := grammar.keywords_in(prose)):
        return []
    reader = _NoteReader(prose, title, grammar, keywords)
    for block in blocks_of(prose):
        reader.read(block)
    for sightings in reader.sightings.values():
        mark_outdated(sightings, prose, grammar)
    return [sighting for sightings in reader.sightings.values() for sighting in sightings]


class _NoteReader:
    def __init__(
        self, prose: str, title: str, grammar: Grammar, keywords: list[tuple[int, list[FieldGrammar]]]
    ) -> None:
        self._prose, self._title, self._grammar = prose, title, grammar
        self._keyword_offsets, self._keyword_fields = zip(*keywords, strict=True)
        self._thread: Thread | None = None
        self.sightings: dict[str, list[Sighting]] = defaultdict(list)

    def read(self, block: Block) -> None:
        labels = self._labels(block) if block.row else block.scopes[-1:]
        labelled = [field for label in labels for field in self._fields_in(label.start, label.end)]
        if block.row or (self._thread and block.kind == "heading" and not self._announces_news(block)):
            self._thread = None
        if labelled or self._thread or self._fields_in(block.start, block.end):
            self._read_sentences(block, labels if labelled else (), labelled)

    def _announces_news(self, heading: Block) -> bool:
        return bool(_NEWS.search(_roles(self._grammar, self._prose[heading.start : heading.end][:_MAX_REMARK])))

    def _fields_in(self, start: int, end: int) -> list[FieldGrammar]:
        """The fields that have a keyword between two offsets."""
        first, last = bisect_left(self._keyword_offsets, start), bisect_left(self._keyword_offsets, end)
        return [field for fields in self._keyword_fields[first:last] for field in fields] if first < last else []

    def _labels(self, cell: Block) -> tuple[Scope, ...]:
        """What names a cell's subject: its row, else its column, else the heading above the table."""
        row, column = cell.scopes[-2:]
        if self._fields_in(row.start, row.end):
            return row, column
        return (column, row) if self._fields_in(column.start, column.end) else (*cell.scopes[-3:-2], row)

    def _read_sentences(self, block: Block, labels: tuple[Scope, ...], labelled: list[FieldGrammar]) -> None:
        text = without_markup(self._prose[block.start : block.end])
        label_texts = tuple([without_markup(self._prose[label.start : label.end]).strip() for label in labels])
        under_doubt, is_offer = None, False
        for (earlier, _), (start, end) in pairwise([(0, 0), *sentence_spans(text)]):
            offset, thread = block.start + start, self._thread
            own = self._fields_in(offset, block.start + end)
            fields = dict.fromkeys(own + labelled + (thread.fields if thread else []))
            if not fields or end - start > MAX_SENTENCE:
                for field in dict.fromkeys(own):
                    opening = (offset, offset + _MAX_REMARK)
                    self.sightings[field.name].append(
                        Sighting(opening, field.name, None, "", _TOO_LONG, passage=opening)
                    )
                self._thread = None
                continue
            sentence = Sentence(text[start:end], self._grammar, fields, label_texts, self._title)
            if block.kind == "ticked" and not start:
                sentence.read_as_done()
            is_answer, found = bool(thread and thread.is_open_question), []
            for field in fields:
                for sighting in sentence.sightings(
                    field, thread.topic(field, block) if thread else None, is_answer=is_answer, prose=self._prose
                ):
                    sighting.words = (offset + sighting.words[0], offset + sighting.words[1])
                    sighting.passage, sighting.block = block.row or (offset, block.start + end), block
                    found.append(sighting)
                    self.sightings[field.name].append(sighting)
            if found and not is_offer and 0 < start - earlier <= _MAX_REMARK:
                is_offer = introduces_an_offer(_roles(self._grammar, text[earlier:start]))
            is_offer = is_offer and WordRole.SETTLE not in sentence.roles
            if found and under_doubt is None:
                under_doubt = block.kind != "ticked" and self._is_doubtful(block)
            for sighting in found if is_offer or (under_doubt and not is_answer) else ():
                sighting.reason, sighting.is_change = sighting.reason or "the words above it cast doubt", False
            if thread and not sentence.things:
                thread.hear(sentence, block, found, is_short=end - start <= _MAX_RETRACTION)
            if own and (sentence.things or (found and not thread)):
                self._thread = Thread(sentence, block, list(dict.fromkeys(own)), found)
            elif thread and (sentence.things or thread.has_faded):
                self._thread = None

    def _is_doubtful(self, block: Block) -> bool:
        """Whether a heading, a line that leads in, a column's head or a remark in the row casts doubt."""
        for start, end, is_title in block.scopes:
            if is_title:
                if _doubtful_title().search(self._prose, start, end):
                    return True
            elif self._casts_doubt(self._prose[start:end]):
                return True
        remarks = (self._prose[start:end] for start, end in block.remarks if end - start <= _MAX_REMARK)
        return any(self._casts_doubt(remark) for remark in remarks if not re.search(r"\d", remark))

    def _casts_doubt(self, text: str) -> bool:
        roles = _roles(self._grammar, text)
        return bool(ANY_DOUBT.search(broadly(roles))) and not asks_for_a_fact(roles)


@lru_cache(maxsize=1)
def _doubtful_title() -> re.Pattern[str]:
    return re.compile(rf"\b(?:{'|'.join(english()['doubtfulTitles'])})\b", re.IGNORECASE)


@lru_cache(maxsize=4096)
def _roles(grammar: Grammar, text: str) -> str:
    """Remembered, because many notes share their headings."""
    return Sentence(without_markup(_CALLOUT_MARK.sub(r"\1 ", text)), grammar).roles
