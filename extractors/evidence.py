"""What an extractor says about a note."""

from msgspec import Struct

from extractors.note import Problem
from ontology_packs.confidence import Value


class Evidence(Struct, array_like=True, gc=False):
    """One value that a method found for a field, with where it stands."""

    field: str
    value: Value | None  # None when the words do not coerce
    line: int  # from 1, in the file as saved
    quote: str  # stands in the note, and starts on `line`
    words: str  # the part of the quote that gave the value
    method: str
    rule: str
    problem: str | None = None  # why the words do not coerce
    about_note: bool = False  # from a key that any note might use for itself, such as `title`
    page: int | None = None  # from 1, in a PDF
    is_ocr: bool = False
    score: float | None = None  # of a model, from 0 to 1


class PassedOver(Struct, array_like=True, gc=False):
    """Words that were tied to a field and gave it no value."""

    field: str
    line: int
    quote: str
    words: str
    reason: str  # a short phrase for people, such as "negated"
    page: int | None = None
    method: str = ""  # filled in by the stage
    value: Value | None = None  # that a model guessed, with its score
    score: float | None = None
    teaching: float | None = None  # how much the model would learn from an answer


class Extraction(Struct, array_like=True, gc=False):
    """All that one method found in one note."""

    evidence: list[Evidence] = []
    problems: list[Problem] = []
    passed_over: list[PassedOver] = []
