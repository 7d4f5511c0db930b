"""A recall's result for people: a table, and how complete it is."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any

from ontovault.actions.exports.gathering import Gathered, values_of
from ontovault.actions.exports.wording import NONE_WORD, why_undecided
from ontovault.cli.common import say, show
from ontovault.cli.tables import cell, show_table
from ontovault.printable import counted
from recall import Hit, Result

_SHOWN_FIELDS = 4  # when the request names none
_LISTED_UNDECIDED = 10


def show_result(gathered: Gathered, request: dict[str, Any]) -> None:
    result = gathered.result
    chosen = gathered.chosen
    if result.entity_ids is not None:
        show("\n".join(result.entity_ids))
        say_completeness(result)
        return
    if result.groups is not None:
        from ontovault.actions.exports.answer import group_table

        table = group_table(result)
        show_table(table.columns, table.rows)
    elif request.get("passages") or (result.query_type != "structured_predicate" and chosen is None):
        for position, hit in enumerate(result.hits, 1):
            _show_ranked(position, hit)
    elif result.hits:
        _show_hits(result, request, chosen)
    if result.hits:
        show()
    show("\n".join(_completeness(result)))


def say_completeness(result: Result) -> None:
    say("\n".join(_completeness(result)))


def _show_hits(result: Result, request: dict[str, Any], chosen: Sequence[str] | None) -> None:
    names = _columns_for(result, request) if chosen is None else chosen
    headers = [*names, "note"]
    rows = [[*(_annotated_value(hit, name) for name in names), _sources(hit, chosen)] for hit in result.hits]
    if any(hit.entity_id != hit.path for hit in result.hits):
        headers.insert(0, "id")
        for row, hit in zip(rows, result.hits, strict=True):
            row.insert(0, hit.entity_id)
    show_table(headers, rows)


def _columns_for(result: Result, request: dict[str, Any]) -> list[str]:
    """The fields and properties that the question is about, or else those that most hits have."""
    hits = result.hits
    asked = list(result.filters or ())
    asked += [name for hit in hits for name in hit.properties or ()]
    asked += [order["field"] for order in request.get("orderBy") or ()]
    asked += [name for hit in hits for name in hit.evidence or ()]
    if with_values := [name for name in dict.fromkeys(asked) if any(name in values_of(hit) for hit in hits)]:
        return with_values
    uses = Counter(name for hit in hits for name in hit.fields if name not in ("title", "name"))
    return [name for name, _ in uses.most_common(_SHOWN_FIELDS)]


def _annotated_value(hit: Hit, name: str) -> Any:
    """A hit's value, with its rivals, or with its confidence and page where there is something to say."""
    value = values_of(hit).get(name)
    if value is None and name in hit.fields:
        return NONE_WORD
    if others := [other for other in (hit.candidates or {}).get(name, ()) if other != value]:
        return f"{cell(value)} (or {cell(others)})"
    remarks = []
    confidence = (hit.field_confidence or {}).get(name)
    if confidence and confidence != "EXTRACTED":
        remarks.append(confidence.lower())
    source = (hit.evidence or {}).get(name)
    if source and source.page:
        remarks.append(f"p. {source.page}")
    return f"{cell(value)} ({', '.join(remarks)})" if remarks else value


def _sources(hit: Hit, chosen: Sequence[str] | None) -> str:
    """Each file that gave a value, with its lines. A page stands beside its value instead."""
    lines_by_path: dict[str, set[int]] = {hit.path: set()}
    for name, source in (hit.evidence or {}).items():
        if chosen is None or name in chosen:
            lines = lines_by_path.setdefault(source.path, set())
            if not source.page:
                lines.add(source.line)
    places = []
    for path, lines in lines_by_path.items():
        numbers = ",".join(map(str, sorted(lines)))
        places.append(f"{path}:{numbers}" if numbers else path)
    return "; ".join(places)


def _show_ranked(position: int, hit: Hit) -> None:
    """Prints one hit of a search, with its passages or its snippet."""
    path = hit.snippet_path or hit.path
    place = hit.link or (f"{path}:{hit.line}" if hit.line else path)
    name = hit.title if hit.entity_id == hit.path else f"{hit.entity_id} {hit.title}"
    via = f", linked with {hit.via}" if hit.via else ""
    show(f"{position:>2}. {name}  ({place}, {hit.score:.2f}{via})")
    if heading := (hit.heading or "").removeprefix(hit.title).removeprefix(" > "):
        show(f"    § {heading}")
    for passage in hit.passages or ():
        where = f"p. {passage.page}" if passage.page else f"line {passage.line}"
        file = "" if passage.path == hit.path else f"{passage.path}, "
        show(f"    [{file}{where}] {' '.join(passage.text.split())}")
    if more := (hit.passages_total or 0) - len(hit.passages or ()):
        show(f"    … and {counted(more, 'more passage')}")
    if hit.snippet and not hit.passages:
        show(f"    {hit.snippet}")


def _completeness(result: Result) -> Iterator[str]:
    """The lines under an answer: how many matched, and all that may be missing."""
    shown = len(result.hits if result.entity_ids is None else result.entity_ids)
    scanned = counted(result.scanned_entities, result.schema or "note", result.schema)
    if result.is_ranking:
        yield (
            f"The best {shown:,} of {result.filtered_entities:,} searched ({result.index_used} search). "
            "This is a ranking: the nearest are shown, even if none is relevant."
        )
    elif result.truncated and shown and result.groups is None:
        more = f"--limit or --cursor {result.next_cursor}" if result.next_cursor else "--limit"
        yield f"{result.filtered_entities:,} matched of {scanned}; {shown:,} shown. For more, pass {more}"
    else:
        yield f"{result.filtered_entities:,} matched of {scanned}."
    if result.undecided.count:
        yield from _undecided_lines(result)
    if changed := result.freshness.changed_notes:
        yield f"{counted(changed, 'note')} changed since indexing. Run `ontovault index`."
    if unreadable := result.freshness.unreadable_notes:
        kind = "file" if result.freshness.unreadable_attachments else "note"
        yield f"{counted(unreadable, kind)} could not be read in full. `ontovault status` says which."
    if pending := result.freshness.pending_files:
        yield f"{counted(pending, 'file')} still to be read by a slow stage, so values may be missing."
    yield from result.source_notes


def _undecided_lines(result: Result) -> Iterator[str]:
    undecided = result.undecided
    reasons = ", ".join(f"{number:,} {reason}" for reason, number in (undecided.reasons or {}).items())
    # Most notes lack any one property, and naming them would bury the answer.
    worth_naming = [entity for entity in undecided.entities if result.schema or entity.reason != "missing"]
    listed = worth_naming[:_LISTED_UNDECIDED]
    yield f"{undecided.count:,} undecided ({reasons}){':' if listed else '.'}"
    for entity in listed:
        yield f"  {entity.entity_id}: {why_undecided(entity)}"
    if listed and undecided.count > len(listed):
        yield f"  … and {undecided.count - len(listed):,} more"
    if "below_confidence" in (undecided.reasons or ()):
        yield "To trust values read from prose, pass --confidence INFERRED."
