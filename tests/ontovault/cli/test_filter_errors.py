"""An error in a `--filter` names it as it was typed."""

import json

import pytest
from click.testing import CliRunner

from ontovault.cli import cli
from tests.support.notes import note

FIELDS = {"due": {"type": "date"}, "rent": {"type": "money"}}


@pytest.fixture
def error_of(vault):
    pack = vault.pack({"objectTypes": {"lease": {"fields": FIELDS}}})
    vault.publish({"a.md": note(type="lease", due="2026-01-05", rent=900)}, packs=[pack])
    return lambda *arguments: str(CliRunner().invoke(cli, [*arguments, *vault.places]).exception)


@pytest.mark.parametrize("command", ["recall", "review"])
def test_the_faulty_filter_is_named(error_of, command):
    filters = ["--filter", "rent>5", "--filter", "due>2020-01-01", "--filter", "due>soon"]
    assert error_of(command, "--schema", "lease", *filters).startswith("filter 'due>soon': 'soon' cannot be used")


def test_a_filter_on_properties_is_named(error_of):
    message = error_of("recall", "--filter", "rent>5", "--filter", "rent between 1..2..3")
    assert message.startswith("filter 'rent between 1..2..3': ")


def test_a_fault_in_a_written_request_keeps_its_path(error_of):
    request = json.dumps({"schema": "lease", "filters": {"due": {"gt": "soon"}}})
    assert error_of("recall", "--request", request, "--filter", "rent>5").startswith("filters.due.gt: ")
