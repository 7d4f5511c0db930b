"""Where a block's sentences start and end."""

import re

from extractors.note import Span

# A line this long was probably wrapped, so a capital on the next one proves nothing.
_WRAPPED_LINE = 55
_POSSIBLE_END = re.compile(r"[.!?\n](?:(?<=\n)\s*+|[\"'”’)]*+\s++)")
_ABBREVIATION = re.compile(
    r"(?:\b(?:[A-Z]|Mrs?|Ms|Dr|St|[Nn]o|[Ss]ec|[Aa]rt|[Cc]l|[Pp]ara|vs?|cf|ca?|[Aa]pprox|[Ii]ncl|[Ee]xcl|[Ee]st|[Mm]ax|[Mm]in"
    r"|Jan|Feb|Mar|Apr|Aug|Sept?|Oct|Nov|Dec)|[A-Za-z]\.[A-Za-z])$"
)
_SHORTENED_WORD = re.compile(r"\b(?:Inc|Corp|Co|Ltd|LLC|LLP|etc|mos?|yrs?|pct|mil|cent)$")
_LABEL = re.compile(r"[^\W\d][\w &/'’()%-]{0,40}(?::| [-–—=] )")
_UNFINISHED = re.compile(r"(?:[,(]|\b(?:the|an?|of|to|for|and|or|in|on|at|by|with|is|was|are|that|from|under))\s*$")


def sentence_spans(text: str) -> list[Span]:
    """`text` is free of markup. Lines that are not one sentence, such as `label: value` lines, are kept apart."""
    spans, start = [], 0
    for stop in _POSSIBLE_END.finditer(text):
        if stop.end() < len(text) and _ends_sentence(text, *stop.span()):
            spans.append((start, stop.start() + len(stop[0].rstrip())))
            start = stop.end()
    return [*spans, (start, len(text))]


def _ends_sentence(text: str, start: int, end: int) -> bool:
    if text[start] == ".":
        word = text[max(0, start - 8) : start]
        return not _ABBREVIATION.search(word) and (text[end].isupper() or not _SHORTENED_WORD.search(word))
    if text[start] != "\n":
        return True
    line = text[max(0, start - _WRAPPED_LINE) : start].rpartition("\n")[2]
    if _UNFINISHED.search(line):
        return False
    if _LABEL.match(text, end):
        return True
    return text[end].isupper() and not line.rstrip().endswith(":") and len(line) < _WRAPPED_LINE
