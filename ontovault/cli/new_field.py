"""`ontovault pack add`."""

import json
import sys
from contextlib import closing
from typing import TYPE_CHECKING, Any

import click

from ontovault.cli.common import json_option, location_options, say, show
from ontovault.cli.reading import opened

if TYPE_CHECKING:
    from index_store.disk.locations import Locations
    from ontovault.actions.reading.preview import Preview


@click.command("add")
@click.argument("name")
@click.argument("description")
@location_options
@click.option("--schema", required=True, metavar="PACK.TYPE", help="The type that gets the field.")
@click.option("--type", "kind", default="boolean", show_default=True, help="The field's type.")
@click.option("--value", "values", multiple=True, help="One of an enum's choices.")
@click.option("--list", "is_list", is_flag=True, help="It may have several values.")
@click.option("--unit", help="Of a duration. [default: days]")
@click.option("--currency", help="Of money: a code such as EUR, or any. [default: USD]")
@click.option("--llm", is_flag=True, help="Have the endpoint read it, after a preview. Otherwise it is learned.")
@click.option("--yes", is_flag=True, help="Go on after the preview without asking.")
@json_option
def add_to_pack(
    vault: str | None, index: str | None, kind: str, is_list: bool, llm: bool, yes: bool, as_json: bool, **given: Any
) -> None:
    """Add a field for a question. Run it again to mend the question."""
    from ontology_packs.validation import validated
    from ontovault.actions.reading.preview import add_read_field, preview_field
    from ontovault.actions.reading.shapes import NewField
    from pipelines.stored_pack import add_field

    asked = validated(NewField, given | {"type": kind, "list": is_list, "values": list(given["values"]) or None})
    with opened(vault, index) as memory, memory.snapshot() as snapshot:
        locations = snapshot.locations
    outcome: dict[str, Any] = {"added": True}
    if llm:
        preview = preview_field(locations, asked.schema_name, asked.name, asked.spec())
        outcome["preview"] = _preview_lines(preview)
        write = say if as_json else show
        write("\n".join(outcome["preview"]))
        outcome["added"] = yes or (sys.stdin.isatty() and click.confirm("Read them all?", err=True))
        if outcome["added"]:
            add_read_field(locations, asked.schema_name, asked.name, asked.spec())
    else:
        add_field(locations, asked.schema_name, asked.name, asked.spec() | {"learn": True}, may_reword=True)
    said = _index(locations) if outcome["added"] else "Nothing was added. Mend the question, or pass --yes."
    show(json.dumps(outcome) if as_json else said)


def _preview_lines(preview: "Preview") -> list[str]:
    from ontology_packs.fields import as_typed

    lines = []
    for tried in preview.tried:
        values = [as_typed(item.value) for item in tried.found.evidence if item.value is not None]
        lines.append(f"{tried.path}: {', '.join(values) or 'no value'}")
        quotes = [item for item in tried.found.evidence if item.quote]
        for item in quotes:
            place = f"p. {item.page}" if item.page else f"line {item.line}"
            lines.append(f"  > {' '.join(item.quote.split())} ({place})")
        if not quotes:
            lines.append(f"  {tried.remark}")
    return [*lines, preview.size]


def _index(locations: "Locations") -> str:
    """Indexes the vault with its new field, and returns what to say of that."""
    from ontovault.cli.bars import Bars
    from ontovault.cli.indexing import summary
    from pipelines.runtime.runner import Runner
    from pipelines.stages.run import Run
    from pipelines.update import index_vault

    runner = Runner(Bars())
    with closing(runner.workers):
        return f"The field is added. {summary(index_vault(Run(locations, runner)))}"
