"""Whether a sentence states a value as a fact. Each test takes the roles before and after the value."""

from itertools import chain, zip_longest

from extractors.patterns.roles import WordRole, shape

_DOUBT = "[HEDGE RETRACT CONDITION QUESTION]"
_PAUSE = "COMMA SEMICOLON OPEN CLOSE DASH BUT"
_PHRASE_LENGTH = 6  # terms before a value that may make it a limit, a range or a rough figure

ANY_DOUBT = shape(_DOUBT)
_ANY_DOUBT_OR_DENIAL = shape("[HEDGE RETRACT CONDITION QUESTION NOT NO]")
_QUESTION_AT_END = shape("QUESTION $")
# A closed parenthesis about some other figure keeps its doubts to itself.
_OWN_PARENTHESIS = shape("OPEN [^ OPEN CLOSE]* [VALUE OTHER] [^ OPEN CLOSE]* CLOSE")
_LAST_CLAUSE = shape("[^ SEMICOLON BUT]* $")
# "asked for 15%, and we agreed on": settling ends a hedge, unless it is itself hedged.
_SETTLED_SINCE = shape(".* [COMMA AND DASH COLON OPEN] [^ HEDGE RETRACT NOT NO COMMA AND]* [SETTLE NOW]")
# "fee TBD, reserve 10%": a remark on one thing ends where the next is named.
_EARLIER_ITEM = shape("[RIVAL WHOLE] [^ COMMA]* COMMA")
# "their offer: fee 2%; reserve 10%"
_HEDGED_LIST = shape("[^ VALUE OTHER RIVAL WHOLE ANCHOR COLON]* HEDGE [^ VALUE OTHER COLON]* COLON [^ SETTLE]* $")
# "although 8% is usual, ours is"
_CONCESSION = shape("^ BUT [^ COMMA]* COMMA")
_CONDITION = shape("CONDITION")
_DENIED = shape(
    "(?: NOT [^ COMMA AND SEMICOLON BUT DASH CLOSE]* | NO [^ COMMA AND SEMICOLON BUT DASH CLOSE COLON]* ) $"
)
_REST_OF_PHRASE = shape(
    f"""(?: [^ {_PAUSE} AND WITH AFTER] | [AND WITH AFTER] (?! [^ {_PAUSE}]* [VALUE OTHER RIVAL] | HEDGE LINK ) )*"""
)
_DOUBTED_OR_DENIED = shape(f"{_DOUBT} | ^ [^ WITH AND PREPOSITION TO]* NOT")
_REMARK = shape(f"[{_PAUSE} AND WITH AFTER]+ ( [^ {_PAUSE}]* )")
_OWN_SUBJECT = shape("[VALUE OTHER RIVAL WHOLE]")
_TAKES_BACK = shape("[RETRACT QUESTION] | CONDITION [^ SETTLE]* SETTLE")
_NEW_CLAUSE = shape("[SEMICOLON BUT]")
# "is 10%, which is usual", "is 10% and should be paid on Friday": said as a fact, and then commented on.
_ASSERTED = shape("[LINK SETTLE] [AT ON FOR]? AN? $")
_GOES_ON = shape("COMMA? [AND WITH] | COMMA LINK LINK")
# "to cover potential repairs"
_HEDGE_ON_ANOTHER_NOUN = shape("(?: TO [WORD LINK] | PREPOSITION | FOR ) AN? HEDGE (?= [WORD RIVAL] )")
# "released after 18 months if all goes well": the length holds, whatever becomes of the condition.
_ENDS_AT = shape("END AFTER? $")
# "proposed 10% and they agreed", "accepted their proposal of 10%"
_ACCEPTED_AFTERWARDS = shape("[ANCHOR NOUN]* [COMMA SEMICOLON AND]+ LINK? [THE WE WORD NAME]{0,2} SETTLE IT?")
_ACCEPTED_AHEAD = shape("[^ HEDGE RETRACT NOT NO]* SETTLE TO? (?: THE | THE? [WORD NAME] LINK ) HEDGE [OF FOR]")

_LIMIT_BEFORE = shape("BOUND [OF AT TO AN THE NOUN COLON LINK FOR CLOSE ANCHOR]* $")
_LIMIT_AFTER = shape("(?: OF THE? WHOLE )? [OPEN COMMA]? BOUND (?! [VALUE OTHER NUMBER WORD NAME THE AT OF] )")
_ROUGH = shape("ROUGHLY AN? $")
_RANGE_BEFORE = shape("[VALUE NUMBER] [DASH TO OR] AN? $ | NUMBER SLASH $ | BOUND [VALUE NUMBER] AND $")
_RANGE_AFTER = shape("COMMA? [DASH TO OR] AN? VALUE | [DASH TO OR SLASH] NUMBER | AND $")
_CHANGED_FROM = shape("[CHANGE SETTLE PLACE] .* FROM [THE AN HEDGE]* [VALUE NUMBER] TO $")

# A change for a later time or for one group leaves the value standing.
_PARTIAL_CHANGE = "[^ VALUE]* VALUE (?: OF THE? WHOLE )? (?: [AFTER AT ON] THE? [OTHER PORTION] | FOR [WORD NAME THE] )"
_SUPERSEDED = shape(
    f"""[^ RIVAL VALUE OTHER]*? (?:
          CHANGE (?! [LINK COLON]* FROM | {_PARTIAL_CHANGE} ) (?= [^ RIVAL]* VALUE | $ )
        | (?: NOW | [COMMA SEMICOLON BUT AND DASH] [^ RIVAL VALUE]* SETTLE ) [LINK AT ON TO AN COLON]* VALUE
        | ARROW AN? VALUE )"""
)
_ONLY_A_WISH = shape("[HEDGE CONDITION NOT] [^ COMMA SEMICOLON BUT]* [CHANGE SETTLE]")
# "raised to", "now", "revised reserve:", "Update (3 June): the reserve is"
_CHANGES = shape(
    """(?: CHANGE [^ RIVAL]* TO | ARROW | NOW [LINK AT COLON SEMICOLON COMMA IT]*
         | CHANGE (?: ANCHOR [NOUN COLON LINK OF]* | COLON )
         | ^ (?: IT LINK+ AN? )? NOW [OPEN NUMBER OTHER NAME SLASH CLOSE]{0,5} [COLON DASH SEMICOLON] [^ VALUE]* )
       AN? $"""
)
_FOR_A_PART = shape(_PARTIAL_CHANGE)

PROPOSED = "only proposed or supposed"
ASKED = "only asked"
TAKEN_BACK = "taken back"
_REASONS: dict[str, str] = {
    WordRole.HEDGE: PROPOSED,
    WordRole.QUESTION: ASKED,
    WordRole.RETRACT: TAKEN_BACK,
    WordRole.CONDITION: "conditional",
    WordRole.NOT: "negated",
    WordRole.NO: "negated",
}


def objection(before: str, after: str, kind: str) -> str | None:
    """Why the value is not stated as a fact, if it is not."""
    if inexact := _why_inexact(before, after, kind):
        return inexact
    if _is_doubted(before, after):
        return _nearest_doubt(before, after)
    change = _SUPERSEDED.match(after)
    if change and not _ONLY_A_WISH.search(change[0]):
        return "changed in the same sentence"
    return None


def _nearest_doubt(before: str, after: str) -> str:
    """The reason that the doubting word nearest to the value gives."""
    if after.endswith(WordRole.QUESTION):
        return ASKED
    nearest_first = chain.from_iterable(zip_longest(reversed(before), after))
    return next(_REASONS[role] for role in nearest_first if role in _REASONS)


def is_change(before: str, after: str) -> bool:
    """Whether the value is said to replace another, and not only later or for some."""
    return bool(_CHANGES.search(before) or after == WordRole.NOW) and not is_for_a_part(after)


def is_for_a_part(after: str) -> bool:
    """Whether the value holds only from a later time, or for one group."""
    return bool(_FOR_A_PART.match(WordRole.VALUE + after))


def _is_doubted(before: str, after: str) -> bool:
    """Whether the value is proposed, asked, conditional, customary, denied or taken back."""
    if not _ANY_DOUBT_OR_DENIAL.search(before + after):
        return False
    if _QUESTION_AT_END.search(after):
        return True
    if _ACCEPTED_AFTERWARDS.fullmatch(after) and not _CONDITION.search(before):
        return bool(_DENIED.search(before))
    if _ENDS_AT.search(before):
        after = after.partition(WordRole.CONDITION)[0]
    return _doubted_ahead(before) or _doubted_afterwards(after, is_asserted=bool(_ASSERTED.search(before)))


def _why_inexact(before: str, after: str, kind: str) -> str | None:
    """Says if the value is a limit, a range or a rough figure. Large sums are always rounded, so rough money counts."""
    near = before[-_PHRASE_LENGTH:]
    if _LIMIT_BEFORE.search(near) or _LIMIT_AFTER.match(after):
        return "a limit"
    if _RANGE_AFTER.match(after) or (_RANGE_BEFORE.search(near) and not _CHANGED_FROM.search(before)):
        return "a range"
    return "a rough figure" if kind != "money" and _ROUGH.search(near) else None


def _doubted_ahead(before: str) -> bool:
    """Whether the words before the value, in its own clause, cast a doubt that nothing has ended since."""
    without_asides = _CONCESSION.sub("", _OWN_PARENTHESIS.sub("", before))
    last = _LAST_CLAUSE.search(without_asides)
    clause = last[0] if last else ""
    if _CONDITION.search(clause) or _DENIED.search(clause) or _HEDGED_LIST.match(before):
        return True
    ended = _SETTLED_SINCE.match(clause) or _ACCEPTED_AHEAD.match(clause) or _EARLIER_ITEM.match(clause)
    return bool(ANY_DOUBT.search(clause, ended.end() if ended else 0))


def _doubted_afterwards(after: str, *, is_asserted: bool) -> bool:
    """Whether the rest of the value's phrase casts doubt, or a remark on it before another thing is named."""
    after = _HEDGE_ON_ANOTHER_NOUN.sub(WordRole.PREPOSITION, after)
    rest = _REST_OF_PHRASE.match(after)
    assert rest
    if _DOUBTED_OR_DENIED.search(rest[0]):
        return True
    for remark in _REMARK.finditer(after, rest.end()):
        if _OWN_SUBJECT.search(remark[1]):
            return False
        in_new_clause = _NEW_CLAUSE.search(after, 0, remark.end()) or (is_asserted and _GOES_ON.match(remark[0]))
        doubt = _TAKES_BACK if in_new_clause else ANY_DOUBT
        if doubt.search(remark[1]):
            return True
    return False
