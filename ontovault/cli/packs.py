"""`ontovault pack`."""

import json
from pathlib import Path

import click

from ontology_packs.errors import BadUserInput
from ontology_packs.sources import PackSource, builtin_names, read_pack, with_bases
from ontovault.cli.common import json_option, location_options, say, show
from ontovault.cli.measuring import score_pack, try_pack
from ontovault.cli.new_field import add_to_pack
from ontovault.cli.pack_sources import active_packs, with_active
from ontovault.printable import counted


@click.group()
def pack() -> None:
    """List, show, check, draft, try and score packs, and add fields to them."""


pack.add_command(add_to_pack)
pack.add_command(score_pack)
pack.add_command(try_pack)


@pack.command("list")
@location_options
@json_option
def list_packs(vault: str | None, index: str | None, as_json: bool) -> None:
    """List the active and the built-in packs."""
    from ontology_packs.loading import merged_packs
    from ontovault.cli.tables import show_table

    active = active_packs(vault, index)
    built_in = [read_pack(name) for name in builtin_names()]
    packs = []
    rows = []
    for source in dict.fromkeys([*active, *built_in]):
        types = list(merged_packs(with_bases([source], active))[source.name].object_types)
        packs.append({"name": source.name, "active": source in active, "location": source.location, "types": types})
        origin = "built in" if source.location == source.name else source.location
        rows.append([source.name, source in active, types, origin])
    if as_json:
        print(json.dumps({"packs": packs}))
    else:
        show_table(["pack", "active", "types", "from"], rows)


@pack.command("show")
@click.argument("name", metavar="[NAME|FILE]", required=False)
@location_options
@click.option("--source", "as_source", is_flag=True, help="Print the pack's own text, to start another from.")
@json_option
def show_pack(name: str | None, vault: str | None, index: str | None, as_source: bool, as_json: bool) -> None:
    """Show the types and fields of a pack, or of the active ones."""
    from ontology_packs.loading import load_catalog
    from ontovault.cli.tables import show_table

    sources = with_active((name,) if name else (), vault, index)
    if as_source:
        shown = sources[-1:] if name else sources  # a named pack comes after its bases
        return show("\n".join(source.text for source in shown))
    catalog = load_catalog(sources)
    if as_json:
        documents = json.loads(catalog.document)
        return print(json.dumps(documents[sources[-1].name] if name else {"packs": documents}))
    for entity_type in catalog:
        show(f"{entity_type.schema} (table {entity_type.table}). {entity_type.spec.description or ''}\n")
        rows = []
        for field in entity_type.fields.values():
            label = f"{field.name}*" if field.spec.required else field.name
            rows.append(
                [label, field.type_label, list(field.spec.values or field.spec.aliases), bool(field.spec.prose)]
            )
        show_table(["field (* required)", "type", "values or other keys", "read from prose"], rows)
        show()
    return None


@pack.command("check")
@click.argument("names", metavar="[NAME|FILE]...", nargs=-1)
@location_options
@json_option
def check_pack(names: tuple[str, ...], vault: str | None, index: str | None, as_json: bool) -> None:
    """List all that is wrong with packs, taken together. Without names, checks the active ones."""
    from ontology_packs.loading import load_catalog

    catalog = load_catalog(with_active(names, vault, index))
    schemas = [entity_type.schema for entity_type in catalog]
    if as_json:
        print(json.dumps({"valid": True, "schemas": schemas}))
    else:
        show(f"Valid, with {counted(len(schemas), 'type')}: {', '.join(schemas)}.")


@pack.command("infer")
@location_options
@click.option("--output", "-o", type=click.Path(dir_okay=False, path_type=Path), help="Write it to this new file.")
@json_option
def infer_pack(vault: str | None, index: str | None, output: Path | None, as_json: bool) -> None:
    """Draft a commented pack from the conventions of a vault, and print it."""
    from extractors.inference.draft import LEFT_OUT
    from index_store.disk.locations import locate
    from ontology_packs.loading import load_catalog
    from pipelines.drafting import draft_pack

    text = draft_pack(locate(vault, index))
    catalog = load_catalog(with_bases([PackSource("draft.yaml", text)]))
    if output:
        try:
            with output.open("x", encoding="utf-8") as file:
                file.write(text)
        except OSError as error:
            raise BadUserInput(f"{output} was not written: {error.strerror}. Choose another name.") from None
        say(f"Wrote {counted(len(catalog.types), 'type')}. Review them, then run `ontovault index --pack {output}`.")
    if output or as_json:
        for line in text.split("\n"):
            if line.startswith(LEFT_OUT):
                say(line.removeprefix("# "))
    if as_json:
        print(json.dumps(json.loads(catalog.document)["draft"]))
    elif not output:
        click.echo(text.encode(), nl=False)  # a pack is UTF-8, whatever encoding a redirected output has
