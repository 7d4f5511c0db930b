"""A type's prose rules, prepared once for all its notes."""

import re
from collections.abc import Iterator
from functools import cached_property, lru_cache
from operator import attrgetter
from typing import NamedTuple

from extractors.patterns.markup import lowered
from extractors.patterns.mentions import KINDS, any_of, plain_spelling, spelling_of
from extractors.patterns.tagging import Tagger
from ontology_packs.catalog import EntityType
from ontology_packs.coercion.conventions import UNKNOWN, Conventions
from ontology_packs.confidence import Value
from ontology_packs.errors import InvalidValue
from ontology_packs.fields import Field
from ontology_packs.names import fold_key
from ontology_packs.rules import ProseRules

_ASCII_WORDS_ONLY = [letter.lower() if letter.isalnum() else " " for letter in map(chr, range(128))]
_KIND_OF_TYPE = {"integer": "number", "datetime": "date"}
_REMEMBERED_SPELLINGS = 4096


class FieldGrammar:
    """One field's prose rules, with the kind of mention that it takes and the way to read one."""

    def __init__(self, field: Field, rules: ProseRules) -> None:
        self.name = field.name
        self.rules = rules
        self.spec = field.spec
        self.keeps_currency = field.keeps_currency
        self._field = field
        self._choices = dict(_choices(field, rules))
        self._by_folded = {fold_key(spelling): choice for spelling, choice in self._choices.items()}
        self.kind = self._kind()
        self.read = lru_cache(_REMEMBERED_SPELLINGS)(self._read)

    def _kind(self) -> str:
        if self._choices:  # they differ from field to field, so each such field is a kind of its own
            return f"choice of {self.name}"
        kind = _KIND_OF_TYPE.get(self.spec.type, self.spec.type)
        return kind if kind in KINDS else "text"

    @cached_property
    def spelling(self) -> str:
        """A regex for a value of this field, in lower case."""
        if self._choices:
            return rf"(?<!\w){any_of(spelling.lower() for spelling in self._choices)}(?!\w)"
        return spelling_of(self.kind) if self.kind in KINDS else ""

    @cached_property
    def choice_finder(self) -> re.Pattern[str] | None:
        return re.compile(self.spelling) if self._choices else None

    def _read(self, words: str, document: Conventions = UNKNOWN) -> tuple[Value | None, str | None]:
        """The value, or else why the words give none."""
        try:
            spelling = self._as_typed_in_a_property(words)
            if not spelling:
                return None, "it is none of the choices"
            return self._field.coerce(spelling, document), None
        except InvalidValue as error:
            return None, str(error)

    def _as_typed_in_a_property(self, words: str) -> str:
        if self._choices:
            return self._by_folded.get(fold_key(words), "")
        if self.kind == "text":
            return " ".join(words.split())
        return plain_spelling(words, self.kind)


class Keyword(NamedTuple):
    """A place in a note where a word of some anchor or token rule stands."""

    offset: int
    fields: list[FieldGrammar]  # that it may name


class Grammar:
    """The prose rules of all a type's fields."""

    def __init__(self, entity_type: EntityType) -> None:
        self.fields = [
            FieldGrammar(field, field.spec.prose) for field in entity_type.fields.values() if field.spec.prose
        ]
        self.reads_indented = any(field.rules.read_indented for field in self.fields)
        self.drafts = tuple(phrase for field in self.fields for phrase in field.rules.drafts)
        self._fields_by_keyword: dict[str, list[FieldGrammar]] = {}
        for field in self.fields:
            phrases = [*field.rules.anchors, *field.rules.bare_anchors, *field.rules.forbids]
            for rule in field.rules.token_rules:
                phrases += rule.keywords()
            for word in _keywords(phrases):
                for form in (word, f"{word}s"):
                    self._fields_by_keyword.setdefault(form, []).append(field)

    def keywords_in(self, text: str) -> list[Keyword]:
        """The words without which no sentence is read, in order."""
        keywords: list[Keyword] = []
        spaced = f" {_words_only(text)} "
        for word in self._fields_by_keyword.keys() & spaced.split():
            offset = -1
            while (offset := spaced.find(f" {word} ", offset + 1)) >= 0:
                keywords.append(Keyword(offset, self._fields_by_keyword[word]))
        return sorted(keywords, key=attrgetter("offset"))

    @cached_property
    def tagger(self) -> Tagger:
        return Tagger({field.name: field.rules for field in self.fields})


@lru_cache(maxsize=256)
def grammar_for(entity_type: EntityType) -> Grammar:
    return Grammar(entity_type)


def _choices(field: Field, rules: ProseRules) -> Iterator[tuple[str, str]]:
    """Each spelling, with the choice that it means."""
    choices = ("true", "false") if field.spec.type == "boolean" else (field.spec.values or rules.choices)
    synonyms = field.spec.synonyms or rules.synonyms
    for choice in choices:
        in_words = re.sub(r"(?<=[a-z])(?=[A-Z])|_", " ", choice)  # "Heat Pump" for HeatPump
        spellings = [*synonyms.get(choice, ()), choice, in_words]
        yield from ((spelling, choice) for spelling in spellings if spelling.strip(" -"))


def _keywords(phrases: list[str]) -> set[str]:
    """Few words, among which is one of each phrase. A longer word is likely rarer."""
    keywords: set[str] = set()
    for phrase in sorted(phrases, key=len):
        if keywords.isdisjoint(words := _words_only(phrase).split()):
            keywords.add(max(words, key=len, default=""))
    return keywords


def _words_only(text: str) -> str:
    """Lower case, with a space for all but letters and digits. The table is only a quicker way."""
    return text.translate(_ASCII_WORDS_ONLY) if text.isascii() else re.sub(r"[\W_]", " ", lowered(text))
