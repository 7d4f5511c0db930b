"""From an attachment's bytes to a `Note`. Light to import: a reader and its library load when first needed."""

from functools import partial
from pathlib import PurePath

from extractors.note import Note
from extractors.parsing.parser import UnreadableNote


def read_attachment(name: str, data: bytes, *, ocr: bool) -> Note:
    """The `Note` of a file, by the reader for its suffix. Raises `UnreadableNote`.

    With `ocr`, which needs the extra of that name, a PDF's scanned pages are read too.
    """
    if PurePath(name).suffix.lower() in (".eml", ".msg"):
        from extractors.readers.mail.message import read_mail

        return read_mail(name, data, partial(_read_document, ocr=ocr))
    return _read_document(name, data, ocr=ocr)


def _read_document(name: str, data: bytes, *, ocr: bool) -> Note:
    """The `Note` of a file that is no e-mail."""
    match suffix := PurePath(name).suffix.lower():
        case ".pdf":
            from extractors.readers.pdf.document import read_pdf

            return read_pdf(data, ocr=ocr)
        case ".docx":
            from extractors.readers.word.document import read_word

            return read_word(data)
        case ".canvas":
            from extractors.readers.canvas import read_canvas

            return read_canvas(data)
        case ".txt":
            from extractors.readers.plain_text import read_plain_text

            return read_plain_text(data)
    raise UnreadableNote(f"No reader takes {suffix} files.")
