"""A `.txt` file, line for line."""

import chardet

from extractors.note import Note
from extractors.parsing.parser import UnreadableNote
from extractors.readers.composing import Paragraph, composed, with_newlines
from extractors.readers.limits import check_length


def read_plain_text(data: bytes) -> Note:
    return composed([Paragraph(with_newlines(decoded(data)))])


def decoded(data: bytes) -> str:
    """The text of some bytes, in the encoding that they seem to have."""
    check_length(len(data))
    found = chardet.detect(
        data, encoding_era=chardet.EncodingEra.MODERN_WEB, prefer_superset=True, max_bytes=len(data) + 1
    )
    if found["encoding"] is None:
        raise UnreadableNote("It is not text in any known encoding. Save it as UTF-8.")
    return data.decode(found["encoding"], "replace")
