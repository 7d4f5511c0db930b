"""Files as vaults really hold them, with the cases that broke other indexers."""

import json
import os
import sqlite3

import pytest

from index_store.vault.listing import MAX_NOTE_BYTES
from tests.support.notes import note
from tests.support.vaults import Vault


def having(vault, key, value):
    return vault.ids(where={"path": [key], "eq": value})


def links(vault):
    return sqlite3.connect(vault.index / "ontology.db").execute("SELECT target, target_path FROM links").fetchall()


def test_invalid_frontmatter_is_a_finding_and_the_note_stays_searchable(vault):
    vault.publish({"a.md": note("kiln log", opened="{{time}}"), "b.md": note(topic="Glaze: batch two"), "c.md": "fine"})
    assert [(found.path, found.line) for found in vault.findings("invalid_frontmatter")] == [("a.md", 2), ("b.md", 2)]
    assert vault.ids(query="kiln", mode="keyword") == ["a.md"]
    assert vault.query().scanned_entities == 3
    assert vault.query().freshness.unreadable_notes == 2


def test_a_note_without_a_body_is_found_by_title_and_property(vault):
    vault.publish({"Tall vase.md": note(shelf=4), "other.md": note(shelf=5)})
    assert having(vault, "shelf", 4) == ["Tall vase.md"]
    assert vault.ids(query="vase", mode="keyword") == ["Tall vase.md"]


def test_content_is_an_ordinary_property(vault):
    vault.publish({"a.md": note("the body", content="clay")})
    assert vault.query(where={"path": ["content"], "eq": "clay"}).hits[0].snippet == "the body"


def test_a_bom_and_a_fence_do_not_change_a_value(vault):
    vault.publish({"a.md": "\ufeff" + note(cone=6), "b.md": "```\n[cone:: 9]\n```\ncone:: 6"})
    assert having(vault, "cone", 6) == ["a.md", "b.md"]
    assert having(vault, "cone", 9) == []


def test_a_date_is_iso_text_and_a_title_is_text(vault):
    vault.publish({"a.md": note(fired="2031-03-09", title="2031-03-09")})
    result = vault.query(where={"path": ["fired"], "as": "datetime", "gte": "2031-01-01"})
    [hit] = result.model_dump(mode="json")["hits"]
    assert hit["title"] == "2031-03-09"
    assert hit["properties"] == {"fired": "2031-03-09"}


def test_links_in_tables_and_to_attachments_resolve(vault):
    table = "| x |\n|---|\n| [[Kiln\\|oven]] |\n\n```\n[[Sample]]\n```\n![[bowl.png]]"
    vault.publish({"a.md": table, "Kiln.md": "hot", "pictures/bowl.png": b"\x89PNG"})
    assert links(vault) == [("Kiln", "Kiln.md"), ("bowl.png", "pictures/bowl.png")]
    assert vault.findings("broken_link") == []


@pytest.mark.parametrize(
    ("link", "others", "target"),
    [
        ("N", ["N.md", "a/N.md"], "N.md"),
        ("n", ["a/N.md", "b/N.md"], "a/N.md"),
        ("N", ["c/d/N.md", "c/N.md", "b/N.md"], "b/N.md"),
        ("d/N", ["c/d/N.md", "cd/N.md"], "c/d/N.md"),
        ("../b/N", ["b/N.md", "N.md"], "b/N.md"),
        ("./N", ["N.md"], None),
        ("Cafe\u0301", ["Café.MD"], "Café.MD"),
    ],
)
def test_link_resolution(vault, link, others, target):
    vault.publish({"a/from.md": f"[[{link}]]", **dict.fromkeys(others, "text")})
    assert links(vault) == [(link, target)]


def test_similar_names_are_distinct_notes(vault):
    assert len(vault.publish(dict.fromkeys(["red clay.md", "red-clay.md", "🏺.md"], "same")).ids()) == 3


def test_a_deleted_and_restored_note_is_one_note(vault):
    vault.publish({"a.md": "clay", "b.md": "other"})
    (vault.root / "a.md").unlink()
    assert vault.publish().ids(query="clay", mode="keyword") == []
    assert vault.publish({"a.md": "clay"}).ids(query="clay", mode="keyword") == ["a.md"]


def test_a_second_run_parses_nothing_and_no_note_is_touched(vault):
    file = vault.write({"a.md": note("text", cone=6)}).root / "a.md"
    before = (file.read_bytes(), file.stat().st_mtime_ns)
    assert vault.publish().parsed == 1
    assert vault.publish().parsed == 0
    assert (file.read_bytes(), file.stat().st_mtime_ns) == before
    assert os.listdir(vault.root) == ["a.md"]


def test_excluded_notes_are_left_out_and_stay_link_targets(vault):
    notes = dict.fromkeys([".trash/a.md", "Archive/b.md", "c.draft.md", "private/d.md"], "text")
    filters = json.dumps({"userIgnoreFilters": ["archive/", "/\\.DRAFT/"]})
    vault.publish(notes | {"e.md": "[[b]] [[d]]", ".obsidian/app.json": filters}, exclude=["private/"])
    assert vault.ids() == ["e.md"]
    assert vault.findings() == []
    assert vault.publish(exclude=[""], include=["private/**"]).ids() == ["private/d.md"]


def test_each_file_that_cannot_be_read_is_named_and_the_rest_is_indexed(vault):
    (vault.folder / "secret.md").write_text("outside")
    vault.write({"good.md": "fine", "latin.md": "café".encode("latin-1"), "wide.md": "text".encode("utf-16-le")})
    vault.write({"huge.md": b"x" * (MAX_NOTE_BYTES + 1)})
    (vault.root / "out.md").symlink_to(vault.folder / "secret.md")
    (vault.root / "loop.md").symlink_to("loop.md")
    (vault.root / "again").symlink_to(".")
    os.mkfifo(vault.root / "pipe.md")
    with open(os.fsencode(vault.root) + b"/bad\xff.md", "w"):
        pass
    with vault.publish().open() as memory:
        reasons = {entry.path: entry.reason for entry in memory.status().skipped}
    expected = {"latin.md": "UTF-8", "wide.md": "UTF-16", "huge.md": "20 MB", "out.md": "outside", "loop.md": "loops"}
    expected |= {"again": "symlink", "pipe.md": "regular", "bad\\xff.md": "name"}
    assert reasons.keys() == expected.keys()
    for path, word in expected.items():
        assert word in reasons[path]
    assert vault.ids() == ["good.md"]
    assert vault.query().freshness.changed_notes == 0


@pytest.mark.parametrize(("name", "notes", "partly_read"), [("kepano", 103, 0), ("jzhao", 749, 0)])
def test_public_vaults_index_whole(shared, tmp_path, name, notes, partly_read):
    with Vault(tmp_path, shared / "vaults" / name).publish().open() as memory:
        status = memory.status()
    assert status.notes == notes
    assert status.skipped == []
    assert len(status.partly_read) == partly_read


def test_a_note_that_icloud_offloaded_counts_as_unreadable(vault):
    vault.publish({"Deals/Deal.md": "text", "a.md": "[[Deal]] ![[p.png]]", "b.md": "text"})
    (vault.root / "Deals/Deal.md").unlink()
    vault.write(dict.fromkeys(["Deals/.Deal.md.icloud", ".p.png.icloud", ".b.md.icloud", ".icloud"], "bplist"))
    assert vault.query().freshness.changed_notes == 1
    [finding] = vault.publish().findings()
    assert finding.path == "Deals/Deal.md"
    assert finding.kind == "skipped_file"
    assert "Download" in finding.message
    assert vault.ids() == ["a.md", "b.md"]
    assert vault.query().freshness.unreadable_notes == 1
    assert vault.publish({"Deals/Deal.md": "text"}).query().freshness.unreadable_notes == 0


def test_symlinks_are_followed_on_request_and_each_note_is_read_once(vault):
    outside = Vault(vault.folder / "outside").write({"team/a.md": "A", "team/deep/b.md": "B", "single.md": "C"}).root
    targets = {"Team": "team", "Twice": "team/deep", "one.md": "single.md", "again.md": "team/a.md"}
    for name, target in targets.items():
        (vault.root / name).symlink_to(outside / target)
    (outside / "team/deep/back").symlink_to(outside / "team")
    (outside / "team/home").symlink_to(vault.root)
    assert vault.publish({"own.md": "text"}).ids() == ["own.md"]
    assert all("--follow-symlinks" in finding.message for finding in vault.findings("skipped_file"))
    vault.run("index", "--no-embed", "--follow-symlinks")
    assert vault.ids() == ["Team/a.md", "Team/deep/b.md", "one.md", "own.md"]
    assert vault.findings() == []
    (outside / "single.md").write_text("Changed")
    (vault.root / "up").symlink_to("..")
    assert vault.query().freshness.changed_notes == 2
    assert vault.publish().ids(query="changed", mode="keyword") == ["one.md"]
    assert [finding.path for finding in vault.findings()] == ["up"]
    assert vault.publish(follow_symlinks=False).ids() == ["own.md"]
