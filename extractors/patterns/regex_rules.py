"""A pack's regular expressions, run over a note's prose under a time limit."""

import re
import time
from bisect import bisect_right
from collections.abc import Iterator
from functools import cached_property, lru_cache, partial
from typing import Any

from extractors.note import Problem, Span
from extractors.patterns.extent import Mention, whole_quantity, with_other_end
from extractors.patterns.grammar import FieldGrammar, Grammar
from extractors.patterns.markup import without_markup
from extractors.patterns.mentions import KINDS
from extractors.patterns.sightings import Sighting
from ontology_packs.conventions import conventions_for
from ontology_packs.rules import VALUE_MARK, RegexRule

ABOUT_SOMETHING_ELSE = "denied, or about something else"
# Seconds for a note, and for each of its characters.
_TIME_LIMIT = (0.5, 5e-6)
# A rule that keeps running out of time still gets enough for the notes on which it behaves.
_SHORT_TIME_LIMIT = (0.001, 3e-7)
_TIMEOUTS_FORGIVEN = 3
_QUOTED_AFTER_MATCH = 80
_LOOKED_BACK = 300  # characters
_SENTENCE_END = re.compile(r"(?:[.;]\s|\n[ \t\r]*\n)\s*+(?=[A-Z\d(])")


class _FlatText:
    """Prose with each run of white space as one space, so that a rule need not care how lines wrap."""

    def __init__(self, prose: str) -> None:
        self.source = without_markup(prose)
        self.text = " ".join(self.source.split())

    @cached_property
    def _shifts(self) -> tuple[list[int], list[int]]:
        """Offsets in the flat text, and how many characters were dropped before each."""
        offsets, dropped = [0], [len(self.source) - len(self.source.lstrip())]
        for run in re.compile(r"\s\s+").finditer(self.source, dropped[0]):
            dropped.append(dropped[-1] + len(run[0]) - 1)
            offsets.append(run.end() - dropped[-1])
        return offsets, dropped

    def in_note(self, start: int, end: int) -> Span:
        offsets, dropped = self._shifts
        return start + dropped[bisect_right(offsets, start) - 1], end + dropped[bisect_right(offsets, end - 1) - 1]

    def sentence_up_to(self, offset: int) -> str:
        """A heading has no full stop, so a blank line ends a sentence too."""
        start, end = self.in_note(max(0, offset - _LOOKED_BACK), offset + 1)
        return re.sub(r"\s+", " ", _SENTENCE_END.split(self.source[start : end - 1])[-1])


class _TimedRule:
    def __init__(self, field: FieldGrammar, rule: RegexRule) -> None:
        import regex

        self.field, self.rule, self.timeouts = field, rule, 0
        source = rule.regex.replace(VALUE_MARK, f"(?P<value>{field.spelling})")
        self._compiled = regex.compile(source, regex.IGNORECASE)
        self._unless_after = regex.compile(rule.unless_after, regex.IGNORECASE) if rule.unless_after else None

    def sightings(self, flat: _FlatText) -> list[Sighting]:
        """Raises `TimeoutError`."""
        found = list(self._matches(flat))
        if self.rule.keep == "largest" and (standing := [sighting for sighting in found if sighting.stands]):
            return [max(standing, key=partial(_size, self.field))]
        return found

    def _matches(self, flat: _FlatText) -> Iterator[Sighting]:
        for_note, for_character = _TIME_LIMIT if self.timeouts < _TIMEOUTS_FORGIVEN else _SHORT_TIME_LIMIT
        # The margin lets a match that starts in time end whole.
        last_start = min(self.rule.within or len(flat.text), len(flat.text))
        text = flat.text[: last_start + 1000]
        position, time_left = 0, for_note + for_character * len(text)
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
            for start, end in filter(None, spans):
                if words := flat.text[start:end].strip():
                    start = flat.text.index(words, start)
                    value, fault = self.field.read(self.rule.means or words, conventions_for(words, flat.text))
                    reason = ABOUT_SOMETHING_ELSE if is_excluded else fault
                    span = flat.in_note(start, start + len(words))
                    yield Sighting(span, self.field.name, value, self.rule.name, reason, passage=passage)
            if self.rule.keep == "first" and not is_excluded:
                return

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
        whole_end = end + _flat_length(flat.source[last : whole.end])
        # A rule such as "{value} million" has said what its number counts.
        unit = flat.text[end:whole_end].strip().lower()
        is_unit_of_rule = self.field.kind == "number" and whole_end <= match_end and unit in _words_of(self.rule)
        return start - _flat_length(flat.source[whole.start : first]), end if is_unit_of_rule else whole_end

    def _is_excluded(self, flat: _FlatText, value_start: int, time_left: float) -> bool:
        unless = self._unless_after
        return bool(unless and unless.search(flat.sentence_up_to(value_start), timeout=time_left))


def _words_of(rule: RegexRule) -> list[str]:
    """Those after its `{value}`."""
    return re.findall("[a-z]{2,}", rule.regex.partition(VALUE_MARK)[2].lower())


def _flat_length(text: str) -> int:
    return len(re.sub(r"\s+", " ", text))


def _size(field: FieldGrammar, sighting: Sighting) -> Any:
    """What `keep: largest` compares: of "EUR 900", the amount."""
    return float(str(sighting.value).split()[1]) if field.keeps_currency else sighting.value


@lru_cache(maxsize=256)
def _timed_rules(grammar: Grammar) -> list[_TimedRule]:
    return [_TimedRule(field, rule) for field in grammar.fields for rule in field.rules.regex_rules]


def regex_sightings(prose: str, grammar: Grammar, filled: set[str]) -> tuple[list[Sighting], list[Problem]]:
    """`filled` names the fields that have a value already."""
    sightings: list[Sighting] = []
    problems: list[Problem] = []
    if not (rules := _timed_rules(grammar)):
        return sightings, problems
    flat, closed = _FlatText(prose), set(filled)
    for timed in rules:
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
