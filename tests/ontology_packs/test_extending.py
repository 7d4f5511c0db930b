"""Packs that extend other packs."""

import json

import pytest
from click.testing import CliRunner

from index_store.disk.settings import Settings, load_settings
from ontology_packs.catalog import catalog_from_document
from ontology_packs.errors import BadUserInput
from ontology_packs.loading import load_catalog
from ontology_packs.sources import read_pack
from ontovault.cli.packs import pack as pack_command
from pipelines.stored_pack import store_pack
from tests.support.paths import ROOT

LEGAL = load_catalog((read_pack("legal"),))
ATTACHING = "extends: legal\nobjectTypes: {Matter: {attachments: true}}"
POTS = "objectTypes: {Pot: {fields: {cone: {type: number}}}}"


def matter_fields(fields):
    return f"extends: legal\nobjectTypes: {{Matter: {{fields: {{{fields}}}}}}}"


@pytest.fixture
def saved(tmp_path):
    def save(text, name="mine.yaml"):
        (tmp_path / name).write_text(text)
        return read_pack(str(tmp_path / name))

    return save


@pytest.mark.parametrize("order", [["mine"], ["legal", "mine"], ["mine", "legal"]])
def test_an_inherited_type_keeps_its_schema_and_table(saved, order):
    catalog = load_catalog(tuple(saved(ATTACHING) if name == "mine" else read_pack(name) for name in order))
    for each in (catalog, catalog_from_document(catalog.document)):
        matter = each.named("mine.Matter")
        assert matter is each.named("legal.Matter")
        assert matter.schema == "legal.Matter"
        assert matter.table == "matters"
        assert matter.spec.attachments is True
        assert list(matter.fields) == list(LEGAL.types["Matter"].fields)
        assert each.types["Client"].version == LEGAL.types["Client"].version


def test_a_field_changes_key_by_key(saved):
    text = matter_fields(
        "escrowPct: {type: percent, aliases: [retention]}, court: {type: text}, status: {values: [Active, Won]},"
        " practiceArea: {type: text}, nonCompeteMonths: {prose: null}"
    )
    fields = load_catalog((saved(text),)).types["Matter"].spec.fields
    before = LEGAL.types["Matter"].spec.fields
    assert fields["escrowPct"].aliases == (*before["escrowPct"].aliases, "retention")
    assert fields["escrowPct"].prose == before["escrowPct"].prose
    assert fields["status"].values == ("Active", "Won")
    assert list(fields["status"].synonyms) == ["Active"]
    assert fields["court"].type == "text"
    assert fields["practiceArea"].values is None
    assert fields["nonCompeteMonths"].prose is None


def test_chains_and_siblings_add_up(saved):
    saved(f"extends: legal\ndateOrder: dmy\n{POTS}", "firm.yml")
    team = saved("extends: firm\nobjectTypes: {Pot: {strict: true}, Matter: {attachments: true}}", "team.yaml")
    catalog = load_catalog((team, saved(matter_fields("court: {type: text}"))))
    matter = catalog.types["Matter"]
    assert matter.spec.attachments is True
    assert "court" in matter.fields
    assert matter.pack.date_order == "dmy"
    assert catalog.named("team.Pot").schema == "firm.Pot"
    assert catalog.types["Pot"].spec.strict is True
    assert catalog.named("mine.Pot") is None


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("extends: legl", "extends: 'legl' is not .*legal"),
        ("extends: mine", "circle"),
        ("extends: [legal, contracts]", "extends: give the name of one pack"),
        ("extends: ../legal.yaml", "extends: give the name of one pack"),
        ("extends: legal\nobjectTypes: {Mater: {attachments: true}}", "objectTypes.Mater.fields: .*Matter"),
        (matter_fields("escrowPct: {alias: [a]}"), "objectTypes.Matter.fields.escrowPct.alias: unknown key"),
        (matter_fields("judge: {type: reference, to: Judge}"), "objectTypes.Matter.fields.judge.to: unknown type"),
    ],
)
def test_errors_name_the_users_own_file(saved, text, message):
    with pytest.raises(BadUserInput, match=f"mine.yaml is not valid:\n- .*{message}"):
        load_catalog((saved(text),))


def test_circles_and_contradictions_are_refused(saved):
    saved("extends: mine", "other.yaml")
    with pytest.raises(BadUserInput, match="mine extends other extends mine"):
        load_catalog((saved("extends: other"),))
    with pytest.raises(BadUserInput, match=r"escrowPct\.max: the pack a sets it otherwise"):
        load_catalog(
            (saved(matter_fields("escrowPct: {max: 9}"), "a.yaml"), saved(matter_fields("escrowPct: {max: 8}")))
        )


def test_settings_follow_the_base_and_keep_a_copy_of_it(saved, tmp_path):
    saved(POTS, "base.yaml")
    settings = Settings().changed(packs=dict([saved("extends: base")]))
    saved(POTS.replace("cone", "height"), "base.yaml")
    settings = settings.changed()
    (tmp_path / "base.yaml").unlink()
    assert list(load_catalog(settings.changed().pack_sources()).types["Pot"].fields) == ["height"]
    saved(POTS)
    assert [source.name for source in settings.changed().pack_sources()] == ["mine"]


def test_an_index_and_the_pack_commands(vault):
    mine = vault.pack(matter_fields("court: {type: text}"), "mine.yaml")
    vault.publish({"a.md": "---\nmatter_id: MAT-1000\ncourt: Leeds\n---\n"}, packs=[mine])

    def run(*words):
        places = ["--vault", str(vault.locations.vault), "--index", str(vault.locations.index), "--json"]
        return json.loads(CliRunner().invoke(pack_command, [*words, *places], catch_exceptions=False).output)

    assert {p["name"]: p["types"] for p in run("list")["packs"]}["mine"] == list(LEGAL.types)
    assert "court" in run("show", "mine")["objectTypes"]["Matter"]["fields"]
    assert "legal.Matter" in run("check", str(mine))["schemas"]


def test_a_stored_pack_may_extend_another(vault):
    vault.publish({"a.md": "Text."})
    store_pack(vault.locations, "pots", json.dumps({"objectTypes": {"Pot": {"fields": {"cone": {"type": "number"}}}}}))
    store_pack(vault.locations, "mine", json.dumps({"extends": "pots", "objectTypes": {"Pot": {"strict": True}}}))
    assert load_catalog(load_settings(vault.locations).pack_sources()).types["Pot"].spec.strict
    with pytest.raises(BadUserInput, match="Another pack extends pots"):
        store_pack(vault.locations, "pots", None)


def test_the_manuals_example(saved):
    page = (ROOT / "docs/packs.md").read_text(encoding="utf-8")
    matter = load_catalog((saved(page.split("```yml")[1].split("```")[0]),)).named("mine.Matter")
    assert matter.spec.attachments is True
    assert matter.field_for_key("retention").name == "escrowPct"
