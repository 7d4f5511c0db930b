"""The manual's examples run, and it names all that there is."""

import re
import shlex
import shutil
import sqlite3
import subprocess

import click
import pytest

from index_store.reads.findings import KINDS
from ontology_packs import format as pack_format
from ontology_packs.loading import load_catalog
from ontology_packs.sources import PackSource
from ontovault.cli import cli
from recall import Request
from tests.support.agents import in_graphql
from tests.support.examples import EXAMPLES
from tests.support.paths import ROOT
from tests.support.processes import COMMAND

PAGES = {page.name: page for page in [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]}
MANUAL = "\n".join(page.read_text(encoding="utf-8") for page in PAGES.values())


def blocks(text, language):
    return re.findall(rf"^```{language}\n(.*?)^```", text, re.DOTALL | re.MULTILINE)


def squeezed(text):
    return " ".join(re.sub("─+", "", text).split())


@pytest.mark.parametrize(
    "name", [name for name, page in PAGES.items() if re.search("```(console|python)", page.read_text())]
)
def test_examples_print_what_the_page_shows(name, tmp_path, monkeypatch):
    shutil.copytree(EXAMPLES, tmp_path / "examples")
    monkeypatch.chdir(tmp_path)
    text = PAGES[name].read_text(encoding="utf-8")
    for example in "".join(blocks(text, "console")).split("$ ontovault ")[1:]:
        arguments, _, expected = example.partition("\n")
        done = subprocess.run([*COMMAND, *shlex.split(arguments)], capture_output=True, text=True, check=True)
        assert squeezed(expected) in squeezed(done.stdout + done.stderr)
    for code in blocks(text, "python"):
        exec(code, {})


def test_the_example_pack_loads():
    [pack] = blocks(PAGES["packs.md"].read_text(encoding="utf-8"), "yaml")
    assert load_catalog((PackSource("studio.yaml", pack),)).named("studio.Pot")


def test_the_sql_example_finds_its_matters(firm):
    [sql] = blocks(MANUAL, "sql")
    assert len(sqlite3.connect(firm.locations.database).execute(sql).fetchall()) == 3


def test_the_graphql_example_finds_its_matters(firm):
    [query] = blocks(MANUAL, "graphql")
    nodes = in_graphql(firm, query)["findNodes"]["nodes"]
    assert [node["entityId"] for node in nodes] == ["MAT-1001", "MAT-1003", "MAT-1002"]


def flags_of(command):
    yield from (
        flag for option in command.params for flag in option.opts + option.secondary_opts if flag.startswith("--")
    )
    for name, inner in command.commands.items() if isinstance(command, click.Group) else ():
        yield name
        yield from flags_of(inner)


def test_every_command_flag_key_and_finding_is_documented():
    models = (Request, pack_format.Pack, pack_format.TypeSpec, pack_format.FieldSpec, pack_format.Identity)
    keys = [f"`{field.alias}`" for model in models for field in model.model_fields.values()]
    assert [name for name in (*flags_of(cli), *keys, *KINDS) if name not in MANUAL] == []


def test_links_lead_somewhere():
    for page in PAGES.values():
        for target in re.findall(r"\]\((?!http|#)([^)#]+)", page.read_text(encoding="utf-8")):
            assert (page.parent / target).exists(), f"{page.name}: {target}"
