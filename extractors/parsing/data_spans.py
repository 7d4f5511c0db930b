"""The parts of a note that are data for a program, which nobody reads.

Each pattern consumes a whole run and never goes back, so the cost is linear. Short data stays: it may be a sample.
"""

import re
from collections.abc import Iterator

from extractors.note import Span

MIN_ENCODED = 1000  # characters
MIN_STRUCTURED = 2000
_MIN_BASE64_LINE = 60

_DATA_URI = re.compile(r"base64,[A-Za-z0-9+/=]{100,}")
_BASE64 = r"[A-Za-z0-9+/=_-]"
_FULL_LINE = rf"{_BASE64}{{{_MIN_BASE64_LINE},}}+"
_PADDED_LAST_LINE = r"[A-Za-z0-9+/]*+==?$"
_LINE_BREAK = r" *+\n[\s>]*+"  # with the next line's indent or quote marks
_BASE64_LINES = re.compile(
    rf"(?<!{_BASE64}){_FULL_LINE}(?:{_LINE_BREAK}(?:{_FULL_LINE}|{_PADDED_LAST_LINE}))*+", re.MULTILINE
)
_UNSPACED = r"[!-Z\\^-{}~]"  # ASCII, without the brackets of links and the bars of tables
_UNSPACED_RUN = re.compile(rf"(?<!{_UNSPACED}){_UNSPACED}{{{MIN_STRUCTURED},}}+")
_SVG_PATH = re.compile(r"""=["'][Mm][\d\s.,+\-MmLlHhVvCcSsQqTtAaZze]{300,}+""")  # as in d="M10 10 L20 20 ..."
_EXCALIDRAW_DATA = re.compile(r"^(?:%%\n)?#+ Drawing\n```(?:compressed-)?json", re.MULTILINE)

# By its tokens, so that JSON Lines, JSON that was cut short and JSON in a callout count too.
_JSON_PUNCTUATION = r"[\s>\[\]{},:]++"
_JSON_STRING = r'"(?:[^"\\\n]++|\\.)*+"'
_JSON_NUMBER = r"-?\d[\d.eE+-]*+"
_JSON = re.compile(rf"[\[{{](?:{_JSON_PUNCTUATION}|{_JSON_STRING}|{_JSON_NUMBER}|true|false|null)++")

# An SVG or draw.io picture. Without its closing tag, it ends before the first paragraph that starts with no tag.
_PICTURE = re.compile(r"<(svg|mxfile|mxGraphModel)\b.*?(?:</\1>|\n\n(?!\s*+<)|\Z)", re.DOTALL)
_XML_TAG = re.compile(r"<[^<>]*+>")
_LETTER = re.compile(r"[A-Za-z]")
_DIGIT_OR_INNER_CAPITAL = re.compile(r"\d|[a-z][A-Z]")


class _RunTest:
    """Tells whether a text has so many ASCII characters of one class in a row.

    Most notes have no such run, and translating their bytes shows that much faster than a regex does.
    """

    def __init__(self, character_class: str, length: int) -> None:
        member = re.compile(character_class)
        self._members_as_x = b"".join(b"x" if member.match(chr(byte)) else b" " for byte in range(256))
        self._run = b"x" * length

    def found_in(self, text: str) -> bool:
        return self._run in text.encode().translate(self._members_as_x)


_BASE64_LINE_TEST = _RunTest(_BASE64, _MIN_BASE64_LINE)
_UNSPACED_RUN_TEST = _RunTest(_UNSPACED, MIN_STRUCTURED)


def encoded_spans(text: str, is_drawing: bool) -> list[Span]:
    """Where the text has base64, an SVG path or, if it `is_drawing`, Excalidraw's data. These hold no words."""
    spans = [uri.span() for uri in _DATA_URI.finditer(text)]
    if is_drawing and (drawing := _EXCALIDRAW_DATA.search(text)):
        spans.append((drawing.start(), len(text)))
    if len(text) >= MIN_ENCODED:
        spans += [path.span() for path in _SVG_PATH.finditer(text)]
        spans += _base64_spans(text)
    return spans


def structured_spans(words: str, code_blocks: list[Span]) -> list[Span]:
    """Where the text has long JSON, minified or compressed text, or a picture's tags. These may hold keywords.

    `words` is a note's text with its encoded spans blanked.
    """
    if len(words) < MIN_STRUCTURED:
        return []
    compressed_blocks = [(start, end) for start, end in code_blocks if words.startswith("```compressed", start)]
    return [*_json_spans(words), *_minified_spans(words), *compressed_blocks, *_picture_tag_spans(words)]


def _base64_spans(text: str) -> Iterator[Span]:
    """Each long run of base64, on one line or wrapped."""
    if not _BASE64_LINE_TEST.found_in(text):
        return
    for run in _BASE64_LINES.finditer(text):
        if len(run[0]) >= MIN_ENCODED and _looks_like_data(run[0]):
            yield run.span()


def _json_spans(words: str) -> Iterator[Span]:
    """Each long run of JSON, up to its last closing bracket."""
    for found in _JSON.finditer(words):
        run = found[0]
        if len(run) < MIN_STRUCTURED or "," not in run:
            continue
        # A quotation or a number after the last bracket opens the next paragraph.
        length = max(run.rfind("}"), run.rfind("]")) + 1
        was_cut_short = len(run) - length >= MIN_STRUCTURED
        if was_cut_short:
            length = len(run.rstrip())
        if length >= MIN_STRUCTURED:
            yield found.start(), found.start() + length


def _minified_spans(words: str) -> list[Span]:
    """Each long run of data without a space."""
    if not _UNSPACED_RUN_TEST.found_in(words):
        return []
    return [run.span() for run in _UNSPACED_RUN.finditer(words) if _looks_like_data(run[0])]


def _picture_tag_spans(words: str) -> Iterator[Span]:
    """The tags of each large picture. The labels between them are left to be read."""
    if "<svg" not in words and "<mx" not in words:
        return
    for picture in _PICTURE.finditer(words):
        if len(picture[0]) >= MIN_STRUCTURED:
            for tag in _XML_TAG.finditer(words, *picture.span()):
                yield tag.span()


def _looks_like_data(run: str) -> bool:
    """Whether a run mixes letters with digits or inner capitals, as a rule of dashes or a long word does not."""
    return bool(_LETTER.search(run) and _DIGIT_OR_INNER_CAPITAL.search(run))
