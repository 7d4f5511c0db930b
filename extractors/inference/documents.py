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
    """A type for each folder that one can be found for. The vault's root comes last, since its rule takes any file."""
    found = []
    for folder in folders:
        ready = next((candidate for candidate in ready_types if _fits(candidate, folder.samples[:_TRIED])), None)
        if ready:
            found.append(DocumentType(folder, ready, []))
        elif fields := _fields(folder.samples):
            found.append(DocumentType(folder, None, fields))
    return sorted(found, key=lambda drafted: drafted.folder.name == ROOT)


def _fits(ready: EntityType, samples: Sequence[Note]) -> bool:
    """Whether a type's rules fill several fields in most of the documents."""
    fitting = 0
    for sample in samples:
        if _is_prose(sample.text):  # the rules find a title, a name and a date in any form too
            filled = {item.field for item in extract_patterns(sample, ready).evidence}
            if len(filled) >= _FITTING_FIELDS:
                fitting += 1
    return fitting > len(samples) / 2


def _is_prose(text: str) -> bool:
    """Whether most of the words stand in long lines, outside tables."""
    lengths = [len(_WORD.findall(line)) for line in text.split("\n") if "|" not in line]
    words_in_prose = sum(length for length in lengths if length >= _WORDS_OF_PROSE)
    return words_in_prose >= _PROSE_SHARE * len(_WORD.findall(text))


def _fields(samples: Sequence[Note]) -> list[DraftedField]:
    """A learned field for each label that the documents share, with a rule too where that reads it well."""
    labels = shared_labels([sample.text for sample in samples])
    typed = [(label, infer_document_field(label.values)) for label in labels]
    typed.sort(key=lambda entry: entry[1]["type"] == "text")  # dates and amounts are the surest to be values
    taken: set[str] = set()
    fields = []
    for label, type_spec in typed[:_MAX_FIELDS]:
        learned = type_spec | {"learn": True}
        with_rule = learned | {"prose": {"anchors": [label.words.lower()]}}
        spec = with_rule if _reads_its_values(with_rule, label, samples) else learned
        name = pack_name(_camel_case(label.words), taken, "field")
        fields.append(DraftedField(name, spec, label))
    return fields


def _reads_its_values(spec: dict[str, Any], label: Label, samples: Sequence[Note]) -> bool:
    """Whether a field's rule mostly gives what stands beside the label, and no more. It would overrule a model."""
    pack = Pack.model_validate({"objectTypes": {"tried": {"fields": {"field": spec}}}})
    [tried] = Catalog({"tried": pack})
    texts = [*label.values, *(value.rstrip(".") for value in label.values)]
    expected = {tried.fields["field"].coerce_or_none(text) for text in texts}
    values_by_sample = [{item.value for item in extract_patterns(sample, tried).evidence} for sample in samples]
    right = sum(len(values) == 1 and values <= expected for values in values_by_sample)
    with_a_value = sum(map(bool, values_by_sample))
    return right >= _RULE_SHARE * max(len(label.values), with_a_value)


def _camel_case(words: str) -> str:
    first, *others = words.replace("#", "number").replace(".", "").lower().split()
    return first + "".join(word.capitalize() for word in others)
