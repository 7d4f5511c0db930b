"""Amounts under words such as "in thousands", which are not what their digits say."""

import re
from bisect import bisect_right

from extractors.patterns.sightings import Sighting
from extractors.patterns.spellings import SYMBOL

_SCALED = "words above it say that amounts are in thousands or millions"
_MAY_HOLD_A_NOTICE = re.compile(rf"housands|illions|HOUSANDS|ILLIONS|{SYMBOL} ?['’]?(?:000|[mMkK])")
_NOTICE = re.compile(
    rf"""(?P<all> \ball \s [a-z ]{{0,20}} )?
         (?: (?<!\d\s)\( | \b(?:amounts|figures|values|dollars|[A-Z]{{3}}(?=\sin))\s (?:are\s)? (?:[a-z]+(?:ed|wn)\s)? )
         in \s (?:thousands|[mb]illions) \b
       | (?-i:\b[A-Z]{{3}}) \s (?:thousands|[mb]illions) (?=[\s)]*[|:])
       | {SYMBOL} \s? (?: (?:in\s)?(?:thousands|[mb]illions) | ['’]?000s? | mm? | k ) \b (?![.,]\d)""",
    re.IGNORECASE | re.VERBOSE,
)
_PLAIN_AMOUNT = re.compile(rf"[-−]?[A-Z]{{0,3}}{SYMBOL}\s*[\d.,\s]+|[-−]?[\d.,\s]+{SYMBOL}")
_HEADING = re.compile(r"^#{1,6} ", re.MULTILINE)
_REACH = 3000  # characters


def pass_over_scaled(sightings: list[Sighting], prose: str) -> None:
    """A notice holds to the next heading, or everywhere if it speaks of all amounts."""
    amounts = [
        sighting for sighting in sightings if sighting.stands and _PLAIN_AMOUNT.fullmatch(prose, *sighting.words)
    ]
    if not (amounts and _MAY_HOLD_A_NOTICE.search(prose)):
        return
    notices = list(_NOTICE.finditer(prose))
    starts = [notice.start() for notice in notices]
    holds_everywhere = any(notice["all"] for notice in notices)
    for amount in amounts:
        start = amount.words[0]
        above = bisect_right(starts, start) - 1
        is_near = above >= 0 and start - starts[above] < _REACH and not _HEADING.search(prose, starts[above], start)
        if holds_everywhere or is_near:
            amount.reason = _SCALED
