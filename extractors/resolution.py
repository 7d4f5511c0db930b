"""From the evidence of an entity's notes to one value and one confidence per field."""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

from extractors.evidence import Evidence
from extractors.machine_readable import LINK_RULE, NOTE_KEYS
from ontology_packs.catalog import EntityType
from ontology_packs.confidence import DECLARED, STEWARD, State, Value
from ontology_packs.fields import Field
from ontology_packs.names import fold, unlinked
from ontology_packs.party_names import legal_form_of, name_key_of

Role = Literal["primary", "member", "mention"]


class IdClaim(NamedTuple):
    """A note that gives an entity's id as its own."""

    path: str
    inferred: bool
    declared_fields: int


class Target(NamedTuple):
    """Where a reference leads."""

    value: str  # an id, or else the reference's own text
    is_id: bool
    exists: bool
    by_link: bool = False


@dataclass(slots=True)
class PlacedEvidence:
    """Evidence in its note, with a reference followed."""

    path: str
    item: Evidence
    value: Value | None
    target: Target | None = None

    @property
    def unresolved(self) -> bool:
        return self.target is not None and not self.target.is_id


@dataclass(slots=True)
class Resolved:
    state: State
    method: str
    candidates: list[PlacedEvidence]  # one for each distinct value, or for each element of a list
    evidence: list[PlacedEvidence]
    rejected: Sequence[PlacedEvidence] = ()  # by a steward


Follow = Callable[[Field, str, str], Target]  # field, the reference's text, the referring note


def roles(claims: Sequence[IdClaim]) -> dict[str, Role]:
    """The role of each note that claims one id, by its path.

    A note whose id comes only from prose, or that gives several, is only a mention if another note declares the id.
    """
    declaring = [claim for claim in claims if not claim.inferred]
    pooled = declaring or claims
    primary = min(pooled, key=lambda claim: (-claim.declared_fields, claim.path))
    found: dict[str, Role] = {claim.path: "mention" for claim in claims}
    for claim in pooled:
        found[claim.path] = "member"
    found[primary.path] = "primary"
    return found


def count_declared(evidence: Sequence[Evidence]) -> int:
    """How many fields a note declares, not counting those that only its links fill."""
    return len({item.field for item in evidence if item.method == DECLARED and item.rule != LINK_RULE})


def resolve(
    entity_type: EntityType,
    entity_id: str,
    notes: Sequence[tuple[str, Sequence[Evidence]]],
    follow: Follow,
    confidences: Mapping[str, State],
) -> dict[str, Resolved]:
    """The outcome for each field that has evidence.

    `notes` has each note's path and evidence, the primary note first. `confidences` has the strongest method first.
    """
    by_field: dict[str, list[PlacedEvidence]] = {}
    fields = entity_type.fields
    id_field = entity_type.id_field
    for position, (path, evidence) in enumerate(notes):
        is_primary = position == 0
        for item in evidence:
            field = fields[item.field]
            if not is_primary and field is not id_field and not counts_for_entity(item, "member"):
                continue
            placed = PlacedEvidence(path, item, item.value)
            if field.spec.to and item.value is not None:
                target = follow(field, str(item.value), path)
                if item.rule == LINK_RULE and (not target.by_link or target.value == entity_id):
                    continue
                placed.target = target
                placed.value = target.value
            by_field.setdefault(item.field, []).append(placed)
    if id_field and len(by_field.get(id_field.name, ())) > 1:
        by_field[id_field.name] = _without_note_ids(by_field[id_field.name])
    return {name: decide_field(fields[name], evidence, confidences) for name, evidence in by_field.items()}


def _without_note_ids(ids: list[PlacedEvidence]) -> list[PlacedEvidence]:
    """The ids without a note's own: a bare `id` that is not of this type, such as a Zettelkasten number."""
    of_entity = [placed for placed in ids if placed.value is not None or not placed.item.about_note]
    return of_entity or ids


def agreement_key(value: Value | None, field: Field | None = None) -> Value | None:
    """A key that is equal for values that agree. Given the field, the spellings of one name agree too."""
    if field and field.spec.type == "name" and isinstance(value, str):
        return name_key_of(value)
    return " ".join(fold(value).split()) if isinstance(value, str) else value


def counts_for_entity(item: Evidence, role: Role) -> bool:
    """Whether evidence from a note in this role counts. A key such as `title` counts only in the primary note."""
    about_note = item.about_note if item.method == DECLARED else item.field in NOTE_KEYS
    return role == "primary" or (role == "member" and not about_note)


class _Repeats:
    """Tells a further amount from one that is said again.

    Equal amounts are several within one file's properties, its table rows, its labelled lines, or one sentence.
    """

    def __init__(self) -> None:
        self._listed = Counter[tuple[object, ...]]()
        self._said = Counter[tuple[object, ...]]()

    def number_of(self, placed: PlacedEvidence) -> int:
        """Which of the equal amounts it is, from 1."""
        item = placed.item
        statement = (placed.path, item.quote, placed.value)
        self._said[statement] += 1
        is_row = item.quote.startswith("|")
        has_new_label = item.quote.endswith(f": {item.words}") and self._said[statement] == 1
        if item.method in (DECLARED, STEWARD) or is_row or has_new_label:
            self._listed[placed.path, placed.value] += 1
            return self._listed[placed.path, placed.value]
        return min(self._said[statement], max(1, item.quote.count(item.words)))


class _Namesakes:
    """Tells a further party from a name that is said again: one list may hold both Acme Inc. and Acme GmbH."""

    def __init__(self) -> None:
        self._forms: dict[str, list[str]] = {}

    def number_of(self, name: str) -> int:
        """Which of the legal forms of its name it has, from 1. Without one it is the first."""
        form = legal_form_of(name)
        if not form:
            return 1
        forms = self._forms.setdefault(name_key_of(name), [])
        if form not in forms:
            forms.append(form)
        return forms.index(form) + 1


def decide_field(field: Field, evidence: list[PlacedEvidence], confidences: Mapping[str, State]) -> Resolved:
    """A field's values and confidence, from the evidence of the strongest method that has any."""
    if len(evidence) == 1 and evidence[0].value is not None:
        method = evidence[0].item.method
        return Resolved(confidences[method], method, evidence, evidence)
    method = min((placed.item.method for placed in evidence), key=list(confidences).index)
    deciding = [placed for placed in evidence if placed.item.method == method]
    if field.cast == "boolean":  # a model's "no" without a quote says only that it saw no "yes"
        stated = [placed for placed in deciding if placed.item.quote or placed.value is not False]
        deciding = stated or deciding
    distinct = _distinct(field, deciding)
    candidates = [placed for placed in distinct if placed.value is not None]
    has_invalid = len(candidates) < len(distinct)
    if not candidates:
        state = State.INVALID
    elif has_invalid or (len(candidates) > 1 and not field.spec.is_list):
        state = State.AMBIGUOUS
    else:
        state = confidences[method]
    return Resolved(state, method, candidates, evidence)


def _distinct(field: Field, evidence: list[PlacedEvidence]) -> list[PlacedEvidence]:
    """The first evidence for each different value. A list may hold equal amounts and namesakes, but no tag twice."""
    first_by_value: dict[tuple[Value | None, int], PlacedEvidence] = {}
    repeats = _Repeats()
    namesakes = _Namesakes()
    for placed in evidence:
        if placed.unresolved:
            value = agreement_key(unlinked(str(placed.value)))
        elif field.spec.type == "enum":
            value = placed.value
        else:
            value = agreement_key(placed.value, field)
        if field.spec.is_list and field.spec.type == "name":
            number = namesakes.number_of(str(placed.value))
        elif field.spec.is_list and field.cast == "number":
            number = repeats.number_of(placed)
        else:
            number = 1
        first_by_value.setdefault((value, number), placed)
    return list(first_by_value.values())
