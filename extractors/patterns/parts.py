"""Which of a type's prose rules can run without the others."""

from dataclasses import replace
from functools import lru_cache

from ontology_packs.catalog import EntityType
from ontology_packs.fields import Field

# Any other key shapes how a sentence is read, for every field that has such a key.
_OWN_KEYS = {"regex_rules", "derived_rules", "choices", "synonyms", "read_indented"}


@lru_cache(maxsize=256)
def independent_parts(entity_type: EntityType) -> list[EntityType]:
    """The type, cut into groups of fields that give the same values alone as together.

    Fields with anchors compete for a sentence's values. A field that has only regex rules stands alone, and one
    without rules is in no group.
    """
    ruled = {name: field.spec.prose for name, field in entity_type.fields.items() if field.spec.prose}
    competing = [name for name, rules in ruled.items() if rules.model_dump(exclude_defaults=True, exclude=_OWN_KEYS)]
    groups: list[list[str]] = []  # in the order of the pack
    for name in ruled:
        if name not in competing:
            groups.append([name])
        elif name == competing[0]:
            groups.append(competing)
    reads_indented = any(rules.read_indented for rules in ruled.values())
    return [
        entity_type.with_fields([_as_rules_see(entity_type.fields[name], reads_indented) for name in names])
        for names in groups
    ]


def _as_rules_see(field: Field, reads_indented: bool) -> Field:
    """The field without what no rule reads. One field's `readIndented` holds for its whole type."""
    assert field.spec.prose
    rules = field.spec.prose.model_copy(update={"read_indented": reads_indented})
    kept: dict[str, object] = {"prose": rules, "description": None, "learn": None, "aliases": (), "required": False}
    if field.spec.formula:  # the rules only say whether it may stand in
        kept["formula"] = "null"
    return replace(field, spec=field.spec.model_copy(update=kept))
