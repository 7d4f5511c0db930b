"""Values read from prose by a pack's rules."""

from extractors.evidence import Extraction
from extractors.note import Note
from ontology_packs.catalog import EntityType

VERSION = "1"


def extract_patterns(note: Note, entity_type: EntityType) -> Extraction:
    return Extraction()
