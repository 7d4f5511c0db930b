"""Markdown's decoration, blanked so that the words keep their offsets."""

import html
import re

from msgspec.structs import replace

from extractors.note import Note, Span, blanked
from extractors.patterns.spellings import BLANK_AFTER_DIGITS, BLANK_BEFORE_DIGITS, SEAM, SYMBOL
from extractors.patterns.tick_boxes import without_unticked

_MAY_HOLD_MARKUP = re.compile(r"[*_=\[<>\\^]")
_MARKUP = re.compile(
    r"""
      <(del|s|strike)>.{0,500}?</\1>                        # struck words
    | </?[a-zA-Z][^<>\n]{0,200}>                            # any other tag
    | !?\[\[(?:[^\[\]|\n]{1,200}\|)? | \]\]                 # a wikilink's brackets, and its target before an alias
    | \[\^[^\[\]\n]{1,40}\] | \[![\w-]{1,40}\][+-]?         # a footnote's mark, and a callout's
    | \[(?=[^\[\]\n]{0,200}\]\() | \]\([^()\s]{0,500}\)     # a link's brackets and target
    | ^[ \t>]{0,40}[-*+][ ]\[.\](?=\s)                      # a task's box
    | ^[ \t]{0,8}>[> \t]* | [ ]\^[\w-]{1,40}$               # quote marks, and a block's id
    | \*+ | _+ | ==+ | \\
    """,
    re.VERBOSE | re.MULTILINE,
)
_DIGIT = re.compile(r"\d")
_NEXT_TO = 3  # characters
_BLANK_DIGITS = re.compile(rf"{BLANK_AFTER_DIGITS}|{BLANK_BEFORE_DIGITS}(?=\d)")
_TIMES_SIGN = re.compile(rf"(?<=\d )\\?\*(?= (?:\d|{SYMBOL}))")
_EMPHASIS = re.compile(r"(?<![\w*.,\\])(_{1,3}|\*{3})(?=[^\s_*,])[^_*]{1,500}(?<=\S)\1(?!\w)")
# Code, HTML, struck words, a comment or a machine-readable field.
_HIDDEN_ON_PURPOSE = re.compile(r"^[`<]|~~|%%|<!--|::|^[A-Z][A-Z0-9_]*\s*=")
# Each alternative starts with one fixed character, which lets the search skip all others.
_MAY_HOLD_A_MARK = re.compile("|".join([*"⁰¹²³⁴⁵⁶⁷⁸⁹₀₁₂₃₄₅₆₇₈₉†‡", r"\^|<(?i:su[pb])|\[(?<=\d\[)\d"]))
# The ending of an ordinal, or the mark of a footnote. The raised digit of "m²" or "×10³" is neither.
_RAISED_MARK = re.compile(
    r"""
    (?: <sup>(?P<ending>st|nd|rd|th)</sup>
      | <su[pb]\b[^<>]{0,200}>(?:<[^<>]{1,200}>)?[^<>\n]{0,12}(?:</\w+>)?</su[pb]>(?![/⁄])
      | (?<!\bm)(?<!\b[ckm]m)(?<!\bft)(?<![×x][ ]10)[⁽]?[⁰¹²³⁴-⁹]++(?:,[⁰¹²³⁴-⁹]++)*+[⁾]?(?![/⁄])
      | (?<=\d)(?:[₀-₉†‡]+ | \[\d{1,3}\](?!\() | \^\w{1,3}\^ | \^\[[^\[\]\n]{1,400}\])
      | (?<=\S)\[\^[^\[\]\n]{1,40}\]
    )(?P<stop>[.,;](?=\s))?
    """,
    re.VERBOSE | re.IGNORECASE,
)
_STRUCK_LETTER = re.compile(r"[^\n][\u0335\u0336]")
_ENTITY_AT_A_NUMBER = re.compile(rf"&(?<=\d&)#?\w{{2,8}};|&#?\w{{2,8}};(?=\d|{SYMBOL})")
_GAP_AT_A_NUMBER = re.compile(
    rf"""[ ](?: (?:(?<=\d[ ])|(?<=\d[.,][ ])) [ ]{{0,200}}+ (?=[\w(]|{SYMBOL}|[.,]\d)
              | (?<=\S[ ]) [ ]{{1,200}}+ (?=\d|{SYMBOL}) )""",
    re.VERBOSE,
)
_PARTING_TAG = re.compile(r"</?(?:br|t[dhr]|p|li|div)\b", re.IGNORECASE)
_WHOLE_AMOUNT = re.compile(rf"(?:{SYMBOL}|\b[A-Z]{{3}}) ?\d[\d,]*\.?\Z")
_PLAIN_DIGITS = str.maketrans("⁰¹²³⁴⁵⁶⁷⁸⁹", "0123456789")
_RAISED_DIGITS = str.maketrans("0123456789", "⁰¹²³⁴⁵⁶⁷⁸⁹")
_LIKELY_CENTS = re.compile(r"[2-9]\d|0[1-9]")  # a footnote's number is seldom so high
_LOOKED_BACK = 24  # characters


def stated_prose(note: Note, *, keeps_denied: bool = True) -> str:
    """The note's prose, less its raised marks and unticked options. Every prose method reads this."""
    prose = note.prose()
    if _MAY_HOLD_A_MARK.search(prose):
        prose = _RAISED_MARK.sub(_closed_up, prose)
    if "\u0336" in prose or "\u0335" in prose:
        prose = _STRUCK_LETTER.sub("  ", prose)
    if "&" in prose:
        prose = _ENTITY_AT_A_NUMBER.sub(lambda entity: html.unescape(entity[0]).strip().rjust(len(entity[0])), prose)
    return without_unticked(_with_seams(prose, note.text), keeps_denied=keeps_denied)


def _with_seams(text: str, written: str) -> str:
    """Marks what was blanked beside a number, so that the "$1" of "$1,**500**" does not pass for a whole amount."""

    def seam(gap: re.Match[str]) -> str:
        before = written[gap.start() : gap.end()]
        taken = before.strip(" ")
        if not taken or _PARTING_TAG.search(taken):
            return gap[0]
        return before.replace(taken, SEAM * len(taken))

    return text if text == written else _GAP_AT_A_NUMBER.sub(seam, text)


def _raised_cents(mark: re.Match[str]) -> str | None:
    """The digits of a mark that may be an amount's cents, as in $19⁹⁹, unless a footnote has that number."""
    digits = re.sub(r"<[^<>]*>|[\[\]^.,;]", "", mark[0]).translate(_PLAIN_DIGITS)
    text = mark.string
    start = mark.start()
    if not (_LIKELY_CENTS.fullmatch(digits) and _WHOLE_AMOUNT.search(text, max(0, start - _LOOKED_BACK), start)):
        return None
    raised = digits.translate(_RAISED_DIGITS)
    footnote = re.search(rf"\n(?:\[\^{digits}\]|<sup>{digits}<|{raised}|{digits}\.? [A-Z])", text)
    return None if footnote else raised


def _closed_up(mark: re.Match[str]) -> str:
    """A mark, blanked. An ordinal's ending and a stop move up to their word, so that "March 4th, 2025" stays a date."""
    kept = mark["ending"] or _raised_cents(mark) or ""
    stop = mark["stop"] or ""
    return (kept + stop).ljust(len(mark[0]))


def prose_with_indented(note: Note, *, keeps_denied: bool = True) -> str:
    """The stated prose, and also the blocks that are code only because they are indented."""
    text = note.text
    hidden = [
        (start, end)
        for start, end in note.not_prose
        if not text.endswith(("    ", "\t"), 0, start) or _HIDDEN_ON_PURPOSE.search(text[start:end])
    ]
    return stated_prose(replace(note, not_prose=hidden), keeps_denied=keeps_denied)


def without_markup(text: str) -> str:
    """The text with spaces for emphasis, quote marks, tags and link targets. A link's visible words stay."""
    if not _MAY_HOLD_MARKUP.search(text):
        return text
    markup = [found.span() for found in _MARKUP.finditer(text)]
    if any(_touches_a_number(text, span) for span in markup):
        kept = _within_numbers(text)
        markup = [(start, end) for start, end in markup if start not in kept]
    return _with_seams(blanked(text, markup), text)


def _touches_a_number(text: str, markup: Span) -> bool:
    """A quick test, which spares most texts the search of `_within_numbers`."""
    start, end = markup
    return bool(_DIGIT.search(text, max(0, start - _NEXT_TO), end + _NEXT_TO))


def _within_numbers(text: str) -> set[int]:
    """The offsets of what only looks like markup: the star of "$5 * 12", and the blank of "$1,___".

    The end of "__It is $1.__" is no blank.
    """
    offsets = {offset for found in _BLANK_DIGITS.finditer(text) for offset in range(*found.span())}
    if offsets:
        for emphasis in _EMPHASIS.finditer(text):
            offsets.difference_update(range(*emphasis.span()))
    return offsets | {offset for sign in _TIMES_SIGN.finditer(text) for offset in range(*sign.span())}


def lowered(text: str) -> str:
    """Lower case, at the same offsets: only this letter's lower case is longer than itself."""
    return text.replace("İ", "i").lower()
