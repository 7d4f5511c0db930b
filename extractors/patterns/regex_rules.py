"""A pack's regular expressions, run over a note's prose under a time limit."""

import re
import time
from bisect import bisect_right
from collections.abc import Iterator
from functools import cached_property, lru_cache, partial
from typing import Any, NamedTuple

from extractors.note import Problem, Span
from extractors.patterns.extent import Mention, whole_quantity, with_other_end
from extractors.patterns.grammar import FieldGrammar, Grammar
from extractors.patterns.markup import without_markup
from extractors.patterns.mentions import KINDS
from extractors.patterns.sightings import Sighting, shifted
from ontology_packs.coercion.conventions import conventions_for
from ontology_packs.rules import VALUE_MARK, RegexRule


class _TimeLimit(NamedTuple):
    """In seconds."""

    for_note: float
    for_character: float


ABOUT_SOMETHING_ELSE = "denied, or about something else"
_TIME_LIMIT = _TimeLimit(for_note=0.5, for_character=5e-6)
# A rule that keeps running out of time still gets enough for the notes on which it behaves.
_SHORT_TIME_LIMIT = _TimeLimit(for_note=0.001, for_character=3e-7)
_TIMEOUTS_FORGIVEN = 3
_QUOTED_AFTER_MATCH = 80  # characters
_LOOKED_BACK = 300  # characters, by `unlessAfter`
_MARGIN = 1000  # characters past `within`, so that a match that starts in time ends whole
_SENTENCE_END = re.compile(r"(?:[.;]\s|\n[ \t\r]*\n)\s*+(?=[A-Z\d(])")


class _FlatText:
    """Prose with each run of white space as one space, so that a rule need not care how lines wrap."""

    def __init__(self, prose: str) -> None:
        self.source = without_markup(prose)
        self.text = " ".join(self.source.split())

    @cached_property
    def _shifts(self) -> tuple[list[int], list[int]]:
        """Offsets in the flat text, and how many characters were dropped before each."""
        offsets = [0]
        dropped = [len(self.source) - len(self.source.lstrip())]
        for run in re.compile(r"\s\s+").finditer(self.source, dropped[0]):
            dropped.append(dropped[-1] + len(run[0]) - 1)
            offsets.append(run.end() - dropped[-1])
        return offsets, dropped

    def in_note(self, start: int, end: int) -> Span:
        """A span of the flat text, at the offsets of the prose."""
        offsets, dropped = self._shifts
        return start + dropped[bisect_right(offsets, start) - 1], end + dropped[bisect_right(offsets, end - 1) - 1]

    def sentence_up_to(self, offset: int) -> str:
        """The start of the sentence around an offset. A heading has no stop, so a blank line ends a sentence too."""
        start, end = self.in_note(max(0, offset - _LOOKED_BACK), offset + 1)
        return re.sub(r"\s+", " ", _SENTENCE_END.split(self.source[start : end - 1])[-1])


@lru_cache(maxsize=2)  # a note with and without its denied questions, which each part of its type reads in turn
def _flat_text(prose: str) -> _FlatText:
    return _FlatText(prose)


class _TimedRule:
    """A compiled regex rule, and how often it has run out of time in this process."""

    def __init__(self, field: FieldGrammar, rule: RegexRule) -> None:
        import regex

        self.field = field
        self.rule = rule
        self.timeouts = 0
        source = rule.regex.replace(VALUE_MARK, f"(?P<value>{field.spelling})")
        self._compiled = regex.compile(source, regex.IGNORECASE)
        self._unless_after = regex.compile(rule.unless_after, regex.IGNORECASE) if rule.unless_after else None

    def sightings(self, flat: _FlatText) -> list[Sighting]:
        """The matches that the rule keeps. Raises `TimeoutError`."""
        found = list(self._matches(flat))
        if self.rule.keep == "largest" and (standing := [sighting for sighting in found if sighting.stands]):
            return [max(standing, key=partial(_size, self.field))]
        return found

    def _matches(self, flat: _FlatText) -> Iterator[Sighting]:
        limit = _TIME_LIMIT if self.timeouts < _TIMEOUTS_FORGIVEN else _SHORT_TIME_LIMIT
        last_start = min(self.rule.within or len(flat.text), len(flat.text))
        text = flat.text[: last_start + _MARGIN]
        time_left = limit.for_note + limit.for_character * len(text)
        position = 0
        while position < last_start:
            if time_left <= 0:
                raise TimeoutError
            started = time.thread_time()
            found = self._compiled.search(text, position, timeout=time_left)
            if found is None or found.start() >= last_start:
                return
            is_excluded = self._is_excluded(flat, max(found.start("value"), 0), time_left)
            time_left -= time.thread_time() - started
            position = max(found.end(), position + 1)
            passage = flat.in_note(found.start(), min(found.end() + _QUOTED_AFTER_MATCH, len(text)))
            spans = [self._whole(flat, span, found.end()) for span in found.spans("value")]
            if None in spans:
                continue
            for span in filter(None, spans):
                if sighting := self._sighting(flat, span, passage, is_excluded=is_excluded):
                    yield sighting
            if self.rule.keep == "first" and not is_excluded:
                return

    def _sighting(self, flat: _FlatText, span: Span, passage: Span, *, is_excluded: bool) -> Sighting | None:
        """Reads the value at a span of the flat text, unless that is blank."""
        start, end = span
        words = flat.text[start:end].strip()
        if not words:
            return None
        start = flat.text.index(words, start)
        value, fault = self.field.read(self.rule.means or words, conventions_for(words, flat.text))
        reason = ABOUT_SOMETHING_ELSE if is_excluded else fault
        in_note = flat.in_note(start, start + len(words))
        return Sighting(in_note, self.field.name, value, self.rule.name, reason, passage=passage)

    def _whole(self, flat: _FlatText, value: Span, match_end: int) -> Span | None:
        """A `{value}` with all that might belong to it, or None if it is no quantity. A rule's own group stays."""
        start, end = value
        if self.field.kind not in KINDS or VALUE_MARK not in self.rule.regex or start == end:
            return start, end
        # In the note's own lines, so that the next paragraph does not touch it.
        first, last = flat.in_note(start, end)
        whole = whole_quantity(flat.source, Mention(first, last, self.field.kind))
        if whole is None:
            return None
        whole = with_other_end(flat.source, whole)
        whole_start = start - _flat_length(flat.source[whole.start : first])
        whole_end = end + _flat_length(flat.source[last : whole.end])
        # A rule such as "{value} million" has said what its number counts.
        unit = flat.text[end:whole_end].strip().lower()
        is_unit_of_rule = self.field.kind == "number" and whole_end <= match_end and unit in _words_of(self.rule)
        return whole_start, (end if is_unit_of_rule else whole_end)

    def _is_excluded(self, flat: _FlatText, value_start: int, time_left: float) -> bool:
        unless = self._unless_after
        return bool(unless and unless.search(flat.sentence_up_to(value_start), timeout=time_left))


def _words_of(rule: RegexRule) -> list[str]:
    """The words in a rule's regex after its `{value}`."""
    return re.findall("[a-z]{2,}", rule.regex.partition(VALUE_MARK)[2].lower())


def _flat_length(text: str) -> int:
    return len(re.sub(r"\s+", " ", text))


def _size(field: FieldGrammar, sighting: Sighting) -> Any:
    """What `keep: largest` compares: of "EUR 900", the amount."""
    return float(str(sighting.value).split()[1]) if field.keeps_currency else sighting.value


@lru_cache(maxsize=256)
def _timed_rules(grammar: Grammar) -> list[_TimedRule]:
    return [_TimedRule(field, rule) for field in grammar.fields for rule in field.rules.regex_rules]


def regex_sightings(
    prose: str, files: list[Span], grammar: Grammar, filled: set[str]
) -> tuple[list[Sighting], list[Problem]]:
    """What the regex rules find. `filled` names the fields that have a value already, and so need no fallback.

    Each file of a mail has its own opening and its own first match, so that two which disagree both show.
    """
    sightings: list[Sighting] = []
    problems: list[Problem] = []
    for start, end in files:
        in_file, timeouts = _in_one_file(prose[start:end], grammar, filled)
        for sighting in in_file:
            sighting.words = shifted(sighting.words, start)
            sighting.passage = shifted(sighting.passage, start)
        sightings += in_file
        problems += [timeout for timeout in timeouts if timeout not in problems]
    return sightings, problems


def _in_one_file(prose: str, grammar: Grammar, filled: set[str]) -> tuple[list[Sighting], list[Problem]]:
    sightings: list[Sighting] = []
    problems: list[Problem] = []
    flat = _flat_text(prose)
    closed = set(filled)  # to fallbacks
    for timed in _timed_rules(grammar):
        if timed.rule.fallback and timed.field.name in closed:
            continue
        try:
            found = timed.sightings(flat)
        except TimeoutError:
            # What it found so far may lack a value that disagrees, and a fallback would answer in its place.
            timed.timeouts += 1
            closed.add(timed.field.name)
            message = (
                f"The rule {timed.rule.name!r} of {timed.field.name} ran out of time and gave no value. "
                "Simplify its regex: bound its repeats, and do not nest them."
            )
            problems.append(Problem("pattern_timeout", None, message))
        else:
            sightings += found
            closed.update(sighting.field for sighting in found if sighting.stands)
    return sightings, problems
