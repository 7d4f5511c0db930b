"""Text that a note strikes out or hides, and so does not state."""

import re
from collections.abc import Iterator

from extractors.note import Span

_TILDES = "~~"
_LOOK_BACK = 500  # characters
_HTML_TAG = re.compile(r"<(?P<closes>/)?(?P<name>[a-zA-Z]\w*)(?P<attributes>\s[^<>]*)?>")
_STRIKING_TAGS = ("s", "del", "strike")
_STRIKING_ATTRIBUTE = re.compile(r"line-through|display:\s*none|visibility:\s*hidden|\shidden(?:\s|=|$)", re.I)
_REST_OF_NUMBER = re.compile(r"(?:[,.]?\d)+")


def struck_spans(text: str, strikethroughs: list[Span], html: list[Span], math: list[Span]) -> list[Span]:
    """Where the text is struck or hidden, given where the Markdown parser found these three kinds of element."""
    # The parser also strikes between single tildes, which people write for "about".
    spans = [(start, end) for start, end in strikethroughs if text.startswith(_TILDES, start)]
    spans += _struck_by_tags(text, html)
    spans += _struck_between_dollars(text, math)
    return [_widened_to_whole_number(text, span) for span in spans]


def _struck_by_tags(text: str, html: list[Span]) -> Iterator[Span]:
    """Each element that strikes or hides its words, from its opening tag to its closing one."""
    open_tags: dict[str, list[re.Match[str]]] = {}  # by name, the innermost last
    for start, end in html:
        for tag in _HTML_TAG.finditer(text, start, end):
            same_name = open_tags.setdefault(tag["name"].lower(), [])
            if not tag["closes"]:
                same_name.append(tag)
            elif same_name:
                opening = same_name.pop()
                if _strikes_or_hides(opening):
                    yield opening.start(), tag.end()


def _strikes_or_hides(tag: re.Match[str]) -> bool:
    return tag["name"].lower() in _STRIKING_TAGS or bool(_STRIKING_ATTRIBUTE.search(tag["attributes"] or ""))


def _struck_between_dollars(text: str, math: list[Span]) -> Iterator[Span]:
    """Each struck span whose closing tildes the parser missed: it takes the middle of `~~$900~~$750` for math."""
    for start, end in math:
        closing = text.find(_TILDES, start, end)
        if closing < 0:
            continue
        line_before = text[max(0, closing - _LOOK_BACK) : closing].rpartition("\n")[2]
        has_open_tildes = line_before.count(_TILDES) % 2 == 1
        if has_open_tildes:
            yield text.rindex(_TILDES, 0, closing), closing + len(_TILDES)


def _widened_to_whole_number(text: str, struck: Span) -> Span:
    """A struck span with the digits on both its sides, if it splits a number: `7<s>0</s>50` states neither half."""
    start, end = struck
    digits_after = _REST_OF_NUMBER.match(text, end)
    follows_digit = text[start - 1 : start].isdigit()
    if not (follows_digit and digits_after):
        return struck
    before = text[max(0, start - _LOOK_BACK) : start]
    length_of_digits_before = len(before) - len(before.rstrip("0123456789,."))
    return start - length_of_digits_before, digits_after.end()
