"""A type's prose rules, prepared once for all its notes."""

import re
from collections.abc import Iterator
from functools import cached_property, lru_cache
from operator import itemgetter

from extractors.patterns.markup import lowered
from extractors.patterns.mentions import KINDS, any_of, plain_spelling, spelling_of
from extractors.patterns.tagging import Tagger
from ontology_packs.catalog import EntityType
from ontology_packs.confidence import Value
from ontology_packs.conventions import UNKNOWN, Conventions
from ontology_packs.errors import InvalidValue
from ontology_packs.fields import Field
from ontology_packs.names import fold_key
from ontology_packs.rules import ProseRules

_ASCII_WORDS_ONLY = [letter.lower() if letter.isalnum() else " " for letter in map(chr, range(128))]
_KIND_OF_TYPE = {"integer": "number", "datetime": "date"}
_REMEMBERED_SPELLINGS = 4096


class FieldGrammar:
    def __init__(self, field: Field, rules: ProseRules) -> None:
        self.name, self.rules, self._field = field.name, rules, field
        self.unit = field.spec.unit
        self.keeps_currency = field.keeps_currency
        self._choices = dict(_choices(field, rules))
        self._by_folded = {fold_key(spelling): choice for spelling, choice in self._choices.items()}
        kind = _KIND_OF_TYPE.get(field.spec.type, field.spec.type)
        # Choices differ from field to field, so each such field is a kind of its own.
        self.kind = f"choice of {field.name}" if self._choices else kind if kind in KINDS else "text"
        self.read = lru_cache(_REMEMBERED_SPELLINGS)(self._read)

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
            if self._choices:
                spelling = self._by_folded.get(fold_key(words), "")
            else:
                spelling = " ".join(words.split()) if self.kind == "text" else plain_spelling(words, self.kind)
            return (self._field.coerce(spelling, document), None) if spelling else (None, "it is none of the choices")
        except InvalidValue as error:
            return None, str(error)


class Grammar:
    def __init__(self, entity_type: EntityType) -> None:
        self.fields = [
            FieldGrammar(field, field.spec.prose) for field in entity_type.fields.values() if field.spec.prose
        ]
        self.reads_indented = any(field.rules.read_indented for field in self.fields)
        self.drafts = tuple(phrase for field in self.fields for phrase in field.rules.drafts)
        self._fields_by_keyword: dict[str, list[FieldGrammar]] = {}
        for field in self.fields:
            phrases = [*field.rules.anchors, *field.rules.bare_anchors, *field.rules.forbids]
            for word in _keywords(phrases + [word for rule in field.rules.token_rules for word in rule.keywords()]):
                for form in (word, f"{word}s"):
                    self._fields_by_keyword.setdefault(form, []).append(field)

    def keywords_in(self, text: str) -> list[tuple[int, list[FieldGrammar]]]:
        """The offsets of the words without which no sentence is read, each with the fields that it may name."""
        hits, spaced = [], f" {_words_only(text)} "
        for word in self._fields_by_keyword.keys() & spaced.split():
            offset = -1
            while (offset := spaced.find(f" {word} ", offset + 1)) >= 0:
                hits.append((offset, self._fields_by_keyword[word]))
        return sorted(hits, key=itemgetter(0))

    @cached_property
    def tagger(self) -> Tagger:
        return Tagger({field.name: field.rules for field in self.fields})


@lru_cache(maxsize=256)
def grammar_for(entity_type: EntityType) -> Grammar:
    return Grammar(entity_type)


def _choices(field: Field, rules: ProseRules) -> Iterator[tuple[str, str]]:
    """Each spelling, with the choice that it means."""
    for choice in ("true", "false") if field.spec.type == "boolean" else field.spec.values or rules.choices:
        spellings = [*(field.spec.synonyms or rules.synonyms).get(choice, ()), choice]
        spellings.append(re.sub(r"(?<=[a-z])(?=[A-Z])|_", " ", choice))
        yield from ((spelling, choice) for spelling in spellings if spelling.strip(" -"))


def _keywords(phrases: list[str]) -> set[str]:
    """A word of each phrase."""
    keywords: set[str] = set()
    for phrase in sorted(phrases, key=len):
        if keywords.isdisjoint(words := _words_only(phrase).split()):
            keywords.add(max(words, key=len, default=""))
    return keywords


def _words_only(text: str) -> str:
    """Lower case, with a space for all but letters and digits. The table is only a quicker way."""
    return text.translate(_ASCII_WORDS_ONLY) if text.isascii() else re.sub(r"[\W_]", " ", lowered(text))
