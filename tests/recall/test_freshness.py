"""An answer says what has changed since the index was made."""

from tests.support.notes import matter
from tests.support.vaults import ids


def test_an_answer_says_that_a_pack_was_edited_since(vault):
    pack = vault.pack("extends: legal", "own.yaml")
    vault.publish({"a.md": matter(1)}, packs=[pack])
    vault.pack("extends: legal\nobjectTypes: {Matter: {fields: {fee: {type: money}}}}", "own.yaml")
    result = vault.matters()
    assert result.freshness.changed_notes == 1
    assert "own.yaml" in result.source_notes[0]
    assert vault.publish().matters().freshness.changed_notes == 0


def test_freshness_counts_changes_and_an_open_recall_follows_the_index(vault):
    vault.publish({"a.md": matter(1), "b.md": matter(2), "c.md": matter(3)})
    vault.write({"a.md": matter(9), "c.md": matter(3), "new.md": "text"})
    (vault.root / "b.md").unlink()
    with vault.open() as memory:
        assert memory.query({}).freshness.changed_notes == 3
        vault.publish()
        result = memory.query({"schema": "legal.Matter"})
    assert ids(result) == ["MAT-0003", "MAT-0009"]
    assert result.freshness.changed_notes == 0
