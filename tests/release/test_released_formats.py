"""What a released version stored opens, whole."""

import sqlite3
import subprocess
import sys
import tarfile

import pytest

from index_store.disk.settings import load_settings
from tests.support.paths import ROOT
from tests.support.vaults import Vault

RELEASED = range(1, len(list((ROOT / "tests" / "fixtures").glob("format-*.tar.xz"))) + 1)
KILLED_MIDWAY = """
import os, sys
from index_store.schema import migrations
from recall import Recall

def half(database, script):
    statements = script.split(";")
    for statement in statements[: len(statements) // 2]:
        database.execute(statement)
    os._exit(9)

migrations._execute = half
Recall.open(sys.argv[1], index=sys.argv[2])
"""


def released(folder, version):
    with tarfile.open(ROOT / "tests" / "fixtures" / f"format-{version}.tar.xz") as archive:
        archive.extractall(folder, filter="data")
    return Vault(folder)


def check(vault):
    result = vault.matters({"escrowPct": {"gte": 10}})
    assert (result.filtered_entities, result.undecided.count, result.freshness.changed_notes) == (3, 3, 0)
    assert vault.ids(query="a ceramic bowl shrank", mode="vector")[0] == "Pots/Bowl.md"
    shrinkage = vault.explain("Pots/Bowl.md", "shrinkage")
    assert (shrinkage.value, shrinkage.extraction_method) == (12, "llm")
    assert (load_settings(vault.locations).llm_model, len(vault.review(field="escrowPct"))) == ("scripted", 3)


@pytest.mark.parametrize("version", RELEASED)
@pytest.mark.parametrize("flags", [[], ["--rebuild"]])
def test_a_released_index_answers_and_goes_on_with_nothing_embedded_or_asked_again(tmp_path, endpoint, version, flags):
    check(vault := released(tmp_path, version))
    report = vault.json("index", "--llm-url", endpoint.url, *flags)
    assert (report["chunksEmbedded"], report["pendingFiles"], endpoint.requests) == (0, 0, [])
    check(vault)


@pytest.mark.parametrize("version", RELEASED[1:])
def test_released_decisions_history_and_attachments_are_whole(tmp_path, endpoint, version):
    vault = released(tmp_path, version)
    for _ in ("as released", "rebuilt"):
        decided, cone = vault.explain("MAT-1001", "nonCompeteMonths"), vault.explain("Pots/Bowl.md", "cone")
        assert (decided.value, decided.extraction_method) == (30, "steward")
        assert (cone.value, cone.evidence[0].path) == (6, "Pots/Bowl.txt")
        assert vault.changes("MAT-1001") == [("MAT-1001", "nonCompeteMonths", 24, 30, "decision")]
        assert vault.ids(schema="legal.Matter", filters={"id": {"eq": "MAT-1002"}, "dealValueUSD": {"isNull": True}})
        vault.run("index", "--llm-url", endpoint.url, "--rebuild")


def test_a_migration_that_is_killed_midway_is_made_again(tmp_path):
    vault = released(tmp_path, 1)
    assert subprocess.run([sys.executable, "-c", KILLED_MIDWAY, vault.root, vault.index], cwd=ROOT).returncode == 9
    assert sqlite3.connect(vault.locations.database).execute("PRAGMA user_version").fetchone() == (1,)
    check(vault)
