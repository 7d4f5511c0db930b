"""Tables as the sheets of an xlsx workbook."""

import io
from datetime import datetime
from decimal import Decimal
from functools import cache
from typing import Any

from ontology_packs.errors import BadUserInput
from ontology_packs.fields import Field
from ontovault.actions.exports.table import ExportTable, Typed, as_text

MAX_ROWS = 1_048_575  # Excel's, less the header
MAX_CELL = 32_767  # Excel's, in UTF-16 units
_CUT = " … [cut: too long for a cell]"
_UTF16_BYTES = 2  # in a unit
_KEPT_DIGITS = 15  # of a number, by a spreadsheet
_GENERAL_CHARACTERS = 10  # from which on the format General may round a number
_FIRST_DAY = "1900-03-01"  # before which spreadsheets count days wrongly, or not at all
_AFTER_LAST_DAY = "9999-13"  # as text, it sorts after every date
_TEXT_FORMAT = "@"
_ALL_CELLS = "A1:XFD1048576"

_MAX_WIDTH = 60  # characters
_MARGIN = 3  # characters
_FILTER_BUTTON = 3  # characters
_MAX_LINES = 12
_LINE_HEIGHT = 15  # points
_HEADER_HEIGHT = 22
_MEASURED_ROWS = 500  # whose text decides a column's width
_COLUMNS_PER_PAGE = 12
_HEADER = {"bold": True, "font_color": "#FFFFFF", "bg_color": "#1F3864", "valign": "vcenter"}
_TINT = {"bg_color": "#FFF2CC", "italic": True}


def to_xlsx(*tables: ExportTable) -> bytes:
    import xlsxwriter

    for table in tables:
        if len(table.rows) > MAX_ROWS:
            raise BadUserInput(f"{table.name}: a sheet holds {MAX_ROWS:,} rows. Narrow the question, or write CSV.")
    data = io.BytesIO()
    with xlsxwriter.Workbook(data, {"in_memory": True}) as book:
        for table in tables:
            _write_sheet(book, table)
    return data.getvalue()


def fitted(text: str) -> str:
    """As much of a text as a cell holds."""
    if len(text) <= MAX_CELL // 2:  # no character takes more than two units
        return text
    encoded = text.encode("utf-16-le")
    if len(encoded) < _UTF16_BYTES * MAX_CELL:
        return text
    return encoded[: _UTF16_BYTES * (MAX_CELL - len(_CUT))].decode("utf-16-le", "ignore") + _CUT


def _write_sheet(book: Any, table: ExportTable) -> None:
    sheet = book.add_worksheet(table.name)
    header_style = book.add_format(_HEADER | {"align": "left", "indent": 1})
    for at, column in enumerate(table.columns):
        sheet.write_string(0, at, _stored_text(column), header_style)
    widths = _write_rows(book, sheet, table)
    for at, (column, width) in enumerate(zip(table.columns, widths, strict=True)):
        sheet.set_column(at, at, min(width, _MAX_WIDTH) + _MARGIN, None, {"hidden": column in table.hidden})
    sheet.set_row(0, _HEADER_HEIGHT)
    sheet.freeze_panes(1, 1)
    sheet.autofilter(0, 0, len(table.rows), len(table.columns) - 1)
    sheet.ignore_errors({"number_stored_as_text": _ALL_CELLS})
    sheet.set_landscape()
    sheet.fit_to_pages(len(table.columns) // _COLUMNS_PER_PAGE + 1, 0)
    sheet.repeat_rows(0)


def _write_rows(book: Any, sheet: Any, table: ExportTable) -> list[int]:
    """Writes the rows below the header, and returns the width that each column needs."""

    @cache
    def style(number_format: str, wraps: bool, doubtful: bool) -> Any:
        shape = {"num_format": number_format, "valign": "top", "text_wrap": wraps, "indent": 1}
        shape["align"] = "left" if number_format == _TEXT_FORMAT else "right"
        return book.add_format(shape | _TINT if doubtful else shape)

    widths = [len(column) + _FILTER_BUTTON for column in table.columns]
    for number, row in enumerate(table.rows, 1):
        lines = 1
        for at, cell in enumerate(row):
            value, number_format = _stored(cell)
            is_doubtful = isinstance(cell, Typed) and cell.doubtful
            if isinstance(value, str):
                wraps = (len(value) > _MAX_WIDTH or "\n" in value) and table.columns[at] not in table.hidden
                sheet.write_string(number, at, value, style(number_format, wraps, is_doubtful))
                if wraps:
                    lines = max(lines, _wrapped_lines(value))
                if number <= _MEASURED_ROWS:
                    widths[at] = max(widths[at], len(value))
            else:
                sheet.write(number, at, value, style(number_format, False, is_doubtful))
                if value is not None:  # in every row, since a number that is too wide shows as ###
                    widths[at] = max(widths[at], _width(value, number_format))
        if lines > 1:  # not every spreadsheet fits a row to its wrapped text
            sheet.set_row(number, _LINE_HEIGHT * min(lines, _MAX_LINES))
    return widths


def _wrapped_lines(text: str) -> int:
    return sum(len(line) // _MAX_WIDTH + 1 for line in text.split("\n"))


def _width(value: Any, number_format: str) -> int:
    """About how many characters a date or a number takes in its format."""
    if isinstance(value, datetime):
        return len(number_format)
    unit = number_format.partition('"')[2]
    return len(f"{value:,}") + len(unit) + 1


def _stored(cell: Any) -> tuple[Any, str]:
    """The value to store for a cell, and its format. An empty cell gets its field's format, for what is typed in."""
    value = cell.value if isinstance(cell, Typed) else cell
    field = cell.field if isinstance(cell, Typed) else None
    kind = field.spec.type if field and not field.spec.is_list else None
    if isinstance(value, bool) or (value is None and kind == "boolean"):
        return value, "General"
    if kind in ("date", "datetime") and (value is None or _FIRST_DAY <= str(value) < _AFTER_LAST_DAY):
        return _stored_date(value, with_time=kind == "datetime")
    if value is None:
        if field and kind and field.cast == "number":
            return _stored_number(None, field, kind)
        return None, _TEXT_FORMAT
    if isinstance(value, int | float) and abs(value) < 10**_KEPT_DIGITS:
        return _stored_number(value, field, kind)
    return _stored_text(value), _TEXT_FORMAT


def _stored_date(iso: str | None, *, with_time: bool) -> tuple[datetime | None, str]:
    number_format = "yyyy-mm-dd"
    if with_time:
        has_fraction = iso is not None and "." in iso
        number_format += ' hh:mm:ss.000" UTC"' if has_fraction else ' hh:mm:ss" UTC"'
    if iso is None:
        return None, number_format
    return datetime.fromisoformat(iso.removesuffix("Z")), number_format


def _stored_number(value: float | None, field: Field | None, kind: str | None) -> tuple[float | None, str]:
    """A number, and a format that hides none of its digits, since a sheet saved as CSV holds what it shows."""
    digits = Decimal(f"{value or 0:.{_KEPT_DIGITS}g}")
    places = len(f"{digits:f}".partition(".")[2])
    if places == 1 and kind == "money":
        places = 2
    decimals = "." + "0" * places if places else ""
    if kind == "percent":
        fraction = float(digits / 100) if value else value
        return fraction, f"0{decimals}%"
    if field and field.unit:
        return value, f'#,##0{decimals}" {field.unit}"'
    if len(str(digits)) < _GENERAL_CHARACTERS:
        return value, "General"
    return value, f"0{decimals}"


def _stored_text(value: Any) -> str:
    text = fitted(as_text(value))
    return text + " " if text.endswith("</r>") else text  # XlsxWriter takes <r>…</r> for its own markup
