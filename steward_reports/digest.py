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
    """The digest of the span that starts at `since`. `about` narrows the changes of values, as in `changes`."""
    found = changes(snapshot, since or USUAL_SPAN, sys.maxsize, 0, **about)
    assert found.since
    first_day = datetime.fromisoformat(found.since).astimezone().date()
    today = date.today()
    sections = [
        [MARK, f"# {_escaped(snapshot.locations.vault.name)}, {first_day} to {today}"],
        list(_caveats(found, freshness)),
        _section("What changed", list(_by_entity(found.changes)), "No value changed."),
        _section("Files", list(_by_file(found.files)), "No file changed.") if found.files is not None else [],
        _section(f"The next {COMING_DAYS} days", list(_coming(snapshot, today)), "No date is coming."),
        ["## Review", "", _queue(snapshot)],
    ]
    return "\n\n".join("\n".join(lines) for lines in sections if lines) + "\n"


def _section(heading: str, items: Sequence[str], if_none: str) -> list[str]:
    """The lines of a heading and its list."""
    lines = [f"## {heading}", ""]
    lines += [f"- {item}" for item in items[:_LISTED]]
    if not items:
        lines.append(if_none)
    if len(items) > _LISTED:
        lines.append(f"- … and {len(items) - _LISTED:,} more")
    return lines


def _caveats(found: Changes, freshness: Freshness) -> Iterator[str]:
    if found.note:
        yield found.note
    if freshness.changed_notes or freshness.pending_files:
        yield "The index is behind the vault, so the newest changes are missing. Run `ontovault index`."


def _by_entity(rows: Sequence[Change]) -> Iterator[str]:
    """A list item for each entity, with each field from its first value in the span to its last."""
    entities: defaultdict[tuple[str, str], dict[str, list[Change]]] = defaultdict(lambda: defaultdict(list))
    for change in rows:
        entities[change.entity_type, change.entity_id][change.field].append(change)
    for (type_name, entity_id), fields in sorted(entities.items()):
        lines = [f"**{_escaped(entity_id)}** ({_escaped(type_name)})"]
        for name, of_field in fields.items():
            first = of_field[0]
            last = of_field[-1]
            before = _shown_value(first.before, first.confidence_before)
            after = _shown_value(last.after, last.confidence)
            step = f"{before} → {after}" if before != after else f"changed, and is {after} again"
            cause = f", {_CAUSES[last.cause]}" if last.cause in _CAUSES else ""
            lines.append(f"    - {_escaped(name)}: {step}{cause}")
        yield "\n".join(lines)


def _by_file(rows: Sequence[FileChange] | None) -> Iterator[str]:
    """A list item for each file, under its last name, with what happened to it."""
    actions: dict[str, list[str]] = {}
    for change in rows or ():
        action = f"renamed from {_escaped(change.old_path)}" if change.old_path else change.action
        earlier = actions.pop(change.old_path or change.path, [])
        is_implied = action == "edited" and ("added" in earlier or "edited" in earlier)
        actions[change.path] = earlier if is_implied else [*earlier, action]
    for path, own in sorted(actions.items()):
        yield f"{_escaped(path)}: {', '.join(own)}"


def _coming(snapshot: Snapshot, today: date) -> Iterator[str]:
    for found in coming_dates(snapshot, today, today + timedelta(COMING_DAYS)):
        place = "" if found.path == found.subject else f", in {_escaped(found.path)}"
        day = _shown_value(found.day, found.confidence)
        yield f"{day}: **{_escaped(found.subject)}**, {_escaped(found.name)}{place}"


def _queue(snapshot: Snapshot) -> str:
    queue = review(snapshot, make_plan(snapshot, parse_request({})), field=None, limit=0, offset=0)
    reasons = ", ".join(f"{count:,} {reason}" for reason, count in queue.counts.items() if count)
    return f"The queue holds {queue.total:,} ({reasons}). Run `ontovault review`." if queue.total else "Nothing waits."


def _shown_value(value: Any, confidence: str | None) -> str:
    if value is None:
        return "none" if confidence else "no value"
    values = value if isinstance(value, list) else [value]
    text = _escaped(", ".join(as_typed(one).removesuffix(_MIDNIGHT) for one in values))
    return text if confidence == "EXTRACTED" else f"{text} ({str(confidence).lower()})"


def _escaped(text: str) -> str:
    """The text on one line, and with no sign that Markdown or Obsidian would act on."""
    return _SIGNS.sub(r"\\\g<0>", " ".join(text.split())).replace("::", ":\\:")
