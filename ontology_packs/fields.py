"""A declared field, and how text becomes its value."""

import re
import unicodedata
from dataclasses import dataclass
from decimal import Decimal
from functools import cached_property
from typing import Literal

from ontology_packs.coercion import dates, quantities
from ontology_packs.coercion.conventions import UNKNOWN, Conventions
from ontology_packs.coercion.currencies import ANY_CURRENCY
from ontology_packs.coercion.money import read_money
from ontology_packs.confidence import Value
from ontology_packs.errors import InvalidValue, suggestion
from ontology_packs.format import FREE_TEXT_TYPES, NUMERIC_TYPES, FieldSpec
from ontology_packs.ids import IdFormat
from ontology_packs.names import fold_key, link_target, unlinked

Cast = Literal["text", "number", "datetime", "boolean"]

_DECORATED = re.compile(r"(\*{1,3}|_{1,3}|==|`|\")([^*_=`\"]+)\1")  # in bold, italics, highlight, code or quotes
_EXPONENT_FROM = 1e16  # where Python starts to write a float with an exponent
_LONGEST_CHOICE = 200  # characters


def read_boolean(text: str) -> bool:
    if text.lower() not in ("true", "false"):
        raise InvalidValue("it is neither true nor false")
    return text.lower() == "true"


def as_typed(value: Value) -> str:
    """A JSON scalar as it would stand in a note."""
    if isinstance(value, bool):
        return "true" if value else "false"
    if isinstance(value, float) and value.is_integer() and abs(value) < _EXPONENT_FROM:
        return str(int(value))
    return str(value)


def _with_first_day(text: str) -> str:
    """A year or a month alone as its first day, as in JavaScript. Other text stays as it is."""
    if re.fullmatch(r"\d{4}", text):
        return f"{text}-01-01"
    if re.fullmatch(r"\d{4}-\d\d", text):
        return f"{text}-01"
    return text


@dataclass(frozen=True, eq=False)
class Field:
    name: str
    spec: FieldSpec
    column: str = ""
    date_order: dates.DateOrder | None = None
    id_format: IdFormat | None = None  # of the type's own id, or of the type that a reference points to

    @property
    def keeps_currency(self) -> bool:
        """Whether it is money in any currency. Its values are texts such as `EUR 1234.5` and `USD -4000`."""
        return self.spec.currency == ANY_CURRENCY

    @property
    def is_free_text(self) -> bool:
        """Whether its values are words, kept as they are written."""
        return self.spec.type in FREE_TEXT_TYPES

    @cached_property
    def cast(self) -> Cast:
        """How the field's values compare."""
        if self.spec.type in NUMERIC_TYPES and not self.keeps_currency:
            return "number"
        if self.spec.type in ("date", "datetime"):
            return "datetime"
        return "boolean" if self.spec.type == "boolean" else "text"

    @property
    def unit(self) -> str | None:
        if self.keeps_currency:
            return None
        units = {"percent": "%", "money": self.spec.currency or "USD", "duration": self.spec.unit}
        return units.get(self.spec.type)

    @property
    def type_label(self) -> str:
        """The type as docs and agents see it, such as `duration in months` or `list of Matter`."""
        label = f"reference to {self.spec.to}" if self.spec.to else self.spec.type
        if self.spec.type in ("money", "duration"):
            label += f" in {self.unit or 'any currency'}"
        return f"list of {label}" if self.spec.is_list else label

    def coerce_or_none(self, text: str, document: Conventions = UNKNOWN) -> Value | None:
        try:
            return self.coerce(text, document)
        except InvalidValue:
            return None

    def coerce(self, text: str, document: Conventions = UNKNOWN) -> Value:
        """The value that `text` spells, within the field's range. Raises `InvalidValue`.

        `document` is `conventions_of` the text around it, and settles what reads two ways where the pack does not.
        """
        return self.within_range(self.read(text, document))

    def within_range(self, value: Value) -> Value:
        """The value, if it lies between the field's `min` and `max`. Raises `InvalidValue`."""
        size = float(str(value).split()[1]) if self.keeps_currency else value
        if isinstance(size, int | float):
            if self.spec.min is not None and size < self.spec.min:
                raise InvalidValue(f"it is under the minimum of {as_typed(self.spec.min)}")
            if self.spec.max is not None and size > self.spec.max:
                raise InvalidValue(f"it is over the maximum of {as_typed(self.spec.max)}")
        return value

    def read(self, text: str, document: Conventions = UNKNOWN) -> Value:
        """Like `coerce`, without the range: a filter may ask for more than any value can be."""
        text = unicodedata.normalize("NFC", text.strip())
        if self.spec.type == "reference":
            return (self.id_format and self.id_format.whole(text)) or text
        if self.spec.type == "enum" and text in (self.spec.values or ()):
            return text
        if self.id_format and link_target(text):  # a link to the note that bears the id in its name
            text = self.id_format.leading(unlinked(text)) or text
        text = unlinked(text)
        if self.is_free_text and not self.id_format:
            return text
        if decorated := _DECORATED.fullmatch(text):
            text = decorated[2]
        order = self.date_order or document.order_for(text)
        mark = self.spec.decimal_mark or document.decimal_mark
        match self.spec.type:
            case "text" | "name":
                return self._read_id(text)
            case "enum":
                return self._read_choice(text)
            case "boolean":
                return read_boolean(text)
            case "number":
                return quantities.read_number(text, mark)
            case "integer":
                return quantities.read_integer(text, mark)
            case "percent":
                return quantities.read_percent(text, mark)
            case "money":
                currency, amount = read_money(text, self.spec.currency or "USD", mark, document.dollars)
                return f"{currency} {Decimal(str(amount)):f}" if self.keeps_currency else amount
            case "duration":
                return quantities.read_duration(text, self.spec.unit or "days")
            case "date":
                return dates.read_date(text, order)
            case "datetime":
                return dates.read_datetime(_with_first_day(text), order)

    def _read_id(self, text: str) -> str:
        assert self.id_format
        if found := self.id_format.whole(text):
            return found
        raise InvalidValue(f"it is not an id of the form {self.id_format.source}")

    def _read_choice(self, text: str) -> str:
        choice = self._choices.get(fold_key(text[:_LONGEST_CHOICE].removeprefix("#")))
        if choice is not None:
            return choice
        hint = suggestion(text, self.spec.values or ()).removesuffix(".")
        raise InvalidValue(f"it is not one of the field's values. {hint}")

    @cached_property
    def _choices(self) -> dict[str, str | None]:
        """Each folded spelling's value; None where two values fold alike."""
        choices: dict[str, str | None] = {}
        for value in self.spec.values or ():
            key = fold_key(value)
            is_taken = key in choices and choices[key] != value
            choices[key] = None if is_taken else value
        for value, synonyms in (self.spec.synonyms or {}).items():
            for synonym in synonyms:
                choices.setdefault(fold_key(synonym), value)
        return choices


# For values that no pack declares, in the order in which a bare operand is tried.
PLAIN_FIELDS: dict[str, Field] = {
    cast: Field(cast, FieldSpec.model_construct(type=cast)) for cast in ("number", "datetime", "boolean", "text")
}
