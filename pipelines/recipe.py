"""What, beside the vault, decides the content of an index."""

import os
from dataclasses import replace
from functools import cache
from pathlib import Path

from index_store.listing import Listing
from index_store.place import Place
from index_store.settings import Settings, load_settings
from index_store.snapshot import Publication
from ontology_packs.errors import BadUserInput
from ontology_packs.names import digest
from pipelines.options import llm_model

LLM_SWITCH = "CLAWQL_ONTOLOGY_LLM_EXTRACTION"
_DERIVING_CODE = ("extractors/**/*.*", "ontology_packs/*.py", "index_store/*.py", "pipelines/*.py")


@cache
def code_version() -> str:
    """Read from the source, so that no change to it can leave old results in a cache."""
    root = Path(__file__).parent.parent
    files = sorted(file for pattern in _DERIVING_CODE for file in root.glob(pattern) if file.suffix != ".pyc")
    return digest(*(file.read_bytes() for file in files))


def with_llm_switch(settings: Settings, flag: bool | None = None) -> Settings:
    """The switch in the environment holds for this process only, and a flag beats it."""
    if flag is None and os.environ.get(LLM_SWITCH):
        flag = os.environ[LLM_SWITCH].lower() in ("1", "true", "yes", "on")
    return settings if flag is None else replace(settings, llm=flag)


def effective_settings(place: Place, llm_flag: bool | None = None) -> Settings:
    return with_llm_switch(load_settings(place), llm_flag)


def recipe_of(settings: Settings) -> str:
    packs = [part for source in settings.pack_sources() for part in (source.name, source.text)]
    options = (settings.packs is None, settings.include, settings.exclude, settings.llm and llm_model(settings))
    return digest(code_version(), repr(options), *packs)


def is_current(publication: Publication | None, settings: Settings, listing: Listing) -> bool:
    return publication is not None and (publication.listing, publication.recipe) == (
        listing.version,
        recipe_of(settings),
    )


def refuse_emptied_vault(place: Place, publication: Publication | None, listing: Listing) -> None:
    if publication and publication.notes and not listing.notes:
        raise BadUserInput(
            f"The vault {place.vault} has no readable notes, and its index has {publication.notes:,}. "
            "The index is kept, in case a drive is not mounted. If the vault is really empty, "
            "run `ontovault index --rebuild`."
        )
