"""Where a rule found a value, and the evidence that shows it."""

from collections import Counter
from dataclasses import dataclass

from extractors.evidence import Evidence, Extraction, PassedOver
from extractors.note import MAX_QUOTE, Problem, Span
from extractors.patterns.layout import Block
from ontology_packs.confidence import Value

NO_WORDS: Span = (0, 0)
_MAX_PASSED_OVER = 3  # for each field


@dataclass(slots=True)
class Sighting:
    """Words that a rule tied to a field. It becomes evidence if it stands, and is passed over if it has a reason."""

    words: Span  # empty where a sentence says that there is no value
    field: str
    value: Value | None
    rule: str
    reason: str | None = None  # why it does not count
    is_change: bool = False  # it is said to replace an earlier value
    passage: Span = NO_WORDS  # to quote
    block: Block | None = None

    @property
    def stands(self) -> bool:
        return self.value is not None and not self.reason

    def reject(self, reason: str) -> None:
        """Makes it neither a value nor a change. An earlier reason stays."""
        self.reason = self.reason or reason
        self.is_change = False


def shifted(span: Span, offset: int) -> Span:
    return span[0] + offset, span[1] + offset


def as_extraction(sightings: list[Sighting], text: str, problems: list[Problem]) -> Extraction:
    """The evidence and what was passed over, in the order of the note. A text value keeps its first capitals."""
    extraction = Extraction(problems=problems)
    first_spellings: dict[tuple[str, str], str] = {}
    passed_over: Counter[str] = Counter()
    line = 1
    lines_counted_to = 0
    for sighting in _once_each(sightings):
        field = sighting.field
        start, end = sighting.words
        end = min(end, start + MAX_QUOTE)
        line += text.count("\n", lines_counted_to, start)
        lines_counted_to = start
        words = text[start:end]
        quote = _quote(text, (start, end), sighting.passage)
        if sighting.stands:
            value = sighting.value
            if isinstance(value, str):
                value = first_spellings.setdefault((field, value.casefold()), value)
            extraction.evidence.append(Evidence(field, value, line, quote, words, "pattern", sighting.rule))
        elif sighting.reason and words and passed_over[field] < _MAX_PASSED_OVER:
            passed_over[field] += 1
            extraction.passed_over.append(PassedOver(field, line, quote, words, sighting.reason))
    return extraction


def _once_each(sightings: list[Sighting]) -> list[Sighting]:
    """In the note's order. Of a field's sightings of the same words, the first that stands counts, or else the last."""
    kept: dict[tuple[Span, str], Sighting] = {}
    for sighting in sightings:
        place = (sighting.words, sighting.field)
        if place not in kept or not kept[place].stands:
            kept[place] = sighting
    return [kept[place] for place in sorted(kept)]


def _quote(text: str, words: Span, passage: Span) -> str:
    """As much of the passage as fits, from no earlier than the line on which the words start."""
    words_start, words_end = words
    passage_start, passage_end = passage
    room = MAX_QUOTE - (words_end - words_start)
    room_before = room * 2 // 3
    start = max(min(passage_start, words_start), words_start - room_before)
    if (line_end := text.rfind("\n", start, words_start)) >= 0:
        start = line_end + 1
    elif start > passage_start:  # not in the middle of a word
        start = max(start, text.find(" ", start, words_start))
    end = max(words_end, min(passage_end, start + MAX_QUOTE))
    return text[start:end].strip()
