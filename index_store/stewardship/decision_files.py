"""Where the decisions are, and whether they have changed."""

import os
import sqlite3
from contextlib import closing, suppress
from hashlib import file_digest
from pathlib import Path

from index_store.disk.locations import Locations
from index_store.disk.settings import Settings
from index_store.disk.sql import connect
from ontology_packs.errors import BadUserInput
from ontology_packs.names import digest


def decision_folders(locations: Locations, settings: Settings) -> list[Path]:
    """The vault's own folder of decisions, then those of `--decisions`. All are read, and the last is written."""
    return [locations.vault / ".ontovault" / "decisions", *map(Path, settings.decisions)]


def decision_files(locations: Locations, settings: Settings) -> dict[str, tuple[Path, str | None]]:
    """Each file of decisions, by the name that people see, with why it cannot be read or else None.

    A folder that should be there and cannot be listed stands in for its files.
    """
    problems: dict[Path, str | None] = {}
    for folder in decision_folders(locations, settings):
        try:
            names = sorted(os.listdir(folder))
        except OSError as error:
            is_unmounted = str(folder) in settings.decisions and not folder.parent.is_dir()
            if is_unmounted or isinstance(error, PermissionError):
                problems[folder] = f"Its decisions do not count, since it cannot be listed: {error.strerror}."
            continue
        for name in filter(_names_decisions, names):
            file = folder / name
            if name.endswith(".icloud"):
                problems[file] = "iCloud has offloaded it, so its decisions do not count. Download it."
            elif not _is_plain_file(file):
                problems[file] = (
                    "It is a symlink or no regular file, so it is not read. Pass its folder as --decisions."
                )
            elif not name.startswith("."):
                problems[file] = None
    return {shown_name(locations, file): (file, problem) for file, problem in problems.items()}


def _names_decisions(file_name: str) -> bool:
    """Whether it has `.jsonl` anywhere, since a sync tool's copy may add to the end of a name."""
    return ".jsonl" in file_name.lower()


def _is_plain_file(file: Path) -> bool:
    """Whether it is a regular file, with no symlink on the way to it."""
    return Path(os.path.realpath(file)) == file and file.is_file()


def spot_check_folder(decisions: Path) -> Path:
    return decisions / "spot-checks"


def spot_check_files(locations: Locations, settings: Settings) -> list[Path]:
    files = []
    for folder in decision_folders(locations, settings):
        files += sorted(spot_check_folder(folder).glob("[!.]*.json"))
    return [file for file in files if _is_plain_file(file)]


def decisions_version(locations: Locations, settings: Settings) -> str:
    """A hash of all the decisions and spot checks, or "" where there are none.

    It goes by content, since a sync tool or a checkout touches files that it does not change.
    """
    parts = []
    for name, (file, problem) in decision_files(locations, settings).items():
        parts += [name, problem or ""]
        if not problem:
            with suppress(OSError), file.open("rb") as content:
                parts.append(file_digest(content, "sha256").hexdigest())
    for file in spot_check_files(locations, settings):
        with suppress(OSError), file.open("rb") as content:
            parts += [shown_name(locations, file), file_digest(content, "sha256").hexdigest()]
    return digest(*parts) if parts else ""


def require_decision_folders(locations: Locations, settings: Settings) -> None:
    """Refuses to go on without decisions that count today, since the values that they overruled would return."""
    if message := vanished_decisions(locations, settings):
        raise BadUserInput(message)


def vanished_decisions(locations: Locations, settings: Settings) -> str | None:
    """What to tell the user, if a `--decisions` folder has none of the decisions that were published from it."""
    for folder in map(Path, settings.decisions):
        if not _has_decision_files(folder) and _was_published(locations, folder):
            return (
                f"The decisions folder {folder} is gone or empty, and the index has decisions from it. The index is "
                "kept as it was, in case a drive is not mounted. Bring the folder back. To go on without its "
                "decisions, run `ontovault index --decisions ''`, and pass any other folder again."
            )
    return None


def _has_decision_files(folder: Path) -> bool:
    try:
        return any(_names_decisions(name) for name in os.listdir(folder))
    except OSError:
        return False


def _was_published(locations: Locations, folder: Path) -> bool:
    """Whether the last generation has a decision from this folder."""
    if not locations.database.exists():
        return False
    # An index that is damaged, or older than decisions, has none to lose.
    with suppress(sqlite3.DatabaseError), closing(connect(locations.database, read_only=True)) as connection:
        paths = connection.execute("SELECT DISTINCT path FROM _decisions").fetchall()
        return any(Path(path).parent == Path(shown_name(locations, folder)) for (path,) in paths)
    return False


def shown_name(locations: Locations, file: Path) -> str:
    """A file's path for people: from the vault if it lies in that, and with undecodable bytes escaped."""
    if file.is_relative_to(locations.vault):
        file = file.relative_to(locations.vault)
    return os.fsencode(file.as_posix()).decode("utf-8", "backslashreplace")
