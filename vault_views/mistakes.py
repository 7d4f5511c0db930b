"""Remarks on what Obsidian would run without a word, though it can hardly be what was meant."""

from collections.abc import Collection, Iterable, Iterator
from difflib import get_close_matches

from ontology_packs.errors import shorten
from ontology_packs.expressions.syntax import Node, constant
from vault_views.files import Vault

NAME_THIS = "Name that note with --this."

_LONGEST_FOLDER = 200  # characters that are compared for a suggestion
_LONGEST_KEY = 80
_LEAST_LIKENESS = 0.8
_FILE = Node("name", "file")
_FOLDER = Node("index", None, (_FILE, constant("folder")))
_IN_FOLDER = Node("index", None, (_FILE, constant("inFolder")))


def empty_folders(condition: Node, vault: Vault) -> Iterator[str]:
    """A remark on each folder that a condition names, and that holds no file."""
    for folder in _folders_named(condition):
        if not any(path.startswith(f"{folder}/") for path in vault.paths):
            yield f"There is no file in the folder {shorten(folder)!r}. {_folder_meant(folder, vault)}"


def _folders_named(condition: Node) -> Iterator[str]:
    """The texts that are compared with `file.folder`, or passed to `file.inFolder`."""
    for node in condition.walk():
        is_equality = node.kind == "binary" and node.value in ("=", "==", "!=") and _FOLDER in node.parts
        is_call = node.kind == "call" and node.parts[0] == _IN_FOLDER
        if is_equality or is_call:
            for part in node.parts:
                if part.kind == "constant" and isinstance(part.value, str) and (folder := part.value.strip("/")):
                    yield folder


def _folder_meant(folder: str, vault: Vault) -> str:
    folders = {known.casefold(): known for known in (path.rpartition("/")[0] for path in vault.paths)}
    wanted = folder[:_LONGEST_FOLDER].casefold()
    close = [known for known in folders if known.endswith(f"/{wanted}")] or get_close_matches(wanted, folders, n=1)
    return f"Did you mean {folders[close[0]]!r}?" if close else "Give its whole path in the vault."


def misspelt_keys(unread: Iterable[str], known: Collection[str], place: str) -> Iterator[str]:
    """A remark on each unread key of a base that is nearly a known one. The others concern drawing."""
    by_folded = {key.casefold(): key for key in known}
    for key in unread:
        for close in get_close_matches(key[:_LONGEST_KEY].casefold(), by_folded, n=1, cutoff=_LEAST_LIKENESS):
            yield f"`{shorten(key)}:` {place} has no effect, here or in Obsidian. Did you mean `{by_folded[close]}:`?"
