"""How far a quantity reaches: over all that touches a match and might belong to it.

A field reads the whole of that or refuses it, so `-$4,000`, `$4 mln` and `$750 (Canadian)` never give a part's value.
"""

import re
from functools import cache, lru_cache
from typing import NamedTuple

from extractors.patterns.spellings import (
    ANY_TIME_UNIT,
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
    UNSEEN,
    WORDS,
)
from ontology_packs.currencies import is_plainly_currency, says_whose_dollars
from ontology_packs.dates import names_a_month
from ontology_packs.money import power_of
from ontology_packs.quantities import DAYS_IN, DURATION_UNITS

_LOOKED_BACK = 48  # characters
_MOST_STEPS = 8  # on each side
_LONGEST_SIGN = 4  # characters
_LONGEST_NAME = 4  # words, of a currency
_OVER_A_SEAM = rf"(?:[ ]?{SEAM}++)?"
_SPLIT = rf"[.,]?[{SEAM}{UNSEEN}\xad\u2060]++[.,]?"  # between digits that look like one number
# Not over a blank line, or a gap between columns.
_NEAR = rf"{_OVER_A_SEAM}[^\S\n]{{0,3}}\n?[^\S\n]{{0,3}}[{UNSEEN}]{{0,2}}"
_BLANK = rf"{_OVER_A_SEAM}[ \xa0\u202f{UNSEEN}]{{0,3}}"
_WORD = r"[^\s\d,;:()\[\]|\"“”!?/=+*<>—–−-]{1,24}"
_DASH = r"(?:[-‐‑~]|\s?–\s?)"
_OR = r"\s(?:to|or|through)\s"
_NOT_A_CHANGE = r"(?<!from\s)(?<![\w.,/$€£-])"
_PORTION = r"(?:half|halves|thirds?|quarters?|fourths?|fifths?|eighths?|tenths?)"

# Each of these ends where a match starts.
_BEFORE_ANY = rf"""
      (?<![\w.,/-]) \d[\d.,]* {_DASH} | {_NOT_A_CHANGE} (?:\d[\d.,]*|{SMALL}(?:\s\(\d+\))?) {_OR}
    | (?<=between\s) \d[\d.,]* \sand\s | \d+ {_SPLIT}
"""
_BEFORE_AMOUNT = rf"""
      (?<![\w/]) (?:\d+[ -])? \d+[/⁄] | \d+[.,'’]
    | (?<![^\s(:|={UNSEEN}]) (?:[-−–][{UNSEEN}]? | −\s | (?:±|\+/-)\s? | (?:minus|negative)\s) | (?<=:\s)-[ ]{{1,3}}
    | \b(?:(?:{SMALL}|a)[\s-])? {_PORTION} \s
"""
_BEFORE_GROUP = rf"(?<![\w.,/:-]) \d{{1,3}} (?:{GROUP_MARK}|,[ ])"
_BEFORE_WORDS = rf"\b(?:[a-z]+ty|{LARGE}(?:,|\sand)?|point|{_PORTION}(?:\sof)?)[\s-]"
_BEFORE_TIME = rf"(?<![\w.,])(?:{NUMBER}|an?){GAP}{TIME_ADJECTIVES}(?P<unit>{ANY_TIME_UNIT}),?\s(?:and\s|plus\s)?"
_BEFORE_BRACKET = r"(?:^|[:|=\n]|\s\s|\b(?:is|was|of|be|are|were|total|balance))\s*"

# Each of these starts where a match ends.
_AFTER_DIGITS = r"""
      [.,'’ʼ_٫٬]\d+ | \s\d{3}(?!\d) | \s{2,5}0\d\d(?!\d) | ,\s0\d\d(?!\d)
    | [ -]\d\d?[/⁄]\d+(?![/\d]) | [/⁄]\d+ | \s?[¼-¾⅐-⅞‰] | \.?[⁰¹²³⁴-⁹]+ | (?:\s?[x×]\s?10)?\^-?\d+ | e[-+]?\d+
"""
_AFTER_DIGITS += rf"| {_SPLIT}\d+"
_AFTER_MONEY = rf"""
      (?<=\d)(?: (?<![.,]\d\d),\s\d{{3}}(?!\d) | [.,][-–]{{1,2}}(?!\w) | /-(?!\w) | [-−](?![\w-]|{SYMBOL}) )
    | \+(?!\s?(?:\d|{SYMBOL}|vat|tax|gst)) | {_DASH}{SYMBOL}?{DIGITS} | {GAP}(?:hundred|thou|grand|cents?|[cd]r)\b
    | (?<=\d)(?<![\d.,]\d)(?:[ ][\d.,](?!\d)){{1,12}}[ ]\d(?!\d)
    | {GAP}and{GAP}(?:a|{SMALL}){GAP}{_PORTION}\b | \sand\s(?:(?:\d\d|no|xx)/100|(?:\d\d?|{WORDS})\scents?\b)
    | (?<=[a-z]),\s(?={SMALL}\s{LARGE}){WORDS}
    | \s?\((?:in\s)?(?:thousands|[mb]illions|'?000s?)\) | \sin\s(?:thousands|[mb]illions)\b
"""
_AFTER_TIME = rf"""
    (?P<joint> ,?{_NEAR}(?: (?:and|&|\+|less|minus)\s+ | plus\s+(?:an?\s(?:additional|further|extra)\s)? )? )
    (?:{NUMBER}|an?(?=\s)) (?P<gap>{GAP}) {TIME_ADJECTIVES}
    (?:(?:business|working)\s)? (?P<unit>{ANY_TIME_UNIT}) \b (?!['’]?\s(?:(?:prior|advance|written)\s)*notice)
"""
_RESTATED = rf"\s?\(\s?(?:[a-z.]{{0,4}}\s?{SYMBOL}?\s?{DIGITS}\s?%?|{WORDS}\s(?:dollars|euros|pounds|per\s?cent))\s?\)"
_OTHER_END = rf"(?:{_DASH}|{_OR})(?:[a-z]{{0,3}}\s?{SYMBOL}?)\s?{NUMBER}"


class Mention(NamedTuple):
    start: int
    end: int
    kind: str


def with_true_kind(text: str, number: Mention) -> Mention:
    """What a plain number turns out to be: a day before a month of any language, or money beside a currency."""
    start, end, _ = number
    if (date := _compiled(DAY_WORD_YEAR).match(text, start)) and names_a_month(date[0]):
        return Mention(start, date.end(), "date")
    if _currency_before(text, start) < start or _has_currency_after(text, _end_of(text, number)):
        return Mention(start, end, "money")
    if text.endswith("%", 0, start) and not text[max(0, start - 2) : start - 1].isdigit():
        return Mention(start - 1, end, "percent")
    return number


def whole_quantity(text: str, match: Mention) -> Mention | None:
    """The match with all that might belong to it, or None if it only looked like a quantity."""
    start, end, kind = match
    if kind == "date":
        if _compiled(DAY_WORD_YEAR).fullmatch(text, start, end) and not names_a_month(text[start:end]):
            return None
        is_day_first = _compiled(r"\d\d?\D{3}").match(text, start)
        earlier = _before(_BEFORE_ANY, text, start) if is_day_first else None
        return Mention(earlier.start() if earlier else start, end, kind)
    whole = Mention(_start_of(text, match), _end_of(text, match), kind)
    return whole if kind == "duration" else _with_brackets(text, whole)


def with_other_end(text: str, quantity: Mention) -> Mention:
    """Both ends of "$10 to $15", for a reader that cannot tell a range from a change by the words around it."""
    start, end, kind = quantity
    if kind == "date" or _before(r"\bfrom\s", text, start):
        return quantity
    if (later := _compiled(_OTHER_END).match(text, end)) and not later[0].lstrip().startswith("or "):
        return Mention(start, later.end(), kind)
    if earlier := _before(rf"{_NOT_A_CHANGE}(?:{SYMBOL}{DIGITS}|{DIGITS}%)(?:{_DASH}|{_OR})", text, start):
        return Mention(earlier.start(), end, kind)
    return quantity


@cache
def _compiled(pattern: str) -> re.Pattern[str]:
    """Compiled on first use, because that is slow."""
    return re.compile(pattern, re.IGNORECASE | re.VERBOSE)


def _before(pattern: str, text: str, start: int) -> re.Match[str] | None:
    return _compiled(rf"(?:{pattern})\Z").search(text, max(0, start - _LOOKED_BACK), start)


def _start_of(text: str, match: Mention) -> int:
    start = match.start
    for _ in range(_MOST_STEPS):
        earlier = _step_back(text, match._replace(start=start))
        if earlier == start:
            break
        start = earlier
    return start


def _step_back(text: str, match: Mention) -> int:
    start, end, kind = match
    if kind == "money" and (earlier := _currency_before(text, start)) < start:
        return earlier
    if kind == "duration" and (part := _before(_BEFORE_TIME, text, start)):
        own = _compiled(rf"(?<![a-z]){ANY_TIME_UNIT}\b").search(text, start, end)
        if own and _days(part["unit"]) > _days(own[0]) and _next_part(text, part.end("unit"), part["unit"]) >= end:
            return part.start()
    patterns = [_BEFORE_ANY, _BEFORE_AMOUNT]
    if _compiled(r"\d{3}(?!\d)").match(text, start) and (kind == "money" or text[start] == "0"):
        patterns.append(_BEFORE_GROUP)
    elif _compiled(rf"{SMALL}\b|an?\s").match(text, start):
        patterns.append(_BEFORE_WORDS)
    found = _before("|".join(patterns), text, start)
    return found.start() if found else start


def _end_of(text: str, match: Mention) -> int:
    end = match.end
    for _ in range(_MOST_STEPS):
        later = _step_on(text, match._replace(end=end))
        if later == end:
            break
        end = later
    return end


def _step_on(text: str, match: Mention) -> int:
    start, end, kind = match
    if text[end - 1].isdigit() and (digits := _compiled(_AFTER_DIGITS).match(text, end)):
        return digits.end()
    if kind == "duration":
        units = _compiled(rf"(?<![a-z]){ANY_TIME_UNIT}\Z").search(text, start, end)
        if portion := _compiled(rf",?\sand\s(?:a|{SMALL})[\s-]{_PORTION}\b").match(text, end):
            return portion.end()
        return _next_part(text, end, units[0]) if units else end
    if kind == "number":
        scaled = _magnitude_after(text, end)
        return scaled if len(text[end:scaled].strip()) > 2 or text[end:scaled].isalpha() else end  # not "5 m", "3 t"
    restated = _compiled(_RESTATED).match(text, end)
    if restated and _has_digits(restated[0]) != _has_digits(text[start:end].replace("/100", "")[:4]):
        return restated.end()
    if kind == "percent":
        other_end = _compiled(rf"{_DASH}{DIGITS}\s?%").match(text, end)
        return other_end.end() if other_end else end
    if more := _compiled(_AFTER_MONEY).match(text, end):
        return more.end()
    later = max(_magnitude_after(text, end), _currency_after(text, end, in_dollars="$" in text[start:end]))
    touching = _compiled(r"[^\W\d_]+").match(text, end)
    return touching.end() if touching and later == end else later


def _has_digits(words: str) -> bool:
    return any(map(str.isdigit, words))


def _days(unit: str) -> int:
    return DAYS_IN[DURATION_UNITS.get(unit.lower(), "days")]


def _next_part(text: str, end: int, unit: str) -> int:
    """The end of "and six months" after a year."""
    part = _compiled(_AFTER_TIME).match(text, end)
    if not part:
        return end
    if re.search(r"plus|\+|less|minus", part["joint"]):
        return part.end()
    if _days(part["unit"]) >= _days(unit):
        return end
    # In "2 years, 6 months for staff" it may be a part or the next item, so the word goes along and spoils it.
    goes_on = _compiled(r"\s(?!(?:from|after|following|commencing|starting|beginning|and)\b)[a-z]+")
    if re.fullmatch(r",\s*|\s*\n\s*", part["joint"]) and (word := goes_on.match(text, part.end())):
        return end if "-" in part["gap"] else word.end()
    return part.end()


def _with_brackets(text: str, quantity: Mention) -> Mention:
    """Accounts write a loss as ($4,000). After other words, as in "a fee ($4,000)", it is an aside."""
    start, end, kind = quantity
    closing = _compiled(rf"\.?{_BLANK}\)").match(text, end)
    opening = _before(rf"\({_BLANK}", text, start) if closing else None
    if not (opening and closing):
        return quantity
    bracketed = Mention(opening.start(), closing.end(), "money")
    if _currency_before(text, bracketed.start) < bracketed.start or _has_currency_after(text, bracketed.end):
        is_restated = _before(r"[a-z]{4}\s?", text, bracketed.start)
        return quantity if is_restated else Mention(_start_of(text, bracketed), _end_of(text, bracketed), "money")
    is_item = kind == "number" and text[start:end].isdigit() and text[bracketed.end : bracketed.end + 2].strip(" .|\n")
    if not is_item and _before(_BEFORE_BRACKET, text, bracketed.start):
        return bracketed._replace(kind=kind)
    return quantity


def _magnitude_after(text: str, end: int) -> int:
    word = _compiled(rf"{_NEAR}-?({_WORD})").match(text, end)
    if not word or not _is_magnitude(name := word[1].rstrip(".'’")):
        return end
    # The stop of "Mio. €" is no sentence's.
    name_end = word.start(1) + len(name)
    stop = _compiled(rf"\.(?={_BLANK}(?:{SYMBOL}(?!\d)|(?-i:[A-Z]{{3}}\b|Euro|Kč|[^\WA-Z\d])))").match(text, name_end)
    return stop.end() if stop else name_end


@lru_cache(maxsize=4096)
def _is_magnitude(word: str) -> bool:
    is_short_word = word.lower() in ("e", "km", "mr")
    return not is_short_word and bool(power_of(word))


def _has_currency_after(text: str, end: int) -> bool:
    end = _magnitude_after(text, _magnitude_after(text, end))
    if no_cents := _compiled(r"[.,][-–]{1,2}|\sand\s(?:\d\d|no|xx)/100").match(text, end):
        end = no_cents.end()
    return _currency_after(text, end, in_dollars=False) > end


def _currency_after(text: str, end: int, *, in_dollars: bool) -> int:
    """The end of a currency that follows, as in "750 Swiss francs", "750 in EUR" and "$750 (Canadian)"."""
    lead = _compiled(rf"(?:,(?=\sin\s))?{_NEAR}(?P<open>\()?(?:(?:in|de|di)\s|d['’])?").match(text, end)
    assert lead
    best = end
    position = lead.end()
    for _ in range(_LONGEST_NAME):
        if not (word := _compiled(rf"\s?{_WORD}").match(text, position)):
            break
        position = word.end()
        name = text[lead.end() : position].rstrip(".")
        if is_plainly_currency(name) or (in_dollars and says_whose_dollars(name)):
            best = lead.end() + len(name)
    if best == end:
        return end
    # In "2 $150" and "2 USD 150" the currency is the next number's.
    if _compiled(rf"-?\d|\s?\(?{SYMBOL}?\d").match(text, best) and not _compiled(r"[a-z]{4}\Z").search(text, end, best):
        is_one_of_several = _compiled(rf"\s{DIGITS}{_BLANK}{re.escape(text[lead.end() : best])}").match(text, best)
        is_glued = lead.end() == end
        if not (is_one_of_several or is_glued or _compiled(r"\n|\s\d\d?[./]\d\d?[./]").match(text, best)):
            return end
    closed = _compiled(r"\.?\)").match(text, best) if lead["open"] else None
    return closed.end() if closed else best


def _currency_before(text: str, start: int) -> int:
    """The start of a currency that leads, as in "CHF 750" and "Canadian $750"."""
    word = _before(rf"(?<![^\s(:|=\"“\[~≈–—−{UNSEEN}-])({_WORD}){_BLANK}\n?", text, start)
    if not word:
        return start
    name = word[1]
    if not (is_plainly_currency(name) or says_whose_dollars(name)):
        return start
    is_dollars = text.startswith("$", start) and says_whose_dollars(name)
    # A name such as "dollars" follows its number, and the first sign in "5 € 20 €" is taken.
    earlier = _before(rf"\d{_BLANK}", text, word.start())
    is_taken = earlier and _currency_after(text, earlier.start() + 1, in_dollars=False) > word.start()
    is_sign = len(name.rstrip(".")) <= _LONGEST_SIGN and is_plainly_currency(name) and not is_taken
    ends_sentence = name.endswith(".") and (name[:-1].isupper() or not name[:-1].isalpha()) and "." not in name[:-1]
    return word.start() if (is_dollars or is_sign) and not ends_sentence else start
