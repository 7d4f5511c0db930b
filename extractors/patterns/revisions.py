"""Which of a field's values stand, when a note tells how it changed."""

import re
from enum import IntEnum
from functools import lru_cache

from extractors.note import Span
from extractors.patterns.grammar import Grammar
from extractors.patterns.linking import REVISED, UNCLEAR
from extractors.patterns.markup import without_markup
from extractors.patterns.sightings import Sighting
from extractors.patterns.tagging import english

CHANGED_LATER = "changed by a later statement"
_CLAUSE_END = re.compile(r"[,;](?!\d)| (?:but|and|while|whereas) ")
_MAX_CLAUSE = 300  # characters on each side of a value


class _Version(IntEnum):
    """Which version of a document the words around a value say that it is from."""

    EARLIER = -1  # "draft", "originally"
    UNMARKED = 0
    LATER = 1  # "signed", "final"


_Versioned = list[tuple[Sighting, _Version]]


def mark_outdated(sightings: list[Sighting], prose: str, grammar: Grammar) -> None:
    """Gives a reason to each of one field's sightings that another replaces. Where nothing says which, all stand.

    They come in the order of the note.
    """
    _mark_changes_of_nothing(sightings)
    # A change to what the field cannot hold, such as another currency, still ends the value before it.
    contenders = [each for each in sightings if not each.reason or (each.is_change and each.value is None)]
    if len({sighting.value for sighting in contenders}) < 2:
        return
    versioned = [(each, _version(contenders, number, prose, grammar)) for number, each in enumerate(contenders)]
    _mark_changed(versioned)
    _mark_drafts([(sighting, version) for sighting, version in versioned if not sighting.reason])


def names_a_version(label: str, grammar: Grammar) -> bool:
    """Whether it has a word such as "draft" or "current"."""
    return any(words.search(label) for words in _version_words(grammar.drafts))


def _mark_changes_of_nothing(sightings: list[Sighting]) -> None:
    """A possible change counts only after a value that it might change."""
    for sighting in sightings:
        if sighting.reason:
            continue
        if sighting.rule != UNCLEAR:
            return
        sighting.reason = "perhaps about something else"


def _mark_changed(versioned: _Versioned) -> None:
    """The last change replaces the other values before it."""
    change: Sighting | None = None
    for sighting, version in reversed(versioned):
        if change is None:
            change = sighting if sighting.is_change else None
            continue
        # A log may run newest first, so a change elsewhere in the note does not undo a final or a changed value.
        is_firm = sighting.is_change or version == _Version.LATER
        if sighting.value != change.value and (not is_firm or _follows_on(change, sighting)):
            sighting.reason = CHANGED_LATER


def _mark_drafts(standing: _Versioned) -> None:
    """A later version outranks an earlier one. Among cells, an unmarked one also ranks between the two."""
    latest = max((version for _, version in standing), default=_Version.UNMARKED)
    latest_cell = max((version for sighting, version in standing if _is_cell(sighting)), default=_Version.EARLIER)
    current_values = {sighting.value for sighting, version in standing if version == latest}
    for sighting, version in standing:
        is_draft_of_final = version == _Version.EARLIER and latest == _Version.LATER
        is_older_cell = _is_cell(sighting) and version < latest_cell
        if (is_draft_of_final or is_older_cell) and sighting.value not in current_values:
            sighting.reason = "from an earlier version"


def _follows_on(change: Sighting, earlier: Sighting) -> bool:
    return change.rule == REVISED or change.block == earlier.block


def _is_cell(sighting: Sighting) -> bool:
    return bool(sighting.block and sighting.block.row)


def _version(sightings: list[Sighting], number: int, prose: str, grammar: Grammar) -> _Version:
    """The version of one of the sightings: by its own clause, or else by the nearest label or heading that tells."""
    sighting = sightings[number]
    if sighting.rule == UNCLEAR:
        return _Version.UNMARKED
    assert sighting.block
    labels = [(scope.start, scope.end) for scope in reversed(sighting.block.scopes)]
    row_and_column = labels[:2]  # if it is a cell
    nearest_first = [_own_clause(sightings, number, prose), *row_and_column, *sighting.block.remarks, *labels[2:]]
    earlier_words, later_words = _version_words(grammar.drafts)
    for start, end in nearest_first:
        text = without_markup(prose[start:end]).strip()
        if earlier_words.search(text):
            return _Version.EARLIER
        if later_words.search(text):
            return _Version.LATER
    return _Version.UNMARKED


def _own_clause(sightings: list[Sighting], number: int, prose: str) -> Span:
    """The part of a sighting's sentence or cell that is about it, and not about the sightings on either side."""
    sighting = sightings[number]
    assert sighting.block
    words_start, words_end = sighting.words
    passage_start, passage_end = sighting.passage
    start = max(passage_start, sighting.block.start, words_start - _MAX_CLAUSE)
    end = min(passage_end, sighting.block.end, words_end + _MAX_CLAUSE)
    if number > 0:
        _, previous_end = sightings[number - 1].words
        if previous_end > start:
            boundary = _CLAUSE_END.search(prose, previous_end, words_start)
            start = boundary.end() if boundary else previous_end
    if number + 1 < len(sightings):
        next_start, _ = sightings[number + 1].words
        if next_start < end:
            boundary = _CLAUSE_END.search(prose, words_end, next_start)
            end = boundary.start() if boundary else words_end
    return start, end


@lru_cache(maxsize=256)
def _version_words(drafts: tuple[str, ...]) -> tuple[re.Pattern[str], re.Pattern[str]]:
    """The regexes for an earlier version, with a pack's `drafts`, and for a later one."""
    earlier = [*english()["earlier"], *map(re.escape, drafts)]
    return _any_word(earlier), _any_word(english()["later"])


def _any_word(regexes: list[str]) -> re.Pattern[str]:
    return re.compile(rf"\b(?:{'|'.join(regexes)})\b", re.IGNORECASE)
