"""spaCy's part: it splits a sentence into words, finds the known phrases, and runs a pack's token rules."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from functools import cache
from importlib.resources import files
from typing import TYPE_CHECKING, Any, NamedTuple

import yaml

from extractors.patterns.roles import Role
from ontology_packs.rules import ProseRules

if TYPE_CHECKING:
    from spacy.language import Language
    from spacy.tokens import Doc

# Stands for a mention, so that a quantity is one token however it is spelled.
MENTION = "\ue000"

_TOKEN_RULE_REACH = 16  # tokens on each side of the value
_ARROW = re.compile(r"--?>|=>")
_HYPHEN = re.compile(r"(?<=[^\W\d])[-‐‑](?=[^\W\d])|(?<=\ue000 )-(?=[^\W\d])")
_SYMBOL = re.compile(r"[^\w\s.'’]")


@cache
def english_pipeline() -> "Language":
    import spacy

    return spacy.blank("en")


@cache
def english() -> dict[str, Any]:
    text = files(__package__).joinpath("english.yaml").read_text(encoding="utf-8")
    return dict(yaml.load(text, Loader=yaml.CBaseLoader))


@dataclass(eq=False, slots=True)
class Term:
    """A word or phrase. It is an anchor for the fields that it names, and plays `role` for all others."""

    role: str
    names: set[str] = field(default_factory=set)
    is_bare: bool = False


TERMS = {role: Term(role.value) for role in Role}
_MENTION_TERM, _WORD_TERM, _NAME_TERM = TERMS[Role.OTHER], TERMS[Role.WORD], TERMS[Role.NAME]
_SILENT = Role.SILENT.value


class Tagged(NamedTuple):
    doc: "Doc"
    terms: list[Term]
    starts: list[int]  # each term's first token


class Tagger:
    def __init__(self, rules: Mapping[str, ProseRules]) -> None:
        from spacy.matcher import Matcher, PhraseMatcher

        pipeline = english_pipeline()
        self._tokenizer = pipeline.tokenizer
        self._strings = pipeline.vocab.strings
        self._mention = self._strings.add(MENTION)
        self._phrases = PhraseMatcher(pipeline.vocab, attr="LOWER")
        self._acronyms = PhraseMatcher(pipeline.vocab, attr="ORTH")
        self._terms: dict[int, Term] = {}
        for role, phrase in _vocabulary(rules):
            self._term(phrase, role).role = role.value
        for name, own in rules.items():
            for phrase in _with_plurals(own.bare_anchors):
                term = self._term(phrase, Role.WORD)
                term.names.add(name)
                term.is_bare = True
            for phrase in _with_plurals(own.anchors):
                term = self._term(phrase, Role.RIVAL)
                term.names.add(name)
                term.role = term.role if term.role in (Role.WHOLE, Role.PEER) else Role.RIVAL.value
        self._token_rules = {
            name: [(rule, Matcher(pipeline.vocab)) for rule in own.token_rules] for name, own in rules.items()
        }
        for rule, matcher in (pair for pairs in self._token_rules.values() for pair in pairs):
            matcher.add(rule.name, [[{"ORTH": MENTION} if spec.value else spec.for_spacy() for spec in rule.tokens]])

    def tag(self, text: str) -> Tagged:
        """`text` has `MENTION` for each mention, with a space on either side."""
        doc = self._tokens(text)
        found: list[Any] = [*self._phrases(doc), *self._acronyms(doc)]
        longest = {start: (end, key) for key, start, end in sorted(found, key=_end_of_match)}
        terms, starts, position = [], [], 0
        for start, (orth, lower) in enumerate(doc.to_array(["ORTH", "LOWER"]).tolist()):
            if start < position:
                continue
            if start in longest:
                position, key = longest[start]
                term = self._terms[key]
                if term.role == _SILENT:
                    continue
            elif orth == self._mention:
                term = _MENTION_TERM
            else:
                term = _NAME_TERM if start and orth != lower else _WORD_TERM
            terms.append(term)
            starts.append(start)
        return Tagged(doc, terms, starts)

    def token_rule_matches(self, field_name: str, doc: "Doc", value: int) -> Iterator[tuple[str, int, int]]:
        """The name, first token and end of each match of a field's token rules whose value is the given token."""
        offset = max(0, value - _TOKEN_RULE_REACH)
        for rule, matcher in self._token_rules[field_name]:
            matches: Any = matcher(doc[offset : value + _TOKEN_RULE_REACH], with_alignments=True)
            for _, start, end, specs in matches:
                if 0 <= value - offset - start < len(specs) and rule.tokens[specs[value - offset - start]].value:
                    yield rule.name, offset + start, offset + end

    def _tokens(self, text: str) -> "Doc":
        """spaCy leaves some symbols inside words (`size:large`), so they are set apart first."""
        text = _SYMBOL.sub(_spaced, _HYPHEN.sub(" ", _ARROW.sub("→", text) if ">" in text else text))
        return self._tokenizer(" ".join(text.split()))

    def _term(self, phrase: str, role: Role) -> Term:
        is_acronym = phrase.removesuffix("s").isupper()
        doc = self._tokens(phrase if is_acronym else phrase.lower())
        key = self._strings.add(f"phrase: {doc.text}")
        if key not in self._terms:
            self._terms[key] = Term(role.value)
            (self._acronyms if is_acronym else self._phrases).add(f"phrase: {doc.text}", [doc])
        return self._terms[key]


def _spaced(symbol: re.Match[str]) -> str:
    return f" {symbol[0]} "


def _end_of_match(match: tuple[int, int, int]) -> int:
    return match[2]


def _vocabulary(rules: Mapping[str, ProseRules]) -> Iterator[tuple[Role, str]]:
    """Each phrase with its role. A later one overrides an earlier, so a pack has the last word."""
    for name, phrases in english()["roles"].items():
        yield from ((Role[name], phrase) for phrase in phrases)
    keys = {
        "fillers": Role.NOUN,
        "rivals": Role.RIVAL,
        "hedges": Role.HEDGE,
        "peers": Role.PEER,
        "share_of": Role.WHOLE,
    }
    for key, role in keys.items():
        for own in rules.values():
            yield from ((role, phrase) for phrase in _with_plurals(getattr(own, key)))


def _with_plurals(phrases: tuple[str, ...]) -> list[str]:
    return [*phrases, *(f"{phrase}s" for phrase in phrases if phrase[-1].isalpha() and phrase[-1] != "s")]
