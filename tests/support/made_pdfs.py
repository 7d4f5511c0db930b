"""PDFs whose words are struck, raised, hidden or beside tick boxes. Courier makes every letter's place known."""

import re
from itertools import groupby

from tests.support.made_files import pdf

SIZE = 10
LETTER = 0.6 * SIZE
_COLUMNS = 78
_FONTS = "/Font << /F 3 0 R /C << /Type /Font /Subtype /Type1 /BaseFont /Courier /Encoding /WinAnsiEncoding >> /W << /Type /Font /Subtype /Type1 /BaseFont /ZapfDingbats >> >>"
_STYLED = re.compile(r"~~(?P<struck>.+?)~~|\^(?P<raised>\w+)\^|(?P<box>[☐☒])|(?P<plain>.)")


def typed(text, left=72, top=100, size=SIZE, before=""):
    escaped = re.sub(r"[()\\]", r"\\\g<0>", text)
    return f"q {before} BT /C {size} Tf {left} {792 - top} Td ({escaped}) Tj ET Q\n"


def rule(left, top, right, bottom):
    return f"0.5 w {left} {792 - top} m {right} {792 - bottom} l S\n"


def styled(letters, top):
    """One line, from pairs of a letter and its style."""
    commands = ""
    left = 72
    for style, run in groupby(letters, lambda letter: letter[1]):
        text = "".join(letter for letter, _ in run)
        width = LETTER * len(text)
        if style == "raised":
            width *= 0.6
            commands += typed(text, left, top - 4, 0.6 * SIZE)
        elif style == "box":
            width = 10
            commands += f"0.5 w {left} {792 - top - 1} 8 8 re S\n"
            commands += rule(left, top - 7, left + 8, top + 1) if text == "☒" else ""
        else:
            commands += typed(text, left, top)
            commands += rule(left, top - 3, left + width, top - 3) if style == "struck" else ""
        left += width
    return commands


def document(*pages, **options):
    """As `pdf`, with the fonts /C (Courier) and /W (ZapfDingbats)."""
    data = pdf(*pages, **options).replace(b"/Font << /F 3 0 R >>", _FONTS.encode())
    data = data.replace(b"/Type /Catalog", b"/Type /Catalog /AcroForm << /Fields [] /DA (/F 10 Tf 0 g) >>")
    return data[: data.rindex(b"xref\n0 ")] + data[data.rindex(b"trailer") : data.rindex(b"startxref")] + b"%%EOF"


def paragraphs_pdf(paragraphs):
    """Wrapped paragraphs in which `~~words~~` are struck, `^2^` is raised, and ☐ and ☒ are drawn as boxes."""
    pages = [""]
    top = 100
    for paragraph in paragraphs:
        letters = [
            (letter, found.lastgroup) for found in _STYLED.finditer(paragraph) for letter in found[found.lastgroup]
        ]
        while letters:
            spaces = [at for at, (letter, _) in enumerate(letters[:_COLUMNS]) if letter == " "]
            end = spaces[-1] if len(letters) > _COLUMNS and spaces else len(letters)
            pages[-1] += styled(letters[:end], top)
            letters = letters[end + 1 :]
            top += 13
        top += 13
        if top > 620:
            pages.append("")
            top = 100
    return document(*filter(None, pages))
