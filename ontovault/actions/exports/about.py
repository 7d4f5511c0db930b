"""The sheet that says what was asked, when, and what the answer leaves out."""

import json
from collections.abc import Iterator
from datetime import UTC, datetime

from ontovault.actions.exports.gathering import Gathered
from ontovault.actions.exports.table import ExportTable

ABOUT_COLUMNS = ("About this answer", "Detail")

_LABELS = {"query": "Searched for", "schema": "Type", "filters": "Filters", "where": "Filters"}
_SAID_ELSEWHERE = {"confidence_minimum", "include_confidence_tags", "undecided_limit"}
_RANKING_INDEXES = ("vector", "hybrid")  # which give the nearest, and not all that match
_EMPTY_CELLS = "No trusted value is known. (none) means that a person found the text to state none."
_TRUST = {
    "EXTRACTED": "Only values that are declared, or that a person decided (EXTRACTED).",
    "INFERRED": "Also values that a program read from prose (INFERRED). They are tinted.",
    "AMBIGUOUS": "Also values read from prose (INFERRED) and disputed ones (AMBIGUOUS). They are tinted.",
}


def about_table(gathered: Gathered) -> ExportTable:
    """The sheet About, in which each row is a label and a sentence."""
    result = gathered.result
    rows = []
    asked = gathered.request.model_dump(exclude_defaults=True, exclude=_SAID_ELSEWHERE)
    for key, value in asked.items():
        text = value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
        rows.append([_LABELS.get(key, key), text])
    rows += [["Filter", condition] for condition in gathered.conditions]
    rows.append(["Vault", gathered.vault])
    rows.append(["Exported", _minute(datetime.now(UTC))])
    rows.append(["Indexed", _minute(datetime.fromisoformat(result.freshness.indexed_at))])
    if result.index_used not in _RANKING_INDEXES:
        rows.append(["Matched", f"{result.filtered_entities:,} of {result.scanned_entities:,}"])
    if reasons := list(_why_incomplete(gathered, "The sheet Undecided lists them.")):
        rows += [["Incomplete", reason] for reason in reasons]
    else:
        rows.append(["Complete", "Nothing is undecided, and every match is here."])
    rows += [["Left out", remark] for remark in gathered.left_out]
    rows += [["Note", note] for note in result.source_notes]
    if gathered.owner:
        rows.append(["Values trusted", _TRUST[result.confidence_minimum]])
        rows.append(["Empty cells", _EMPTY_CELLS])
    return ExportTable(ABOUT_COLUMNS, rows, "About")


def completeness(gathered: Gathered) -> str:
    """What the answer may lack, as one text for a file that has no sheet About. It is empty if nothing is lacking."""
    reasons = _why_incomplete(gathered, "The undecided are not in this file.")
    return " ".join([*reasons, *gathered.result.source_notes])


def _why_incomplete(gathered: Gathered, where_undecided: str) -> Iterator[str]:
    """A sentence on each way in which the answer may lack a match."""
    result = gathered.result
    shown = len(result.hits if result.entity_ids is None else result.entity_ids)
    if result.index_used in _RANKING_INDEXES:
        yield f"This is a search: it gives the best {shown:,} of {result.filtered_entities:,}, and not all that apply."
    elif result.groups is None and (result.truncated or shown < result.filtered_entities):
        yield f"Only {shown:,} of the {result.filtered_entities:,} matches are listed."
    if count := result.undecided.count:
        yield f"{count:,} could not be decided, and may also match. {where_undecided}"
    accuracy = result.accuracy
    if accuracy and (accuracy.missing is None or accuracy.missing.high):
        yield "It counts inferred values, so a match may be wrong or missing."
    if count := result.freshness.changed_notes:
        yield f"Files changed since indexing: {count:,}."
    if count := result.freshness.unreadable_notes:
        yield f"Files that could not be read in full: {count:,}."
    if count := result.freshness.pending_files:
        yield f"Files still to be read: {count:,}."


def _minute(moment: datetime) -> str:
    return f"{moment:%Y-%m-%d %H:%M} UTC"
