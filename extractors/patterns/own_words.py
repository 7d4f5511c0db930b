"""Words that keep a formula from filling a field, such as "on the day of delivery" for a date."""

from extractors.patterns.regex_rules import ABOUT_SOMETHING_ELSE
from extractors.patterns.sightings import Sighting
from ontology_packs.catalog import EntityType
from ontology_packs.formula_text import is_worked_out

NOTHING_STANDS_IN = "; nothing stands in for it"  # ends their reason


def mark_own_words(sightings: list[Sighting], entity_type: EntityType) -> None:
    """Marks the sightings of each formula's field that has words of its own and no value.

    Every one of them says so, since only the first few are kept.
    """
    for name in {sighting.field for sighting in sightings}:
        if not is_worked_out(entity_type.fields[name].spec):
            continue
        own = [sighting for sighting in sightings if sighting.field == name]
        if any(sighting.stands for sighting in own) or not any(map(_gives_no_value, own)):
            continue
        for sighting in own:
            sighting.reason = f"{sighting.reason or 'it gives no value'}{NOTHING_STANDS_IN}"
            if sighting.words[0] == sighting.words[1]:
                sighting.words = sighting.passage


def _gives_no_value(sighting: Sighting) -> bool:
    return sighting.value is None and sighting.reason != ABOUT_SOMETHING_ELSE
