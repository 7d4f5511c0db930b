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
    """All are read, and the last is written to."""
    return [locations.vault / ".ontovault" / "decisions", *map(Path, settings.decisions)]


def decision_files(locations: Locations, settings: Settings) -> dict[str, tuple[Path, str | None]]:
    """By the name that people see, each file and why it cannot be read. A sync tool's copy keeps `.jsonl` somewhere."""
    found: dict[Path, str | None] = {}
    for folder in decision_folders(locations, settings):
        try:
            names = sorted(os.listdir(folder))
        except OSError as error:
            is_unmounted = str(folder) in settings.decisions and not folder.parent.is_dir()
            if is_unmounted or isinstance(error, PermissionError):
                found[folder] = f"Its decisions do not count, since it cannot be listed: {error.strerror}."
            continue
        for file in (folder / name for name in names if ".jsonl" in name.lower()):
            if file.name.endswith(".icloud"):
                found[file] = "iCloud has offloaded it, so its decisions do not count. Download it."
            elif Path(os.path.realpath(file)) != file or not file.is_file():
                found[file] = "It is a symlink or no regular file, so it is not read. Pass its folder as --decisions."
            elif not file.name.startswith("."):
                found[file] = None
    return {shown_name(locations, file): (file, problem) for file, problem in found.items()}


def spot_check_folder(decisions: Path) -> Path:
    return decisions / "spot-checks"


def spot_check_files(locations: Locations, settings: Settings) -> list[Path]:
    folders = map(spot_check_folder, decision_folders(locations, settings))
    files = (file for folder in folders for file in sorted(folder.glob("[!.]*.json")))
    return [file for file in files if Path(os.path.realpath(file)) == file and file.is_file()]


def decisions_version(locations: Locations, settings: Settings) -> str:
    """Empty where there are none. By content, since a sync tool or a checkout touches files that it does not change."""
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
        return any(".jsonl" in name.lower() for name in os.listdir(folder))
    except OSError:
        return False


def _was_published(locations: Locations, folder: Path) -> bool:
    if not locations.database.exists():
        return False
    # An index that is damaged, or older than decisions, has none to lose.
    with suppress(sqlite3.DatabaseError), closing(connect(locations.database, read_only=True)) as connection:
        paths = connection.execute("SELECT DISTINCT path FROM _decisions").fetchall()
        return any(Path(path).parent == Path(shown_name(locations, folder)) for (path,) in paths)
    return False


def shown_name(locations: Locations, file: Path) -> str:
    name = (file.relative_to(locations.vault) if file.is_relative_to(locations.vault) else file).as_posix()
    return os.fsencode(name).decode("utf-8", "backslashreplace")
