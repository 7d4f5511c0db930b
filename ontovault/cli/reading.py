"""The commands that read an index: recall, explain, audit and status."""

import json
import os
import sys
from collections.abc import Sequence
from contextlib import closing
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from ontology_packs.errors import BadUserInput, IndexMissing, OntovaultError
from ontology_packs.names import snake_case
from ontovault.cli.common import json_option, location_options, say, show_json
from ontovault.cli.filter_errors import naming_typed_filters

if TYPE_CHECKING:
    from recall import Recall

_FIGURES = {"sum": "sum", "avg": "average", "median": "median", "min": "minimum", "max": "maximum"}


def opened(vault: str | None, index: str | None, decisions: str | None = None) -> "Recall":
    """The vault's index, open for reading.

    If there is none, it is built without embedding and without an LLM. Values that depend on the day are brought up to
    today.
    """
    from recall import Recall

    try:
        memory = Recall.open(vault, index=index)
    except IndexMissing:
        say("There is no index yet, so one is being built, without embeddings.")
        _index(vault, index, decisions or os.environ.get("ONTOVAULT_DECISIONS"), is_first=True)
        return Recall.open(vault, index=index)
    if decisions is not None:
        _index(vault, index, decisions, is_first=False)
    with memory.snapshot() as snapshot:
        is_outdated = snapshot.hides_outdated
    if is_outdated:
        try:
            _index(vault, index, None, is_first=False)
        except OntovaultError as error:  # all that does not depend on the day can still be answered
            say(f"The index could not be brought up to today. {error}")
    return memory


def _index(vault: str | None, index: str | None, decisions: str | None, *, is_first: bool) -> None:
    from index_store.disk.locations import locate
    from ontovault.cli.bars import Bars
    from pipelines.runtime.runner import Runner
    from pipelines.stages import jobs
    from pipelines.stages.run import Run
    from pipelines.update import catch_up, update_facts

    run = Run(locate(vault, index), Runner(Bars()), llm=False if is_first else None, retry=False)
    with closing(run.runner.workers):
        update_facts(run, decisions=decisions)
        if is_first:
            catch_up(run, jobs.SLOW_FACTS)


def _figure_options(command: Any) -> Any:
    """Adds an option for each figure, such as --sum, to a command."""
    for flag, operation in reversed(_FIGURES.items()):
        option = click.option(f"--{flag}", multiple=True, metavar="FIELD", help=f"The {operation} of all matches.")
        command = option(command)
    return command


@click.command()
@click.argument("query", required=False)
@location_options
@click.option("--schema", metavar="PACK.TYPE", help="List or search the entities of this type.")
@click.option("--object-type", metavar="NAME", help="Only notes of this type, declared or not.")
@click.option(
    "--filter",
    "conditions",
    multiple=True,
    metavar="CONDITION",
    help="Such as 'rating>=7'. Also =, !=, >, <, <=, ~ (contains), ^= (starts with), 'in A,B', 'not in A,B', "
    "'between A..B' and 'is null'. A date may be today or today+90d. "
    "Without --schema it is on the notes' own properties.",
)
@click.option(
    "--confidence", "--confidence-minimum", metavar="LEVEL", help="EXTRACTED (default), INFERRED or AMBIGUOUS."
)
@click.option("--folder", multiple=True, metavar="DIR", help="Only notes under this folder, or under any of these.")
@click.option("--tag", "tags", multiple=True, help="Only notes with this tag.")
@click.option("--path", "paths", multiple=True, metavar="FILE", help="Only this file, or any of these.")
@click.option("--passages", type=int, metavar="N", help="Show so many of each hit's matching passages.")
@click.option("--mode", metavar="MODE", help="hybrid (default), keyword, vector or regex.")
@click.option("--max-depth", type=int, help="Follow this many links from the hits of a search.")
@click.option("--order-by", multiple=True, metavar="FIELD[:desc]", help="Order by a field or property.")
@click.option("--sort", metavar="ORDER", help="relevance, path, title or modified.")
@click.option("--group-by", multiple=True, metavar="FIELD", help="Count by a field or property, or as in due:month.")
@_figure_options
@click.option("--limit", type=int, help="[default: 20 for a list, 10 for a search; a list in CSV or xlsx is whole]")
@click.option("--cursor", help="Go on from an earlier page.")
@click.option("--ids-only", is_flag=True, help="Print only the ids.")
@click.option("--request", "given", metavar="JSON|@FILE|-", help="A whole request. Other options are added to it.")
@click.option("--csv", "as_csv", is_flag=True, help="Print the hits or the groups as CSV.")
@click.option(
    "--xlsx",
    type=click.Path(dir_okay=False, path_type=Path),
    help="Write a workbook: the hits with their quotes, the undecided, and the question.",
)
@click.option("--ics", metavar="FIELD", help="Print the hits' dates in this field as a calendar.")
@click.option("--fields", multiple=True, metavar="A,B", help="The fields or properties to show.")
@json_option
def recall(
    vault: str | None,
    index: str | None,
    as_csv: bool,
    as_json: bool,
    xlsx: Path | None,
    ics: str | None,
    fields: tuple[str, ...],
    **options: Any,
) -> None:
    """List exactly what matches the filters, or search for QUERY."""
    if [as_csv, as_json, bool(xlsx)].count(True) > 1:
        raise BadUserInput("Pass only one of --csv, --json and --xlsx.")
    if ics is not None and (as_csv or as_json or xlsx or fields):
        raise BadUserInput("--ics prints a calendar of one field. Pass it without --csv, --json, --xlsx and --fields.")
    require_workbook_name(xlsx)
    request = _merged(_given_request(options["given"]), _request_from(options))
    conditions = options["conditions"]
    if (as_csv or xlsx) and request.get("passages"):
        raise BadUserInput("passages: a CSV or a workbook has no place for them. Use --json.")
    of_type: dict[str, Any] = {key: request[key] for key in ("schema", "objectType", "object_type") if key in request}
    with (
        opened(vault, index) as memory,
        naming_typed_filters(conditions, lambda condition: memory.query(of_type, conditions=[condition])),
    ):
        if as_json:
            _show_as_json(memory, request, conditions, fields)
        elif ics is not None:
            _show_calendar(memory, request, conditions, ics)
        elif as_csv or xlsx:
            _export(memory, request, conditions, fields, xlsx)
        else:
            _show_page(memory, request, conditions, fields)


def _show_as_json(memory: "Recall", request: dict[str, Any], conditions: Sequence[str], fields: Sequence[str]) -> None:
    if fields:
        from ontovault.actions.exports.gathering import field_names

        with memory.snapshot() as snapshot:
            request = _merged(request, {"fields": field_names(snapshot, fields)})
    show_json(memory.query(request, conditions=conditions))


def _show_page(memory: "Recall", request: dict[str, Any], conditions: Sequence[str], fields: Sequence[str]) -> None:
    from ontovault.actions.exports.gathering import gather
    from ontovault.cli.results import show_result

    show_result(gather(memory, request, conditions=conditions, fields=fields, every_page=False), request)


def _export(
    memory: "Recall", request: dict[str, Any], conditions: Sequence[str], fields: Sequence[str], xlsx: Path | None
) -> None:
    """Writes the whole answer to the workbook `xlsx`, or without one prints it as CSV."""
    from ontovault.actions.exports.answer import answer_csv, answer_xlsx
    from ontovault.actions.exports.gathering import gather
    from ontovault.cli.results import say_completeness

    gathered = gather(memory, request, conditions=conditions, fields=fields, for_workbook=bool(xlsx))
    if xlsx:
        write_workbook(xlsx, answer_xlsx(gathered))
    else:
        sys.stdout.write(answer_csv(gathered).decode())
    say_completeness(gathered.result)


def _show_calendar(memory: "Recall", request: dict[str, Any], conditions: Sequence[str], name: str) -> None:
    from ontovault.actions.exports import calendar, gathering
    from ontovault.cli import results

    gathered = gathering.gather(memory, request | {"fields": None}, conditions=conditions, for_workbook=True)
    field = calendar.date_field(gathered, name)
    sys.stdout.buffer.write(calendar.calendar_of(gathered, field))
    results.say_completeness(gathered.result)
    with memory.snapshot() as snapshot:
        for line in calendar.left_out(snapshot, gathered, field):
            say(line)


def require_workbook_name(xlsx: Path | None) -> None:
    """Refuses a name without .xlsx, or `--xlsx WORD` would take a query, or replace a note."""
    if xlsx and xlsx.suffix.lower() != ".xlsx":
        raise BadUserInput(f"--xlsx takes the file to write, whose name ends in .xlsx, and was given {str(xlsx)!r}.")


def write_workbook(file: Path, data: bytes) -> None:
    from index_store.disk.files import write_atomically

    try:
        write_atomically(file.expanduser(), data)
    except OSError as error:
        raise BadUserInput(f"--xlsx: {file} cannot be written: {error.strerror}.") from None
    say(f"Wrote {file}.")


def _given_request(given: str | None) -> dict[str, Any]:
    """The request that `--request` gives as JSON, in a file or on standard input."""
    from ontology_packs.repeated_keys import without_repeats
    from recall.request import MAX_REQUEST_LENGTH

    if given is None:
        return {}
    try:
        text: str | bytes = given
        if given == "-" or given.startswith("@"):
            with sys.stdin.buffer if given == "-" else Path(given[1:]).expanduser().open("rb") as stream:
                text = stream.read(MAX_REQUEST_LENGTH + 1)
        if len(text) > MAX_REQUEST_LENGTH:
            raise BadUserInput(f"--request is over the limit of {MAX_REQUEST_LENGTH:,} bytes.")
        request = json.loads(text, object_pairs_hook=without_repeats)
    except OSError as error:
        raise BadUserInput(f"--request: {given[1:]} cannot be read: {error.strerror}.") from None
    except (ValueError, RecursionError) as error:
        raise BadUserInput(f"--request is not valid JSON: {error}. For a file, write @FILE.") from None
    if not isinstance(request, dict):
        raise BadUserInput('--request is a JSON object, such as {"query": "words to find"}.')
    return request


def _merged(given: dict[str, Any], added: dict[str, Any]) -> dict[str, Any]:
    """A request with more keys added. They add to its lists, and may not contradict a single value."""
    merged = dict(given)
    for key, value in added.items():
        if key not in given and snake_case(key) in given:  # a request may spell its keys either way
            key = snake_case(key)
        earlier = given.get(key)
        if earlier in (None, "", value):
            merged[key] = value
        elif isinstance(value, list):
            earlier = earlier if isinstance(earlier, list) else [earlier]
            merged[key] = earlier + [item for item in value if item not in earlier]
        elif isinstance(value, dict) and isinstance(earlier, dict):
            merged[key] = _merged(earlier, value)
        else:
            raise BadUserInput(f"{key}: --request and the command line give different values. Keep one of them.")
    return merged


def _request_from(options: dict[str, Any]) -> dict[str, Any]:
    """The keys of a request that the command's options give."""
    metrics = [{"op": operation, "field": field} for flag, operation in _FIGURES.items() for field in options[flag]]
    groups = list(options["group_by"])
    request = {
        **{key: options[key] for key in ("query", "schema", "mode", "sort", "limit", "cursor", "passages")},
        "objectType": options["object_type"],
        "confidenceMinimum": options["confidence"] and options["confidence"].upper(),
        "folder": list(options["folder"]) or None,
        "tags": list(options["tags"]) or None,
        "paths": list(options["paths"]) or None,
        "maxDepth": options["max_depth"],
        "idsOnly": options["ids_only"] or None,
        "orderBy": [_order_from(text) for text in options["order_by"]] or None,
        "aggregate": {"groupBy": groups, "metrics": metrics} if groups or metrics else None,
    }
    return {key: value for key, value in request.items() if value is not None}


def _order_from(text: str) -> dict[str, str]:
    """An entry of `orderBy`, from `FIELD` or `FIELD:desc`."""
    if ":" not in text:
        return {"field": text, "direction": "asc"}
    field, _, direction = text.rpartition(":")
    return {"field": field, "direction": direction.lower()}


@click.command()
@click.argument("entity_id")
@click.argument("field", required=False)
@location_options
@json_option
def explain(entity_id: str, field: str | None, vault: str | None, index: str | None, as_json: bool) -> None:
    """Show each value of an entity with the lines, rule and run behind it."""
    from ontovault.cli.reports import show_explanation

    with opened(vault, index) as memory:
        explanation = memory.explain(entity_id, field)
    if as_json:
        show_json(explanation)
    else:
        show_explanation(explanation)


@click.command()
@location_options
@click.option("--kind", "kinds", multiple=True, help="Only findings of this kind, and all of them.")
@click.option("--all", "show_all", is_flag=True, help="List every finding, not the first few of each kind.")
@click.option(
    "--html", type=click.Path(dir_okay=False, path_type=Path), help="Also write a page to review in a browser."
)
@json_option
def audit(
    vault: str | None, index: str | None, kinds: tuple[str, ...], show_all: bool, html: Path | None, as_json: bool
) -> int:
    """Find what needs mending in the vault. Exits with 1 if there are errors; warnings alone pass."""
    from ontovault.cli.reports import show_audit

    in_full = show_all or bool(kinds)
    with opened(vault, index) as memory:
        found = memory.audit(kinds)
        if html:
            from ontovault.html_report import write_report

            whole = memory.audit(limit=0) if kinds else found
            write_report(html.expanduser(), found, whole, memory.describe(), memory.status(), in_full=in_full)
            say(f"Wrote {html}.")
    if as_json:
        show_json(found)
    else:
        show_audit(found, in_full=in_full)
        if found.other_errors:
            say(f"That leaves out the errors of other kinds: {found.other_errors:,}. Without --kind they are listed.")
    return 1 if found.errors else 0


@click.command()
@location_options
@json_option
def status(vault: str | None, index: str | None, as_json: bool) -> None:
    """Show what is indexed, how fresh it is, and every note that could not be read."""
    from ontovault.cli.reports import show_status
    from recall import Recall

    with Recall.open(vault, index=index) as memory:
        found = memory.status()
    if as_json:
        show_json(found)
    else:
        show_status(found)


COMMANDS = (recall, explain, audit, status)
