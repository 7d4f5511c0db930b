"""Where a rule found a value, and the evidence that shows it."""

from dataclasses import dataclass

from extractors.evidence import Evidence, Extraction, PassedOver
from extractors.note import MAX_QUOTE, Problem, Span
from extractors.patterns.layout import Block
from ontology_packs.confidence import Value

_MAX_PASSED_OVER = 3  # for each field


@dataclass(slots=True)
class Sighting:
    words: Span  # empty where a sentence says that there is no value
    field: str
    value: Value | None
    rule: str
    reason: str | None = None  # why it does not count
    is_change: bool = False
    passage: Span = (0, 0)
    block: Block | None = None

    @property
    def stands(self) -> bool:
        return self.value is not None and not self.reason


def as_extraction(sightings: list[Sighting], text: str, problems: list[Problem]) -> Extraction:
    """In the order of the note. Words that several rules found count once, and a text keeps its first capitals."""
    extraction, line, counted_to = Extraction(problems=problems), 1, 0
    spellings: dict[tuple[str, str], str] = {}
    passed_over: dict[str, int] = {}
    strongest_last = [*sightings, *(sighting for sighting in reversed(sightings) if sighting.stands)]
    for ((start, end), field), sighting in sorted({(each.words, each.field): each for each in strongest_last}.items()):
        line += text.count("\n", counted_to, start)
        counted_to, end = start, min(end, start + MAX_QUOTE)
        place = (line, _quote(text, (start, end), sighting.passage), text[start:end])
        if sighting.stands:
            value = sighting.value
            value = spellings.setdefault((field, value.casefold()), value) if isinstance(value, str) else value
            extraction.evidence.append(Evidence(field, value, *place, "pattern", sighting.rule))
        elif sighting.reason and start < end and (count := passed_over.get(field, 0)) < _MAX_PASSED_OVER:
            passed_over[field] = count + 1
            extraction.passed_over.append(PassedOver(field, *place, sighting.reason))
    return extraction


def _quote(text: str, words: Span, passage: Span) -> str:
    """As much of the passage as fits, from no earlier than the line on which the words start."""
    room = MAX_QUOTE - (words[1] - words[0])
    start = max(min(passage[0], words[0]), words[0] - room * 2 // 3)
    if (line_end := text.rfind("\n", start, words[0])) >= 0:
        start = line_end + 1
    elif start > passage[0]:
        start = max(start, text.find(" ", start, words[0]))
    return text[start : max(words[1], min(passage[1], start + MAX_QUOTE))].strip()
