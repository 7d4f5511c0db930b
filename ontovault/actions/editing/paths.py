"""The file that a given path means, alike on Linux, macOS and Windows, between which vaults are synced."""

import os
import re
from pathlib import Path

from ontology_packs.errors import BadUserInput, shorten
from ontology_packs.names import fold

_UNSAFE = re.compile(r"[\x00-\x1f\x7f\ud800-\udfff]|^[A-Za-z]:")
_NOT_ON_WINDOWS = re.compile(
    r'[<>:"|?*]|[. ]$|^(?:con|conin\$|conout\$|prn|aux|nul|(?:com|lpt)[0-9¹²³]) *(?:\.|$)', re.IGNORECASE
)


def note_path(vault: Path, given: str) -> str:
    """The note's path from the vault's root. Raises `BadUserInput` for one that is not safe to write.

    Folders and a note that exist are spelled as on disk, whatever letter case and Unicode form were given.
    """
    path = given if given.lower().endswith(".md") else f"{given}.md"
    if "\\" in path:
        raise BadUserInput(f"path: {shorten(given)!r} has a backslash. Separate folders with /.")
    if _UNSAFE.search(path) or any(not part.strip() or part.startswith(".") for part in path.split("/")):
        raise BadUserInput(f"path: {shorten(given)!r} must be relative to the vault, and outside dot-folders.")
    parts: list[str] = []
    for part in path.split("/"):
        parts.append(_name_on_disk(vault.joinpath(*parts), part))
        if vault.joinpath(*parts).is_symlink():
            raise BadUserInput(f"path: {shorten(given)!r} leads through a symlink.")
    return "/".join(parts)


def _name_on_disk(folder: Path, given: str) -> str:
    """The entry of the folder that a name means, or the name itself if it is new and every system allows it."""
    names = os.listdir(folder) if folder.is_dir() else []
    if given in names:
        return given
    alike = sorted(name for name in names if fold(name) == fold(given))
    if len(alike) > 1:
        raise BadUserInput(f"path: {shorten(given)!r} could be {' or '.join(alike)}. Give its exact letter case.")
    if alike:
        return alike[0]
    if _NOT_ON_WINDOWS.search(given):
        raise BadUserInput(
            f'path: Windows forbids the name {shorten(given)!r}. Leave out < > : " | ? *, '
            "a dot or space at the end, and device names such as CON."
        )
    return given
