"""Markdown's decoration, blanked so that the words keep their offsets."""

import re

from msgspec.structs import replace

from extractors.note import Note, blanked

_MAY_HOLD_MARKUP = re.compile(r"[*_=\[<>\\^]")
_MARKUP = re.compile(
    r"""
      <(del|s|strike)>.{0,500}?</\1>
    | </?[a-zA-Z][^<>\n]{0,200}>
    | !?\[\[(?:[^\[\]|\n]{1,200}\|)? | \]\]
    | \[\^[^\[\]\n]{1,40}\] | \[![\w-]{1,40}\][+-]?
    | \[(?=[^\[\]\n]{0,200}\]\() | \]\([^()\s]{0,500}\)
    | ^[ \t]{0,8}>[> \t]* | [ ]\^[\w-]{1,40}$
    | \*+ | _+ | ==+ | \\
    """,
    re.VERBOSE | re.MULTILINE,
)
_HIDDEN_ON_PURPOSE = re.compile(r"^`|~~|%%|<!--|::|^[A-Z][A-Z0-9_]*\s*=")


def prose_with_indented(note: Note) -> str:
    """The note's prose, and also the blocks that are code only because they are indented."""
    text = note.text
    hidden = [
        (start, end)
        for start, end in note.not_prose
        if not text.endswith(("    ", "\t"), 0, start) or _HIDDEN_ON_PURPOSE.search(text[start:end])
    ]
    return replace(note, not_prose=hidden).prose()


def without_markup(text: str) -> str:
    """Emphasis, quote marks, tags and link targets become spaces. A link's visible words stay."""
    if not _MAY_HOLD_MARKUP.search(text):
        return text
    return blanked(text, [found.span() for found in _MARKUP.finditer(text)])


def lowered(text: str) -> str:
    """Lower case, at the same offsets: only this letter's lower case is longer than itself."""
    return text.replace("İ", "i").lower()
