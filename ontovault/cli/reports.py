"""An explanation, an audit and a status for people."""

from collections.abc import Iterator
from itertools import groupby

from index_store.reads.findings import KINDS
from index_store.reads.pages import page_link
from ontology_packs.formula_text import FORMULA
from ontovault.cli.common import show
from ontovault.cli.tables import cell, show_table
from ontovault.printable import counted
from recall import Audit, Change, Changes, Explanation, Status
from recall.inspect.explain import Evidence, FieldExplanation

_FIRST_FINDINGS = 5
_TO_THE_MINUTE = len("2025-03-04T14:30")
_TO_THE_SECOND = len("2025-03-04T14:30:00")


def show_explanation(explanation: Explanation) -> None:
    run = explanation.run
    paths = dict.fromkeys([*explanation.paths, *(explanation.attachments or ())])
    show(f"{explanation.entity_type} {explanation.entity_id}  ({', '.join(paths)})")
    show(f"Published {run.indexed_at} in generation {run.generation}, by Dagster run {run.run_id}.")
    for name, field in explanation.fields.items():
        show(f"\n{field_line(name, field)}")
        for line in (*_source_lines(field), *_history_lines(field)):
            show(f"  {line}")
    if unstated := [name for name in explanation.missing if name not in explanation.fields]:
        show(f"\nNot stated: {', '.join(unstated)}.")


def _source_lines(field: FieldExplanation) -> Iterator[str]:
    """Where a field's value comes from: its evidence, its formula, and what was passed over."""
    for item in field.evidence:
        if item.method != FORMULA or item.rejected:  # its inputs have the quotes
            yield from evidence_lines(item)
    if field.formula:
        yield from _formula_lines(field)
    for mention in field.passed_over or ():
        if mention.words:
            place = place_of(mention.path, mention.line, mention.page)
            yield f"{place}  passed over {mention.words!r}: {mention.reason}"
        else:
            yield f"{mention.path}  {mention.reason}"


def _history_lines(field: FieldExplanation) -> Iterator[str]:
    """What has happened to a field: its amendments, its decisions and its changes."""
    for step in field.amendments or ():
        before = "not stated" if step.before is None else cell(step.before)
        day = step.day or "an unknown day"
        yield f"Amended from {day} by {step.amendment_id}: {before} → {cell(step.after)}  ({step.standing})"
    for decision in field.decisions or ():
        what = "none"
        if decision.action == "value":
            what = cell(decision.value)
        elif decision.action == "reject":
            what = f"not {cell(decision.value)}"
        why = f": {' '.join(decision.why.split())}" if decision.why else ""
        yield f"Decided {what} by {decision.by} at {decision.at[:_TO_THE_SECOND]}Z ({decision.standing}){why}"
    for change in field.history or ():
        yield f"{change.at[:_TO_THE_SECOND]}Z  {_from_to(change)}  ({_cause(change)})"


def field_line(name: str, field: FieldExplanation) -> str:
    return f"{name} = {cell(field.value)}  [{field.confidence or 'no value'}]  {field.why}"


def _formula_lines(field: FieldExplanation) -> list[str]:
    lines = [f"Formula: {field.formula}"]
    for used in field.inputs or ():
        how = ", worked out" if used.formula else ""
        lines.append(f"{used.field} = {cell(used.value)}  [{used.confidence or 'no value'}{how}]")
        lines += [f"  {line}" for item in used.evidence for line in evidence_lines(item)]
    return lines


def evidence_lines(item: Evidence) -> list[str]:
    """A line with the place, the value and how it was found, and one with the quote if there is one."""
    how = f"{item.method}, {item.rule}"
    if item.ocr:
        how += ", by OCR"
    if item.rejected:
        how += ", rejected"
    lines = [f"{place_of(item.path, item.line, item.page)}  {cell(item.value)}  ({how})"]
    if item.quote:
        lines.append(f"  > {' '.join(item.quote.split())}")
    return lines


def show_changes(found: Changes) -> None:
    if found.changes:
        rows = [
            [_minute(change.at), change.entity_id, change.field, _from_to(change), _cause(change), change.path]
            for change in found.changes
        ]
        show_table(["when", "id", "field", "change", "cause", "source"], rows)
        show()
    if found.files:
        rows = [[_minute(file.at), file.action, file.path, file.old_path or ""] for file in found.files]
        show_table(["when", "what", "file", "from"], rows)
        show()
    of_files = f" of values and {found.files_total:,} of files" if found.files_total else ""
    since = f" since {found.since}" if found.since else ""
    shown = "; the newest are shown, and --limit shows more" if found.truncated else ""
    show(f"{counted(found.total, 'change')}{of_files}{since}{shown}. {found.note or ''}")


def _minute(iso_time: str) -> str:
    return f"{iso_time[:_TO_THE_MINUTE]}Z"


def _cause(change: Change) -> str:
    return "undo" if change.undo else change.cause


def _from_to(change: Change) -> str:
    """A change as `before → after`, each with its confidence unless that is EXTRACTED."""

    def side(value: object, confidence: str | None) -> str:
        text = "none" if value is None and confidence else cell(value)
        return text if confidence in (None, "EXTRACTED") else f"{text} ({str(confidence).lower()})"

    return f"{side(change.before, change.confidence_before)} → {side(change.after, change.confidence)}"


def show_audit(audit: Audit, *, in_full: bool) -> None:
    for kind, of_kind in groupby(audit.findings, lambda finding: finding.kind):
        findings = list(of_kind)
        if kind == "broken_link" and not in_full:  # these are ordinary in Obsidian
            show(f"{counted(len(findings), 'link')} to notes not yet written: --kind {kind}\n")
            continue
        show(f"{KINDS[kind].title}: {counted(len(findings), KINDS[kind].severity)}")
        for finding in findings if in_full else findings[:_FIRST_FINDINGS]:
            show(f"  {place_of(finding.path, finding.line)}: {finding.message}")
        if not in_full and len(findings) > _FIRST_FINDINGS:
            show(f"  … and {len(findings) - _FIRST_FINDINGS:,} more: --kind {kind}")
        show()
    show(f"{counted(audit.errors, 'error')} and {counted(audit.warnings, 'warning')}.")


def show_status(status: Status) -> None:
    freshness = status.freshness
    embedded = f"{status.chunks - freshness.pending_chunks:,} of {counted(status.chunks, 'chunk')}"
    lines = {
        "Vault": status.vault,
        "Index": status.index,
        "Indexed": f"{freshness.indexed_at} (generation {status.generation})",
        "Notes": f"{status.notes:,} indexed, {freshness.changed_notes:,} changed since",
        "Documents": ", ".join(f"{number:,} {state}" for state, number in status.attachments.items()) or "none",
        "Packs": ", ".join(status.packs),
        "Entities": ", ".join(f"{number:,} {schema}" for schema, number in status.entities.items() if number) or "none",
        "Vectors": f"{embedded} ({status.embedding_model or 'embedding is off'})",
        "LLM": "on" if status.llm else "off",
        "Pending": f"{counted(freshness.pending_files, 'file')} still to be read by a slow stage",
    }
    for label, text in lines.items():
        show(f"{label:<9} {text}")
    for title, notes in (("Skipped", status.skipped), ("Partly read", status.partly_read)):
        if notes:
            show(f"\n{title}: {len(notes):,}")
        for note in notes:
            show(f"  {place_of(note.path, note.line)}: {note.reason}")


def place_of(path: str, line: int | None, page: int | None = None) -> str:
    """A place in a file: its page as a link, or else its line."""
    return page_link(path, page) or (f"{path}:{line}" if line else path)
