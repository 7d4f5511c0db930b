"""The names of companies and people, as they compare: without letter case, punctuation or legal suffix."""

import re
import unicodedata
from functools import lru_cache

# The common terms of cleanco's list. The whole list has words such as UK, VAT, Sal and Private, which tell names apart.
_LEGAL_SUFFIXES = """
    inc, incorporated, corp, corporation, co, company, and co, and company, ltd, limited, llc, lllp, llp, lp, pllc, pc,
    plc, ulc, na, national association, limited liability company, limited liability partnership, limited partnership,
    public limited company, pty, pte, pvt, private limited, private ltd, proprietary limited, sdn, bhd, berhad,
    gmbh, mbh, ag, aktiengesellschaft, kg, kgaa, ohg, ug, se, ev, bv, nv, bvba, sprl, vof,
    sa, sas, sasu, sarl, eurl, snc, spa, srl, sl, slu, ltda, lda, sa de cv, sab de cv, s de rl, s de rl de cv,
    ab, as, asa, aps, oy, oyj, ehf, sp z oo, sro, doo, kft, zrt, nyrt, uab, ooo, oao, zao, pjsc, ojsc, jsc,
    kk, kabushiki kaisha
"""
_SUFFIXES = frozenset(suffix.strip().replace(" ", "") for suffix in _LEGAL_SUFFIXES.split(","))
_MOST_WORDS_IN_A_SUFFIX = 7  # S. de R.L. de C.V.
_SHORT_FORMS = {"incorporated": "inc", "corporation": "corp", "company": "co", "limited": "ltd", "and": ""}
_ALSO_A_WORD = "spa"  # a suffix only as S.p.A. or SpA
_ITALIAN_SUFFIX = re.compile(r"\bSpA\b")
_ASCII_WORD = re.compile(r"[a-z0-9+#]+")
_APOSTROPHES = re.compile(r"['’‘ʼ´`]")


@lru_cache(maxsize=65536)
def name_key_of(text: str) -> str:
    """What the spellings of one name share: `VerticalNet, Inc.` and `VERTICALNET INC` are both `verticalnet`.

    Spaces go with the punctuation, since `Wal-Mart` is written both `Walmart` and `Wal Mart`.
    """
    return joined_words(name_words(text)) or text.strip()


def name_words(text: str) -> list[str]:
    """The words of a name in lower case, without a leading `The` or a legal suffix. Never none, if it has any."""
    words = _without_article(text)
    while length := _suffix_length(words):
        words = words[:-length]
    return words


def legal_form_of(text: str) -> str:
    """A name's legal suffix in one spelling, such as `inc` for `Incorporated`. Empty if it has none."""
    suffix = _without_article(text)[len(name_words(text)) :]
    return "".join(_SHORT_FORMS.get(word, word) for word in suffix)


def plain_words(text: str) -> list[str]:
    """The words of any text in lower case, without punctuation. `&` is `and`."""
    text = _APOSTROPHES.sub("", text).replace("&", " and ")
    if text.isascii():
        return _ASCII_WORD.findall(text.lower())
    without_symbols = "".join(letter if _is_in_a_word(letter) else " " for letter in text)
    return unicodedata.normalize("NFKC", without_symbols).casefold().split()


def joined_words(words: list[str]) -> str:
    """Words as one key. Only numbers stay apart, so that `Fund 1-2` is not `Fund 12`."""
    key = ""
    for word in words:
        if key[-1:].isdigit() and word[0].isdigit():
            key += " "
        key += word
    return key


def _without_article(text: str) -> list[str]:
    words = plain_words(_ITALIAN_SUFFIX.sub("S.p.A.", text))
    return words[1:] if len(words) > 1 and words[0] == "the" else words


def _is_in_a_word(letter: str) -> bool:
    return letter in "+#" or unicodedata.category(letter)[0] in "LMN"


def _suffix_length(words: list[str]) -> int:
    """How many of the last words are a legal suffix. A name that is nothing else has none."""
    for length in range(min(_MOST_WORDS_IN_A_SUFFIX, len(words) - 1), 0, -1):
        last_words = words[-length:]
        follows_an_initial = len(last_words[0]) == 1 and all(len(word) == 1 for word in words[:-length])
        if "".join(last_words) in _SUFFIXES and last_words != [_ALSO_A_WORD] and not follows_an_initial:
            return length
    return 0
