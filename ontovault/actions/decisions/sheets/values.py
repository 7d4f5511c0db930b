"""What a cell says, given how the rest of its sheet writes numbers and dates."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import Any

from ontology_packs.coercion.currencies import SYMBOLS, is_currency
from ontology_packs.coercion.dates import DateOrder, read_datetime
from ontology_packs.coercion.quantities import DURATION_UNITS, MAGNITUDES, MAX_LENGTH
from ontology_packs.errors import InvalidValue
from ontology_packs.fields import Field
from ontology_packs.format import NUMERIC_TYPES
from ontovault.actions.decisions.sheets.cells import SheetCell
from ontovault.actions.exports.marks import cell_digest, number_form, unguarded
from ontovault.actions.exports.wording import NONE_WORD

# As spreadsheets save them in their languages, and as people type them.
_TRUE = ("true", "yes", "y", "wahr", "vrai", "verdadero", "vero", "waar", "verdadeiro", "prawda", "sant", "sand")
_FALSE = ("false", "no", "n", "falsch", "faux", "falso", "onwaar", "fałsz", "falskt", "falsk", "usann")
BOOLEANS = dict.fromkeys(_TRUE, "true") | dict.fromkeys(_FALSE, "false")

_PLACEHOLDER = re.compile(r"[-–—?]+|n/a|n\.a\.|tb[cd]", re.IGNORECASE)
_ERROR = re.compile(r"#{3,}|#N/?[AV]|#[A-Z/0]+[!?]|Err:\d{3}")
_THREE_PLACES = re.compile(r"(?<![\d.,])(?<!\d[ '’\xa0\u202f])([1-9]\d{0,2})[.,](\d{3})(?![.,]?\d)")
_DECIMAL_COMMA = re.compile(r"\d,(?:\d\d?|\d{4,})(?![\d,])|\d\.\d{3}[.,]\d|\b0,\d")
_DECIMAL_POINT = re.compile(r"\d\.(?:\d\d?|\d{4,})(?![\d.])|\d,\d{3}[.,]\d|\b0\.\d")
_ROUNDED = re.compile(r"-?\d[.,]\d+E\+(?:1[1-9]|[2-9]\d)")  # as Excel shows a number of twelve digits
_AMOUNT = re.compile(r"([^\d+-]*?)([-+]?[\d.,'’\s]*\d(?:E[-+]\d\d)?)\s*(\D*)")
_BARE = re.compile(r"\d*[.,]?\d+")
_YEAR_LAST = re.compile(r"(\d\d?)[-/.] ?(\d\d?)[-/.] ?(\d{4}|\d\d)\.?")
_ORDERS: tuple[DateOrder, ...] = ("dmy", "mdy")


class SheetConventions:
    """Learnt from all of a sheet's cells, before any is read."""

    def __init__(self, delimiter: str | None, cells: Iterable[tuple[str, Field | None, SheetCell, set[str]]]) -> None:
        commas = points = False
        proven: set[DateOrder] = set()  # that a day over 12 proves
        likely: Counter[DateOrder] = Counter()  # in which dates are as they were exported
        self._whole_percents: set[Field] = set()
        for column, field, cell, held in cells:
            if field and field.spec.type in NUMERIC_TYPES:
                if field.spec.type == "percent" and _BARE.fullmatch(cell.text):
                    self._whole_percents |= {field} if held or float(cell.text.replace(",", ".")) > 1 else set()
                if not cell.is_number:
                    commas = commas or bool(_DECIMAL_COMMA.search(cell.text))
                    points = points or bool(_DECIMAL_POINT.search(cell.text))
            elif days := _days(cell.text):
                fitting = [order for order, own in days.items() if held & {cell_digest(column, day) for day in own}]
                proven.update(days if len(days) == 1 else ())
                likely.update(fitting if len(fitting) == 1 else ())
        likeliest = [order for order in _ORDERS if 2 * likely[order] > likely.total()]
        self._saved_order = proven or set(likeliest)
        self._has_decimal_points = not commas and (points or delimiter == ",")

    def is_unchanged(self, column: str, field: Field | None, cell: SheetCell, held: set[str]) -> bool:
        columns = dict.fromkeys([column, field.name if field else column])
        forms = self._forms(field, cell) if held and not cell.fault else ()
        return any(cell_digest(name, form) in held for form in forms for name in columns)

    def _forms(self, field: Field | None, cell: SheetCell) -> Iterator[str]:
        """What the cell may have held before a spreadsheet saved it in its own way."""
        yield (text := cell.text)
        if len(text) > MAX_LENGTH:
            return
        yield BOOLEANS.get(text.lower(), text)
        amount = _AMOUNT.fullmatch(text)
        unit = (amount[1] + amount[3]).strip() if amount else ""
        quantity = field if field and field.cast == "number" else None
        if amount and (not unit or (_is_own_unit(quantity, unit) if quantity else unit == "%")):
            digits = re.sub(r"['’\s]", "", amount[2])
            for group, point in (",.", ".,"):
                if re.fullmatch(rf"[-+]?(?:\d*|\d{{1,3}}(?:\{group}\d{{3}})+)(?:\{point}\d+)?(?:E.\d+)?", digits):
                    is_read_so = cell.is_number or (quantity and self._has_decimal_points and not unit)
                    if point == "." or not is_read_so:
                        number = number_form(float(digits.replace(group, "").replace(point, ".")))
                        yield number if quantity else number + unit
        for order, days in (readings := _days(text)).items():
            if order in self._saved_order or readings.get("dmy") == readings.get("mdy"):
                yield from days
        if not field or field.cast == "datetime":
            with suppress(InvalidValue):
                yield (moment := read_datetime(text))
                yield moment.removesuffix("T00:00:00Z")

    def value(self, field: Field, cell: SheetCell) -> Any:
        """As it would be typed in a note, or None for "the text states none". Raises `InvalidValue`."""
        text = unguarded(cell.text)
        if cell.fault:
            raise InvalidValue(cell.fault)
        if _ERROR.fullmatch(text):
            raise InvalidValue("it is a spreadsheet's error, and no value")
        if not (field.spec.type == "enum" and field.coerce_or_none(text)):
            if text.lower() in (NONE_WORD, "none"):
                return None
            if _PLACEHOLDER.fullmatch(text):
                raise InvalidValue("it could mean two things. Write none if the text states none, or leave it blank")
        if field.spec.is_list and len(items := re.split("[;\n]", text)) > 1:
            return [self._single(field, SheetCell(item.strip())) for item in items if item.strip()]
        return self._single(field, cell._replace(text=text))

    def _single(self, field: Field, cell: SheetCell) -> str:
        if field.cast == "boolean":
            return BOOLEANS.get(cell.text.lower(), cell.text)
        if field.spec.type in NUMERIC_TYPES:
            return self._number(field, cell)
        if field.cast == "datetime":
            if cell.is_number and not (field.spec.type == "datetime" and len(cell.text) == 4):
                raise InvalidValue("it is a number. Format the cell as a date, or write YYYY-MM-DD")
            is_doubted = any(order != field.date_order for order in self._saved_order)
            if field.date_order and is_doubted and len(set(map(tuple, _days(cell.text.split()[0]).values()))) > 1:
                raise InvalidValue("the sheet's other dates are not in the pack's dateOrder. Write YYYY-MM-DD")
        return cell.text

    def _number(self, field: Field, cell: SheetCell) -> str:
        text, kind = cell.text, field.spec.type
        is_fraction = kind == "percent" and _BARE.fullmatch(text) and 0 < float(text.replace(",", ".")) <= 1
        if is_fraction and field not in self._whole_percents and cell.unit != "%":
            raise InvalidValue(f"it could be {text}% or a hundred times that. Write the % sign, or format the cell so")
        if cell.is_number:
            unit = _shown_unit(field, cell.unit)
            if _THREE_PLACES.fullmatch(text.removeprefix("-")):  # as money, 1.234 would be doubted
                text += "0"
            return f"{text} {unit}".strip()
        if _ROUNDED.fullmatch(text):
            raise InvalidValue("a spreadsheet has rounded it. Format the cell to show every digit")
        if (found := _THREE_PLACES.search(text)) and not self._has_decimal_points:
            raise InvalidValue(
                "the file may have decimal commas, so it is ambiguous. "
                f"Write {found[1]}{found[2]} for thousands, or {found[1]},{found[2]}0 for decimals"
            )
        return text


def _shown_unit(field: Field, shown: str) -> str:
    """What a cell's format adds to its number, to be read with it as in a note. Raises `InvalidValue`."""
    words = shown.strip(" \xa0()+-").lower().removesuffix(".")
    kind = field.spec.type
    if not re.search(rf"[^\W\d_]|[{SYMBOLS}]", words):
        return ""
    if (kind == "money" and words not in MAGNITUDES and is_currency(words)) or (
        kind == "duration" and words in DURATION_UNITS
    ):
        return shown.strip(" \xa0()+-")
    is_counted = (kind == "number" and words not in MAGNITUDES) or (
        kind == "integer" and not any(map(str.isalpha, words))
    )
    if is_counted or _is_own_unit(field, shown):
        return ""
    raise InvalidValue(f"its format shows {shown!r} with it. Type the value with its unit, as text")


def _is_own_unit(field: Field, unit: str) -> bool:
    try:
        return field.read(f"1 {unit}") == 1
    except InvalidValue:
        return False


def _days(text: str) -> dict[DateOrder, list[str]]:
    """The days that a date with its year last could be, in each order that it can have."""
    if not (found := _YEAR_LAST.fullmatch(text)):
        return {}
    first, second, years = (
        int(found[1]),
        int(found[2]),
        [found[3]] if found[3][2:] else [f"19{found[3]}", f"20{found[3]}"],
    )
    readings = zip(_ORDERS, [(second, first), (first, second)], strict=True)
    return {order: [f"{year}-{month:02}-{day:02}" for year in years] for order, (month, day) in readings if month <= 12}
