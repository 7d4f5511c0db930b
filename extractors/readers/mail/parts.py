"""What one part of an e-mail holds: its text, or a picture that may be a page."""

import re
from base64 import b64decode
from email import errors
from io import BytesIO
from typing import Any

import webencodings
from PIL import Image

from extractors.readers.composing import with_newlines
from extractors.readers.limits import check_length
from extractors.readers.plain_text import decoded

_PAGE_PIXELS = (500, 700)  # the shorter side and the longer
_LOGO_BYTES = 30_000
_PICTURE_IN_HTML = re.compile(r"data:image/[\w+.-]+;base64,((?:[A-Za-z0-9+/]{4})++)")
_FLOWED_LINE = re.compile(r"(?P<marks>>*) ?(?P<words>.*)")
_SIGNATURE_RULE = "-- "
_BROKEN_BASE64 = (errors.InvalidBase64PaddingDefect, errors.InvalidBase64LengthDefect)
_OPEN_ENDED_HTML = re.compile(r"<[a-z/][^<>]*\Z", re.IGNORECASE)


def part_text(part: Any) -> str:
    """The text of a part, decoded, and with the lines that a mail program wrapped joined again."""
    data = part_bytes(part)
    check_length(len(data))
    text = with_newlines(_in_charset(data, part.get_content_charset("utf-8")))
    if str(part.get_param("format", "")).lower() == "flowed" and part.get_content_subtype() == "plain":
        return _unflowed(text, deletes_space=str(part.get_param("delsp", "")).lower() == "yes")
    return text


def _in_charset(data: bytes, label: str) -> str:
    # As in a browser, iso-8859-1 means windows-1252.
    known = webencodings.lookup("utf-8" if label in ("us-ascii", "ascii") else label)
    try:
        if known and known.name != "replacement":
            return str(known.codec_info.decode(data)[0])
        return data.decode(label)
    except (LookupError, ValueError):  # it names the wrong encoding
        return decoded(data)


def part_bytes(part: Any) -> bytes:
    data: bytes = part.get_payload(decode=True) or b""
    if any(isinstance(defect, errors.InvalidBase64LengthDefect) for defect in part.defects):
        return b64decode(data[:-1])  # the library left it encoded, for the sake of one odd letter
    return data


def ends_abruptly(part: Any, text: str) -> bool:
    """Whether the encoding or the HTML of a part that was read stops halfway."""
    if any(isinstance(defect, _BROKEN_BASE64) for defect in part.defects):
        return True
    if part.get("Content-Transfer-Encoding", "").lower() == "quoted-printable" and part.get_payload().endswith("="):
        return True
    if part.get_content_subtype() != "html":
        return False
    is_left_open = "<html" in text.lower() and not text.rstrip().endswith(">") and "</html" not in text.lower()
    return is_left_open or bool(_OPEN_ENDED_HTML.search(text))


def _unflowed(text: str, *, deletes_space: bool) -> str:
    """The text with its wrapped lines joined. By RFC 3676, a line that ends in a space goes on in the next."""
    pieces = []
    open_marks = None
    for line in text.split("\n"):
        found = _FLOWED_LINE.match(line)
        assert found
        marks, words = found.groups()
        if marks != open_marks:
            pieces.append(f"\n{marks} " if marks else "\n")
        flows = words.endswith(" ") and words != _SIGNATURE_RULE
        pieces.append(words[:-1] if flows and deletes_space else words)
        open_marks = marks if flows else None
    return "".join(pieces)[1:]


def may_be_a_scan(picture: bytes, *, is_attached: bool) -> bool:
    """Whether a picture is large enough to be a page. Mail programs attach a signature's logo too."""
    is_heavy = len(picture) > _LOGO_BYTES
    try:
        sides = sorted(Image.open(BytesIO(picture), formats=("PNG", "JPEG", "GIF", "TIFF", "BMP", "WEBP")).size)
    except Image.DecompressionBombError:
        return True
    except (OSError, ValueError):
        return is_heavy
    return (is_attached and is_heavy) or all(side >= least for side, least in zip(sides, _PAGE_PIXELS, strict=True))


def holds_a_scan(html: str) -> bool:
    """Whether a picture that is written into the HTML may be a page."""
    return any(may_be_a_scan(b64decode(found), is_attached=False) for found in _PICTURE_IN_HTML.findall(html))
