"""The body that Outlook keeps as compressed RTF, which most often only wraps the message's HTML."""

import re
from html import escape

from compressed_rtf import decompress

from extractors.parsing.parser import UnreadableNote

_TOKEN = re.compile(
    r"\\(?P<word>[a-zA-Z]+)(?P<number>-?\d{1,9})? ?|(?P<bytes>(?:\\'[0-9a-fA-F]{2})+)|\\(?P<sign>.)"
    r"|(?P<brace>[{}])|(?P<text>[^\\{}\r\n]+)",
    re.DOTALL,
)
_CODE_PAGE = re.compile(r"\\ansicpg(\d+)")
_NO_TEXT = ("fonttbl", "colortbl", "stylesheet", "info", "pict", "object", "pntext", "header", "footer")
_UNSEEN = {"strike", "striked", "v", "deleted"}
_SWITCHES = {*_UNSEEN, "super", "htmlrtf"}
_SIGNS = {"tab": " ", "cell": " ", "emdash": "—", "endash": "–", "lquote": "‘", "rquote": "’", "ldblquote": "“"}
_SIGNS |= {"rdblquote": "”", "bullet": "•", "~": "\xa0", "_": "-", "\\": "\\", "{": "{", "}": "}"}
_BREAKS = {"par": "<br><br>", "line": "<br>", "row": "<br>"}


def rtf_as_html(compressed: bytes) -> str:
    try:
        source: str = decompress(compressed).decode("latin-1")
    except Exception:  # the library raises no narrower kind
        raise UnreadableNote("Its body is damaged. Save it again from Outlook.") from None
    if "\\fromtext" in source[:200]:
        return ""
    wraps_html = "\\fromhtml" in source[:200]
    encoding = f"cp{found[1]}" if (found := _CODE_PAGE.search(source)) else "cp1252"
    groups: list[set[str]] = [set()]  # the switches that are on in each open group
    pieces = []
    stand_ins = 0  # letters that repeat a Unicode one for old programs
    stand_ins_each = 1
    for token in _TOKEN.finditer(source):
        word = token["word"] or token["sign"]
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
            text = chr(int(token["number"] or 0) % 0x10000)
            stand_ins = stand_ins_each
        elif word == "uc":
            stand_ins_each = int(token["number"] or 1)
        elif word:
            _switch(switches, word, is_on=token["number"] != "0")
        if switches & {"skipped", "htmlrtf", *_UNSEEN}:
            continue
        if wraps_html:
            pieces.append("\n" if word in _BREAKS else text if "tag" in switches else escape(text))
        else:
            pieces.append(
                f"<sup>{escape(text)}</sup>" if text and "super" in switches else _BREAKS.get(word, escape(text))
            )
    return "".join(pieces).encode("utf-16", "surrogatepass").decode("utf-16", "replace")


def _switch(switches: set[str], word: str, *, is_on: bool) -> None:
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
