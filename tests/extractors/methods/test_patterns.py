"""The pattern extractor, with packs of the tests' own that know nothing of law."""

import subprocess
import sys

import pytest
import yaml

from extractors.parsing.parser import parse_note
from extractors.patterns import extract_patterns
from ontology_packs.errors import BadUserInput
from ontology_packs.loading import load_catalog
from ontology_packs.sources import PackSource

FLAT = yaml.safe_load("""
rent: {type: money, currency: EUR, prose: {anchors: [rent], rivals: [parking rent, deposit], hedges: [listing]}}
leaseMonths: {type: duration, unit: months, prose: {anchors: [lease]}}
commission: {type: percent, max: 100, prose: {anchors: [commission]}}
moveIn: {type: date, prose: {anchors: [move-in]}}
rooms: {type: integer, prose: {anchors: [room]}}
area: {type: number, prose: {anchors: [floor area, GFA]}}
heating: {type: enum, values: [Gas, HeatPump], synonyms: {Gas: [gas boiler]}, prose: {anchors: [heating]}}
district: {type: text, prose: {anchors: [district], choices: [Old Town, Harbour], synonyms: {Harbour: [docks]}}}
landlord: {type: text, prose: {anchors: [landlord]}}
""")


def type_with(fields):
    text = yaml.safe_dump({"objectTypes": {"Flat": {"fields": fields}}})
    return load_catalog((PackSource(location="flats.yaml", text=text),)).types["Flat"]


def extract(text, fields=FLAT):
    return extract_patterns(parse_note(text.encode()), type_with(fields))


def values(text, fields=FLAT):
    return [(evidence.field, evidence.value) for evidence in extract(text, fields).evidence]


def regex_field(*rules, **spec):
    named = [{"name": f"rule-{number}", **rule} for number, rule in enumerate(rules)]
    return {"code": {"type": "text", **spec, "prose": {"regexRules": named}}}


@pytest.mark.parametrize(
    ("text", "field", "value"),
    [
        ("The rent is €1,250.", "rent", 1250),
        ("Rent: 1 250 euros", "rent", 1250),
        ("Rent (EUR): 900", "rent", 900),
        ("We signed an eighteen (18) month lease.", "leaseMonths", 18),
        ("The lease runs for two years and six months.", "leaseMonths", 30),
        ("The lease ends on the third anniversary.", "leaseMonths", 36),
        ("Commission is two and a half percent.", "commission", 2.5),
        ("Commission: -5%", "commission", -5),
        ("Commission: 150 bps", "commission", 1.5),
        ("Move-in is on the twenty-first day of March, 2026.", "moveIn", "2026-03-21"),
        ("Move in date: Sept. 3rd, 2026", "moveIn", "2026-09-03"),
        ("It has three rooms.", "rooms", 3),
        ("GFA: 71.5", "area", 71.5),
        ("The heating is a heat pump.", "heating", "HeatPump"),
        ("Heating: gas boiler", "heating", "Gas"),
        ("It is in the Old Town district.", "district", "Old Town"),
        ("District: docks", "district", "Harbour"),
        ("**Landlord:** [[People/Ada Byron|Ada Byron]]", "landlord", "Ada Byron"),
        ("| Item | Detail |\n|---|---|\n| Landlord | Ada Byron |", "landlord", "Ada Byron"),
    ],
)
def test_a_type_and_an_anchor_are_enough(text, field, value):
    assert values(text) == [(field, value)]


@pytest.mark.parametrize(
    "text",
    [
        "The rent is $900.",
        "Commission: 140%",
        "Commission: 1/3%",
        "Move-in: 03/04/2026",
        "Rooms: 2.5",
        "The lease is eighteen (12) months.",
        "gfa: 71",
        "The current account is €900.",
        "Parking rent: €80",
        "The rent deposit is €2,000.",
        "The listing has the rent at €900.",
        "The heating is not gas.",
        "Landlord: TBD",
        "Landlord: none",
        "Landlord: ?",
        "Note for the landlord: fix the tap",
        "| Landlord | Tenant |\n|---|---|",
        "    Rent: €900",
    ],
)
def test_gives_nothing_rather_than_a_doubtful_value(text):
    assert values(text) == []


def test_an_anchor_may_be_in_any_script():
    fields = {"rent": {"type": "money", "currency": "EUR", "prose": {"anchors": ["аренда", "loyer dû"]}}}
    assert values("«Аренда»\n\nАренда: €900\n\nLoyer dû: €950", fields) == [("rent", 900), ("rent", 950)]


def test_values_that_disagree_are_all_given():
    assert values("The rent is €900 in winter and €1,100 in summer.") == [("rent", 900), ("rent", 1100)]


@pytest.mark.parametrize(
    ("text", "months"),
    [
        ("The lease was 12 months. We met on Friday. Ada stretched it to 18 months.", [18]),
        ("The lease was 12 months. It was later extended by a year.", []),
        ("The lease is 12 months. Ada wants to raise it to 18 months.", [12]),
        ("The lease is 12 months. The works took 3 months. It was extended to 18 months.", [12, 18]),
        ("- June: lease cut to 6 months\n- April: lease raised to 24 months", [6, 24]),
        ("## Draft\n\nLease: 12 months\n\n## Signed\n\nLease: 18 months", [18]),
        ("The lease is 12 months.\n\n## Update\n\nIt was raised to 18 months.", [18]),
        ("The lease is 12 months.\n\n## Works\n\nIt was raised to 18 months.", [12]),
        ("Ada proposed a 12-month lease. We agreed.", [12]),
        ("Ada proposed a 12-month lease. We agreed on 18 months.", [18]),
        ("Ada sent an offer. The lease is 12 months.", []),
        ("How long is the lease? Two years.", [24]),
        ("How long should the lease be? Two years.", []),
    ],
)
def test_a_sentence_may_change_accept_or_answer_an_earlier_one(text, months):
    assert [value for _, value in values(text)] == months


def test_a_promise_not_to_do_something_has_a_length():
    fields = {"noSubletting": {"type": "duration", "unit": "months", "prose": {"forbids": ["sublet"]}}}
    assert values("For two years, the tenant shall not lend or sublet the flat.", fields) == [("noSubletting", 24)]
    assert values("The tenant did not sublet the flat for two years.", fields) == []


def test_a_regex_does_not_count_after_words_that_exclude_it():
    fields = regex_field({"regex": "floor {value}", "unlessAfter": "old", "keep": "first"}, type="integer")
    extraction = extract("The old flat was on floor 3. This one is on floor 5.", fields)
    assert [item.words for item in (*extraction.evidence, *extraction.passed_over)] == ["5", "3"]


@pytest.mark.parametrize(
    ("text", "words", "reason"),
    [
        ("The rent is $900.", "$900", "it is in USD, and the field holds EUR"),
        ("The rent is not €900.", "€900", "negated"),
        ("Ada proposed a rent of €900.", "€900", "only proposed or supposed"),
        ("Is the rent €900?", "€900", "only asked"),
        ("If it is painted, the rent is €900.", "€900", "conditional"),
        ("The rent is €900 to €950.", "€900", "a range"),
        ("The rent is at most €900.", "€900", "a limit"),
        ("The rent was €900. It rose to €950.", "€900", "changed by a later statement"),
        ("Proposed:\n- Rent: €900", "€900", "the words above it cast doubt"),
        ("Landlord: TBD", "TBD", "in doubt"),
    ],
)
def test_says_what_it_passed_over_and_why(text, words, reason):
    first = extract(f"# Flat\n\n{text}").passed_over[0]
    assert first.words == words
    assert first.reason == reason
    assert words in first.quote
    assert first.quote in f"# Flat\n\n{text}".split("\n")[first.line - 1]


def test_passes_over_only_a_few_values_of_each_field_and_none_that_it_took():
    extraction = extract("The lease is 2 years.\n\n" + "The rent is $900.\n\n" * 9 + "Commission: 140%")
    assert [item.field for item in extraction.passed_over] == ["rent", "rent", "rent", "commission"]


def test_says_that_it_skipped_an_endless_sentence():
    (skipped,) = extract("The rent is €900 for " + "this and " * 3000).passed_over
    assert skipped.field == "rent"
    assert skipped.reason == "in a sentence of over 20,000 characters"


def test_evidence_starts_on_the_line_of_the_value():
    text = "---\r\ntags: [İzmir]\r\n---\r\n\r\n> İİ. The lease runs for\r\n> **two\r\n> years** in all. Fine."
    (evidence,) = extract(text).evidence
    assert evidence.value == 24
    assert evidence.line == 6
    assert evidence.method == "pattern"
    assert evidence.rule == "anchor-then-value"
    assert evidence.words == "two\n> years"
    assert evidence.quote == "> **two\n> years** in all."


def test_the_quote_of_a_long_sentence_holds_the_value():
    text = "Along " + "the river and " * 50 + "so on, the rent is €900, " + "very " * 50 + "nice."
    (evidence,) = extract(text).evidence
    assert len(evidence.quote) <= 400
    assert "the rent is €900" in evidence.quote
    assert evidence.quote in text


def test_a_token_rule_finds_what_anchors_do_not_and_is_still_doubted():
    tokens = [{"LOWER": {"IN": ["lets", "let"]}}, {"IS_ALPHA": True, "OP": "*"}, {"LOWER": "for"}, {"VALUE": True}]
    rules = {"tokenRules": [{"name": "lets-for", "tokens": tokens}]}
    fields = {"rent": {"type": "money", "currency": "EUR", "prose": rules}}
    (evidence,) = extract("For €5 a visit, she lets the flat for nine hundred euros.", fields).evidence
    assert evidence.value == 900
    assert evidence.rule == "lets-for"
    assert values("She might let the flat for €900.", fields) == []


def test_a_regex_reads_across_lines_and_markup():
    fields = regex_field({"regex": r"door code is (?P<value>\w+)"})
    (evidence,) = extract("\n\nThe   door\ncode is\n   **A17**. `door code is B2`", fields).evidence
    assert evidence.value == "A17"
    assert evidence.line == 5
    assert evidence.words == "A17"


@pytest.mark.parametrize(
    ("options", "expected"),
    [({}, [3, 9, 5]), ({"keep": "first"}, [3]), ({"keep": "largest"}, [9]), ({"within": 12}, [3, 9])],
)
def test_which_matches_of_a_regex_count(options, expected):
    fields = regex_field({"regex": "floor {value}", **options}, type="integer")
    assert [value for _, value in values("floor 3, floor nine, floor 5", fields)] == expected


def test_a_fallback_runs_only_while_the_field_is_empty():
    yearly = {"regex": "(?P<value>yearly)", "means": "1 year", "fallback": True}
    fields = regex_field({"regex": "every {value}"}, yearly, type="duration", unit="months")
    assert values("Inspected every 6 months, billed yearly.", fields) == [("code", 6)]
    assert values("Inspected yearly.", fields) == [("code", 12)]


def test_indented_text_is_read_on_request_and_fenced_code_never():
    fields = {"rent": {"type": "money", "currency": "EUR", "prose": {"anchors": ["rent"], "readIndented": True}}}
    assert values("Terms\n\n      The rent is €900.\n\n```\nThe rent is €1.\n```", fields) == [("rent", 900)]


def test_a_runaway_regex_is_reported_and_still_reads_other_notes():
    entity_type = type_with(regex_field({"regex": "(?P<value>(a|aa|a+a)+)+b$"}))
    bad = parse_note(("a" * 80 + "b!").encode())
    extractions = [extract_patterns(bad, entity_type) for _ in range(10)]
    assert {problem.kind for extraction in extractions for problem in extraction.problems} == {"pattern_timeout"}
    assert all(extraction.problems and not extraction.evidence for extraction in extractions)
    assert [evidence.value for evidence in extract_patterns(parse_note(b"ab"), entity_type).evidence] == ["a"]


@pytest.mark.parametrize(
    ("prose", "message"),
    [
        ({"regexRules": [{"name": "a", "regex": "("}]}, "regexRules.0.regex: not a regular expression"),
        ({"regexRules": [{"name": "a", "regex": "rent"}]}, "must mark the value"),
        ({"tokenRules": [{"name": "a", "tokens": [{"LOWER": "rent"}]}]}, "exactly one token"),
        ({"tokenRules": [{"name": "a", "tokens": [{"VALUE": True}]}]}, "must name a word"),
        ({"tokenRules": [{"name": "a", "tokens": [{"LOWER": "Rent"}, {"VALUE": True}]}]}, "never matches"),
        ({"tokenRules": [{"name": "a", "tokens": [{"LEMMA": "rent"}]}]}, "LEMMA: unknown key"),
        ({"tokenRules": [{"name": "a", "tokens": [{"OP": "*"}] * 3}]}, "at most 2 tokens may repeat"),
        ({"regexRules": [{"name": "a", "regex": "{value}", "unlessAfter": "("}]}, "0.unlessAfter: not a regular"),
        ({"forbids": ["sublet"]}, "belongs only to duration"),
        ({"choices": ["a"]}, "belongs only to text"),
        ({"synonyms": {"a": ["b"]}}, "is not among `choices`"),
        ({"anchors": [" "]}, "anchors.0"),
    ],
)
def test_a_bad_rule_is_refused_when_the_pack_loads(prose, message):
    with pytest.raises(BadUserInput, match=message):
        type_with({"rent": {"type": "money", "prose": prose}})


def test_spacy_is_imported_only_for_a_value_that_a_token_rule_may_read():
    script = """
import sys
import ontology_packs.rules
assert "regex" not in sys.modules
from extractors.parsing.parser import parse_note
from extractors.patterns import extract_patterns
from ontology_packs.loading import load_catalog
from ontology_packs.sources import read_pack
matter = load_catalog((read_pack("legal"), read_pack("contracts"))).types["Matter"]
assert extract_patterns(parse_note(b"The purchase price for the shares is $9M. We paid $80."), matter).evidence
assert "spacy" not in sys.modules
assert extract_patterns(parse_note(b"Acme bought the business for $9M."), matter).evidence
assert "spacy" in sys.modules
"""
    subprocess.run([sys.executable, "-c", script], check=True)


@pytest.mark.parametrize(
    "table",
    [
        "| Rent | €900 | Lease | 12 months |\n|---|---|---|---|\n| Parking | €50 | Deposit | €1,800 |",
        "| | | | |\n|---|---|---|---|\n| Rent | €900 | Parking | €50 |\n| Notice | 3 months | Lease | 12 months |",
        "| Terms | | | |\n|---|---|---|---|\n| Deposit | €1,800 | Rent | €900 |\n| Lease | 12 months | Notice | 3 months |",
        "| Item | Value | Item | Value |\n|---|---|---|---|\n| Rent | €900 | Parking | €50 |\n| Floor | 2 | Lease | 1 year |",
        "| Tenant | Ada | Agent | Bob |\n|---|---|---|---|\n| Rent | €900 | Deposit | €1,800 |\n| Floor | 2 | Lease | 1 year |",
        "| Tenant | Ada | Agent | Bob |\n|---|---|---|---|\n| **Rent:** | €900 | **Parking:** | €50 |\n| Lease | 1 year | | |",
        "| Parking | €50 | Rent | €900 | Lease (months) | 12 |",
    ],
)
def test_a_row_of_pairs_gives_each_value_to_the_label_before_it(table):
    assert sorted(values(table)) == [("leaseMonths", 12), ("rent", 900)]


@pytest.mark.parametrize(
    ("table", "rents"),
    [
        ("| Term | Value | Status | Date |\n|---|---|---|---|\n| Rent | €900 | rejected | 2026-03-01 |", []),
        ("| Rent | €900 | rent was rejected | 2026-03-01 |", []),
        ("| Term | Value | Basis | Amount |\n|---|---|---|---|\n| Commission | none | Rent | €90 |", []),
        ("| Term | Ada | Note | Bob |\n|---|---|---|---|\n| Rent | €900 | Heated | €950 |", [900, 950]),
        ("| Rent | €900 | Current | €950 |", [900, 950]),
        ("| Rent | €900 | n/a | €950 |", [900, 950]),
        ("| Item | Agreed | Item | Proposed |\n|---|---|---|---|\n| Lease | none | Rent | €950 |", []),
    ],
)
def test_a_remark_or_a_named_column_is_no_label_of_a_pair(table, rents):
    assert [value for field, value in values(table) if field == "rent"] == rents
