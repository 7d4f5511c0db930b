"""The body that Outlook keeps as compressed RTF, which most often only wraps the message's HTML."""

import re
from collections.abc import Iterator
from html import escape

from compressed_rtf import decompress

from extractors.parsing.parser import UnreadableNote

_TOKEN = re.compile(
    r"\\(?P<word>[a-zA-Z]+)(?P<number>-?\d{1,9})? ?"
    r"|(?P<bytes>(?:\\'[0-9a-fA-F]{2})+)"
    r"|\\(?P<sign>.)"
    r"|(?P<brace>[{}])"
    r"|(?P<text>[^\\{}\r\n]+)",
    re.DOTALL,
)
_HEADER_LENGTH = 200  # characters, within which Outlook says what the RTF was made from
_UTF16_UNITS = 0x10000  # `\u` has a signed number of 16 bits
_CODE_PAGE = re.compile(r"\\ansicpg(\d+)")
_NO_TEXT = ("fonttbl", "colortbl", "stylesheet", "info", "pict", "object", "pntext", "header", "footer")
_UNSEEN = {"strike", "striked", "v", "deleted"}
_SWITCHES = {*_UNSEEN, "super", "htmlrtf"}
_SIGNS = {"tab": " ", "cell": " ", "emdash": "—", "endash": "–", "lquote": "‘", "rquote": "’", "ldblquote": "“"}
_SIGNS |= {"rdblquote": "”", "bullet": "•", "~": "\xa0", "_": "-", "\\": "\\", "{": "{", "}": "}"}
_BREAKS = {"par": "<br><br>", "line": "<br>", "row": "<br>"}


def rtf_as_html(compressed: bytes) -> str:
    """The body as HTML, without what is struck or hidden. Empty if it was made from the plain body."""
    try:
        source: str = decompress(compressed).decode("latin-1")
    except Exception:  # the library raises no narrower kind
        raise UnreadableNote("Its body is damaged. Save it again from Outlook.") from None
    header = source[:_HEADER_LENGTH]
    if "\\fromtext" in header:
        return ""
    as_html = _unwrapped if "\\fromhtml" in header else _converted
    html = "".join(as_html(word, text, switches) for word, text, switches in _shown_tokens(source))
    return html.encode("utf-16", "surrogatepass").decode("utf-16", "replace")  # joins the halves of a pair


def _shown_tokens(source: str) -> Iterator[tuple[str, str, set[str]]]:
    """For each token that is not skipped or hidden: its control word, its text, and the switches that are on."""
    code_page = _CODE_PAGE.search(source)
    encoding = f"cp{code_page[1]}" if code_page else "cp1252"
    groups: list[set[str]] = [set()]  # the switches that are on in each open group
    stand_ins = 0  # letters that repeat a Unicode one for old programs
    stand_ins_each = 1
    for token in _TOKEN.finditer(source):
        word = token["word"] or token["sign"] or ""
        switches = groups[-1]
        text = token["text"] or _SIGNS.get(word, "")
        if token["bytes"]:
            text = bytes.fromhex(token["bytes"].replace("\\'", "")).decode(encoding, "replace")
        text = text[stand_ins:]
        stand_ins = 0
        if token["brace"] == "{":
            groups.append(set(switches))
        elif token["brace"] and len(groups) > 1:
            groups.pop()
        elif word == "u":
            text = chr(int(token["number"] or 0) % _UTF16_UNITS)
            stand_ins = stand_ins_each
        elif word == "uc":
            stand_ins_each = int(token["number"] or 1)
        elif word:
            _switch(switches, word, is_on=token["number"] != "0")
        if not switches & {"skipped", "htmlrtf", *_UNSEEN}:
            yield word, text, switches


def _unwrapped(word: str, text: str, switches: set[str]) -> str:
    """The HTML for a token of RTF that wraps HTML."""
    if word in _BREAKS:
        return "\n"
    return text if "tag" in switches else escape(text)


def _converted(word: str, text: str, switches: set[str]) -> str:
    """The HTML for a token of ordinary RTF."""
    if text and "super" in switches:
        return f"<sup>{escape(text)}</sup>"
    return _BREAKS.get(word, escape(text))


def _switch(switches: set[str], word: str, *, is_on: bool) -> None:
    """Changes a group's switches as a control word says."""
    if word == "*" or word in _NO_TEXT:
        switches.add("skipped")
    elif word == "htmltag":
        switches -= {"skipped", "htmlrtf"}
        switches.add("tag")
    elif word == "plain":
        switches -= {*_UNSEEN, "super"}
    elif word == "nosupersub":
        switches.discard("super")
    elif word in _SWITCHES and is_on:
        switches.add(word)
    elif word in _SWITCHES:
        switches.discard(word)
