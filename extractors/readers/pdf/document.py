"""A PDF, page by page. PDFium is not thread-safe, so one process reads one file at a time."""

from collections import defaultdict
from contextlib import closing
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
_DATA_SUFFIXES = (".xml", ".joboptions")  # of attached files that are meant for programs

_SCANNED = "scanned, with no text. Install ontovault[ocr] to read scans"
_TOO_MANY_SCANS = f"scanned, and OCR reads at most {MAX_OCR_PAGES} pages of a file. Split it"
_ILLEGIBLE = "a picture in which OCR can read no words. If it has any, scan it again"
_DAMAGED = "damaged. Get another copy of the file"


def read_pdf(data: bytes, *, ocr: bool) -> Note:
    """The `Note` of a PDF, with a problem for what could not be read. Raises `UnreadableNote` if nothing could."""
    with closing(_opened(data)) as document:
        count = len(document)
        attached = [document.get_attachment(at).get_name() for at in range(document.count_attachments())]
        if document.get_formtype() == pdfium.FORMTYPE_XFA_FULL:
            raise UnreadableNote("It is an XFA form, which only Adobe's programs show. Print it to PDF from there.")
    if count > MAX_PAGES:
        raise UnreadableNote(f"It has {count:,} pages, which is over the limit of {MAX_PAGES:,}. Split it.")
    reading = _read_pages(data, count, ocr)
    pages = [with_plain_bullets(page) for page in without_margins(reading.pages)]
    unread = {number for numbers in reading.unread.values() for number in numbers}
    if unread and not _has_own_text(pages, unread):
        first_cause = next(iter(reading.unread))
        raise UnreadableNote(f"It is {first_cause}.")
    problems = [
        Problem(PARTLY_READ, None, _unread_message(numbers, cause)) for cause, numbers in reading.unread.items()
    ]
    files = [name for name in dict.fromkeys(attached + reading.files) if not name.lower().endswith(_DATA_SUFFIXES)]
    note = composed(paragraphs_of(pages), problems + files_inside(files))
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
    """The pages of one file that have been read so far, and which of them could not be."""

    def __init__(self, ocr: bool) -> None:
        self.pages: list[PdfPage] = []
        self.ocr_pages: list[int] = []
        self.files: list[str] = []
        self.unread: dict[str, list[int]] = defaultdict(list)  # by cause
        self._ocr = ocr
        self._scan_count = 0
        self._characters = 0

    def add(self, document: Any, index: int) -> None:
        try:
            text, files = read_page(document, index)
            self.files += files
            if text.is_pictured:
                with closing(document[index]) as page:
                    text = self._read_scan(page, text, index + 1)
        except pypdfium2.PdfiumError:
            text = PdfPage([])
            self.unread[_DAMAGED].append(index + 1)
        self.pages.append(text)
        self._characters += _length(text)
        check_length(self._characters)

    def _read_scan(self, page: Any, text: PdfPage, number: int) -> PdfPage:
        """What OCR reads on a page. Failing that, the page keeps its own `text`, and is noted as unread."""
        uses_ocr = self._ocr and self._scan_count < MAX_OCR_PAGES
        if (uses_ocr or self._scan_count < _BLANK_TESTS) and scans.is_blank(page):
            return text
        self._scan_count += 1
        if not uses_ocr:
            self.unread[_TOO_MANY_SCANS if self._ocr else _SCANNED].append(number)
            return text
        recognised = scans.recognised(page)
        if not recognised.lines:
            self.unread[_ILLEGIBLE].append(number)
            return text
        self.ocr_pages.append(number)
        return recognised


def _read_pages(data: bytes, count: int, ocr: bool) -> _PdfReader:
    reading = _PdfReader(ocr)
    for first in range(0, count, _PAGES_PER_OPENING):
        with closing(_opened(data)) as document:
            document.init_forms()
            for index in range(first, min(count, first + _PAGES_PER_OPENING)):
                reading.add(document, index)
    return reading


def _has_own_text(pages: list[PdfPage], unread: set[int]) -> bool:
    """Whether any page has text, other than a stamp on an unread page."""
    for number, page in enumerate(pages, 1):
        stamp_length = scans.STAMP if number in unread else 0
        if _length(page) > stamp_length:
            return True
    return False


def _length(page: PdfPage) -> int:
    return sum([len(line.text) for line in page.lines])


def _unread_message(numbers: list[int], cause: str) -> str:
    """Such as "Pages 1-3, 7 are not read. Each is damaged"."""
    if len(numbers) == 1:
        return f"Page {numbers[0]} is not read. It is {cause}."
    runs: list[list[int]] = []
    for number in numbers:
        if runs and number == runs[-1][-1] + 1:
            runs[-1].append(number)
        else:
            runs.append([number])
    ranges = [f"{run[0]}-{run[-1]}" if len(run) > 1 else str(run[0]) for run in runs]
    return f"Pages {listed(ranges)} are not read. Each is {cause}."
