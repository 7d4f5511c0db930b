"""The words that an HTML message shows. Nothing in it is run or fetched."""

import re
from itertools import takewhile
from typing import Any

from inscriptis.css_profiles import CSS_PROFILES
from inscriptis.html_engine import Inscriptis
from inscriptis.model.config import ParserConfig
from lxml import etree, html

from extractors.parsing.parser import UnreadableNote
from extractors.readers.composing import one_line
from extractors.readers.mail.html_styles import apply_styles
from extractors.readers.signs import TICKED, UNTICKED
from extractors.readers.tables import TableCell, table_paragraphs

_MAX_CELL = 300  # characters; a table with longer cells only lays the message out
_MAX_DEPTH = 150  # of elements, since the text is laid out by recursion
_UNINDENTED = ParserConfig(css=CSS_PROFILES["strict"])
_BLANK_LINES = re.compile(r"\n{3,}")
_DOCUMENT_END = re.compile(r"</(?:html|body)\s*>", re.IGNORECASE)  # the parser would drop what follows
_ONLY_INDENTS = re.compile(r"border:\s*none")
_QUOTE_OPENS = "\ue000"
_QUOTE_CLOSES = "\ue001"
# Characters that lxml refuses, and our own marks.
_NOT_XML = re.compile(
    rf"[\0-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff{_QUOTE_OPENS}{_QUOTE_CLOSES}]"
    r"|&#0*(?:[0-8]|1[124-9]|2\d|3[01]);"
    r"|&#x0*(?:[0-8bcef]|1[\da-f]);",
    re.IGNORECASE,
)
_DEEPEST_LEVEL = 6  # of a heading
_MAX_SPAN_DIGITS = 5


def html_text(source: str) -> str:
    """The text that some HTML shows. Headings, tables and quotations are marked as in a note."""
    if (root := _parsed(source)) is None:
        return ""
    quotes = [quote for quote in root.iter("blockquote") if not _ONLY_INDENTS.search(quote.get("style", ""))]
    apply_styles(root)
    for control in list(root.iter("input", "select")):
        _rewrite_control(control)
    for quote in quotes:
        if quote.tag == "blockquote":  # unless it was hidden
            _mark_quote(quote)
    _flatten(root)
    for table in list(root.iter("table")):
        _rewrite_table(table)
    for heading in list(root.iter("h1", "h2", "h3", "h4", "h5", "h6")):
        _rewrite_heading(heading)
    text = Inscriptis(root, _UNINDENTED).get_text().replace("\xa0", " ")
    return _BLANK_LINES.sub("\n\n", _with_quote_marks(text))


def _parsed(source: str) -> Any:
    """The root of the HTML's tree, or None if it is empty."""
    parser: Any = html.HTMLParser(encoding="utf-8", huge_tree=True, remove_comments=True, remove_pis=True)
    cleaned = _NOT_XML.sub(" ", _DOCUMENT_END.sub("", source))
    try:
        root = html.document_fromstring(cleaned.encode(errors="replace"), parser)
    except etree.ParserError:  # it is empty
        return None
    if any("depth" in error.message for error in parser.error_log.filter_from_fatals()):
        raise UnreadableNote("Its HTML is nested too deeply. Print it to PDF.")
    return root


def _flatten(root: Any) -> None:
    """Unwraps the elements that lie too deep, and keeps their lines apart."""
    depths = {root: 0}
    for element in root.iterdescendants():
        depths[element] = depths[element.getparent()] + 1
    for element, depth in depths.items():
        if depth > _MAX_DEPTH and element.find("*/*/*/*/*") is not None:
            if element.tag in html.defs.block_tags:
                element.addprevious(html.Element("br"))
                element.append(html.Element("br"))
            element.drop_tag()


def _rewrite_control(control: Any) -> None:
    """Puts in the place of a form's control the text or the tick box that it shows."""
    if control.tag == "select":
        options = control.xpath(".//option[@selected]") or control.xpath(".//option")[:1]
        text = ", ".join(option.text_content() for option in options)
    elif control.type in ("checkbox", "radio"):
        text = f"{TICKED if control.checked else UNTICKED} "
    else:
        text = control.get("value", "") if control.type in ("text", "number", "date") else ""
    control.clear(keep_tail=True)
    control.tag = "span"
    control.text = text


def _mark_quote(quote: Any) -> None:
    """Puts our marks at the start and end of a quotation, for `_with_quote_marks` to find in the text."""
    opening = html.Element("div")
    opening.text = _QUOTE_OPENS
    opening.tail = quote.text
    quote.text = None
    quote.insert(0, opening)
    etree.SubElement(quote, "div").text = _QUOTE_CLOSES


def _with_quote_marks(text: str) -> str:
    """The text with a `>` before each line for every quotation that the line is in."""
    lines = []
    depth = 0
    for line in text.split("\n"):
        depth += line.count(_QUOTE_OPENS)
        words = line.replace(_QUOTE_OPENS, "").replace(_QUOTE_CLOSES, "").rstrip()
        lines.append("> " * depth + words if words else "")
        depth -= line.count(_QUOTE_CLOSES)
    return "\n".join(lines)


def _rewrite_heading(heading: Any) -> None:
    words = _words(heading)
    level = min(int(heading.tag[1]) + 1, _DEEPEST_LEVEL)  # level 1 is the subject's
    _replace(heading, f"{'#' * level} {words}" if words else "")


def _rewrite_table(table: Any) -> None:
    """Writes a table of data in Markdown. One that only lays the message out becomes plain blocks."""
    is_layout = table.find(".//table") is not None or table.find(".//blockquote") is not None
    rows = [] if is_layout else [list(row.iter("td", "th")) for row in table.iter("tr")]
    grid = [[_table_cell(cell) for cell in row] for row in rows]
    has_columns = any(len(row) > 1 for row in grid)
    if has_columns and all(len(cell.text) <= _MAX_CELL for row in grid for cell in row):
        headers = list(takewhile(lambda row: row and all(map(_is_heading, row)), rows))
        parts = [_words(caption) for caption in table.iter("caption")]
        parts += [paragraph.text for paragraph in table_paragraphs(grid, len(headers))]
        _replace(table, "\n\n".join(parts))
    else:  # side by side, the lines of its cells would be mixed
        for cell in table.xpath("tr/td | tr/th | */tr/td | */tr/th | tr | */tr | ."):
            cell.tag = "div"


def _table_cell(cell: Any) -> TableCell:
    return TableCell(_words(cell), columns=_span(cell, "colspan"), rows=_span(cell, "rowspan"))


def _is_heading(cell: Any) -> bool:
    return bool(cell.tag == "th" or cell.getparent().getparent().tag == "thead")


def _span(cell: Any, name: str) -> int:
    count = cell.get(name, "").strip()
    return int(count) if count.isdecimal() and len(count) <= _MAX_SPAN_DIGITS else 1


def _words(element: Any) -> str:
    """The text within an element, on one line."""
    tail = element.tail
    element.tail = None
    words = one_line(Inscriptis(element).get_text())
    element.tail = tail
    return words


def _replace(element: Any, text: str) -> None:
    """Makes the element a block that shows exactly this text."""
    element.clear(keep_tail=True)
    element.tag = "pre"
    element.text = f"\n{text}\n\n"
