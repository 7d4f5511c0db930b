"""What a note is speaking of, kept in mind so that "it was cut to 5%" can be read a sentence later."""

from extractors.patterns.doubt import ASKED, PROPOSED, TAKEN_BACK
from extractors.patterns.follow_ups import RETRACTS, confirms, is_question, passes_on_doubt
from extractors.patterns.grammar import FieldGrammar
from extractors.patterns.layout import Block
from extractors.patterns.reading import Sentence, Topic
from extractors.patterns.roles import WordRole
from extractors.patterns.sightings import Sighting
from extractors.patterns.tagging import TERMS

_MEMORY = 3  # sentences
_MOST_COMPARED = 9  # sightings of one sentence, so that a long list costs time in proportion


class Subject:
    """A sentence that names a field, and what the next few have said about it."""

    def __init__(self, sentence: Sentence, block: Block, fields: list[FieldGrammar], sightings: list[Sighting]) -> None:
        self.fields = fields
        self._sentence = sentence
        self._fields_with_values = {sighting.field for sighting in sightings}
        self._kinds_of_others: set[str] = set()  # the kinds of value that something else has had since
        # Of the last sentence that spoke of it.
        self._roles = sentence.roles
        self._sightings = sightings
        self._block = block
        self._is_doubted = passes_on_doubt(sentence.roles)
        self._sentences_since = 0

    @property
    def is_open_question(self) -> bool:
        return self._is_fresh and is_question(self._roles)

    @property
    def has_faded(self) -> bool:
        return self._sentences_since >= _MEMORY

    @property
    def _is_fresh(self) -> bool:
        """Whether the very last sentence spoke of it."""
        return self._sentences_since == 0

    def topic(self, field: FieldGrammar, block: Block) -> Topic | None:
        """The subject as a field sees it from the next sentence, which stands in `block`."""
        things = self._sentence.things
        is_shared = field.kind in self._kinds_of_others
        names_only_this_field = bool(things) and all(field.name in thing.names for thing in things)
        if not names_only_this_field:
            # Of several things, a later value can belong only to one that had such a value.
            if field.name not in self._fields_with_values:
                return None
            had_several = self._sentence.kinds.count(field.kind) > 1
            return Topic([], self._is_doubted, is_shared or had_several)
        is_next = self._is_fresh and block == self._block
        goes_straight_on = self.is_open_question or (is_next and WordRole.PAST not in self._roles)
        if not goes_straight_on:
            return Topic([], self._is_doubted, is_shared)
        lead = [things[0], TERMS[WordRole.COLON]]
        if self._is_doubted:
            lead.insert(0, TERMS[WordRole.HEDGE])
        return Topic(lead, self._is_doubted, is_shared)

    def hear(self, sentence: Sentence, block: Block, sightings: list[Sighting], *, is_short: bool) -> None:
        """Takes in a sentence that names nothing. It may confirm the subject, take it back, go on, or drift away."""
        roles = sentence.roles
        if not sightings and not passes_on_doubt(roles.replace(WordRole.HEDGE, "")):
            self._kinds_of_others.update(field.kind for field in self.fields if field.kind in sentence.kinds)
        if self._is_fresh and is_short:
            self._hear_reply(sentence, block)
        goes_on_about_it = bool(sightings) or (self._is_fresh and roles.startswith(WordRole.IT))
        if not goes_on_about_it:
            self._sentences_since += 1
            return
        self._roles = roles
        self._sightings = sightings
        self._block = block
        self._is_doubted = passes_on_doubt(roles) or (self._is_doubted and WordRole.SETTLE not in roles)
        self._sentences_since = 0

    def _hear_reply(self, reply: Sentence, block: Block) -> None:
        """Lets "We agreed." make facts of the last sentence's values, and "That was rejected." undo them."""
        has_no_figure = set(reply.kinds) <= {"date"}
        if has_no_figure and confirms(reply.roles, self._roles):
            fields = [sighting.field for sighting in self._sightings[:_MOST_COMPARED]]
            for sighting in self._sightings:
                # A yes to two values of one field does not say which.
                if sighting.reason in (ASKED, PROPOSED) and fields.count(sighting.field) == 1:
                    sighting.reason = None
        elif RETRACTS.fullmatch(reply.roles) and (block == self._block or self.is_open_question):
            for sighting in self._sightings:
                sighting.reject(TAKEN_BACK)
