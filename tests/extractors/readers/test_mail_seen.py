"""A mail gives the values that a person sees in it, and no others."""

import base64
import io

import pytest
from compressed_rtf import compress
from PIL import Image

from extractors.parsing.parser import UnreadableNote
from extractors.readers.mail.message import MAX_DEPTH, MAX_FILES
from tests.support.made_files import lines, mail, outlook, paragraph, pdf, run, word
from tests.support.seen_values import FEE, LAW, OREGON, read, values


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
