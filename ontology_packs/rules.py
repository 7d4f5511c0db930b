"""The part of a pack that says how to find a field in prose."""

from ontology_packs.validation import Document


class ProseRules(Document):
    anchors: tuple[str, ...] = ()


def rule_problems(rules: ProseRules, field_type: str) -> list[str]:
    """What is wrong with rules that fit the format, each as `place: message`. Runs when a pack is loaded."""
    return []
