"""The same content gives the same values in every format, whatever is struck, raised or unticked beside them."""

import random
from datetime import date, timedelta
from functools import cache

import pypdfium2
import pytest

from tests.support.made_files import STYLES, form_field, lines, mail, outlook, paragraph, pdf, run, styled, word
from tests.support.seen_values import read, values

LAWS = ["Oregon", "Texas", "New York", "Ontario", "Japan", "Delaware"]
SIZE = 11


def content(chance):
    """Paragraphs, as pieces that each have a kind and words, and the values that they state."""
    signed = [date(2020, 1, 1) + timedelta(days) for days in chance.sample(range(2000), 2)]
    fees = chance.sample(range(100, 90_000), 2)
    terms = chance.sample(range(2, 60), 2)
    laws = chance.sample(LAWS, 2)
    facts = [
        ("This Agreement is dated ", [f"{day:%B} {day.day}, {day.year}" for day in signed], "."),
        ("The fee is ", [f"${fee:,}" for fee in fees], "."),
        ("The term of this Agreement is ", terms, " months."),
        ("This Agreement is governed by the laws of ", laws, "."),
    ]
    paragraphs = []
    for before, (true, decoy), after in facts:
        stated = ("plain", f"{before}{true}{after}")
        unstated = f"{before}{decoy}{after}"
        ways = [
            [[("plain", before), ("struck", str(decoy)), ("plain", f"{true}{after}")]],
            [[("struck", unstated)], [stated]],
            [[("plain", f"{before}{true}"), ("raised", str(chance.randint(1, 19))), ("plain", after)]],
            chance.sample([[("unticked", ""), ("plain", unstated)], [("ticked", ""), stated]], 2),
        ]
        paragraphs += chance.choice(ways)
    paragraphs.append([("unticked", ""), ("plain", "This Agreement renews automatically.")])
    expected = {"agreementDate": signed[0].isoformat(), "fee": fees[0], "termMonths": terms[0], "governingLaw": laws[0]}
    return paragraphs, {field: [value] for field, value in expected.items()}


def written(paragraphs, chance, **spellings):
    spellings["plain"] = ["{}"]
    return ["".join(chance.choice(spellings[kind]).format(words) for kind, words in pieces) for pieces in paragraphs]


def as_markdown(paragraphs, chance):
    spellings = {"struck": ["~~{}~~ ", "<s>{}</s>", "<del>{}</del>"], "raised": ["<sup>{}</sup>", "[^{}]"]}
    boxes = {"ticked": ["- [x] ", "☒ ", "[X] "], "unticked": ["- [ ] ", "☐ ", "[ ] "]}
    return "\n\n".join(written(paragraphs, chance, **spellings, **boxes)).encode()


def as_html(paragraphs, chance):
    struck = ["<s>{}</s>", '<span class="old">{}</span>', '<span style="display:none">{}</span>']
    raised = ["<sup>{}</sup>", '<span style="vertical-align:super">{}</span>']
    boxes = {"ticked": ["&#9746; ", "<input type=checkbox checked>"], "unticked": ["☐ ", "<input type=checkbox>"]}
    body = "<p>".join(written(paragraphs, chance, struck=struck, raised=raised, **boxes))
    return f"<style>.old {{text-decoration: line-through}}</style><p>{body}"


def as_word(paragraphs, chance):
    def piece(kind, words):
        if kind.endswith("ticked"):
            is_ticked = kind == "ticked"
            field = form_field(f'<w:checkBox><w:checked w:val="{is_ticked:d}"/></w:checkBox>')
            symbol = f'<w:r><w:sym w:font="Wingdings" w:char="{"F0FE" if is_ticked else "F0A8"}"/></w:r>'
            return chance.choice([field, symbol]) + run(" ")
        formats = {
            "plain": [""],
            "struck": ["<w:strike/>", "<w:vanish/>", '<w:rStyle w:val="Heir"/>'],
            "raised": ['<w:vertAlign w:val="superscript"/>', '<w:rStyle w:val="Up"/>'],
        }
        return styled(words, chance.choice(formats[kind]))

    return word("".join(paragraph(*(piece(*each) for each in pieces)) for pieces in paragraphs), styles=STYLES)


@cache
def width(letter):
    page = pypdfium2.PdfDocument(pdf(lines(f"x{letter}x", size=SIZE)))[0].get_textpage()
    return page.get_charbox(2, loose=True)[0] - page.get_charbox(0, loose=True)[2]


def as_pdf(paragraphs):
    """Strikes and boxes are drawn as lines, as a word processor prints them."""
    drawing = ""
    for row, pieces in enumerate(paragraphs):
        left = 72.0
        top = 100 + 30 * row
        base = 792 - top
        for kind, words in pieces:
            size = 7 if kind == "raised" else SIZE
            length = sum(map(width, words)) * size / SIZE
            drawing += lines(words, top - 4 if kind == "raised" else top, left, size)
            if kind == "struck":
                drawing += f"0.6 w {left:.2f} {base + 3} m {left + length:.2f} {base + 3} l S\n"
            if kind.endswith("ticked"):
                drawing += f"0.6 w {left} {base - 1} 9 9 re S\n"
                length = 14
            if kind == "ticked":
                drawing += (
                    f"{left} {base - 1} m {left + 9} {base + 8} l S {left} {base + 8} m {left + 9} {base - 1} l S\n"
                )
            left += length
    return pdf(drawing)


@pytest.mark.parametrize("seed", range(25))
def test_every_format_gives_the_same_values(contract, seed):
    chance = random.Random(seed)
    paragraphs, expected = content(chance)
    files = {
        "a.md": as_markdown(paragraphs, chance),
        "a.docx": as_word(paragraphs, chance),
        "a.pdf": as_pdf(paragraphs),
        "a.eml": mail(as_html(paragraphs, chance), "html").as_bytes(),
        "a.msg": outlook({0x37: "Flour", 0x1013: as_html(paragraphs, chance)}),
    }
    carrier = mail("It is attached.\n\nOn 3 March 2025, Bo wrote:\n> The fee is $1.", subject="Re: Flour")
    name = chance.choice(list(files)[1:])
    carrier.add_attachment(files[name], "application", "octet-stream", filename=name)
    files["carrier.eml"] = carrier.as_bytes()
    found = {name: values(read(name, data), contract) for name, data in files.items()}
    assert found == dict.fromkeys(files, found["a.md"])
    assert {field: found["a.md"].get(field) for field in expected} == expected
    assert "autoRenews" not in found["a.md"]
