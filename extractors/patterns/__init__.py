"""Values read from prose by a pack's rules."""

from extractors.evidence import Extraction
from extractors.note import Note, Problem
from extractors.patterns.anchored import anchored_findings
from extractors.patterns.derived import derived_findings
from extractors.patterns.findings import Finding, as_extraction
from extractors.patterns.markup import prose_with_indented, stated_prose
from extractors.patterns.parts import independent_parts
from extractors.patterns.plan import Plan, plan_for
from extractors.patterns.regex_rules import regex_findings
from extractors.patterns.scales import pass_over_scaled
from ontology_packs.catalog import EntityType

__all__ = ["extract_patterns", "independent_parts", "prose_for"]


def prose_for(note: Note, entity_type: EntityType, *, keeps_denied: bool = True) -> str:
    """The text that may state a type's values, at the offsets of the file."""
    read = prose_with_indented if plan_for(entity_type).reads_indented else stated_prose
    return read(note, keeps_denied=keeps_denied)


def extract_patterns(note: Note, entity_type: EntityType) -> Extraction:
    plan = plan_for(entity_type)
    if not plan.fields:
        return Extraction()
    prose = prose_for(note, entity_type)
    findings = anchored_findings(prose, note.title or "", plan)
    pass_over_scaled(findings, prose)
    problems: list[Problem] = []
    if any(field.rules.regex_rules for field in plan.fields):
        filled = {finding.field for finding in findings if finding.stands}
        # A regex would match a question, and miss its "No". So it sees such a question only to find that word.
        affirmed = prose_for(note, entity_type, keeps_denied=False)
        by_regex, problems = _in_each_file(note, affirmed, plan, filled)
        if affirmed != prose:
            answers, _ = _in_each_file(note, prose, plan, filled)
            by_regex += [found for found in answers if prose[slice(*found.words)].lower() == "no"]
        pass_over_scaled(by_regex, prose)
        findings += by_regex
    # After a time-out, an empty field may only be unread.
    return as_extraction(findings + ([] if problems else derived_findings(findings, plan)), note.text, problems)


def _in_each_file(note: Note, prose: str, plan: Plan, filled: set[str]) -> tuple[list[Finding], list[Problem]]:
    """Each file of a mail has its own opening and its own first match, so that two which disagree both show."""
    findings: list[Finding] = []
    problems: list[Problem] = []
    for start, end in note.file_spans():
        own, faults = regex_findings(prose[start:end], plan, filled)
        for finding in own:
            finding.words = (start + finding.words[0], start + finding.words[1])
            finding.passage = (start + finding.passage[0], start + finding.passage[1])
        findings += own
        problems += [fault for fault in faults if fault not in problems]
    return findings, problems
