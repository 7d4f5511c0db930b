"""A PDF gives what a person sees on its pages, in the order in which they would read it."""

import pytest

from extractors.readers import read_attachment
from ontovault.workbench.pdf_drawing import LONGEST_SIDE, draw
from tests.support.made_files import lines, scan, stream
from tests.support.made_pdfs import document, paragraphs_pdf, rule, typed

FEE = typed("The fee is $750.")
PROSE = [
    "The supplier delivers flour on each",
    "working day, and the bakery pays for",
    "it within the month of the delivery",
    "to its shop in New York.",
]


def read(data):
    note = read_attachment("a.pdf", data, ocr=False)
    words = [note.text[box.start : box.end] for box in note.word_boxes()]
    assert words == [word for word in note.text.split() if word not in ("|", "---", "##")]
    return note


def text(content, *annotations):
    keys = f"/Annots [{' '.join(f'{4 + at} 0 R' for at in range(len(annotations)))}]"
    return read(document(content, page_keys=keys, more_objects=annotations)).text.strip()


def widget(keys, box="150 689 230 703"):
    return f"<< /Type /Annot /Subtype /Widget /F 4 /T (a) /Rect [{box}] {keys} >>"


def cells(*rows, lefts=(72, 200, 330)):
    return "".join(
        typed(cell, left, 100 + 20 * at) for at, row in enumerate(rows) for cell, left in zip(row, lefts, strict=False)
    )


@pytest.mark.parametrize(
    ("written", "seen"),
    [
        ("The term is ~~12~~24 months.", "The term is 24 months."),
        ("The fee is $~~100~~700 in ~~Texas~~Ohio.", "The fee is $700 in Ohio."),
        ("It is ~~not at all, in any way or at any time,~~ renewed.", "It is renewed."),
        ("The fee is $750^2^, due on the 1^st^ of May.", "The fee is $750[^2], due on the 1st of May."),
        ("☐ Texas ☒ Ohio", "☐ Texas ☒ Ohio"),
    ],
)
def test_decoys(written, seen):
    assert read(paragraphs_pdf([written])).text.strip() == seen


def test_a_sentence_goes_on_after_a_line_that_is_struck_whole():
    written = f"It is governed by the laws of ~~{'the State of Texas and ' * 7}~~New York."
    assert read(paragraphs_pdf([written])).text.strip() == "It is governed by the laws of New York."


def test_an_underline_strikes_nothing_and_an_annotation_does():
    assert text(FEE + rule(72, 101.5, 170, 101.5)) == "The fee is $750."
    strike = "<< /Subtype /StrikeOut /Rect [72 689 95 702] /QuadPoints [72 702 95 702 72 689 95 689] >>"
    assert text(FEE, strike) == "fee is $750."


@pytest.mark.parametrize(
    "decoy",
    [
        typed("Pay $9.", top=200, before="3 Tr"),
        typed("Pay $9.", top=200, before="1 g"),
        "0 0 1 rg 60 580 200 30 re f " + typed("Pay $9.", top=200),
        typed("Pay $9.", top=200) + "1 g 60 580 200 30 re f",
        typed("Pay $9.", top=200, before="0 0 9 9 re W n"),
        typed("Pay $9.", left=700),
        typed("Pay $9.", top=200, size=1),
    ],
)
def test_hidden_text_is_not_there(decoy):
    assert text(FEE + decoy) == "The fee is $750."


def test_a_correction_and_white_on_black_are_seen():
    assert text(FEE + "1 g 138 688 24 14 re f 0 g " + typed("$900", 138)) == "The fee is $900."
    assert text("60 680 200 30 re f 1 g " + FEE) == "The fee is $750."


def test_a_scan_is_read_by_its_text_layer_and_is_reported_without_one():
    picture = scan("\n".join(PROSE))
    layered = read(document(picture + typed(PROSE[0], before="3 Tr")))
    assert layered.text.strip() == PROSE[0]
    assert layered.problems == []
    footer = lines("\n".join([" ".join(PROSE[:2])] * 6), 700, size=8)
    assert [problem.message[:19] for problem in read(document(picture + footer)).problems] == ["Page 1 is not read."]
    assert read(document(scan("") + footer)).problems == []


def test_a_file_that_is_pinned_to_a_page_is_reported():
    pin = "<< /Subtype /FileAttachment /Rect [9 9 20 20] /FS << /F (Annex.pdf) /EF << /F 5 0 R >> >> >>"
    [problem] = read(document(FEE, page_keys="/Annots [4 0 R]", more_objects=[pin, stream("x")])).problems
    assert "Annex.pdf" in problem.message


@pytest.mark.parametrize("keys", ["", "/Ff 16777216 /MaxLen 4"])
def test_a_field_without_an_appearance_fills_its_blank(keys):
    field = widget(f"/FT /Tx /V ($750) /DA (/F 10 Tf 0 g) {keys}")
    assert text(typed("The fee is: ________________ a month."), field) == "The fee is: $750 a month."


def test_tick_boxes_of_fields_and_of_symbol_fonts():
    labels = typed("Texas", 90) + typed("Ohio", 90, 120)
    boxes = widget("/FT /Btn /AS /Off", "72 690 82 700"), widget("/FT /Btn /AS /On /V /On", "72 670 82 680")
    symbols = "BT /W 10 Tf 72 692 Td (o) Tj 0 -20 Td (o) Tj ET BT /W 9 Tf 73 673 Td (4) Tj ET"
    assert text(labels, *boxes) == "☐ Texas\n\n☒ Ohio"
    assert text(labels + symbols) == "☐ Texas\n\n☒ Ohio"


@pytest.mark.parametrize("left", [55, 500])
def test_line_numbers_are_left_out(left):
    page = "".join(
        typed(str(at), left, 80 + 20 * at) + typed(line, 72, 80 + 20 * at) for at, line in enumerate(PROSE, 1)
    )
    assert text(page) == " ".join(PROSE)


def test_columns_that_are_drawn_across_are_read_down():
    page = "".join(typed(line, left, 100 + 13 * at) for at, line in enumerate(PROSE) for left in (320, 72))
    assert text(page).split() == " ".join(PROSE * 2).split()


def test_a_table_keeps_its_empty_and_wrapped_cells():
    page = cells(["No", "Item", "Fee"], ["1", "", "$5"], ["2", "Flour for", "$7"]) + typed("the shop", 200, 152)
    assert text(page).split("\n")[2:] == ["| 1 |  | $5 |", "| 2 | Flour for the shop | $7 |"]


def test_cells_that_span_rows_and_columns():
    rows = cells(["Site", "Fee"], ["", "Month", "Year"], ["Ohio", "$5", "$60"], ["", "$7", "$84"])
    rules = [rule(195 if top in (106, 146) else 66, top, 400, top) for top in range(86, 167, 20)]
    walls = [rule(left, 106 if left == 325 else 86, left, 166) for left in (66, 195, 325, 400)]
    assert text(rows + "".join(rules + walls)).split("\n") == [
        "| Site | Fee Month | Fee Year |",
        "| --- | --- | --- |",
        "| Ohio | $5 | $60 |",
        "| Ohio | $7 | $84 |",
    ]


def test_the_picture_of_a_page_has_the_words_where_they_are_drawn():
    picture = draw((paragraphs_pdf(["Pay ~~12~~ 24"]), 1))
    assert [word.text for word in picture.words] == ["Pay", "24"]
    assert picture.words[1].left == pytest.approx((72 + 7 * 6) * LONGEST_SIDE / 792, abs=2)


def test_labels_keep_the_values_that_are_drawn_after_them():
    page = lines("Fee:\nDate:") + lines("Deposit:\nLaw:", left=320) + lines("$750\nMay 1", left=130)
    assert text(page + lines("$10\nOhio", left=400)).split("\n\n") == [
        "Fee: $750",
        "Date: May 1",
        "Deposit: $10",
        "Law: Ohio",
    ]


def test_drawn_boxes_and_filled_gaps_make_no_table():
    assert read(paragraphs_pdf(["☐ The fee is $1.", "☒ It is $7."])).text == "☐ The fee is $1.\n\n☒ It is $7.\n"
    page = cells(["The fee is", "$750", "a month."], ["The term is", "24", "months."])
    assert text(page).split() == ["The", "fee", "is", "$750", "a", "month.", "The", "term", "is", "24", "months."]
