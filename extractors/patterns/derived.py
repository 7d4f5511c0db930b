"""Dates that a document implies: another of its dates, or that date plus one of its durations."""

import re
from dataclasses import replace
from datetime import date

from extractors.patterns.findings import Finding
from extractors.patterns.plan import FieldPlan, Plan
from extractors.patterns.regex_rules import ABOUT_SOMETHING_ELSE
from ontology_packs.formula_text import is_worked_out
from ontology_packs.rules import DerivedRule

NOTHING_STANDS_IN = "; nothing stands in for it"  # ends the reason of words that keep a formula from filling a field


def derived_findings(findings: list[Finding], plan: Plan) -> list[Finding]:
    """For fields that are still empty, in the order of the pack, so that one derived date may rest on another."""
    standing = [finding for finding in findings if finding.stands]
    count = len(standing)
    for field in plan.fields:
        for rule in field.rules.derived_rules:
            # Words that give the field no value, such as "on the day of delivery", still say that it has its own.
            if not any(found.field == field.name and _settles(found) for found in (*findings, *standing[count:])):
                standing += _derived(field, rule, standing, plan)
    for field in plan.fields:
        mark_own_words([finding for finding in findings if finding.field == field.name], field)
    return standing[count:]


def mark_own_words(findings: list[Finding], field: FieldPlan) -> None:
    """Says on each of a field's findings, since only the first few are kept, that its words leave no room."""
    if not is_worked_out(field._field.spec):
        return
    if any(finding.stands for finding in findings) or not any(map(_settles, findings)):
        return
    for finding in findings:
        finding.reason = f"{finding.reason or 'it gives no value'}{NOTHING_STANDS_IN}"
        if finding.words[0] == finding.words[1]:
            finding.words = finding.passage


def _derived(field: FieldPlan, rule: DerivedRule, standing: list[Finding], plan: Plan) -> list[Finding]:
    """Quotes the duration if there is one, and else the date."""
    start, quoted = _agreed(rule.start, standing), _agreed(rule.plus or rule.start, standing)
    if not start or not quoted or not re.fullmatch(r"\d{4}-\d\d-\d\d", day := str(start.value)):
        return []
    if rule.plus:
        from dateutil.relativedelta import relativedelta

        unit = next(other.unit for other in plan.fields if other.name == rule.plus)
        if not unit or not isinstance(quoted.value, int):
            return []
        try:
            day = (date.fromisoformat(day) + relativedelta(**{unit: quoted.value})).isoformat()  # type: ignore[arg-type]
        except (OverflowError, ValueError):  # beyond the calendar
            return []
    value, fault = field.read(day)
    return [replace(quoted, field=field.name, value=value, rule=rule.name, reason=fault)]


def _settles(finding: Finding) -> bool:
    return finding.stands or (finding.value is None and finding.reason != ABOUT_SOMETHING_ELSE)


def _agreed(name: str, standing: list[Finding]) -> Finding | None:
    own = [finding for finding in standing if finding.field == name]
    return own[0] if len({finding.value for finding in own}) == 1 else None
