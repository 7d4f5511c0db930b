"""Precision and recall of the prose rules on labelled cases, without an index."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from typing import Any, NamedTuple

from extractors.note import Note
from extractors.patterns import extract_patterns
from extractors.resolution import PlacedEvidence, decide_field
from index_store.generation import days
from ontology_packs.catalog import EntityType
from ontology_packs.confidence import State
from pipelines.publish.resolving.worked_out import Workings
from pipelines.stages.methods import confidences
from tests.support.labelled_sets import Case


class Score(NamedTuple):
    right: int
    served: int
    stated: int

    @property
    def precision(self) -> float:
        return self.right / max(self.served, 1)

    @property
    def recall(self) -> float:
        return self.right / max(self.stated, 1)

    @property
    def f1(self) -> float:
        return 2 * self.right / max(self.served + self.stated, 1)


def served_values(note: Note, entity_type: EntityType) -> dict[str, Any]:
    """What the rules read, and the dates that derived rules draw from that."""
    extraction = extract_patterns(note, entity_type)
    evidence = defaultdict(list)
    for item in extraction.evidence:
        evidence[item.field].append(PlacedEvidence("", item, item.value))
    fields = {name: decide_field(entity_type.fields[name], found, confidences()) for name, found in evidence.items()}
    Workings(entity_type, {"": extraction}, fields, {}, (), days.today()).fill((), lambda *_: ())
    values = {name: {found.value for found in resolved.candidates} for name, resolved in fields.items()}
    return {
        name: found.pop()
        for name, found in values.items()
        if len(found) == 1 and fields[name].state != State.AMBIGUOUS and not entity_type.fields[name].spec.formula
    }


def score(cases: Iterable[Case], entity_type: EntityType) -> tuple[dict[str, Score], list[str]]:
    """The score of each field and of "all", and a line for each error."""
    counts: dict[str, Counter[str]] = defaultdict(Counter)
    errors = []
    for case in cases:
        served = served_values(case.note, entity_type)
        for field, label in case.labels.items():
            if entity_type.fields[field].spec.is_list:
                continue
            value = served.get(field)
            stated = label not in (None, "AMBIGUOUS")
            right = value is not None and stated and _agrees(field, value, label)
            for name in (field, "all"):
                counts[name].update(right=int(right), served=int(value is not None), stated=int(stated))
            if not right and (stated or value is not None):
                errors.append(f"{'missed' if value is None else 'WRONG'} {case.name}: {field} is {value}, not {label}")
    return {name: Score(count["right"], count["served"], count["stated"]) for name, count in counts.items()}, errors


def _agrees(field: str, value: Any, label: Any) -> bool:
    if isinstance(label, list):
        return str(value).casefold() in [name.casefold() for name in label]
    if field.endswith("Days"):
        return bool(abs(value - label) <= 0.03 * label)  # six months is 180 to 183 days
    return bool(value == label)
