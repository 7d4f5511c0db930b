"""A PDF, page by page. PDFium is not thread-safe, so one process reads one file at a time."""

from collections import defaultdict
from contextlib import closing
from itertools import groupby
from typing import Any

import pypdfium2
import pypdfium2.raw as pdfium

from extractors.note import Note, Problem
from extractors.parsing.parser import UnreadableNote
from extractors.readers.composing import PARTLY_READ, composed, files_inside, listed
from extractors.readers.limits import MAX_OCR_PAGES, MAX_PAGES, check_length
from extractors.readers.pdf import scans
from extractors.readers.pdf.boxes import boxes_of
from extractors.readers.pdf.lines import PdfPage
from extractors.readers.pdf.margins import without_margins
from extractors.readers.pdf.page import read_page
from extractors.readers.pdf.paragraphs import paragraphs_of, with_plain_bullets

_PAGES_PER_OPENING = 200  # PDFium keeps all that it has parsed until the file is closed
_BLANK_TESTS = 20  # each draws a page, and more would not change what is said of the file

_SCANNED = "scanned, with no text. Install ontovault[ocr] to read scans"
_TOO_MANY_SCANS = f"scanned, and OCR reads at most {MAX_OCR_PAGES} pages of a file. Split it"
_ILLEGIBLE = "a picture in which OCR can read no words. If it has any, scan it again"
_DAMAGED = "damaged. Get another copy of the file"


def read_pdf(data: bytes, *, ocr: bool) -> Note:
    with closing(_opened(data)) as document:
        count = len(document)
        inside = [document.get_attachment(at).get_name() for at in range(document.count_attachments())]
        if document.get_formtype() == pdfium.FORMTYPE_XFA_FULL:
            raise UnreadableNote("It is an XFA form, which only Adobe's programs show. Print it to PDF from there.")
    if count > MAX_PAGES:
        raise UnreadableNote(f"It has {count:,} pages, which is over the limit of {MAX_PAGES:,}. Split it.")
    reading = _PdfReader(ocr)
    for first in range(0, count, _PAGES_PER_OPENING):
        with closing(_opened(data)) as document:
            document.init_forms()
            for index in range(first, min(count, first + _PAGES_PER_OPENING)):
                reading.add(document, index)
    pages = list(map(with_plain_bullets, without_margins(reading.pages)))
    unread = {number for numbers in reading.unread.values() for number in numbers}
    if unread and not any(_length(page) > (scans.STAMP if at in unread else 0) for at, page in enumerate(pages, 1)):
        raise UnreadableNote(f"It is {next(iter(reading.unread))}.")
    problems = [Problem(PARTLY_READ, None, f"{_named(numbers)} {cause}.") for cause, numbers in reading.unread.items()]
    documents = [
        name for name in dict.fromkeys(inside + reading.files) if not name.lower().endswith((".xml", ".joboptions"))
    ]
    note = composed(paragraphs_of(pages), problems + files_inside(documents))
    note.ocr_pages = reading.ocr_pages
    note.boxes = boxes_of(note.text, pages)
    return note


def _opened(data: bytes) -> Any:
    try:
        return pypdfium2.PdfDocument(data)
    except pypdfium2.PdfiumError as error:
        if error.err_code in (pdfium.FPDF_ERR_PASSWORD, pdfium.FPDF_ERR_SECURITY):
            raise UnreadableNote("It is locked with a password. Save a copy without one.") from None
        raise UnreadableNote("It is damaged, or not a PDF. Get another copy, or export it again.") from None


class _PdfReader:
    def __init__(self, ocr: bool) -> None:
        self.pages: list[PdfPage] = []
        self.ocr_pages: list[int] = []
        self.files: list[str] = []
        self.unread: dict[str, list[int]] = defaultdict(list)  # by cause
        self._ocr, self._scans, self._length = ocr, 0, 0

    def add(self, document: Any, index: int) -> None:
        try:
            text, files = read_page(document, index)
            self.files += files
            if text.is_pictured:
                with closing(document[index]) as page:
                    text = self._scanned(page, text, index + 1)
        except pypdfium2.PdfiumError:
            text = PdfPage([])
            self.unread[_DAMAGED].append(index + 1)
        self.pages.append(text)
        self._length += _length(text)
        check_length(self._length)

    def _scanned(self, page: Any, text: PdfPage, number: int) -> PdfPage:
        uses_ocr = self._ocr and self._scans < MAX_OCR_PAGES
        if (uses_ocr or self._scans < _BLANK_TESTS) and scans.is_blank(page):
            return text
        self._scans += 1
        if uses_ocr and (seen := scans.recognised(page)).lines:
            self.ocr_pages.append(number)
            return seen
        self.unread[_ILLEGIBLE if uses_ocr else _TOO_MANY_SCANS if self._ocr else _SCANNED].append(number)
        return text


def _length(page: PdfPage) -> int:
    return sum([len(line.text) for line in page.lines])


def _named(numbers: list[int]) -> str:
    runs = [[number for _, number in run] for _, run in groupby(enumerate(numbers), lambda pair: pair[1] - pair[0])]
    ranges = listed([f"{run[0]}-{run[-1]}" if len(run) > 1 else str(run[0]) for run in runs])
    return f"Pages {ranges} are not read. Each is" if len(numbers) > 1 else f"Page {ranges} is not read. It is"
