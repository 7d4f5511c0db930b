"""Reading a keyword query: the words that rank, and what a hit must or must not hold."""

import re
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from index_store.search.keywords import EMOJI, UNSPACED, UNSPACED_CHARACTER, parted_words, without_accents
from ontology_packs.errors import BadUserInput, shorten

MAX_TERMS = 256
MAX_NESTING = 16
_OPERATORS = ("AND", "OR", "NOT")
_UNSPACED_RUN = re.compile(f"([{UNSPACED}]+)")
_WORD = re.compile(r"[^\W_](?:[^\s\"“”,;:!?()\[\]{}<>|*=，。、；：！？\0]|(?<=\d)[,:](?=\d))*")
_PART = re.compile(r"(?:[^\W_]|[\u0900-\u0963\u0966-\u0dff])+")  # the vowel signs of Indic scripts are letters too
# A minus excludes neither a number, nor a flag such as -v, nor the x of f(-x).
_TOKEN = re.compile(
    rf"""(?P<minus>(?<![^\s(])(?<![^\s(-]\()-(?=[#@]?(?:[^\W\d_]\S|[{UNSPACED}])(?<![,.;:?!)])|["“”(]|\[\[))
       | ["“”](?P<phrase>[^"“”]+)["“”]
       | (?<=-)\[\[(?P<link>[^\[\]|]++)[^\[\]]*+\]\]
       | (?P<bracket>[()])
       | (?P<word>{_WORD.pattern})(?P<star>\*(?![\w*]))?""",
    re.VERBOSE,
)
_EMPHASIS = re.compile(r"(?<![\w*])(\*+)(?=\w)([^*]+)(?<=\w)\1")  # as in pasted Markdown, where the star is no wildcard
_UNHEEDED = re.compile(
    rf"""(?P<minus>(?<!\S)-(?:\d|[^\W\d_](?!\w)(?<![{UNSPACED}])|{EMOJI.pattern})\S*)
       | (?P<star>(?<![\w*])(?:\*\w+|\w\*(?!\w)|\w++\*\w+))""",
    re.VERBOSE,
)
_PLAIN_MINUS = "A minus before a number or a single sign leaves nothing out. For that, write NOT and a word."
_PLAIN_STAR = "A star is a wildcard only at the end of a word of two letters or more, and not in quotes."
STOP_WORDS = frozenset(
    re.findall(
        r"\w+",
        """a about an and are as at be been but by can did do does for from had has have how i in into is it its me my
        of on or our s should so than that the their them then there these they this those to was we were what when
        where which who whom why will with would you your""",
    )
)


class SearchTerm(NamedTuple):
    text: str
    kind: Literal["word", "phrase", "prefix"] = "word"


class Combined(NamedTuple):
    operator: Literal["AND", "OR", "NOT"]
    parts: tuple["Condition", ...]


Condition = SearchTerm | Combined


@dataclass
class SearchQuery:
    """A keyword query, as it was read."""

    ranking: list[SearchTerm] = field(default_factory=list)
    required: list[Condition] = field(default_factory=list)  # phrases, and what operators join
    excluded: list[Condition] = field(default_factory=list)
    left_out: int = 0  # terms over `MAX_TERMS`
    remarks: list[str] = field(default_factory=list)  # where it may be read otherwise than it was meant

    @property
    def is_exact(self) -> bool:
        """Whether its conditions alone say what matches, and its other words only rank."""
        return bool(self.required or (self.excluded and not self.ranking))


class _Item(NamedTuple):
    condition: Condition
    is_required: bool  # a plain word is not, and only ranks


def parse_query(text: str) -> SearchQuery:
    """Reads a keyword query.

    AND binds more tightly than OR. An operator without its operands is a word, and a stray bracket is nothing.
    """
    plain = _EMPHASIS.sub(r"\2", without_accents(text))
    tokens = _tokens(plain)
    items = []
    while tokens:
        items += _sequence(tokens, 0)
        del tokens[:1]  # a bracket that closes nothing
    ranking = _ranking_terms(text, items)
    return SearchQuery(
        ranking=ranking[:MAX_TERMS],
        required=[item.condition for item in items if item.is_required and not _is_negated(item.condition)],
        excluded=[item.condition for item in items if _is_negated(item.condition)],
        left_out=len(ranking[MAX_TERMS:]),
        remarks=_remarks(plain, items),
    )


def _ranking_terms(text: str, items: list[_Item]) -> list[SearchTerm]:
    """The terms that score a hit, each once: phrases and prefixes, emoji, and then the words with their parts."""
    wanted = [term for item in items for term in wanted_terms(item.condition)]
    terms = [term for term in wanted if term.kind != "word"]
    terms += map(SearchTerm, EMOJI.findall(text))
    words = [term.text for term in wanted if term.kind == "word"]
    parted = [without_accents(word) for word in parted_words(text)]
    words += [part for word in parted if word.replace(" ", "") in words for part in word.split()]
    meaningful = [word for word in words if word.lower() not in STOP_WORDS]
    for word in meaningful or words:
        terms += [SearchTerm(piece.lower()) for piece in _pieces(word)]
    return list(dict.fromkeys(terms))


def _remarks(text: str, items: list[_Item]) -> list[str]:
    """Sentences on the signs and operators that may have been read otherwise than they were meant."""
    remarks = [_PLAIN_MINUS if found["minus"] else _PLAIN_STAR for found in _UNHEEDED.finditer(text)]
    terms = [term for item in items for term in wanted_terms(item.condition)]
    if any(term.kind == "phrase" and re.search(r"\w\*", term.text) for term in terms):
        remarks.append(_PLAIN_STAR)
    joined = [found for found, _ in items if isinstance(found, Combined) and not _is_negated(found)]
    if joined and not all(item.is_required for item in items):
        asked = shorten(" ".join(map(as_written, joined)))
        remarks.append(f"Each hit holds {asked}, and the other words only rank. In lower case, and/or are plain words.")
    return list(dict.fromkeys(remarks))


def wanted_terms(condition: Condition) -> list[SearchTerm]:
    """The terms of a condition that are not under a NOT."""
    if isinstance(condition, SearchTerm):
        return [condition]
    if _is_negated(condition):
        return []
    return [term for part in condition.parts for term in wanted_terms(part)]


def as_written(condition: Condition) -> str:
    """A condition as a user would type it."""
    if isinstance(condition, SearchTerm):
        return {"word": "{}", "phrase": '"{}"', "prefix": "{}*"}[condition.kind].format(condition.text)
    parts = [as_written(part) for part in condition.parts]
    return f"-{parts[0]}" if _is_negated(condition) else f"({f' {condition.operator} '.join(parts)})"


def _is_negated(condition: Condition) -> bool:
    return isinstance(condition, Combined) and condition.operator == "NOT"


def _pieces(word: str) -> list[str]:
    """What a word is searched by: itself, and its parts, or in a script without spaces each pair of characters."""
    pieces = []
    for piece in filter(_PART.search, _UNSPACED_RUN.split(word)):
        pieces.append(piece)
        if UNSPACED_CHARACTER.match(piece):
            pieces += [piece[at : at + 2] for at in range(len(piece) - 1)]
        elif not any(map(str.isdigit, piece)):  # the parts of an id mean nothing alone
            pieces += [part for part in _PART.findall(piece) if len(part) > 1 and part.lower() not in STOP_WORDS]
    return pieces


_Tokens = list[SearchTerm | str]  # text is an operator or a bracket


def _tokens(text: str) -> _Tokens:
    tokens: _Tokens = []
    for token in _TOKEN.finditer(text):
        if token["minus"] or token["bracket"] or token[0] in _OPERATORS:
            tokens.append("NOT" if token["minus"] else token[0])
        elif token["word"]:
            word = re.sub(r"['’]s$", "", token["word"].rstrip(".'’-"))
            is_prefix = token["star"] and len(word) > 1  # A* is a name
            tokens.append(SearchTerm(word, "prefix" if is_prefix else "word"))
        elif token["link"]:
            tokens.append(SearchTerm(token["link"]))
        elif _PART.search(token["phrase"]):
            tokens.append(SearchTerm(token["phrase"], "phrase"))
    return tokens


def _sequence(tokens: _Tokens, depth: int) -> list[_Item]:
    """Reads the items that stand side by side, up to a closing bracket. Reading takes them out of `tokens`."""
    items = []
    while tokens and tokens[0] != ")":
        items += _joined(tokens, "OR", depth)
    return items


def _joined(tokens: _Tokens, operator: Literal["AND", "OR"], depth: int) -> list[_Item]:
    """Reads operands with this operator between them. A single one is given back as it is."""

    def operand() -> list[_Item]:
        return _joined(tokens, "AND", depth) if operator == "OR" else _operand(tokens, depth)

    operands = [operand()]
    while tokens and tokens[0] == operator and _starts_with_operand(tokens[1:2]):
        del tokens[0]
        operands.append(operand())
    operands = [items for items in operands if items]
    if len(operands) < 2:
        return operands[0] if operands else []
    return [_Item(Combined(operator, tuple(map(_as_one, operands))), is_required=True)]


def _operand(tokens: _Tokens, depth: int) -> list[_Item]:
    """Reads one term, a bracket, or a NOT with its operand."""
    if depth > MAX_NESTING:
        raise BadUserInput(f"query: brackets and NOT are nested more than {MAX_NESTING} deep. Leave some out.")
    token = tokens.pop(0)
    if token == "(":
        items = _sequence(tokens, depth + 1)
        del tokens[:1]
        return items
    if token == "NOT" and _starts_with_operand(tokens):
        items = _operand(tokens, depth + 1)
        return [_Item(Combined("NOT", (_as_one(items),)), is_required=True)] if items else []
    term = token if isinstance(token, SearchTerm) else SearchTerm(token)
    return [_Item(term, is_required=term.kind == "phrase")]


def _starts_with_operand(tokens: _Tokens) -> bool:
    return bool(tokens) and tokens[0] != ")"


def _as_one(items: list[_Item]) -> Condition:
    """The items of a bracket as one condition. Unless one of them is required, any of its plain words will do."""
    parts = [item.condition for item in items if item.is_required]
    plain = tuple(item.condition for item in items if not item.is_required)
    if plain and all(map(_is_negated, parts)):
        parts.append(plain[0] if len(plain) == 1 else Combined("OR", plain))
    return parts[0] if len(parts) == 1 else Combined("AND", tuple(parts))
