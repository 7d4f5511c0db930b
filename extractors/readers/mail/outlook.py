"""Outlook's `.msg`, turned into the e-mail that it stands for."""

import mimetypes
import re
import struct
from email import headerregistry, policy
from email.message import EmailMessage
from email.utils import format_datetime
from io import BytesIO
from typing import Any

from olefile import OleFileIO
from oxmsg.domain import constants as ids
from oxmsg.properties import Properties
from oxmsg.storage import Storage

from extractors.parsing.parser import UnreadableNote
from extractors.readers.composing import one_line
from extractors.readers.mail.outlook_rtf import rtf_as_html
from extractors.readers.plain_text import decoded

_PROPERTY_BYTES = 16
# How many bytes come before the properties. An attached message should have the short header, and may have either.
_LONG_HEADER = 32
_SHORT_HEADER = 24
_ATTACHMENT_HEADER = 8
_INNER_MESSAGE = "__substg1.0_3701000D"
_DISPLAY_TO = 0x0E04
_DISPLAY_CC = 0x0E03
_COMPRESSED_RTF = 0x1009
_SHORT_FILE_NAME = 0x3704
_CONTENT_ID = 0x3712
_LOST_BYTES = re.compile("incomplete|out of range|less than declared")  # the library reads on past these
_DAMAGED = "It is damaged, or not an Outlook message. Save it again from Outlook."


def outlook_message(data: bytes) -> EmailMessage:
    try:
        with OleFileIO(BytesIO(data)) as file:
            storage = Storage.from_ole(file)
            if any(_LOST_BYTES.search(issue) for _, issue in file.parsing_issues):
                raise UnreadableNote(_DAMAGED)
        return _message(storage)
    except UnreadableNote:
        raise
    except (OSError, ValueError, LookupError, OverflowError, struct.error):
        raise UnreadableNote(_DAMAGED) from None


def _message(storage: Storage) -> EmailMessage:
    """The e-mail that a storage of the file holds, with its attachments."""
    header_size = _SHORT_HEADER if len(storage.properties_stream_bytes) % _PROPERTY_BYTES else _LONG_HEADER
    properties = Properties(storage, header_size)
    if _text(properties, ids.PID_MESSAGE_CLASS).lower() == "ipm.note.smime":
        raise UnreadableNote("It is encrypted, or sealed by S/MIME. Save a decrypted copy, or print it to PDF.")
    message = EmailMessage(_names_as_shown())
    for name, value in _headers(properties).items():
        if value:
            message[name] = value
    # The plain body comes last, because it holds struck and hidden words like any others.
    if html := _html(properties):
        message.set_content(html, "html")
    else:
        message.set_content((properties.str_prop_value(ids.PID_BODY) or "").rstrip("\0"))
    for attachment in storage.iter_attachment_storages():
        _attach(message, attachment)
    return message


def _headers(properties: Properties) -> dict[str, str]:
    sender = _text(properties, ids.PID_SENDER_NAME)
    address = _text(properties, ids.PID_SENDER_SMTP_ADDRESS) or _text(properties, ids.PID_SENDER_EMAIL_ADDRESS)
    sent = properties.date_prop_value(ids.PID_CLIENT_SUBMIT_TIME)
    return {
        "Subject": _text(properties, ids.PID_SUBJECT),
        "From": f"{sender} <{address}>" if "@" in address else sender,
        "To": _text(properties, _DISPLAY_TO),
        "Cc": _text(properties, _DISPLAY_CC),
        "Date": format_datetime(sent) if sent else "",
    }


def _text(properties: Properties, key: int) -> str:
    return one_line((properties.str_prop_value(key) or "").replace("\0", ""))


def _names_as_shown() -> Any:
    """A policy for headers. Outlook lists people by name, which need not parse as addresses."""
    registry: Any = headerregistry.HeaderRegistry()
    for name in ("from", "to", "cc"):
        registry.map_to_type(name, headerregistry.UnstructuredHeader)
    return policy.default.clone(header_factory=registry)


def _html(properties: Properties) -> str:
    """The message's body as HTML, from whichever property has it. Empty if it has only a plain body."""
    if data := properties.binary_prop_value(ids.PID_HTML):
        try:
            return data.decode(properties.body_encoding.replace("iso-8859-1", "cp1252"))
        except (LookupError, ValueError):
            return decoded(data)
    rtf = properties.binary_prop_value(_COMPRESSED_RTF)
    return properties.str_prop_value(ids.PID_BODY_HTML) or (rtf_as_html(rtf) if rtf else "")


def _attach(message: EmailMessage, storage: Storage) -> None:
    """Adds to the message one of its attachments: another message, or a file."""
    for inner in storage.storages:
        if inner.name == _INNER_MESSAGE and any(stream.name.startswith("__properties") for stream in inner.streams):
            message.add_attachment(_message(inner))
            return
    properties = Properties(storage, _ATTACHMENT_HEADER)
    name = properties.str_prop_value(ids.PID_ATTACH_LONG_FILENAME) or properties.str_prop_value(_SHORT_FILE_NAME) or ""
    name = one_line(name.replace("\0", ""))
    kind = mimetypes.guess_type(name)[0] or ""
    if not kind or kind.startswith("message/"):
        kind = "application/octet-stream"
    data = properties.binary_prop_value(ids.PID_ATTACH_DATA_BINARY) or b""
    disposition = "inline" if kind.startswith("image/") and properties.str_prop_value(_CONTENT_ID) else "attachment"
    message.add_attachment(data, *kind.split("/"), filename=name or "file", disposition=disposition)
