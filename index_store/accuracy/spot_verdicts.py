"""What the stewards' decisions say of the values that spot checks drew, as those were served then."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from index_store.accuracy.spot_checks import DrawnItem, FieldSample, SpotCheck
from index_store.accuracy.spot_strata import definition_of, is_yes_or_no
from index_store.stewardship.decisions import Decision, DecisionLog
from ontology_packs.catalog import Catalog, EntityType
from ontology_packs.confidence import Value
from ontology_packs.fields import Field
from ontology_packs.names import fold, unlinked
from ontology_packs.party_names import name_key_of


class Verdict(NamedTuple):
    is_right: bool
    is_stated: bool | None  # whether the text states a value, or a yes. A rejection may leave that open


class JudgedSample(NamedTuple):
    owner: EntityType
    field: Field
    at: str
    sample: FieldSample
    verdicts: list[Verdict | None]  # for each that was drawn


def judged_samples(checks: Sequence[SpotCheck], log: DecisionLog, catalog: Catalog) -> Iterator[JudgedSample]:
    """Each sample of the spot checks with its verdicts, oldest first.

    A sample of a field whose description or rules have changed since is left out.
    """
    if not checks:
        return
    decided = _decisions_in_force(log)
    for check in checks:
        for sample in check.samples:
            owner = catalog.types.get(sample.entity_type)
            field = owner.fields.get(sample.field) if owner else None
            if not (owner and field and definition_of(field) == sample.definition):
                continue
            verdicts = []
            for drawn in sample.drawn:
                decisions = decided.get((owner.name, field.name, drawn.entity_id), [])
                since_the_draw = [decision for decision in decisions if decision.at > check.at]
                verdicts.append(_verdict(field, drawn, since_the_draw))
            yield JudgedSample(owner, field, check.at, sample, verdicts)


def _decisions_in_force(log: DecisionLog) -> dict[tuple[str, str, str], list[Decision]]:
    """The decisions that have not been undone, by type, field and entity."""
    undone = {entry.decision.undoes for entry in log.recorded}
    decided = defaultdict(list)
    for entry in log.recorded:
        decision = entry.decision
        if decision.action != "undo" and decision.id not in undone:
            decided[decision.entity_type, decision.field, decision.entity_id].append(decision)
    return decided


def _verdict(field: Field, drawn: DrawnItem, decisions: list[Decision]) -> Verdict | None:
    """What the decisions since a draw say of a drawn value, or None if they do not judge it.

    The last word on the text that was first judged counts. A decision after an edit answers another question.
    """
    verdict = None
    served = _keys(field, drawn.served)
    for decision in decisions:
        if verdict and decision.hash != decisions[0].hash:
            break
        verdict = _verdict_of(field, decision, served) or verdict
    return verdict


def _verdict_of(field: Field, decision: Decision, served: set[Value]) -> Verdict | None:
    """What one decision says of the served values. None if it rejects some other value."""
    decided = _keys(field, decision.value)
    if decision.action == "reject":
        if not decided & served:
            return None
        if is_yes_or_no(field):  # to reject a no is to say yes
            return Verdict(is_right=False, is_stated=False in served)
        return Verdict(is_right=False, is_stated=None)
    if is_yes_or_no(field):  # a text that is silent says no
        decided_yes = True in decided
        served_yes = True in served
        return Verdict(is_right=decided_yes == served_yes, is_stated=decided_yes)
    return Verdict(is_right=decided == served, is_stated=bool(decided))


def _keys(field: Field, given: Value | list[Value] | None) -> set[Value]:
    values = given if isinstance(given, list) else [given]
    return {comparable(field, value) for value in values if value is not None}


def comparable(field: Field, value: Value) -> Value:
    """A value as it is compared: a text without its case, brackets and spacing, and a name by its key."""
    if field.spec.type == "name":
        return name_key_of(unlinked(str(value)))
    return " ".join(fold(unlinked(value)).split()) if isinstance(value, str) else value
