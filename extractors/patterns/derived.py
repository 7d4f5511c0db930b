"""Dates that a document implies: another of its dates, or that date plus one of its durations."""

import re
from dataclasses import replace
from datetime import date

from extractors.patterns.grammar import FieldGrammar, Grammar
from extractors.patterns.regex_rules import ABOUT_SOMETHING_ELSE
from extractors.patterns.sightings import Sighting
from ontology_packs.formula_text import is_worked_out
from ontology_packs.rules import DerivedRule

NOTHING_STANDS_IN = "; nothing stands in for it"  # ends the reason of words that keep a formula from filling a field


def derived_sightings(sightings: list[Sighting], grammar: Grammar) -> list[Sighting]:
    """For fields that are still empty, in the order of the pack, so that one derived date may rest on another."""
    standing = [sighting for sighting in sightings if sighting.stands]
    count = len(standing)
    for field in grammar.fields:
        for rule in field.rules.derived_rules:
            # Words that give the field no value, such as "on the day of delivery", still say that it has its own.
            if not any(found.field == field.name and _settles(found) for found in (*sightings, *standing[count:])):
                standing += _derived(field, rule, standing, grammar)
    for field in grammar.fields:
        mark_own_words([sighting for sighting in sightings if sighting.field == field.name], field)
    return standing[count:]


def mark_own_words(sightings: list[Sighting], field: FieldGrammar) -> None:
    """Says on each of a field's sightings, since only the first few are kept, that its words leave no room."""
    if not is_worked_out(field.spec):
        return
    if any(sighting.stands for sighting in sightings) or not any(map(_settles, sightings)):
        return
    for sighting in sightings:
        sighting.reason = f"{sighting.reason or 'it gives no value'}{NOTHING_STANDS_IN}"
        if sighting.words[0] == sighting.words[1]:
            sighting.words = sighting.passage


def _derived(field: FieldGrammar, rule: DerivedRule, standing: list[Sighting], grammar: Grammar) -> list[Sighting]:
    """Quotes the duration if there is one, and else the date."""
    start, quoted = _agreed(rule.start, standing), _agreed(rule.plus or rule.start, standing)
    if not start or not quoted or not re.fullmatch(r"\d{4}-\d\d-\d\d", day := str(start.value)):
        return []
    if rule.plus:
        from dateutil.relativedelta import relativedelta

        unit = next(other.spec.unit for other in grammar.fields if other.name == rule.plus)
        if not unit or not isinstance(quoted.value, int):
            return []
        try:
            day = (date.fromisoformat(day) + relativedelta(**{unit: quoted.value})).isoformat()  # type: ignore[arg-type]
        except (OverflowError, ValueError):  # beyond the calendar
            return []
    value, fault = field.read(day)
    return [replace(quoted, field=field.name, value=value, rule=rule.name, reason=fault)]


def _settles(sighting: Sighting) -> bool:
    return sighting.stands or (sighting.value is None and sighting.reason != ABOUT_SOMETHING_ELSE)


def _agreed(name: str, standing: list[Sighting]) -> Sighting | None:
    own = [sighting for sighting in standing if sighting.field == name]
    return own[0] if len({sighting.value for sighting in own}) == 1 else None
