"""`Memory.schema` documents as packs."""

import json

import pytest

from ontology_packs.errors import BadUserInput
from ontology_packs.loading import load_catalog
from ontology_packs.sources import PackSource, read_pack
from tests.support.notes import note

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
