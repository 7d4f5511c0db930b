"""The steward's commands: decide, review and changes."""

import json
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from ontology_packs.errors import BadUserInput
from ontovault.cli.common import decisions_option, json_option, location_options, say, show, show_json
from ontovault.cli.filter_errors import naming_typed_filters
from ontovault.cli.reading import opened
from ontovault.printable import counted

if TYPE_CHECKING:
    from recall import Recall

_SHOWN_ITEMS = 20
_SHOWN_CHANGES = 200

_by_option = click.option("--by", metavar="NAME", help="Who decides. [default: ONTOVAULT_STEWARD, or your login]")
_schema_option = click.option("--schema", metavar="PACK.TYPE", help="Only entities of this type.")


# A value may be a negative number, which is no option.
@click.command(context_settings={"ignore_unknown_options": True})
@click.argument("entity_id", required=False)
@click.argument("field", required=False)
@click.argument("value", required=False)
@location_options
@click.option("--reject", metavar="VALUE", help="This candidate is wrong.")
@click.option("--none", is_flag=True, help="The text states no value.")
@click.option("--undo", is_flag=True, help="Take back the field's last decision.")
@click.option("--same", nargs=2, metavar="NAME NAME", help="These two names are one party's.")
@click.option("--different", nargs=2, metavar="NAME NAME", help="These two names are only alike.")
@click.option("--undo-names", nargs=2, metavar="NAME NAME", help="Take back the last answer on these two names.")
@click.option("--quote", metavar="TEXT", help="Words of the entity's text that bear the value out.")
@click.option("--why", metavar="TEXT", help="Your reason, for whoever asks later.")
@click.option("--from", "file", metavar="FILE", help="Many at once: JSON lines, CSV or xlsx. - is standard input.")
@click.option("--schema", metavar="PACK.TYPE", help="The type of the entities, where a name fits several.")
@_by_option
@decisions_option
@json_option
def decide(
    vault: str | None,
    index: str | None,
    file: str | None,
    schema: str | None,
    by: str | None,
    decisions: str | None,
    as_json: bool,
    **asked: Any,
) -> None:
    """Settle a field of an entity. It counts at once, as EXTRACTED, and changes no note."""
    on_names = {"same": asked.pop("same"), "different": asked.pop("different"), "undo": asked.pop("undo_names")}
    name_answers = [(action, names) for action, names in on_names.items() if names]
    is_on_entity = any(value for key, value in asked.items() if key != "why")
    if name_answers:
        from ontovault.cli.name_steps import decide_names

        if len(name_answers) > 1 or file or is_on_entity:
            raise BadUserInput("Give one of --same, --different and --undo-names, with two names and no entity.")
        [(action, names)] = name_answers
        with opened(vault, index, decisions) as memory:
            decide_names(memory, action, names, by=by, why=asked["why"], as_json=as_json)
        return

    for argument in (asked["entity_id"], asked["field"], asked["value"]):
        if argument and argument.startswith("--"):
            raise click.NoSuchOption(argument)
    is_complete = not is_on_entity if file else asked["entity_id"] and asked["field"]
    if not is_complete:
        raise BadUserInput("Give ENTITY_ID and FIELD with a VALUE, --reject, --none or --undo; or give --from FILE.")
    with opened(vault, index, decisions) as memory:
        if file:
            _decide_from_file(memory, Path(file).expanduser(), schema, by=by, why=asked["why"], as_json=as_json)
        else:
            _decide_one(memory, asked, schema, by=by, as_json=as_json)


def _decide_one(memory: "Recall", asked: dict[str, Any], schema: str | None, *, by: str | None, as_json: bool) -> None:
    from ontology_packs.validation import validated
    from ontovault.actions.decisions.request import DecisionRequest
    from ontovault.actions.decisions.settling import settle
    from ontovault.cli.review_steps import now_stands

    if schema:
        asked = asked | {"entity_id": f"{schema}:{asked['entity_id']}"}
    outcome = settle(memory, [("", validated(DecisionRequest, asked))], by, say)
    if as_json:
        print(json.dumps(outcome | {"notes": []}))
        return
    for warning in outcome["warnings"]:
        say(warning)
    show(now_stands(memory, outcome))


def _decide_from_file(
    memory: "Recall", file: Path, schema: str | None, *, by: str | None, why: str | None, as_json: bool
) -> None:
    """Records all of a file's decisions, or none. `why` is the reason of those that give none."""
    from ontovault.actions.decisions.from_file import read_requests
    from ontovault.actions.decisions.settling import settle

    found = read_requests(file, memory, schema)
    requests = [(place, request.model_copy(update={"why": request.why or why})) for place, request in found.requests]
    outcome = settle(memory, requests, by, say, found.problems)
    if as_json:
        print(json.dumps(outcome | {"notes": found.notes}))
        return
    for note in (*found.notes, *outcome["warnings"]):
        say(note)
    show(f"{counted(outcome['recorded'], 'decision')} recorded.")


@click.command()
@location_options
@_schema_option
@click.option("--field", metavar="NAME", help="Only this field.")
@click.option(
    "--filter", "conditions", multiple=True, metavar="CONDITION", help="Only what keeps this question from an answer."
)
@click.option(
    "--confidence", metavar="LEVEL", help="The confidence at which the question is asked. [default: EXTRACTED]"
)
@click.option(
    "--sample", type=click.IntRange(1), metavar="N", help="Draw a random spot check, to measure the inferred values."
)
@click.option("--limit", type=click.IntRange(0), help="[default: 20, and all for --json]")
@click.option("--step/--no-step", default=None, help="Go through them with single keys. [default: ask, on a terminal]")
@_by_option
@decisions_option
@json_option
def review(
    vault: str | None,
    index: str | None,
    step: bool | None,
    by: str | None,
    decisions: str | None,
    as_json: bool,
    limit: int | None,
    confidence: str | None,
    sample: int | None,
    **asked: Any,
) -> None:
    """List what needs a person: conflicts, lapsed decisions, invalid values, contradictions and inferred values."""
    from ontovault.cli.name_steps import step_through_pairs
    from ontovault.cli.review_steps import show_review, step_through, wants_to_step

    is_terminal = sys.stdin.isatty() and sys.stdout.isatty()
    if step and (as_json or not is_terminal):
        raise BadUserInput("--step needs a terminal. `ontovault decide` takes decisions from a script.")
    asked["confidence_minimum"] = (confidence or "EXTRACTED").upper()

    def ask_with(condition: str) -> object:
        return memory.review(asked["schema"], conditions=[condition], limit=0)

    with opened(vault, index, decisions) as memory, naming_typed_filters(asked["conditions"], ask_with):
        if sample:
            from ontovault.cli.spot_checking import spot_check

            return spot_check(memory, asked, sample, limit, step=step if is_terminal else False, by=by, as_json=as_json)
        if as_json:
            return show_json(memory.review(limit=limit, **asked))
        if not step:
            found = memory.review(limit=_SHOWN_ITEMS if limit is None else limit, **asked)
            show_review(found)
            if step is None and is_terminal and (found.total or found.alike_names_total):
                step = wants_to_step()
        if step and step_through_pairs(memory, lambda limit: memory.review(limit=limit, **asked), by):
            step_through(memory, lambda limit: memory.review(limit=limit, **asked), by)
    return None


@click.command()
@click.argument("entity_id", required=False)
@location_options
@click.option("--since", metavar="WHEN", help="Such as 12h, 7d, today or 2025-03-04. [default: all of the history]")
@_schema_option
@click.option("--field", metavar="NAME", help="Only this field.")
@click.option("--limit", type=click.IntRange(1), help="The newest so many. [default: 200, and all for --json]")
@click.option("--markdown", is_flag=True, help="Print a digest, with coming dates and the queue. [default: since 7d]")
@json_option
def changes(
    vault: str | None, index: str | None, as_json: bool, markdown: bool, limit: int | None, **asked: Any
) -> None:
    """Show which values and files appeared, changed or went, and what caused it."""
    from ontovault.cli.reports import show_changes

    if markdown and (as_json or limit):
        raise BadUserInput("--markdown gives a whole digest, and takes neither --json nor --limit.")
    with opened(vault, index) as memory:
        if markdown:
            show(memory.digest(**asked).removesuffix("\n"))
        elif as_json:
            show_json(memory.changes(limit=limit or sys.maxsize, **asked))
        else:
            show_changes(memory.changes(limit=limit or _SHOWN_CHANGES, **asked))


COMMANDS = (decide, review, changes)
