"""The prose rules of the built-in packs, against labelled text."""

import pytest

from extractors.parsing.parser import parse_note
from extractors.patterns import extract_patterns
from ontology_packs.errors import BadUserInput
from ontology_packs.loading import load_catalog
from ontology_packs.sources import PackSource
from tests.support.entity_types import built_in_type
from tests.support.labelled_sets import LABELLED_PASSAGES, contract_cases, sentence_cases
from tests.support.scoring import score, served_values

CONTRACT = """\
Source: ACME INC, 8-K, 5/20/2021

        MASTER SUPPLY AGREEMENT

     This Master Supply Agreement (the "Agreement") is made as of the 3rd day of May, 2021 by and between
Acme Widgets, Inc., a Delaware corporation ("Acme"), and Borealis Trading Ltd., a company organized under the laws
of Ontario ("Borealis"). It replaces that certain Pilot Agreement dated June 1, 2019.

1. Term. This Agreement starts on July 1, 2021 (the "Effective Date") and runs for three (3) years. It shall
automatically renew for two (2) successive one-year terms unless either party gives notice at least ninety (90) days
prior to the end of the term. Either party may terminate for breach on thirty (30) days notice.

2. Law. This Agreement shall be governed by the laws of the Commonwealth of West
Virginia, and the parties submit to the courts of New York.
"""


def test_deal_sentences():
    scores, errors = score(sentence_cases(), built_in_type("legal", "Matter"))
    assert scores["all"].precision == 1, errors
    assert scores["all"].recall >= 0.96, errors


@pytest.mark.parametrize("file", ["deal_passages.jsonl", "deal_trial_first.jsonl", "deal_trial_second.jsonl"])
def test_deal_passages(file):
    scores, errors = score(sentence_cases(LABELLED_PASSAGES / file), built_in_type("legal", "Matter"))
    assert scores["all"].precision >= 0.99, errors
    assert scores["all"].recall >= 0.86, errors


@pytest.mark.parametrize(
    ("text", "served"),
    [
        ("LOI had a 24-month non-compete. The signed SPA extends it to 36 months.", {"nonCompeteMonths": 36}),
        ("The amendment takes the non-compete from 18 months to 30 months.", {"nonCompeteMonths": 30}),
        ("| Term | LOI | SPA |\n|--|--|--|\n| Escrow | 10% | 8% |", {"escrowPct": 8}),
        ("| Term | Buyer | Seller |\n|--|--|--|\n| Escrow | 10% | 8% |", {}),
        ("For two (2) years, Seller shall not, directly or not, own a competing business.", {"nonCompeteMonths": 24}),
        ("For two (2) years, Seller shall not solicit customers for a competing business.", {}),
        ("For two years, Seller shall not solicit clients or staff for a competitor.", {}),
        ("The purchase price was $50M. It was raised to €60M.", {}),
        ("- [x] Confirm 12% escrow", {"escrowPct": 12}),
        ("- [x] Propose a 12% escrow", {}),
        ("Q: What is the escrow?\nA: 10% of the purchase price.", {"escrowPct": 10}),
        ("The non-compete is 24 months. The amendment extends it by 12 months.", {}),
        ("We confirm that the escrow is 12%.", {"escrowPct": 12}),
        ("Sellers accept a non-compete of 3 years.", {"nonCompeteMonths": 36}),
        ("Sellers would accept a non-compete of 3 years.", {}),
        ("PP: $212mm", {"dealValueUSD": 212_000_000}),
        ("PP = $85mm, escrow = 10%", {"dealValueUSD": 85_000_000, "escrowPct": 10}),
        ("CLAWQL_NOTE=price $85mm, escrow = 10%", {}),
        ("Retail deals carry a 10% escrow.", {}),
        ("Their 2018 merger had a 10% escrow.", {}),
        ("The escrow is 10%. Oops, I meant 12%.", {"escrowPct": 12}),
        ("Seller shall deliver " + "the books, the keys, " * 200 + "and the escrow is 10%.", {"escrowPct": 10}),
        ("If Seller delivers " + "the books, the keys, " * 200 + "the escrow is 10%.", {}),
    ],
    ids=lambda value: str(value)[:40],
)
def test_a_matter_has_its_current_terms(text, served):
    assert served_values(parse_note(text.encode()), built_in_type("legal", "Matter")) == served


@pytest.mark.parametrize(
    "text",
    [
        "This Agreement shall terminate the 1st Agreement effective April 9, 2007.",
        "This Agreement supersedes the Supply Agreement made as of March 3, 2004.",
        "This Agreement shall survive for two (2) years after termination.",
        "Prices under this Agreement will increase by 3% effective January 1, 2022.",
        "The effective date of termination shall be August 31, 2019.",
        "# Supply\n\nPurchase orders dated March 3, 2020 are payable in thirty days.",
        "The Lease between Acme and Borealis dated March 3, 2020 stays in force.",
        "The Prior Agreement was governed by the laws of Texas.",
        "This Agreement shall not be governed by the laws of California.",
        "During the term of this Agreement and for two years, Acme shall keep records.",
    ],
)
def test_a_contract_takes_no_value_that_is_denied_or_belongs_to_something_else(text):
    assert served_values(parse_note(text.encode()), built_in_type("contracts", "Contract")) == {}


@pytest.mark.parametrize(
    ("text", "served"),
    [
        ("This Agreement shall expire effective December 31, 2025.", {"expirationDate": "2025-12-31"}),
        ("This Agreement shall remain in effect until May 1, 2022.", {"expirationDate": "2022-05-01"}),
        ("This Agreement commences on the Effective Date and ends on May 1, 2022.", {"expirationDate": "2022-05-01"}),
        ("This Agreement runs from the Effective Date through May 1, 2022.", {"expirationDate": "2022-05-01"}),
        ("Prices hold from the Effective Date to May 1, 2022.", {}),
        ("Expiration Date: May 1, 2022", {"expirationDate": "2022-05-01"}),
        ("The first payment is due on May 1, 2022.", {}),
        ("This Agreement will not automatically renew for successive one (1) year periods.", {"autoRenews": False}),
    ],
)
def test_an_end_is_no_start_and_no_renewal(text, served):
    assert served_values(parse_note(text.encode()), built_in_type("contracts", "Contract")) == served


@pytest.mark.parametrize(
    ("term", "effective", "expires"),
    [
        ("This Agreement shall terminate two (2) years from the date hereof.", "2020-01-31", "2022-01-31"),
        ("The term of this Agreement is one month.", "2020-01-31", "2020-02-29"),
        ("The term shall commence on May 1, 2020 and continue for six months.", "2020-05-01", "2020-11-01"),
        ("This Agreement shall continue for one year and end on January 30, 2021.", "2020-01-31", "2021-01-30"),
        ("This Agreement shall continue for five years from the first sale.", "2020-01-31", None),
        ("This Agreement is subject to a warranty for one month.", "2020-01-31", None),
        ("This Agreement is for a one month warranty.", "2020-01-31", None),
        ("Warranty. The term is one month. This Agreement shall continue for two years.", "2020-01-31", "2022-01-31"),
        ("This limited warranty term is one month.", "2020-01-31", None),
        ("This Agreement, unless ended by notice, shall continue for two years.", "2020-01-31", "2022-01-31"),
        ('The Agent is appointed for three years (the "Term").', "2020-01-31", "2023-01-31"),
        ('The Agent is appointed for three years from the first sale (the "Term").', "2020-01-31", None),
        ("4. Term. The engagement begins today and shall end on May 1, 2022.", "2020-01-31", "2022-05-01"),
        ("Term: February 1, 2020 to January 31, 2023", "2020-01-31", "2023-01-31"),
        ('"Effective Date" means the day of closing. The term of this Agreement is one year.', None, None),
    ],
)
def test_dates_that_a_contract_implies(term, effective, expires):
    text = f"This Agreement is made as of January 31, 2020.\n\n{term}"
    served = served_values(parse_note(text.encode()), built_in_type("contracts", "Contract"))
    assert served.get("effectiveDate") == effective
    assert served.get("expirationDate") == expires


def test_a_derived_rule_names_fields_of_the_right_types():
    pack = """
objectTypes:
  Lease:
    fields:
      start: {type: date, prose: {anchors: [starts]}}
      end: {type: date, prose: {derivedRules: [{name: end, from: strat}]}}
"""
    with pytest.raises(BadUserInput, match=r"derivedRules\.0\.from: 'strat' is no date field.*mean 'start'"):
        load_catalog((PackSource("leases.yaml", pack),))


def test_a_contract_that_ends_another_keeps_its_own_date():
    text = "This Agreement replaces the Pilot Agreement and shall take effect on April 9, 2007."
    assert (
        served_values(parse_note(text.encode()), built_in_type("contracts", "Contract"))["effectiveDate"]
        == "2007-04-09"
    )


@pytest.mark.parametrize("file", ["deal_prose_held_out.jsonl", "deal_passages_held_out.jsonl"])
def test_held_out_sentences_are_read_well_enough(file):
    cases = sentence_cases(LABELLED_PASSAGES / file)
    result = score(cases, built_in_type("legal", "Matter"))[0]["all"]  # the errors stay unread
    assert result.precision >= 0.95
    assert result.recall >= 0.85


def test_every_quote_stands_on_its_line():
    texts = [("legal", "Matter", case.note.text) for case in sentence_cases()]
    for pack, name, text in [*texts, ("contracts", "Contract", CONTRACT)]:
        for evidence in extract_patterns(parse_note(text.encode()), built_in_type(pack, name)).evidence:
            from_its_line = text.split("\n", evidence.line - 1)[-1]
            assert 0 <= from_its_line.index(evidence.quote) < from_its_line.index("\n")
            assert evidence.words in evidence.quote


def test_a_named_deal_counts_only_in_the_note_that_has_its_name():
    matter = built_in_type("legal", "Matter")
    sentence = "In the Birch deal the escrow is 10%."
    assert served_values(parse_note(f"# Birch\n\n{sentence}".encode()), matter) == {"escrowPct": 10}
    assert served_values(parse_note(f"# Maple\n\n{sentence}".encode()), matter) == {}


def test_a_contract():
    evidence = extract_patterns(parse_note(CONTRACT.encode()), built_in_type("contracts", "Contract")).evidence
    assert [(found.field, found.value) for found in evidence] == [
        ("title", "Master Supply Agreement"),
        ("agreementDate", "2021-05-03"),
        ("parties", "Acme Widgets, Inc."),
        ("parties", "Borealis Trading Ltd."),
        ("commencementDate", "2021-07-01"),
        ("effectiveDate", "2021-07-01"),
        ("termMonths", 36),
        ("autoRenews", True),
        ("renewalTermMonths", 12),
        ("renewalNoticeDays", 90),
        ("governingLaw", "West Virginia"),
    ]


def test_the_five_matters_among_120_in_prose(shared):
    matter = built_in_type("legal", "Matter")
    texts = [file.read_text(encoding="utf-8") for file in (shared / "b7" / "prose120").rglob("*.md")]
    found = [(text, served_values(parse_note(text.encode()), matter)) for text in texts]
    for text, served in found:
        # Each note restates its worded figures in digits.
        assert f"({served['escrowPct']} pct" in text if "escrowPct" in served else " pct" not in text
        assert f"({served['nonCompeteMonths']} months" in text if "nonCompeteMonths" in served else "months" not in text
        assert set(served) <= {"escrowPct", "nonCompeteMonths"}
    hits = [
        text for text, served in found if served.get("escrowPct", 0) >= 10 and served.get("nonCompeteMonths", 0) > 18
    ]
    assert sorted(text.partition("MAT-")[2][:4] for text in hits) == ["2388", "2401", "2415", "2450", "2462"]


def test_contracts_that_the_rules_were_not_tuned_on(shared):
    scores, _ = score(contract_cases(shared / "cuad", "held-out"), built_in_type("contracts", "Contract"))
    assert scores["all"].precision >= 0.94
    assert scores["all"].f1 >= 0.89


def test_a_partys_name_may_hold_a_number():
    text = 'This Agreement is made between Harbor Corp. ("Harbor") and Studio 54 Supplies, Inc. ("Supplier").'
    found = extract_patterns(parse_note(text.encode()), built_in_type("contracts", "Contract")).evidence
    assert [each.value for each in found if each.field == "parties"] == ["Harbor Corp.", "Studio 54 Supplies, Inc."]


@pytest.mark.parametrize(
    ("text", "parties"),
    [
        (
            'This is made between Ox Inc. ("Ox") and Elm Research and Engineering Company ("Elm").',
            ["Ox Inc.", "Elm Research and Engineering Company"],
        ),
        (
            'This is made between Elm Research and Engineering Company ("Elm"), a Utah company, and Ox Inc. ("Ox").',
            ["Elm Research and Engineering Company", "Ox Inc."],
        ),
        (
            'This is made between NETWORK 1 FINANCIAL, INC. ("N") and 42 North LLC, a Utah company.',
            ["NETWORK 1 FINANCIAL, INC.", "42 North LLC"],
        ),
        ('This is made between Ann Lee and Ox Inc. (the "Parties").', ["Ann Lee", "Ox Inc."]),
        (
            'Ox Inc., a Utah corporation and a subsidiary of Big Corp. ("Big"), appoints Elm Ltd. (the "Agent").',
            ["Ox Inc.", "Elm Ltd."],
        ),
        ("We file jointly.\n\nOX FUND, L.P.\nBy: OX MANAGER LLC\nBy: /s/ Ann Lee", ["OX FUND, L.P."]),
        ("This is made between Developer and Client on that day (the Agreement).", []),
    ],
)
def test_each_party_has_its_whole_name(text, parties):
    found = extract_patterns(parse_note(text.encode()), built_in_type("contracts", "Contract")).evidence
    assert [each.value for each in found if each.field == "parties"] == parties
