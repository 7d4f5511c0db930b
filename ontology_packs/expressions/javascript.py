"""Numbers and text as JavaScript treats them, which both languages inherit."""

import math
import re
import unicodedata
from collections.abc import Iterable
from decimal import ROUND_HALF_UP, Context, Decimal
from functools import lru_cache
from typing import TypeVar

from ontology_packs.expressions.limits import Failure, allow

Sliced = TypeVar("Sliced", str, list[object])

_ASTRAL = re.compile("[\U00010000-\U0010ffff]")
_PUNCTUATION = "\t\n\v\f\r _-–—,;:!¡?¿.…·'‘’\"“”«»()[]{}§¶@*/\\&#%•`´^°©®←→+±÷×<=>¬|~"
_LIGATURES = str.maketrans({"ß": "ss", "æ": "ae", "œ": "oe", "ø": "o\u0338", "ł": "l\u0335", "đ": "d\u0335"})
_DIGITS = re.compile(r"[0-9]+")
# Outside these, JavaScript writes a number with an exponent.
_SMALLEST_PLAIN = 1e-6
_PLAIN_BELOW = 1e21
_MAX_FIXED_DIGITS = 100
_FIXED_PRECISION = 130  # digits, for those before the point too
_LARGEST_COUNT = 1e15
_PADDED_DIGITS = 24  # so that numbers within text sort by their value
_SORT_KEY_BYTES = 4  # for each character
# The classes of characters, in the order in which they sort.
_IS_PUNCTUATION = "\1"
_IS_SYMBOL = "\2"
_IS_CURRENCY = "\3"
_IS_DIGIT = "\4"
_IS_LETTER = "\5"


def number_text(number: float) -> str:
    """A number as JavaScript writes it."""
    if math.isnan(number):
        return "NaN"
    if math.isinf(number):
        return "Infinity" if number > 0 else "-Infinity"
    if number == 0:
        return "0"
    if _SMALLEST_PLAIN <= abs(number) < _PLAIN_BELOW:
        return format(Decimal(repr(number)), "f").removesuffix(".0")
    return re.sub(r"e([+-])0*", r"e\1", repr(float(number)))


def primitive_text(value: bool | float) -> str:
    return str(value).lower() if isinstance(value, bool) else number_text(value)


def arithmetic(operator: str, left: float, right: float) -> float:
    """The result of `+`, `-`, `*`, `/` or `%`. Dividing by zero gives an infinity or NaN, and never raises."""
    left = float(left)
    right = float(right)
    match operator:
        case "+":
            return left + right
        case "-":
            return left - right
        case "*":
            return left * right
        case "/":
            return left / right if right else left * math.copysign(math.inf, right)
    return math.fmod(left, right) if right and math.isfinite(left) else math.nan


def floor(number: float) -> float:
    return float(math.floor(number)) if math.isfinite(number) else number


def ceil(number: float) -> float:
    return -floor(-number)


def rounded(number: float) -> float:
    """The nearest whole number. A half goes up, also below zero."""
    return floor(number + 0.5)


def to_fixed(number: float, digits: float = 0) -> str:
    """A number with so many digits after its point."""
    if not 0 <= digits <= _MAX_FIXED_DIGITS:
        raise Failure(f"the number of digits must be from 0 to {_MAX_FIXED_DIGITS}")
    if not abs(number) < _PLAIN_BELOW:
        return number_text(number)
    exact = Decimal(number or 0)  # without the sign of -0
    last_place = Decimal(10) ** -int(digits)
    return format(exact.quantize(last_place, ROUND_HALF_UP, Context(prec=_FIXED_PRECISION)), "f")


def units(text: str) -> str:
    """The text with each emoji as the two UTF-16 units that JavaScript counts."""
    if text.isascii():
        return text
    return _ASTRAL.sub(_surrogate_pair, text)


def _surrogate_pair(character: re.Match[str]) -> str:
    high, low = divmod(ord(character[0]) - 0x10000, 0x400)
    return chr(0xD800 + high) + chr(0xDC00 + low)


def characters(text: str, errors: str = "surrogatepass") -> str:
    """The text with each pair of UTF-16 units as one character again. It undoes `units`."""
    return text if text.isascii() else text.encode("utf-16-le", "surrogatepass").decode("utf-16-le", errors)


def whole(number: float) -> int:
    """A number as a position or a count: without its fraction, finite, and 0 for NaN."""
    if number != number:
        return 0
    return int(max(-_LARGEST_COUNT, min(_LARGEST_COUNT, number)))


def sliced(items: Sliced, start: float = 0, end: float = math.inf) -> Sliced:
    if isinstance(items, str):
        return characters(units(items)[whole(start) : whole(end)])
    return items[whole(start) : whole(end)]


def repeated(text: str, count: float) -> str:
    allow(len(text) * whole(count))
    return text * whole(count)


def joined(separator: str, texts: Iterable[str]) -> str:
    """Like `str.join`, within the limit on a text's length."""
    parts = list(texts)
    allow(sum(map(len, parts)) + len(separator) * len(parts))
    return separator.join(parts)


def split_text(text: str, separator: str) -> list[str]:
    return text.split(separator) if separator else list(text)


@lru_cache(maxsize=4096)
def _weight(character: str) -> str:
    """What a character sorts by: its class, and then its place in that. An accent weighs nothing."""
    if character in _PUNCTUATION:
        return _IS_PUNCTUATION + chr(1 + _PUNCTUATION.index(character))
    category = unicodedata.category(character)
    if category in ("Mn", "Me", "Cf", "Cc"):
        return ""
    if category == "Sc":
        return _IS_CURRENCY + character
    if category[0] == "N":
        return _IS_DIGIT + character
    if category[0] in "LM":
        return _IS_LETTER + character
    return _IS_SYMBOL + character


def collated(text: str, *, natural: bool = False) -> tuple[str, str, str]:
    """A key that orders text nearly as `localeCompare` does in English. If `natural`, 9 comes before 10."""
    allow(len(text), _SORT_KEY_BYTES)
    if natural:
        text = _DIGITS.sub(lambda digits: digits[0].zfill(_PADDED_DIGITS), text)
    plain = text.lower() if text.isascii() else unicodedata.normalize("NFKD", text.lower().translate(_LIGATURES))
    return "".join(map(_weight, plain)), plain, unicodedata.normalize("NFC", text).swapcase()


def flattened(items: list[object], depth: float = 1) -> list[object]:
    """The items, with the lists among them opened to so many levels."""
    flat: list[object] = []
    for item in items:
        flat += flattened(item, depth - 1) if isinstance(item, list) and depth >= 1 else [item]
        allow(len(flat), 0)
    return flat
