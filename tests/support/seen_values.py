"""The values that the rules read in a file of any format."""

from extractors.parsing.parser import parse_note
from extractors.patterns import extract_patterns
from extractors.readers import read_attachment

FEE = {"fee": [750]}
OREGON = {"governingLaw": ["Oregon"]}
LAW = "This Agreement is governed by the laws of"


def read(name, data):
    return parse_note(data) if name.endswith(".md") else read_attachment(name, data, ocr=False)


def values(note, entity_type):
    found = {}
    for evidence in extract_patterns(note, entity_type).evidence:
        found.setdefault(evidence.field, set()).add(evidence.value)
    return {field: sorted(each) for field, each in found.items()}
