"""One sentence, read for the values that it states.

A sentence is tagged once, as no field in particular sees it. Each field then marks its own anchors and values in
that string of roles, and `linking` says which of those values are its own.
"""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator
from functools import lru_cache
from typing import NamedTuple

from extractors.patterns.doubt import ANY_DOUBT, PROPOSED
from extractors.patterns.follow_ups import MAY_UNDO, PREFACE, SAYS_THERE_IS_NONE, UNDOES, asks_for_a_fact, things_named
from extractors.patterns.grammar import FieldGrammar, Grammar
from extractors.patterns.linking import REVISED, UNCLEAR, LinkedValue, linked_values
from extractors.patterns.markup import lowered
from extractors.patterns.mentions import Mention, Unit, find_quantities, unit_in_label
from extractors.patterns.roles import WordRole, broadly, shape
from extractors.patterns.sightings import NO_WORDS, Sighting
from extractors.patterns.tagging import MENTION, TERMS, TaggedPhrase, english, words_of
from extractors.patterns.token_rules import token_rule_matches
from ontology_packs.coercion.conventions import conventions_for

# As plain strings, which are quicker to reach than an enum's members.
_ANCHOR = WordRole.ANCHOR.value
_RIVAL = WordRole.RIVAL.value
_VALUE = WordRole.VALUE.value
_OTHER = WordRole.OTHER.value
_NUMBER = WordRole.NUMBER.value

_QUALIFIER_LENGTH = 2  # terms before a bare anchor
_QUALIFIED = shape("(?: [WORD NAME RIVAL PORTION IN] | NAME COMMA ) $")  # "list price", "in NC", "Raleigh, NC"
_STATED_WITH_OFFSET = shape("ANCHOR NOUN? [SHALL LINK COLON OF]+ VALUE OFFSET")  # "the fee is $750 per month"
_SMALL_UNIT = re.compile(r"day|week|wk", re.IGNORECASE)
_SHORT_MONTHS = re.compile(r"\d\d?m")  # while 45M is money
_LABELLED_TEXT = re.compile(r"\s*(?P<label>[^:]{1,60}):\s+(?P<value>\S.{0,120}?)[.\s]*")
_WHOLE_TEXT = re.compile(r"\s*(?P<label>)(?P<value>[^:\s][^:]{0,120}?)[.\s]*")
_NO_TEXT = shape("[NO NOT DASH]+ | WORD SLASH AN")  # "none", "n/a"
# "our previous deal", "in the Birch deal", "The Birch deal", "on Project Birch"
_ANOTHER_ENTITY = shape(
    """ELSEWHERE [WORD NAME]{0,2} PEER
     | (?: [IN ON FOR FROM] | LINK AT ) THE? (?P<name> NAME+ ) PEER | ^ THE (?P<subject> NAME+ ) PEER
     | [IN ON FOR FROM] PEER (?P<code_name> NAME )"""
)
# With a plural, "in retail deals" and "retail deals have" tell what is usual.
_A_CLASS_OF_ENTITIES = shape("(?: ^ | [IN ON FOR OF WITH PREPOSITION] ) [WORD NAME]{0,2} PEER")
_PLURAL = re.compile(r"[^s]s$")
_SOMEONES_OF_A_YEAR = shape("[THE LINK] OTHER PEER")  # "their 2019 deal"
_YEAR = re.compile(r"(?:19|20)\d\d")
_ENDS_CLAUSE = re.compile(r"\s*(?:$|[.,;()]|(?:in|on|at|after)\b)")
# "shall not", "agrees not to", "no owner shall", but neither "did not" nor "shall not be barred"
_FORBIDS = shape(
    """(?: (?<! LINK ) NOT | NOT (?= TO ) | NO (?= [^ LINK COMMA]{1,9} SHALL ) )
       (?! [^ COMMA]{0,5} BAN ) (?= [^ ANCHOR]{0,99} FORBIDDEN )"""
)
_PREDICATE = "(?: [SHALL LINK PERFECT NOW REMOVE] | CHANGE+ [TO FROM] )"
# A word whose role shows only in its context. It is the last of each match.
_NEEDS_CONTEXT = shape("[THIS THAT RETRACT OFFER WOULD] | [TO FROM] OTHER")
_IN_CONTEXT = [
    (shape(f"(?: THIS | (?: ^ | [COMMA SEMICOLON BUT AND COLON DASH] ) THAT ) (?= {_PREDICATE} )"), WordRole.IT),
    (shape("[THIS THAT] (?= CHANGE* [TO FROM] OTHER )"), WordRole.IT),
    # "takes it to 30 months", "was dropped to 5%"
    (
        shape(
            """(?<= . ) [WORD GRANT PLACE LINK] (?= (?: IT | THE [RIVAL WHOLE NOUN]{1,2} ) (?: FROM OTHER )? TO OTHER )
             | REMOVE (?= [TO FROM] OTHER )"""
        ),
        WordRole.CHANGE,
    ),
    # "That was a mistake: it is"
    (shape("^ IT LINK+ AN? RETRACT (?= [COLON SEMICOLON DASH] )"), WordRole.NOW),
    # "at their request"
    (shape("AT [THE WORD NAME LINK]{1,3} OFFER"), WordRole.WORD),
    # "agreed that it would be"
    (shape("SETTLE [THAT WE THE] [THE WORD NAME NOUN RIVAL WHOLE IT OTHER OF]{0,6} WOULD"), WordRole.LINK),
]


class Topic(NamedTuple):
    """What an earlier sentence spoke of, as one field sees it."""

    lead: list[TaggedPhrase]  # to read ahead of a sentence that goes straight on about it
    is_doubted: bool
    is_shared: bool  # with another thing that has a value of this kind


class Sentence:
    """A sentence with its mentions found and its words tagged.

    `fields` are those whose choices to look for. `labels` are the heading above it, or a cell's row and column, with
    the one that names its subject first. `title` is the note's.
    """

    def __init__(
        self,
        text: str,
        grammar: Grammar,
        fields: Iterable[FieldGrammar] = (),
        labels: tuple[str, ...] = (),
        title: str = "",
    ) -> None:
        self._text = text
        self._grammar = grammar
        self._labels = labels
        self._borrowed_units: dict[int, str] = {}  # of bare numbers, by their offsets
        self._mentions = self._find_mentions(fields)
        self.kinds = [mention.kind for mention in self._mentions]
        self._words = words_of(_with_placeholders(text, self._mentions))
        self.terms, self._first_words = grammar.tagger.tag(self._words)
        self.roles = "".join([term.role for term in self.terms])  # as no field in particular sees them
        self._recast_by_context()
        if WordRole.PEER in self.roles:
            self._doubt_other_entities(title)
        self.things = [self.terms[position] for position in things_named(self.roles)]

    def read_as_done(self) -> None:
        """Puts a ticked task's verb in the past: "confirm" means "confirmed", while "propose" means only "proposed"."""
        may_open_with_verb = self.roles.startswith((WordRole.WORD, WordRole.HEDGE, WordRole.OFFER))
        if not may_open_with_verb or self.terms[0].names:
            return
        if past := self._grammar.tagger.in_the_past(self._word_at(0).lower()):
            self._recast(0, past)
        elif self.roles[0] == WordRole.WORD:
            self._recast(0, TERMS[WordRole.GRANT])
        else:
            self._recast(0, TERMS[WordRole(self.roles[0])])

    def sightings(
        self, field: FieldGrammar, topic: Topic | None, *, is_answer: bool, prose: str = ""
    ) -> Iterator[Sighting]:
        """The values that the sentence ties to a field, at the sentence's own offsets.

        An earlier sentence's `topic`, or else a label, may say what this one is about. `prose` is the whole document,
        whose other dates and amounts may settle one that reads two ways.
        """
        if field.kind == "text":
            yield from self._labelled_text(field)
            return
        if field.kind not in self.kinds and not MAY_UNDO.search(self.roles) and "number" not in self.kinds:
            return
        roles = self._roles_for(field)
        names_the_field = _ANCHOR in roles
        if names_the_field:
            topic = None
        lead = self._lead(field, topic)
        links = self._links(field, lead, roles, is_answer=is_answer, is_about_it=names_the_field or bool(topic))
        for link in links:
            yield self._sighting(field, link, topic, prose or self._text)
        if not links and (names_the_field or lead):
            is_undone = bool(UNDOES.match(lead + roles))
            if is_undone or SAYS_THERE_IS_NONE.match(lead + roles):
                yield Sighting(NO_WORDS, field.name, None, REVISED, is_change=is_undone)

    # ---- Tagging, once for all fields

    def _find_mentions(self, fields: Iterable[FieldGrammar]) -> list[Mention]:
        """The quantities and the fields' choices, in order."""
        mentions: list[Mention] = []
        for mention in find_quantities(self._text):
            previous = mentions[-1] if mentions else None
            if mention.kind == "number" and (unit := self._unit_for(mention, previous)):
                self._borrowed_units[mention.start] = unit.words
                mention = mention._replace(kind=unit.kind)
            elif mention.kind == "money" and _SHORT_MONTHS.fullmatch(self._text, mention.start, mention.end):
                mention = mention._replace(kind="duration")
            mentions.append(mention)
        for field in fields:
            if field.choice_finder:
                matches = field.choice_finder.finditer(lowered(self._text))
                choices = [Mention(*found.span(), field.kind) for found in matches]
                mentions = _without_overlaps(mentions + choices)
        return mentions

    def _unit_for(self, number: Mention, previous: Mention | None) -> Unit | None:
        """The unit of a bare number: from a label, or from the figure before it in "from 36 months to 18"."""
        if not _ENDS_CLAUSE.match(self._text, number.end):
            return None
        if previous and self._text[previous.end : number.start] == " to ":
            words = self._text[previous.start : previous.end]
            return unit_in_label(words) or unit_in_label(f"{words}s")
        ends_the_sentence = number.end >= len(self._text.rstrip(" .\n"))
        if not ends_the_sentence:
            return None
        if own_label := self._text[: number.start].strip():
            return unit_in_label(own_label)
        for label in self._labels:
            if unit := unit_in_label(label):
                return unit
        return None

    def _recast_by_context(self) -> None:
        if not _NEEDS_CONTEXT.search(self.roles):
            return
        for context, role in _IN_CONTEXT:
            for found in context.finditer(self.roles):
                self._recast(found.end() - 1, TERMS[role])

    def _doubt_other_entities(self, title: str) -> None:
        """Makes a hedge of each word for an entity that is not this note's. One that the title names is this note's."""
        hedge = TERMS[WordRole.HEDGE]
        for found in _ANOTHER_ENTITY.finditer(broadly(self.roles)):
            name = self._word_at(found.start(found.lastgroup)) if found.lastgroup else None
            if not name or name.lower() not in title.lower():
                self._recast(found.end() - 1, hedge)
        for found in _A_CLASS_OF_ENTITIES.finditer(self.roles):
            if _PLURAL.search(self._word_at(found.end() - 1)):
                self._recast(found.end() - 1, hedge)
        for found in _SOMEONES_OF_A_YEAR.finditer(self.roles):
            mention = self._mention_from(found.start())
            year = self._text[mention.start : mention.end]
            if _YEAR.fullmatch(year) and year not in title:
                self._recast(found.end() - 1, hedge)

    def _recast(self, position: int, term: TaggedPhrase) -> None:
        self.terms[position] = term
        self.roles = _with_role(self.roles, position, term.role)

    def _word_at(self, position: int) -> str:
        """The first word of the term at a position."""
        return self._words[self._first_words[position]]

    def _mention_from(self, position: int) -> Mention:
        """The first mention at or after a position."""
        return self._mentions[self.roles.count(_OTHER, 0, position)]

    # ---- Reading, for one field

    def _roles_for(self, field: FieldGrammar) -> str:
        """The roles as a field sees them: its own words are ANCHOR, and mentions of its kind are VALUE."""
        roles, *after_each_mention = _with_anchors(field.name, self.terms).split(_OTHER)
        for kind, following in zip(self.kinds, after_each_mention, strict=True):
            roles += _role_of_mention(kind, field) + following
        if field.kind == "money" and (stated := _STATED_WITH_OFFSET.search(roles)):
            offset = stated.end() - 1
            if self._word_at(offset).lower() in english()["ratesOfPayment"]:
                roles = _with_role(roles, offset, WordRole.NOUN)
        if WordRole.FORBIDDEN in roles:
            roles = _FORBIDS.sub(WordRole.BAN, roles)
        return roles

    def _lead(self, field: FieldGrammar, topic: Topic | None) -> str:
        """The roles to read ahead of the sentence, from its topic or its labels. Empty unless they name the field."""
        terms = topic.lead if topic and topic.lead else _label_terms(self._grammar, self._labels)
        lead = _with_anchors(field.name, terms)
        return lead if _ANCHOR in lead else ""

    def _links(
        self, field: FieldGrammar, lead: str, roles: str, *, is_answer: bool, is_about_it: bool
    ) -> list[LinkedValue]:
        """The values that are tied to the field, at their positions in `roles`."""
        body = PREFACE.sub("", roles) if is_answer else roles
        with_lead = broadly(lead + body)
        shift = len(with_lead) - len(roles)
        links = linked_values(
            with_lead,
            field.kind,
            lambda position: self._token_rule_at(position - shift, field, roles),
            needs_whole=bool(field.rules.share_of),
            is_about_it=is_about_it,
        )
        if not shift:
            return list(links)
        return [link._replace(position=link.position - shift) for link in links]

    def _token_rule_at(self, position: int, field: FieldGrammar, roles: str) -> str | None:
        """The name of the first token rule that matches the value at a position, with no rival within the match."""
        for name, start, end in token_rule_matches(field.rules.token_rules, self._words, self._first_words[position]):
            matched = roles[bisect_right(self._first_words, start) : bisect_left(self._first_words, end)]
            if _RIVAL not in matched:
                return name
        return None

    def _sighting(self, field: FieldGrammar, link: LinkedValue, topic: Topic | None, document: str) -> Sighting:
        """Reads a linked value's words, and lets its topic cast doubt on it."""
        start, end, _ = self._mention_from(link.position)
        words = f"{self._text[start:end]} {self._borrowed_units.get(start, '')}".strip()
        value, fault = field.read(words, conventions_for(words, document))
        if isinstance(value, float) and value < 1 and _SMALL_UNIT.search(words):
            fault = "too short to be meant for this field"  # "3 days", near a field that counts months
        doubt = link.reason
        if topic and topic.is_doubted and link.rule == REVISED and WordRole.SETTLE not in self._roles_for(field):
            doubt = doubt or PROPOSED
        if topic and topic.is_shared:
            return Sighting((start, end), field.name, value, UNCLEAR, fault or doubt)
        return Sighting((start, end), field.name, value, link.rule, fault or doubt, link.is_change and not doubt)

    def _labelled_text(self, field: FieldGrammar) -> Iterator[Sighting]:
        """The text after a label that is just the anchor. Free text has no spelling by which to find it elsewhere."""
        found = _LABELLED_TEXT.fullmatch(self._text) or _WHOLE_TEXT.fullmatch(self._text)
        if not found:
            return
        is_cell = len(self._labels) > 1
        label = found["label"] or (self._labels[0] if is_cell else "")
        if not label or _with_anchors(field.name, _label_terms(self._grammar, (label,))) != _ANCHOR + WordRole.COLON:
            return
        roles = broadly(Sentence(found["value"], self._grammar).roles)
        if _NO_TEXT.match(roles):
            return
        value, fault = field.read(found["value"])
        reason = "in doubt" if ANY_DOUBT.search(roles) else fault
        yield Sighting(found.span("value"), field.name, value, "label", reason)


@lru_cache(maxsize=4096)
def _label_terms(grammar: Grammar, labels: tuple[str, ...]) -> list[TaggedPhrase]:
    """The terms of a heading, or of a cell's two labels, as if they stood before the text: `first (second):`."""
    terms: list[TaggedPhrase] = []
    for label in labels:
        sentence = Sentence(label, grammar, title=label)
        own = sentence.things[:1] if asks_for_a_fact(sentence.roles) else sentence.terms
        if terms:
            terms += [TERMS[WordRole.OPEN], *own, TERMS[WordRole.CLOSE]]
        else:
            terms += own
    while terms and terms[-1].role in (WordRole.COLON, WordRole.DASH, WordRole.QUESTION):
        terms.pop()
    return [*terms, TERMS[WordRole.COLON]] if terms else []


def _with_anchors(field_name: str, terms: list[TaggedPhrase]) -> str:
    """The terms' roles, with one field's words as ANCHOR or FORBIDDEN. A bare anchor must stand unqualified."""
    roles: list[str] = []
    for term in terms:
        if term.is_bare and _QUALIFIED.search("".join(roles[-_QUALIFIER_LENGTH:])):
            roles.append(term.role)
        elif field_name in term.names:
            roles.append(_ANCHOR)
        elif field_name in term.forbidden_by:
            roles.append(WordRole.FORBIDDEN)
        else:
            roles.append(term.role)
    return "".join(roles)


def _role_of_mention(kind: str, field: FieldGrammar) -> str:
    if kind == field.kind:
        return _VALUE
    return _NUMBER if kind == "number" else _OTHER


def _with_role(roles: str, position: int, role: str) -> str:
    return roles[:position] + role + roles[position + 1 :]


def _with_placeholders(text: str, mentions: list[Mention]) -> str:
    """The text with `MENTION` in the place of each mention, and nowhere else."""
    between: list[str] = []
    position = 0
    for mention in mentions:
        between.append(text[position : mention.start])
        position = mention.end
    between.append(text[position:])
    return f" {MENTION} ".join([part.replace(MENTION, " ") for part in between])


def _without_overlaps(mentions: list[Mention]) -> list[Mention]:
    """The mentions in order. Of two that overlap, the earlier stays, or else the longer."""
    kept: list[Mention] = []
    for mention in sorted(mentions, key=lambda mention: (mention.start, -mention.end)):
        if not kept or mention.start >= kept[-1].end:
            kept.append(mention)
    return kept
