"""One sentence, read for the values that it states."""

import re
from collections.abc import Iterable, Iterator
from functools import lru_cache

from extractors.note import Span
from extractors.patterns.doubt import ANY_DOUBT
from extractors.patterns.linking import linked_values
from extractors.patterns.markup import lowered
from extractors.patterns.mentions import Mention, find_quantities, unit_in_label
from extractors.patterns.plan import FieldPlan, Plan
from extractors.patterns.roles import Role, shape
from extractors.patterns.tagging import MENTION, TERMS, Tagged, Term
from ontology_packs.confidence import Value

_ANCHOR, _RIVAL, _VALUE = Role.ANCHOR.value, Role.RIVAL.value, Role.VALUE.value
_OTHER, _NUMBER, _PEER = Role.OTHER.value, Role.NUMBER.value, Role.PEER.value
_QUALIFIED = shape("(?: [WORD NAME RIVAL PORTION IN] | NAME COMMA ) $")  # "list price", "in NC", "Raleigh, NC"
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
_NAMES_A_THING = shape("(?<! OF ) (?<! OF THE ) [RIVAL WHOLE]")


class Sentence:
    """spaCy sees it only when its terms are asked for."""

    def __init__(
        self, text: str, plan: Plan, fields: Iterable[FieldPlan] = (), labels: tuple[str, ...] = (), title: str = ""
    ) -> None:
        self._text, self._plan, self._labels, self._title = text, plan, labels, title
        lower = lowered(text)
        self._mentions = find_quantities(lower)
        self._tagged: Tagged | None = None
        self._units: dict[int, str] = {}
        for number, mention in enumerate(self._mentions):
            if mention.kind == "number" and (unit := self._unit_for(mention)):
                self._mentions[number] = mention._replace(kind=unit[0])
                self._units[mention.start] = unit[1]
            elif mention.kind == "money" and _SHORT_MONTHS.fullmatch(text, mention.start, mention.end):
                self._mentions[number] = mention._replace(kind="duration")
        for field in fields:
            if field.choice_finder:
                self._mentions += [Mention(*found.span(), field.kind) for found in field.choice_finder.finditer(lower)]
                self._mentions = _without_overlaps(self._mentions)
        self._kinds = {mention.kind for mention in self._mentions}

    def may_state(self, field: FieldPlan) -> bool:
        return field.kind in self._kinds or (field.kind == "text" and (":" in self._text or bool(self._labels)))

    def values(self, field: FieldPlan, previous: "Sentence | None") -> Iterator[tuple[Span, Value, str]]:
        """The sentence before, or else a label, may say what this one is about."""
        if field.kind == "text":
            yield from self._labelled_text(field)
            return
        roles = _roles_for(field.name, self.tagged().terms)
        topic = previous.topic() if previous and _ANCHOR not in roles else []
        lead = _roles_for(field.name, topic or _label_terms(self._plan, self._labels))
        if _ANCHOR not in lead:
            lead = []
        mention_at, position = {}, -1
        for mention in self._mentions:
            position = roles.index(_OTHER, position + 1)
            mention_at[len(lead) + position] = mention
            roles[position] = _VALUE if mention.kind == field.kind else _NUMBER if mention.kind == "number" else _OTHER

        def token_rule(position: int) -> str | None:
            return self._token_rule(field, roles, position - len(lead)) if field.rules.token_rules else None

        for position, rule in linked_values("".join(lead + roles), field.kind, bool(field.rules.share_of), token_rule):
            start, end, _ = mention_at[position]
            words = f"{self._text[start:end]} {self._units.get(start, '')}".strip()
            value = field.value_of(words)
            # "3 days" near a field that counts months is about something else.
            if value is not None and not (isinstance(value, float) and value < 1 and _SMALL_UNIT.search(words)):
                yield (start, end), value, rule

    def roles(self) -> str:
        """As no field in particular sees them."""
        return "".join([term.role for term in self.tagged().terms])

    def topic(self) -> list[Term]:
        """The anchor that the next sentence may go on about, if this one names nothing else."""
        roles = self.roles()
        things = [self.tagged().terms[found.start()] for found in _NAMES_A_THING.finditer(roles)]
        if not things or not all(thing.names & things[0].names for thing in things):
            return []
        return [*([TERMS[Role.HEDGE]] if ANY_DOUBT.search(roles) else []), things[0], TERMS[Role.COLON]]

    def tagged(self) -> Tagged:
        if self._tagged is None:
            parts, position = [], 0
            text = self._text.replace(MENTION, " ")
            for start, end, _ in self._mentions:
                parts.append(text[position:start])
                position = end
            self._tagged = self._plan.tagger.tag(f" {MENTION} ".join([*parts, text[position:]]))
            self._hedge_other_entities(self._tagged)
        return self._tagged

    def _hedge_other_entities(self, tagged: Tagged) -> None:
        """One with a name is another one unless the note's title has that name."""
        roles = self.roles()
        for found in _ANOTHER_ENTITY.finditer(roles) if _PEER in roles else ():
            name = found.lastgroup and tagged.doc[tagged.starts[found.start(found.lastgroup)]].lower_
            if not name or name not in self._title.lower():
                tagged.terms[found.end() - 1] = TERMS[Role.HEDGE]

    def _unit_for(self, number: Mention) -> tuple[str, str] | None:
        if self._text[number.end :].strip(" .\n"):
            return None
        ahead = self._text[: number.start].strip()
        return next(filter(None, map(unit_in_label, [ahead] if ahead else self._labels)), None)

    def _token_rule(self, field: FieldPlan, roles: list[str], position: int) -> str | None:
        doc, _, starts = self.tagged()
        for name, start, end in self._plan.tagger.token_rule_matches(field.name, self._text, doc, starts[position]):
            if not any(role == _RIVAL and start < token < end for role, token in zip(roles, starts, strict=True)):
                return name
        return None

    def _labelled_text(self, field: FieldPlan) -> Iterator[tuple[Span, Value, str]]:
        """Free text has no spelling to find it by, so it counts only after a label that is just the anchor."""
        found = _LABELLED_TEXT.fullmatch(self._text) or _WHOLE_TEXT.fullmatch(self._text)
        if not found or not (label := found["label"] or (self._labels[1:] and self._labels[0])):
            return
        if _roles_for(field.name, _label_terms(self._plan, (label,))) != [_ANCHOR, Role.COLON]:
            return
        roles = Sentence(found["value"], self._plan).roles()
        if not (ANY_DOUBT.search(roles) or _NO_TEXT.match(roles)) and (value := field.value_of(found["value"])):
            yield found.span("value"), value, "label"


@lru_cache(maxsize=4096)
def _label_terms(plan: Plan, labels: tuple[str, ...]) -> list[Term]:
    """A heading, or a cell's two labels, as if they stood before the text: `first (second):`."""
    terms: list[Term] = []
    for label in labels:
        own = Sentence(label, plan, title=label).tagged().terms
        terms += [TERMS[Role.OPEN], *own, TERMS[Role.CLOSE]] if terms else own
    while terms and terms[-1].role in (Role.COLON, Role.DASH):
        terms.pop()
    return [*terms, TERMS[Role.COLON]] if terms else []


def _roles_for(field_name: str, terms: list[Term]) -> list[str]:
    roles = [_ANCHOR if field_name in term.names else term.role for term in terms]
    for position, term in enumerate(terms):
        if term.is_bare and _QUALIFIED.search("".join(roles[max(0, position - 2) : position])):
            roles[position] = term.role
    return roles


def _without_overlaps(mentions: list[Mention]) -> list[Mention]:
    kept: list[Mention] = []
    for mention in sorted(mentions, key=lambda mention: (mention.start, -mention.end)):
        if not kept or mention.start >= kept[-1].end:
            kept.append(mention)
    return kept
