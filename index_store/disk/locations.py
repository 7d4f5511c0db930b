"""Where a vault and its index are."""

import json
import os
import re
from dataclasses import dataclass
from pathlib import Path

from index_store.disk.sql import require_recent_sqlite
from ontology_packs.errors import BadUserInput
from ontology_packs.names import digest

PathLike = str | os.PathLike[str]


@dataclass(frozen=True)
class Locations:
    vault: Path
    index: Path

    @property
    def database(self) -> Path:
        return self.index / "ontology.db"

    @property
    def cache(self) -> Path:
        return self.index / "stages.db"

    @property
    def llm_cache(self) -> Path:
        return self.index / "llm-cache.db"

    @property
    def proposals(self) -> Path:
        return self.index / "proposals.db"

    @property
    def history(self) -> Path:
        return self.index / "history.db"

    @property
    def settings(self) -> Path:
        return self.index / "settings.json"

    @property
    def vectors(self) -> Path:
        return self.index / "vectors"

    @property
    def packs(self) -> Path:
        return self.index / "packs"

    @property
    def dagster_home(self) -> Path:
        return self.index / "dagster"

    def require_vault(self) -> None:
        if not os.path.isdir(self.vault):
            kept = " Its index is kept as it was." if os.path.exists(self.database) else ""
            raise BadUserInput(
                f"The vault {self.vault} does not exist or is not a folder. "
                f"Check the path, and that its drive is mounted.{kept}"
            )


def locate(vault: PathLike | None = None, index: PathLike | None = None) -> Locations:
    """The vault and index to use: by the arguments, else the environment, else the vault around the current folder."""
    require_recent_sqlite()  # every door starts here
    vault = vault or os.environ.get("ONTOVAULT_VAULT") or os.environ.get("CLAWQL_OBSIDIAN_VAULT_PATH")
    index = index or os.environ.get("ONTOVAULT_INDEX")
    index_folder = _real(index) if index else None
    if index_folder and os.path.exists(index_folder) and not os.path.isdir(index_folder):
        raise BadUserInput(f"The index {index_folder} is a file. Give the folder that holds ontology.db.")
    vault_folder = _real(vault) if vault else _remembered_vault(index_folder) or _enclosing_vault()
    return Locations(vault_folder, index_folder or _default_index(vault_folder))


def _real(path: PathLike) -> Path:
    return Path(os.path.realpath(os.path.expanduser(path)))


def _remembered_vault(index: Path | None) -> Path | None:
    try:
        return Path(json.loads(Locations(Path(), index).settings.read_bytes())["vault"]) if index else None
    except (OSError, ValueError, KeyError, TypeError):
        return None


def _enclosing_vault() -> Path:
    here = _real(".")
    for folder in (here, *here.parents):
        if (folder / ".obsidian").is_dir() or _default_index(folder).is_dir():
            return folder
    raise BadUserInput(f"{here} is not inside an Obsidian vault. Pass --vault DIR, or set ONTOVAULT_VAULT.")


def _default_index(vault: Path) -> Path:
    # Not in the vault: synced folders are unsafe for SQLite.
    from platformdirs import user_data_path

    readable = re.sub(r"[^A-Za-z0-9_-]+", "-", vault.name)[:40]
    return user_data_path("ontovault", appauthor=False) / f"{readable}-{digest(str(vault))[:12]}"
