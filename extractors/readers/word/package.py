"""The XML parts of a Word file, unpacked within limits."""

import posixpath
import zlib
from io import BytesIO
from typing import Any
from zipfile import BadZipFile, ZipFile

from lxml import etree

from extractors.parsing.parser import UnreadableNote
from extractors.readers.limits import MAX_UNPACKED_BYTES

W = "{http://schemas.openxmlformats.org/wordprocessingml/2006/main}"
ON = ("true", "1", "on")
_STRICT_W = b"http://purl.oclc.org/ooxml/wordprocessingml/main"
_OLE_FILE = b"\xd0\xcf\x11\xe0"
_MAX_DIGITS = 9
_DAMAGED = "It is damaged, or not a Word file. Open it in Word, and save it again as .docx."


def word_parts(data: bytes) -> dict[str, Any]:
    """The roots of `document`, `styles`, `numbering`, `footnotes` and `endnotes`. One that is absent is empty."""
    if data.startswith(_OLE_FILE):
        raise UnreadableNote("It has a password, or is an old .doc file. Save it as .docx, without a password.")
    try:
        with ZipFile(BytesIO(data)) as archive:
            main = _related(archive, "").get("officeDocument", "word/document.xml")
            related = _related(archive, main) | {"document": main}
            names = ("document", "styles", "numbering", "footnotes", "endnotes")
            parts = {name: _root(archive, related.get(name, f"word/{name}.xml")) for name in names}
    except UnreadableNote:
        raise
    except (BadZipFile, EOFError, OSError, RuntimeError, ValueError, zlib.error, etree.XMLSyntaxError):
        raise UnreadableNote(_DAMAGED) from None
    if parts["document"].tag != f"{W}document":
        raise UnreadableNote(_DAMAGED)
    return parts


def setting(element: Any, path: str) -> str | None:
    """The value at a path such as `pPr/pStyle`. It is "true" for an element with no value, and None for no element."""
    found = None if element is None else element.find(W + path.replace("/", f"/{W}"))
    return None if found is None else str(found.get(f"{W}val", "true"))


def number(element: Any, path: str, default: int) -> int:
    """The whole number at a path, or else the default."""
    value = setting(element, path) or ""
    return int(value) if value.isdecimal() and len(value) <= _MAX_DIGITS else default


def _related(archive: ZipFile, part: str) -> dict[str, str]:
    """The names of the parts that a part refers to, by their kind, such as `styles`."""
    folder, name = posixpath.split(part)
    related = {}
    for relation in _root(archive, posixpath.join(folder, "_rels", f"{name}.rels")):
        kind = posixpath.basename(relation.get("Type", ""))
        related[kind] = posixpath.join(folder, relation.get("Target", "")).lstrip("/")
    return related


def _root(archive: ZipFile, name: str) -> Any:
    """The root element of a part, or an empty element if the file has no such part."""
    try:
        entry = archive.getinfo(name)
    except KeyError:
        return etree.Element("absent")
    if entry.file_size > MAX_UNPACKED_BYTES:
        raise UnreadableNote(f"Unpacked, its text is over the limit of {MAX_UNPACKED_BYTES // 10**6} MB. Split it.")
    with archive.open(entry) as file:
        xml = file.read(entry.file_size + 1)  # a plain `read()` would unpack all of an entry that understates its size
    parser = etree.XMLParser(resolve_entities=False, no_network=True, remove_comments=True, remove_pis=True)
    root: Any = etree.fromstring(xml.replace(_STRICT_W, W[1:-1].encode()), parser)
    if root.getroottree().docinfo.doctype:
        raise UnreadableNote("It declares XML entities, which Word never does. Save it again from Word.")
    return root
