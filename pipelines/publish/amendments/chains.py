"""What the amendments in a family say of each entity that they amend, directly or through one another."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace
from typing import NamedTuple

from msgspec import structs

from extractors.evidence import Evidence, PassedOver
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
from pipelines.publish.resolving.entity_rows import LookedUpEntity, Setting, fields_of
from pipelines.publish.resolving.mentions import (
    GIVES_NO_VALUE,
    NO_VALUE,
    SENTENCE_END,
    citing,
    first_mention,
    is_excluded,
    section_at,
)

_CONTEXT = 300  # characters on each side of a value
_MAX_LISTED = 5  # possible originals, in a finding
_MAX_NAMING_WORDS = 200  # characters


class _Days(NamedTuple):
    """The first and the last of the days on which an amendment may take effect."""

    earliest: str
    latest: str


_ANY_DAY = _Days("", NEVER)


class Ties(NamedTuple):
    """The entities that one entity may amend."""

    matches: dict[str, Identification]  # by its words
    named: list[str]  # by a property or a decision, also where a name is that of several


class _Link(NamedTuple):
    """What one amendment amends directly, and how sure that is."""

    originals: list[str]
    state: State  # AMBIGUOUS where it amends at most one of them


class Chains:
    """Links each amendment to its originals, and passes its changes on to them."""

    def __init__(
        self,
        setting: Setting,
        entity_type: EntityType,
        entities: Mapping[str, LookedUpEntity],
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
        """What the others mean to each entity, by its id. `ties` has each entity that is an amendment."""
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

    def _link(self, entity: LookedUpEntity, ties: Ties) -> None:
        """Resolves an amendment's fields with the originals that its words name, and notes what it amends."""
        best = best_of(ties.matches)
        by_words = Amending(
            originals=self._link_evidence(fields_of(self._setting, self._type, entity), best),
            fits=any(match.fits for match in ties.matches.values()),
        )
        fields = fields_of(self._setting, self._type, structs.replace(entity, amending=by_words))
        self._told[entity.id] = by_words
        self._fields[entity.id] = fields
        link = fields.get(self._spec.of)
        if link is None or not link.candidates:
            return
        originals = [str(placed.value) for placed in link.candidates if placed.value in self._entities]
        state = link.state
        if len(originals) < len(link.candidates):  # a candidate names no single entity, so any that is tied may be it
            rejected = {placed.value for placed in link.rejected}
            originals = [original for original in sorted({*originals, *best, *ties.named}) if original not in rejected]
            state = State.AMBIGUOUS
        self._links[entity.id] = _Link([original for original in originals if original in self._entities], state)
        if link.method == PROSE and state == State.AMBIGUOUS:
            cause = f"it may be {' or '.join(originals[:_MAX_LISTED])}" if originals else "none in the vault fits"
            message = f"It names the {self._type.name} that it amends, but {cause}. Decide it, or add the original."
            self._report("unclear_amendment", entity.id, self._spec.of, message)

    def _link_evidence(self, fields: Mapping[str, Resolved], best: list[str]) -> list[PlacedEvidence]:
        """The best matches as evidence for an amendment's link, with a quote of the words that name its original.

        Without a match, those words stand as a reference that leads nowhere.
        """
        link = fields.get(self._spec.of)
        clues = [fields[clue].candidates[0] for clue in naming_clues(self._type, fields)]
        is_declared = link is not None and any(placed.item.method == DECLARED for placed in link.evidence)
        if not clues or (is_declared and not best):
            return []
        if best:
            targets = [Target(entity_id, is_id=True, exists=True) for entity_id in best]
        else:
            words = shorten(", ".join(str(placed.value) for placed in clues), _MAX_NAMING_WORDS)
            targets = [Target(words, is_id=False, exists=False)]
        cited = clues[0]
        item = structs.replace(cited.item, field=self._spec.of, method=PROSE, rule=LINK_BY_WORDS, score=None)
        return [
            PlacedEvidence(cited.path, structs.replace(item, value=target.value), target.value, target)
            for target in targets
        ]

    def _is_in_a_circle(self, entity_id: str) -> bool:
        """Whether links that are not in doubt lead from an amendment back to itself."""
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
        """Tells each entity that an amendment reaches what the amendment says of it."""
        reached = self._reached(entity_id)
        reached.pop(entity_id, None)
        statements = list(self._statements(entity_id))
        is_unread = "unreadable" in self._entities[entity_id].attached.values()
        for original, link_state in reached.items():
            told = self._told[original]
            applying = list(self._for_original(original, statements, reached))
            applying += self._by_section(entity_id, original, {statement.field for statement in statements})
            told.statements += [self._qualified(original, statement, link_state) for statement in applying]
            if is_unread:
                told.unread.append(entity_id)
        if reached and any(statement.earliest != statement.latest for statement in statements):
            message = "The day from which it amends is not known, so what it changes is undecided. Decide the day."
            self._report("unclear_amendment", entity_id, self._spec.start, message)

    def _for_original(
        self, original: str, statements: list[Statement], reached: Mapping[str, State]
    ) -> Iterator[Statement]:
        """An amendment's statements as they bear on one original, which it may reach through other amendments.

        To end one of those may end the contract, or undo that amendment's changes, or neither. So all that is in doubt.
        """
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
        """A doubt on each field of the original whose section the amendment cites, where no change to that was read.

        `stated` are the fields that the amendment has a statement on.
        """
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
            if citation := self._citation_of(section, entity_id, name):
                doubt = f"may change section {section}, where it stands"
                yield Statement(entity_id, name, [citation], State.AMBIGUOUS, days.earliest, days.latest, doubt)

    def _citation_of(self, section: str, entity_id: str, name: str) -> PlacedEvidence | None:
        """An amendment's first sentence that cites a section, as evidence without a value for a field."""
        for path in self._entities[entity_id].files:
            if mention := first_mention(citing(self._spec, section), name, self._text_of(path)):
                return PlacedEvidence(path, mention, None)
        return None

    def _sections_of(self, original: str) -> dict[str, str]:
        """By field, the number of the section whose prose gives it."""
        sections: dict[str, str] = {}
        for path, extraction in self._entities[original].files.items():
            for item in extraction.evidence:
                if item.method != DECLARED and (section := section_at(self._text_of(path), item.line)):
                    sections.setdefault(item.field, section)
        return sections

    def _qualified(self, original: str, statement: Statement, link_state: State) -> Statement:
        """A statement as one original is told it: no surer than the link, and in doubt if its old value recurs."""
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
        """What an amendment says of each field that amendments can change."""
        fields = self._fields[entity_id]
        days = self._days(fields)
        for name in passed_on(self._type):
            resolved = fields.get(name)
            if resolved and resolved.method in self._setting.confidences:  # which a formula is not
                if resolved.state == State.ABSENT:
                    continue
                if with_values := self._statements_with_values(entity_id, name, resolved, days):
                    yield from with_values
                    continue
            if words := self._words_without_value(entity_id, name):
                yield Statement(entity_id, name, [words], State.AMBIGUOUS, days.earliest, days.latest, "gives no value")

    def _statements_with_values(self, entity_id: str, name: str, resolved: Resolved, days: _Days) -> list[Statement]:
        """One statement for each swap of an old value for a new one, or else one for all the values that it gives."""
        swapped = [placed for placed in resolved.evidence if placed.item.rule in self._spec.swap_rules]
        if resolved.method == PROSE and swapped and len(swapped) % 2 == 0:
            old_values = swapped[::2]
            new_values = swapped[1::2]
            return [
                Statement(entity_id, name, [_passed(new)], State.INFERRED, *days, replaces=old.value)
                for old, new in zip(old_values, new_values, strict=True)
            ]
        values = self._stated(resolved)
        if not values:
            return []
        state = resolved.state
        if len(values) == 1 and len(resolved.candidates) > 1:  # those that it conflicted with are not passed on
            state = self._setting.confidences[resolved.method]
        return [Statement(entity_id, name, [_passed(placed) for placed in values], state, days.earliest, days.latest)]

    def _words_without_value(self, entity_id: str, name: str) -> PlacedEvidence | None:
        """Words such as "extended by a year", which say that the field changes, but not to what."""
        for path, extraction in self._entities[entity_id].files.items():
            for words in extraction.passed_over:
                if words.field == name and words.reason.endswith(NOTHING_STANDS_IN):
                    return PlacedEvidence(path, _without_value(words), None)
            regex = self._spec.mentions.get(name)
            if regex and (mention := first_mention(regex, name, self._text_of(path), self._spec.unless)):
                return PlacedEvidence(path, mention, None)
        return None

    def _days(self, fields: Mapping[str, Resolved]) -> _Days:
        """When an amendment with these fields takes effect. An unknown day may be any."""
        start = fields.get(self._spec.start)
        if not (start and start.candidates):
            return _ANY_DAY
        if start.state == State.AMBIGUOUS and len(start.candidates) == 1:
            return _ANY_DAY
        days = [str(placed.value) for placed in start.candidates]
        naming = {placed.value for clue in naming_clues(self._type, fields) for placed in fields[clue].candidates}
        if start.state < State.EXTRACTED and naming.intersection(days):  # it is most likely the original's date
            return _ANY_DAY
        return _Days(min(days), max(days))

    def _stated(self, resolved: Resolved) -> list[PlacedEvidence]:
        """The values that it gives the original. A model's "no" without a quote says only that it saw no "yes"."""
        if resolved.method in (DECLARED, STEWARD):
            return resolved.candidates or resolved.evidence[:1]
        stating = [
            placed
            for placed in resolved.evidence
            if placed.item.method == resolved.method and placed.item.quote and not self._is_excluded(placed)
        ]
        values = []
        for candidate in resolved.candidates:
            if same := [placed for placed in stating if placed.value == candidate.value]:
                values.append(same[0])
        return values

    def _is_excluded(self, placed: PlacedEvidence) -> bool:
        """Whether its sentence speaks of the amendment itself, or of how things stood before."""
        if not self._spec.unless or placed.item.rule in self._spec.change_rules:
            return False
        item = placed.item
        text = self._text_of(placed.path)
        start = _offset_of_words(item, text)
        before = SENTENCE_END.split(text[:start][-_CONTEXT:])[-1]
        after = text[start + len(item.words) :][:_CONTEXT]
        return is_excluded(self._spec.unless, before, after)

    def _report(self, kind: str, entity_id: str, name: str, message: str) -> None:
        """Adds a finding on an amendment's field, at its line in the primary file, or else at the top of that."""
        path = next(iter(self._entities[entity_id].files))
        resolved = self._fields[entity_id].get(name)
        evidence = resolved.evidence if resolved else []
        line = next((placed.item.line for placed in evidence if placed.path == path), 1)
        self._told[entity_id].findings.append(FindingRow(kind, path, line, name, message, self._type.name, entity_id))


def _passed(placed: PlacedEvidence) -> PlacedEvidence:
    """An amendment's own evidence, as its original gets it: of the method `amendment`."""
    return replace(placed, item=structs.replace(placed.item, method=AMENDMENT, score=None))


def _without_value(words: PassedOver) -> Evidence:
    """Words that were passed over, as evidence that their field changes."""
    return Evidence(
        field=words.field,
        value=None,
        line=words.line,
        quote=words.quote,
        words=words.words,
        method=AMENDMENT,
        rule=NO_VALUE,
        problem=GIVES_NO_VALUE,
        page=words.page,
    )


def _offset_of_words(item: Evidence, text: str) -> int:
    """Where the words of some evidence start in its file. If they are not found, where its quote or its line does."""
    line_start = sum(len(line) + 1 for line in text.split("\n")[: item.line - 1])
    quote_start = max(text.find(item.quote, line_start), line_start)
    return quote_start + max(item.quote.find(item.words), 0)


def _flat(text: str) -> str:
    """A text in lower case, with single spaces."""
    return " ".join(text.casefold().split())
