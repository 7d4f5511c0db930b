"""A Word file gives the text that a person sees in it, and no other."""

import pytest

from tests.support.made_files import STYLES, form_field, paragraph, run, styled, table, word
from tests.support.seen_values import read

W14 = 'xmlns:w14="http://schemas.microsoft.com/office/word/2010/wordml"'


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
