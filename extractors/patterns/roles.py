"""The parts that words play in a sentence, and shapes over them.

A tagged sentence is a string with one character for each word or phrase, so a shape is a regular expression.
`english.yaml` lists the words that play each role.
"""

import re
from enum import StrEnum, auto

from extractors.patterns.lazy_regex import lazy_regex


class WordRole(StrEnum):
    """The part that a word or phrase plays. Its value is the character that stands for it in a tagged sentence."""

    @staticmethod
    def _generate_next_value_(name: str, start: int, count: int, last_values: list[str]) -> str:
        return chr(0xC0 + count)  # beyond every character that a regex treats specially

    # From the pack
    ANCHOR = auto()  # names the field that is being read
    RIVAL = auto()  # names something else that has a number, such as another field
    WHOLE = auto()  # what a percentage may be of
    PEER = auto()  # what an entity is called
    FORBIDDEN = auto()  # what someone promises not to do
    # Mentions
    VALUE = auto()  # of the kind that the field holds
    OTHER = auto()  # of another kind. Until a field reads the sentence, every mention is this
    NUMBER = auto()  # without a unit
    # Words that no list knows
    WORD = auto()
    NAME = auto()  # with a capital, and not first in its sentence
    # From english.yaml
    NOUN = auto()
    LINK = auto()
    PERFECT = auto()
    GRANT = auto()
    PLACE = auto()
    END = auto()
    SETTLE = auto()
    CHANGE = auto()
    NOW = auto()
    HEDGE = auto()
    RETRACT = auto()
    CONDITION = auto()
    NOT = auto()
    NO = auto()
    BAN = auto()
    BOUND = auto()
    ROUGHLY = auto()
    OFFSET = auto()
    ELSEWHERE = auto()
    PORTION = auto()
    THE = auto()
    AN = auto()
    IT = auto()
    WE = auto()
    OF = auto()
    FOR = auto()
    TO = auto()
    AT = auto()
    IN = auto()
    ON = auto()
    FROM = auto()
    WITH = auto()
    AFTER = auto()
    PREPOSITION = auto()
    AND = auto()
    OR = auto()
    BUT = auto()
    COMMA = auto()
    SEMICOLON = auto()
    COLON = auto()
    DASH = auto()
    SLASH = auto()
    ARROW = auto()
    OPEN = auto()
    CLOSE = auto()
    QUESTION = auto()
    SILENT = auto()
    # Finer roles, which only some shapes tell from the broad ones below
    OFFER = auto()
    PAST = auto()
    WOULD = auto()
    REMOVE = auto()
    SHALL = auto()
    THIS = auto()
    THAT = auto()
    WH = auto()
    YES = auto()


_BROAD: dict[str, str] = {
    WordRole.OFFER: WordRole.HEDGE,
    WordRole.PAST: WordRole.HEDGE,
    WordRole.WOULD: WordRole.HEDGE,
    WordRole.REMOVE: WordRole.RETRACT,
    WordRole.SHALL: WordRole.LINK,
    WordRole.THIS: WordRole.THE,
    WordRole.THAT: WordRole.LINK,
    WordRole.WH: WordRole.WORD,
    WordRole.YES: WordRole.WORD,
}
_BROADENED = str.maketrans(_BROAD)


def broadly(roles: str) -> str:
    """The roles with each finer one, such as OFFER, as its broad one, HEDGE."""
    return roles.translate(_BROADENED)


def shape(source: str) -> re.Pattern[str]:
    """A regex over roles, in which role names stand for roles, and white space for nothing."""

    def compile_it() -> re.Pattern[str]:
        in_characters = re.sub(r"[A-Z]{2,}", lambda name: WordRole[name[0]], source)
        return re.compile("".join(in_characters.split()))

    return lazy_regex(compile_it)
