"""Membership, confidence, pooling and references."""

import sqlite3

import pytest

from tests.support.examples import ESCROW_QUESTION, FIVE
from tests.support.notes import matter, note
from tests.support.vaults import Vault, ids, undecided


def entities(vault):
    sql = "SELECT entity_type, entity_id FROM entity_notes WHERE role = 'primary'"
    return sqlite3.connect(vault.index / "ontology.db").execute(sql).fetchall()


@pytest.mark.parametrize(
    ("path", "text", "entity"),
    [
        ("a.md", note(document_id="DOC-1", matter_id="MAT-1000"), ("Document", "DOC-1")),
        ("a.md", note(matter_id="mat-1000", client_id="CLT-1", client_name="X"), ("Matter", "MAT-1000")),
        ("a.md", note(client_id="CLT-1", client_name="X"), ("Client", "CLT-1")),
        ("a.md", note(client_id="CLT-1"), None),
        ("a.md", note(id="1003-00001"), ("Matter", "1003-00001")),
        ("a.md", note(id="202501011200", matter_id="MAT-1000"), ("Matter", "MAT-1000")),
        ("a.md", note(type="matter"), ("Matter", "a.md")),
        ("a.md", note(objectType="Client", matter_id="MAT-1000", id="CLT-2"), ("Client", "CLT-2")),
        ("MAT-2388-acme.md", "text", ("Matter", "MAT-2388")),
        ("MAT-2388 2024 review.md", "text", ("Matter", "MAT-2388")),
        ("MAT-2388-2024-03-09.md", "text", ("Matter", "MAT-2388")),
        ("MAT-2388-1st-draft.md", "text", ("Matter", "MAT-2388")),
        ("DOC-2025-001.md", "text", None),
        ("DOC-2025_001a lease.md", "text", None),
        ("DOC-12.1.md", "text", None),
        ("matters/a.md", "This is MAT-2025–001.", None),
        ("matters/a.md", "Account 55-1003-00001.", None),
        ("a.md", note(document_id="[[DOC-2025-001]]"), ("Document", "a.md")),
        ("x/Matters/a.md", "This is MAT-1000.", ("Matter", "MAT-1000")),
        ("matters/a.md", "MAT-1000 and MAT-1001.", None),
        ("a.md", "About MAT-1000.", None),
        ("a.md", "```\nCLAWQL_MATTER_ID=MAT-1000\n```", ("Matter", "MAT-1000")),
        ("a.md", "```\nMATTER_ID=MAT-1000\n```", None),
        ("a.md", note(matter_id="MAT-XXXX"), None),
        ("a.md", note(matter_id='"<% tp.file.title %>"'), None),
        ("a.md", note(matter_id='"[[MAT-1003 Acme]]"'), ("Matter", "MAT-1003")),
        ("MAT-1000.md", "- the lease [type:: document]", ("Matter", "MAT-1000")),
        ("a.md", "About [matter_id:: MAT-1000].", ("Matter", "MAT-1000")),
        ("Forms/a.md", matter(1000), None),
    ],
)
def test_membership(vault, path, text, entity):
    vault.publish({path: text, ".obsidian/templates.json": '{"folder": "Forms"}'})
    assert entities(vault) == ([entity] if entity else [])


@pytest.mark.parametrize(
    ("text", "value", "confidence"),
    [
        (matter(1, "CLAWQL_ESCROW_PCT=12\nEscrow Pct:: 12 %", escrow="[12%]"), 12, "EXTRACTED"),
        (matter(1, "escrow:: 15", escrow=12), 12, "AMBIGUOUS"),
        (matter(1, "escrow:: TBD", escrow=12), 12, "AMBIGUOUS"),
        (matter(1, "The escrow is 15%.", escrow=12), 12, "EXTRACTED"),
        (matter(1, "The escrow is 15%.", escrow="TBD"), None, None),
        (matter(1, "The escrow is 15%.", escrow=""), 15, "INFERRED"),
        (matter(1, "The escrow is 15%.\n\nThe escrow is 10%."), 15, "AMBIGUOUS"),
    ],
)
def test_the_highest_method_decides(vault, text, value, confidence):
    field = vault.publish({"a.md": text}).explain("MAT-0001", "escrowPct")
    assert field.value == value
    assert field.confidence == confidence
    assert all(item.quote in text.split("\n")[item.line - 1] for item in field.evidence)


def test_notes_pool_and_the_primary_one_gives_its_own_keys(vault):
    vault.publish(
        {
            "a call.md": matter(1, title="Call", status="draft", non_compete=24),
            "b.md": matter(1, title="Deal", escrow=12, deal_value=5, status="Active"),
            "matters/c.md": "On MAT-0001: the escrow period is 18 months.",
        }
    )
    [hit] = vault.matters(confidenceMinimum="AMBIGUOUS").hits
    assert hit.path == "b.md"
    assert hit.fields == {
        "title": "Deal",
        "status": "Active",
        "dealValueUSD": 5,
        "escrowPct": 12,
        "nonCompeteMonths": 24,
    }


def test_references_resolve_by_id_link_and_name(vault):
    spellings = ["clt-1", '"[[acme]]"', "ACME Corp", "Roadrunner", "Twin", "Nobody", "CLT-9"]
    vault.write({f"m{at}.md": matter(at, client=text) for at, text in enumerate(spellings)})
    vault.write({f"twin{at}.md": note(client_id=f"CLT-{at}", client_name="Twin") for at in (2, 3)})
    vault.publish({"c/Acme.md": note(client_id="CLT-1", client_name="Acme Corp", aliases="[Roadrunner]")})
    assert [hit.fields["clientId"] for hit in vault.matters().hits] == [*["CLT-1"] * 4, "Twin", "Nobody", "CLT-9"]
    assert [found.path for found in vault.findings("unresolved_reference")] == ["m4.md", "m5.md", "m6.md"]
    result = vault.matters({"clientId": {"eq": "CLT-1"}})
    assert undecided(result) == [("MAT-0004", "clientId", "unresolved"), ("MAT-0005", "clientId", "unresolved")]
    assert ids(vault.matters({"clientId": {"eq": "Acme Corp"}})) == ids(result)
    assert ids(vault.matters({"clientId": {"eq": "Nobody"}})) == ["MAT-0005"]


def test_links_to_other_matters_are_related_matters(vault):
    vault.publish({"a.md": matter(1, "[[b]] [[a]] [[plain]] [[gone]]"), "b.md": matter(2), "plain.md": "text"})
    assert [hit.fields.get("relatedMatters") for hit in vault.matters().hits] == [["MAT-0002"], None]


def test_tables_have_the_published_names(firm):
    database = sqlite3.connect(firm.index / "ontology.db")
    sql = (
        "SELECT deal_value_usd, escrow_pct, client_id, opened_date, vault_note_path FROM matters WHERE id = 'MAT-1001'"
    )
    assert database.execute(sql).fetchone() == (45_000_000, 12, "CLT-101", "2025-03-04", "Matters/Bakery roll-up.md")
    row = ("Matter", "MAT-1005", "escrowPct", "INFERRED", "pattern")
    assert row in database.execute("SELECT * FROM field_confidence").fetchall()


def test_twelve_matters_give_the_five(shared, tmp_path):
    result = Vault(tmp_path, shared / "b7/mini12").publish().query(**ESCROW_QUESTION)
    assert ids(result) == FIVE
    assert undecided(result) == [("MAT-2444", "escrowPct", "missing")]


def test_prose_gives_the_five_only_when_inference_is_allowed(shared, tmp_path):
    vault = Vault(tmp_path, shared / "b7/prose120").publish()
    assert vault.ids(**ESCROW_QUESTION, confidenceMinimum="INFERRED") == FIVE
    result = vault.query(**ESCROW_QUESTION)
    assert result.hits == []
    assert result.undecided.count == 120


def test_no_term_sheet_becomes_a_fact(shared, tmp_path):
    with Vault(tmp_path, shared / "b7/meridian").publish().open() as memory:
        fields = memory.explain("MAT-2801").fields
    assert {item.path.rpartition("/")[2] for field in fields.values() for item in field.evidence} == {
        "mat-2801-active.md"
    }


def test_a_value_in_broken_frontmatter_is_unknown_and_prose_does_not_stand_in(vault):
    vault.publish({"MAT-1000.md": note("The escrow is 15%.", escrow=5, title="Re: Acme")})
    for predicate in ({"isNull": True}, {"gte": 10}):
        result = vault.matters({"escrowPct": predicate}, confidenceMinimum="INFERRED")
        assert undecided(result) == [("MAT-1000", "escrowPct", "invalid")]


def test_a_note_about_two_matters_disturbs_neither(vault):
    vault.publish(
        {"a.md": matter(1, escrow=12), "b.md": matter(2), "call.md": note(matter_id="[MAT-0001, MAT-0002]", escrow=5)}
    )
    assert ids(vault.matters()) == ["MAT-0001", "MAT-0002"]
    assert ids(vault.matters({"escrowPct": {"eq": 12}})) == ["MAT-0001"]
    assert [found.path for found in vault.findings("duplicate_id")] == ["call.md"]


def test_a_link_to_another_note_or_to_none_stays_text(vault):
    vault.write({"Clients/Beta.md": note(client_id="CLT-2", client_name="B"), "Archive/Beta.md": "old"})
    vault.publish({"a.md": matter(1, client='"[[Archive/Beta]]"'), "b.md": matter(2, client='"[[x/Ghost Ltd|Ghost]]"')})
    assert vault.matters({"clientId": {"eq": "CLT-2"}}).undecided.count == 2
    assert ids(vault.matters({"clientId": {"eq": "Ghost Ltd"}})) == ["MAT-0002"]


def test_a_list_of_numbers_keeps_its_repeats(vault):
    pack = vault.pack({"objectTypes": {"bill": {"fields": {"amounts": {"type": "number", "list": True}}}}})
    vault.publish({"a.md": note(type="bill", amounts="[5, 5, 3]")}, packs=[pack])
    assert vault.explain("a.md", "amounts").value == [5, 5, 3]


@pytest.mark.parametrize(
    ("body", "amounts"),
    [
        ("The payment is $5,000.\n\nAs agreed, the payment is $5,000.", [5000]),
        ("The payment is $5,000. The payment is $5,000.", [5000]),
        ("The payment is $5,000.\n\nThe second payment is $7,000.", [5000, 7000]),
        ("- March payment: $5,000\n- April payment: $5,000", [5000, 5000]),
    ],
)
def test_an_amount_that_prose_says_again_is_one_amount(vault, body, amounts):
    payments = {"type": "money", "list": True, "prose": {"anchors": ["payment"]}}
    pack = vault.pack({"objectTypes": {"bill": {"fields": {"payments": payments}}}})
    assert vault.publish({"a.md": note(body, type="bill")}, packs=[pack]).explain("a.md", "payments").value == amounts
