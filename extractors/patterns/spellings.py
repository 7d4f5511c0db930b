"""The parts of which quantities are spelled in prose, as regular expressions over lower case."""

import re
from collections.abc import Iterable

from ontology_packs.currencies import SYMBOLS
from ontology_packs.quantities import DURATION_UNITS


def any_of(phrases: Iterable[str]) -> str:
    """A regex for the longest of the phrases, with any spacing."""
    ordered = sorted(set(phrases), key=lambda phrase: (-len(phrase), phrase))
    return "(?:" + "|".join(r"[\s-]+".join(map(re.escape, re.split(r"[\s-]+", phrase))) for phrase in ordered) + ")"


GAP = r"[\s‐‑~-]{0,6}"
SPACE = r"\s{0,6}"
UNSEEN = "\u061c\u200b\u200e\u200f"  # marks of direction, which CLDR puts within amounts
SEAM = "\u2006"  # a space that stands for markup, a mark or struck words beside a number
GROUP_MARK = "[ \xa0\u2009\u202f'’ʼ٬]"
SYMBOL = f"[{SYMBOLS}]"
SMALL = (
    "(?:t(?:w(?:o|elve|enty)|h(?:ree|irteen|irty)|en)|f(?:our(?:teen)?|ive|ifteen|ifty|orty)"
    "|s(?:ix|even)(?:teen|ty)?|e(?:ight(?:een|y)?|leven)|nine(?:teen|ty)?|one|zero)"
)
LARGE = "(?:hundred|thousand|[mb]illion)"
WORDS = (
    rf"(?:{SMALL}|a\s(?={LARGE}){LARGE})\b"
    rf"(?:{GAP}(?:{SMALL}|point(?=\s{SMALL})|{LARGE}(?:\sand(?=\s{SMALL}))?)\b){{0,12}}"
    rf"(?:{GAP}and{GAP}(?:a|one){GAP}(?:half|quarter)\b)?"
)
DIGITS = (
    rf"(?:\d{{1,3}}(?:{GROUP_MARK}\d{{3}}(?!\d)){{1,4}}(?:[.,٫]\d{{1,6}})?|\d{{1,15}}(?:[.,٫]\d{{1,15}}){{0,5}}|\.\d{{1,6}})"
    r"(?:\s?[½¼¾]|[ -][13]/[24]\b)?"
)
MINUS = r"(?:(?<![^\s(:])[-−])?"  # after a space, so not the dash of a range
NUMBER = rf"(?:{MINUS}{DIGITS}(?:\s?\({WORDS}\))?|{WORDS}(?:{SPACE}\({SPACE}{DIGITS}{SPACE}\))?)"
TIME_ADJECTIVES = r"(?:(?:full|calendar|consecutive|additional)\s){0,2}"
ANY_TIME_UNIT = any_of(DURATION_UNITS)
# A day and a year around a word, which makes a date if some language has it for a month.
DAY_WORD_YEAR = (
    r"\d\d?(?:\.|er|\.?[º°])?[\s-]{1,3}(?:de\s|d['’])?[^\s\d,.()|:;-]{3,20}\.?,?[\s-]{1,3}(?:del?\s)?(?:19|20)\d\d(?!\d)"
    r"|(?:19|20)\d\d\.\s[^\s\d,.()|:;-]{3,20}\.?\s\d\d?\."
)
