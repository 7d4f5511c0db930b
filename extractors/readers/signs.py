"""How readers write what is more than letters: tick boxes, the signs of symbol fonts, and raised marks."""

import re

TICKED = "☒"
UNTICKED = "☐"
_UNKNOWN = "\ufffd"
_PRIVATE_AREA = 0xF000  # where Word keeps a symbol font's signs
_SIGNS = {
    "wingdings": dict.fromkeys("opqr¨", UNTICKED) | dict.fromkeys("xýþ", TICKED) | {"ü": "✓", "û": "✗", "n": "■"}
    | {"¡": "○", "m": "○", "¤": "◉", "l": "●", "§": "•", "J": "☺", "à": "→"},
    "wingdings 2": dict.fromkeys("£*", UNTICKED) | dict.fromkeys("QRST", TICKED) | {"P": "✓", "O": "✗"},
    "webdings": {"c": UNTICKED, "a": "✓", "r": "✗", "g": "■"},
    "symbol": {sign: sign for sign in "0123456789!#%&()+,./:;<=>?[]_{|}°±-"}
    | {"\xa0": "€", "´": "×", "£": "≤", "³": "≥", "»": "≈", "·": "•", "¾": "—", "m": "µ", "Ò": "®", "Ó": "©", "Ô": "™"},
}  # fmt: skip
_SUPERSCRIPTS = str.maketrans("0123456789", "⁰¹²³⁴⁵⁶⁷⁸⁹")
_SUBSCRIPTS = str.maketrans("0123456789", "₀₁₂₃₄₅₆₇₈₉")
_PART_OF_A_WORD = re.compile(r"(?:st|nd|rd|th|er|re|e|ème|o|º|ª|®|™|©)[.,]?", re.IGNORECASE)
_MARK = re.compile(r"[\d\s,()\[\]–-]{1,20}|\S{1,4}")


def in_font(text: str, font: str) -> str:
    """The signs that a font shows for some text. Most fonts show the text itself."""
    if (signs := _SIGNS.get(font.lower())) is None:
        return text
    shown = ""
    for letter in text:
        code = chr(ord(letter) - _PRIVATE_AREA) if "\uf000" <= letter <= "\uf0ff" else letter
        is_unchanged = code.isspace() or code > "\xff"
        shown += signs.get(code, code if is_unchanged else _UNKNOWN)
    return shown


def raised_mark(text: str) -> str:
    """Raised text, written so that it cannot join the number before it."""
    words = text.strip()
    if not words or _PART_OF_A_WORD.fullmatch(words):
        return text
    if words.isdecimal():
        return text.translate(_SUPERSCRIPTS)
    if _MARK.fullmatch(words):
        return text.replace(words, f"[^{words.replace('[', '').replace(']', '')}]")
    return f" {text}"  # small print


def lowered_mark(text: str) -> str:
    """Lowered text, written so that its digits cannot join the number before it."""
    return text.translate(_SUBSCRIPTS) if text.strip().isdecimal() else text
