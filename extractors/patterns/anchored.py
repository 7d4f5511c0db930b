"""Values that stand near a field's anchor words."""

import re
from bisect import bisect_left
from collections.abc import Iterator
from functools import lru_cache
from operator import itemgetter

from extractors.note import Span
from extractors.patterns.doubt import ANY_DOUBT
from extractors.patterns.findings import Finding
from extractors.patterns.layout import Block, Scope, blocks_of
from extractors.patterns.markup import lowered, without_markup
from extractors.patterns.plan import WORD, FieldPlan, Plan
from extractors.patterns.reading import Sentence
from extractors.patterns.roles import shape
from extractors.patterns.sentences import sentence_spans
from extractors.patterns.tagging import english

MAX_SENTENCE = 1200  # characters; a longer run of text is no sentence, and its cost would not be linear
_MAX_RETRACTION = 60  # characters
_MAX_REMARK = 200
_MAX_WORD = 100
_RETRACTION = shape("[^ RIVAL WHOLE OTHER]* RETRACT [^ RIVAL WHOLE OTHER]*")
_CALLOUT_MARK = re.compile(r"^\[!([\w-]+)\][+-]?")  # its type, such as "question", is a word like any other


def anchored_findings(prose: str, title: str, plan: Plan) -> list[Finding]:
    reader = _NoteReader(prose, title, plan)
    if not reader.keyword_offsets:
        return []
    return [finding for block in blocks_of(prose) for finding in reader.findings(block)]


class _NoteReader:
    def __init__(self, prose: str, title: str, plan: Plan) -> None:
        self._prose, self._title, self._plan = prose, title, plan
        hits, lower = [], lowered(prose)
        for stem, is_acronym, fields_by_word in plan.keywords:
            text, offset = prose if is_acronym else lower, -1
            while (offset := text.find(stem, offset + 1)) >= 0:
                if fields := fields_by_word.get(_word_at(text, offset) or stem):
                    hits.append((offset, fields))
        hits.sort(key=itemgetter(0))
        self.keyword_offsets = [offset for offset, _ in hits]
        self._keyword_fields = [fields for _, fields in hits]

    def findings(self, block: Block) -> list[Finding]:
        labels = self._labels(block) if block.row else block.scopes[-1:]
        labelled = [field for label in labels for field in self._fields_in(label.start, label.end)]
        if not labelled and not self._fields_in(block.start, block.end):
            return []
        found = list(self._read(block, labels if labelled else (), labelled))
        return [] if found and self._is_doubtful(block) else found

    def _fields_in(self, start: int, end: int) -> list[FieldPlan]:
        """The fields that have a keyword between two offsets."""
        first, last = bisect_left(self.keyword_offsets, start), bisect_left(self.keyword_offsets, end)
        return [field for fields in self._keyword_fields[first:last] for field in fields] if first < last else []

    def _labels(self, cell: Block) -> tuple[Scope, ...]:
        """What names a cell's subject: its row, else its column, else the heading above the table."""
        row, column = cell.scopes[-2:]
        if self._fields_in(row.start, row.end):
            return row, column
        return (column, row) if self._fields_in(column.start, column.end) else (*cell.scopes[-3:-2], row)

    def _read(self, block: Block, labels: tuple[Scope, ...], labelled: list[FieldPlan]) -> Iterator[Finding]:
        text = without_markup(self._prose[block.start : block.end])
        label_texts = tuple([without_markup(self._prose[label.start : label.end]).strip() for label in labels])
        spans = sentence_spans(text)
        previous: Sentence | None = None
        previous_fields: list[FieldPlan] = []
        for number, (start, end) in enumerate(spans):
            offset = block.start + start
            own = self._fields_in(offset, block.start + end)
            fields = dict.fromkeys(own + labelled + previous_fields)
            if not fields or end - start > MAX_SENTENCE:
                previous, previous_fields = None, []
                continue
            sentence = Sentence(text[start:end], self._plan, fields, label_texts, self._title)
            if wanted := [field for field in fields if sentence.may_state(field)]:
                passage = block.row or (offset, block.start + end)
                for field in wanted:
                    for (first, last), value, rule in sentence.values(field, previous):
                        if not self._is_retracted(text, spans[number + 1 : number + 2]):
                            yield Finding((offset + first, offset + last), passage, field.name, value, rule)
            previous, previous_fields = sentence if own else None, own

    def _is_retracted(self, text: str, following: list[Span]) -> bool:
        """By a next sentence such as "They refused."."""
        return any(
            end - start <= _MAX_RETRACTION and _RETRACTION.fullmatch(_roles(self._plan, text[start:end]))
            for start, end in following
        )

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
        return bool(ANY_DOUBT.search(_roles(self._plan, text)))


def _word_at(text: str, offset: int) -> str:
    if not text[offset].isalnum():
        return ""
    start, earliest = offset, max(0, offset - _MAX_WORD)
    while start > earliest and text[start - 1].isalnum():
        start -= 1
    found = WORD.match(text, start, offset + _MAX_WORD)
    return found[0] if found else ""


@lru_cache(maxsize=1)
def _doubtful_title() -> re.Pattern[str]:
    return re.compile(rf"\b(?:{'|'.join(english()['doubtfulTitles'])})\b", re.IGNORECASE)


@lru_cache(maxsize=4096)
def _roles(plan: Plan, text: str) -> str:
    """Remembered, because many notes share their headings."""
    return Sentence(without_markup(_CALLOUT_MARK.sub(r"\1 ", text)), plan).roles()
