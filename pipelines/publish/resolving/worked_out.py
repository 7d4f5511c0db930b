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
    """It changes `fields` and `changes_on` in place."""

    owner: EntityType
    files: Mapping[str, Extraction]  # the primary one first
    fields: dict[str, Resolved]
    changes_on: dict[str, str]
    unread: Collection[str]  # the fields that a file which is not read might state
    day: str
    outcomes: dict[str, FormulaResult] = field(default_factory=dict)  # of the fields that a formula was left to fill
    unmet: dict[str, list[str]] = field(default_factory=dict)  # by field, the sources that its derived rule lacked
    overtaken: dict[str, str] = field(default_factory=dict)  # by field, how an amendment comes before its date

    def fill(self, decided: Collection[str], rejudge: Rejudge) -> None:
        pending = dict(self.changes_on)  # so far, it has only the days of amendments
        for name, formulas in formulas_in_order(self.owner).items():
            if name not in decided and not self._is_left_to_formula(name):
                continue
            inputs = {other: self._known(other) for other in self.owner.fields}
            outcome = work_out(self.owner, self.owner.fields[name], formulas, inputs, self.day)
            self._doubt_if_overtaken(name, outcome, pending)
            evidence = [self._as_evidence(name, value, outcome) for value in outcome.values]
            rejected = rejudge(name, evidence) if name in decided else ()
            if not self._is_overruled(name, outcome):
                self._date(name, outcome)
            if self._is_left_to_formula(name):
                self._settle(name, outcome, evidence, rejected)

    def rows(self, entity_id: str) -> Iterator[WorkedOutRow]:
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
        """The fields, however far back, that it was worked out from."""
        found = list(self.outcomes[name].inputs) if name in self.outcomes else []
        for other in found:
            if other in self.outcomes:
                found += [further for further in self.outcomes[other].inputs if further not in found]
        return found

    def _doubt_if_overtaken(self, name: str, outcome: FormulaResult, pending: Mapping[str, str]) -> None:
        """A date that is counted from today will not hold, if an amendment changes an input before it comes."""
        if not (outcome.uses_day and outcome.values and self.owner.fields[name].cast == "datetime"):
            return
        latest = max(map(str, outcome.values))
        for other in outcome.inputs:
            if other in pending and pending[other] <= latest:
                outcome.state = State.AMBIGUOUS
                self.overtaken[name] = f"an amendment changes its input {other} on {pending[other]}"

    def _leads_nowhere(self, name: str) -> bool:
        candidates = self.fields[name].candidates if name in self.fields else []
        return len(candidates) == 1 and candidates[0].unresolved

    def _state(self, name: str) -> State:
        if self._leads_nowhere(name):
            return State.INVALID
        state = self.fields[name].state if name in self.fields else State.MISSING
        return State.UNREAD if state == State.MISSING and self._may_be_unread(name) else state

    def _may_be_unread(self, name: str) -> bool:
        problems = (problem.kind for found in self.files.values() for problem in found.problems)
        return name in self.unread or (bool(self.owner.fields[name].spec.prose) and "pattern_timeout" in problems)

    def _is_left_to_formula(self, name: str) -> bool:
        """Words that give a field no value, such as "on the day of delivery", still say that it has its own."""
        passed_over = (words for found in self.files.values() for words in found.passed_over if words.field == name)
        has_own_words = any(words.reason.endswith(NOTHING_STANDS_IN) for words in passed_over)
        return self._state(name) == State.MISSING and not has_own_words

    def _known(self, name: str) -> KnownInput:
        candidates = self.fields[name].candidates if name in self.fields else []
        values = [found.value for found in candidates if found.value is not None]
        return KnownInput(
            self._state(name), values, [found.item.words for found in candidates if found.value is not None]
        )

    def _is_overruled(self, name: str, outcome: FormulaResult) -> bool:
        """Whether a decision stands, whatever the formula gives on a later day."""
        known = self._known(name)
        is_decided = bool(known.state.confidence) and self.fields[name].method == STEWARD
        return is_decided and not any(value in outcome.values for value in known.values)

    def _date(self, name: str, outcome: FormulaResult) -> None:
        days = [self.changes_on[other] for other in (name, *outcome.inputs) if other in self.changes_on]
        if outcome.uses_day:
            days.append((date.fromisoformat(self.day) + timedelta(days=1)).isoformat())
        if days:
            self.changes_on[name] = min(days)

    def _settle(
        self, name: str, outcome: FormulaResult, evidence: list[PlacedEvidence], rejected: Collection[Value | None]
    ) -> None:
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
        earlier = self.fields[name].rejected if name in self.fields else ()
        self.fields[name] = Resolved(state, FORMULA, kept, kept or evidence, earlier)
        self.outcomes[name] = outcome

    def _as_evidence(self, name: str, value: Value | None, outcome: FormulaResult) -> PlacedEvidence:
        """It is cited to the weakest input, and among equals to the last."""
        stated = [self.fields[other] for other in reversed(outcome.inputs) if self._state(other).confidence]
        cited = [(found.candidates or found.evidence) for found in sorted(stated, key=lambda found: found.state)]
        item = Evidence(name, value, 1, "", "", FORMULA, outcome.formula.rule)
        source = next((placed for of_input in cited for placed in of_input if placed.item.quote), None)
        if source is None:
            return PlacedEvidence(next(iter(self.files)), item, value)
        item.line, item.page, item.is_ocr = source.item.line, source.item.page, source.item.is_ocr
        item.quote, item.words = source.item.quote, source.item.words
        return PlacedEvidence(source.path, item, value)

    def _doubted(self, name: str) -> list[str]:
        """The fields to look at, so that this one becomes EXTRACTED. It is one of them if no other is to blame."""
        outcome = self.outcomes.get(name)
        if outcome is None or name in self.overtaken or (outcome.failure and not outcome.lacking):
            return [name]
        weak = [other for other in outcome.inputs if self._state(other) in (State.AMBIGUOUS, State.INFERRED)]
        return list(dict.fromkeys(root for other in outcome.lacking or weak for root in self._doubted(other)))

    def _doubt_of(self, doubted: str, name: str) -> str:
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
