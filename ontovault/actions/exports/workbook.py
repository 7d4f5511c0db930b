"""Tables as the sheets of an xlsx workbook."""

import io
from datetime import datetime
from decimal import Decimal
from functools import cache
from typing import Any

from ontology_packs.errors import BadUserInput
from ontovault.actions.exports.table import ExportTable, Typed, as_text

MAX_ROWS = 1_048_575  # Excel's, less the header
MAX_CELL = 32_767  # Excel's, in UTF-16 units
_CUT = " … [cut: too long for a cell]"
_MAX_WIDTH = 60
_MAX_LINES = 12
_LINE_HEIGHT = 15
_MEASURED_ROWS = 500
_FIRST_DAY = "1900-03-01"  # before which spreadsheets count days wrongly, or not at all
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
    if len(text) <= MAX_CELL // 2 or len(units := text.encode("utf-16-le")) < 2 * MAX_CELL:
        return text
    return units[: 2 * (MAX_CELL - len(_CUT))].decode("utf-16-le", "ignore") + _CUT


def _write_sheet(book: Any, table: ExportTable) -> None:
    @cache
    def style(number_format: str, wraps: bool, doubtful: bool) -> Any:
        shape = {"num_format": number_format, "valign": "top", "text_wrap": wraps, "indent": 1}
        side = {"align": "left" if number_format == "@" else "right"}
        return book.add_format(shape | side | (_TINT if doubtful else {}))

    sheet, header = book.add_worksheet(table.name), book.add_format(_HEADER | {"align": "left", "indent": 1})
    widths = [len(column) + 3 for column in table.columns]  # with room for the filter's button
    for at, column in enumerate(table.columns):
        sheet.write_string(0, at, _stored(column)[0], header)
    for number, row in enumerate(table.rows, 1):
        lines = 1
        for at, cell in enumerate(row):
            value, number_format = _stored(cell)
            is_text = isinstance(value, str)
            wraps = is_text and (len(value) > _MAX_WIDTH or "\n" in value) and table.columns[at] not in table.hidden
            lines = max(lines, sum(len(line) // _MAX_WIDTH + 1 for line in value.split("\n")) if wraps else 1)
            look = style(number_format, wraps, isinstance(cell, Typed) and cell.doubtful)
            (sheet.write_string if is_text else sheet.write)(number, at, value, look)
            if value is not None and (number <= _MEASURED_ROWS or not is_text):  # a number too wide shows as ###
                widths[at] = max(widths[at], len(value) if is_text else _width(value, number_format))
        if lines > 1:  # not every spreadsheet fits a row to its wrapped text
            sheet.set_row(number, _LINE_HEIGHT * min(lines, _MAX_LINES))
    for at, (column, width) in enumerate(zip(table.columns, widths, strict=True)):
        sheet.set_column(at, at, min(width, _MAX_WIDTH) + 3, None, {"hidden": column in table.hidden})
    sheet.set_row(0, 22)
    sheet.freeze_panes(1, 1)
    sheet.autofilter(0, 0, len(table.rows), len(table.columns) - 1)
    sheet.ignore_errors({"number_stored_as_text": "A1:XFD1048576"})
    sheet.set_landscape()
    sheet.fit_to_pages(len(table.columns) // 12 + 1, 0)
    sheet.repeat_rows(0)


def _width(value: Any, number_format: str) -> int:
    if isinstance(value, datetime):
        return len(number_format)
    return len(f"{value:,}") + len(number_format.partition('"')[2]) + 1


def _stored(cell: Any) -> tuple[Any, str]:
    """What a cell holds, and a format that hides none of its digits, since a sheet saved as CSV holds what it shows."""
    value, field = (cell.value, cell.field) if isinstance(cell, Typed) else (cell, None)
    kind = field.spec.type if field and not field.spec.is_list else None
    if isinstance(value, bool) or (value is None and kind == "boolean"):
        return value, "General"
    if kind in ("date", "datetime") and (value is None or _FIRST_DAY <= str(value) < "9999-13"):
        time = ' hh:mm:ss.000" UTC"' if "." in (value or "") else ' hh:mm:ss" UTC"'
        return value and datetime.fromisoformat(value.removesuffix("Z")), "yyyy-mm-dd" + time * (kind == "datetime")
    if value is None and not (field and kind and field.cast == "number"):
        return None, "@"
    if value is None or (isinstance(value, int | float) and abs(value) < 10**15):  # a spreadsheet keeps 15 digits
        digits = Decimal(f"{value or 0:.15g}")
        places = len(f"{digits:f}".partition(".")[2])
        decimals = "." + "0" * max(places, 2 * (kind == "money")) if places else ""
        if kind == "percent":
            return value and float(digits / 100), f"0{decimals}%"
        if field and field.unit:
            return value, f'#,##0{decimals}" {field.unit}"'
        return value, "General" if len(str(digits)) < 10 else f"0{decimals}"
    text = fitted(as_text(value))
    return (text + " " if text.endswith("</r>") else text), "@"  # XlsxWriter takes <r>…</r> for its own markup
