"""A cursor holds a place in one request's answer from one generation."""

import json
import re

from ontology_packs.errors import BadUserInput, StaleCursor
from ontology_packs.names import digest
from recall.plan import Plan

_CURSOR = re.compile(r"([0-9a-f]{10})([0-9a-f]{10})-([0-9]{1,12})")


def _marks(plan: Plan) -> tuple[str, str]:
    asked = plan.request.model_dump(exclude={"cursor", "limit", "undecided_limit"})
    publication = plan.snapshot.publication
    return digest(json.dumps(asked, sort_keys=True))[:10], digest(f"{publication.generation} {publication.indexed_at}")[
        :10
    ]


def cursor_at(plan: Plan, offset: int) -> str:
    return f"{''.join(_marks(plan))}-{offset}"


def offset_of(plan: Plan) -> int:
    if not plan.request.cursor:
        return 0
    if not (found := _CURSOR.fullmatch(plan.request.cursor)):
        raise BadUserInput("cursor: this is not a cursor. Pass `nextCursor` as it was given.")
    request, generation = _marks(plan)
    if found[1] != request:
        raise StaleCursor("cursor: it belongs to another request. Repeat that request, or start without a cursor.")
    if found[2] != generation:
        raise StaleCursor("cursor: the index has changed since that page. Start again without a cursor.")
    return int(found[3])
