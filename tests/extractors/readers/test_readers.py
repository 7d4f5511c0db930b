"""Word, e-mail, Canvas and text files."""

import io
import json
from email.message import EmailMessage

import docx
import pytest

from extractors.parsing.parser import UnreadableNote
from extractors.patterns import extract_patterns
from extractors.readers import read_attachment
from extractors.readers.limits import MAX_UNPACKED_BYTES
from ontology_packs.loading import load_catalog
from ontology_packs.sources import read_pack
from tests.support.made_files import run, word
from tests.support.paths import ROOT


def read(name, data):
    return read_attachment(name, data, ocr=False)


def paragraphs(note):
    return note.text.strip().split("\n\n")


def values(note, pack="legal", name="Matter"):
    entity_type = load_catalog((read_pack(pack),)).types[name]
    return {found.field: found.value for found in extract_patterns(note, entity_type).evidence}


def test_word_headings_lists_and_tables_are_read_by_prose_rules():
    document = docx.Document()
    file = io.BytesIO()
    document.add_heading("Term sheet", 0)
    document.add_heading("Terms", 1)
    for text, style in [("Sign", "List Number"), ("Close", "List Number"), ("Cash", "List Bullet")]:
        document.add_paragraph(text, style)
    cells = [cell for row in document.add_table(2, 2).rows for cell in row.cells]
    for cell, text in zip(cells, ["Escrow", "12%", "Non-compete", "two years"], strict=True):
        cell.text = text
    document.save(file)
    note = read("a.DOCX", file.getvalue())
    assert note.title == "Term sheet"
    assert paragraphs(note)[1:5] == ["## Terms", "1. Sign", "2. Close", "- Cash"]
    assert values(note) == {"escrowPct": 12, "nonCompeteMonths": 24}


def test_word_changes_controls_boxes_and_footnotes():
    box = f"<w:txbxContent><w:p>{run('Boxed.')}</w:p></w:txbxContent>"
    body = f"""
    <w:p><w:pPr><w:rPr><w:del/></w:rPr></w:pPr>{run("The escrow is ")}<w:del><w:r><w:delText>10%</w:delText></w:r></w:del></w:p>
    <w:p><w:ins>{run("12%")}</w:ins><w:moveFrom>{run(" or so")}</w:moveFrom><w:r><w:rPr><w:strike/></w:rPr><w:t> at most</w:t></w:r>{run(".")}<w:r><w:footnoteReference w:id="7"/></w:r></w:p>
    <w:sdt><w:sdtContent><w:p>{run("Filled in.")}</w:p></w:sdtContent></w:sdt>
    <w:sdt><w:sdtPr><w:showingPlcHdr/></w:sdtPr><w:sdtContent><w:p>{run("Click here")}</w:p></w:sdtContent></w:sdt>
    <w:p><w:r><mc:AlternateContent><mc:Choice>{box}</mc:Choice><mc:Fallback>{box}</mc:Fallback></mc:AlternateContent></w:r></w:p>
    <w:tbl><w:tr><w:trPr><w:del/></w:trPr><w:tc><w:p>{run("Gone")}</w:p></w:tc></w:tr></w:tbl>"""
    notes = f'<w:footnote w:id="7"><w:p>{run("Of the price.")}</w:p></w:footnote><w:footnote w:id="8"><w:p>{run("Uncited")}</w:p></w:footnote>'
    note = read("a.docx", word(body, footnotes=notes))
    assert paragraphs(note) == ["The escrow is 12%.[^1]", "Filled in.", "Boxed.", "[^1]: Of the price."]


def test_word_clauses_have_their_numbers():
    levels = "".join(
        f'<w:lvl w:ilvl="{depth}"><w:numFmt w:val="{style}"/><w:lvlText w:val="{label}"/></w:lvl>'
        for depth, (style, label) in enumerate([("decimal", "%1."), ("decimal", "%1.%2"), ("lowerRoman", "(%3)")])
    )
    numbering = f'<w:abstractNum w:abstractNumId="0">{levels}</w:abstractNum><w:num w:numId="1"><w:abstractNumId w:val="0"/></w:num>'
    body = "".join(
        f'<w:p><w:pPr><w:numPr><w:ilvl w:val="{depth}"/><w:numId w:val="1"/></w:numPr></w:pPr>{run("x")}</w:p>'
        for depth in (0, 1, 2, 2, 0, 1)
    )
    labels = [line.split()[-2] for line in paragraphs(read("a.docx", word(body, numbering=numbering)))]
    assert labels == ["1.", "1.1", "(i)", "(ii)", "2.", "2.1"]


def mail(body, subtype="plain", **options):
    message = EmailMessage()
    message["Subject"] = "Café deal"
    message["From"] = "Zoë <z@example.com>"
    message["Date"] = "3 Mar 2025 10:00 +0000"
    message.set_content(body, subtype, **options)
    return message


@pytest.mark.parametrize(
    "message",
    [
        mail("Zoë agreed an escrow of 12%.", charset="iso-8859-1", cte="quoted-printable"),
        mail(
            "<style>p {x: y}</style><script>go()</script><p>Zo&euml; agreed an <b>escrow</b> of&nbsp;12%.</p>", "html"
        ),
    ],
)
def test_an_e_mail(message):
    note = read("a.eml", message.as_bytes())
    assert paragraphs(note) == [
        "# Café deal",
        "From: Zoë <z@example.com>",
        "Date: Mon, 03 Mar 2025 10:00:00 +0000",
        "Zoë agreed an escrow of 12%.",
    ]
    assert note.title == "Café deal"
    assert note.properties == []
    assert values(note) == {"escrowPct": 12}


def test_the_headings_and_tables_of_an_html_e_mail():
    table = "<table><tr><td>Escrow</td><td><del>5%</del> 12%</td></tr><tr><td>Non-compete</td><td>two<br>years</td></tr></table>"
    note = read(
        "a.eml", mail(f"<table><tr><td>Menu</td><td><h1>Terms</h1>{table}Regards</td></tr></table>", "html").as_bytes()
    )
    assert note.headings[-1][2] == "Terms"
    assert paragraphs(note)[-1] == "Regards"
    assert "| Escrow | 12% |\n| Non-compete | two years |" in note.text
    assert values(note) == {"escrowPct": 12, "nonCompeteMonths": 24}


def test_an_e_mail_names_its_files_and_includes_what_it_forwards():
    message = mail("See below.")
    message.add_attachment(b"%PDF", "application", "pdf", filename="signed.pdf")
    message.add_attachment(b"PNG", "image", "png", filename="logo.png", disposition="inline")
    message.add_attachment(b"PNG", "image", "png", filename="logo2.png")
    message.add_attachment(mail("The first offer."))
    note = read("a.eml", message.as_bytes())
    [problem] = note.problems
    assert problem.kind == "partly_read"
    assert "signed.pdf" in problem.message
    assert "logo" not in problem.message
    assert paragraphs(note)[-1] == "The first offer."


@pytest.mark.parametrize(("inches", "problems"), [(2, []), (7, ["partly_read"])])
def test_a_page_that_is_pasted_into_a_word_file_is_reported(inches, problems):
    drawing = "http://schemas.openxmlformats.org/drawingml/2006/wordprocessingDrawing"
    picture = f'<inline xmlns="{drawing}"><extent cx="{inches * 914400}" cy="{inches * 914400}"/></inline>'
    note = read("a.docx", word(f"<w:p>{run('Signed copy')}<w:r><w:drawing>{picture}</w:drawing></w:r></w:p>"))
    assert [problem.kind for problem in note.problems] == problems


def test_a_canvas():
    nodes = [
        {"type": "file", "file": "Deals/No #1.pdf", "x": 0, "y": 50},
        {"type": "text", "text": "# Plan\nAsk [[Ann|her]]. #todo", "x": 0, "y": -5},
    ]
    note = read("a.canvas", json.dumps({"nodes": nodes, "edges": [{"label": "signs"}]}).encode())
    assert paragraphs(note) == ["# Plan", "Ask [[Ann|her]]. #todo", "[[Deals/No #1.pdf]]", "signs"]
    assert [(link.target, link.line) for link in note.links] == [("Ann", 3), ("Deals/No #1.pdf", 5)]
    assert note.tags == []
    assert read("new.canvas", b"").text == ""


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_text_as_people_save_it(encoding):
    text = "The café’s lease was signed in Zürich.\n\nThe rent is €1,200 – “all in”, or £1,000.\n"
    assert read("a.txt", text.replace("\n", "\r\n").encode(encoding)).text == text


def test_no_sign_of_markdown_hides_or_declares_anything():
    text = "---\nmatter_id: MAT-1000\n---\n#tag key:: value %% <!--\n```\n\n    ~~The escrow is 12%.~~\n"
    note = read("a.txt", text.encode())
    assert note.prose() == text
    assert note.properties == []
    assert note.tags == []
    assert values(note) == {"escrowPct": 12}


@pytest.mark.parametrize(
    ("name", "make", "cause"),
    [
        ("a.doc", bytes, r"No reader takes \.doc"),
        ("a.docx", lambda: b"\xd0\xcf\x11\xe0\xa1\xb1", "password"),
        ("a.docx", lambda: word("")[:50], "damaged"),
        ("a.docx", lambda: word("<w:p>"), "damaged"),
        ("a.docx", lambda: word(" " * MAX_UNPACKED_BYTES), "limit of 50 MB"),
        ("a.docx", lambda: word(f"<w:p>{run('&a;')}</w:p>", '<!DOCTYPE d [<!ENTITY a "b">]>'), "entities"),
        ("a.docx", lambda: word("<w:p><w:r><w:drawing/></w:r></w:p>"), "pictures and no text"),
        ("a.eml", lambda: b"Just words.", "not an e-mail"),
        ("a.eml", lambda: b"Subject: a\nContent-Type: application/pkcs7-mime\n\nabc", "encrypted"),
        ("a.canvas", lambda: b'{"nodes": 3}', "not a valid Canvas"),
        ("a.txt", lambda: bytes(range(256)) * 9, "not text"),
    ],
)
def test_a_refusal_names_its_cause(name, make, cause):
    with pytest.raises(UnreadableNote, match=cause):
        read(name, make())


@pytest.mark.parametrize(
    ("name", "law"), [("Cold storage agreement.pdf", "New York"), ("Gripper supply agreement.docx", "Delaware")]
)
def test_the_examples_which_a_word_processor_made(name, law):
    note = read(name, (ROOT / "examples/contracts/Contracts" / name).read_bytes())
    assert values(note, "contracts", "Contract")["governingLaw"] == law
    assert "Confidential" not in note.text
