"""A PDF's text, as people read it."""

from bisect import bisect_right

import pytest

from extractors.parsing.parser import UnreadableNote
from extractors.readers import read_attachment
from extractors.readers.limits import MAX_PAGES
from pipelines.stages.versions import ocr_is_installed
from tests.support.made_files import lines, pdf, scan, stream

FULL = "The Supplier shall deliver the goods to the place that the Buyer names in its order and"
LAW = "This Agreement is governed by the laws of the State of New York."


def read(*pages, ocr=False, **options):
    return read_attachment("a.PDF", pdf(*pages, **options), ocr=ocr)


def paragraphs(note):
    return note.text.strip().split("\n\n")


def page_of(note, words):
    return bisect_right(note.pages, note.text.index(words))


def test_lines_join_and_headings_and_items_stay_apart():
    text = f"1. Delivery\n{FULL}\nshall give the Buyer written notice of any delay that it can foresee at least thirty\n(30) days ahead, with:\n(a) the cause; and\n(b) the ^nal date.\n\nRisk passes on delivery.\n• Crates\n• Pallets"
    note = read(lines(text))
    assert paragraphs(note) == [
        "## 1. Delivery",
        f"{FULL} shall give the Buyer written notice of any delay that it can foresee at least thirty (30) days ahead, with:",
        "(a) the cause; and",
        "(b) the final date.",
        "Risk passes on delivery.",
        "- Crates",
        "- Pallets",
    ]
    assert note.headings == [(2, 1, "1. Delivery")]


def test_numbers_that_are_drawn_apart_join_their_items():
    note = read(lines("1.\n2.") + lines("The price is fixed.\nThe term is a year.", left=100))
    assert paragraphs(note) == ["1. The price is fixed.", "2. The term is a year."]


@pytest.mark.parametrize(
    ("broken", "whole"),
    [
        ("termi-\nnation", "termination"),
        ("non-\ncompete", "non-compete"),
        ("twenty-\nfour", "twenty-four"),
        ("pre-\nand", "pre- and"),
        ("an-\nother", "another"),
        ("sub-\nlicense or sub-license", "sub-license or sub-license"),
        ("Coca-\nCola", "Coca-Cola"),
        ("12-\nmonth", "12-month"),
        ("non\xadexclusive\nother", "non-exclusive other"),
    ],
)
def test_hyphens(broken, whole):
    assert paragraphs(read(lines(f"{FULL} {broken} terms."))) == [f"{FULL} {whole} terms."]


@pytest.mark.parametrize("footer", ["{}", "- {} -", "Page {} of 2", "Acme | Confidential | {}"])
def test_a_sentence_crosses_a_page_without_its_header_and_footer(footer):
    bodies = [
        lines("Supply Agreement", size=18)
        + lines(f"{FULL}\nthis Agreement is governed by the laws, other than those on conflicts, of the State of", 680),
        lines("New York. It renews."),
    ]
    note = read(
        *(
            lines("Supply Agreement", 40, size=9) + body + lines(footer.format(n), 760)
            for n, body in enumerate(bodies, 1)
        )
    )
    assert paragraphs(note) == [
        "## Supply Agreement",
        f"{FULL} this Agreement is governed by the laws, other than those on conflicts, of the State of New York. It renews.",
    ]
    assert note.pages == [0, note.text.index("New York")]


def test_what_only_looks_like_a_header_stays():
    note = read(*(lines(f"Article {n}\n\n\nGoods are sold.\n\n\nTotal: {n}00", 60) for n in (1, 2, 3)))
    assert note.text.count("Article") == 3
    assert note.text.count("Goods are sold.") == 3
    assert note.text.count("Total") == 3


def test_the_rows_of_a_table_stay_apart():
    cells = [
        lines(label, top) + lines(value, top, 480)
        for label, value, top in [("Escrow", "12%", 100), ("Cap", "20%", 114)]
    ]
    assert paragraphs(read("".join(cells))) == ["|  |  |\n| --- | --- |\n| Escrow | 12% |\n| Cap | 20% |"]


def test_each_word_has_its_place_on_its_page():
    note = read(lines("First."), lines("Total due", 396, 306))
    boxes = note.word_boxes()
    assert [(note.text[box.start : box.end], box.page) for box in boxes] == [("First.", 1), ("Total", 2), ("due", 2)]
    assert boxes[1].left == 5000
    assert boxes[1].top < 5000 < boxes[1].bottom
    assert boxes[1].right < boxes[2].left


def test_two_columns():
    left = "The Supplier shall deliver all the goods\nto the place that the Buyer names to the"
    right = "Supplier in its order, and shall bear all of\nthe cost."
    assert paragraphs(read(lines(left) + lines(right, left=320))) == [f"{left} {right}".replace("\n", " ")]


def test_a_page_that_is_turned():
    note = read(
        "q 0 1 -1 0 792 0 cm\n" + lines(f"{FULL}\npay for it.\n\nRisk passes.", 300) + "Q", page_keys="/Rotate 90"
    )
    assert paragraphs(note) == [f"{FULL} pay for it.", "Risk passes."]


@pytest.mark.parametrize("printed", ["Governing law:", "Governing law: " + "_" * 20])
def test_what_was_typed_into_a_form_is_read(printed):
    field = "<< /Type /Annot /Subtype /Widget /FT /Tx /T (a) /F 4 /Rect [200 688 400 708] /AP << /N 5 0 R >> >>"
    look = stream(
        "BT /F 11 Tf 0 4 Td (Delaware) Tj ET", "/Subtype /Form /BBox [0 0 200 20] /Resources << /Font << /F 3 0 R >> >>"
    )
    note = read(lines(f"{printed}\n\nSigned."), page_keys="/Annots [4 0 R]", more_objects=[field, look])
    assert paragraphs(note) == ["Governing law: Delaware", "Signed."]


def test_scanned_pages_are_told_from_blank_ones():
    note = read(lines("First."), "", scan(""), scan(LAW), scan(LAW) + lines("Filed 2024", 30), lines("Last."), "")
    [problem] = note.problems
    assert problem.kind == "partly_read"
    assert problem.message[:23] == "Pages 4-5 are not read."
    assert len(note.pages) == 7
    assert page_of(note, "First") == 1
    assert page_of(note, "Last") == 6
    assert [chunk.text for chunk in note.chunks] == ["First.", "Filed 2024", "Last."]
    assert read("").text == ""


@pytest.mark.skipif(not ocr_is_installed(), reason="needs ontovault[ocr]")
def test_ocr_reads_a_scanned_page():
    note = read(lines("First."), scan(LAW), ocr=True)
    assert paragraphs(note) == ["First.", LAW]
    assert note.ocr_pages == [2]
    assert note.problems == []
    assert page_of(note, "New York") == 2


LOCK = f"/ID [<00> <00>] /Encrypt << /Filter /Standard /V 1 /R 2 /P -4 /O <{'ab' * 32}> /U <{'cd' * 32}> >>"


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (lambda: b"", "damaged"),
        (lambda: pdf(lines(LAW))[:200], "damaged"),
        (lambda: pdf(lines(LAW), trailer=LOCK), "password"),
        (lambda: pdf(scan(LAW), ""), r"scanned.*ontovault\[ocr\]"),
        (lambda: pdf(*[""] * (MAX_PAGES + 1)), "5,001 pages"),
    ],
)
def test_a_refusal_names_its_cause(make, cause):
    with pytest.raises(UnreadableNote, match=cause):
        read_attachment("a.pdf", make(), ocr=False)
