"""An e-mail: its subject, who wrote to whom and when, its body, and then the files attached to it."""

import mimetypes
import re
from codecs import BOM_UTF8
from collections.abc import Callable
from dataclasses import dataclass, field
from email import errors, message_from_bytes, policy
from email.message import EmailMessage
from pathlib import PurePath
from quopri import decodestring
from typing import Any

from extractors.note import ATTACHED, Note, Problem
from extractors.parsing.parser import UnreadableNote
from extractors.readers.composing import PARTLY_READ, Paragraph, composed, one_line, with_headings
from extractors.readers.mail.html_text import html_text
from extractors.readers.mail.joining import joined
from extractors.readers.mail.parts import ends_abruptly, holds_a_scan, may_be_a_scan, part_bytes, part_text
from extractors.readers.mail.quotes import is_reply, quoted_spans

MAX_DEPTH = 10  # of messages within messages
MAX_FILES = 100
MAX_FILE_BYTES = 50_000_000

_HEADERS = ("From", "To", "Cc", "Date")
_MAIL_SUFFIXES = (".eml", ".msg")
_ENCRYPTED = ("multipart/encrypted", "application/pkcs7-mime", "application/x-pkcs7-mime")
# How their content types end.
_NOT_DOCUMENTS = ("signature", "vcard", "calendar", "/ics", "pgp-keys", "-status", "-notification", "applefile")
_WHOLE_SENTENCES = re.compile(r".*(?:[.!?]\s|\n\n)(?=.)", re.DOTALL)
_MAX_NAME = 200
_CUT_OFF = "It is cut off before its end. Save it again from your mail program."
_SCAN = "A picture as large as a page, perhaps a scan, is not read{}. Save it as a PDF, for OCR."


def read_mail(name: str, data: bytes, read_document: Callable[[str, bytes], Note]) -> Note:
    """The `Note` of an `.eml` or `.msg` file. `read_document` reads an attached file that is no e-mail."""
    try:
        return _MailReader(read_document).message(_parsed(name, data), 0)
    except IndexError:  # how the library fails on some broken addresses
        raise UnreadableNote("One of its headers is damaged. Save it again from your mail program.") from None
    except RecursionError:
        raise UnreadableNote("Its parts are nested too deeply. Save the message that matters by itself.") from None


def _parsed(name: str, data: bytes) -> EmailMessage:
    if name.lower().endswith(".msg"):
        from extractors.readers.mail.outlook import outlook_message

        return outlook_message(data)
    message = message_from_bytes(data.removeprefix(BOM_UTF8).lstrip(), policy=policy.default)
    if not any(header in message for header in ("Subject", *_HEADERS)):
        raise UnreadableNote("It has no sender, date or subject, so it is not an e-mail. Save it again as .eml.")
    return message


@dataclass
class _Contents:
    """What a walk through a message's parts finds."""

    paragraphs: list[Paragraph] = field(default_factory=list)
    files: list[Any] = field(default_factory=list)
    unread: list[str] = field(default_factory=list)  # the messages of findings
    cut_part: Any = None  # the part in which the file stops short
    text_is_cut: bool = False


class _MailReader:
    def __init__(self, read_document: Callable[[str, bytes], Note]) -> None:
        self._read_document = read_document
        self._files_read = 0

    def message(self, message: EmailMessage, depth: int, *, is_cut: bool = False) -> Note:
        """A message's own text, and then its attached files. `depth` counts the messages around it."""
        is_cut = is_cut or _lacks_its_end(message)
        contents = _Contents(cut_part=_unfinished_part(message) if is_cut else None)
        _gather(message, contents)
        if is_cut or contents.text_is_cut:
            contents.unread.append(_CUT_OFF)
        own = _own_text(message, contents, subject_level=2 if depth else 1)
        attached = [self._attached(part, depth + 1, is_cut=part is contents.cut_part) for part in contents.files]
        whole = joined([own, *attached])
        whole.title = own.title
        return whole

    def _attached(self, part: Any, depth: int, is_cut: bool) -> Note:
        """An attached file under a heading with its name. If it cannot be read, an empty note that says why."""
        name = _file_name(part)
        try:
            note = self._read(part, name, depth, is_cut)
        except UnreadableNote as error:
            return composed([], [Problem(PARTLY_READ, None, f"The attached {name} is not read. {error}")])
        title = f"{ATTACHED}{name}" + (" (read by OCR)" if note.ocr_pages else "")
        heading = composed([Paragraph(title, 2)])
        heading.not_prose = [(heading.text.index(" ") + 1, len(heading.text))]  # a file's name states nothing
        for chunk in note.chunks:
            chunk.heading = f"{title} > {chunk.heading}" if chunk.heading else title
        note.problems = [
            Problem(found.kind, None, f"In the attached {name}: {found.message}") for found in note.problems
        ]
        return joined([heading, note])

    def _read(self, part: Any, name: str, depth: int, is_cut: bool) -> Note:
        """The `Note` of an attached file or message. Raises `UnreadableNote`."""
        self._files_read += 1
        if self._files_read > MAX_FILES or depth > MAX_DEPTH:
            raise UnreadableNote(f"It is past the limit of {MAX_FILES} files, {MAX_DEPTH} deep. Save it in the vault.")
        if part.get_content_maintype() == "message" and part.is_multipart():
            return self.message(_forwarded(part), depth, is_cut=is_cut)
        if is_cut:
            raise UnreadableNote("Its end is missing.")
        data = part_bytes(part)
        if len(data) > MAX_FILE_BYTES:
            raise UnreadableNote(f"It is over the limit of {MAX_FILE_BYTES // 10**6} MB. Save it in the vault.")
        if name.lower().endswith(_MAIL_SUFFIXES):
            return self.message(_parsed(name, data), depth)
        if part.get_content_type() == "text/html":
            return composed(with_headings(html_text(part_text(part))))
        if part.get_content_type() == "text/plain" and part.get_content_charset() and name.lower().endswith(".txt"):
            data = part_text(part).encode("utf-8-sig", "replace")
        return self._read_document(name, data)


def _own_text(message: EmailMessage, contents: _Contents, subject_level: int) -> Note:
    """A message's subject, headers and body.

    What it quotes, and a cut-off sentence, can be searched but give no value.
    """
    subject = one_line(message.get("Subject", ""))
    head = [Paragraph(subject, subject_level)]
    head += [Paragraph(f"{name}: {one_line(message[name])}") for name in _HEADERS if message[name]]
    problems = [Problem(PARTLY_READ, None, cause) for cause in dict.fromkeys(contents.unread)]
    note = composed(head + contents.paragraphs, problems)
    body_start = len(composed(head).text)
    body = note.text[body_start:]
    note.not_prose += [(body_start + start, body_start + end) for start, end in quoted_spans(body, subject)]
    if is_reply(subject):  # its subject is the earlier message's
        note.not_prose.append((note.text.index(" ") + 1, note.text.index("\n")))
    if contents.text_is_cut:
        whole_sentences = _WHOLE_SENTENCES.match(body)
        cut_sentence_start = whole_sentences.end() if whole_sentences else 0
        note.not_prose.append((body_start + cut_sentence_start, len(note.text)))
    return note


def _gather(part: Any, contents: _Contents) -> None:
    """Adds to `contents` the text and the files of a part, and of the parts within it."""
    kind = part.get_content_type()
    if kind in _ENCRYPTED:
        raise UnreadableNote("It is encrypted, or sealed by S/MIME. Save a decrypted copy, or print it to PDF.")
    if kind.startswith("multipart/") and not part.is_multipart():
        raise UnreadableNote("It is damaged: its parts cannot be told apart. Save it again from your mail program.")
    if kind == "multipart/alternative":
        # The last is what a mail program shows. The plain one may be empty, or say only "view this in a browser".
        known = len(contents.paragraphs)
        for version in reversed(part.get_payload()):
            _gather(version, contents)
            if len(contents.paragraphs) > known:
                break
    elif kind.startswith("multipart/"):
        for inner in part.get_payload():
            _gather(inner, contents)
    elif kind in ("text/plain", "text/html") and not part.is_attachment():
        _gather_text(part, contents)
    elif kind.startswith("image/"):
        if may_be_a_scan(part_bytes(part), is_attached=part.is_attachment()):
            contents.unread.append(_SCAN.format(f": {_file_name(part)}"))
    elif not kind.endswith(_NOT_DOCUMENTS):
        contents.files.append(part)


def _gather_text(part: Any, contents: _Contents) -> None:
    text = part_text(part)
    paragraphs = [Paragraph(text.strip())]
    if part.get_content_subtype() == "html":
        paragraphs = list(with_headings(html_text(text)))
        if holds_a_scan(text):
            contents.unread.append(_SCAN.format(""))
    contents.paragraphs += [paragraph for paragraph in paragraphs if paragraph.text]
    if part is contents.cut_part or ends_abruptly(part, text):
        contents.text_is_cut = True


def _lacks_its_end(part: Any) -> bool:
    return any(isinstance(defect, errors.CloseBoundaryNotFoundDefect) for defect in part.defects)


def _unfinished_part(part: Any) -> Any:
    """The part in which a message is cut off. None if the cut falls between two parts."""
    while part.get_content_maintype() == "multipart" and part.is_multipart():
        if not (_lacks_its_end(part) and part.get_payload()):
            return None
        part = part.get_payload()[-1]
    return part


def _forwarded(part: Any) -> Any:
    """The message inside a `message/*` part. The library takes an encoded one for a body without headers."""
    inner = part.get_payload(0)
    encoding = part.get("Content-Transfer-Encoding", "").strip().lower()
    if encoding == "base64" and not inner.keys():
        inner["Content-Transfer-Encoding"] = encoding
        return _parsed("", part_bytes(inner))
    if encoding == "quoted-printable":
        return _parsed("", decodestring(inner.as_bytes(policy=policy.compat32.clone(max_line_length=None))))
    return inner


def _file_name(part: Any) -> str:
    """A part's file name. One without a suffix gets that of its content type."""
    name = "".join(filter(str.isprintable, one_line(part.get_filename() or "")))[-_MAX_NAME:]
    if part.get_content_maintype() == "message":
        return name or "message"
    if PurePath(name).suffix[1:2].isalpha():
        return name
    return (name or "file") + (mimetypes.guess_extension(part.get_content_type()) or ".bin")
