"""What a steward should look at in a resolved entity."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import NamedTuple

from extractors.resolution import PlacedEvidence, Resolved, agreement_key
from ontology_packs.catalog import EntityType
from ontology_packs.confidence import DECLARED, STEWARD, State
from ontology_packs.errors import shorten
from ontology_packs.fields import Field, as_typed

_MAX_LISTED = 5


class Violation(NamedTuple):
    kind: str
    path: str
    line: int | None
    field: str | None
    message: str


def violations(
    entity_type: EntityType, entity_id: str, paths: Sequence[str], fields: Mapping[str, Resolved]
) -> Iterator[Violation]:
    """The entity's missing fields, duplicate ids, and invalid or disputed values.

    `paths` has its primary note first.
    """
    for name in entity_type.required_fields:
        if name not in fields or fields[name].state == State.MISSING:
            message = f"{entity_type.schema} requires {name}. Add `{name}: …` to the note's properties."
            yield Violation("missing_required", paths[0], 1, name, message)
    if len(paths) > 1:
        yield from _duplicate_ids(entity_type, entity_id, paths, fields)
    for name, resolved in fields.items():
        if resolved.method == STEWARD:  # whatever else there is, someone has looked at it
            continue
        first = resolved.evidence[0]
        if len(resolved.evidence) > 1 or first.value is None or (first.target and not first.target.exists):
            yield from _field_violations(entity_type.fields[name], resolved)


def _duplicate_ids(
    entity_type: EntityType, entity_id: str, paths: Sequence[str], fields: Mapping[str, Resolved]
) -> Iterator[Violation]:
    primary, *others = paths
    id_name = entity_type.id_field.name if entity_type.id_field else ""
    id_evidence = fields[id_name].evidence if id_name in fields else []
    id_lines = {placed.path: placed.item.line for placed in id_evidence}
    message = (
        f"Duplicate id: {primary} is also {entity_id}, so the two notes pool their values. "
        "If they are different things, give this one its own id."
    )
    for path in others:
        yield Violation("duplicate_id", path, id_lines.get(path, 1), id_name, message)


def _field_violations(field: Field, resolved: Resolved) -> Iterator[Violation]:
    """A field's invalid values, unresolved references, contradictions and conflicts."""

    def at(placed: PlacedEvidence, kind: str, message: str) -> Violation:
        return Violation(kind, placed.path, placed.item.line, field.name, message)

    accepted = {agreement_key(candidate.value, field) for candidate in resolved.candidates}
    for placed in resolved.evidence:
        words = shorten(placed.item.words)
        if placed.value is None:
            typed = f" {words!r}" if words else ""
            cause = placed.item.problem
            yield at(placed, "invalid_value", f"{field.name}{typed} is invalid: {cause}. Correct it or leave it empty.")
        elif placed.target and not placed.target.exists:
            message = (
                f"{field.name} {words!r} is unresolved: it names no single {field.spec.to}. "
                f"Use the {field.spec.to}'s id or a link to its note, or add that note."
            )
            yield at(placed, "unresolved_reference", message)
        elif accepted and placed.item.method != resolved.method and _disputes(field, placed, accepted):
            message = (
                f"The prose gives {field.name} as {_shown(placed)}, which contradicts "
                f"{_with_place(resolved.candidates[0])}. That value stands; correct whichever is wrong."
            )
            yield at(placed, "contradiction", message)
    if resolved.state == State.AMBIGUOUS and not field.spec.is_list and len(resolved.candidates) > 1:
        listed = ", ".join(map(_with_place, resolved.candidates[:_MAX_LISTED]))
        more = " and more" if len(resolved.candidates) > _MAX_LISTED else ""
        fix = "Keep one" if resolved.method == DECLARED else "Settle it with `ontovault decide`"
        yield at(resolved.candidates[0], "conflict", f"{field.name} has conflicting values: {listed}{more}. {fix}.")


def _disputes(field: Field, placed: PlacedEvidence, accepted: Collection[object]) -> bool:
    return not field.spec.is_list and agreement_key(placed.value, field) not in accepted


def _shown(placed: PlacedEvidence) -> str:
    return shorten(as_typed(placed.value)) if placed.value is not None else ""


def _with_place(placed: PlacedEvidence) -> str:
    item = placed.item
    place = f"{placed.path}, page {item.page}" if item.page else f"{placed.path}:{item.line}"
    return f"{_shown(placed)} ({place})"
