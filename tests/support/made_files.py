"""Small PDF, Word and mail files, made by hand."""

import io
import struct
import zipfile
import zlib
from email.message import EmailMessage

import pypdfium2

WORD_NAMESPACES = (
    'xmlns:w="http://schemas.openxmlformats.org/wordprocessingml/2006/main" '
    'xmlns:mc="http://schemas.openxmlformats.org/markup-compatibility/2006"'
)


def lines(text, top=100, left=72, size=11):
    """Drawing commands for text as it is wrapped here. `top` is in points from the top of the page."""
    escaped = text.replace("(", r"\(").replace(")", r"\)").split("\n")
    return "".join(
        f"BT /F {size} Tf {left} {792 - top - 14 * at} Td ({line}) Tj ET\n" for at, line in enumerate(escaped) if line
    )


def scan(text):
    """Drawing commands for a picture of a page with this text."""
    picture = pypdfium2.PdfDocument(pdf(lines(text)))[0].render(scale=2, grayscale=True)
    pixels = zlib.compress(bytes(picture.buffer)).hex()
    return f"q 612 0 0 792 0 0 cm BI /W {picture.width} /H {picture.height} /BPC 8 /CS /G /F [/AHx /Fl] ID {pixels}> EI Q\n"


def pdf(*pages, page_keys="", trailer="", more_objects=()):
    """`more_objects` are numbered from 4. The font is object 3, and its `^` is the ligature fi."""
    first = 4 + len(more_objects)
    kids = " ".join(f"{first + 2 * at} 0 R" for at in range(len(pages)))
    objects = [
        "<< /Type /Catalog /Pages 2 0 R >>",
        f"<< /Type /Pages /Kids [{kids}] /Count {len(pages)} >>",
        "<< /Type /Font /Subtype /Type1 /BaseFont /Helvetica /Encoding << /BaseEncoding /WinAnsiEncoding /Differences [94 /fi] >> >>",
        *more_objects,
    ]
    for at, content in enumerate(pages):
        objects += [
            f"<< /Type /Page /Parent 2 0 R /MediaBox [0 0 612 792] /Resources << /Font << /F 3 0 R >> >> /Contents {first + 2 * at + 1} 0 R {page_keys} >>",
            stream(content),
        ]
    text = "%PDF-1.4\n"
    offsets = []
    for number, body in enumerate(objects, 1):
        offsets.append(len(text))
        text += f"{number} 0 obj\n{body}\nendobj\n"
    table = "".join(f"{offset:010} 00000 n \n" for offset in offsets)
    size = len(objects) + 1
    text += f"xref\n0 {size}\n0000000000 65535 f \n{table}trailer\n<< /Size {size} /Root 1 0 R {trailer} >>\nstartxref\n{len(text)}\n%%EOF"
    return text.encode("cp1252")


def stream(content, keys=""):
    return f"<< /Length {len(content)} {keys} >>\nstream\n{content}\nendstream"


def run(text):
    return f"<w:r><w:t>{text}</w:t></w:r>"


def word(body, prolog="", **parts):
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, xml in {"document": f"<w:body>{body}</w:body>", **parts}.items():
            archive.writestr(f"word/{name}.xml", f"{prolog}<w:{name} {WORD_NAMESPACES}>{xml}</w:{name}>")
    return file.getvalue()


def styled(text, properties):
    return f"<w:r><w:rPr>{properties}</w:rPr><w:t>{text}</w:t></w:r>"


def paragraph(*runs, style=""):
    return f'<w:p><w:pPr><w:pStyle w:val="{style}"/></w:pPr>{"".join(runs)}</w:p>'


def form_field(data):
    return f'<w:r><w:fldChar w:fldCharType="begin"><w:ffData>{data}</w:ffData></w:fldChar></w:r>'


def mail(body, subtype="plain", subject="Flour", **options):
    message = EmailMessage()
    message["Subject"] = subject
    message["From"] = "ada@example.org"
    message.set_content(body, subtype, **options)
    return message


STYLES = """
<w:style w:type="character" w:styleId="Cut"><w:rPr><w:strike/></w:rPr></w:style>
<w:style w:type="character" w:styleId="Heir"><w:basedOn w:val="Cut"/></w:style>
<w:style w:type="character" w:styleId="Back"><w:basedOn w:val="Cut"/><w:rPr><w:strike w:val="0"/></w:rPr></w:style>
<w:style w:type="character" w:styleId="Up"><w:rPr><w:vertAlign w:val="superscript"/></w:rPr></w:style>
<w:style w:type="paragraph" w:styleId="Old"><w:basedOn w:val="Old"/><w:rPr><w:strike/></w:rPr></w:style>
<w:style w:type="table" w:styleId="Gone"><w:rPr><w:vanish/></w:rPr></w:style>
<w:style w:type="table" w:styleId="Top"><w:tblStylePr w:type="firstRow"><w:rPr><w:dstrike/></w:rPr></w:tblStylePr></w:style>"""


def outlook(properties, attachments=()):
    """An Outlook message. `properties` map ids to text or bytes. An attachment is a name and bytes, or more properties."""
    return compound_file(_storage(properties, 32, attachments))


def _storage(properties, header, attachments=()):
    entries = {}
    table = bytes(header)
    for key, value in properties.items():
        kind, data = (0x1F, value.encode("utf-16-le")) if isinstance(value, str) else (0x102, value)
        entries[f"__substg1.0_{key:04X}{kind:04X}"] = data
        table += struct.pack("<HHIQ", kind, key, 6, len(data))
    for at, attached in enumerate(attachments):
        if isinstance(attached, dict):
            inner = _storage({}, 8) | {"__substg1.0_3701000D": _storage(attached, 24)}
        else:
            inner = _storage({0x3707: attached[0], 0x3701: attached[1]}, 8)
        entries[f"__attach_version1.0_#{at:08X}"] = inner
    return entries | {"__properties_version1.0": table}


def compound_file(root):
    """Microsoft's container, of at most 64 kB, for nested dictionaries of bytes."""
    end = -2
    free = -1
    sectors = ([], bytearray())
    small = ([], bytearray())
    entries = []

    def store(area, data, size):
        links, content = area
        first = len(links)
        count = -(-len(data) // size)
        links += [*range(first + 1, first + count), end][:count]
        content += data.ljust(count * size, b"\0")
        return first if count else end

    def add(name, value, sibling):
        entry = {"name": name, "kind": 2, "sibling": sibling, "child": free, "start": 0, "size": 0}
        entries.append(entry)
        number = len(entries) - 1
        if isinstance(value, dict):
            entry["kind"] = 1
            for item in value.items():
                entry["child"] = add(*item, entry["child"])
        else:
            start = store(small, value, 64) if len(value) < 4096 else store(sectors, value, 512)
            entry.update(start=start, size=len(value))
        return number

    def table(links):
        return struct.pack(f"<{len(links)}i", *links).ljust(-(-len(links) // 128) * 512, b"\xff")

    add("Root Entry", root, free)
    entries[0].update(kind=5, start=store(sectors, bytes(small[1]), 512), size=len(small[1]))
    directory = b""
    for entry in entries:
        name = entry["name"].encode("utf-16-le")
        directory += struct.pack("<64sHBBi", name, len(name) + 2, entry["kind"], 1, free)
        directory += struct.pack("<ii36xiQ", entry["sibling"], entry["child"], entry["start"], entry["size"])
    small_table = table(small[0])
    directory_start = store(sectors, directory, 512)
    small_start = store(sectors, small_table, 512)
    header = bytes.fromhex("d0cf11e0a1b11ae1") + struct.pack("<16x5H10x", 0x3E, 3, 0xFFFE, 9, 6)
    header += struct.pack(
        "<9i", 1, directory_start, 0, 4096, small_start, len(small_table) // 512, end, 0, len(sectors[0])
    )
    return header.ljust(512, b"\xff") + sectors[1] + table([*sectors[0], -3])


def table(*rows, style=""):
    body = "".join(f"<w:tr>{''.join(row)}</w:tr>" for row in rows)
    return f'<w:tbl><w:tblPr><w:tblStyle w:val="{style}"/></w:tblPr>{body}</w:tbl>'
