"""The command line, in a process of its own."""

import csv
import json
import os
import shutil
import sqlite3
import subprocess

import pytest

from tests.support.notes import matter
from tests.support.processes import COMMAND, imported_by


def test_index_counts_its_work_and_idle_commands_import_nothing_heavy(vault):
    vault.write({"a.md": matter(1, "One.", escrow=12), "b.md": "Two.", "c.md": "Three.", "bad.md": b"\xff"})
    first = vault.json("index")
    assert first["notes"] == {"total": 3, "added": 3, "changed": 0, "removed": 0, "skipped": 1}
    assert first["chunksEmbedded"] == 3
    assert imported_by(vault, "index") == set()
    assert imported_by(vault, "recall", "--schema", "legal.Matter", "--filter", "escrowPct>=10") == set()
    vault.write({"b.md": "Changed."})
    (vault.root / "c.md").unlink()
    second = vault.json("index", "--no-embed")
    assert second["notes"] == {"total": 2, "added": 0, "changed": 1, "removed": 1, "skipped": 1}
    assert "bad.md: It is not UTF-8" in vault.run("status").stdout


def test_recall_builds_the_index_from_inside_the_vault(vault):
    vault.write({".obsidian/app.json": "{}", "deep/a.md": matter(1, escrow=12)})
    command = [*COMMAND, "recall", "--json", "--schema", "legal.Matter"]
    answer = json.loads(subprocess.check_output(command, cwd=vault.root / "deep", stderr=subprocess.DEVNULL))
    assert [hit["entityId"] for hit in answer["hits"]] == ["MAT-0001"]
    assert sorted(os.listdir(vault.root)) == [".obsidian", "deep"]


def test_the_table_says_how_complete_it_is(firm):
    printed = firm.run("recall", "--schema", "legal.Matter", "--filter", "escrowPct>=10").stdout
    for text in ("MAT-1003", "3 matched of 7", "3 undecided", "MAT-1007: escrowPct is invalid"):
        assert text in printed
    assert "MAT-1004" not in printed


def test_a_request_comes_as_text_a_file_or_standard_input(firm, tmp_path):
    request = json.dumps({"schema": "legal.Client", "idsOnly": True})
    (tmp_path / "request.json").write_text(request, encoding="utf-8-sig")
    for given in (request, f"@{tmp_path}/request.json", "-"):
        assert firm.json("recall", "--request", given, input=request)["entityIds"] == ["CLT-101", "CLT-102"]


def test_a_notes_text_stays_text_in_a_terminal_and_in_csv(vault):
    vault.publish({"a.md": matter(1, "word \x1b[2J\n\ntitle:: =SUM(A1) [bold]\x1b]0;x\x07")})
    table = vault.run("recall", "--schema", "legal.Matter", "--filter", "title~SUM").stdout
    assert "[bold]" in table
    assert "\x1b" not in table
    assert "\x1b" not in vault.run("recall", "word").stdout
    assert "\x1b" not in vault.run("explain", "MAT-0001").stdout
    [row] = csv.DictReader(vault.run("recall", "--schema", "legal.Matter", "--csv").stdout.splitlines())
    assert row["title"].startswith("'=SUM")


@pytest.mark.parametrize(
    "arguments",
    [
        ["recall", "--schema", "nope"],
        ["recall", "--filter", "no sign"],
        ["recall", "--request", '{"limit": 1, "limit": 2}'],
        ["recall", "--no-such-flag"],
        ["explain", "MAT-9999"],
        ["pack", "check", "nope.yaml"],
        ["index", "--pack", "nope"],
    ],
    ids=" ".join,
)
def test_bad_input_exits_with_2_and_one_json_error(firm, arguments):
    assert firm.json(*arguments, status=2)["error"]["code"] == "BAD_USER_INPUT"


def test_pack_list_says_which_packs_are_active(firm):
    packs = firm.json("pack", "list")["packs"]
    assert [(pack["name"], pack["active"]) for pack in packs] == [("legal", True), ("contracts", False)]


def test_pack_show_gives_a_fields_unit(firm):
    assert "duration in months" in firm.run("pack", "show", "legal").stdout


def test_pack_check_names_the_schemas(firm):
    assert firm.json("pack", "check", "contracts")["schemas"] == ["contracts.Contract"]


def test_a_vault_that_vanished_or_turned_empty_keeps_its_index(vault):
    vault.publish({"a.md": matter(1)}, embed=False)
    shutil.rmtree(vault.root)
    assert "does not exist" in vault.run("index", status=2).stderr
    vault.root.mkdir()
    assert "--rebuild" in vault.run("index", status=2).stderr
    assert vault.ids() == ["a.md"]
    assert vault.query().freshness.changed_notes == 1
    assert vault.json("index", "--rebuild")["notes"]["total"] == 0


def test_an_index_from_a_newer_release_is_refused_and_left_alone(vault):
    vault.publish({"a.md": "text"})
    sqlite3.connect(vault.locations.database).execute("PRAGMA user_version = 99")
    for arguments in (["recall"], ["status"], ["index"], ["index", "--rebuild"]):
        assert "newer release" in vault.run(*arguments, status=1).stderr
    assert sqlite3.connect(vault.locations.database).execute("SELECT count(*) FROM notes").fetchone() == (1,)
