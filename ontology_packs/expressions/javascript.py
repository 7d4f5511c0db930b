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


def number_text(number: float) -> str:
    if not math.isfinite(number):
        return "NaN" if number != number else "Infinity" if number > 0 else "-Infinity"
    if number == 0 or 1e-6 <= abs(number) < 1e21:
        return format(Decimal(repr(number or 0)), "f").removesuffix(".0")
    return re.sub(r"e([+-])0*", r"e\1", repr(float(number)))


def primitive_text(value: bool | float) -> str:
    return str(value).lower() if isinstance(value, bool) else number_text(value)


def arithmetic(operator: str, left: float, right: float) -> float:
    left, right = float(left), float(right)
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
    """A half goes up, also below zero."""
    return floor(number + 0.5)


def to_fixed(number: float, digits: float = 0) -> str:
    if not 0 <= digits <= 100:
        raise Failure("the number of digits must be from 0 to 100")
    if not abs(number) < 1e21:
        return number_text(number)
    return format(Decimal(number or 0).quantize(Decimal(10) ** -int(digits), ROUND_HALF_UP, Context(prec=130)), "f")


def units(text: str) -> str:
    """With each emoji as the two units that JavaScript counts."""
    if text.isascii():
        return text
    return _ASTRAL.sub(lambda found: chr(0xD7C0 + (ord(found[0]) >> 10)) + chr(0xDC00 + (ord(found[0]) & 1023)), text)


def characters(text: str, errors: str = "surrogatepass") -> str:
    """Undoes `units`."""
    return text if text.isascii() else text.encode("utf-16-le", "surrogatepass").decode("utf-16-le", errors)


def whole(number: float) -> int:
    """A position or a count."""
    return int(max(-1e15, min(1e15, number))) if number == number else 0


def sliced(items: Sliced, start: float = 0, end: float = math.inf) -> Sliced:
    if isinstance(items, str):
        return characters(units(items)[whole(start) : whole(end)])
    return items[whole(start) : whole(end)]


def repeated(text: str, count: float) -> str:
    allow(len(text) * whole(count))
    return text * whole(count)


def joined(separator: str, texts: Iterable[str]) -> str:
    parts = list(texts)
    allow(sum(map(len, parts)) + len(separator) * len(parts))
    return separator.join(parts)


def split_text(text: str, separator: str) -> list[str]:
    return text.split(separator) if separator else list(text)


@lru_cache(maxsize=4096)
def _weight(character: str) -> str:
    """Punctuation comes first, then symbols, currencies, digits and letters. An accent weighs nothing."""
    if character in _PUNCTUATION:
        return "\1" + chr(1 + _PUNCTUATION.index(character))
    category = unicodedata.category(character)
    if category in ("Mn", "Me", "Cf", "Cc"):
        return ""
    return (
        "\3" if category == "Sc" else "\4" if category[0] == "N" else "\5" if category[0] in "LM" else "\2"
    ) + character


def collated(text: str, *, natural: bool = False) -> tuple[str, str, str]:
    """Orders text nearly as `localeCompare` does in English. If `natural`, 9 comes before 10."""
    allow(len(text), 4)
    if natural:
        text = _DIGITS.sub(lambda digits: digits[0].zfill(24), text)
    plain = text.lower() if text.isascii() else unicodedata.normalize("NFKD", text.lower().translate(_LIGATURES))
    return "".join(map(_weight, plain)), plain, unicodedata.normalize("NFC", text).swapcase()


def flattened(items: list[object], depth: float = 1) -> list[object]:
    flat: list[object] = []
    for item in items:
        flat += flattened(item, depth - 1) if isinstance(item, list) and depth >= 1 else [item]
        allow(len(flat), 0)
    return flat
