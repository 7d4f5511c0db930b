"""The sheet that says what was asked, when, and what the answer leaves out."""

import json
from collections.abc import Iterator
from datetime import UTC, datetime
from typing import Any

from ontovault.actions.exports.gathering import Gathered
from ontovault.actions.exports.table import ExportTable

ABOUT_COLUMNS = ("About this answer", "Detail")

_LABELS = {"query": "Searched for", "schema": "Type", "filters": "Filters", "where": "Filters"}
_SAID_ELSEWHERE = {"confidence_minimum", "include_confidence_tags", "undecided_limit"}
_TRUST = {
    "EXTRACTED": "Only values that are declared, or that a person decided (EXTRACTED).",
    "INFERRED": "Also values that a program read from prose (INFERRED). They are tinted.",
    "AMBIGUOUS": "Also values read from prose (INFERRED) and disputed ones (AMBIGUOUS). They are tinted.",
}


def about_table(gathered: Gathered) -> ExportTable:
    result = gathered.result
    asked = gathered.request.model_dump(exclude_defaults=True, exclude=_SAID_ELSEWHERE)
    rows = [[_LABELS.get(key, key), _said(value)] for key, value in asked.items()]
    rows += [["Filter", condition] for condition in gathered.conditions]
    rows += [["Vault", gathered.vault], ["Exported", _minute(datetime.now(UTC))]]
    rows += [["Indexed", _minute(datetime.fromisoformat(result.freshness.indexed_at))]]
    if result.index_used not in ("vector", "hybrid"):
        rows += [["Matched", f"{result.filtered_entities:,} of {result.scanned_entities:,}"]]
    rows += [["Incomplete", gap] for gap in _gaps(gathered)] or [
        ["Complete", "Nothing is undecided, and every match is here."]
    ]
    rows += [["Left out", remark] for remark in gathered.left_out]
    rows += [["Note", note] for note in result.source_notes]
    if gathered.owner:
        rows += [["Values trusted", _TRUST[result.confidence_minimum]]]
        rows += [["Empty cells", "No trusted value is known. (none) means that a person found the text to state none."]]
    return ExportTable(ABOUT_COLUMNS, rows, "About")


def completeness(gathered: Gathered) -> str:
    """For a file that has no sheet About. It is empty if there is nothing to say."""
    return " ".join([*_gaps(gathered, "The undecided are not in this file."), *gathered.result.source_notes])


def _gaps(gathered: Gathered, where_undecided: str = "The sheet Undecided lists them.") -> Iterator[str]:
    result, freshness = gathered.result, gathered.result.freshness
    shown = len(result.hits if result.entity_ids is None else result.entity_ids)
    if result.index_used in ("vector", "hybrid"):
        yield f"This is a search: it gives the best {shown:,} of {result.filtered_entities:,}, and not all that apply."
    elif result.groups is None and (result.truncated or shown < result.filtered_entities):
        yield f"Only {shown:,} of the {result.filtered_entities:,} matches are listed."
    if count := result.undecided.count:
        yield f"{count:,} could not be decided, and may also match. {where_undecided}"
    if (accuracy := result.accuracy) and (accuracy.missing is None or accuracy.missing.high):
        yield "It counts inferred values, so a match may be wrong or missing."
    for number, gap in (
        (freshness.changed_notes, "Files changed since indexing"),
        (freshness.unreadable_notes, "Files that could not be read in full"),
        (freshness.pending_files, "Files still to be read"),
    ):
        if number:
            yield f"{gap}: {number:,}."


def _said(value: Any) -> str:
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


def _minute(moment: datetime) -> str:
    return f"{moment:%Y-%m-%d %H:%M} UTC"
