"""The world's words for months, currencies and magnitudes, from the Unicode CLDR.

tests/make_locale_words.py writes the table. It is read on first use, which a plain spelling never is.
"""

import json
import re
import unicodedata
from functools import cache
from pathlib import Path
from typing import NamedTuple

TABLE = Path(__file__).with_suffix(".json")
DIRECTION_MARKS = re.compile("[\u061c\u200b\u200e\u200f\u202a-\u202e\u2066-\u2069]")


class LocaleWords(NamedTuple):
    """Each word is `folded`, and has every meaning that some language gives it."""

    source: str
    codes: list[str]  # of ISO 4217
    in_thousandths: list[str]  # the codes of currencies that have three decimals
    territories: dict[str, list[str]]  # each country's codes
    defaults: dict[str, str]  # the currency that a sign means in English
    signs: dict[str, list[str]]  # and names
    months: dict[str, list[int]]
    magnitudes: dict[str, list[int]]  # as powers of ten


@cache
def locale_words() -> LocaleWords:
    return LocaleWords(**json.loads(TABLE.read_bytes()))


def folded(word: str) -> str:
    """A word as the table spells it: in lower case, with single spaces and no full stops."""
    word = unicodedata.normalize("NFKC", DIRECTION_MARKS.sub("", word))
    return " ".join(word.replace("İ", "i").lower().replace(".", "").replace("’", "'").split())
