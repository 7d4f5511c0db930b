"""Values that stand near a field's anchor words: a walk through a note, block by block and sentence by sentence."""

import re
from bisect import bisect_left
from collections import defaultdict
from functools import lru_cache, partial

from extractors.note import Span
from extractors.patterns.doubt import ANY_DOUBT
from extractors.patterns.follow_ups import asks_for_a_fact, introduces_an_offer
from extractors.patterns.grammar import FieldGrammar, Grammar, Keyword
from extractors.patterns.layout import Block, Scope, Wording, blocks_of
from extractors.patterns.markup import without_markup
from extractors.patterns.reading import Sentence
from extractors.patterns.revisions import mark_outdated, names_a_version
from extractors.patterns.roles import WordRole, broadly, shape
from extractors.patterns.sentences import sentence_spans
from extractors.patterns.sightings import Sighting, shifted
from extractors.patterns.subjects import Subject
from extractors.patterns.tagging import english

MAX_SENTENCE = 20_000  # characters; a longer run of text is data
_TOO_LONG = f"in a sentence of over {MAX_SENTENCE:,} characters"
_DOUBT_FROM_ABOVE = "the words above it cast doubt"
_MAX_REPLY = 60  # characters, of a sentence that only confirms or takes back
_MAX_REMARK = 200  # characters, of a heading, cell or sentence that may cast doubt on others
_NEWS = shape("[NOW CHANGE SETTLE]")  # a heading such as "Update" keeps the subject
_MAX_LABEL = 60  # characters, of a cell that labels the next one
_KNOWN_THING = shape("[RIVAL WHOLE] [^ HEDGE RETRACT CONDITION QUESTION NOT NO CHANGE]* $")
_OTHER_THING = shape("[WORD NAME PEER]")
_REMARK = shape("[HEDGE RETRACT CONDITION QUESTION NOT NO CHANGE SETTLE NOW] | WORD SLASH AN")  # or "n/a"
_CALLOUT_MARK = re.compile(r"^\[!([\w-]+)\][+-]?")  # its type, such as "question", is a word like any other


def anchored_sightings(prose: str, title: str, grammar: Grammar) -> list[Sighting]:
    """All that anchors and token rules tie to a field in a note, with a reason on each that does not count."""
    keywords = grammar.keywords_in(prose)
    if not keywords:
        return []
    reader = _NoteReader(prose, title, grammar, keywords)
    for block in blocks_of(prose, partial(_wording_of, grammar)):
        reader.read(block)
    sightings: list[Sighting] = []
    for of_one_field in reader.sightings.values():
        mark_outdated(of_one_field, prose, grammar)
        sightings += of_one_field
    return sightings


class _NoteReader:
    """Is given a note's blocks in order. It tags only sentences that a keyword, a label or the subject points to."""

    def __init__(self, prose: str, title: str, grammar: Grammar, keywords: list[Keyword]) -> None:
        self._prose = prose
        self._title = title
        self._grammar = grammar
        self._keywords = keywords
        self._keyword_offsets = [keyword.offset for keyword in keywords]
        self._subject: Subject | None = None
        self.sightings: dict[str, list[Sighting]] = defaultdict(list)  # by field

    def read(self, block: Block) -> None:
        labels = self._labels_of_cell(block) if block.row else block.scopes[-1:]
        labelled = [field for label in labels for field in self._fields_in(label.start, label.end)]
        if self._subject and self._changes_the_subject(block):
            self._subject = None
        if labelled or self._subject or self._fields_in(block.start, block.end):
            self._read_sentences(block, labels if labelled else (), labelled)

    def _changes_the_subject(self, block: Block) -> bool:
        """A cell does, and so does a heading, unless it announces news."""
        if block.kind != "heading":
            return bool(block.row)
        heading = self._prose[block.start : block.end][:_MAX_REMARK]
        return not _NEWS.search(_roles_of(self._grammar, heading))

    def _fields_in(self, start: int, end: int) -> list[FieldGrammar]:
        """The fields that have a keyword between two offsets."""
        first = bisect_left(self._keyword_offsets, start)
        last = bisect_left(self._keyword_offsets, end)
        if first >= last:
            return []
        return [field for keyword in self._keywords[first:last] for field in keyword.fields]

    def _labels_of_cell(self, cell: Block) -> tuple[Scope, ...]:
        """A cell's labels, led by the one that names its subject: its row, else its column, else the heading above."""
        *above, row, column = cell.scopes
        if self._fields_in(row.start, row.end):
            return row, column
        if self._fields_in(column.start, column.end):
            return column, row
        return (*above[-1:], row)

    def _read_sentences(self, block: Block, labels: tuple[Scope, ...], labelled: list[FieldGrammar]) -> None:
        """`labelled` holds the fields that the labels name."""
        text = without_markup(self._prose[block.start : block.end])
        label_texts = tuple([without_markup(self._prose[label.start : label.end]).strip() for label in labels])
        doubts = _BlockDoubts(block, self._prose, self._grammar)
        previous_start = 0
        for start, end in sentence_spans(text):
            previous_sentence = text[previous_start:start]
            previous_start = start
            span = shifted((start, end), block.start)
            named = self._fields_in(*span)
            remembered = self._subject.fields if self._subject else []
            fields = _distinct(named + labelled + remembered)
            if not fields or end - start > MAX_SENTENCE:
                self._leave_unread(span, named)
                continue
            sentence = Sentence(text[start:end], self._grammar, fields, label_texts, self._title)
            if block.kind == "ticked" and start == 0:
                sentence.read_as_done()
            is_answer = bool(self._subject and self._subject.is_open_question)
            sightings = self._read_sentence(sentence, span, block, fields, is_answer=is_answer)
            doubts.judge(sightings, sentence, previous_sentence, is_answer=is_answer)
            self._update_subject(sentence, block, named, sightings, is_short=end - start <= _MAX_REPLY)

    def _leave_unread(self, span: Span, named: list[FieldGrammar]) -> None:
        """Skips a sentence. It names fields only if it is too long, and each of them is told so."""
        start, _ = span
        opening = (start, start + _MAX_REMARK)
        for field in _distinct(named):
            self.sightings[field.name].append(Sighting(opening, field.name, None, "", _TOO_LONG, passage=opening))
        self._subject = None

    def _read_sentence(
        self, sentence: Sentence, span: Span, block: Block, fields: list[FieldGrammar], *, is_answer: bool
    ) -> list[Sighting]:
        """Records and returns a sentence's sightings, at the note's offsets."""
        start, _ = span
        sightings: list[Sighting] = []
        for field in fields:
            topic = self._subject.topic(field, block) if self._subject else None
            for sighting in sentence.sightings(field, topic, is_answer=is_answer, prose=self._prose):
                sighting.words = shifted(sighting.words, start)
                sighting.passage = block.row or span
                sighting.block = block
                sightings.append(sighting)
                self.sightings[field.name].append(sighting)
        return sightings

    def _update_subject(
        self, sentence: Sentence, block: Block, named: list[FieldGrammar], sightings: list[Sighting], *, is_short: bool
    ) -> None:
        """A sentence that names a field becomes the subject, and one that names something else ends it."""
        subject = self._subject
        if subject and not sentence.things:
            subject.hear(sentence, block, sightings, is_short=is_short)
        if named and (sentence.things or (sightings and not subject)):
            self._subject = Subject(sentence, block, _distinct(named), sightings)
        elif subject and (sentence.things or subject.has_faded):
            self._subject = None


class _BlockDoubts:
    """The doubt that a block's sentences get from outside themselves: from its labels, or from an offer before them."""

    def __init__(self, block: Block, prose: str, grammar: Grammar) -> None:
        self._block = block
        self._prose = prose
        self._grammar = grammar
        self._is_within_offer = False
        self._labels_cast_doubt: bool | None = None  # worked out at the first sighting

    def judge(self, sightings: list[Sighting], sentence: Sentence, previous_sentence: str, *, is_answer: bool) -> None:
        """Rejects a sentence's sightings if it is in doubt. "They sent a proposal." holds until something is agreed."""
        if sightings and not self._is_within_offer and 0 < len(previous_sentence) <= _MAX_REMARK:
            self._is_within_offer = introduces_an_offer(_roles_of(self._grammar, previous_sentence))
        if self._is_within_offer and WordRole.SETTLE in sentence.roles:
            self._is_within_offer = False
        if not sightings:
            return
        if self._labels_cast_doubt is None:
            self._labels_cast_doubt = self._block.kind != "ticked" and self._has_doubtful_label()
        if self._is_within_offer or (self._labels_cast_doubt and not is_answer):
            for sighting in sightings:
                sighting.reject(_DOUBT_FROM_ABOVE)

    def _has_doubtful_label(self) -> bool:
        """Whether a heading, a line that leads in, a column's head or a remark in the row casts doubt."""
        for start, end, is_title in self._block.scopes:
            if is_title:
                if _doubtful_title().search(self._prose, start, end):
                    return True
            elif self._casts_doubt(self._prose[start:end]):
                return True
        remarks = (self._prose[start:end] for start, end in self._block.remarks if end - start <= _MAX_REMARK)
        return any(self._casts_doubt(remark) for remark in remarks if not re.search(r"\d", remark))

    def _casts_doubt(self, text: str) -> bool:
        roles = _roles_of(self._grammar, text)
        return bool(ANY_DOUBT.search(broadly(roles))) and not asks_for_a_fact(roles)


def _wording_of(grammar: Grammar, cell: str) -> Wording:
    """What a table's cell could be the label of."""
    if len(cell) > _MAX_LABEL or re.search(r"\d", cell):
        return Wording.NOTHING
    roles = broadly(_roles_of(grammar, cell))
    if WordRole.OTHER in roles:  # a figure in words
        return Wording.NOTHING
    # "Proposed rent" is a label, while "rent was rejected" is a remark.
    if _KNOWN_THING.search(roles):
        return Wording.KNOWN_THING
    if _REMARK.search(roles) or names_a_version(cell, grammar):
        return Wording.NOTHING
    if _OTHER_THING.search(roles):
        return Wording.OTHER_THING
    return Wording.MEASURE if WordRole.NOUN in roles else Wording.NOTHING


def _distinct(fields: list[FieldGrammar]) -> list[FieldGrammar]:
    return list(dict.fromkeys(fields))


@lru_cache(maxsize=1)
def _doubtful_title() -> re.Pattern[str]:
    return re.compile(rf"\b(?:{'|'.join(english()['doubtfulTitles'])})\b", re.IGNORECASE)


@lru_cache(maxsize=4096)
def _roles_of(grammar: Grammar, text: str) -> str:
    """The roles of a heading or a remark. They are remembered, because many notes share their headings."""
    return Sentence(without_markup(_CALLOUT_MARK.sub(r"\1 ", text)), grammar).roles
