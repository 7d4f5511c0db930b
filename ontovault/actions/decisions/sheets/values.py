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
# Such as 1.234 or 1,234, whose sign may mark decimals or thousands.
_THREE_PLACES = re.compile(r"(?<![\d.,])(?<!\d[ '’\xa0\u202f])([1-9]\d{0,2})[.,](\d{3})(?![.,]?\d)")
# Numbers that show which sign the sheet has for decimals.
_DECIMAL_COMMA = re.compile(r"\d,(?:\d\d?|\d{4,})(?![\d,])|\d\.\d{3}[.,]\d|\b0,\d")
_DECIMAL_POINT = re.compile(r"\d\.(?:\d\d?|\d{4,})(?![\d.])|\d,\d{3}[.,]\d|\b0\.\d")
_ROUNDED = re.compile(r"-?\d[.,]\d+E\+(?:1[1-9]|[2-9]\d)")  # as Excel shows a number of twelve digits
_AMOUNT = re.compile(r"(?P<before>[^\d+-]*?)(?P<digits>[-+]?[\d.,'’\s]*\d(?:E[-+]\d\d)?)\s*(?P<after>\D*)")
_BARE_NUMBER = re.compile(r"\d*[.,]?\d+")
_YEAR_LAST = re.compile(r"(\d\d?)[-/.] ?(\d\d?)[-/.] ?(\d{4}|\d\d)\.?")
_ORDERS: tuple[DateOrder, ...] = ("dmy", "mdy")
_MONTHS = 12
_YEAR_DIGITS = 4


class SheetConventions:
    """How one sheet writes decimals, percentages and dates. It is learnt from all cells, before any is read."""

    def __init__(self, delimiter: str | None, cells: Iterable[tuple[str, Field | None, SheetCell, set[str]]]) -> None:
        """Each cell comes with its column's name, its field, and the digests of its row's mark."""
        shows_commas = False
        shows_points = False
        proven_orders: set[DateOrder] = set()  # by a day over 12
        exported_orders: Counter[DateOrder] = Counter()  # in which dates are as they were exported
        self._in_whole_percents: set[Field] = set()  # in which a bare 0.5 is 0.5%, and not 50%
        for column, field, cell, held in cells:
            if field and field.spec.type in NUMERIC_TYPES:
                percent = _bare_percent(field, cell.text)
                if percent is not None and (held or percent > 1):
                    self._in_whole_percents.add(field)
                if not cell.is_number:
                    shows_commas = shows_commas or bool(_DECIMAL_COMMA.search(cell.text))
                    shows_points = shows_points or bool(_DECIMAL_POINT.search(cell.text))
            elif days_by_order := _possible_days(cell.text):
                if len(days_by_order) == 1:
                    proven_orders.update(days_by_order)
                fitting = [order for order, days in days_by_order.items() if _was_exported(column, days, held)]
                if len(fitting) == 1:
                    exported_orders.update(fitting)
        in_majority = {order for order in _ORDERS if 2 * exported_orders[order] > exported_orders.total()}
        self._date_orders = proven_orders or in_majority
        self._has_decimal_points = not shows_commas and (shows_points or delimiter == ",")

    def is_unchanged(self, column: str, field: Field | None, cell: SheetCell, held: set[str]) -> bool:
        """Whether a cell says what it said when its row was exported, as the digests in `held` record it."""
        if not held or cell.fault:
            return False
        names = {column, field.name} if field else {column}
        return any(cell_digest(name, text) in held for text in self._earlier_texts(field, cell) for name in names)

    def _earlier_texts(self, field: Field | None, cell: SheetCell) -> Iterator[str]:
        """What the cell may have held before a spreadsheet saved it in its own way."""
        text = cell.text
        yield text
        if len(text) > MAX_LENGTH:
            return
        yield BOOLEANS.get(text.lower(), text)
        yield from self._earlier_numbers(field, cell)
        yield from self._earlier_dates(field, text)

    def _earlier_numbers(self, field: Field | None, cell: SheetCell) -> Iterator[str]:
        """The cell's number without its grouping and its field's unit, for each sign that may mark its decimals."""
        amount = _AMOUNT.fullmatch(cell.text)
        if not amount:
            return
        unit = (amount["before"] + amount["after"]).strip()
        number_field = field if field and field.cast == "number" else None
        if unit:
            is_expected = _is_own_unit(number_field, unit) if number_field else unit == "%"
            if not is_expected:
                return
        suffix = "" if number_field else unit
        digits = re.sub(r"['’\s]", "", amount["digits"])
        if (number := _number_in(digits, thousands=",", point=".")) is not None:
            yield number_form(number) + suffix
        surely_has_point = cell.is_number or (number_field and self._has_decimal_points and not unit)
        if not surely_has_point and (number := _number_in(digits, thousands=".", point=",")) is not None:
            yield number_form(number) + suffix

    def _earlier_dates(self, field: Field | None, text: str) -> Iterator[str]:
        """The cell's date or time in ISO form."""
        days_by_order = _possible_days(text)
        is_same_in_both = days_by_order.get("dmy") == days_by_order.get("mdy")
        for order, days in days_by_order.items():
            if is_same_in_both or order in self._date_orders:
                yield from days
        if not field or field.cast == "datetime":
            with suppress(InvalidValue):
                moment = read_datetime(text)
                yield moment
                yield moment.removesuffix("T00:00:00Z")

    def value(self, field: Field, cell: SheetCell) -> Any:
        """A cell's value as it would be typed in a note, or None for "not stated". Raises `InvalidValue`."""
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
        """One value, or one item of a list, as it would be typed in a note."""
        if field.cast == "boolean":
            return BOOLEANS.get(cell.text.lower(), cell.text)
        if field.spec.type in NUMERIC_TYPES:
            return self._number(field, cell)
        if field.cast == "datetime":
            self._require_clear_date(field, cell)
        return cell.text

    def _require_clear_date(self, field: Field, cell: SheetCell) -> None:
        is_year = field.spec.type == "datetime" and len(cell.text) == _YEAR_DIGITS
        if cell.is_number and not is_year:
            raise InvalidValue("it is a number. Format the cell as a date, or write YYYY-MM-DD")
        if field.date_order and any(order != field.date_order for order in self._date_orders):
            without_time = cell.text.split()[0]
            readings = {tuple(days) for days in _possible_days(without_time).values()}
            if len(readings) > 1:
                raise InvalidValue("the sheet's other dates are not in the pack's dateOrder. Write YYYY-MM-DD")

    def _number(self, field: Field, cell: SheetCell) -> str:
        """A number as it would be typed in a note. Raises `InvalidValue` where it could be read in two ways."""
        text = cell.text
        percent = _bare_percent(field, text)
        may_be_fraction = percent is not None and 0 < percent <= 1
        if may_be_fraction and field not in self._in_whole_percents and cell.unit != "%":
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


def _bare_percent(field: Field, text: str) -> float | None:
    """The number in a percentage's cell, if it has no % sign."""
    if field.spec.type == "percent" and _BARE_NUMBER.fullmatch(text):
        return float(text.replace(",", "."))
    return None


def _was_exported(column: str, texts: list[str], held: set[str]) -> bool:
    return any(cell_digest(column, text) in held for text in texts)


def _number_in(digits: str, *, thousands: str, point: str) -> float | None:
    """The number that the digits make with these two signs, or None if they do not fit them."""
    whole = rf"\d*|\d{{1,3}}(?:\{thousands}\d{{3}})+"
    if not re.fullmatch(rf"[-+]?(?:{whole})(?:\{point}\d+)?(?:E.\d+)?", digits):
        return None
    return float(digits.replace(thousands, "").replace(point, "."))


def _shown_unit(field: Field, shown: str) -> str:
    """The unit that a cell's format shows, if it must be read with the number. Raises `InvalidValue`."""
    unit = shown.strip(" \xa0()+-")
    words = unit.lower().removesuffix(".")
    has_letter_or_symbol = re.search(rf"[^\W\d_]|[{SYMBOLS}]", words)
    if not has_letter_or_symbol:
        return ""
    kind = field.spec.type
    if kind == "money" and words not in MAGNITUDES and is_currency(words):
        return unit
    if kind == "duration" and words in DURATION_UNITS:
        return unit
    if kind == "number" and words not in MAGNITUDES:  # it only says what is counted
        return ""
    if kind == "integer" and not any(map(str.isalpha, words)):
        return ""
    if _is_own_unit(field, shown):
        return ""
    raise InvalidValue(f"its format shows {shown!r} with it. Type the value with its unit, as text")


def _is_own_unit(field: Field, unit: str) -> bool:
    """Whether the field's values are in this unit anyway."""
    try:
        return field.read(f"1 {unit}") == 1
    except InvalidValue:
        return False


def _possible_days(text: str) -> dict[DateOrder, list[str]]:
    """The days that a date with its year last could be, in each order that it can have."""
    found = _YEAR_LAST.fullmatch(text)
    if not found:
        return {}
    first = int(found[1])
    second = int(found[2])
    year = found[3]
    years = [year] if len(year) == _YEAR_DIGITS else [f"19{year}", f"20{year}"]
    days: dict[DateOrder, list[str]] = {}
    if second <= _MONTHS:
        days["dmy"] = [f"{year}-{second:02}-{first:02}" for year in years]
    if first <= _MONTHS:
        days["mdy"] = [f"{year}-{first:02}-{second:02}" for year in years]
    return days
