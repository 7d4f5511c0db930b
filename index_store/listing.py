"""What is in the vault right now, found without opening a note."""

import os
import stat
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from index_store.place import Place
from index_store.settings import Settings
from index_store.vault_config import VaultConfig
from ontology_packs.names import digest

MAX_NOTE_BYTES = 20 * 1024 * 1024
_READ_ATTEMPTS = 3
_OPEN_FLAGS = os.O_RDONLY | sum(getattr(os, name, 0) for name in ("O_NOFOLLOW", "O_NONBLOCK", "O_BINARY"))


@dataclass
class Listing:
    notes: dict[str, str] = field(default_factory=dict)  # stamp by path
    skipped: dict[str, str] = field(default_factory=dict)  # reason by path
    others: list[str] = field(default_factory=list)  # attachments and excluded notes, which links may still name
    template_folders: list[str] = field(default_factory=list)

    @cached_property
    def version(self) -> str:
        notes = "\n".join(sorted(map("\t".join, self.notes.items())))
        return digest(notes, repr(sorted(self.skipped.items())), *sorted(self.others), "", *self.template_folders)


def _stamp(status: os.stat_result) -> str:
    # The change time shows a new permission, and an edit that put the old modification time back.
    return f"{status.st_mtime_ns} {status.st_size} {status.st_ctime_ns}"


def modified_ns(stamp: str) -> int:
    return int(stamp.partition(" ")[0])


def size_of(stamp: str) -> int:
    return int(stamp.split(" ")[1])


def list_vault(place: Place, settings: Settings) -> Listing:
    place.require_vault()
    config = VaultConfig(place.vault)
    listing = Listing(template_folders=config.template_folders())
    is_excluded = config.exclusion(settings.include, settings.exclude)
    folders, index = [""], str(place.index)
    while folders:
        folder = folders.pop()
        try:
            with os.scandir(place.vault / folder) as found:
                entries = [entry for entry in found if entry.name[0] != "."]
        except OSError as error:
            if not (is_excluded and is_excluded(folder)):
                listing.skipped[folder or "."] = (
                    f"The folder cannot be listed: {error.strerror}. Check its permissions."
                )
            continue
        for entry in entries:
            path = folder + entry.name
            if not path.isascii() and (printable := os.fsencode(path).decode("utf-8", "backslashreplace")) != path:
                listing.skipped[printable] = "Its name is not UTF-8. Rename it."
            elif entry.is_dir(follow_symlinks=False):
                if entry.path != index:
                    folders.append(path + "/")
            elif is_excluded and is_excluded(path):
                listing.others.append(path)
            else:
                _list_file(listing, path, entry, place.vault)
    listing.skipped |= config.problems
    return listing


def _list_file(listing: Listing, path: str, entry: os.DirEntry[str], vault: Path) -> None:
    is_note = path[-3:].lower() == ".md"
    if entry.is_symlink() and (is_note or not os.path.isfile(entry.path)):
        listing.skipped[path] = _why_not_followed(entry.path, vault)
    elif not is_note:
        listing.others.append(path)
    else:
        try:
            status = entry.stat(follow_symlinks=False)
        except FileNotFoundError:
            return
        except OSError as error:
            listing.skipped[path] = unreadable(error)
            return
        if not stat.S_ISREG(status.st_mode):
            listing.skipped[path] = "It is not a regular file. Remove or rename it."
        elif status.st_size > MAX_NOTE_BYTES:
            listing.skipped[path] = f"It is over the limit of {MAX_NOTE_BYTES >> 20} MB. Split it, or exclude it."
        else:
            listing.notes[path] = _stamp(status)


def _why_not_followed(link: str, vault: Path) -> str:
    if not os.path.exists(link):
        return "It is a symlink that loops or leads nowhere. Remove it."
    if not Path(os.path.realpath(link)).is_relative_to(vault):
        return "It is a symlink to something outside the vault, which is never read. Move that in, or exclude the link."
    return "It is a symlink within the vault, and notes are read only at their real path. Remove or exclude the link."


def unreadable(error: OSError) -> str:
    return f"It cannot be read: {error.strerror or error}. Check its permissions, then index again."


def read_note_file(vault: Path, path: str) -> bytes:
    """The note's bytes from a moment when nobody was writing them. Raises `OSError`."""
    for _ in range(_READ_ATTEMPTS):
        with open(os.open(f"{vault}/{path}", _OPEN_FLAGS), "rb") as file:
            before = os.fstat(file.fileno())
            if before.st_size > MAX_NOTE_BYTES:
                raise OSError(f"it grew past {MAX_NOTE_BYTES >> 20} MB")
            data = file.read(before.st_size)
            if _stamp(os.fstat(file.fileno())) == _stamp(before):
                return data
    raise OSError("it kept changing while it was read")
