"""A cursor holds a place in one request's answer from one generation. It keeps `now` still from page to page."""

import json
import re
from datetime import UTC, datetime

from ontology_packs.errors import BadUserInput, StaleCursor
from ontology_packs.names import digest
from recall.query.context import Context
from recall.request import Request

_MARK_LENGTH = 10
_CURSOR = re.compile(
    r"(?P<request>[0-9a-f]{10})(?P<index>[0-9a-f]{10})-(?P<offset>[0-9]{1,12})(?:-(?P<milliseconds>[0-9]{1,13}))?"
)


def moment_of(request: Request) -> datetime:
    """What `now` means in this request: the time that its cursor holds, or else the present."""
    cursor = _CURSOR.fullmatch(request.cursor or "")
    if cursor and cursor["milliseconds"]:
        milliseconds = int(cursor["milliseconds"])
    else:
        milliseconds = int(datetime.now(UTC).timestamp() * 1000)
    return datetime.fromtimestamp(milliseconds / 1000, UTC)


def cursor_at(request: Request, context: Context, offset: int) -> str:
    """The cursor for the page that starts at this offset."""
    request_mark, index_mark = _marks(request, context)
    cursor = f"{request_mark}{index_mark}-{offset}"
    uses_now = any(first == last for first, last in context.moments)  # a day has two ends, and `now` only one
    return f"{cursor}-{round(context.now.timestamp() * 1000)}" if uses_now else cursor


def offset_of(request: Request, context: Context) -> int:
    """Where the request's page starts. Raises `StaleCursor` if its cursor is of another request or generation."""
    if not request.cursor:
        return 0
    if not (cursor := _CURSOR.fullmatch(request.cursor)):
        raise BadUserInput("cursor: this is not a cursor. Pass `nextCursor` as it was given.")
    request_mark, index_mark = _marks(request, context)
    if cursor["request"] != request_mark:
        raise StaleCursor("cursor: it belongs to another request. Repeat that request, or start without a cursor.")
    if cursor["index"] != index_mark:
        changed = "the index or the day" if context.moments else "the index"
        raise StaleCursor(f"cursor: {changed} has changed since that page. Start again without a cursor.")
    return int(cursor["offset"])


def _marks(request: Request, context: Context) -> tuple[str, str]:
    """Two short hashes: of what was asked, and of the generation and the days that answered it."""
    asked = request.model_dump(exclude={"cursor", "limit", "undecided_limit"})
    publication = context.snapshot.publication
    answered = [publication.generation, publication.indexed_at, sorted(context.moments)]
    return digest(json.dumps(asked, sort_keys=True))[:_MARK_LENGTH], digest(json.dumps(answered))[:_MARK_LENGTH]
