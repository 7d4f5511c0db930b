"""Markdown's decoration, blanked so that the words keep their offsets."""

import re

from msgspec.structs import replace

from extractors.note import Note, blanked
from extractors.patterns.tick_boxes import without_unticked

_MAY_HOLD_MARKUP = re.compile(r"[*_=\[<>\\^]")
_MARKUP = re.compile(
    r"""
      <(del|s|strike)>.{0,500}?</\1>
    | </?[a-zA-Z][^<>\n]{0,200}>
    | !?\[\[(?:[^\[\]|\n]{1,200}\|)? | \]\]
    | \[\^[^\[\]\n]{1,40}\] | \[![\w-]{1,40}\][+-]?
    | \[(?=[^\[\]\n]{0,200}\]\() | \]\([^()\s]{0,500}\)
    | ^[ \t>]{0,40}[-*+][ ]\[.\](?=\s)
    | ^[ \t]{0,8}>[> \t]* | [ ]\^[\w-]{1,40}$
    | \*+ | _+ | ==+ | \\
    """,
    re.VERBOSE | re.MULTILINE,
)
_HIDDEN_ON_PURPOSE = re.compile(r"^[`<]|~~|%%|<!--|::|^[A-Z][A-Z0-9_]*\s*=")
_MAY_HOLD_A_MARK = re.compile(r"[⁰¹²³⁴-⁹₀-₉†‡^]|<su[pb]|\d\[\d", re.IGNORECASE)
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


def stated_prose(note: Note, *, keeps_denied: bool = True) -> str:
    """The note's prose, less its raised marks and unticked options. Every prose method reads this."""
    prose = note.prose()
    if _MAY_HOLD_A_MARK.search(prose):
        prose = _RAISED_MARK.sub(_closed_up, prose)
    return without_unticked(prose, keeps_denied=keeps_denied)


def _closed_up(mark: re.Match[str]) -> str:
    """An ordinal's ending and a stop move up to their word, so that "March 4th, 2025" stays a date."""
    return ((mark["ending"] or "") + (mark["stop"] or "")).ljust(len(mark[0]))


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
    """Emphasis, quote marks, tags and link targets become spaces. A link's visible words stay."""
    if not _MAY_HOLD_MARKUP.search(text):
        return text
    return blanked(text, [found.span() for found in _MARKUP.finditer(text)])


def lowered(text: str) -> str:
    """Lower case, at the same offsets: only this letter's lower case is longer than itself."""
    return text.replace("İ", "i").lower()
