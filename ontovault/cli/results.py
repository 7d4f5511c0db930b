"""A recall's result for people: a table, and how complete it is."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any

from ontovault.actions.exports.gathering import Gathered, values_of
from ontovault.actions.exports.wording import NONE_WORD, why_undecided
from ontovault.cli.common import counted, say, show
from ontovault.cli.tables import cell, show_table
from recall import Hit, Result

_SHOWN_FIELDS = 4  # when the request names none
_LISTED_UNDECIDED = 10


def show_result(gathered: Gathered, request: dict[str, Any]) -> None:
    result, chosen = gathered.result, gathered.chosen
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
    show("\n".join(["", *_completeness(result)] if result.hits else _completeness(result)))


def say_completeness(result: Result) -> None:
    say("\n".join(_completeness(result)))


def _show_hits(result: Result, request: dict[str, Any], chosen: Sequence[str] | None) -> None:
    usual = Counter(name for hit in result.hits for name in hit.fields if name not in ("title", "name"))
    named = [*(result.filters or ()), *(name for hit in result.hits for name in hit.properties or ())]
    named += [order["field"] for order in request.get("orderBy") or ()]
    named += [name for hit in result.hits for name in hit.evidence or ()]
    names = [name for name in dict.fromkeys(named) if any(name in values_of(hit) for hit in result.hits)]
    names = (names or [name for name, _ in usual.most_common(_SHOWN_FIELDS)]) if chosen is None else list(chosen)
    has_ids = any(hit.entity_id != hit.path for hit in result.hits)
    rows = [
        [*[hit.entity_id] * has_ids, *(_marked(hit, name) for name in names), _place(hit, chosen)]
        for hit in result.hits
    ]
    show_table([*["id"] * has_ids, *names, "note"], rows)


def _marked(hit: Hit, name: str) -> Any:
    value, confidence = values_of(hit).get(name), (hit.field_confidence or {}).get(name)
    if value is None and name in hit.fields:
        return NONE_WORD
    if others := [other for other in (hit.candidates or {}).get(name, ()) if other != value]:
        return f"{cell(value)} (or {cell(others)})"
    page = (source := (hit.evidence or {}).get(name)) and source.page
    marks = [str(confidence).lower()] * (confidence not in (None, "EXTRACTED")) + [f"p. {page}"] * bool(page)
    return f"{cell(value)} ({', '.join(marks)})" if marks else value


def _place(hit: Hit, chosen: Sequence[str] | None) -> str:
    """Each file that gave a value, with its lines. A page stands beside its value."""
    lines: dict[str, set[int]] = {hit.path: set()}
    for name, source in (hit.evidence or {}).items():
        if chosen is None or name in chosen:
            lines.setdefault(source.path, set()).update([] if source.page else [source.line])
    return "; ".join(f"{path}:{','.join(map(str, sorted(own)))}" if own else path for path, own in lines.items())


def _show_ranked(position: int, hit: Hit) -> None:
    place = hit.link or (hit.snippet_path or hit.path) + (f":{hit.line}" if hit.line else "")
    name = hit.title if hit.entity_id == hit.path else f"{hit.entity_id} {hit.title}"
    show(f"{position:>2}. {name}  ({place}, {hit.score:.2f}{f', linked with {hit.via}' if hit.via else ''})")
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
    if (undecided := result.undecided).count:
        reasons = ", ".join(f"{number:,} {reason}" for reason, number in (undecided.reasons or {}).items())
        # Most notes lack any one property, and naming them would bury the answer.
        listed = [e for e in undecided.entities if result.schema or e.reason != "missing"][:_LISTED_UNDECIDED]
        yield f"{undecided.count:,} undecided ({reasons}){':' if listed else '.'}"
        for entity in listed:
            yield f"  {entity.entity_id}: {why_undecided(entity)}"
        if listed and undecided.count > len(listed):
            yield f"  … and {undecided.count - len(listed):,} more"
        if "below_confidence" in (undecided.reasons or ()):
            yield "To trust values read from prose, pass --confidence INFERRED."
    if changed := result.freshness.changed_notes:
        yield f"{counted(changed, 'note')} changed since indexing. Run `ontovault index`."
    if unreadable := result.freshness.unreadable_notes:
        kind = "file" if result.freshness.unreadable_attachments else "note"
        yield f"{counted(unreadable, kind)} could not be read in full. `ontovault status` says which."
    if pending := result.freshness.pending_files:
        yield f"{counted(pending, 'file')} still to be read by a slow stage, so values may be missing."
    yield from result.source_notes
