"""A Word file as it reads with all tracked changes accepted."""

import re
from collections.abc import Iterator
from itertools import chain, groupby, takewhile
from typing import Any

from extractors.note import Note, Problem
from extractors.parsing.parser import UnreadableNote
from extractors.readers.composing import PARTLY_READ, Paragraph, composed, one_line
from extractors.readers.signs import in_font, lowered_mark, raised_mark
from extractors.readers.tables import MAX_SPAN, TableCell, table_paragraphs
from extractors.readers.word.forms import control_text, field_text, is_placeholder, symbol_text
from extractors.readers.word.numbering import BULLET, Numbering
from extractors.readers.word.package import ON, W, number, setting, word_parts
from extractors.readers.word.styles import Look, Styles

# A fallback repeats its text box for old programs.
_FALLBACK = "{http://schemas.openxmlformats.org/markup-compatibility/2006}Fallback"
_DRAWING = "{http://schemas.openxmlformats.org/drawingml/2006/wordprocessingDrawing}"
_OLD_SHAPE = "{urn:schemas-microsoft-com:vml}shape"
_OLD_SIDE = re.compile(r"(?<![\w-])(?:width|height):\s*(\d{1,6}(?:\.\d+)?)(pt|in|cm|mm|px)")
_PER_INCH = {"emu": 914_400, "pt": 72, "in": 1, "cm": 2.54, "mm": 25.4, "px": 96}
_SCAN_SIDE = 4  # inches
_SCAN_AREA = 25  # square inches
_GONE = {_FALLBACK, *(W + name for name in ("del", "moveFrom", "pPr", "rPr", "sdtPr", "rt"))}
_SIGNS = {f"{W}tab": " ", f"{W}ptab": " ", f"{W}br": "\n", f"{W}cr": "\n", f"{W}noBreakHyphen": "-"}
_NOTE_MARKS = {f"{W}footnoteReference": "footnote", f"{W}endnoteReference": "endnote"}
_HEADING_STYLE = re.compile(r"heading ([1-9])")
_ITEM_LABEL = re.compile(rf"{BULLET}|\d{{1,3}}[.)]")
_MAX_HEADING = 150  # contracts set whole clauses in heading styles
_BODY_TEXT = 9  # as an outline level
_TOP_LEVEL = 2  # of a heading, since level 1 is the title's
_DEEPEST_LEVEL = 6
_DEEPEST_ITEM = 8
_SPACES_IN_A_HEADING = 6  # at most, if it ends as a sentence does


def read_word(data: bytes) -> Note:
    parts = word_parts(data)
    paragraphs = list(_WordReader(parts).whole())
    document = parts["document"]
    if not paragraphs and next(document.iter(f"{W}drawing", f"{W}pict"), None) is not None:
        raise UnreadableNote("It holds pictures and no text. Save it as a PDF, which OCR can read.")
    unread = []
    if next(document.iter(f"{W}altChunk", f"{W}object"), None) is not None:
        unread.append("A document that is embedded in it is not read. Save that in the vault, or the whole as a PDF.")
    if any(map(_fills_a_page, document.iter(f"{_DRAWING}inline", f"{_DRAWING}anchor", _OLD_SHAPE))):
        unread.append("A picture as large as a page, perhaps a scan, is not read. Save it as a PDF, for OCR.")
    return composed(paragraphs, [Problem(PARTLY_READ, None, message) for message in unread])


def _fills_a_page(drawing: Any) -> bool:
    """Whether a drawing is large enough to be a scanned page, and is no text box."""
    if (extent := drawing.find(f"{_DRAWING}extent")) is not None:
        sizes = [(size, "emu") for size in (extent.get("cx", ""), extent.get("cy", "")) if size.isdecimal()]
    else:
        sizes = _OLD_SIDE.findall(drawing.get("style", ""))
    sides = [float(size) / _PER_INCH[unit] for size, unit in sizes]
    is_large = len(sides) == 2 and min(sides) >= _SCAN_SIDE and sides[0] * sides[1] >= _SCAN_AREA
    return is_large and next(drawing.iter(f"{W}txbxContent"), None) is None


class _WordReader:
    def __init__(self, parts: dict[str, Any]) -> None:
        self._parts = parts
        self._styles = Styles(parts["styles"], parts["document"])
        self._numbering = Numbering(parts["numbering"])
        self._cited: dict[tuple[str, str], int] = {}

    def whole(self) -> Iterator[Paragraph]:
        """The body, and then the footnotes and endnotes that it cites."""
        yield from self._blocks(self._parts["document"])
        notes = {}
        for kind in _NOTE_MARKS.values():
            for note in self._parts[f"{kind}s"]:
                notes[kind, note.get(f"{W}id")] = note
        for key, mark in list(self._cited.items()):
            yield Paragraph(f"[^{mark}]: {self._flat(notes.get(key, ()))}")

    def _blocks(self, parent: Any) -> Iterator[Paragraph]:
        """The paragraphs and tables within an element. A text box follows the paragraph that holds it."""
        carried = ""  # the words of paragraphs whose end was deleted, which run on into the next
        for block in _within(parent, "p", "tbl"):
            if block.tag == f"{W}tbl":
                paragraphs = [Paragraph(one_line(carried)), *self._table(block)]
                yield from (paragraph for paragraph in paragraphs if paragraph.text)
                carried = ""
                continue
            text_boxes: list[Any] = []
            words = carried + self._line(block, text_boxes)
            carried = ""
            if setting(block, "pPr/rPr/del") or setting(block, "pPr/rPr/moveFrom"):
                carried = words
            elif words.strip():
                yield self._paragraph(block, words)
            for box in text_boxes:
                yield from self._blocks(box)
        if carried.strip():
            yield Paragraph(one_line(carried))

    def _line(self, paragraph: Any, text_boxes: list[Any]) -> str:
        """A paragraph's own words. The text boxes that it holds are added to `text_boxes`."""
        pieces = self._words(paragraph, text_boxes, self._styles.around(paragraph), Look())
        line = ""
        # Word cuts text into runs anywhere, so a raised mark is put together before it is written.
        for height, group in groupby(pieces, key=lambda piece: piece[1]):
            words = "".join(text for text, _ in group)
            if height > 0:
                line += raised_mark(words)
            elif height < 0:
                line += lowered_mark(words)
            else:
                line += words
        return line

    def _words(self, parent: Any, text_boxes: list[Any], around: list[Look], look: Look) -> Iterator[tuple[str, int]]:
        """Each piece of text that is shown, with its height above the line."""
        for child in parent:
            if child.tag == f"{W}t":
                text = (child.text or "").replace("\n", " ").replace("\xad", "")
                yield in_font(text, look.font or ""), look.height or 0
            elif child.tag == f"{W}r":
                own = self._styles.look_of(child, around)
                if own.is_shown:
                    yield from self._words(child, text_boxes, around, own)
            elif child.tag in _SIGNS:
                yield _SIGNS[child.tag], 0
            elif child.tag == f"{W}sym":
                yield symbol_text(child), 0
            elif child.tag in (f"{W}ffData", f"{W}control"):
                yield field_text(child), 0
            elif child.tag == f"{W}sdt" and (shown := control_text(child)):
                if all(self._styles.look_of(run, around).is_shown for run in child.iter(f"{W}r")):
                    yield shown, 0
            elif child.tag in _NOTE_MARKS:
                yield self._note_mark(child), 0
            elif child.tag == f"{W}txbxContent":
                text_boxes.append(child)
            elif _is_shown(child):
                yield from self._words(child, text_boxes, around, look)

    def _note_mark(self, reference: Any) -> str:
        """The mark of a footnote or endnote. They are numbered together, as they are first cited."""
        key = (_NOTE_MARKS[reference.tag], reference.get(f"{W}id"))
        mark = self._cited.setdefault(key, len(self._cited) + 1)
        return f"[^{mark}]"

    def _paragraph(self, paragraph: Any, words: str) -> Paragraph:
        """The words as a heading, an item of a list, or plain lines."""
        formats = [paragraph, *self._styles.chain(setting(paragraph, "pPr/pStyle"), "paragraph")]
        list_id = _list_id(formats)
        depth = _list_depth(formats)
        label = self._numbering.next_label(list_id, depth) if list_id else ""
        line = one_line(f"{label} {words}")
        level = _heading_level(formats)
        if level and len(line) <= _MAX_HEADING and not _is_sentence(line):
            return Paragraph(line, level)
        if label:
            item = line if _ITEM_LABEL.fullmatch(label) else f"{BULLET} {line}"
            return Paragraph("  " * depth + item)
        lines = [one_line(part) for part in words.split("\n")]
        return Paragraph("\n".join(line for line in lines if line))

    def _table(self, table: Any) -> Iterator[Paragraph]:
        rows = [row for row in _within(table, "tr") if not setting(row, "trPr/del")]
        cells_by_row = [list(_within(row, "tc")) for row in rows]
        if all(len(cells) < 2 for cells in cells_by_row):  # a frame around text
            for cell in chain.from_iterable(cells_by_row):
                yield from self._blocks(cell)
            return
        grid = []
        for row, cells in zip(rows, cells_by_row, strict=True):
            skipped = [TableCell("")] * min(number(row, "trPr/gridBefore", 0), MAX_SPAN)
            grid.append(skipped + [self._cell(cell) for cell in cells if setting(cell, "tcPr/cellDel") is None])
        headers = list(takewhile(lambda row: setting(row, "trPr/tblHeader") in ON, rows))
        yield from table_paragraphs(grid, len(headers))

    def _cell(self, cell: Any) -> TableCell:
        continues = setting(cell, "tcPr/vMerge") in ("true", "continue")
        return TableCell(self._flat(cell), columns=number(cell, "tcPr/gridSpan", 1), continues=continues)

    def _flat(self, parent: Any) -> str:
        """All the text within an element, on one line."""
        return one_line(" ".join(block.text for block in self._blocks(parent)))


def _within(parent: Any, *names: str) -> Iterator[Any]:
    """The nearest descendants that have these names, also inside content controls and tracked insertions."""
    for child in parent:
        if child.tag.removeprefix(W) in names:
            yield child
        elif _is_shown(child):
            yield from _within(child, *names)


def _is_shown(element: Any) -> bool:
    return element.tag not in _GONE and not is_placeholder(element)


def _list_id(formats: list[Any]) -> str | None:
    """The list that a paragraph is in. `formats` are the paragraph and then its styles."""
    for each in formats:
        if list_id := setting(each, "pPr/numPr/numId"):
            return list_id
    return None


def _list_depth(formats: list[Any]) -> int:
    for each in formats:
        depth = number(each, "pPr/numPr/ilvl", -1)
        if depth >= 0:
            return min(depth, _DEEPEST_ITEM)
    return 0


def _heading_level(formats: list[Any]) -> int:
    """A paragraph's level as a heading, or 0 if it is none. The title has level 1, so Word's first level is 2."""
    for each in formats:
        name = (setting(each, "name") or "").lower()
        if name == "title":
            return 1
        named = _HEADING_STYLE.fullmatch(name)
        outline_by_name = int(named[1]) - 1 if named else -1
        outline = number(each, "pPr/outlineLvl", outline_by_name)
        if outline >= _BODY_TEXT:
            return 0
        if outline >= 0:
            return min(_TOP_LEVEL + outline, _DEEPEST_LEVEL)
    return 0


def _is_sentence(line: str) -> bool:
    return line.endswith((".", ";")) and line.count(" ") > _SPACES_IN_A_HEADING
