"""The review queue on a terminal: as a list, or one item at a time."""

from collections.abc import Callable
from typing import Any

import click

from ontology_packs.errors import BadUserInput
from ontovault.actions.decisions.request import DecisionRequest
from ontovault.cli.common import say, show
from ontovault.cli.name_steps import QUIT_KEYS, show_pairs
from ontovault.cli.reports import evidence_lines, field_line
from ontovault.cli.tables import cell
from ontovault.printable import counted
from recall import Recall, Review, ReviewItem
from steward_reports.review import proposed_among

_YES_OR_NO = {"y": True, "n": False}
_NUMBER_KEYS = "123456789"


def show_review(review: Review) -> None:
    for item in review.items:
        show_item(item)
    reasons = ", ".join(f"{number:,} {reason}" for reason, number in review.counts.items())
    shown = f"; {len(review.items):,} shown" if review.next_offset is not None else ""
    show_pairs(review)
    if not (review.total or review.alike_names_total):
        show("Nothing needs review.")
    if review.total:
        show(f"{counted(review.total, 'item')} to review ({reasons}){shown}.")
        show("Settle one with `ontovault decide ID FIELD VALUE`.")


def now_stands(memory: Recall, outcome: dict[str, Any]) -> str:
    """A line that shows a field as it is after the one decision of this outcome."""
    [decision] = outcome["decisions"]
    try:
        explanation = memory.explain(f"{decision['entityType']}:{decision['entityId']}", decision["field"])
    except BadUserInput:
        return f"The decision is recorded, but {decision['entityId']} has changed or gone since it was last indexed."
    return f"{explanation.entity_id}: {field_line(decision['field'], explanation.fields[decision['field']])}"


def wants_to_step() -> bool:
    show("Press s to step through them, or any other key to leave.")
    return click.getchar() in ("s", "S")


def step_through(memory: Recall, queue: Callable[[int], Review], by: str | None) -> None:
    """Asks about each item, a key for each. `queue(n)` gives at least the first n items that are left."""
    from ontovault.actions.decisions.settling import settle

    def decide(request: DecisionRequest) -> str:
        return now_stands(memory, settle(memory, [("", request)], by, say))

    skipped: set[tuple[str, str, str]] = set()
    decided: list[ReviewItem] = []
    while True:
        review = queue(len(skipped) + 1)
        item = next((item for item in review.items if _identity(item) not in skipped), None)
        if item is None:
            return show(f"That was the last. {counted(review.total, 'item')} left to review.")
        show(f"\n── {counted(review.total, 'item')} to review ──")
        show_item(item)
        show(_keys_for(item))
        key = click.getchar().lower()
        try:
            if key in QUIT_KEYS:
                return None
            if key == "s":
                skipped.add(_identity(item))
            elif key == "u":
                show(decide(_request(decided.pop(), undo=True)) if decided else "There is nothing to undo.")
            elif choice := _choice(key, item):
                show(decide(_request(item, basis=item.basis, **choice)))
                decided.append(item)
        except BadUserInput as error:
            show(str(error))


def _identity(item: ReviewItem) -> tuple[str, str, str]:
    return item.entity_type, item.entity_id, item.field


def _request(item: ReviewItem, **asked: Any) -> DecisionRequest:
    return DecisionRequest(entity_id=f"{item.entity_type}:{item.entity_id}", field=item.field, **asked)


def _proposed(item: ReviewItem) -> Any:
    """The value that Accept records, or None."""
    is_list = item.field_type.startswith("list")
    values = [candidate.value for candidate in proposed_among(item.candidates, is_list=is_list)]
    if not values:
        return None
    return values if is_list else values[0]


def _keys_for(item: ReviewItem) -> str:
    """The keys that do something for this item."""
    keys = []
    if (proposed := _proposed(item)) is not None:
        keys += ["[1-9] pick", f"[a]ccept {cell(proposed)}"]
    if item.candidates:
        keys.append("[r]eject")
    keys.append("[y]es  [n]o  [x] not stated" if item.field_type == "boolean" else "[n]ot stated  [v]alue")
    return "  ".join([*keys, "[s]kip  [u]ndo  [q]uit"])


def _choice(key: str, item: ReviewItem) -> dict[str, Any] | None:
    """The keys of the decision's request that a pressed key stands for, or None. It may ask for more."""
    if item.field_type == "boolean" and key in _YES_OR_NO:
        return {"value": _YES_OR_NO[key]}
    if key in ("n", "x"):
        return {"none": True}
    if key == "v":
        typed = click.prompt(f"{item.field} ({item.field_type})", default="", show_default=False)
        return {"value": typed} if typed.strip() else None
    if key in ("a", "\r", "\n") and (proposed := _proposed(item)) is not None:
        return {"value": proposed}
    if key != "r":
        return _on_candidate("value", key, item)
    if len(item.candidates) > 1:
        show("Reject which? [1-9]")
        return _on_candidate("reject", click.getchar(), item)
    return _on_candidate("reject", "1", item)


def _on_candidate(action: str, key: str, item: ReviewItem) -> dict[str, Any] | None:
    """The action with the candidate that a number key picks, or None if it picks none."""
    candidate = dict(zip(_NUMBER_KEYS, item.candidates, strict=False)).get(key)
    if candidate is None:
        return None
    return {action: candidate.words if candidate.value is None else candidate.value}


def show_item(item: ReviewItem) -> None:
    show(f"{item.entity_id}  {item.field}  [{item.reason}]  {item.message}")
    for number, candidate in enumerate(item.candidates, 1):
        first, *rest = evidence_lines(candidate)
        show("\n".join([f"  {number}. {first}", *(f"     {line}" for line in rest)]))
    show()
