"""No option drops a value, and CSV says how far each value is trusted."""

import csv
import json

import click
import pytest
from click.testing import CliRunner

from index_store.disk.settings import Settings
from ontovault.cli import cli
from pipelines.options import with_options
from recall import BadUserInput
from tests.support.notes import matter


def run(vault, *arguments):
    return CliRunner().invoke(cli, [*arguments, *vault.places], standalone_mode=False, catch_exceptions=False).stdout


def single_valued(command, *names):
    for name, inner in getattr(command, "commands", {}).items():
        yield from single_valued(inner, *names, name)
    for option in command.params:
        if isinstance(option, click.Option) and not option.multiple:
            if option.secondary_opts:
                yield [*names, option.opts[0], option.secondary_opts[0]]
            elif not option.is_flag:
                yield [*names, option.opts[0], *["1"] * option.nargs, option.opts[-1], *["2"] * option.nargs]


def test_every_option_of_every_command_refuses_a_second_value(vault):
    for arguments in single_valued(cli):
        with pytest.raises(click.UsageError, match="takes one value"):
            run(vault, *arguments)
    assert "--limit takes one" in vault.json("recall", "--limit=1", "--limit", 2, status=2)["error"]["message"]


def test_options_add_to_each_other_and_to_a_request(vault):
    vault.publish({"A/a.md": "#x #y", "B/b.md": "#x", "C/c.md": "#y"})

    def paths(*arguments):
        return run(vault, "recall", "--ids-only", *arguments).split()

    assert paths("--folder", "A", "--folder", "b/", "--limit", "5", "--limit", "5") == ["A/a.md", "B/b.md"]
    assert paths("--request", '{"folder": "A"}', "--folder", "C") == ["A/a.md", "C/c.md"]
    assert vault.ids(folder=["A", "C"]) == ["A/a.md", "C/c.md"]
    assert paths("--request", '{"tags": ["x"]}', "--tag", "y") == ["A/a.md"]
    assert "'nope'" in vault.query(folder=["A", "nope"]).source_notes[0]
    totals = run(vault, "recall", "--json", "--request", '{"aggregate": {"groupBy": "a"}}', "--sum", "b")
    [group] = json.loads(totals)["groups"]
    assert group["key"] == {"a": None}
    assert len(group["figures"]) == 1
    for request, *option in (('{"limit": 1}', "--limit", "2"), ('{"object_type": "a"}', "--object-type", "b")):
        with pytest.raises(BadUserInput, match="different values"):
            paths("--request", request, *option)


@pytest.mark.parametrize("option", ["llm_url", "embedding_url"])
def test_an_address_may_hold_azures_version_and_no_secret(option):
    address = "http://127.0.0.1/openai/deployments/m"
    for url in (f"{address}?api-version=2024-10-21", f"{address}?api-version=2025-04-01-preview"):
        assert getattr(with_options(Settings(), **{option: url}), option) == url
    queries = ["key=sesame", "api-version=2024-10-21&api-key=sesame", "api-version=sesame"]
    for url in ("http://ada:sesame@127.0.0.1", "http://:sesame@127.0.0.1", *(f"{address}?{q}" for q in queries)):
        with pytest.raises(BadUserInput, match="is remembered") as refusal:
            with_options(Settings(), **{option: url})
        assert "sesame" not in str(refusal.value)


def test_csv_gives_the_confidence_of_each_value(vault):
    vault.publish({"a.md": matter(1, "The escrow is 15%.", total_hours=3), "b.md": matter(2, escrow=9, total_hours=4)})
    asked = ["recall", "--schema", "legal.Matter", "--filter", "totalHours>1", "--csv"]
    rows = list(csv.DictReader(run(vault, *asked, "--confidence", "INFERRED").splitlines()))
    assert [(row["confidence"], row["escrowPct.confidence"], row["totalHours.confidence"]) for row in rows] == [
        ("INFERRED", "INFERRED", "EXTRACTED"),
        ("EXTRACTED", "EXTRACTED", "EXTRACTED"),
    ]
    assert ".confidence" not in run(vault, *asked)
