"""Whether an answer would be another if inferred values counted."""

from collections.abc import Sequence

from recall import Recall, Request, Result


def changed_by_inferred(memory: Recall, asked: Request, conditions: Sequence[str], result: Result) -> str | None:
    """The part of an answer that inferred values would change, if any: `matches`, `totals` or `order`."""
    if not result.schema or asked.confidence_minimum != "EXTRACTED":
        return None
    if "below_confidence" in (result.undecided.reasons or ()):
        return "matches"
    if not (asked.aggregate or asked.order_by):
        return None
    for_ids = asked.model_copy(update={"ids_only": True, "cursor": None, "limit": None, "undecided_limit": 0})
    inferred = memory.query(for_ids.model_copy(update={"confidence_minimum": "INFERRED"}), conditions=conditions)
    if inferred.groups != result.groups:
        return "totals"
    if asked.order_by and inferred.entity_ids != memory.query(for_ids, conditions=conditions).entity_ids:
        return "order"
    return None
