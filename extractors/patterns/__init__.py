"""Values read from prose by a pack's rules."""

from extractors.evidence import Extraction
from extractors.note import Note
from extractors.patterns.anchored import anchored_findings
from extractors.patterns.derived import derived_findings
from extractors.patterns.findings import as_extraction
from extractors.patterns.markup import prose_with_indented, stated_prose
from extractors.patterns.parts import independent_parts
from extractors.patterns.plan import plan_for
from extractors.patterns.regex_rules import regex_findings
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
    if any(field.rules.regex_rules for field in plan.fields):
        prose = prose_for(note, entity_type, keeps_denied=False)  # a regex would match the question, and miss its "No"
    by_regex, problems = regex_findings(prose, plan, {finding.field for finding in findings if finding.stands})
    findings += by_regex
    # After a time-out, an empty field may only be unread.
    return as_extraction(findings + ([] if problems else derived_findings(findings, plan)), note.text, problems)
