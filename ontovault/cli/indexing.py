"""`ontovault index`."""

import json
import sys
import time
from contextlib import closing, nullcontext, suppress
from typing import TYPE_CHECKING, Any

import click

from ontovault.cli.common import decisions_option, json_option, location_options, say, show
from ontovault.printable import counted

if TYPE_CHECKING:
    from pipelines.report import Report


@click.command()
@location_options
@click.option("--pack", "packs", multiple=True, metavar="NAME|FILE", help="Replace the active packs. [default: legal]")
@click.option("--include", multiple=True, metavar="GLOB", help="Index only these, as in .gitignore. '' forgets them.")
@click.option("--exclude", multiple=True, metavar="GLOB", help="Leave these out, as in .gitignore. '' forgets them.")
@click.option(
    "--attachments/--no-attachments", default=None, help="Read PDF, Word, e-mail, Canvas and text. [default: on]"
)
@click.option("--follow-symlinks/--no-follow-symlinks", default=None, help="Read linked folders too. [default: off]")
@click.option("--embed/--no-embed", default=None, help="Embed the text for vector search. [default: on]")
@click.option(
    "--embedding-model", metavar="NAME|DIR", help="A fastembed model, a local folder, or the endpoint's model."
)
@click.option("--embedding-url", metavar="URL", help="Embed through this OpenAI-compatible endpoint.")
@click.option("--llm/--no-llm", default=None, help="Ask an LLM for fields that are still empty. [default: off]")
@click.option(
    "--llm-whole/--no-llm-whole", default=None, help="Read all of a document for what its best passages lack."
)
@click.option("--llm-simple/--no-llm-simple", default=None, help="Ask in a way that a very small model can answer.")
@click.option("--llm-url", metavar="URL", help="An OpenAI-compatible endpoint. [default: ONTOVAULT_LLM_URL]")
@click.option("--llm-model", metavar="NAME", help="The model to ask. [default: ONTOVAULT_LLM_MODEL]")
@click.option("--llm-key", metavar="KEY", help="Never stored. [default: ONTOVAULT_LLM_API_KEY]")
@click.option("--llm-max-calls", type=click.IntRange(0), help="The most calls in a run. [default: 500]")
@click.option("--llm-concurrency", type=click.IntRange(1, 64), help="Calls at once. [default: 4]")
@click.option("--llm-timeout", type=click.FloatRange(0.1, 3600), help="Seconds to wait for a reply. [default: 120]")
@click.option("--llm-max-tokens", type=click.IntRange(min=1), help="The longest reply. [default: 2000]")
@decisions_option
@click.option("--scheduler", metavar="ADDRESS", help="Parse, extract and embed on this Dask cluster.")
@click.option("--watch", is_flag=True, help="Keep running, and index each change.")
@click.option("--verify", is_flag=True, help="Hash every note, whatever its size and times say.")
@click.option("--rebuild", is_flag=True, help="Derive everything again. LLM answers and sound vectors are kept.")
@json_option
def index(
    vault: str | None,
    index: str | None,
    scheduler: str | None,
    llm_key: str | None,
    watch: bool,
    verify: bool,
    rebuild: bool,
    as_json: bool,
    **options: Any,
) -> None:
    """Bring the index up to date.

    Packs, globs, and the embedding and LLM options are remembered for later commands.
    """
    from index_store.disk.locations import locate
    from index_store.disk.settings import load_settings
    from ontovault.cli.bars import Bars
    from pipelines.report import report_of
    from pipelines.runtime.runner import Runner
    from pipelines.runtime.workers import Workers
    from pipelines.stages.run import Run
    from pipelines.update import index_vault, update_facts

    started = time.monotonic()
    locations = locate(vault, index)
    ending_quietly = suppress(KeyboardInterrupt) if watch else nullcontext()
    with closing(Workers(scheduler)) as workers, ending_quietly:
        runner = Runner(Bars(), workers)
        run = Run(locations, runner, rebuild=rebuild, verify=verify, llm=options["llm"], llm_key=llm_key)
        if watch:  # the slow work is left to the watcher's lanes
            report = report_of(locations, runner.progress.warnings, update_facts(run, **options))
        else:
            report = index_vault(run, **options)
        show(json.dumps(report) if as_json else f"{summary(report)} ({time.monotonic() - started:.1f} s)")
        if not as_json and options["embed"] is None and not load_settings(locations).embed:
            show("Embedding is off for this index. --embed turns it on.")
        if watch:
            from pipelines.watch import Watcher

            sys.stdout.flush()
            say(f"Watching {locations.vault}. Ctrl-C stops it.")
            Watcher(run, lambda report: say(f"{time.strftime('%H:%M:%S')} {summary(report)}")).run()


def summary(report: "Report") -> str:
    """What a run did, in a few sentences."""
    lines = []
    for kind, counts in (("note", report["notes"]), ("attachment", report["attachments"])):
        changes = [f"{counts[name]:,} {name}" for name in ("added", "changed", "removed") if counts[name]]
        if kind == "note" or counts["total"] or changes:
            what_changed = ", ".join(changes) or f"no {kind} changed"
            lines.append(f"{counted(counts['total'], kind)} indexed: {what_changed}.")
    if values := [f"{number:,} {how}" for how, number in report["values"].items() if number]:
        lines.append(f"Values: {', '.join(values)} (`ontovault changes` lists them).")
    if unreadable := report["unreadableNotes"]:
        skipped = report["notes"]["skipped"] + report["attachments"]["skipped"]
        lines.append(
            f"{skipped:,} skipped and {unreadable - skipped:,} partly read: `ontovault status` says which and why."
        )
    if report["pendingFiles"]:
        lines.append(f"{counted(report['pendingFiles'], 'file')} still to be read.")
    if report["modelsTrained"]:
        lines.append(f"{counted(report['modelsTrained'], 'model')} trained (`ontovault pack score` says how well).")
    if llm := report["llm"]:
        lines.append(
            f"LLM: {counted(llm['calls'], 'call')}, {llm['cached']:,} from the cache; "
            f"{counted(llm['accepted'], 'value')} accepted, {llm['rejected']:,} rejected as ungrounded."
        )
    if report["chunksEmbedded"]:
        lines.append(f"{counted(report['chunksEmbedded'], 'chunk')} embedded.")
    return " ".join(lines)
