"""Values read from prose by a pack's rules."""

from extractors.evidence import Extraction
from extractors.note import Note, Problem
from extractors.patterns.anchored import anchored_sightings
from extractors.patterns.derived import mark_own_words
from extractors.patterns.grammar import Grammar, grammar_for
from extractors.patterns.markup import prose_with_indented, stated_prose
from extractors.patterns.parts import independent_parts
from extractors.patterns.regex_rules import regex_sightings
from extractors.patterns.scales import pass_over_scaled
from extractors.patterns.sightings import Sighting, as_extraction
from ontology_packs.catalog import EntityType

__all__ = ["extract_patterns", "independent_parts", "prose_for"]


def prose_for(note: Note, entity_type: EntityType, *, keeps_denied: bool = True) -> str:
    """The text that may state a type's values, at the offsets of the file."""
    read = prose_with_indented if grammar_for(entity_type).reads_indented else stated_prose
    return read(note, keeps_denied=keeps_denied)


def extract_patterns(note: Note, entity_type: EntityType) -> Extraction:
    grammar = grammar_for(entity_type)
    if not grammar.fields:
        return Extraction()
    prose = prose_for(note, entity_type)
    sightings = anchored_sightings(prose, note.title or "", grammar)
    pass_over_scaled(sightings, prose)
    problems: list[Problem] = []
    if any(field.rules.regex_rules for field in grammar.fields):
        filled = {sighting.field for sighting in sightings if sighting.stands}
        # A regex would match a question, and miss its "No". So it sees such a question only to find that word.
        affirmed = prose_for(note, entity_type, keeps_denied=False)
        by_regex, problems = _in_each_file(note, affirmed, grammar, filled)
        if affirmed != prose:
            answers, _ = _in_each_file(note, prose, grammar, filled)
            by_regex += [found for found in answers if prose[slice(*found.words)].lower() == "no"]
        pass_over_scaled(by_regex, prose)
        sightings += by_regex
    mark_own_words(sightings, entity_type)
    return as_extraction(sightings, note.text, problems)


def _in_each_file(note: Note, prose: str, grammar: Grammar, filled: set[str]) -> tuple[list[Sighting], list[Problem]]:
    """Each file of a mail has its own opening and its own first match, so that two which disagree both show."""
    sightings: list[Sighting] = []
    problems: list[Problem] = []
    for start, end in note.file_spans():
        own, faults = regex_sightings(prose[start:end], grammar, filled)
        for sighting in own:
            sighting.words = (start + sighting.words[0], start + sighting.words[1])
            sighting.passage = (start + sighting.passage[0], start + sighting.passage[1])
        sightings += own
        problems += [fault for fault in faults if fault not in problems]
    return sightings, problems
