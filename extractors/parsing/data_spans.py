"""The parts of a note that are data for a program, which nobody reads.

Each pattern consumes a whole run and never goes back, so the cost is linear. Short data stays: it may be a sample.
"""

import re
from collections.abc import Iterator

from extractors.note import Span

MIN_ENCODED = 1000  # characters
MIN_STRUCTURED = 2000
_MIN_LINE = 60  # of wrapped base64
_DATA_URI = re.compile(r"base64,[A-Za-z0-9+/=]{100,}")
_BASE64 = r"[A-Za-z0-9+/=_-]"
_LINE = rf"{_BASE64}{{{_MIN_LINE},}}+"
_BASE64_LINES = re.compile(rf"(?<!{_BASE64}){_LINE}(?: *+\n[\s>]*+(?:{_LINE}|[A-Za-z0-9+/]*+==?$))*+", re.MULTILINE)
_UNSPACED = r"[!-Z\\^-{}~]"  # ASCII, without the brackets of links and the bars of tables
_UNSPACED_RUN = re.compile(rf"(?<!{_UNSPACED}){_UNSPACED}{{{MIN_STRUCTURED},}}+")
_SVG_PATH = re.compile(r"""=["'][Mm][\d\s.,+\-MmLlHhVvCcSsQqTtAaZze]{300,}+""")
_DRAWING = re.compile(r"^(?:%%\n)?#+ Drawing\n```(?:compressed-)?json", re.MULTILINE)
# By its tokens, so that JSON Lines, JSON that was cut short and JSON in a callout count too.
_JSON = re.compile(r'[\[{](?:[\s>\[\]{},:]++|"(?:[^"\\\n]++|\\.)*+"|-?\d[\d.eE+-]*+|true|false|null)++')
_PICTURE = re.compile(r"<(svg|mxfile|mxGraphModel)\b.*?(?:</\1>|\n\n(?!\s*+<)|\Z)", re.DOTALL)
_XML_TAG = re.compile(r"<[^<>]*+>")
# Most notes have no long run, and translating their bytes shows that much faster than a regex does.
_AS_BASE64, _AS_UNSPACED = (
    b"".join(b"x" if re.match(characters, chr(byte)) else b" " for byte in range(256))
    for characters in (_BASE64, _UNSPACED)
)


def encoded_spans(text: str, is_drawing: bool) -> list[Span]:
    """Base64, compressed drawings and the like. They hold no words."""
    spans = [found.span() for found in _DATA_URI.finditer(text)]
    if is_drawing and (drawing := _DRAWING.search(text)):
        spans.append((drawing.start(), len(text)))
    if len(text) >= MIN_ENCODED:
        spans += [found.span() for found in _SVG_PATH.finditer(text)]
        if b"x" * _MIN_LINE in text.encode().translate(_AS_BASE64):
            runs = (run for run in _BASE64_LINES.finditer(text) if len(run[0]) >= MIN_ENCODED)
            spans += [run.span() for run in runs if _is_mixed(run[0])]
    return spans


def structured_spans(words: str, code_blocks: list[Span]) -> list[Span]:
    """JSON, a picture's tags and minified text, in a note's text without its encoded spans. They may hold keywords."""
    if len(words) < MIN_STRUCTURED:
        return []
    spans = list(_json_spans(words))
    if b"x" * MIN_STRUCTURED in words.encode().translate(_AS_UNSPACED):
        spans += [run.span() for run in _UNSPACED_RUN.finditer(words) if _is_mixed(run[0])]
    spans += [(start, end) for start, end in code_blocks if words.startswith("```compressed", start)]
    for picture in _PICTURE.finditer(words) if "<svg" in words or "<mx" in words else ():
        if len(picture[0]) >= MIN_STRUCTURED:
            spans += [tag.span() for tag in _XML_TAG.finditer(words, *picture.span())]
    return spans


def _json_spans(words: str) -> Iterator[Span]:
    for run in _JSON.finditer(words):
        # A quotation or a number after the last bracket opens the next paragraph.
        length = max(run[0].rfind("}"), run[0].rfind("]")) + 1
        if len(run[0]) - length >= MIN_STRUCTURED:
            length = len(run[0].rstrip())
        if length >= MIN_STRUCTURED and "," in run[0]:
            yield run.start(), run.start() + length


def _is_mixed(run: str) -> bool:
    """A rule of dashes or a long word is not data."""
    return bool(re.search(r"[A-Za-z]", run) and re.search(r"\d|[a-z][A-Z]", run))
