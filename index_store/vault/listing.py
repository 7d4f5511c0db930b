"""What is in the vault right now, found without opening a note."""

import os
import stat
from dataclasses import dataclass, field
from functools import cached_property
from heapq import heappop, heappush
from pathlib import Path

from index_store.disk.locations import Locations
from index_store.disk.settings import Settings
from index_store.vault.obsidian_config import VaultConfig
from ontology_packs.names import digest

MAX_NOTE_BYTES = 20 * 1024 * 1024
MAX_ATTACHMENT_BYTES = 200_000_000
READABLE = (".pdf", ".docx", ".eml", ".msg", ".canvas", ".txt")
# Documents that no reader takes. They matter only where an entity would have had values from them.
FOREIGN = (
    *(".doc", ".docm", ".dot", ".dotx", ".rtf", ".odt", ".pages", ".wpd", ".gdoc", ".emlx", ".mbox"),
    *(".htm", ".html", ".mht", ".xps", ".epub", ".tif", ".tiff", ".zip", ".7z"),
    *(".xls", ".xlsx", ".xlsm", ".ods", ".ppt", ".pptx", ".odp", ".rar", ".p7m", ".asice", ".markdown"),
)
_READ_ATTEMPTS = 3
_OPEN_FLAGS = os.O_RDONLY | getattr(os, "O_NONBLOCK", 0) | getattr(os, "O_BINARY", 0)
_NO_LINKS = getattr(os, "O_NOFOLLOW", 0)
_WITHIN = "It is a symlink within the vault, and notes are read only at their real path. Remove or exclude the link."
_OUTSIDE = (
    "It is a symlink to something outside the vault, which is not read unless you ask. "
    "Pass --follow-symlinks to `ontovault index`, or exclude the link."
)


@dataclass
class Listing:
    """The vault's files, by what is to be done with them. A stamp is a file's size and times."""

    notes: dict[str, str] = field(default_factory=dict)  # stamp by path
    skipped: dict[str, str] = field(default_factory=dict)  # reason by path
    attachments: dict[str, str] = field(default_factory=dict)  # stamp by path
    unreadable_attachments: dict[str, str] = field(default_factory=dict)  # reason by path
    others: list[str] = field(default_factory=list)  # pictures and excluded files, which links may still name
    template_folders: list[str] = field(default_factory=list)

    @cached_property
    def version(self) -> str:
        notes = "\n".join(sorted(map("\t".join, (*self.notes.items(), *self.attachments.items()))))
        skipped = sorted((self.skipped | self.unreadable_attachments).items())
        return digest(notes, repr(skipped), *sorted(self.others), "", *self.template_folders)


def stamp_of(status: os.stat_result) -> str:
    # The change time shows a new permission, and an edit that put the old modification time back.
    return f"{status.st_mtime_ns} {status.st_size} {status.st_ctime_ns}"


def _is_note(path: str) -> bool:
    return path[-3:].lower() == ".md"


def is_attachment(path: str) -> bool:
    """Whether a file is a document, of a format that is read or not. Word's lock file, `~$name.docx`, is none."""
    return path.lower().endswith(READABLE + FOREIGN) and "/~$" not in f"/{path}"


def content_hash(path: str, data: bytes) -> str:
    """A hash of a file's bytes. An attachment's covers its format too, which decides how they are read."""
    return digest(data, path.rpartition(".")[2].lower()) if is_attachment(path) else digest(data)


def _size_limit(path: str) -> int:
    return MAX_NOTE_BYTES if _is_note(path) else MAX_ATTACHMENT_BYTES


def modified_ns(stamp: str) -> int:
    return int(stamp.partition(" ")[0])


def size_of(stamp: str) -> int:
    return int(stamp.split(" ")[1])


def list_vault(locations: Locations, settings: Settings) -> Listing:
    locations.require_vault()
    return _Walk(locations, settings).run()


class _Walk:
    """One pass through the vault's folders, which fills a `Listing`."""

    def __init__(self, locations: Locations, settings: Settings) -> None:
        self._locations = locations
        self._follows = settings.follow_symlinks
        self._reads_attachments = settings.attachments
        self._config = VaultConfig(locations.vault)
        self._listing = Listing(template_folders=self._config.template_folders())
        self._is_excluded = self._config.exclusion(settings.include, settings.exclude)
        self._seen = {str(locations.index)}  # the real paths of folders and of linked files
        self._links: list[tuple[bool, str]] = []  # a heap, with folders before files

    def run(self) -> Listing:
        # Links come last and in order, so a note that has several paths is always listed under the same one.
        self._walk("", str(self._locations.vault))
        while self._links:
            self._follow(heappop(self._links)[1])
        self._listing.skipped |= self._config.problems
        return self._listing

    def _walk(self, top: str, real_top: str) -> None:
        folders = [(top, real_top)]
        while folders:
            folder, real = folders.pop()
            if real in self._seen:
                continue
            self._seen.add(real)
            for entry in self._entries(folder, real):
                path = folder + entry.name
                if entry.name[0] == ".":
                    self._add_offloaded(folder, entry)
                elif not path.isascii() and (shown := os.fsencode(path).decode("utf-8", "backslashreplace")) != path:
                    self._listing.skipped[shown] = "Its name is not UTF-8. Rename it."
                elif entry.is_dir(follow_symlinks=False) and os.path.realpath(entry.path) == entry.path:
                    folders.append((path + "/", entry.path))
                elif entry.is_symlink() or entry.is_dir():  # Windows calls a junction a folder
                    heappush(self._links, (not os.path.isdir(entry.path), path))
                else:
                    self._add_file(path, entry)

    def _entries(self, folder: str, real: str) -> list[os.DirEntry[str]]:
        try:
            with os.scandir(real) as found:
                return list(found)
        except OSError as error:
            if not (self._is_excluded and self._is_excluded(folder)):
                reason = f"The folder cannot be listed: {error.strerror}. Check its permissions."
                self._listing.skipped[folder or "."] = reason
            return []

    def _is_wanted(self, path: str) -> bool:
        """Whether a file is to be read. Any other is listed here, as a link target."""
        is_ours = _is_note(path) or (self._reads_attachments and is_attachment(path))
        if is_ours and not (self._is_excluded and self._is_excluded(path)):
            return True
        self._listing.others.append(path)
        return False

    def _skip(self, path: str, reason: str) -> None:
        reasons = self._listing.unreadable_attachments if is_attachment(path) else self._listing.skipped
        reasons[path] = reason

    def _add_file(self, path: str, file: os.DirEntry[str] | Path) -> None:
        if not self._is_wanted(path):
            return
        try:
            status = file.stat()
        except FileNotFoundError:
            return
        except OSError as error:
            self._skip(path, unreadable(error))
            return
        if not stat.S_ISREG(status.st_mode):
            self._skip(path, "It is not a regular file. Remove or rename it.")
        elif _is_note(path) and status.st_size <= MAX_NOTE_BYTES:
            self._listing.notes[path] = stamp_of(status)
        elif path.lower().endswith(FOREIGN):
            self._skip(path, f"Its format, .{path.rpartition('.')[2]}, is not read. Save it as PDF, .docx or .eml.")
        elif status.st_size > _size_limit(path):
            self._skip(path, f"It is over the limit of {_size_limit(path) // 10**6} MB. Split it, or exclude it.")
        else:  # on Windows a folder's entries have no inode
            self._listing.attachments[path] = f"{stamp_of(status)} {status.st_ino or os.stat(file).st_ino}"

    def _add_offloaded(self, folder: str, entry: os.DirEntry[str]) -> None:
        """Lists `Deal.md` as skipped, if iCloud has put `.Deal.md.icloud` in its place."""
        name = entry.name[1:].removesuffix(".icloud")
        if not entry.name.endswith(".icloud") or name[:1] in ("", "."):
            return
        if not os.path.lexists(Path(entry.path).with_name(name)) and self._is_wanted(folder + name):
            self._skip(
                folder + name,
                "iCloud has offloaded it, and left only a placeholder. Download it (in the Finder: Download Now, "
                "or Keep Downloaded for the whole vault), then index again.",
            )

    def _follow(self, path: str) -> None:
        """Lists what a symlink leads to, or else why it is not followed."""
        vault = self._locations.vault
        real = Path(os.path.realpath(vault / path))
        is_file = os.path.isfile(real)
        is_folder = os.path.isdir(real)
        if is_file and not self._is_wanted(path):
            return
        # A followed folder's files are tested one by one, since --include may name only some of them.
        is_entered = self._follows and is_folder and real not in vault.parents
        as_glob_sees_it = f"{path}/" if is_folder else path
        if not (is_file or is_entered) and self._is_excluded and self._is_excluded(as_glob_sees_it):
            self._listing.others.append(path)
        elif not os.path.exists(real):
            self._skip(path, "It is a symlink that loops or leads nowhere. Remove it.")
        elif not self._follows:
            self._skip(path, _WITHIN if real.is_relative_to(vault) else _OUTSIDE)
        elif real in vault.parents:
            self._listing.skipped[path] = "It is a symlink to a folder that holds the vault. Remove or exclude it."
        elif is_entered:
            self._walk(path + "/", str(real))
        elif self._seen.isdisjoint([str(real), str(real.parent)]):
            self._seen.add(str(real))
            self._add_file(path, real)


def unreadable(error: OSError) -> str:
    return f"It cannot be read: {error.strerror or error}. Check its permissions, then index again."


def read_note_file(vault: Path, path: str, *, follow_symlinks: bool = False) -> bytes:
    """The note's bytes from a moment when nobody was writing them. Raises `OSError`."""
    flags = _OPEN_FLAGS if follow_symlinks else _OPEN_FLAGS | _NO_LINKS
    for _ in range(_READ_ATTEMPTS):
        with open(os.open(f"{vault}/{path}", flags), "rb") as file:
            before = os.fstat(file.fileno())
            if before.st_size > _size_limit(path):
                raise OSError(f"it grew past {_size_limit(path) // 10**6} MB")
            data = file.read(before.st_size)
            if stamp_of(os.fstat(file.fileno())) == stamp_of(before):
                return data
    raise OSError("it kept changing while it was read")
