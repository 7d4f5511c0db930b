"""Filling an entity's empty fields by their formulas, once all else is resolved."""

from collections.abc import Callable, Collection, Iterator, Mapping
from dataclasses import dataclass, field
from datetime import date, timedelta

from extractors.evidence import Evidence, Extraction
from extractors.patterns.own_words import NOTHING_STANDS_IN
from extractors.resolution import PlacedEvidence, Resolved
from index_store.disk.sql import json_list
from index_store.schema.tables import WorkedOutRow
from ontology_packs.catalog import EntityType
from ontology_packs.confidence import STEWARD, State, Value
from ontology_packs.formula_text import FORMULA
from ontology_packs.formulas.trees import formulas_in_order
from ontology_packs.formulas.working_out import FormulaResult, KnownInput, work_out

_DOUBTS = {
    State.UNREAD: "may stand in text that was not read",
    State.MISSING: "is missing",
    State.INVALID: "is invalid",
    State.AMBIGUOUS: "has conflicting values",
    State.INFERRED: "is only inferred",
}

# Given a field and its formula's evidence, it has the field's decisions judged again, and gives the rejected values.
Rejudge = Callable[[str, list[PlacedEvidence]], Collection[Value | None]]


@dataclass
class Workings:
    """One entity's formulas, and what came of each. `fill` changes `fields` and `changes_on` in place."""

    owner: EntityType
    files: Mapping[str, Extraction]  # the primary one first
    fields: dict[str, Resolved]
    changes_on: dict[str, str]  # by field, the first day on which its value may be another
    unread: Collection[str]  # the fields that a file which is not read might state
    day: str
    outcomes: dict[str, FormulaResult] = field(default_factory=dict)  # of the fields that a formula was left to fill
    unmet: dict[str, list[str]] = field(default_factory=dict)  # by field, the sources that its derived rule lacked
    overtaken: dict[str, str] = field(default_factory=dict)  # by field, how an amendment comes before its date

    def fill(self, decided: Collection[str], rejudge: Rejudge) -> None:
        """Works out each formula, inputs first, and fills the fields that nothing else gives a value.

        It also runs for the fields that are `decided`, since their decisions may rest on what it gives.
        """
        amendment_days = dict(self.changes_on)  # so far, it has no other days
        for name, formulas in formulas_in_order(self.owner).items():
            if name not in decided and not self._is_left_to_formula(name):
                continue
            inputs = {other: self._known(other) for other in self.owner.fields}
            outcome = work_out(self.owner, self.owner.fields[name], formulas, inputs, self.day)
            self._doubt_if_overtaken(name, outcome, amendment_days)
            evidence = [self._as_evidence(name, value, outcome) for value in outcome.values]
            rejected = rejudge(name, evidence) if name in decided else ()
            if not self._is_overruled(name, outcome):
                self._note_next_change(name, outcome)
            if self._is_left_to_formula(name):
                self._settle(name, outcome, evidence, rejected)

    def rows(self, entity_id: str) -> Iterator[WorkedOutRow]:
        """A row for each field that was left to its formula: the inputs, and the causes of any doubt."""
        for name, outcome in self.outcomes.items():
            doubted = self._doubted(name)
            gravest_first = sorted(doubted, key=lambda other: self._state(other) == State.INFERRED)
            causes = [self._doubt_of(other, name) for other in gravest_first]
            yield WorkedOutRow(
                entity_type=self.owner.name,
                entity_id=entity_id,
                field_name=name,
                formula=outcome.formula.text,
                inputs=json_list(outcome.inputs),
                doubted=json_list(doubted),
                cause=", and ".join(causes) or None,
            )

    def sources_of(self, name: str) -> list[str]:
        """The fields, however far back, that a field was worked out from."""
        if name not in self.outcomes:
            return []
        sources = list(self.outcomes[name].inputs)
        for source in sources:  # the list grows as it is walked
            if source in self.outcomes:
                sources += [further for further in self.outcomes[source].inputs if further not in sources]
        return sources

    def _doubt_if_overtaken(self, name: str, outcome: FormulaResult, amendment_days: Mapping[str, str]) -> None:
        """Marks a date that is counted from today as AMBIGUOUS, if an amendment changes an input before it comes."""
        if not (outcome.uses_day and outcome.values and self.owner.fields[name].cast == "datetime"):
            return
        latest = max(map(str, outcome.values))
        for other in outcome.inputs:
            if other in amendment_days and amendment_days[other] <= latest:
                outcome.state = State.AMBIGUOUS
                self.overtaken[name] = f"an amendment changes its input {other} on {amendment_days[other]}"

    def _candidates(self, name: str) -> list[PlacedEvidence]:
        return self.fields[name].candidates if name in self.fields else []

    def _leads_nowhere(self, name: str) -> bool:
        """Whether a field is a reference that names no single entity."""
        candidates = self._candidates(name)
        return len(candidates) == 1 and candidates[0].unresolved

    def _state(self, name: str) -> State:
        """A field's state as a formula sees it."""
        if self._leads_nowhere(name):
            return State.INVALID
        state = self.fields[name].state if name in self.fields else State.MISSING
        return State.UNREAD if state == State.MISSING and self._may_be_unread(name) else state

    def _may_be_unread(self, name: str) -> bool:
        """Whether a field might stand in a file that is not read, or in prose on which the rules timed out."""
        if name in self.unread:
            return True
        if not self.owner.fields[name].spec.prose:
            return False
        problems = (problem for extraction in self.files.values() for problem in extraction.problems)
        return any(problem.kind == "pattern_timeout" for problem in problems)

    def _is_left_to_formula(self, name: str) -> bool:
        """Whether a field is missing, and the text does not speak of it."""
        return self._state(name) == State.MISSING and not self._has_own_words(name)

    def _has_own_words(self, name: str) -> bool:
        """Whether the text states a field in words that give no value, such as "on the day of delivery"."""
        passed_over = (words for extraction in self.files.values() for words in extraction.passed_over)
        return any(words.field == name and words.reason.endswith(NOTHING_STANDS_IN) for words in passed_over)

    def _known(self, name: str) -> KnownInput:
        """A field as an input of a formula."""
        values = []
        words = []
        for placed in self._candidates(name):
            if placed.value is not None:
                values.append(placed.value)
                words.append(placed.item.words)
        return KnownInput(self._state(name), values, words)

    def _is_overruled(self, name: str, outcome: FormulaResult) -> bool:
        """Whether a decision stands, whatever the formula gives on a later day."""
        known = self._known(name)
        is_decided = bool(known.state.confidence) and self.fields[name].method == STEWARD
        return is_decided and not any(value in outcome.values for value in known.values)

    def _note_next_change(self, name: str, outcome: FormulaResult) -> None:
        """Notes the first day on which a formula may give another value: an input's, or tomorrow if it uses today."""
        days = [self.changes_on[other] for other in (name, *outcome.inputs) if other in self.changes_on]
        if outcome.uses_day:
            days.append((date.fromisoformat(self.day) + timedelta(days=1)).isoformat())
        if days:
            self.changes_on[name] = min(days)

    def _settle(
        self, name: str, outcome: FormulaResult, evidence: list[PlacedEvidence], rejected: Collection[Value | None]
    ) -> None:
        """Gives a field its formula's outcome, unless a steward has rejected every value of that."""
        kept = [placed for placed in evidence if placed.value not in rejected]
        if evidence and not kept:
            return
        state = outcome.state
        if outcome.formula.rule != FORMULA and state in (State.UNREAD, State.ABSENT):
            # A derived rule only offers a date. Without one, the field is missing as any other is.
            self.unmet[name] = outcome.lacking
            return
        if state.confidence and not kept:
            evidence = [self._as_evidence(name, None, outcome)]
        rejected_evidence = self.fields[name].rejected if name in self.fields else ()
        self.fields[name] = Resolved(state, FORMULA, kept, kept or evidence, rejected_evidence)
        self.outcomes[name] = outcome

    def _as_evidence(self, name: str, value: Value | None, outcome: FormulaResult) -> PlacedEvidence:
        """A formula's value as evidence. It is cited to an input, or else to the top of the primary file."""
        item = Evidence(name, value, line=1, quote="", words="", method=FORMULA, rule=outcome.formula.rule)
        source = self._input_to_cite(outcome)
        if source is None:
            return PlacedEvidence(next(iter(self.files)), item, value)
        item.line = source.item.line
        item.page = source.item.page
        item.is_ocr = source.item.is_ocr
        item.quote = source.item.quote
        item.words = source.item.words
        return PlacedEvidence(source.path, item, value)

    def _input_to_cite(self, outcome: FormulaResult) -> PlacedEvidence | None:
        """The evidence of the weakest input that has a quote, and among equals of the last."""
        stated = [self.fields[name] for name in reversed(outcome.inputs) if self._state(name).confidence]
        for resolved in sorted(stated, key=lambda resolved: resolved.state):
            for placed in resolved.candidates or resolved.evidence:
                if placed.item.quote:
                    return placed
        return None

    def _doubted(self, name: str) -> list[str]:
        """The fields to look at, so that this one becomes EXTRACTED. It is one of them if no other is to blame."""
        outcome = self.outcomes.get(name)
        if outcome is None or name in self.overtaken or (outcome.failure and not outcome.lacking):
            return [name]
        weak = [other for other in outcome.inputs if self._state(other) in (State.AMBIGUOUS, State.INFERRED)]
        doubted = []
        for other in outcome.lacking or weak:
            doubted += self._doubted(other)
        return list(dict.fromkeys(doubted))

    def _doubt_of(self, doubted: str, name: str) -> str:
        """In words, why the field `doubted` keeps the field `name` from being EXTRACTED."""
        if self._leads_nowhere(doubted):
            return f"its input {doubted} names no single {self.owner.fields[doubted].spec.to} in the vault"
        if doubted in self.outcomes and doubted in self.overtaken:
            return self.overtaken[doubted]
        if doubted in self.outcomes:
            whose = "its formula" if doubted == name else f"the formula of {doubted}"
            return f"{whose} fails: {self.outcomes[doubted].failure}"
        doubt = f"its input {doubted} {_DOUBTS[self._state(doubted)]}"
        if sources := self.unmet.get(doubted):
            return f"{doubt}, for want of {' and '.join(sources)}"
        return doubt
