"""Words that the terminal and the exports share."""

from recall.result import UndecidedEntity

NONE_WORD = "(none)"
_REASONS = {
    "conflict": "has conflicting values",
    "below_confidence": "is only inferred from prose",
    "invalid": "is invalid",
    "unresolved": "does not resolve",
    "missing": "is missing",
}


def why_undecided(entity: UndecidedEntity) -> str:
    if entity.cause:
        return f"{entity.field} is undecided, since {entity.cause}"
    return f"{entity.field} {_REASONS[entity.reason]}"
