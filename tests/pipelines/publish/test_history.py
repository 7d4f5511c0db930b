"""What changed, and why."""

import sqlite3

import pytest

from recall import BadUserInput
from tests.support.notes import matter


def test_the_history_starts_at_the_first_index_and_grows_only_with_changes(vault):
    with vault.publish({"a.md": matter(1, escrow=12, status="Active"), "b.md": matter(2, escrow=5)}).open() as memory:
        found = memory.changes(since="7d")
    assert found.changes == []
    assert "starts at" in found.note
    vault.write({"a.md": matter(1, "More words.", escrow=15, total_hours=3)})
    (vault.root / "b.md").unlink()
    assert vault.publish().report["values"] == {"appeared": 1, "changed": 1, "went": 3}
    recorded = vault.changes()
    assert recorded[:3] == [
        ("MAT-0001", "escrowPct", 12, 15, "note"),
        ("MAT-0001", "totalHours", None, 3, "note"),
        ("MAT-0001", "status", "Active", None, "note"),
    ]
    assert vault.changes("MAT-0002", field="escrow") == [("MAT-0002", "escrowPct", 5, None, "note")]
    vault.publish({"a.md": matter(1, "Other words.", escrow="15%", total_hours=3)}).locations.database.unlink()
    vault.run("index", "--rebuild")
    assert vault.changes(since="today") == recorded
    assert vault.changes(since="now-1m") == recorded
    assert vault.changes(since="2999-01-01") == []
    with pytest.raises(BadUserInput, match="7d"):
        vault.changes(since="lately")


def test_a_changed_pack_is_named_as_the_cause_and_the_run_says_what_it_changed(vault):
    def pack(kind):
        return vault.pack({"objectTypes": {"pot": {"fields": {"cone": {"type": kind}}}}})

    vault.publish({"a.md": "type:: pot\ncone:: 06"}, packs=[pack("text")])
    assert "Values: 1 changed" in vault.run("index", "--pack", pack("number")).stdout
    vault.publish(packs=["legal"])
    assert vault.changes() == [("a.md", "cone", "06", 6, "pack"), ("a.md", "cone", 6, None, "pack")]


def test_a_kill_between_the_history_and_the_index_heals(vault):
    vault.publish({"a.md": matter(1, escrow=12)})
    with sqlite3.connect(vault.locations.database) as live, sqlite3.connect(":memory:") as before:
        live.backup(before)
        vault.publish({"a.md": matter(1, escrow=15)})
        before.backup(live)
    assert vault.changes() == []
    vault.publish({"a.md": matter(1, escrow=12)})
    assert [change[2:4] for change in vault.changes()] == [(12, 15), (15, 12)]


def test_a_damaged_history_names_the_way_back(vault):
    vault.publish({"a.md": matter(1)}).locations.history.write_bytes(b"junk" * 999)
    assert "move it away" in vault.write({"b.md": matter(2)}).run("index", status=1).stderr
    vault.locations.history.unlink()
    assert len(vault.publish().matters().hits) == 2
    assert vault.changes() == []
