"""A note gives the values that a person sees in it, and no others."""

import pytest

from extractors.llm.claims import prose_to_read
from extractors.patterns.markup import prose_with_indented
from tests.support.seen_values import FEE, LAW, OREGON, read, values

RENEWS = "This Agreement renews automatically"


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        *((f"{box} {RENEWS}.", {}) for box in ("- [ ]", "1. [ ]", "> - [ ]", "- [-]", "☐", "- □", "[ ]", "( )", "⬜")),
        *((f"{box} {RENEWS}.", {"autoRenews": [True]}) for box in ("- [x]", "☒", "☑", "[X]")),
        ('<input type="checkbox"> The fee is $900.\n<input type="checkbox" checked> The fee is $750.', FEE),
        ("☐ The fee is $900.\n☒ The fee is $750.", FEE),
        ("☐ The fee is $900.\nThe fee is $750.", FEE),
        ("☐ If this box is ticked, the parties agree that the\nfee is $900.\n\nThe fee is $750.", FEE),
        ("- [ ] Gold\n  - The fee is $900.\n- [x] Silver\n  - The fee is $750.", FEE),
        ("☐ Option A\n\nThe fee is $900.\n\n☒ Option B\n\nThe fee is $750.", FEE),
        ("☒ Option A\n\nThe fee is $750.\n\n☐ Option B\n\nThe fee is $900.", FEE),
        ("___ The fee is $900.\n_X_ The fee is $750.", FEE),
        ("Governing law: Texas ☐ Oregon ☒ Other", {}),
        (f"☐ Yes ☒ No {RENEWS}.", {}),
        (f"Yes ☐ No ☒ {RENEWS}.", {}),
        (f"☒ Yes ☐ No {RENEWS}.", {"autoRenews": [True]}),
        ("The fee is ~~$900~~$750.", FEE),
        ("The fee is $7<del>0</del>50.", {}),
        ("☐\n\nThe fee is $900.", {}),
        ("Fee: ☐ $900 ☒ $750 ☐ $600", FEE),
        ("Fee: $900 ☐ $750 ☒", FEE),
        ("Fee: ( ) $900 (x) $750", FEE),
        ("Fee: ○ $900 ● $750", FEE),
        ("Governing law: [ ] Texas [x] Oregon", OREGON),
        ("Governing law:\n☐ Texas\n☒ Oregon", OREGON),
        ("Governing law:\n- [ ] Texas\n- [x] Oregon", OREGON),
        ("Governing law: ☐ Texas ☐ Oregon", {}),
        (f"{LAW} ☒ Oregon ☐ Texas. The fee is $750.", FEE | OREGON),
        (f"{RENEWS}: ☐ Yes ☐ No", {}),
        (f"{RENEWS}: ☐ Yes ☒ No", {"autoRenews": [False]}),
        (f"{RENEWS}:\n☐ Yes\n☒ No", {}),
        (f"{RENEWS}:\n\n☐ Yes ☒ No", {}),
        (f"{RENEWS}: ☒ Yes ☐ No", {"autoRenews": [True]}),
        (f"{RENEWS}. ☐", {}),
        (f"| a | b |\n|---|---|\n| {RENEWS} | [ ] |", {}),
        (f"| | No | Yes |\n|---|---|---|\n| {RENEWS} | ☒ | ☐ |", {}),
        ("| | |\n|---|---|\n| [ ] | The fee is $900. |\n| [x] | The fee is $750. |", FEE),
        ("| | |\n|---|---|\n| Fee | ☐ $900 ☒ $750 |", FEE),
        (f"Signed on [ ] in Salem. {LAW} Oregon.", OREGON),
        *((f"The fee is $750{mark} a month.", FEE) for mark in ("<sup>2</sup>", "²", "¹²", "[^2]", "[2]", "^2^", "†")),
        ("The fee is $750.<SUP><a href='#n'>12</a></SUP> Pay it.", FEE),
        (f"{LAW} Oregon².", OREGON),
        (
            "This Agreement is dated March 4<sup>th</sup>, 2025.",
            {"agreementDate": ["2025-03-04"]},
        ),
        ('The fee is <DEL datetime="x">$900\nor so</DEL> $750.', FEE),
        ('The fee is <span style="text-decoration: line-through"><span>$900</span></span> $750.', FEE),
        ("<s>\n\nThe fee is $900.\n\n</s>\n\nThe fee is $750.", FEE),
        ("Type `<s>` to strike. The fee is $750. End with `</s>`.", FEE),
    ],
)
def test_markdown(contract, text, expected):
    assert values(read("a.md", text.encode()), contract) == expected


def test_a_ticked_no_stays_with_its_label():
    assert prose_with_indented(read("a.txt", "Insured: ☐ Yes ☒ No".encode())).split() == ["Insured:", "No"]


def test_the_learner_and_the_llm_are_shown_no_unticked_option():
    note = read("a.txt", "Fee: ☐ $900 ☒ $750²\n".encode())
    assert prose_with_indented(note).split() == ["Fee:", "$750"]
    assert prose_to_read(note).split() == ["Fee:", "$750"]
