"""Which values appeared, changed or went, and which files."""

import json
import re
import sqlite3
from datetime import UTC, datetime, timedelta
from typing import Any

from index_store.generation.snapshot import Snapshot
from index_store.stores.history import FILES_STARTED, ChangeRow, FileAction, FileChangeRow, open_history
from ontology_packs.coercion.dates import has_time, is_relative, read_date, read_datetime, read_relative
from ontology_packs.confidence import Confidence
from ontology_packs.errors import BadUserInput, InvalidValue, shorten
from recall.result import Answer

_HOURS = {"h": 1, "d": 24, "w": 24 * 7, "m": 24 * 30, "y": 24 * 365}
_SPAN = re.compile(r"(\d{1,4}) ?(h(?:ours?)?|d(?:ays?)?|w(?:eeks?)?|m(?:onths?)?|y(?:ears?)?)(?: ago)?")


class Change(Answer):
    at: str
    entity_id: str
    entity_type: str
    field: str
    before: Any
    after: Any
    confidence_before: Confidence | None  # None where there was no value
    confidence: Confidence | None
    path: str | None
    method: str | None
    cause: str  # note, pack, decision, model, day or upgrade
    undo: bool | None = None  # the decision took an earlier one back


class FileChange(Answer):
    at: str
    action: FileAction
    path: str
    old_path: str | None = None  # of one that was renamed


class Changes(Answer):
    started_at: str | None  # the history knows of nothing before this
    since: str | None
    total: int
    changes: list[Change]  # the newest that fit the limit, oldest first
    files_total: int | None = None  # only where no entity, type or field is named
    files: list[FileChange] | None = None  # within a limit of their own
    truncated: bool
    note: str | None = None


def changes(snapshot: Snapshot, since: str | None, limit: int, offset: int = 0, **about: str | None) -> Changes:
    """The newest changes up to this generation. `about` narrows them by `entity_type`, `entity_id` and `field`."""
    if limit < 1 or offset < 0:
        raise BadUserInput("limit is at least 1, and offset cannot be negative.")
    start = _moment(since) if since else None
    span = [start or "", snapshot.publication.indexed_at]
    narrowing = {column: value for column, value in about.items() if value is not None}
    files_total = None
    files = None
    with open_history(snapshot.locations) as history:
        meta = dict(history.execute("SELECT key, value FROM meta WHERE key IN ('started_at', ?)", [FILES_STARTED]))
        total, rows = _page(history, "changes", span, narrowing, limit, offset)
        if not narrowing:
            files_total, file_rows = _page(history, "file_changes", span, {}, limit, offset)
            files = [FileChange(**FileChangeRow(*row)._asdict()) for row in file_rows]
    return Changes(
        started_at=meta.get("started_at"),
        since=start,
        total=total,
        changes=[_change(snapshot, ChangeRow(*row)) for row in rows],
        files_total=files_total,
        files=files,
        truncated=offset + limit < max(total, files_total or 0),
        note=_note(meta, start, has_files=not narrowing),
    )


def _page(
    history: sqlite3.Connection, table: str, span: list[str], narrowing: dict[str, str], limit: int, offset: int
) -> tuple[int, list[Any]]:
    """How many rows a table has in the span, and a page of them: counted from the newest, but oldest first."""
    conditions = ["at BETWEEN ? AND ?", *(f"{column} = ?" for column in narrowing)]
    rows = f"FROM {table} WHERE {' AND '.join(conditions)}"
    parameters = [*span, *narrowing.values()]
    [(total,)] = history.execute(f"SELECT count(*) {rows}", parameters)
    sql = f"SELECT * {rows} ORDER BY at DESC, rowid DESC LIMIT ? OFFSET ?"
    newest_first = history.execute(sql, [*parameters, limit, offset]).fetchall()
    return total, newest_first[::-1]


def _change(snapshot: Snapshot, row: ChangeRow) -> Change:
    undo = row.cause == "decision" and _is_undo(snapshot, row.entity_type, row.entity_id, row.field, row.at)
    decoded = row._replace(before=json.loads(row.before), after=json.loads(row.after))
    return Change(**decoded._asdict(), undo=undo or None)


def _is_undo(snapshot: Snapshot, entity_type: str, entity_id: str, field: str, at: str) -> bool:
    """Whether the field's last decision up to that time took another one back. The history calls both `decision`."""
    sql = """SELECT record ->> 'action' FROM _decisions WHERE entity_type = ? AND entity_id = ? AND field_name = ?
             AND julianday(record ->> 'at') <= julianday(?) ORDER BY position DESC"""
    return bool(snapshot.one(sql, [entity_type, entity_id, field, at]) == "undo")


def _note(meta: dict[str, str], start: str | None, *, has_files: bool) -> str | None:
    """A word on the part of the span that the history cannot speak for."""
    if not (started_at := meta.get("started_at")):
        return "The history starts when this version first indexes the vault. Run `ontovault index`."
    notes = []
    if (start or "") < started_at:
        notes.append(
            f"The history starts at {started_at}, when this version first indexed the vault. It has nothing earlier."
        )
    files_at = meta.get(FILES_STARTED)
    if has_files and not files_at:
        notes.append("Files are listed from the next `ontovault index` on.")
    elif has_files and files_at and max(start or "", started_at) < files_at:
        notes.append(f"Files are listed from {files_at} on.")
    return " ".join(notes) or None


def _moment(text: str) -> str:
    """The time, in UTC, that `since` names. A day starts at the user's own midnight."""
    typed = text.strip().lower()
    now = datetime.now(UTC)
    try:
        if is_relative(typed):  # as a filter reads it
            moment = datetime.fromisoformat(read_relative(typed, now)[0])
        elif span := _SPAN.fullmatch(typed):
            count, unit = span.groups()
            moment = now - timedelta(hours=int(count) * _HOURS[unit[0]])
        else:
            moment = datetime.fromisoformat(read_datetime(text) if has_time(text) else read_date(text))
        return moment.astimezone(UTC).isoformat(timespec="milliseconds").replace("+00:00", "Z")
    except (InvalidValue, OverflowError, ValueError, OSError):
        raise BadUserInput(
            f"since: {shorten(text)!r} is no time. "
            "Write a span such as 12h, 7d or 2w, or today, or a date such as 2025-03-04."
        ) from None
