"""The spans of a document that could be a field's value."""

import re
from collections import Counter
from collections.abc import Iterator
from functools import cached_property, lru_cache

from extractors.learned.entries import entries
from extractors.learned.layout import Layout
from extractors.learned.phrases import names, passages
from extractors.learned.spelling import text_key
from extractors.learned.tokens import Tokens
from extractors.patterns.markup import lowered
from extractors.patterns.mentions import Mention, any_of, find_quantities, plain_spelling
from ontology_packs.coercion.conventions import Conventions, DateOrder, conventions_of
from ontology_packs.confidence import Value
from ontology_packs.errors import InvalidValue
from ontology_packs.fields import Field
from ontology_packs.names import WIKILINK, snake_case, unlinked

Candidate = tuple[int, int, Value]  # offsets, and the value

_KINDS = {"integer": "number", "datetime": "date"}
_COMMON = 20  # mentions. A name that is this common is a term of the document, and its first mentions define it
_COMMON_IN_FORM = 4  # where what recurs is the head of each page, or the rows of a table
_DEFINING = 3
_FIGURE = re.compile(r"\d[\d,.]*(?<=\d)|^[^\W\d]{4,}|^[^\W\d]+\b(?!\W*\d)")


class Candidates:
    """Finds one document's candidates. Fields of one type share the work, and only a form has a layout."""

    def __init__(self, prose: str, tokens: Tokens, layout: Layout | None) -> None:
        self.tokens = tokens
        self._prose = prose
        self._layout = layout

    @cached_property
    def conventions(self) -> Conventions:
        return conventions_of(self.tokens.text)

    def of(self, field: Field, date_order: DateOrder | None = None) -> list[Candidate]:
        """A field's candidates. `date_order` is for the dates that neither the pack nor the document settles."""
        if field.spec.type == "boolean":
            return self._passages
        if field.spec.type == "enum":
            return list(self._choices(field))
        if field.spec.type not in ("text", "name", "reference"):
            order = self.conventions.date_order or date_order
            return list(self._quantities(field, self.conventions._replace(date_order=order)))
        ids = field.id_format.mentions(self._prose) if field.id_format else {}
        found: list[Candidate] = [(start, start + len(name), name) for name, start in ids.items()]
        if field.id_format and field.is_free_text:
            return found
        links = list(self._links(field))
        linked = {offset for start, end, _ in links for offset in range(start, end)}
        return [*found, *links, *(name for name in self._names if name[0] not in linked)]

    def is_in_other_currency(self, field: Field) -> bool:
        """Whether it is a form that names currencies, and never the field's own."""
        if self._layout is None or field.spec.type != "money" or field.keeps_currency:
            return False
        amounts = self._amounts()
        return bool(amounts) and all(_read(field, words, "money", self.conventions) is None for words in amounts)

    def _amounts(self) -> list[str]:
        return [self.tokens.text[start:end] for start, end, kind in self._mentions if kind == "money"]

    def _only_currency(self, field: Field) -> str:
        """The code of the currency that all its amounts are in, or nothing."""
        values = (_read(field, words, "money", self.conventions) for words in self._amounts())
        codes = {str(value).split()[0] for value in values if value is not None}
        return codes.pop() if len(codes) == 1 else ""

    def _links(self, field: Field) -> Iterator[Candidate]:
        for link in WIKILINK.finditer(self._prose):
            yield *link.span(), link[0] if field.spec.type == "reference" else unlinked(link[0])

    def _choices(self, field: Field) -> Iterator[Candidate]:
        spellings = {value: value for value in field.spec.values or ()}
        spellings |= {word: value for value, words in (field.spec.synonyms or {}).items() for word in words}
        values = {text_key(word): value for word, value in spellings.items()}
        phrases = [form for word in spellings for form in (word.lower(), snake_case(word).replace("_", " ")) if form]
        for found in re.finditer(rf"(?<!\w){any_of(phrases)}(?!\w)", lowered(self.tokens.text)):
            if (value := values.get(text_key(found[0]))) is not None:
                yield *found.span(), value

    @cached_property
    def _mentions(self) -> list[Mention]:
        text = lowered(self.tokens.text)
        mentions = find_quantities(text)
        if self._layout is None:
            return mentions
        # In the text, a figure may run into the next cell: a count of 2 at 150.00 each is no 2 150.00.
        letters = list(text)
        for start in self.tokens.starts[self._layout.token[self._layout.opens_cell()]].tolist():
            if text[start - 1 : start].isspace():
                letters[start - 1] = "|"
        amounts = {at for start, end, kind in mentions if kind == "money" for at in range(start, end)}
        by_cell = [
            each for each in find_quantities("".join(letters)) if each.kind != "number" or each.start not in amounts
        ]
        return sorted({*mentions, *by_cell})

    def _quantities(self, field: Field, conventions: Conventions) -> Iterator[Candidate]:
        kind = _KINDS.get(field.spec.type, field.spec.type)
        text = self.tokens.text
        currency = self._only_currency(field) if field.keeps_currency else ""
        for start, end, found in self._mentions:
            words = text[start:end]
            # A form, a table or a label may give the unit of a bare number, and a plain number may count anything.
            is_labelled = self._layout is not None or text[max(0, start - 4) : start].strip()[-1:] in (":", "|")
            if found == kind:
                value = _read(field, words, found, conventions)
            elif found == "number" and kind != "date" and is_labelled:
                value = _read(field, f"{currency} {words}", "money" if kind == "money" else found, conventions)
            elif kind == "number" and found != "date" and (digits := _FIGURE.search(words)):
                value = _read(field, digits[0], kind, conventions)
            else:
                continue
            if value is not None:
                yield start, end, value

    @cached_property
    def _names(self) -> list[Candidate]:
        found = set(names(self.tokens))
        if self._layout is not None:
            found.update(entries(self.tokens, self._layout))
        counts = Counter(name for _, _, name in found)
        common = _COMMON if self._layout is None else _COMMON_IN_FORM
        seen = Counter[str]()
        kept: list[Candidate] = []
        for start, end, name in sorted(found):
            seen[name] += 1
            if len(name) > 1 and (counts[name] < common or seen[name] <= _DEFINING):
                kept.append((start, end, name))
        return kept

    @cached_property
    def _passages(self) -> list[Candidate]:
        return [(start, end, True) for start, end in passages(self.tokens)]


@lru_cache(maxsize=1 << 14)
def _read(field: Field, words: str, kind: str, conventions: Conventions) -> Value | None:
    try:
        return field.coerce(plain_spelling(words, kind), conventions)
    except InvalidValue:
        return None
