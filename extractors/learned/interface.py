"""What goes into the learner, and what comes out."""

from typing import NamedTuple

from msgspec import Struct

from extractors.evidence import Evidence
from extractors.note import Note
from ontology_packs.coercion.conventions import DateOrder
from ontology_packs.confidence import Value

FORMAT_VERSION = 3  # of features and models alike: part of the key of any cache that holds them


class Document(NamedTuple):
    """One file of an entity, with what the rules found in it."""

    note: Note
    by_rules: list[Evidence]


class Example(NamedTuple):
    """An entity with its answer. A reference's value is a link, such as `[[Acme]]`, and not the id that it leads to."""

    features: bytes
    values: list[Value]  # empty if the text states none
    quotes: list[tuple[int, int, int]]  # a document's index, and offsets into its text
    has_rule_value: bool
    marks_absence: bool = False  # it says of another field that its text states none


class Guess(Struct, array_like=True, gc=False):
    """A value that a model picked, and where it stands."""

    value: Value
    score: float  # from 0 to 1
    is_served: bool = False
    document: int | None = None  # a boolean's false has no place
    start: int | None = None
    end: int | None = None
    is_right: bool | None = None  # known only for an example. It allows for another case or punctuation


class FieldModel(Struct):
    """One field's model. Its precision and recall are those of the examples in which the rules found nothing."""

    examples: int
    status: str
    threshold: float | None = None  # None if it serves nothing
    precision: float | None = None  # None if there was too little to measure
    precision_range: tuple[float, float] | None = None  # in which the true precision lies, nine times in ten
    recall: float | None = None
    more_would_help: bool | None = None
    held_out: list[list[Guess]] = []  # `predict` does not need them
    yes_no_thresholds: tuple[float | None, float | None] = (None, None)  # each answer must be precise by itself
    columns: bytes = b""  # the hashed features that have a weight
    weights: bytes = b""
    calibration: list[float] = []
    spellings: dict[str, str] = {}  # how the examples write a text, by its key
    suffixes: dict[str, str] = {}  # how they write the suffix of a name, where they always reword it
    reads_forms: bool = False  # by their page, since enough of its examples are forms
    date_order: DateOrder | None = None  # that the examples prove, for dates that read two ways
    format_version: int = FORMAT_VERSION
