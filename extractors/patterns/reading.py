"""One sentence, read for the values that it states."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator
from functools import lru_cache
from typing import NamedTuple

from extractors.patterns.doubt import ANY_DOUBT, PROPOSED
from extractors.patterns.follow_ups import MAY_UNDO, PREFACE, SAYS_THERE_IS_NONE, UNDOES, asks_for_a_fact, things_named
from extractors.patterns.grammar import FieldGrammar, Grammar
from extractors.patterns.linking import REVISED, UNCLEAR, linked_values
from extractors.patterns.markup import lowered
from extractors.patterns.mentions import Mention, find_quantities, unit_in_label
from extractors.patterns.roles import WordRole, broadly, shape
from extractors.patterns.sightings import Sighting
from extractors.patterns.tagging import MENTION, TERMS, Term, english, words_of
from extractors.patterns.token_rules import token_rule_matches
from ontology_packs.conventions import conventions_for

_ANCHOR, _RIVAL, _VALUE = WordRole.ANCHOR.value, WordRole.RIVAL.value, WordRole.VALUE.value
_OTHER, _NUMBER = WordRole.OTHER.value, WordRole.NUMBER.value
_QUALIFIED = shape("(?: [WORD NAME RIVAL PORTION IN] | NAME COMMA ) $")  # "list price", "in NC", "Raleigh, NC"
_STATED_WITH_OFFSET = shape("ANCHOR NOUN? [SHALL LINK COLON OF]+ VALUE OFFSET")  # "the fee is $750 per month"
_SMALL_UNIT = re.compile(r"day|week|wk", re.IGNORECASE)
_SHORT_MONTHS = re.compile(r"\d\d?m")  # while 45M is money
_LABELLED_TEXT = re.compile(r"\s*(?P<label>[^:]{1,60}):\s+(?P<value>\S.{0,120}?)[.\s]*")
_WHOLE_TEXT = re.compile(r"\s*(?P<label>)(?P<value>[^:\s][^:]{0,120}?)[.\s]*")
_NO_TEXT = shape("[NO NOT DASH]+ | WORD SLASH AN")  # "none", "n/a"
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

    lead: list[Term]  # to read ahead of a sentence that goes straight on about it
    is_doubted: bool
    is_shared: bool  # with another thing that has a value of this kind


class Sentence:
    def __init__(
        self,
        text: str,
        grammar: Grammar,
        fields: Iterable[FieldGrammar] = (),
        labels: tuple[str, ...] = (),
        title: str = "",
    ) -> None:
        self._text, self._grammar, self._labels = text, grammar, labels
        self._units: dict[int, str] = {}
        self._mentions = self._find_mentions(fields)
        self.kinds = [mention.kind for mention in self._mentions]
        edges = [0, *(edge for start, end, _ in self._mentions for edge in (start, end)), len(text)]
        between = [text[start:end].replace(MENTION, " ") for start, end in zip(edges[::2], edges[1::2], strict=True)]
        self._words = words_of(f" {MENTION} ".join(between))
        self.terms, self._starts = grammar.tagger.tag(self._words)
        self.roles = "".join([term.role for term in self.terms])  # as no field in particular sees them
        for context, role in _IN_CONTEXT if _NEEDS_CONTEXT.search(self.roles) else ():
            for found in context.finditer(self.roles):
                self._recast(found.end() - 1, TERMS[role])
        if WordRole.PEER in self.roles:
            self._doubt_other_entities(title)
        self.things = [self.terms[position] for position in things_named(self.roles)]

    def read_as_done(self) -> None:
        """In a ticked task "confirm" means "confirmed", while "propose" means only "proposed"."""
        if self.roles.startswith((WordRole.WORD, WordRole.HEDGE, WordRole.OFFER)) and not self.terms[0].names:
            past = self._grammar.tagger.in_the_past(self._words[self._starts[0]].lower())
            self._recast(
                0, past or TERMS[WordRole.GRANT if self.roles[0] == WordRole.WORD else WordRole(self.roles[0])]
            )

    def sightings(
        self, field: FieldGrammar, topic: Topic | None, *, is_answer: bool, prose: str = ""
    ) -> Iterator[Sighting]:
        """At the sentence's own offsets. An earlier sentence, or else a label, may say what this one is about.

        `prose` is the whole document, whose other dates and amounts may settle one that reads two ways.
        """
        if field.kind == "text":
            yield from self._labelled_text(field)
            return
        if field.kind not in self.kinds and not MAY_UNDO.search(self.roles) and "number" not in self.kinds:
            return
        roles = self._roles_for(field)
        topic = None if _ANCHOR in roles else topic
        lead = _roles_for(field.name, (topic and topic.lead) or _label_terms(self._grammar, self._labels))
        lead = lead if _ANCHOR in lead else ""
        whole = broadly(lead + (PREFACE.sub("", roles) if is_answer else roles))
        shift = len(whole) - len(roles)

        def token_rule(position: int) -> str | None:
            for name, start, end in token_rule_matches(
                field.rules.token_rules, self._words, self._starts[position - shift]
            ):
                if _RIVAL not in roles[bisect_right(self._starts, start) : bisect_left(self._starts, end)]:
                    return name
            return None

        is_about_it = bool(topic) or _ANCHOR in roles
        links = list(linked_values(whole, field.kind, bool(field.rules.share_of), token_rule, is_about_it=is_about_it))
        for position, rule, reason, is_change in links:
            start, end, _ = self._mentions[self.roles.count(_OTHER, 0, position - shift)]
            words = f"{self._text[start:end]} {self._units.get(start, '')}".strip()
            value, fault = field.read(words, conventions_for(words, prose or self._text))
            if isinstance(value, float) and value < 1 and _SMALL_UNIT.search(words):
                fault = "too short to be meant for this field"  # "3 days", near a field that counts months
            if topic and topic.is_doubted and rule == REVISED and WordRole.SETTLE not in roles:
                reason = reason or PROPOSED
            if topic and topic.is_shared:
                rule, is_change = UNCLEAR, False
            yield Sighting((start, end), field.name, value, rule, fault or reason, is_change and not reason)
        if not links and (_ANCHOR in roles or lead):
            is_undone = bool(UNDOES.match(lead + roles))
            if is_undone or SAYS_THERE_IS_NONE.match(lead + roles):
                yield Sighting((0, 0), field.name, None, REVISED, is_change=is_undone)

    def _doubt_other_entities(self, title: str) -> None:
        """An entity with a name is another one, unless the note's title has that name."""
        for found in _ANOTHER_ENTITY.finditer(broadly(self.roles)):
            name = found.lastgroup and self._words[self._starts[found.start(found.lastgroup)]].lower()
            if not name or name not in title.lower():
                self._recast(found.end() - 1, TERMS[WordRole.HEDGE])
        for found in _A_CLASS_OF_ENTITIES.finditer(self.roles):
            if _PLURAL.search(self._words[self._starts[found.end() - 1]]):
                self._recast(found.end() - 1, TERMS[WordRole.HEDGE])
        for found in _SOMEONES_OF_A_YEAR.finditer(self.roles):
            start, end, _ = self._mentions[self.roles.count(_OTHER, 0, found.start())]
            if _YEAR.fullmatch(self._text, start, end) and self._text[start:end] not in title:
                self._recast(found.end() - 1, TERMS[WordRole.HEDGE])

    def _find_mentions(self, fields: Iterable[FieldGrammar]) -> list[Mention]:
        mentions = find_quantities(self._text)
        for number, mention in enumerate(mentions):
            if mention.kind == "number" and (unit := self._unit_for(mention, mentions[number - 1] if number else None)):
                mentions[number] = mention._replace(kind=unit[0])
                self._units[mention.start] = unit[1]
            elif mention.kind == "money" and _SHORT_MONTHS.fullmatch(self._text, mention.start, mention.end):
                mentions[number] = mention._replace(kind="duration")
        for field in fields:
            if field.choice_finder:
                choices = [
                    Mention(*found.span(), field.kind) for found in field.choice_finder.finditer(lowered(self._text))
                ]
                mentions = _without_overlaps(mentions + choices)
        return mentions

    def _unit_for(self, number: Mention, previous: Mention | None) -> tuple[str, str] | None:
        """From a label, or from the figure before it in "from 36 months to 18"."""
        if not _ENDS_CLAUSE.match(self._text, number.end):
            return None
        if previous and self._text[previous.end : number.start] == " to ":
            words = self._text[previous.start : previous.end]
            return unit_in_label(words) or unit_in_label(f"{words}s")
        if number.end < len(self._text.rstrip(" .\n")):
            return None
        ahead = self._text[: number.start].strip()
        return next(filter(None, map(unit_in_label, [ahead] if ahead else self._labels)), None)

    def _recast(self, position: int, term: Term) -> None:
        self.terms[position] = term
        self.roles = self.roles[:position] + term.role + self.roles[position + 1 :]

    def _roles_for(self, field: FieldGrammar) -> str:
        parts = _roles_for(field.name, self.terms).split(_OTHER)
        marks = [_VALUE if kind == field.kind else _NUMBER if kind == "number" else _OTHER for kind in self.kinds]
        roles = "".join([part + mark for part, mark in zip(parts, [*marks, ""], strict=True)])
        if field.kind == "money" and (stated := _STATED_WITH_OFFSET.search(roles)):
            offset = stated.end() - 1
            if self._words[self._starts[offset]].lower() in english()["ratesOfPayment"]:
                roles = roles[:offset] + WordRole.NOUN + roles[offset + 1 :]
        return _FORBIDS.sub(WordRole.BAN, roles) if WordRole.FORBIDDEN in roles else roles

    def _labelled_text(self, field: FieldGrammar) -> Iterator[Sighting]:
        """Free text has no spelling to find it by, so it counts only after a label that is just the anchor."""
        found = _LABELLED_TEXT.fullmatch(self._text) or _WHOLE_TEXT.fullmatch(self._text)
        if not found or not (label := found["label"] or (self._labels[1:] and self._labels[0])):
            return
        if _roles_for(field.name, _label_terms(self._grammar, (label,))) != _ANCHOR + WordRole.COLON:
            return
        roles = broadly(Sentence(found["value"], self._grammar).roles)
        if not _NO_TEXT.match(roles):
            value, fault = field.read(found["value"])
            yield Sighting(
                found.span("value"), field.name, value, "label", "in doubt" if ANY_DOUBT.search(roles) else fault
            )


@lru_cache(maxsize=4096)
def _label_terms(grammar: Grammar, labels: tuple[str, ...]) -> list[Term]:
    """A heading, or a cell's two labels, as if they stood before the text: `first (second):`."""
    terms: list[Term] = []
    for label in labels:
        sentence = Sentence(label, grammar, title=label)
        own = sentence.things[:1] if asks_for_a_fact(sentence.roles) else sentence.terms
        terms += [TERMS[WordRole.OPEN], *own, TERMS[WordRole.CLOSE]] if terms else own
    while terms and terms[-1].role in (WordRole.COLON, WordRole.DASH, WordRole.QUESTION):
        terms.pop()
    return [*terms, TERMS[WordRole.COLON]] if terms else []


def _roles_for(field_name: str, terms: list[Term]) -> str:
    roles = [
        _ANCHOR if field_name in term.names else WordRole.FORBIDDEN if field_name in term.forbidden_by else term.role
        for term in terms
    ]
    for position, term in enumerate(terms):
        if term.is_bare and _QUALIFIED.search("".join(roles[max(0, position - 2) : position])):
            roles[position] = term.role
    return "".join(roles)


def _without_overlaps(mentions: list[Mention]) -> list[Mention]:
    kept: list[Mention] = []
    for mention in sorted(mentions, key=lambda mention: (mention.start, -mention.end)):
        if not kept or mention.start >= kept[-1].end:
            kept.append(mention)
    return kept
