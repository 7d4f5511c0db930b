"""Reading a vault to draft a pack from. It needs no index, and writes nothing."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import NamedTuple

from extractors.inference.documents import ROOT, DocumentType, Folder, document_types
from extractors.inference.draft import draft
from extractors.inference.samples import Sample
from extractors.membership import classify
from extractors.note import Note, texts_of
from extractors.parsing.parser import UnreadableNote, parse_note
from extractors.readers import read_attachment
from index_store.disk.locations import Locations
from index_store.disk.settings import load_settings
from index_store.vault.listing import Listing, list_vault, read_note_file
from index_store.vault.obsidian_config import VaultConfig
from ontology_packs.catalog import EntityType
from ontology_packs.format import MemberRule
from ontology_packs.loading import load_catalog
from ontology_packs.sources import PackSource, builtin_names, read_pack, with_bases
from pipelines.runtime.sandbox import guarded_map
from pipelines.runtime.workers import Workers

DRAFT_NAME = "vault"
_MIN_DOCUMENTS = 2
_SAMPLED_DOCUMENTS = 30  # of a folder
_MAX_FOLDERS = 8


@dataclass
class DraftedType:
    owner: EntityType
    paths: list[str] = field(default_factory=list)
    stated: Counter[str] = field(default_factory=Counter)  # by field, the notes that give it a value


class DraftPreview(NamedTuple):
    text: str
    types: list[DraftedType]  # the largest first
    files: int
    name: str = DRAFT_NAME


def draft_pack(locations: Locations) -> str:
    listing = list_vault(locations, load_settings(locations))
    return _draft(locations, listing, list(_samples(locations, listing)), _document_types(locations, listing))


def preview_draft(locations: Locations) -> DraftPreview:
    """The draft, with what it would find."""
    listing = list_vault(locations, load_settings(locations))
    samples = list(_samples(locations, listing))
    documents = _document_types(locations, listing)
    text = _draft(locations, listing, samples, documents)
    catalog = load_catalog(with_bases([PackSource(f"{DRAFT_NAME}.yaml", text)]))
    types = {owner.name: DraftedType(owner) for owner in catalog}
    for sample in (sample for sample in samples if not sample.is_template):
        if found := types.get(classify(sample.path, sample.note, catalog, listing.template_folders).type_name or ""):
            found.paths.append(sample.path)
            fields = (found.owner.field_for_key(key) for key, value in sample.values() if texts_of(value))
            found.stated.update({stated.name for stated in fields if stated})
    for drafted in documents:
        rule = MemberRule(folder=drafted.folder.name)
        found = next(
            found for found in types.values() if found.owner.spec.attachments and rule in found.owner.spec.members
        )
        found.paths += drafted.folder.paths
    by_size = sorted(types.values(), key=lambda found: -len(found.paths))
    return DraftPreview(text, by_size, len(samples) + len(listing.attachments))


def _samples(locations: Locations, listing: Listing) -> Iterator[Sample]:
    for path in sorted(listing.notes):
        with suppress(OSError, UnreadableNote):  # indexing reports these
            yield Sample.of(path, parse_note(read_note_file(locations.vault, path)))


def _document_types(locations: Locations, listing: Listing) -> list[DocumentType]:
    """From a sample of each of the largest top folders of documents."""
    by_folder = defaultdict(list)
    for path in sorted(listing.attachments):
        if not path.lower().endswith(".canvas"):
            by_folder[path.partition("/")[0] if "/" in path else ROOT].append(path)
    largest = sorted(by_folder, key=lambda name: -len(by_folder[name]))[:_MAX_FOLDERS]
    chosen = {name: _spread(by_folder[name]) for name in largest if len(by_folder[name]) >= _MIN_DOCUMENTS}
    if not chosen:
        return []
    paths = [path for sampled in chosen.values() for path in sampled]
    read = dict(guarded_map(partial(_read_document, locations.vault), paths, processes=Workers().processes))
    folders = [
        Folder(name, by_folder[name], [note for path in sampled if isinstance(note := read[path], Note) and note.text])
        for name, sampled in chosen.items()
    ]
    built_in = [owner for name in builtin_names() for owner in load_catalog(with_bases([read_pack(name)]))]
    return document_types(folders, [owner for owner in built_in if owner.spec.attachments])


def _spread(paths: list[str]) -> list[str]:
    return paths[:: math.ceil(len(paths) / _SAMPLED_DOCUMENTS)]


def _read_document(vault: Path, path: str) -> Note:
    """Runs in the sandbox."""
    return read_attachment(path, read_note_file(vault, path), ocr=False)


def _draft(locations: Locations, listing: Listing, samples: list[Sample], documents: list[DocumentType]) -> str:
    property_types = VaultConfig(locations.vault).setting(".obsidian/types.json", "types", dict)
    return draft(samples, documents, property_types, listing.template_folders)
