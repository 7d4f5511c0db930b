"""Which notes are templates, and which only look like one."""

import pytest

from extractors.membership import classify
from extractors.parsing.parser import parse_note
from index_store.disk.settings import Settings
from ontology_packs.loading import load_catalog
from tests.support.notes import matter, note


def classified(path, text, folders=()):
    return classify(path, parse_note(text.encode()), load_catalog(Settings().pack_sources()), folders)


@pytest.mark.parametrize(
    ("path", "text"),
    [
        ("Forms/Deals/a.md", matter(1)),
        ("a.md", note(matter_id="MAT-XXXX")),
        ("a.md", note(matter_id="{{id}}")),
        ("Templates/a.md", note(created="{{date}}")),
        ("Meta/90 - Templates/Books/a.md", note("<% tp.file.title %>", type="Matter")),
        ("_templates/a.md", note(rating="")),
        ("Book Template.md", note(created="{{date:YYYY}}")),
    ],
)
def test_a_template_is_no_entity(path, text):
    membership = classified(path, text, ["forms/"])
    assert membership.is_template is True
    assert membership.entity_id is None


@pytest.mark.parametrize(
    ("path", "text", "entity_id"),
    [
        ("a.md", note("kiln log", opened="{{time}}"), None),
        ("Templates/a.md", note(topic="Glaze: batch two"), None),
        ("Templates/NDA.md", note("Dated {{date}}.", document_id="DOC-1"), "DOC-1"),
        ("Templates/a.md", note(type="Matter"), "Templates/a.md"),
        ("Contemplates/a.md", note(opened="{{time}}"), None),
        ("Template syntax.md", "Write `{{date}}`.", None),
        ("Clients/Forms/a.md", matter(1), "MAT-0001"),
        ("a.md", matter(1, id='"{{id}}"'), "MAT-0001"),
    ],
)
def test_one_sign_makes_no_template(path, text, entity_id):
    membership = classified(path, text, ["Forms"])
    assert membership.is_template is False
    assert membership.entity_id == entity_id


@pytest.mark.parametrize(
    "typed", ["Meta/Forms", "meta/forms/", "/Meta/Forms", "./Meta/Forms/*", "Meta\\Forms", "Forms"]
)
def test_a_packs_template_folders(vault, typed):
    pack = vault.pack({"templateFolders": [typed], "objectTypes": {"book": {"fields": {"pages": {"type": "number"}}}}})
    vault.write(dict.fromkeys(["Meta/Forms/a.md", "Meta/Forms/Old/b.md", "Meta/Forms 2/c.md"], note(type="book")))
    assert vault.publish(packs=[pack]).ids(schema="market.book") == ["Meta/Forms 2/c.md"]


def test_templates_are_found_where_no_setting_names_them(shared):
    root = shared / "vaults/kepano"
    texts = {file.relative_to(root).as_posix(): file.read_text("utf-8") for file in root.rglob("*.md")}
    found = {path for path, text in texts.items() if classified(path, text).is_template}
    assert found == {path for path in texts if path.startswith("Templates/")}
