"""Which note, section or entity a name leads to."""

import pytest

from recall import BadUserInput
from tests.support.notes import matter, note


def test_a_heading_path_names_one_of_several_like_sections(vault):
    with vault.publish({"n.md": "# A\n## Notes\none\n# B\n## Deep\n### Notes\ntwo"}).open() as memory:
        views = [memory.read_note("n.md", section="B > Deep > Notes"), memory.read_note("[[n#B#Notes]]")]
        assert [view.text for view in views] == ["### Notes\ntwo"] * 2
        assert memory.read_note("n.md", section="notes").text == "## Notes\none"


def test_a_name_that_two_notes_share_never_hides_one(vault):
    clients = {
        f"{folder}/Acme.md": note(client_id=f"CLT-{at}", client_name=folder) for at, folder in enumerate("AB", 1)
    }
    vault.publish(clients | {"1.md": matter(1, client="CLT-1"), "2.md": matter(2, client="CLT-2"), "X/1.md": "text"})
    with vault.open() as memory:
        for name in ("Acme", "[[Acme]]", "acme.md"):
            assert memory.read_note(name).also_named == ["B/Acme.md"]
            with pytest.raises(BadUserInput, match="CLT-1, Client:CLT-2"):
                memory.explain(name)
        assert memory.read_note("1").also_named == ["X/1.md"]
        assert memory.read_note("1.md").also_named is None
        assert memory.read_note("B\\Acme.md").also_named is None
        assert memory.explain("[[B/Acme]]").entity_id == "CLT-2"
    for name in ("Acme", "[[Acme]]"):
        result = vault.matters({"clientId": {"eq": name}})
        assert result.filtered_entities == 2
        assert "CLT-1, CLT-2" in result.source_notes[0]
    assert vault.matters({"clientId": {"eq": "[[B/Acme]]"}}).filtered_entities == 1
