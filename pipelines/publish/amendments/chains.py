"""From the entities that may amend each other, to what each of them is told by the others."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace
from typing import NamedTuple

from msgspec import structs

from extractors.evidence import Evidence
from extractors.patterns.own_words import NOTHING_STANDS_IN
from extractors.resolution import PlacedEvidence, Resolved, Target
from index_store.generation.days import NEVER
from index_store.schema.tables import FindingRow
from ontology_packs.amendments import AMENDMENT
from ontology_packs.catalog import EntityType
from ontology_packs.confidence import DECLARED, STEWARD, State
from ontology_packs.errors import shorten
from pipelines.publish.amendments.originals import Identification, best_of, naming_clues
from pipelines.publish.resolving.amending import (
    LINK_BY_WORDS,
    PROSE,
    Amending,
    Statement,
    in_order,
    passed_on,
    unsettling,
)
from pipelines.publish.resolving.entity_rows import Entity, Setting, fields_of
from pipelines.publish.resolving.mentions import NO_VALUE, SENTENCE_END, citing, first_mention, is_excluded, section_at

_CONTEXT = 300  # characters on each side of a value
_MAX_LISTED = 5
_ANY_DAY = ["", NEVER]


class Ties(NamedTuple):
    """The entities that one entity may amend."""

    matches: dict[str, Identification]  # by its words
    named: list[str]  # by a property or a decision, also where a name is that of several


class _Link(NamedTuple):
    originals: list[str]
    state: State  # AMBIGUOUS where it amends at most one of them


class Chains:
    def __init__(
        self,
        setting: Setting,
        entity_type: EntityType,
        entities: Mapping[str, Entity],
        text_of: Callable[[str], str],
    ) -> None:
        assert entity_type.amendments
        self._setting = setting
        self._type = entity_type
        self._spec = entity_type.amendments
        self._entities = entities
        self._text_of = text_of
        self._fields: dict[str, dict[str, Resolved]] = {}
        self._links: dict[str, _Link] = {}
        self._told: defaultdict[str, Amending] = defaultdict(Amending)

    def told(self, ties: Mapping[str, Ties]) -> dict[str, Amending]:
        """By entity. `ties` has each of them that is an amendment."""
        for entity_id in sorted(ties):
            self._link(self._entities[entity_id], ties[entity_id])
        in_circles = [entity_id for entity_id in self._links if self._is_in_a_circle(entity_id)]
        for entity_id in in_circles:
            self._links[entity_id] = self._links[entity_id]._replace(state=State.AMBIGUOUS)
            message = f"It amends {self._links[entity_id].originals[0]}, which leads back to it. Correct one link."
            self._report("amendment_circle", entity_id, self._spec.of, message)
        for entity_id in self._links:
            self._pass_on(entity_id)
        for amending in self._told.values():
            amending.statements = in_order(amending.statements)
        return dict(self._told)

    def _link(self, entity: Entity, ties: Ties) -> None:
        by_words = Amending()
        best = best_of(ties.matches)
        by_words.originals = self._originals(fields_of(self._setting, self._type, entity), best)
        by_words.fits = any(found.fits for found in ties.matches.values())
        fields = fields_of(self._setting, self._type, structs.replace(entity, amending=by_words))
        self._told[entity.id] = by_words
        self._fields[entity.id] = fields
        link = fields.get(self._spec.of)
        if link is None or not link.candidates:
            return
        found = [str(placed.value) for placed in link.candidates if placed.value in self._entities]
        state = link.state
        if len(found) < len(link.candidates):
            rejected = {placed.value for placed in link.rejected}
            found = [each for each in sorted({*found, *best, *ties.named}) if each not in rejected]
            state = State.AMBIGUOUS
        self._links[entity.id] = _Link([original for original in found if original in self._entities], state)
        if link.method == PROSE and state == State.AMBIGUOUS:
            cause = f"it may be {' or '.join(found[:_MAX_LISTED])}" if found else "none in the vault fits"
            message = f"It names the {self._type.name} that it amends, but {cause}. Decide it, or add the original."
            self._report("unclear_amendment", entity.id, self._spec.of, message)

    def _originals(self, fields: Mapping[str, Resolved], best: list[str]) -> list[PlacedEvidence]:
        """As evidence for the link, quoting the words that name them. Without any, those words stand unresolved."""
        link = fields.get(self._spec.of)
        clues = [fields[clue].candidates[0] for clue in naming_clues(self._type, fields)]
        is_declared = link is not None and any(placed.item.method == DECLARED for placed in link.evidence)
        if not clues or (is_declared and not best):
            return []
        words = shorten(", ".join(str(placed.value) for placed in clues), 200)
        targets = [Target(entity_id, is_id=True, exists=True) for entity_id in best]
        item = structs.replace(clues[0].item, field=self._spec.of, method=PROSE, rule=LINK_BY_WORDS, score=None)
        return [
            PlacedEvidence(clues[0].path, structs.replace(item, value=target.value), target.value, target)
            for target in targets or [Target(words, is_id=False, exists=False)]
        ]

    def _is_in_a_circle(self, entity_id: str) -> bool:
        return self._reached(entity_id).get(entity_id, State.MISSING) > State.AMBIGUOUS

    def _reached(self, entity_id: str) -> dict[str, State]:
        """Each entity that it amends, directly or through others, with the weakest link on the best way there."""
        reached: dict[str, State] = {}
        ways = [(entity_id, State.EXTRACTED)]
        while ways:
            start, so_far = ways.pop()
            link = self._links.get(start, _Link([], State.MISSING))
            state = min(so_far, link.state)
            for original in link.originals:
                if state > reached.get(original, State.MISSING):
                    reached[original] = state
                    ways.append((original, state))
        return reached

    def _pass_on(self, entity_id: str) -> None:
        reached = self._reached(entity_id)
        reached.pop(entity_id, None)
        statements = list(self._statements(entity_id))
        is_unread = "unreadable" in self._entities[entity_id].attached.values()
        for original, link_state in reached.items():
            told = self._told[original]
            own = list(self._for_original(original, statements, reached))
            own += self._by_section(entity_id, original, {statement.field for statement in statements})
            told.statements += [self._about(original, statement, link_state) for statement in own]
            if is_unread:
                told.unread.append(entity_id)
        if reached and any(statement.earliest != statement.latest for statement in statements):
            message = "The day from which it amends is not known, so what it changes is undecided. Decide the day."
            self._report("unclear_amendment", entity_id, self._spec.start, message)

    def _for_original(
        self, original: str, statements: list[Statement], reached: Mapping[str, State]
    ) -> Iterator[Statement]:
        """To end an amendment may end the contract, or undo the amendment's changes, or neither."""
        between = [other for other in reached if other != original and original in self._reached(other)]
        for statement in statements:
            if statement.field != self._spec.ends or not between:
                yield statement
                continue
            yield structs.replace(statement, doubt=f"may end only {between[0]}")
            for other in between:
                changed = dict.fromkeys(each.field for each in self._statements(other))
                for name in changed:
                    yield unsettling(name, statement, f"may undo what {other} changed")

    def _by_section(self, entity_id: str, original: str, stated: set[str]) -> Iterator[Statement]:
        """It cites the section that the original's value stands in, and no change to that section was read."""
        if not self._spec.section or original in self._links:
            return
        fields = self._fields[entity_id]
        days = self._days(fields)
        sections = self._sections_of(original)
        understood = {sections[name] for name in stated if name in sections}
        for name, section in sections.items():
            is_denied = name in fields and fields[name].state == State.ABSENT
            if name not in self._spec.mentions or name in stated or section in understood or is_denied:
                continue
            for path in self._entities[entity_id].files:
                if mention := first_mention(citing(self._spec, section), name, self._text_of(path)):
                    words = [PlacedEvidence(path, mention, None)]
                    doubt = f"may change section {section}, where it stands"
                    yield Statement(entity_id, name, words, State.AMBIGUOUS, days[0], days[-1], doubt)
                    break

    def _sections_of(self, original: str) -> dict[str, str]:
        """By field, the number of the section whose prose gives it."""
        sections: dict[str, str] = {}
        for path, extraction in self._entities[original].files.items():
            for item in extraction.evidence:
                if item.method != DECLARED and (section := section_at(self._text_of(path), item.line)):
                    sections.setdefault(item.field, section)
        return sections

    def _about(self, original: str, statement: Statement, link_state: State) -> Statement:
        if link_state == State.AMBIGUOUS:
            return structs.replace(statement, doubt=f"may or may not amend this {self._type.name}")
        doubt = statement.doubt
        if statement.replaces is not None and self._occurrences(statement, original) > 1:
            doubt = "does not say which value it replaces"
        return structs.replace(statement, state=min(statement.state, link_state), doubt=doubt)

    def _occurrences(self, swap: Statement, original: str) -> int:
        """How often the words of a swap's old value stand in the original."""
        evidence = self._fields[swap.amendment][swap.field].evidence
        words = next(placed.item.words for placed in evidence if placed.value == swap.replaces)
        texts = [self._text_of(path) for path in self._entities[original].files]
        return _flat(" ".join(texts)).count(_flat(words))

    def _statements(self, entity_id: str) -> Iterator[Statement]:
        fields = self._fields[entity_id]
        days = self._days(fields)
        for name in passed_on(self._type):
            resolved = fields.get(name)
            if resolved and resolved.state == State.ABSENT and resolved.method in self._setting.confidences:
                continue
            if not resolved or resolved.method not in self._setting.confidences:
                yield from self._without_value(entity_id, name, days)
                continue
            swapped = [placed for placed in resolved.evidence if placed.item.rule in self._spec.swap_rules]
            if resolved.method == PROSE and swapped and len(swapped) % 2 == 0:
                for old, new in zip(swapped[::2], swapped[1::2], strict=True):
                    yield Statement(
                        entity_id, name, [_passed(new)], State.INFERRED, days[0], days[-1], replaces=old.value
                    )
            elif values := self._stated(resolved):
                is_left_alone = len(values) == 1 < len(resolved.candidates)
                state = self._setting.confidences[resolved.method] if is_left_alone else resolved.state
                yield Statement(entity_id, name, list(map(_passed, values)), state, days[0], days[-1])
            else:
                yield from self._without_value(entity_id, name, days)

    def _without_value(self, entity_id: str, name: str, days: list[str]) -> Iterator[Statement]:
        if words := self._words_without_value(entity_id, name):
            yield Statement(entity_id, name, [words], State.AMBIGUOUS, days[0], days[-1], "gives no value")

    def _words_without_value(self, entity_id: str, name: str) -> PlacedEvidence | None:
        """Words such as "extended by a year", which say that the field changes, but not to what."""
        for path, extraction in self._entities[entity_id].files.items():
            for words in extraction.passed_over:
                if words.field == name and words.reason.endswith(NOTHING_STANDS_IN):
                    place = (words.line, words.quote, words.words)
                    item = Evidence(name, None, *place, AMENDMENT, NO_VALUE, "it gives no value", page=words.page)
                    return PlacedEvidence(path, item, None)
            regex = self._spec.mentions.get(name)
            if regex and (mention := first_mention(regex, name, self._text_of(path), self._spec.unless)):
                return PlacedEvidence(path, mention, None)
        return None

    def _days(self, fields: Mapping[str, Resolved]) -> list[str]:
        """The days on which it may take effect, in their order. An unknown one may be any."""
        start = fields.get(self._spec.start)
        if not (start and start.candidates) or (start.state == State.AMBIGUOUS and len(start.candidates) == 1):
            return _ANY_DAY
        days = sorted(str(placed.value) for placed in start.candidates)
        named = {placed.value for clue in naming_clues(self._type, fields) for placed in fields[clue].candidates}
        if start.state < State.EXTRACTED and named.intersection(days):  # it is most likely the original's date
            return _ANY_DAY
        return days

    def _stated(self, resolved: Resolved) -> list[PlacedEvidence]:
        """The values that it gives the original. A model's "no" without a quote says only that it saw no "yes"."""
        if resolved.method in (DECLARED, STEWARD):
            return resolved.candidates or resolved.evidence[:1]
        stating = [
            placed
            for placed in resolved.evidence
            if placed.item.method == resolved.method and placed.item.quote and not self._is_excluded(placed)
        ]
        firsts = [next((p for p in stating if p.value == each.value), None) for each in resolved.candidates]
        return [placed for placed in firsts if placed]

    def _is_excluded(self, placed: PlacedEvidence) -> bool:
        """Whether its sentence speaks of the amendment itself, or of how things stood before."""
        if not self._spec.unless or placed.item.rule in self._spec.change_rules:
            return False
        item = placed.item
        text = self._text_of(placed.path)
        line_start = sum(len(line) + 1 for line in text.split("\n")[: item.line - 1])
        start = max(text.find(item.quote, line_start), line_start) + max(item.quote.find(item.words), 0)
        before = SENTENCE_END.split(text[:start][-_CONTEXT:])[-1]
        after = text[start + len(item.words) :][:_CONTEXT]
        return is_excluded(self._spec.unless, before, after)

    def _report(self, kind: str, entity_id: str, name: str, message: str) -> None:
        resolved = self._fields[entity_id].get(name)
        path = next(iter(self._entities[entity_id].files))
        line = next((p.item.line for p in (resolved.evidence if resolved else ()) if p.path == path), 1)
        self._told[entity_id].findings.append(FindingRow(kind, path, line, name, message, self._type.name, entity_id))


def _passed(placed: PlacedEvidence) -> PlacedEvidence:
    return replace(placed, item=structs.replace(placed.item, method=AMENDMENT, score=None))


def _flat(text: str) -> str:
    return " ".join(text.casefold().split())
