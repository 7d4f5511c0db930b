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

_LITERALS = re.compile(r'"([^"]*)"|\\(.)|\[\$([^\]-]*)[^\]]*\]|\[[^\]]*\]|[_*].|([$\x80-\U0010ffff])')
# "[$$-1009]" and "[$$-en-CA]" say whose dollar it is.
_LOCALE = re.compile(r"\[\$[^\]-]*-(?:(?P<id>[0-9A-Fa-f]{3,8})|[a-z]{2,3}(?:-\w{4})?-(?P<territory>[A-Z]{2}))\]")
_MERGED = re.compile(rb'<(?:\w+:)?mergeCell\s+ref="([A-Z]+\d+:[A-Z]+\d+)"')
_FORMULA = re.compile(
    rb"<(?:\w+:)?c\s([^<>]*)>\s*<(?:\w+:)?f\b(?:[^<>]*/>|[^<>]*>[^<]*<[^<>]*>)\s*(?:<(?:\w+:)?v>([^<]*))?"
)


class SheetCell(NamedTuple):
    text: str
    is_number: bool = False  # stored as one, so that its point is a decimal point
    unit: str = ""  # what its format shows beside a number
    fault: str | None = None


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
    return (column_letters(at // 26 - 1) if at >= 26 else "") + chr(ord("A") + at % 26)


def csv_readings(text: str) -> list[Sheet]:
    """One for each delimiter. The right one is that in which a header can be found."""
    csv.field_size_limit(MAX_BYTES)
    return [Sheet(None, _limited(_csv_rows(text, delimiter)), delimiter) for delimiter in ",;\t|"]


def _csv_rows(text: str, delimiter: str) -> Iterator[list[SheetCell]]:
    """Only a strict reader refuses a quote that is never closed, but it also refuses a space after a closing one."""
    end = "\0"
    reader = csv.reader(io.StringIO(f"{text}\n{end}", newline=""), delimiter=delimiter, skipinitialspace=True)
    for number, row in enumerate(reader, 1):
        if row == [end]:
            return
        if row and row[-1].endswith(end):
            raise BadUserInput(f'Row {number} opens a quotation mark (") that is never closed.')
        yield [SheetCell(cell.strip()) if cell else BLANK for cell in row]


def _limited(rows: Iterator[list[SheetCell]]) -> Iterator[list[SheetCell]]:
    filled = cells = 0
    for row in rows:
        if not any(cell.text or cell.fault for cell in row):
            yield []
            continue
        filled, cells = filled + 1, cells + len(row)
        if filled > MAX_ROWS + HEADER_WITHIN or cells > MAX_CELLS:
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
    return [
        Sheet(sheet.title, _limited(_xlsx_rows(sheet, package, uncalculated)), None, sheet.sheet_state != "visible")
        for sheet in book.worksheets
    ]


def _damaged(error: Exception) -> BadUserInput:
    return BadUserInput(f"It is not an xlsx workbook, or is damaged ({str(error)[:100]}). Save it as xlsx or CSV.")


def _xlsx_rows(sheet: Any, package: zipfile.ZipFile, uncalculated: bool) -> Iterator[list[SheetCell]]:
    """Cells merged down a column all hold the first one's value."""
    from openpyxl.utils.cell import range_boundaries

    try:
        # In its quick mode openpyxl shows neither merged cells nor formulas.
        markup = package.read(sheet._worksheet_path)
        unsaved = _formulas_without_values(markup, uncalculated)
        merged: dict[int, list[Any]] = {}
        for reference in _MERGED.findall(markup) if b"mergeCell" in markup else ():
            left, top, _, bottom = range_boundaries(reference.decode())
            merged.setdefault(top or 0, []).append((left, bottom))
        sheet.reset_dimensions()  # which many programs write wrongly
        carried: dict[int, tuple[SheetCell, int]] = {}
        for number, stored in enumerate(sheet.iter_rows(), 1):
            cells = {at: _cell(one) for at, one in enumerate(islice(stored, MAX_COLUMNS), 1) if one.value is not None}
            if any(one.value is not None for one in stored[MAX_COLUMNS:]):
                raise BadUserInput(f"Row {number} is over the limit of {MAX_COLUMNS:,} columns.")
            cells |= unsaved.get(number, {})
            carried = {at: held for at, held in carried.items() if held[1] >= number}
            cells |= {at: cell for at, (cell, _) in carried.items()}
            carried |= {left: (cells.get(left, BLANK), bottom) for left, bottom in merged.get(number, ())}
            yield [cells.get(at, BLANK) for at in range(1, max(cells, default=0) + 1)]
    except BadUserInput:
        raise
    except Exception as error:
        raise _damaged(error) from None


def _formulas_without_values(markup: bytes, uncalculated: bool) -> dict[int, dict[int, SheetCell]]:
    """A library that cannot calculate saves no value, or saves 0 and asks for a calculation on opening."""
    from openpyxl.utils.cell import coordinate_to_tuple

    fault = "it is a formula whose value was never saved. Open the file in a spreadsheet and save it"
    found: dict[int, dict[int, SheetCell]] = {}
    for attributes, value in _FORMULA.findall(markup) if re.search(rb"[<:]f[ >/]", markup) else ():
        lacks_value = (not value and b't="str"' not in attributes) or (uncalculated and value == b"0")
        if lacks_value and (place := re.search(rb'\br="(\w+)"', attributes)):
            row, column = coordinate_to_tuple(place[1].decode())
            found.setdefault(row, {})[column] = SheetCell("", fault=fault)
    return found


def _cell(stored: Any) -> SheetCell:
    value = stored.value
    if isinstance(value, str):
        return SheetCell(value.replace("_x000D_", "").strip())
    if isinstance(value, bool):
        return SheetCell(str(value).lower())
    if isinstance(value, int | float):
        unit, is_percent, width = _format_of(stored.number_format)
        number = f"{Decimal(f'{value:.15g}').scaleb(2 * is_percent):f}".zfill(width)
        fault = "it has more digits than a spreadsheet keeps. Store it as text" if abs(value) >= 1e15 else None
        return SheetCell(number + "%" * is_percent, True, unit, fault)
    if isinstance(value, datetime):
        return SheetCell((value.date() if value.time() == time.min else value).isoformat())
    if isinstance(value, date):
        return SheetCell(value.isoformat())
    return SheetCell(str(value), fault="it is stored as a time of day or a count of hours. Type it as text")


def _territory(home: re.Match[str]) -> str:
    """Of a Windows locale, whose id is the last four digits."""
    return home["territory"] or windows_locale.get(int(home["id"][-4:], 16), "").rpartition("_")[2]


@lru_cache(maxsize=256)
def _format_of(number_format: str) -> tuple[str, bool, int]:
    """The words that a format adds, whether it shows hundredths, and to how many digits it pads with zeros."""
    section = number_format.partition(";")[0]
    code = _LITERALS.sub("", section).strip()
    words = "".join(map("".join, _LITERALS.findall(section))).strip()
    if code.endswith(","):  # it shows thousands or millions, and the cell holds the whole number
        words = re.sub(rf"(?i)\b(?:{'|'.join(MAGNITUDES)})\b\.?", "", words).strip()
    if words and (home := _LOCALE.search(section)):
        words = currency_at_home(words, _territory(home)) or words
    return words, "%" in code, len(code) if set(code) == {"0"} else 0
