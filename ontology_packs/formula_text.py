"""Which fields are worked out from others, and by what. It needs no parser, so a query may import it."""

from typing import NamedTuple

from ontology_packs.format import FieldSpec

FORMULA = "formula"  # the method, and the name of a field's own rule


class FormulaText(NamedTuple):
    rule: str
    text: str  # as people read it
    source: str  # in which every field's name parses


def formula_texts(spec: FieldSpec) -> list[FormulaText]:
    """A field's formulas, in the order in which they are tried. A derived rule is a short way to write one."""
    texts = []
    if spec.formula:
        texts.append(FormulaText(FORMULA, text=" ".join(spec.formula.split()), source=spec.formula))
    for rule in spec.prose.derived_rules if spec.prose else ():
        names = [name for name in (rule.start, rule.plus) if name]
        source = " + ".join(f'note["{name}"]' for name in names)
        texts.append(FormulaText(rule.name, text=" + ".join(names), source=source))
    return texts


def is_worked_out(spec: FieldSpec) -> bool:
    return bool(spec.formula or (spec.prose and spec.prose.derived_rules))
