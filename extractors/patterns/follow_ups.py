"""What a sentence says about the ones before it: it answers, accepts, changes or takes back."""

from enum import Enum, auto

from extractors.patterns.roles import WordRole, shape

_THING = "RIVAL WHOLE"
_DOUBT = "HEDGE OFFER WOULD CONDITION NOT QUESTION"

# ---- Over a whole sentence, with roles as no field in particular sees them

_NAMES_A_THING = shape(f"(?: (?<! OF ) (?<! OF THE ) | (?<= NOUN OF THE ) ) [{_THING}]")
_ASKS = shape("QUESTION $ | OFFER [WORD NAME WE]? WH")
_UP_TO_QUESTION_WORD = shape(f"^ [^ {_THING}]* [WH COLON]")
# "Who is the reserve agent?", "How long did the lease take to negotiate?"
_ASKS_SOMETHING_ELSE = shape(f"[{_THING}] .* (?<! [THE AN FOR IN ON OF PREPOSITION] ) WORD")
_OPEN_DOUBT = shape("[HEDGE OFFER WOULD RETRACT REMOVE CONDITION]")
# "A:", "Tom: no,"
PREFACE = shape("^ (?: [WORD NAME AN OFFER]{1,2} COLON | AN (?= [YES NO] ) )? (?: [YES NO] (?: [COMMA DASH] | $ ) )?")
_SAYS_YES = shape("(?: [WORD NAME AN]{1,2} COLON? )? YES (?: [COMMA DASH] [IT THAT LINK YES SETTLE]* )?")
_ACCEPTS = shape(
    """(?: YES COMMA )? [THE WE WORD NAME IT LINK PERFECT NOW]{0,4} SETTLE+ (?: [TO ON]? [IT THIS THAT] )?
       (?: [ON IN THE THIS] [THE WORD NAME OTHER NOUN]{1,3} | NOW )?"""
)
_OTHER_THAN_AN_OFFER = shape("[HEDGE PAST RETRACT REMOVE CONDITION NOT]")
RETRACTS = shape(
    f"(?! .* WORD [LINK PERFECT]+ REMOVE ) [^ {_THING} OTHER CONDITION]* [RETRACT REMOVE] [^ {_THING} OTHER]*"
)
# "They sent a proposal.", "They proposed these terms."
_INTRODUCES_AN_OFFER = shape(
    f"""(?! .* [{_THING} SETTLE RETRACT REMOVE NOT] )
        .*? (?: [THE THIS AN] [HEDGE CHANGE]? OFFER | [HEDGE OFFER] OFFER | OFFER THE? [WORD AFTER]? NOUN $ )"""
)

# ---- Over the roles as one field sees them

_IT = "(?: IT | [THE LINK] [SETTLE CHANGE WORD]? NOUN | THE? ANCHOR NOUN* )"
_AUXILIARIES = "[LINK PERFECT NOW SETTLE]*"
_OPENING = "(?: ^ (?: COLON? [NOW NAME NUMBER OTHER SLASH]* [COLON DASH] )? THE? | [COMMA SEMICOLON BUT AND] )"
# "it was cut to", "raises the total to", "bumped to", "we settled at", "the final version says", "now"
_GIVES_NEW_VALUE = shape(
    f"""(?: (?: {_IT} {_AUXILIARIES} | (?: {_OPENING} | WE ) {_AUXILIARIES} | SETTLE TO ) [CHANGE PLACE]* CHANGE
          | CHANGE {_IT} [CHANGE LINK]? )
        (?: FROM THE? HEDGE? [VALUE NUMBER] LINK? )? TO AN? $
      | [WORD GRANT LINK PLACE] IT AT? AN? $
      | (?: NOW COMMA? {_IT} LINK+ | (?: {_IT} | {_OPENING} ) LINK* NOW [LINK COMMA]* ) [AT COLON]? $
      | (?: SETTLE [AT ON] | (?: {_OPENING} | WE ) {_AUXILIARIES} SETTLE [COLON TO]?
          | SETTLE [WORD NAME NOUN]{{1,2}} [LINK GRANT COLON] | (?: SETTLE COMMA? | RETRACT .* ) IT LINK+ ) AN? $"""
)
_FRONTED_PHRASE = shape("^ COLON? [AFTER PREPOSITION BUT WITH IN] [^ COMMA VALUE]* COMMA")
# "the side letter cut it to": "it" is never the subject itself. "As a trade for the fee, it was cut to" is less sure.
_SUBJECT_CHANGES_IT = shape("[^ VALUE COMMA AND BUT SEMICOLON WE]* CHANGE IT CHANGE? TO $")
_IT_AFTER_AN_ASIDE = shape("COLON? [AT FOR TO] [^ VALUE COMMA]* COMMA IT [LINK PERFECT NOW]* CHANGE+ TO $")
_AFTER_ANOTHER_FIGURE = shape("(?<! [FROM HEDGE GRANT CHANGE PREPOSITION] ) VALUE")
# "it came to a total of", "the right one is", "Tuesday: raised to", "the reserve has crept to"
_MAY_BE_ABOUT_IT = shape(
    """(?: IT | ^ (?! [WORD NAME] ) [LINK PERFECT] .* TO (?= AN? $ ) | [THE AN] WORD? NOUN (?= [OF LINK COLON]+ $ )
         | (?<= [COLON DASH] ) [CHANGE NOW] | SETTLE [^ FOR ON]* COLON | [CHANGE SETTLE] .* TO [CHANGE PLACE]+ TO )
       [^ FOR IN AFTER PREPOSITION VALUE]{0,6} $"""
)
_DESCRIBES_ANOTHER_THING = shape("[WORD NAME]{1,2} $ | OF (?! THE? WHOLE )")
MAY_UNDO = shape("[REMOVE CHANGE NO SLASH]")
_UNDOUBTED = f"(?! .* [{_DOUBT}] ) .*?"
# "it was later removed", "has since been halved", "extended it by a year", "agreed to go to 48"
UNDOES = shape(
    f"""{_UNDOUBTED} (?:
          (?: (?: IT | ANCHOR ) {_AUXILIARIES} REMOVE | REMOVE (?: IT | THE ANCHOR (?! [NOUN WORD RIVAL] ) ) ) (?! FOR )
        | (?: GRANT IT CHANGE | CHANGE IT ) (?! .* [VALUE OTHER NUMBER] ) | COLON .* [LINK GRANT] NO $
        | (?: IT | ANCHOR ) LINK* [NOW PERFECT]+ LINK* CHANGE (?! .* [VALUE OTHER] | TO )
        | (?: {_IT} {_AUXILIARIES} CHANGE | CHANGE {_IT} | LINK IT ) PREPOSITION [AN BOUND]* VALUE
        | (?: {_IT} {_AUXILIARIES} CHANGE | CHANGE {_IT} | SETTLE TO [CHANGE PLACE] ) TO NUMBER $
        | IT AT? NUMBER $ )"""
)
SAYS_THERE_IS_NONE = shape(f"{_UNDOUBTED} (?: NO ANCHOR | ANCHOR [^ COLON]* COLON (?: NO | WORD SLASH AN ) $ )")


class NewValue(Enum):
    """Whether a value is a new one for the thing that was last named."""

    YES = auto()
    PERHAPS = auto()
    NO = auto()


def things_named(roles: str) -> list[int]:
    """The positions of the terms that the sentence may be about: anchors, rivals and wholes."""
    return [found.start() for found in _NAMES_A_THING.finditer(roles)]


def is_question(roles: str) -> bool:
    return bool(_ASKS.search(roles))


def passes_on_doubt(roles: str) -> bool:
    """Whether a sentence casts doubt on the next. Asking for a fact, or telling what it once was, casts none."""
    if not is_question(roles):
        return bool(_OPEN_DOUBT.search(roles))
    return bool(_OPEN_DOUBT.search(_UP_TO_QUESTION_WORD.sub("", roles)) or _ASKS_SOMETHING_ELSE.search(roles))


def asks_for_a_fact(roles: str) -> bool:
    """Whether it is like "How long is it?", and unlike "Is it two years?" and "How long should it be?"."""
    return is_question(roles) and WordRole.WH in roles and not passes_on_doubt(roles)


def confirms(roles: str, earlier: str) -> bool:
    """Whether a sentence says yes to the plain question before it, or accepts the offer before it."""
    if is_question(earlier):
        return not passes_on_doubt(earlier) and WordRole.NOT not in earlier and bool(_SAYS_YES.fullmatch(roles))
    return WordRole.OFFER in earlier and not _OTHER_THAN_AN_OFFER.search(earlier) and bool(_ACCEPTS.fullmatch(roles))


def introduces_an_offer(roles: str) -> bool:
    return WordRole.OFFER in roles and bool(_INTRODUCES_AN_OFFER.match(roles))


def gives_new_value(before: str, after: str) -> NewValue:
    """Whether a value is a new one for the thing last named. `before` starts after that name."""
    before = _FRONTED_PHRASE.sub("", before)
    if _DESCRIBES_ANOTHER_THING.match(after):
        return NewValue.NO
    names_another_thing = WordRole.RIVAL in before or WordRole.WHOLE in before
    if names_another_thing:
        if _SUBJECT_CHANGES_IT.match(before):
            return NewValue.YES
        return NewValue.PERHAPS if _IT_AFTER_AN_ASIDE.match(before) else NewValue.NO
    if _GIVES_NEW_VALUE.search(before):
        return NewValue.PERHAPS if _AFTER_ANOTHER_FIGURE.search(before) else NewValue.YES
    return NewValue.PERHAPS if _MAY_BE_ABOUT_IT.search(before) else NewValue.NO
