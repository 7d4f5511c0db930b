"""The parts of which quantities are spelled in prose, as regular expressions over lower case."""

import re
from collections.abc import Iterable

from ontology_packs.coercion.currencies import SYMBOLS
from ontology_packs.coercion.quantities import DURATION_UNITS


def any_of(phrases: Iterable[str]) -> str:
    """A regex for the longest of the phrases, with any spacing."""
    ordered = sorted(set(phrases), key=lambda phrase: (-len(phrase), phrase))
    return one_of(*map(_with_any_spacing, ordered))


def one_of(*regexes: str) -> str:
    """A regex for the first of the regexes that matches."""
    return f"(?:{'|'.join(regexes)})"


def _with_any_spacing(phrase: str) -> str:
    words = re.split(r"[\s-]+", phrase)
    return r"[\s-]+".join(map(re.escape, words))


GAP = r"[\s‐‑~-]{0,6}"
SPACE = r"\s{0,6}"
UNSEEN = "\u061c\u200b\u200e\u200f"  # marks of direction, which CLDR puts within amounts
SEAM = "\u2006"  # a space that stands for markup, a mark or struck words beside a number
GROUP_MARK = "[ \xa0\u2009\u202f'’ʼ٬]"
SYMBOL = f"[{SYMBOLS}]"
# The words from "zero" to "ninety", grouped by their first letters, so that other words fail at once.
SMALL = (
    "(?:t(?:w(?:o|elve|enty)|h(?:ree|irteen|irty)|en)|f(?:our(?:teen)?|ive|ifteen|ifty|orty)"
    "|s(?:ix|even)(?:teen|ty)?|e(?:ight(?:een|y)?|leven)|nine(?:teen|ty)?|one|zero)"
)
LARGE = "(?:hundred|thousand|[mb]illion)"
_FIRST_WORD = rf"(?:{SMALL}|a\s(?={LARGE}){LARGE})\b"
_FURTHER_WORD = rf"{GAP}(?:{SMALL}|point(?=\s{SMALL})|{LARGE}(?:\sand(?=\s{SMALL}))?)\b"
_AND_A_HALF = rf"{GAP}and{GAP}(?:a|one){GAP}(?:half|quarter)\b"
WORDS = rf"{_FIRST_WORD}(?:{_FURTHER_WORD}){{0,12}}(?:{_AND_A_HALF})?"

_SPACED_GROUPS = rf"\d{{1,3}}(?:{GROUP_MARK}\d{{3}}(?!\d)){{1,4}}(?:[.,٫]\d{{1,6}})?"  # 1 250 000,50
_POINTS_AND_COMMAS = r"\d{1,15}(?:[.,٫]\d{1,15}){0,5}"  # 1,250,000.50
_ONLY_DECIMALS = r"\.\d{1,6}"
_FRACTION = r"\s?[½¼¾]|[ -][13]/[24]\b"
DIGITS = rf"{one_of(_SPACED_GROUPS, _POINTS_AND_COMMAS, _ONLY_DECIMALS)}(?:{_FRACTION})?"

MINUS = r"(?:(?<![^\s(:])[-−])?"  # after a space, so not the dash of a range
NUMBER = one_of(
    rf"{MINUS}{DIGITS}(?:\s?\({WORDS}\))?",  # 18 (eighteen)
    rf"{WORDS}(?:{SPACE}\({SPACE}{DIGITS}{SPACE}\))?",  # eighteen (18)
)
# What stands for digits that are still to be filled in, or were taken out.
_UNDERSCORE = r"(?:\\?_)"
_PLACEHOLDER = r"\[[ _*●•x]{1,8}\]|[x?\#●•]{2,3}(?!\w)"
BLANK_AFTER_DIGITS = one_of(
    rf"(?<=\d)(?<!\d{{4}}),(?:{_UNDERSCORE}{{2,12}}|\*{{3}}|{_PLACEHOLDER})",  # 1,___
    rf"(?<=\d)\.(?:{_UNDERSCORE}{{2,3}}(?!{_UNDERSCORE})|{_PLACEHOLDER})",  # 1.__, while a longer line is a form's
    rf"(?:(?<=\d,\d){_UNDERSCORE}{{2}}|(?<=\d,\d\d){_UNDERSCORE})(?!{_UNDERSCORE})",  # 1,5__
)
BLANK_BEFORE_DIGITS = rf"(?:{_UNDERSCORE}{{1,12}}|{_PLACEHOLDER})[.,]"  # __,500

TIMES = r"(?:[x×✕✖]|\\?\*|times)"
TIME_ADJECTIVES = r"(?:(?:full|calendar|consecutive|additional)\s){0,2}"
ANY_TIME_UNIT = any_of(DURATION_UNITS)
# A day and a year around a word, which makes a date if some language has it for a month.
DAY_WORD_YEAR = (
    r"\d\d?(?:\.|er|\.?[º°])?[\s-]{1,3}(?:de\s|d['’])?[^\s\d,.()|:;-]{3,20}\.?,?[\s-]{1,3}(?:del?\s)?(?:19|20)\d\d(?!\d)"
    r"|(?:19|20)\d\d\.\s[^\s\d,.()|:;-]{3,20}\.?\s\d\d?\."
)
