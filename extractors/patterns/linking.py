"""Which of a sentence's values belong to a field.

The words between an anchor and a value must fit a known shape. A word that might bring in another subject breaks
the link, so an unusual sentence gives no value rather than a wrong one.

All texts here are strings of roles, and the parts of a sentence have these names:

    The deposit for the flat is 10% of the rent
    lead ANCHOR path            VALUE
    before                            after
"""

from collections.abc import Callable, Iterator
from typing import NamedTuple

from extractors.patterns.doubt import is_change, is_for_a_part, objection
from extractors.patterns.follow_ups import NewValue, gives_new_value
from extractors.patterns.roles import WordRole, shape

# As plain strings, which are quicker to reach than an enum's members.
_ANCHOR = WordRole.ANCHOR.value
_VALUE = WordRole.VALUE.value
_CHANGE = WordRole.CHANGE.value

# Distances, in terms.
_REACH = 30  # between an anchor and its value
_CONTEXT = 150  # on each side of a value, so that a long sentence costs time in proportion
_OPENING = 8  # count however long the sentence, since they may hold an "if"
_PHRASE_LENGTH = 6  # of the phrase that leads up to an anchor or a value
_LABEL_LENGTH = 4  # of a rival with the words that tie it to a value
_AFTER_A_PROMISES_LENGTH = 2  # may still make the length a range or a limit

# Names of rules that other modules tell apart.
REVISED = "revised-value"
UNCLEAR = "possible-change"  # never gives a value, but makes an earlier one AMBIGUOUS
_RULE_FOR = {NewValue.YES: REVISED, NewValue.PERHAPS: UNCLEAR, NewValue.NO: None}

_UNKNOWN = "[WORD NAME NUMBER PEER BAN FORBIDDEN]"
_THING = "[GRANT WORD NAME NUMBER PEER NOUN WHOLE BAN FORBIDDEN]"
_ARTICLE = "[THE AN]"
_PAUSE = "[COMMA COLON DASH SLASH OPEN CLOSE SEMICOLON ARROW]"
_PREPOSITION = "(?: [OF FOR TO AT IN ON FROM WITH AFTER PREPOSITION] | BOUND (?= NUMBER WORD ) )"
_VERB = "[LINK PERFECT PLACE END SETTLE CHANGE NOW]"
_MODIFIER = "[WORD NAME OTHER NOUN SETTLE AFTER HEDGE CHANGE]"
_OF_THE_WHOLE = "OF THE? [OTHER WORD SETTLE NOUN]{0,2} WHOLE++"

# "opposes a", but not "at delivery a"
_OBJECT_OF_UNKNOWN_VERB = shape(f"(?<! [THE AN AT IN ON OF AFTER PREPOSITION FOR WITH] ) WORD {_ARTICLE} $")
_HAS_VERB = shape("[LINK PERFECT PLACE END SETTLE CHANGE COLON]")

# ---- The anchor comes first: "the reserve for repairs is set at 10%"

# Doubt is judged apart, so its words do not break a link.
_GLUE = f"""(?: [NOUN WE IT THE AN AND BUT HEDGE NOT ROUGHLY BOUND OTHER] | (?<= OTHER ) COMMA? OR
              | {_VERB} | {_PAUSE} | {_PREPOSITION} )"""
# "for the two owners", "of the price", "in Texas and Ohio"
_PHRASE = f"{_PREPOSITION} {_ARTICLE}? (?: {_THING} | OTHER (?= WHOLE ) ){{1,5}}+ (?: [AND OR COMMA] NAME++ )*+"
# ": worldwide,"
_ASIDE = f"""(?<= {_PAUSE} ) {_UNKNOWN}{{1,4}}+ (?: [AND OR] {_UNKNOWN}{{1,2}}+ )?
             (?= LINK? [COMMA SLASH CLOSE SEMICOLON] )"""
# "the owners agreed", "is a hefty", "is unusually large at"
_HARMLESS_WORDS = f"""{_UNKNOWN}{{1,2}}+ (?= LINK? SETTLE | CHANGE [IT THE] )
                      | (?<= LINK AN ) WORD $ | (?<= LINK ) WORD{{1,2}} (?= AT $ )"""
_TIGHT_PATH = shape(f"(?: {_PHRASE} | {_GLUE} | {_ASIDE} | {_HARMLESS_WORDS} )*+")
# "keeps the owners out of the city for": a length after "for" tolerates unknown verbs, but no second subject.
_LOOSE_PATH = shape(
    f"""(?! WORD LINK ) (?: {_GLUE}*? (?: COLON | IT | OTHER (?: OF THE? WHOLE )? | COMMA (?= LINK | PLACE ) ) )?
        (?: {_THING} | {_ARTICLE} | {_PREPOSITION} | [LINK PLACE SETTLE OR] | (?<= NAME ) [AND COMMA]+ THE? NAME
          | AND (?= [LINK PLACE FOR] ) )*+"""
)
_PARENTHESIS = shape(
    """OPEN [^ OPEN CLOSE RIVAL ANCHOR VALUE]* CLOSE
     | ^ NOUN? COMMA [LINK PLACE] [^ COMMA RIVAL VALUE OTHER]{1,10} COMMA (?= LINK )"""
)
_ENDS_IN_FOR = shape(f"FOR (?: {_ARTICLE} NOUN OF | {_ARTICLE} )? $")
_SHARED_WITH_RIVAL = shape("^ NOUN? [AND OR SLASH] TO? RIVAL")
_FROM_OLD_VALUE = shape("FROM (?: THE HEDGE? | AN )? [VALUE NUMBER] (?: OF THE? WHOLE )? LINK? TO $")
_TELLS_OF_CHANGE = shape("[CHANGE SETTLE PLACE]")
# "reduced by", "rose", "for repairs of", "signed three"
_WRONG_CONNECTOR = shape(
    f"""(?: [FROM WITH AND] | (?<! [OTHER WHOLE] ) PREPOSITION | (?: ^ | COMMA ) AND FOR (?: AN (?: NOUN OF )? | THE )?
          | {_UNKNOWN} OF | [WORD NAME] [TO IN] | [SETTLE CHANGE] {_UNKNOWN}+ | CHANGE ) ROUGHLY? $"""
)
_AMOUNT_THAT_ENDS = shape("END [COLON NOUN OF LINK]* $")
# "from the start date to", "on the start date and ends on": the value is another day than the one that is named.
_STARTS_A_PERIOD = shape("[FROM AFTER] THE $")
_ENDS_LATER = shape("^ END | [AND COMMA] .* [END TO]")
# "is 100% funded"
_DEGREE = shape(f"[WORD PLACE] (?: $ | {_PAUSE} )")
# Under a heading, "$5M is deferred" speaks of a part.
_OWN_PREDICATE = shape("(?: OF THE? WHOLE )? LINK+ [END WORD]")
_POINT_IN_TIME = shape("(?: [AFTER ON] | PLACE AT ) THE? $")
# "funded 3 months after", but not "held 18 months"
_PLACED_AT_A_TIME = shape("PLACE VALUE [AFTER FROM]")
_ENDS_THEN = shape(f"END (?: {_PHRASE} | {_GLUE} )*+ $")
# "has been in reserve for", "have been chasing it for": time spent so far.
_ONGOING = shape("PERFECT [WORD IN]")
_PARTIAL = shape("PORTION | OTHER OF THE? ANCHOR | OTHER LINK* END")
# "interest on the", "half of the": the sentence is about the thing before the anchor.
_OBJECT_OF_ANOTHER = shape(
    f"""(?: RIVAL NOUN? {_PREPOSITION} | [WORD NAME OTHER VALUE PORTION OFFSET] [OF ON TO FROM] | WORD FOR )
        THE? [WORD NAME SETTLE]? $"""
)
_PLACED_IN = shape(f"[OTHER WHOLE PLACE] [TO IN] {_ARTICLE}? {_UNKNOWN}? $")
_APPOSITION = shape("NOUN* OF ROUGHLY?")
_ENDS_IN_ARTICLE = shape(f"{_ARTICLE} WORD? $")
_DESCRIBES_UNKNOWN = shape(f"{_UNKNOWN}++ (?! NOUN | ANCHOR )")

# ---- The value comes first

# Not the first half of "reserve fee"
_WHOLE_ANCHOR = "ANCHOR++ (?! (?: [NOUN WORD]? RIVAL | NOUN? OFFSET ) (?! COLON? [VALUE OTHER] ) )"
# "10% cash reserve", "18-month, 10% reserve"
_DESCRIBES_ANCHOR = shape(
    f"""(?: OPEN [VALUE OTHER] CLOSE | COMMA (?= [OTHER WORD] COMMA? ANCHOR ) )? (?: WORD COMMA )?
        {_MODIFIER}{{0,3}} {_WHOLE_ANCHOR}"""
)
# "24 months of reserve", "two years is the reserve period"
_LENGTH_OF_ANCHOR = shape(f"(?: LINK? OF | RIVAL [AND SLASH] | LINK THE SETTLE? ) {_WHOLE_ANCHOR} (?! COLON? VALUE )")
# "10% of the price was placed in reserve"
_GOES_TO_ANCHOR = shape(
    f"""(?: OPEN [VALUE OTHER] CLOSE )? (?: {_OF_THE_WHOLE} | OF (?: IT | (?= LINK ) ) )?
        (?: OPEN [^ OPEN CLOSE]* CLOSE | COMMA OR? OTHER COMMA )?
        (?: [LINK PERFECT PLACE TO HEDGE NOT] | AND PLACE IT? | [AT FOR] THE? [OTHER WORD NAME SETTLE]
          | [PREPOSITION WITH] THE? {_UNKNOWN}{{1,2}} ){{0,8}}
        (?: [IN TO AT WITH FOR] {_ARTICLE}? {_MODIFIER}{{0,3}} | (?<= LINK ) THE | (?<= [LINK PERFECT WHOLE] ) )
        {_WHOLE_ANCHOR} (?! NOUN? [COLON OF LINK]? VALUE )"""
)
# "For two years after delivery, the funds stay in reserve"
_FRONTED = shape(f"(?: ^ | {_PAUSE} | LINK ) FOR (?: AN NOUN OF )? $")
_PLAIN_WORDS = f"(?: {_THING} | {_ARTICLE} | {_PREPOSITION} | [COMMA LINK SETTLE WE ELSEWHERE] ){{1,20}}"
_FRONTED_CLAUSE = shape(f"{_PLAIN_WORDS} ANCHOR")
_FRONTED_PROMISE = shape(f"{_PLAIN_WORDS} (?<= [LINK SETTLE] ) ANCHOR (?! NOUN )")

# '10% of the price (the "Reserve")'
_DEFINED_AS = shape(
    f"""(?: OPEN VALUE CLOSE )? (?: {_OF_THE_WHOLE} )? (?: IN WORD )? OPEN [THE THIS]? [NOUN WORD]? ANCHOR NOUN? CLOSE
        (?! [^ FORBIDDEN]* NOT [^  FORBIDDEN]* RIVAL [^ FORBIDDEN]* $ )"""
)

# ---- A promise not to do something: "for two years, the owners shall not, alone or with others, run a rival shop"

_PROMISE = shape(
    """BAN (?: [^ RIVAL SEMICOLON BUT FORBIDDEN] | RIVAL (?= [IN WITH OF PREPOSITION] )
             | RIVAL (?! [IN WITH OF PREPOSITION] )
               (?> [^ SEMICOLON VALUE]{0,20}? (?: COMMA OR | OR (?= [OPEN FORBIDDEN] ) ) ) ){0,80}? FORBIDDEN"""
)
_LASTING = shape("(?: FOR (?: [THE AN] NOUN OF )? | END ON? | OFFSET (?= THE ) ) (?: THE NOUN LINK* | [THE AN] )? $")
_OTHER_PROMISE = shape("[SEMICOLON BUT] | RIVAL (?! [IN WITH OF PREPOSITION AND] ) | AND LINK? [NOT BAN]")

# ---- The value is something else's

_AFTER_RIVAL = shape("RIVAL NOUN* [COLON DASH OF AT LINK]* $")
_AFTER_ANCHOR = shape("ANCHOR NOUN* [COLON DASH OF AT LINK]* $")
_BEFORE_RIVAL = shape(
    f"""(?: [OF FOR IN ON AT] {_ARTICLE}? | LINK )? {_MODIFIER}{{0,2}} RIVAL (?! [AND SLASH] ANCHOR )
        | OPEN RIVAL CLOSE | OFFSET | NOW (?! {_VERB} | VALUE )"""
)
# "reserve 10% cap 20%", "reserve of 10% bears interest at 3%": the rival has a figure of its own.
_MOVES_ON = shape("WORD? RIVAL NOUN* [COLON AT OF]? [VALUE OTHER]")
_SHARE_OF_UNKNOWN = shape(
    f"""(?: OPEN VALUE CLOSE )? (?= OF )
        (?! {_OF_THE_WHOLE} | OF THE? NOUN (?! ANCHOR ) | OF [IT LINK PLACE]+ [IN TO] ANCHOR )"""
)

# ---- What stands between a value of the field and a further one, which replaces it or stands beside it

_REVISION = shape(
    f"""[^ RIVAL VALUE]* (?: ARROW AN? | BUT [^ RIVAL VALUE]* LINK
          | [CHANGE SETTLE NOW] (?: [LINK IT NOUN THE AN COLON WE] | {_UNKNOWN}{{1,2}} LINK )*
            [TO AT ON FOR]? AN? ) $"""
)
_COORDINATION = shape(
    f"""[^ RIVAL VALUE]* (?: [AND COMMA SEMICOLON SLASH BUT] | OPEN $ )
        (?: [FOR IN] THE? {_UNKNOWN}+ [COMMA IT LINK]* | {_UNKNOWN}+ COLON )? [FOR AT LINK]* $"""
)
_OPENS = shape("OPEN $")
# Anything else in a parenthesis is a part of the value before it: "$45M ($30M cash)".
_RESTATED_OR_FOR_A_GROUP = shape(f"CLOSE | [FOR IN] THE? (?: {_UNKNOWN} | ELSEWHERE | PORTION )")
# "reduced to 5% after a year"
_LATER_STEP = shape("(?: OF THE? WHOLE )? [AFTER AT ON] THE? (?: OTHER | NOUN NUMBER | PORTION )")


class LinkedValue(NamedTuple):
    """A value that a sentence ties to the field."""

    position: int  # in the roles
    rule: str
    reason: str | None  # why the value is no fact
    is_change: bool


def linked_values(
    roles: str, kind: str, token_rule_at: Callable[[int], str | None], *, needs_whole: bool, is_about_it: bool
) -> Iterator[LinkedValue]:
    """The values that the sentence ties to the field, each by the first rule that fits.

    `needs_whole` if a percentage counts only when it is of something that the pack lists. `is_about_it` if this
    sentence, or an earlier one, names the field.
    """
    last_linked: int | None = None
    position = -1
    while (position := roles.find(_VALUE, position + 1)) >= 0:
        before, after = _context(roles, position)
        if _belongs_elsewhere(before, after) or (needs_whole and _SHARE_OF_UNKNOWN.match(after)):
            continue
        between = None if last_linked is None else roles[last_linked + 1 : position]
        rule = _rule_by_anchor(before, after, between, kind)
        if not rule and WordRole.FORBIDDEN in roles and (promised := _promised(before, after)):
            rule = "promise"
            before, after = promised
        if not rule and is_about_it:
            rule = _RULE_FOR[_gives_new_value(before, after)]
        if rule in (None, UNCLEAR):
            rule = token_rule_at(position) or rule
        if rule:
            last_linked = position
            yield LinkedValue(position, rule, objection(before, after, kind), _replaces_a_value(rule, before, after))


def _context(roles: str, position: int) -> tuple[str, str]:
    """The roles before and after a value. A long sentence keeps its opening, and its last term, which may be a "?"."""
    opening = roles[: min(position, _OPENING)]
    just_before = roles[max(_OPENING, position - _CONTEXT) : position]
    just_after = roles[position + 1 : position + _CONTEXT]
    last_term = roles[max(position + _CONTEXT, len(roles) - 1) :]
    return opening + just_before, just_after + last_term


def _rule_by_anchor(before: str, after: str, between: str | None, kind: str) -> str | None:
    """The rule that ties a value to an anchor. `between` holds the roles since the last value that was tied, if any."""
    if _ANCHOR in after and _precedes_anchor(before, after, kind):
        return "value-then-anchor"
    if between is not None and (rule := _continuation(between, after)):
        return rule
    if _follows_anchor(before, after, kind):
        return "anchor-then-value"
    return None


def _replaces_a_value(rule: str, before: str, after: str) -> bool:
    if rule == REVISED:
        return not is_for_a_part(after)
    return rule != UNCLEAR and is_change(before, after)


def _gives_new_value(before: str, after: str) -> NewValue:
    """Whether a value that no anchor claims is a new one for the field, as in "it was cut to 5%"."""
    lead, _, path = before.rpartition(_ANCHOR)
    if len(path) > _REACH or _LATER_STEP.match(after):
        return NewValue.NO
    lead = lead[-_PHRASE_LENGTH:]
    if _OBJECT_OF_ANOTHER.search(lead) and (WordRole.RIVAL in lead or not path.startswith(WordRole.COLON)):
        return NewValue.NO
    return gives_new_value(path, after)


def _promised(before: str, after: str) -> tuple[str, str] | None:
    """If the value says how long a promise lasts, a `before` and an `after` in which to look for doubt.

    They leave out the promise's own terms, whose "not" denies nothing.
    """
    roles = before + _VALUE + after
    promise = _PROMISE.search(roles)
    if not promise or not _LASTING.search(before[-_PHRASE_LENGTH:]) or _follows_rival(before):
        return None
    from_promise_to_value = before[promise.end() :]
    from_value_to_promise = roles[len(before) + 1 : promise.start() + 1]
    between = from_promise_to_value or from_value_to_promise
    if _OTHER_PROMISE.search(between) or _VALUE in between:
        return None
    ahead = roles[: promise.start()].replace(_VALUE, "").removesuffix(WordRole.HEDGE)  # "may not" is no doubt
    if roles.endswith(WordRole.QUESTION):
        return ahead + WordRole.FOR, WordRole.QUESTION
    return ahead + WordRole.FOR, after[:_AFTER_A_PROMISES_LENGTH]


def _follows_rival(before: str) -> bool:
    return bool(_AFTER_RIVAL.search(before[-_LABEL_LENGTH:]))


def _belongs_elsewhere(before: str, after: str) -> bool:
    """Whether the words after a value give it to something else, as in "a 2% fee" and "two years ago"."""
    if not _BEFORE_RIVAL.match(after) or (after == WordRole.NOW and before.endswith(WordRole.LINK)):
        return False
    return not (_MOVES_ON.match(after) and _AFTER_ANCHOR.search(before))


def _continuation(between: str, after: str) -> str | None:
    """The rule by which a value replaces the field's previous one in the sentence, or stands beside it."""
    if len(between) > _REACH or _LATER_STEP.match(after):
        return None
    if _REVISION.match(between):
        return REVISED
    if _OPENS.search(between) and not _RESTATED_OR_FOR_A_GROUP.match(after):
        return None
    return "further-value" if _COORDINATION.match(between) else None


def _precedes_anchor(before: str, after: str, kind: str) -> bool:
    """Whether the value belongs to an anchor after it, as in "a 10% reserve"."""
    if _DEFINED_AS.match(after):
        return True
    if described := _DESCRIBES_ANCHOR.match(after):
        if _OBJECT_OF_UNKNOWN_VERB.search(before) and not _HAS_VERB.match(after, described.end()):
            return False
        return not _follows_rival(before)
    if kind == "duration":
        return bool(
            _LENGTH_OF_ANCHOR.match(after)
            or (_FRONTED.search(before) and _FRONTED_CLAUSE.match(after))
            or (
                _LASTING.search(before[-_PHRASE_LENGTH:])
                and WordRole.RIVAL not in before
                and _FRONTED_PROMISE.match(after)
            )
        )
    return bool(_GOES_TO_ANCHOR.match(after)) and not _follows_rival(before)


def _follows_anchor(before: str, after: str, kind: str) -> bool:
    """Whether the value belongs to the last anchor before it, as in "the reserve is 10%"."""
    lead, anchor, path = before.rpartition(_ANCHOR)
    if not anchor or len(path) > _REACH:
        return False
    lead = lead.rstrip(_ANCHOR)[-_PHRASE_LENGTH:]
    if _OBJECT_OF_ANOTHER.search(lead) and not (_APPOSITION.fullmatch(path) or _PLACED_IN.search(lead)):
        return False
    if _ENDS_IN_ARTICLE.search(path) and _DESCRIBES_UNKNOWN.match(after):
        return False
    if _CHANGE in path and _LATER_STEP.match(after):
        return False
    if kind == "duration":  # while the parentheses stand: "reserve (6%) and lease" shares nothing
        path = _SHARED_WITH_RIVAL.sub("", path)
    path = _PARENTHESIS.sub("", path)
    if _TELLS_OF_CHANGE.search(before):
        path = _FROM_OLD_VALUE.sub(WordRole.TO, path)
    if _WRONG_CONNECTOR.search(path):
        return False
    if _OBJECT_OF_UNKNOWN_VERB.search(lead) and not _HAS_VERB.search(path):
        return False
    if kind == "duration":
        return _gives_length(lead, path, after)
    return _gives_amount_or_date(lead, path, after, kind)


def _gives_amount_or_date(lead: str, path: str, after: str, kind: str) -> bool:
    """Whether the path ties any value but a duration to its anchor."""
    if kind == "date" and (_STARTS_A_PERIOD.search(lead) or _ENDS_LATER.search(path)):
        return False
    if kind != "date" and _AMOUNT_THAT_ENDS.search(path):
        return False
    if path.endswith((WordRole.COLON, WordRole.COMMA)) and _OWN_PREDICATE.match(after):
        return False
    if kind == "percent" and path.endswith(WordRole.LINK) and _DEGREE.match(after):
        return False
    return bool(_TIGHT_PATH.fullmatch(path))


def _gives_length(lead: str, path: str, after: str) -> bool:
    """Whether a duration is how long the thing lasts. It may also say when something happens to it, or to a part."""
    if _PARTIAL.search(lead + _ANCHOR + path) or path.endswith(WordRole.IN):
        return False
    if _ENDS_IN_FOR.search(path):
        return not _ONGOING.search(lead) and bool(_TIGHT_PATH.fullmatch(path) or _LOOSE_PATH.fullmatch(path))
    is_point_in_time = _POINT_IN_TIME.search(path) or _PLACED_AT_A_TIME.match(path[-1:] + _VALUE + after)
    if is_point_in_time and not _ENDS_THEN.search(path):
        return False
    return bool(_TIGHT_PATH.fullmatch(path))
