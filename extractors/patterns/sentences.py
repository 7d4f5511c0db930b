"""Where a block's sentences start and end."""

import re

from extractors.note import Span
from extractors.patterns.mentions import find_quantities

# A line this long was probably wrapped, so a capital on the next one proves nothing.
_WRAPPED_LINE = 55
_POSSIBLE_END = re.compile(r"[.!?\n](?:(?<=\n)\s*+|[\"'”’)]*+\s++)")
# A stop after one of these ends no sentence.
_ABBREVIATION = re.compile(
    r"""(?: \b(?: [A-Z] | Mrs? | Ms | Dr | St
                | [Nn]o | [Ss]ec | [Aa]rt | [Cc]l | [Pp]ara | vs? | cf | ca?
                | [Aa]pprox | [Ii]ncl | [Ee]xcl | [Ee]st | [Mm]ax | [Mm]in
                | Jan | Feb | Mar | Apr | Aug | Sept? | Oct | Nov | Dec )
          | [A-Za-z]\.[A-Za-z] ) $""",
    re.VERBOSE,
)
_LONGEST_ABBREVIATION = 8  # characters
# A stop after one of these ends a sentence only before a capital.
_SHORTENED_WORD = re.compile(r"\b(?:Inc|Corp|Co|Ltd|LLC|LLP|etc|mos?|yrs?|pct|mil|cent)$")
# At the stop of "20. März 2026", "20. 3. 2026", "Rs. 500" and "4 Mio. €".
_MAY_BE_IN_QUANTITY = re.compile(
    r"(?<=\d)\. (?:[^\s\d]+ )?\d|(?<=[^\W\d])\. (?:\d|[^\w\s]|[A-Z]{3}\b|Euro|zł|kr|Kč|руб)"
)
_QUANTITY_REACH = 30  # characters
_LABEL = re.compile(r"[^\W\d][\w &/'’()%-]{0,40}(?::| [-–—=] )")
_UNFINISHED = re.compile(r"(?:[,(]|\b(?:the|an?|of|to|for|and|or|in|on|at|by|with|is|was|are|that|from|under))\s*$")


def sentence_spans(text: str) -> list[Span]:
    """The sentences of a text that is free of markup. Lines such as `label: value` are kept apart."""
    spans: list[Span] = []
    start = 0
    for stop in _POSSIBLE_END.finditer(text):
        if stop.end() < len(text) and _ends_sentence(text, *stop.span()):
            spans.append((start, stop.start() + len(stop[0].rstrip())))
            start = stop.end()
    return [*spans, (start, len(text))]


def _is_in_quantity(text: str, stop: int) -> bool:
    offset = max(0, stop - _QUANTITY_REACH)
    near = find_quantities(text[offset : stop + _QUANTITY_REACH])
    return any(start < stop - offset < end - 1 for start, end, _ in near)


def _ends_sentence(text: str, mark: int, next_start: int) -> bool:
    if text[mark] == ".":
        return _stop_ends_sentence(text, mark, next_start)
    if text[mark] == "\n":
        return _line_ends_sentence(text, mark, next_start)
    return True


def _stop_ends_sentence(text: str, stop: int, next_start: int) -> bool:
    if _MAY_BE_IN_QUANTITY.match(text, stop) and _is_in_quantity(text, stop):
        return False
    word = text[max(0, stop - _LONGEST_ABBREVIATION) : stop]
    if _ABBREVIATION.search(word):
        return False
    return text[next_start].isupper() or not _SHORTENED_WORD.search(word)


def _line_ends_sentence(text: str, line_end: int, next_start: int) -> bool:
    line = text[max(0, line_end - _WRAPPED_LINE) : line_end].rpartition("\n")[2]
    if _UNFINISHED.search(line):
        return False
    if _LABEL.match(text, next_start):
        return True
    return text[next_start].isupper() and not line.rstrip().endswith(":") and len(line) < _WRAPPED_LINE
