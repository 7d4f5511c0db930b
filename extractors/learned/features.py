"""An entity's candidates for one field, in a form that is small to store and knows no labels."""

import re
import zlib
from collections.abc import Sequence
from functools import lru_cache
from itertools import accumulate

import numpy as np
from msgspec import Struct, msgpack
from msgspec.structs import replace

from extractors.learned.candidates import Candidate, Candidates
from extractors.learned.interface import Document
from extractors.learned.layout import form_layout
from extractors.learned.spelling import bare_key, is_text, key_of
from extractors.learned.tokens import (
    LOWER,
    LOWER_SUFFIX,
    SUFFIX,
    TITLE,
    UPPER,
    Floats,
    Hashes,
    Ints,
    Tokens,
    hashed,
    shaped,
    sums,
)
from extractors.patterns.markup import prose_with_indented
from ontology_packs.catalog import EntityType
from ontology_packs.coercion.conventions import DateOrder
from ontology_packs.confidence import Value
from ontology_packs.fields import Field
from ontology_packs.names import snake_case

DATE_ORDERS: tuple[DateOrder, ...] = ("dmy", "mdy")

# The rows of `StoredDocument.marks`.
OTHER_RULE = 0  # a hash of the other field whose rule read the candidate, or 0
OWN_RULE = 1  # not 0 if this field's rule read it
WORDING = 2
MARKS = 3

_SAME_SPAN = 0.8  # the share of the longer that a rule's words and a candidate must have in common
_DESCRIPTION_SHARE = 0.7  # of what the field's names count
_NEAR = ((5, 2), (20, 8))  # tokens before and after a candidate in which the field's own words count
_PRICE = re.compile(r"[$£¥€₹]|^[^.]*\d[.,]\d\d(?![\d.,])")


class StoredDocument(Struct, array_like=True, gc=False):
    """One document's tokens and candidates. Arrays are bytes."""

    tokens: bytes  # stems, then shapes, then spacing; compressed
    places: bytes  # for each candidate: offsets, first token, token after, and the number of its value
    values: list[Value]
    keys: list[Value]
    kin: bytes  # for each value, a hash that a name shares with its forms with and without a suffix
    hints: bytes  # how much of the field's name and description stands near each
    marks: bytes  # for each: which other field's rule read it, whether this field's did, and how it is worded
    layout: bytes = b""  # of a form
    is_in_other_currency: bool = False
    shown_order: DateOrder | None = None  # that of its dates in figures, if one of them can be read only one way
    by_order: dict[DateOrder, "StoredDocument"] = {}  # the candidates in each order, if nothing says which holds

    def read_in(self, order: DateOrder | None) -> "StoredDocument":
        """With the candidates that this order of day and month gives."""
        if order is None or not self.by_order:
            return self
        return replace(self.by_order[order], tokens=self.tokens, layout=self.layout)


def featurize(entity_type: EntityType, fields: Sequence[Field], documents: Sequence[Document]) -> dict[str, bytes]:
    """By field name, an encoded `StoredDocument` for each document."""
    stored: dict[str, list[StoredDocument]] = {field.name: [] for field in fields}
    for document in documents if fields else ():
        # Pasted documents indent their paragraphs, and a field without rules has no place to say so.
        prose = prose_with_indented(document.note)
        tokens = Tokens(prose)
        layout = form_layout(document.note, tokens)
        candidates = Candidates(prose, tokens, layout)
        by_rules = _rule_spans(document)
        packed_tokens = zlib.compress(tokens.stems.tobytes() + tokens.shapes.tobytes() + tokens.spacing.tobytes(), 1)
        packed_layout = layout.packed() if layout else b""
        for field in fields:
            part = _with_date_orders(field, candidates, by_rules)
            stored[field.name].append(replace(part, tokens=packed_tokens, layout=packed_layout))
    return {name: msgpack.encode(parts) for name, parts in stored.items()}


def _with_date_orders(field: Field, candidates: Candidates, by_rules: list[tuple[int, int, str]]) -> StoredDocument:
    """A field's candidates. A two-way date takes the pack's order, or else the document's, or else keeps both."""
    part = _stored(field, candidates.tokens, candidates.of(field), by_rules)
    if field.cast != "datetime" or field.date_order:
        return replace(part, is_in_other_currency=candidates.is_in_other_currency(field))
    if candidates.conventions.date_order:
        return replace(part, shown_order=candidates.conventions.date_order)
    readings = {order: candidates.of(field, order) for order in DATE_ORDERS}
    day_first, month_first = ({start for start, _, _ in found} for found in readings.values())
    goes_both_ways = bool(day_first - month_first and month_first - day_first)
    if goes_both_ways or readings["dmy"] == readings["mdy"] == candidates.of(field):
        return part
    by_order = {order: _stored(field, candidates.tokens, found, by_rules) for order, found in readings.items()}
    return replace(part, by_order=by_order)


def _stored(
    field: Field, tokens: Tokens, found: list[Candidate], by_rules: list[tuple[int, int, str]]
) -> StoredDocument:
    """The candidates as they are stored, without the tokens and the layout, which all fields share."""
    numbers: dict[Value, int] = {}
    rows = [(start, end, numbers.setdefault(value, len(numbers))) for start, end, value in found]
    start, end, number = np.array(rows, np.int64).reshape(-1, 3).T
    first, after = tokens.covering(start, end)
    marks = _rule_marks(field, start, end, by_rules)
    if is_text(field) or field.spec.type == "enum":
        marks[WORDING] = _wording_of_names(tokens, first, after)
    elif field.spec.type != "boolean":
        marks[WORDING] = [_wording_of_quantity(tokens.text[start:end]) for start, end, _ in found]
    kin = [hashed(bare_key(str(value)) if is_text(field) else str(value)) for value in numbers]
    return StoredDocument(
        tokens=b"",
        places=np.array([start, end, first, after, number], np.int32).tobytes(),
        values=list(numbers),
        keys=[key_of(field, value) for value in numbers],
        kin=np.array(kin, np.uint32).tobytes(),
        hints=_hints(field, tokens, first, after).astype(np.float32).tobytes(),
        marks=marks.tobytes(),
    )


def _rule_marks(field: Field, start: Ints, end: Ints, by_rules: list[tuple[int, int, str]]) -> Hashes:
    """The marks, with the rows that say which rule read each candidate. A passage need only hold the rule's words."""
    marks = np.zeros((MARKS, len(start)), np.uint32)
    for rule_start, rule_end, name in by_rules:
        shared = np.minimum(end, rule_end) - np.maximum(start, rule_start)
        longer = np.maximum(end - start, rule_end - rule_start)
        is_read = shared > 0 if field.spec.type == "boolean" else shared > _SAME_SPAN * longer
        marks[OWN_RULE if name == field.name else OTHER_RULE, is_read] = hashed(name)
    return marks


def _wording_of_names(tokens: Tokens, first: Ints, after: Ints) -> Floats:
    """How many ordinary and proper words each has. A word that the document also has in lower case is ordinary."""
    ordinary = np.isin(tokens.words, tokens.words[shaped(tokens.shapes, LOWER)])
    proper = shaped(tokens.shapes, TITLE, UPPER) & ~ordinary
    return np.asarray(np.minimum(sums(ordinary, first, after), 2) * 3 + np.minimum(sums(proper, first, after), 2))


def _wording_of_quantity(words: str) -> bool:
    """Whether it is written as a price is: with a sign of currency, or with two decimals."""
    return _PRICE.search(words) is not None


def _rule_spans(document: Document) -> list[tuple[int, int, str]]:
    """The offsets of the words that each rule read, and its field."""
    text = document.note.text
    spans = []
    line_starts = [0, *accumulate(len(line) + 1 for line in text.split("\n"))]
    for item in document.by_rules:
        quoted = text.find(item.quote, line_starts[min(item.line, len(line_starts)) - 1])
        if quoted >= 0 and item.words and (start := text.find(item.words, quoted)) >= 0:
            spans.append((start, start + len(item.words), item.field))
    return sorted(spans)


def _hints(field: Field, tokens: Tokens, first: Ints, after: Ints) -> Floats:
    """How much of the field's own wording stands near each candidate, from 0 to about 1. Rare words count more."""
    hints = np.zeros(len(first))
    reaches = [(0, 0)] if field.spec.type == "boolean" else _NEAR
    for stem, share in _own_words(field).items():
        if count := (matches := tokens.stems == stem).sum():
            near = sum(sums(matches, first - before, after + behind) > 0 for before, behind in reaches)
            hints += share * near / len(reaches) / (1 + np.log(count) / 5)
    return hints


@lru_cache(maxsize=256)
def _own_words(field: Field) -> dict[int, float]:
    """How much each stem of its names and description counts."""
    names = [snake_case(field.name).replace("_", " "), *field.spec.aliases]
    names += field.spec.prose.anchors if field.spec.prose else ()
    shares: dict[int, float] = {}
    for phrase, share in [(field.spec.description or "", _DESCRIPTION_SHARE), *((name, 1.0) for name in names)]:
        words = Tokens(phrase.lower())
        stems = words.stems[shaped(words.shapes, LOWER, LOWER_SUFFIX, SUFFIX)].tolist()
        shares |= {stem: max(shares.get(stem, 0), share / len(stems) ** 0.5) for stem in stems}
    return shares
