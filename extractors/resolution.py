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
    """A note whose id comes only from prose, or that gives several, never pools with notes that declare it."""
    pooled = [claim for claim in claims if not claim.inferred] or claims
    primary = min(pooled, key=lambda claim: (-claim.declared_fields, claim.path))
    found: dict[str, Role] = dict.fromkeys((claim.path for claim in claims), "mention")
    found.update(dict.fromkeys((claim.path for claim in pooled), "member"))
    return found | {primary.path: "primary"}


def count_declared(evidence: Sequence[Evidence]) -> int:
    return len({item.field for item in evidence if item.method == DECLARED and item.rule != LINK_RULE})


def resolve(
    entity_type: EntityType,
    entity_id: str,
    notes: Sequence[tuple[str, Sequence[Evidence]]],
    follow: Follow,
    confidences: Mapping[str, State],
) -> dict[str, Resolved]:
    """The fields that have evidence. The primary note and the strongest method come first."""
    by_field: dict[str, list[PlacedEvidence]] = {}
    fields, id_field = entity_type.fields, entity_type.id_field
    for position, (path, evidence) in enumerate(notes):
        for item in evidence:
            field = fields[item.field]
            if position and field is not id_field and not counts_for_entity(item, "member"):
                continue
            placed = PlacedEvidence(path, item, item.value)
            if field.spec.to and item.value is not None:
                placed.target = target = follow(field, str(item.value), path)
                placed.value = target.value
                if item.rule == LINK_RULE and (not target.by_link or target.value == entity_id):
                    continue
            by_field.setdefault(item.field, []).append(placed)
    if id_field and len(ids := by_field.get(id_field.name, [])) > 1:
        # A bare `id` that is not of this type is the note's own, such as a Zettelkasten number.
        by_field[id_field.name] = [s for s in ids if s.value is not None or not s.item.about_note] or ids
    return {name: decide_field(fields[name], evidence, confidences) for name, evidence in by_field.items()}


def agreement_key(value: Value | None, field: Field | None = None) -> Value | None:
    """What the values that agree share. Only with its field is a name known to be one."""
    if field and field.spec.type == "name" and isinstance(value, str):
        return name_key_of(value)
    return " ".join(fold(value).split()) if isinstance(value, str) else value


def counts_for_entity(item: Evidence, role: Role) -> bool:
    """Only the primary note gives the keys that any note might use for itself."""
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
        if not (form := legal_form_of(name)):
            return 1
        forms = self._forms.setdefault(name_key_of(name), [])
        if form not in forms:
            forms.append(form)
        return forms.index(form) + 1


def decide_field(field: Field, evidence: list[PlacedEvidence], confidences: Mapping[str, State]) -> Resolved:
    method = evidence[0].item.method
    if len(evidence) == 1 and evidence[0].value is not None:
        return Resolved(confidences[method], method, evidence, evidence)
    method = min((placed.item.method for placed in evidence), key=list(confidences).index)
    deciding = [placed for placed in evidence if placed.item.method == method]
    if field.cast == "boolean":  # a model's "no" without a quote says only that it saw no "yes"
        deciding = [placed for placed in deciding if placed.item.quote or placed.value is not False] or deciding
    distinct: dict[tuple[Value | None, int], PlacedEvidence] = {}
    repeats = _Repeats()
    namesakes = _Namesakes()
    for placed in deciding:
        value = placed.value if field.spec.type == "enum" else agreement_key(placed.value, field)
        if placed.unresolved:
            value = agreement_key(unlinked(str(placed.value)))
        is_amount = field.spec.is_list and field.cast == "number"  # two tags that agree are one
        number = repeats.number_of(placed) if is_amount else 1
        if field.spec.is_list and field.spec.type == "name":
            number = namesakes.number_of(str(placed.value))
        distinct.setdefault((value, number), placed)
    candidates = [placed for placed in distinct.values() if placed.value is not None]
    has_invalid = len(candidates) < len(distinct)
    if not candidates:
        state = State.INVALID
    elif has_invalid or (len(candidates) > 1 and not field.spec.is_list):
        state = State.AMBIGUOUS
    else:
        state = confidences[method]
    return Resolved(state, method, candidates, evidence)
