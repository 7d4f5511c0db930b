"""An amount of money as people type it: a number, with its sign, its magnitude and its currency in any order."""

import re
from decimal import Decimal

from ontology_packs.coercion.conventions import DecimalMark
from ontology_packs.coercion.currencies import SYMBOLS, currency_named, is_currency
from ontology_packs.coercion.dollars import with_dollars
from ontology_packs.coercion.locale_words import folded, locale_words
from ontology_packs.coercion.quantities import (
    BRACKETS_READ_TWO_WAYS,
    COMMA_READS_TWO_WAYS,
    MAGNITUDES,
    ONE_GROUP,
    POINT_READS_TWO_WAYS,
    Number,
    as_number,
    read_amount,
    tidy,
)
from ontology_packs.errors import InvalidValue, shorten

_PARTS = re.compile(r"(?P<before>\D*?)(?P<number>(?:(?<![^\W\d])\.)?\d(?:.*\d)?)(?P<after>\D*)")
# Words, digits in brackets, and the rest; or digits, words in brackets, and the rest.
_RESTATED = re.compile(r"(\D+?) ?\((.*\d.*)\)(\D*)|(.*\d.*?) ?\((\D+)\)(\D*)")
_NO_CENTS = re.compile(r"(?<=\d)(?:[.,]--?|/-)(?!\d)")  # "1.200,-"
# "five and 50/100 dollars", or "five dollars and fifty cents"
_CENTS = re.compile(r"(?P<whole>.+?) and (?:(?P<hundredths>\d\d|no|xx)/100(?P<rest>.*)|(?P<cents>[\w -]+) cents?)")
_PIECE = re.compile(rf"[{SYMBOLS}]|[^\s{SYMBOLS}]+")
_LONGEST_NAME = 5  # pieces
_AMOUNT_IN_BRACKETS = re.compile(r"[^\d()]*\([^()]*\d[^()]*\)[^\d()]*")  # "$(1,200)"
_RANGE_OR_SEVERAL = re.compile("[$€£]| to |(?<!e)-(?!./.)")  # within a number. 1e-3 and 1-1/2 are one


def read_money(
    text: str, expected: str, mark: DecimalMark | None = None, dollars: tuple[str, ...] = ()
) -> tuple[str, Number]:
    """The currency's ISO code, and the amount. `expected` is a code, or `ANY_CURRENCY`."""
    signs: list[str] = []
    text = tidy(text)
    if re.search(r"\.\d{3},-", text):  # "1.200,-" shows its own decimal mark
        mark = ","
    amount = _MoneyReader(signs, expected, mark).amount(_NO_CENTS.sub(" ", text).strip())
    return currency_named(with_dollars(signs, dollars, expected), expected), as_number(amount)


def power_of(word: str) -> list[int]:
    """The powers of ten that a word such as `mln` may stand for. English comes first: a billion is 10**9."""
    word = folded(word)
    if word in MAGNITUDES:
        return [MAGNITUDES[word]]
    powers = locale_words().magnitudes.get(word, [])
    # A word like "bil" or "bio" is also short for the English billion.
    if powers and word.startswith(("bil", "bin", "bio")) and word not in ("bilhão", "bilhões"):
        return sorted({*powers, MAGNITUDES["billion"]})
    return powers


def _is_english(before: str, number: str, after: str) -> bool:
    """Whether the words around a number allow that its magnitude is meant as in English."""
    if "billion " in after and "," not in number and number != "1":  # other languages would have a plural
        return True
    has_foreign_ending = re.search(rf"[{SYMBOLS}]|[^\x00-\x7f]|\b(?:kr|de|eur|lei)\b", after)
    return not has_foreign_ending and "r$" not in before


class _MoneyReader:
    """Reads an amount, and collects in `signs` each mention of a currency that it passes."""

    def __init__(self, signs: list[str], expected: str, mark: DecimalMark | None) -> None:
        self._signs = signs
        self._expected = expected
        self._mark = mark

    def amount(self, text: str) -> Decimal:
        if cents := _CENTS.fullmatch(text):
            return self._with_cents(cents)
        if restated := _RESTATED.fullmatch(text):
            first, second, rest = (part for part in restated.groups() if part is not None)
            if self._is_currency(second):
                self._signs.append(second)
                return self.amount(first + rest)
            if not self._is_currency(first) and first.strip(" -"):
                return self._agreed(first + rest, second, rest)
        if "(" in text and _AMOUNT_IN_BRACKETS.fullmatch(text):
            raise InvalidValue(BRACKETS_READ_TWO_WAYS)
        if parts := _PARTS.fullmatch(text):
            return self._in_digits(parts["before"], parts["number"], parts["after"])
        return self._in_words(text)

    def _with_cents(self, found: re.Match[str]) -> Decimal:
        """The amount of a match of `_CENTS`, which a bracket may give again in digits."""
        rest = found["rest"] or ""
        currency, bracket, again = rest.partition("(")
        if bracket:
            in_words = found.string[: found.start("rest")] + currency.rstrip()
            return self._agreed(in_words, again.removesuffix(")"), "")
        cents = read_amount(found["cents"] or found["hundredths"].replace("no", "0").replace("xx", "0"))
        whole = self.amount(found["whole"] + rest)
        return whole + (cents / 100).copy_sign(whole)

    def _in_words(self, text: str) -> Decimal:
        words = self._without_currencies(text.removesuffix(" only"))
        count, _, last = words.rpartition(" ")
        if count and last in MAGNITUDES and not re.search("illion|thousand", count):  # "half a million"
            return read_amount("one" if count == "a" else count).scaleb(MAGNITUDES[last])
        return read_amount(words)

    def _agreed(self, first: str, second: str, rest: str) -> Decimal:
        """The amount that two spellings both give, as in "five dollars ($5)" and "five (5) million dollars"."""
        amount = self.amount(first)
        if amount != self.amount(second + rest):
            raise InvalidValue("its words and its digits differ")
        return amount

    def _in_digits(self, before: str, number: str, after: str) -> Decimal:
        if _RANGE_OR_SEVERAL.search(number):
            raise InvalidValue("it is not a number, but a range or several")
        if after.endswith("-"):
            raise InvalidValue("the dash after it could be a minus; write a minus before the number, or drop it")
        is_english = _is_english(before, number, after)
        power, rest = self._magnitude(after.strip(" -"), is_english=is_english)
        before_unsigned = re.sub("^[-+]|[-+] ?$", " ", before)
        unread = self._without_currencies(before_unsigned) or self._without_currencies(rest)
        if unread or before.count("-") > 1:
            raise InvalidValue(f"it is not a number: {shorten(unread or '-')!r} is no currency and no magnitude")
        if not self._mark:
            self._refuse_if_two_ways(number, after, is_scaled=bool(power), is_english=is_english)
        amount = read_amount(number, self._mark).scaleb(power)
        return -amount if "-" in before else amount

    def _refuse_if_two_ways(self, number: str, after: str, *, is_scaled: bool, is_english: bool) -> None:
        """Raises if the one mark of 1.500 or 1,500 may be for thousands or for decimals.

        English words may settle it.
        """
        group = ONE_GROUP.fullmatch(number)
        if not group:
            return
        mark = group[1]
        is_scaled_in_english = is_scaled and is_english and folded(_PIECE.findall(after.strip(" -"))[0]) in MAGNITUDES
        if mark == "." and not is_scaled_in_english:
            raise InvalidValue(POINT_READS_TWO_WAYS)
        if mark == "," and ((is_scaled and not is_scaled_in_english) or self._has_thousandths()):
            raise InvalidValue(COMMA_READS_TWO_WAYS)

    def _has_thousandths(self) -> bool:
        """Whether a currency named so far has three decimals. 1,500 dinars may be one and a half."""
        codes = [sign.upper() for sign in self._signs if len(sign) == 3 and sign != "usd"]
        return any(code in locale_words().in_thousandths for code in codes)

    def _magnitude(self, after: str, *, is_english: bool) -> tuple[int, str]:
        """The power of ten that the words after a number start with, and the rest of them."""
        first = _PIECE.match(after)
        if not first:
            return 0, after
        word = folded(first[0])
        if word not in MAGNITUDES and self._is_currency(first[0]):
            return 0, after
        powers = power_of(first[0])
        if not is_english and word != "m":  # "4 mil €" is four thousand, and "4 bln zł" a trillion
            powers = list({*powers, *locale_words().magnitudes.get(word, ())})
        if not is_english and word == "mm":  # in Spain, thousands of millions
            powers = [MAGNITUDES["million"], MAGNITUDES["billion"]]
        if len(powers) > 1:
            raise InvalidValue(f"{first[0]!r} is another magnitude in another language; write the number out")
        if not powers:
            return 0, after
        return powers[0], re.sub(r"^ (?:de |di |d['’])", "", after[first.end() :])

    def _without_currencies(self, text: str) -> str:
        """What is left of a text, once the longest names of currencies are taken from it."""
        pieces = list(_PIECE.finditer(text))
        left = []
        while pieces:
            for count in range(min(len(pieces), _LONGEST_NAME), 0, -1):
                sign = text[pieces[0].start() : pieces[count - 1].end()]
                if self._is_currency(sign):
                    self._signs.append(sign)
                    break
            else:
                left.append(pieces[0][0])
            del pieces[:count]
        return " ".join(left)

    def _is_currency(self, words: str) -> bool:
        """Whether the words name a currency. The field's own code counts even if it is not ISO's, as BTC is not."""
        return words.strip().upper() == self._expected or is_currency(words)
