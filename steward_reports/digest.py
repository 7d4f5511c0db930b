"""A page of Markdown for a person: what changed, which dates are coming, and what waits for review."""

import re
import sys
from collections import defaultdict
from collections.abc import Iterator, Sequence
from datetime import date, datetime, timedelta
from typing import Any

from index_store.generation.snapshot import Snapshot
from ontology_packs.fields import as_typed
from recall.inspect.changes import Change, Changes, FileChange, changes
from recall.query.plan import make_plan
from recall.request import parse_request
from recall.result import Freshness
from steward_reports.coming_dates import coming_dates
from steward_reports.review import review

MARK = "<!-- ontovault digest -->"  # its first line, by which one digest may replace another
USUAL_SPAN = "7d"
COMING_DAYS = 30
_MIDNIGHT = "T00:00:00Z"
_LISTED = 50  # under each heading
_SIGNS = re.compile(r"[\\`*_\[\]<>#|~=%$!^&]")
_CAUSES = {"pack": "by a change of pack", "decision": "decided", "model": "by a model", "upgrade": "by an upgrade"}


def digest(snapshot: Snapshot, freshness: Freshness, since: str | None, **about: str | None) -> str:
    """`about` narrows the changes of values, as in `changes`."""
    found = changes(snapshot, since or USUAL_SPAN, sys.maxsize, 0, **about)
    assert found.since
    first_day = datetime.fromisoformat(found.since).astimezone().date()
    today = date.today()
    sections = [
        [MARK, f"# {_text(snapshot.locations.vault.name)}, {first_day} to {today}"],
        list(_caveats(found, freshness)),
        _section("What changed", list(_by_entity(found.changes)), "No value changed."),
        _section("Files", list(_by_file(found.files)), "No file changed.") if found.files is not None else [],
        _section(f"The next {COMING_DAYS} days", list(_coming(snapshot, today)), "No date is coming."),
        ["## Review", "", _queue(snapshot)],
    ]
    return "\n\n".join("\n".join(lines) for lines in sections if lines) + "\n"


def _section(heading: str, items: Sequence[str], if_none: str) -> list[str]:
    more = [f"- … and {len(items) - _LISTED:,} more"] if len(items) > _LISTED else []
    return [f"## {heading}", "", *([f"- {item}" for item in items[:_LISTED]] or [if_none]), *more]


def _caveats(found: Changes, freshness: Freshness) -> Iterator[str]:
    if found.note:
        yield found.note
    if freshness.changed_notes or freshness.pending_files:
        yield "The index is behind the vault, so the newest changes are missing. Run `ontovault index`."


def _by_entity(rows: Sequence[Change]) -> Iterator[str]:
    """Each field from its first value in the span to its last."""
    entities: defaultdict[tuple[str, str], dict[str, list[Change]]] = defaultdict(lambda: defaultdict(list))
    for change in rows:
        entities[change.entity_type, change.entity_id][change.field].append(change)
    for (type_name, entity_id), fields in sorted(entities.items()):
        lines = [f"**{_text(entity_id)}** ({_text(type_name)})"]
        for name, (first, *later) in fields.items():
            last = later[-1] if later else first
            before = _value(first.before, first.confidence_before)
            after = _value(last.after, last.confidence)
            step = f"{before} → {after}" if before != after else f"changed, and is {after} again"
            cause = f", {_CAUSES[last.cause]}" if last.cause in _CAUSES else ""
            lines.append(f"    - {_text(name)}: {step}{cause}")
        yield "\n".join(lines)


def _by_file(rows: Sequence[FileChange] | None) -> Iterator[str]:
    """Each file once, under its last name."""
    actions: dict[str, list[str]] = {}
    for change in rows or ():
        action = f"renamed from {_text(change.old_path)}" if change.old_path else change.action
        earlier = actions.pop(change.old_path or change.path, [])
        is_news = not earlier or action != "edited" or not {"added", "edited"} & set(earlier)
        actions[change.path] = [*earlier, action] if is_news else earlier
    for path, own in sorted(actions.items()):
        yield f"{_text(path)}: {', '.join(own)}"


def _coming(snapshot: Snapshot, today: date) -> Iterator[str]:
    for found in coming_dates(snapshot, today, today + timedelta(COMING_DAYS)):
        place = "" if found.path == found.subject else f", in {_text(found.path)}"
        yield f"{_value(found.day, found.confidence)}: **{_text(found.subject)}**, {_text(found.name)}{place}"


def _queue(snapshot: Snapshot) -> str:
    queue = review(snapshot, make_plan(snapshot, parse_request({})), None, 0, 0)
    reasons = ", ".join(f"{count:,} {reason}" for reason, count in queue.counts.items() if count)
    return f"The queue holds {queue.total:,} ({reasons}). Run `ontovault review`." if queue.total else "Nothing waits."


def _value(value: Any, confidence: str | None) -> str:
    if value is None:
        return "none" if confidence else "no value"
    values = value if isinstance(value, list) else [value]
    text = _text(", ".join(as_typed(one).removesuffix(_MIDNIGHT) for one in values))
    return text if confidence == "EXTRACTED" else f"{text} ({str(confidence).lower()})"


def _text(text: str) -> str:
    """On one line, and with no sign that Markdown or Obsidian would act on."""
    return _SIGNS.sub(r"\\\g<0>", " ".join(text.split())).replace("::", ":\\:")
