"""`Memory.schema` documents as packs, and drafting one."""

import json

import pytest

from ontology_packs.errors import BadUserInput
from ontology_packs.loading import load_catalog
from ontology_packs.sources import PackSource, read_pack
from pipelines.drafting import draft_pack
from tests.support.examples import EXAMPLES
from tests.support.notes import note
from tests.support.vaults import Vault

TEXT = {"type": "text"}


def load(document, name="market.json"):
    return load_catalog((PackSource(name, document if isinstance(document, str) else json.dumps(document)),))


def with_fields(fields, **more):
    return {"objectTypes": {"thing": {"fields": fields, **more}}}


def numbered(count, value):
    return {f"n{number}": value for number in range(count)}


@pytest.mark.parametrize(
    ("document", "message"),
    [
        ({}, "objectTypes: Field required"),
        ([], "valid dictionary"),
        ({"objectTypes": {}}, "objectTypes: .*at least 1"),
        (with_fields({}), "thing.fields: .*at least 1"),
        (with_fields({"a": {}}), "a.type: Field required"),
        (with_fields({"a": {"type": "blob"}}), "a.type: 'blob' is not valid"),
        (with_fields({"a": {"type": "enum"}}), "needs `values`"),
        (with_fields({"a": {"type": "enum", "values": []}}), "at least 1"),
        (with_fields({"a": {"type": "enum", "values": [1]}}), "valid string"),
        (with_fields({"a": {"type": "text", "values": ["x"]}}), "only to enum"),
        (with_fields({"a": {"type": "text", "required": "yes"}}), "valid boolean"),
        (with_fields({"a": {"type": "text", "requried": True}}), "Did you mean 'required'"),
        (with_fields({"a b": TEXT}), "a b: .*pattern"),
        (with_fields({"a" * 65: TEXT}), "pattern"),
        (with_fields({"a\n": TEXT}), "pattern"),
        ({"objectTypes": {"a.b": {"fields": {"a": TEXT}}}}, "pattern"),
        (with_fields(numbered(201, TEXT)), "at most 200"),
        (with_fields({"a": {"type": "enum", "values": list(numbered(201, 0))}}), "at most 200"),
        ({"objectTypes": numbered(201, {"fields": {"a": TEXT}})}, "at most 200"),
        (with_fields({"a": {"type": "reference", "to": "thng"}}), "Did you mean 'thing'"),
        (
            with_fields({"end": {"type": "date", "prose": {"derivedRules": [{"name": "sum", "from": "start"}]}}}),
            "end.prose.derivedRules.0.from: 'start' is no date field",
        ),
        (with_fields({"id": TEXT}, identity={"format": "("}), "identity.format"),
        (with_fields({"a": TEXT}) | {"formatVersion": 2}, "newer release"),
        ('{"objectTypes": \n{', "line 2"),
    ],
)
def test_malformed_packs_are_refused_with_the_place(document, message):
    with pytest.raises(BadUserInput, match=message):
        load(document)


def test_all_problems_are_listed_at_once():
    with pytest.raises(BadUserInput) as refusal:
        load(with_fields({"a": {"type": "blob"}, "b": {"type": "enum"}, "c d": TEXT}, strict=1))
    assert str(refusal.value).count("\n- objectTypes.thing.") == 4


def test_two_active_types_of_one_name_are_refused():
    with pytest.raises(BadUserInput, match="both declare"):
        load_catalog(
            (read_pack("legal"), PackSource("x.json", json.dumps({"objectTypes": {"matter": {"fields": {"a": TEXT}}}})))
        )


def test_yaml_enum_values_stay_text():
    catalog = load("objectTypes: {a: {fields: {b: {type: enum, values: [no, 1, 1.10], required: true}}}}", "p.yaml")
    assert catalog.types["a"].fields["b"].spec.values == ("no", "1", "1.10")


def test_a_pack_at_every_cap_indexes_and_answers(vault):
    fields = numbered(199, {"type": "number"}) | {"a" * 64: {"type": "enum", "values": list(numbered(200, 0))}}
    document = {"objectTypes": numbered(199, {"fields": {"a": TEXT}}) | {"wide": {"fields": fields}}}
    vault.publish({"a.md": note(type="wide", **numbered(198, 1))}, packs=[vault.pack(document)])
    assert vault.query(schema="market.wide", filters=numbered(199, {"eq": 1})).undecided.entities[0].field == "n198"


def test_names_that_collide_in_sql_stay_apart(vault):
    names = ["id", "name", "Name", "select", "a-b", "a_b", "vault_note_path", "_identity", "1", "rowid"]
    types = {name: {"fields": dict.fromkeys(names, TEXT)} for name in ("notes", "sqlite_x", "order", "Order")}
    values = {name: f"v{at}" for at, name in enumerate(names)}
    vault.publish(
        {f"{at}.md": note(type=name, **values) for at, name in enumerate(types)},
        packs=[vault.pack({"objectTypes": types})],
    )
    for at, name in enumerate(types):
        [hit] = vault.query(schema=f"market.{name}", filters={key: {"eq": value} for key, value in values.items()}).hits
        assert hit.entity_id == f"{at}.md"
        assert hit.fields == values


def test_members_by_property_tag_and_folder(vault):
    rules = [{"property": "kind", "value": "Pot"}, {"tag": "clay"}, {"folder": "Shelf"}]
    notes = {"a.md": note(Kind='["[[pot]]"]'), "b.md": "#Clay/red", "x/shelf/c.md": "text", "d.md": "#claymore"}
    vault.publish(notes, packs=[vault.pack(with_fields({"a": TEXT}, members=rules))])
    assert vault.ids(objectType="thing") == ["a.md", "b.md", "x/shelf/c.md"]


def test_a_pack_whose_file_is_gone_lives_on_in_the_index(vault):
    vault.publish({"a.md": note(type="thing")}, packs=[vault.pack(with_fields({"a": TEXT}))])
    (vault.folder / "market.json").unlink()
    assert vault.publish({"b.md": note(type="thing")}).ids(schema="market.thing") == ["a.md", "b.md"]


def test_a_draft_has_the_types_that_the_values_show(vault):
    for number in range(6):
        properties = {"Share of clay": f"{number}%", "cost": f"${number}k", "fired": "2031-03-09", "zip": "01234"}
        state = ["wet", "dry"][number % 2]
        vault.write(
            {f"p{number}.md": note(type="pot", state=state, kiln='"[[k0]]"', glazed="true", größe=number, **properties)}
        )
    vault.write({f"Kilns/k{number}.md": note(colours="[red, blue]") for number in range(2)})
    catalog = load(draft_pack(vault.locations), "draft.yaml")
    assert {name: field.spec.type for name, field in catalog.types["pot"].fields.items()} == {
        "state": "enum",
        "kiln": "reference",
        "glazed": "boolean",
        "groE": "number",
        "ShareOfClay": "percent",
        "cost": "money",
        "fired": "date",
        "zip": "text",
    }
    vault.publish(packs=[vault.pack(draft_pack(vault.locations), "draft.yaml")])
    assert vault.ids(["kiln.colours=red", "groE>4"], schema="draft.pot") == ["p5.md"]
    assert vault.findings() == []


def test_the_example_library_drafts_cleanly(tmp_path):
    vault = Vault(tmp_path, EXAMPLES / "library")
    vault.publish(packs=[vault.pack(draft_pack(vault.locations), "shelf.yaml")])
    assert vault.ids(["by.born>1980", "rating>=7"], schema="shelf.Books") == ["Books/Nine Bridges.md"]


def test_a_public_vault_answers_as_its_files_read(shared, tmp_path):
    import frontmatter

    vault = Vault(tmp_path, shared / "vaults/kepano")
    vault.publish(packs=[vault.pack(draft_pack(vault.locations), "mine.yaml")])
    files = {f"References/{file.name}": frontmatter.load(file) for file in (vault.root / "References").glob("*.md")}
    liked = [
        p
        for p, n in files.items()
        if {"[[Movies]]", "[[Books]]"} & set(n.get("categories", ())) and (n.get("rating") or 0) >= 7
    ]
    found = vault.ids(["categories in Movies,Books", "rating>=7"], orderBy=[{"field": "year", "direction": "desc"}])
    assert found == sorted(liked, key=lambda path: -files[path]["year"]) != []
    assert sorted(found) == sorted(
        path for kind in ("Movies", "Books") for path in vault.ids(["rating>=7"], objectType=kind)
    )
    for group in vault.query(folder="References", aggregate={"groupBy": "categories"}).groups:
        name = group.key["categories"]
        assert group.count == sum(
            f"[[{name}]]" in n.get("categories", ()) or not (name or n.get("categories")) for n in files.values()
        )
