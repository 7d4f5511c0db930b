"""Values read from prose by a pack's rules. docs/how-prose-rules-work.md explains the method."""

from extractors.evidence import Extraction
from extractors.note import Note, Problem
from extractors.patterns.anchored import anchored_sightings
from extractors.patterns.grammar import grammar_for
from extractors.patterns.markup import prose_with_indented, stated_prose
from extractors.patterns.own_words import mark_own_words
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
    """What a type's prose rules find in a note: by anchors and token rules, and then by regexes."""
    grammar = grammar_for(entity_type)
    if not grammar.fields:
        return Extraction()
    prose = prose_for(note, entity_type)
    sightings = anchored_sightings(prose, note.title or "", grammar)
    pass_over_scaled(sightings, prose)
    problems: list[Problem] = []
    if any(field.rules.regex_rules for field in grammar.fields):
        filled = {sighting.field for sighting in sightings if sighting.stands}
        by_regex, problems = _by_regex(note, entity_type, prose, filled)
        pass_over_scaled(by_regex, prose)
        sightings += by_regex
    mark_own_words(sightings, entity_type)
    return as_extraction(sightings, note.text, problems)


def _by_regex(
    note: Note, entity_type: EntityType, prose: str, filled: set[str]
) -> tuple[list[Sighting], list[Problem]]:
    """The regexes' sightings. One would match a form's question and miss its "No", so it sees that only for "No"."""
    grammar = grammar_for(entity_type)
    affirmed = prose_for(note, entity_type, keeps_denied=False)
    sightings, problems = regex_sightings(affirmed, note.file_spans(), grammar, filled)
    if affirmed != prose:
        answers, _ = regex_sightings(prose, note.file_spans(), grammar, filled)
        sightings += [answer for answer in answers if prose[slice(*answer.words)].lower() == "no"]
    return sightings, problems
