"""Names that are only alike, on a terminal."""

import json
from collections.abc import Callable
from typing import Any

import click
import msgspec

from index_store.stewardship.name_answers import NameAction, NameAnswer
from ontology_packs.errors import BadUserInput
from ontovault.cli.common import say, show
from ontovault.printable import counted
from recall import Recall, Review
from steward_reports.name_pairs import NamePair

QUIT_KEYS = ("q", "\x1b")  # and Escape
_KEYS = "[y] the same  [n] different  [s]kip  [u]ndo  [q]uit"
_ACTIONS: dict[str, NameAction] = {"y": "same", "n": "different"}


def show_pairs(review: Review) -> None:
    for pair in review.alike_names or ():
        _show_pair(pair)
    if review.alike_names_total:
        show(f"{counted(review.alike_names_total, 'pair')} of names to tell apart.")
        show("Answer one with `ontovault decide --same A B` or `--different A B`.")


def decide_names(
    memory: Recall, action: Any, names: tuple[str, str], *, by: str | None, why: str | None, as_json: bool
) -> None:
    from ontovault.actions.decisions.settling import settle_names

    answer = settle_names(memory, names, action, by, say, why)
    if as_json:
        print(json.dumps({"recorded": 1, "decisions": [msgspec.to_builtins(answer)], "warnings": [], "notes": []}))
    else:
        show(names_now_stand(memory, answer))


def names_now_stand(memory: Recall, answer: NameAnswer) -> str:
    """A sentence that says whether the two names of an answer now count as one."""
    first, second = answer.names
    with memory.snapshot() as snapshot:
        is_one = snapshot.same_names.key_of(first) == snapshot.same_names.key_of(second)
    return f"{first!r} and {second!r} now count as {'one name' if is_one else 'two names'}."


def step_through_pairs(memory: Recall, queue: Callable[[int], Review], by: str | None) -> bool:
    """Asks about each pair of names, a key for each. Returns False if the steward quits."""
    from ontovault.actions.decisions.settling import settle_names

    skipped: set[tuple[str, str]] = set()
    answered: list[tuple[str, str]] = []
    while True:
        waiting = queue(len(skipped) + 1).alike_names or ()
        pair = next((pair for pair in waiting if _names(pair) not in skipped), None)
        if pair is None:
            return True
        show()
        _show_pair(pair)
        show(_KEYS)
        key = click.getchar().lower()
        try:
            if key in QUIT_KEYS:
                return False
            if key == "s":
                skipped.add(_names(pair))
            elif key == "u" and answered:
                show(names_now_stand(memory, settle_names(memory, answered.pop(), "undo", by, say)))
            elif key in _ACTIONS:
                show(names_now_stand(memory, settle_names(memory, _names(pair), _ACTIONS[key], by, say)))
                answered.append(_names(pair))
        except BadUserInput as error:
            show(str(error))


def _names(pair: NamePair) -> tuple[str, str]:
    return pair.first.name, pair.second.name


def _show_pair(pair: NamePair) -> None:
    show("[alike]  Are these one name?")
    for use in (pair.first, pair.second):
        show(f"  {use.name}  (in {use.entities:,}, such as {use.examples[0].partition(':')[2]})")
    show()
