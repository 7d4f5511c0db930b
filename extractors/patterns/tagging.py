"""Splits a sentence into words, and finds the phrases that English and the pack give a role."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

import yaml

from extractors.patterns.roles import WordRole
from ontology_packs.rules import ProseRules

# Stands for a mention, so that a quantity is one token however it is spelled.
MENTION = "\ue000"

_ARROW = re.compile(r"--?>|=>")
# Before a letter, and after a letter or a mention.
_HYPHEN = re.compile(r"[-‐‑](?=[^\W\d])(?:(?<=[^\W\d].)|(?<=\ue000 .))")
_WORD_OR_SYMBOL = re.compile(r"\w+|\S")


@cache
def english() -> dict[str, Any]:
    """The word lists of `english.yaml`."""
    text = Path(__file__).with_name("english.yaml").read_text(encoding="utf-8")
    return dict(yaml.load(text, Loader=yaml.CBaseLoader))


@dataclass(eq=False, slots=True)
class TaggedPhrase:
    """A word or phrase. It is an anchor for the fields that it names, and plays `role` for all others."""

    role: str
    names: frozenset[str] = frozenset()
    is_bare: bool = False  # it names them only if nothing qualifies it
    forbidden_by: frozenset[str] = frozenset()  # the fields that list it under `forbids`


TERMS = {role: TaggedPhrase(role.value) for role in WordRole}
_WORD_TERM = TERMS[WordRole.WORD]
_NAME_TERM = TERMS[WordRole.NAME]
_SILENT = WordRole.SILENT.value


def words_of(text: str) -> list[str]:
    """A text's words. Every symbol is a word, and a hyphen between words is a space."""
    if "-" in text or ">" in text or not text.isascii():
        text = _HYPHEN.sub(" ", _ARROW.sub("→", text))
    return _WORD_OR_SYMBOL.findall(text)


class Tagger:
    """The vocabulary of English and of a type's fields, which turns words into terms."""

    def __init__(self, rules: Mapping[str, ProseRules]) -> None:
        self._terms: dict[str, TaggedPhrase] = {
            MENTION: TERMS[WordRole.OTHER]
        }  # in lower case, with a space between words
        self._acronyms: dict[str, TaggedPhrase] = {}
        self._longest: dict[str, int] = {}  # how many words a phrase may have, by its first two
        for role, phrase in _vocabulary(rules):
            self._term(phrase, role).role = role.value
        for name, own in rules.items():
            self._add_field(name, own)

    def _add_field(self, name: str, rules: ProseRules) -> None:
        for phrase in _with_plurals(rules.forbids):
            self._term(phrase, WordRole.WORD).forbidden_by |= {name}
        for phrase in _with_plurals(rules.bare_anchors):
            term = self._term(phrase, WordRole.WORD)
            term.names |= {name}
            term.is_bare = True
        for phrase in _with_plurals(rules.anchors):
            term = self._term(phrase, WordRole.RIVAL)
            term.names |= {name}
            if term.role not in (WordRole.WHOLE, WordRole.PEER):
                term.role = WordRole.RIVAL.value

    def tag(self, words: list[str]) -> tuple[list[TaggedPhrase], list[int]]:
        """The terms, and the first word of each. The longest phrase wins."""
        lower = [*map(str.lower, words), ""]  # so that the last word, too, has one after it
        terms: list[TaggedPhrase] = []
        starts: list[int] = []
        phrase_end = 0
        for start, word in enumerate(words):
            if start < phrase_end:
                continue
            most_words = self._longest.get(f"{lower[start]} {lower[start + 1]}")
            if most_words and (phrase := self._phrase_at(lower, start, min(start + most_words, len(words)))):
                term, phrase_end = phrase
            elif word == lower[start]:
                term = self._terms.get(word, _WORD_TERM)
            else:
                term = self._with_capitals(words, start)
            if term.role != _SILENT:
                terms.append(term)
                starts.append(start)
        return terms, starts

    def _phrase_at(self, lower: list[str], start: int, last_end: int) -> tuple[TaggedPhrase, int] | None:
        """The longest phrase of two words or more that starts at a word, and its end."""
        for end in range(last_end, start + 1, -1):
            if term := self._terms.get(" ".join(lower[start:end])):
                return term, end
        return None

    def _with_capitals(self, words: list[str], position: int) -> TaggedPhrase:
        """The term for a word that has a capital. One that no list knows is a name, unless it opens the sentence."""
        word = words[position]
        if word == "May" and MENTION in words[max(0, position - 1) : position + 2]:
            return _NAME_TERM  # the month, which is no hedge
        if known := self._acronyms.get(word) or self._terms.get(word.lower()):
            return known
        return _NAME_TERM if position else _WORD_TERM

    def in_the_past(self, verb: str) -> TaggedPhrase | None:
        """The term for a regular verb's past tense, if a list has it."""
        forms = (f"{verb}d", f"{verb}ed", f"{verb[:-1]}ied", f"{verb}{verb[-1]}ed")
        return next((self._terms[form] for form in forms if form in self._terms), None)

    def _term(self, phrase: str, role: WordRole) -> TaggedPhrase:
        """A phrase's term. If it is new, it is added with the given role."""
        words = words_of(phrase.lower())
        if len(words) == 1 and phrase.removesuffix("s").isupper():
            return self._acronyms.setdefault(phrase, TaggedPhrase(role.value))
        if len(words) > 1:
            opening = " ".join(words[:2])
            self._longest[opening] = max(len(words), self._longest.get(opening, 0))
        return self._terms.setdefault(" ".join(words), TaggedPhrase(role.value))


def _vocabulary(rules: Mapping[str, ProseRules]) -> Iterator[tuple[WordRole, str]]:
    """Each phrase with its role. A later one overrides an earlier, so a pack has the last word."""
    for name, phrases in english()["roles"].items():
        yield from ((WordRole[name], phrase) for phrase in phrases)
    keys = {
        "fillers": WordRole.NOUN,
        "rivals": WordRole.RIVAL,
        "hedges": WordRole.HEDGE,
        "peers": WordRole.PEER,
        "share_of": WordRole.WHOLE,
    }
    for key, role in keys.items():
        for own in rules.values():
            yield from ((role, phrase) for phrase in _with_plurals(getattr(own, key)))


def _with_plurals(phrases: tuple[str, ...]) -> list[str]:
    return [*phrases, *(f"{phrase}s" for phrase in phrases if phrase[-1].isalpha() and phrase[-1] != "s")]
