"""Notes, Word files and mail give the values that a person sees in them, and no others."""

import base64
import io
import json

import pytest
from compressed_rtf import compress
from PIL import Image

from extractors.llm.claims import prose_to_read
from extractors.parsing.parser import UnreadableNote, parse_note
from extractors.patterns import extract_patterns
from extractors.patterns.markup import prose_with_indented
from extractors.readers import read_attachment
from extractors.readers.mail.message import MAX_DEPTH, MAX_FILES
from ontology_packs.loading import load_catalog
from ontology_packs.sources import read_pack
from tests.support.made_files import STYLES, form_field, lines, mail, outlook, paragraph, pdf, run, styled, word

FEE = {"fee": [750]}
OREGON = {"governingLaw": ["Oregon"]}
LAW = "This Agreement is governed by the laws of"
RENEWS = "This Agreement renews automatically"
W14 = 'xmlns:w14="http://schemas.microsoft.com/office/word/2010/wordml"'


@pytest.fixture(scope="module")
def contract(tmp_path_factory):
    return contract_type(tmp_path_factory.mktemp("pack"))


def contract_type(folder):
    fields = {"fee": {"type": "money", "prose": {"anchors": ["fee"]}}}
    (folder / "fees.json").write_text(
        json.dumps({"extends": "contracts", "objectTypes": {"Contract": {"fields": fields}}})
    )
    return load_catalog((read_pack(str(folder / "fees.json")),)).types["Contract"]


def read(name, data):
    return parse_note(data) if name.endswith(".md") else read_attachment(name, data, ocr=False)


def values(note, entity_type):
    found = {}
    for evidence in extract_patterns(note, entity_type).evidence:
        found.setdefault(evidence.field, set()).add(evidence.value)
    return {field: sorted(each) for field, each in found.items()}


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


def table(*rows, style=""):
    body = "".join(f"<w:tr>{''.join(row)}</w:tr>" for row in rows)
    return f'<w:tbl><w:tblPr><w:tblStyle w:val="{style}"/></w:tblPr>{body}</w:tbl>'


def cell(text, properties=""):
    return f"<w:tc><w:tcPr>{properties}</w:tcPr>{paragraph(run(text))}</w:tc>"


@pytest.mark.parametrize(
    ("body", "text"),
    [
        (paragraph(styled("a", '<w:rStyle w:val="Heir"/>'), styled("b", '<w:rStyle w:val="Back"/>')), "b"),
        (paragraph(run("a"), styled("b", '<w:strike w:val="0"/>'), styled("c", "<w:strike/>"), style="Old"), "b"),
        (paragraph(run("a"), styled("b", '<w:rStyle w:val="Cut"/>'), style="Old"), "b"),
        (table([cell("a")], style="Gone") + table([cell("b")], [cell("c")], style="Top"), "c"),
        (paragraph(run("$750"), styled("1", '<w:rStyle w:val="Up"/>'), styled("2", '<w:position w:val="6"/>')), "$750¹²"),
        (paragraph(run("4"), styled("th", '<w:rStyle w:val="Up"/>'), run(" $5"), styled("m", '<w:rStyle w:val="Up"/>')), "4th $5[^m]"),
        (paragraph(form_field('<w:checkBox><w:default w:val="1"/></w:checkBox>'), form_field("<w:checkBox/>")), "☒☐"),
        (paragraph(form_field('<w:ddList><w:listEntry w:val="a"/><w:listEntry w:val="b"/></w:ddList>')), "a"),
        (paragraph(f'<w:sdt><w:sdtPr><w14:checkbox {W14}><w14:checked w14:val="1"/></w14:checkbox></w:sdtPr><w:sdtContent>{run("Y")}</w:sdtContent></w:sdt>'), "☒"),
        (paragraph('<w:r><w:sym w:font="Wingdings" w:char="F0A8"/><w:sym w:font="Wingdings 2" w:char="0052"/><w:sym w:font="Symbol" w:char="F0A0"/></w:r>'), "☐☒€"),
        (paragraph(styled("oþ", '<w:rFonts w:ascii="Wingdings"/>')), "☐☒"),
        (
            table(
                [cell("Prices", '<w:gridSpan w:val="3"/>')],
                [cell("Item", '<w:vMerge w:val="restart"/>'), cell("Fee", '<w:gridSpan w:val="2"/>')],
                [cell("", "<w:vMerge/>"), cell("net"), cell("gross")],
                [cell("Flour"), cell("1"), cell("2")],
            ),
            "Prices\n\n| Item | Fee net | Fee gross |\n| --- | --- | --- |\n| Flour | 1 | 2 |",
        ),
    ],
)  # fmt: skip
def test_word(body, text):
    assert read("a.docx", word(body, styles=STYLES)).text.strip() == text


def test_words_defaults_hide_too():
    styles = "<w:docDefaults><w:rPrDefault><w:rPr><w:vanish/></w:rPr></w:rPrDefault></w:docDefaults>"
    assert read("a.docx", word(paragraph(run("a"), styled("b", '<w:vanish w:val="0"/>')), styles=styles)).text == "b\n"


def test_a_page_in_words_older_picture_format_is_reported():
    shape = '<shape xmlns="urn:schemas-microsoft-com:vml" style="width:468pt;height:8.5in"/>'
    [problem] = read("a.docx", word(paragraph(run("Signed"), f"<w:r><w:pict>{shape}</w:pict></w:r>"))).problems
    assert "as large as a page" in problem.message


@pytest.mark.parametrize(
    "html",
    [
        *(
            f'The fee is <span style="{style}">$900</span> $750.'
            for style in ("TEXT-DECORATION:underline line-through", "display: none", "visibility:hidden", "font-size:0", "opacity:0", "color:#fff", "max-height:0;overflow:hidden")
        ),
        "<style><!-- p .old {text-decoration-line: line-through !important} --></style><p>The fee is <b class=old style='text-decoration:none'>$900</b> $750.",
        "<style>@media print {p {display:none}} a:hover::x {color:red}</style><p>The fee is $750.<p hidden>The fee is $900.",
        "<div style='font-size:0'><p style='font-size:12px'>The fee is $750.</p></div>",
        "<div style='background:#000;color:white'>The fee is $750.</div>",
        "The fee is $750<sup>2</sup> a month.",
        "The fee is $750<span style='vertical-align:super'>2</span> a month.",
        "<input type=checkbox>The fee is $900.<br><input type=checkbox checked>The fee is $750.",
        "The fee is <select><option>$900<option selected>$750</select>.",
        "<div>Hello" * 1500 + "<p>The fee is $750.",
        "<html><body>Caution</body></html><html><head><title>The fee is $900.</title></head><body><p>The fee is $750.</body></html>",
        "<table><tr><th>Item<th>Tax<th>Fee<tr><td rowspan=2>Flour<td>$5<td>$750<tr><td>$9<td>$750</table>",
        "<blockquote type=cite>The fee is $900.<blockquote>The fee is $800.</blockquote></blockquote>The fee is $750.",
        "<p>The fee is $750.<hr><b>From:</b> Bo<br><b>Sent:</b> Monday<br><b>Subject:</b> Flour<p>The fee is $900.",
    ],
    ids=lambda html: html[:70],
)  # fmt: skip
def test_html_mail(contract, html):
    note = read("a.eml", mail(html, "html").as_bytes())
    assert values(note, contract) == FEE
    assert note.problems == []


EARLIER = "From: Bo <bo@example.org>\nSent: Monday\nTo: Ada\nSubject: Flour\n\n"


@pytest.mark.parametrize(
    ("subject", "body", "expected"),
    [
        ("Re: Flour", "We signed for $750.\n\nOn 3 March 2025, Bo wrote:\n> The fee is $900.", {}),
        ("Re: Flour", "On 3 March 2025, Bo\n<bo@example.org> wrote:\n> The fee is $900.\n\nThe fee is $750.", FEE),
        ("AW: Flour", "The fee is $750.\n\nAm 3.3.2025 schrieb Bo:\nThe fee is $900.", FEE),
        ("RE: FW: Flour", f"The fee is $750.\n\n-----Original Message-----\n{EARLIER}The fee is $900.", FEE),
        ("Flour", f"{EARLIER}The fee is $750.\n\n{EARLIER}The fee is $900.", FEE),
        ("FW: Flour", f"See below.\n\n{EARLIER}The fee is $750.\n\n{EARLIER}The fee is $900.", FEE),
        ("Flour", f"---------- Forwarded message ---------\n{EARLIER}The fee is $750.\n\n> The fee is $900.", FEE),
        ("Fwd: Flour", "Begin forwarded message:\n\n> From: Bo\n> Subject: Flour\n>\n> The fee is $750.\n>> The fee is $900.", FEE),
    ],
)  # fmt: skip
def test_a_reply_wins_and_a_forward_speaks(contract, subject, body, expected):
    note = read("a.eml", mail(body, subject=subject).as_bytes())
    assert values(note, contract) == expected
    assert any("$900" in chunk.text for chunk in note.chunks)


@pytest.mark.parametrize(
    ("kind", "body", "text"),
    [
        ("text/plain; charset=ISO-8859-1", b"\x80 5 \x93net\x94", "€ 5 “net”"),
        (
            "text/plain; format=flowed; delsp=yes",
            b"It is $7 \n50 a  \nday.\n> No \n> ted",
            "It is $750 a day.\n> Noted",
        ),
        ("message/rfc822\nContent-Transfer-Encoding: base64", base64.encodebytes(mail("Inside").as_bytes()), "Inside"),
        ("message/rfc822\nContent-Transfer-Encoding: quoted-printable", b"Subject: b\n\n$7=\n50", "$750"),
    ],
)
def test_mail_encodings(kind, body, text):
    assert read("a.eml", f"Subject: a\nContent-Type: {kind}\n\n".encode() + body).text.endswith(f"\n{text}\n")


@pytest.mark.parametrize("encoding", ["7bit", "base64", "quoted-printable"])
def test_a_mail_that_is_cut_anywhere_says_so_and_gives_no_wrong_value(contract, encoding):
    message = mail("Hello.\n\nThe fee is $750.25 a month.", cte=encoding)
    message.add_alternative("<p>The fee is $750.25 a month.</p>", "html", cte=encoding)
    message.add_attachment("The fee is $750.25 a month.", filename="a.txt", cte=encoding)
    data = message.as_bytes()
    for end in range(data.index(b"text/plain"), len(data) - 3, 5):
        try:
            note = read("a.eml", data[:end])
        except UnreadableNote:
            continue
        assert any("cut off" in problem.message for problem in note.problems), data[:end]
        assert values(note, contract) in ({}, {"fee": [750.25]}), data[:end]


@pytest.mark.parametrize(("size", "findings"), [((600, 120), 0), ((850, 1100), 2)])
def test_a_page_that_is_pasted_into_a_mail_is_reported(size, findings):
    picture = io.BytesIO()
    Image.new("1", size).save(picture, "PNG")
    message = mail(f'See <img src="data:image/png;base64,{base64.b64encode(picture.getvalue()).decode()}">', "html")
    message.add_related(picture.getvalue(), "image", "png", cid="<a>")
    assert len(read("a.eml", message.as_bytes()).problems) == findings


def test_a_mails_files_are_read_under_their_names(contract):
    message = mail("Signed.\n\n> The fee is $900.", subject="Re: Flour")
    message.add_attachment(pdf(lines("The fee is $750.")), "application", "octet-stream", filename="Fee $5 draft.PDF")
    message.add_attachment(
        outlook({0x37: "Law"}, [("b.docx", word(paragraph(run(f"{LAW} Oregon."))))]),
        "application",
        "vnd.ms-outlook",
        filename="a.msg",
    )
    message.add_attachment(b"x", "application", "zip", filename="rest.zip")
    note = read("a.eml", message.as_bytes())
    assert note.title == "Re: Flour"
    assert values(note, contract) == FEE | OREGON
    [chunk] = [chunk for chunk in note.chunks if "$750" in chunk.text]
    assert chunk.heading == "Attached: Fee $5 draft.PDF"
    assert note.text.split("\n")[chunk.line - 1] == "The fee is $750."
    assert [note.text[box.start : box.end] for box in note.word_boxes()] == ["The", "fee", "is", "$750."]
    [problem] = note.problems
    assert problem.kind == "partly_read"
    assert "rest.zip" in problem.message


def test_files_past_the_limits_are_findings():
    deep = mail("Innermost")
    for _ in range(MAX_DEPTH + 1):
        inner = deep
        deep = mail("See below.")
        deep.add_attachment(inner)
    many = mail("See below.")
    for number in range(MAX_FILES + 1):
        many.add_attachment("Words", filename=f"{number}.txt")
    for message in (deep, many):
        [problem] = read("a.eml", message.as_bytes()).problems
        assert "past the limit" in problem.message


PLAIN_BODY = {0x1000: "The fee is $900 $750."}


@pytest.mark.parametrize(
    ("properties", "attachments"),
    [
        ({0x1000: "The fee is $750."}, []),
        (PLAIN_BODY | {0x1013: b"The fee is <s>$900</s> $750."}, []),
        (PLAIN_BODY | {0x1009: compress(rb"{\rtf1{\fonttbl{\f0 Arial;}}The fee is {\strike $900} \'24750\super 2\nosupersub .}")}, []),
        (PLAIN_BODY | {0x1009: compress(rb"{\rtf1\fromhtml1 The fee is {\*\htmltag84 <s>}\htmlrtf{\strike\htmlrtf0 $900\htmlrtf}\htmlrtf0{\*\htmltag92 </s>} \u36?750.}")}, []),
        ({}, [("a.pdf", pdf(lines("The fee is $750.")))]),
        ({}, [{0x37: "Inner", 0x1000: "The fee is $750."}]),
    ],
)  # fmt: skip
def test_outlook(contract, properties, attachments):
    note = read("a.msg", outlook({0x37: "Café", 0xC1A: "Lee, Ada", 0xE04: "Bo; Cy"} | properties, attachments))
    assert note.title == "Café"
    assert values(note, contract) == FEE
    assert note.problems == []
    assert "From: Lee, Ada\n\nTo: Bo; Cy" in note.text


@pytest.mark.parametrize("end", [0, 1, 600, -600])
def test_a_damaged_outlook_message_is_refused(end):
    with pytest.raises(UnreadableNote, match="damaged"):
        read("a.msg", outlook(PLAIN_BODY)[:end])
