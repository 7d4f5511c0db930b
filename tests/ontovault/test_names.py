"""Fields of type name, through every door."""

import shutil

import pytest

from extractors.llm.question import described
from index_store.generation.same_names import SameNames
from ontology_packs.fields import Field
from ontology_packs.format import FieldSpec
from ontovault.actions.decisions.request import DecisionRequest
from ontovault.actions.decisions.settling import settle, settle_names
from recall import BadUserInput
from tests.support.notes import note
from tests.support.processes import eventually
from tests.support.servers import fetch, form_in, started
from tests.support.vaults import ids

RULES = {"regexRules": [{"name": "sung-by", "regex": r"sung by (?P<value>[\w ]+)"}]}
FIELDS = {
    "label": {"type": "name"},
    "bands": {"type": "name", "list": True, "prose": RULES},
    "sold": {"type": "integer"},
}
PACK = {"objectTypes": {"record": {"members": [{"folder": "Records"}], "fields": FIELDS}}}
NOTES = {
    "Records/a.md": note(label="VerticalNet, Inc.", sold=1, bands=["Acme Inc.", "ACME", "Acme GmbH"]),
    "Records/b.md": note(label="VERTICALNET INC", sold=2),
    "Records/c.md": note(label="VertikalNet LLC", sold=4),
    "Records/d.md": note("The Wombats' drummer helped.", label="IBM", sold=8, bands=["Otters"]),
    "Records/e.md": note("It is sung by Otters. The Wombats play too.", label="The Big Blue Co.", sold=16),
    "Records/f.md": note("It is sung by the Wombats.", label="alpha", sold=32),
    "Records/g.md": note("It is sung by Otters.", label="The Aardvark Company", sold=64),
    "Firms/Big Blue.md": note(aliases=["IBM"]),
}
ALIKE = ("VerticalNet, Inc.", "VertikalNet LLC")


@pytest.fixture
def shop(vault):
    return vault.publish(NOTES, packs=[vault.pack(PACK)])


def ask(vault, *conditions, **request):
    return vault.query(list(conditions), schema="record", confidenceMinimum="INFERRED", **request)


def letters(result):
    return "".join(entity_id[8] for entity_id in ids(result))


def answer(vault, action, names=ALIKE):
    with vault.open() as memory:
        settle_names(memory, names, action, "ada", print)


def pairs(vault, **asked):
    with vault.open() as memory:
        return [(pair.first.name, pair.second.name) for pair in memory.review(**asked).alike_names or ()]


def test_a_name_keeps_its_spelling_and_is_found_by_its_key_or_an_alias(shop):
    found = ask(shop, "label=verticalnet corp")
    assert [hit.fields["label"] for hit in found.hits] == ["VerticalNet, Inc.", "VERTICALNET INC"]
    assert found.hits[0].fields["bands"] == ["Acme Inc.", "Acme GmbH"]
    assert letters(ask(shop, "label!=VerticalNet")) == "cdefg"
    assert letters(ask(shop, "label~net, i")) == "a"
    assert letters(ask(shop, "label~VerticalNet Inc")) == "ab"
    for field in ("data", "properties"):
        assert letters(ask(shop, where={"field": field, "path": ["label"], "eq": "Vertical-Net"})) == "ab"
    assert letters(shop.query(["label=verticalnet"])) == "ab"
    assert letters(ask(shop, where={"field": "data", "path": ["label"], "textContains": "VerticalNet Inc"})) == "ab"
    by_alias = ask(shop, "label=I.B.M.")
    assert letters(by_alias) == "de"
    assert any("Firms/Big Blue.md" in remark for remark in by_alias.source_notes)
    shop.publish({"Firms/Big Blue.md": "No longer."})
    assert letters(ask(shop, "label=IBM")) == "d"


def test_names_sort_and_group_by_their_key(shop):
    assert letters(ask(shop, orderBy=[{"field": "label"}])) == "gfdeabc"
    result = ask(shop, aggregate={"groupBy": ["label"], "metrics": [{"op": "sum", "field": "sold"}]})
    totals = {group.key["label"]: group.figures[0].value for group in result.groups}
    assert totals == {ALIKE[0]: 3, ALIKE[1]: 4, "The Big Blue Co.": 24, "alpha": 32, "The Aardvark Company": 64}
    assert any("counted apart" in remark for remark in result.source_notes)


@pytest.mark.parametrize(
    ("condition", "matched"),
    [("bands=Wombats", "f"), ("bands~wombats", "f"), ("bands!=Wombats", "adg"), ("bands not in Wombats,Acme", "dg")],
)
def test_a_list_read_from_prose_cannot_deny_a_name_that_stands_in_the_text(shop, condition, matched):
    result = ask(shop, condition)
    assert letters(result) == matched
    [doubted] = [entity for entity in result.undecided.entities if entity.reason != "missing"]
    assert doubted.entity_id == "Records/e.md"
    assert "stands in its text" in doubted.cause


def test_review_leads_to_the_list_and_a_decided_list_is_complete(shop):
    with shop.open() as memory:
        items = memory.review(conditions=["bands=Wombats"], confidence_minimum="INFERRED").items
        assert [item.entity_id for item in items if item.reason == "inferred"] == ["Records/e.md"]
        settle(memory, [("", DecisionRequest(entity_id="Records/e.md", field="bands", value=["Otters"]))], "ada", print)
    assert letters(ask(shop, "bands!=Wombats")) == "adeg"


def test_alike_names_stay_apart_until_a_steward_answers(shop):
    def is_remarked():
        return any("only like 'VertikalNet LLC'" in remark for remark in ask(shop, "label=VerticalNet").source_notes)

    assert pairs(shop) == [ALIKE]
    assert pairs(shop, conditions=["label=VerticalNet"]) == [ALIKE]
    assert pairs(shop, field="bands") == []
    assert is_remarked()
    answer(shop, "same")
    assert letters(ask(shop, "label=VerticalNet")) == "abc"
    assert pairs(shop) == []
    assert not is_remarked()
    answer(shop, "different")
    assert letters(ask(shop, "label=VerticalNet")) == "ab"
    assert pairs(shop) == []
    assert not is_remarked()
    answer(shop, "undo")
    shutil.rmtree(shop.locations.index)
    shop.publish({}, packs=[shop.pack(PACK)])
    assert letters(ask(shop, "label=VerticalNet")) == "abc"
    answer(shop, "undo")
    assert pairs(shop) == [ALIKE]


def test_an_answer_that_could_change_nothing_is_refused(shop):
    with pytest.raises(BadUserInput, match="always one name"):
        answer(shop, "different", ("VerticalNet", "VerticalNet Inc"))
    with pytest.raises(BadUserInput, match="No field of type name holds 'Verticle'"):
        answer(shop, "same", ("VerticalNet", "Verticle"))
    with pytest.raises(BadUserInput, match="no answer to undo"):
        answer(shop, "undo")


def test_the_terminal_offers_a_pair_and_takes_the_answer(shop):
    assert "1 pair of names" in shop.run("review").stdout
    assert shop.json("review")["alikeNames"][0]["first"]["entities"] == 2
    assert "one name" in shop.run("decide", "--same", *ALIKE).stdout
    assert shop.json("decide", "--undo-names", *ALIKE)["decisions"][0]["action"] == "undo"


def test_the_workbench_offers_a_pair_and_takes_the_answer(shop):
    with started(shop, "open", "--no-browser", "--by", "ada") as address:
        eventually(lambda: "1 pair of names" in fetch(f"{address}/review")[1])
        target, form = form_in(fetch(f"{address}/review/names")[1], '<form class="card row"')
        page = fetch(address + target, form | {"action": "same"})[1]
        assert "No names wait" in page
        assert letters(ask(shop, "label=VerticalNet")) == "abc"
        target, form = form_in(page, "The latest answers")
        assert "No names wait" not in fetch(address + target, form | {"action": "undo"})[1]


def test_a_name_that_two_notes_claim_joins_neither_and_an_answer_outranks_an_alias():
    notes = {"a.md": ["Acme Labs", "AL", "Acme"], "b.md": ["Acme Foods", "Acme", "AF"]}
    same = SameNames([("Acme Foods", "AF", False)], notes)
    assert len({same.key_of(name) for name in ("Acme Labs", "Acme Foods", "Acme", "AF")}) == 4
    assert same.key_of("AL") == same.key_of("Acme Labs")
    assert ("acme", "acmelabs") in same.disputed


def test_decisions_and_findings_know_a_name_in_any_spelling(vault):
    fields = {"band": {"type": "name", "prose": RULES}}
    notes = {
        "Records/a.md": "It is sung by Otters Inc. Yes, sung by OTTERS.",
        "Records/b.md": note("It is sung by OTTERS.", band="Otters, Inc."),
        "Records/c.md": "It is sung by Otters.",
    }
    pack = {"objectTypes": {"record": {"members": [{"folder": "Records"}], "fields": fields}}}
    vault.publish(notes, packs=[vault.pack(pack)])
    vault.decide("Records/a.md", "band", reject="The Otters")
    vault.decide("Records/c.md", "band", "Otters Ltd")
    vault.publish({"Records/c.md": "It is sung by The Otters Limited."})
    assert letters(ask(vault, "band=Otters")) == "bc"
    assert vault.findings("contradiction", "conflict", "stale_decision") == []


def test_a_pack_that_restates_parties_as_text_keeps_its_rules(vault):
    pack = {"extends": "contracts", "objectTypes": {"Contract": {"fields": {"parties": {"type": "text"}}}}}
    text = 'This is made between Ox Inc. ("Ox") and Elm Ltd. ("Elm").'
    vault.publish({"contracts/a.md": text}, packs=[vault.pack(pack)])
    assert vault.explain("contracts/a.md", "parties").value == ["Ox Inc.", "Elm Ltd."]


def test_a_reader_is_asked_for_a_name_as_for_text_so_its_answers_are_kept():
    name = Field("parties", FieldSpec(type="name"))
    text = Field("parties", FieldSpec(type="text"))
    assert described(name) == described(text)
