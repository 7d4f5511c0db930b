"""Asking about a vault that has no pack."""

import pytest

from recall import BadUserInput
from tests.support.notes import note
from tests.support.vaults import Vault, undecided


@pytest.fixture(scope="module")
def shelf(tmp_path_factory):
    notes = {
        "Books/a.md": note("#novel", read=9, total=100, due="2025-03-04", author='"[[Ada Byron]]"', **{"time in office": 8}),
        "Books/b.md": note("#novel", read=120, total=120, due="TBD", author="[Bo, Adam]", time="noon", **{"time in office": 4}),
        "Films/c.md": note(read=3, due="2025-05-01", url="http://x.test/?a=1", **{"check in": "late", "terms and fees": 2}),
        "Templates/t.md": note(due='"{{date}}"'),
        ".obsidian/templates.json": '{"folder": "Templates"}',
    }  # fmt: skip
    return Vault(tmp_path_factory.mktemp("shelf")).publish(notes | {f"Misc/{n}.md": "text" for n in range(9)})


@pytest.mark.parametrize(
    ("condition", "expected"),
    [
        ("time in office>5", "a"),
        ("Time in office in 4,5", "b"),
        ("time in office between 1..9", "ab"),
        ("time in office is not null", "ab"),
        ("'time in office' = 4", "b"),
        ("time in noon,dusk", "b"),
        ("check in in late,early", "c"),
        ("terms and fees>1", "c"),
        ("url contains ?a=1", "c"),
        ("author~ada", "ab"),
        ("author~byr", "a"),
        ("author^=byr", ""),
        ("author^=BO", "b"),
        ("due^=2025-03", "a"),
        ("due=TBD", "b"),
        ("author<B", "ab"),
    ],
)
def test_conditions(shelf, condition, expected):
    assert "".join(path[-4] for path in shelf.ids([condition])) == expected


@pytest.mark.parametrize(
    ("condition", "message"),
    [
        ("read<total", "read holds numbers.*cannot compare two properties"),
        ("read!=total", "read holds numbers"),
        ("read between low..high", "read holds numbers"),
        ("due>soon", "due holds dates.*today"),
        ("author=Bo and time in office>5", "joins conditions"),
        ("author is null or read>5", "joins conditions"),
        ("read in 5,1,000", "the comma in 1,000 would end a value"),
        ("read not in $1,500", "would end a value"),
    ],
)
def test_a_condition_that_would_answer_another_question_is_refused(shelf, condition, message):
    with pytest.raises(BadUserInput, match=message):
        shelf.query([condition])


def test_where_orders_numbers_as_text_only_knowingly(shelf):
    with pytest.raises(BadUserInput, match="read holds numbers"):
        shelf.query(where={"path": ["read"], "lt": "total"})
    assert len(shelf.ids(where={"path": ["read"], "as": "text", "lt": "total"})) == 3
    assert "ordered as text" in shelf.query(where={"path": ["read"], "lt": "10"}).source_notes[0]


def test_notes_that_lack_the_key_are_listed_after_the_others(shelf):
    result = shelf.query(["due<today"])
    assert result.undecided.reasons == {"invalid": 2, "missing": 9}
    assert [reason for *_, reason in undecided(result)] == ["invalid"] * 2 + ["missing"] * 9


def test_a_description_leads_with_what_the_vault_has(shelf):
    with shelf.open() as memory:
        found = memory.describe().model_dump()
        asked = memory.describe("legal.Matter")
    assert list(found)[:5] == ["notes", "hint", "propertyDetails", "tags", "folders"]
    assert found["propertyDetails"]["due"] == {
        "type": "datetime",
        "notes": 3,
        "values": {"2025-03-04": 1, "2025-05-01": 1, "TBD": 1},
    }
    assert found["propertyDetails"]["read"]["type"] == "number"
    assert found["propertyDetails"]["author"]["isList"] is True
    assert found["tags"] == {"novel": 2}
    assert found["folders"]["Books"] == 2
    assert found["properties"]["read"] == 3
    assert [entry["fields"] for entry in found["types"]] == [{}] * 4
    assert "escrowPct" in asked.types[0].fields
