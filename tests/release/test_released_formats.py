"""What a released version stored opens, whole."""

import sqlite3
import subprocess
import sys
from datetime import date

import pytest

from index_store.disk.settings import load_settings
from pipelines.stages.run import Run
from pipelines.update import index_vault
from tests.support.paths import ROOT
from tests.support.released_indexes import released, unpacked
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


# What 0.2.0 served from `renamed-in-format-2`, where each of these is a decision. After deciding, Cup was renamed to
# Mug and edited, Jug was renamed to Ewer and edited at once, Loose was renamed to Sheet, and Vase was only edited.
DECIDED_CONES = {"Pots/Mug.md": 5, "Pots/Ewer.md": 6, "Pots/Sheet.txt": 7, "Pots/Vase.md": 8}


def cones(vault):
    return {hit.entity_id: hit.fields.get("cone") for hit in vault.query(schema="pot").hits}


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
    check_decided(vault)
    rebuild(vault, endpoint)
    check_decided(vault)


def rebuild(vault, endpoint):
    """`ontovault index --rebuild`, without the seconds that Dagster takes to start."""
    index_vault(Run(vault.locations, direct=True, rebuild=True), llm_url=endpoint.url)


def check_decided(vault):
    decided = vault.explain("MAT-1001", "nonCompeteMonths")
    assert (decided.value, decided.extraction_method) == (30, "steward")
    cone = vault.explain("Pots/Bowl.md", "cone")
    assert (cone.value, cone.evidence[0].path) == (6, "Pots/Bowl.txt")
    assert vault.changes("MAT-1001") == [("MAT-1001", "nonCompeteMonths", 24, 30, "decision")]
    assert vault.ids(schema="legal.Matter", filters={"id": {"eq": "MAT-1002"}, "dealValueUSD": {"isNull": True}})


@pytest.mark.parametrize("version", RELEASED[2:])
def test_released_proposals_formulas_amendments_spot_checks_and_names_are_whole(tmp_path, endpoint, version):
    vault = released(tmp_path, version)
    age = (date.today() - date(2020, 1, 10)).days
    check_orders(vault)
    assert sand(vault).get("ageDays") in (None, age)  # never that of an earlier day
    rebuild(vault, endpoint)
    check_orders(vault)
    assert sand(vault)["ageDays"] == age


def sand(vault):
    [hit] = vault.query(["net=150", "pallets=4"], schema="order").hits
    return hit.fields


def check_orders(vault):
    explained = [vault.explain("Orders/Sand.md", field) for field in ("carrier", "net", "gross")]
    assert [(found.value, found.extraction_method) for found in explained] == [
        ("Ostby Freight", "llm"),
        (150, "amendment"),
        (300, "formula"),
    ]
    assert vault.ids(["supplier=Northwind Trading"], schema="order") == ["Orders/Lime.md", "Orders/Sand.md"]
    with vault.open() as memory:
        [pallets] = memory.scores(field="pallets").fields
    by_method = {score.method: score for score in pallets.methods}
    assert by_method["pattern"].spot_check.precision.estimate == 0.5


def test_decisions_that_a_released_history_followed_through_renames_hold(tmp_path):
    vault = unpacked(tmp_path, "renamed-in-format-2")
    past = vault.changes()
    assert cones(vault) == DECIDED_CONES
    assert cones(vault.publish()) == DECIDED_CONES
    assert vault.changes() == past


@pytest.mark.parametrize("is_upgraded_first", [False, True])
def test_released_decisions_follow_further_renames(tmp_path, is_upgraded_first):
    vault = unpacked(tmp_path, "renamed-in-format-2")
    if is_upgraded_first:
        vault.publish()
    (vault.root / "Pots/Sold").mkdir()
    moved = {path: path.replace("Pots/", "Pots/Sold/") for path in DECIDED_CONES}
    for old, new in moved.items():
        (vault.root / old).rename(vault.root / new)
    expected = {moved[path]: cone for path, cone in DECIDED_CONES.items()}
    assert cones(vault.publish()) == expected
    vault.decide("Mug", "cone", 5)  # which gives the old lines their fingerprints, for every other index
    elsewhere = Vault(tmp_path / "elsewhere", vault.root).publish(packs=[str(tmp_path / "studio.json")])
    assert cones(elsewhere) == expected


def test_a_migration_that_is_killed_midway_is_made_again(tmp_path):
    vault = released(tmp_path, 1)
    assert subprocess.run([sys.executable, "-c", KILLED_MIDWAY, vault.root, vault.index], cwd=ROOT).returncode == 9
    assert sqlite3.connect(vault.locations.database).execute("PRAGMA user_version").fetchone() == (1,)
    check(vault)
