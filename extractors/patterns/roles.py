"""The parts that words play in a sentence, and shapes over them.

A tagged sentence is a string with one character for each word or phrase, so a shape is a regular expression.
`english.yaml` lists the words that play each role.
"""

import re
from enum import StrEnum, auto
from typing import cast


class WordRole(StrEnum):
    @staticmethod
    def _generate_next_value_(name: str, start: int, count: int, last_values: list[str]) -> str:
        return chr(0xC0 + count)  # beyond every character that a regex treats specially

    # From the pack
    ANCHOR = auto()
    RIVAL = auto()
    WHOLE = auto()
    PEER = auto()
    FORBIDDEN = auto()
    # Mentions: of the field's kind, of another kind, and a bare number
    VALUE = auto()
    OTHER = auto()
    NUMBER = auto()
    # Words that no list knows
    WORD = auto()
    NAME = auto()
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
    return roles.translate(_BROADENED)


class _Shape:
    """Compiled on first use, since a short run needs few of the shapes."""

    def __init__(self, source: str) -> None:
        self._source = source

    def __getattr__(self, method: str) -> object:
        compiled = re.compile("".join(re.sub(r"[A-Z]{2,}", lambda name: WordRole[name[0]], self._source).split()))
        return vars(self).setdefault(method, getattr(compiled, method))


def shape(source: str) -> re.Pattern[str]:
    """A regex in which role names stand for roles, and white space for nothing."""
    return cast("re.Pattern[str]", _Shape(source))
