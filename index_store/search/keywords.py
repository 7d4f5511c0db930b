"""How text goes into the keyword index."""

import re
import unicodedata
from collections.abc import Iterable

from ontology_packs.names import LINK_WITH_URL, WIKILINK, readable

TOKENIZER = "porter unicode61 remove_diacritics 2 categories 'L* N* Co Mn Mc'"  # as `keyword_index` was created
COLUMN_WEIGHTS = (2.0, 2.0, 1.0, 1.0, 1.0)  # title, aliases, headings, properties, body
# These scripts put no spaces between words, so each character is a token, and a word is a phrase.
UNSPACED = "\u0e00-\u0eff\u3040-\u30ff\u3400-\u4dbf\u4e00-\u9fff\uac00-\ud7af\uf900-\ufaff\U00020000-\U0003134f"
UNSPACED_CHARACTER = re.compile(f"[{UNSPACED}]")
_BETWEEN_UNSPACED = re.compile(f"(?<=[{UNSPACED}])[。、,.!?;:]+(?=[{UNSPACED}])")
_BREAK = " \ue000 "  # a token that no word of a query holds
EMOJI = re.compile("[\u2600-\u27bf\u2b50\U0001f300-\U0001faff]")
_SIGNED_NAME = re.compile(r"\b(?:c\+\+|[cf]#(?!\w))", re.IGNORECASE)
# SQLite folds the accents of Latin only. Those of Greek, and the vowel points of Hebrew and Arabic, go here.
_GREEK = re.compile("[\u0386-\u03ce\u1f00-\u1ffc]+")
_POINTS = re.compile("[\u0300-\u036f\u0591-\u05bd\u05bf\u05c1\u05c2\u05c7\u0640\u064b-\u065f\u0670\ufe0e\ufe0f]")
_INVISIBLE = re.compile("[\u00ad\u200b-\u200d\u2060\ufeff]")  # a soft hyphen, and joiners without width
_PARTING = re.compile("[\u200b\u200c]")  # these also part words, as in Persian
_PARTED_WORD = re.compile(rf"(?<!\w)\w++(?:{_PARTING.pattern}++\w++)+")
_ENDING = re.compile(r"[a-z]\w*")  # as in [[cat]]s
_LETTER = r"[^\W\d_]"
_TAG = r"</?(?:b|i|u|em|strong|mark|span|font)(?: [^<>\n]{0,200})?>"
_STYLE = re.compile(rf"\*|==|~~|{_TAG}")
_STYLED_WORD = re.compile(rf"(?<!\w)\w++(?:(?<={_LETTER})(?:{_STYLE.pattern})++(?={_LETTER})\w++)+")
_STYLE_AFTER_LETTER = re.compile(rf"[*=~<](?<={_LETTER}.)(?:[*=~/]*+{_LETTER})")  # much quicker to look for
_TAG_OR_FOOTNOTE = re.compile(rf"{_TAG}|\[\^\w+\]")
_MAY_HOLD_MARKUP = re.compile(r"[\[<*=~]")
_UNFOLDED = {"ß": "ss", "ø": "o", "Ø": "O", "ł": "l", "Ł": "L", "đ": "d", "Đ": "D", "ё": "е", "Ё": "Е"}
_UNFOLDED_LETTER = re.compile(f"[{''.join(_UNFOLDED)}]")


def without_accents(text: str) -> str:
    """The text without the accents and invisible characters that SQLite's own folding would leave."""
    text = unicodedata.normalize("NFKC", text)
    text = _GREEK.sub(lambda word: unicodedata.normalize("NFD", word[0]), text)
    text = _INVISIBLE.sub("", text)
    text = _POINTS.sub("", text)
    return _UNFOLDED_LETTER.sub(lambda letter: _UNFOLDED[letter[0]], text)


def parted_words(text: str) -> list[str]:
    """The words that hold a break without width, with a space in its place."""
    return [_PARTING.sub(" ", word) for word in _PARTED_WORD.findall(text)] if _PARTING.search(text) else []


def searchable(text: str) -> str:
    """A text or a query as the keyword index takes it.

    Since SQLite drops every sign, those that matter are spelled as words: the signs of C++ and C#, and emoji.
    """
    # Looking for these strings is quicker than the regex.
    if "++" in text or ("#" in text and any(name in text for name in ("C#", "c#", "F#", "f#"))):
        text = _SIGNED_NAME.sub(lambda name: name[0].replace("+", "plus").replace("#", "sharp") + " ", text)
    if text.isascii():
        return text
    text = without_accents(text)
    text = EMOJI.sub(lambda emoji: f" u{ord(emoji[0]):x} ", text)
    text = _BETWEEN_UNSPACED.sub(_BREAK, text)
    return UNSPACED_CHARACTER.sub(r" \g<0> ", text)


def searchable_apart(texts: Iterable[str]) -> str:
    """Several texts for one column, such that no phrase spans two of them."""
    return searchable(as_read("\0".join(texts))).replace("\0", _BREAK)


def as_read(markdown: str) -> str:
    """The words as a reader sees them. What that hides, such as a link's target, follows, each after a NUL."""
    if markdown.isascii() and not _MAY_HOLD_MARKUP.search(markdown):
        return markdown
    hidden = parted_words(markdown)

    def link(found: re.Match[str]) -> str:
        label = readable(found[0])
        if found[0] != f"[[{label}]]":
            hidden.append(_target_of(found[0]))
        if ending := _ENDING.match(found.string, found.end()):
            hidden.append(f"{label} {ending[0]}")
            return f" {label}"
        return f" {label} "  # or it would make one word with what it touches

    def styled_word(found: re.Match[str]) -> str:
        hidden.append(found[0])  # it may be code, such as a*b
        return _STYLE.sub("", found[0])

    def tag_or_footnote(found: re.Match[str]) -> str:
        hidden.append(found[0])
        return " "

    text = WIKILINK.sub(link, markdown)
    if "](" in text:
        text = LINK_WITH_URL.sub(link, text)
    if _STYLE_AFTER_LETTER.search(text):
        text = _STYLED_WORD.sub(styled_word, text)
    text = _TAG_OR_FOOTNOTE.sub(tag_or_footnote, text)
    return "\0".join([text, *hidden])


def _target_of(link: str) -> str:
    """The target of `[label](target)` or of `[[target|label]]`. Brackets may remain, which the index drops."""
    _, _, after_label = link.rpartition("](")
    target, _, _ = after_label.partition("|")
    return target
