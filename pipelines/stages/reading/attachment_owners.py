"""Noting the vault's attachments, and which entity each belongs to. No reader runs here."""

import json
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from os.path import splitext

from extractors.note import Note, texts_of
from extractors.templates import is_declared_template
from index_store.reads.links import LinkResolver
from index_store.stores.cache import Attached, Cache, StagedFile
from index_store.vault.listing import Listing, content_hash, is_attachment, size_of
from ontology_packs.catalog import Catalog
from ontology_packs.names import WIKILINK, digest, fold, folder_key, in_folder, link_target, name_key, wikilink_target
from pipelines.stages.reading.encoding import decode_membership
from pipelines.stages.reading.parsed import ATTACHMENTS, ReadFile

_RECOGNISED_BYTES = 200_000_000  # that a quick run hashes. The slow stage recognises the rest


def attached_targets(note: Note) -> list[str]:
    """The files that a note embeds, or links in a property. A plain link in its body is only a mention."""
    targets = [link.target for link in note.links if link.is_embed]
    for text in texts_of([entry.value for entry in note.properties if entry.source != "fenced_key_line"]):
        targets += [wikilink_target(inside) for inside in WIKILINK.findall(text)] or [
            link_target(text, any_file=True) or ""
        ]
    return sorted({target for target in targets if is_attachment(target)})


def changed_attachments(cache: Cache, listing: Listing, read_file: ReadFile) -> Iterator[StagedFile]:
    """The rows to save. A file that was moved, copied or touched keeps what was read of it, if its bytes say so."""
    known = {file.path: file for file in cache.attachments()}
    read = {file.hash: file for file in known.values() if file.parsed and file.rules == ATTACHMENTS.version}
    sizes = {size_of(file.stamp) for file in read.values() if file.stamp}
    bytes_left = _RECOGNISED_BYTES
    for path, stamp in listing.attachments.items():
        old = known.get(path)
        is_current = old and (old.stamp, old.rules) == (stamp, ATTACHMENTS.version)
        if old and is_current and not could_not_be_opened(old):
            continue
        same = None
        if size_of(stamp) in sizes and size_of(stamp) <= bytes_left:
            bytes_left -= size_of(stamp)
            with suppress(OSError):  # the slow stage reports it
                same = read.get(content_hash(path, read_file(path)))
        if same:
            yield same._replace(path=path, stamp=stamp)
        else:
            signature = digest(stamp, ATTACHMENTS.version)
            yield StagedFile(path, signature, stamp, rules=ATTACHMENTS.version, is_attachment=True)
    for path, reason in listing.unreadable_attachments.items():
        if path not in known or known[path].signature != digest(reason):
            yield StagedFile(path, digest(reason), skipped=reason, is_attachment=True)


def could_not_be_opened(file: StagedFile) -> bool:
    """Whether an attachment was skipped for a cause that may pass while its stamp stays the same."""
    return bool(file.stamp and file.skipped and not file.hash)


def owners(cache: Cache, listing: Listing, catalog: Catalog) -> set[Attached]:
    types = {found.name: found for found in catalog if found.spec.attachments}
    paths = [*listing.attachments, *listing.unreadable_attachments]
    if not (types and paths):
        return set()
    by_name, by_stem = defaultdict(list), defaultdict(list)
    for path in (*paths, *listing.others):
        by_name[name_key(path)].append(path)
    for path in paths:
        by_stem[fold(splitext(path)[0])].append(path)
    links, found = LinkResolver(by_name.__getitem__), set[Attached]()
    for (type_name, entity_id), notes in cache.notes_by_entity(types).items():
        for path, targets in _pooled(notes):
            linked = [links.resolve(target, path) for target in json.loads(targets or "[]")]
            for file in (*linked, *by_stem.get(fold(path[:-3]), ())):
                if file in listing.attachments or file in listing.unreadable_attachments:
                    found.add(Attached(file, type_name, entity_id, types[type_name].version))
    folders = [
        (rule.folder, entity_type)
        for entity_type in types.values()
        for rule in entity_type.spec.members
        if rule.folder and not (rule.tag or rule.property or rule.properties)
    ]
    folders.sort(key=lambda entry: not folder_key(entry[0]))  # the vault itself comes last
    for path in set(paths) - {row.path for row in found}:
        owner = next((entity_type for folder, entity_type in folders if _holds(folder, path)), None)
        if owner and not is_declared_template(path, catalog, listing.template_folders):
            found.add(Attached(path, owner.name, path, owner.version))
    return found


def _holds(folder: str, path: str) -> bool:
    """The folder `.` is the vault itself."""
    return not folder_key(folder) or in_folder(path, folder)


def _pooled(notes: list[tuple[str, bytes, str | None]]) -> list[tuple[str, str | None]]:
    """A note that only mentions an entity which others declare attaches nothing to it."""
    certain = [note for note in notes if len(notes) == 1 or not decode_membership(note[1]).inferred]
    return [(path, targets) for path, _, targets in certain or notes]
