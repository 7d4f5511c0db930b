"""Wording that the terminal, the pages and the exports share."""

import re

_UNPRINTABLE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]")


def harmless(text: str) -> str:
    """A text without the characters that would drive a terminal, reorder a line or break a workbook."""
    return _UNPRINTABLE.sub("\ufffd", text.replace("\t", " "))


def counted(number: int, one: str, many: str | None = None) -> str:
    """A number with its noun, such as `2 notes`."""
    plural = many or f"{one}s"
    return f"{number:,} {one if number == 1 else plural}"
