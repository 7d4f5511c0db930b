"""What one formula gives for one entity, how far that can be trusted, and why no further."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from itertools import zip_longest
from typing import Any, NamedTuple

from ontology_packs.catalog import EntityType
from ontology_packs.confidence import State, Value
from ontology_packs.expressions.limits import Failure, OverLimit, limited
from ontology_packs.fields import Field
from ontology_packs.formulas.language import TODAY, FieldFormula, Unknown
from ontology_packs.formulas.trees import Formula
from ontology_packs.formulas.values import as_operand, as_values

MAX_READINGS = 32  # of inputs in conflict, each with one of its candidates


class KnownInput(NamedTuple):
    """What is known of an input."""

    state: State
    values: Sequence[Value]  # a list's items, or the candidates
    words: Sequence[str] = ()  # that gave each, if any did


_NOTHING = KnownInput(State.MISSING, [])


@dataclass
class FormulaResult:
    formula: Formula
    state: State = State.EXTRACTED  # UNREAD where an input is missing. With a confidence and no value, it is none
    values: list[Value] = field(default_factory=list)  # a list's items, or the candidates
    inputs: list[str] = field(default_factory=list)  # that it really used
    lacking: list[str] = field(default_factory=list)  # those of them that are unknown
    failure: str | None = None
    uses_day: bool = False


class _InConflict(Exception):
    """An input has several candidates, of which none is chosen yet."""

    def __init__(self, name: str) -> None:
        self.name = name


def work_out(
    owner: EntityType, target: Field, formulas: Sequence[Formula], fields: Mapping[str, KnownInput], day: str
) -> FormulaResult:
    """The result of the first of a field's formulas that has something to go on, or else that of the first."""
    outcomes = [_outcome_of(owner, target, formula, fields, day) for formula in formulas]
    working = (outcome for outcome in outcomes if outcome.state not in (State.UNREAD, State.ABSENT))
    return next(working, outcomes[0])


def _outcome_of(
    owner: EntityType, target: Field, formula: Formula, fields: Mapping[str, KnownInput], day: str
) -> FormulaResult:
    """The result of one formula. Inputs in conflict give a candidate for each way to choose among their values."""
    outcome = FormulaResult(formula)
    used: list[str] = []
    readings: list[dict[str, int]] = [{}]  # each chooses a candidate for some inputs. The list grows in the loop
    for chosen in readings:
        evaluation = FieldFormula(_Inputs(owner, fields, chosen).read, day)
        try:
            with limited():
                values = as_values(target, evaluation.result_of(formula.tree))
            outcome.values += [value for value in values if len(readings) == 1 or value not in outcome.values]
        except _InConflict as conflict:
            count = len(fields[conflict.name].values)
            if len(readings) + count <= MAX_READINGS:
                readings += [chosen | {conflict.name: position} for position in range(count)]
                continue
            outcome.lacking.append(conflict.name)
        except Unknown as unknown:
            outcome.lacking += unknown.names
        except Failure as failure:
            outcome.failure = str(failure)
        except OverLimit:
            outcome.failure = "it takes too much time or memory"
        used += evaluation.used
    outcome.uses_day = TODAY in used
    outcome.inputs = [name for name in dict.fromkeys(used) if name != TODAY]
    outcome.lacking = list(dict.fromkeys(outcome.lacking))
    outcome.state = _state_of(outcome, fields)
    if not outcome.state.confidence:
        outcome.values = []
    return outcome


def _state_of(outcome: FormulaResult, fields: Mapping[str, KnownInput]) -> State:
    """The state of a result: unknown or invalid as its inputs are, and else that of its weakest input."""
    if outcome.lacking:
        is_invalid = any(fields.get(name, _NOTHING).state == State.INVALID for name in outcome.lacking)
        return State.INVALID if is_invalid else State.UNREAD
    if outcome.failure:
        return State.INVALID
    states = (fields.get(name, _NOTHING).state for name in outcome.inputs)
    weakest = min([State.EXTRACTED, *(state for state in states if state.confidence)])
    return State.ABSENT if weakest == State.EXTRACTED and not outcome.values else weakest


@dataclass
class _Inputs:
    owner: EntityType
    fields: Mapping[str, KnownInput]
    chosen: Mapping[str, int]  # the position of the candidate to take, for inputs in conflict

    def read(self, name: str, may_be_missing: bool) -> Any:
        """An input's value as a formula takes it. Raises `Unknown` or `_InConflict`."""
        source = self.owner.fields[name]
        known = self.fields.get(name, _NOTHING)
        if known.state == State.MISSING and may_be_missing:
            return None
        if not known.state.confidence:
            raise Unknown(name)
        worded = zip_longest(known.values, known.words, fillvalue="")
        values = [as_operand(source, value, words) for value, words in worded]
        if source.spec.is_list:
            return values
        if len(values) > 1 and name not in self.chosen:
            raise _InConflict(name)
        return values[self.chosen.get(name, 0)] if values else None
