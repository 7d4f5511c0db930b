"""CSV and xlsx files as rows of cells."""

import csv
import io
import re
import warnings
import zipfile
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date, datetime, time
from decimal import Decimal
from functools import lru_cache
from itertools import islice
from locale import windows_locale
from typing import Any, NamedTuple

from ontology_packs.coercion.currencies import currency_at_home
from ontology_packs.coercion.quantities import MAGNITUDES
from ontology_packs.errors import BadUserInput

MAX_BYTES = 20_000_000
MAX_UNPACKED_BYTES = 100_000_000
MAX_ROWS = 20_000
MAX_COLUMNS = 1_000
MAX_CELLS = 1_000_000
HEADER_WITHIN = 50  # rows

_LETTERS = 26
_KEPT_DIGITS = 15  # of a number, by a spreadsheet
_QUOTED_ERROR = 100  # characters

# The parts of a number format that are no placeholder for digits. The groups hold those that show as words.
_LITERALS = re.compile(r'"([^"]*)"|\\(.)|\[\$([^\]-]*)[^\]]*\]|\[[^\]]*\]|[_*].|([$\x80-\U0010ffff])')
# "[$$-1009]" and "[$$-en-CA]" say whose dollar it is.
_LOCALE = re.compile(r"\[\$[^\]-]*-(?:(?P<id>[0-9A-Fa-f]{3,8})|[a-z]{2,3}(?:-\w{4})?-(?P<territory>[A-Z]{2}))\]")
_MERGED = re.compile(rb'<(?:\w+:)?mergeCell\s+ref="([A-Z]+\d+:[A-Z]+\d+)"')
# A cell with a formula: the cell's attributes, and the value that was saved.
_FORMULA = re.compile(
    rb"<(?:\w+:)?c\s([^<>]*)>\s*<(?:\w+:)?f\b(?:[^<>]*/>|[^<>]*>[^<]*<[^<>]*>)\s*(?:<(?:\w+:)?v>([^<]*))?"
)


class SheetCell(NamedTuple):
    text: str
    is_number: bool = False  # stored as one, so that its point is a decimal point
    unit: str = ""  # what its format shows beside a number
    fault: str | None = None  # why it cannot be read as a value

    @property
    def is_filled(self) -> bool:
        return bool(self.text or self.fault)


class _NumberFormat(NamedTuple):
    """What a cell's format does to its number."""

    words: str  # that it shows beside it
    is_percent: bool
    padded_digits: int  # to which it fills up with zeros


BLANK = SheetCell("")


@dataclass
class Sheet:
    name: str | None  # a CSV file has none
    rows: Iterator[list[SheetCell]]  # read only as far as they are asked for
    delimiter: str | None = None
    is_hidden: bool = False


def too_many_rows() -> BadUserInput:
    return BadUserInput(f"It is over the limit of {MAX_ROWS:,} rows or {MAX_CELLS:,} cells. Split it.")


def column_letters(at: int) -> str:
    """The name of a column in a spreadsheet: A for 0, and AA for 26."""
    rounds, position = divmod(at, _LETTERS)
    letter = chr(ord("A") + position)
    return column_letters(rounds - 1) + letter if rounds else letter


def csv_readings(text: str) -> list[Sheet]:
    """The text as a sheet, once for each delimiter. The right one is that in which a header can be found."""
    csv.field_size_limit(MAX_BYTES)
    return [Sheet(None, _limited(_csv_rows(text, delimiter)), delimiter) for delimiter in ",;\t|"]


def _csv_rows(text: str, delimiter: str) -> Iterator[list[SheetCell]]:
    """The rows of a CSV text.

    A quote that is never closed shows by swallowing a sign that is added at the end. A strict reader would refuse it
    too, but it also refuses a space after a closing quote.
    """
    end = "\0"
    reader = csv.reader(io.StringIO(f"{text}\n{end}", newline=""), delimiter=delimiter, skipinitialspace=True)
    for number, row in enumerate(reader, 1):
        if row == [end]:
            return
        if row and row[-1].endswith(end):
            raise BadUserInput(f'Row {number} opens a quotation mark (") that is never closed.')
        yield [SheetCell(cell.strip()) if cell else BLANK for cell in row]


def _limited(rows: Iterator[list[SheetCell]]) -> Iterator[list[SheetCell]]:
    """The rows, with each blank one emptied. Raises `BadUserInput` once they are too many."""
    filled_rows = 0
    cells = 0
    for row in rows:
        if not any(cell.is_filled for cell in row):
            yield []
            continue
        filled_rows += 1
        cells += len(row)
        if filled_rows > MAX_ROWS + HEADER_WITHIN or cells > MAX_CELLS:
            raise too_many_rows()
        yield row


def xlsx_sheets(data: bytes) -> list[Sheet]:
    import openpyxl

    try:
        package = zipfile.ZipFile(io.BytesIO(data))
        if sum(part.file_size for part in package.infolist()) > MAX_UNPACKED_BYTES:
            raise BadUserInput(f"It unpacks to over the limit of {MAX_UNPACKED_BYTES // 10**6} MB. Split it.")
        uncalculated = bool(re.search(rb'fullCalcOnLoad="(?:1|true)"', package.read("xl/workbook.xml")))
        with warnings.catch_warnings(action="ignore"):  # of styles and extensions, which hold no values
            book = openpyxl.load_workbook(io.BytesIO(data), read_only=True, data_only=True, keep_links=False)
    except BadUserInput:
        raise
    except Exception as error:  # openpyxl has no base class for what a damaged file makes it raise
        raise _damaged(error) from None
    sheets = []
    for sheet in book.worksheets:
        rows = _limited(_xlsx_rows(sheet, package, uncalculated))
        sheets.append(Sheet(sheet.title, rows, is_hidden=sheet.sheet_state != "visible"))
    return sheets


def _damaged(error: Exception) -> BadUserInput:
    return BadUserInput(
        f"It is not an xlsx workbook, or is damaged ({str(error)[:_QUOTED_ERROR]}). Save it as xlsx or CSV."
    )


def _xlsx_rows(sheet: Any, package: zipfile.ZipFile, uncalculated: bool) -> Iterator[list[SheetCell]]:
    """The rows of a worksheet. Cells merged down a column all hold the first one's value."""
    try:
        # In its quick mode openpyxl shows neither merged cells nor formulas.
        markup = package.read(sheet._worksheet_path)
        unsaved = _formulas_without_values(markup, uncalculated)
        merged = _merged_ranges(markup)
        sheet.reset_dimensions()  # which many programs write wrongly
        carried_down: dict[int, tuple[SheetCell, int]] = {}  # by column, a merged cell and its last row
        for number, stored in enumerate(sheet.iter_rows(), 1):
            cells = _filled_cells(stored, number) | unsaved.get(number, {})
            for column, (cell, last_row) in list(carried_down.items()):
                if number <= last_row:
                    cells[column] = cell
                else:
                    del carried_down[column]
            for column, last_row in merged.get(number, ()):
                carried_down[column] = (cells.get(column, BLANK), last_row)
            width = max(cells, default=0)
            yield [cells.get(column, BLANK) for column in range(1, width + 1)]
    except BadUserInput:
        raise
    except Exception as error:
        raise _damaged(error) from None


def _filled_cells(stored_row: Any, number: int) -> dict[int, SheetCell]:
    """A row's cells that hold something, by their column, which counts from 1."""
    within_limit = enumerate(islice(stored_row, MAX_COLUMNS), 1)
    cells = {column: _cell(stored) for column, stored in within_limit if stored.value is not None}
    if any(stored.value is not None for stored in stored_row[MAX_COLUMNS:]):
        raise BadUserInput(f"Row {number} is over the limit of {MAX_COLUMNS:,} columns.")
    return cells


def _merged_ranges(markup: bytes) -> dict[int, list[Any]]:
    """By its first row, the first column and the last row of each range of merged cells."""
    from openpyxl.utils.cell import range_boundaries

    ranges: dict[int, list[Any]] = {}
    if b"mergeCell" in markup:  # which is quicker than the pattern
        for reference in _MERGED.findall(markup):
            left, top, _, bottom = range_boundaries(reference.decode())
            ranges.setdefault(top or 0, []).append((left, bottom))
    return ranges


def _formulas_without_values(markup: bytes, uncalculated: bool) -> dict[int, dict[int, SheetCell]]:
    """By row and column, a faulty cell for each formula whose value was never saved.

    A library that cannot calculate saves no value, or saves 0 and asks for a calculation on opening.
    """
    from openpyxl.utils.cell import coordinate_to_tuple

    fault = "it is a formula whose value was never saved. Open the file in a spreadsheet and save it"
    found: dict[int, dict[int, SheetCell]] = {}
    if not re.search(rb"[<:]f[ >/]", markup):  # which is quicker than the whole pattern
        return found
    for attributes, value in _FORMULA.findall(markup):
        lacks_value = (not value and b't="str"' not in attributes) or (uncalculated and value == b"0")
        if lacks_value and (place := re.search(rb'\br="(\w+)"', attributes)):
            row, column = coordinate_to_tuple(place[1].decode())
            found.setdefault(row, {})[column] = SheetCell("", fault=fault)
    return found


def _cell(stored: Any) -> SheetCell:
    """One of openpyxl's cells, with its value as text."""
    value = stored.value
    if isinstance(value, str):
        return SheetCell(value.replace("_x000D_", "").strip())
    if isinstance(value, bool):
        return SheetCell(str(value).lower())
    if isinstance(value, int | float):
        return _number_cell(value, _format_of(stored.number_format))
    if isinstance(value, datetime):
        return SheetCell((value.date() if value.time() == time.min else value).isoformat())
    if isinstance(value, date):
        return SheetCell(value.isoformat())
    return SheetCell(str(value), fault="it is stored as a time of day or a count of hours. Type it as text")


def _number_cell(value: float, number_format: _NumberFormat) -> SheetCell:
    number = Decimal(f"{value:.{_KEPT_DIGITS}g}")
    text = f"{number:f}".zfill(number_format.padded_digits)
    if number_format.is_percent:  # 12% is stored as 0.12
        text = f"{number.scaleb(2):f}%"
    fault = None
    if abs(value) >= 10**_KEPT_DIGITS:
        fault = "it has more digits than a spreadsheet keeps. Store it as text"
    return SheetCell(text, is_number=True, unit=number_format.words, fault=fault)


def _territory(home: re.Match[str]) -> str:
    """The country of a format's locale, such as CA. A Windows locale's id is its last four digits."""
    return home["territory"] or windows_locale.get(int(home["id"][-4:], 16), "").rpartition("_")[2]


@lru_cache(maxsize=256)
def _format_of(number_format: str) -> _NumberFormat:
    section = number_format.partition(";")[0]  # that for positive numbers
    code = _LITERALS.sub("", section).strip()
    words = "".join(map("".join, _LITERALS.findall(section))).strip()
    if code.endswith(","):  # it shows thousands or millions, and the cell holds the whole number
        words = re.sub(rf"(?i)\b(?:{'|'.join(MAGNITUDES)})\b\.?", "", words).strip()
    if words and (home := _LOCALE.search(section)):
        words = currency_at_home(words, _territory(home)) or words
    padded_digits = len(code) if set(code) == {"0"} else 0
    return _NumberFormat(words, "%" in code, padded_digits)
