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
_MIN_DOCUMENTS = 2  # in a folder, for it to give a type
_SAMPLED_DOCUMENTS = 30  # of a folder
_MAX_FOLDERS = 8


@dataclass
class DraftedType:
    """A type of a draft, and the files that would belong to it."""

    owner: EntityType
    paths: list[str] = field(default_factory=list)
    stated: Counter[str] = field(default_factory=Counter)  # by field, the notes that give it a value


class DraftPreview(NamedTuple):
    text: str
    types: list[DraftedType]  # the largest first
    files: int
    name: str = DRAFT_NAME


def draft_pack(locations: Locations) -> str:
    """The text of a pack that is drafted from the vault's notes and documents."""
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
    for sample in samples:
        if sample.is_template:
            continue
        membership = classify(sample.path, sample.note, catalog, listing.template_folders)
        if membership.type_name in types:
            _add_note(types[membership.type_name], sample)
    for document_type in documents:
        folder = document_type.folder
        drafted = next(drafted for drafted in types.values() if _takes_documents_of(drafted.owner, folder))
        drafted.paths += folder.paths
    by_size = sorted(types.values(), key=lambda drafted: -len(drafted.paths))
    return DraftPreview(text, by_size, len(samples) + len(listing.attachments))


def _add_note(drafted: DraftedType, sample: Sample) -> None:
    """Counts a note for its type, and once for each field that it gives a value."""
    drafted.paths.append(sample.path)
    fields = [drafted.owner.field_for_key(key) for key, value in sample.values() if texts_of(value)]
    drafted.stated.update({stated.name for stated in fields if stated})


def _takes_documents_of(owner: EntityType, folder: Folder) -> bool:
    return owner.spec.attachments and MemberRule(folder=folder.name) in owner.spec.members


def _samples(locations: Locations, listing: Listing) -> Iterator[Sample]:
    for path in sorted(listing.notes):
        with suppress(OSError, UnreadableNote):  # indexing reports these
            yield Sample.of(path, parse_note(read_note_file(locations.vault, path)))


def _document_types(locations: Locations, listing: Listing) -> list[DocumentType]:
    """The types that the documents suggest, from a sample of each of their largest top folders."""
    by_folder = _largest_folders(listing)
    if not by_folder:
        return []
    sampled = {name: _spread(paths) for name, paths in by_folder.items()}
    to_read = [path for paths in sampled.values() for path in paths]
    outcomes = guarded_map(partial(_read_document, locations.vault), to_read, processes=Workers().processes)
    notes = {path: outcome for path, outcome in outcomes if isinstance(outcome, Note) and outcome.text}
    folders = []
    for name, paths in by_folder.items():
        folders.append(Folder(name, paths, [notes[path] for path in sampled[name] if path in notes]))
    return document_types(folders, _built_in_document_types())


def _largest_folders(listing: Listing) -> dict[str, list[str]]:
    """The paths of the documents in each of the top folders that have the most, by folder."""
    by_folder = defaultdict(list)
    for path in sorted(listing.attachments):
        if not path.lower().endswith(".canvas"):
            top_folder = path.partition("/")[0] if "/" in path else ROOT
            by_folder[top_folder].append(path)
    largest = sorted(by_folder, key=lambda name: -len(by_folder[name]))[:_MAX_FOLDERS]
    return {name: by_folder[name] for name in largest if len(by_folder[name]) >= _MIN_DOCUMENTS}


def _built_in_document_types() -> list[EntityType]:
    types = []
    for name in builtin_names():
        catalog = load_catalog(with_bases([read_pack(name)]))
        types += [owner for owner in catalog if owner.spec.attachments]
    return types


def _spread(paths: list[str]) -> list[str]:
    """A sample of the paths, at even steps."""
    step = math.ceil(len(paths) / _SAMPLED_DOCUMENTS)
    return paths[::step]


def _read_document(vault: Path, path: str) -> Note:
    """Runs in the sandbox."""
    return read_attachment(path, read_note_file(vault, path), ocr=False)


def _draft(locations: Locations, listing: Listing, samples: list[Sample], documents: list[DocumentType]) -> str:
    property_types = VaultConfig(locations.vault).setting(".obsidian/types.json", "types", dict)
    return draft(samples, documents, property_types, listing.template_folders)
