"""Checking a run's options before they are remembered."""

import os
import re
from collections.abc import Sequence
from dataclasses import replace
from typing import Any
from urllib.parse import urlsplit

from index_store.disk.settings import Settings
from ontology_packs.errors import BadUserInput
from ontology_packs.sources import read_pack

_AZURE_QUERY = re.compile(r"api-version=(?:\d{4}-\d\d-\d\d(?:-preview)?|preview|latest|v?\d{1,2})")


def with_options(settings: Settings, packs: Sequence[str] = (), **options: Any) -> Settings:
    """The settings with a command's packs and options. An option that is None stays as it was."""
    if model := options.get("embedding_model"):
        folder = os.path.expanduser(model)
        options["embedding_model"] = os.path.abspath(folder) if os.path.isdir(folder) else model
        settings = replace(settings, embedding_url=None)
    if options.get("llm") is False:
        options["llm_fields"] = []
    for name in ("include", "exclude"):
        given_globs = options.get(name)
        options[name] = [glob for glob in given_globs if glob] if given_globs else None
    if options.get("decisions") is not None:
        options["decisions"] = _with_decisions_folder(settings.decisions, options["decisions"])
    for name in ("llm_url", "embedding_url"):
        if options.get(name):
            _check_url(options[name], "--" + name.replace("_", "-"))
    return settings.changed(packs=dict(map(read_pack, packs)) or None, **options)


def _with_decisions_folder(folders: list[str], given: str) -> list[str]:
    """The folders of decisions, with the given one last. Earlier ones are still read, unless '' forgets them all."""
    if not given:
        return []
    folder = os.path.realpath(os.path.expanduser(given))
    is_usable = os.path.isdir(folder if os.path.exists(folder) else os.path.dirname(folder))
    if not is_usable and folder not in folders:
        raise BadUserInput(f"--decisions must be a folder, or a new name in one, and {folder} is neither.")
    others = [other for other in folders if other != folder]
    return [*others, folder]


def _check_url(url: str, flag: str) -> None:
    try:
        parts = urlsplit(url)
        usable = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
    except ValueError:
        usable = False
    if not usable:
        raise BadUserInput(f"{flag} must be an http or https address, such as http://127.0.0.1:11434/v1.")
    if "@" in parts.netloc or (parts.query and not _AZURE_QUERY.fullmatch(parts.query)):
        raise BadUserInput(
            f"{flag} is remembered, so it may hold no password, and no query but Azure's, such as "
            "?api-version=2024-10-21. Give a key in the environment."
        )
