"""Which of a sentence's values belong to a field.

The words between an anchor and a value must fit a known shape. A word that might bring in another subject breaks
the link, so an unusual sentence gives no value rather than a wrong one.
"""

from collections.abc import Callable

from extractors.patterns.doubt import is_doubted, is_limit, is_superseded
from extractors.patterns.roles import Role, shape

_ANCHOR, _VALUE, _CHANGE, _TO = Role.ANCHOR.value, Role.VALUE.value, Role.CHANGE.value, Role.TO.value
_REACH = 30  # terms between an anchor and its value

_UNKNOWN = "[WORD NAME NUMBER PEER]"
_ARTICLE = "[THE AN]"
_PAUSE = "[COMMA COLON DASH SLASH OPEN CLOSE SEMICOLON ARROW]"
_PREPOSITION = "[OF FOR TO AT IN ON FROM WITH AFTER PREPOSITION]"
_VERB = "[LINK PERFECT PLACE END SETTLE CHANGE NOW]"
# Doubt is judged apart, so its words do not break a link.
_GLUE = f"(?: [NOUN WE IT THE AN AND BUT HEDGE NOT ROUGHLY BOUND OTHER] | (?<= OTHER ) COMMA? OR | {_VERB} | {_PAUSE} | {_PREPOSITION} )"
_THING = "[WORD NAME NUMBER PEER NOUN WHOLE]"
# "for the two founders", "of the price", "in Texas and Ohio"
_PHRASE = f"{_PREPOSITION} {_ARTICLE}? (?: {_THING} | OTHER (?= WHOLE) ){{1,5}}+ (?: [AND OR COMMA] NAME++ )*+"
# ": worldwide,", "the parties agreed"
_ASIDE = f"(?<= {_PAUSE} ) {_UNKNOWN}{{1,4}}+ (?: AND {_UNKNOWN}{{1,2}}+ )? (?= {_PAUSE} ) (?! COLON | OPEN | DASH )"
_AGENT = f"{_UNKNOWN}{{1,2}}+ (?= LINK? [SETTLE CHANGE] )"

_PARENTHESIS = shape("OPEN [^ OPEN CLOSE RIVAL ANCHOR VALUE]* CLOSE")
_TIGHT_PATH = shape(f"(?: {_PHRASE} | {_GLUE} | {_ASIDE} | {_AGENT} )*+")
# "bars the founders from the trade for": a length after "for" tolerates unknown verbs, but no second subject.
_LOOSE_PATH = shape(
    f"""(?: {_GLUE}*? (?: COLON | IT | OTHER (?: OF THE? WHOLE )? | COMMA (?= LINK | PLACE ) ) )?
        (?: {_THING} | {_ARTICLE} | {_PREPOSITION} | [LINK PLACE SETTLE] | (?<= NAME ) [AND OR COMMA]+ THE? NAME
          | AND (?= LINK | PLACE ) | OR )*+ (?<= [FOR OF AN NOUN THE] )"""
)
_ENDS_IN_FOR = shape(f"FOR (?: {_ARTICLE} NOUN OF | AN | THE )? $")
_SHARED_WITH_RIVAL = shape("^ NOUN? [AND OR SLASH] TO? RIVAL")
_FROM_OLD_VALUE = shape("FROM (?: THE HEDGE? | AN )? [VALUE NUMBER] (?: OF THE? WHOLE )? LINK? TO $")
_WRONG_CONNECTOR = shape(
    f"(?: [FROM WITH AND] | (?<! [OTHER WHOLE] ) PREPOSITION | AND FOR (?: AN (?: NOUN OF )? | THE )? | {_UNKNOWN} OF | [WORD NAME] [TO IN] | [SETTLE CHANGE] {_UNKNOWN}+ ) ROUGHLY? $"
)
_POINT_IN_TIME = shape("(?: [AFTER IN ON] | PLACE AT? ) THE? $")
_ENDS_THEN = shape(f"END (?: {_PHRASE} | {_GLUE} )*+ $")
_ONGOING = shape("PERFECT WORD")
_PARTIAL = shape("(?: PORTION | OTHER OF THE? ANCHOR | OTHER LINK* END )")
# "interest on the", "half of the": the sentence is about the thing before the anchor.
_OBJECT_OF_ANOTHER = shape(
    f"""(?: RIVAL NOUN? {_PREPOSITION} | [WORD NAME OTHER VALUE PORTION OFFSET] [OF ON TO FROM] | WORD FOR )
        THE? [WORD NAME SETTLE]? $"""
)
_PLACED_IN = shape(f"(?: OTHER | WHOLE | PLACE ) [TO IN] {_ARTICLE}? {_UNKNOWN}? $")
_APPOSITION = shape("NOUN* OF ROUGHLY?")

_MODIFIER = "[WORD NAME OTHER NOUN SETTLE AFTER HEDGE CHANGE]"
_NOT_A_COMPOUND = "ANCHOR++ (?! NOUN? [RIVAL OFFSET] (?! COLON? [VALUE OTHER] ) )"
# "10% indemnity escrow", "24 months of non-compete"
_DESCRIBES_ANCHOR = shape(
    f"(?: OPEN [VALUE OTHER] CLOSE | COMMA (?= [OTHER WORD] COMMA? ANCHOR ) )? (?: WORD COMMA )? {_MODIFIER}{{0,3}} {_NOT_A_COMPOUND}"
)
_LENGTH_OF_ANCHOR = shape(
    f"(?: LINK? OF | RIVAL [AND SLASH] | [FOR ON] THE? | LINK THE SETTLE? ) {_NOT_A_COMPOUND} (?! COLON? VALUE )"
)
# "10% of the price was placed in escrow"
_GOES_TO_ANCHOR = shape(
    f"""(?: OPEN [VALUE OTHER] CLOSE )? (?: OF THE? [OTHER WORD SETTLE NOUN]{{0,2}} WHOLE++ )?
        (?: OPEN [^ OPEN CLOSE]* CLOSE | COMMA OR? OTHER COMMA )?
        (?: [LINK PERFECT PLACE TO HEDGE NOT] | [AT FOR] [OTHER WORD SETTLE] | [PREPOSITION WITH] THE? {_UNKNOWN}{{1,2}} )*
        (?: [IN TO AT WITH FOR] {_ARTICLE}? {_MODIFIER}{{0,3}} | (?<= LINK ) THE | (?<= [LINK PERFECT WHOLE] ) )
        {_NOT_A_COMPOUND} (?! NOUN? [COLON OF LINK]? VALUE )"""
)
# "For two years after closing, the seller shall not compete"
_FRONTED = shape(f"(?: ^ | {_PAUSE} | LINK ) FOR (?: AN NOUN OF )? $")
_FRONTED_CLAUSE = shape(f"(?: {_THING} | {_ARTICLE} | {_PREPOSITION} | [COMMA LINK SETTLE WE] ){{1,14}} ANCHOR")

_AFTER_RIVAL = shape("RIVAL NOUN* [COLON DASH OF AT LINK]* $")
_AFTER_ANCHOR = shape("ANCHOR NOUN* [COLON DASH OF AT LINK]* $")
_BEFORE_RIVAL = shape(
    f"""(?: OPEN | [OF FOR IN ON AT] {_ARTICLE}? | LINK )? {_MODIFIER}{{0,2}} RIVAL (?! [AND SLASH] ANCHOR )
        | OFFSET | NOW (?! {_VERB} | VALUE )"""
)
# "escrow 10% cap 20%", "escrow of 10% bears interest at 3%": the rival has a figure of its own.
_MOVES_ON = shape("WORD? RIVAL NOUN* [COLON AT OF]? [VALUE OTHER]")
_DESCRIBES_UNKNOWN = shape(f"{_UNKNOWN}++ (?! NOUN | ANCHOR )")
_ENDS_IN_ARTICLE = shape(f"{_ARTICLE} $")
_SHARE_OF_UNKNOWN = shape(
    "(?: OPEN VALUE CLOSE )? OF (?! THE? [OTHER WORD SETTLE NOUN]{0,2} WHOLE | THE? NOUN (?! ANCHOR ) )"
)

# What stands between a value of the field and a further one that replaces it, or stands beside it.
_REVISION = shape(
    f"""[^ RIVAL VALUE]* (?: [CHANGE SETTLE NOW] (?: [LINK IT NOUN THE AN COLON WE] | {_UNKNOWN}{{1,2}} LINK )* [TO AT ON FOR]? AN?
      | ARROW | BUT [^ RIVAL VALUE]* LINK ) $"""
)
_COORDINATION = shape(
    f"""[^ RIVAL VALUE]* (?: [AND COMMA SEMICOLON SLASH BUT] | OPEN (?= $ ) )
        (?: [FOR IN] THE? {_UNKNOWN}+ [COMMA IT LINK]* | {_UNKNOWN}+ COLON )? [FOR AT LINK]* $"""
)
_FOR_A_GROUP = shape(f"[FOR IN] THE? (?: {_UNKNOWN} | ELSEWHERE | PORTION )")
_RESTATEMENT = shape("CLOSE")
_OPENS = shape("OPEN $")
_LATER_STEP = shape("(?: OF THE? WHOLE )? [AFTER AT ON] THE? (?: OTHER | NOUN NUMBER | PORTION )")


def linked_values(
    roles: str, kind: str, needs_whole: bool, token_rule: Callable[[int], str | None]
) -> list[tuple[int, str]]:
    """The positions of the values that the sentence states for the field, each with the name of its rule."""
    stated: list[tuple[int, str]] = []
    previous = position = -1
    while (position := roles.find(_VALUE, position + 1)) >= 0:
        before, after = roles[:position], roles[position + 1 :]
        if _belongs_elsewhere(before, after) or (needs_whole and _SHARE_OF_UNKNOWN.match(after)):
            continue
        rule = _continuation(before[previous + 1 :], after) if previous >= 0 else None
        if _ANCHOR in after and _precedes_anchor(before, after, kind):
            rule = "value-then-anchor"
        rule = rule or ("anchor-then-value" if _follows_anchor(before, after, kind) else token_rule(position))
        if rule is None:
            continue
        previous = position
        if not (is_limit(before, after, kind) or is_doubted(before, after) or is_superseded(after)):
            stated.append((position, rule))
    return stated


def _belongs_elsewhere(before: str, after: str) -> bool:
    if not _BEFORE_RIVAL.match(after):
        return False
    return not (_MOVES_ON.match(after) and _AFTER_ANCHOR.search(before))


def _continuation(between: str, after: str) -> str | None:
    if len(between) > _REACH or _LATER_STEP.match(after):
        return None
    if _REVISION.match(between):
        return "revised-value"
    if _OPENS.search(between) and not (_RESTATEMENT.match(after) or _FOR_A_GROUP.match(after)):
        return None
    return "further-value" if _COORDINATION.match(between) else None


def _precedes_anchor(before: str, after: str, kind: str) -> bool:
    if _DESCRIBES_ANCHOR.match(after):
        return not _AFTER_RIVAL.search(before[-4:])
    if kind == "duration":
        return bool(_LENGTH_OF_ANCHOR.match(after) or (_FRONTED.search(before) and _FRONTED_CLAUSE.match(after)))
    return bool(_GOES_TO_ANCHOR.match(after)) and not _AFTER_RIVAL.search(before[-4:])


def _follows_anchor(before: str, after: str, kind: str) -> bool:
    lead, anchor, path = before.rpartition(_ANCHOR)
    if not anchor or len(path) > _REACH:
        return False
    lead = lead.rstrip(_ANCHOR)[-6:]
    if _OBJECT_OF_ANOTHER.search(lead) and not (_APPOSITION.fullmatch(path) or _PLACED_IN.search(lead)):
        return False
    if (
        _ENDS_IN_ARTICLE.search(path)
        and _DESCRIBES_UNKNOWN.match(after)
        or _LATER_STEP.match(after)
        and _CHANGE in path
    ):
        return False
    path = _PARENTHESIS.sub("", path)
    if _CHANGE in before or Role.PLACE in path:
        path = _FROM_OLD_VALUE.sub(_TO, path)
    if _WRONG_CONNECTOR.search(path):
        return False
    return _gives_length(lead, path, after) if kind == "duration" else bool(_TIGHT_PATH.fullmatch(path))


def _gives_length(lead: str, path: str, after: str) -> bool:
    """A time may also say when something happens to the thing, or to a part of it."""
    path = _SHARED_WITH_RIVAL.sub("", path)
    if _PARTIAL.search(lead + _ANCHOR + path):
        return False
    if _ENDS_IN_FOR.search(path):
        if _ONGOING.search(lead):  # "have been chasing the agent for 2 months" is time spent
            return False
        return bool(_TIGHT_PATH.fullmatch(path) or _LOOSE_PATH.fullmatch(path))
    if _POINT_IN_TIME.search(path) and not _ENDS_THEN.search(path):
        return False
    return bool(_TIGHT_PATH.fullmatch(path))
