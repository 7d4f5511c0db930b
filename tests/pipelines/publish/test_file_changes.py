"""The files in the history, and the digest."""

import sqlite3
from contextlib import closing
from datetime import date, timedelta

import dagster as dg
import pytest

from pipelines.deployment import vault_definitions
from recall import BadUserInput
from tests.support.made_files import lines, pdf
from tests.support.notes import matter, note


def files(vault):
    with vault.open() as memory:
        return [(found.action, found.path, found.old_path) for found in memory.changes().files]


def test_plain_files_that_come_change_move_and_go(vault):
    vault.publish({"a.md": "One.", "b.md": "Two.", "c.md": "Three.", "d.md": "Four.", "e.pdf": pdf(lines("Five."))})
    assert files(vault) == []
    (vault.root / "b.md").rename(vault.root / "f.md")
    (vault.root / "e.pdf").rename(vault.root / "g.pdf")
    (vault.root / "c.md").unlink()
    expected = [
        ("edited", "a.md", None),
        ("deleted", "c.md", None),
        ("renamed", "f.md", "b.md"),
        ("renamed", "g.pdf", "e.pdf"),
        ("added", "h.md", None),
    ]
    assert files(vault.publish({"a.md": "Uno.", "d.md": "Four.", "h.md": "New."})) == expected
    vault.locations.cache.unlink()
    vault.locations.database.unlink()
    assert files(vault.publish()) == expected
    assert "5 of files" in vault.run("changes").stdout


def test_a_history_of_format_1_opens_and_lists_files_from_its_last_generation_on(vault):
    vault.publish({"a.md": "One.", "m.md": matter(1, escrow="5%")}).publish({"m.md": matter(1, escrow="6%")})
    with closing(sqlite3.connect(vault.locations.history)) as history:
        history.executescript(
            "DROP TABLE latest_files; DROP TABLE file_changes; PRAGMA user_version = 1;"
            "DELETE FROM meta WHERE key = 'files_started_at'"
        )
    with vault.open() as memory:
        found = memory.changes()
    assert found.total == 1
    assert found.files == []
    assert "Files are listed from the next" in found.note
    assert files(vault.publish({"a.md": "Uno."})) == [("edited", "a.md", None)]


def test_the_digest(vault):
    soon = date.today() + timedelta(3)
    events = {"objectTypes": {"event": {"members": [{"folder": "Events"}], "fields": {"on": {"type": "datetime"}}}}}
    vault.publish({"Events/fair.md": note(on="2001-01-01")}, packs=[vault.pack(events)])
    vault.publish({"Events/fair.md": note(on="2002-02-02"), "to *do*.md": note(due=f"{soon:%d %B %Y}")})
    vault.publish({"Events/fair.md": note(on=soon), "Events/bad.md": note(on="never")})
    text = vault.run("changes", "--markdown").stdout
    assert f"- **Events/fair.md** (event)\n    - on: 2001-01-01 → {soon}\n" in text
    assert "- Events/fair.md: edited\n- to \\*do\\*.md: added\n" in text
    assert f"- {soon}: **Events/fair.md**, on\n- {soon}: **to \\*do\\*.md**, due\n" in text
    assert "The queue holds 1 (1 invalid)" in text


def test_the_schedule_writes_each_digest_since_the_last_and_replaces_no_note(vault):
    vault.publish({"a.md": "One."}).publish({"b.md": "Two."})
    instance = dg.DagsterInstance.ephemeral()

    def written(file):
        definitions = vault_definitions(vault.root, vault.locations.index, digest=file)
        definitions.resolve_schedule_def("digest").job.execute_in_process(instance=instance)
        return file.read_text()

    assert "b.md: added" in written(vault.root / "digest.md")
    assert "b.md" not in written(vault.root / "digest.md")
    with pytest.raises(BadUserInput, match="is no digest"):
        written(vault.root / "a.md")
