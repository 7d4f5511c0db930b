"""A sentence that names a field, kept in mind while the next few may go on about it."""

from extractors.patterns.doubt import ASKED, PROPOSED, TAKEN_BACK
from extractors.patterns.follow_ups import RETRACTS, confirms, is_question, passes_on_doubt
from extractors.patterns.grammar import FieldGrammar
from extractors.patterns.layout import Block
from extractors.patterns.reading import Sentence, Topic
from extractors.patterns.roles import WordRole
from extractors.patterns.sightings import Sighting
from extractors.patterns.tagging import TERMS

_MEMORY = 3  # sentences


class Thread:
    def __init__(self, sentence: Sentence, block: Block, fields: list[FieldGrammar], sightings: list[Sighting]) -> None:
        self.fields, self._sentence, self._block = fields, sentence, block
        self._tied = {sighting.field for sighting in sightings}
        self._roles, self._sightings = sentence.roles, sightings  # of the last sentence that spoke of it
        self._is_doubted = passes_on_doubt(self._roles)
        self._distance = 0
        self._crossed: set[str] = set()  # the kinds of value that something else has had since

    @property
    def is_open_question(self) -> bool:
        return not self._distance and is_question(self._roles)

    @property
    def has_faded(self) -> bool:
        return self._distance >= _MEMORY

    def topic(self, field: FieldGrammar, block: Block) -> Topic | None:
        things = self._sentence.things
        if not things or not all(field.name in thing.names for thing in things):
            # Of several things, a later value can belong only to one that had such a value.
            is_shared = self._sentence.kinds.count(field.kind) > 1 or field.kind in self._crossed
            return Topic([], self._is_doubted, is_shared) if field.name in self._tied else None
        is_next = not self._distance and block == self._block
        goes_straight_on = self.is_open_question or (is_next and WordRole.PAST not in self._roles)
        lead = [*([TERMS[WordRole.HEDGE]] if self._is_doubted else []), things[0], TERMS[WordRole.COLON]]
        return Topic(lead if goes_straight_on else [], self._is_doubted, field.kind in self._crossed)

    def hear(self, sentence: Sentence, block: Block, sightings: list[Sighting], *, is_short: bool) -> None:
        """Takes in a sentence that names nothing."""
        roles = sentence.roles
        if not sightings and not passes_on_doubt(roles.replace(WordRole.HEDGE, "")):
            self._crossed.update(field.kind for field in self.fields if field.kind in sentence.kinds)
        if not self._distance and is_short:
            if set(sentence.kinds) <= {"date"} and confirms(roles, self._roles):
                for sighting in self._sightings:
                    is_alone = sum(other.field == sighting.field for other in self._sightings[:9]) == 1
                    if sighting.reason in (ASKED, PROPOSED) and is_alone:
                        sighting.reason = None
            elif RETRACTS.fullmatch(roles) and (block == self._block or self.is_open_question):
                for sighting in self._sightings:
                    sighting.reason, sighting.is_change = sighting.reason or TAKEN_BACK, False
        if sightings or (not self._distance and roles.startswith(WordRole.IT)):
            self._roles, self._sightings, self._block, self._distance = roles, sightings, block, 0
            self._is_doubted = passes_on_doubt(roles) or (self._is_doubted and WordRole.SETTLE not in roles)
        else:
            self._distance += 1
