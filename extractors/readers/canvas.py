"""An Obsidian Canvas: its cards from top to bottom, then the labels of its arrows."""

from codecs import BOM_UTF8
from collections.abc import Iterator

import msgspec

from extractors.note import Link, Note
from extractors.parsing.markdown import read_structure
from extractors.parsing.parser import UnreadableNote
from extractors.readers.composing import Paragraph, composed, one_line, with_headings, with_newlines
from extractors.readers.limits import check_length
from ontology_packs.names import WIKILINK, wikilink_target


class _Part(msgspec.Struct):
    """A card, a group or an arrow."""

    x: float = 0
    y: float = 0
    text: str | None = None
    file: str | None = None
    url: str | None = None
    label: str | None = None


class _Canvas(msgspec.Struct):
    nodes: list[_Part] = []
    edges: list[_Part] = []


def read_canvas(data: bytes) -> Note:
    check_length(len(data))
    try:
        canvas = msgspec.json.decode(data.removeprefix(BOM_UTF8).strip() or b"{}", type=_Canvas, strict=False)
    except (msgspec.DecodeError, UnicodeDecodeError, RecursionError) as error:
        raise UnreadableNote(f"It is not a valid Canvas ({error}). Restore it from a backup.") from None
    parts = [*sorted(canvas.nodes, key=lambda card: (card.y, card.x)), *canvas.edges]
    note = composed(paragraph for part in parts for paragraph in _paragraphs(part))
    note.title = None  # a card's heading is that card's only
    note.not_prose += read_structure(note.text, 0).struck
    note.links += _links(note.text, parts)
    return note


def _links(text: str, parts: list[_Part]) -> Iterator[Link]:
    """The links of the file cards, and the wikilinks in the text of the others."""
    # A file's name may hold brackets or a `#`, which a wikilink cannot.
    files = {f"[[{part.file}]]": part.file for part in parts if part.file}
    for number, line in enumerate(text.split("\n"), 1):
        targets = [files[line]] if line in files else map(wikilink_target, WIKILINK.findall(line))
        yield from (Link(target, number) for target in targets if target)


def _paragraphs(part: _Part) -> Iterator[Paragraph]:
    if part.file:
        yield Paragraph(f"[[{part.file}]]")
    yield Paragraph(one_line(part.label or part.url or ""))
    yield from with_headings(with_newlines(part.text or ""))
