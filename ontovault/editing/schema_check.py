"""Schema on write: what a note would violate if it were saved."""

from collections.abc import Collection, Iterator, Mapping
from typing import Any

from extractors.machine_readable import LINK_RULE, extract_machine_readable
from extractors.membership import Membership
from extractors.note import Note
from extractors.patterns import extract_patterns
from ontology_packs.catalog import Catalog, EntityType
from ontology_packs.errors import BadUserInput, shorten, suggestion


class SchemaViolation(BadUserInput):
    def __init__(self, problems: list[str]) -> None:
        super().__init__(f"Schema violation: {' '.join(problems)} Nothing was written.")


def undeclared_type(membership: Membership, catalog: Catalog) -> Iterator[str]:
    if membership.undeclared_line and (name := membership.object_type):
        yield f"objectType {shorten(name)!r} is not declared. {suggestion(name, catalog.types)}"


def violations(
    note: Note, membership: Membership, entity_type: EntityType, given: Mapping[str, Any], elsewhere: Collection[str]
) -> Iterator[str]:
    """`given` are the keys being set, and `elsewhere` the fields that the entity's other notes give."""
    extraction = extract_machine_readable(note, entity_type)
    yield from (problem.message for problem in extraction.problems)
    id_field = entity_type.id_field
    has_id = membership.id_evidence or any(
        id_field and item.field == id_field.name and item.value for item in extraction.evidence
    )
    for item in extraction.evidence:
        if item.problem and not (has_id and item.about_note and id_field and item.field == id_field.name):
            yield f"{item.field} {shorten(item.words)!r} is invalid: {item.problem}."
    present = {*elsewhere, *(item.field for item in (*extraction.evidence, membership.id_evidence) if item)}
    if not present.issuperset(entity_type.required_fields):
        present.update(item.field for item in extract_patterns(note, entity_type).evidence)
    yield from (f"{entity_type.schema} requires {name}." for name in entity_type.required_fields if name not in present)
    for key, value in given.items():
        field = entity_type.field_for_key(key)
        if field is None or field.spec.is_list or value is None:
            continue
        declared = [item for item in extraction.evidence if item.field == field.name and item.rule != LINK_RULE]
        if isinstance(value, list) and len(value) > 1:
            yield f"{field.name} takes one value, not a list."
        elif len({item.value for item in declared} - {None}) > 1:
            lines = " and ".join(repr(shorten(item.quote)) for item in declared)
            yield f"{field.name} would conflict: {lines}. Change both, with null for a key or with `body`."
