"""Which of a field's values stand, when a note tells how it changed."""

import re
from functools import lru_cache
from itertools import takewhile

from extractors.patterns.grammar import Grammar
from extractors.patterns.linking import REVISED, UNCLEAR
from extractors.patterns.markup import without_markup
from extractors.patterns.sightings import Sighting
from extractors.patterns.tagging import english

CHANGED_LATER = "changed by a later statement"
_EARLIER, _UNMARKED, _LATER = -1, 0, 1
_CLAUSE_END = re.compile(r"[,;](?!\d)| (?:but|and|while|whereas) ")
_MAX_CLAUSE = 300  # characters on each side of a value


def mark_outdated(sightings: list[Sighting], prose: str, grammar: Grammar) -> None:
    """Takes one field's sightings, in the order of the note. Where nothing says which is current, all stand."""
    for sighting in takewhile(lambda sighting: sighting.reason or sighting.rule == UNCLEAR, sightings):
        sighting.reason = sighting.reason or "perhaps about something else"
    # A change to what the field cannot hold, such as another currency, still ends the value before it.
    sightings = [
        sighting for sighting in sightings if not sighting.reason or (sighting.is_change and sighting.value is None)
    ]
    if len({sighting.value for sighting in sightings}) < 2:
        return
    stages = [_stage(sightings, number, prose, grammar) for number in range(len(sightings))]
    change: Sighting | None = None
    for sighting, stage in zip(reversed(sightings), reversed(stages), strict=True):
        # A log may run newest first, so a change elsewhere in the note does not undo a final or a changed value.
        is_firm = sighting.is_change or stage == _LATER
        if change and sighting.value != change.value and (not is_firm or _follows_on(change, sighting)):
            sighting.reason = CHANGED_LATER
        elif sighting.is_change and not change:
            change = sighting
    standing = [(sighting, stage) for sighting, stage in zip(sightings, stages, strict=True) if not sighting.reason]
    latest = max((stage for _, stage in standing), default=_UNMARKED)
    latest_cell = max((stage for sighting, stage in standing if _is_cell(sighting)), default=_EARLIER)
    current = {sighting.value for sighting, stage in standing if stage == latest}
    for sighting, stage in standing:
        is_outdated = (stage, latest) == (_EARLIER, _LATER) or (_is_cell(sighting) and stage < latest_cell)
        if is_outdated and sighting.value not in current:
            sighting.reason = "from an earlier version"


def _follows_on(change: Sighting, earlier: Sighting) -> bool:
    return change.rule == REVISED or change.block == earlier.block


def _is_cell(sighting: Sighting) -> bool:
    return bool(sighting.block and sighting.block.row)


def _stage(sightings: list[Sighting], number: int, prose: str, grammar: Grammar) -> int:
    """By the value's own clause, or else by the nearest label or heading that tells."""
    sighting = sightings[number]
    if sighting.rule == UNCLEAR:
        return _UNMARKED
    assert sighting.block
    (start, end), (first, last) = sighting.words, sighting.passage
    first, last = (
        max(first, sighting.block.start, start - _MAX_CLAUSE),
        min(last, sighting.block.end, end + _MAX_CLAUSE),
    )
    if number and (previous := sightings[number - 1].words[1]) > first:
        first = found.end() if (found := _CLAUSE_END.search(prose, previous, start)) else previous
    if number + 1 < len(sightings) and (following := sightings[number + 1].words[0]) < last:
        last = found.start() if (found := _CLAUSE_END.search(prose, end, following)) else end
    earlier, later = _stage_words(grammar.drafts)
    scopes = sighting.block.scopes[::-1]
    for start, end, *_ in [(first, last), *scopes[:2], *sighting.block.remarks, *scopes[2:]]:
        text = without_markup(prose[start:end]).strip()
        if stage := _EARLIER if earlier.search(text) else _LATER if later.search(text) else _UNMARKED:
            return stage
    return _UNMARKED


@lru_cache(maxsize=256)
def _stage_words(drafts: tuple[str, ...]) -> list[re.Pattern[str]]:
    lists = ([*english()["earlier"], *map(re.escape, drafts)], english()["later"])
    return [re.compile(rf"\b(?:{'|'.join(words)})\b", re.IGNORECASE) for words in lists]
