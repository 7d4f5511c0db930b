"""A type for each folder of documents: a ready one where its rules fit, and else one drafted from their labels."""

import re
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

from extractors.inference.field_types import infer_document_field
from extractors.inference.grouping import pack_name
from extractors.inference.labels import Label, shared_labels
from extractors.note import Note
from extractors.patterns import extract_patterns
from ontology_packs.catalog import Catalog, EntityType
from ontology_packs.format import Pack

ROOT = "."  # as a folder rule: every document that no other rule takes
_FITTING_FIELDS = 3  # that a ready type's rules must fill in most documents
_TRIED = 12  # documents on which rules are tried
_WORDS_OF_PROSE = 8  # in a line
_WORD = re.compile(r"\w+")
_PROSE_SHARE = 0.6  # of a document's words
_MAX_FIELDS = 12
_RULE_SHARE = 0.8  # of a label's documents, in which a rule must read just the value beside it


class Folder(NamedTuple):
    name: str
    paths: list[str]
    samples: list[Note]  # of those that could be read


class DraftedField(NamedTuple):
    name: str
    spec: dict[str, Any]
    label: Label


class DocumentType(NamedTuple):
    folder: Folder
    ready: EntityType | None  # of a built-in pack
    fields: list[DraftedField]


def document_types(folders: Iterable[Folder], ready_types: Sequence[EntityType]) -> list[DocumentType]:
    found = []
    for folder in folders:
        if ready := next((ready for ready in ready_types if _fits(ready, folder.samples[:_TRIED])), None):
            found.append(DocumentType(folder, ready, []))
        elif fields := _fields(folder.samples):
            found.append(DocumentType(folder, None, fields))
    return sorted(found, key=lambda drafted: drafted.folder.name == ROOT)


def _fits(ready: EntityType, samples: Sequence[Note]) -> bool:
    """Prose rules find a title, a name and a date in any form too, so forms are not tried."""
    in_prose = [sample for sample in samples if _is_prose(sample.text)]
    filled = [len({item.field for item in extract_patterns(sample, ready).evidence}) for sample in in_prose]
    return 2 * sum(count >= _FITTING_FIELDS for count in filled) > len(samples)


def _is_prose(text: str) -> bool:
    lengths = [len(_WORD.findall(line)) for line in text.split("\n") if "|" not in line]
    return sum(length for length in lengths if length >= _WORDS_OF_PROSE) >= _PROSE_SHARE * len(_WORD.findall(text))


def _fields(samples: Sequence[Note]) -> list[DraftedField]:
    taken: set[str] = set()
    fields = []
    typed = [(label, infer_document_field(label.values)) for label in shared_labels([s.text for s in samples])]
    typed.sort(key=lambda entry: entry[1]["type"] == "text")  # dates and amounts are the surest to be values
    for label, own in typed[:_MAX_FIELDS]:
        spec = own | {"learn": True}
        ruled = spec | {"prose": {"anchors": [label.words.lower()]}}
        name = pack_name(_camel_case(label.words), taken, "field")
        fields.append(DraftedField(name, ruled if _reads_its_values(ruled, label, samples) else spec, label))
    return fields


def _reads_its_values(spec: dict[str, Any], label: Label, samples: Sequence[Note]) -> bool:
    """A rule comes before a model, so a field gets one only if it gives what stands beside the label, and no more."""
    pack = Pack.model_validate({"objectTypes": {"tried": {"fields": {"field": spec}}}})
    [tried] = Catalog({"tried": pack})
    expected = {
        tried.fields["field"].coerce_or_none(text) for value in label.values for text in (value, value.rstrip("."))
    }
    read = [{item.value for item in extract_patterns(sample, tried).evidence} for sample in samples]
    right = sum(len(values) == 1 and values <= expected for values in read)
    return right >= _RULE_SHARE * max(len(label.values), sum(map(bool, read)))


def _camel_case(words: str) -> str:
    first, *others = words.replace("#", "number").replace(".", "").lower().split()
    return first + "".join(word.capitalize() for word in others)
