"""How the vault differs from what was published."""

from typing import Literal

from index_store.disk.settings import Settings, load_settings
from index_store.generation.snapshot import Snapshot
from index_store.stewardship.decision_files import decisions_version
from index_store.vault.listing import content_hash, list_vault, read_note_file, size_of
from ontology_packs.errors import BadUserInput
from ontology_packs.names import digest
from ontology_packs.sources import DEFAULT_PACK, read_pack

Change = Literal["added", "changed", "removed"]
DECISIONS_PATH = ".ontovault/decisions"  # under which a change to the decisions is listed, wherever they are kept

# Hashing takes time, so past this many files a new stamp alone counts as a change. A large file counts as several.
_MAX_COMPARED = 2000
_BYTES_PER_COMPARED = 50_000


def changed_notes(snapshot: Snapshot) -> dict[str, Change]:
    """By path, how the files differ from what was published, packs and decisions too.

    Every note is removed if the vault's folder is gone.
    """
    locations = snapshot.locations
    settings = load_settings(locations)
    changes: dict[str, Change] = dict.fromkeys(changed_packs(snapshot), "changed")
    stamps: dict[str, str] = {}
    unread: set[str] = set()
    if locations.vault.is_dir():
        listing = list_vault(locations, settings)
        if decisions_version(locations, settings) != snapshot.publication.decisions:
            changes[DECISIONS_PATH] = "changed"
        if listing.version == snapshot.publication.listing:
            return changes
        stamps = listing.notes | listing.attachments
        unread = {*listing.skipped, *listing.unreadable_attachments}

    compared = 0
    for path, old_stamp, old_hash in snapshot.rows("SELECT path, stamp, hash FROM files WHERE stamp IS NOT NULL"):
        stamp = stamps.pop(path, None)  # so that only the new files are left
        if stamp is None:
            changes[path] = "removed"
        elif stamp != old_stamp:
            compared += 1 + size_of(stamp) // _BYTES_PER_COMPARED
            if compared > _MAX_COMPARED or _hash_now(snapshot, path, settings.follow_symlinks) != old_hash:
                changes[path] = "changed"

    unread_before = {path for (path,) in snapshot.rows("SELECT path FROM files WHERE stamp ISNULL")}
    for path in (*stamps, *(unread - unread_before)):
        changes[path] = "changed" if path in changes else "added"
    return changes


def changed_packs(snapshot: Snapshot) -> list[str]:
    """The locations of the packs that were edited, added or taken away since they were published."""
    published = snapshot.publication.pack_hashes
    if not published:  # an earlier release noted none
        return []
    settings = load_settings(snapshot.locations)
    stored = (settings.packs or {DEFAULT_PACK: ""}) | settings.base_packs
    now = {location: _pack_hash(location, text) for location, text in stored.items()}
    return sorted(location for location in {*now, *published} if now.get(location) != published.get(location))


def _pack_hash(location: str, stored_copy: str) -> str | None:
    try:
        return digest(stored_copy if Settings.is_gone(location) else read_pack(location).text)
    except BadUserInput:
        return None


def _hash_now(snapshot: Snapshot, path: str, follow_symlinks: bool) -> str | None:
    try:
        return content_hash(path, read_note_file(snapshot.locations.vault, path, follow_symlinks=follow_symlinks))
    except OSError:
        return None
