"""What stands beside a value, above it or behind it is understood, or there is no value."""

import pytest

from extractors.patterns import extract_patterns
from ontology_packs.coercion.conventions import conventions_of
from ontology_packs.fields import Field
from ontology_packs.format import FieldSpec
from tests.support.made_files import mail, paragraph, run, styled, table, word
from tests.support.made_pdfs import document, paragraphs_pdf, rule, typed
from tests.support.seen_values import FEE, LAW, OREGON, read, values

WHITE = '<w:color w:val="FFFFFF"/>'
BLUE = '<w:shd w:val="clear" w:fill="1F3864"/>'


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (f"Omissions are marked with brackets [ ] and a star. {LAW} Oregon.\n  The fee is $750.", FEE | OREGON),
        (f'{LAW} Oregon, say Ada, [ ] (the "Agent") and [ ] (the "Bank").', OREGON),
        (f"{LAW} [ ] Texas [ ] Ohio. The fee is $750.", FEE),
        ("The parties [ ] agree that the\nfee is $900. The fee is $750.", FEE),
        ("● Work " + "○ Bake the bread. " * 20 + "The fee is $750.", FEE),
        ("Terms: ☐ Gold. The fee is $900.", {}),
        ("This Agreement shall ☐ / shall not ☒ automatically renew.", {}),
        ("The fee is $1.250. The tax is $1.234,50.", {"fee": [1250]}),
        *((f"The fee is $750 {rate}.", FEE) for rate in ("per month", "per year", "monthly")),
        ("The fee is $750 higher.", {}),
        *((f"The fee is $4{gap}million.", {"fee": [4e6]}) for gap in ("<sup>1</sup> ", "&nbsp;", " ~~billion~~ ")),
        ("The fee is $9̶0̶0̶ $750.", FEE),
        ("The fee is $750[^42].\n\n[^42]: Net.", FEE),
        ("Fee: $750<br>12 seats", FEE),
        ("All amounts are in U.S. dollars. The fee is $750.", FEE),
        ("All amounts are in Canadian dollars. The fee is USD 750.", FEE),
        ("It covers computer-aided design (CAD). The fee is $750.", FEE),
        ("# Sales\n\n(in thousands)\n\n# Terms\n\nThe fee is $750.", FEE),
        ("Automatic renewal: ☐ Yes ☒ No", {"autoRenews": [False]}),
        ("Automatic renewal: ☒ Yes ☐ No", {"autoRenews": [True]}),
        ("Contract auto-renews: No", {"autoRenews": [False]}),
        ("Contract auto-renews: Yes / No", {}),
        ("Does this Agreement renew automatically? Ask Bo.", {}),
        ("In no event shall this Agreement automatically renew.", {}),
        ("This Agreement is not subject to auto-renewal.", {}),
        ("If neither party objects, this Agreement shall automatically renew.", {"autoRenews": [True]}),
    ],
)
def test_notes(contract, text, expected):
    assert values(read("a.md", text.encode()), contract) == expected


@pytest.mark.parametrize(
    "text",
    [
        *(f"The fee is {amount}." for amount in ("$1<sup>2</sup>,500", "$1,**500**", "$7<b>50</b>", "$1,~~200~~500")),
        *(f"The fee is {amount}." for amount in ("$19⁹⁹", "$19.<sup>99</sup>", "$750 ~~USD~~ CAD", "CAD ~~$9~~ $750")),
        "All amounts are in Canadian dollars.\n\nThe fee is $750.",
        "The fee is $750. References to dollars mean the lawful currency of Australia.",
        "Fee (CAD): $750",
        "The fee is $750, where $ refers to HKD.",
        "The fee is $750. All amounts are in Canadian funds.",
        "Fee: $ 7 5 0",
        "| Item | USD thousands |\n|--|--|\n| Fee | $750 |",
        "Fee (in thousands): $750",
        "| Item | $ millions |\n|--|--|\n| Fee | $7.5 |",
    ],
)
def test_an_amount_in_doubt_is_passed_over_with_a_reason(contract, text):
    extraction = extract_patterns(read("a.md", text.encode()), contract)
    assert not extraction.evidence
    assert extraction.passed_over[0].reason


def test_a_document_says_whose_dollars_it_means():
    field = Field("total", FieldSpec(type="money", currency="any"))
    assert field.coerce("$750", conventions_of("Currency: NZD\nTotal: $750")) == "NZD 750"


@pytest.mark.parametrize(
    ("body", "text"),
    [
        (paragraph(run("a"), styled("b", WHITE), styled("c", '<w:sz w:val="2"/>')), "a"),
        (paragraph(styled("a", WHITE + BLUE), styled("b", '<w:highlight w:val="black"/>')), "a"),
        (table([f"<w:tc><w:tcPr>{BLUE}</w:tcPr>{paragraph(styled('a', WHITE))}</w:tc>"]), "a"),
    ],
)
def test_words_text_in_the_colour_of_its_ground(body, text):
    assert read("a.docx", word(body)).text.strip() == text


@pytest.mark.parametrize(
    ("drawn", "expected"),
    [
        (rule(60, 96.5, 540, 96.5), {}),
        (rule(130, 102, 170, 91), {}),
        (rule(70, 80, 180, 140) + rule(70, 140, 180, 80), {}),
        (rule(60, 96.5, 540, 96.5) + rule(60, 120, 540, 120), FEE),
        (rule(60, 96.5, 540, 96.5) + rule(60, 96.5, 60, 200), FEE),
    ],
)
def test_a_long_or_slanted_line_strikes_unless_it_is_a_tables(contract, drawn, expected):
    page = typed("The fee is $750.") + typed("Signed by Ada.", top=300) + drawn
    assert values(read("a.pdf", document(page)), contract) == expected


def test_a_pdfs_raised_cents_are_no_footnote(contract):
    assert values(read("a.pdf", paragraphs_pdf(["The fee is $19^99^."])), contract) == {}


def test_two_files_of_a_mail_that_disagree_both_show(contract):
    message = mail("See these.")
    for day in (4, 9):
        message.add_attachment(f"This Agreement is dated March {day}, 2025.", filename=f"{day}.txt")
    evidence = extract_patterns(read("a.eml", message.as_bytes()), contract).evidence
    assert [found.words for found in evidence if found.field == "agreementDate"] == ["March 4, 2025", "March 9, 2025"]


@pytest.mark.parametrize(
    "opening",
    [
        "From: Bo <b@example.org>\nTo: A <a@example.org>,\n  C <c@example.org>\nDate: Monday\nSubject: Rye",
        "Från: Bo\nSkickat: måndag\nTill: A\nÄmne: Flour",
        "W dniu 3.03.2025 o 10:00, Bo <b@example.org> pisze:",
        "Bo Smith wrote:",
        "---- On Mon, 03 Mar 2025 Bo wrote ----",
    ],
)
def test_a_reply_in_any_language_wins(contract, opening):
    message = mail(f"The fee is $750.\n\n{opening}\n\nThe fee is $900.", subject="SV: Flour")
    assert values(read("a.eml", message.as_bytes()), contract) == FEE


def test_a_replys_subject_states_nothing(contract):
    assert values(read("a.eml", mail("We decline.", subject="Re: The fee is $900").as_bytes()), contract) == {}
