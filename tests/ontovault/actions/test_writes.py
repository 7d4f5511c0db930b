"""Creating and updating notes: what is written, what is refused, and what the writer is told."""

import pytest

from ontovault.actions.editing.editor import Editor, NewNote, NoteChange
from recall import BadUserInput
from tests.support.notes import MARKET, matter, note


@pytest.fixture
def editor(vault):
    vault.write({"client.md": note(client_id="CLT-1", client_name="Acme")})
    vault.publish({"old.md": note("Body.", objectType="competitor", name="Old")}, packs=["legal", vault.pack(MARKET)])
    return Editor(vault.locations, vault.publish)


def test_writes_are_visible_and_guarded_by_the_hash(vault, editor):
    written = editor.create(
        NewNote(path="new/Rival", objectType="competitor", properties={"name": "R", "fundingUsd": "42"}, body="Hi")
    )
    assert vault.ids(["fundingUsd=42"], objectType="competitor") == ["new/Rival.md"]
    with vault.open() as memory:
        assert memory.read_note("[[Rival]]").hash == written.hash
    editor.update(NoteChange(path=written.path, properties={"funding_usd": 7}, expectedHash=written.hash))
    with pytest.raises(BadUserInput, match="has changed"):
        editor.update(NoteChange(path=written.path, properties={"name": "S"}, expectedHash=written.hash))
    with pytest.raises(BadUserInput, match="never overwritten"):
        editor.create(NewNote(path=written.path))
    assert (vault.root / written.path).read_text() == "---\nobjectType: competitor\nname: R\nfundingUsd: 7\n---\nHi"


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"objectType": "rival"}, "not declared"),
        ({"properties": {"name": None}}, "requires name"),
        ({"properties": {"stage": "series-z"}}, "stage"),
        ({"properties": {"fundingUsd": "lots"}}, "not a number"),
        ({"properties": {"isPublic": "maybe"}}, "true nor false"),
        ({"properties": {"lastRoundAt": "soon"}}, "not a date"),
        ({"properties": {"name": ["a", "b"]}}, "one value"),
        ({"properties": {"name": {"a": 1}}}, "nested"),
        ({"objectType": "memo"}, "strict"),
        ({"body": "fundingUsd:: lots"}, "not a number"),
        ({"properties": {"stage": "seed"}, "body": "stage:: series-a"}, "would conflict"),
    ],
)
def test_a_violation_changes_nothing(vault, editor, change, message):
    before = (vault.root / "old.md").read_bytes()
    with pytest.raises(BadUserInput, match=f"^Schema violation: .*{message}"):
        editor.update(NoteChange(path="old.md", **change))
    assert (vault.root / "old.md").read_bytes() == before


def updated(vault, editor, before, **change):
    vault.publish({"n.md": before})
    written = editor.update(NoteChange(path="n.md", **change))
    return (vault.root / "n.md").read_bytes().decode(), written.warning


def test_another_spelling_of_a_key_is_never_removed_unasked(vault, editor):
    text, warning = updated(vault, editor, note(ID=7, id="abc"), properties={"id": "x"})
    assert text == note(ID=7, id="x")
    assert "Line 2 also gives 'ID'" in warning
    zettel = matter(1, id=20250101, client="CLT-1")
    assert updated(vault, editor, zettel, properties={"matterId": "MAT-0002"})[0] == zettel.replace("-0001", "-0002")
    disputed = matter(1, client="CLT-1", escrow=10, escrowPct=12)
    with pytest.raises(BadUserInput, match="would conflict: 'escrow: 10' and 'escrowPct: 12'"):
        updated(vault, editor, disputed, properties={"escrowPct": 12})
    for before in (disputed, matter(1, client="CLT-1", escrow=10)):
        settled = updated(vault, editor, before, properties={"escrowPct": 12, "escrow": None})
        assert settled == (matter(1, client="CLT-1", escrowPct=12), None)


@pytest.mark.parametrize(
    ("before", "change", "warning"),
    [
        ("rating:: 3", {"properties": {"rating": 9}}, "Line 4 also gives 'rating'"),
        (matter(1, "escrow:: 12%", client="CLT-1"), {"properties": {"escrowPct": None}}, "also gives 'escrow'"),
        (note(type="competitor", name="A"), {"objectType": ""}, "still a competitor"),
        ("", {"properties": {"matter_id": "MAT-0009"}}, "nine.md is also MAT-0009"),
        (matter(1, escrow="TBD", non_compete="long"), {"properties": {"escrow": 5}}, "Still to mend"),
        ("", {"properties": {"matter_id": "MAT-XXXX"}}, "counts as a template"),
    ],
)
def test_a_write_that_does_less_or_more_than_it_seems_says_so(vault, editor, before, change, warning):
    vault.write({"nine.md": matter(9, client="CLT-1")})
    assert warning in updated(vault, editor, before, **change)[1]


def test_a_new_body_leaves_the_frontmatter_even_if_it_is_invalid(vault, editor):
    head = "---\n# mine\ncreated: {{date}}\n---\n"
    assert updated(vault, editor, f"{head}old", body="new")[0] == f"{head}new"
    with pytest.raises(BadUserInput, match="not valid YAML"):
        updated(vault, editor, "---\n# mine\na: 1\n...\nold", body="new")


def test_the_whole_text_may_be_passed_back_as_the_body(vault, editor):
    before = note("Text\n", a=1)
    text, _ = updated(vault, editor, before.replace("\n", "\r\n"), body=f"{before}More", properties={"a": 2})
    assert text == note("Text\nMore", a=2).replace("\n", "\r\n")


def test_a_property_cannot_overrule_the_type_that_was_asked_for(editor):
    with pytest.raises(BadUserInput, match="contradicts"):
        editor.create(NewNote(path="n.md", objectType="competitor", properties={"objectType": None}))


def test_a_note_without_a_type_is_not_checked(vault, editor):
    editor.update(NoteChange(path="old.md", objectType=" ", properties={"stage": "anything"}))
    assert vault.ids(objectType="competitor") == []


def test_declaring_a_value_settles_a_conflict_in_prose(vault, editor):
    vault.publish({"m.md": matter(1, "The escrow is 15%.\n\nThe escrow is 10%.", client="CLT-1")})
    editor.update(NoteChange(path="m.md", properties={"escrowPct": 10}))
    assert vault.explain("MAT-0001", "escrowPct").confidence == "EXTRACTED"
    assert vault.findings("conflict") == []


@pytest.mark.parametrize(
    "path", ["../out.md", "a/../../out.md", ".obsidian/x.md", "a/.hidden/x", "link/x.md", "a\\b", "", "{folder}/out.md"]
)
def test_writes_stay_inside_the_vault(vault, editor, path):
    (vault.root / "link").symlink_to(vault.folder)
    with pytest.raises(BadUserInput, match="path"):
        editor.create(NewNote(path=path.format(folder=vault.folder), body="text"))
    assert {file.name for file in vault.folder.rglob("*.md")} == {"client.md", "old.md"}


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"properties": {"client": "Nobody"}}, "unresolved"),
        ({"properties": {"matter_id": "MAT-0009"}}, "escrowPct has conflicting values"),
        ({"body": "escrow:: 15"}, "conflicting values"),
        ({"body": "The non-compete is 12 months.\n\nThe non-compete is 24 months."}, "conflicting values"),
        ({"properties": {"deal_value": "soon"}}, "invalid"),
        ({"body": note("Text", a=2)}, "starts like frontmatter"),
        ({"body": "<<<<<<< HEAD\na\n=======\nb\n>>>>>>> main\n"}, "merge conflict"),
    ],
)
def test_what_the_audit_would_reject_is_refused(vault, editor, change, message):
    vault.write({"nine.md": matter(9, client="CLT-1", escrow=9)})
    with pytest.raises(BadUserInput, match=message):
        updated(vault, editor, matter(1, client="CLT-1", escrow=10, deal_value="TBD"), **change)


def test_a_note_may_not_take_a_required_field_from_its_pool(vault, editor):
    vault.write({"call.md": matter(1)})
    with pytest.raises(BadUserInput, match=r"call\.md: legal\.Matter requires clientId"):
        updated(vault, editor, matter(1, client="CLT-1"), properties={"matter_id": "MAT-0002"})


def test_what_the_audit_would_accept_is_written(vault, editor):
    editor.create(NewNote(path="a", properties={"matter_id": "MAT-0001", "client": "Acme", "clientId": "[[client]]"}))
    editor.create(NewNote(path="b", properties={"matter_id": "MAT-0001"}))
    editor.create(NewNote(path="c", properties={"matter_id": "MAT-0002", "client": "CLT-1", "relatedMatters": "[[c]]"}))
    assert {finding.severity for finding in vault.findings()} == {"warning"}


def test_a_conflict_between_notes_is_mended_one_note_at_a_time(vault, editor):
    vault.publish({f"{value}.md": matter(1, client="CLT-1", escrow=value) for value in (5, 6, 7)})
    assert "conflicting" in editor.update(NoteChange(path="6", properties={"escrow": 5})).warning
    assert editor.update(NoteChange(path="7", properties={"escrow": 5})).warning is None


def test_a_path_means_the_same_on_every_system(vault, editor):
    vault.publish({"Cafe\u0301/Menu.md": "text"})
    assert editor.update(NoteChange(path="café/menu", body="é")).path == "Cafe\u0301/Menu.md"
    assert editor.create(NewNote(path="CAFÉ/Wine", body="é")).path == "Cafe\u0301/Wine.md"
    with pytest.raises(BadUserInput, match="exists already"):
        editor.create(NewNote(path="OLD.md"))
    for path in ("Re: Acme", "why?", "con", "a/NUL.txt", "Inc./a", "a /b"):
        with pytest.raises(BadUserInput, match="Windows forbids"):
            editor.create(NewNote(path=path))
