"""Noting the vault's attachments, and which entity each belongs to. No reader runs here."""

import json
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from os.path import splitext

from extractors.note import Note, texts_of
from extractors.templates import is_declared_template
from index_store.reads.links import LinkResolver
from index_store.stores.cache import Attached, Cache, StagedFile
from index_store.vault.listing import Listing, content_hash, is_attachment, size_of
from ontology_packs.catalog import Catalog, EntityType
from ontology_packs.names import WIKILINK, digest, fold, folder_key, in_folder, link_target, name_key, wikilink_target
from pipelines.stages.reading.encoding import decode_membership
from pipelines.stages.reading.parsed import ATTACHMENTS, ReadFile

_RECOGNISED_BYTES = 200_000_000  # that a quick run hashes. The slow stage recognises the rest


def attached_targets(note: Note) -> list[str]:
    """The files that a note embeds, or links in a property. A plain link in its body is only a mention."""
    targets = [link.target for link in note.links if link.is_embed]
    for text in texts_of([entry.value for entry in note.properties if entry.source != "fenced_key_line"]):
        if wikilinks := WIKILINK.findall(text):
            targets += [wikilink_target(inside) for inside in wikilinks]
        elif target := link_target(text, any_file=True):
            targets.append(target)
    return sorted({target for target in targets if is_attachment(target)})


def changed_attachments(cache: Cache, listing: Listing, read_file: ReadFile) -> Iterator[StagedFile]:
    """A row for each attachment that is new or has changed.

    A file that was moved, copied or touched keeps what was read of it, if its bytes say so.
    """
    known = {file.path: file for file in cache.attachments()}
    read_by_hash = {
        file.hash: file for file in known.values() if file.parsed_hash and file.reader_version == ATTACHMENTS.version
    }
    read_sizes = {size_of(file.stamp) for file in read_by_hash.values() if file.stamp}
    bytes_left = _RECOGNISED_BYTES
    for path, stamp in listing.attachments.items():
        old = known.get(path)
        if old and old.stamp == stamp and old.reader_version == ATTACHMENTS.version and not could_not_be_opened(old):
            continue
        same = None
        size = size_of(stamp)
        if size in read_sizes and size <= bytes_left:
            bytes_left -= size
            with suppress(OSError):  # the slow stage reports it
                same = read_by_hash.get(content_hash(path, read_file(path)))
        if same:
            yield same._replace(path=path, stamp=stamp)
        else:
            publish_key = digest(stamp, ATTACHMENTS.version)
            yield StagedFile(path, publish_key, stamp, reader_version=ATTACHMENTS.version, is_attachment=True)
    for path, reason in listing.unreadable_attachments.items():
        if path not in known or known[path].publish_key != digest(reason):
            yield StagedFile(path, digest(reason), skipped=reason, is_attachment=True)


def could_not_be_opened(file: StagedFile) -> bool:
    """Whether an attachment was skipped for a cause that may pass while its stamp stays the same."""
    return bool(file.stamp and file.skipped and not file.hash)


def owners(cache: Cache, listing: Listing, catalog: Catalog) -> set[Attached]:
    """Each attachment with each entity that it belongs to. One that no note attaches may be an entity itself."""
    types = {entity_type.name: entity_type for entity_type in catalog if entity_type.spec.attachments}
    paths = [*listing.attachments, *listing.unreadable_attachments]
    if not (types and paths):
        return set()
    found = set(_attached_by_notes(cache, types, paths, listing))
    folders = _member_folders(types.values())
    for path in set(paths) - {row.path for row in found}:
        owner = next((entity_type for folder, entity_type in folders if _holds(folder, path)), None)
        if owner and not is_declared_template(path, catalog, listing.template_folders):
            found.add(Attached(path, owner.name, path, owner.version))
    return found


def _attached_by_notes(
    cache: Cache, types: Mapping[str, EntityType], paths: list[str], listing: Listing
) -> Iterator[Attached]:
    """Those of the attachments at `paths` that an entity's note links, or that have its path but for the suffix."""
    by_name = defaultdict(list)
    for path in (*paths, *listing.others):
        by_name[name_key(path)].append(path)
    by_stem = defaultdict(list)
    for path in paths:
        stem, _ = splitext(path)
        by_stem[fold(stem)].append(path)
    links = LinkResolver(by_name.__getitem__)
    for (type_name, entity_id), notes in cache.notes_by_entity(types).items():
        for path, targets in _attaching_notes(notes):
            linked = [links.resolve(target, path) for target in json.loads(targets or "[]")]
            beside = by_stem.get(fold(path[: -len(".md")]), ())
            for file in (*linked, *beside):
                if file in listing.attachments or file in listing.unreadable_attachments:
                    yield Attached(file, type_name, entity_id, types[type_name].version)


def _member_folders(types: Iterable[EntityType]) -> list[tuple[str, EntityType]]:
    """Each folder that alone makes its files members of a type, with that type. The vault itself comes last."""
    folders = []
    for entity_type in types:
        for rule in entity_type.spec.members:
            if rule.folder and not (rule.tag or rule.property or rule.properties):
                folders.append((rule.folder, entity_type))
    return sorted(folders, key=lambda entry: _is_the_vault(entry[0]))


def _is_the_vault(folder: str) -> bool:
    """Whether it is `.`, however that is spelled."""
    return not folder_key(folder)


def _holds(folder: str, path: str) -> bool:
    return _is_the_vault(folder) or in_folder(path, folder)


def _attaching_notes(notes: list[tuple[str, bytes, str | None]]) -> list[tuple[str, str | None]]:
    """The path and the link targets of each of an entity's notes that can attach files to it.

    A note that only mentions an entity which others declare attaches nothing to it.
    """
    if len(notes) > 1:
        declaring = [
            (path, targets) for path, membership, targets in notes if not decode_membership(membership).inferred
        ]
        if declaring:
            return declaring
    return [(path, targets) for path, _, targets in notes]
