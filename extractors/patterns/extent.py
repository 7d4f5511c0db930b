"""How far a quantity reaches: over all that touches a match and might belong to it.

A field reads the whole of that or refuses it, so `-$4,000`, `$4 mln` and `$750 (Canadian)` never give a part's value.
A match grows a step at a time on each side, until nothing more touches it.
"""

import re
from functools import lru_cache
from typing import NamedTuple

from extractors.patterns.lazy_regex import lazy_regex
from extractors.patterns.spellings import (
    ANY_TIME_UNIT,
    BLANK_AFTER_DIGITS,
    BLANK_BEFORE_DIGITS,
    DAY_WORD_YEAR,
    DIGITS,
    GAP,
    GROUP_MARK,
    LARGE,
    NUMBER,
    SEAM,
    SMALL,
    SYMBOL,
    TIME_ADJECTIVES,
    TIMES,
    UNSEEN,
    WORDS,
)
from ontology_packs.coercion.currencies import is_plainly_currency, says_whose_dollars
from ontology_packs.coercion.dates import names_a_month
from ontology_packs.coercion.money import power_of
from ontology_packs.coercion.quantities import DAYS_IN, DURATION_UNITS

_LOOKED_BACK = 48  # characters
_MOST_STEPS = 8  # on each side
_LONGEST_SIGN = 4  # characters
_LONGEST_NAME = 4  # words, of a currency
_LONGEST_UNIT_SYMBOL = 2  # characters, as in "5 km"
_OPENING = 4  # characters, which show whether a quantity is in digits or in words

# ---- Parts of regexes

_OVER_A_SEAM = rf"(?:[ ]?{SEAM}++)?"
_SPLIT = rf"[.,]?[{SEAM}{UNSEEN}\xad\u2060]++[.,]?"  # between digits that look like one number
# Not over a blank line, or a gap between columns.
_NEAR = rf"{_OVER_A_SEAM}[^\S\n]{{0,3}}\n?[^\S\n]{{0,3}}[{UNSEEN}]{{0,2}}"
_SPACES = rf"{_OVER_A_SEAM}[ \xa0\u202f{UNSEEN}]{{0,3}}"
_BESIDE_TIMES = rf"[ \xa0\u2009\u202f{SEAM}]{{0,4}}"
_WORD = r"[^\s\d,;:()\[\]|\"“”!?/=+*<>—–−-]{1,24}"
_DASH = r"(?:[-‐‑~]|\s?–\s?)"
_OR = r"\s(?:to|or|through)\s"
_NOT_A_CHANGE = r"(?<!from\s)(?<![\w.,/$€£-])"  # "from 10 to 15" is no range
_PORTION = r"(?:half|halves|thirds?|quarters?|fourths?|fifths?|eighths?|tenths?)"


def _regex(source: str) -> re.Pattern[str]:
    return lazy_regex(lambda: re.compile(source, re.IGNORECASE | re.VERBOSE))


def _ending(*sources: str) -> re.Pattern[str]:
    """A regex for `_before`: any of the sources, at the very end of what is searched."""
    return _regex(rf"(?:{'|'.join(sources)})\Z")


# ---- What may stand before a match

_FIRST_OF_TWO = rf"""
      (?<![\w.,/-]) \d[\d.,]* {_DASH}                                 # 10-
    | {_NOT_A_CHANGE} (?:\d[\d.,]*|{SMALL}(?:\s\(\d+\))?) {_OR}       # ten (10) or
    | (?<=between\s) \d[\d.,]* \sand\s
    | \d+ {_SPLIT}                                                    # digits that markup parts from the rest
"""
_PART_OF_AMOUNT = rf"""
      (?<![\w/]) (?:\d+[ -])? \d+[/⁄]                                 # the top of a fraction
    | \d+[.,'’] | {BLANK_BEFORE_DIGITS}
    | (?<![^\s(:|={UNSEEN}]) (?:[-−–][{UNSEEN}]? | −\s | (?:±|\+/-)\s? | (?:minus|negative)\s)
    | (?<=:\s)-[ ]{{1,3}}                                             # a minus, with a gap, after a label
    | \b(?:(?:{SMALL}|a)[\s-])? {_PORTION} \s                         # two thirds
"""
_GROUP_OF_DIGITS = rf"(?<![\w.,/:-]) \d{{1,3}} (?:{GROUP_MARK}|,[ ])"
_NUMBER_WORD = rf"\b(?:[a-z]+ty|{LARGE}(?:,|\sand)?|point|{_PORTION}(?:\sof)?)[\s-]"

_BEFORE_DAY = _ending(_FIRST_OF_TWO)
_BEFORE_AMOUNT = _ending(_FIRST_OF_TWO, _PART_OF_AMOUNT)
_BEFORE_GROUP = _ending(_FIRST_OF_TWO, _PART_OF_AMOUNT, _GROUP_OF_DIGITS)
_BEFORE_WORDS = _ending(_FIRST_OF_TWO, _PART_OF_AMOUNT, _NUMBER_WORD)
_BEFORE_TIME = _ending(
    rf"(?<![\w.,])(?:{NUMBER}|an?){GAP}{TIME_ADJECTIVES}(?P<unit>{ANY_TIME_UNIT}),?\s(?:and\s|plus\s)?"
)
# "12 x", or only the sign of "12 months x", whose first factor is a quantity of its own.
_FACTOR_BEFORE = _ending(
    rf"(?<![\w.,]){DIGITS}{_BESIDE_TIMES}{TIMES}{_BESIDE_TIMES}", rf"(?<=s[ ]){TIMES}{_BESIDE_TIMES}"
)
_OPENING_BRACKET = _ending(rf"\({_SPACES}")
_BEFORE_A_LOSS = _ending(r"(?:^|[:|=\n]|\s\s|\b(?:is|was|of|be|are|were|total|balance))\s*")
_LONG_WORD_BEFORE = _ending(r"[a-z]{4}\s?")
_FROM_BEFORE = _ending(r"\bfrom\s")
_LOWER_END = _ending(rf"{_NOT_A_CHANGE}(?:{SYMBOL}{DIGITS}|{DIGITS}%)(?:{_DASH}|{_OR})")
_WORD_BEFORE = _ending(rf"(?<![^\s(:|=\"“\[~≈–—−{UNSEEN}-])({_WORD}){_SPACES}\n?")
_DIGIT_BEFORE = _ending(rf"\d{_SPACES}")

# ---- What a match may hold

_DAY_WORD_YEAR = _regex(DAY_WORD_YEAR)
_DAY_FIRST = _regex(r"\d\d?\D{3}")
_THREE_DIGITS = _regex(r"\d{3}(?!\d)")
_IN_WORDS = _regex(rf"{SMALL}\b|an?\s")
_TIME_UNIT = _regex(rf"(?<![a-z]){ANY_TIME_UNIT}\b")
_LAST_TIME_UNIT = _regex(rf"(?<![a-z]){ANY_TIME_UNIT}\Z")

# ---- What may stand after a match

_AFTER_DIGITS = _regex(
    rf"""
      [.,'’ʼ_٫٬]\d+ | \s\d{{3}}(?!\d) | \s{{2,5}}0\d\d(?!\d) | ,\s0\d\d(?!\d)   # a further group
    | [ -]\d\d?[/⁄]\d+(?![/\d]) | [/⁄]\d+ | \s?[¼-¾⅐-⅞‰]                        # a fraction
    | \.?[⁰¹²³⁴-⁹]+ | (?:\s?[x×]\s?10)?\^-?\d+ | e[-+]?\d+                      # a power
    | {_SPLIT}\d+ | {BLANK_AFTER_DIGITS}
    """
)
_AFTER_MONEY = _regex(
    rf"""
      (?<=\d)(?: (?<![.,]\d\d),\s\d{{3}}(?!\d)                        # a group after a comma and a space
               | [.,][-–]{{1,2}}(?!\w) | /-(?!\w)                     # no cents, as in 750,-
               | [-−](?![\w-]|{SYMBOL}) )                             # a minus that trails
    | \+(?!\s?(?:\d|{SYMBOL}|vat|tax|gst))                            # "or more"
    | {_DASH}{SYMBOL}?{DIGITS}                                        # a range's other end
    | {GAP}(?:hundred|thou|grand|cents?|[cd]r)\b
    | (?<=\d)(?<![\d.,]\d)(?:[ ][\d.,](?!\d)){{1,12}}[ ]\d(?!\d)      # digits set apart, as in 1 2 5 0
    | {GAP}and{GAP}(?:a|{SMALL}){GAP}{_PORTION}\b                     # and a half
    | \sand\s(?:(?:\d\d|no|xx)/100|(?:\d\d?|{WORDS})\scents?\b)
    | (?<=[a-z]),\s(?={SMALL}\s{LARGE}){WORDS}                        # one million, two hundred thousand
    | \s?\((?:in\s)?(?:thousands|[mb]illions|'?000s?)\) | \sin\s(?:thousands|[mb]illions)\b
    """
)
_AFTER_TIME = _regex(
    rf"""
    (?P<joint> ,?{_NEAR}(?: (?:and|&|\+|less|minus)\s+ | plus\s+(?:an?\s(?:additional|further|extra)\s)? )? )
    (?:{NUMBER}|an?(?=\s)) (?P<gap>{GAP}) {TIME_ADJECTIVES}
    (?:(?:business|working)\s)? (?P<unit>{ANY_TIME_UNIT}) \b (?!['’]?\s(?:(?:prior|advance|written)\s)*notice)
    """
)
_ARITHMETIC_JOINT = re.compile(r"plus|\+|less|minus")
_JOINT_OF_A_LIST = re.compile(r",\s*|\s*\n\s*")
_WORD_OF_NEXT_ITEM = _regex(r"\s(?!(?:from|after|following|commencing|starting|beginning|and)\b)[a-z]+")
_AND_A_PORTION = _regex(rf",?\sand\s(?:a|{SMALL})[\s-]{_PORTION}\b")
_RESTATED = _regex(
    rf"""\s?\(\s?
         (?: [a-z.]{{0,4}}\s?{SYMBOL}?\s?{DIGITS}\s?%? | {WORDS}\s(?:dollars|euros|pounds|per\s?cent) )
         \s?\)"""
)
_UPPER_END = _regex(rf"(?:{_DASH}|{_OR})(?:[a-z]{{0,3}}\s?{SYMBOL}?)\s?{NUMBER}")
_UPPER_PERCENT = _regex(rf"{_DASH}{DIGITS}\s?%")
# "x 12", or only the sign of "x 12 months", whose second factor is a quantity of its own.
_FACTOR_AFTER = _regex(
    rf"""{_BESIDE_TIMES} {TIMES} (?= {_BESIDE_TIMES} \n? \(? (?:\d|{SMALL}\b) )
         (?P<factor> {_BESIDE_TIMES} \n? (?>{NUMBER}) (?! {GAP} (?:%|{ANY_TIME_UNIT}\b) ) )?"""
)
_LETTERS = _regex(r"[^\W\d_]+")
_CLOSING_BRACKET = _regex(rf"\.?{_SPACES}\)")
_WORD_AFTER = _regex(rf"{_NEAR}-?({_WORD})")
# The stop of "Mio. €" is no sentence's.
_STOP_OF_MAGNITUDE = _regex(rf"\.(?={_SPACES}(?:{SYMBOL}(?!\d)|(?-i:[A-Z]{{3}}\b|Euro|Kč|[^\WA-Z\d])))")
_NO_OR_WRITTEN_CENTS = _regex(r"[.,][-–]{1,2}|\sand\s(?:\d\d|no|xx)/100")

# ---- Around a currency that follows its number

_UP_TO_CURRENCY = _regex(rf"(?:,(?=\sin\s))?{_NEAR}(?P<open>\()?(?:(?:in|de|di)\s|d['’])?")
_WORD_OF_CURRENCY = _regex(rf"\s?{_WORD}")
_BRACKET_AFTER_CURRENCY = _regex(r"\.?\)")
_ANOTHER_NUMBER = _regex(rf"-?\d|\s?\(?{SYMBOL}?\d")
_SPELLED_OUT = _regex(r"[a-z]{4}\Z")
_NEW_LINE_OR_DATE = _regex(r"\n|\s\d\d?[./]\d\d?[./]")


class Mention(NamedTuple):
    """Where a text spells a value of some kind, such as "money"."""

    start: int
    end: int
    kind: str


def with_true_kind(text: str, number: Mention) -> Mention:
    """What a plain number turns out to be: a day before a month of any language, or money beside a currency."""
    start, end, _ = number
    if (date := _DAY_WORD_YEAR.match(text, start)) and names_a_month(date[0]):
        return Mention(start, date.end(), "date")
    if _has_currency_before(text, start) or _has_currency_after(text, _end_of(text, number)):
        return Mention(start, end, "money")
    has_leading_percent_sign = text.endswith("%", 0, start) and not text[max(0, start - 2) : start - 1].isdigit()
    if has_leading_percent_sign:
        return Mention(start - 1, end, "percent")
    return number


def whole_quantity(text: str, match: Mention) -> Mention | None:
    """The match with all that might belong to it, or None if it only looked like a quantity."""
    start, end, kind = match
    if kind == "date":
        if _DAY_WORD_YEAR.fullmatch(text, start, end) and not names_a_month(text[start:end]):
            return None
        is_day_first = _DAY_FIRST.match(text, start)
        earlier = _before(_BEFORE_DAY, text, start) if is_day_first else None
        return Mention(earlier.start() if earlier else start, end, kind)
    whole = Mention(_start_of(text, match), _end_of(text, match), kind)
    return whole if kind == "duration" else _with_brackets(text, whole)


def with_other_end(text: str, quantity: Mention) -> Mention:
    """Both ends of "$10 to $15", for a reader that cannot tell a range from a change by the words around it."""
    start, end, kind = quantity
    if kind == "date" or _before(_FROM_BEFORE, text, start):
        return quantity
    if (later := _UPPER_END.match(text, end)) and not later[0].lstrip().startswith("or "):
        return Mention(start, later.end(), kind)
    if earlier := _before(_LOWER_END, text, start):
        return Mention(earlier.start(), end, kind)
    return quantity


def _before(ending: re.Pattern[str], text: str, start: int) -> re.Match[str] | None:
    """The match of an `_ending` that ends at `start`."""
    return ending.search(text, max(0, start - _LOOKED_BACK), start)


def _start_of(text: str, match: Mention) -> int:
    start = match.start
    for _ in range(_MOST_STEPS):
        earlier = _step_back(text, match._replace(start=start))
        if earlier == start:
            break
        start = earlier
    return start


def _step_back(text: str, match: Mention) -> int:
    """The start of one more piece before the match, or else its own."""
    start, _, kind = match
    if kind == "money" and (earlier := _currency_before(text, start)) < start:
        return earlier
    if kind == "money" and (factor := _before(_FACTOR_BEFORE, text, start)):
        return factor.start()
    if kind == "duration" and (earlier := _larger_part_before(text, match)) < start:
        return earlier
    if _THREE_DIGITS.match(text, start) and (kind == "money" or text[start] == "0"):
        found = _before(_BEFORE_GROUP, text, start)
    elif _IN_WORDS.match(text, start):
        found = _before(_BEFORE_WORDS, text, start)
    else:
        found = _before(_BEFORE_AMOUNT, text, start)
    return found.start() if found else start


def _larger_part_before(text: str, duration: Mention) -> int:
    """The start of "one year and" before "six months", or else the duration's own."""
    start, end, _ = duration
    part = _before(_BEFORE_TIME, text, start)
    if not part:
        return start
    own_unit = _TIME_UNIT.search(text, start, end)
    is_larger = own_unit is not None and _days(part["unit"]) > _days(own_unit[0])
    if is_larger and _next_part(text, part.end("unit"), part["unit"]) >= end:
        return part.start()
    return start


def _end_of(text: str, match: Mention) -> int:
    end = match.end
    for _ in range(_MOST_STEPS):
        later = _step_on(text, match._replace(end=end))
        if later == end:
            break
        end = later
    return end


def _step_on(text: str, match: Mention) -> int:
    """The end of one more piece after the match, or else its own."""
    start, end, kind = match
    if text[end - 1].isdigit() and (digits := _AFTER_DIGITS.match(text, end)):
        return digits.end()
    if kind == "duration":
        return _after_duration(text, start, end)
    factor = _FACTOR_AFTER.match(text, end)
    if factor and (factor["factor"] or kind != "percent"):  # in "10% x 18 months", the sign means "for"
        return factor.end()
    if kind == "number":
        return _after_number(text, end)
    if (restated := _restatement_after(text, start, end)) > end:
        return restated
    if kind == "percent":
        upper_end = _UPPER_PERCENT.match(text, end)
        return upper_end.end() if upper_end else end
    return _after_money(text, start, end)


def _after_duration(text: str, start: int, end: int) -> int:
    if portion := _AND_A_PORTION.match(text, end):
        return portion.end()
    unit = _LAST_TIME_UNIT.search(text, start, end)
    return _next_part(text, end, unit[0]) if unit else end


def _after_number(text: str, end: int) -> int:
    """The end of a magnitude, as in "5k" and "5 million". A short word after a space, as in "5 m", is a unit."""
    scaled = _magnitude_after(text, end)
    magnitude = text[end:scaled]
    is_glued = magnitude.isalpha()
    return scaled if is_glued or len(magnitude.strip()) > _LONGEST_UNIT_SYMBOL else end


def _restatement_after(text: str, start: int, end: int) -> int:
    """The end of a bracket that gives digits again in words, or words in digits."""
    restated = _RESTATED.match(text, end)
    if not restated:
        return end
    opening = text[start:end].replace("/100", "")[:_OPENING]
    return restated.end() if _has_digits(restated[0]) != _has_digits(opening) else end


def _after_money(text: str, start: int, end: int) -> int:
    if more := _AFTER_MONEY.match(text, end):
        return more.end()
    later = max(_magnitude_after(text, end), _currency_after(text, end, in_dollars="$" in text[start:end]))
    if later == end and (touching := _LETTERS.match(text, end)):
        return touching.end()
    return later


def _has_digits(words: str) -> bool:
    return any(map(str.isdigit, words))


def _days(unit: str) -> int:
    return DAYS_IN[DURATION_UNITS.get(unit.lower(), "days")]


def _next_part(text: str, end: int, unit: str) -> int:
    """The end of "and six months" after a year."""
    part = _AFTER_TIME.match(text, end)
    if not part:
        return end
    if _ARITHMETIC_JOINT.search(part["joint"]):
        return part.end()
    if _days(part["unit"]) >= _days(unit):
        return end
    # In "2 years, 6 months for staff" it may be a part or the next item, so the word goes along and spoils it.
    if _JOINT_OF_A_LIST.fullmatch(part["joint"]) and (word := _WORD_OF_NEXT_ITEM.match(text, part.end())):
        return end if "-" in part["gap"] else word.end()
    return part.end()


def _with_brackets(text: str, quantity: Mention) -> Mention:
    """The quantity with its brackets, if they may mark a loss, as in accounts. In "a fee ($4,000)" it is an aside."""
    start, end, kind = quantity
    closing = _CLOSING_BRACKET.match(text, end)
    opening = _before(_OPENING_BRACKET, text, start) if closing else None
    if not (opening and closing):
        return quantity
    bracketed = Mention(opening.start(), closing.end(), "money")
    if _has_currency_before(text, bracketed.start) or _has_currency_after(text, bracketed.end):
        is_restated = _before(_LONG_WORD_BEFORE, text, bracketed.start)  # "fifty (50) dollars"
        return quantity if is_restated else Mention(_start_of(text, bracketed), _end_of(text, bracketed), "money")
    words_follow = bool(text[bracketed.end : bracketed.end + 2].strip(" .|\n"))
    numbers_an_item = kind == "number" and text[start:end].isdigit() and words_follow
    if not numbers_an_item and _before(_BEFORE_A_LOSS, text, bracketed.start):
        return bracketed._replace(kind=kind)
    return quantity


def _magnitude_after(text: str, end: int) -> int:
    """The end of a word such as "mln" that follows, or else `end`."""
    word = _WORD_AFTER.match(text, end)
    if not word:
        return end
    name = word[1].rstrip(".'’")
    if not _is_magnitude(name):
        return end
    name_end = word.start(1) + len(name)
    stop = _STOP_OF_MAGNITUDE.match(text, name_end)
    return stop.end() if stop else name_end


@lru_cache(maxsize=4096)
def _is_magnitude(word: str) -> bool:
    is_short_word = word.lower() in ("e", "km", "mr")
    return not is_short_word and bool(power_of(word))


def _has_currency_before(text: str, start: int) -> bool:
    return _currency_before(text, start) < start


def _has_currency_after(text: str, end: int) -> bool:
    end = _magnitude_after(text, _magnitude_after(text, end))  # two, as in "thousand million"
    if cents := _NO_OR_WRITTEN_CENTS.match(text, end):
        end = cents.end()
    return _currency_after(text, end, in_dollars=False) > end


def _currency_after(text: str, end: int, *, in_dollars: bool) -> int:
    """The end of a currency that follows, as in "750 Swiss francs", "750 in EUR" and "$750 (Canadian)"."""
    lead = _UP_TO_CURRENCY.match(text, end)
    assert lead
    name = _longest_currency(text, lead.end(), in_dollars=in_dollars)
    name_end = lead.end() + len(name)
    if not name or _is_next_numbers(text, end, name, name_end):
        return end
    closed = _BRACKET_AFTER_CURRENCY.match(text, name_end) if lead["open"] else None
    return closed.end() if closed else name_end


def _longest_currency(text: str, start: int, *, in_dollars: bool) -> str:
    """The longest name of a currency at an offset, or "". After dollars, a word such as "Canadian" is one."""
    longest = ""
    position = start
    for _ in range(_LONGEST_NAME):
        word = _WORD_OF_CURRENCY.match(text, position)
        if not word:
            break
        position = word.end()
        name = text[start:position].rstrip(".")
        if is_plainly_currency(name) or (in_dollars and says_whose_dollars(name)):
            longest = name
    return longest


def _is_next_numbers(text: str, number_end: int, currency: str, currency_end: int) -> bool:
    """Whether a currency between two numbers belongs to the second, as in "2 $150" and "2 USD 150"."""
    if not _ANOTHER_NUMBER.match(text, currency_end) or _SPELLED_OUT.search(text, number_end, currency_end):
        return False
    is_glued = number_end + len(currency) == currency_end
    next_has_its_own = _regex(rf"\s{DIGITS}{_SPACES}{re.escape(currency)}").match(text, currency_end)  # "5 € 20 €"
    return not (is_glued or next_has_its_own or _NEW_LINE_OR_DATE.match(text, currency_end))


def _currency_before(text: str, start: int) -> int:
    """The start of a currency that leads, as in "CHF 750" and "Canadian $750"."""
    word = _before(_WORD_BEFORE, text, start)
    if not word:
        return start
    name = word[1]
    if not (is_plainly_currency(name) or says_whose_dollars(name)) or _ends_a_sentence(name):
        return start
    if text.startswith("$", start) and says_whose_dollars(name):
        return word.start()
    # A name such as "dollars" follows its number.
    is_sign = len(name.rstrip(".")) <= _LONGEST_SIGN and is_plainly_currency(name)
    return word.start() if is_sign and not _is_previous_numbers(text, word.start()) else start


def _is_previous_numbers(text: str, currency_start: int) -> bool:
    """Whether a currency belongs to a number before it, as the first sign in "5 € 20 €" does."""
    digit = _before(_DIGIT_BEFORE, text, currency_start)
    return digit is not None and _currency_after(text, digit.start() + 1, in_dollars=False) > currency_start


def _ends_a_sentence(currency: str) -> bool:
    """Whether its stop is a sentence's, as in "EUR." and "€.", and unlike in "Rs." and "U.S."."""
    name = currency.removesuffix(".")
    return name != currency and "." not in name and (name.isupper() or not name.isalpha())
