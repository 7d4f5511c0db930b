"""The command that runs a base, a Dataview query, or the queries in a note."""

import os
import sys
from contextlib import closing
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from ontology_packs.errors import BadUserInput, IndexMissing
from ontovault.cli.common import json_option, location_options, say, show, show_json
from ontovault.cli.reading import opened, require_workbook_name, write_workbook
from ontovault.printable import counted, harmless

if TYPE_CHECKING:
    from vault_views import ViewList, ViewResult


@click.command()
@click.argument("file", required=False)
@location_options
@click.option("--view", metavar="NAME", help="One of the base's views. [default: the first]")
@click.option("--dql", metavar="QUERY", help="Run this Dataview query.")
@click.option("--this", metavar="NOTE", help="The note that the query stands in. [default: FILE]")
@click.option("--now", metavar="TIME", help="Run as if it were this time, such as 2026-03-09T14:30.")
@click.option(
    "--confidence",
    metavar="LEVEL",
    default="EXTRACTED",
    help="INFERRED fills what a typed note lacks from prose and attachments, and applies decisions.",
)
@click.option("--markdown", is_flag=True, help="Print Markdown.")
@click.option("--csv", "as_csv", is_flag=True, help="Print CSV.")
@click.option("--xlsx", metavar="FILE", type=click.Path(dir_okay=False, path_type=Path), help="Write a workbook.")
@json_option
def view(
    vault: str | None, index: str | None, markdown: bool, as_csv: bool, xlsx: Path | None, as_json: bool, **asked: Any
) -> None:
    """Run a .base file, a Dataview query, or the queries in a note. With none, list what the vault has."""
    from index_store.disk.locations import locate
    from index_store.generation.snapshot import Reader
    from vault_views import list_views, run_view

    if [markdown, as_csv, as_json, bool(xlsx)].count(True) > 1:
        raise BadUserInput("Pass only one of --csv, --json, --markdown and --xlsx.")
    require_workbook_name(xlsx)
    locations = locate(vault, index)
    with closing(Reader(locations)) as memory:  # `Recall` would only add its imports
        try:
            with memory.snapshot():
                pass
        except IndexMissing:
            opened(vault, index).close()  # which builds it
        if not (asked["file"] or asked["dql"] is not None or asked["view"] or as_csv or xlsx):
            views = list_views(memory)
            if as_json:
                show_json(views)
            else:
                _show_list(views)
            return
        asked |= {key: _in_vault(asked[key], locations.vault) for key in ("file", "this")}
        if as_json:
            show_json(run_view(memory, **asked, style="json"))
        elif as_csv or xlsx:
            _export(run_view(memory, **asked, style="plain"), xlsx)
        else:
            _show(run_view(memory, **asked, style="markdown" if markdown else "plain"), markdown)


def _in_vault(name: str | None, vault: Path) -> str | None:
    """The name as a path from the vault's root, if it leads from the current folder to a file in the vault."""
    if not name:
        return name
    file = os.path.expanduser(name)
    if not os.path.isfile(file):
        return name
    real = Path(file).parent.resolve() / Path(file).name
    return real.relative_to(vault).as_posix() if real.is_relative_to(vault) else name


def _show_list(found: "ViewList") -> None:
    for base in found.bases:
        show(f"{base.path}: {base.error or ', '.join(view.name for view in base.views)}")
    for note in found.notes:
        show(f"{note.path}: {counted(len(note.kinds), 'query', 'queries')}")
    if not (found.bases or found.notes):
        show("The vault has no bases, and no notes with queries.")


def _show(result: "ViewResult", markdown: bool) -> None:
    from ontovault.actions.exports.view import scalar_rows
    from ontovault.cli.tables import show_table
    from vault_views import as_markdown, flat_table, remarks

    if result.markdown is not None:
        print("\t".join(map(harmless, result.markdown.removesuffix("\n").split("\t"))))  # a tab nests a list
        failed = (f"Line {block.line} was not run. {block.error}" for block in result.blocks if block.error)
        for remark in (*failed, *remarks(result)):
            say(remark)
    elif markdown:
        show(as_markdown(result))
    else:
        columns, rows = flat_table(result)
        if rows:
            show_table(columns, scalar_rows(rows))
            show()
        show(f"{counted(result.total_rows, 'row')}.")
        for remark in remarks(result):
            show(remark)


def _export(result: "ViewResult", xlsx: Path | None) -> None:
    from ontovault.actions.exports.view import all_remarks, view_csv, view_xlsx

    if xlsx:
        write_workbook(xlsx, view_xlsx(result))
    else:
        sys.stdout.write(view_csv(result).decode())
    for remark in all_remarks(result):
        say(remark)
